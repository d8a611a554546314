//! Tells this project's sessions from the others, whose text must not end up in it unasked.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::history::{History, LoggedRequest, LoggedSession};
use crate::base::config::Settings;
use crate::base::paths::identity;
use crate::base::text::{self, SizeLimit, secrets};
use crate::library::AgentApp;

/// Whose sessions are left after `History::narrow`.
#[derive(Clone, Copy, PartialEq)]
pub enum ProjectSessions {
    /// This project's. So many requests of other projects were left out.
    Own { left_out: usize },
    /// Every project's, as was asked.
    All,
    /// Other projects', since this one has none.
    Others,
}

impl History {
    /// Leaves out other projects' requests, unless `all_projects` is set or this project has none.
    /// Those that stay are marked with where they were typed.
    pub fn narrow(&mut self, settings: &Settings, all_projects: bool) -> ProjectSessions {
        let mut project = ThisProject::of(settings);
        let mut others: HashMap<Arc<str>, Arc<str>> = HashMap::new();
        for session in &self.sessions {
            // Logs that name no folder belong to the project that they were named for.
            let was_named_for_it = session.project.is_empty() && self.were_named;
            if !was_named_for_it && !project.holds(&session.project) {
                others.insert(session.id.clone(), source_of(session).into());
            }
        }
        let is_own = |session: &Arc<str>| !others.contains_key(session);
        let has_own = self.requests.iter().any(|request| is_own(&request.session));
        if !all_projects && (has_own || self.requests.is_empty()) {
            let before = self.requests.len();
            self.requests.retain(|request| is_own(&request.session));
            self.loads.retain(|load| is_own(&load.session));
            self.sessions.retain(|session| is_own(&session.id));
            let left_out = before - self.requests.len();
            self.typed = self.typed.saturating_sub(left_out);
            return ProjectSessions::Own { left_out };
        }
        for request in &mut self.requests {
            request.other_project = others.get(&request.session).cloned();
        }
        if all_projects {
            ProjectSessions::All
        } else {
            ProjectSessions::Others
        }
    }
}

/// The other projects that these requests were typed in, sorted.
pub fn other_projects<'a>(requests: impl IntoIterator<Item = &'a LoggedRequest>) -> Vec<String> {
    let names: BTreeSet<&str> = requests
        .into_iter()
        .filter_map(|request| request.other_project.as_deref())
        .collect();
    names.into_iter().map(secrets::mask).collect()
}

fn source_of(session: &LoggedSession) -> String {
    if session.project.is_empty() || session.agent == AgentApp::Gemini {
        format!("a folder that {} does not name", session.agent.name())
    } else {
        session.project.to_string()
    }
}

pub(super) struct ThisProject<'a> {
    workspace: PathBuf,
    repository: Option<PathBuf>,
    /// The workspace and the top of its repository, as Gemini CLI hashes them.
    hashes: Vec<String>,
    known: HashMap<&'a str, bool>,
}

impl<'a> ThisProject<'a> {
    pub(super) fn of(settings: &Settings) -> Self {
        let workspace = identity(&settings.workspace);
        // A home folder that is kept in git does not make one project of all that lies in it.
        let home = settings.homes.user.as_deref().map(identity);
        let repository = repository_of(&workspace).filter(|top| Some(top) != home.as_ref());
        let folders = [&settings.workspace, &workspace]
            .into_iter()
            .chain(&repository);
        let hashes = folders
            .map(|dir| text::digest(&*dir.to_string_lossy()))
            .collect();
        Self {
            workspace,
            repository,
            hashes,
            known: HashMap::new(),
        }
    }

    /// `logged` is a folder, or a hash of one.
    pub(super) fn holds(&mut self, logged: &'a str) -> bool {
        *self.known.entry(logged).or_insert_with(|| {
            if !Path::new(logged).is_absolute() {
                return self.hashes.iter().any(|hash| hash == logged);
            }
            let dir = identity(Path::new(logged));
            dir.starts_with(&self.workspace)
                || self.repository.is_some() && repository_of(&dir) == self.repository
        })
    }
}

/// The top of the repository that `dir` is in. For a linked worktree, that of the main one.
fn repository_of(dir: &Path) -> Option<PathBuf> {
    let top = dir.ancestors().find(|dir| dir.join(".git").exists())?;
    let link = text::read(&top.join(".git"), SizeLimit::SETTINGS).unwrap_or_default();
    let main = link
        .strip_prefix("gitdir: ")
        .and_then(|target| target.split_once("/.git/worktrees/"));
    Some(main.map_or_else(|| top.to_owned(), |(main, _)| identity(&top.join(main))))
}
