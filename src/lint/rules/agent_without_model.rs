//! An agent has no `model`.

use crate::lint::{Hit, Rule, Scope, Severity};

/// ```text
/// name: formatter
/// description: Formats files.
/// ```
pub const RULE: Rule = Rule {
    name: "agent-without-model",
    severity: Severity::Warning,
    why: "It runs on the main conversation's model, too dear for routine steps or too weak to judge.",
    fix: "add `model:`, such as `opus` to judge, `sonnet` to follow steps, or `inherit` if you mean it",
    check,
};

fn check(scope: &Scope) -> Vec<Hit> {
    let without = scope.agents().filter(|agent| agent.document.text("model").is_none());
    without.map(|agent| Hit::new(&agent.file, None, format!("`{}` has no `model`", agent.name))).collect()
}
