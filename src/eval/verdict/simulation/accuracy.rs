//! How often the rule is right about a skill, over many plays.

use fastrand::Rng;

use super::super::EPSILON;
use super::{Play, SimulatedSkill, percent};
use crate::base::record::{Comparison, Doubt, SURE, Verdict};

#[derive(Clone, Copy, Default)]
pub struct Accuracy {
    plays: usize,
    clear: usize,
    wrong_if_clear: usize,
    sure: usize,
    wrong_if_sure: usize,
    covered: usize,
    trials: usize,
}

impl Accuracy {
    /// One for each published skill, in their order.
    pub fn of_published(
        skills: &[SimulatedSkill],
        cases: usize,
        drafts: bool,
        plays: usize,
    ) -> Vec<Self> {
        let mut luck = Rng::with_seed(1);
        let mut each = Vec::new();
        for skill in skills {
            let truth = skill.true_lift();
            let is_clear = truth <= 0.03 || truth > 0.2;
            let deserves_keeping = truth > 0.1 + EPSILON;
            let mut accuracy = Self::default();
            for _ in 0..plays {
                let play = skill.play_sample(cases, drafts, &mut luck);
                // Most have one trial a case, where any check that differs seems always to.
                let is_kept = play.row.verdict == Verdict::Keep
                    && !play.row.doubts.contains(&Doubt::OneCheck);
                accuracy.add(truth, is_kept != deserves_keeping, is_clear, &play);
            }
            each.push(accuracy);
        }
        each
    }

    /// An invented skill should be kept if it has any lift.
    pub fn of_invented(skill: &SimulatedSkill, plays: usize) -> Self {
        let truth = skill.true_lift();
        let mut accuracy = Self::default();
        for play in skill.plays(Comparison::Keep, plays) {
            let is_kept = play.row.verdict == Verdict::Keep;
            accuracy.add(truth, is_kept != (truth > 0.0), true, &play);
        }
        accuracy
    }

    /// As a percentage of the plays of clear skills.
    pub fn wrong(&self) -> f64 {
        percent(self.wrong_if_clear, self.clear)
    }

    pub fn trials(&self) -> f64 {
        self.trials as f64 / self.plays as f64
    }

    pub fn sure(&self) -> f64 {
        percent(self.sure, self.plays)
    }

    pub fn wrong_if_sure(&self) -> f64 {
        percent(self.wrong_if_sure, self.sure)
    }

    pub fn covers(&self) -> f64 {
        percent(self.covered, self.plays)
    }

    fn add(&mut self, truth: f64, is_wrong: bool, is_clear: bool, play: &Play) {
        let row = &play.row;
        let is_sure = row.confidence >= Some(SURE);
        let is_covered =
            row.lift_low <= Some(truth + EPSILON) && Some(truth - EPSILON) <= row.lift_high;
        self.plays += 1;
        self.clear += usize::from(is_clear);
        self.wrong_if_clear += usize::from(is_clear && is_wrong);
        self.sure += usize::from(is_sure);
        self.wrong_if_sure += usize::from(is_sure && is_wrong);
        self.covered += usize::from(is_covered);
        self.trials += play.trials();
    }
}

impl std::iter::Sum for Accuracy {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            total.plays += part.plays;
            total.clear += part.clear;
            total.wrong_if_clear += part.wrong_if_clear;
            total.sure += part.sure;
            total.wrong_if_sure += part.wrong_if_sure;
            total.covered += part.covered;
            total.trials += part.trials;
        }
        total
    }
}
