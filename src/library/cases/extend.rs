//! Adds cases to a case file, and leaves what a person wrote there as it is.

use std::path::Path;

use serde_json::Value;

use super::native;
use crate::base::text::Diagnostic;
use crate::base::text::yaml;

/// `source` with the new cases at the end of their lists, below a comment that says where they are from.
pub fn extend(
    path: &Path,
    source: &str,
    should: &[Value],
    should_not: &[Value],
    comment: &str,
) -> Result<String, Diagnostic> {
    let stuck = || {
        Diagnostic::new(path, "cannot add cases to a file in this layout").fix(
            "write `should_trigger` and `should_not_trigger` as lists with a `- ` before each case",
        )
    };
    let mut extended = source.to_owned();
    for (key, new) in [
        ("should_trigger", should),
        ("should_not_trigger", should_not),
    ] {
        if !new.is_empty() {
            extended = add(path, &extended, key, new, comment).ok_or_else(stuck)?;
        }
    }
    let (before, after) = (
        native::parse(path, source)?,
        native::parse(path, &extended).map_err(|_| stuck())?,
    );
    let all_there = after.should_trigger.len() == before.should_trigger.len() + should.len()
        && after.should_not_trigger.len() == before.should_not_trigger.len() + should_not.len();
    if all_there {
        Ok(extended)
    } else {
        Err(stuck())
    }
}

fn add(path: &Path, source: &str, key: &str, new: &[Value], comment: &str) -> Option<String> {
    let mark = format!("# {comment}");
    let items = format!("{mark}\n{}", yaml::emit(&new).ok()?);
    let indented = |indent: usize| {
        items
            .lines()
            .map(move |line| format!("{}{line}", " ".repeat(indent)))
    };
    let mut lines: Vec<String> = source.lines().map(str::to_owned).collect();
    let root = yaml::tree(path, source).ok()?;
    let entries = root.entries();
    let Some(at) = entries
        .iter()
        .position(|(name, _)| name.text() == Some(key))
    else {
        lines.push(format!("{key}:"));
        lines.extend(indented(2));
        return Some(lines.join("\n") + "\n");
    };
    let (start, old) = (entries[at].0.line - 1, &entries[at].1);
    let mut end = entries
        .get(at + 1)
        .map_or(lines.len(), |(next, _)| next.line - 1);
    // Blank lines and unindented comments belong to what follows.
    while end > start + 1 && (lines[end - 1].trim().is_empty() || lines[end - 1].starts_with('#')) {
        end -= 1;
    }
    let indent = lines
        .get(start + 1..end)?
        .iter()
        .find(|line| line.trim_start().starts_with('-'))
        .and_then(|line| line.find('-'));
    if old.items().is_empty() {
        let comment = lines[start].find(" #").map_or("", |at| &lines[start][at..]);
        lines[start] = format!("{key}:{comment}");
        lines.splice(end..end, indented(2));
    } else if let Some(indent) = indent {
        lines.splice(end..end, indented(indent));
    } else {
        // A list in brackets takes JSON as it is.
        let open = lines[end - 1]
            .trim_end()
            .strip_suffix(']')?
            .trim_end_matches([' ', ',']);
        let new: Vec<String> = new.iter().map(Value::to_string).collect();
        lines[end - 1] = format!("{open},\n  {mark}\n  {}]", new.join(",\n  "));
    }
    Some(lines.join("\n") + "\n")
}
