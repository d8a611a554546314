//! An agent's description is over its cap.

use crate::base::text;
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// description: Use this agent when … <example> … </example>
/// ```
pub const RULE: LintRule = LintRule {
    name: "agent-description-too-long",
    severity: Severity::Error,
    why: "An agent's description is paid for on every turn of the main conversation.",
    fix: "keep one sentence on when to call it, and move examples to the body",
    check: RuleCheck::EachAgent(|agent, scope| {
        let used = text::chars(&agent.description);
        let cap = scope.caps.agent_description;
        if used <= cap {
            return None;
        }
        let message = format!("{used} characters, over the cap of {cap}");
        Some(RuleViolation::in_agent(agent, "description", message))
    }),
};
