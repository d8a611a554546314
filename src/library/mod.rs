//! Reads and weighs a person's skills, agents, memory docs and profiles.

mod agents;
mod apps;
mod archive;
pub mod cases;
mod finding;
pub mod listing;
mod memory;
pub mod misreadings;
mod places;
mod plugin_files;
mod plugins;
mod pointers;
mod profile;
mod relinked;
mod scan;
mod skill;
mod switches;
mod weight;
mod with_archive;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use crate::base::record::{ListChange, RunSummary};
use crate::base::text::{self, Diagnostic, shown};

use listing::SkillLists;

pub use agents::{AgentFile, agent_dirs, agents, plugin_agent_dirs};
pub use apps::{AgentApp, AgentFolders};
pub use archive::{Archive, ArchiveLabel, ArchivedSkill};
pub use memory::{
    CODEX_PROJECT_BYTES, DOC_NAMES, DocFinder, DocParts, LoadedDoc, MEMORY_PLACES, MemoryDoc,
    SHARED_DOCS, doc_on_disk, imports_a_path, is_memory_doc, memory_docs,
};
pub use places::{
    SKILL_FILE, Scope, SkillRoot, agent_homes, is_home, project_agents_dir, workspace_dirs,
};
pub use plugin_files::{PluginFiles, PluginPlace};
pub use plugins::Plugin;
pub use pointers::Pointers;
pub use profile::Profile;
pub use skill::{Skill, SkillBundle, holds_cases};
pub use switches::{SwitchedOff, deny_rule};
pub use weight::{AgentShare, MonthlyCost, TextSize, Weight};
pub use with_archive::LibraryWithArchive;

/// A folder that was meant as a skill and cannot be used as one.
#[derive(Clone, Debug)]
pub struct BrokenSkill {
    /// A hidden twin goes by its path, since another skill has its name.
    pub id: String,
    pub dir: PathBuf,
    pub problem: Diagnostic,
    /// For a twin that reads well but is hidden: the id of the skill that was found first.
    pub hidden_by: Option<String>,
}

impl BrokenSkill {
    fn unreadable(dir: &Path, root: &SkillRoot, problem: Diagnostic) -> Self {
        Self {
            id: skill::id_of(dir, root.plugin.as_deref()),
            dir: dir.to_owned(),
            problem,
            hidden_by: None,
        }
    }

