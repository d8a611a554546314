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

pub struct LibrarySnapshot {
    pub library: Library,
    /// Each agent, and whether it is the project's own as opposed to the user's or a plugin's.
    pub agents: Vec<(AgentFile, bool)>,
    /// Agent files that could not be read.
    pub problems: Vec<Diagnostic>,
    bundles: RefCell<HashMap<String, Result<Rc<SkillBundle>, Diagnostic>>>,
    plugins: RefCell<HashMap<PathBuf, Result<Arc<PluginFiles>, Diagnostic>>>,
}

impl LibrarySnapshot {
    /// `library` with the agents under `roots`, of which those marked true are the project's own.
    pub fn new(library: Library, roots: &[(SkillRoot, bool)]) -> Self {
        let mut snapshot = Self {
            library,
            agents: Vec::new(),
            problems: Vec::new(),
            bundles: RefCell::default(),
            plugins: RefCell::default(),
        };
        for (root, own) in roots {
            let (agents, problems) = library::agents(std::slice::from_ref(root));
            snapshot.problems.extend(problems);
            for agent in agents {
                if !snapshot
                    .agents
                    .iter()
                    .any(|(known, _)| known.name == agent.name)
                {
                    snapshot.agents.push((agent, *own));
                }
            }
        }
        snapshot
    }

    /// The `agents` folder beside each `skills` folder, as a plugin has it, then the usual ones.
    pub fn agent_roots(settings: &Settings, library: &Library) -> Vec<(SkillRoot, bool)> {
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
            .map(|root| (root.clone(), ours.as_ref() == Some(&root.dir)))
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
        let lent = || {
            other?
                .own_bundle(
                    other?
                        .library
                        .skills
                        .iter()
                        .find(|twin| twin.id == skill.id)?,
                )
                .ok()?
                .plugin
                .clone()
        };
        Ok(match bundle.plugin.is_none().then(lent).flatten() {
            Some(plugin) => Rc::new(SkillBundle {
                plugin: Some(plugin),
                ..SkillBundle::clone(&bundle)
            }),
            None => bundle,
        })
    }

    /// Reading a skill's other files costs, so it is done once, and only for skills in use.
    fn own_bundle(&self, skill: &Skill) -> Result<Rc<SkillBundle>, Diagnostic> {
        let read = || {
            let mut bundle = skill.bundle()?;
            if let Some((root, place)) = bundle.plugin_in_use() {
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
            .filter(|(agent, own)| *own || is_named(agent))
            .map(|(agent, _)| agent.clone())
            .collect()
    }

    /// All that makes up this version of the skill with `id`, the agents that it names included.
    pub fn version(&self, id: &str, other: &Self) -> Option<(String, Vec<&str>)> {
        let bundle = self
            .bundle(
                self.library.skills.iter().find(|skill| skill.id == id)?,
                Some(other),
            )
            .ok()?;
        let agents = self
            .agents
            .iter()
            .filter(|(agent, _)| names(&bundle.skill, agent));
        Some((
            bundle.version(),
            agents.map(|(agent, _)| agent.source.as_str()).collect(),
        ))
    }
}

fn names(skill: &Skill, agent: &AgentFile) -> bool {
    text::find_word(&skill.source, &agent.name).is_some()
}
