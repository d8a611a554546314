//! The calls in a Codex rollout, which reports the tokens of each after its reply.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;

use crate::base::record::Tokens;
use crate::history::logs::calls::LoggedCall;
use crate::history::logs::event::{EventOrigin, EventSink, LogEvent, identity};
use crate::history::logs::json::{self, LazyJson};

/// The payload of a `turn_context`, a `token_usage_record` or a `token_count`, or the `info` in that.
#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct UsagePayload<'a> {
    model: LazyJson<'a>,
    response_id: LazyJson<'a>,
    usage: LazyJson<'a>,
    info: LazyJson<'a>,
    last_token_usage: LazyJson<'a>,
    total_token_usage: LazyJson<'a>,
}

#[derive(Default, Deserialize, Hash)]
#[serde(default)]
struct CodexUsage {
    /// With the two kinds below.
    input_tokens: u64,
    cached_input_tokens: u32,
    cache_write_input_tokens: u32,
    output_tokens: u32,
}

impl CodexUsage {
    fn tokens(&self) -> Tokens {
        let cache_read = self.cached_input_tokens.into();
        let cache_write = self.cache_write_input_tokens.into();
        Tokens {
            input: self.input_tokens.saturating_sub(cache_read + cache_write),
            cache_read,
            cache_write,
            output: self.output_tokens.into(),
        }
    }
}

#[derive(Default)]
pub struct CodexCallReader {
    model: Arc<str>,
    /// When the reply began whose tokens come next. A call does not carry a skill that it asks for.
    reply_began: Option<Timestamp>,
    /// Newer versions report each call in a record of its own, and then once more in a count.
    has_records: bool,
}

impl CodexCallReader {
    pub fn turn_context(&mut self, payload: LazyJson) {
        let context: UsagePayload = json::get(payload).unwrap_or_default();
        self.model = json::text(context.model).into();
        self.reply_began = None;
    }

    /// Takes note of an item that the model wrote.
    pub fn reply(&mut self, time: Timestamp) {
        self.reply_began.get_or_insert(time);
    }

    pub fn record(&mut self, payload: LazyJson, origin: &EventOrigin, sink: &mut EventSink) {
        let record: UsagePayload = json::get(payload).unwrap_or_default();
        let Some(usage) = json::get(record.usage) else {
            return;
        };
        self.has_records = true;
        if record.model.is_some() {
            self.model = json::text(record.model).into();
        }
        let id = identity((json::text(record.response_id), origin.time));
        self.report(id, &usage, origin, sink);
    }

    /// A count is repeated, and copied into forks, so a call is known by its thread's running total.
    pub fn count(
        &mut self,
        payload: LazyJson,
        thread: &str,
        origin: &EventOrigin,
        sink: &mut EventSink,
    ) {
        if self.has_records {
            return;
        }
        let count: UsagePayload = json::get(payload).unwrap_or_default();
        let info: UsagePayload = json::get(count.info).unwrap_or_default();
        let Some(usage) = json::get(info.last_token_usage) else {
            return;
        };
        let id = match json::get::<CodexUsage>(info.total_token_usage) {
            Some(total) => identity((thread, total)),
            None => identity((thread, origin.time)),
        };
        self.report(id, &usage, origin, sink);
    }

    fn report(&mut self, id: u64, usage: &CodexUsage, origin: &EventOrigin, sink: &mut EventSink) {
        let origin = EventOrigin {
            time: self.reply_began.take().unwrap_or(origin.time),
            ..origin.clone()
        };
        let call = LoggedCall {
            id,
            model: self.model.clone(),
            tokens: usage.tokens(),
            hour_writes: 0,
            lists_skills: true,
        };
        sink.accept(&origin, LogEvent::Call(call));
    }
}
