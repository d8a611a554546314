//! A case file is named for no skill.

use crate::base::text;
use crate::library::Archive;
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// evals/tickets-id.yaml     (the skill is ticket-ids)
/// ```
pub const RULE: LintRule = LintRule {
    name: "orphan-cases",
    severity: Severity::Warning,
    why: "Its cases are never run, which usually means a misspelt or renamed skill.",
    fix: "rename the file after the skill's folder, or remove it",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    if scope.inventory.is_partial {
        return Vec::new();
    }
    let violations = scope
        .inventory
        .orphans(scope.cases)
        .filter_map(|(file, _)| {
            let name = text::nfc(&file.file_stem()?.to_string_lossy());
            let is_broken = scope
                .inventory
                .library
                .broken
                .iter()
                .any(|broken| broken.id == name);
            let is_inside =
                name == "cases" && scope.skills().any(|skill| file.starts_with(&skill.dir));
            let hint = text::did_you_mean(&name, scope.skills().map(|skill| skill.id.as_str()));
            (!Archive::has(scope.settings, &name) && !is_broken && !is_inside).then(|| {
                RuleViolation::new(file, None, format!("no skill is named `{name}`{hint}"))
            })
        });
    violations.collect()
}
