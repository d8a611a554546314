//! Is the new version of a skill better than the old, the same or worse?

use super::super::case::TriedCase;
use super::super::contrast::{Contrast, Ending};
use super::super::evidence::{EvidenceReader, Waiting};
use super::super::findings::Findings;
use super::super::lift::{Lift, Reach};
use super::super::lift_rule::{self, LiftRule};
use super::super::reading::{Reading, Trend};
use super::super::sample::Sample;
use super::super::{Assessment, Evidence, FIRST_STEPS, MOST_STEPS, SamplingPlan};
use super::Question;
use crate::base::record::{Doubt, Reason, Verdict};

/// The chance of a change beyond `--min-lift` that counts where the trials end first.
const LIKELY_CHANGE: f64 = 0.6;
/// The chance of a change beyond `--min-lift` that ends the trials.
const CLEAR_CHANGE: f64 = 0.98;
/// Where the trials end first, a change needs this chance of being any change at all.
const SOME_CHANGE: f64 = 0.993;
/// Two versions are the same once a change either way is this unlikely, and every case has been tried.
const NO_CHANGE: f64 = 0.25;

pub struct Edit;

impl Question for Edit {
    fn assess(&self, plan: &SamplingPlan, evidence: &Evidence) -> Assessment {
        lift_rule::assess(self, plan, evidence)
    }

    fn failing_verdict(&self) -> Option<Verdict> {
        Some(Verdict::Worse)
    }

    fn side_names(&self) -> [&'static str; 2] {
        ["Before", "After"]
    }
}

impl LiftRule for Edit {
    /// Twice the usual, so that a short streak of luck fails no gate.
    fn first_steps(&self) -> usize {
        2 * FIRST_STEPS
    }

    /// A gate that cries wolf is switched off, so an edit is the same until it clearly is not.
    fn read(&self, sample: Sample, min_lift: f64, available: usize) -> Reading {
        let lift = Lift::of(sample, available, Reach::TheseCases);
        let up = lift.chance_above(min_lift);
        let down = 1.0 - lift.chance_above(-min_lift);
        let chance = up.max(down);
        let any_up = lift.chance_above(0.0);
        let any_change = any_up.max(1.0 - any_up);
        let has_changed =
            chance >= CLEAR_CHANGE || chance >= LIKELY_CHANGE && any_change >= SOME_CHANGE;
        let trend = if !has_changed {
            Trend::Level
        } else if up > down {
            Trend::Gains
        } else {
            Trend::Loses
        };
        let is_same = chance <= NO_CHANGE && lift.sample.steps >= available.min(MOST_STEPS);
        Reading {
            lift,
            trend,
            confidence: None,
            is_final: chance >= CLEAR_CHANGE || is_same,
        }
    }

    fn outcome(&self, trend: Trend) -> Trend {
        trend
    }

    /// An edit that fails where the old version passes, with the same need unmet, is to blame.
    fn is_stuck(&self, case: &TriedCase) -> bool {
        let mut tries = case.with.iter().chain(&case.without);
        tries.all(|&seen| case.score(seen) == Some(0.0))
    }

    fn why_level(&self, findings: &Findings) -> Reason {
        if findings.never_passes() && findings.skill_was_cut() {
            Reason::Limits
        } else if findings.misfires.have_stopped() {
            Reason::StopsMisfiring
        } else if findings.never_passes() {
            Reason::NeverPasses
        } else if findings.saw_edit() {
            Reason::NoGain
        } else if findings.main.ending == Ending::WantsTrials {
            Reason::Budget
        } else {
            Reason::NotSeen
        }
    }

    fn verdict(&self, reason: Reason) -> Verdict {
        match reason {
            Reason::Improves | Reason::StopsMisfiring => Verdict::Better,
            Reason::Misfires | Reason::Harmful => Verdict::Worse,
            Reason::NoGain => Verdict::Same,
            _ => Verdict::Unmeasured,
        }
    }

    /// An edit can break one case and leave the mean as it was.
    fn look_closer<'a>(
        &self,
        contrast: &mut Contrast<'a>,
        _ending: Ending,
        reader: &mut EvidenceReader<'a>,
    ) -> Result<Ending, Waiting> {
        contrast.look_at_each_case(reader)
    }

    fn promises_no_loss(&self, findings: &Findings, verdict: Verdict, doubts: &[Doubt]) -> bool {
        let may_hide_a_loss = |doubt: &Doubt| {
            matches!(
                doubt,
                Doubt::CutShort | Doubt::Errors | Doubt::Checks | Doubt::FewMisfires
            )
        };
        verdict != Verdict::Worse
            && findings.main.rules_out_a_loss()
            && !doubts.iter().any(may_hide_a_loss)
    }
}
