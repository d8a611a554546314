//! Frontmatter that Claude Code, Codex and opencode all fail to read.

use crate::library::misreadings::{BAD_HEADER_COSTS, BAD_HEADER_FIX, bad_header};
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// description: Use when deploying.
///   Covers: staging and production
/// ```
pub const RULE: LintRule = LintRule {
    name: "invalid-frontmatter",
    severity: Severity::Error,
    why: BAD_HEADER_COSTS,
    fix: BAD_HEADER_FIX,
    check: RuleCheck::Whole(check),
};

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let skills = scope
        .skills()
        .filter_map(|skill| bad_header(&skill.file, &skill.source, &skill.document));
    let agents = scope
        .inventory
        .agents
        .iter()
        .filter_map(|agent| bad_header(&agent.file, &agent.source, &agent.document));
    skills.chain(agents).map(RuleViolation::from).collect()
}
