//! Claude Code's transcripts, where most records in the user's role were not typed by one.

mod calls;
mod queue;
mod text;

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;

use super::event::{EventOrigin, EventSink, LineReader, LogEvent, identity};
use super::history::{RequestSender, TurnEnding};
use super::json::{self, LazyJson, RecordFields, between};
use super::reading::{is_shell, skill_at, skills_read_by, skills_used_by};
use calls::ClaudeCallReader;
use queue::MessageQueue;
use text::{INTERRUPTED, REFUSED, SKILL_BODY};

/// A refusal opens its result, so the search for one need not cross the whole of a tool's output.
const REFUSAL_WITHIN: usize = 400;

/// Built-in commands that can be logged in the same form as a person's own.
const BUILT_IN: &str = "clear compact context cost exit init insights model pr-comments review security-review statusline";

pub fn wrote(fields: &RecordFields) -> bool {
    let has = |key| fields.contains_key(key);
    // `session_id` alone marks the output of `claude -p`, which holds no request.
    let bare = has("message") && has("timestamp") && !has("session_id");
    has("type") && (has("sessionId") || has("parentUuid") || has("leafUuid") || bare)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct ClaudeRecord<'a> {
    r#type: LazyJson<'a>,
    session_id: LazyJson<'a>,
    subtype: LazyJson<'a>,
    uuid: LazyJson<'a>,
    request_id: LazyJson<'a>,
    parent_uuid: LazyJson<'a>,
    entrypoint: LazyJson<'a>,
    cwd: LazyJson<'a>,
    operation: LazyJson<'a>,
    agent_setting: LazyJson<'a>,
    content: LazyJson<'a>,
    timestamp: LazyJson<'a>,
    message: LazyJson<'a>,
    attachment: LazyJson<'a>,
    origin: LazyJson<'a>,
    prompt_source: LazyJson<'a>,
    is_meta: LazyJson<'a>,
    is_sidechain: LazyJson<'a>,
    is_compact_summary: LazyJson<'a>,
    /// On the message that starts an approved plan in a cleared context.
    plan_content: LazyJson<'a>,
    #[serde(rename = "sourceToolUseID")]
    source_tool_use_id: LazyJson<'a>,
}

/// A message, an attachment or a block of content.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct ClaudeContentPart<'a> {
    r#type: LazyJson<'a>,
    content: LazyJson<'a>,
    id: LazyJson<'a>,
    name: LazyJson<'a>,
    names: LazyJson<'a>,
    model: LazyJson<'a>,
    usage: LazyJson<'a>,
    input: LazyJson<'a>,
    tool_use_id: LazyJson<'a>,
    is_error: LazyJson<'a>,
    prompt: LazyJson<'a>,
    filename: LazyJson<'a>,
    origin: LazyJson<'a>,
    #[serde(rename = "commandMode")]
    command_mode: LazyJson<'a>,
    #[serde(rename = "isMeta")]
    is_meta: LazyJson<'a>,
}

/// A slash command, until the next record shows whether it is a skill.
struct SlashCommand {
    origin: EventOrigin,
    name: String,
    request: LogEvent,
    expands: bool,
}

/// A tool call that loads a skill, until its result shows whether it failed.
struct LoadingCall {
    id: String,
    skill: String,
    origin: EventOrigin,
    is_shell: bool,
}

impl LoadingCall {
    fn has_failed(&self, result: &ClaudeContentPart) -> bool {
        if self.is_shell {
            // In `cat SKILL.md && make`, an error may be the other command's.
            json::holds(
                result.content,
                &format!("{}/SKILL.md: No such file", self.skill),
            )
        } else {
            json::is_true(result.is_error)
        }
    }
}

#[derive(Default)]
pub struct ClaudeLogReader {
    origin: EventOrigin,
    requests: usize,
    command: Option<SlashCommand>,
    queue: MessageQueue,
    /// Whether the latest request has had no reply yet.
    unanswered: bool,
    /// The record that the latest request followed. One that follows it too replaces that request.
    asked_after: Option<u64>,
    /// The reason last given for refusing a tool call.
    refused: String,
    /// The agent that the session runs as, until a reply gives that use a time.
    runs_as: Option<String>,
    calls: Vec<LoadingCall>,
    model_calls: ClaudeCallReader,
}

