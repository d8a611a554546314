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
    let mut violations = Vec::new();
    for agent in scope.agents() {
        let body = text::nfc(&text::one_line(&agent.document.body));
        if body.is_empty() {
            continue;
        }
        let procedure = agent.document.text("procedure");
        let original = *first.entry((body, procedure)).or_insert(&agent.file);
        if *original != agent.file {
            let message = format!("the body is the same as in {}", text::shown(original));
            let line = Some(agent.document.body_line);
            violations.push(RuleViolation::new(&agent.file, line, message));
        }
    }
    violations
}
