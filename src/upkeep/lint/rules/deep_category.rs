//! A skill lies more than one category deep, or in any category under `.claude/skills`.

use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// skills/work/backend/db/migrate/SKILL.md
/// ```
pub const RULE: LintRule = LintRule {
    name: "deep-category",
    severity: Severity::Warning,
    why: "Claude Code and Gemini CLI look in no category folder, and people lose track below one level.",
    fix: "move the skill up",
    check: RuleCheck::EachSkill(|skill, _| {
        // In a tree of repositories, each `skills` folder starts a library of its own.
        let mut above = skill
            .dir
            .ancestors()
            .skip(1)
            .take_while(|dir| dir.starts_with(&skill.root));
        let top = above
            .find(|dir| dir.ends_with("skills"))
            .unwrap_or(&skill.root);
        let category = skill.dir.strip_prefix(top).ok()?.parent()?;
        let message = match category.components().count() {
            1.. if top.ends_with(".claude/skills") => {
                format!("Claude Code does not look inside {}/", category.display())
            }
            depth @ 2.. => format!("{}/ is {depth} categories deep", category.display()),
            _ => return None,
        };
        Some(RuleViolation::new(&skill.file, None, message))
    }),
};
