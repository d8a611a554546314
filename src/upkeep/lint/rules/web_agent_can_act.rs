//! An agent that reads the web can also write files or run commands.

use crate::upkeep::lint::fields::{BROWSING, RUNNING, WRITING, first_held, inherits_tools};
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// tools: WebFetch, Bash
/// ```
pub const RULE: LintRule = LintRule {
    name: "web-agent-can-act",
    severity: Severity::Warning,
    why: "A page that it reads can give it orders, and it has the tools to carry them out.",
    fix: "let one agent read the web and return text, and another act on it",
    check: RuleCheck::EachAgent(|agent, _| {
        // One that lists no tools has a rule of its own.
        if inherits_tools(agent) {
            return None;
        }
        let reads = first_held(agent, BROWSING)?;
        let acts = first_held(agent, RUNNING).or(first_held(agent, WRITING))?;
        Some(RuleViolation::in_agent(
            agent,
            "tools",
            format!("`{}` has both {reads} and {acts}", agent.name),
        ))
    }),
};
