//! Adds drafted cases to a skill in the course of a run. The drafter is told how many, and never how any scored.

use std::rc::Rc;

use anyhow::{Context, Result};

use super::{CaseCounts, CaseDraft, CaseDrafter};
use crate::base::record::{Comparison, Reason, TrialError};
use crate::eval::ask::{Asker, Prompt};
use crate::eval::skill_plan::SkillPlan;
use crate::eval::trial_cache::TrialCache;
use crate::eval::trial_runner::{TrialRunner, stop};
use crate::eval::verdict::{
    Evidence, ROUTED_MUST_NOTS, ROUTED_REQUESTS, Ruling, SamplingPlan, Scores, TrialId,
};

/// What a skill needs for a first verdict.
pub const FIRST_CASES: CaseCounts = CaseCounts {
    should_trigger: 2,
    should_not_trigger: 1,
};

/// What is to be done next for a skill.
pub struct WantedWork {
    pub trials: Vec<TrialId>,
    pub cases: Option<CaseCounts>,
    pub scores: Scores,
    /// The best guess without that work.
    pub ruling: Ruling,
}

pub fn wanted(sampling: &SamplingPlan, evidence: &Evidence) -> WantedWork {
    let lacking = lacking_at_first(sampling);
    if sampling.more_cases && lacking.total() > 0 {
        return WantedWork {
            trials: Vec::new(),
            cases: Some(lacking),
            scores: Scores::default(),
            ruling: Ruling::default(),
        };
    }
    let assessment = sampling.assess(evidence);
    let cases = match assessment.cases_wanted {
        0 => None,
        should_trigger => Some(CaseCounts {
            should_trigger,
            should_not_trigger: 0,
        }),
    };
    WantedWork {
        trials: assessment.wanted,
        cases,
        scores: assessment.scores,
        ruling: assessment.ruling,
    }
}

/// The cases to draft before any trial.
fn lacking_at_first(sampling: &SamplingPlan) -> CaseCounts {
    let mut needed = FIRST_CASES;
    let mut usable = sampling.scored.len();
    if sampling.comparison == Comparison::Routing {
        needed = CaseCounts {
            should_trigger: ROUTED_REQUESTS,
            should_not_trigger: ROUTED_MUST_NOTS,
        };
        usable += sampling.unchecked.len();
    }
    if sampling.is_memory_doc {
        needed.should_not_trigger = 0;
    }
    needed.less(CaseCounts {
        should_trigger: usable,
        should_not_trigger: sampling.must_not,
    })
}

/// What to ask for `more` cases, if the plan has a drafter.
pub fn prompt(plan: &SkillPlan, more: CaseCounts) -> Option<Prompt> {
    Some(plan.drafter.as_ref()?.prompt(more, &[]))
}

pub fn cached(plan: &SkillPlan, cache: &TrialCache, more: CaseCounts) -> Result<Option<CaseDraft>> {
    let Some(drafter) = &plan.drafter else {
        return Ok(None);
    };
    cached_by(drafter, cache, more)
}

fn cached_by(
    drafter: &CaseDrafter,
    cache: &TrialCache,
    more: CaseCounts,
) -> Result<Option<CaseDraft>> {
    let reply = cache.reply(&drafter.prompt(more, &[]))?;
    Ok(reply.and_then(|reply| drafter.read_again(&reply, more)))
}

/// Asks the model under test, unless the cache has its draft.
pub async fn draft(
    plan: &SkillPlan,
    runner: &TrialRunner<'_>,
    more: CaseCounts,
) -> Result<CaseDraft, TrialError> {
    let Some(drafter) = &plan.drafter else {
        return Err(TrialError::Error("there is no drafter".to_owned()));
    };
    draft_by(drafter, runner, more).await
}

/// As `draft`, for a drafter that is part of no plan.
pub async fn draft_by(
    drafter: &CaseDrafter,
    runner: &TrialRunner<'_>,
    more: CaseCounts,
) -> Result<CaseDraft, TrialError> {
    let cache = runner.cache;
    if let Some(draft) = cached_by(drafter, cache, more).map_err(stop)? {
        return Ok(draft);
    }
    let asker = Asker::new(Rc::clone(&runner.agent));
    let draft = drafter.draft(&asker, more, &[]).await?;
    let prompt = drafter.prompt(more, &[]);
    cache.keep_reply(&prompt, &draft.as_reply()).map_err(stop)?;
    Ok(draft)
}

/// A new plan with the drafted cases last, as approval would leave them. If none came, it asks for no more.
pub fn grown(plan: &SkillPlan, draft: Result<CaseDraft, TrialError>) -> Result<SkillPlan> {
    let why = match draft {
        Ok(CaseDraft::Cases(batch)) => {
            let mut drafter = plan.drafter.clone().context("there is no drafter")?;
            drafter.add(*batch);
            return Ok(plan.with_cases_of(drafter)?);
        }
        Ok(CaseDraft::Untestable(why)) => Ruling::unmeasured(Reason::CannotRun, Some(why)),
        Err(error) => Ruling::unmeasured(Reason::Errors, Some(error.to_string())),
    };
    Ok(plan.without_more_cases(why))
}
