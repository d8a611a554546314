//! An agent has no `tools`.

use crate::upkeep::lint::fields::inherits_tools;
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// name: searcher
/// model: haiku
/// ```
pub const RULE: LintRule = LintRule {
    name: "agent-without-tools",
    severity: Severity::Warning,
    why: "It gets every tool, so it can read the web, write and run, and pays for each definition.",
    fix: "list the tools that it needs, such as `tools: Read, Grep, Glob`",
    check: RuleCheck::EachAgent(|agent, _| {
        if !inherits_tools(agent) {
            return None;
        }
        let message = format!("`{}` lists no `tools`", agent.name);
        Some(RuleViolation::in_agent(agent, "tools", message))
    }),
};
