//! One commit of the repository that holds the skills: what has changed since, and its files.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::base::paths::identity;
use crate::base::text::{self, Diagnostic};

pub struct GitRef {
    /// The top of the work tree, with links resolved.
    top: PathBuf,
    commit: String,
    /// The files that differ from the commit's or are new, committed or not. Ignored ones are not among them.
    changed: Vec<PathBuf>,
}

impl GitRef {
    /// `name` in the repository that `dir` lies in.
    pub fn find(dir: &Path, name: &str) -> Result<Self> {
        ensure!(
            which::which("git").is_ok(),
            "--baseline-ref needs git\n fix: install it, or use --baseline-skills DIR"
        );
        let top = output(git(dir).args(["rev-parse", "--show-toplevel"])).map_err(|error| {
            Diagnostic::new(
                dir,
                format!("--baseline-ref needs a git repository here; {error}"),
            )
            .fix("run it in a clone, or give a copy of the old skills to --baseline-skills")
        })?;
        let top = identity(Path::new(top.trim_end()));
        let named = commit_named(&top, name)?;
        // What others have added to that branch since is no part of this change.
        let commit = match output(git(&top).args(["merge-base", &named, "HEAD"])) {
            Ok(fork) => fork.trim().to_owned(),
            Err(_) => named,
        };
        let edited =
            output(git(&top).args(["diff", "--name-only", "--no-renames", "-z", &commit, "--"]))?;
        let new = output(git(&top).args(["ls-files", "--others", "--exclude-standard", "-z"]))?;
        let changed = edited
            .split_terminator('\0')
            .chain(new.split_terminator('\0'))
            .map(|file| top.join(file))
            .collect();
        Ok(Self {
            top,
            commit,
            changed,
        })
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// The files that the commit has and the work tree lacks.
    pub fn deleted(&self) -> impl Iterator<Item = &Path> {
        let changed = self.changed.iter().map(PathBuf::as_path);
        changed.filter(|file| file.symlink_metadata().is_err())
    }

    /// Whether something at or under `path` has changed, or a link or a submodule on the way to it.
    pub fn has_changed(&self, path: &Path) -> bool {
        self.changed
            .iter()
            .any(|changed| changed.starts_with(path) || path.starts_with(changed))
    }

    /// Where `path` lies in a checkout at `copy`. `None` for one outside the repository.
    pub fn within(&self, copy: &Path, path: &Path) -> Option<PathBuf> {
        Some(
            copy.join(path.strip_prefix(&self.top).ok()?)
                .components()
                .collect(),
        )
    }

    /// Checks out what the commit has under `paths` into a folder in `scratch`, and gives that.
    /// It goes through an index of its own, so that what is staged stays as it is.
    pub fn check_out(&self, paths: &[PathBuf], scratch: &Path) -> Result<PathBuf> {
        let name = self.top.file_name().unwrap_or_default();
        let copy = identity(scratch).join("tree").join(name);
        std::fs::create_dir_all(&copy)?;
        let git = || {
            let mut git = git(&self.top);
            git.env("GIT_INDEX_FILE", scratch.join("index"))
                .args(["-c", "core.splitIndex=false"]);
            git
        };
        output(git().args(["read-tree", "--no-sparse-checkout", &self.commit]))?;
        let all = output(git().args(["ls-files", "-z"]))?;
        let mut list = tempfile::tempfile_in(scratch)?;
        for file in all.split_terminator('\0') {
            let place = self.top.join(file);
            if paths.iter().any(|path| place.starts_with(path)) {
                write!(list, "{file}\0")?;
            }
        }
        list.rewind()?;
        let prefix = format!("--prefix={}/", copy.display());
        let arguments = ["checkout-index", "--force", "-z", "--stdin", &prefix];
        output(git().args(arguments).stdin(list))?;
        Ok(copy)
    }
}

fn commit_named(top: &Path, name: &str) -> Result<String> {
    let wanted = format!("{name}^{{commit}}");
    if let Ok(commit) =
        output(git(top).args(["rev-parse", "--verify", "--end-of-options", &wanted]))
    {
        return Ok(commit.trim().to_owned());
    }
    let is_shallow = output(git(top).args(["rev-parse", "--is-shallow-repository"]))?;
    if is_shallow.trim() == "true" {
        bail!(
            "this clone is shallow, and has no commit named `{name}`\n fix: fetch it, or all with `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`"
        );
    }
    let known = output(git(top).args(["for-each-ref", "--format=%(refname:short)"]))?;
    bail!(
        "the repository has no commit named `{name}`{}\n fix: name a branch, a tag or a commit, after `git fetch` if it is new",
        text::did_you_mean(name, known.lines())
    )
}

fn git(dir: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(dir).stdin(Stdio::null());
    git
}

fn output(git: &mut Command) -> Result<String> {
    let ended = git.output().context("cannot run git")?;
    let said = String::from_utf8_lossy(&ended.stderr);
    ensure!(
        ended.status.success(),
        "git says: {}",
        said.lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("fatal: ")
    );
    Ok(String::from_utf8_lossy(&ended.stdout).into_owned())
}
