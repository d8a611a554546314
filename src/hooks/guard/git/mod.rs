//! What one git command would do, given those before it on the line.

mod branch;
mod push;
mod repo;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use push::GitPush;
pub use repo::GitRepo;

use super::args::{CommandArgs, UNKNOWN, among};
use super::work_limit::{self, WorkLimit};
use super::{Objection, paths};
use repo::GitConfig;

const VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env --attr-source";
/// Git ignores an alias that has a built-in's name, so these need no look-up.
const BUILT_IN: &str = "add am apply bisect blame branch cat-file check-ignore checkout \
    cherry-pick clean clone commit config describe diff fetch for-each-ref format-patch grep help \
    init log ls-files ls-remote ls-tree merge merge-base mv notes pull push rebase reflog remote \
    reset restore rev-list rev-parse revert rm shortlog show show-ref stash status submodule \
    switch symbolic-ref tag version worktree";

pub enum GitEffect {
    Push(GitPush),
    Stash,
    /// An alias for these arguments to git.
    Alias(Vec<String>),
    /// Hands this text to a shell.
    Runs(String),
    Prints(String),
    /// Stores its arguments and input in the repository.
    Records,
    /// Applies the diff on its input.
    Patches,
    Alters {
        paths: Vec<PathBuf>,
        removes: bool,
    },
    Other,
}

/// The repositories that a line has touched, by the top of their work tree.
#[derive(Clone, Default, PartialEq)]
pub struct TouchedRepos(pub BTreeMap<PathBuf, GitRepo>);

/// `stash` for the program `git-stash`, which git keeps in its exec path.
pub fn dashed(program: &str) -> Option<&str> {
    program
        .strip_prefix("git-")
        .filter(|command| among(command, BUILT_IN) || *command == "subtree")
}

impl TouchedRepos {
    /// What it costs to copy them.
    pub fn weight(&self) -> usize {
        self.0
            .iter()
            .map(|(top, repo)| top.as_os_str().len() + repo.weight())
            .sum()
    }

    /// The top of the work tree around `dir`. What is known of a folder that is
    /// in none is kept under its own name.
    fn open(&mut self, dir: &Path) -> PathBuf {
        let dir = paths::real(dir);
        if !paths::is_known(&dir) {
            return dir;
        }
        for top in dir.ancestors() {
            if self.0.contains_key(top) {
                return top.to_owned();
            }
            if let Some(repo) = GitRepo::at(top) {
                self.0.insert(top.to_owned(), repo);
                return top.to_owned();
            }
        }
        dir
    }

    /// For a change of branch by another program.
    pub fn forget_branch(&mut self, dir: &Path) {
        let top = self.open(dir);
        self.0.entry(top).or_default().switch(None);
    }

    /// Whether going from `before` to this changed more than what has been read.
    pub fn changed_since(&self, before: &Self) -> bool {
        let moved = |repo: &GitRepo| repo.previous.is_some();
        self.0
            .iter()
            .any(|(top, repo)| moved(repo) && before.0.get(top) != Some(repo))
    }

