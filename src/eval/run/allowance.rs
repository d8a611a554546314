//! How much money to allow a job, from the first guess at it and from what its like has cost.
//!
//! All amounts are dollars. The wallet decides whether a job with that allowance may start.

use std::collections::HashMap;

use crate::base::record::{CaseKind, Side};
use crate::model::JobCost;

/// A job whose like has not been seen may cost this many times what is expected.
const UNSEEN_MARGIN: f64 = 4.0;
/// The same, where nothing measured backs the guess.
const BLIND_MARGIN: f64 = 10.0;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum JobClass {
    Trial(CaseKind, Side),
    /// A draft, or the judging of a trial that is cached.
    Prompt,
}

/// Jobs that tend to cost alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct JobGroup {
    pub skill: usize,
    pub class: JobClass,
}

#[derive(Default)]
struct Totals {
    guessed: f64,
    cost: f64,
}

#[derive(Default)]
pub struct Allowance {
    /// Whether an agent CLI does the jobs.
    reserves_throughout: bool,
    dearest: HashMap<JobGroup, f64>,
    /// What such a job had when it ran out of money.
    too_little: HashMap<JobGroup, f64>,
    /// Of the finished jobs of all skills.
    totals: HashMap<JobClass, Totals>,
}

impl Allowance {
    pub fn new(reserves_throughout: bool) -> Self {
        Self {
            reserves_throughout,
            ..Self::default()
        }
    }

    /// Goes by the best evidence that there is: the job's own group, then other skills, then earlier runs.
    /// `is_measured` says whether the guess rests on such a run.
    pub fn for_job(&self, group: JobGroup, guess: f64, is_measured: bool) -> JobCost {
        let least = self.too_little.get(&group).copied().unwrap_or(0.0);
        let cost = |likely: f64, at_worst: f64, margin: f64| JobCost {
            likely: likely.max(least),
            at_worst: at_worst.max(least) * margin,
            reserves_throughout: self.reserves_throughout,
        };
        if let Some(&dearest) = self.dearest.get(&group) {
            cost(dearest, dearest, 1.0)
        } else if let Some(scaled) = self.scaled_by_other_skills(group.class, guess) {
            cost(scaled, scaled.max(guess), UNSEEN_MARGIN)
        } else if is_measured {
            cost(guess, guess, UNSEEN_MARGIN)
        } else {
            // A guess may be ten times too high as well, so it is no reason to refuse a job.
            cost(0.0, guess, BLIND_MARGIN)
        }
    }

    fn scaled_by_other_skills(&self, class: JobClass, guess: f64) -> Option<f64> {
        let totals = self.totals.get(&class)?;
        if totals.guessed > 0.0 {
            Some(guess * totals.cost / totals.guessed)
        } else {
            None
        }
    }

    pub fn expect_at_least(&mut self, group: JobGroup, cost: f64) {
        self.too_little.insert(group, cost);
    }

    pub fn learn(&mut self, group: JobGroup, guess: f64, cost: f64) {
        let dearest = self.dearest.entry(group).or_default();
        *dearest = dearest.max(cost);
        let totals = self.totals.entry(group.class).or_default();
        totals.guessed += guess;
        totals.cost += cost;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WITH: JobGroup = group(0, Side::Profile);
    const WITHOUT: JobGroup = group(0, Side::Baseline);

    const fn group(skill: usize, side: Side) -> JobGroup {
        let class = JobClass::Trial(CaseKind::ShouldTrigger, side);
        JobGroup { skill, class }
    }

    fn likely_and_worst(allowance: &Allowance, group: JobGroup, guess: f64) -> [f64; 2] {
        let cost = allowance.for_job(group, guess, false);
        [cost.likely, cost.at_worst]
    }

    #[test]
    fn cheap_trials_on_one_side_do_not_vouch_for_the_other() {
        let mut allowance = Allowance::default();
        allowance.learn(WITHOUT, 1.0, 0.25);
        assert_eq!(likely_and_worst(&allowance, WITHOUT, 1.0), [0.25, 0.25]);
        assert_eq!(likely_and_worst(&allowance, WITH, 1.0), [0.0, 10.0]);
    }

    #[test]
    fn a_trial_that_ran_out_of_money_is_allowed_at_least_what_it_had() {
        let mut allowance = Allowance::default();
        allowance.expect_at_least(WITH, 2.0);
        assert_eq!(likely_and_worst(&allowance, WITH, 0.1), [2.0, 20.0]);
    }

    #[test]
    fn a_guess_counts_as_likely_once_it_rests_on_earlier_runs() {
        let cost = Allowance::default().for_job(WITH, 4.0, true);
        assert_eq!([cost.likely, cost.at_worst], [4.0, 16.0]);
    }

    #[test]
    fn one_skills_trials_correct_the_guess_at_anothers() {
        let mut allowance = Allowance::default();
        allowance.learn(WITH, 0.5, 2.0);
        let other = group(1, Side::Profile);
        assert_eq!(likely_and_worst(&allowance, other, 0.25), [1.0, 4.0]);
    }
}
