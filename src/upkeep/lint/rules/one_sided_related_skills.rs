//! A skill names another in `related_skills` that does not name it back, or does not exist.

use crate::upkeep::lint::fields::{related_field, related_skills};
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// deploy:    related_skills: [rollback]
/// rollback:  related_skills: []
/// ```
pub const RULE: LintRule = LintRule {
    name: "one-sided-related-skills",
    severity: Severity::Warning,
    why: "An agent that starts from the other skill never learns of this one.",
    fix: "add the link on the other side, or remove this one",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let library = &scope.inventory.library;
    let mut violations = Vec::new();
    for skill in scope.skills() {
        for name in related_skills(skill) {
            let names_back =
                |back: &String| *back == skill.id || Some(back.as_str()) == skill.name();
            let message = match library.get(&name) {
                Some(other)
                    if other.plugin.is_some() || related_skills(other).iter().any(names_back) =>
                {
                    continue;
                }
                Some(other) => format!("`{}` does not name `{}` back", other.id, skill.id),
                // It was checked alone, without its library.
                None if skill.dir == skill.root => continue,
                None => format!("no skill is named `{name}`"),
            };
            violations.push(RuleViolation::new(
                &skill.file,
                related_field(skill).map(|list| list.line),
                message,
            ));
        }
    }
    violations
}
