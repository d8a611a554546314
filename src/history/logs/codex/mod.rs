//! Codex's rollouts, where a skill is loaded by reading its file in the shell.

mod calls;
mod script;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::action;
use super::event::{EventOrigin, EventSink, LineReader, LogEvent, identity};
use super::history::{KeptText, RequestSender, TurnEnding};
use super::json::{self, LazyJson, RecordFields, between};
use super::reading::{skills_read, skills_used_by};
use calls::CodexCallReader;

/// The kinds of thread whose "user" is a program.
const UNATTENDED: [&str; 4] = [
    "subagent",
    "automation",
    "guardian_review",
    "memory_consolidation",
];
/// What the terminal sends in the user's name for an approved plan.
const PLAN: &str = "Implement the plan.";
/// How other such texts start: for a plan in a fresh context, for `/init`, and for a hook.
const NOT_TYPED: [&str; 5] = [
    "A previous agent produced the plan below",
    "Implement the following plan:",
    "PLEASE IMPLEMENT THIS PLAN:",
    "Generate a file named AGENTS.md that serves as a contributor guide",
    "<hook_prompt",
];
/// How the id of a turn starts that Codex copied from another agent's log, where it is counted.
const IMPORTED_TURN: &str = "external-import-turn-";

pub fn wrote(fields: &RecordFields) -> bool {
    let has = |key| fields.contains_key(key);
    // Before September 2025 a rollout had a bare header, and items with no envelope.
    has("type") && has("payload") || has("id") && has("timestamp") && has("instructions")
}

/// The envelope, its payload, or the item in that.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct CodexRecord<'a> {
    r#type: LazyJson<'a>,
    timestamp: LazyJson<'a>,
    payload: LazyJson<'a>,
    item: LazyJson<'a>,
    role: LazyJson<'a>,
    content: LazyJson<'a>,
    message: LazyJson<'a>,
    name: LazyJson<'a>,
    call_id: LazyJson<'a>,
    #[serde(alias = "input", alias = "action")]
    arguments: LazyJson<'a>,
    command: LazyJson<'a>,
    exit_code: LazyJson<'a>,
    output: LazyJson<'a>,
    num_turns: LazyJson<'a>,
    turn_id: LazyJson<'a>,
}

#[derive(Default)]
pub struct CodexLogReader {
    origin: EventOrigin,
    /// The oldest thread named in a header. A fork that copies history copies its header too.
    first_thread: Option<String>,
    /// What a fork rolls back may be a copy, which still stands in its parent.
    has_copies: bool,
    requests: usize,
    /// The turns that a rollback can still take back, each with its request's id if it was typed.
    turns: Vec<Option<u64>>,
    /// The last request and the type of its event: some versions log both types.
    last: Option<(String, String)>,
    /// Skill reads by call id, until the turn ends or they turn out to have failed.
    reads: Vec<(String, String, EventOrigin)>,
    /// What was seen before any request event. If none comes, the user's items stand in for them.
    held: Option<Vec<(EventOrigin, LogEvent)>>,
    calls: CodexCallReader,
    /// The header's time, until the thread proves to be more than an import.
    opened: Option<Timestamp>,
    is_in_import: bool,
    /// What this turn's scripts spell out, if it has had one.
    scripted: Option<Vec<String>>,
}

/// Events held back while a file's age is unknown; a longer run without one has none.
const HELD: usize = 10_000;

