//! Follow a shell line from start to end without running it, and show each
//! command and each write to the guard.

mod expand;
mod output;
mod programs;
mod targets;
mod wrappers;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::args::UNKNOWN;
use super::git::Repos;
use super::shell::{self, Assignment, MAX_DEPTH, Node, Redirect, Value};
use super::{Guard, Stop, paths};

/// Loops and variables can make a short line long. In bytes of expanded text.
const MAX_WORK: usize = 64 << 20;
const WORK_PER_COMMAND: usize = 2048;

/// What a command prints, as far as the line shows it.
type Printed = Result<String, Stop>;

/// What a subshell cannot change for its parent.
#[derive(Clone, Default, PartialEq)]
struct Shell {
    cwd: PathBuf,
    old_cwd: PathBuf,
    pushed: Vec<PathBuf>,
    /// A scalar is an array of one. `@` holds the positional parameters.
    variables: BTreeMap<String, Rc<[String]>>,
}

impl Shell {
    /// What its size adds to a command's work: subshells copy it, and paths are joined to its folder.
    fn weight(&self) -> usize {
        16 * (self.cwd.as_os_str().len() + self.pushed.len() + self.variables.len())
    }
}

pub struct Line<'a> {
    guard: &'a Guard,
    shell: Shell,
    repos: Repos,
    functions: BTreeMap<String, Rc<Node>>,
    /// The text of files that the line has written, which it may go on to run.
    files: BTreeMap<PathBuf, String>,
    depth: usize,
    work: usize,
}

impl<'a> Line<'a> {
    pub fn new(guard: &'a Guard, cwd: &Path, repos: Repos) -> Self {
        let shell = Shell { cwd: cwd.to_owned(), old_cwd: UNKNOWN.into(), ..Shell::default() };
        let (functions, files) = Default::default();
        Self { guard, shell, repos, functions, files, depth: 0, work: 0 }
    }

    pub fn source(&mut self, text: &str, input: &str) -> Printed {
        self.spend(text.len())?;
        self.script(&shell::parse(text).ok_or(Stop::TooComplex)?, input)
    }

    fn script(&mut self, script: &[Node], input: &str) -> Printed {
        script.iter().map(|node| self.deeper(|line| line.node(node, input))).collect()
    }

    fn node(&mut self, node: &Node, input: &str) -> Printed {
        match node {
            Node::Simple { assignments, words } => self.simple(assignments, words, input),
            Node::Redirected(inner, redirects) => self.redirected(inner, redirects, input),
            Node::Pipeline(stages) => stages.iter().try_fold(input.to_owned(), |piped, stage| {
                self.subshell(|line| line.deeper(|line| line.node(stage, &piped)))
            }),
            Node::Either(first, second) => self.one_of([&**first, &**second], input),
            Node::Choice(arms) => self.one_of(arms, input),
            Node::Group(script) => self.script(script, input),
            Node::Subshell(script) => self.subshell(|line| line.script(script, input)),
            Node::For { name, values, body } => {
                let values = self.fields(values)?.into_iter();
                let rounds = values.map(|value| {
                    self.set(name, vec![value]);
                    self.script(body, input)
                });
                rounds.collect()
            }
            Node::Function { name, body } => {
                self.functions.insert(name.clone(), body.clone());
                Ok(String::new())
            }
            Node::Operands(words) => self.fields(words).map(|_| String::new()),
        }
    }

    /// Any of the arms may be the one that runs, so each is judged from the
    /// same start. The line goes on from the first that changed anything.
    fn one_of<'n>(&mut self, arms: impl IntoIterator<Item = &'n Node>, input: &str) -> Printed {
        let (shell, repos) = (self.shell.clone(), self.repos.clone());
        let (mut outcome, mut printed) = (None, String::new());
        for arm in arms {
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

    fn simple(&mut self, assignments: &[Assignment], words: &[shell::Word], input: &str) -> Printed {
        let argv = self.fields(words)?;
        let outer = (!argv.is_empty() && !assignments.is_empty()).then(|| self.shell.variables.clone());
        for Assignment { name, append, value } in assignments {
            let mut values = if *append { self.get(name).unwrap_or_default() } else { Vec::new() };
            match value {
                Value::Array(items) => values.extend(self.fields(items)?),
                Value::Scalar(word) => values = vec![values.concat() + &self.text(word)?],
            }
            self.spend(values.iter().map(String::len).sum())?;
            self.set(name, values);
        }
        let printed = self.run(&argv, input);
        if let Some(variables) = outer {
            self.shell.variables = variables;
        }
        printed
    }

    fn redirected(&mut self, node: &Node, redirects: &[Redirect], input: &str) -> Printed {
        let (mut input, mut files, mut diverted) = (input.to_owned(), Vec::new(), false);
        for redirect in redirects {
            match redirect {
                Redirect::Text(text) => input = self.text(text.get().map_or(&[], Vec::as_slice))?,
                Redirect::Read(word) => {
                    let name = self.text(word)?;
                    input = self.contents(&name);
                }
                Redirect::Write { target, stdout } => {
                    let name = self.text(target)?;
                    files.push((self.path(&name), *stdout));
                    diverted |= stdout;
                }
                Redirect::Away => diverted = true,
            }
        }
        let printed = self.node(node, &input)?;
        for (path, stdout) in files {
            self.write(path, if stdout { &printed } else { "" })?;
        }
        Ok(if diverted { String::new() } else { printed })
    }

    fn write(&mut self, path: PathBuf, text: &str) -> Result<(), Stop> {
        if path.starts_with("/dev") && !path.starts_with("/dev/shm") {
            return Ok(());
        }
        self.spend(text.len())?;
        self.guard.check_path(&path, false)?;
        self.guard.check_text(text, "")?;
        self.files.entry(path).or_default().push_str(text);
        Ok(())
    }

    fn contents(&self, name: &str) -> String {
        self.files.get(&self.path(name)).cloned().unwrap_or(UNKNOWN.into())
    }

    fn path(&self, name: &str) -> PathBuf {
        paths::join(&self.shell.cwd, name)
    }

    fn subshell(&mut self, inside: impl FnOnce(&mut Self) -> Printed) -> Printed {
        let outer = self.shell.clone();
        let printed = inside(self);
        self.shell = outer;
        printed
    }

    /// Every recursion passes through here, since functions can call themselves.
    fn deeper(&mut self, inside: impl FnOnce(&mut Self) -> Printed) -> Printed {
        if self.depth > 2 * MAX_DEPTH {
            return Err(Stop::TooComplex);
        }
        self.depth += 1;
        let printed = inside(self)?;
        self.depth -= 1;
        self.spend(WORK_PER_COMMAND + self.shell.weight() + printed.len())?;
        Ok(printed)
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Stop> {
        self.work += bytes;
        if self.work > MAX_WORK { Err(Stop::TooComplex) } else { Ok(()) }
    }
}
