//! The rule of any question that is answered by the lift of one side's scores over the other's.

use super::case::TriedCase;
use super::contrast::{Contrast, Ending};
use super::evidence::{EvidenceReader, SettledTry, Waiting};
use super::findings::{Findings, Thrift};
use super::reading::{Reading, Trend};
use super::sample::Sample;
use super::{
    Assessment, CaseSide, Evidence, FEWEST_DRAFTS, ROUND, SamplingPlan, TRIGGER_TRIALS, table,
};
use crate::base::record::{Doubt, Reason, Side, Verdict};

/// The points on which such questions differ. `assess` does the rest.
pub trait LiftRule {
    /// The fewest steps that can settle the answer.
    fn first_steps(&self) -> usize;

    /// Which way the sample points. `available` is how many cases there are to try.
    fn read(&self, sample: Sample, min_lift: f64, available: usize) -> Reading;

    /// The trend, with those that lead to the same verdict made one.
    fn outcome(&self, trend: Trend) -> Trend;

    /// Whether the case fails in a way that an unmet need would explain.
    fn is_stuck(&self, case: &TriedCase) -> bool;

    /// The reason to give when the two sides are level.
    fn why_level(&self, findings: &Findings) -> Reason;

    fn verdict(&self, reason: Reason) -> Verdict;

    /// Whether to ask a drafter for more cases, rather than repeat those in doubt.
    fn wants_more_cases(&self) -> bool {
        false
    }

    /// Takes any further steps once the mean is settled, as `ending` says.
    fn look_closer<'a>(
        &self,
        _contrast: &mut Contrast<'a>,
        ending: Ending,
        _reader: &mut EvidenceReader<'a>,
    ) -> Result<Ending, Waiting> {
        Ok(ending)
    }

    /// Whether trying the skill with its body given up front could change the verdict.
    fn wants_preloaded(&self, _findings: &Findings) -> bool {
        false
    }

    fn thrift(&self, _findings: &Findings) -> Thrift {
        Thrift::Absent
    }

    /// Whether the scores alone decide against the skill, so that a stray misfire adds nothing.
    fn is_plain_harm(&self, _findings: &Findings) -> bool {
        false
    }

    /// Why a skill that misfires, and was not seen to help, may help after all.
    fn doubt_on_help(&self, _findings: &Findings) -> Option<Doubt> {
        None
    }

    /// Whether the verdict may promise that nothing was lost.
    fn promises_no_loss(&self, _findings: &Findings, _verdict: Verdict, _doubts: &[Doubt]) -> bool {
        false
    }
}

pub fn assess(rule: &dyn LiftRule, plan: &SamplingPlan, evidence: &Evidence) -> Assessment {
    let mut reader = EvidenceReader::new(evidence);
    let findings = find(rule, plan, &mut reader);
    let lacks_trials = !reader.missing.is_empty();
    let mut cases_wanted = 0;
    if findings.main.ending == Ending::WantsCases && !lacks_trials {
        let to_double = plan.scored.len().max(FEWEST_DRAFTS);
        cases_wanted = to_double.min(room_for_drafts(rule, plan));
    }
    Assessment {
        scores: findings.scores(),
        ruling: table::ruling(&findings, lacks_trials),
        wanted: reader.missing,
        cases_wanted,
    }
}

/// Follows the rule as far as the evidence goes.
fn find<'a>(
    rule: &'a dyn LiftRule,
    plan: &'a SamplingPlan,
    reader: &mut EvidenceReader<'a>,
) -> Findings<'a> {
    let mut findings = Findings::untried(rule, plan);
    if !findings.main.tries_unmet_needs(reader) {
        return findings;
    }
    findings.misfires.run(plan, reader);
    // More cases cannot save a skill that misfires.
    let is_clean = !findings.misfires.are_too_many();
    let may_draft = is_clean && room_for_drafts(rule, plan) > 0;
    findings.main.run(may_draft, reader);
    findings.unchecked = trigger_tries(plan, reader);
    if reader.missing.is_empty() && is_clean && rule.wants_preloaded(&findings) {
        let mut preloaded = Contrast::new(rule, plan, Side::Preloaded);
        preloaded.run(false, reader);
        findings.preloaded = Some(preloaded);
    }
    findings
}

fn room_for_drafts(rule: &dyn LiftRule, plan: &SamplingPlan) -> usize {
    let may_draft = plan.more_cases && plan.rule.rounds.is_none() && rule.wants_more_cases();
    if may_draft {
        ROUND.saturating_sub(plan.scored.len() + plan.unchecked.len())
    } else {
        0
    }
}

/// The tries of cases without checks. They only add to the trigger rate.
fn trigger_tries<'a>(plan: &SamplingPlan, reader: &mut EvidenceReader<'a>) -> Vec<SettledTry<'a>> {
    let cases = plan.unchecked.len();
    if !plan.offered || cases == 0 {
        return Vec::new();
    }
    let usual_rounds = if plan.scored.is_empty() {
        TRIGGER_TRIALS.div_ceil(cases)
    } else {
        1
    };
    let trials = plan.rule.rounds.unwrap_or(usual_rounds) * cases.min(ROUND);
    let mut tries = Vec::new();
    for trial in 0..trials {
        let cell = CaseSide::should(Side::Profile, plan.unchecked[trial % cases]);
        tries.extend(reader.read(cell, trial / cases));
    }
    tries
}
