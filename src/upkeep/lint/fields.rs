//! What a skill's or an agent's frontmatter means.

use crate::base::text::yaml::YamlNode;
use crate::library::{AgentFile, Skill};

/// A skill that only a person can start, so that the model never sees its description.
pub fn is_manual(skill: &Skill) -> bool {
    skill.document.flag("disable-model-invocation") == Some(true)
}

/// The list in `metadata.hermes`, else in `metadata`, else at the top.
pub fn related_field(skill: &Skill) -> Option<&YamlNode> {
    let top = &skill.document.fields;
    let metadata = top.get("metadata");
    [
        metadata.and_then(|map| map.get("hermes")),
        metadata,
        Some(top),
    ]
    .into_iter()
    .flatten()
    .find_map(|map| map.get("related_skills"))
}

pub fn related_skills(skill: &Skill) -> Vec<String> {
    let field = related_field(skill);
    field.map(YamlNode::names).unwrap_or_default()
}

/// The names in a list of tools, without their `(…)` arguments.
pub fn tool_names(field: Option<&YamlNode>) -> Vec<&str> {
    let texts = field
        .into_iter()
        .flat_map(YamlNode::items)
        .filter_map(YamlNode::text);
    let outside = texts
        .flat_map(|text| text.split(')'))
        .filter_map(|part| part.split('(').next());
    outside
        .flat_map(|part| part.split([',', ' ', '\n']))
        .filter(|name| !name.is_empty())
        .collect()
}

pub const WRITING: &[&str] = &[
    "Write",
    "Edit",
    "MultiEdit",
    "NotebookEdit",
    "write_file",
    "replace",
];
pub const RUNNING: &[&str] = &["Bash", "PowerShell", "run_shell_command"];
pub const BROWSING: &[&str] = &["WebFetch", "WebSearch", "web_fetch", "google_web_search"];

/// Whether it lists no tools, or `*`, and so has them all.
pub fn inherits_tools(agent: &AgentFile) -> bool {
    agent
        .document
        .fields
        .get("tools")
        .is_none_or(|tools| tools.is_empty() || tool_names(Some(tools)).contains(&"*"))
}

/// The first of `tools` that the agent has.
pub fn first_held(agent: &AgentFile, tools: &[&'static str]) -> Option<&'static str> {
    let names = |key| tool_names(agent.document.fields.get(key));
    let denied = names("disallowedTools");
    let listed = names("tools");
    // Whoever denies Write and Edit does not mean to leave their rarer twins.
    let inherited =
        |tool: &str| inherits_tools(agent) && tools.iter().take(2).any(|usual| *usual == tool);
    tools
        .iter()
        .copied()
        .find(|tool| !denied.contains(tool) && (listed.contains(tool) || inherited(tool)))
}
