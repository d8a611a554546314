//! Turns another tool's assertions, prose or typed, into checks.

use std::path::Path;

use super::calls;
use super::dialects::{self, Dialect};
use super::fairness;
use super::fields::{fields, filled};
use super::suite::SuiteImport;
use crate::base::text::yaml::YamlNode;
use crate::base::text::{self, Diagnostic};
use crate::library::cases::check::{self, work_path};
use crate::library::cases::{Case, Check, CheckKind, CheckPattern};

/// The best of these is the sentence for a judge. A bare `name` is the last resort.
const PROSE: &[&str] = &[
    "text",
    "assertion",
    "expectation",
    "criterion",
    "criteria",
    "rubric",
    "prompt",
    "description",
    "check",
    "name",
];

pub fn add_all(
    import: &mut SuiteImport,
    path: &Path,
    items: &[YamlNode],
    dialect: Dialect,
    case: &mut Case,
) -> Result<(), Diagnostic> {
    let mut sentences = Vec::new();
    let items: Vec<_> = items
        .iter()
        .flat_map(dialects::assertions)
        .filter(|item| !is_about_loading(item))
        .collect();
    for item in &items {
        let shown = || text::clip(&item.to_json().to_string(), 200);
        let Some(weight) = weight(item, path)? else {
            let assertion = match prose(item) {
                Some(sentence) => sentence.to_owned(),
                None => shown(),
            };
            case.show_only(&assertion, "its weight is 0");
            continue;
        };
        let name = kind(item).unwrap_or_default();
        if ["completed", "exit_success"].contains(&&*name) {
            case.show_only(&name, "any trial that ends passes it");
        } else if ["tool_calls", "shell_command_invoked"].contains(&&*name)
            && dialect == Dialect::Graders
        {
            calls::add_commands(import, path, item, case)?;
        } else if let Some(checks) = typed(path, item, dialect)? {
            for check in checks {
                import.add_check(case, Check { weight, ..check }, None);
            }
        } else if let Some(sentence) = prose(item) {
            sentences.push((sentence, weight));
        } else {
            case.show_only(&shown(), "there is no such check here");
            let name = if name.is_empty() { "?" } else { &name };
            import.drop_field(
                item.problem(path, ""),
                format!("assertions of the type `{name}`"),
            );
        }
    }
    let texts: Vec<_> = sentences.iter().map(|(sentence, _)| *sentence).collect();
    let fair = fair(import, &texts, case);
    for (sentence, weight) in sentences {
        if fair.contains(&sentence) {
            let check = Check::from(CheckKind::Judge(sentence.to_owned()));
            case.checks.push(Check { weight, ..check });
        }
    }
    Ok(())
}

/// Whether this grader says which skills must load, which is measured apart and never scored.
pub fn is_about_loading(item: &YamlNode) -> bool {
    kind(item).is_some_and(|kind| kind == "skill_invocation")
}

/// `None` where it is 0.
pub fn weight(item: &YamlNode, path: &Path) -> Result<Option<f64>, Diagnostic> {
    let weight = item.get("weight").filter(|weight| !weight.is_empty());
    let is_zero = weight
        .and_then(filled)
        .is_some_and(|weight| weight.parse() == Ok(0.0));
    if is_zero {
        return Ok(None);
    }
    Ok(Some(check::weight(weight, path)?))
}

/// A paragraph about a good answer is one check, less its sentences that name the skill.
pub fn add_summary(import: &mut SuiteImport, summary: &str, case: &mut Case) {
    let sentences: Vec<_> = summary.split_inclusive(". ").collect();
    let fair = fair(import, &sentences, case).concat();
    if !fair.is_empty() {
        case.checks.push(
            CheckKind::Judge(format!("The result fits this description: {}", fair.trim())).into(),
        );
    }
}

/// The sentences that either side could pass. The others go to `case.unscored`.
pub fn fair<'a>(import: &mut SuiteImport, sentences: &[&'a str], case: &mut Case) -> Vec<&'a str> {
    let mut fair = Vec::new();
    for sentence in sentences {
        let reason = fairness::unfair(sentence, case, &import.vocabulary);
        if import.admits(case, sentence, reason) {
            fair.push(*sentence);
        }
    }
    fair
}

fn kind(item: &YamlNode) -> Option<String> {
    let kind = fields(item, &["type", "kind", "check"])
        .filter_map(filled)
        .find(|kind| !kind.contains(' '))?;
    Some(kind.to_lowercase().replace('-', "_"))
}

