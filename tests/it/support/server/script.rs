//! What a script sees and what it may say, the same for every API.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use serde_json::{Value, json};

use super::till::Usage;
use super::wire::{self, Ending, Request, Response};
use super::{KEY, Setup, chat, messages, responses};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Messages,
    Responses,
    Chat,
}

impl Api {
    pub const ALL: [Self; 3] = [Self::Messages, Self::Responses, Self::Chat];

    pub(super) fn at(path: &str) -> Option<Self> {
        match path {
            "/v1/messages" => Some(Self::Messages),
            "/v1/responses" => Some(Self::Responses),
            "/v1/chat/completions" => Some(Self::Chat),
            _ => None,
        }
    }

    pub(super) fn error(self, status: u16, kind: &str, message: &str) -> Response {
        Response::json(
            status,
            match self {
                Self::Messages => {
                    json!({"type": "error", "error": {"type": kind, "message": message}})
                }
                _ => {
                    json!({"error": {"type": kind, "code": kind, "message": message, "param": null}})
                }
            },
        )
    }
}

/// One request.
#[derive(Clone, Debug)]
pub struct Seen {
    pub api: Api,
    /// Its place among all requests to the server, from 0.
    pub number: u64,
    pub arrived: Instant,
    /// Every system and developer text, joined.
    pub system: String,
    pub tools: Vec<String>,
    pub user: Vec<String>,
    /// The tool calls made so far in the conversation: name and input.
    pub calls: Vec<(String, Value)>,
    pub results: Vec<String>,
    pub max_tokens: u64,
    pub headers: HashMap<String, String>,
    pub query: String,
    pub json: Value,
    pub(super) bytes: usize,
    /// A hash of the system prompt and tools, which thinking is bound to.
    pub(super) prefix: u64,
    pub(super) prefix_bytes: usize,
}

impl Seen {
    /// The first thing the user said.
    pub fn request(&self) -> &str {
        self.user.first().map_or("", String::as_str)
    }

    /// Whether `text` is in the system prompt, a user's turn or a tool result.
    pub fn mentions(&self, text: &str) -> bool {
        self.user
            .iter()
            .chain(&self.results)
            .chain([&self.system])
            .any(|part| part.contains(text))
    }

    /// Whether it asks for the review before a removal.
    pub fn is_review(&self) -> bool {
        self.mentions("You review why an AI agent failed")
    }

    pub fn called(&self, tool: &str) -> bool {
        self.calls.iter().any(|(name, _)| name == tool)
    }

    pub fn signature(&self) -> String {
        format!("sig{:016x}", self.prefix)
    }

    pub(super) fn read(
        api: Api,
        number: u64,
        request: Request,
        strict: bool,
    ) -> Result<Self, (u16, String)> {
        let json: Value =
            serde_json::from_slice(&request.body).map_err(|error| (400, error.to_string()))?;
        let limit = ["max_tokens", "max_output_tokens", "max_completion_tokens"]
            .iter()
            .find_map(|key| json[key].as_u64());
        let tools = list(&json["tools"])
            .iter()
            .map(|tool| text(&tool.get("function").unwrap_or(tool)["name"]));
        let mut seen = Self {
            api,
            number,
            arrived: Instant::now(),
            system: String::new(),
            tools: tools.collect(),
            user: Vec::new(),
            calls: Vec::new(),
            results: Vec::new(),
            max_tokens: limit.unwrap_or(128_000),
            headers: request.headers,
            query: request.query,
            json: Value::Null,
            bytes: request.body.len(),
            prefix: 0,
            prefix_bytes: 0,
        };
        match api {
            Api::Messages => messages::read(&json, &mut seen),
            Api::Responses => responses::read(&json, &mut seen),
            Api::Chat => chat::read(&json, &mut seen),
        }
        let prefix = format!("{}{}", json["tools"], seen.system);
        let mut hasher = DefaultHasher::new();
        prefix.hash(&mut hasher);
        (seen.prefix, seen.prefix_bytes, seen.json) = (hasher.finish(), prefix.len(), json);
        if strict {
            seen.check()?;
        }
        Ok(seen)
    }

    fn check(&self) -> Result<(), (u16, String)> {
        let bearer = self
            .headers
            .get("authorization")
            .and_then(|value| value.strip_prefix("Bearer "));
        let own = if self.api == Api::Messages {
            self.headers.get("x-api-key")
        } else {
            None
        };
        match own.map(String::as_str).or(bearer) {
            Some(KEY) => {}
            None if self.api == Api::Chat => {}
            // Real servers echo a wrong key too.
            key => {
                return Err((
                    401,
                    format!("Incorrect API key provided: {}", key.unwrap_or_default()),
                ));
            }
        }
        let checked = require(self.json["model"].is_string(), "model: required").and_then(|()| {
            match self.api {
                Api::Messages => messages::check(self),
                Api::Responses => responses::check(self),
                Api::Chat => chat::check(self),
            }
        });
        checked.map_err(|why| (400, why))
    }
}

/// One reply.
#[derive(Clone, Debug)]
pub enum Say {
    Text(String),
    /// On Responses, an input that is a string makes a custom tool's call.
    Calls(Vec<(String, Value)>),
    /// Text and calls in one turn.
    Beside(String, Vec<(String, Value)>),
    /// Text that ran into the token limit.
    Cut(String),
    Fault(Fault),
    /// Only the first half of the events that would stream this text, and then that ending.
    Broken(String, Ending),
    /// Exactly this, unbilled.
    Raw {
        status: u16,
        headers: Vec<(String, String)>,
        body: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// 429, with a `retry-after` of so many seconds.
    RateLimit(f64),
    /// Any other status, such as 500 or 529, with a `retry-after` of 0.
    Status(u16),
    ErrorIn200,
    /// Billed, like the next two: the model ran, and its reply was lost.
    Drop,
    CutJson,
    Hang,
    NoCredit,
    UsageLimit,
}

impl Fault {
    /// The faults that a retry may cure.
    pub const PASSING: [Self; 6] = [
        Self::RateLimit(0.0),
        Self::Status(500),
        Self::Status(529),
        Self::Drop,
        Self::CutJson,
        Self::ErrorIn200,
    ];
}

impl Say {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn call(tool: &str, input: Value) -> Self {
        Self::Calls(vec![(tool.to_owned(), input)])
    }

