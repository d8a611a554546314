//! `PreToolUse`: puts a tool call before the guard.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::event::HookEvent;
use crate::base::config::Settings;
use crate::hooks::guard::{Guard, GuardedCall, Objection};

pub const TOOLS: &str = "Bash|PowerShell|Monitor|Write|Edit|MultiEdit|NotebookEdit";

pub fn decide(
    event: &HookEvent,
    settings: &Settings,
    warnings: &mut Vec<String>,
) -> Result<Option<String>> {
    let input = &event.fields["tool_input"];
    let field = |key: &str| {
        input[key]
            .as_str()
            .with_context(|| format!("the event has no `tool_input.{key}`"))
    };
    let (line, text, replaced);
    let call = match event
        .text("tool_name")
        .context("the event has no `tool_name`")?
    {
        "Bash" => GuardedCall::Shell(field("command")?),
        "Monitor" => GuardedCall::Shell(field("command").unwrap_or_default()),
        "PowerShell" => {
            // Near enough to Bash for plain commands, once its separator and its escape are swapped.
            line = field("command")?.replace('\\', "/").replace('`', "\\");
            GuardedCall::Shell(&line)
        }
        "Write" | "Edit" | "MultiEdit" | "NotebookEdit" => {
            text = texts(input, &["content", "new_string", "new_source"]);
            replaced = texts(input, &["old_string"]);
            let path = field("notebook_path").or_else(|_| field("file_path"))?;
            GuardedCall::Write {
                path,
                text: &text,
                replaced: &replaced,
            }
        }
        _ => return Ok(None),
    };
    let (guard, problems) = Guard::load(
        settings,
        &[&event.cwd, &event.project],
        event.text("agent_type"),
    );
    warnings.extend(problems.iter().map(ToString::to_string));
    match guard.judge(&call, &event.cwd) {
        Ok(()) => Ok(None),
        Err(Objection::Block {
            rule,
            reason,
            instead,
        }) => Ok(Some(format!(
            "Blocked by skillsift ({rule}): {reason}.\nInstead: {}.",
            instead.trim_end_matches('.')
        ))),
        Err(Objection::TooComplex) => {
            bail!(
                "the command is over a limit: 4 MiB, 64 levels of nesting, or the work of 64 MiB once expanded"
            )
        }
    }
}

/// The values of `keys` in the input and in each of its edits.
fn texts(input: &Value, keys: &[&str]) -> String {
    let edits = std::iter::once(input).chain(input["edits"].as_array().into_iter().flatten());
    edits
        .flat_map(|edit| keys.iter().filter_map(|key| edit[key].as_str()))
        .collect::<Vec<_>>()
        .join("\n")
}
