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
    let mut skills: Vec<_> = scope.inventory.library.listed_skills().collect();
    let used: usize = skills.iter().copied().map(length).sum();
    if used <= cap {
        return Vec::new();
    }
    let own_skills = skills.iter().filter(|skill| skill.plugin.is_none());
    let own: usize = own_skills.copied().map(length).sum();
    skills.sort_by_key(|skill| (skill.plugin.is_some(), Reverse(length(skill))));
    let named: Vec<_> = skills
        .iter()
        .take(3)
        .map(|skill| format!("{} ({})", skill.id, length(skill)))
        .collect();
    let in_plugins = if own < used {
        format!(", {} of them in plugins", used - own)
    } else {
        String::new()
    };
    let message = format!(
        "{used} characters in all{in_plugins}, over the cap of {cap}; start with {}",
        named.join(", ")
    );
    let longest = skills[0];
    let line = longest.document.line_of("description");
    vec![RuleViolation::new(&longest.file, line, message).mild_if(own <= cap)]
}

fn length(skill: &Skill) -> usize {
    skill.description_size().chars
}
