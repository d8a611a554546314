//! Does a skill earn its place? The baseline is set against the same with the skill.

use super::super::case::TriedCase;
use super::super::contrast::Ending;
use super::super::findings::{Findings, Thrift, were_cut};
use super::super::lift::{Lift, Reach};
use super::super::lift_rule::{self, LiftRule};
use super::super::reading::{Reading, Trend};
use super::super::sample::Sample;
use super::super::{Assessment, EPSILON, Evidence, FEW_CASES, FIRST_STEPS, SamplingPlan, cost};
use super::Question;
use crate::base::record::{Doubt, Reason, SURE, Verdict};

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

pub struct Keep;

impl Question for Keep {
    fn assess(&self, plan: &SamplingPlan, evidence: &Evidence) -> Assessment {
        lift_rule::assess(self, plan, evidence)
    }

    fn decides_removal(&self) -> bool {
        true
    }

    fn failing_verdict(&self) -> Option<Verdict> {
        Some(Verdict::Remove)
    }
}

impl LiftRule for Keep {
    fn first_steps(&self) -> usize {
        FIRST_STEPS
    }

    fn read(&self, sample: Sample, min_lift: f64, available: usize) -> Reading {
        let lift = Lift::of(sample, available, Reach::TheirKind);
        let chance = lift.chance_above(min_lift);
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
        let lift_at_bar = min_lift + (bar - 0.5) * 2.5 * lift.deviation;
        let is_out_of_reach = lift.sample.cases >= available.min(ENOUGH_CASES)
            && (lift.mean - lift_at_bar).abs() > OUT_OF_REACH * lift.movable;
        let confidence = if trend == Trend::Gains {
            chance
        } else {
            1.0 - chance
        };
        Reading {
            lift,
            trend,
            confidence: Some(confidence),
            is_final: confidence >= CLEAR || is_out_of_reach,
        }
    }

    /// Harm and no gain both remove a skill.
    fn outcome(&self, trend: Trend) -> Trend {
        match trend {
            Trend::Loses => Trend::Level,
            other => other,
        }
    }

    fn is_stuck(&self, case: &TriedCase) -> bool {
        case.with.iter().all(|&seen| case.score(seen) == Some(0.0))
    }

    fn why_level(&self, findings: &Findings) -> Reason {
        if findings.skill_was_cut() {
            return Reason::Limits;
        }
        if findings.is_cheaper() {
            return Reason::Cheaper;
        }
        if let Some(preloaded) = &findings.preloaded
            && preloaded.trend() == Some(Trend::Gains)
        {
            return if were_cut(preloaded.trials.without()) {
                Reason::Limits
            } else {
                Reason::UnderTriggers
            };
        }
        if findings.passes_without() {
            Reason::NotNeeded
        } else if findings.never_passes() {
            Reason::NeverPasses
        } else {
            Reason::NoGain
        }
    }

    fn verdict(&self, reason: Reason) -> Verdict {
        match reason {
            Reason::Improves | Reason::Cheaper => Verdict::Keep,
            Reason::Misfires
            | Reason::Harmful
            | Reason::UnderTriggers
            | Reason::NotNeeded
            | Reason::NoGain => Verdict::Remove,
            _ => Verdict::Unmeasured,
        }
    }

    fn wants_more_cases(&self) -> bool {
        true
    }

    /// A skill that gains nothing may only have failed to load.
    fn wants_preloaded(&self, findings: &Findings) -> bool {
        let main = &findings.main;
        if !findings.plan.offered || main.ending != Ending::Done {
            return false;
        }
        let has_room_to_gain = main.reading.is_some_and(|reading| {
            reading.trend != Trend::Gains && reading.lift.sample.without < 1.0
        });
        let finished = || main.trials.with().flatten();
        let loaded = finished().filter(|seen| seen.loaded).count();
        has_room_to_gain && 2 * loaded < finished().count() && !findings.is_cheaper()
    }

    fn thrift(&self, findings: &Findings) -> Thrift {
        let Some(reading) = findings.main.reading else {
            return Thrift::Absent;
        };
        // Giving up early is cheap too.
        let fails = reading.trend == Trend::Loses || findings.never_passes();
        if fails {
            return Thrift::Absent;
        }
        let Some(cheaper) = cost::chance_cheaper(&findings.main.trials) else {
            return Thrift::Absent;
        };
        let no_loss = findings.main.chance_of_no_loss().unwrap_or_default();
        let loses_nothing = reading.lift.sample.lift() >= -EPSILON || no_loss >= SURE;
        if loses_nothing && cheaper >= SURE {
            Thrift::Shown(cheaper.min(no_loss))
        } else {
            Thrift::Unclear
        }
    }

    fn is_plain_harm(&self, findings: &Findings) -> bool {
        findings.main.trend() == Some(Trend::Loses) && !findings.skill_was_cut()
    }

    /// Whether to tune it or to archive it turns on a lift that faults may have hidden.
    fn doubt_on_help(&self, findings: &Findings) -> Option<Doubt> {
        if findings.plan.scored.is_empty() {
            None
        } else if findings.main.ending == Ending::WantsTrials {
            Some(Doubt::CutShort)
        } else if findings.main.could_flip() || findings.skill_was_cut() {
            Some(Doubt::Errors)
        } else {
            None
        }
    }
}
