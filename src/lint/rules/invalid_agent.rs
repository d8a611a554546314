//! An agent file that Claude Code does not load, or loads in place of another.

use std::collections::HashMap;

use crate::lint::{Hit, Rule, Scope, Severity};
use crate::text;

/// ```text
/// ---
/// description: Reviews diffs.
/// ---
/// ```
pub const RULE: Rule = Rule {
    name: "invalid-agent",
    severity: Severity::Error,
    why: "Claude Code skips such a file without a word.",
    fix: "give each agent a `description`, and a `name` of its own without `:`",
    check,
};

fn check(scope: &Scope) -> Vec<Hit> {
    let mut first = HashMap::new();
    let hits = scope.inventory.agents.iter().filter_map(|agent| {
        let document = &agent.document;
        let message = if document.header_line.is_none() {
            let hit = Hit::new(&agent.file, None, "it has no frontmatter, so it is no agent")
                .fix("add some, or move the file out of `agents/`");
            return document.sloppy.is_none().then(|| hit.mild_if(true));
        } else if let Some(key) = ["name", "description"].into_iter().find(|key| document.text(key).is_none()) {
            format!("there is no `{key}`")
        } else if agent.name.contains(':') {
            format!("the name `{}` holds `:`", agent.name)
        } else {
            let other = first.insert((&agent.root, &agent.name), &agent.file)?;
            format!("{} has the name `{}` too", text::shown(other), agent.name)
        };
        Some(Hit::new(&agent.file, document.line_of("name"), message))
    });
    hits.collect()
}
