//! The listed descriptions together are over their cap.

use std::cmp::Reverse;

use crate::library::Skill;
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// 13 skills of 340 characters each: 4,420
/// ```
pub const RULE: LintRule = LintRule {
    name: "skill-descriptions-over-budget",
    severity: Severity::Error,
    why: "Every turn pays for the whole list, and an agent cuts a list that is too long.",
    fix: "shorten the longest, or find the skills to drop with `skillsift run`",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let cap = scope.caps.skill_descriptions;
    let used: usize = scope.skills().map(Skill::chars_per_turn).sum();
    if used <= cap {
        return Vec::new();
    }
    let own: usize = scope
        .skills()
        .filter(|skill| skill.plugin.is_none())
        .map(Skill::chars_per_turn)
        .sum();
    let mut longest: Vec<_> = scope.skills().collect();
    longest.sort_by_key(|skill| (skill.plugin.is_some(), Reverse(skill.chars_per_turn())));
    let named: Vec<_> = longest
        .iter()
        .take(3)
        .map(|skill| format!("{} ({})", skill.id, skill.chars_per_turn()))
        .collect();
    let plugins = if own < used {
        format!(", {} of them in plugins", used - own)
    } else {
        String::new()
    };
    let message = format!(
        "{used} characters in all{plugins}, over the cap of {cap}; start with {}",
        named.join(", ")
    );
    vec![
        RuleViolation::new(
            &longest[0].file,
            longest[0].document.line_of("description"),
            message,
        )
        .mild_if(own <= cap),
    ]
}
