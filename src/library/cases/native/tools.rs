//! The `tools` of a case, or of its file.

use std::path::Path;

use super::values::{items, optional, pattern, schema};
use crate::base::text::yaml::{YamlNode, YamlValue};
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::library::cases::check::CheckKind;
use crate::library::cases::resolve_inside;
use crate::library::cases::tool::{ScriptedReply, ScriptedTool, WEB_FETCH};

/// The longest name that OpenAI's APIs take.
const NAME_CHARS: usize = 64;

pub fn read(path: &Path, owner: &YamlNode) -> Result<Vec<ScriptedTool>, Diagnostic> {
    let Some(tools) = owner.get("tools") else {
        return Ok(Vec::new());
    };
    if !matches!(tools.value, YamlValue::Map(_) | YamlValue::Empty) {
        return Err(tools
            .problem(path, "`tools` maps each tool's name to its replies")
            .fix("write `tools: {mcp__server__tool: {replies: [{say: TEXT}]}}`"));
    }
    tools
        .entries()
        .iter()
        .map(|(name, fields)| tool(path, name, fields))
        .collect()
}

fn tool(path: &Path, name: &YamlNode, fields: &YamlNode) -> Result<ScriptedTool, Diagnostic> {
    let mut tool = ScriptedTool::named(name.expect_text(path, "a tool's name")?.trim());
    if tool.name != WEB_FETCH && (tool.mcp_name().is_none() || tool.name.len() > NAME_CHARS) {
        let hint = text::did_you_mean(&tool.name, [WEB_FETCH]);
        return Err(name.problem(path, format!("`{}` cannot be scripted{hint}", text::clip(&tool.name, 70))).fix(
            format!(
                "name it `WebFetch` or `mcp__server__tool`, in up to {NAME_CHARS} ASCII letters, digits, `_` and `-`"
            ),
        ));
    }
    fields.expect_keys(path, "key", &["description", "input_schema", "replies"])?;
    tool.description = optional(path, fields, "description")?.unwrap_or(tool.description);
    if let Some(node) = fields.get("input_schema") {
        let bad = |why| {
            node.problem(path, why)
                .fix("write it as `{type: object, properties: {id: {type: string}}}`")
        };
        tool.input_schema = schema(node);
        let keys = tool.input_schema.as_object_mut();
        if keys.is_none_or(|keys| *keys.entry("type").or_insert("object".into()) != "object") {
            return Err(bad("`input_schema` must describe an object".to_owned()));
        }
        CheckKind::json_schema(tool.input_schema.clone()).map_err(bad)?;
    }
    for node in items(fields, "replies") {
        if tool
            .replies
            .last()
            .is_some_and(|above| above.when.is_none())
        {
            return Err(node
                .problem(
                    path,
                    "this reply is never given, since the one above it fits every call",
                )
                .fix("give that one a `when`, or move it to the end"));
        }
        tool.replies.push(reply(path, node)?);
    }
    if tool.replies.is_empty() {
        return Err(name
            .problem(path, format!("`{}` has no replies", tool.name))
            .fix("add `replies: [{say: TEXT}]`"));
    }
    Ok(tool)
}

fn reply(path: &Path, node: &YamlNode) -> Result<ScriptedReply, Diagnostic> {
    if let Some(say) = node.text() {
        return Ok(ScriptedReply {
            when: None,
            say: say.to_owned(),
            error: false,
        });
    }
    node.expect_keys(path, "key", &["when", "say", "file", "error"])?;
    let say = match (
        node.get("say").filter(|say| !say.is_empty()),
        node.get("file"),
    ) {
        (Some(say), None) => say
            .text()
            .map_or_else(|| say.to_json().to_string(), str::to_owned),
        (None, Some(file)) => {
            let bad = |why| {
                file.problem(path, format!("the reply {why}"))
                    .fix("name a file beside or below the case file")
            };
            let base = path.parent().unwrap_or(Path::new("."));
            let source =
                resolve_inside(base, file.expect_text(path, "`file`")?.trim()).map_err(bad)?;
            text::read(&source, SizeLimit::CASES)?
        }
        _ => {
            return Err(node
                .problem(path, "a reply needs either `say` or `file`")
                .fix("write its text as `say: TEXT`, or name a file that holds it"));
        }
    };
    let error = node.get("error").map(|error| {
        error.flag().ok_or_else(|| {
            error
                .problem(path, "`error` is neither true nor false")
                .fix("write true, and put the text in `say`")
        })
    });
    let when = node
        .get("when")
        .map(|when| pattern(path, when, "when"))
        .transpose()?;
    Ok(ScriptedReply {
        when,
        say,
        error: error.transpose()?.unwrap_or(false),
    })
}
