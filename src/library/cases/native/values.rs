//! The values of a case file, each read with a message for when it is wrong.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::text::Diagnostic;
use crate::base::text::folder::slashed;
use crate::base::text::yaml::{YamlNode, YamlValue};
use crate::library::cases::check::{self, CheckPattern};

pub fn items<'a>(node: &'a YamlNode, key: &str) -> &'a [YamlNode] {
    node.get(key).map_or(&[], YamlNode::items)
}

pub fn texts(path: &Path, node: &YamlNode, key: &str) -> Result<Vec<String>, Diagnostic> {
    items(node, key)
        .iter()
        .map(|item| filled(path, item, &format!("an item of `{key}`")))
        .collect()
}

pub fn optional(path: &Path, node: &YamlNode, key: &str) -> Result<Option<String>, Diagnostic> {
    node.get(key)
        .map(|value| filled(path, value, &format!("`{key}`")))
        .transpose()
}

pub fn filled(path: &Path, node: &YamlNode, what: &str) -> Result<String, Diagnostic> {
    match node.expect_text(path, what)? {
        text if text.trim().is_empty() => Err(node
            .problem(path, format!("{what} is blank"))
            .fix("write it, or remove the line")),
        text => Ok(text.to_owned()),
    }
}

pub fn work_path(path: &Path, node: &YamlNode) -> Result<String, Diagnostic> {
    let written = check::work_path(node.expect_text(path, "a path")?.trim(), |why| {
        node.problem(path, why)
    })?;
    Ok(slashed(Path::new(&written)))
}

/// The texts under the `files` of `node`, by path.
pub fn files(path: &Path, node: &YamlNode) -> Result<BTreeMap<String, String>, Diagnostic> {
    let Some(files) = node.get("files") else {
        return Ok(BTreeMap::new());
    };
    if !matches!(files.value, YamlValue::Map(_) | YamlValue::Empty) {
        return Err(files
            .problem(path, "`files` maps each path to its text")
            .fix("write `files: {notes.md: \"text\"}`, or copy a folder with `fixture: DIR`"));
    }
    let file = |(name, content): &(YamlNode, YamlNode)| {
        let content = if content.is_empty() {
            ""
        } else {
            content.expect_text(path, "a file's content")?
        };
        Ok((work_path(path, name)?, content.to_owned()))
    };
    files.entries().iter().map(file).collect()
}

/// Text to look for, in which blank space counts.
pub fn sought(path: &Path, node: &YamlNode, key: &str) -> Result<String, Diagnostic> {
    match node.expect_text(path, &format!("`{key}`"))? {
        "" => Err(node
            .problem(path, format!("`{key}` is empty, so it would check nothing"))
            .fix("write the text to look for")),
        text => Ok(text.to_owned()),
    }
}

pub fn pattern(path: &Path, node: &YamlNode, key: &str) -> Result<CheckPattern, Diagnostic> {
    let source = sought(path, node, key)?;
    if source.contains('\u{8}') {
        return Err(node
            .problem(
                path,
                "in double quotes, `\\b` is a backspace and not the edge of a word",
            )
            .fix("put the pattern in single quotes"));
    }
    CheckPattern::new(&source).map_err(|why| {
        node.problem(path, why)
            .fix("escape a literal ( [ { + ? * with `\\`, and keep the pattern in single quotes")
    })
}

/// A JSON Schema, written as YAML or as JSON in a string.
pub fn schema(node: &YamlNode) -> serde_json::Value {
    node.text()
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_else(|| node.to_json())
}
