//! One case of a JSON, YAML or CSV file, under any of the names that its fields go by.

use std::path::Path;

use super::dialects::{self, Dialect};
use super::fields::{fields, filled, is_blank, is_one_of};
use super::label::{self, NAMES, UNWANTED, WANTED};
use super::suite::{SuiteImport, left_out};
use super::{assertion, calls, inputs};
use crate::base::record::CaseKind;
use crate::base::text::Diagnostic;
use crate::base::text::yaml::YamlNode;
use crate::library::cases::{Case, CheckKind};

// Names are compared without case, spaces, `_` and `-`.
const REQUEST: &[&str] = &[
    "prompt",
    "query",
    "task",
    "question",
    "request",
    "userprompt",
    "input",
    "프롬프트",
    "요청",
    "질문",
];
const ASSERTIONS: &[&str] = &[
    "assertions",
    "expectations",
    "expectedbehavior",
    "expectedbehaviors",
    "expectedbehaviour",
    "successcriteria",
    "passcriteria",
    "criteria",
    "rubric",
    "checks",
    "scorers",
    "graders",
    "validators",
];
const INCLUDES: &[&str] = &["mustinclude", "mustcontain"];
const EXCLUDES: &[&str] = &["mustavoid", "mustnotinclude", "mustnotcontain"];
/// A description of a good answer, which stands in where there are no assertions.
const SUMMARY: &[&str] = &[
    "expectedoutput",
    "expectedoutcome",
    "expected",
    "groundtruth",
];
const SKILL: &[&str] = &["skill", "skillname"];
const OTHER: &[&str] = &[
    "files",
    "context",
    "expectedskill",
    "expectedskills",
    "commands",
    "copytestfiles",
    "replies",
    "maxturns",
    "enabled",
];
/// For people, so nothing is lost with them.
const REMARKS: &[&str] = &[
    "description",
    "note",
    "notes",
    "comment",
    "reason",
    "rationale",
    "skills",
];

/// The file that a case is in.
pub struct CaseSource<'a> {
    pub path: &'a Path,
    pub dialect: Dialect,
    /// Its cases must say whether the skill should load.
    pub is_trigger_set: bool,
    /// Graders that all its cases have.
    pub shared: &'a [YamlNode],
}

/// `None` is a case that is left out, with a note.
pub fn read(
    import: &mut SuiteImport,
    source: &CaseSource,
    node: &YamlNode,
) -> Result<Option<(CaseKind, Case)>, Diagnostic> {
    let path = source.path;
    let request = REQUEST
        .iter()
        .find_map(|name| fields(node, &[name]).find_map(filled))
        .ok_or_else(|| {
            node.problem(path, "the case has no `prompt`, or it is not text")
                .fix("write the request there, or remove the case")
        })?;
    if fields(node, &["enabled"]).any(|enabled| enabled.flag() == Some(false)) {
        return Ok(None);
    }
    let own = fields(node, ASSERTIONS)
        .flat_map(YamlNode::items)
        .filter(|item| !is_blank(item));
    let assertions: Vec<_> = own.chain(source.shared).cloned().collect();
    let Some(wanted) = should_load(import, source, node, &assertions)? else {
        return Ok(None);
    };
    let words = |names| {
        fields(node, names)
            .flat_map(YamlNode::items)
            .filter_map(filled)
            .map(str::to_owned)
    };
    let mut case = import.case(request, Vec::new());
    case.replies = words(&["replies"]).collect();
    case.max_turns = fields(node, &["maxturns"]).find_map(inputs::max_turns);
    for (key, value) in node.entries() {
        let is_context = is_one_of(key, &["context"]);
        if is_context && let Some(context) = filled(value) {
            case.request += &format!("\n\nContext: {context}");
        } else if !is_blank(value) && (is_context || !is_known(key)) {
            import.drop_key(path, key);
        }
    }
    if let Some(missing) = inputs::attach(import, path, node, source.dialect, &mut case)? {
        import.suite.notes.push(left_out("case", missing));
        return Ok(None);
    }
    assertion::add_all(import, path, &assertions, source.dialect, &mut case)?;
    for test in words(INCLUDES)
        .map(CheckKind::Contains)
        .chain(words(EXCLUDES).map(CheckKind::NotContains))
    {
        import.add_check(&mut case, test.into(), None);
    }
    if case.checks.is_empty() && case.unscored.is_empty() && wanted {
        add_summaries(import, path, node, &mut case);
    }
    Ok(Some((label::kind(wanted), case)))
}

