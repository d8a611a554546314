//! An agent has no `tools`.

use crate::lint::traits::inherits_tools;
use crate::lint::{Hit, Rule, Scope, Severity};

/// ```text
/// name: searcher
/// model: haiku
/// ```
pub const RULE: Rule = Rule {
    name: "agent-without-tools",
    severity: Severity::Warning,
    why: "It gets every tool, so it can read the web, write and run, and pays for each definition.",
    fix: "list the tools that it needs, such as `tools: Read, Grep, Glob`",
    check,
};

fn check(scope: &Scope) -> Vec<Hit> {
    let without = scope.agents().filter(|agent| inherits_tools(agent));
    without
        .map(|agent| {
            Hit::new(&agent.file, agent.document.line_of("tools"), format!("`{}` lists no `tools`", agent.name))
        })
        .collect()
}
