//! The trials of two sides, taken a step at a time. A step is one trial of a case on each side.

use super::SamplingPlan;
use super::case::TriedCase;
use super::evidence::{CaseSide, EvidenceReader, SettledTry, Waiting};
use super::sample::{CaseScores, Sample, ScorePair};
use crate::base::record::Side;

/// Steps without a score after which a case is not repeated.
const LOST_STEPS: usize = 2;

pub struct PairedTrials<'a> {
    plan: &'a SamplingPlan,
    /// The side that is set against the baseline.
    with: Side,
    /// In the order of the plan. Untried cases are not here, so they cost nothing.
    pub cases: Vec<TriedCase<'a>>,
    /// One for each of `cases`.
    pub scores: Vec<CaseScores>,
    pub steps: usize,
    /// The place in the plan of the case whose turn it is.
    turn: usize,
}

impl<'a> PairedTrials<'a> {
    pub fn new(plan: &'a SamplingPlan, with: Side) -> Self {
        Self {
            plan,
            with,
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
                let is_passed_over =
                    self.is_lost(place) && self.rounds_are_open() && self.available() > 0;
                if !is_passed_over {
                    self.step(place, reader);
                }
            }
        })
    }

    /// Takes the next step of the case at that place in the plan.
    pub fn step(&mut self, place: usize, reader: &mut EvidenceReader<'a>) {
        if place == self.cases.len() {
            let (index, _) = self.plan.scored[place];
            self.cases.push(TriedCase::new(index));
            self.scores.push(CaseScores::untried(1.0));
        }
        let case = &mut self.cases[place];
        let without = reader.read(CaseSide::should(Side::Baseline, case.index), case.steps);
        let with = reader.read(CaseSide::should(self.with, case.index), case.steps);
        case.add_step(without, with);
        self.scores[place] = case.scores(None);
        self.steps += 1;
    }

    /// Whether the step whose turn it is has been begun.
    pub fn has_next_step(&self, reader: &EvidenceReader) -> bool {
        let (index, _) = self.plan.scored[self.turn];
        let try_number = self.cases.get(self.turn).map_or(0, |case| case.steps);
        reader.has(CaseSide::should(self.with, index), try_number)
    }

    /// Whether the rule, and not `--rounds`, says how many steps to take.
    pub fn rounds_are_open(&self) -> bool {
        self.plan.rule.rounds.is_none()
    }

    /// Whether the case at that place has gone unscored too often to be worth another step.
    pub fn is_lost(&self, place: usize) -> bool {
        self.cases
            .get(place)
            .is_some_and(|case| case.lost_steps >= LOST_STEPS)
    }

    /// How many of the plan's cases can still be scored.
    pub fn available(&self) -> usize {
        let lost = (0..self.cases.len()).filter(|&place| self.is_lost(place));
        self.plan.scored.len() - lost.count()
    }

    pub fn lost_steps(&self) -> usize {
        self.cases.iter().map(|case| case.lost_steps).sum()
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

    pub fn both_sides(&self) -> impl Iterator<Item = SettledTry<'a>> {
        self.with().chain(self.without())
    }

    /// The scores if every errored or cut trial had got these.
    pub fn scores_if_unsound_got(&self, stand_ins: ScorePair) -> Vec<CaseScores> {
        self.cases
            .iter()
            .map(|case| case.scores(Some(stand_ins)))
            .collect()
    }

    /// Adds to `scores` an imagined step, `ahead` steps after the next. Without `outcome`, it goes as
    /// its case has gone so far, or else as all have on average.
    pub fn imagine(&self, scores: &mut Vec<CaseScores>, ahead: usize, outcome: Option<ScorePair>) {
        let place = (self.turn + ahead) % self.plan.scored.len();
        let like = scores.get(place..=place).unwrap_or(scores);
        let so_far = Sample::of(like);
        let outcome = outcome
            .or(so_far.map(|sample| sample.means()))
            .unwrap_or_default();
        if place == scores.len() {
            let coarseness = so_far.map_or(1.0, |sample| sample.coarseness);
            scores.push(CaseScores::untried(coarseness));
        }
        scores[place].without.add(outcome.without);
        scores[place].with.add(outcome.with);
    }
}
