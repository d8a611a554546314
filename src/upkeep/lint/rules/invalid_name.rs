//! A skill's `name` is not one that the Agent Skills spec allows.

use unicode_normalization::UnicodeNormalization;

use crate::base::text;
use crate::upkeep::lint::caps::is_hermes;
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// name: Deploy To Prod
/// ```
pub const RULE: LintRule = LintRule {
    name: "invalid-name",
    severity: Severity::Error,
    why: "The spec's validator and the upload APIs refuse it.",
    fix: "use up to 64 lower-case letters and digits, with single hyphens between words",
    check: RuleCheck::EachSkill(|skill, scope| {
        // As the spec's own validator does, which makes Hangul valid.
        let name: String = skill.name()?.nfkc().collect();
        let allowed = |c: char| {
            c.is_alphanumeric() || c == '-' || "._".contains(c) && is_hermes(skill, scope.settings)
        };
        let fault = if name.chars().count() > 64 {
            "is over 64 characters".to_owned()
        } else if name != name.to_lowercase() {
            "has capitals".to_owned()
        } else if let Some(c) = name.chars().find(|c| !allowed(*c)) {
            format!("holds {c:?}")
        } else if name.split('-').any(str::is_empty) {
            "has a leading, trailing or double hyphen".to_owned()
        } else {
            return None;
        };
        Some(RuleViolation::in_skill(
            skill,
            "name",
            format!("`{}` {fault}", text::clip(&name, 40)),
        ))
    }),
};
