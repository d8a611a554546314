//! A skill that the person already has for a candidate's requests.

use crate::history::usage;
use crate::library::{LibraryWithArchive, Skill};

/// By why it did not load.
#[derive(Clone, Copy)]
pub enum MatchedSkill<'a> {
    /// It should have.
    Missed(&'a Skill),
    /// Only the person can call it.
    ManualOnly(&'a Skill),
    Archived(&'a Skill),
}

impl<'a> MatchedSkill<'a> {
    /// The one that a log or a model calls `name`.
    pub(super) fn named(library: &'a LibraryWithArchive, name: &str) -> Option<Self> {
        if let Some(archived) = Self::archived_as(library, name) {
            return Some(archived);
        }
        let skill = usage::installed(library, name)?;
        if skill.model_may_load() {
            Some(Self::Missed(skill))
        } else {
            Some(Self::ManualOnly(skill))
        }
    }

    /// The archived skill that has `name`, unless an installed one does.
    pub(super) fn archived_as(library: &'a LibraryWithArchive, name: &str) -> Option<Self> {
        if library.get(name).is_some() {
            return None;
        }
        Skill::named(&library.archived, name).map(Self::Archived)
    }

    pub fn id(self) -> &'a str {
        let (Self::Missed(skill) | Self::ManualOnly(skill) | Self::Archived(skill)) = self;
        &skill.id
    }
}
