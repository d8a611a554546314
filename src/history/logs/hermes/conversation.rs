//! Turns the rows of one Hermes session into events.

use rusqlite::Row;
use serde_json::Value;

use super::{lineage::Lineage, text};
use crate::history::logs::event::{EventSink, LogEvent};
use crate::history::logs::json;
use crate::history::logs::reading::{skills_read_by, skills_used_by};

/// The columns of `messages` that a row has, in order. Every version has the first three.
pub const COLUMNS: [&str; 9] = [
    "role",
    "content",
    "timestamp",
    "tool_calls",
    "tool_call_id",
    "active",
    "compacted",
    "display_kind",
    "observed",
];

pub struct HermesConversation {
    pub lineage: Lineage,
    /// The calls that load a skill, by id, until their result shows whether they failed.
    calls: Vec<(String, String)>,
}

impl HermesConversation {
    pub fn new(lineage: Lineage) -> Self {
        Self {
            lineage,
            calls: Vec::new(),
        }
    }

    pub fn row(&mut self, row: &Row, sink: &mut EventSink) -> serde_json::Result<()> {
        let flag = |at| row.get::<_, i64>(at).ok().map(|value| value != 0);
        let live = flag(5) != Some(false);
        let undone = flag(5) == Some(false) && flag(6) != Some(true);
        if undone {
            return Ok(());
        }
        let seconds = row.get(2).unwrap_or_default();
        if seconds > 0.0 {
            self.lineage.origin.advance(json::epoch(seconds), sink);
        }
        self.lineage.copies.enter(live, seconds);
        match string(row, 0).as_str() {
            "user" => {
                let said = text::said(&string(row, 1))?;
                let hidden = string(row, 7) == "hidden" || flag(8) == Some(true);
                self.user(said, hidden, seconds, sink);
            }
            "assistant" => {
                if text::is_summary(&string(row, 1)) {
                    self.summary(seconds, sink);
                }
                self.assistant(&string(row, 3), sink)?;
            }
            "tool" => {
                if let Some(at) = self
                    .calls
                    .iter()
                    .position(|(id, _)| id.is_empty() || *id == string(row, 4))
                {
                    let (_, skill) = self.calls.remove(at);
                    let result: Value = serde_json::from_str(&string(row, 1)).unwrap_or_default();
                    if result["success"] != false {
                        sink.accept(&self.lineage.origin, LogEvent::Load(skill));
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn user(&mut self, said: text::HermesText, hidden: bool, seconds: f64, sink: &mut EventSink) {
        self.end(sink);
        if said.summary {
            self.summary(seconds, sink);
        }
        let Lineage { origin, copies, .. } = &mut self.lineage;
        if let Some(text) = said.typed
            && !hidden
            && !origin.delegated
        {
            sink.accept(
                origin,
                LogEvent::Request {
                    id: copies.request(&origin.session, &text, seconds),
                    text,
                },
            );
        }
        for skill in said.skills {
            sink.accept(origin, LogEvent::Load(skill));
        }
    }

    fn summary(&mut self, seconds: f64, sink: &mut EventSink) {
        let Lineage { origin, copies, .. } = &mut self.lineage;
        for id in copies.summary(seconds) {
            sink.accept(origin, LogEvent::Withdrawn(id));
        }
    }

    fn assistant(&mut self, calls: &str, sink: &mut EventSink) -> serde_json::Result<()> {
        let calls: Option<Vec<Value>> = if calls.is_empty() {
            None
        } else {
            serde_json::from_str(calls)?
        };
        for call in calls.iter().flatten() {
            let id = call["id"].as_str().unwrap_or_default();
            let function = call.get("function").unwrap_or(call);
            let tool = function["name"].as_str().unwrap_or_default();
            let arguments = json::unquoted(function["arguments"].clone());
            if tool != "skill_view" {
                for skill in skills_read_by(tool, &arguments) {
                    if self.lineage.copies.is_new_call(id, &skill) {
                        self.calls.push((id.to_owned(), skill));
                    }
                }
                for skill in skills_used_by(tool, || arguments.clone()) {
                    sink.accept(&self.lineage.origin, LogEvent::Used(skill));
                }
                sink.accept(&self.lineage.origin, sink.step(tool, "", || arguments));
            } else if let Some(name) = arguments["name"].as_str() {
                // The name may come with its category.
                let skill = name.rsplit('/').next().unwrap_or(name).to_owned();
                let file = arguments["file_path"].as_str().unwrap_or_default();
                if !["", "SKILL.md"].contains(&file) {
                    sink.accept(&self.lineage.origin, LogEvent::Used(skill));
                } else if self.lineage.copies.is_new_call(id, name) {
                    self.calls.push((id.to_owned(), skill));
                }
            }
        }
        Ok(())
    }

    /// A call with no result is taken to have loaded.
    pub fn end(&mut self, sink: &mut EventSink) {
        for (_, skill) in self.calls.drain(..) {
            sink.accept(&self.lineage.origin, LogEvent::Load(skill));
        }
    }
}

pub fn string(row: &Row, at: usize) -> String {
    let bytes = row.get_ref(at).ok().and_then(|value| value.as_bytes().ok());
    String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned()
}
