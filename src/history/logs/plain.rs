//! The plain form, for any other agent: a line for each request and each skill load.

use serde::Deserialize;
use serde::de::Error;

use super::event::{EventOrigin, EventSink, LineReader, LogEvent, identity};
use super::json::{self, LazyJson, RecordFields};

pub const EXAMPLE: &str = r#"{"session":"a","time":"2026-03-01T09:00:00Z","text":"…"}"#;

pub fn wrote(fields: &RecordFields) -> bool {
    fields.contains_key("session")
        && ["text", "skill"]
            .iter()
            .any(|key| fields.contains_key(*key))
}

#[derive(Deserialize)]
struct PlainRecord<'a> {
    #[serde(borrow)]
    session: LazyJson<'a>,
    #[serde(borrow, alias = "timestamp")]
    time: LazyJson<'a>,
    #[serde(borrow)]
    cwd: LazyJson<'a>,
    role: Option<String>,
    text: Option<String>,
    skill: Option<String>,
}

pub struct PlainLogReader {
    origin: EventOrigin,
    records: usize,
}

impl PlainLogReader {
    pub fn new(origin: EventOrigin) -> Self {
        Self { origin, records: 0 }
    }
}

impl LineReader for PlainLogReader {
    fn line(&mut self, line: &[u8], sink: &mut EventSink) -> serde_json::Result<()> {
        let record: PlainRecord = serde_json::from_slice(line)?;
        if record.text.is_none() && record.skill.is_none() {
            return Ok(());
        }
        let session = record
            .session
            .ok_or_else(|| Error::missing_field("session"))?;
        if record.time.is_some() {
            self.origin.time =
                json::time(record.time).ok_or_else(|| Error::custom("not a time"))?;
        }
        self.origin.session = json::get::<String>(Some(session))
            .as_deref()
            .unwrap_or(session.get())
            .into();
        self.origin.project = json::text(record.cwd).into();
        self.records += 1;
        sink.accept(&self.origin, LogEvent::Activity);
        if let Some(text) = record.text
            && record.role.is_none_or(|role| role == "user")
        {
            let id = identity((&self.origin.session, self.origin.time, self.records, &text));
            sink.accept(&self.origin, LogEvent::Request { id, text });
        }
        if let Some(skill) = record.skill {
            sink.accept(&self.origin, LogEvent::Load(skill));
        }
        Ok(())
    }
}
