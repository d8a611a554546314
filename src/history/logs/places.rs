//! Where sessions ran, which decides whether they carried a project's skills and memory docs.

use std::path::{Path, PathBuf};

use super::history::History;
use super::project::ThisProject;
use crate::base::config::Settings;
use crate::base::paths::identity;

/// The folders whose texts a session was given: its own and, in a worktree, the workspace's.
#[derive(Clone)]
pub struct SessionPlace(Vec<PathBuf>);

impl SessionPlace {
    /// Whether it had what is installed for `project`. `None` stands for the user's own.
    pub fn has(&self, project: Option<&Path>) -> bool {
        project.is_none_or(|project| self.0.iter().any(|dir| dir.starts_with(project)))
    }
}

pub struct PlaceFinder<'a> {
    project: ThisProject<'a>,
    workspace: PathBuf,
    were_named: bool,
}

impl<'a> PlaceFinder<'a> {
    pub fn new(history: &History, settings: &Settings) -> Self {
        Self {
            project: ThisProject::of(settings),
            workspace: identity(&settings.workspace),
            were_named: history.were_named,
        }
    }

    /// `logged` is the folder as a log gives it.
    pub fn place(&mut self, logged: &'a str) -> SessionPlace {
        let mut dirs = vec![PathBuf::from(logged)];
        // Logs that name no folder belong to the project that they were named for.
        if logged.is_empty() && self.were_named || self.project.holds(logged) {
            dirs.push(self.workspace.clone());
        }
        SessionPlace(dirs)
    }
}
