//! The agents whose logs are read, and which of them have a skill.

use std::path::{Path, PathBuf};

use crate::base::config::Settings;
use crate::base::paths::identity;
use crate::library::Skill;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogAgent {
    ClaudeCode,
    Codex,
    Gemini,
    Hermes,
    /// Whichever agent a log in the plain form speaks for.
    #[default]
    Other,
}

impl LogAgent {
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Hermes => "Hermes",
            Self::Other => "plain JSONL",
        }
    }

    /// Whether it deletes the sessions that have been quiet for some weeks.
    pub fn deletes_old_sessions(self) -> bool {
        matches!(self, Self::ClaudeCode | Self::Gemini)
    }
}

/// Where in a project, or in the home folder, each agent looks for skills.
const SKILL_FOLDERS: [(LogAgent, &str); 6] = [
    (LogAgent::ClaudeCode, ".claude/skills"),
    (LogAgent::Codex, ".codex/skills"),
    (LogAgent::Codex, ".agents/skills"),
    (LogAgent::Gemini, ".gemini/skills"),
    (LogAgent::Gemini, ".agents/skills"),
    (LogAgent::Hermes, ".hermes/skills"),
];

/// The folders from which each agent loads skills here.
#[derive(Clone, Default)]
pub struct AgentFolders(Vec<(LogAgent, PathBuf)>);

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
            (LogAgent::ClaudeCode, &homes.claude),
            (LogAgent::Codex, &homes.codex),
            (LogAgent::Gemini, &homes.gemini),
            (LogAgent::Hermes, &homes.hermes),
        ] {
            if let Some(home) = home {
                folders.push((agent, identity(&home.join("skills"))));
            }
        }
        folders.retain(|(_, folder)| folder.is_dir());
        Self(folders)
    }

    /// The agents that have `skill`, a link to it or a copy. Empty if it lies where none of them looks.
    pub fn agents_with(&self, skill: &Skill) -> Vec<LogAgent> {
        if skill.plugin.is_some() {
            return vec![LogAgent::ClaudeCode];
        }
        let real = identity(&skill.dir);
        let holds = |folder: &Path| real.starts_with(folder) || folder.join(&skill.id).is_dir();
        let here = self.0.iter().filter(|(_, folder)| holds(folder));
        let mut agents: Vec<LogAgent> = here.map(|(agent, _)| *agent).collect();
        // `--skills` may name an agent's folder in another project.
        for (agent, folder) in SKILL_FOLDERS {
            if skill.dir.ancestors().any(|dir| dir.ends_with(folder)) {
                agents.push(agent);
            }
        }
        agents
    }
}
