//! An agent's `procedure:` names no file, or an empty one.

use crate::base::text::{self, SizeLimit};
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// procedure: skills/renamed-since/PROCEDURE.md
/// ```
pub const RULE: LintRule = LintRule {
    name: "missing-procedure",
    severity: Severity::Error,
    why: "The agent works without its steps, and the procedure gate has nothing to check.",
    fix: "correct the path: it is from the project's root, or for your own agent from the folder above `agents/`",
    check: RuleCheck::EachAgent(|agent, scope| {
        let line = agent.document.line_of("procedure")?;
        let message = match agent.procedure_path(scope.settings) {
            None => "`procedure` is blank".to_owned(),
            Some(path) => match text::read(&path, SizeLimit::MARKDOWN) {
                _ if !path.exists() => format!("{} does not exist", text::shown(&path)),
                Err(problem) => format!("{}: {}", text::shown(&path), problem.message),
                Ok(source) if source.trim().is_empty() => {
                    format!("{} is empty", text::shown(&path))
                }
                Ok(_) => return None,
            },
        };
        Some(RuleViolation::new(&agent.file, Some(line), message))
    }),
};
