//! The checks under a case's `expect`.

use std::path::Path;

use super::values::{filled, pattern, schema, sought, work_path};
use crate::base::text::Diagnostic;
use crate::base::text::yaml::YamlNode;
use crate::library::cases::check::{self, Check, CheckKind};

/// These can be pointed at a `file`.
const OF_TEXT: &[&str] = &[
    "contains",
    "not_contains",
    "regex",
    "not_regex",
    "equals",
    "json_schema",
];
/// These can take `with`.
const OF_CALLS: &[&str] = &["tool_called", "tool_not_called"];
const OTHERS: &[&str] = &["file_exists", "file_absent", "command", "judge"];
const MODIFIERS: &[&str] = &["file", "with", "weight"];

/// The checks of one list item, which may hold several that share its modifiers.
pub fn read(
    path: &Path,
    item: &YamlNode,
    notes: &mut Vec<Diagnostic>,
) -> Result<Vec<Check>, Diagnostic> {
    item.expect_keys(
        path,
        "check",
        &[OF_TEXT, OF_CALLS, OTHERS, MODIFIERS].concat(),
    )?;
    let file = item
        .get("file")
        .map(|name| work_path(path, name))
        .transpose()?;
    let with = item
        .get("with")
        .map(|with| pattern(path, with, "with"))
        .transpose()?;
    let weight = check::weight(item.get("weight"), path)?;
    let named = item
        .entries()
        .iter()
        .map(|(key, value)| (key.text().unwrap_or_default(), key, value));
    let tests: Vec<_> = named
        .filter(|(name, ..)| !MODIFIERS.contains(name))
        .collect();
    if tests.is_empty() {
        return Err(item
            .problem(path, "this item checks nothing")
            .fix("add a check, such as `contains: TEXT`"));
    }
    let mut checks = Vec::new();
    for (name, key, value) in tests {
        for (modifier, takers) in [("file", OF_TEXT), ("with", OF_CALLS)] {
            if item.get(modifier).is_some() && !takers.contains(&name) {
                return Err(key
                    .problem(path, format!("`{name}` does not take `{modifier}`"))
                    .fix(format!(
                        "give it an item of its own; `{modifier}` goes with {}",
                        takers.join(", ")
                    )));
            }
        }
        match kind(path, name, value)? {
            CheckKind::ToolCalled(tool) | CheckKind::ToolNotCalled(tool)
                if tool.eq_ignore_ascii_case("skill") =>
            {
                let message = "loading the skill is measured apart and never scored, so this check is left out";
                notes.push(key.problem(path, message).fix("check the outcome instead"));
            }
            test => checks.push(Check {
                test,
                file: file.clone(),
                with: with.clone(),
                weight,
            }),
        }
    }
    Ok(checks)
}

fn kind(path: &Path, name: &str, value: &YamlNode) -> Result<CheckKind, Diagnostic> {
    let what = format!("`{name}`");
    Ok(match name {
        "contains" => CheckKind::Contains(sought(path, value, name)?),
        "not_contains" => CheckKind::NotContains(sought(path, value, name)?),
        "regex" => CheckKind::Regex(pattern(path, value, name)?),
        "not_regex" => CheckKind::NotRegex(pattern(path, value, name)?),
        "equals" => CheckKind::Equals(value.expect_text(path, &what)?.to_owned()),
        "json_schema" => CheckKind::json_schema(schema(value)).map_err(|why| {
            value
                .problem(path, why)
                .fix("write the schema in place, such as `{type: object, required: [id]}`")
        })?,
        "file_exists" => CheckKind::FileExists(work_path(path, value)?),
        "file_absent" => CheckKind::FileAbsent(work_path(path, value)?),
        "tool_called" => CheckKind::ToolCalled(filled(path, value, &what)?),
        "tool_not_called" => CheckKind::ToolNotCalled(filled(path, value, &what)?),
        "command" => CheckKind::Command(filled(path, value, &what)?),
        "judge" => CheckKind::Judge(filled(path, value, &what)?),
        _ => unreachable!("{what} is listed as a check, but nothing reads it"),
    })
}
