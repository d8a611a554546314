//! Whether an imported case is one on which the skill should load, however its author marked that.

use std::path::Path;

use super::fields::{fields, filled};
use super::suite::{SuiteImport, left_out};
use crate::base::record::CaseKind;
use crate::base::text::yaml::{self, YamlNode};
use crate::base::text::{self, Diagnostic};

pub const WANTED: &[&str] = &[
    "shouldtrigger",
    "trigger",
    "expectedtrigger",
    "expecttrigger",
    "shouldactivate",
    "shouldinvoke",
    "shouldload",
    "shouldfire",
    "shoulduseskill",
    "skillshouldtrigger",
    "expectactivation",
    "expectedactivation",
    "트리거",
];
pub const UNWANTED: &[&str] = &[
    "shouldnottrigger",
    "shouldnotactivate",
    "shouldnotinvoke",
    "negative",
    "isnegative",
];
/// Fields that name or sort a case.
pub const NAMES: &[&str] = &[
    "id", "name", "evalid", "evalname", "title", "tags", "category", "type", "kind",
];
/// A name that has one of these and then one of the verbs, in any form, marks a must-not case.
const DENIALS: [&str; 4] = ["no", "non", "not", "anti"];
const LOADING_VERBS: [&str; 4] = ["trigger", "activat", "fire ", "invoke "];
/// So does each of these, with a space around it, as a name's words are joined.
const NEGATIVE_MARKS: &[&str] = &[
    " neg ",
    " near miss ",
    " negative trigger",
    " negative routing ",
    " negative activation ",
    " negative case ",
    " negative control ",
];
/// These may as well name the task.
const DOUBTFUL_MARKS: [&str; 2] = [" out of scope ", " false positive "];

/// What a case's names say of it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Eq, Ord)]
enum NameMark {
    None,
    /// "negative-balance" may as well be the task.
    MaybeNegative,
    Negative,
}

pub fn kind(should_load: bool) -> CaseKind {
    if should_load {
        CaseKind::ShouldTrigger
    } else {
        CaseKind::ShouldNotTrigger
    }
}

/// A yes or no, in a spreadsheet's words too.
pub fn yes_or_no(text: &str) -> Option<bool> {
    if let Some(flag) = yaml::flag(text) {
        return Some(flag);
    }
    let word = text.trim().to_lowercase().replace(['-', ' '], "_");
    match word.as_str() {
        "y" | "t" | "참" | "예" | "네" | "trigger" | "should_trigger" | "positive" => Some(true),
        "n" | "f" | "거짓" | "아니오" | "아니요" | "no_trigger" | "not_trigger"
        | "should_not_trigger" | "negative" => Some(false),
        _ => None,
    }
}

pub fn is_labelled(node: &YamlNode) -> bool {
    fields(node, WANTED)
        .chain(fields(node, &["shouldnottrigger"]))
        .next()
        .is_some()
}

/// Whether the skill should load, if a field says so.
pub fn stated(
    import: &SuiteImport,
    path: &Path,
    node: &YamlNode,
) -> Result<Option<bool>, Diagnostic> {
    let in_metadata = || fields(node.get("metadata")?, WANTED).next();
    if let Some(value) = fields(node, WANTED).next().or_else(in_metadata) {
        let written = text::clip(value.text().unwrap_or_default(), 30);
        let message = format!("`should_trigger` is `{written}`, which is neither true nor false");
        return yes_or_no(&written)
            .map(Some)
            .ok_or_else(|| value.problem(path, message).fix("write true or false"));
    }
    let names_us = |skills: &YamlNode| {
        skills
            .items()
            .iter()
            .filter_map(filled)
            .any(|name| import.is_named(name))
    };
    for value in fields(node, UNWANTED) {
        // It is a flag, or else the skills that must not load.
        if let Some(unwanted) = filled(value).and_then(yes_or_no) {
            return Ok(Some(!unwanted));
        }
        if names_us(value) {
            return Ok(Some(false));
        }
    }
    if let Some(skills) = fields(node, &["expectedskill", "expectedskills"]).next() {
        return Ok(Some(names_us(skills)));
    }
    // `expected` holds a label in some trigger sets, and an answer such as `0` or `no` elsewhere.
    let expected = fields(node, &["expected"]).find_map(filled);
    let expected = expected.unwrap_or_default().to_lowercase();
    let is_a_label = expected.contains("trigger") || expected == "true" || expected == "false";
    Ok(if is_a_label {
        yes_or_no(&expected)
    } else {
        None
    })
}

/// The texts of the fields that name or sort the case.
pub fn names(node: &YamlNode) -> impl Iterator<Item = &str> {
    let values = fields(node, NAMES).flat_map(YamlNode::items);
    values
        .flat_map(|value| {
            value
                .entries()
                .iter()
                .map(|(_, value)| value)
                .chain([value])
        })
        .filter_map(filled)
}

/// Whether the skill should load on a case that only its `names` describe. `None` leaves the case out, with a note.
/// A name that is in doubt is passed over if it `may_be_the_task`.
pub fn by_name<'a>(
    import: &mut SuiteImport,
    place: Diagnostic,
    may_be_the_task: bool,
    names: impl Iterator<Item = &'a str>,
) -> Option<bool> {
    const FIX: &str = "say which it is with `should_trigger`, true or false";
    let note = |message: &str| {
        Diagnostic {
            message: message.to_owned(),
            ..place
        }
        .fix(FIX)
    };
    match names.map(mark).max().unwrap_or(NameMark::None) {
        NameMark::Negative => {
            import.note_once(note(
                "a case whose name or tag marks it as negative is read as must-not",
            ));
            Some(false)
        }
        NameMark::MaybeNegative if !may_be_the_task => {
            import.suite.notes.push(left_out(
                "case",
                note("its name may or may not mark it as a must-not case"),
            ));
            None
        }
        _ => Some(true),
    }
}

/// `noTrigger` as `no Trigger`.
fn split_camel_case(name: &str) -> String {
    let mut apart = String::new();
    for c in name.chars() {
        if c.is_uppercase() && apart.ends_with(char::is_lowercase) {
            apart.push(' ');
        }
        apart.push(c);
    }
    apart
}

fn mark(name: &str) -> NameMark {
    let name = split_camel_case(name).to_lowercase();
    let words: Vec<_> = name
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .collect();
    let spaced = format!(" {} ", words.join(" "));
    let is_set_apart = ["negative:", "[negative]", "(negative)"]
        .iter()
        .any(|mark| name.contains(mark));
    let denies = |denial: &str| {
        LOADING_VERBS.iter().any(|verb| {
            [" ", ""]
                .iter()
                .any(|gap| spaced.contains(&format!(" {denial}{gap}{verb}")))
        })
    };
    match words[..] {
        ["negative" | "negatives"] => NameMark::Negative,
        _ if is_set_apart
            || DENIALS.into_iter().any(denies)
            || NEGATIVE_MARKS.iter().any(|mark| spaced.contains(mark)) =>
        {
            NameMark::Negative
        }
        ["negative", ..] | [.., "negative"] => NameMark::MaybeNegative,
        _ if DOUBTFUL_MARKS.iter().any(|mark| spaced.starts_with(mark)) => NameMark::MaybeNegative,
        _ => NameMark::None,
    }
}
