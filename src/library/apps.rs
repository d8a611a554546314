//! The agent programs that a person works with, and which of them have a skill.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Skill;
use crate::base::config::{AgentHomes, Settings};
use crate::base::paths::identity;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum AgentApp {
    ClaudeCode,
    Codex,
    Gemini,
    Hermes,
    /// Any agent: the one that a log in the plain form speaks for, or that a loose skill is meant for.
    #[default]
    Other,
}

impl AgentApp {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Hermes => "Hermes",
            Self::Other => "plain JSONL",
        }
    }

    /// Whether what is said of this agent holds for `agent`.
    pub fn covers(self, agent: Self) -> bool {
        self == agent || self == Self::Other
    }

    /// Whether it has a folder of its own on this machine.
    pub fn is_set_up(self, homes: &AgentHomes) -> bool {
        let home = match self {
            Self::ClaudeCode => &homes.claude,
            Self::Codex => &homes.codex,
            Self::Gemini => &homes.gemini,
            Self::Hermes => &homes.hermes,
            Self::Other => return false,
        };
        home.as_ref().is_some_and(|home| home.is_dir())
    }

    /// Whether it deletes the sessions that have been quiet for some weeks.
    pub fn deletes_old_sessions(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Gemini)
    }
}

/// Where in a project, or in the home folder, each agent looks for skills.
const SKILL_FOLDERS: [(AgentApp, &str); 6] = [
    (AgentApp::ClaudeCode, ".claude/skills"),
    (AgentApp::Codex, ".codex/skills"),
    (AgentApp::Codex, ".agents/skills"),
    (AgentApp::Gemini, ".gemini/skills"),
    (AgentApp::Gemini, ".agents/skills"),
    (AgentApp::Hermes, ".hermes/skills"),
];

/// The folders from which each agent loads skills here.
#[derive(Clone, Default)]
pub struct AgentFolders(Vec<(AgentApp, PathBuf)>);

impl AgentFolders {
    pub fn of(settings: &Settings) -> Self {
        let homes = &settings.homes;
        let mut folders = Vec::new();
        for base in homes.user.iter().chain([&settings.workspace]) {
            for (agent, folder) in SKILL_FOLDERS {
                folders.push((agent, identity(&base.join(folder))));
            }
        }
        for (agent, home) in [
            (AgentApp::ClaudeCode, &homes.claude),
            (AgentApp::Codex, &homes.codex),
            (AgentApp::Gemini, &homes.gemini),
            (AgentApp::Hermes, &homes.hermes),
        ] {
            if let Some(home) = home {
                folders.push((agent, identity(&home.join("skills"))));
            }
        }
        folders.retain(|(_, folder)| folder.is_dir());
        Self(folders)
    }

    /// The agents that have `skill`, a link to it or a copy. Empty if it lies where none of them looks.
    pub fn agents_with(&self, skill: &Skill) -> BTreeSet<AgentApp> {
        if skill.plugin.is_some() {
            return [AgentApp::ClaudeCode].into();
        }
        let real = identity(&skill.dir);
        let mut agents = BTreeSet::new();
        for (agent, folder) in &self.0 {
            if real.starts_with(folder) || folder.join(&skill.id).is_dir() {
                agents.insert(*agent);
            }
        }
        // `--skills` may name an agent's folder in another project.
        for (agent, folder) in SKILL_FOLDERS {
            if skill.dir.ancestors().any(|dir| dir.ends_with(folder)) {
                agents.insert(agent);
            }
        }
        agents
    }

    /// The folder that holds the agent's folder in which `skill` lies.
    pub fn project_of(skill: &Skill) -> Option<&Path> {
        let is_skill_folder =
            |dir: &&Path| SKILL_FOLDERS.iter().any(|(_, name)| dir.ends_with(name));
        let folder = skill.dir.ancestors().find(is_skill_folder)?;
        folder.parent()?.parent()
    }
}
