//! Tells which skills a tool call loads by reading their SKILL.md, and whose other files it uses.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::action::{self, ActionKind};
use crate::base::text;

/// The programs that print a file.
const PRINTERS: &str = "cat|sed|head|tail|nl|bat|less|more|awk|type|Get-Content|read_file:";

/// For a call to a file reader or a shell. Searching, listing or writing a SKILL.md is not a load.
pub fn skills_read_by(tool: &str, arguments: &Value) -> Vec<String> {
    if is_shell(tool) {
        return skills_read(action::target(arguments).unwrap_or_default());
    }
    if !is_file_reader(tool) {
        return Vec::new();
    }
    paths_in(arguments).filter_map(skill_at).collect()
}

/// The folders of the skills whose scripts or other files a call runs or reads. That is no load, but it
/// shows a skill to be in use.
pub fn skills_used_by(tool: &str, arguments: impl FnOnce() -> Value) -> Vec<String> {
    if is_file_reader(tool) {
        return paths_in(&arguments()).flat_map(skills_holding).collect();
    }
    if !is_shell(tool) {
        return Vec::new();
    }
    let arguments = arguments();
    let mut skills = Vec::new();
    if let Some(folder) = arguments["workdir"].as_str() {
        skills.extend(skills_holding(&format!("{folder}/")));
    }
    let line = before_documents(action::target(&arguments).unwrap_or_default());
    for command in line.split([';', '&', '|', '\n', '(']) {
        let program = command.split_whitespace().next().unwrap_or_default();
        // Later commands can reach the folder without spelling its path.
        let names_a_folder = ["cd", "pushd", "export"].contains(&program) || program.contains('=');
        let reads = program == "source" || PRINTERS.split('|').any(|known| known == program);
        if action::only_looks(program) && !reads && !names_a_folder {
            continue;
        }
        for word in command.split([' ', '\t', '"', '\'', ')']) {
            if names_a_folder {
                skills.extend(skills_holding(&format!("{word}/")));
            } else {
                skills.extend(skills_holding(word));
            }
        }
    }
    skills
}

/// The folders that may be the skill which holds a file other than its SKILL.md. There are two, since
/// the first below `skills` may be a category.
fn skills_holding(path: &str) -> Vec<String> {
    let mut parts = Vec::from_iter(path.split(['/', '\\']));
    if parts.pop() == Some("SKILL.md") {
        return Vec::new();
    }
    let Some(at) = parts.iter().rposition(|part| *part == "skills") else {
        return Vec::new();
    };
    let folders = parts[at + 1..].iter().filter(|part| !part.is_empty());
    folders.take(2).map(|folder| text::nfc(folder)).collect()
}

fn is_file_reader(tool: &str) -> bool {
    tool.to_ascii_lowercase().contains("read")
}

fn paths_in(arguments: &Value) -> impl Iterator<Item = &str> {
    let keys = ["file_path", "absolute_path", "path", "paths", "include"];
    let given = keys.into_iter().filter_map(|key| arguments.get(key));
    let paths = given.flat_map(|value| match value {
        Value::Array(paths) => paths.as_slice(),
        path => std::slice::from_ref(path),
    });
    paths.filter_map(Value::as_str)
}

/// What follows the start of a here-document is text, not commands.
fn before_documents(line: &str) -> &str {
    line.split("<<").next().unwrap_or_default()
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
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let start = r#"(?:^|[\s"'`(/;&|])"#;
        [
            format!(r"{start}(?:{PRINTERS})\s((?:[^;&|>\n]|2>)*)"),
            r#"(?:^|[\s"'/\\])([^/\\\s"'*$]+)[/\\]+SKILL\.md|(?:^|[\s"'])SKILL\.md"#.to_owned(),
            format!(r"{start}(?:cd|pushd)\s+([^;&|\n]+)"),
        ]
        .map(|pattern| Regex::new(&pattern).expect("a built-in pattern"))
    });
    let [reader, file, move_to] = &*PATTERNS;
    let line = before_documents(command);
    let here = |at: usize| {
        let moved = move_to.captures_iter(&line[..at]).last()?;
        let folder = moved[1].trim().trim_matches(['"', '\'']);
        skill_at(&format!("{folder}/SKILL.md")).filter(|name| !name.starts_with(['.', '$']))
    };
    let mut skills = Vec::new();
    for operands in reader.captures_iter(line).filter_map(|read| read.get(1)) {
        let mut words = operands.as_str().split_whitespace();
        if words.any(|word| word.starts_with("-i")) {
            continue;
        }
        for found in file.captures_iter(operands.as_str()) {
            match found.get(1).map(|folder| folder.as_str()) {
                None | Some(".") => skills.extend(here(operands.start())),
                Some(folder) => skills.push(folder.to_owned()),
            }
        }
    }
    skills
}
