//! The skill lists that Claude Code and Codex send on every turn, today or after a change.
//!
//! The rules were measured from the requests of the real programs, which the tests repeat.

mod claude;
mod codex;
mod entry;
mod on_disk;
mod wording;

use std::collections::BTreeSet;

use super::{Library, Plugin, Skill, plugins};
use crate::base::config::Settings;
use crate::base::record::ListChange;
use claude::ClaudeList;
use codex::CodexList;
use entry::ListEntry;
use on_disk::SkillsOnDisk;

pub use claude::{BUDGET as CLAUDE_BUDGET, as_claude_code};
pub use entry::Listing;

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
    agent_chars: usize,
}

impl SkillLists {
    pub fn read(library: &Library, archived: &[Skill], settings: &Settings) -> Self {
        let disk = SkillsOnDisk::new(library, archived);
        let plugins = plugins::all(settings);
        let listed = |plugin: &Plugin| {
            let own = library
                .skills
                .iter()
                .chain(archived)
                .filter(|skill| plugin.has(skill));
            let line = |agent: &super::AgentFile| {
                let tools =
                    Some(agent.document.list("tools").join(", ")).filter(|tools| !tools.is_empty());
                let tools = tools.as_deref().unwrap_or("All tools");
                format!(
                    "- {}:{}: {} (Tools: {tools})\n",
                    plugin.name, agent.name, agent.description
                )
                .chars()
                .count()
            };
            ListedPlugin {
                name: plugin.name.clone(),
                is_on: plugin.is_on,
                skills: own.map(|skill| skill.id.clone()).collect(),
                agent_chars: super::agents(&plugin.agents()).0.iter().map(line).sum(),
            }
        };
        Self {
            claude: ClaudeList::read(&disk, &plugins, settings),
            codex: CodexList::read(&disk, settings),
            plugins: plugins.iter().map(listed).collect(),
            installed: plugins,
        }
    }

    pub fn today(&self) -> [Listing; 2] {
        self.send(|entry| !entry.is_absent)
    }

    fn send(&self, is_there: impl Fn(&ListEntry) -> bool) -> [Listing; 2] {
        [self.claude.send(&is_there), self.codex.send(&is_there)]
    }

    /// The ids of the skills that an agent lists and the library does not have.
    pub fn outside_the_library(&self) -> BTreeSet<&str> {
        let is_outside =
            |entry: &&ListEntry| !(entry.id.is_empty() || entry.is_absent || entry.is_command);
        let entries = self.claude.entries.iter().chain(&self.codex.entries);
        entries
            .filter(is_outside)
            .filter(|entry| entry.owner.is_none())
            .map(|entry| entry.id.as_str())
            .collect()
    }

    /// What becomes of each list that has one of these skills. A plugin is on as long as one of its
    /// skills stays or another plugin needs it, and until it is off they are all listed.
    pub fn change(
        &self,
        library: &Library,
        leaving: &[&str],
        returning: &[&str],
    ) -> Vec<ListChange> {
        let stays = |id: &str| {
            if library.is_archived(id) {
                returning.contains(&id)
            } else {
                !leaving.contains(&id)
            }
        };
        let moves = |id: &str| leaving.contains(&id) || returning.contains(&id);
        let is_wanted = |plugin: &ListedPlugin| {
            plugin.skills.iter().any(|id| stays(id)) || plugin.is_on && plugin.skills.is_empty()
        };
        let needed = Plugin::needed_by(&self.installed, |plugin| {
            let mut listed = self.plugins.iter();
            listed.any(|listed| listed.name == plugin.name && is_wanted(listed))
        });
        let flips = |plugin: &&ListedPlugin| {
            let will_be_on = is_wanted(plugin) || needed.contains(plugin.name.as_str());
            plugin.skills.iter().any(|id| moves(id)) && plugin.is_on != will_be_on
        };
        let flipped: Vec<_> = self.plugins.iter().filter(flips).collect();
        let after = self.send(|entry| match (&entry.plugin, &entry.owner) {
            (Some(name), _) => entry.is_absent == flipped.iter().any(|plugin| plugin.name == *name),
            (None, Some(owner)) => stays(owner),
            (None, None) => !entry.is_absent,
        });
        let agents = |is_on| {
            flipped
                .iter()
                .filter(|plugin| plugin.is_on == is_on)
                .map(|plugin| plugin.agent_chars)
                .sum()
        };
        let lists = [
            (&self.claude.entries, [agents(true), agents(false)]),
            (&self.codex.entries, [0_usize; 2]),
        ];
        let change =
            |entries: &[ListEntry], [gone, come]: [usize; 2], before: Listing, after: Listing| {
                let has_room =
                    |id: &&String| after.described.contains(id) && !leaving.contains(&id.as_str());
                entries
                    .iter()
                    .any(|entry| entry.owner.as_deref().is_some_and(moves))
                    .then(|| ListChange {
                        agent: before.agent.to_owned(),
                        chars_before: before.chars + gone,
                        chars_after: after.chars + come,
                        regained: before
                            .crowded_out
                            .iter()
                            .filter(has_room)
                            .cloned()
                            .collect(),
                    })
            };
        let pairs = lists.into_iter().zip(self.today().into_iter().zip(after));
        pairs
            .filter_map(|((entries, agents), (before, after))| {
                change(entries, agents, before, after)
            })
            .collect()
    }
}
