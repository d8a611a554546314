//! The second part of a verdict: what the trials measured.

use std::collections::BTreeMap;

use crate::base::record::TrialUse;

#[derive(Default)]
pub struct Measurements {
    pub scores: Scores,
    /// The trials that finished.
    pub trials: usize,
    /// Those of them that ran out of turns or tokens.
    pub cut: usize,
    /// The attempts that failed.
    pub errors: usize,
    pub last_error: Option<String>,
    /// The distinct should-trigger cases that were tried.
    pub cases_tried: usize,
    /// How many of those a model wrote.
    pub drafted_cases: usize,
    /// Other skills that loaded on this one's requests when it did not, and how often.
    pub taken_by: BTreeMap<String, usize>,
    /// The agent's list was full, so the model saw the name without the description.
    pub name_only: bool,
    pub baseline_use: Option<TrialUse>,
    pub profile_use: Option<TrialUse>,
}

/// The figures of the tries that the rule asked for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scores {
    /// `None` if too few steps were scored on both sides.
    pub lift: Option<LiftFigures>,
    /// The score with the skill's body given up front.
    pub preloaded: Option<f64>,
    pub triggers: usize,
    pub trigger_trials: usize,
    pub misfires: usize,
    pub misfire_trials: usize,
}

/// Each side's mean score, and an interval for their difference.
#[derive(Clone, Copy, Debug)]
pub struct LiftFigures {
    pub without: f64,
    pub with: f64,
    pub low: f64,
    pub high: f64,
    pub rounds: usize,
}

impl Scores {
    pub fn baseline(&self) -> Option<f64> {
        self.lift.map(|lift| lift.without)
    }

    pub fn profile(&self) -> Option<f64> {
        self.lift.map(|lift| lift.with)
    }

    pub fn trigger_rate(&self) -> Option<f64> {
        if self.trigger_trials == 0 {
            return None;
        }
        Some(self.triggers as f64 / self.trigger_trials as f64)
    }
}
