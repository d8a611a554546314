//! Tells the words that a person typed from what Claude Code, an editor or a hook wrote in their name.

use std::sync::LazyLock;

use regex::Regex;

pub const SKILL_BODY: &str = "Base directory for this skill: ";
pub const INTERRUPTED: &str = "[Request interrupted by user";
pub const REFUSED: &str = "The user doesn't want to proceed with this tool use.";

/// How the texts start that the program writes in the user's name.
const NOT_TYPED: [&str; 13] = [
    "<task-notification>",
    "<local-command-",
    "<bash-",
    "<user-memory-input>",
    "<user-prompt-submit-hook>",
    "<teammate-message",
    "This session is being continued from a previous conversation",
    "Caveat: The messages below were generated",
    "Implement the following plan:",
    "Operation stopped by hook",
    "The user wants to clarify these questions",
    INTERRUPTED,
    SKILL_BODY,
];

/// Such as "Stop hook feedback:" and "PreToolUse:Bash hook error:".
static HOOK_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^(?:Stop|(?:[A-Z][a-z]+){2,})(?::\S+)? hook (?:feedback|success|(?:blocking )?error|additional context|stopped)";
    Regex::new(pattern).expect("a built-in pattern")
});

/// Context that an editor or a hook puts beside the typed text.
static ADDED: LazyLock<Regex> = LazyLock::new(|| {
    let tags = [
        r"system[-_](?:reminder|instruction)",
        r"ide_\w+",
        r"[a-z-]+-hook",
    ]
    .map(|tag| format!("<{tag}>.*?</{tag}>"));
    Regex::new(&format!(
        r"(?s){}|<context ref=.*?</context>",
        tags.join("|")
    ))
    .expect("a built-in pattern")
});

/// `None` if a person typed none of it.
pub fn typed(texts: &[String]) -> Option<String> {
    let parts: Vec<_> = texts
        .iter()
        .map(|text| without_context(text))
        .filter(|text| !text.is_empty())
        .collect();
    let text = parts.join("\n");
    let start = text.trim_start();
    let is_generated =
        NOT_TYPED.iter().any(|opening| start.starts_with(opening)) || HOOK_MESSAGE.is_match(start);
    (!start.is_empty() && !is_generated).then_some(text)
}

/// The reason that a person gave for refusing a tool call, out of that call's result.
pub fn refusal(result: &str) -> Option<&str> {
    let rest = result.strip_prefix(REFUSED)?;
    let reason = ["the user said:", "reason for the rejection:"]
        .iter()
        .find_map(|lead| rest.split_once(lead))?
        .1;
    reason
        .split("\n\nNote: The user's next message")
        .next()
        .map(str::trim)
}

fn without_context(text: &str) -> String {
    if text.contains("</") && ADDED.is_match(text) {
        ADDED.replace_all(text, "").trim().to_owned()
    } else {
        text.to_owned()
    }
}
