//! Does one side score better than the baseline? Adds steps until that is clear, or they cannot help.

use super::evidence::{EvidenceReader, SettledTry, Waiting};
use super::pairs::{PairedTrials, TriedCase, is_unsound};
use super::reading::{Reading, Trend};
use super::sample::CaseScores;
use super::{FEW_CASES, FIRST_STEPS, MOST_STEPS, ROUND, SamplingPlan, one_check};
use crate::base::record::{Doubt, Side};

/// Steps that show whether a skill can do without what it needs.
const NEED_STEPS: usize = 2;
/// Steps without a score after which no more are paid for.
const MOST_LOST_STEPS: usize = 6;
/// The most steps that are asked for at once, after the first.
const MOST_AHEAD: usize = 4;

pub struct Comparison<'a> {
    plan: &'a SamplingPlan,
    pub trials: PairedTrials<'a>,
    pub ending: Ending,
    /// `None` if too few steps were scored. Where trials are missing, it is the best guess without them.
    pub reading: Option<Reading>,
}

/// Why no further step was taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The reading is final, or there are no more steps to take.
    Done,
    /// The lift shows nothing, and one check does.
    OneCheck(Trend),
    UnmetNeed,
    WantsTrials,
    WantsCases,
}

impl<'a> Comparison<'a> {
    pub fn new(plan: &'a SamplingPlan, with: Side) -> Self {
        Self {
            plan,
            trials: PairedTrials::new(plan, with),
            ending: Ending::Done,
            reading: None,
        }
    }

    /// Whether to go on. A skill with an unmet need that scores nothing at first is not paid for further.
    pub fn tries_unmet_needs(&mut self, reader: &mut EvidenceReader<'a>) -> bool {
        if self.plan.unmet_needs.is_empty() || self.plan.scored.is_empty() {
            return true;
        }
        let taken = self.trials.reach(
            NEED_STEPS.min(self.plan.fixed_steps().unwrap_or(NEED_STEPS)),
            reader,
        );
        let fails = |case: &TriedCase, tries: &[SettledTry]| {
            tries.iter().all(|&seen| case.score(seen) == Some(0.0))
        };
        // An edit that fails where the old version passes, with the same need unmet, is to blame.
        let is_edit = self.plan.kind.compares_versions();
        let is_stuck =
            |case: &TriedCase| fails(case, &case.with) && (!is_edit || fails(case, &case.without));
        self.ending = match taken {
            Err(Waiting) => Ending::WantsTrials,
            Ok(()) if self.trials.cases.iter().all(is_stuck) => Ending::UnmetNeed,
            Ok(()) => Ending::Done,
        };
        self.ending == Ending::Done
    }

    /// With `may_draft`, it asks for more cases rather than repeat one in doubt.
    pub fn run(&mut self, may_draft: bool, reader: &mut EvidenceReader<'a>) {
        if self.plan.scored.is_empty() {
            return;
        }
        self.ending = match self.take_steps(may_draft, reader) {
            Ok(Ending::Done) => self.try_one_check(reader),
            other => other,
        }
        .unwrap_or(Ending::WantsTrials);
        let enough = self.plan.scored.len().min(FIRST_STEPS);
        self.reading = self
            .read(&self.trials.scores, may_draft)
            .filter(|reading| reading.lift.sample.steps >= enough);
    }

    pub fn trend(&self) -> Option<Trend> {
        if let Ending::OneCheck(trend) = self.ending {
            Some(trend)
        } else {
            Some(self.reading?.trend)
        }
    }

    /// `None` where lift did not decide.
    pub fn confidence(&self) -> Option<f64> {
        self.reading?
            .confidence
            .filter(|_| !matches!(self.ending, Ending::OneCheck(_)))
    }

    pub fn doubts(&self) -> impl Iterator<Item = Doubt> {
        let of_ending = match self.ending {
            Ending::OneCheck(_) => Some(Doubt::OneCheck),
            Ending::WantsTrials | Ending::WantsCases => Some(Doubt::CutShort),
            Ending::Done | Ending::UnmetNeed => self
                .reading
                .filter(|reading| !reading.is_final)
                .map(|_| Doubt::Cap),
        };
        of_ending
            .into_iter()
            .chain(self.could_flip().then_some(Doubt::Errors))
    }

