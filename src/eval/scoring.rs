//! Turns what a trial left into its results.

use super::checks::{self, CheckMark, TrialArtifacts};
use super::skill_plan::SkillPlan;
use super::verdict::CaseSide;
use crate::base::record::{Answer, CheckResult, Side};
use crate::library::cases::Case;

/// Scores a trial, adding what only the checks can tell that it lacked.
pub fn score(
    skill: &SkillPlan,
    cell: CaseSide,
    mut artifacts: TrialArtifacts,
    marks: &[CheckMark],
    has_tools: bool,
) -> Result<(Answer, Vec<CheckResult>), String> {
    let case = skill.case(cell);
    let results = best_answer(case, &mut artifacts, marks)?;
    let answer = &mut artifacts.answer;
    let had_skill =
        answer.loaded.contains(&skill.id) || skill.contents(cell.side).preload.contains(&skill.id);
    // Where the baseline passes by asking, questions are the work.
    if (had_skill || cell.side == Side::Baseline) && super::agent::is_left_waiting(answer, case) {
        answer.lacked.push("an answer to its question".to_owned());
    }
    if !has_tools && checks::needs_tools(case) {
        answer.lacked.push("tools".to_owned());
    }
    Ok((artifacts.answer, results))
}

/// Scores the last message, unless the user's reply followed one that was already the answer: then an agent that
/// ends in "anything else?" would lose it. That is the message which passes the most checks that silence would fail,
/// or else the longest.
fn best_answer(
    case: &Case,
    artifacts: &mut TrialArtifacts,
    marks: &[CheckMark],
) -> Result<Vec<CheckResult>, String> {
    let mut results = checks::score(case, artifacts, marks)?;
    let earlier = super::agent::exchanges(&artifacts.answer).map(|(said, _)| said.to_owned());
    let earlier: Vec<_> = earlier
        .filter(|said| !super::agent::only_asks(said))
        .collect();
    if earlier.is_empty() {
        return Ok(results);
    }
    let mut best = std::mem::take(&mut artifacts.answer.text);
    let silence = checks::score(case, artifacts, marks)?;
    let earned = |results: &[CheckResult]| {
        results
            .iter()
            .zip(&silence)
            .filter(|(own, free)| own.passed == Some(true) && free.passed == Some(false))
            .count()
    };
    for said in earlier.into_iter().rev() {
        artifacts.answer.text.clone_from(&said);
        let scored = checks::score(case, artifacts, marks)?;
        if earned(&scored) > earned(&results) || earned(&results) == 0 && said.len() > best.len() {
            (best, results) = (said, scored);
        }
    }
    artifacts.answer.text = best;
    Ok(results)
}
