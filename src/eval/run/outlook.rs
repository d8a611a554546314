//! The estimate of a run under way, corrected as its trials come in.

use std::iter::Sum;

use crate::base::record::Spent;
use crate::eval::estimate::{Amount, RunEstimate};

/// The share of a skill's estimate that is added for the chance that its verdict is a close one.
const BAD_LUCK: f64 = 0.5;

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

impl Sum for RunStanding {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let parts = Vec::from_iter(parts);
        Self {
            done: parts.iter().map(|part| part.done).sum(),
            expected_trials: parts.iter().map(|part| part.expected_trials).sum(),
            spent: parts.iter().map(|part| part.spent).sum(),
            expected_usd: parts.iter().map(|part| part.expected_usd).sum(),
        }
    }
}

/// One skill's new trials.
struct SkillOutlook {
    estimated: f64,
    /// By the estimate, with its share of the drafts and the review.
    usd_a_trial: f64,
    done: f64,
    /// What is left of the estimate, corrected by the jobs that the skill has open.
    ahead: f64,
}

pub struct RunOutlook {
    /// The time of the jobs that have finished, added up.
    pub seconds: f64,
    /// The first guesses at the jobs that have finished.
    finished: Amount,
    /// The first guesses at the jobs that were started, and have neither finished nor failed.
    unfinished: Amount,
    skills: Vec<SkillOutlook>,
    /// The trials ahead of all skills, and their dollars by the estimate.
    ahead: Amount,
    /// The dollars of the finished trials, by the estimate.
    done_usd: f64,
    /// The estimate counts as one trial's worth of evidence.
    prior_usd: f64,
}

impl RunOutlook {
    pub fn new(estimate: &RunEstimate) -> Self {
        let forecasts = estimate.forecasts.iter();
        Self::expecting(&Vec::from_iter(forecasts.map(|it| it.expected)))
    }

    /// `work` has what is expected of each skill.
    pub fn expecting(work: &[Amount]) -> Self {
        let skill = |work: &Amount| SkillOutlook {
            estimated: work.trials,
            usd_a_trial: work.usd / work.trials.max(1.0),
            done: 0.0,
            ahead: work.trials,
        };
        let skills = Vec::from_iter(work.iter().map(skill));
        let ahead: Amount = skills
            .iter()
            .map(|skill| trials(skill.ahead, skill.usd_a_trial))
            .sum();
        Self {
            seconds: 0.0,
            finished: Amount::default(),
            unfinished: Amount::default(),
            skills,
            ahead,
            done_usd: 0.0,
            prior_usd: ahead.usd / ahead.trials.max(1.0),
        }
    }

    pub fn start(&mut self, guess: Amount) {
        self.unfinished += guess;
    }

    pub fn finish(&mut self, skill: usize, guess: Amount, seconds: f64) {
        self.forget(guess);
        self.finished += guess;
        self.seconds += seconds;
        let skill = &mut self.skills[skill];
        skill.done += guess.trials;
        self.done_usd += guess.trials * skill.usd_a_trial;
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

    /// Whether a new trial of the skill has finished.
    pub fn has_paid_for(&self, skill: usize) -> bool {
        self.skills[skill].done > 0.0
    }

    /// A skill with no open job is finished, whatever the estimate had in store for it.
    pub fn revise(&mut self, skill: usize, open_jobs: usize) {
        let skill = &mut self.skills[skill];
        let is_cached = skill.estimated == 0.0;
        let ahead = if open_jobs == 0 || is_cached {
            0.0
        } else {
            (skill.estimated - skill.done).max(open_jobs as f64)
        };
        self.ahead += trials(ahead - skill.ahead, skill.usd_a_trial);
        skill.ahead = ahead;
    }

    /// What a trial of the skill now looks like costing.
    pub fn usd_a_trial(&self, skill: usize, spent: Spent) -> f64 {
        self.skills[skill].usd_a_trial * self.bill_over_estimate(spent)
    }

    pub fn expected_for(&self, skill: usize, spent: Spent) -> Amount {
        trials(self.skills[skill].ahead, self.usd_a_trial(skill, spent))
    }

    pub fn cover_for(&self, skill: usize, spent: Spent) -> Amount {
        let spare = BAD_LUCK * self.skills[skill].estimated;
        self.expected_for(skill, spent) + trials(spare, self.usd_a_trial(skill, spent))
    }

    /// The trials and dollars that all skills are expected to take yet.
    pub fn remaining(&self, spent: Spent) -> Amount {
        Amount {
            usd: self.ahead.usd * self.bill_over_estimate(spent),
            ..self.ahead
        }
    }

    pub fn standing(&self, spent: Spent) -> RunStanding {
        let done = self.finished.trials as usize;
        let remaining = self.remaining(spent);
        RunStanding {
            done,
            expected_trials: done + remaining.trials.round() as usize,
            spent,
            expected_usd: spent.cost_usd.map(|usd| usd + remaining.usd),
        }
    }

    fn bill_over_estimate(&self, spent: Spent) -> f64 {
        match spent.cost_usd {
            Some(usd) if self.prior_usd > 0.0 => {
                (usd + self.prior_usd) / (self.done_usd + self.prior_usd)
            }
            _ => 1.0,
        }
    }
}

fn trials(count: f64, usd_a_trial: f64) -> Amount {
    Amount {
        trials: count,
        usd: count * usd_a_trial,
        ..Amount::default()
    }
}
