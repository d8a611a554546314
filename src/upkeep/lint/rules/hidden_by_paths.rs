//! A skill has `paths:`, which keeps it off Claude Code's list at the start of a session.

use crate::base::text;
use crate::upkeep::lint::fields::is_manual;
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// paths: ["**/*.go"]     ("write me a Go server" finds no skill)
/// ```
pub const RULE: LintRule = LintRule {
    name: "hidden-by-paths",
    severity: Severity::Warning,
    why: "Until the agent touches a matching file, no request can trigger the skill.",
    fix: "remove `paths`, unless the skill only matters once such a file is open",
    check: RuleCheck::EachSkill(|skill, _| {
        if skill.is_listed_where_installed() || is_manual(skill) {
            return None;
        }
        let paths = text::clip(&skill.document.list("paths").join(", "), 60);
        let message = format!("listed only after a file matches {paths}");
        Some(RuleViolation::in_skill(skill, "paths", message))
    }),
};
