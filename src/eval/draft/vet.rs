//! Refuses a drafted case that reaches outside its trial, that any skill would win, or that any
//! answer would pass.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde_json::{Map, Value, json};

use super::project::DraftProject;
use super::requests::{names_skill, words};
use crate::base::text::document::DocumentKind;
use crate::base::text::yaml;
use crate::eval::checks::FileGlob;
use crate::library::cases::{self, Case, Check, CheckKind};
use crate::library::{SKILL_FILE, Skill, is_memory_doc};

/// None of these reads outside the trial's work dir.
const CASE_KEYS: [&str; 7] = [
    "request", "files", "commits", "tools", "programs", "user", "expect",
];
const CHECK_KEYS: [&str; 12] = [
    "contains",
    "not_contains",
    "regex",
    "not_regex",
    "equals",
    "file_exists",
    "tool_called",
    "tool_not_called",
    "command",
    "judge",
    "file",
    "with",
];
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

/// A should-trigger case that passed.
pub struct VettedCase {
    /// As it is to be written, marked as drafted.
    pub written: Value,
    /// As that reads.
    pub case: Case,
}

/// The error is a complaint to show the model.
pub fn scored_case(reply: &Value, skill: &Skill) -> Result<VettedCase, String> {
    require_known_keys(reply)?;
    require_harmless_inputs(reply)?;
    if skill.is_memory_doc() && given_files(reply).into_keys().any(is_memory_doc) {
        return Err("a case must not write a memory doc".to_owned());
    }
    let written = marked_as_drafted(reply);
    let file = json!({"should_trigger": [written]});
    let source = yaml::emit(&file).map_err(|error| error.to_string())?;
    let mut suite =
        cases::parse(Path::new("draft.yaml"), &source).map_err(|problem| match problem.fix {
            Some(fix) => format!("{}; {fix}", problem.message),
            None => problem.message,
        })?;
    let case = suite.should_trigger.remove(0);

    if case.checks.iter().all(Check::passes_silence) {
        return Err("each case needs a check that an empty answer would fail".to_owned());
    }
    for check in &case.checks {
        if watches_an_unscripted_tool(check, &case) {
            return Err(format!(
                "the check `{check}` must name one of the case's `tools` or `programs`"
            ));
        }
        if favours_the_skill(check, &case, skill) {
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
    Ok(VettedCase { written, case })
}

/// As `scored_case`, for a task in the project. Which repository that is, is never the model's to say.
pub fn case_in_project(
    reply: &Value,
    doc: &Skill,
    project: &DraftProject,
) -> Result<VettedCase, String> {
    let mut reply = reply.clone();
    if let Some(fields) = reply.as_object_mut() {
        fields.remove("repo");
    }
    let mut vetted = scored_case(&reply, doc)?;
    if vetted.case.setup.is_some() {
        return Err(
            "a case starts in the project's repository, so it takes no `commits`".to_owned(),
        );
    }
    let untouched = project.checked_files(&vetted.case);
    for check in &vetted.case.checks {
        if is_given_away(check, &vetted.case, &untouched) {
            return Err(format!(
                "the project already satisfies `{check}`; check what the agent must add"
            ));
        }
    }
    vetted.written["repo"] = project.written.as_str().into();
    Ok(vetted)
}

/// Refuses a case that says another in nearly the same words, with the same numbers, inputs and checks.
pub fn differs_in_kind(case: &Case, known: &[Case]) -> Result<(), String> {
    for other in known {
        if is_reworded(&case.request, &other.request)
            && without_request(case) == without_request(other)
        {
            return Err("cases must differ in kind, not only in wording".to_owned());
        }
    }
    Ok(())
}

/// Whether two requests share two thirds of their words, and all their numbers.
fn is_reworded(one: &str, other: &str) -> bool {
    let one = words(one);
    let other = words(other);
    let one: HashSet<&str> = one.split_whitespace().collect();
    let other: HashSet<&str> = other.split_whitespace().collect();
    let apart: Vec<_> = one.symmetric_difference(&other).collect();
    let differ_in_a_number = apart.iter().any(|word| word.contains(char::is_numeric));
    3 * apart.len() <= one.union(&other).count() && !differ_in_a_number
}

fn without_request(case: &Case) -> Option<Value> {
    let rest = Case {
        request: String::new(),
        repo: None,
        drafted: false,
        ..case.clone()
    };
    rest.written().ok()
}

fn require_known_keys(reply: &Value) -> Result<(), String> {
    let fields = reply
        .as_object()
        .ok_or("a should_trigger case must have `request` and `expect`")?;
    for key in fields.keys() {
        if !CASE_KEYS.contains(&key.as_str()) && key != "drafted" {
            let allowed = CASE_KEYS.join(", ");
            return Err(format!("a case may have {allowed}, but not `{key}`"));
        }
    }
    let checks = reply["expect"]
        .as_array()
        .ok_or("`expect` must be a list of checks")?;
    let maps = checks.iter().filter_map(Value::as_object);
    for name in maps.flat_map(Map::keys) {
        if !CHECK_KEYS.contains(&name.as_str()) {
            return Err(format!("`{name}` is not one of the checks on offer"));
        }
    }
    // YAML would read this key as "take the keys of that map too", and bring in some that were not looked at.
    if reply.to_string().contains(r#""<<":"#) {
        return Err("no key may be `<<`".to_owned());
    }
    Ok(())
}

fn require_harmless_inputs(reply: &Value) -> Result<(), String> {
    for key in ["tools", "programs"] {
        for scripted in reply[key].as_object().into_iter().flat_map(Map::values) {
            let replies = one_or_more(&scripted["replies"]);
            if replies.iter().any(|reply| reply.get("file").is_some()) {
                return Err("a reply must be written in `say`".to_owned());
            }
        }
    }
    if reply["programs"].get("git").is_some() {
        return Err("git must not be scripted; give the case `commits`".to_owned());
    }
    for path in given_files(reply).keys() {
        if is_obeyed(path) {
            return Err(format!(
                "a case must not write `{path}`, which could run a command"
            ));
        }
        if DocumentKind::of(path).is_some() {
            return Err(format!(
                "a given file is plain text, so it cannot be `{path}`"
            ));
        }
    }
    Ok(())
}

fn is_obeyed(path: &str) -> bool {
    let path = path.to_lowercase();
    let parts: Vec<&str> = path.split(['/', '\\']).map(str::trim).collect();
    // Some skills keep their notes here, and no agent loads them by itself.
    if matches!(parts[..], [".agents", name] if name.ends_with(".md")) {
        return false;
    }
    parts.iter().any(|part| OBEYED.contains(part))
}

/// The case with its keys in the usual order, less the blank ones.
fn marked_as_drafted(reply: &Value) -> Value {
    let blanks = [Value::Null, json!({}), json!([]), json!("")];
    let mut written = Map::new();
    for key in CASE_KEYS {
        if !blanks.contains(&reply[key]) {
            written.insert(key.to_owned(), reply[key].clone());
        }
    }
    written.insert("drafted".to_owned(), true.into());
    written.into()
}

fn one_or_more(value: &Value) -> &[Value] {
    match value.as_array() {
        Some(items) => items,
        None => std::slice::from_ref(value),
    }
}

/// The last text that the case's commits and its own `files` give each path.
fn given_files(reply: &Value) -> BTreeMap<&str, &str> {
    let mut files = BTreeMap::new();
    for owner in one_or_more(&reply["commits"]).iter().chain([reply]) {
        for (path, text) in owner["files"].as_object().into_iter().flatten() {
            let path = path.trim_start_matches("./");
            files.insert(path, text.as_str().unwrap_or_default());
        }
    }
    files
}

/// The texts of the given files that `pattern` names, or that lie in a folder which it names.
fn given_at<'a>(pattern: &str, reply: &'a Value) -> Vec<&'a str> {
    let glob = FileGlob::new(pattern);
    let mut texts = Vec::new();
    for (path, text) in given_files(reply) {
        let mut places = Path::new(path).ancestors().filter_map(Path::to_str);
        if places.any(|place| !place.is_empty() && glob.matches(place)) {
            texts.push(text);
        }
    }
    texts
}

