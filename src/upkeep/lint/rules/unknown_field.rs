//! A frontmatter key that neither the spec nor a known agent defines.

use std::path::Path;

use crate::base::text;
use crate::base::text::frontmatter::Document;
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// when-to-use: Before a release.     (Claude Code reads `when_to_use`)
/// ```
pub const RULE: LintRule = LintRule {
    name: "unknown-field",
    severity: Severity::Warning,
    why: "No agent reads it, so a misspelt setting silently does nothing.",
    fix: "correct it, remove it, or in a skill move it under `metadata`",
    check: RuleCheck::Whole(check),
};

const SKILL: &[&str] = &[
    // The spec.
    "name description license compatibility metadata allowed-tools",
    // Claude Code.
    "when_to_use argument-hint arguments disable-model-invocation user-invocable disallowed-tools model effort",
    "context agent background hooks paths shell",
    // Hermes.
    "version author tags related_skills platforms prerequisites dependencies required_environment_variables",
    "required_credential_files setup environments category",
];
const AGENT: &[&str] = &[
    // Claude Code.
    "name description tools disallowedTools model permissionMode maxTurns skills mcpServers hooks memory",
    "background effort isolation color initialPrompt",
    // Gemini CLI, opencode, and the procedure gate.
    "kind display_name mcp_servers temperature max_turns timeout_mins agent_card_url agent_card_json auth",
    "mode permission procedure",
];

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let skills = scope
        .skills()
        .flat_map(|skill| unknown(&skill.file, &skill.document, SKILL));
    // Lines of an unquoted, broken description can look like keys.
    let agents = scope
        .agents()
        .filter(|agent| agent.document.sloppy.is_none());
    skills
        .chain(agents.flat_map(|agent| unknown(&agent.file, &agent.document, AGENT)))
        .collect()
}

fn unknown(file: &Path, document: &Document, known: &[&'static str]) -> Vec<RuleViolation> {
    let known = || known.iter().flat_map(|names| names.split(' '));
    let mut violations = Vec::new();
    for (key, _) in document.fields.entries() {
        let Some(name) = key.text() else {
            continue;
        };
        if known().any(|known| known == name) {
            continue;
        }
        let hint = match name {
            "tools" => " (did you mean `allowed-tools`?)".to_owned(),
            "allowed-tools" => " (did you mean `tools`?)".to_owned(),
            _ => text::did_you_mean(name, known()),
        };
        let message = format!("unknown field `{}`{hint}", text::clip(name, 40));
        violations.push(RuleViolation::new(file, Some(key.line), message));
    }
    violations
}
