//! The estimate of a run under way, corrected as its trials come in.

use crate::base::record::Spent;
use crate::eval::estimate::{Amount, RunEstimate};

/// How a run stands.
#[derive(Clone, Copy)]
pub struct RunStanding {
    /// New trials that have finished.
    pub done: usize,
    pub expected_trials: usize,
    pub spent: Spent,
    /// What the whole run now looks like costing.
    pub expected_usd: Option<f64>,
}

pub struct RunOutlook {
    /// The first guess at the work that has been done.
    pub guessed: Amount,
    /// The time of the jobs that have finished, added up.
    pub seconds: f64,
    done: usize,
    /// For each skill, the trials that the estimate still has in store, and those now expected.
    skills: Vec<(f64, f64)>,
    remaining: f64,
    usd_a_trial: f64,
}

impl RunOutlook {
    pub fn new(estimate: &RunEstimate) -> Self {
        let skills = Vec::from_iter(
            estimate
                .forecasts
                .iter()
                .map(|it| (it.expected.trials, it.expected.trials)),
        );
        let remaining: f64 = skills.iter().map(|skill| skill.1).sum();
        let usd_a_trial =
            estimate.estimate.expected.spent.cost_usd.unwrap_or(0.0) / remaining.max(1.0);
        Self {
            guessed: Amount::default(),
            seconds: 0.0,
            done: 0,
            skills,
            remaining,
            usd_a_trial,
        }
    }

    /// Enters a job that was paid for.
    pub fn add(&mut self, skill: usize, guess: Amount, seconds: f64) {
        self.guessed += guess;
        self.seconds += seconds;
        self.done += guess.trials as usize;
        self.skills[skill].0 -= guess.trials;
    }

    /// A skill with no open job is finished, whatever the estimate had in store for it.
    pub fn revise(&mut self, skill: usize, open_jobs: usize) {
        let (in_store, expected) = &mut self.skills[skill];
        let now = if open_jobs == 0 {
            0.0
        } else {
            in_store.max(open_jobs as f64)
        };
        self.remaining += now - std::mem::replace(expected, now);
    }

    pub fn standing(&self, spent: Spent) -> RunStanding {
        // The estimate counts as one trial's worth of evidence.
        let expected =
            |usd: f64| usd + self.remaining * (usd + self.usd_a_trial) / (self.done + 1) as f64;
        RunStanding {
            done: self.done,
            expected_trials: self.done + self.remaining.round() as usize,
            spent,
            expected_usd: spent.cost_usd.map(expected),
        }
    }
}
