//! What every reader reports, whatever the agent wrote.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::action::{self, Action};
use super::calls::LoggedCall;
use super::history::{KeptText, RequestSender, TurnEnding};
use crate::base::text::Diagnostic;
use crate::library::AgentApp;

pub enum LogEvent {
    /// Something happened that is none of the others.
    Activity,
    /// A person typed this. Every copy of one request, as a fork makes, has the same `id`.
    Request {
        id: u64,
        text: String,
    },
    /// The request with this id was taken back, or turned out to be a copy. Its loads go with it.
    Withdrawn(u64),
    /// A skill's instructions reached the model.
    Load(String),
    /// A command, a subagent or a plugin's tool of this name was called, or a file was used in a skill's
    /// folder of this name.
    Used(String),
    /// The model was given a list of these skills.
    Offered(Vec<String>),
    Call(LoggedCall),
    /// The conversation was replaced by a summary, which holds no skill's body.
    Compacted,
    /// It has no origin.
    EndOfFile,
    /// The latest request got no full answer.
    Ended(TurnEnding),
    /// The agent called a tool. The sink gets it in the form that it keeps, if any.
    Step {
        line: Option<String>,
        actions: Vec<Action>,
    },
}

/// Where and when the events of one file or conversation are happening.
#[derive(Clone, Default)]
pub struct EventOrigin {
    pub session: Arc<str>,
    pub agent: AgentApp,
    /// The folder that the agent worked in, or Gemini CLI's hash of it. Empty if the log does not say.
    pub project: Arc<str>,
    /// The record's own time, or else the last one seen, or else the file's.
    pub time: Timestamp,
    /// In a subagent or a scheduled job, where no person types and the request lies elsewhere.
    pub delegated: bool,
    pub sender: RequestSender,
}

pub struct EventSink<'a> {
    pub receiver: &'a mut dyn FnMut(&EventOrigin, LogEvent),
    /// Tells whether a tool call's arguments are needed, which cost a second parse.
    pub keep: KeptText,
}

impl EventSink<'_> {
    pub fn accept(&mut self, origin: &EventOrigin, event: LogEvent) {
        (self.receiver)(origin, event);
    }

    /// `project` is the folder that the agent worked in, if the log says.
    pub fn step(&self, tool: &str, project: &str, arguments: impl FnOnce() -> Value) -> LogEvent {
        let (line, actions) = match self.keep {
            KeptText::Counts | KeptText::Sample => (None, Vec::new()),
            KeptText::Requests => (None, action::actions(tool, project, arguments)),
            KeptText::Steps => (
                action::target(&arguments()).map(|target| format!("{tool}: {target}")),
                Vec::new(),
            ),
        };
        LogEvent::Step { line, actions }
    }
}

/// How the reading of one log went.
#[derive(Default)]
pub struct ReadReport {
    pub agent: AgentApp,
    pub skipped: usize,
    pub first_problem: Option<Diagnostic>,
}

impl ReadReport {
    pub fn skip(&mut self, problem: impl FnOnce() -> Diagnostic) {
        self.skipped += 1;
        self.first_problem.get_or_insert_with(problem);
    }
}

/// The reader of a format that has a JSON record on each line.
pub trait LineReader {
    /// An error means a broken record, and must leave no trace: the line is mended and tried again.
    fn line(&mut self, line: &[u8], sink: &mut EventSink) -> serde_json::Result<()>;

    fn finish(&mut self, _sink: &mut EventSink) {}
}

impl EventOrigin {
    /// Moves to a record's time, if it has one, and reports the activity.
    pub fn advance(&mut self, time: Option<Timestamp>, sink: &mut EventSink) {
        if let Some(time) = time {
            self.time = time;
            sink.accept(self, LogEvent::Activity);
        }
    }
}

pub fn identity(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}
