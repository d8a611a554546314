//! Gemini CLI's chats: one document in older versions, a log of edits to it in newer ones.

mod message;

use std::path::Path;

use jiff::SignedDuration;
use rustc_hash::{FxHashMap, FxHashSet};

use super::event::{EventOrigin, EventSink, LineReader, LogEvent, identity};
use super::history::command_name;
use super::json::{self, RecordFields};
use message::{GeminiMessage, GeminiRecord};

/// Messages that are written again all at once are stamped closer together than this.
const BURST: SignedDuration = SignedDuration::from_millis(500);

pub fn wrote(fields: &RecordFields) -> bool {
    let has = |key| fields.contains_key(key);
    has("$set") || has("sessionId") && (has("projectHash") || has("startTime") || has("messages"))
}

/// Whether text that cannot be parsed was meant as a chat, and so is a loss worth reporting.
pub fn starts_a_document(text: &[u8]) -> bool {
    memchr::memmem::find(&text[..text.len().min(200)], b"\"projectHash\"").is_some()
}

/// A later line can rewrite or take back a message, so events wait for the end of the file.
pub struct GeminiLogReader {
    origin: EventOrigin,
    /// A subagent's chat lies in a folder named for its parent session.
    folder: String,
    messages: Vec<GeminiMessage>,
    positions: FxHashMap<String, usize>,
}

impl GeminiLogReader {
    pub fn new(path: &Path, origin: EventOrigin) -> Self {
        let folder = path
            .parent()
            .and_then(Path::file_name)
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Self {
            origin,
            folder,
            messages: Vec::new(),
            positions: FxHashMap::default(),
        }
    }

    fn store(&mut self, message: GeminiMessage) {
        match self.positions.get(&message.id) {
            Some(&at) if !message.id.is_empty() => self.messages[at] = message,
            _ => {
                self.positions
                    .insert(message.id.clone(), self.messages.len());
                self.messages.push(message);
            }
        }
    }

    /// To compress, mask or restore a chat, the CLI writes what it keeps again under new ids, then
    /// drops the old messages. Those were still typed, so it is their copies that are silenced.
    fn drop_from_context(&mut self, is_dropped: impl Fn(&str) -> bool) {
        let mut dropped = FxHashSet::default();
        for message in &mut self.messages {
            message.dropped |= is_dropped(&message.id);
            if message.dropped {
                dropped.extend(message.sent);
            }
        }
        let mut next = None;
        for message in self
            .messages
            .iter_mut()
            .rev()
            .take_while(|message| !message.dropped)
        {
            if next
                .zip(message.time)
                .is_some_and(|(next, time)| time.duration_until(next) > BURST)
            {
                break;
            }
            next = message.time;
            if message.sent.is_some_and(|sent| dropped.contains(&sent)) {
                message.typed = None;
                message.events.clear();
            }
        }
    }

    /// A typed `/skill` runs its tool first, so the load is recorded with the turn before.
    fn move_commands_loads(&mut self) {
        for at in 0..self.messages.len() {
            let (before, [message, ..]) = self.messages.split_at_mut(at) else {
                continue;
            };
            let Some(command) = message.typed.as_deref().and_then(command_name) else {
                continue;
            };
            let mut turn = before
                .iter_mut()
                .rev()
                .take_while(|earlier| earlier.typed.is_none());
            let load = turn.find_map(|earlier| earlier.take_load(command));
            message.events.extend(load);
        }
    }
}

impl LineReader for GeminiLogReader {
    fn line(&mut self, line: &[u8], sink: &mut EventSink) -> serde_json::Result<()> {
        let record: GeminiRecord = serde_json::from_str(json::utf8(line)?)?;
        let list = json::need::<GeminiRecord>(record.set)?
            .messages
            .or(record.messages);
        let listed = json::need::<Vec<GeminiRecord>>(list)?;
        let listed = listed
            .iter()
            .map(|record| GeminiMessage::of(record, sink))
            .collect::<Result<Vec<_>, _>>()?;
        let removed: FxHashSet<String> =
            json::need(json::need::<GeminiRecord>(record.patch)?.remove_ids)?;
        if record.r#type.is_some() {
            self.store(GeminiMessage::of(&record, sink)?);
        } else if let Some(session) = json::get::<String>(record.session_id) {
            self.origin.delegated = json::text(record.kind) == "subagent";
            self.origin.project = json::text(record.project_hash).into();
            let in_parents_folder = self.origin.delegated && self.folder != "chats";
            self.origin.session = if in_parents_folder {
                &self.folder
            } else {
                &session
            }
            .as_str()
            .into();
            self.origin.advance(json::time(record.start_time), sink);
        } else if let Some(&at) =
            json::get::<String>(record.rewind_to).and_then(|id| self.positions.get(&id))
        {
            self.messages.truncate(at);
            self.positions.retain(|_, position| *position < at);
        }
        if list.is_some() {
            let kept: FxHashSet<String> = listed.iter().map(|message| message.id.clone()).collect();
            // One that is known may have lost text to masking, and gained nothing.
            for message in listed {
                if message.id.is_empty() || !self.positions.contains_key(&message.id) {
                    self.store(message);
                }
            }
            self.drop_from_context(|id| !kept.contains(id));
        } else if !removed.is_empty() {
            self.drop_from_context(|id| removed.contains(id));
        }
        Ok(())
    }

    fn finish(&mut self, sink: &mut EventSink) {
        self.move_commands_loads();
        let mut follows_dropped = false;
        for message in self.messages.drain(..) {
            self.origin.advance(message.time, sink);
            if follows_dropped && !message.dropped {
                sink.accept(&self.origin, LogEvent::Compacted);
            }
            follows_dropped = message.dropped;
            if let Some(text) = message.typed
                && !self.origin.delegated
            {
                let id = identity((&message.id, self.origin.time, &text));
                sink.accept(&self.origin, LogEvent::Request { id, text });
            }
            for event in message.events {
                sink.accept(&self.origin, event);
            }
        }
    }
}