    fn twin(hidden: &Skill, first: &Skill) -> Self {
        let message = format!(
            "`{}` is hidden by the skill of the same name in {}",
            first.id,
            shown(&first.dir)
        );
        let fix = "rename one of the folders, or give just this one to --skills";
        let problem = Diagnostic::new(&hidden.file, message).fix(fix);
        Self {
            id: shown(&hidden.dir),
            dir: hidden.dir.clone(),
            problem,
            hidden_by: Some(first.id.clone()),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Library {
    /// Sorted by id.
    pub skills: Vec<Skill>,
    pub broken: Vec<BrokenSkill>,
    /// Everywhere that was searched.
    pub roots: Vec<SkillRoot>,
    /// The workspace has no skills, so these are the user's own.
    pub fell_back: bool,
    /// As the flag or the setting gave it.
    pub scope: Option<Scope>,
    /// Every installed plugin, on or off, if the user's places were read.
    pub plugins: Vec<Plugin>,
    /// Folders from which an agent here may load skills, and which the usual search leaves out.
    passed_over: Vec<PathBuf>,

    // `LibraryWithArchive` fills the rest.
    pub lists: SkillLists,
    /// What the person's agents, commands, hooks, memory docs and unreadable skills point at.
    pub setup: Pointers,
    /// What has left it for the archive, newest first, once for each place.
    departed: Vec<ArchivedSkill>,
    /// Their ids, and those of the plugins' skills that skillsift has switched off.
    archived_ids: BTreeSet<String>,
    /// The plugins' skills that are only denied, and so are still listed.
    denied: Vec<Skill>,
    /// What each plugin's commands weigh, by its name.
    commands: HashMap<String, Weight>,
    /// Holds the archived skills that are made of links, as they can be read.
    relinked: Option<Arc<tempfile::TempDir>>,
}

impl Library {
    /// The skills under `dirs`. Missing ones hold none, and a SKILL.md stands for its folder.
    pub fn under(dirs: impl IntoIterator<Item = PathBuf>) -> Self {
        let folder = |path: PathBuf| {
            if path.ends_with(SKILL_FILE) {
                path.with_file_name("").components().collect()
            } else {
                path
            }
        };
        Self::read(
            dirs.into_iter()
                .map(|dir| SkillRoot::at(folder(dir)))
                .collect(),
        )
    }

    pub fn read(roots: Vec<SkillRoot>) -> Self {
        let mut library = Self::default();
        let mut visited = HashSet::new();
        let mut index_of: HashMap<String, usize> = HashMap::new();
        for root in &roots {
            for found in scan::skill_dirs(root, &mut visited) {
                let read = match found.problem {
                    Some(problem) => Err(problem),
                    None => Skill::read(&found.dir, root),
                };
                let skill = match read {
                    Ok(skill) => skill,
                    Err(problem) => {
                        library
                            .broken
                            .push(BrokenSkill::unreadable(&found.dir, root, problem));
                        continue;
                    }
                };
                match index_of.get(&skill.id).map(|&index| &library.skills[index]) {
                    // The same skill, installed for two agents.
                    Some(first) if first.source == skill.source => {}
                    Some(first) => library.broken.push(BrokenSkill::twin(&skill, first)),
                    None => {
                        index_of.insert(skill.id.clone(), library.skills.len());
                        library.skills.push(skill);
                    }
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
        if let Some(unread) = self.unread().first() {
            bail!("no skills found in the usual folders, but {unread}");
        }
        let places: String = self
            .roots
            .iter()
            .map(|root| format!("\n --> {}", shown(&root.dir)))
            .collect();
        bail!(
            "no skills found: no folder here holds a {SKILL_FILE}{places}\n fix: pass --skills DIR, or try `skillsift init --example` in an empty folder"
        )
    }

    /// The id of every skill that has left it for the archive, readable or not.
    pub fn archived_ids(&self) -> impl Iterator<Item = &str> {
        self.archived_ids.iter().map(String::as_str)
    }

    pub fn is_archived(&self, id: &str) -> bool {
        self.archived_ids.contains(id)
    }

    /// What all the skills weigh, for the agent that is sent most.
    pub fn chars_per_turn(&self) -> usize {
        self.weight_of_skills().chars()
    }

    /// What becomes of the agents' skill lists if `profile use` takes out these skills.
    pub fn lists_without<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Vec<ListChange> {
        self.lists.change(self, &Vec::from_iter(ids), &[])
    }

    /// `summary`, with what removing its candidates would do to the lists as they are today.
    pub fn with_lists(&self, summary: RunSummary) -> RunSummary {
        RunSummary {
            lists: self.lists_without(summary.removable().map(|row| row.skill.as_str())),
            ..summary
        }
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
        if let Some(broken) = self
            .broken
            .iter()
            .find(|broken| broken.id == text::nfc(name))
        {
            bail!(broken.problem.clone());
        }
        let is_it = |gone: &ArchivedSkill| {
            Skill::alone(&gone.folder).is_ok_and(|skill| skill.is_called(name))
        };
        if self.is_archived(&text::nfc(name)) || self.departed.iter().any(is_it) {
            let name = shlex::try_quote(name).unwrap_or_default();
            bail!(
                "`{name}` is in the archive\n fix: bring it back with `skillsift tidy restore {name} --apply`"
            );
        }
        self.require_any()?;
        bail!(
            "no skill is named `{name}`{}\n fix: use the name of the skill's folder, or pass --skills DIR",
            text::did_you_mean(name, self.skills.iter().map(|skill| skill.id.as_str()))
        )
    }

    /// The named skills, or all of them if none is named.
    pub fn select(&self, names: &[String]) -> Result<Vec<&Skill>> {
        let named = names
            .iter()
            .map(|name| Ok(&self.require(name)?.id))
            .collect::<Result<HashSet<_>>>()?;
        Ok(self
            .skills
            .iter()
            .filter(|skill| names.is_empty() || named.contains(&skill.id))
            .collect())
    }
}
