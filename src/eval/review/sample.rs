//! The few failing trials of each side that a review reads.

use serde::Serialize;

use crate::base::record::{
    Answer, CaseKind, FileContent, LimitHit, Reason, Side, TranscriptStep, Trial, TrialOutcome,
    Verdict,
};
use crate::base::text::{clip, clip_middle};
use crate::eval::verdict::Ruling;

pub const TRIALS_A_SIDE: usize = 3;
/// In characters.
pub const REQUEST: usize = 1_500;
pub const ANSWER: usize = 3_000;
/// An earlier message may be the real answer, with only a closing word after it.
const MESSAGE: usize = ANSWER / 2;
const PART: usize = 400;
/// Of steps, files and failed checks.
const MOST_PARTS: usize = 6;

#[derive(Serialize)]
pub struct FailureSample {
    verdict: Verdict,
    reason: Reason,
    with_the_skill: Vec<FailedTrial>,
    without_the_skill: Vec<FailedTrial>,
}

#[derive(Serialize)]
struct FailedTrial {
    /// Those that the verdict rests on come first, and other cases before repeats.
    #[serde(skip)]
    rank: (bool, usize, usize, Side),
    request: String,
    skill_loaded: bool,
    steps: Vec<String>,
    changed_files: Vec<String>,
    answer: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    cut_by: Option<LimitHit>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reached_for_and_lacked: Vec<String>,
    failed_checks: Vec<String>,
}

impl FailureSample {
    pub fn new(ruling: &Ruling) -> Self {
        Self {
            verdict: ruling.verdict,
            reason: ruling.reason,
            with_the_skill: Vec::new(),
            without_the_skill: Vec::new(),
        }
    }

    /// The choice does not depend on the order in which trials finished.
    pub fn offer(&mut self, trial: &Trial) {
        let TrialOutcome::Finished { answer, checks } = &trial.outcome else {
            return;
        };
        let failed = checks
            .iter()
            .filter(|check| check.passed == Some(false))
            .take(MOST_PARTS);
        let failed_checks = Vec::from_iter(failed.map(|result| {
            let reason = result
                .reason
                .as_ref()
                .map(|reason| format!(" ({})", clip(reason, PART)));
            clip(&result.check, PART) + &reason.unwrap_or_default()
        }));
        if trial.kind != CaseKind::ShouldTrigger || failed_checks.is_empty() {
            return;
        }
        let skill_loaded = trial.loaded() || trial.side == Side::Preloaded;
        let bears_on_verdict = if self.reason == Reason::UnderTriggers {
            !skill_loaded
        } else {
            skill_loaded
        };
        let side = if trial.side == Side::Baseline {
            &mut self.without_the_skill
        } else {
            &mut self.with_the_skill
        };
        side.push(FailedTrial {
            rank: (!bears_on_verdict, trial.try_number, trial.case, trial.side),
            request: clip_middle(&trial.request, REQUEST),
            skill_loaded,
            steps: telling_steps(answer),
            changed_files: answer.files.iter().take(MOST_PARTS).map(file).collect(),
            answer: clip_middle(&answer.text, ANSWER),
            cut_by: answer.cut,
            reached_for_and_lacked: answer.lacked.iter().take(MOST_PARTS).cloned().collect(),
            failed_checks,
        });
        side.sort_by_key(|trial| trial.rank);
        side.truncate(TRIALS_A_SIDE);
    }
}

/// The last steps, and before them the first calls that failed, since a want shows there and is then worked around.
fn telling_steps(answer: &Answer) -> Vec<String> {
    let after_request = answer.transcript.iter().skip(1);
    let steps = Vec::from_iter(after_request.filter(|step| match step {
        TranscriptStep::Assistant { text } => *text != answer.text,
        TranscriptStep::Load { .. } => false,
        _ => true,
    }));
    let (earlier, last) = steps.split_at(steps.len().saturating_sub(MOST_PARTS));
    let failures = earlier
        .iter()
        .filter(|step| matches!(step, TranscriptStep::Tool { failed: true, .. }))
        .take(MOST_PARTS);
    failures.chain(last).filter_map(|step| line(step)).collect()
}

fn line(step: &TranscriptStep) -> Option<String> {
    match step {
        TranscriptStep::Assistant { text } => Some(format!("said: {}", clip_middle(text, MESSAGE))),
        TranscriptStep::User { text } => Some(format!("the user replied: {}", clip(text, PART))),
        TranscriptStep::Tool {
            name,
            input,
            output,
            failed,
        } => {
            let input = clip(&input.to_string(), PART / 2);
            let outcome = if *failed { "failed" } else { "gave" };
            let output = clip_middle(output, PART);
            Some(format!("{name} {input} {outcome}: {output}"))
        }
        TranscriptStep::Load { .. } => None,
    }
}

fn file((path, content): (&String, &FileContent)) -> String {
    match content {
        FileContent::Text(text) => format!("{path}: {}", clip_middle(text, 2 * PART)),
        FileContent::Opaque(bytes) => format!("{path} ({bytes} bytes)"),
        FileContent::Deleted => format!("{path} (deleted)"),
    }
}
