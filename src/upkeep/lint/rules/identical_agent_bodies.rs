//! Two agents have the same body, white space aside.

use std::collections::HashMap;

use crate::base::text;
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// agents/review-api.md and agents/review-ui.md differ only in their names
/// ```
pub const RULE: LintRule = LintRule {
    name: "identical-agent-bodies",
    severity: Severity::Warning,
    why: "Each description is paid for on every turn, and the copies will drift apart.",
    fix: "keep one agent, or move the text to one file that both name as their `procedure`",
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let mut first = HashMap::new();
    let violations = scope.agents().filter_map(|agent| {
        let body = Some(text::nfc(&text::one_line(&agent.document.body)))
            .filter(|body| !body.is_empty())?;
        let original = *first
            .entry((body, agent.document.text("procedure")))
            .or_insert(&agent.file);
        let message = || format!("the body is the same as in {}", text::shown(original));
        (*original != agent.file)
            .then(|| RuleViolation::new(&agent.file, Some(agent.document.body_line), message()))
    });
    violations.collect()
}
