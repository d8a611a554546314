//! Adds drafted cases to a skill in the course of a run. The drafter is told how many, and never how any scored.

use anyhow::Result;

use super::{CaseCounts, CaseDraft};
use crate::base::record::{Reason, SkillVerdict, TrialError};
use crate::eval::agent::Prompt;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::trial_cache::TrialCache;
use crate::eval::trial_runner::TrialRunner;
use crate::eval::verdict::{Evidence, SamplingPlan, TrialId};

/// What a skill needs for a first verdict.
pub const FIRST_CASES: CaseCounts = CaseCounts {
    should_trigger: 2,
    should_not_trigger: 1,
};

/// What is to be done next for a skill.
pub struct WantedWork {
    pub trials: Vec<TrialId>,
    pub cases: Option<CaseCounts>,
    /// The best guess without them.
    pub verdict: SkillVerdict,
}

pub fn wanted(sampling: &SamplingPlan, evidence: &Evidence) -> WantedWork {
    let lacking = CaseCounts {
        should_trigger: FIRST_CASES
            .should_trigger
            .saturating_sub(sampling.scored.len()),
        should_not_trigger: FIRST_CASES
            .should_not_trigger
            .saturating_sub(sampling.must_not),
    };
    if sampling.more_cases && lacking.total() > 0 {
        return WantedWork {
            trials: Vec::new(),
            cases: Some(lacking),
            verdict: SkillVerdict::default(),
        };
    }
    let assessment = sampling.assess(evidence);
    let more = CaseCounts {
        should_trigger: assessment.cases_wanted,
        should_not_trigger: 0,
    };
    WantedWork {
        trials: assessment.wanted,
        cases: (more.total() > 0).then_some(more),
        verdict: assessment.verdict,
    }
}

impl SkillPlan {
    pub fn draft_prompt(&self, more: CaseCounts) -> Option<Prompt> {
        Some(self.drafter.as_ref()?.prompt(more, &[]))
    }

    pub fn cached_draft(&self, cache: &TrialCache, more: CaseCounts) -> Result<Option<CaseDraft>> {
        let Some(drafter) = &self.drafter else {
            return Ok(None);
        };
        Ok(cache
            .reply(&drafter.prompt(more, &[]))?
            .and_then(|reply| drafter.read(&reply, more).ok()))
    }

    pub async fn draft(
        &self,
        runner: &TrialRunner<'_>,
        more: CaseCounts,
    ) -> Result<CaseDraft, TrialError> {
        let drafter = self
            .drafter
            .as_ref()
            .ok_or_else(|| TrialError::Error("there is no drafter".to_owned()))?;
        runner
            .ask(&drafter.prompt(more, &[]), |reply| {
                drafter.read(reply, more)
            })
            .await
    }

    /// With the drafted cases after its own, as approval would leave them. If none came, no more are asked for.
    pub fn with_draft(&self, draft: Result<CaseDraft, String>) -> Result<Self> {
        let mut plan = self.clone();
        match (draft, plan.drafter.take()) {
            (Ok(CaseDraft::Cases(batch)), Some(mut drafter)) => {
                drafter.add(*batch);
                plan = plan.with_suite(&drafter.skill, drafter.suite.clone())?;
                (plan.drafter, plan.record.unread_drafts) = (Some(drafter), true);
            }
            (Ok(CaseDraft::Untestable(why)), drafter) => {
                (plan.drafter, plan.undrafted) = (drafter, Some((Reason::CannotRun, why)));
            }
            (failed, drafter) => {
                (plan.drafter, plan.undrafted) =
                    (drafter, failed.err().map(|why| (Reason::Errors, why)))
            }
        }
        plan.record.sampling.more_cases = plan.undrafted.is_none();
        Ok(plan)
    }
}