fn prose(item: &YamlNode) -> Option<&str> {
    let is_sentence = |text: &&str| text.contains(' ') || !text.is_ascii();
    let mut texts = PROSE.iter().filter_map(|name| filled(item.get(name)?));
    if let Some(sentence) = filled(item).or_else(|| texts.find(is_sentence)) {
        return Some(sentence);
    }
    // In a typed assertion, a `text` of one word is what to look for.
    if kind(item).is_some() {
        return None;
    }
    filled(item.get("text")?)
}

/// The checks of an assertion that needs no judge.
fn typed(path: &Path, item: &YamlNode, dialect: Dialect) -> Result<Option<Vec<Check>>, Diagnostic> {
    let Some(kind) = kind(item) else {
        return Ok(None);
    };
    let problem = |why| item.problem(path, why);
    let file = fields(item, &["path", "file"])
        .find_map(filled)
        .map(|file| work_path(file, problem))
        .transpose()?;
    let of = |names| -> Vec<&str> {
        fields(item, names)
            .flat_map(YamlNode::items)
            .filter_map(YamlNode::text)
            .filter(|text| !text.is_empty())
            .collect()
    };
    let patterns = of(&["pattern", "regex"]);
    let mut values = of(&["value", "values", "expected", "substring"]);
    if values.is_empty() && patterns.is_empty() {
        // Some tools put the text to look for where others put a sentence about it.
        values = of(&["text"]);
        values.retain(|text| kind.starts_with("output_") || text.split_whitespace().count() < 3);
    }
    let flag = |names| fields(item, names).find_map(YamlNode::flag);
    let by_dialect = kind.starts_with("output_")
        && (dialect == Dialect::Scenarios
            || dialect == Dialect::Graders && kind.contains("contains"));
    let exact = flag(&["casesensitive"]);
    let any_case = flag(&["ci", "ignorecase", "caseinsensitive"])
        .or(exact.map(|exact| !exact))
        .unwrap_or(by_dialect);
    let negate = flag(&["negate"]) == Some(true);
    let regex = |source: &str, wanted: bool| {
        let flags = if any_case { "(?i)" } else { "" };
        let pattern = CheckPattern::read(&format!("{flags}{source}"), problem)?;
        Ok(if wanted != negate {
            CheckKind::Regex(pattern)
        } else {
            CheckKind::NotRegex(pattern)
        })
    };
    let literal = |text: &str, wanted: bool| {
        if any_case {
            regex(&fancy_regex::escape(text), wanted)
        } else if wanted != negate {
            Ok(CheckKind::Contains(text.to_owned()))
        } else {
            Ok(CheckKind::NotContains(text.to_owned()))
        }
    };
    let texts = |wanted| {
        values
            .iter()
            .map(move |text| literal(text, wanted))
            .chain(patterns.iter().map(move |source| regex(source, wanted)))
    };
    let regexes = |wanted| {
        patterns
            .iter()
            .chain(&values)
            .map(move |source| regex(source, wanted))
    };
    let plain = ["output_", "file_", "content_"]
        .iter()
        .find_map(|prefix| kind.strip_prefix(prefix))
        .unwrap_or(&kind);
    let tests: Result<Vec<_>, Diagnostic> = match plain {
        "contains" | "contains_all" | "includes" => texts(true).collect(),
        "not_contains" | "excludes" | "excludes_any" | "contains_none" => texts(false).collect(),
        "regex" | "matches" => regexes(true).collect(),
        "not_regex" | "not_matches" => regexes(false).collect(),
        "contains_any" if !values.is_empty() => {
            let choices: Vec<_> = values
                .iter()
                .map(|text| fancy_regex::escape(text))
                .collect();
            Ok(vec![regex(&choices.join("|"), true)?])
        }
        "equals" => Ok(values
            .iter()
            .map(|text| CheckKind::Equals((*text).to_owned()))
            .collect()),
        "exists" | "not_exists" | "absent" => {
            let test = if (plain == "exists") != negate {
                CheckKind::FileExists
            } else {
                CheckKind::FileAbsent
            };
            return Ok(file.map(|file| vec![test(file).into()]));
        }
        _ => return Ok(None),
    };
    let checks: Vec<_> = tests?
        .into_iter()
        .map(|test| Check {
            file: file.clone(),
            ..test.into()
        })
        .collect();
    let lacks_its_file = kind.starts_with("file_") && file.is_none();
    if checks.is_empty() || lacks_its_file {
        return Ok(None);
    }
    Ok(Some(checks))
}
