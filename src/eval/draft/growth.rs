//! Adds drafted cases to a skill in the course of a run. The drafter is told how many, and never how any scored.

use std::rc::Rc;

use anyhow::Result;

use super::{CaseCounts, CaseDraft};
use crate::base::record::{Reason, SkillVerdict, TrialError};
use crate::eval::ask::{Asker, Prompt};
use crate::eval::skill_plan::SkillPlan;
use crate::eval::trial_cache::TrialCache;
use crate::eval::trial_runner::{TrialRunner, stop};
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
    let lacking = FIRST_CASES.less(CaseCounts {
        should_trigger: sampling.scored.len(),
        should_not_trigger: sampling.must_not,
    });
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
        let reply = cache.reply(&drafter.prompt(more, &[]))?;
        Ok(reply.and_then(|reply| drafter.read_again(&reply, more)))
    }

    /// Asks the model under test, unless the cache has its draft.
    pub async fn draft(
        &self,
        runner: &TrialRunner<'_>,
        more: CaseCounts,
    ) -> Result<CaseDraft, TrialError> {
        let Some(drafter) = &self.drafter else {
            return Err(TrialError::Error("there is no drafter".to_owned()));
        };
        if let Some(draft) = self.cached_draft(runner.cache, more).map_err(stop)? {
            return Ok(draft);
        }
        let asker = Asker::new(Rc::clone(&runner.agent));
        let draft = drafter.draft(&asker, more, &[]).await?;
        let prompt = drafter.prompt(more, &[]);
        runner
            .cache
            .keep_reply(&prompt, &draft.as_reply())
            .map_err(stop)?;
        Ok(draft)
    }

    /// With the drafted cases after its own, as approval would leave them. If none came, no more are asked for.
    pub fn with_draft(&self, draft: Result<CaseDraft, String>) -> Result<Self> {
        let mut plan = self.clone();
        match draft {
            Ok(CaseDraft::Cases(batch)) => {
                if let Some(mut drafter) = plan.drafter.take() {
                    drafter.add(*batch);
                    plan = plan.with_suite(&drafter.skill, drafter.suite.clone())?;
                    plan.drafter = Some(drafter);
                    plan.record.unread_drafts = true;
                }
            }
            Ok(CaseDraft::Untestable(why)) => plan.undrafted = Some((Reason::CannotRun, why)),
            Err(why) => plan.undrafted = Some((Reason::Errors, why)),
        }
        plan.record.sampling.more_cases = plan.undrafted.is_none();
        Ok(plan)
    }
}
