//! A hand-off to an agent is empty or still a placeholder, or an agent has no instructions.

use std::path::Path;

use crate::base::text::frontmatter::Document;
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// ## Hand-off
/// - Request: TODO
/// - Files:
/// ```
pub const RULE: LintRule = LintRule {
    name: "blank-hand-off",
    severity: Severity::Warning,
    why: "An agent starts with nothing of the conversation, so it knows only what it is handed.",
    fix: "write what the agent gets: the request, the paths, and what to return",
    check: RuleCheck::Whole(check),
};

const HEADINGS: &[&str] = &[
    "hand-off",
    "handoff",
    "hand off",
    "to hand",
    "delegat",
    "핸드오프",
    "넘길",
    "전달할",
    "위임",
    "인계",
];
const CALLS: &[&str] = &["subagent_type", "Agent(", "Task("];

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let skills = scope
        .skills()
        .flat_map(|skill| blanks(&skill.file, &skill.document));
    let agents = scope
        .agents()
        .flat_map(|agent| match agent.document.body.trim() {
            "" => vec![
                RuleViolation::new(&agent.file, None, "the agent's body is empty")
                    .fix("write what it does, and what it returns"),
            ],
            _ => blanks(&agent.file, &agent.document),
        });
    skills.chain(agents).collect()
}

fn blanks(file: &Path, document: &Document) -> Vec<RuleViolation> {
    let lines: Vec<_> = document.body.lines().collect();
    let level = |line: &str| {
        Some(line.len() - line.trim_start_matches('#').len()).filter(|level| *level > 0)
    };
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut violations = Vec::new();
    let mut in_code = false;
    let mut section = None;
    for (at, line) in lines.iter().enumerate() {
        let mut hit = |message: &str| {
            violations.push(RuleViolation::new(
                file,
                Some(document.body_line + at),
                message,
            ))
        };
        let next = || lines[at + 1..].iter().find(|line| !line.trim().is_empty());
        let opens_a_block =
            || next().is_some_and(|next| indent(next) > indent(line) || next.starts_with("```"));
        in_code ^= line.trim_start().starts_with("```");
        if !in_code && let Some(depth) = level(line) {
            let heading = line.to_lowercase();
            section = section.filter(|open| *open < depth);
            if HEADINGS.iter().any(|word| heading.contains(word)) {
                section = Some(depth);
                if next().is_none_or(|next| level(next).is_some_and(|below| below <= depth)) {
                    hit("this hand-off section is empty");
                }
            }
        } else if section.is_some() && !in_code && !line.trim().is_empty() {
            let item = line
                .trim_start()
                .strip_prefix(['-', '*'])
                .filter(|item| item.starts_with(' '));
            let value = item.map(|item| item.split_once(':').map_or(item, |(_, value)| value));
            let is_blank = match value {
                Some(value) => {
                    is_placeholder(value) || (bare(value).is_empty() && !opens_a_block())
                }
                None => is_placeholder(line),
            };
            if is_blank {
                hit("this part of the hand-off is not filled in");
            }
        } else if has_blank_prompt(line) && is_in_a_call(&lines, at) {
            hit("the agent's `prompt` is blank");
        }
    }
    violations
}

fn has_blank_prompt(line: &str) -> bool {
    let Some((_, rest)) = line.split_once("prompt") else {
        return false;
    };
    let Some(value) = rest.trim_start_matches(['"', ' ']).strip_prefix([':', '=']) else {
        return false;
    };
    let written = value.trim().trim_end_matches([',', ')', '}']);
    ["\"\"", "''"].contains(&written) || bare(value).eq_ignore_ascii_case("todo")
}

/// Whether the line `at`, or one shortly above it, calls an agent.
fn is_in_a_call(lines: &[&str], at: usize) -> bool {
    const LINES_ABOVE: usize = 4;
    let near = &lines[at.saturating_sub(LINES_ABOVE)..=at];
    near.iter()
        .any(|line| CALLS.iter().any(|call| line.contains(call)))
}

fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "*`\"'()[]<>,".contains(c))
}

fn is_placeholder(text: &str) -> bool {
    let text = bare(text.trim().trim_start_matches("<!--"));
    ["TODO", "TBD", "FIXME"]
        .iter()
        .any(|mark| text.starts_with(mark))
        || ["...", "…", "???", "fill in"].contains(&text)
}
