//! The `tools` of a case, or of its file.

use std::path::Path;

use serde_json::Value;

use super::replies;
use super::values::{optional, schema};
use crate::base::text::yaml::{YamlNode, YamlValue};
use crate::base::text::{self, Diagnostic};
use crate::library::cases::check::CheckKind;
use crate::library::cases::tool::{ScriptedTool, WEB_FETCH};

/// The longest name that Anthropic's API takes. It is shortened for those that take less.
const NAME_CHARS: usize = 128;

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
        let message = format!("`{}` cannot be scripted{hint}", text::clip(&tool.name, 70));
        return Err(name.problem(path, message).fix(format!(
            "name it `WebFetch` or `mcp__server__tool`, in up to {NAME_CHARS} ASCII letters, \
             digits, `_` and `-`; a shell's program goes under `programs`"
        )));
    }
    fields.expect_keys(path, "key", &["description", "input_schema", "replies"])?;
    if let Some(description) = optional(path, fields, "description")? {
        tool.description = description;
    }
    if let Some(node) = fields.get("input_schema") {
        tool.input_schema = input_schema(path, node)?;
    }
    tool.replies = replies::read(path, name, fields)?;
    Ok(tool)
}

fn input_schema(path: &Path, node: &YamlNode) -> Result<Value, Diagnostic> {
    let bad = |why| {
        node.problem(path, why)
            .fix("write it as `{type: object, properties: {id: {type: string}}}`")
    };
    let mut schema = schema(node);
    if let Some(keys) = schema.as_object_mut() {
        keys.entry("type").or_insert("object".into());
    }
    if schema["type"] != "object" {
        return Err(bad("`input_schema` must describe an object".to_owned()));
    }
    CheckKind::json_schema(schema.clone()).map_err(bad)?;
    Ok(schema)
}
