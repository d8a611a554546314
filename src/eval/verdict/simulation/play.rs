//! One run of the rule, from no trials to its verdict.

use super::super::{
    Assessment, Decision, Evidence, Facts, Measurements, Observation, SamplingPlan, TrialId, row,
};
use super::percent;
use crate::base::record::{CaseKind, SkillVerdict};

pub struct Play {
    pub row: SkillVerdict,
    pub plan: SamplingPlan,
    pub evidence: Evidence,
    /// How often the rule had to wait for trials.
    pub batches: usize,
}

impl Play {
    /// Does the trials that the rule wants until it wants none. `spare` are the cases that a drafter would write.
    pub fn of(
        mut plan: SamplingPlan,
        spare: &[(usize, usize)],
        mut trial: impl FnMut(TrialId) -> Option<Observation>,
    ) -> Self {
        let mut evidence = Evidence::default();
        let mut spare = spare.iter();
        let mut batches = 0;
        loop {
            let assessment = plan.assess(&evidence);
            if assessment.wanted.is_empty() && assessment.cases_wanted == 0 {
                return Self {
                    row: unreviewed_row(assessment),
                    plan,
                    evidence,
                    batches,
                };
            }
            batches += usize::from(!assessment.wanted.is_empty());
            plan.scored
                .extend(spare.by_ref().take(assessment.cases_wanted));
            for id in assessment.wanted {
                evidence.insert(id, trial(id));
            }
        }
    }

    /// The should-trigger trials that were paid for.
    pub fn trials(&self) -> usize {
        let ids = self.evidence.keys();
        ids.filter(|id| id.cell.kind == CaseKind::ShouldTrigger)
            .count()
    }
}

pub fn unreviewed_row(assessment: Assessment) -> SkillVerdict {
    let measurements = Measurements {
        scores: assessment.scores,
        ..Measurements::default()
    };
    row(
        Facts::default(),
        measurements,
        Decision::unreviewed(assessment.ruling),
    )
}

/// The percentage of `plays` of whose row this holds.
pub fn share(plays: &[Play], holds: impl Fn(&SkillVerdict) -> bool) -> f64 {
    let count = plays.iter().filter(|play| holds(&play.row)).count();
    percent(count, plays.len())
}
