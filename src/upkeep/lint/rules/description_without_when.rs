//! A description says what the skill is, and never when to use it.

use crate::upkeep::lint::caps::is_hermes;
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// description: Our release checklist.
/// ```
pub const RULE: LintRule = LintRule {
    name: "description-without-when",
    severity: Severity::Warning,
    why: "The description is all that the model sees when it decides to load a skill.",
    fix: "add a sentence that starts “Use when …”",
    check: RuleCheck::EachSkill(|skill, scope| {
        let has = |key| skill.document.text(key).is_some();
        // Hermes's 60 characters leave no room for it, and `paths` says when.
        let is_silent = has("description")
            && !has("when_to_use")
            && skill.is_listed()
            && !says_when(&skill.description);
        if !is_silent || is_hermes(skill, scope.settings) {
            return None;
        }
        let message = "it never says when to use the skill";
        Some(RuleViolation::in_skill(skill, "description", message))
    }),
};

const WORDS: &[&str] = &[
    "when", "whenever", "if", "before", "after", "during", "while", "once", "upon", "anytime",
];
const PHRASES: &[&str] = &[
    "use for",
    "use to ",
    "use on ",
    "use this",
    "use it ",
    "used for",
    "used to ",
    "use proactively",
    "useful for",
    "trigger",
    "any time",
    "every time",
    "each time",
    "for questions",
    "for requests",
    "for any",
    "invoke for",
    // Korean, then Japanese and Chinese.
    "때",
    "경우",
    "상황",
    " 시 ",
    " 시,",
    " 시에",
    "시 사용",
    "에 사용",
    "전에",
    "후에",
    "하면",
    "으면",
    "요청",
    "물어",
    "트리거",
    "とき",
    "場合",
    "際に",
    "時",
    "时",
    "适用",
    "用于",
];

fn says_when(description: &str) -> bool {
    let text = description.to_lowercase();
    text.split(|c: char| !c.is_alphabetic())
        .any(|word| WORDS.contains(&word))
        || PHRASES.iter().any(|phrase| text.contains(phrase))
}
