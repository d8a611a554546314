//! Two listed descriptions share most of their words.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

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
const FILLER: &[&str] = &[
    "a",
    "an",
    "the",
    "and",
    "or",
    "of",
    "to",
    "in",
    "on",
    "for",
    "with",
    "from",
    "by",
    "is",
    "are",
    "be",
    "it",
    "this",
    "that",
    "use",
    "used",
    "when",
    "user",
    "asks",
    "asked",
    "wants",
    "needs",
    "skill",
    "also",
    "should",
    "you",
    "any",
    "때",
    "사용",
    "사용한다",
    "사용하세요",
    "사용합니다",
    "사용자가",
];

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let skills: Vec<_> = scope.skills().filter(|skill| skill.is_listed()).collect();
    let stemmer = Stemmer::create(Algorithm::English);
    let mut holders = FxHashMap::<String, Vec<usize>>::default();
    let mut sizes = Vec::new();
    let mut violations = Vec::new();
    for (at, skill) in skills.iter().enumerate() {
        let terms = terms(&skill.description, &stemmer);
        sizes.push(terms.len());
        let mut shared = vec![0; at];
        for term in terms {
            let holders = holders.entry(term).or_default();
            for other in holders.iter() {
                shared[*other] += 1;
            }
            holders.push(at);
        }
        let likeness = |(other, shared): (usize, usize)| {
            (
                other,
                shared as f64 / (sizes[at] + sizes[other] - shared).max(1) as f64,
            )
        };
        let nearest = shared
            .into_iter()
            .enumerate()
            .map(likeness)
            .max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((other, likeness)) = nearest.filter(|(_, likeness)| *likeness >= ALIKE) {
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

/// The distinct stems. A Korean word is cut to two syllables, which drops its particles and endings.
fn terms(description: &str, stemmer: &Stemmer) -> Vec<String> {
    let text = description.to_lowercase();
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !FILLER.contains(word));
    let stem = |word: &str| match word.starts_with(|c| ('가'..='힣').contains(&c)) {
        true => word.chars().take(2).collect(),
        false => stemmer.stem(word).into_owned(),
    };
    let mut terms: Vec<String> = words.map(stem).collect();
    terms.sort_unstable();
    terms.dedup();
    terms
}
