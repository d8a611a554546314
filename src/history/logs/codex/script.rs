//! The calls inside a script of Codex's `exec` tool, through which current models do all their work.

use std::sync::LazyLock;

use regex::Regex;

/// A JavaScript string, after the key `cmd` if it has that, or else a call of an MCP server's tool.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let key = r#"(?<key>(?:\bcmd|"cmd"|'cmd')\s*:\s*)?"#;
    let string = r#"(?<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`)"#;
    let tool = r"\btools\.(?<tool>mcp__\w+)";
    Regex::new(&format!("(?s){key}{string}|{tool}")).expect("a built-in pattern")
});

pub struct ScriptedCall {
    pub tool: String,
    /// Its command or its patch.
    pub input: String,
}

/// Those that the script spells out. A command that it puts together is known only once it has run.
pub fn calls(script: &str) -> Vec<ScriptedCall> {
    let mut calls = Vec::new();
    for piece in PIECE.captures_iter(script) {
        let input = piece.name("string").map(|it| unescaped(it.as_str()));
        let input = input.unwrap_or_default();
        let tool = if let Some(tool) = piece.name("tool") {
            tool.as_str()
        } else if piece.name("key").is_some() {
            "exec_command"
        } else if input.trim_start().starts_with("*** Begin Patch") {
            "apply_patch"
        } else {
            continue;
        };
        let tool = tool.to_owned();
        calls.push(ScriptedCall { tool, input });
    }
    calls
}

/// What a string literal holds.
fn unescaped(literal: &str) -> String {
    let mut text = String::new();
    let mut chars = literal[1..literal.len() - 1].chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
            continue;
        }
        match chars.next() {
            Some('n') => text.push('\n'),
            Some('t') => text.push('\t'),
            other => text.extend(other),
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_patches_and_outside_tools_are_found_however_they_are_quoted() {
        let script = r#"
            const patch = "*** Begin Patch\n*** Update File: a.md";
            await Promise.all([
                tools.exec_command({workdir: "/p", "cmd": "git commit -m \"cmd: 'x'\""}),
                tools.exec_command({cmd: `make`}),
                tools.mcp__linear__save({title: 'tools.mcp__no'}),
            ]);"#;
        let found: Vec<String> = calls(script)
            .iter()
            .map(|call| format!("{} {}", call.tool, call.input))
            .collect();
        let expected = [
            "apply_patch *** Begin Patch\n*** Update File: a.md",
            "exec_command git commit -m \"cmd: 'x'\"",
            "exec_command make",
            "mcp__linear__save ",
        ];
        assert_eq!(found, expected);
    }
}
