//! An agent file that Claude Code does not load, or loads in place of another.

use std::collections::HashMap;

use crate::base::text;
use crate::library::AgentFile;
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// ---
/// description: Reviews diffs.
/// ---
/// ```
pub const RULE: LintRule = LintRule {
    name: "invalid-agent",
    severity: Severity::Error,
    why: "Claude Code skips such a file without a word.",
    fix: "give each agent a `description`, and a `name` of its own with no `:` or leading `-`",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let mut first = HashMap::new();
    let violations = scope.inventory.agents.iter().filter_map(|agent| {
        let document = &agent.document;
        let message = if document.header_line.is_none() {
            // Frontmatter that is there but broken has a rule of its own.
            if document.sloppy.is_some() {
                return None;
            }
            let hit = RuleViolation::new(&agent.file, None, "it has no frontmatter, so it is no agent")
                .fix("add some, or move the file out of `agents/`");
            return Some(hit.mild_if(true));
        } else if is_in_plugin(agent) && document.text("description").is_none() {
            let message = "there is no `description`: a plugin's agent still loads, but nothing says when to call it";
            return Some(RuleViolation::new(&agent.file, None, message).mild_if(true));
        } else if document.text("name").is_none() && !is_in_plugin(agent) {
            "there is no `name`".to_owned()
        } else if document.text("description").is_none() {
            "there is no `description`".to_owned()
        } else if agent.name.starts_with('-') {
            format!("the name `{}` starts with `-`", agent.name)
        } else if agent.name.contains(':') {
            format!("the name `{}` holds `:`", agent.name)
        } else {
            let other = first.insert((&agent.root, &agent.name), &agent.file)?;
            format!("{} has the name `{}` too", text::shown(other), agent.name)
        };
        Some(RuleViolation::new(&agent.file, document.line_of("name"), message))
    });
    violations.collect()
}

/// Installed or not. Such an agent goes by its file's name if it has no other.
fn is_in_plugin(agent: &AgentFile) -> bool {
    agent.plugin.is_some()
        || agent
            .root
            .with_file_name(".claude-plugin")
            .join("plugin.json")
            .exists()
}
