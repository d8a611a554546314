//! A repository as it is on disk, with what the line has done to it so far.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::hooks::guard::work_limit;

type GitQuery = &'static [&'static str];

thread_local! {
    /// Nothing on the line is run, so git's answers hold for as long as it is judged.
    static ANSWERS: RefCell<BTreeMap<(PathBuf, GitQuery), Option<String>>> = const { RefCell::new(BTreeMap::new()) };
}

/// Git's settings in order of precedence, lowest first.
#[derive(Clone, Default, PartialEq)]
pub struct GitConfig(pub Vec<(String, String)>);

impl GitConfig {
    pub fn all(&self, key: &str) -> Vec<&str> {
        let matching = self
            .0
            .iter()
            .filter(|(name, _)| name.eq_ignore_ascii_case(key));
        matching.map(|(_, value)| value.as_str()).collect()
    }

    pub fn get(&self, key: &str) -> Option<&str> {
        self.all(key).pop()
    }

    pub fn set(&mut self, key: &str, value: &str) {
        self.0.push((key.into(), value.into()));
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct GitRepo {
    /// `None` for a repository that the line has yet to create.
    pub git_dir: Option<PathBuf>,
    /// `None` if detached or unknown.
    pub branch: Option<String>,
    /// Where `git checkout -` leads, once the line has changed branch.
    pub previous: Option<Option<String>>,
    /// Branches that the line has made.
    pub created: Vec<String>,
    /// Settings that the line has made.
    pub settings: GitConfig,
}

impl GitRepo {
    /// The repository whose work tree, or whose bare folder, is exactly `dir`.
    pub fn at(dir: &Path) -> Option<Self> {
        let dot_git = dir.join(".git");
        let git_dir = if dot_git.is_dir() {
            dot_git
        } else if let Some(pointer) = read_line(&dot_git) {
            dir.join(pointer.strip_prefix("gitdir: ")?)
        } else if dir.join("objects").is_dir() {
            dir.to_owned()
        } else {
            return None;
        };
        let head = read_line(&git_dir.join("HEAD"))?;
        let mut repo = Self {
            git_dir: Some(git_dir),
            ..Self::default()
        };
        repo.branch = match head.strip_prefix("ref: refs/heads/") {
            // With the reftable format, the HEAD file is a placeholder.
            Some(".invalid") => repo.ask(&["symbolic-ref", "--short", "HEAD"]),
            name => name.map(str::to_owned),
        };
        Some(repo)
    }

    /// Git is asked, because only it knows every include and conditional.
    pub fn config(&self, overrides: &GitConfig) -> GitConfig {
        let mut config = GitConfig::default();
        for entry in self
            .ask(&["config", "--list", "-z"])
            .unwrap_or_default()
            .split('\0')
        {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            config.set(key, value);
        }
        config
            .0
            .extend(self.settings.0.iter().chain(&overrides.0).cloned());
        config
    }

    pub fn branches(&self) -> Vec<String> {
        let listed = self.ask(&["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"]);
        let listed = listed.unwrap_or_default();
        listed
            .lines()
            .map(str::to_owned)
            .chain(self.created.iter().cloned())
            .collect()
    }

    pub fn previous_branch(&self) -> Option<String> {
        let on_disk = || self.ask(&["rev-parse", "--abbrev-ref", "@{-1}"]);
        self.previous.clone().unwrap_or_else(on_disk)
    }

    pub fn switch(&mut self, branch: Option<&str>) {
        self.created.extend(branch.map(str::to_owned));
        self.previous = Some(std::mem::replace(
            &mut self.branch,
            branch.map(str::to_owned),
        ));
    }

    /// What it costs to copy what the line has done here.
    pub fn weight(&self) -> usize {
        let settings = self
            .settings
            .0
            .iter()
            .map(|(key, value)| work_limit::ITEM + key.len() + value.len());
        work_limit::ITEM + work_limit::of_texts(&self.created) + settings.sum::<usize>()
    }

    fn ask(&self, query: GitQuery) -> Option<String> {
        let dir = self.git_dir.as_ref()?;
        ANSWERS.with_borrow_mut(|answers| {
            answers
                .entry((dir.clone(), query))
                .or_insert_with(|| git(dir, query))
                .clone()
        })
    }
}

/// Only for fixed, read-only queries: no word of the judged line gets here.
fn git(dir: &Path, query: GitQuery) -> Option<String> {
    // Git would wait for ever on a FIFO, and the agent with it.
    if dir
        .join("config")
        .metadata()
        .is_ok_and(|found| !found.is_file())
    {
        return None;
    }
    let mut git = Command::new("git");
    git.arg("--git-dir")
        .arg(dir)
        .args(query)
        .stdin(Stdio::null());
    let output = git.output().ok().filter(|output| output.status.success())?;
    Some(
        String::from_utf8_lossy(&output.stdout)
            .trim_end()
            .to_owned(),
    )
}

fn read_line(path: &Path) -> Option<String> {
    // Opening a FIFO would hang the agent.
    path.metadata()
        .ok()
        .filter(|found| found.is_file() && found.len() < 4096)?;
    Some(std::fs::read_to_string(path).ok()?.trim_end().to_owned())
}
