//! From when the logs would show a use of a skill.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::history::logs::{AgentFolders, History, LogAgent};
use crate::library::Skill;

pub struct LogReach {
    /// For each agent with logs, the time from which none of its sessions is missing.
    pub by_agent: BTreeMap<LogAgent, Timestamp>,
    folders: AgentFolders,
}

impl LogReach {
    pub fn of(history: &History) -> Self {
        let mut by_agent = BTreeMap::new();
        for session in &history.sessions {
            // An old session that was resumed outlives those that began beside it.
            let since = if session.agent.deletes_old_sessions() {
                session.last
            } else {
                session.first
            };
            let earliest = by_agent.entry(session.agent).or_insert(since);
            *earliest = since.min(*earliest);
        }
        Self {
            by_agent,
            folders: history.agent_folders.clone(),
        }
    }

    /// From when every agent that has `skill`, and has left a record, would show a use of it.
    /// `hermes` is the start of Hermes's own record of the skill, if it keeps one.
    pub fn since(&self, skill: &Skill, hermes: Option<Timestamp>) -> Option<Timestamp> {
        let holders = self.folders.agents_with(skill);
        let mut reach = self.by_agent.clone();
        if !holders.is_empty() {
            reach.retain(|agent, _| *agent == LogAgent::Other || holders.contains(agent));
        }
        if let Some(recorded) = hermes {
            let earliest = reach.entry(LogAgent::Hermes).or_insert(recorded);
            *earliest = recorded.min(*earliest);
        }
        reach.into_values().max()
    }
}
