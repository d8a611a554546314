//! A skill, an agent or a memory doc that cannot be read at all.

use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// skills/deploy/skill.md     (the name must be SKILL.md)
/// ```
pub const RULE: LintRule = LintRule {
    name: "unreadable",
    severity: Severity::Error,
    why: "No agent can load what it cannot read.",
    fix: "repair the file, or move it out of the library",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let skills = scope
        .inventory
        .library
        .broken
        .iter()
        .filter(|broken| broken.hidden_by.is_none())
        .map(|broken| &broken.problem);
    skills
        .chain(&scope.inventory.unreadable)
        .cloned()
        .map(RuleViolation::from)
        .collect()
}
