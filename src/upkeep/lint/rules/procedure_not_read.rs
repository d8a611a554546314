//! An agent has a `procedure:`, and its body never tells it to read that file.

use crate::base::text;
use crate::upkeep::lint::{LintRule, RuleCheck, RuleViolation, Severity};

/// ```text
/// procedure: skills/review/PROCEDURE.md
/// ---
/// Review the change.
/// ```
pub const RULE: LintRule = LintRule {
    name: "procedure-not-read",
    severity: Severity::Warning,
    why: "An agent sees its body and not its frontmatter, so it does the work without the steps.",
    fix: "start the body with “Read PATH before anything else. If you cannot, say so and stop.”",
    check: RuleCheck::EachAgent(|agent, _| {
        let written = agent.document.text("procedure")?;
        let body = text::nfc(&agent.document.body);
        let lower = body.to_lowercase();
        let orders = lower
            .split(|c: char| !c.is_ascii_alphabetic())
            .any(|word| READING.contains(&word))
            || KOREAN.iter().any(|verb| body.contains(verb));
        let file_name = written.rsplit(['/', '\\']).next()?;
        let message = if !body.contains(file_name) {
            format!("the body never names {written}")
        } else if !orders {
            format!("the body names {written}, and never says to read it")
        } else {
            return None;
        };
        Some(RuleViolation::new(
            &agent.file,
            Some(agent.document.body_line),
            message,
        ))
    }),
};

const READING: &[&str] = &["read", "reading", "open", "load", "follow", "cat"];
const KOREAN: &[&str] = &["읽", "정독", "따른", "따라", "따르"];
