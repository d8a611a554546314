//! The calls in a Claude Code transcript, which has a record for each block of a reply.

use serde::Deserialize;

use super::{ClaudeContentPart, ClaudeRecord};
use crate::base::record::Tokens;
use crate::history::logs::calls::LoggedCall;
use crate::history::logs::event::{EventOrigin, EventSink, LogEvent, identity};
use crate::history::logs::json;

/// A gateway may write `null` for a count.
#[derive(Deserialize)]
struct ClaudeUsage {
    input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
    cache_creation: Option<CacheCreation>,
}

#[derive(Deserialize)]
struct CacheCreation {
    ephemeral_1h_input_tokens: Option<u32>,
}

impl ClaudeUsage {
    fn tokens(&self) -> Tokens {
        let count = |written: Option<u32>| written.unwrap_or_default().into();
        Tokens {
            input: count(self.input_tokens),
            cache_read: count(self.cache_read_input_tokens),
            cache_write: count(self.cache_creation_input_tokens),
            output: count(self.output_tokens),
        }
    }

    fn hour_writes(&self) -> u64 {
        let creation = self.cache_creation.as_ref();
        let written = creation.and_then(|creation| creation.ephemeral_1h_input_tokens);
        written.unwrap_or_default().into()
    }
}

#[derive(Default)]
pub struct ClaudeCallReader {
    /// Whether the transcript shows a skill list. A subagent without the Skill tool gets none.
    pub has_listing: bool,
    /// The latest call. Only its last block has the whole count of output.
    open: Option<(EventOrigin, LoggedCall)>,
}

impl ClaudeCallReader {
    pub(super) fn block(
        &mut self,
        record: &ClaudeRecord,
        message: &ClaudeContentPart,
        origin: &EventOrigin,
        sink: &mut EventSink,
    ) {
        let Some(usage) = json::get::<ClaudeUsage>(message.usage) else {
            return;
        };
        let id = match message.id.or(record.uuid) {
            Some(id) => identity((id.get(), json::text(record.request_id))),
            None => identity((&origin.session, origin.time)),
        };
        if let Some((_, call)) = &mut self.open
            && call.id == id
        {
            call.tokens = usage.tokens();
            call.hour_writes = usage.hour_writes();
            return;
        }
        self.close(sink);
        let call = LoggedCall {
            id,
            model: json::text(message.model).into(),
            tokens: usage.tokens(),
            hour_writes: usage.hour_writes(),
            lists_skills: self.has_listing || !origin.delegated,
        };
        self.open = Some((origin.clone(), call));
    }

    pub fn close(&mut self, sink: &mut EventSink) {
        if let Some((origin, call)) = self.open.take() {
            sink.accept(&origin, LogEvent::Call(call));
        }
    }
}
