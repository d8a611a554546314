//! Drafted cases in the queue: which of them a run tries, and how a run adds to them.

use std::path::Path;

use anyhow::Result;

use super::cases;
use crate::base::text::shown;
use crate::eval::draft::CaseDrafter;
use crate::library::cases::{QueuedDrafts, WaitingDraft, parse};
use crate::upkeep::change::{DraftSource, Proposal, ProposalQueue, ProposalStatus, QueuedProposal};

/// How the key of a run's drafts starts. In stored proposals it may be their only mark.
const RUN_KEY: &str = "run-cases:";

fn source_of(proposal: &Proposal) -> Option<DraftSource> {
    let key = proposal.key.as_deref().unwrap_or_default();
    match proposal.drafted_from {
        None if key.starts_with(RUN_KEY) => Some(DraftSource::Skill),
        stated => stated,
    }
}

/// Where several drafts wait for one file, an edited one counts before the others, and then the newest.
pub fn queued(queue: &ProposalQueue) -> Result<QueuedDrafts> {
    let mut entries = queue.history()?;
    entries.retain(|entry| source_of(&entry.proposal) == Some(DraftSource::Skill));
    entries.sort_by_key(|entry| (entry.was_edited(), entry.id));

    let mut drafts = QueuedDrafts::default();
    for entry in &entries {
        let Some(edit) = entry.proposal.only_edit() else {
            continue;
        };
        let is_rejected = entry.status == ProposalStatus::Rejected;
        let accepted = if is_rejected {
            &edit.before
        } else {
            &edit.after
        };
        // A slip in an edit takes no case out.
        let is_readable = is_rejected || parse(edit.path, accepted).is_ok();
        let accepted = requests(edit.path, accepted);
        let rejected = drafts.rejected.entry(edit.path.to_owned()).or_default();
        for text in entry.before_edits.iter().chain([&edit.after]) {
            for request in requests(edit.path, text) {
                if is_readable && !accepted.contains(&request) && !rejected.contains(&request) {
                    rejected.push(request);
                }
            }
        }
        if entry.status == ProposalStatus::Pending && queue.obstacle(entry).is_none() {
            let draft = WaitingDraft {
                proposal: entry.id,
                text: edit.after,
            };
            drafts.waiting.insert(edit.path.to_owned(), draft);
        }
    }
    Ok(drafts)
}

/// A warning for each draft that waits in this workspace, and that no run can try.
pub fn passed_over(queue: &ProposalQueue) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for entry in queue.history()? {
        if entry.status != ProposalStatus::Pending || !queue.is_here(&entry) {
            continue;
        }
        let Some(source) = source_of(&entry.proposal) else {
            continue;
        };
        let id = entry.id;
        let files = Vec::from_iter(entry.proposal.paths().into_iter().map(shown)).join(", ");
        if queue.obstacle(&entry).is_some() {
            warnings.push(format!(
                "the cases of proposal {id} are not tried, because {files} has changed since they were drafted\n \
                 fix: copy what you want from `skillsift pending {id}`, then reject it"
            ));
        } else if source == DraftSource::Logs {
            warnings.push(format!(
                "the cases of proposal {id} may quote your logs, so they are not tried until you approve them"
            ));
        }
    }
    Ok(warnings)
}

/// Queues what a run drafted, and gives the proposals' ids. New cases join the draft that waits
/// for their file as it is now, so it keeps its id and every edit.
pub fn add(queue: ProposalQueue, drafters: &[CaseDrafter], model: &str) -> Result<Vec<u64>> {
    let queue = queue.hold()?;
    let drafts = queued(&queue)?;
    let mut ids = Vec::new();
    for drafter in drafters {
        if let Some(waiting) = drafts.waiting_for(&drafter.path) {
            let text = drafter.extended(&waiting.text, model)?;
            let on_disk = requests(&drafter.path, &before(&queue, waiting)?).len();
            let added = requests(&drafter.path, &text).len().saturating_sub(on_disk);
            let grown = cases::proposal_of(drafter, &text, added, model)?;
            ids.push(queue.grow(waiting.proposal, grown)?.id);
            continue;
        }
        let proposal = cases::proposal(drafter, model, DraftSource::Skill)?;
        queue.replace(|old| {
            source_of(&old.proposal).is_some()
                && old.proposal.paths() == proposal.paths()
                && queue.obstacle(old).is_some()
        })?;
        ids.extend(queue.submit(vec![proposal])?.iter().map(|entry| entry.id));
    }
    Ok(ids)
}

/// Those of `ids` that still wait, oldest first.
pub fn still_waiting(queue: &ProposalQueue, ids: &[u64]) -> Result<Vec<QueuedProposal>> {
    let mut entries = queue.history()?;
    entries.retain(|entry| entry.status == ProposalStatus::Pending && ids.contains(&entry.id));
    Ok(entries)
}

/// The case file without the draft.
fn before(queue: &ProposalQueue, draft: &WaitingDraft) -> Result<String> {
    let entry = queue.get(&draft.proposal.to_string())?;
    let edit = entry.proposal.only_edit();
    Ok(edit.map(|edit| edit.before).unwrap_or_default())
}

/// None for a text that is no case file. The run that tries it says what is wrong.
fn requests(path: &Path, text: &str) -> Vec<String> {
    let suite = parse(path, text).unwrap_or_default();
    let cases = suite.should_trigger.into_iter();
    cases
        .chain(suite.should_not_trigger)
        .map(|case| case.request)
        .collect()
}
