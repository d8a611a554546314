//! Gives each skill and plugin its weight: the lines that it has in the agents' lists.

use std::collections::HashMap;
use std::path::PathBuf;

use super::SkillLists;
use super::entry::{Listing, SentLine};
use crate::base::config::Settings;
use crate::base::paths::identity;
use crate::library::{
    AgentApp, AgentFolders, Library, Plugin, Skill, TextSize, Weight, agent_homes,
};

/// The agents of `SkillLists::send`, in its order.
const LISTING_AGENTS: [AgentApp; 2] = [AgentApp::ClaudeCode, AgentApp::Codex];

impl Library {
    /// Reads the agents' lists, and weighs each skill by them. One in `archived` gets the weight
    /// that it would have if the whole archive came back.
    pub fn weigh(&mut self, archived: &mut [Skill], settings: &Settings) {
        self.lists = SkillLists::read(self, archived, settings);
        let scales = Scales {
            folders: AgentFolders::of(settings),
            plugins: &self.lists.installed,
            settings,
        };
        let today = self.lists.today();
        scales.weigh(&mut self.skills, &today);
        scales.weigh(&mut self.denied, &today);
        if !archived.is_empty() {
            let restored = self
                .lists
                .send(|entry| !entry.is_absent || entry.owner.is_some());
            scales.weigh(archived, &restored);
        }
        let [claude, _] = &today;
        self.commands = command_weights(claude, &self.plugins);
    }

    /// The skills that an agent lists, which includes a plugin's that are only kept from loading.
    pub fn listed_skills(&self) -> impl Iterator<Item = &Skill> {
        self.skills.iter().chain(&self.denied)
    }

    pub fn weight_of_skills(&self) -> Weight {
        self.listed_skills().map(Skill::weight).sum()
    }

    /// That of the plugins' commands, which Claude Code lists as it does skills.
    pub fn weight_of_commands(&self) -> Weight {
        self.commands.values().cloned().sum()
    }

    /// Its skills, commands and agents. The tools of its MCP servers cannot be known without starting them.
    pub fn weight_of_plugin(&self, plugin: &Plugin) -> Weight {
        let skills = self.listed_skills().filter(|skill| plugin.has(skill));
        // Even with no line to its name, it is Claude Code's.
        let project = plugin.project.clone();
        let mut weight = Weight::of(AgentApp::ClaudeCode, project, TextSize::default());
        weight += skills.map(Skill::weight).sum::<Weight>();
        if let Some(commands) = self.commands.get(&plugin.name) {
            weight += commands.clone();
        }
        for listed in &self.lists.plugins {
            if listed.name == plugin.name && listed.is_on {
                weight += listed.agents.clone();
            }
        }
        weight
    }
}

fn command_weights(claude: &Listing, plugins: &[Plugin]) -> HashMap<String, Weight> {
    let mut weights = HashMap::<String, Weight>::new();
    for line in &claude.sent {
        let mut plugins = plugins.iter();
        if let Some(plugin) = plugins.find(|it| line.command_of.as_ref() == Some(&it.name)) {
            let weight = Weight::of(AgentApp::ClaudeCode, plugin.project.clone(), line.size);
            *weights.entry(plugin.name.clone()).or_default() += weight;
        }
    }
    weights
}

struct Scales<'a> {
    folders: AgentFolders,
    plugins: &'a [Plugin],
    settings: &'a Settings,
}

impl Scales<'_> {
    fn weigh(&self, skills: &mut [Skill], listings: &[Listing; 2]) {
        let mut lines = HashMap::<&str, Vec<(AgentApp, TextSize)>>::new();
        for (agent, listing) in LISTING_AGENTS.into_iter().zip(listings) {
            for SentLine { owner, size, .. } in &listing.sent {
                if let Some(owner) = owner {
                    lines.entry(owner).or_default().push((agent, *size));
                }
            }
        }
        for skill in skills {
            let mut sizes = lines.remove(skill.id.as_str()).unwrap_or_default();
            let is_in_a_list = !sizes.is_empty();
            // For the lists that are not worked out here, the description stands for the line.
            for agent in self.folders.agents_with(skill) {
                let is_settled = is_in_a_list && LISTING_AGENTS.contains(&agent);
                if !is_settled && self.is_in_use(agent, skill) {
                    sizes.push((agent, skill.description_size()));
                }
            }
            if !sizes.is_empty() {
                let project = self.project_of(skill);
                let weights = sizes
                    .into_iter()
                    .map(|(agent, size)| Weight::of(agent, project.clone(), size));
                skill.placed_weight = Some(weights.sum());
            }
        }
    }

    /// Gemini CLI reads the folder that agents share, which is no sign that a person has it.
    fn is_in_use(&self, agent: AgentApp, skill: &Skill) -> bool {
        agent != AgentApp::Gemini
            || agent.is_set_up(&self.settings.homes)
            || skill.dir.ancestors().any(|dir| dir.ends_with(".gemini"))
    }

    /// The project that it is installed for. `None` for a skill of the user's own.
    fn project_of(&self, skill: &Skill) -> Option<PathBuf> {
        if let Some(plugin) = self.plugins.iter().find(|plugin| plugin.has(skill)) {
            return plugin.project.clone();
        }
        let homes = agent_homes(self.settings);
        if homes.iter().any(|home| skill.dir.starts_with(home)) {
            return None;
        }
        AgentFolders::project_of(skill).map(identity)
    }
}
