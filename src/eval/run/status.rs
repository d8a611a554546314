//! How a run ended, which decides the exit code.

use crate::base::record::{RunSummary, Verdict};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunStatus {
    Done,
    /// An installed skill got a verdict that `--fail-on` names.
    FailedGate,
    /// It stopped early, or errors left a question open.
    Unfinished,
    /// A fault stopped it before any trial finished.
    Refused,
}

/// What went wrong that a summary does not show.
pub struct Mishaps {
    /// A fault for the person to fix stopped the run.
    pub is_fault: bool,
    /// A draft or a review failed. A verdict can stand without one, and a gate cannot pass.
    pub has_failed_call: bool,
}

impl RunStatus {
    /// That of a run on two models.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Refused | Self::Unfinished, _) | (_, Self::Refused | Self::Unfinished) => {
                Self::Unfinished
            }
            _ => Self::FailedGate,
        }
    }

    pub fn of(summary: &RunSummary, fail_on: &[Verdict], mishaps: &Mishaps) -> Self {
        let rows = &summary.skills;
        let has_trials = rows.iter().any(|row| row.trials > 0);
        let fails_gate = rows
            .iter()
            .any(|row| !row.archived && fail_on.contains(&row.verdict));
        if mishaps.is_fault && !has_trials {
            Self::Refused
        } else if summary.stopped.is_some() || summary.errors_left_a_question() {
            Self::Unfinished
        } else if fails_gate {
            Self::FailedGate
        } else if mishaps.has_failed_call && !fail_on.is_empty() {
            Self::Unfinished
        } else {
            Self::Done
        }
    }
}
