//! What the agent did for a request, and what it kept doing for a group of them.

use super::asked::{AskedRequest, AskedRequests, SharedAction};
use super::subcommands::Subcommands;
use crate::base::text::{self, secrets};
use crate::history::logs::{Action, ActionKind};

const MOST_STEPS: usize = 8;
/// A detail that most uses of a step have is among those of its first few.
const USES_SAMPLED: usize = 8;
const LOOKING_BACK: [&str; 3] = ["git diff", "git log", "git show"];

/// An action for one request.
#[derive(PartialEq)]
pub struct TakenStep<'a> {
    kind: ActionKind,
    name: &'a str,
}

impl<'a> TakenStep<'a> {
    fn of(action: &'a Action, subcommands: &Subcommands) -> Self {
        let name = match action.kind {
            ActionKind::Command => subcommands.seen_part(&action.name),
            _ => &action.name,
        };
        let kind = action.kind;
        Self { kind, name }
    }

    /// Masked.
    pub fn label(&self) -> String {
        label(self.kind, &masked(self.name))
    }
}

/// An action for many of a group's requests.
pub struct ObservedStep {
    pub kind: ActionKind,
    /// The command, path, subagent or tool, masked.
    pub what: String,
    /// For how many of the requests it was taken.
    pub seen: usize,
}

impl ObservedStep {
    pub fn label(&self) -> String {
        label(self.kind, &self.what)
    }
}

/// Such as "gh pr view" or "edit CHANGELOG.md".
fn label(kind: ActionKind, what: &str) -> String {
    match kind {
        ActionKind::Command | ActionKind::Tool => what.to_owned(),
        ActionKind::Edit => format!("edit {what}"),
        ActionKind::Subagent => format!("subagent {what}"),
    }
}

fn masked(what: &str) -> String {
    text::one_line(&secrets::mask(what).replace('`', " "))
}

/// Up to `most` of a request's actions, in their order. Edits give way first, since any work has many.
pub fn taken<'a>(
    request: &AskedRequest<'a>,
    subcommands: &Subcommands,
    most: usize,
) -> Vec<TakenStep<'a>> {
    let mut steps = Vec::new();
    for taken in &request.actions {
        let step = TakenStep::of(taken.action, subcommands);
        if !is_folder(taken.action) && !steps.contains(&step) {
            steps.push(step);
        }
    }
    while steps.len() > most {
        let last_edit = steps.iter().rposition(|step| step.kind == ActionKind::Edit);
        steps.remove(last_edit.unwrap_or(most));
    }
    steps
}

fn is_folder(action: &Action) -> bool {
    action.kind == ActionKind::Edit && action.name.ends_with('/')
}

/// The group's steps, in the order in which the agent mostly took them.
pub fn observed(
    group: &[usize],
    shared: &[SharedAction],
    asked: &AskedRequests,
    subcommands: &Subcommands,
) -> Vec<ObservedStep> {
    let requests: Vec<&AskedRequest> = group.iter().map(|&at| &asked.all[at]).collect();
    let steps: Vec<&SharedAction> = shared
        .iter()
        .filter(|step| is_step(step, shared, group.len()))
        .take(MOST_STEPS)
        .collect();
    let mut ordered = steps.clone();
    ordered.sort_by_cached_key(|step| {
        let precedes = |other: &&SharedAction| precedence(other, step, &requests);
        steps.iter().map(precedes).sum::<i32>()
    });

    let mut observed = Vec::new();
    for step in ordered {
        let mut words = vec![TakenStep::of(step.action, subcommands).name];
        words.extend(usual_details(step, &requests));
        observed.push(ObservedStep {
            kind: step.action.kind,
            what: masked(&words.join(" ")),
            seen: step.holders,
        });
    }
    observed
}

/// Work of any kind edits a project's busy parts and looks at its history, so these need more to show.
fn is_step(step: &SharedAction, shared: &[SharedAction], requests: usize) -> bool {
    let name = &step.action.name;
    if step.action.kind == ActionKind::Edit {
        let lies_inside =
            |other: &SharedAction| other.id != step.id && other.action.name.starts_with(name);
        let file_says_more = is_folder(step.action) && shared.iter().any(lies_inside);
        return 2 * step.holders >= requests && !file_says_more;
    }
    !LOOKING_BACK.contains(&name.as_str()) || 4 * step.holders > 3 * requests
}

/// 1 if `one` mostly comes before `other`, and -1 if after. Few requests have every step, so only those
/// that have both count.
fn precedence(one: &SharedAction, other: &SharedAction, requests: &[&AskedRequest]) -> i32 {
    let mut lead = 0;
    for request in requests {
        if let Some(first) = request.place_of(one.id)
            && let Some(second) = request.place_of(other.id)
        {
            lead += second.cmp(&first) as i32;
        }
    }
    lead.signum()
}

/// The flags that most uses of the step had.
fn usual_details<'a>(step: &SharedAction, requests: &[&AskedRequest<'a>]) -> Vec<&'a str> {
    let mut uses: Vec<&'a [String]> = Vec::new();
    for request in requests {
        if let Some(place) = request.place_of(step.id) {
            uses.push(&request.actions[place].action.details);
        }
    }
    let mut usual = Vec::new();
    for detail in uses.iter().take(USES_SAMPLED).copied().flatten() {
        let holders = uses.iter().filter(|details| details.contains(detail));
        if 2 * holders.count() > uses.len() && !usual.contains(&detail.as_str()) {
            usual.push(detail.as_str());
        }
    }
    usual
}