impl LineReader for ClaudeLogReader {
    fn line(&mut self, line: &[u8], sink: &mut EventSink) -> serde_json::Result<()> {
        let record: ClaudeRecord = serde_json::from_str(json::utf8(line)?)?;
        let session = json::text(record.session_id);
        if !session.is_empty() && *session != *self.origin.session {
            self.origin.session = session.into();
        }
        if self.origin.project.is_empty() && record.cwd.is_some() {
            self.origin.project = json::text(record.cwd).into();
        }
        self.origin.delegated = json::is_true(record.is_sidechain);
        self.origin.advance(json::time(record.timestamp), sink);
        match &*json::text(record.r#type) {
            "user" if json::holds(record.message, "\"tool_result\"") => self.results(&record, sink),
            "user" => self.user(&record, sink),
            "assistant" => self.assistant(&record, sink),
            "attachment" if json::holds(record.attachment, "\"queued_command\"") => {
                self.queued(&record, sink)
            }
            "attachment" if json::holds(record.attachment, "\"skill_listing\"") => {
                let listing: ClaudeContentPart = json::get(record.attachment).unwrap_or_default();
                self.model_calls.has_listing = true;
                let names = json::get(listing.names).unwrap_or_default();
                sink.accept(&self.origin, LogEvent::Offered(names));
                Ok(())
            }
            "system" if json::text(record.subtype) == "compact_boundary" => {
                sink.accept(&self.origin, LogEvent::Compacted);
                Ok(())
            }
            // A file that the request named with `@`.
            "attachment" if json::holds(record.attachment, "SKILL.md") => {
                let attached: ClaudeContentPart = json::get(record.attachment).unwrap_or_default();
                if json::text(attached.r#type) == "file"
                    && let Some(skill) = skill_at(&json::text(attached.filename))
                {
                    sink.accept(&self.origin, LogEvent::Load(skill));
                }
                Ok(())
            }
            "agent-setting" => {
                self.runs_as = Some(json::text(record.agent_setting).into());
                Ok(())
            }
            "queue-operation" => {
                self.queue.apply(
                    &json::text(record.operation),
                    json::texts(record.content)?.join("\n"),
                    &self.origin,
                );
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn finish(&mut self, sink: &mut EventSink) {
        self.model_calls.close(sink);
        self.end_turn(sink);
        self.take_queued(true, sink);
    }
}

impl ClaudeLogReader {
    pub fn new(origin: EventOrigin) -> Self {
        Self {
            origin,
            ..Self::default()
        }
    }

    fn assistant(&mut self, record: &ClaudeRecord, sink: &mut EventSink) -> serde_json::Result<()> {
        self.settle(None, sink);
        self.take_queued(false, sink);
        self.unanswered &= self.origin.delegated;
        if let Some(agent) = self.runs_as.take() {
            sink.accept(&self.origin, LogEvent::Used(agent));
        }
        let calls_tools = json::holds(record.message, "\"tool_use\"");
        let message: ClaudeContentPart = if calls_tools {
            json::need(record.message)?
        } else {
            json::get(record.message).unwrap_or_default()
        };
        self.model_calls.block(record, &message, &self.origin, sink);
        if !calls_tools {
            return Ok(());
        }
        let blocks: Vec<ClaudeContentPart> = json::get(message.content).unwrap_or_default();
        for block in &blocks {
            if json::text(block.r#type) != "tool_use" {
                continue;
            }
            let tool = json::text(block.name);
            let input = || json::get::<Value>(block.input).unwrap_or_default();
            if let Some(part) = part_called(&tool, input) {
                sink.accept(&self.origin, LogEvent::Used(part));
            }
            let mut skills = Vec::new();
            if tool == "Skill" {
                // The first versions with skills called the argument `command`.
                let input = input();
                let skill = input["skill"].as_str().or(input["command"].as_str());
                skills.extend(skill.map(str::to_owned));
            } else {
                let step = sink.step(&tool, &json::text(record.cwd), input);
                sink.accept(&self.origin, step);
                if json::holds(block.input, "SKILL.md") {
                    skills = skills_read_by(&tool, &input());
                }
                if json::holds(block.input, "skills") {
                    for skill in skills_used_by(&tool, input) {
                        sink.accept(&self.origin, LogEvent::Used(skill));
                    }
                }
            }
            for skill in skills {
                self.calls.push(LoadingCall {
                    id: json::text(block.id).into_owned(),
                    skill,
                    origin: self.origin.clone(),
                    is_shell: is_shell(&tool),
                });
            }
        }
        Ok(())
    }

    fn results(&mut self, record: &ClaudeRecord, sink: &mut EventSink) -> serde_json::Result<()> {
        static REFUSAL: LazyLock<Finder> = LazyLock::new(|| Finder::new(REFUSED));
        let message = record
            .message
            .map_or("", |message| message.get())
            .as_bytes();
        let is_refusal = REFUSAL
            .find(&message[..message.len().min(REFUSAL_WITHIN)])
            .is_some();
        if self.calls.is_empty() && !is_refusal {
            return Ok(());
        }
        for block in blocks(record)? {
            let answered = json::text(block.tool_use_id);
            for call in self.calls.extract_if(.., |call| call.id == answered) {
                if !call.has_failed(&block) {
                    sink.accept(&call.origin, LogEvent::Load(call.skill));
                }
            }
            let result = if is_refusal {
                json::texts(block.content).unwrap_or_default().concat()
            } else {
                continue;
            };
            // One refusal is copied to every call that was waiting with it.
            if let Some(reason) =
                text::refusal(&result).filter(|reason| !self.unanswered || self.refused != *reason)
            {
                self.refused = reason.to_owned();
                self.typed(record, &[reason.to_owned()], sink);
            }
        }
        Ok(())
    }

    fn user(&mut self, record: &ClaudeRecord, sink: &mut EventSink) -> serde_json::Result<()> {
        let texts = json::texts(json::need::<ClaudeContentPart>(record.message)?.content)?;
        self.queue.mark_logged(&texts);
        if texts.iter().any(|text| text.starts_with(INTERRUPTED)) {
            self.unanswered &= self.origin.delegated;
            sink.accept(&self.origin, LogEvent::Ended(TurnEnding::Interrupted));
        }
        let body = texts.iter().find_map(|text| text.strip_prefix(SKILL_BODY));
        if json::is_true(record.is_meta) || body.is_some() {
            if record.source_tool_use_id.is_some() {
                return Ok(());
            }
            if self.command.is_some() && !texts.iter().all(|text| text.starts_with('<')) {
                self.settle(Some(body.is_some()), sink);
            } else if let Some(body) = body
                && self.origin.delegated
            {
                // A subagent that starts with a skill has its body and no call.
                let folder = body
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .rsplit(['/', '\\'])
                    .next();
                sink.accept(
                    &self.origin,
                    LogEvent::Load(folder.unwrap_or_default().to_owned()),
                );
            }
        } else if is_human(record.origin)
            && json::text(record.prompt_source) != "system"
            && !json::is_true(record.is_compact_summary)
            && record.plan_content.is_none()
        {
            self.typed(record, &texts, sink);
        }
        Ok(())
    }

    /// What was typed while the agent was busy has an attachment in place of a user record.
    fn queued(&mut self, record: &ClaudeRecord, sink: &mut EventSink) -> serde_json::Result<()> {
        let queued: ClaudeContentPart = json::need(record.attachment)?;
        let texts = json::texts(queued.prompt)?;
        self.queue.mark_logged(&texts);
        let prompted = matches!(&*json::text(queued.command_mode), "" | "prompt")
            && !json::is_true(queued.is_meta);
        if json::text(queued.r#type) == "queued_command" && prompted && is_human(queued.origin) {
            self.typed(record, &texts, sink);
        }
        Ok(())
    }

    fn typed(&mut self, record: &ClaudeRecord, texts: &[String], sink: &mut EventSink) {
        if self.origin.delegated {
            return;
        }
        let Some(text) = text::typed(texts) else {
            return;
        };
        self.end_turn(sink);
        let parent = json::get::<&str>(record.parent_uuid).map(identity);
        if parent.is_some() && parent == self.asked_after {
            sink.accept(&self.origin, LogEvent::Ended(TurnEnding::Interrupted));
        } else if self.unanswered {
            sink.accept(&self.origin, LogEvent::Ended(TurnEnding::Unanswered));
        }
        self.asked_after = parent;
        self.unanswered = true;
        self.origin.sender = match &*json::text(record.entrypoint) {
            "sdk-cli" => RequestSender::Script,
            other if other.starts_with("sdk") || json::text(record.prompt_source) == "sdk" => {
                RequestSender::Sdk
            }
            _ => RequestSender::Person,
        };
        self.requests += 1;
        let id = match record.uuid {
            Some(uuid) => identity((uuid.get(), self.origin.time, &text)),
            None => identity((&self.origin.session, self.requests, self.origin.time, &text)),
        };
        let command = if text.starts_with("<command-") {
            between(&text, "<command-name>", "</command-name>")
        } else {
            None
        };
        match command {
            Some(name) => {
                let name = name.trim().trim_start_matches('/').to_owned();
                sink.accept(&self.origin, LogEvent::Used(name.clone()));
                let arguments =
                    between(&text, "<command-args>", "</command-args>").unwrap_or_default();
                let request = LogEvent::Request {
                    id,
                    text: format!("/{name} {arguments}").trim_end().to_owned(),
                };
                let expands = text.starts_with("<command-message>");
                self.command = Some(SlashCommand {
                    origin: self.origin.clone(),
                    name,
                    request,
                    expands,
                });
            }
            None => sink.accept(&self.origin, LogEvent::Request { id, text }),
        }
    }

    fn take_queued(&mut self, all: bool, sink: &mut EventSink) {
        for (text, origin) in self.queue.take_unlogged(all) {
            if let Some(text) = text::typed(&[text])
                && !origin.delegated
            {
                sink.accept(
                    &origin,
                    LogEvent::Request {
                        id: identity((origin.time, &text)),
                        text,
                    },
                );
            }
        }
    }

    fn end_turn(&mut self, sink: &mut EventSink) {
        self.settle(None, sink);
        for call in self.calls.drain(..) {
            sink.accept(&call.origin, LogEvent::Load(call.skill));
        }
        self.take_queued(false, sink);
    }

    /// `expansion` is whether the text that followed the command was a skill's body, if any did.
    fn settle(&mut self, expansion: Option<bool>, sink: &mut EventSink) {
        let Some(SlashCommand {
            origin,
            name,
            request,
            expands,
        }) = self.command.take()
        else {
            return;
        };
        if expansion == Some(true) {
            sink.accept(&origin, request);
            sink.accept(&origin, LogEvent::Load(name));
        } else if (expands || expansion.is_some())
            && !BUILT_IN.split(' ').any(|known| known == name)
        {
            sink.accept(&origin, request);
        }
    }
}

fn blocks<'a>(record: &ClaudeRecord<'a>) -> serde_json::Result<Vec<ClaudeContentPart<'a>>> {
    Ok(json::get(json::need::<ClaudeContentPart>(record.message)?.content).unwrap_or_default())
}

/// The subagent, command, workflow, or plugin's MCP tool or server that a call of `tool` names.
fn part_called(tool: &str, input: impl FnOnce() -> Value) -> Option<String> {
    let field = match tool {
        "Agent" | "Task" => "subagent_type",
        "SlashCommand" => "command",
        "Workflow" => "name",
        "ReadMcpResourceTool" => "server",
        _ if tool.starts_with("mcp__plugin_") => return Some(tool.to_owned()),
        _ => return None,
    };
    let input = input();
    let name = input[field].as_str()?.split_whitespace().next()?;
    Some(name.trim_start_matches('/').to_owned())
}

/// Older versions and `claude -p` name no origin.
fn is_human(sender: LazyJson) -> bool {
    json::get::<Value>(sender)
        .is_none_or(|sender| sender["kind"].as_str().is_none_or(|kind| kind == "human"))
}
