//! The skill lists that Claude Code and Codex send on every turn, today or after a change.
//!
//! The rules were measured from the requests of the real programs, which the tests repeat.

mod change;
mod claude;
mod codex;
mod entry;
mod on_disk;
mod weights;
mod wording;

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{AgentFile, Library, Plugin, Skill, Weight, plugins};
use crate::base::config::Settings;
use claude::ClaudeList;
use codex::CodexList;
use entry::ListEntry;
use on_disk::SkillsOnDisk;

pub use change::ListMoves;
pub use claude::{BUDGET as CLAUDE_BUDGET, as_claude_code};
pub use entry::Listing;
pub(super) use on_disk::up_to_git_root;

/// All that the agents could list in this workspace, whether or not the library reads it.
#[derive(Clone, Debug, Default)]
pub struct SkillLists {
    claude: ClaudeList,
    codex: CodexList,
    plugins: Vec<ListedPlugin>,
    /// The same plugins, with what each depends on.
    installed: Vec<Plugin>,
}

#[derive(Clone, Debug)]
struct ListedPlugin {
    name: String,
    is_on: bool,
    /// Its skills that are installed or switched off.
    skills: Vec<String>,
    /// What its agents add to Claude Code's request.
    agents: Weight,
}

impl ListedPlugin {
    fn of(plugin: &Plugin, library: &Library, archived: &[Skill]) -> Self {
        let skills = library.skills.iter().chain(archived);
        let own = skills.filter(|skill| plugin.has(skill));
        let (agents, _unreadable) = super::agents(&plugin.agents());
        let weigh = |agent: &AgentFile| agent.weight(plugin.project.clone());
        Self {
            name: plugin.name.clone(),
            is_on: plugin.is_on,
            skills: own.map(|skill| skill.id.clone()).collect(),
            agents: agents.iter().map(weigh).sum(),
        }
    }
}

impl SkillLists {
    fn read(library: &Library, archived: &[Skill], settings: &Settings) -> Self {
        let disk = SkillsOnDisk::new(library, archived);
        let installed = plugins::all(settings);
        let listed = installed
            .iter()
            .map(|plugin| ListedPlugin::of(plugin, library, archived));
        Self {
            claude: ClaudeList::read(&disk, &installed, settings),
            codex: CodexList::read(&disk, settings),
            plugins: listed.collect(),
            installed,
        }
    }

    pub fn today(&self) -> [Listing; 2] {
        self.send(|entry| !entry.is_absent)
    }

    fn send(&self, is_there: impl Fn(&ListEntry) -> bool) -> [Listing; 2] {
        [self.claude.send(&is_there), self.codex.send(&is_there)]
    }

    fn entries(&self) -> impl Iterator<Item = &ListEntry> {
        self.claude.entries.iter().chain(&self.codex.entries)
    }

    /// The ids of the skills that an agent lists and the library does not have.
    pub fn outside_the_library(&self) -> BTreeSet<&str> {
        self.entries()
            .filter(|entry| !(entry.id.is_empty() || entry.is_absent || entry.is_command))
            .filter(|entry| entry.owner.is_none())
            .map(|entry| entry.id.as_str())
            .collect()
    }

    /// The ids of a plugin's commands, such as `kit:ship`.
    pub fn commands_of<'a>(&'a self, plugin: &'a Plugin) -> impl Iterator<Item = &'a str> {
        self.entries()
            .filter(|entry| entry.is_command && entry.plugin.as_ref() == Some(&plugin.name))
            .map(|entry| entry.id.as_str())
    }

    /// When Claude Code last ran each skill and command, by a record of its own that outlives its logs.
    pub fn last_uses(&self) -> impl Iterator<Item = (&str, Timestamp)> {
        let uses = self.claude.uses.iter();
        uses.filter_map(|(id, used)| Some((id.as_str(), used.last()?)))
    }
}
