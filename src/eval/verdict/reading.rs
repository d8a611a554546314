//! Which way a lift points, and whether more trials are worth their price.

use super::lift::{Lift, Reach};
use super::sample::{CaseScores, Sample};
use super::{FEW_CASES, MOST_STEPS, SamplingPlan};
use crate::base::record::SURE;

/// The chance of beating `--min-lift` that keeps a skill. A few cases tell so little that they get
/// more benefit of the doubt.
const KEEP: f64 = 0.6;
const KEEP_ON_FEW_CASES: f64 = 0.52;
/// The chance of a lift below zero that is called harm.
const HARM: f64 = 0.9;
/// The chance, either way, that ends the trials.
const CLEAR: f64 = 0.945;
/// Trials also end when the lift is this many times further from the bar than more tries could move it…
const OUT_OF_REACH: f64 = 1.65;
/// …once this many cases, or all, have been tried.
const ENOUGH_CASES: usize = 8;

/// Between versions: the chance of a change beyond `--min-lift` that ends the trials.
const CLEAR_CHANGE: f64 = 0.98;
/// Where the trials end first, a change needs this chance of being any change at all.
const SOME_CHANGE: f64 = 0.993;
/// Two versions are the same once a change either way is this unlikely, and every case has been tried.
const NO_CHANGE: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trend {
    Gains,
    Level,
    Loses,
}

#[derive(Clone, Copy)]
pub struct Reading {
    pub lift: Lift,
    pub trend: Trend,
    /// The chance that it is on the right side of `--min-lift`. `None` between versions.
    pub confidence: Option<f64>,
    /// The answer is clear, or more tries of these cases could not change it.
    pub is_final: bool,
}

impl Reading {
    /// `available` is how many cases there are to try. `None` if no case has a score on both sides.
    pub fn of(plan: &SamplingPlan, scores: &[CaseScores], available: usize) -> Option<Self> {
        let sample = Sample::of(scores)?;
        let least = plan.rule.min_lift;
        let available = available.max(sample.cases);
        let mut reading = if plan.kind.compares_versions() {
            let lift = Lift::of(sample, available, Reach::TheseCases);
            Self::of_an_edit(lift, least, available)
        } else {
            let lift = Lift::of(sample, available, Reach::TheirKind);
            Self::of_a_skill(lift, least, available)
        };
        reading.is_final &= sample.steps >= plan.first_steps();
        Some(reading)
    }

    pub fn is_sure(&self) -> bool {
        self.confidence >= Some(SURE)
    }

    fn of_a_skill(lift: Lift, least: f64, available: usize) -> Self {
        let chance = lift.chance_above(least);
        let bar = if lift.sample.cases <= FEW_CASES {
            KEEP_ON_FEW_CASES
        } else {
            KEEP
        };
        let trend = if chance >= bar && lift.sample.lift() > 0.0 {
            Trend::Gains
        } else if lift.sample.lift() < 0.0 && 1.0 - lift.chance_above(0.0) >= HARM {
            Trend::Loses
        } else {
            Trend::Level
        };
        // Near one half, a normal chance rises by 1 in 2.5 standard deviations.
        let lift_at_bar = least + (bar - 0.5) * 2.5 * lift.deviation;
        let is_out_of_reach = lift.sample.cases >= available.min(ENOUGH_CASES)
            && (lift.mean - lift_at_bar).abs() > OUT_OF_REACH * lift.movable;
        let confidence = if trend == Trend::Gains {
            chance
        } else {
            1.0 - chance
        };
        Self {
            lift,
            trend,
            confidence: Some(confidence),
            is_final: confidence >= CLEAR || is_out_of_reach,
        }
    }

    /// A gate that cries wolf is switched off, so an edit is the same until it clearly is not.
    fn of_an_edit(lift: Lift, least: f64, available: usize) -> Self {
        let up = lift.chance_above(least);
        let down = 1.0 - lift.chance_above(-least);
        let chance = up.max(down);
        let any_up = lift.chance_above(0.0);
        let any_change = any_up.max(1.0 - any_up);
        let has_changed = chance >= CLEAR_CHANGE || chance >= KEEP && any_change >= SOME_CHANGE;
        let trend = if !has_changed {
            Trend::Level
        } else if up > down {
            Trend::Gains
        } else {
            Trend::Loses
        };
        let is_same = chance <= NO_CHANGE && lift.sample.steps >= available.min(MOST_STEPS);
        Self {
            lift,
            trend,
            confidence: None,
            is_final: chance >= CLEAR_CHANGE || is_same,
        }
    }
}
