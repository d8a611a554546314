//! Reads a reply's bytes as they come, whether the server streams them or sends plain JSON.

use std::num::NonZeroUsize;
use std::time::Instant;

use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::api::{Api, StreamedReply};
use super::api_error::{ApiError, Cause, quote};

const MOST_MIB: usize = 32;
/// Parsed, a value takes up to a hundred times its bytes. No model writes this many tokens in a call.
const MOST_VALUES: usize = 1_000_000;
/// A stream may wrap each token in an event of this many bytes and values.
const EVENT_BYTES: usize = 512;
const EVENT_VALUES: usize = 32;
/// Several times what a model that hides its thinking is known to write.
const MOST_TOKENS_A_SECOND: f64 = 1000.0;

pub struct ReplyBody<'a> {
    api: &'a dyn Api,
    max_tokens: u32,
    started: Instant,
    decoder: SseDecoder,
    /// What came before any event. The content type is no guide, since gateways get it wrong.
    plain: Vec<u8>,
    streamed: Option<StreamedReply>,
    bytes: usize,
    values: usize,
}

impl<'a> ReplyBody<'a> {
    pub fn new(api: &'a dyn Api, max_tokens: u32) -> Self {
        let decoder = SseDecoder::with_limit(NonZeroUsize::MAX);
        let started = Instant::now();
        Self {
            api,
            max_tokens,
            started,
            decoder,
            plain: Vec::new(),
            streamed: None,
            bytes: 0,
            values: 0,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.streamed.as_ref().is_some_and(|reply| reply.is_whole)
    }

    /// Fails at a limit, and at an error in the stream.
    pub fn take_in(&mut self, mut chunk: &[u8]) -> Result<(), ApiError> {
        self.bytes += chunk.len();
        self.values += memchr::memchr3_iter(b',', b'[', b'{', chunk).count();
        let events = if self.streamed.is_some() {
            self.max_tokens as usize
        } else {
            0
        };
        let over = |limit: String| {
            Err(Cause::Request.error(format!("the reply is over the limit of {limit}")))
        };
        if self.bytes > (MOST_MIB << 20) + events * EVENT_BYTES {
            return over(format!("{MOST_MIB} MiB"));
        }
        if self.values > MOST_VALUES + events * EVENT_VALUES {
            return over(format!("{MOST_VALUES} JSON values"));
        }
        if self.streamed.is_none() {
            self.plain.extend_from_slice(chunk);
        }
        while let Some(event) = self.decoder.next(&mut chunk) {
            if let Ok(SseEvent::Message(event)) = event {
                self.absorb(&event.event, event.data.trim())?;
            }
        }
        Ok(())
    }

    fn absorb(&mut self, name: &str, data: &str) -> Result<(), ApiError> {
        let reply = self.streamed.get_or_insert_default();
        let event = match serde_json::from_str::<Value>(data) {
            Ok(event) => event,
            // An event with a hole in it must not pass for a whole answer.
            Err(_) if data.starts_with('{') => return Err(broke_off()),
            Err(_) => data.into(),
        };
        if !event["error"].is_null() {
            return Err(ApiError::inside_success(&event["error"]));
        }
        if name == "error" || event["type"] == "error" {
            return Err(ApiError::inside_success(&event));
        }
        self.api.absorb(reply, event);
        Ok(())
    }

    /// `transfer` is how the bytes ended.
    pub fn finish(mut self, transfer: Result<(), ApiError>) -> ReceivedReply {
        // Some servers leave the blank line off their last event.
        let ending = transfer.and_then(|()| self.take_in(b"\n\n"));
        match self.streamed.take() {
            Some(reply) => self.finish_stream(reply, ending.err()),
            None => self.finish_plain(ending),
        }
    }

    fn finish_plain(&self, ending: Result<(), ApiError>) -> ReceivedReply {
        let (json, error) = match ending.and_then(|()| parse(&self.plain)) {
            Ok(json) => (json, None),
            Err(error) => (Value::Null, Some(error)),
        };
        ReceivedReply {
            json,
            error,
            was_streamed: false,
            has_output: false,
            is_partial: false,
            most_output: self.max_tokens,
        }
    }

    fn finish_stream(&self, reply: StreamedReply, error: Option<ApiError>) -> ReceivedReply {
        let StreamedReply {
            json,
            has_output,
            is_whole,
        } = reply;
        // What goes wrong after the end has lost nothing, and asking again would pay again.
        let error = if is_whole {
            None
        } else {
            error.or_else(|| Some(broke_off()))
        };
        let is_partial = !is_whole && !json["stop_reason"].is_string();
        // A server that reports an error has stopped its model. One that we have lost touch with may not have.
        let has_stopped = !json["error"].is_null()
            || error.as_ref().is_some_and(|error| {
                matches!(
                    error.cause,
                    Cause::Outage | Cause::RateLimit | Cause::ServerError
                )
            });
        let so_far =
            self.bytes as f64 + self.started.elapsed().as_secs_f64() * MOST_TOKENS_A_SECOND;
        let most_output = if has_stopped {
            self.max_tokens.min(so_far as u32)
        } else {
            self.max_tokens
        };
        ReceivedReply {
            json,
            error,
            was_streamed: true,
            has_output,
            is_partial,
            most_output,
        }
    }
}

/// What is known of a reply, even of one that failed.
pub struct ReceivedReply {
    pub json: Value,
    pub error: Option<ApiError>,
    pub was_streamed: bool,
    pub has_output: bool,
    /// The model may have gone on writing after the last count of tokens.
    pub is_partial: bool,
    /// The most tokens that it can have written.
    pub most_output: u32,
}

fn parse(plain: &[u8]) -> Result<Value, ApiError> {
    serde_json::from_slice(plain).map_err(|error| {
        if error.is_eof() || plain.starts_with(b":") || plain.starts_with(b"event:") {
            broke_off()
        } else {
            // A web page is from a proxy or a portal, and from no model.
            let cause = if plain.trim_ascii_start().starts_with(b"<") {
                Cause::Outage
            } else {
                Cause::Unusable
            };
            cause.error(format!(
                "the reply is not JSON: {}",
                quote(&String::from_utf8_lossy(plain))
            ))
        }
    })
}

fn broke_off() -> ApiError {
    Cause::CutOff.error("the reply broke off before its end")
}
