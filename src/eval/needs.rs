//! The tools that a skill declares or mentions, and whether its cases script them.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;

use crate::library::Skill;
use crate::library::cases::Suite;

/// An MCP tool, a whole MCP server, or a web tool.
static TOOL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)(?:mcp__[A-Za-z0-9][A-Za-z0-9_-]*|Web(?:Fetch|Search)(?-u:\b))")
        .expect("a built-in pattern")
});

/// A skill may speak of its server in prose, and name no tool in full.
static SERVER_IN_PROSE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)(?i-u:requires?|us(?:e|ing)|via|through) [^.\n]{0,40}(?-u:\bMCP\b)")
        .expect("a built-in pattern")
});
const ANY_MCP_TOOL: &str = "mcp__*";

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolNeed {
    pub name: String,
    /// Whether some should-trigger case scripts it.
    pub met: bool,
    /// `allowed-tools` or an imported suite lists it. A mere mention may be a ban or an example, so it is only
    /// warned of.
    #[serde(skip)]
    declared: bool,
}

/// Sorted by name.
pub fn of(skill: &Skill, suite: &Suite) -> Vec<ToolNeed> {
    let allowed = skill.document.list("allowed-tools").join(" ");
    let mut declared = BTreeSet::from_iter(tools_in(&allowed));
    declared.extend(suite.needs.iter().map(String::as_str));

    let mut names = declared.clone();
    names.extend(tools_in(&skill.document.body));
    let names_a_server = names.iter().any(|name| name.starts_with("mcp__"));
    if !names_a_server && SERVER_IN_PROSE.is_match(&skill.source) {
        names.insert(ANY_MCP_TOOL);
    }

    let scripted = || suite.should_trigger.iter().flat_map(|case| &case.tools);
    let need = |name: &str| ToolNeed {
        name: name.to_owned(),
        met: scripted().any(|tool| serves(&tool.name, name)),
        declared: declared.contains(name),
    };
    names.into_iter().map(need).collect()
}

/// The needs that may be blamed for a skill's failures.
pub fn declared_and_unmet(needs: &[ToolNeed]) -> Vec<String> {
    let blamable = needs.iter().filter(|need| need.declared && !need.met);
    blamable.map(|need| need.name.clone()).collect()
}

fn tools_in(text: &str) -> impl Iterator<Item = &str> {
    TOOL.find_iter(text)
        .map(|name| name.as_str().trim_end_matches(['_', '-']))
}

/// A need may name a server or the start of a tool's name, and a plugin puts its own name before its server's.
fn serves(tool: &str, need: &str) -> bool {
    if need == ANY_MCP_TOOL {
        return tool.starts_with("mcp__");
    }
    let tool = tool.trim_start_matches("mcp_");
    let need = need.trim_start_matches("mcp_");
    let holds = |name: &str, part: &str| format!("{name}_").contains(&format!("{part}_"));
    holds(tool, need) || need.starts_with("_plugin_") && need.ends_with(tool)
}

/// Names what is unmet, with what would meet it. It is only a warning, since a skill may do without.
pub fn warning(skill: &str, needs: &[ToolNeed]) -> Option<String> {
    let unmet = Vec::from_iter(
        needs
            .iter()
            .filter(|need| !need.met)
            .map(|need| need.name.as_str()),
    );
    if unmet.is_empty() {
        return None;
    }
    let mut fixes = Vec::new();
    if unmet.iter().any(|name| *name != "WebSearch") {
        fixes.push("script each one's replies under `tools:` in its cases");
    }
    if unmet.contains(&"WebSearch") {
        fixes.push("WebSearch cannot be scripted, so give what it would find in `files:`");
    }
    let names = crate::base::text::clip(&unmet.join(", "), 400);
    Some(format!(
        "`{skill}` may need tools that its trials lack: {names}\n fix: {}",
        fixes.join("; ")
    ))
}
