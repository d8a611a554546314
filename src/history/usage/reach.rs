//! From when, and for how long, the logs would show a use of a skill.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::base::config::{AgentHomes, Settings};
use crate::history::logs::{DAY_SECONDS, History, PlaceFinder, SessionPlace};
use crate::library::{AgentApp, AgentFolders, AgentShare, Skill, Weight};

pub struct LogReach {
    /// For each agent with logs, the time from which none of its sessions is missing or was left unread.
    pub by_agent: BTreeMap<AgentApp, Timestamp>,
    folders: AgentFolders,
}

impl LogReach {
    pub fn of(history: &History) -> Self {
        let mut by_agent = history.whole_since();
        for (agent, since) in &mut by_agent {
            if let Some(watch) = history.remembered.watched.get(agent) {
                *since = watch.since.min(*since);
            }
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
            reach.retain(|agent, _| *agent == AgentApp::Other || holders.contains(agent));
        }
        if let Some(recorded) = hermes {
            let earliest = reach.entry(AgentApp::Hermes).or_insert(recorded);
            *earliest = recorded.min(*earliest);
        }
        reach.into_values().max()
    }
}

/// When each agent was at work in each folder. Silence in other folders says nothing of a project's skill.
pub struct WorkSpans<'a> {
    spans: Vec<WorkSpan>,
    homes: &'a AgentHomes,
    were_named: bool,
}

struct WorkSpan {
    agent: AgentApp,
    place: SessionPlace,
    first: Timestamp,
    last: Timestamp,
}

impl<'a> WorkSpans<'a> {
    pub fn of(history: &History, reach: &LogReach, settings: &'a Settings) -> Self {
        let mut finder = PlaceFinder::new(history, settings);
        let mut spans = BTreeMap::new();
        for session in &history.sessions {
            let first = session.first.max(reach.by_agent[&session.agent]);
            let key = (session.agent, &*session.project);
            let span = spans.entry(key).or_insert_with(|| WorkSpan {
                agent: session.agent,
                place: finder.place(&session.project),
                first,
                last: session.last,
            });
            span.first = span.first.min(first);
            span.last = span.last.max(session.last);
        }
        Self {
            spans: spans.into_values().collect(),
            homes: &settings.homes,
            were_named: history.were_named,
        }
    }

    /// For how many days since `installed` the logs would have shown a use of the text that has
    /// this weight. The agent with the shortest logs decides. `None` if they could show none.
    pub fn days_watched(&self, weight: &Weight, installed: Timestamp) -> Option<i64> {
        let mut days = Vec::new();
        for share in weight.shares() {
            // The agents here cannot use a skill that lies where they do not look.
            if share.agent == AgentApp::Other && !self.were_named {
                return None;
            }
            let watched = self.days_watched_by(share, installed);
            if watched.is_none() && self.may_work_unseen(share.agent) {
                return None;
            }
            days.extend(watched);
        }
        days.into_iter().min()
    }

    /// Named logs may leave an agent out, and one that is set up may keep none or have deleted them.
    fn may_work_unseen(&self, agent: AgentApp) -> bool {
        let has_logs = self.spans.iter().any(|span| span.agent == agent);
        self.were_named || !has_logs && agent.is_set_up(self.homes)
    }

    fn days_watched_by(&self, share: &AgentShare, installed: Timestamp) -> Option<i64> {
        let spans = self.spans.iter().filter(|span| {
            let is_its_agent = share.agent.covers(span.agent) || span.agent.covers(share.agent);
            is_its_agent && span.place.has(share.project.as_deref())
        });
        let first = spans.clone().map(|span| span.first).min()?.max(installed);
        let last = spans.map(|span| span.last).max()?.min(Timestamp::now());
        Some((last.as_second() - first.as_second()).max(0) / DAY_SECONDS)
    }
}
