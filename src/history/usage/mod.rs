//! Which skills were used, how often and how lately.

mod reach;
mod trend;

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::history::logs::{DAY_SECONDS, History, SkillLoad};
use crate::library::{Library, Skill};

pub use reach::LogReach;
pub use trend::{Month, RepeatThreshold, is_spelt_out, months, sessions_of};

/// By then a session's context has been summarised many times, and its skills listed long ago.
const LONG_SESSION_DAYS: i64 = 14;

#[derive(Serialize)]
pub struct UsageReport {
    pub sessions: usize,
    pub requests: usize,
    pub skipped: usize,
    /// How far back the logs reach.
    pub since: Option<Timestamp>,
    pub last_activity: Option<Timestamp>,
    /// Every skill seen in the logs, installed or not, the most used first.
    pub skills: Vec<SkillUse>,
    /// Installed skills that never loaded, the costliest first.
    pub never_used: Vec<String>,
    /// Installed skills of which nothing is known, since no agent that has them left a log.
    pub unlogged: Vec<String>,
    pub long_sessions: Vec<LongSession>,
    #[serde(skip)]
    pub reach: LogReach,
}

#[derive(Serialize)]
pub struct SkillUse {
    /// The library's id where it is installed, else the log's name for it.
    pub skill: String,
    pub uses: usize,
    pub sessions: usize,
    pub last_used: Timestamp,
    /// `None` for a skill that is not in the library.
    pub chars_per_turn: Option<usize>,
}

#[derive(Serialize)]
pub struct LongSession {
    pub session: String,
    pub days: i64,
    pub last_activity: Timestamp,
}

impl UsageReport {
    pub fn of(history: &History, library: &Library) -> Self {
        let mut known = HashMap::new();
        let mut rows: BTreeMap<&str, Vec<&SkillLoad>> = BTreeMap::new();
        for load in &history.loads {
            let skill = *known
                .entry(&load.skill)
                .or_insert_with(|| installed(library, &load.skill));
            rows.entry(skill.map_or(&*load.skill, |skill| &skill.id))
                .or_default()
                .push(load);
        }
        let mut unused: Vec<&Skill> = library
            .skills
            .iter()
            .filter(|skill| !rows.contains_key(&*skill.id))
            .collect();
        unused.sort_by_key(|skill| std::cmp::Reverse(skill.chars_per_turn()));
        let reach = LogReach::of(history);
        let unlogged = unused.extract_if(.., |skill| reach.since(skill, None).is_none());
        let unlogged = unlogged.map(|skill| skill.id.clone()).collect();
        let row = |(id, loads): (&str, Vec<&SkillLoad>)| SkillUse {
            skill: id.to_owned(),
            uses: loads.len(),
            sessions: loads
                .iter()
                .map(|load| &load.session)
                .collect::<HashSet<_>>()
                .len(),
            last_used: loads.iter().map(|load| load.time).max().unwrap_or_default(),
            chars_per_turn: library
                .skills
                .iter()
                .find(|skill| skill.id == id)
                .map(Skill::chars_per_turn),
        };
        let mut skills: Vec<SkillUse> = rows.into_iter().map(row).collect();
        skills.sort_by_key(|row| std::cmp::Reverse((row.uses, row.last_used)));
        Self {
            sessions: history.sessions.len(),
            requests: history.typed,
            skipped: history.skipped,
            since: history.sessions.iter().map(|session| session.first).min(),
            last_activity: history.last_activity(),
            skills,
            never_used: unused.into_iter().map(|skill| skill.id.clone()).collect(),
            unlogged,
            long_sessions: long_sessions(history),
            reach,
        }
    }

    /// The use of the skill with this id; `None` if it never loaded.
    pub fn get(&self, id: &str) -> Option<&SkillUse> {
        self.skills.iter().find(|row| row.skill == id)
    }
}

/// The skill that a log calls `name`. One side may know a plugin's skill without its prefix, and
/// after that prefix Claude Code puts the frontmatter's name, not the folder's.
pub fn installed<'a>(library: &'a Library, name: &str) -> Option<&'a Skill> {
    fn parts(name: &str) -> (Option<&str>, &str) {
        name.split_once(':')
            .map_or((None, name), |(plugin, bare)| (Some(plugin), bare))
    }
    library.get(name).or_else(|| {
        let (plugin, bare) = parts(name);
        let mut alike = library.skills.iter().filter(|skill| {
            let (its_plugin, folder) = parts(&skill.id);
            (folder == bare || skill.is_called(bare))
                && plugin.zip(its_plugin).is_none_or(|(a, b)| a == b)
        });
        alike.next().filter(|_| alike.next().is_none())
    })
}

fn long_sessions(history: &History) -> Vec<LongSession> {
    let spans = history.sessions.iter().map(|session| LongSession {
        session: session.id.to_string(),
        days: (session.last.as_second() - session.first.as_second()) / DAY_SECONDS,
        last_activity: session.last,
    });
    let mut long: Vec<_> = spans
        .filter(|session| session.days >= LONG_SESSION_DAYS)
        .collect();
    long.sort_by_key(|session| std::cmp::Reverse(session.days));
    long
}
