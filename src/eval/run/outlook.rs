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

/// The trials that a skill has yet to get.
struct TrialsAhead {
    /// What is left of the estimate's count.
    estimated: f64,
    /// The same, corrected by the jobs that the skill has open.
    expected: f64,
}

pub struct RunOutlook {
    /// The time of the jobs that have finished, added up.
    pub seconds: f64,
    /// The first guesses at the jobs that have finished.
    finished: Amount,
    /// The first guesses at the jobs that were started, and have neither finished nor failed.
    unfinished: Amount,
    skills: Vec<TrialsAhead>,
    /// The sum of the skills' expected trials.
    remaining: f64,
    estimated_usd_a_trial: f64,
}

impl RunOutlook {
    pub fn new(estimate: &RunEstimate) -> Self {
        let trials = estimate
            .forecasts
            .iter()
            .map(|forecast| forecast.expected.trials);
        let estimated_usd = estimate.estimate.expected.spent.cost_usd.unwrap_or(0.0);
        Self::expecting(trials, estimated_usd)
    }

    /// `trials` has the expected count for each skill.
    pub fn expecting(trials: impl IntoIterator<Item = f64>, estimated_usd: f64) -> Self {
        let ahead = |count| TrialsAhead {
            estimated: count,
            expected: count,
        };
        let skills: Vec<_> = trials.into_iter().map(ahead).collect();
        let remaining: f64 = skills.iter().map(|skill| skill.expected).sum();
        Self {
            seconds: 0.0,
            finished: Amount::default(),
            unfinished: Amount::default(),
            skills,
            remaining,
            estimated_usd_a_trial: estimated_usd / remaining.max(1.0),
        }
    }

    pub fn start(&mut self, guess: Amount) {
        self.unfinished += guess;
    }

    pub fn finish(&mut self, skill: usize, guess: Amount, seconds: f64) {
        self.forget(guess);
        self.finished += guess;
        self.seconds += seconds;
        self.skills[skill].estimated -= guess.trials;
    }

    /// Leaves out a job that was started.
    pub fn forget(&mut self, guess: Amount) {
        self.unfinished += guess * -1.0;
    }

    /// The first guess at the work that has been paid for. A job that was broken off counts half.
    pub fn guessed(&self) -> Amount {
        let broken_off = Amount {
            trials: 0.0,
            seconds: 0.0,
            ..self.unfinished * 0.5
        };
        self.finished + broken_off
    }

    /// A skill with no open job is finished, whatever the estimate had in store for it.
    pub fn revise(&mut self, skill: usize, open_jobs: usize) {
        let ahead = &mut self.skills[skill];
        let expected = if open_jobs == 0 {
            0.0
        } else {
            ahead.estimated.max(open_jobs as f64)
        };
        self.remaining += expected - ahead.expected;
        ahead.expected = expected;
    }

    pub fn standing(&self, spent: Spent) -> RunStanding {
        let done = self.finished.trials;
        let expected_usd = spent.cost_usd.map(|usd| {
            // The estimate counts as one trial's worth of evidence.
            let usd_a_trial = (usd + self.estimated_usd_a_trial) / (done + 1.0);
            usd + self.remaining * usd_a_trial
        });
        RunStanding {
            done: done as usize,
            expected_trials: done as usize + self.remaining.round() as usize,
            spent,
            expected_usd,
        }
    }
}
