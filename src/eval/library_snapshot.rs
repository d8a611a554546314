//! One version of a library, as trials are stocked from it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use crate::base::config::Settings;
use crate::base::text::{self, Diagnostic};
use crate::library::{
    self, AgentFile, Library, PluginFiles, PluginPlace, Skill, SkillBundle, SkillRoot,
};

/// A folder of agent files.
#[derive(Clone)]
pub struct AgentRoot {
    pub root: SkillRoot,
    /// As opposed to the user's or a plugin's.
    is_projects_own: bool,
}

struct FoundAgent {
    file: AgentFile,
    is_projects_own: bool,
}

/// All that makes up one version of a skill, the agents that it names included.
#[derive(PartialEq)]
pub struct SkillVersion<'a> {
    files: String,
    agents: Vec<&'a str>,
}

pub struct LibrarySnapshot {
    pub library: Library,
    /// The memory docs that the run needs, which are no part of the library.
    pub memory: Vec<Skill>,
    agents: Vec<FoundAgent>,
    /// Agent files that could not be read.
    pub problems: Vec<Diagnostic>,
    bundles: RefCell<HashMap<String, Result<Rc<SkillBundle>, Diagnostic>>>,
    plugins: RefCell<HashMap<PathBuf, Result<Arc<PluginFiles>, Diagnostic>>>,
}

impl LibrarySnapshot {
    /// `library` with the agents under `roots`. Of two with one name, the first counts.
    pub fn new(library: Library, roots: &[AgentRoot]) -> Self {
        let mut agents = Vec::<FoundAgent>::new();
        let mut problems = Vec::new();
        for &AgentRoot {
            ref root,
            is_projects_own,
        } in roots
        {
            let (files, unreadable) = library::agents(std::slice::from_ref(root));
            problems.extend(unreadable);
            for file in files {
                if agents.iter().all(|known| known.file.name != file.name) {
                    agents.push(FoundAgent {
                        file,
                        is_projects_own,
                    });
                }
            }
        }
        Self {
            library,
            memory: Vec::new(),
            agents,
            problems,
            bundles: RefCell::default(),
            plugins: RefCell::default(),
        }
    }

    /// The `agents` folder beside each `skills` folder, as a plugin has it, then the usual ones.
    pub fn agent_roots(settings: &Settings, library: &Library) -> Vec<AgentRoot> {
        let folders = library
            .skills
            .iter()
            .filter_map(|skill| skill.dir.parent())
            .filter(|dir| dir.ends_with("skills"));
        let mut beside: Vec<_> = folders.map(|dir| dir.with_file_name("agents")).collect();
        beside.sort();
        beside.dedup();
        let ours = library::project_agents_dir(settings);
        let roots = beside
            .into_iter()
            .chain([settings.workspace.join(".claude/agents")])
            .map(SkillRoot::at)
            .chain(library::agent_dirs(settings, None));
        let mut seen = std::collections::HashSet::new();
        roots
            .filter(|root| seen.insert(root.dir.clone()))
            .map(|root| AgentRoot {
                is_projects_own: ours.as_ref() == Some(&root.dir),
                root,
            })
            .collect()
    }

    /// The skill with its files. A copy of a library may lack the plugin around it, and then has that of `other`,
    /// so that the two differ only where a person changed them.
    pub fn bundle(
        &self,
        skill: &Skill,
        other: Option<&Self>,
    ) -> Result<Rc<SkillBundle>, Diagnostic> {
        let bundle = self.own_bundle(skill)?;
        if bundle.plugin.is_none()
            && let Some(other) = other
            && let Some(plugin) = other.plugin_of(&skill.id)
        {
            return Ok(Rc::new(SkillBundle {
                plugin: Some(plugin),
                ..SkillBundle::clone(&bundle)
            }));
        }
        Ok(bundle)
    }

    /// The skill or memory doc with this id.
    pub fn skill(&self, id: &str) -> Option<&Skill> {
        let mut all = self.library.skills.iter().chain(&self.memory);
        all.find(|skill| skill.id == id)
    }

    fn plugin_of(&self, id: &str) -> Option<PluginPlace> {
        self.own_bundle(self.skill(id)?).ok()?.plugin.clone()
    }

    /// Reading a skill's other files costs, so it is done once, and only for skills in use.
    fn own_bundle(&self, skill: &Skill) -> Result<Rc<SkillBundle>, Diagnostic> {
        let read = || {
            let mut bundle = skill.bundle()?;
            if !skill.is_memory_doc()
                && let Some((root, place)) = bundle.plugin_in_use()
            {
                let mut plugins = self.plugins.borrow_mut();
                let plugin = plugins
                    .entry(root)
                    .or_insert_with_key(|root| PluginFiles::read(root).map(Arc::new));
                bundle.plugin = Some(PluginPlace {
                    plugin: plugin.clone()?,
                    place,
                });
            }
            Ok(Rc::new(bundle))
        };
        self.bundles
            .borrow_mut()
            .entry(skill.id.clone())
            .or_insert_with(read)
            .clone()
    }

    /// The project's agents, and those of the rest that one of `skills` names.
    pub fn agents_for(&self, skills: &[&Rc<SkillBundle>]) -> Rc<[AgentFile]> {
        let is_named = |agent: &AgentFile| skills.iter().any(|bundle| names(&bundle.skill, agent));
        self.agents
            .iter()
            .filter(|agent| agent.is_projects_own || is_named(&agent.file))
            .map(|agent| agent.file.clone())
            .collect()
    }

    pub fn version(&self, id: &str, other: &Self) -> Option<SkillVersion<'_>> {
        let bundle = self.bundle(self.skill(id)?, Some(other)).ok()?;
        let agents = self.agents.iter().map(|agent| &agent.file);
        let named = agents.filter(|agent| names(&bundle.skill, agent));
        Some(SkillVersion {
            files: bundle.version(),
            agents: named.map(|agent| agent.source.as_str()).collect(),
        })
    }
}

fn names(skill: &Skill, agent: &AgentFile) -> bool {
    text::find_word(&skill.source, &agent.name).is_some()
}
