//! Follow a shell line from start to end without running it, and show each
//! command and each write to the guard.

mod expand;
mod output;
mod programs;
mod redirects;
mod targets;
#[cfg(test)]
mod tests;
mod wrappers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::args::UNKNOWN;
use super::git::TouchedRepos;
use super::shell::{self, AssignedValue, Assignment, MAX_DEPTH, STDOUT, ShellNode};
use super::work_limit::{self, WorkLimit};
use super::{Guard, Objection, paths};

/// What a command prints, as far as the line shows it.
type PrintedText = Result<String, Objection>;

/// What a subshell cannot change for its parent.
#[derive(Clone, Default, PartialEq)]
struct ShellState {
    cwd: PathBuf,
    old_cwd: PathBuf,
    pushed: Vec<PathBuf>,
    /// A scalar is an array of one. `@` holds the positional parameters.
    variables: BTreeMap<String, Rc<[String]>>,
    /// The files that `exec` has opened for writing.
    descriptors: BTreeMap<u32, PathBuf>,
}

impl ShellState {
    /// What it costs to copy it, or to compare it with a copy.
    fn weight(&self) -> usize {
        let paths = [&self.cwd, &self.old_cwd]
            .into_iter()
            .chain(&self.pushed)
            .chain(self.descriptors.values());
        let variables = self
            .variables
            .iter()
            .map(|(name, values)| name.len() + work_limit::of_texts(values) / 32);
        paths
            .map(|path| path.as_os_str().len())
            .chain(variables)
            .map(|bytes| work_limit::ITEM + bytes)
            .sum()
    }
}

pub struct ShellLine<'a> {
    guard: &'a Guard,
    shell: ShellState,
    repos: TouchedRepos,
    functions: BTreeMap<String, Rc<ShellNode>>,
    /// The text of files that the line has written, which it may go on to run.
    files: BTreeMap<PathBuf, String>,
    depth: usize,
    work: WorkLimit,
}

impl<'a> ShellLine<'a> {
    pub fn new(guard: &'a Guard, cwd: &Path, repos: TouchedRepos) -> Self {
        let shell = ShellState {
            cwd: cwd.to_owned(),
            old_cwd: UNKNOWN.into(),
            ..ShellState::default()
        };
        let (functions, files, work) = Default::default();
        Self {
            guard,
            shell,
            repos,
            functions,
            files,
            depth: 0,
            work,
        }
    }

    pub fn source(&mut self, text: &str, input: &str) -> PrintedText {
        self.script(
            &shell::parse(text, &self.work).ok_or(Objection::TooComplex)?,
            input,
        )
    }

    fn script(&mut self, script: &[ShellNode], input: &str) -> PrintedText {
        let mut printed = String::new();
        for node in script {
            let text = self.deeper(|line| line.node(node, input))?;
            match self.shell.descriptors.get(&STDOUT) {
                Some(file) => self.write(file.clone(), &text)?,
                None => printed += &text,
            }
        }
        Ok(printed)
    }

    fn node(&mut self, node: &ShellNode, input: &str) -> PrintedText {
        self.work.spend(input.len())?;
        match node {
            ShellNode::Simple { assignments, words } => self.simple(assignments, words, input),
            ShellNode::Redirected(inner, redirects) => self.redirected(inner, redirects, input),
            ShellNode::Pipeline(stages) => {
                stages.iter().try_fold(input.to_owned(), |piped, stage| {
                    self.captured(|line| line.deeper(|line| line.node(stage, &piped)))
                })
            }
            ShellNode::Either(first, second) => self.one_of([&**first, &**second], input),
            ShellNode::Choice(arms) => self.one_of(arms, input),
            ShellNode::Group(script) => self.script(script, input),
            ShellNode::Subshell(script) => self.subshell(|line| line.script(script, input)),
            ShellNode::For { name, values, body } => {
                let values = self.fields(values)?.into_iter();
                let rounds = values.map(|value| {
                    self.set(name, vec![value]);
                    self.script(body, input)
                });
                rounds.collect()
            }
            ShellNode::Function { name, body } => {
                self.work.spend(name.len())?;
                self.functions.insert(name.clone(), body.clone());
                Ok(String::new())
            }
            ShellNode::Operands(words) => self.fields(words).map(|_| String::new()),
        }
    }

