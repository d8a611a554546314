//! Finds the skill folders in a tree.

use std::collections::HashSet;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::places::{SKILL_FILE, SkillRoot};
use crate::base::paths::identity;
use crate::base::text::Diagnostic;

const MAX_DEPTH: usize = 10;

/// Folders that hold tools' own files, or copies of skills that no agent offers.
const SKIPPED: &[&str] = &[
    ".git",
    ".hub",
    ".archive",
    ".system",
    ".venv",
    "venv",
    "node_modules",
    "site-packages",
    "__pycache__",
    ".tox",
    "skill-snapshot",
];

/// In a skill, these hold its own material. A SKILL.md there is a sample or a fixture.
const PARTS_OF_A_SKILL: &[&str] = &[
    "references",
    "scripts",
    "assets",
    "templates",
    "examples",
    "evals",
    "evaluations",
    "results",
    "tests",
    "fixtures",
];
/// How far below a skill another is looked for.
const MAX_NESTING: usize = 3;

/// A folder that was meant as a skill.
pub struct SkillDir {
    pub dir: PathBuf,
    /// Why it cannot be one, where that shows before its SKILL.md is read.
    pub problem: Option<Diagnostic>,
}

impl SkillDir {
    fn sound(dir: PathBuf) -> Self {
        Self { dir, problem: None }
    }

    fn broken(dir: PathBuf, problem: Diagnostic) -> Self {
        Self {
            dir,
            problem: Some(problem),
        }
    }
}

/// Each skill folder under `root`. `visited` holds real paths, so that a link loop ends and a
/// folder linked from two places is found once.
pub fn skill_dirs(root: &SkillRoot, visited: &mut HashSet<PathBuf>) -> Vec<SkillDir> {
    let mut found = Vec::new();
    let mut pending = vec![(root.dir.clone(), 0)];
    while let Some((dir, depth)) = pending.pop() {
        let Ok(real) = dir.canonicalize() else {
            // Elsewhere in a tree, a dead link need not have been a skill.
            let is_in_skills = dir
                .parent()
                .is_some_and(|parent| parent.ends_with("skills"));
            if depth > 0 && dir.is_symlink() && is_in_skills {
                let problem = Diagnostic::new(&dir, "this link leads nowhere")
                    .fix("point it at the skill, or remove it");
                found.push(SkillDir::broken(dir, problem));
            }
            continue;
        };
        if !visited.insert(real) {
            continue;
        }
        let mut entries: Vec<_> = match std::fs::read_dir(&dir) {
            Ok(entries) => entries.flatten().collect(),
            Err(error) => {
                if error.kind() != ErrorKind::NotADirectory {
                    let problem = Diagnostic::io(&dir, &error);
                    found.push(SkillDir::broken(dir, problem));
                }
                continue;
            }
        };
        entries.sort_by_cached_key(std::fs::DirEntry::file_name);
        if entries.iter().any(|entry| entry.file_name() == SKILL_FILE) {
            found.push(SkillDir::sound(dir.clone()));
            for inner in nested(&dir, root) {
                if visited.insert(identity(&inner)) {
                    found.push(SkillDir::sound(inner));
                }
            }
        } else if let Some(entry) = entries
            .iter()
            .find(|entry| entry.file_name().eq_ignore_ascii_case(SKILL_FILE))
        {
            let problem = Diagnostic::new(
                entry.path(),
                "agents load a skill only from a file named exactly SKILL.md",
            )
            .fix("rename the file");
            found.push(SkillDir::broken(dir, problem));
        } else if depth < MAX_DEPTH {
            // In reverse, so that they come off the stack in the order of their names.
            for entry in entries.iter().rev() {
                let may_be_folder = entry.file_type().is_ok_and(|kind| !kind.is_file());
                if may_be_folder && !is_skipped(&entry.path()) {
                    pending.push((entry.path(), depth + 1));
                }
            }
        }
    }
    found
}

/// The folders of the skills that lie inside `skill`.
pub fn nested(skill: &Path, root: &SkillRoot) -> Vec<PathBuf> {
    // Claude Code looks no further in its own folders.
    if root.plugin.is_some() || root.dir.ends_with(".claude/skills") {
        return Vec::new();
    }
    let may_hold_one = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.file_type().is_dir()
            && !name.starts_with('.')
            && !PARTS_OF_A_SKILL.contains(&&*name)
            && !is_skipped(entry.path())
    };
    walkdir::WalkDir::new(skill)
        .min_depth(1)
        .max_depth(MAX_NESTING)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(may_hold_one)
        .flatten()
        .map(walkdir::DirEntry::into_path)
        .filter(|dir| dir.join(SKILL_FILE).is_file())
        .collect()
}

fn is_skipped(dir: &Path) -> bool {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    // skill-creator keeps its results, with copies of the skill, in a sibling `<skill>-workspace`.
    let is_results = |skill| {
        dir.with_file_name(skill).join(SKILL_FILE).exists() && !dir.join(SKILL_FILE).exists()
    };
    SKIPPED.contains(&&*name) || name.strip_suffix("-workspace").is_some_and(is_results)
}
