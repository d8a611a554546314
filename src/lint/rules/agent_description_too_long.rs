//! An agent's description is over its cap.

use crate::lint::{Hit, Rule, Scope, Severity};
use crate::text;

/// ```text
/// description: Use this agent when … <example> … </example>
/// ```
pub const RULE: Rule = Rule {
    name: "agent-description-too-long",
    severity: Severity::Error,
    why: "An agent's description is paid for on every turn of the main conversation.",
    fix: "keep one sentence on when to call it, and move examples to the body",
    check,
};

fn check(scope: &Scope) -> Vec<Hit> {
    let hits = scope.agents().filter_map(|agent| {
        let (used, cap) = (text::chars(&agent.description), scope.caps.agent_description);
        let message = || format!("{used} characters, over the cap of {cap}");
        (used > cap).then(|| Hit::new(&agent.file, agent.document.line_of("description"), message()))
    });
    hits.collect()
}