impl LineReader for CodexLogReader {
    fn line(&mut self, line: &[u8], sink: &mut EventSink) -> serde_json::Result<()> {
        let line = json::utf8(line)?;
        let outer: CodexRecord = serde_json::from_str(line)?;
        let kind = json::text(outer.r#type);
        let time = json::time(outer.timestamp);
        if kind == "session_meta" || kind.is_empty() && self.first_thread.is_none() {
            let header = outer.payload.map_or(line, |payload| payload.get());
            self.header(&serde_json::from_str(header)?);
            self.origin.advance(self.opened.take(), sink);
            self.opened = time;
            return Ok(());
        }
        let event: CodexRecord = match &*kind {
            "event_msg" => json::need(outer.payload)?,
            _ => CodexRecord::default(),
        };
        if self.is_imported(&event) {
            self.opened = None;
            return Ok(());
        }
        self.origin.advance(self.opened.take(), sink);
        self.origin.advance(time, sink);
        match &*kind {
            "event_msg" => {
                if json::text(event.r#type) == "token_count" {
                    let thread = self.first_thread.as_deref().unwrap_or(&self.origin.session);
                    self.calls.count(outer.payload, thread, &self.origin, sink);
                }
                self.event(&event, sink)?;
            }
            "response_item" => self.item(&json::need(outer.payload)?, sink)?,
            "turn_context" => self.calls.turn_context(outer.payload),
            "token_usage_record" => self.calls.record(outer.payload, &self.origin, sink),
            "compacted" => sink.accept(&self.origin, LogEvent::Compacted),
            _ if outer.payload.is_none() => self.item(&outer, sink)?,
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut EventSink) {
        self.origin.advance(self.opened.take(), sink);
        self.end_turn(sink);
        for (origin, event) in self.held.take().into_iter().flatten() {
            sink.accept(&origin, event);
        }
    }
}

impl CodexLogReader {
    pub fn new(origin: EventOrigin) -> Self {
        Self {
            origin,
            held: Some(Vec::new()),
            ..Self::default()
        }
    }

    fn header(&mut self, header: &Value) {
        let Some(id) = header["id"].as_str() else {
            return;
        };
        if self.first_thread.is_none() {
            let subagent = &header["source"]["subagent"];
            self.origin.delegated = !subagent.is_null()
                || !header["source"]["internal"].is_null()
                || UNATTENDED
                    .iter()
                    .any(|kind| header["thread_source"] == *kind);
            if header["source"] == "exec" {
                self.origin.sender = RequestSender::Script;
            }
            self.origin.project = header["cwd"].as_str().unwrap_or_default().into();
            let parent = header["session_id"]
                .as_str()
                .or(subagent["thread_spawn"]["parent_thread_id"].as_str());
            self.origin.session = match parent {
                Some(parent) if self.origin.delegated => parent.into(),
                _ => id.into(),
            };
        }
        // A paginated fork copies nothing, so its requests are all its own.
        let copied = if header["history_mode"] == "paginated" {
            None
        } else {
            header["forked_from_id"].as_str()
        };
        self.has_copies |= copied.is_some();
        self.first_thread = Some(copied.unwrap_or(id).to_owned());
    }

    /// Whether the record belongs to an imported turn. `event` is empty for a record that is no event.
    fn is_imported(&mut self, event: &CodexRecord) -> bool {
        match &*json::text(event.r#type) {
            "task_started" => {
                self.is_in_import = json::text(event.turn_id).starts_with(IMPORTED_TURN);
                self.is_in_import
            }
            "task_complete" => std::mem::take(&mut self.is_in_import),
            _ => self.is_in_import,
        }
    }

    fn event(&mut self, event: &CodexRecord, sink: &mut EventSink) -> serde_json::Result<()> {
        let item: CodexRecord = json::get(event.item).unwrap_or_default();
        let kind = json::text(event.r#type);
        match (&*kind, &*json::text(item.r#type)) {
            ("user_message", _) => self.typed(&kind, json::need(event.message)?, sink),
            ("item_completed", "UserMessage") => {
                self.typed(&kind, json::texts(item.content)?.join("\n"), sink);
                let parts = json::get::<Vec<CodexRecord>>(item.content).unwrap_or_default();
                for part in parts
                    .iter()
                    .filter(|part| json::text(part.r#type) == "skill")
                {
                    self.emit(LogEvent::Load(json::text(part.name).into_owned()), sink);
                }
            }
            ("item_completed", "CommandExecution") => self.ran(&item, sink),
            ("exec_command_end", _) => self.ran(event, sink),
            ("thread_rolled_back", _) if !self.has_copies => {
                self.roll_back(json::need(event.num_turns)?, sink)
            }
            ("turn_aborted", _) => self.emit(LogEvent::Ended(TurnEnding::Interrupted), sink),
            ("agent_message", _) | (_, "AgentMessage") => self.last = None,
            _ => {}
        }
        Ok(())
    }

    fn item(&mut self, item: &CodexRecord, sink: &mut EventSink) -> serde_json::Result<()> {
        match &*json::text(item.r#type) {
            "message" if json::text(item.role) == "user" => {
                for text in json::texts(item.content)? {
                    if text.starts_with("<skill>")
                        && let Some(name) = between(&text, "<name>", "</name>")
                    {
                        self.emit(LogEvent::Load(name.to_owned()), sink);
                    } else if self.held.is_some()
                        && !text.trim_start().starts_with('<')
                        && !text.starts_with("# AGENTS.md")
                    {
                        self.request(text, sink);
                    }
                }
            }
            "reasoning" => self.calls.reply(self.origin.time),
            "function_call" | "custom_tool_call" | "local_shell_call" => {
                self.calls.reply(self.origin.time);
                let tool = json::text(item.name);
                let arguments = || json::unquoted(json::get(item.arguments).unwrap_or_default());
                if json::holds(item.arguments, "SKILL.md")
                    && json::holds(item.arguments, "skills")
                    && tool != "apply_patch"
                {
                    let command = format!(
                        "{tool}: {}",
                        action::target(&arguments()).unwrap_or_default()
                    );
                    self.expect(&json::text(item.call_id), &command);
                }
                if json::holds(item.arguments, "skills") {
                    for skill in skills_used_by(&tool, arguments) {
                        sink.accept(&self.origin, LogEvent::Used(skill));
                    }
                }
                let keeps_steps = matches!(sink.keep, KeptText::Requests | KeptText::Steps);
                if keeps_steps && tool == "exec" && json::text(item.r#type) == "custom_tool_call" {
                    self.script(&json::text(item.arguments), sink);
                } else {
                    self.emit(sink.step(&tool, &self.origin.project, arguments), sink);
                }
            }
            "function_call_output" | "custom_tool_call_output" if !self.reads.is_empty() => {
                let missing = |skill: &str| {
                    json::holds(item.output, &format!("{skill}/SKILL.md: No such file"))
                };
                self.reads.retain(|(call, skill, _)| {
                    *call != json::text(item.call_id) || !missing(skill)
                });
            }
            _ => {}
        }
        Ok(())
    }

    fn expect(&mut self, call: &str, command: &str) {
        self.reads.extend(
            skills_read(command)
                .into_iter()
                .map(|skill| (call.to_owned(), skill, self.origin.clone())),
        );
    }

    fn script(&mut self, source: &str, sink: &mut EventSink) {
        let mut scripted = self.scripted.take().unwrap_or_default();
        for call in script::calls(source) {
            self.step(&call.tool, &call.input, sink);
            scripted.push(call.input);
        }
        self.scripted = Some(scripted);
    }

    fn step(&mut self, tool: &str, input: &str, sink: &mut EventSink) {
        self.emit(sink.step(tool, &self.origin.project, || input.into()), sink);
    }

    fn ran(&mut self, run: &CodexRecord, sink: &mut EventSink) {
        // The shell and its flags come first.
        if let Some(scripted) = &self.scripted
            && let Some(command) = json::texts(run.command).unwrap_or_default().pop()
            && !scripted.contains(&command)
        {
            self.step("exec_command", &command, sink);
        }
        if !json::holds(run.command, "SKILL.md") || !json::holds(run.command, "skills") {
            return;
        }
        let command = json::texts(run.command).unwrap_or_default().join(" ");
        if json::get::<i64>(run.exit_code).is_none_or(|code| code == 0) {
            return self.expect("", &command);
        }
        // In `cat SKILL.md && make`, the failure may be the other command's.
        if !command.contains(['&', ';', '|']) {
            for skill in skills_read(&command) {
                if let Some(at) = self
                    .reads
                    .iter()
                    .rposition(|read| read.1 == skill && !read.0.is_empty())
                {
                    self.reads.remove(at);
                }
            }
        }
    }

    fn typed(&mut self, kind: &str, text: String, sink: &mut EventSink) {
        if let Some(held) = self.held.take() {
            self.requests = 0;
            self.turns.clear();
            self.reads
                .extend(held.into_iter().filter_map(|(origin, event)| match event {
                    LogEvent::Load(skill) => Some((String::new(), skill, origin)),
                    _ => None,
                }));
        }
        if self
            .last
            .take()
            .is_none_or(|(other, before)| other == kind || before != text)
        {
            self.last = Some((kind.to_owned(), text.clone()));
            self.request(text, sink);
        }
    }

    fn request(&mut self, text: String, sink: &mut EventSink) {
        if self.origin.delegated {
            return;
        }
        if text == PLAN || NOT_TYPED.iter().any(|start| text.starts_with(start)) {
            return self.turns.push(None);
        }
        self.end_turn(sink);
        let text = without_context(&text).to_owned();
        self.requests += 1;
        let id = identity((
            self.first_thread.as_deref().unwrap_or(&self.origin.session),
            self.requests,
            &text,
        ));
        self.turns.push(Some(id));
        self.emit(LogEvent::Request { id, text }, sink);
    }

    fn roll_back(&mut self, turns: usize, sink: &mut EventSink) {
        self.end_turn(sink);
        self.last = None;
        for id in self
            .turns
            .split_off(self.turns.len().saturating_sub(turns))
            .into_iter()
            .flatten()
        {
            self.emit(LogEvent::Withdrawn(id), sink);
        }
    }

    fn end_turn(&mut self, sink: &mut EventSink) {
        self.scripted = None;
        for (_, skill, origin) in std::mem::take(&mut self.reads) {
            let now = std::mem::replace(&mut self.origin, origin);
            self.emit(LogEvent::Load(skill), sink);
            self.origin = now;
        }
    }

    fn emit(&mut self, event: LogEvent, sink: &mut EventSink) {
        let Some(held) = &mut self.held else {
            return sink.accept(&self.origin, event);
        };
        held.push((self.origin.clone(), event));
        if held.len() > HELD {
            for (origin, event) in held.drain(..) {
                sink.accept(&origin, event);
            }
        }
    }
}

/// An editor or the app puts the open files first, and the request under a heading.
fn without_context(text: &str) -> &str {
    let headings = ["## My request for Codex:", "## My request:"];
    let is_heading = |line: &&str| headings.contains(&line.trim_end());
    let after = text
        .lines()
        .find(is_heading)
        .and_then(|heading| text.split_once(heading));
    after.map_or(text, |(_, typed)| typed.trim_start())
}
