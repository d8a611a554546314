//! Whether the budget is likely to see one more job, and those under way, to their end.

use std::collections::HashMap;

use crate::base::record::{CaseKind, Side};

/// A job whose like has not been seen is allowed this many times its likely cost, since trials that run out of money
/// together are all lost.
const UNSEEN_MARGIN: f64 = 4.0;
/// The same, where no skill's job of that class has been seen either.
const BLIND_MARGIN: f64 = 10.0;

/// Jobs that tend to cost alike: the trials of one kind on one side, or else the drafts.
pub type JobClass = Option<(CaseKind, Side)>;

#[derive(Debug, PartialEq)]
pub enum Admission {
    /// With the dollars that are set aside for it.
    Start(f64),
    /// Until a job under way has shown what it costs.
    Wait,
    /// With what it would likely cost.
    Unaffordable(f64),
}

/// All amounts are dollars.
#[derive(Default)]
pub struct Allowance {
    /// One call's worst case, which must be left for any call to be sent.
    reserve: f64,
    /// Whether guesses rest on earlier runs of this model.
    trusts_guesses: bool,
    set_aside: f64,
    /// The dearest job so far, by skill.
    dearest: HashMap<(usize, JobClass), f64>,
    /// What an earlier run spent on such a job without finishing it, by skill.
    too_little: HashMap<(usize, JobClass), f64>,
    /// What the finished jobs of all skills were guessed to cost, and did.
    totals: HashMap<JobClass, (f64, f64)>,
}

impl Allowance {
    pub fn new(reserve: f64, trusts_guesses: bool) -> Self {
        Self {
            reserve,
            trusts_guesses,
            ..Self::default()
        }
    }

    /// A job whose like has not been seen is started on hope only when it is alone, so that a wrong hope wastes one.
    pub fn admit(
        &mut self,
        left: f64,
        skill: usize,
        class: JobClass,
        guess: f64,
        is_alone: bool,
    ) -> Admission {
        let by_others = self
            .totals
            .get(&class)
            .filter(|totals| totals.0 > 0.0)
            .map(|totals| guess * totals.1 / totals.0);
        let least = self.too_little.get(&(skill, class)).copied().unwrap_or(0.0);
        let margin = if by_others.is_some() || self.trusts_guesses {
            UNSEEN_MARGIN
        } else {
            BLIND_MARGIN
        };
        let at_worst = margin * by_others.unwrap_or(0.0).max(guess).max(least);
        let likely = match (self.dearest.get(&(skill, class)), by_others) {
            (Some(seen), _) => *seen,
            (None, _) if !is_alone => at_worst,
            (None, Some(likely)) => likely,
            (None, None) if self.trusts_guesses => guess,
            (None, None) => 0.0,
        }
        .max(least);
        if is_alone {
            self.set_aside = 0.0;
        }
        if likely > 0.0 && self.set_aside + likely + self.reserve > left {
            return if is_alone {
                Admission::Unaffordable(likely)
            } else {
                Admission::Wait
            };
        }
        let held = if self.dearest.contains_key(&(skill, class)) {
            likely
        } else {
            at_worst
        };
        self.set_aside += held;
        Admission::Start(held)
    }

    /// A long conversation's last call needs more than its first.
    pub fn reserve_at_least(&mut self, usd: f64) {
        self.reserve = self.reserve.max(usd);
    }

    pub fn release(&mut self, held: f64) {
        self.set_aside -= held;
    }

    pub fn expect_at_least(&mut self, skill: usize, class: JobClass, cost: f64) {
        self.too_little.insert((skill, class), cost);
    }

    pub fn learn(&mut self, skill: usize, class: JobClass, guess: f64, cost: f64) {
        self.dearest
            .entry((skill, class))
            .and_modify(|dearest| *dearest = dearest.max(cost))
            .or_insert(cost);
        let totals = self.totals.entry(class).or_default();
        *totals = (totals.0 + guess, totals.1 + cost);
    }
}

#[cfg(test)]
mod tests {
    use super::Admission::{Start, Unaffordable, Wait};
    use super::*;

    const WITH: JobClass = Some((CaseKind::ShouldTrigger, Side::Profile));
    const WITHOUT: JobClass = Some((CaseKind::ShouldTrigger, Side::Baseline));

    #[test]
    fn cheap_trials_on_one_side_do_not_vouch_for_the_other() {
        let mut allowance = Allowance::new(1.0, false);
        allowance.learn(0, WITHOUT, 1.0, 0.25);
        assert_eq!(allowance.admit(12.0, 0, WITH, 1.0, true), Start(10.0));
        assert_eq!(allowance.admit(12.0, 0, WITHOUT, 1.0, false), Start(0.25));
        assert_eq!(allowance.admit(12.0, 0, WITH, 1.0, false), Wait);
    }

    #[test]
    fn trials_that_ran_out_of_money_together_are_then_tried_alone_and_with_more() {
        let mut allowance = Allowance::new(1.0, false);
        allowance.expect_at_least(0, WITH, 2.0);
        assert_eq!(allowance.admit(2.5, 0, WITH, 0.1, true), Unaffordable(2.0));
        assert_eq!(allowance.admit(6.0, 0, WITH, 0.1, true), Start(20.0));
        assert_eq!(allowance.admit(6.0, 0, WITH, 0.1, false), Wait);
    }

    #[test]
    fn a_guess_alone_refuses_a_trial_only_once_it_rests_on_earlier_runs() {
        assert_eq!(
            Allowance::new(1.0, false).admit(2.0, 0, WITH, 4.0, true),
            Start(40.0)
        );
        assert_eq!(
            Allowance::new(1.0, true).admit(2.0, 0, WITH, 4.0, true),
            Unaffordable(4.0)
        );
    }

    #[test]
    fn a_trial_is_not_started_with_less_left_than_its_like_has_cost() {
        let mut allowance = Allowance::new(1.0, false);
        allowance.learn(0, WITH, 0.5, 2.0);
        assert_eq!(allowance.admit(2.5, 0, WITH, 0.5, true), Unaffordable(2.0));
        assert_eq!(allowance.admit(2.5, 1, WITH, 0.5, true), Unaffordable(2.0));
        assert_eq!(allowance.admit(3.0, 0, WITH, 0.5, true), Start(2.0));
    }
}
