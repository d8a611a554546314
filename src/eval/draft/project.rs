//! The repository in which a memory doc's drafted cases are set.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::base::paths::resolve;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::eval::fixture::{PinnedRepo, RepoAccess};
use crate::library::Skill;
use crate::library::cases::{Case, CaseRepo};

/// The most that a prompt shows of the list of files.
const LIST_CHARS: usize = 12_000;

pub struct DraftProject {
    /// As a trial without the doc finds it.
    pub repo: PinnedRepo,
    top: PathBuf,
    /// Its path from the case file.
    pub written: String,
    /// Those nearest the top come first.
    files: Vec<String>,
}

impl DraftProject {
    /// `None` for a skill, and for a doc that lies in no repository with a commit.
    pub fn of(doc: &Skill, case_file: &Path) -> Option<Self> {
        let parts = doc.memory.as_deref()?;
        let top = parts.project.as_deref()?;
        if !top.join(".git").exists() {
            return None;
        }
        let named = CaseRepo {
            path: top.to_owned(),
            commit: None,
            place: Diagnostic::new(case_file, ""),
        };
        let access = RepoAccess::new(top, &[]).ok()?.without_docs([parts]);
        let repo = access.pin(&named, &doc.dir, &[]).ok()?;
        let mut files = access.files_left(&named, &repo);
        files.sort_by_key(|file| file.matches('/').count());
        Some(Self {
            repo,
            top: top.to_owned(),
            written: path_to(top, case_file),
            files,
        })
    }

    /// What the drafter is told of it.
    pub fn material(&self) -> String {
        let mut list = String::new();
        let mut listed = 0;
        for file in &self.files {
            if list.len() + file.len() > LIST_CHARS {
                break;
            }
            list += &format!("{file}\n");
            listed += 1;
        }
        format!(
            "\nEach case starts in a fresh clone of the project, so set tasks on its real files, and give no \
             \"commits\". You are shown their names and not their text: where a task needs a certain text, add a \
             new file under \"files\".\n<repository files=\"{}\" shown=\"{listed}\">\n{list}</repository>\n",
            self.files.len()
        )
    }

    /// The project's files that the case's checks name, in the form of a case's own `files`.
    pub fn checked_files(&self, case: &Case) -> Value {
        let checks = Vec::from_iter(case.checks.iter().map(ToString::to_string));
        let mut files = Map::new();
        for file in &self.files {
            if checks.iter().any(|check| check.contains(file)) {
                let text =
                    text::read(&self.top.join(file), SizeLimit::MARKDOWN).unwrap_or_default();
                files.insert(file.clone(), text.into());
            }
        }
        json!({"files": files})
    }
}

/// A path that holds in every clone, if the case file lies in the repository.
fn path_to(top: &Path, case_file: &Path) -> String {
    let file = resolve(case_file).unwrap_or_default();
    match file.strip_prefix(top).map(|inside| inside.iter().count()) {
        Ok(0 | 1) => ".".to_owned(),
        Ok(depth) => vec![".."; depth - 1].join("/"),
        Err(_) => top.display().to_string(),
    }
}
