//! Which skills were used, how often and how lately.

mod bill;
mod plugins;
mod reach;
mod traffic;
mod trend;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;
use serde::Serialize;

use crate::history::logs::{DAY_SECONDS, History, SkillLoad, note_use};
use crate::library::{AgentApp, Library, Skill, Weight};

pub use bill::{BillItem, ItemKind, ModelCalls, MonthlyBill};
pub use reach::{LogReach, WorkSpans};
pub use traffic::{MONTH_DAYS, Traffic};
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
    /// Installed skills of which no use is logged or remembered, the heaviest first.
    pub never_used: Vec<String>,
    /// Installed skills of which nothing is known, since no agent that has them left a log.
    pub unlogged: Vec<String>,
    pub long_sessions: Vec<LongSession>,
    #[serde(skip)]
    pub reach: LogReach,
    /// The last use of each skill and plugin's part, also where its log is gone. It goes
    /// by the name in the log, and an installed skill also by its id.
    #[serde(skip)]
    last_uses: BTreeMap<String, Timestamp>,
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
        let skills = skill_uses(history, library);
        let last_uses = last_uses(&skills, history, library);
        let reach = LogReach::of(history);

        let mut unused: Vec<&Skill> = library
            .skills
            .iter()
            .filter(|skill| !last_uses.contains_key(&skill.id))
            .collect();
        unused.sort_by_cached_key(|skill| Reverse(skill.chars_per_turn()));
        let mut never_used = Vec::new();
        let mut unlogged = Vec::new();
        for skill in unused {
            match reach.since(skill, None) {
                Some(_) => never_used.push(skill.id.clone()),
                None => unlogged.push(skill.id.clone()),
            }
        }
        Self {
            sessions: history.sessions.len(),
            requests: history.typed,
            skipped: history.skipped,
            since: history.sessions.iter().map(|session| session.first).min(),
            last_activity: history.last_activity(),
            skills,
            never_used,
            unlogged,
            long_sessions: long_sessions(history),
            reach,
            last_uses,
        }
    }

    /// The use that the logs show of the skill with this id; `None` if it never loaded.
    pub fn get(&self, id: &str) -> Option<&SkillUse> {
        self.skills.iter().find(|row| row.skill == id)
    }

    /// When `skill` was last used, even if the log of that has been deleted.
    pub fn last_use(&self, skill: &Skill) -> Option<Timestamp> {
        self.last_uses.get(&skill.id).copied()
    }

    /// As `last_use`, where a name that fits several skills counts for each. A log that shows a
    /// file being read gives only its folder.
    pub fn last_possible_use(&self, skill: &Skill) -> Option<Timestamp> {
        let (_, bare) = split_plugin(&skill.id);
        let folder = skill.dir.file_name().and_then(|name| name.to_str());
        let names = [Some(skill.id.as_str()), Some(bare), folder, skill.name()];
        let uses = names.into_iter().flatten();
        uses.filter_map(|name| self.last_uses.get(name).copied())
            .max()
    }

    pub fn never_used_weight(&self, library: &Library) -> Weight {
        let ids: HashSet<_> = self.never_used.iter().collect();
        let skills = library.skills.iter();
        let unused = skills.filter(|skill| ids.contains(&skill.id));
        unused.map(Skill::weight).sum()
    }
}

/// The most used first.
fn skill_uses(history: &History, library: &Library) -> Vec<SkillUse> {
    let mut known = HashMap::new();
    let mut by_skill: BTreeMap<&str, Vec<&SkillLoad>> = BTreeMap::new();
    for load in &history.loads {
        let skill = *known
            .entry(&load.skill)
            .or_insert_with(|| installed(library, &load.skill));
        let name = skill.map_or(&*load.skill, |skill| &skill.id);
        by_skill.entry(name).or_default().push(load);
    }
    let mut rows = Vec::new();
    for (name, loads) in by_skill {
        let sessions: HashSet<_> = loads.iter().map(|load| &load.session).collect();
        rows.push(SkillUse {
            skill: name.to_owned(),
            uses: loads.len(),
            sessions: sessions.len(),
            last_used: loads.iter().map(|load| load.time).max().unwrap_or_default(),
            chars_per_turn: known[&loads[0].skill].map(Skill::chars_per_turn),
        });
    }
    rows.sort_by_key(|row| Reverse((row.uses, row.last_used)));
    rows
}

fn last_uses(
    logged: &[SkillUse],
    history: &History,
    library: &Library,
) -> BTreeMap<String, Timestamp> {
    let mut last = BTreeMap::new();
    for row in logged {
        note_use(&mut last, &row.skill, row.last_used);
    }
    for load in &history.loads {
        note_use(&mut last, &load.skill, load.time);
    }
    // Some versions log a skill that a person calls by its name as they do any command.
    let parts = history.parts_used.iter().chain(&history.remembered.parts);
    for (name, time) in parts.chain(&history.remembered.skills) {
        let id = installed(library, name).map_or(name, |skill| &skill.id);
        note_use(&mut last, id, *time);
        note_use(&mut last, name, *time);
    }
    // Claude Code's own record goes with its logs, and like them is left out by `--days`.
    if history
        .remembered
        .watched
        .contains_key(&AgentApp::ClaudeCode)
    {
        for (name, time) in library.lists.last_uses() {
            note_use(&mut last, name, time);
        }
    }
    last
}

/// The skill that a log calls `name`. One side may know a plugin's skill without its prefix, and
/// after that prefix Claude Code puts the frontmatter's name, not the folder's.
pub fn installed<'a>(library: &'a Library, name: &str) -> Option<&'a Skill> {
    if let Some(skill) = library.get(name) {
        return Some(skill);
    }
    let (plugin, bare) = split_plugin(name);
    let mut alike = library.skills.iter().filter(|skill| {
        let (its_plugin, folder) = split_plugin(&skill.id);
        let is_of_another = plugin.is_some() && its_plugin.is_some() && plugin != its_plugin;
        (folder == bare || skill.is_called(bare)) && !is_of_another
    });
    let first = alike.next()?;
    alike.next().is_none().then_some(first)
}

fn split_plugin(name: &str) -> (Option<&str>, &str) {
    match name.split_once(':') {
        Some((plugin, bare)) => (Some(plugin), bare),
        None => (None, name),
    }
}

fn long_sessions(history: &History) -> Vec<LongSession> {
    let mut long = Vec::new();
    for session in &history.sessions {
        let days = (session.last.as_second() - session.first.as_second()) / DAY_SECONDS;
        if days >= LONG_SESSION_DAYS {
            long.push(LongSession {
                session: session.id.to_string(),
                days,
                last_activity: session.last,
            });
        }
    }
    long.sort_by_key(|session| Reverse(session.days));
    long
}
