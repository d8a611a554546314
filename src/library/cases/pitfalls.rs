//! Valid YAML that is unlikely to mean what its writer meant.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::text::yaml::{YamlNode, YamlValue};
use crate::base::text::{self, Diagnostic};

/// The checks for which a line break at the end has to match too.
const SEARCHES: &[&str] = &["contains", "not_contains", "regex", "not_regex"];

/// At most one problem for each line.
pub fn find(path: &Path, source: &str, root: &YamlNode) -> Vec<Diagnostic> {
    // Either pitfall ends its line, so only each line's last scalar matters.
    let mut last = BTreeMap::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        match &node.value {
            YamlValue::List(items) => pending.extend(items),
            YamlValue::Map(entries) => {
                pending.extend(entries.iter().flat_map(|(key, value)| [key, value]))
            }
            YamlValue::Scalar { plain: true, .. } => {
                let known: &mut &YamlNode = last.entry(node.line).or_insert(node);
                if known.column < node.column {
                    *known = node;
                }
            }
            _ => {}
        }
    }
    let lines = source.lines().zip(1..);
    lines
        .filter_map(|(line, number)| pitfall(path, last.get(&number)?, &text::nfc(line)))
        .collect()
}

fn pitfall(path: &Path, node: &YamlNode, line: &str) -> Option<Diagnostic> {
    let written = node.text()?;
    if SEARCHES.contains(&written)
        && [": |", ": >"]
            .iter()
            .any(|mark| line.trim_end().ends_with(mark))
    {
        let message = format!("this `{written}` ends with a line break, which has to match too");
        return Some(node.problem(path, message).fix("write `|-` or `>-`"));
    }
    // A comment that is meant as one has a space after its `#`, or stands further off.
    let (_, lost) = line.split_once(&format!("{written} #"))?;
    if !lost.starts_with(|next: char| !next.is_whitespace()) {
        return None;
    }
    let lost = text::clip(lost, 40);
    let message = format!("`#{lost}` is read as a comment, and is not part of the text");
    let fix = "put the text in quotes; if it is a comment, put a space after the `#`";
    Some(node.problem(path, message).fix(fix))
}
