//! The work just done, as a lesson: what was asked, and the commands and edits that followed.

use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::Lesson;
use super::ban::pattern;
use super::route::is_standing;
use crate::base::text::{self, secrets};
use crate::history::logs::{ActionKind, History, LoggedRequest};
use crate::history::usage::is_spelt_out;
use crate::upkeep::propose::skeleton::numbered;

const MAX_STEPS: usize = 40;
const STEP_CHARS: usize = 300;
const REQUEST_CHARS: usize = 1_000;

/// Where a command takes a credential, which may have any shape.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let named = r"(?i:pass|pwd|secret|token|key|auth|credentials?)(?i:word|wd|phrase)?";
    let by_name = format!(
        r"--[a-z-]*{named}[ =]|\b[A-Z0-9_]*{named}=|(?i:authorization: (?:basic |token )?|cookie: )"
    );
    let by_letter = r"\b(?:mysql\w*|sshpass|login)\b[^|;&]*? -p ?|\bredis-cli\b[^|;&]*? -a |\bcurl\b[^|;&]*? (?:-u|--user) ";
    pattern(&format!(
        r#"({by_name}|{by_letter})(?:"[^"]*"|'[^']*'|[^\s"'$-][^\s"']*)"#
    ))
});

/// From the `last` pieces of work in the latest session. If it has none, from what was said last.
pub fn from_session(
    history: &History,
    last: usize,
    topic: Option<String>,
    workspace: &Path,
) -> Result<Lesson> {
    let inside = format!("{}{}", workspace.display(), std::path::MAIN_SEPARATOR);
    let clean = |text: &str| inert(&secrets::mask(&text.replace(&inside, "")));
    // "Yes, go on" continues the request before it.
    let session = history.latest_session();
    let pieces: Vec<_> = session.chunk_by(|_, next| !is_spelt_out(next)).collect();
    let steps = |piece: &[&LoggedRequest]| {
        let mut steps: Vec<_> = piece
            .iter()
            .flat_map(|request| &request.steps)
            .filter_map(|step| written(&clean(step)))
            .collect();
        steps.dedup();
        steps
    };
    let worked = pieces
        .iter()
        .rev()
        .map(|piece| (piece[0], steps(piece)))
        .filter(|(_, steps)| !steps.is_empty());
    let mut worked: Vec<_> = worked.take(last).collect();
    worked.reverse();
    let requests: Vec<_> = worked
        .iter()
        .map(|(request, _)| text::clip(&clean(request.text.trim()), REQUEST_CHARS))
        .collect();
    if requests.is_empty() {
        let said = session.iter().rfind(|request| is_spelt_out(request));
        let said = said.context(
            "the latest session has no work to learn from\n fix: give --logs that session's file",
        )?;
        let said = clean(said.text.trim());
        if is_standing(&said) {
            return Lesson::typed(&said);
        }
        let text = format!(
            "TODO: the log shows no commands or edits. Write the steps for requests like this:\n\n{said}\n"
        );
        return Ok(Lesson {
            text,
            topic: topic.or(Some(said.clone())),
            requests: vec![text::clip(&said, REQUEST_CHARS)],
        });
    }

    let steps: Vec<_> = worked.iter().flat_map(|(_, steps)| steps).collect();
    let numbered = numbered(steps.iter().take(MAX_STEPS));
    let cut = steps.len().saturating_sub(MAX_STEPS);
    let cut = if cut > 0 {
        format!(
            "\nTODO: {} did not fit here.\n",
            text::count(cut, "later step")
        )
    } else {
        String::new()
    };
    let text = format!(
        "TODO: these steps were recorded once. Drop the dead ends, and make the rest general.\n\n{numbered}{cut}"
    );
    Ok(Lesson {
        text,
        topic: topic.or_else(|| requests.first().cloned()),
        requests,
    })
}

/// `Bash: cargo test` as an instruction, unless it changes nothing or is the call that saves the lesson.
fn written(step: &str) -> Option<String> {
    let (tool, target) = step.split_once(": ")?;
    if tool.starts_with("Web") || target.contains("--from-session") {
        return None;
    }
    let verb = match ActionKind::of_tool(tool)? {
        ActionKind::Edit => "Edit".to_owned(),
        ActionKind::Command => "Run".to_owned(),
        ActionKind::Subagent | ActionKind::Tool => format!("Use {tool} on"),
    };
    let target = CREDENTIAL.replace_all(target, "$1[secret]");
    let first = target.trim().lines().next()?;
    let has_more_lines = first.len() < target.trim().len();
    let mut target = text::clip(first, STEP_CHARS);
    if has_more_lines {
        target += " …";
    }
    Some(if target.contains('`') || target.ends_with('!') {
        format!("{verb} `` {target} ``")
    } else {
        format!("{verb} `{target}`")
    })
}

/// Claude Code runs the command after such a mark as soon as it loads a skill.
fn inert(text: &str) -> String {
    text.replace("!`", "! `").replace("```!", "``` !")
}
