//! Two different skills have the same folder name.

use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// skills/deploy/SKILL.md and .claude/skills/deploy/SKILL.md, with different text
/// ```
pub const RULE: LintRule = LintRule {
    name: "duplicate-skill",
    severity: Severity::Warning,
    why: "An agent that sees both loads only one, and only the first is checked and measured here.",
    fix: "rename one of the folders",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let twins = scope
        .inventory
        .library
        .broken
        .iter()
        .filter(|broken| broken.hidden_by.is_some());
    twins
        .map(|broken| RuleViolation::from(broken.problem.clone()))
        .collect()
}
