//! An agent has no `model`.

use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// name: formatter
/// description: Formats files.
/// ```
pub const RULE: LintRule = LintRule {
    name: "agent-without-model",
    severity: Severity::Warning,
    why: "It runs on the main conversation's model, too dear for routine steps or too weak to judge.",
    fix: "add `model:`, such as `opus` to judge, `sonnet` to follow steps, or `inherit` if you mean it",
    check: RuleCheck::EachAgent(|agent, _| {
        if agent.document.text("model").is_some() {
            return None;
        }
        let message = format!("`{}` has no `model`", agent.name);
        Some(RuleViolation::new(&agent.file, None, message))
    }),
};
