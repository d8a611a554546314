//! A skill's description, with its `when_to_use`, is over its cap.

use crate::base::text;
use crate::upkeep::lint::fields::is_manual;
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// description: Use when … (and then forty trigger phrases)
/// ```
pub const RULE: LintRule = LintRule {
    name: "skill-description-too-long",
    severity: Severity::Error,
    why: "A description is paid for on every turn, whether or not the skill is used.",
    fix: "say only what it does and when, and move the rest to the body",
    check: RuleCheck::EachSkill(|skill, scope| {
        let used = text::chars(&skill.description);
        let cap = scope.caps.description_of(skill, scope.settings);
        if used <= cap || is_manual(skill) {
            return None;
        }
        let message = format!("{used} characters, over the cap of {cap}");
        Some(RuleViolation::in_skill(skill, "description", message))
    }),
};
