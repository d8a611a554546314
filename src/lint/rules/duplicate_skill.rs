//! Two different skills have the same folder name.

use crate::lint::{Hit, Rule, Scope, Severity};

/// ```text
/// skills/deploy/SKILL.md and .claude/skills/deploy/SKILL.md, with different text
/// ```
pub const RULE: Rule = Rule {
    name: "duplicate-skill",
    severity: Severity::Warning,
    why: "An agent that sees both loads only one, and only the first is checked and measured here.",
    fix: "rename one of the folders",
    check,
};

fn check(scope: &Scope) -> Vec<Hit> {
    let twins = scope.inventory.library.broken.iter().filter(|broken| broken.hidden_by.is_some());
    twins.map(|broken| Hit::from(broken.problem.clone())).collect()
}
