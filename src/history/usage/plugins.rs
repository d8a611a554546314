//! When a plugin was last used, by way of any of its parts.

use jiff::Timestamp;

use super::UsageReport;
use crate::library::{self, Library, Plugin};

impl UsageReport {
    /// The last time that one of its skills, commands, agents or MCP tools was used.
    pub fn last_use_of_plugin(&self, plugin: &Plugin, library: &Library) -> Option<Timestamp> {
        let names = PartNames::of(plugin, library);
        let parts = self.last_uses.iter().filter(|(name, _)| names.has(name));
        let skills = library.listed_skills().filter(|skill| plugin.has(skill));
        let loads = skills.filter_map(|skill| self.last_possible_use(skill));
        parts.map(|(_, time)| *time).chain(loads).max()
    }
}

/// What Claude Code calls the parts of one plugin.
struct PartNames {
    prefixes: [String; 3],
    /// Its commands and agents without the plugin's name, as they may also be called.
    bare: Vec<String>,
}

impl PartNames {
    fn of(plugin: &Plugin, library: &Library) -> Self {
        let name = &plugin.name;
        let in_tool_names = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        let (agents, _unreadable) = library::agents(&plugin.agents());
        let mut bare: Vec<_> = agents.into_iter().map(|agent| agent.name).collect();
        for id in library.lists.commands_of(plugin) {
            bare.extend(id.split_once(':').map(|(_, command)| command.to_owned()));
        }
        Self {
            prefixes: [
                format!("{name}:"),
                format!("plugin:{name}:"),
                format!("mcp__plugin_{in_tool_names}_"),
            ],
            bare,
        }
    }

    fn has(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| name.starts_with(prefix))
            || self.bare.iter().any(|bare| bare == name)
    }
}
