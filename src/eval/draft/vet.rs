//! Refuses a drafted case that would run a command, that any skill would win, or that any answer would pass.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::requests::{names_skill, words};
use crate::base::text::document::DocumentKind;
use crate::base::text::yaml;
use crate::library::Skill;
use crate::library::cases::{self, Case, Check, CheckKind};

/// None of these runs what the model wrote, or reads outside the trial's work dir.
const KEYS: [&str; 6] = ["request", "files", "commits", "tools", "user", "expect"];
const CHECKS: &str = "contains not_contains regex not_regex equals file_exists tool_called tool_not_called judge file with";
/// Git and the agents run what they find in these: hooks, servers and helpers.
const OBEYED: [&str; 6] = [
    ".git",
    ".claude",
    ".codex",
    ".agents",
    ".gemini",
    ".mcp.json",
];
/// A check that repeats this many words of the skill tests its wording.
const ECHO_WORDS: usize = 7;

/// A should-trigger case as it is to be written, and as it reads.
pub fn scored_case(reply: &Value, skill: &Skill) -> Result<(Value, Case), String> {
    let written = harmless(reply)?;
    let source =
        yaml::emit(&json!({"should_trigger": [written]})).map_err(|error| error.to_string())?;
    let mut suite =
        cases::parse(Path::new("draft.yaml"), &source).map_err(|problem| problem.message)?;
    let case = suite.should_trigger.remove(0);
    if case.checks.iter().all(Check::passes_silence) {
        return Err("each case needs a check that an empty answer would fail".to_owned());
    }
    for check in &case.checks {
        if favours(check, &case, skill) {
            return Err(format!(
                "the check `{check}` tests the skill's wording; test what the user wants"
            ));
        }
        if is_given_away(check, &case, reply) {
            return Err(format!(
                "the request or its files already satisfy `{check}`; check what the agent must add"
            ));
        }
    }
    Ok((written, case))
}

/// Refuses a case that says another in nearly the same words, with the same numbers, inputs and checks.
pub fn differs_in_kind(case: &Case, known: &[Case]) -> Result<(), String> {
    let vocabulary = |case: &Case| {
        HashSet::<_>::from_iter(words(&case.request).split_whitespace().map(str::to_owned))
    };
    let rest = |case: &Case| {
        Case {
            request: String::new(),
            drafted: false,
            ..case.clone()
        }
        .written()
        .ok()
    };
    let ours = vocabulary(case);
    let is_reworded = |other: &Case| {
        let theirs = vocabulary(other);
        let apart: Vec<_> = ours.symmetric_difference(&theirs).collect();
        3 * apart.len() <= ours.union(&theirs).count()
            && !apart.iter().any(|word| word.contains(char::is_numeric))
            && rest(case) == rest(other)
    };
    if known.iter().any(is_reworded) {
        Err("cases must differ in kind, not only in wording".to_owned())
    } else {
        Ok(())
    }
}

/// The case with only what a model may write, and marked as drafted.
fn harmless(reply: &Value) -> Result<Value, String> {
    let fields = reply
        .as_object()
        .ok_or("a should_trigger case must have `request` and `expect`")?;
    if let Some(key) = fields.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(format!(
            "a case may have {}, but not `{key}`",
            KEYS.join(", ")
        ));
    }
    let checks = reply["expect"]
        .as_array()
        .ok_or("`expect` must be a list of checks")?;
    let mut names = checks
        .iter()
        .filter_map(Value::as_object)
        .flat_map(Map::keys);
    if let Some(name) = names.find(|name| !CHECKS.split(' ').any(|known| known == *name)) {
        return Err(format!("`{name}` is not one of the checks on offer"));
    }
    let tools = reply["tools"].as_object().into_iter().flat_map(Map::values);
    if tools
        .flat_map(|tool| one_or_more(&tool["replies"]))
        .any(|reply| reply.get("file").is_some())
    {
        return Err("a tool's reply must be written in `say`".to_owned());
    }
    let is_obeyed = |path: &&String| {
        path.split(['/', '\\'])
            .any(|part| OBEYED.contains(&&*part.trim().to_lowercase()))
    };
    if let Some(path) = given_files(reply).map(|(path, _)| path).find(is_obeyed) {
        return Err(format!(
            "a case must not write `{path}`, which could run a command"
        ));
    }
    if let Some((path, _)) = given_files(reply).find(|(path, _)| DocumentKind::of(path).is_some()) {
        return Err(format!(
            "a given file is plain text, so it cannot be `{path}`"
        ));
    }
    let is_blank = |value: &Value| [Value::Null, json!({}), json!([]), json!("")].contains(value);
    let filled = KEYS
        .iter()
        .filter(|key| !is_blank(&reply[**key]))
        .map(|key| (key.to_string(), reply[*key].clone()));
    let mut written: Map<_, _> = filled.collect();
    // YAML would read this key as "take the keys of that map too", and bring in some that were not looked at.
    if reply.to_string().contains(r#""<<":"#) {
        return Err("no key may be `<<`".to_owned());
    }
    written.insert("drafted".to_owned(), true.into());
    Ok(written.into())
}

fn one_or_more(value: &Value) -> &[Value] {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// The files of the case's commits and then its own, so that the last of a name is the one in the work dir.
fn given_files(reply: &Value) -> impl Iterator<Item = (&String, &Value)> {
    one_or_more(&reply["commits"])
        .iter()
        .chain([reply])
        .filter_map(|owner| owner["files"].as_object())
        .flatten()
}

/// Whether an agent would pass `check` by repeating the request, or by leaving a file alone.
fn is_given_away(check: &Check, case: &Case, reply: &Value) -> bool {
    let files_at = |pattern: &str| {
        let glob = globset::GlobBuilder::new(pattern)
            .literal_separator(true)
            .build()
            .map(|glob| glob.compile_matcher());
        let is_it = |path: &Path| {
            path == Path::new(pattern) || glob.as_ref().is_ok_and(|glob| glob.is_match(path))
        };
        let fits = |path: &str| {
            Path::new(path.trim_start_matches("./"))
                .ancestors()
                .any(is_it)
        };
        let found: Map<_, _> = given_files(reply)
            .filter(|(path, _)| fits(path))
            .map(|(path, text)| (path.clone(), text.clone()))
            .collect();
        found
            .into_iter()
            .map(|(_, text)| text.as_str().unwrap_or_default().to_owned())
    };
    let mut texts = check
        .file
        .iter()
        .flat_map(|file| files_at(file))
        .chain([case.request.clone()]);
    match &check.test {
        CheckKind::Contains(sought) => texts.any(|text| text.contains(sought)),
        CheckKind::Equals(whole) => texts.any(|text| text.trim() == whole.trim()),
        CheckKind::Regex(pattern) => texts.any(|text| pattern.is_match(&text) == Ok(true)),
        CheckKind::FileExists(path) => files_at(path).next().is_some(),
        _ => false,
    }
}

fn favours(check: &Check, case: &Case, skill: &Skill) -> bool {
    match &check.test {
        _ if cases::import::is_unfair(check, case, skill.case_owner()) => true,
        CheckKind::Contains(text) | CheckKind::Equals(text) => {
            text.split_whitespace().count() >= ECHO_WORDS
                && words(&skill.source).contains(&words(text))
        }
        // The judge never sees the skill.
        CheckKind::Judge(text) => names_skill(text, skill),
        // A call of any other tool is a step, and no outcome.
        CheckKind::ToolCalled(name) | CheckKind::ToolNotCalled(name) => {
            !case.tools.iter().any(|tool| tool.name == *name)
        }
        _ => false,
    }
}
