//! One message of a Gemini CLI chat: what a person typed in it, and what the agent did.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::base::record::Tokens;
use crate::history::logs::calls::LoggedCall;
use crate::history::logs::event::{EventSink, LogEvent, identity};
use crate::history::logs::history::command_name;
use crate::history::logs::json::{self, LazyJson};
use crate::history::logs::reading::{skills_read_by, skills_used_by};

/// How the texts start that the program writes in the user's name.
const NOT_TYPED: [&str; 10] = [
    "<session_context>",
    "<hook_context>",
    "System: Please continue.",
    "System: Potential loop detected.",
    "I ran the following shell command:\n",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "User has manually exited Plan Mode.",
    "- **Workspace Directories:**",
    "?",
];

/// The header, a message, a patch, or a tool call in a message.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct GeminiRecord<'a> {
    pub session_id: LazyJson<'a>,
    pub project_hash: LazyJson<'a>,
    pub start_time: LazyJson<'a>,
    pub kind: LazyJson<'a>,
    pub messages: LazyJson<'a>,
    #[serde(rename = "$set")]
    pub set: LazyJson<'a>,
    #[serde(rename = "$patch")]
    pub patch: LazyJson<'a>,
    pub remove_ids: LazyJson<'a>,
    #[serde(rename = "$rewindTo")]
    pub rewind_to: LazyJson<'a>,
    pub id: LazyJson<'a>,
    pub timestamp: LazyJson<'a>,
    pub r#type: LazyJson<'a>,
    pub content: LazyJson<'a>,
    pub display_content: LazyJson<'a>,
    pub tool_calls: LazyJson<'a>,
    pub name: LazyJson<'a>,
    pub args: LazyJson<'a>,
    pub status: LazyJson<'a>,
    pub model: LazyJson<'a>,
    pub tokens: LazyJson<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GeminiUsage {
    /// With those that were cached.
    input: u32,
    cached: u32,
    output: u32,
    thoughts: u32,
}

impl GeminiRecord<'_> {
    /// The call that this message is the reply to.
    fn call(&self) -> Option<LoggedCall> {
        let usage: GeminiUsage = json::get(self.tokens)?;
        Some(LoggedCall {
            id: identity((json::text(self.id), json::text(self.timestamp))),
            model: json::text(self.model).into(),
            tokens: Tokens {
                input: usage.input.saturating_sub(usage.cached).into(),
                cache_read: usage.cached.into(),
                cache_write: 0,
                output: u64::from(usage.output) + u64::from(usage.thoughts),
            },
            hour_writes: 0,
            lists_skills: true,
        })
    }
}

pub struct GeminiMessage {
    pub id: String,
    pub time: Option<Timestamp>,
    pub typed: Option<String>,
    /// The identity of a user message's text as the model got it, which is all that a copy keeps.
    pub sent: Option<u64>,
    pub events: Vec<LogEvent>,
    /// No longer in the model's context.
    pub dropped: bool,
}

impl GeminiMessage {
    pub fn of(record: &GeminiRecord, sink: &EventSink) -> serde_json::Result<Self> {
        let mut events = Vec::from_iter(record.call().map(LogEvent::Call));
        for call in json::need::<Vec<GeminiRecord>>(record.tool_calls)? {
            let tool = json::text(call.name);
            let arguments = || json::get::<Value>(call.args).unwrap_or_default();
            let has_worked = matches!(&*json::text(call.status), "success" | "");
            if tool != "activate_skill" {
                events.push(sink.step(&tool, "", arguments));
                if has_worked && json::holds(call.args, "SKILL.md") {
                    let read = skills_read_by(&tool, &arguments());
                    events.extend(read.into_iter().map(LogEvent::Load));
                }
                if has_worked && json::holds(call.args, "skills") {
                    let used = skills_used_by(&tool, arguments);
                    events.extend(used.into_iter().map(LogEvent::Used));
                }
            } else if has_worked {
                events.extend(
                    arguments()["name"]
                        .as_str()
                        .map(|skill| LogEvent::Load(skill.to_owned())),
                );
            }
        }
        let mut typed = None;
        let mut sent = None;
        if json::text(record.r#type) == "user"
            && !json::holds(record.content, "\"functionResponse\"")
        {
            let content = words(record.content)?;
            // What the CLI submits for a bare `/skill`.
            let named = content
                .strip_prefix("Use the skill ")
                .filter(|name| !name.contains(' '));
            events.extend(named.map(|skill| LogEvent::Load(skill.to_owned())));
            sent = Some(identity(&content));
            typed = match record.display_content {
                Some(shown) => Some(words(Some(shown))?).filter(|shown| became(shown, &content)),
                None => Some(content).filter(|text| {
                    command_name(text).is_none() && !text.contains("<state_snapshot>")
                }),
            };
        }
        let id = json::text(record.id).into_owned();
        let time = json::time(record.timestamp);
        Ok(Self {
            id,
            time,
            typed: typed.filter(|text| !text.is_empty()),
            sent,
            events,
            dropped: false,
        })
    }

    /// Takes out the last load of the skill that `/command` stands for, with an extension's prefix or not.
    pub fn take_load(&mut self, command: &str) -> Option<LogEvent> {
        let name = command.rsplit(':').next()?;
        let is_it = |event: &LogEvent| matches!(event, LogEvent::Load(skill) if skill.replace(' ', "-") == name);
        Some(self.events.remove(self.events.iter().rposition(is_it)?))
    }
}

/// The text of a content field, less what the program added.
fn words(content: LazyJson) -> serde_json::Result<String> {
    let mut parts = json::texts(content)?;
    parts.retain(|part| {
        !NOT_TYPED
            .iter()
            .any(|start| part.trim_start().starts_with(start))
    });
    let whole = parts.join("\n");
    Ok(whole
        .split_once("--- Content from referenced files ---")
        .map_or(&*whole, |(typed, _)| typed.trim_end())
        .to_owned())
}

/// Whether `content` is what the typed text was sent as. When the CLI or a hook tells the model to
/// go on, that message is recorded with the request's text to display once more.
fn became(typed: &str, content: &str) -> bool {
    let is_expanded = command_name(typed).is_some() || typed.contains('@');
    !["", "Please continue."].contains(&content) && (is_expanded || content.contains(typed.trim()))
}