fn is_known(key: &YamlNode) -> bool {
    let known = [
        REQUEST, WANTED, UNWANTED, NAMES, ASSERTIONS, INCLUDES, EXCLUDES, SUMMARY, SKILL, OTHER,
        REMARKS,
    ];
    known.iter().any(|names| is_one_of(key, names))
}

/// Adds a check for each description of a good answer.
fn add_summaries(import: &mut SuiteImport, path: &Path, node: &YamlNode, case: &mut Case) {
    for (key, summary) in node.entries() {
        if !is_one_of(key, SUMMARY) || is_blank(summary) {
            continue;
        }
        let texts: Option<Vec<_>> = summary.items().iter().map(filled).collect();
        let Some(texts) = texts else {
            import.drop_key(path, key);
            continue;
        };
        let is_a_label =
            is_one_of(key, &["expected"]) && filled(summary).and_then(label::yes_or_no).is_some();
        if is_a_label {
            continue;
        }
        for text in texts {
            assertion::add_summary(import, text, case);
        }
    }
}

/// By a label, else by a grader of loading, else by its names. `None` leaves the case out.
fn should_load(
    import: &mut SuiteImport,
    source: &CaseSource,
    node: &YamlNode,
    assertions: &[YamlNode],
) -> Result<Option<bool>, Diagnostic> {
    let path = source.path;
    if let Some(wanted) = label::stated(import, path, node)? {
        return Ok(Some(wanted));
    }
    let mut is_for_another = false;
    for grader in assertions
        .iter()
        .flat_map(dialects::assertions)
        .filter(assertion::is_about_loading)
    {
        let calls::SkillInvocation {
            required,
            forbidden,
        } = calls::SkillInvocation::of(&grader);
        for (skills, wanted) in [(&forbidden, false), (&required, true)] {
            if skills.iter().any(|name| import.is_named(name)) {
                return Ok(Some(wanted));
            }
        }
        is_for_another |= !required.is_empty();
    }
    if is_for_another {
        let problem = node.problem(
            path,
            "it requires another skill, and does not say whether this one may load",
        );
        import.suite.notes.push(left_out(
            "case",
            problem.fix("add `should_trigger`, true or false"),
        ));
        return Ok(None);
    }
    let file = path.file_stem().and_then(|stem| stem.to_str());
    // Scenarios have a flag for must-not cases, and call it a "negative test" to avoid a mistake with the skill loaded.
    let may_be_the_task = source.dialect == Dialect::Scenarios;
    let wanted = label::by_name(
        import,
        node.problem(path, ""),
        may_be_the_task,
        label::names(node).chain(file),
    );
    let is_misspelt = |(key, _): &(YamlNode, _)| {
        key.text()
            .is_some_and(|name| strsim::damerau_levenshtein(name, "should_trigger") <= 2)
    };
    // It holds neither a flag nor this skill's name.
    let is_garbled = fields(node, &["shouldnottrigger"]).next().is_some();
    let lacks_its_label = source.is_trigger_set && !has_expectations(node);
    let is_unclear = lacks_its_label || is_garbled || node.entries().iter().any(is_misspelt);
    if wanted == Some(true) && is_unclear {
        return Err(node
            .problem(path, "the case does not say whether the skill should load")
            .fix("add `should_trigger`, true or false"));
    }
    Ok(wanted)
}

pub fn has_request(node: &YamlNode) -> bool {
    fields(node, REQUEST).any(|value| value.text().is_some())
}

/// Whether it is plainly a case. An `input` and what is `expected` may be any program's test data.
pub fn is_for_an_agent(node: &YamlNode) -> bool {
    let mut names = REQUEST.iter().filter(|name| **name != "input");
    let has_prompt = names.any(|name| fields(node, &[name]).next().is_some());
    let is_routed = skills_named(node).next().is_some();
    has_prompt && (has_expectations(node) || label::is_labelled(node) || is_routed)
}

/// The skills that the case says it is for.
pub fn skills_named(node: &YamlNode) -> impl Iterator<Item = &str> {
    fields(node, SKILL)
        .chain(fields(node, &["expectedskill", "expectedskills"]))
        .flat_map(YamlNode::items)
        .filter_map(filled)
}

/// Whether its label means that every case of its file needs one. `expect_activation` is written only where false.
pub fn is_trigger_query(node: &YamlNode) -> bool {
    label::is_labelled(node) && node.get("expect_activation").is_none()
}

pub fn has_expectations(node: &YamlNode) -> bool {
    [ASSERTIONS, INCLUDES, EXCLUDES, SUMMARY]
        .iter()
        .any(|names| fields(node, names).next().is_some())
}

pub fn skill(node: &YamlNode) -> Option<&str> {
    fields(node, SKILL).find_map(filled)
}
