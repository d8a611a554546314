//! What the logs hold, once read.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

use super::action::Action;
use super::calls::CallLog;
use super::remembered::RememberedUses;
use crate::base::text::Diagnostic;
use crate::library::{AgentApp, AgentFolders};

/// How much of what was typed stays in memory.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum KeptText {
    /// No text.
    #[default]
    Counts,
    /// The start of the latest requests of the latest months.
    Sample,
    /// Every request, and what the agent did for it, made general.
    Requests,
    /// Every request, and the agent's commands word for word.
    Steps,
}

#[derive(Default)]
pub struct History {
    /// How many files of each agent were read. Empty if no log was found.
    pub files: BTreeMap<&'static str, usize>,
    pub sessions: Vec<LoggedSession>,
    /// How many requests were typed, whether or not they are kept.
    pub typed: usize,
    /// Oldest first.
    pub requests: Vec<LoggedRequest>,
    /// One for each skill that loaded for a request, however often it was read again.
    pub loads: Vec<SkillLoad>,
    /// When each command, subagent and plugin's tool was last called, and each skill's files were last used.
    pub parts_used: BTreeMap<String, Timestamp>,
    /// When each skill was first in a list that Claude Code logged.
    pub first_offered: BTreeMap<String, Timestamp>,
    pub calls: CallLog,
    /// Empty until a command recalls it.
    pub remembered: RememberedUses,
    /// Broken records and unreadable files.
    pub skipped: usize,
    /// The first fault in each file that has one.
    pub problems: Vec<Diagnostic>,
    /// Whether a person named the logs, as opposed to their being each agent's usual ones.
    pub were_named: bool,
    /// Tells whose sessions could have loaded a skill.
    pub agent_folders: AgentFolders,
}

pub struct LoggedSession {
    pub id: Arc<str>,
    pub agent: AgentApp,
    /// The folder that it began in, or Gemini CLI's hash of that. Empty if the log does not say.
    pub project: Arc<str>,
    pub first: Timestamp,
    pub last: Timestamp,
}

#[derive(Default)]
pub struct LoggedRequest {
    /// As typed: not masked.
    pub text: String,
    pub session: Arc<str>,
    pub time: Timestamp,
    /// As the log names them. A request with any is covered.
    pub skills: Vec<Arc<str>>,
    pub sender: RequestSender,
    /// Whether nothing was asked or done in its session before it.
    pub opens_session: bool,
    pub ending: TurnEnding,
    pub tool_calls: u32,
    /// With `KeptText::Requests`: each action once, in the order first taken.
    pub actions: Vec<Arc<Action>>,
    /// With `KeptText::Steps`, such as "Bash: cargo test". Not masked.
    pub steps: Vec<String>,
    /// After `History::narrow`: the project that it was typed in, if that is not this one.
    pub other_project: Option<Arc<str>>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum RequestSender {
    #[default]
    Person,
    /// `claude -p` or `codex exec`.
    Script,
    /// A program built on the agent, which may be a script or a person's editor.
    Sdk,
}

/// How the turn that a request started came to its end, as far as the log says.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum TurnEnding {
    #[default]
    Answered,
    /// The next request came before any reply.
    Unanswered,
    /// The person stopped the agent, or went back to before the request.
    Interrupted,
}

pub struct SkillLoad {
    pub skill: Arc<str>,
    pub session: Arc<str>,
    pub time: Timestamp,
}

impl History {
    pub fn last_activity(&self) -> Option<Timestamp> {
        self.sessions.iter().map(|session| session.last).max()
    }

    /// For each agent with logs, the time from which none of its sessions is missing.
    pub fn whole_since(&self) -> BTreeMap<AgentApp, Timestamp> {
        let mut by_agent = BTreeMap::new();
        for session in &self.sessions {
            // An old session that was resumed outlives those that began beside it.
            let since = if session.agent.deletes_old_sessions() {
                session.last
            } else {
                session.first
            };
            let earliest = by_agent.entry(session.agent).or_insert(since);
            *earliest = since.min(*earliest);
        }
        by_agent
    }

    /// The requests of the session in which something was typed last.
    pub fn latest_session(&self) -> Vec<&LoggedRequest> {
        let latest = self.requests.last().map(|request| &request.session);
        self.requests
            .iter()
            .filter(|request| Some(&request.session) == latest)
            .collect()
    }
}

impl LoggedRequest {
    /// Such as "2026-03", in UTC.
    pub fn month(&self) -> String {
        self.time.strftime("%Y-%m").to_string()
    }
}

/// The name in a request such as `/deploy staging`. A path is not a command.
pub fn command_name(request: &str) -> Option<&str> {
    let name = request.split_whitespace().next()?.strip_prefix('/')?;
    (!name.is_empty() && !name.contains(['/', '.'])).then_some(name)
}
