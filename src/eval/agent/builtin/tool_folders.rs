//! Where a path that a file tool is given leads: to the same place as in the trial's shell, and never out of it.

use std::path::{Path, PathBuf};

use crate::base::sandbox::{Sandbox, tmp_beside};
use crate::eval::agent::TrialDirs;

const OUTSIDE: &str = "that path is outside the project folder; use a relative one";

/// A place in one of the [`ToolFolders`].
pub struct ToolPlace {
    pub root: PathBuf,
    pub inside: PathBuf,
    /// What the model calls `root`. The work dir needs no name.
    pub root_name: PathBuf,
}

/// The folders that the file tools may use.
pub struct ToolFolders<'a> {
    dirs: &'a TrialDirs,
    /// The folder that the shell sees as `/tmp`, if it has one.
    tmp: Option<PathBuf>,
}

impl<'a> ToolFolders<'a> {
    pub fn new(dirs: &'a TrialDirs, shell: Option<&Sandbox>) -> Self {
        let tmp = match shell {
            Some(sandbox) if sandbox.has_namespaces() => Some(tmp_beside(&dirs.home())),
            _ => None,
        };
        Self { dirs, tmp }
    }

    pub fn find(&self, given: &str) -> Result<ToolPlace, String> {
        let work = &self.dirs.work;
        let home = self.dirs.home();
        let mut path = match Path::new(given).strip_prefix("~") {
            Ok(in_home) => home.join(in_home),
            Err(_) => work.join(given),
        };
        if let Some(tmp) = &self.tmp
            && !self.is_among_the_trials_folders(&path)
            && let Ok(in_tmp) = path.strip_prefix("/tmp")
        {
            path = tmp.join(in_tmp);
        }
        let path = resolved(&path);

        let config = &self.dirs.config;
        let mut roots = vec![(work, Path::new("")), (config, config), (&home, &home)];
        if let Some(tmp) = &self.tmp {
            roots.push((tmp, Path::new("/tmp")));
        }
        for (root, name) in roots {
            if let Ok(inside) = path.strip_prefix(root) {
                // The home and `/tmp` are made on first use.
                std::fs::create_dir_all(root).map_err(|error| error.to_string())?;
                return Ok(ToolPlace {
                    root: root.clone(),
                    inside: inside.to_owned(),
                    root_name: name.to_owned(),
                });
            }
        }
        Err(OUTSIDE.to_owned())
    }

    /// The folder of the machine's `/tmp` that holds the trial keeps its place in the trial's own.
    fn is_among_the_trials_folders(&self, path: &Path) -> bool {
        let mut above = self.dirs.root().ancestors();
        let top = above.find(|folder| folder.parent() == Some(Path::new("/tmp")));
        top.is_some_and(|top| path.starts_with(top))
    }
}

/// `path` with the links followed in as much of it as exists, since an install path is a link to another folder.
fn resolved(path: &Path) -> PathBuf {
    for existing in path.ancestors() {
        if let Ok(mut resolved) = existing.canonicalize() {
            resolved.extend(path.strip_prefix(existing).unwrap_or(path));
            return resolved;
        }
    }
    path.to_owned()
}
