//! Takes apart a Hermes "user" row, which may wrap the typed words in a skill or a summary.

use serde_json::value::RawValue;

use crate::history::logs::json::{self, between};

const SUMMARIES: [&str; 2] = ["[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:"];
const SUMMARY_END: &str = "not the summary above ---";
const PRIOR: &str = "[PRIOR CONTEXT";
const INVOKED: &str = "[IMPORTANT: The user has invoked the \"";
const PRELOADED: &str = "[IMPORTANT: The user launched this CLI session with the \"";
const INSTRUCTION: &str =
    "The user has provided the following instruction alongside the skill invocation: ";
const TASK_LIST: &str = "[Your active task list";
const NOT_TYPED: [&str; 12] = [
    "[System:",
    "[SYSTEM:",
    "[System note:",
    "[IMPORTANT: ",
    TASK_LIST,
    "[ASYNC DELEGATION",
    "[Continuing toward ",
    "[/learn] ",
    "[Session was just handed off",
    "[Delivered from ",
    "You've reached the maximum number of tool-calling iterations",
    "Continue from the compressed conversation context above.",
];
/// How the bracketed paragraphs start that Hermes puts before the typed words.
const NOTES: [&str; 4] = [
    "[System note:",
    "[Note: model was just switched",
    "[Replying to",
    "[Triggering message id:",
];

#[derive(Default)]
pub struct HermesText {
    pub typed: Option<String>,
    pub skills: Vec<String>,
    pub summary: bool,
}

pub fn is_summary(content: &str) -> bool {
    SUMMARIES.iter().any(|start| content.starts_with(start)) || content.starts_with(PRIOR)
}

pub fn said(content: &str) -> serde_json::Result<HermesText> {
    let whole = match content.strip_prefix("\0json:") {
        Some(parts) => json::texts(Some(serde_json::from_str::<&RawValue>(parts)?))?.join("\n"),
        None => content.to_owned(),
    };
    let summary = is_summary(&whole);
    // A summary can share its row with a request, before it or after it.
    let text = match (whole.starts_with(PRIOR), summary) {
        (true, _) => between(&whole, "]\n", "[END OF PRIOR CONTEXT")
            .unwrap_or_default()
            .trim(),
        (_, true) => whole
            .split_once(SUMMARY_END)
            .map_or("", |(_, rest)| rest.trim()),
        _ => &whole,
    };
    let text = text
        .split_once("\n\n[New message]\n")
        .map_or(text, |(_, typed)| typed);
    let text = without_notes(text);
    let is_from_hermes = text.starts_with('[');
    if is_from_hermes && let Some(name) = between(text, INVOKED, "\"") {
        return Ok(HermesText {
            summary,
            ..invocation(name, text)
        });
    }
    let mut skills = Vec::new();
    if is_from_hermes && let Some(name) = between(text, PRELOADED, "\"") {
        skills.push(name.to_owned());
    }
    let typed = !text.trim().is_empty() && !NOT_TYPED.iter().any(|start| text.starts_with(start));
    Ok(HermesText {
        typed: typed.then(|| text.to_owned()),
        skills,
        summary,
    })
}

fn without_notes(mut text: &str) -> &str {
    while NOTES.iter().any(|start| text.starts_with(start)) {
        text = text.split_once("]\n\n").map_or("", |(_, rest)| rest);
    }
    // Compression can join the last request to the task list that it keeps.
    text.split_once(&format!("\n\n{TASK_LIST}"))
        .map_or(text, |(typed, _)| typed)
}

fn invocation(name: &str, text: &str) -> HermesText {
    let until = |text: &'_ str, end| text.split(end).next().unwrap_or_default().trim().to_owned();
    let (skills, words) = if text
        .lines()
        .next()
        .is_some_and(|line| line.contains(" skill bundle,"))
    {
        let loaded = between(text, "\nSkills loaded: ", "\n").unwrap_or_default();
        let words = text
            .split_once("\nUser instruction: ")
            .map(|(_, rest)| until(rest, "\n\n[Loaded as part of the "));
        (loaded.split(", ").map(str::to_owned).collect(), words)
    } else {
        (
            vec![name.to_owned()],
            text.rsplit_once(INSTRUCTION)
                .map(|(_, rest)| until(rest, "\n\n[Runtime note:")),
        )
    };
    let typed = format!(
        "/{} {}",
        name.trim_start_matches('/'),
        words.unwrap_or_default()
    );
    HermesText {
        typed: Some(typed.trim_end().to_owned()),
        skills,
        summary: false,
    }
}