    pub fn run(
        &mut self,
        words: &[String],
        cwd: &Path,
        git_dir: Option<&str>,
        work: &WorkLimit,
    ) -> Result<GitEffect, Objection> {
        let (global, rest) = CommandArgs::leading(words, VALUED);
        if global.has("-h --help") {
            return Ok(GitEffect::Other);
        }
        let Some((command, args)) = rest.split_first() else {
            return Ok(GitEffect::Other);
        };
        let mut dir = cwd.to_owned();
        for to in global.values("-C") {
            dir = paths::join(&dir, to);
            work.spend(work_limit::of_path(&dir))?;
        }
        work.spend(args.len() * dir.as_os_str().len())?;
        let mut overrides = GitConfig::default();
        for (key, value) in global
            .values("-c")
            .iter()
            .filter_map(|pair| pair.split_once('='))
        {
            overrides.set(key, value);
        }
        if let Some((made, branch)) = branch::new_work_tree(command, args) {
            let top = paths::real(&paths::join(&dir, made));
            work.spend(work_limit::of_path(&top))?;
            let mut repo = GitRepo::default();
            repo.switch(branch);
            self.0
                .insert(top.clone(), GitRepo::at(&top).unwrap_or(repo));
            return Ok(GitEffect::Other);
        }
        let git_dir = global.value("--git-dir").or(git_dir).unwrap_or(".");
        let above = git_dir
            .strip_suffix(".git")
            .filter(|above| above.is_empty() || above.ends_with('/'));
        let place = paths::join(&dir, above.unwrap_or(git_dir));
        work.spend(work_limit::of_path(&place))?;
        let top = self.open(&place);
        let repo = self.0.entry(top.clone()).or_default();
        branch::follow(command, args, &dir, repo);

        let parsed = CommandArgs::parse(args, "-m --message -x --exec -P --prefix -s --source");
        let on_branch = || repo.branch.clone().unwrap_or(UNKNOWN.into());
        let alters = |files: &[&str]| GitEffect::Alters {
            paths: files.iter().map(|file| paths::join(&dir, file)).collect(),
            removes: command == "rm" || command == "mv",
        };
        Ok(match (command.as_str(), &parsed.operands[..]) {
            ("push", _) => {
                // Each refspec is held against the other words, the settings and the new branches.
                let each = (work_limit::of_arguments(words) + repo.weight()) / 8;
                work.spend((args.len() + repo.created.len()).saturating_mul(each))?;
                GitEffect::Push(push::resolve(args, repo, &overrides))
            }
            _ if parsed.has("-h --help") => GitEffect::Other,
            ("subtree", ["push", .., to]) => {
                let branch = push::short(to.rsplit(':').next().unwrap_or(to));
                GitEffect::Push(GitPush {
                    forced: to.starts_with('+'),
                    branches: vec![branch.into()],
                })
            }
            ("stash", _) if args.first().is_some_and(|first| among(first, "list show")) => {
                GitEffect::Other
            }
            ("stash", _) => GitEffect::Stash,
            ("rebase", _) => GitEffect::Runs(parsed.values("-x --exec").join("\n")),
            ("submodule", ["foreach", ..]) | ("bisect", ["run", ..]) => {
                let is_ours = |word: &&String| word.starts_with('-') || among(word, "foreach run");
                let script: Vec<_> = args
                    .iter()
                    .skip_while(is_ours)
                    .map(String::as_str)
                    .collect();
                GitEffect::Runs(script.join(" "))
            }
            ("branch", []) if parsed.has("--show-current") => GitEffect::Prints(on_branch()),
            ("rev-parse", ["HEAD" | "@"]) if parsed.has("--abbrev-ref") => {
                GitEffect::Prints(on_branch())
            }
            ("symbolic-ref", ["HEAD"]) => GitEffect::Prints(on_branch()),
            ("rev-parse", []) if parsed.has("--show-toplevel") => {
                GitEffect::Prints(top.to_string_lossy().into())
            }
            ("commit" | "tag" | "notes" | "config" | "remote", _) => GitEffect::Records,
            ("apply", _) if !parsed.has("--check --stat") => GitEffect::Patches,
            ("rm" | "mv" | "restore", files) if !parsed.has("--cached --staged") => alters(files),
            ("checkout", files) => alters(&files[parsed.dashes.unwrap_or(files.len())..]),
            _ if among(command, BUILT_IN) => GitEffect::Other,
            _ => match repo.config(&overrides).get(&format!("alias.{command}")) {
                Some(alias) => expand(alias, &words[..words.len() - rest.len()], args),
                None => GitEffect::Other,
            },
        })
    }
}

fn expand(alias: &str, global: &[String], args: &[String]) -> GitEffect {
    match alias.strip_prefix('!') {
        Some(script) => {
            let quoted = args
                .iter()
                .map(|arg| format!(" '{}'", arg.replace('\'', r"'\''")));
            GitEffect::Runs(std::iter::once(script.to_owned()).chain(quoted).collect())
        }
        None => GitEffect::Alias([global, &shlex::split(alias).unwrap_or_default(), args].concat()),
    }
}