/// Whether an agent would pass `check` by repeating the request, or by leaving a file alone.
fn is_given_away(check: &Check, case: &Case, reply: &Value) -> bool {
    let mut texts = vec![case.request.as_str()];
    if let Some(file) = &check.file {
        texts.extend(given_at(file, reply));
    }
    match &check.test {
        CheckKind::Contains(sought) => texts.iter().any(|text| text.contains(sought)),
        CheckKind::Equals(whole) => texts.iter().any(|text| text.trim() == whole.trim()),
        CheckKind::Regex(pattern) => texts.iter().any(|text| pattern.is_match(text) == Ok(true)),
        CheckKind::FileExists(path) => !given_at(path, reply).is_empty(),
        _ => false,
    }
}

/// Which of its own tools an agent picks says nothing of its work. What it runs in its shell may.
fn watches_an_unscripted_tool(check: &Check, case: &Case) -> bool {
    let (CheckKind::ToolCalled(name) | CheckKind::ToolNotCalled(name)) = &check.test else {
        return false;
    };
    let is_tool = case.tools.iter().any(|tool| tool.name == *name);
    let is_program = case.programs.iter().any(|program| program.name == *name);
    let is_shell_command = name == "Bash" && check.with.is_some();
    !(is_tool || is_program || is_shell_command)
}

fn favours_the_skill(check: &Check, case: &Case, skill: &Skill) -> bool {
    if cases::import::is_unfair(check, case, skill.case_owner()) {
        return true;
    }
    match (&check.test, &check.with) {
        (CheckKind::Contains(text) | CheckKind::Equals(text), _) => {
            let is_long = text.split_whitespace().count() >= ECHO_WORDS;
            is_long && words(&skill.source).contains(&words(text))
        }
        // The judge never sees the skill.
        (CheckKind::Judge(text), _) => names_skill(text, skill),
        (CheckKind::ToolCalled(name), Some(pattern)) if name == "Bash" => {
            names_own_file(pattern.as_str(), case, skill)
        }
        _ => false,
    }
}

/// Whether `pattern` looks for a file that only the side with the skill has.
fn names_own_file(pattern: &str, case: &Case, skill: &Skill) -> bool {
    let pattern = pattern.replace(r"\b", " ").replace('\\', "");
    let Ok(bundle) = skill.bundle() else {
        return false;
    };
    let places = bundle.files.files.iter().map(|(place, _)| place);
    let mut names = places
        .filter_map(|place| place.file_name()?.to_str())
        .chain([SKILL_FILE]);
    let is_given = |name: &str| case.files.keys().any(|path| path.ends_with(name));
    names.any(|name| pattern.contains(name) && !is_given(name))
}