    /// Loads a skill, as the built-in agent and Claude Code spell it.
    pub fn load(skill: &str) -> Self {
        Self::call("Skill", json!({"skill": skill}))
    }

    pub(super) fn is_billed(&self) -> bool {
        match self {
            Self::Fault(fault) => matches!(fault, Fault::Drop | Fault::CutJson | Fault::Hang),
            Self::Raw { .. } => false,
            _ => true,
        }
    }

    pub(super) fn respond(self, seen: &Seen, usage: Usage, setup: &Setup) -> Response {
        let (text, calls, cut) = match self {
            Self::Text(text) => (Some(text), Vec::new(), false),
            Self::Cut(text) => (Some(text), Vec::new(), true),
            Self::Beside(text, calls) => (Some(text), calls, false),
            Self::Calls(calls) => (None, calls, false),
            Self::Broken(text, ending) => {
                let Response::Stream(mut events, _) = Self::Text(text).respond(seen, usage, setup)
                else {
                    return Response::Close;
                };
                events.truncate(events.len() / 2);
                events.extend(
                    (ending == Ending::Overloaded).then(|| wire::event(&overloaded(seen.api))),
                );
                return Response::Stream(events, ending);
            }
            Self::Fault(fault) => return fail(fault, seen.api),
            Self::Raw {
                status,
                headers,
                body,
            } => {
                return Response::Whole {
                    status,
                    headers,
                    body,
                };
            }
        };
        let calls = calls
            .into_iter()
            .enumerate()
            .map(|(n, (name, input))| (format!("call_{}_{n}", seen.number), name, input));
        let turn = Turn {
            text,
            calls: calls.collect(),
            cut,
            signature: setup.strict.then(|| seen.signature()),
            usage,
            is_streamed: setup.streams && seen.json["stream"] == true,
        };
        match seen.api {
            Api::Messages => messages::respond(seen, &turn),
            Api::Responses => responses::respond(seen, &turn),
            Api::Chat => chat::respond(seen, &turn),
        }
    }
}

fn overloaded(api: Api) -> Value {
    match api {
        Api::Messages => {
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
        }
        Api::Responses => {
            json!({"type": "error", "code": "server_is_overloaded", "message": "Try again later."})
        }
        Api::Chat => json!({"error": {"code": 503, "message": "Try again later."}}),
    }
}

fn fail(fault: Fault, api: Api) -> Response {
    match (fault, api) {
        (Fault::RateLimit(seconds), _) => api
            .error(429, "rate_limit_error", "Slow down.")
            .header("retry-after", seconds),
        (Fault::Status(status), _) => api
            .error(status, "api_error", "Scripted failure.")
            .header("retry-after", 0),
        (Fault::ErrorIn200, _) => api.error(200, "server_error", "The upstream model failed."),
        (Fault::Drop, _) => Response::Close,
        (Fault::CutJson, _) => Response::json(200, r#"{"id": "cut", "content": [{"type": "te"#),
        (Fault::Hang, _) => Response::Silence,
        (Fault::NoCredit, Api::Messages) => api.error(
            400,
            "invalid_request_error",
            "Your credit balance is too low.",
        ),
        (Fault::NoCredit, Api::Responses) => api.error(
            429,
            "insufficient_quota",
            "You exceeded your current quota.",
        ),
        (Fault::NoCredit, Api::Chat) => api.error(402, "payment_required", "Add more to go on."),
        (Fault::UsageLimit, Api::Messages) => api.error(
            400,
            "invalid_request_error",
            "You have reached your specified API usage limits.",
        ),
        (Fault::UsageLimit, _) => {
            api.error(429, "project_spend_limit_exceeded", "The limit is reached.")
        }
    }
}

/// A successful reply, before it takes one API's shape.
pub(super) struct Turn {
    pub text: Option<String>,
    /// Id, name and input.
    pub calls: Vec<(String, String, Value)>,
    pub cut: bool,
    /// Present if the reply is to carry thinking.
    pub signature: Option<String>,
    pub usage: Usage,
    pub is_streamed: bool,
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a string, or of a list of blocks.
pub(super) fn text(value: &Value) -> String {
    match value.as_str() {
        Some(text) => text.to_owned(),
        None => list(value)
            .iter()
            .filter_map(|block| block["text"].as_str())
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

pub(super) fn require(holds: bool, complaint: &str) -> Result<(), String> {
    if holds {
        Ok(())
    } else {
        Err(complaint.to_owned())
    }
}

pub(super) fn only(object: &Value, known: &[&str]) -> Result<(), String> {
    let mut keys = object
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys());
    keys.find(|key| !known.contains(&key.as_str()))
        .map_or(Ok(()), |key| Err(format!("{key}: not permitted")))
}

/// OpenAI's rules for a function's name and schema.
pub(super) fn check_function(function: &Value) -> Result<(), String> {
    let schema = &function["parameters"];
    require(text(&function["name"]).len() <= 64, "tools: name too long")?;
    require(
        schema.is_null() || schema["properties"].is_object(),
        "tools: object schema missing properties",
    )
}
