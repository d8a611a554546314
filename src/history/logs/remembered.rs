//! A private note of last uses, which outlives the logs that Claude Code and Gemini CLI delete.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::LogSource;
use super::history::History;
use crate::base::config::Settings;
use crate::base::{state, text};
use crate::library::AgentApp;

/// It holds names and times, and nothing that was typed.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RememberedUses {
    /// The last load of each skill, as the logs name it.
    pub skills: BTreeMap<String, Timestamp>,
    /// The same for commands, agents and plugins' tools.
    pub parts: BTreeMap<String, Timestamp>,
    pub watched: BTreeMap<AgentApp, Watch>,
    /// `None` if it is not to be stored.
    #[serde(skip)]
    file: Option<PathBuf>,
}

/// A stretch of time of which every session has been read.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Watch {
    pub since: Timestamp,
    until: Timestamp,
}

impl RememberedUses {
    /// What was noted of the same places before, brought up to date with `history`.
    pub fn recall(source: &LogSource, history: &History, settings: &Settings) -> Result<Self> {
        // Whoever asks for the last few days does not want what came before.
        if source.days.is_some() {
            return Ok(Self::default());
        }
        let mut places = Vec::new();
        for place in &source.places {
            places.push(std::path::absolute(place)?.display().to_string());
        }
        let name = format!("{}.json", text::digest(places.join("\0")));
        let file = settings.private.join("last-uses").join(name);
        let mut uses: Self = state::read_json(&file)?.unwrap_or_default();
        uses.file = Some(file);
        uses.take_in(history);
        Ok(uses)
    }

    fn take_in(&mut self, history: &History) {
        let sessions = history.sessions.iter();
        let agents: HashMap<_, _> = sessions.map(|it| (&it.id, it.agent)).collect();
        for load in &history.loads {
            if agents[&load.session].deletes_old_sessions() {
                note(&mut self.skills, &load.skill, load.time);
            }
        }
        for (name, time) in &history.parts_used {
            note(&mut self.parts, name, *time);
        }
        let until = Timestamp::now();
        for (agent, mut since) in history.whole_since() {
            if !agent.deletes_old_sessions() {
                continue;
            }
            // After a gap, sessions may have come and gone unread.
            if let Some(earlier) = self.watched.get(&agent)
                && earlier.until >= since
            {
                since = since.min(earlier.since);
            }
            self.watched.insert(agent, Watch { since, until });
        }
    }

    pub fn store(&self) -> Result<()> {
        let Some(file) = &self.file else {
            return Ok(());
        };
        if self.watched.is_empty() {
            return Ok(());
        }
        state::private_dir(file.with_file_name(""))?;
        state::write_json(file, self)
    }
}

/// Keeps the latest time for each name.
pub fn note(last_uses: &mut BTreeMap<String, Timestamp>, name: &str, time: Timestamp) {
    match last_uses.get_mut(name) {
        Some(last) => *last = time.max(*last),
        None => {
            last_uses.insert(name.to_owned(), time);
        }
    }
}
