//! A memory doc, with what it imports, is over its cap.

use crate::base::text;
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// CLAUDE.md:  See @docs/architecture.md     (9,000 characters come with it)
/// ```
pub const RULE: LintRule = LintRule {
    name: "memory-too-long",
    severity: Severity::Error,
    why: "A memory doc and its imports are loaded whole on every turn.",
    fix: "keep one-line facts, and move procedures to a skill and bans to a guard rule",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let violations = scope.inventory.memory.iter().filter_map(|doc| {
        let used = doc.written_chars();
        let cap = scope.caps.memory_of(&doc.file);
        let imported = match used - text::chars(&doc.source) {
            0 => String::new(),
            imported => format!(
                " ({imported} from {})",
                text::count(doc.imports.len(), "import")
            ),
        };
        (used > cap).then(|| {
            RuleViolation::new(
                &doc.file,
                None,
                format!("{used} characters{imported}, over the cap of {cap}"),
            )
        })
    });
    violations.collect()
}
