//! Tells which skills a tool call loads by reading their SKILL.md.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::action::{self, ActionKind};

/// For a call to a file reader or a shell. Searching, listing or writing a SKILL.md is not a load.
pub fn skills_read_by(tool: &str, arguments: &Value) -> Vec<String> {
    if is_shell(tool) {
        return skills_read(action::target(arguments).unwrap_or_default());
    }
    if !tool.to_ascii_lowercase().contains("read") {
        return Vec::new();
    }
    let keys = ["file_path", "absolute_path", "path", "paths", "include"];
    let given = keys.iter().filter_map(|key| arguments.get(key));
    let paths = given.flat_map(|value| match value {
        Value::Array(paths) => paths.as_slice(),
        path => std::slice::from_ref(path),
    });
    paths.filter_map(|path| skill_at(path.as_str()?)).collect()
}

pub fn is_shell(tool: &str) -> bool {
    ActionKind::of_tool(tool) == Some(ActionKind::Command)
}

/// The skill whose SKILL.md is at `path`.
pub fn skill_at(path: &str) -> Option<String> {
    let mut parts = path.rsplit(['/', '\\']).filter(|part| !part.is_empty());
    if parts.next()? != "SKILL.md" {
        return None;
    }
    let folder = parts.next().filter(|folder| !folder.contains('*'))?;
    Some(folder.to_owned())
}

/// The skills whose SKILL.md a command prints.
pub fn skills_read(command: &str) -> Vec<String> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"(?:^|[\s"'`(/;&|])(?:cat|sed|head|tail|nl|bat|less|more|awk|type|Get-Content|read_file:)\s((?:[^;&|>\n]|2>)*)"#,
            r#"(?:^|[\s"'/\\])([^/\\\s"'*$]+)[/\\]+SKILL\.md"#,
        ]
        .map(|pattern| Regex::new(pattern).expect("a built-in pattern"))
    });
    let [reader, file] = &*PATTERNS;
    // What follows the start of a here-document is text, not commands.
    let reads = reader.captures_iter(command.split("<<").next().unwrap_or_default());
    let operands = reads
        .filter_map(|read| read.get(1))
        .map(|found| found.as_str());
    let printed = operands.filter(|operands| {
        !operands
            .split_whitespace()
            .any(|word| word.starts_with("-i"))
    });
    printed
        .flat_map(|operands| file.captures_iter(operands))
        .map(|found| found[1].to_owned())
        .collect()
}
