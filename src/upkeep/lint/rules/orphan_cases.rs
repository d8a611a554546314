//! A case file is named for no skill.

use crate::base::text;
use crate::library::{Archive, is_memory_doc};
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
    let broken = &scope.inventory.library.broken;
    let mut violations = Vec::new();
    for (file, _) in scope.inventory.orphans(scope.cases) {
        let Some(stem) = file.file_stem() else {
            continue;
        };
        let name = text::nfc(&stem.to_string_lossy());
        let is_broken = broken.iter().any(|broken| broken.id == name);
        let is_inside = name == "cases" && scope.skills().any(|skill| file.starts_with(&skill.dir));
        if is_broken || is_inside || Archive::has(scope.settings, &name) {
            continue;
        }
        let hint = text::did_you_mean(&name, scope.skills().map(|skill| skill.id.as_str()));
        let message = format!("no skill is named `{name}`{hint}");
        violations.push(RuleViolation::new(file, None, message));
    }
    for file in scope.cases.of_memory_docs() {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        // A longer name stands for a path, which cannot be read back from it.
        if is_memory_doc(&name) && !scope.settings.workspace.join(&*name).is_file() {
            let message = format!("the workspace has no {name}");
            violations.push(RuleViolation::new(file, None, message));
        }
    }
    violations
}