    /// Any of the arms may be the one that runs, so each is judged from the
    /// same start. The line goes on from the first that changed anything.
    fn one_of<'n>(
        &mut self,
        arms: impl IntoIterator<Item = &'n ShellNode>,
        input: &str,
    ) -> PrintedText {
        let shell = self.shell.clone();
        let repos = self.repos.clone();
        let mut outcome = None;
        let mut printed = String::new();
        for arm in arms {
            self.work.spend(shell.weight() + repos.weight())?;
            let output = self.deeper(|line| line.node(arm, input))?;
            if printed.is_empty() {
                printed = output;
            }
            let shell_after = std::mem::replace(&mut self.shell, shell.clone());
            let repos_after = std::mem::replace(&mut self.repos, repos.clone());
            if outcome.is_none() && (shell_after != shell || repos_after.changed_since(&repos)) {
                outcome = Some((shell_after, repos_after));
            }
        }
        (self.shell, self.repos) = outcome.unwrap_or((shell, repos));
        Ok(printed)
    }

    fn simple(
        &mut self,
        assignments: &[Assignment],
        words: &[shell::ShellWord],
        input: &str,
    ) -> PrintedText {
        let argv = self.fields(words)?;
        let outer =
            (!argv.is_empty() && !assignments.is_empty()).then(|| self.shell.variables.clone());
        for Assignment {
            name,
            append,
            value,
        } in assignments
        {
            let mut values = if *append {
                self.get(name).unwrap_or_default()
            } else {
                Vec::new()
            };
            match value {
                AssignedValue::Array(items) => values.extend(self.fields(items)?),
                AssignedValue::Scalar(word) => values = vec![values.concat() + &self.text(word)?],
            }
            self.set(name, values);
            self.work.check()?;
        }
        let printed = self.run(&argv, input);
        if let Some(variables) = outer {
            self.shell.variables = variables;
        }
        printed
    }

    fn write(&mut self, path: PathBuf, text: &str) -> Result<(), Objection> {
        if path.starts_with("/dev") && !path.starts_with("/dev/shm") {
            return self.work.spend(work_limit::WORD);
        }
        self.work.spend(work_limit::SCAN * text.len())?;
        self.check_path(&path, false)?;
        self.guard.check_text(text, "")?;
        self.files.entry(path).or_default().push_str(text);
        Ok(())
    }

    fn check_path(&self, path: &Path, whole_tree: bool) -> Result<(), Objection> {
        self.work.spend(work_limit::of_path(path))?;
        self.guard.check_path(path, whole_tree)
    }

    fn contents(&self, name: &str) -> String {
        if self.work.check().is_err() {
            return UNKNOWN.into();
        }
        let text = self
            .files
            .get(&self.path(name))
            .map_or(UNKNOWN, String::as_str);
        self.work.add(text.len());
        text.to_owned()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.work.add(8 * self.shell.cwd.as_os_str().len());
        paths::join(&self.shell.cwd, name)
    }

    fn subshell(&mut self, inside: impl FnOnce(&mut Self) -> PrintedText) -> PrintedText {
        self.work.spend(work_limit::WORD + self.shell.weight())?;
        let outer = self.shell.clone();
        let printed = inside(self);
        self.shell = outer;
        printed
    }

    /// A subshell whose output goes to a pipe, wherever `exec` has sent the shell's own.
    fn captured(&mut self, inside: impl FnOnce(&mut Self) -> PrintedText) -> PrintedText {
        self.subshell(|line| {
            line.shell.descriptors.remove(&STDOUT);
            inside(line)
        })
    }

    /// Every recursion passes through here, since functions can call themselves.
    fn deeper(&mut self, inside: impl FnOnce(&mut Self) -> PrintedText) -> PrintedText {
        if self.depth > 2 * MAX_DEPTH {
            return Err(Objection::TooComplex);
        }
        self.depth += 1;
        let printed = inside(self)?;
        self.depth -= 1;
        self.work.spend(
            work_limit::COMMAND + self.shell.weight() + self.repos.weight() + printed.len(),
        )?;
        Ok(printed)
    }
}
