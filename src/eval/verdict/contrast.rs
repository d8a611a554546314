//! Does one side score better than the baseline? Adds steps until that is clear, or they cannot help.

use super::breakage::{self, BrokenCheck};
use super::case::is_unsound;
use super::evidence::{EvidenceReader, Waiting};
use super::lift_rule::LiftRule;
use super::pairs::PairedTrials;
use super::reading::{Reading, Trend};
use super::sample::{CaseScores, Sample, ScorePair};
use super::{EPSILON, FEW_CASES, FIRST_STEPS, MOST_STEPS, ROUND, SamplingPlan, one_check};
use crate::base::record::{Doubt, SURE, Side};

/// Steps that show whether a skill can do without what it needs.
const NEED_STEPS: usize = 2;
/// Steps without a score after which no more are paid for.
const MOST_LOST_STEPS: usize = 6;
/// The most steps that are asked for at once, after the first.
const MOST_AHEAD: usize = 4;

/// Why no further step was taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The reading is final, or there are no more steps to take.
    Done,
    /// The lift shows no gain, and one check does.
    OneCheck,
    /// An edit broke a case, whatever it did to the others.
    Broken(BrokenCheck),
    UnmetNeed,
    WantsTrials,
    WantsCases,
}

pub struct Contrast<'a> {
    rule: &'a dyn LiftRule,
    plan: &'a SamplingPlan,
    pub trials: PairedTrials<'a>,
    pub ending: Ending,
    /// `None` if too few steps were scored. Where trials are missing, it is the best guess without them.
    pub reading: Option<Reading>,
}

impl<'a> Contrast<'a> {
    pub fn new(rule: &'a dyn LiftRule, plan: &'a SamplingPlan, with: Side) -> Self {
        Self {
            rule,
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
        let steps = NEED_STEPS.min(self.plan.fixed_steps().unwrap_or(NEED_STEPS));
        self.ending = match self.trials.reach(steps, reader) {
            Err(Waiting) => Ending::WantsTrials,
            Ok(())
                if self
                    .trials
                    .cases
                    .iter()
                    .all(|case| self.rule.is_stuck(case)) =>
            {
                Ending::UnmetNeed
            }
            Ok(()) => Ending::Done,
        };
        self.ending == Ending::Done
    }

    /// With `may_draft`, it asks for more cases rather than repeat one in doubt.
    pub fn run(&mut self, may_draft: bool, reader: &mut EvidenceReader<'a>) {
        if self.plan.scored.is_empty() {
            return;
        }
        self.ending = self
            .settle(may_draft, reader)
            .unwrap_or(Ending::WantsTrials);
        let enough = self.plan.scored.len().min(FIRST_STEPS);
        let reading = self.read(&self.trials.scores, may_draft);
        self.reading = reading.filter(|reading| reading.lift.sample.steps >= enough);
    }

    pub fn trend(&self) -> Option<Trend> {
        match self.ending {
            Ending::OneCheck => Some(Trend::Gains),
            Ending::Broken(_) => Some(Trend::Loses),
            _ => Some(self.reading?.trend),
        }
    }

    /// `None` where lift did not decide.
    pub fn confidence(&self) -> Option<f64> {
        if self.ending == Ending::OneCheck {
            return None;
        }
        self.reading?.confidence
    }

    /// The chance that the side loses less than `--min-lift`, if it loses anything.
    pub fn chance_of_no_loss(&self) -> Option<f64> {
        Some(self.reading?.lift.chance_above(-self.plan.rule.min_lift))
    }

    /// Whether neither the mean nor any one case can have suffered from an edit.
    pub fn rules_out_a_loss(&self) -> bool {
        self.trend() != Some(Trend::Loses)
            && self.chance_of_no_loss() >= Some(SURE)
            && breakage::is_ruled_out(&self.trials)
    }

    pub fn doubts(&self) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        match self.ending {
            // It was found from sound trials alone, and no more of them are wanted.
            Ending::Broken(_) => return doubts,
            Ending::OneCheck => doubts.push(Doubt::OneCheck),
            Ending::WantsTrials | Ending::WantsCases => doubts.push(Doubt::CutShort),
            Ending::Done | Ending::UnmetNeed => {
                if self.reading.is_some_and(|reading| !reading.is_final) {
                    doubts.push(Doubt::Cap);
                }
            }
        }
        if self.could_flip() {
            doubts.push(Doubt::Errors);
        }
        doubts
    }

    /// Whether the finding would turn if every errored or cut trial had gone one way, or the other.
    pub fn could_flip(&self) -> bool {
        if !self.trials.both_sides().any(is_unsound) {
            return false;
        }
        let finding = |trend| self.rule.outcome(trend);
        let flips = |stand_ins| {
            let imagined = self.read(&self.trials.scores_if_unsound_got(stand_ins), false);
            imagined.map(|reading| finding(reading.trend)) != self.trend().map(finding)
        };
        flips(ScorePair::GAIN) || flips(ScorePair::LOSS)
    }

    fn settle(
        &mut self,
        may_draft: bool,
        reader: &mut EvidenceReader<'a>,
    ) -> Result<Ending, Waiting> {
        let rule = self.rule;
        let ending = self.take_steps(may_draft, reader)?;
        match rule.look_closer(self, ending, reader)? {
            Ending::Done => self.try_one_check(reader),
            ending => Ok(ending),
        }
    }

