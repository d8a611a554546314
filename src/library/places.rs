//! The folders in which agents look for skills.

use std::path::PathBuf;

use crate::base::config::Settings;
use crate::base::text::folder;

pub const SKILL_FILE: &str = "SKILL.md";

/// A folder that is one skill or a tree of them.
#[derive(Clone, Debug)]
pub struct SkillRoot {
    pub dir: PathBuf,
    /// The installed plugin that it belongs to, which makes it read-only.
    pub plugin: Option<String>,
}

impl SkillRoot {
    /// A folder of the user's or the project's own.
    pub fn at(dir: impl Into<PathBuf>) -> Self {
        Self {
            dir: dir.into(),
            plugin: None,
        }
    }
}

/// Which places are read. Without one, it is the project's if they hold anything, and else the user's.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Scope {
    Project,
    User,
    All,
}

impl Scope {
    pub fn name(self) -> &'static str {
        match self {
            Self::Project => "project",
            Self::User => "user",
            Self::All => "all",
        }
    }

    /// Those of the project's and the user's things that `scope` reads.
    pub(super) fn pick<T>(
        scope: Option<Self>,
        mut project: Vec<T>,
        user: impl FnOnce() -> Vec<T>,
    ) -> Vec<T> {
        match scope {
            None if project.is_empty() => user(),
            None | Some(Self::Project) => project,
            Some(Self::User) => user(),
            Some(Self::All) => {
                project.extend(user());
                project
            }
        }
    }
}

impl std::str::FromStr for Scope {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        clap::ValueEnum::from_str(text, true).map_err(|_| "expected project, user or all")
    }
}

/// A new skill goes into the first of these that exists.
const IN_A_WORKSPACE: [&str; 3] = ["skills", ".claude/skills", ".agents/skills"];

/// The workspace's skill folders, which need not exist.
pub fn workspace_dirs(settings: &Settings) -> [PathBuf; IN_A_WORKSPACE.len()] {
    IN_A_WORKSPACE.map(|dir| settings.workspace.join(dir))
}

/// Those, and the skill folders of the plugins that the workspace publishes.
pub fn project_dirs(settings: &Settings) -> Vec<PathBuf> {
    let plugins = folder::children(&settings.workspace.join("plugins")).unwrap_or_default();
    let published = plugins
        .into_iter()
        .map(|plugin| plugin.join("skills"))
        .filter(|dir| dir.is_dir());
    workspace_dirs(settings)
        .into_iter()
        .chain(published)
        .collect()
}

/// Where Codex and Gemini CLI also look in a project. These often hold copies, so they are read only when named, or with a scope.
pub fn passed_over(settings: &Settings) -> [PathBuf; 2] {
    [".codex/skills", ".gemini/skills"].map(|dir| settings.workspace.join(dir))
}

/// The folders that hold the user's own `skills`: each agent's, and the one that they share.
pub fn agent_homes(settings: &Settings) -> Vec<PathBuf> {
    let homes = &settings.homes;
    let shared = homes.user.as_ref().map(|home| home.join(".agents"));
    [
        &homes.claude,
        &shared,
        &homes.codex,
        &homes.gemini,
        &homes.hermes,
    ]
    .into_iter()
    .flatten()
    .cloned()
    .collect()
}

/// Whether the workspace is the user's home folder, where its skills are the user's own.
pub fn is_home(settings: &Settings) -> bool {
    settings.homes.user.as_ref() == Some(&settings.workspace)
}

/// The folder of the agents that are the project's own. Those in the home folder are the user's.
pub fn project_agents_dir(settings: &Settings) -> Option<PathBuf> {
    if is_home(settings) {
        return None;
    }
    Some(settings.workspace.join(".claude/agents"))
}
