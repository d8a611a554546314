//! A skill's `name` is missing, or is not its folder's.

use unicode_normalization::UnicodeNormalization;

use crate::base::text;
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// skills/deploy/SKILL.md:  name: ship-it
/// ```
pub const RULE: LintRule = LintRule {
    name: "name-mismatch",
    severity: Severity::Warning,
    why: "The spec wants them equal: Claude Code goes by the folder, and the other agents by `name`.",
    fix: "set `name` to the folder's name, or rename the folder",
    check: RuleCheck::EachSkill(|skill, _| {
        skill.document.header_line?;
        let folder = skill.id.rsplit(':').next()?;
        let message = match skill.name() {
            None => "there is no `name`, so Gemini CLI and opencode drop the skill".to_owned(),
            Some(name) if name.nfkc().eq(folder.nfkc()) => return None,
            Some(name) => format!(
                "the name is `{}` and the folder `{folder}`",
                text::clip(name, 64)
            ),
        };
        Some(RuleViolation::in_skill(skill, "name", message))
    }),
};
