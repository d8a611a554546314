//! An agent that reviews, verifies or grades has a tool that writes files.

use crate::upkeep::lint::fields::{WRITING, first_held, inherits_tools};
use crate::upkeep::lint::role;
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// name: code-reviewer
/// tools: Read, Edit
/// ```
pub const RULE: LintRule = LintRule {
    name: "judge-can-write",
    severity: Severity::Warning,
    why: "A judge that can edit can make the work pass instead of reporting on it.",
    fix: "list its `tools` without Write and Edit, and have it return its findings",
    check: RuleCheck::EachAgent(|agent, _| {
        let tool = first_held(agent, WRITING)?;
        if !role::judges(&agent.name, &agent.description) {
            return None;
        }
        let how = if inherits_tools(agent) {
            "inherits"
        } else {
            "has"
        };
        Some(RuleViolation::in_agent(
            agent,
            "tools",
            format!("`{}` judges, and {how} {tool}", agent.name),
        ))
    }),
};
