//! Turns what a trial left into its results.

use super::checks::{self, CheckMark, TrialArtifacts};
use super::skill_plan::SkillPlan;
use super::verdict::CaseSide;
use crate::base::record::{Answer, CheckResult};

pub struct ScoredAnswer {
    pub answer: Answer,
    pub checks: Vec<CheckResult>,
}

/// Scores a trial, adding what only the checks can tell that it lacked.
pub fn score(
    skill: &SkillPlan,
    cell: CaseSide,
    artifacts: TrialArtifacts,
    marks: &[CheckMark],
    has_tools: bool,
) -> Result<ScoredAnswer, String> {
    let case = skill.case(cell);
    let results = checks::score(case, &artifacts, marks)?;
    let mut answer = artifacts.answer;
    if !has_tools && checks::needs_tools(case) {
        answer.lack("tools".to_owned());
    }
    Ok(ScoredAnswer {
        answer,
        checks: results,
    })
}
