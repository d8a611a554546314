//! What the agent kept doing for a group of requests, in the order that it did it.

use super::asked::{AskedRequests, SharedAction};
use super::subcommands::Subcommands;
use crate::base::text::{self, secrets};
use crate::history::logs::ActionKind;

const MOST_STEPS: usize = 8;
const LOOKING_BACK: [&str; 3] = ["git diff", "git log", "git show"];

pub struct ObservedStep {
    pub kind: ActionKind,
    /// The command, path, subagent or tool, masked.
    pub what: String,
    /// For how many of the requests it was taken.
    pub seen: usize,
}

impl ObservedStep {
    /// Such as "gh pr view" or "edit CHANGELOG.md".
    pub fn label(&self) -> String {
        match self.kind {
            ActionKind::Command | ActionKind::Tool => self.what.clone(),
            ActionKind::Edit => format!("edit {}", self.what),
            ActionKind::Subagent => format!("subagent {}", self.what),
        }
    }
}

pub fn observed(
    group: &[usize],
    shared: &[SharedAction],
    asked: &AskedRequests,
    subcommands: &Subcommands,
) -> Vec<ObservedStep> {
    let is_step = |step: &&SharedAction| {
        let name = &step.action.name;
        let has_file = || {
            shared
                .iter()
                .any(|other| other.action.name != *name && other.action.name.starts_with(name))
        };
        // Work of any kind edits a project's busy parts and looks at its history, so these need more to show.
        match step.action.kind {
            ActionKind::Edit => {
                2 * step.holders >= group.len() && !(name.ends_with('/') && has_file())
            }
            _ => !LOOKING_BACK.contains(&name.as_str()) || 4 * step.holders > 3 * group.len(),
        }
    };
    let steps: Vec<_> = shared.iter().filter(is_step).take(MOST_STEPS).collect();
    let position = |at: usize, step: &SharedAction| {
        asked.all[at]
            .actions
            .iter()
            .position(|(id, _)| *id == step.id)
    };
    // Few requests have every step, so each pair is compared in those that have both.
    let mostly_before = |one: &SharedAction, other: &SharedAction| {
        let orders = group
            .iter()
            .filter_map(|&at| Some(position(at, other)?.cmp(&position(at, one)?) as i32));
        orders.sum::<i32>().signum()
    };
    let mut ordered = steps.clone();
    ordered.sort_by_cached_key(|step| {
        steps
            .iter()
            .map(|other| mostly_before(other, step))
            .sum::<i32>()
    });
    let general = |step: &SharedAction| {
        let uses: Vec<_> = group
            .iter()
            .filter_map(|&at| Some(&asked.all[at].actions[position(at, step)?].1.details))
            .collect();
        let name = match step.action.kind {
            ActionKind::Command => subcommands.seen_part(&step.action.name),
            _ => &step.action.name,
        };
        let mut words = vec![name];
        for detail in uses.iter().take(MOST_STEPS).copied().flatten() {
            if !words.contains(&detail.as_str())
                && 2 * uses
                    .iter()
                    .filter(|details| details.contains(detail))
                    .count()
                    > uses.len()
            {
                words.push(detail);
            }
        }
        let what = text::one_line(&secrets::mask(&words.join(" ")).replace('`', " "));
        ObservedStep {
            kind: step.action.kind,
            what,
            seen: step.holders,
        }
    };
    ordered.into_iter().map(general).collect()
}
