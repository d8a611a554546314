//! The trials of two sides, taken a step at a time. A step is one trial of a case on each side.

use super::SamplingPlan;
use super::evidence::{CaseSide, EvidenceReader, Observation, SettledTry, Waiting};
use super::sample::{CaseScores, Sample};
use crate::base::record::Side;

/// Steps without a score after which a case is not repeated.
const LOST_STEPS: usize = 2;

pub struct PairedTrials<'a> {
    plan: &'a SamplingPlan,
    /// The side without the skill, and the side with it.
    sides: [Side; 2],
    /// In the order of the plan. Untried cases are not here, so they cost nothing.
    pub cases: Vec<TriedCase<'a>>,
    /// One for each of `cases`.
    pub scores: Vec<CaseScores>,
    pub steps: usize,
    /// The place in the plan of the case whose turn it is.
    turn: usize,
}

pub struct TriedCase<'a> {
    pub steps: usize,
    /// The steps that are settled and lack a score.
    lost: usize,
    pub without: Vec<SettledTry<'a>>,
    pub with: Vec<SettledTry<'a>>,
    /// The least that each check weighed in any trial, so that one which could not be made on one
    /// side does not count on the other.
    weights: Vec<f64>,
}

impl<'a> PairedTrials<'a> {
    pub fn new(plan: &'a SamplingPlan, with: Side) -> Self {
        Self {
            plan,
            sides: [Side::Baseline, with],
            cases: Vec::new(),
            scores: Vec::new(),
            steps: 0,
            turn: 0,
        }
    }

    /// Takes steps until there have been `steps`: untried cases first, and then each again in turn.
    pub fn reach(&mut self, steps: usize, reader: &mut EvidenceReader<'a>) -> Result<(), Waiting> {
        reader.batch(|reader| {
            while self.steps < steps {
                let place = self.turn;
                self.turn = (place + 1) % self.plan.scored.len();
                let is_lost = self
                    .cases
                    .get(place)
                    .is_some_and(|case| case.lost >= LOST_STEPS);
                if !(is_lost && self.rounds_are_open() && self.available() > 0) {
                    self.step(place, reader);
                }
            }
        })
    }

    /// Takes the next step of the case at that place in the plan.
    pub fn step(&mut self, place: usize, reader: &mut EvidenceReader<'a>) {
        let (case, checks) = self.plan.scored[place];
        if place == self.cases.len() {
            self.cases.push(TriedCase {
                steps: 0,
                lost: 0,
                without: vec![],
                with: vec![],
                weights: vec![],
            });
            self.scores.push(CaseScores::untried(checks));
        }
        let (tried, scores) = (&mut self.cases[place], &mut self.scores[place]);
        let [without, with] = self
            .sides
            .map(|side| reader.read(CaseSide::should(side, case), tried.steps));
        let mut is_reweighed = false;
        for seen in [without, with].into_iter().flatten().flatten() {
            is_reweighed |= tried.reweigh(seen);
        }
        tried.without.extend(without);
        tried.with.extend(with);
        let mut is_lost = false;
        for (settled, sums) in [(without, &mut scores.without), (with, &mut scores.with)] {
            match settled.map(|seen| tried.score(seen)) {
                Some(Some(score)) => sums.add(score),
                Some(None) => is_lost = true,
                None => {}
            }
        }
        if is_reweighed {
            *scores = tried.scores(checks, None);
        }
        tried.lost += usize::from(is_lost);
        tried.steps += 1;
        self.steps += 1;
    }

    /// Whether the step whose turn it is has been begun.
    pub fn has_next_step(&self, reader: &EvidenceReader) -> bool {
        let try_number = self.cases.get(self.turn).map_or(0, |case| case.steps);
        reader.has(
            CaseSide::should(self.sides[1], self.plan.scored[self.turn].0),
            try_number,
        )
    }

    /// Whether the rule, and not `--rounds`, says how many steps to take.
    pub fn rounds_are_open(&self) -> bool {
        self.plan.rule.rounds.is_none()
    }

    /// How many of the plan's cases can still be scored.
    pub fn available(&self) -> usize {
        self.plan.scored.len()
            - self
                .cases
                .iter()
                .filter(|case| case.lost >= LOST_STEPS)
                .count()
    }

    pub fn lost_steps(&self) -> usize {
        self.cases.iter().map(|case| case.lost).sum()
    }

    pub fn tried_every_case(&self) -> bool {
        self.cases.len() == self.plan.scored.len()
    }

    pub fn without(&self) -> impl Iterator<Item = SettledTry<'a>> {
        self.cases
            .iter()
            .flat_map(|case| case.without.iter().copied())
    }

    pub fn with(&self) -> impl Iterator<Item = SettledTry<'a>> {
        self.cases.iter().flat_map(|case| case.with.iter().copied())
    }

    /// The scores if every errored or cut trial had got these, without the skill and with it.
    pub fn scores_if_unsound_got(&self, stand_ins: [f64; 2]) -> Vec<CaseScores> {
        self.cases
            .iter()
            .zip(&self.scores)
            .map(|(case, scores)| case.scores(scores.checks, Some(stand_ins)))
            .collect()
    }

    /// Adds to `scores` an imagined step, `ahead` steps after the next. Without `outcome`, it goes as
    /// its case has gone so far, or else as all have on average.
    pub fn imagine(&self, scores: &mut Vec<CaseScores>, ahead: usize, outcome: Option<[f64; 2]>) {
        let place = (self.turn + ahead) % self.plan.scored.len();
        let so_far = || {
            Sample::of(scores.get(place..=place).unwrap_or(scores))
                .map(|like| [like.without, like.with])
        };
        let [without, with] = outcome.or_else(so_far).unwrap_or_default();
        if place == scores.len() {
            scores.push(CaseScores::untried(self.plan.scored[place].1));
        }
        scores[place].without.add(without);
        scores[place].with.add(with);
    }
}

impl TriedCase<'_> {
    pub fn weight(&self, check: usize) -> f64 {
        self.weights.get(check).copied().unwrap_or(1.0)
    }

    /// The share of the checks' weight that passed.
    pub fn score(&self, seen: SettledTry) -> Option<f64> {
        let (mut passed, mut all) = (0.0, 0.0);
        for (check, &passes) in seen?.passes.iter().enumerate() {
            all += self.weight(check);
            passed += if passes { self.weight(check) } else { 0.0 };
        }
        (all > 0.0).then(|| passed / all)
    }

    /// Says whether a weight changed.
    fn reweigh(&mut self, seen: &Observation) -> bool {
        let mut has_changed = false;
        for (check, &weight) in seen.weights.iter().enumerate() {
            match self.weights.get_mut(check) {
                Some(least) if *least <= weight => continue,
                Some(least) => *least = weight,
                None => self.weights.push(weight),
            }
            has_changed = true;
        }
        has_changed
    }

    fn scores(&self, checks: usize, stand_ins: Option<[f64; 2]>) -> CaseScores {
        let mut scores = CaseScores::untried(checks);
        let sides = [
            (&self.without, &mut scores.without),
            (&self.with, &mut scores.with),
        ];
        for (side, (tries, sums)) in sides.into_iter().enumerate() {
            for &seen in tries {
                let stand_in = stand_ins
                    .filter(|_| is_unsound(seen))
                    .map(|scores| scores[side]);
                stand_in
                    .or_else(|| self.score(seen))
                    .into_iter()
                    .for_each(|score| sums.add(score));
            }
        }
        scores
    }
}

/// Whether an error or a limit, and not the agent, ended the trial.
pub fn is_unsound(seen: SettledTry) -> bool {
    seen.is_none_or(|seen| seen.cut)
}
