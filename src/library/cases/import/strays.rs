//! Recognises files of cases by their content, so that one which is not read can be named.

use std::path::{Path, PathBuf};

use super::find::{self, NOT_CASES};
use super::{entries, entry, suite};
use crate::base::text::folder::children;
use crate::base::text::{self, SizeLimit};

/// How many folders deep a search goes.
pub const DEPTH: usize = 3;

/// A file in a folder of tests that several skills share.
pub struct SharedFile {
    pub path: PathBuf,
    /// The skills that its cases say they are for.
    skills: Vec<String>,
}

impl SharedFile {
    /// The files below `tests` that are in a format which cases come in.
    pub fn all_in(tests: &Path) -> Vec<Self> {
        let mut paths = Vec::new();
        list_data(tests, DEPTH, &mut paths);
        let with_skills = |path: PathBuf| Self {
            skills: skills_named_in(&path),
            path,
        };
        paths.into_iter().map(with_skills).collect()
    }

    pub fn is_for(&self, skill: &str) -> bool {
        if self.skills.iter().any(|name| suite::bare(name) == skill) {
            return true;
        }
        // Among evals its name is enough, so that a broken file is found too.
        let mut folders = self.path.ancestors().skip(1).take(DEPTH);
        find::is_named_for(&self.path, skill)
            && (folders.any(|dir| dir.ends_with("evals")) || holds_cases(&self.path))
    }
}

pub fn holds_cases(path: &Path) -> bool {
    find::may_hold_cases(path)
        && entries(path).is_ok_and(|file| file.cases.iter().any(entry::is_for_an_agent))
}

fn list_data(dir: &Path, depth: usize, found: &mut Vec<PathBuf>) {
    for path in children(dir).unwrap_or_default() {
        let is_closed = path.is_symlink() || NOT_CASES.iter().any(|name| path.ends_with(name));
        if find::may_hold_cases(&path) {
            found.push(path);
        } else if depth > 1 && !is_closed {
            list_data(&path, depth - 1, found);
        }
    }
}

fn skills_named_in(path: &Path) -> Vec<String> {
    // Every field that names a skill has the word in its key, which spares other files the parser.
    let has_the_word =
        text::read(path, SizeLimit::CASES).is_ok_and(|source| source.contains("skill"));
    if !has_the_word {
        return Vec::new();
    }
    let Ok(file) = entries(path) else {
        return Vec::new();
    };
    let mut skills = Vec::from_iter(file.skill);
    skills.extend(
        file.cases
            .iter()
            .flat_map(entry::skills_named)
            .map(str::to_owned),
    );
    skills.sort();
    skills.dedup();
    skills
}
