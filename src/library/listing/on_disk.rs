//! The skills in an agent's folders, each tied to the library's skill that would take it along.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::entry::ListEntry;
use crate::base::paths::{identity, real};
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

impl FoundSkill {
    fn new(dir: PathBuf, skill: Skill, owner: Option<String>, root: &SkillRoot) -> Self {
        let entry = ListEntry {
            id: skill.id.clone(),
            plugin: root.plugin.clone(),
            owner,
            ..ListEntry::default()
        };
        Self { dir, skill, entry }
    }
}

impl<'a> SkillsOnDisk<'a> {
    pub fn new(library: &'a Library, archived: &'a [Skill]) -> Self {
        let readable: HashMap<_, _> = archived.iter().map(|skill| (&skill.id, skill)).collect();
        let departed = library
            .departed
            .iter()
            .filter_map(|gone| Some((gone.from.join(&gone.inside), *readable.get(&gone.id)?)));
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
        let mut found = Vec::new();
        for dir in dirs {
            let skill = match self.known.get(dir.as_path()) {
                Some(&skill) => Ok(skill.clone()),
                None => Skill::read(&dir, root),
            };
            if let Ok(skill) = skill {
                let owner = self.owner(&skill);
                found.push(FoundSkill::new(dir, skill, owner, root));
            }
        }
        let real_root = real(&root.dir);
        for (from, skill) in &self.archived {
            if let Ok(inside) = from.strip_prefix(&real_root)
                && inside.iter().count() <= depth
            {
                let dir = root.dir.join(inside);
                let owner = Some(skill.id.clone());
                let mut absent = FoundSkill::new(dir, (*skill).clone(), owner, root);
                absent.entry.is_absent = true;
                found.push(absent);
            }
        }
        found
    }

    /// A copy in another of the library's folders goes to the archive too, and a link then leads nowhere.
    fn owner(&self, skill: &Skill) -> Option<String> {
        if let Some(same) = self.by_real_folder.get(&identity(&skill.dir)) {
            return Some(same.id.clone());
        }
        if skill.plugin.is_some() && self.library.is_archived(&skill.id) {
            return Some(skill.id.clone());
        }
        let ours = self.library.get(&skill.id)?;
        let mut roots = self.library.roots.iter();
        let is_in_a_root = roots.any(|root| skill.dir.starts_with(&root.dir));
        (is_in_a_root && ours.source == skill.source).then(|| ours.id.clone())
    }
}

/// The workspace and the folders above it, up to the top of its repository. `None` outside one.
pub fn up_to_git_root(workspace: &Path) -> Option<Vec<&Path>> {
    let depth = workspace
        .ancestors()
        .position(|dir| dir.join(".git").exists())?;
    Some(workspace.ancestors().take(depth + 1).collect())
}
