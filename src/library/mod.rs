//! Reads and weighs a person's skills, agents, memory docs and profiles.

mod agents;
mod memory;
mod plugins;
mod profile;
mod scan;
mod skill;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::config::Settings;
use crate::text::{self, Problem, shown};

pub use agents::{AgentFile, agent_dirs, agents};
pub use memory::{MemoryDoc, memory_docs};
pub use plugins::installed as plugins;
pub use profile::Profile;
pub use skill::{Bundle, Skill};

pub const SKILL_FILE: &str = "SKILL.md";

/// A folder that is one skill or a tree of them.
#[derive(Clone, Debug)]
pub struct Root {
    pub dir: PathBuf,
    /// The installed plugin that it belongs to, which makes it read-only.
    pub plugin: Option<String>,
}

/// A folder that was meant as a skill and cannot be used as one.
#[derive(Clone, Debug)]
pub struct Broken {
    /// A hidden twin goes by its path, since another skill has its name.
    pub id: String,
    pub problem: Problem,
    /// For a twin that reads well but is hidden: the id of the skill that was found first.
    #[allow(dead_code)]
    pub hidden_by: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Library {
    /// Sorted by id.
    pub skills: Vec<Skill>,
    pub broken: Vec<Broken>,
    /// Everywhere that was searched.
    pub roots: Vec<Root>,
}

impl Library {
    /// The skills under `flags` (`--skills`), else the setting's, else the workspace's, else the
    /// user's own and those of installed plugins. It may be empty: see `require_any`.
    pub fn find(settings: &Settings, flags: &[PathBuf]) -> Result<Self> {
        let given = settings.paths("skills", flags)?;
        if let Some(missing) = given.iter().find(|dir| !dir.exists()) {
            bail!(
                Problem::new(missing, "no such skills folder")
                    .fix("give --skills a folder that holds a SKILL.md, or a tree of such folders")
            );
        }
        if !given.is_empty() {
            return Ok(Self::under(given));
        }
        let ours = Self::under(["skills", ".claude/skills", ".agents/skills"].map(|dir| settings.workspace.join(dir)));
        // In the home folder the workspace's skills are the user's, who has plugins too.
        if !ours.is_empty() && settings.homes.user.as_ref() != Some(&settings.workspace) {
            return Ok(ours);
        }
        let homes = &settings.homes;
        let shared = homes.user.as_ref().map(|home| home.join(".agents"));
        let own = [&homes.claude, &shared, &homes.codex, &homes.gemini, &homes.hermes].into_iter().flatten();
        let own = own.map(|home| Root { dir: home.join("skills"), plugin: None });
        let plugins = plugins::installed(settings)
            .into_iter()
            .map(|(name, dir)| Root { dir: dir.join("skills"), plugin: Some(name) });
        Ok(Self::read(ours.roots.into_iter().chain(own).chain(plugins).collect()))
    }

    /// The skills under `dirs`. Missing ones hold none, and a SKILL.md stands for its folder.
    pub fn under(dirs: impl IntoIterator<Item = PathBuf>) -> Self {
        let folder = |path: PathBuf| {
            if path.ends_with(SKILL_FILE) { path.with_file_name("").components().collect() } else { path }
        };
        Self::read(dirs.into_iter().map(|dir| Root { dir: folder(dir), plugin: None }).collect())
    }

    pub fn read(roots: Vec<Root>) -> Self {
        let mut library = Self::default();
        let (mut visited, mut ids) = (HashSet::new(), HashMap::new());
        for root in &roots {
            for (dir, problem) in scan::skill_dirs(&root.dir, &mut visited) {
                let id = skill::id_of(&dir, root.plugin.as_deref());
                match problem.map_or_else(|| Skill::read(&dir, root), Err) {
                    Err(problem) => library.broken.push(Broken { id, problem, hidden_by: None }),
                    Ok(skill) => match ids.get(&id).map(|&index: &usize| &library.skills[index]) {
                        // The same skill, installed for two agents.
                        Some(first) if first.source == skill.source => {}
                        Some(first) => library.broken.push(Broken {
                            problem: Problem::new(
                                &skill.file,
                                format!("`{id}` is hidden by the skill of the same name in {}", shown(&first.dir)),
                            )
                            .fix("rename one of the folders, or give just this one to --skills"),
                            id: shown(&dir),
                            hidden_by: Some(id),
                        }),
                        None => {
                            ids.insert(id, library.skills.len());
                            library.skills.push(skill);
                        }
                    },
                }
            }
        }
        library.skills.sort_by(|a, b| a.id.cmp(&b.id));
        Self { roots, ..library }
    }

    pub fn is_empty(&self) -> bool {
        self.skills.is_empty() && self.broken.is_empty()
    }

    /// Fails, naming the places searched, if nothing was found.
    pub fn require_any(&self) -> Result<()> {
        if !self.is_empty() {
            return Ok(());
        }
        let places: String = self.roots.iter().map(|root| format!("\n --> {}", shown(&root.dir))).collect();
        bail!(
            "no skills found: no folder here holds a {SKILL_FILE}{places}\n fix: pass --skills DIR, or try `skillsift init --example` in an empty folder"
        )
    }

    /// The skill with this id, or else this frontmatter name.
    pub fn get(&self, name: &str) -> Option<&Skill> {
        Skill::named(&self.skills, name)
    }

    /// As `get`, with an error that suggests a near name or says why the skill is broken.
    pub fn require(&self, name: &str) -> Result<&Skill> {
        if let Some(skill) = self.get(name) {
            return Ok(skill);
        }
        if let Some(broken) = self.broken.iter().find(|broken| broken.id == text::nfc(name)) {
            bail!(broken.problem.clone());
        }
        self.require_any()?;
        bail!(
            "no skill is named `{name}`{}",
            text::did_you_mean(name, self.skills.iter().map(|skill| skill.id.as_str()))
        )
    }

    /// The named skills, or all of them if none is named.
    pub fn select(&self, names: &[String]) -> Result<Vec<&Skill>> {
        let named = names.iter().map(|name| Ok(&self.require(name)?.id)).collect::<Result<HashSet<_>>>()?;
        Ok(self.skills.iter().filter(|skill| names.is_empty() || named.contains(&skill.id)).collect())
    }

    /// What was found where, such as "4 skills in evals/skills": a line for each root that has any.
    pub fn found(&self) -> Vec<String> {
        let line = |root: &Root| {
            let count = self.skills.iter().filter(|skill| skill.root == root.dir).count();
            let plugin = root.plugin.as_ref().map_or_else(String::new, |name| format!(" (plugin {name}, read-only)"));
            (count > 0).then(|| format!("{} in {}{plugin}", text::count(count, "skill"), shown(&root.dir)))
        };
        let mut seen = HashSet::<&Path>::new();
        self.roots.iter().filter(|root| seen.insert(&root.dir)).filter_map(line).collect()
    }
}
