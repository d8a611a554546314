//! A skill's body has more lines than the spec advises.

use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// 700 lines, of which 500 are an API table
/// ```
pub const RULE: LintRule = LintRule {
    name: "long-body",
    severity: Severity::Warning,
    why: "The whole body is loaded whenever the skill is, and stays in the conversation.",
    fix: "move what is only looked up to `references/`, or a procedure to an agent with `skillsift split`",
    check: RuleCheck::EachSkill(|skill, scope| {
        let lines = skill.document.body.trim().lines().count();
        let advised = scope.caps.body_lines;
        if lines <= advised {
            return None;
        }
        let message = format!("{lines} lines, where {advised} are advised at most");
        let line = Some(skill.document.body_line);
        Some(RuleViolation::new(&skill.file, line, message))
    }),
};