    fn take_steps(
        &mut self,
        may_draft: bool,
        reader: &mut EvidenceReader<'a>,
    ) -> Result<Ending, Waiting> {
        if let Some(steps) = self.plan.fixed_steps() {
            return self.trials.reach(steps, reader).map(|()| Ending::Done);
        }
        let cases = self.plan.scored.len();
        self.trials.reach(
            if may_draft {
                cases.min(FIRST_STEPS)
            } else {
                self.plan.first_steps()
            },
            reader,
        )?;
        loop {
            let Some(reading) = self.read(&self.trials.scores, may_draft) else {
                return Ok(Ending::Done);
            };
            if may_draft && self.trials.tried_every_case() && !self.has_cases_enough() {
                return Ok(Ending::WantsCases);
            }
            let steps = self.trials.steps;
            if reading.is_final || steps >= self.most_steps() || self.is_losing_too_many() {
                return Ok(Ending::Done);
            }
            let ahead = if self.trials.has_next_step(reader) {
                1
            } else {
                self.steps_surely_needed(may_draft)
            };
            self.trials.reach(steps + ahead, reader)?;
        }
    }

    /// Two cases that are plain enough get their third step as a repeat, which needs no drafter.
    fn has_cases_enough(&self) -> bool {
        let mut scores = self.trials.scores.clone();
        if self.trials.steps < FIRST_STEPS {
            self.trials.imagine(&mut scores, 0, None);
        }
        scores.len() > 1
            && self
                .read(&scores, false)
                .is_some_and(|reading| reading.is_final && reading.is_sure())
    }

    /// How many steps would leave the answer open, even if all went one way or all went as before.
    /// They can run at the same time.
    fn steps_surely_needed(&self, may_draft: bool) -> usize {
        let limit = if may_draft {
            self.plan.scored.len()
        } else {
            self.most_steps()
        };
        let most = if self.trials.lost_steps() > 0 {
            1
        } else {
            limit.saturating_sub(self.trials.steps)
        };
        let mut needed = most.clamp(1, MOST_AHEAD);
        for outcome in [None, Some([0.0, 1.0]), Some([1.0, 0.0]), Some([1.0, 1.0])] {
            let mut scores = self.trials.scores.clone();
            let ends_after = |steps: &usize| {
                self.trials.imagine(&mut scores, steps - 1, outcome);
                self.read(&scores, may_draft)
                    .is_some_and(|reading| reading.is_final || reading.is_sure())
            };
            needed = (1..needed).find(ends_after).unwrap_or(needed);
        }
        needed
    }

    fn try_one_check(&mut self, reader: &mut EvidenceReader<'a>) -> Result<Ending, Waiting> {
        let reading = self
            .read(&self.trials.scores, false)
            .filter(|reading| reading.trend == Trend::Level);
        let trend = match reading.map(|reading| reading.lift.sample.lift()) {
            _ if self.plan.scored.len() > FEW_CASES => return Ok(Ending::Done),
            Some(lift) if lift > 1e-9 => Trend::Gains,
            Some(lift) if lift < -1e-9 && self.plan.kind.compares_versions() => Trend::Loses,
            _ => return Ok(Ending::Done),
        };
        let turns = one_check::turns(&mut self.trials, trend, reader)?;
        let lift_shows_it = self
            .read(&self.trials.scores, false)
            .is_some_and(|reading| reading.trend == trend);
        Ok(if turns && !lift_shows_it {
            Ending::OneCheck(trend)
        } else {
            Ending::Done
        })
    }

    /// Whether the finding would turn if every errored or cut trial had gone one way, or the other.
    fn could_flip(&self) -> bool {
        let has_unsound = self
            .trials
            .without()
            .chain(self.trials.with())
            .any(is_unsound);
        // Harm and no gain both remove a skill.
        let finding = |trend| {
            if trend == Trend::Loses && !self.plan.kind.compares_versions() {
                Trend::Level
            } else {
                trend
            }
        };
        let flips = |stand_ins| {
            let imagined = self.read(&self.trials.scores_if_unsound_got(stand_ins), false);
            imagined.map(|reading| finding(reading.trend)) != self.trend().map(finding)
        };
        has_unsound && [[0.0, 1.0], [1.0, 0.0]].into_iter().any(flips)
    }

    fn read(&self, scores: &[CaseScores], may_draft: bool) -> Option<Reading> {
        // Cases that may yet be drafted count, so that adding them cannot undo a stop.
        let expects_more = may_draft && scores.len() < self.plan.scored.len();
        Reading::of(
            self.plan,
            scores,
            if expects_more {
                ROUND
            } else {
                self.trials.available()
            },
        )
    }

    fn is_losing_too_many(&self) -> bool {
        self.trials.available() == 0 || self.trials.lost_steps() >= MOST_LOST_STEPS
    }

    /// One case is not worth as many tries as two.
    fn most_steps(&self) -> usize {
        MOST_STEPS.min(MOST_STEPS / 2 * self.plan.scored.len())
    }
}
