//! Gemini CLI's chats: one document in older versions, a log of edits to it in newer ones.

use std::path::Path;

use jiff::Timestamp;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::event::{Event, LineReader, Place, Sink, identity};
use super::file::Fields;
use super::json::{self, Lazy};

pub const AGENT: &str = "Gemini CLI";
const NOT_TYPED: [&str; 5] =
    ["<session_context>", "<hook_context>", "<state_snapshot>", "System: Please continue.", "?"];

pub fn wrote(fields: &Fields) -> bool {
    let has = |key| fields.contains_key(key);
    has("$set") || has("sessionId") && (has("projectHash") || has("startTime") || has("messages"))
}

/// Whether text that cannot be parsed was meant as a chat, and so is a loss worth reporting.
pub fn starts_a_document(text: &[u8]) -> bool {
    memchr::memmem::find(&text[..text.len().min(200)], b"\"projectHash\"").is_some()
}

/// The header, a message, a patch, or a tool call in a message.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Record<'a> {
    session_id: Lazy<'a>,
    start_time: Lazy<'a>,
    kind: Lazy<'a>,
    messages: Lazy<'a>,
    #[serde(rename = "$set")]
    set: Lazy<'a>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Lazy<'a>,
    id: Lazy<'a>,
    timestamp: Lazy<'a>,
    r#type: Lazy<'a>,
    content: Lazy<'a>,
    display_content: Lazy<'a>,
    tool_calls: Lazy<'a>,
    name: Lazy<'a>,
    args: Lazy<'a>,
    status: Lazy<'a>,
}

struct Message {
    id: String,
    time: Option<Timestamp>,
    typed: Option<String>,
    events: Vec<Event>,
}

/// A later line can rewrite or take back a message, so events wait for the end of the file.
pub struct Reader {
    place: Place,
    /// A subagent's chat lies in a folder named for its parent session.
    folder: String,
    messages: Vec<Message>,
    positions: FxHashMap<String, usize>,
}

impl Reader {
    pub fn new(path: &Path, place: Place) -> Self {
        let folder = path.parent().and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned();
        Self { place, folder, messages: Vec::new(), positions: FxHashMap::default() }
    }

    fn store(&mut self, message: Message) {
        match self.positions.get(&message.id).filter(|_| !message.id.is_empty()) {
            Some(&at) => self.messages[at] = message,
            None => {
                self.positions.insert(message.id.clone(), self.messages.len());
                self.messages.push(message);
            }
        }
    }
}

impl LineReader for Reader {
    fn line(&mut self, line: &[u8], sink: &mut dyn Sink) -> serde_json::Result<()> {
        let record: Record = serde_json::from_str(json::utf8(line)?)?;
        let list = json::need::<Record>(record.set)?.messages.or(record.messages);
        let listed = json::need::<Vec<Record>>(list)?;
        let listed = listed.iter().map(|record| message(record, sink.wants_steps())).collect::<Result<Vec<_>, _>>()?;
        if record.r#type.is_some() {
            self.store(message(&record, sink.wants_steps())?);
        } else if let Some(session) = json::get::<String>(record.session_id) {
            self.place.delegated = json::text(record.kind) == "subagent";
            self.place.session = if self.place.delegated && self.folder != "chats" {
                self.folder.as_str().into()
            } else {
                session.into()
            };
            self.place.advance(json::time(record.start_time), sink);
        } else if let Some(&at) = json::get::<String>(record.rewind_to).and_then(|id| self.positions.get(&id)) {
            self.messages.truncate(at);
            self.positions.retain(|_, position| *position < at);
        }
        // A new list, as after compression, drops requests that were still made, and copies others.
        let before = self.messages.len();
        for message in listed {
            if message.typed.is_none() || !self.messages[..before].iter().any(|old| old.typed == message.typed) {
                self.store(message);
            }
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut dyn Sink) {
        for message in self.messages.drain(..) {
            self.place.advance(message.time, sink);
            if let Some(text) = message.typed.filter(|_| !self.place.delegated) {
                sink.accept(&self.place, Event::Request { id: identity((&message.id, self.place.time, &text)), text });
            }
            message.events.into_iter().for_each(|event| sink.accept(&self.place, event));
        }
    }
}

fn message(record: &Record, wants_steps: bool) -> serde_json::Result<Message> {
    let mut events = Vec::new();
    for call in json::need::<Vec<Record>>(record.tool_calls)? {
        let (tool, arguments) = (json::text(call.name), || json::get::<Value>(call.args).unwrap_or_default());
        if tool != "activate_skill" {
            events.push(Event::Step(wants_steps.then(|| json::step(&tool, &arguments()))));
        } else if matches!(&*json::text(call.status), "success" | "") {
            events.extend(arguments()["name"].as_str().map(|skill| Event::Load(skill.to_owned())));
        }
    }
    let typed = if json::text(record.r#type) == "user" { typed(record)? } else { None };
    // What the CLI submits for a bare `/skill`.
    let named =
        typed.as_deref().and_then(|text| text.strip_prefix("Use the skill ")).filter(|name| !name.contains(' '));
    events.extend(named.map(|skill| Event::Load(skill.to_owned())));
    Ok(Message { id: json::text(record.id).into_owned(), time: json::time(record.timestamp), typed, events })
}

fn typed(record: &Record) -> serde_json::Result<Option<String>> {
    if json::holds(record.content, "\"functionResponse\"") {
        return Ok(None);
    }
    let mut parts = json::texts(record.display_content.or(record.content))?;
    parts.retain(|part| !NOT_TYPED.iter().any(|start| part.trim_start().starts_with(start)));
    let whole = parts.join("\n");
    let text = whole.split_once("--- Content from referenced files ---").map_or(&*whole, |(typed, _)| typed.trim_end());
    let built_in = record.display_content.is_none() && super::command_name(text).is_some();
    Ok((!text.is_empty() && !built_in).then(|| text.to_owned()))
}
