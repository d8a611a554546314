//! Scores one answer against one case.

pub mod judge;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::cases::{Case, Check, Test};
use crate::record::{Answer, CheckResult, Content, Step};
use crate::text;

/// All that a trial leaves for its checks, so that they can be scored again once its dirs are gone.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Remains {
    pub answer: Answer,
    /// The work dir's files that are not in `answer.files`.
    pub others: BTreeMap<String, Content>,
    /// The files that checks named at the time, which were kept whatever their size.
    pub named: Vec<String>,
    /// How each `command` check went, in order.
    pub commands: Vec<Mark>,
}

/// Whether one check passed, and why.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    pub passed: bool,
    pub reason: Option<String>,
}

impl Remains {
    /// Whether it holds every file that the checks of `case` read.
    pub fn covers(&self, case: &Case) -> bool {
        named_files(case).all(|name| !matches!(self.file(name), Some(Content::Opaque(_))) || self.named.contains(name))
    }

    fn file(&self, name: &str) -> Option<&Content> {
        self.answer.files.get(name).or_else(|| self.others.get(name)).filter(|content| **content != Content::Deleted)
    }

    /// Whether a file or a folder has this path or matches this glob.
    fn has(&self, wanted: &str) -> bool {
        let glob = globset::GlobBuilder::new(wanted).literal_separator(true).build().map(|glob| glob.compile_matcher());
        let fits = |name: &String| {
            name == wanted
                || name.strip_prefix(wanted).is_some_and(|rest| rest.starts_with('/'))
                || glob.as_ref().is_ok_and(|glob| glob.is_match(name))
        };
        self.answer.files.keys().chain(self.others.keys()).any(|name| fits(name) && self.file(name).is_some())
    }

    fn called(&self, tool: &str) -> bool {
        self.answer
            .transcript
            .iter()
            .any(|step| matches!(step, Step::Tool { name, .. } if name.eq_ignore_ascii_case(tool)))
    }
}

pub fn named_files(case: &Case) -> impl Iterator<Item = &String> {
    case.checks.iter().filter_map(|check| check.file.as_ref())
}

pub fn commands(case: &Case) -> impl Iterator<Item = &str> {
    case.checks
        .iter()
        .filter_map(|check| if let Test::Command(command) = &check.test { Some(command.as_str()) } else { None })
}

/// Whether only an agent with tools could pass all of the case's checks.
pub fn needs_tools(case: &Case) -> bool {
    case.checks.iter().any(|check| {
        check.file.is_some() || matches!(check.test, Test::FileExists(_) | Test::ToolCalled(_) | Test::Command(_))
    })
}

/// A result for each check and unscored assertion. `judged` has a mark for each `judge` check.
pub fn score(case: &Case, remains: &Remains, judged: &[Mark]) -> Result<Vec<CheckResult>, String> {
    let (mut commands, mut judged) = (remains.commands.iter(), judged.iter());
    let mut results = Vec::new();
    for check in &case.checks {
        let plain = |passed| Some(Mark { passed, reason: None });
        let mark = match &check.test {
            Test::Command(_) => commands.next().cloned(),
            Test::Judge(_) => judged.next().cloned(),
            Test::FileExists(path) => plain(remains.has(path)),
            Test::FileAbsent(path) => plain(!remains.has(path)),
            Test::ToolCalled(tool) => plain(remains.called(tool)),
            Test::ToolNotCalled(tool) => plain(!remains.called(tool)),
            _ => Some(read(check, remains)?),
        };
        let Mark { passed, reason } = mark.ok_or_else(|| format!("`{check}` was never run"))?;
        results.push(CheckResult { check: check.to_string(), passed: Some(passed), reason });
    }
    results.extend(case.unscored.iter().map(|assertion| CheckResult {
        check: assertion.clone(),
        passed: None,
        reason: None,
    }));
    Ok(results)
}

/// A check that reads text.
fn read(check: &Check, remains: &Remains) -> Result<Mark, String> {
    let failed = |reason: String| Ok(Mark { passed: false, reason: Some(reason) });
    let subject = match check.file.as_deref().map(|name| remains.file(name)) {
        None => &remains.answer.text,
        Some(Some(Content::Text(content))) => content,
        Some(Some(_)) => return failed("the file is not text, or is over 32 MiB".to_owned()),
        Some(None) => return failed("there is no such file".to_owned()),
    };
    let subject = text::nfc(subject).replace("\r\n", "\n");
    // Blank space around an answer is not part of it, and would defeat `^` and `$`.
    let trimmed = if check.file.is_some() { subject.strip_suffix('\n').unwrap_or(&subject) } else { subject.trim() };
    let passed = match &check.test {
        Test::Contains(words) => subject.contains(words),
        Test::NotContains(words) => !subject.contains(words),
        Test::Regex(pattern) => pattern.is_match(&subject)? || pattern.is_match(trimmed)?,
        Test::NotRegex(pattern) => !pattern.is_match(&subject)? && !pattern.is_match(trimmed)?,
        Test::Equals(words) => subject.trim() == words.trim(),
        Test::JsonSchema(_, schema) => match serde_json::from_str(crate::ask::unfenced(&subject)) {
            Ok(json) => {
                return schema.validate(&json).map_or_else(
                    |error| failed(text::clip(&error.to_string(), 300)),
                    |()| Ok(Mark { passed: true, reason: None }),
                );
            }
            Err(error) => return failed(format!("not JSON: {error}")),
        },
        _ => return Err(format!("`{check}` reads no text")),
    };
    Ok(Mark { passed, reason: None })
}
