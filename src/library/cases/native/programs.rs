//! The `programs` of a case, or of its file.

use std::path::Path;

use super::replies;
use crate::base::text::yaml::{YamlNode, YamlValue};
use crate::base::text::{self, Diagnostic};
use crate::library::cases::program::{ScriptedProgram, is_program_name, is_shell_builtin};
use crate::library::cases::tool::WEB_FETCH;

/// The trial's own commands run in one of these.
const SHELLS: [&str; 2] = ["sh", "bash"];

pub fn read(path: &Path, owner: &YamlNode) -> Result<Vec<ScriptedProgram>, Diagnostic> {
    let Some(node) = owner.get("programs") else {
        return Ok(Vec::new());
    };
    if !matches!(node.value, YamlValue::Map(_) | YamlValue::Empty) {
        return Err(node
            .problem(path, "`programs` maps each program's name to its replies")
            .fix("write `programs: {gh: {replies: [{say: TEXT}]}}`"));
    }
    let mut programs = Vec::new();
    for (key, fields) in node.entries() {
        let name = name(path, key)?;
        if !matches!(fields.value, YamlValue::Map(_) | YamlValue::Empty) {
            return Err(fields
                .problem(path, format!("`{name}` must list these under `replies`"))
                .fix(format!("write `{name}: {{replies: [{{say: TEXT}}]}}`")));
        }
        fields.expect_keys(path, "key", &["replies"])?;
        let replies = replies::read(path, key, fields)?;
        programs.push(ScriptedProgram { name, replies });
    }
    Ok(programs)
}

fn name(path: &Path, key: &YamlNode) -> Result<String, Diagnostic> {
    let name = key.expect_text(path, "a program's name")?.trim();
    let refuse = |why: &str, fix: &str| {
        let message = format!("`{}` {why}", text::clip(name, 70));
        Err(key.problem(path, message).fix(fix))
    };
    if name == WEB_FETCH || name.starts_with("mcp__") {
        return refuse("is a tool, and not a program", "move it under `tools`");
    }
    if is_shell_builtin(name) || SHELLS.contains(&name) {
        return refuse(
            "is part of the shell, so it cannot be scripted",
            "script the program that the shell would call",
        );
    }
    if name.contains(char::is_whitespace) {
        return refuse(
            "is more than a program's name",
            "give the name alone, and match its arguments with a reply's `when`",
        );
    }
    if !is_program_name(name) {
        return refuse(
            "cannot name a program",
            "give a name such as `gh`, with no folder, in up to 64 ASCII letters, digits and `._+-`",
        );
    }
    Ok(name.to_owned())
}
