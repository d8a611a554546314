//! One case's tries on the two sides, and the scores that its checks give them.

use super::evidence::{Observation, SettledTry};
use super::sample::{CaseScores, ScorePair, ScoreSums};

/// The checks of one case read one answer, so more than this many make a score no finer.
const MOST_CHECKS: usize = 6;

struct TriedCheck {
    /// The least that it weighed in any trial, so that a check which could not be made on one side
    /// does not count on the other.
    weight: f64,
    /// A bit for each of the latest trials, set where it passed.
    history: u128,
    has_varied: bool,
}

impl TriedCheck {
    fn new(passes: bool, weight: f64) -> Self {
        Self {
            weight,
            history: passes.into(),
            has_varied: false,
        }
    }

    fn add(&mut self, passes: bool, weight: f64) {
        let passed_last = self.history & 1 == 1;
        self.has_varied |= passes != passed_last;
        self.history = (self.history << 1) | u128::from(passes);
        self.weight = self.weight.min(weight);
    }
}

#[derive(Default)]
pub struct TriedCase<'a> {
    /// Its index among the skill's should-trigger cases.
    pub index: usize,
    pub steps: usize,
    /// The steps that are settled and lack a score.
    pub lost_steps: usize,
    pub without: Vec<SettledTry<'a>>,
    pub with: Vec<SettledTry<'a>>,
    checks: Vec<TriedCheck>,
}

impl<'a> TriedCase<'a> {
    pub fn new(index: usize) -> Self {
        Self {
            index,
            ..Self::default()
        }
    }

    /// Takes in one step. A side that is `None` has not been tried yet.
    pub fn add_step(&mut self, without: Option<SettledTry<'a>>, with: Option<SettledTry<'a>>) {
        self.without.extend(without);
        self.with.extend(with);
        let settled = [without, with].into_iter().flatten();
        for seen in settled.clone().flatten() {
            self.note_checks(seen);
        }
        if settled.into_iter().any(|seen| self.score(seen).is_none()) {
            self.lost_steps += 1;
        }
        self.steps += 1;
    }

    /// The indexes of the checks that count on both sides.
    pub fn counted_checks(&self) -> impl Iterator<Item = usize> {
        (0..self.checks.len()).filter(|&check| self.counts(check))
    }

    /// Whether every trial could make that check.
    pub fn counts(&self, check: usize) -> bool {
        self.checks
            .get(check)
            .is_some_and(|check| check.weight > 0.0)
    }

    /// The share of the checks' weight that passed.
    pub fn score(&self, seen: SettledTry) -> Option<f64> {
        let mut passed = 0.0;
        let mut all = 0.0;
        for (check, &passes) in self.checks.iter().zip(&seen?.passes) {
            all += check.weight;
            if passes {
                passed += check.weight;
            }
        }
        if all > 0.0 { Some(passed / all) } else { None }
    }

    /// With `stand_ins`, every errored or cut trial gets its side's, in place of its own score.
    pub fn scores(&self, stand_ins: Option<ScorePair>) -> CaseScores {
        CaseScores {
            without: self.sums(&self.without, stand_ins.map(|pair| pair.without)),
            with: self.sums(&self.with, stand_ins.map(|pair| pair.with)),
            coarseness: self.coarseness(),
        }
    }

    fn sums(&self, tries: &[SettledTry], stand_in: Option<f64>) -> ScoreSums {
        let mut sums = ScoreSums::default();
        for &seen in tries {
            let score = if stand_in.is_some() && is_unsound(seen) {
                stand_in
            } else {
                self.score(seen)
            };
            if let Some(score) = score {
                sums.add(score);
            }
        }
        sums
    }

    /// Independent checks add their variances. Those that have passed and failed together add their
    /// weights first, and so count as one. Two that have never varied have shown no such link.
    fn coarseness(&self) -> f64 {
        let total: f64 = self.checks.iter().map(|check| check.weight).sum();
        if total == 0.0 {
            return 1.0;
        }
        let mut variance = 0.0;
        for check in &self.checks {
            let moves_with_it = if check.has_varied {
                self.weight_alike(check)
            } else {
                check.weight
            };
            variance += check.weight * moves_with_it;
        }
        (variance / (total * total)).max(1.0 / MOST_CHECKS as f64)
    }

    /// The weight of all the checks that have gone as this one has, itself among them.
    fn weight_alike(&self, check: &TriedCheck) -> f64 {
        let alike = self
            .checks
            .iter()
            .filter(|other| other.history == check.history);
        alike.map(|other| other.weight).sum()
    }

    fn note_checks(&mut self, seen: &Observation) {
        for (index, &passes) in seen.passes.iter().enumerate() {
            let weight = seen.weights.get(index).copied().unwrap_or(1.0);
            match self.checks.get_mut(index) {
                Some(check) => check.add(passes, weight),
                None => self.checks.push(TriedCheck::new(passes, weight)),
            }
        }
    }
}

/// Whether an error or a limit, and not the agent, ended the trial.
pub fn is_unsound(seen: SettledTry) -> bool {
    seen.is_none_or(|seen| seen.cut)
}

/// The trials that the agent itself ended.
pub fn sound<'a>(tries: &[SettledTry<'a>]) -> impl Iterator<Item = &'a Observation> {
    tries.iter().copied().flatten().filter(|seen| !seen.cut)
}
