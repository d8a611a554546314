//! Scores one answer against one case.

mod artifacts;
mod content;
mod image;
pub mod judge;

use serde::{Deserialize, Serialize};

use crate::base::record::{CheckResult, TranscriptStep};
use crate::base::text::document::FileFault;
use crate::library::cases::{Case, Check, CheckKind};

pub use artifacts::{FileGlob, TrialArtifacts};
pub use image::StoredImage;

/// Whether one check passed, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckMark {
    /// `None` for a check that is [not scored](Self::not_scored).
    pub passed: Option<bool>,
    pub reason: Option<String>,
    /// See [`Self::void`].
    #[serde(default)]
    pub is_void: bool,
}

impl CheckMark {
    pub fn new(passed: bool, reason: Option<String>) -> Self {
        Self {
            passed: Some(passed),
            reason,
            is_void: false,
        }
    }

    /// A check that this trial can neither pass nor fail. It then counts in no trial of its case,
    /// on either side, so that the two sides are always scored on the same checks.
    pub fn not_scored(why: &str) -> Self {
        Self {
            passed: None,
            reason: Some(format!("not scored: {why}")),
            is_void: false,
        }
    }

    /// A check that is no test of the work. It is not scored either, but nothing is unknown for that.
    pub fn void(why: &str) -> Self {
        Self {
            is_void: true,
            ..Self::not_scored(why)
        }
    }
}

pub fn commands(case: &Case) -> impl Iterator<Item = &str> {
    case.checks.iter().filter_map(|check| {
        if let CheckKind::Command(command) = &check.test {
            Some(command.as_str())
        } else {
            None
        }
    })
}

/// Whether only an agent with tools could pass all of the case's checks.
pub fn needs_tools(case: &Case) -> bool {
    case.checks.iter().any(|check| {
        check.file.is_some()
            || matches!(
                check.test,
                CheckKind::FileExists(_) | CheckKind::ToolCalled(_) | CheckKind::Command(_)
            )
    })
}

/// A result for each check and unscored assertion. `judged` has a mark for each `judge` check.
/// A check that could not be made is the error.
pub fn score(
    case: &Case,
    artifacts: &TrialArtifacts,
    judged: &[CheckMark],
) -> Result<Vec<CheckResult>, String> {
    let mut commands = artifacts.commands.iter();
    let mut judged = judged.iter();
    let mut results = Vec::new();
    for check in &case.checks {
        let next = |marks: &mut std::slice::Iter<CheckMark>| {
            marks.next().cloned().ok_or("it was never run".to_owned())
        };
        let plain = |passed| CheckMark::new(passed, None);
        let mark = match &check.test {
            CheckKind::Command(_) => next(&mut commands),
            CheckKind::Judge(_) => next(&mut judged),
            CheckKind::FileExists(path) => Ok(exists(artifacts, path)),
            CheckKind::FileAbsent(path) => Ok(plain(found(artifacts, path).is_empty())),
            CheckKind::ToolCalled(tool) => called(artifacts, tool, check).map(plain),
            CheckKind::ToolNotCalled(tool) => {
                called(artifacts, tool, check).map(|called| plain(!called))
            }
            _ => content::check(check, artifacts),
        };
        let mark = mark.map_err(|why| format!("the check `{check}` could not be made: {why}"))?;
        let weight = if mark.is_void { 0.0 } else { check.weight };
        results.push(CheckResult {
            check: check.to_string(),
            passed: mark.passed,
            reason: mark.reason,
            weight: if weight == 1.0 { None } else { Some(weight) },
        });
    }
    for assertion in &case.unscored {
        results.push(CheckResult {
            check: assertion.clone(),
            passed: None,
            reason: None,
            weight: None,
        });
    }
    Ok(results)
}

/// The files and folders that have this path, lie under it, or match it as a glob.
fn found<'a>(artifacts: &'a TrialArtifacts, path: &str) -> Vec<&'a str> {
    let pattern = FileGlob::new(path);
    let fits = |name: &&str| {
        pattern.matches(name)
            || name
                .strip_prefix(path)
                .is_some_and(|rest| rest.starts_with('/'))
    };
    artifacts
        .entries()
        .map(|(name, _)| name)
        .filter(fits)
        .collect()
}

/// Plain text saved as `memo.docx` is not that document, and so does not count.
fn exists(artifacts: &TrialArtifacts, path: &str) -> CheckMark {
    let mut reason = None;
    for name in found(artifacts, path) {
        let Some(FileFault::Broken(why)) = artifacts.faults.get(name) else {
            return CheckMark::new(true, None);
        };
        reason = Some(format!("{name}: {why}"));
    }
    CheckMark::new(false, reason)
}

fn called(artifacts: &TrialArtifacts, tool: &str, check: &Check) -> Result<bool, String> {
    for step in &artifacts.answer.transcript {
        if let TranscriptStep::Tool { name, input, .. } = step
            && name.eq_ignore_ascii_case(tool)
        {
            let Some(pattern) = &check.with else {
                return Ok(true);
            };
            if pattern.fits_arguments(input)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
