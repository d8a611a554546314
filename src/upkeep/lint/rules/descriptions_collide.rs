//! Two listed descriptions share most of their words.

use rustc_hash::FxHashMap;

use crate::base::text::language;
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// description: Use when writing a commit message for staged changes.
/// description: Use when the user wants commit messages written for staged changes.
/// ```
pub const RULE: LintRule = LintRule {
    name: "descriptions-collide",
    severity: Severity::Warning,
    why: "The model cannot tell which to load, so one misfires or the other is never used.",
    fix: "say in each what sets it apart, or merge the two skills",
    check: RuleCheck::Whole(check),
};

/// Shared terms, as a part of all the terms of the two. Unlike `similar`, this does not weigh a term
/// by its rarity, so a finding about two skills cannot come or go with a third.
const ALIKE: f64 = 0.6;
/// How descriptions say when to load a skill, whatever its subject.
const BOILERPLATE: &str =
    "use used user asks asked wants needs skill 때 사용 사용한다 사용하세요 사용합니다 사용자가";

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let skills: Vec<_> = scope.skills().filter(|skill| skill.is_listed()).collect();
    let mut holders = FxHashMap::<String, Vec<usize>>::default();
    let mut sizes = Vec::new();
    let mut violations = Vec::new();
    for (at, skill) in skills.iter().enumerate() {
        let terms = terms(&skill.description);
        sizes.push(terms.len());
        let mut shared = vec![0_usize; at];
        for term in terms {
            let holders = holders.entry(term).or_default();
            for other in holders.iter() {
                shared[*other] += 1;
            }
            holders.push(at);
        }
        let likeness_to = |other: usize| {
            let all_terms = sizes[at] + sizes[other] - shared[other];
            shared[other] as f64 / all_terms.max(1) as f64
        };
        let nearest = (0..at).max_by(|&a, &b| likeness_to(a).total_cmp(&likeness_to(b)));
        let Some(other) = nearest else {
            continue;
        };
        let likeness = likeness_to(other);
        if likeness >= ALIKE {
            let message = format!(
                "`{}` and `{}` share {:.0}% of their words",
                skills[other].id,
                skill.id,
                likeness * 100.0
            );
            violations.push(RuleViolation::in_skill(skill, "description", message));
        }
    }
    violations
}

/// The distinct stems of the words that say what a description is about.
fn terms(description: &str) -> Vec<String> {
    let text = description.to_lowercase();
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !is_filler(word));
    let mut terms: Vec<String> = words.map(root).collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}

fn is_filler(word: &str) -> bool {
    language::is_stop_word(word) || BOILERPLATE.split(' ').any(|listed| listed == word)
}

/// A Korean word is cut to two syllables, which drops its particles and endings.
fn root(word: &str) -> String {
    if word.starts_with(|c| ('가'..='힣').contains(&c)) {
        word.chars().take(2).collect()
    } else {
        language::stem(word)
    }
}
