//! What every command that proposes shares: `--apply`, queueing, and the report of it.

use anyhow::Result;
use serde::{Serialize, Serializer};

use super::common::EvalsFlag;
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::text::shown;
use crate::library::cases::CaseIndex;
use crate::upkeep::change::{self, Pins, Proposal, ProposalQueue, ProposalStatus, QueuedProposal};
use crate::upkeep::propose::drafts;

/// How many of a proposal's steps a list shows.
const STEPS_LISTED: usize = 8;

#[derive(clap::Args, Default)]
pub struct ApplyFlag {
    /// Apply the change now, instead of queueing it for `approve`
    #[arg(long)]
    pub apply: bool,
}

impl ApplyFlag {
    /// Queues the proposals that have steps, and on `--apply` applies each in turn.
    pub fn submit(
        &self,
        settings: &Settings,
        proposals: Vec<Proposal>,
    ) -> Result<SubmittedProposals> {
        if proposals.iter().all(Proposal::is_empty) {
            return Ok(SubmittedProposals::default());
        }
        self.submit_to(&queue(settings)?.hold()?, settings, proposals)
    }

    /// As `submit`, for a command that held the queue while it read the files that it changes.
    pub fn submit_to(
        &self,
        queue: &ProposalQueue,
        settings: &Settings,
        proposals: Vec<Proposal>,
    ) -> Result<SubmittedProposals> {
        let apply = settings.values.apply.is_on(self.apply)?;
        let (rejected, mut entries): (Vec<_>, _) = queue
            .submit(proposals)?
            .into_iter()
            .partition(|entry| entry.status == ProposalStatus::Rejected);
        for entry in rejected {
            out::note(format!(
                "Left out, because you rejected it as proposal {}: {}",
                entry.id, entry.proposal.title
            ));
        }
        if apply {
            let ids: Vec<_> = entries.iter().map(|entry| entry.id.to_string()).collect();
            entries = each(&ids, |id| queue.approve(id))?;
        }
        Ok(SubmittedProposals(entries))
    }
}

/// The queue, with nothing half done in it.
pub fn queue(settings: &Settings) -> Result<ProposalQueue> {
    change::recover(settings)?;
    ProposalQueue::open(settings)
}

/// The cases as a run reads them, which is with the drafts that wait.
pub fn cases(evals: &EvalsFlag, settings: &Settings) -> Result<CaseIndex> {
    let drafts = drafts::queued(&queue(settings)?)?;
    Ok(CaseIndex::with_drafts(&evals.dir(settings)?, drafts))
}

/// Ids run across all workspaces, so a slip can name another's proposal.
pub fn warn_if_elsewhere(queue: &ProposalQueue, entry: &QueuedProposal) {
    if !queue.is_here(entry) {
        out::warn(format!(
            "proposal {} belongs to another workspace\n --> {}",
            entry.id,
            entry.workspace.display()
        ));
    }
}

/// Settles the proposals in turn. A failure stops there, and those before it are reported.
pub fn each(
    ids: &[String],
    settle: impl Fn(&str) -> Result<QueuedProposal>,
) -> Result<Vec<QueuedProposal>> {
    let mut entries = Vec::new();
    for id in ids {
        match settle(id) {
            Ok(entry) => entries.push(entry),
            Err(error) => {
                for entry in &entries {
                    out::note(headline(entry));
                }
                return Err(error);
            }
        }
    }
    Ok(entries)
}

/// The proposals that a command made or settled.
#[derive(Default)]
pub struct SubmittedProposals(pub Vec<QueuedProposal>);

/// As the value of a `proposals` field.
impl Serialize for SubmittedProposals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(ProposalJson::of))
    }
}

impl SubmittedProposals {
    /// Whether any of them is still to be approved.
    pub fn waits(&self) -> bool {
        self.0
            .iter()
            .any(|entry| entry.status == ProposalStatus::Pending)
    }

    /// Each proposal with its steps, then the next command.
    pub fn print(&self) {
        if self.0.is_empty() {
            return out::print("Nothing to propose.");
        }
        for entry in &self.0 {
            out::say(headline(entry));
            let steps = entry.proposal.outline();
            if matches!(
                entry.status,
                ProposalStatus::Pending | ProposalStatus::Applied
            ) {
                for step in steps.iter().take(STEPS_LISTED) {
                    out::say(format!("  {step}"));
                }
                if steps.len() > STEPS_LISTED {
                    out::print(format!("  and {} more", steps.len() - STEPS_LISTED));
                }
            }
        }
        let id = if let [only] = &self.0[..] {
            only.id.to_string()
        } else {
            "ID".to_owned()
        };
        if self.waits() {
            out::say(format!(
                "\nRead it with `skillsift pending {id}`, then `skillsift approve {id}`."
            ));
        } else if self.0.iter().all(|entry| {
            matches!(
                entry.status,
                ProposalStatus::Applied | ProposalStatus::Rejected
            )
        }) {
            out::say(format!("\nTo take it back: `skillsift undo {id}`."));
        }
    }

    /// The whole output of a command that has nothing else to report.
    pub fn report(&self, settings: &Settings) -> Result<Exit> {
        if settings.json {
            out::json_field("proposals", self)?;
        } else {
            self.print();
        }
        Ok(Exit::Done)
    }
}

pub fn headline(entry: &QueuedProposal) -> String {
    format!(
        "Proposal {} ({}): {}",
        entry.id, entry.status, entry.proposal.title
    )
}

#[derive(Serialize)]
pub struct ProposalJson<'a> {
    id: String,
    title: &'a str,
    paths: Vec<String>,
    status: ProposalStatus,
    created: jiff::Timestamp,
    workspace: String,
}

impl<'a> ProposalJson<'a> {
    pub fn of(entry: &'a QueuedProposal) -> Self {
        Self {
            id: entry.id.to_string(),
            title: &entry.proposal.title,
            paths: entry.proposal.paths().into_iter().map(shown).collect(),
            status: entry.status,
            created: entry.created,
            workspace: entry.workspace.to_string_lossy().into_owned(),
        }
    }
}

/// Runs before every command, so that none sees a library that is half changed, and what a
/// person has changed by hand is noticed.
pub fn recover(settings: &Settings) {
    match change::recover(settings) {
        Ok(None) => {}
        Ok(Some(id)) => out::warn(format!(
            "work on proposal {id} was interrupted, and has been rolled back"
        )),
        Err(error) => out::warn(format!("{error:#}")),
    }
    // These only keep notes, and the commands that go by the notes report a damaged one.
    let _ = change::forget_overruled(settings);
    let _ = Pins::remember_workspace(settings);
}
