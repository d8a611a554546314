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

    /// The names of the plugins that do work beside their skills: they have hooks or the like, or
    /// the logs show one of their commands, agents or MCP tools in use. No trial tests that work.
    pub fn busy_plugins(&self, library: &Library) -> Vec<String> {
        let is_a_skill = |name: &str| library.get(name).is_some() || library.is_archived(name);
        let mut busy = Vec::new();
        for plugin in library.plugins.iter().filter(|plugin| plugin.is_on) {
            let names = PartNames::of(plugin, library);
            let mut used = self.last_uses.keys();
            let is_in_use = used.any(|name| names.has(name) && !is_a_skill(name));
            if is_in_use || !plugin.unlogged_parts().is_empty() {
                busy.push(plugin.name.clone());
            }
        }
        busy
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