    fn take_steps(
        &mut self,
        may_draft: bool,
        reader: &mut EvidenceReader<'a>,
    ) -> Result<Ending, Waiting> {
        if let Some(steps) = self.plan.fixed_steps() {
            self.trials.reach(steps, reader)?;
            return Ok(Ending::Done);
        }
        let first_steps = if may_draft {
            self.plan.scored.len().min(FIRST_STEPS)
        } else {
            self.rule.first_steps()
        };
        self.trials.reach(first_steps, reader)?;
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

    /// Unless the mean already shows a loss, tries each case, and again any that may be broken.
    pub fn look_at_each_case(
        &mut self,
        reader: &mut EvidenceReader<'a>,
    ) -> Result<Ending, Waiting> {
        let reading = self.read(&self.trials.scores, false);
        let is_open = reading.is_some_and(|reading| reading.trend != Trend::Loses);
        let may_go_on = is_open && self.trials.rounds_are_open();
        loop {
            if let Some(broken) = BrokenCheck::find(&self.trials) {
                return Ok(Ending::Broken(broken));
            }
            let steps = self.trials.steps;
            if may_go_on && !self.is_losing_too_many() {
                self.look_further(reader)?;
            }
            if self.trials.steps == steps {
                return Ok(Ending::Done);
            }
        }
    }

    /// Takes the steps that are most needed, if any are.
    fn look_further(&mut self, reader: &mut EvidenceReader<'a>) -> Result<(), Waiting> {
        let cases = self.plan.scored.len().min(MOST_STEPS);
        let untried = cases.saturating_sub(self.trials.cases.len());
        if untried > 0 {
            return self.trials.reach(self.trials.steps + untried, reader);
        }
        if !breakage::retry_suspects(&mut self.trials, reader)? {
            // The further tries may have opened the question of the mean again.
            self.take_steps(false, reader)?;
        }
        Ok(())
    }

    /// Two cases that are plain enough get their third step as a repeat, which needs no drafter.
    fn has_cases_enough(&self) -> bool {
        let mut scores = self.trials.scores.clone();
        if self.trials.steps < FIRST_STEPS {
            self.trials.imagine(&mut scores, 0, None);
        }
        let reading = self.read(&scores, false);
        scores.len() > 1 && reading.is_some_and(|reading| reading.is_final && reading.is_sure())
    }

    /// How many steps would leave the answer open, even if all went one way or all went as before.
    /// They can run at the same time.
    fn steps_surely_needed(&self, may_draft: bool) -> usize {
        if self.trials.lost_steps() > 0 {
            return 1;
        }
        let limit = if may_draft {
            self.plan.scored.len()
        } else {
            self.most_steps()
        };
        let mut needed = limit.saturating_sub(self.trials.steps).clamp(1, MOST_AHEAD);
        for outcome in [
            None,
            Some(ScorePair::GAIN),
            Some(ScorePair::LOSS),
            Some(ScorePair::BOTH_PASS),
        ] {
            let mut scores = self.trials.scores.clone();
            let most = needed;
            for steps in 1..most {
                self.trials.imagine(&mut scores, steps - 1, outcome);
                let reading = self.read(&scores, may_draft);
                if reading.is_some_and(|reading| reading.is_final || reading.is_sure()) {
                    needed = steps;
                    break;
                }
            }
        }
        needed
    }

    fn try_one_check(&mut self, reader: &mut EvidenceReader<'a>) -> Result<Ending, Waiting> {
        let gains_a_little = |reading: Reading| {
            reading.trend == Trend::Level && reading.lift.sample.lift() > EPSILON
        };
        if self.plan.scored.len() > FEW_CASES
            || !self
                .read(&self.trials.scores, false)
                .is_some_and(gains_a_little)
        {
            return Ok(Ending::Done);
        }
        let is_fixed = one_check::is_fixed(&mut self.trials, reader)?;
        let reading = self.read(&self.trials.scores, false);
        let lift_shows_it = reading.is_some_and(|reading| reading.trend == Trend::Gains);
        Ok(if is_fixed && !lift_shows_it {
            Ending::OneCheck
        } else {
            Ending::Done
        })
    }

    fn read(&self, scores: &[CaseScores], may_draft: bool) -> Option<Reading> {
        // Cases that may yet be drafted count, so that adding them cannot undo a stop.
        let expects_more = may_draft && scores.len() < self.plan.scored.len();
        let available = if expects_more {
            ROUND
        } else {
            self.trials.available()
        };
        let sample = Sample::of(scores)?;
        let available = available.max(sample.cases);
        let reading = self.rule.read(sample, self.plan.rule.min_lift, available);
        Some(Reading {
            is_final: reading.is_final && sample.steps >= self.rule.first_steps(),
            ..reading
        })
    }

    fn is_losing_too_many(&self) -> bool {
        self.trials.available() == 0 || self.trials.lost_steps() >= MOST_LOST_STEPS
    }

    /// One case is not worth as many tries as two.
    fn most_steps(&self) -> usize {
        MOST_STEPS.min(MOST_STEPS / 2 * self.plan.scored.len())
    }
}
