//! The folders outside a skill in which its repository keeps its cases, such as `tests/<plugin>/<skill>`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::strays::SharedFile;
use crate::base::text::folder::children;

const TEST_FOLDERS: [&str; 6] = ["evals", "eval", "evaluations", "tests", "test", "testing"];
/// How far above a skill its repository's top may be.
const LEVELS: usize = 6;

/// Remembers each repository's test folders, which all its skills share.
#[derive(Default)]
pub struct TestFolders {
    by_top: Mutex<HashMap<PathBuf, Arc<[PathBuf]>>>,
    files: Mutex<HashMap<PathBuf, Vec<SharedFile>>>,
}

impl TestFolders {
    /// The workspace's folder of cases, and the test folders of the skill's plugin and repository.
    pub fn around(&self, skill: &Path, evals: &Path) -> Vec<PathBuf> {
        let above = || skill.ancestors().skip(1).take(LEVELS);
        let repository = skill
            .ancestors()
            .take(LEVELS + 1)
            .find(|dir| dir.join(".git").exists());
        // An archive of a repository has no `.git`, and is known by its layout.
        let plugin = project_of(skill);
        let market = plugin
            .and_then(Path::parent)
            .filter(|dir| dir.ends_with("plugins"))
            .and_then(Path::parent);
        let workspace = above().find(|dir| Some(*dir) == evals.parent());
        // A home folder holds many projects, and their tests are not this skill's.
        let home = std::env::home_dir().unwrap_or_default();
        let is_ours = |top: &&Path| {
            !home.starts_with(top) && repository.is_none_or(|root| top.starts_with(root))
        };
        let mut folders = vec![evals.to_owned()];
        for top in [plugin, market, repository, workspace]
            .into_iter()
            .flatten()
            .filter(|top| *top != skill)
            .filter(is_ours)
        {
            let mut known = self.by_top.lock().unwrap_or_else(PoisonError::into_inner);
            let found = known.entry(top.to_owned()).or_insert_with(|| under(top));
            let mut new = found.to_vec();
            new.retain(|dir| !folders.contains(dir));
            folders.extend(new);
        }
        folders
    }

    /// The files below `tests` that seem to hold cases for `skill`, whether or not they are read.
    pub fn strays(&self, tests: &Path, skill: &str) -> Vec<PathBuf> {
        let mut known = self.files.lock().unwrap_or_else(PoisonError::into_inner);
        known
            .entry(tests.to_owned())
            .or_insert_with(|| SharedFile::all_in(tests))
            .iter()
            .filter(|file| file.is_for(skill))
            .map(|file| file.path.clone())
            .collect()
    }
}

/// The plugin or project whose `skills` or `.claude/skills` holds the skill.
pub fn project_of(skill: &Path) -> Option<&Path> {
    let holder = skill
        .ancestors()
        .take(4)
        .find(|dir| dir.ends_with("skills"))?
        .parent()?;
    let is_hidden = holder
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    if is_hidden {
        holder.parent()
    } else {
        Some(holder)
    }
}

fn under(top: &Path) -> Arc<[PathBuf]> {
    // The `evals` of another skill or plugin are its own.
    let is_plain = |dir: &PathBuf| !dir.join("SKILL.md").exists() && !dir.join("skills").exists();
    let nested = children(top)
        .unwrap_or_default()
        .into_iter()
        .filter(|dir| dir.join("evals").is_dir())
        .filter(is_plain);
    let all = TEST_FOLDERS
        .iter()
        .map(|name| top.join(name))
        .chain(nested.map(|dir| dir.join("evals")));
    all.filter(|dir| dir.is_dir()).collect()
}

/// The folders in `tests` that bear one of the skill's `names`, directly or under the name of a folder above it.
pub fn named_for(tests: &Path, skill: &Path, names: &[String]) -> Vec<PathBuf> {
    let groups = skill
        .ancestors()
        .skip(1)
        .take(3)
        .filter_map(Path::file_name)
        .chain(["evals".as_ref()]);
    let parents = [tests.to_owned()]
        .into_iter()
        .chain(groups.map(|group| tests.join(group)));
    let dirs = parents.flat_map(|parent| names.iter().map(move |name| parent.join(name)));
    dirs.filter(|dir| dir.is_dir() && !skill.starts_with(dir))
        .collect()
}
