//! What each side's trials are given.

use std::rc::Rc;

use serde_json::json;

use crate::base::record::Side;
use crate::base::text::digest;
use crate::library::{AgentFile, DocParts, SkillBundle};

#[derive(Clone)]
pub struct Sides {
    pub baseline: SideContents,
    pub profile: SideContents,
    pub preloaded: SideContents,
}

impl Sides {
    /// For a question that tries only one side.
    pub fn alike(contents: SideContents) -> Self {
        Self {
            baseline: contents.clone(),
            profile: contents.clone(),
            preloaded: contents,
        }
    }

    pub fn get(&self, side: Side) -> &SideContents {
        match side {
            Side::Baseline => &self.baseline,
            Side::Profile => &self.profile,
            Side::Preloaded => &self.preloaded,
        }
    }
}

#[derive(Clone)]
pub struct SideContents {
    /// The memory docs are among them, and are always loaded.
    pub skills: Vec<Rc<SkillBundle>>,
    pub preload: Vec<String>,
    pub agents: Rc<[AgentFile]>,
    /// Of the names, contents and modes of everything in it.
    pub hash: String,
}

impl SideContents {
    pub fn new(
        skills: Vec<Rc<SkillBundle>>,
        preload: Vec<String>,
        agents: Rc<[AgentFile]>,
    ) -> Self {
        let contents = Vec::from_iter(skills.iter().map(|bundle| bundle.version()));
        let helpers = Vec::from_iter(agents.iter().flat_map(|agent| [&agent.name, &agent.source]));
        let hash = digest(json!([contents, preload, helpers]).to_string());
        Self {
            skills,
            preload,
            agents,
            hash,
        }
    }

    pub fn get(&self, id: &str) -> Option<&SkillBundle> {
        self.skills
            .iter()
            .find(|bundle| bundle.skill.id == id)
            .map(Rc::as_ref)
    }

    /// Whether the model is left to load this skill.
    pub fn offers(&self, id: &str) -> bool {
        let is_a_skill = self.get(id).is_some_and(|it| !it.skill.is_memory_doc());
        is_a_skill && !self.preload.iter().any(|other| other == id)
    }

    pub fn memory(&self) -> impl Iterator<Item = &DocParts> {
        self.skills
            .iter()
            .filter_map(|bundle| bundle.skill.memory.as_deref())
    }
}
