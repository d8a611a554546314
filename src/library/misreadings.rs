//! Where the description that a trial offers may not be the one that was meant, or that an agent lists.

use std::path::Path;

use super::cases::pitfalls;
use super::skill::Skill;
use crate::base::text::frontmatter::Document;
use crate::base::text::{Diagnostic, yaml};

pub const BAD_HEADER_COSTS: &str = "Claude Code then skips an agent or misreads a skill's description, and Codex and opencode drop the skill.";
pub const BAD_HEADER_FIX: &str =
    "start the file with `---`, and keep valid YAML up to the next `---`";
pub const NO_DESCRIPTION_COSTS: &str =
    "Codex, Gemini CLI and opencode drop the skill, and Claude Code lists its body's first line.";
pub const NO_DESCRIPTION_FIX: &str =
    "add `description:` to the frontmatter, saying what it does and when to use it";

/// Worth a warning before money is spent on the skill, whatever the lint settings say.
pub fn of(skill: &Skill) -> Vec<Diagnostic> {
    let Skill {
        file,
        source,
        document,
        ..
    } = skill;
    let mut problems = Vec::new();
    if let Some(problem) = bad_header(file, source, document) {
        problems.push(explained(problem, BAD_HEADER_COSTS, BAD_HEADER_FIX));
    }
    if let Some(problem) = no_description(skill) {
        problems.push(explained(problem, NO_DESCRIPTION_COSTS, NO_DESCRIPTION_FIX));
    }
    let mut cut = pitfalls::find(file, source, &document.fields);
    cut.retain(|problem| problem.line == document.line_of("description"));
    problems.extend(cut);
    problems
}

/// `problem` with what it costs, and with `fix` unless it has its own.
fn explained(problem: Diagnostic, costs: &str, fix: &str) -> Diagnostic {
    Diagnostic {
        message: format!("{}. {costs}", problem.message),
        fix: problem.fix.clone().or(Some(fix.into())),
        ..problem
    }
}

pub fn no_description(skill: &Skill) -> Option<Diagnostic> {
    let document = &skill.document;
    if document.text("description").is_some() {
        return None;
    }
    let message = if document.header_line.is_none() {
        "there is no frontmatter"
    } else if document.fields.get("description").is_none() {
        "there is no `description`"
    } else {
        "`description` is blank, or is not text"
    };
    let line = document.line_of("description").unwrap_or(1);
    Some(Diagnostic::new(&skill.file, message).line(line))
}

/// Frontmatter that Claude Code, Codex and opencode all fail to read.
pub fn bad_header(file: &Path, source: &str, document: &Document) -> Option<Diagnostic> {
    if document.header_line.is_some_and(|line| line > 1) {
        return Some(
            Diagnostic::new(file, "there is a blank line above the opening `---`")
                .line(1)
                .fix("remove it"),
        );
    }
    let problem = document.sloppy.as_ref()?;
    if only_has_bare_colons(source, document) {
        return None;
    }
    Some(problem.clone())
}

/// Whether the header is valid once each one-line value that holds a colon is quoted, which is the
/// repair that the agents make.
pub fn only_has_bare_colons(source: &str, document: &Document) -> bool {
    let repair = |line: &str| match line.split_once(": ") {
        Some((key, value))
            if !key.contains(' ')
                && !value.starts_with(['"', '\'', '{'])
                && (value.contains(": ") || value.ends_with(':') || key == "argument-hint") =>
        {
            format!("{key}: 'text'\n")
        }
        _ => format!("{line}\n"),
    };
    let header: String = source
        .lines()
        .take(document.body_line.saturating_sub(2))
        .skip(1)
        .map(repair)
        .collect();
    yaml::tree(Path::new(""), &header).is_ok_and(|node| !node.entries().is_empty())
}
