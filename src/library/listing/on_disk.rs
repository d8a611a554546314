//! The skills in an agent's folders, each tied to the library's skill that would take it along.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::entry::ListEntry;
use crate::base::paths::{identity, resolve};
use crate::library::{Library, Skill, SkillRoot};

pub struct SkillsOnDisk<'a> {
    library: &'a Library,
    /// What is read already, by folder.
    known: HashMap<&'a Path, &'a Skill>,
    by_real_folder: HashMap<PathBuf, &'a Skill>,
    /// Each archived skill, with the folder that it goes back to.
    archived: Vec<(PathBuf, &'a Skill)>,
}

pub struct FoundSkill {
    /// Where it lies or, for one in the archive, would lie.
    pub dir: PathBuf,
    pub skill: Skill,
    /// It still lacks its label and description.
    pub entry: ListEntry,
}

impl<'a> SkillsOnDisk<'a> {
    pub fn new(library: &'a Library, archived: &'a [Skill]) -> Self {
        let readable = |id: &str| archived.iter().find(|skill| skill.id == id);
        let departed = library
            .departed
            .iter()
            .filter_map(|gone| Some((gone.from.join(&gone.inside), readable(&gone.id)?)));
        Self {
            library,
            known: library
                .skills
                .iter()
                .map(|skill| (skill.dir.as_path(), skill))
                .collect(),
            by_real_folder: library
                .skills
                .iter()
                .map(|skill| (identity(&skill.dir), skill))
                .collect(),
            archived: departed.collect(),
        }
    }

    /// The skills in `dirs`, and the archived ones that lay at most `depth` folders under `root`.
    pub fn under(
        &self,
        root: &SkillRoot,
        dirs: impl Iterator<Item = PathBuf>,
        depth: usize,
    ) -> Vec<FoundSkill> {
        let found = |dir, skill: Skill, owner, is_absent| {
            let entry = ListEntry {
                id: skill.id.clone(),
                plugin: root.plugin.clone(),
                owner,
                is_absent,
                ..ListEntry::default()
            };
            FoundSkill { dir, skill, entry }
        };
        let present = dirs.filter_map(|dir| {
            let skill = self
                .known
                .get(dir.as_path())
                .map(|&skill| skill.clone())
                .or_else(|| Skill::read(&dir, root).ok())?;
            let owner = self.owner(&skill);
            Some(found(dir, skill, owner, false))
        });
        let real_root = resolve(&root.dir).unwrap_or_else(|_| root.dir.clone());
        let absent = self.archived.iter().filter_map(|(from, skill)| {
            let inside = from
                .strip_prefix(&real_root)
                .ok()
                .filter(|inside| inside.iter().count() <= depth)?;
            Some(found(
                root.dir.join(inside),
                (*skill).clone(),
                Some(skill.id.clone()),
                true,
            ))
        });
        present.chain(absent).collect()
    }

    /// A copy in another of the library's folders goes to the archive too, and a link then leads nowhere.
    fn owner(&self, skill: &Skill) -> Option<String> {
        let is_copy = |ours: &&Skill| {
            ours.source == skill.source
                && self
                    .library
                    .roots
                    .iter()
                    .any(|root| skill.dir.starts_with(&root.dir))
        };
        let is_disabled = skill.plugin.is_some() && self.library.is_archived(&skill.id);
        let same = self.by_real_folder.get(&identity(&skill.dir)).copied();
        let ours = same.or_else(|| self.library.get(&skill.id).filter(is_copy));
        ours.or(is_disabled.then_some(skill))
            .map(|ours| ours.id.clone())
    }
}

/// The workspace and the folders above it, up to the top of its repository. `None` outside one.
pub fn up_to_git_root(workspace: &Path) -> Option<Vec<&Path>> {
    let depth = workspace
        .ancestors()
        .position(|dir| dir.join(".git").exists())?;
    Some(workspace.ancestors().take(depth + 1).collect())
}
