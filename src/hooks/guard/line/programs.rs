//! One command with its arguments known: judge it, and follow what it does.

use std::path::Path;

use super::{PrintedText, ShellLine, output, targets};
use crate::hooks::guard::args::{CommandArgs, UNKNOWN, among, program_name};
use crate::hooks::guard::git::{self, GitEffect};
use crate::hooks::guard::shell::is_name;
use crate::hooks::guard::{Objection, consent, paths, work_limit};

impl ShellLine<'_> {
    pub(super) fn run(&mut self, argv: &[String], input: &str) -> PrintedText {
        if let Some((name, args)) = argv.split_first()
            && let Some(body) = self.functions.remove(name)
        {
            // Set aside during the call, so that recursion is followed once.
            let outer = self.get("@").unwrap_or(vec![UNKNOWN.into()]);
            self.set("@", args.to_vec());
            let printed = self.deeper(|line| line.node(&body, input));
            self.set("@", outer);
            self.functions.insert(name.clone(), body);
            return printed;
        }
        self.program(argv, input)
    }

    pub(super) fn program(&mut self, argv: &[String], input: &str) -> PrintedText {
        let Some((first, args)) = argv.split_first() else {
            return Ok(String::new());
        };
        self.work.spend(work_limit::of_arguments(argv))?;
        self.guard.check_command(argv)?;
        let program = program_name(first);
        if let Some(command) = git::dashed(program) {
            return self.program(
                &[&["git".to_owned(), command.to_owned()], args].concat(),
                input,
            );
        }
        if let Some(printed) = self.builtin(program, args, input) {
            return printed;
        }
        if let Some(printed) = self.wrapper(program, args, input)? {
            return Ok(printed);
        }
        if first.contains('/') && self.files.contains_key(&self.path(first)) {
            let script = self.contents(first);
            let interpreter = script.lines().next().filter(|line| line.starts_with("#!"));
            if interpreter.is_none_or(|line| line.contains("sh")) {
                return self.child_shell(&script, args, input);
            }
        }
        match (program, args) {
            ("git" | "hub", _) => return self.git(args, input),
            ("skillsift", _) => {
                let is_set = |name: &str| self.get(name).map(|values| values.concat());
                self.guard.check_consent(consent::given(args, is_set))?;
            }
            ("gh", [pr, checkout, ..]) if pr == "pr" && checkout == "checkout" => {
                self.work.spend(work_limit::of_path(&self.shell.cwd))?;
                self.repos.forget_branch(&self.shell.cwd);
            }
            _ => self.writes(program, args, input)?,
        }
        Ok(output::printed(program, args, input, |name| {
            self.contents(name)
        }))
    }

    fn builtin(&mut self, program: &str, words: &[String], input: &str) -> Option<PrintedText> {
        let operands = || CommandArgs::parse(words, "").operands;
        match program {
            "cd" | "pushd" => {
                let to = match operands().first() {
                    Some(&"-") => self.shell.old_cwd.clone(),
                    Some(dir) => self.path(dir),
                    None => self.path(&self.tilde("~")),
                };
                self.shell.old_cwd = std::mem::replace(&mut self.shell.cwd, to);
                if program == "pushd" {
                    self.shell.pushed.push(self.shell.old_cwd.clone());
                }
            }
            "popd" => self.shell.cwd = self.shell.pushed.pop()?,
            "pwd" => return Some(Ok(self.get("PWD")?.concat() + "\n")),
            "unset" => {
                for name in operands() {
                    self.set(name, Vec::new());
                }
            }
            "read" => {
                let mut values = input.split_whitespace();
                for name in operands().into_iter().filter(|name| is_name(name)) {
                    self.set(name, vec![values.next().unwrap_or(UNKNOWN).into()]);
                }
            }
            "set" if words.first().is_some_and(|first| first == "--") => {
                self.set("@", words[1..].to_vec())
            }
            "shift" => self.set("@", self.get("@")?.into_iter().skip(1).collect()),
            "eval" => return Some(self.source(&evaluated(words).join(" "), input)),
            "trap" => return Some(self.child_shell(operands().first()?, &[], "")),
            "source" | "." => {
                let name = words.first()?;
                let script = if name == "/dev/stdin" {
                    input.into()
                } else {
                    self.contents(name)
                };
                return Some(self.source(&script, ""));
            }
            _ if among(program, "true false : test [ exit return") => {}
            _ => return None,
        }
        Some(Ok(String::new()))
    }

    fn git(&mut self, args: &[String], input: &str) -> PrintedText {
        let git_dir = self.get("GIT_DIR").map(|values| values.concat());
        match self
            .repos
            .run(args, &self.shell.cwd, git_dir.as_deref(), &self.work)?
        {
            GitEffect::Push(push) => self.guard.check_push(&push)?,
            GitEffect::Stash => self.guard.check_stash()?,
            GitEffect::Alias(words) => {
                let argv = [&["git".to_owned()], &words[..]].concat();
                return self.deeper(|line| line.program(&argv, input));
            }
            GitEffect::Runs(script) => return self.child_shell(&script, &[], ""),
            GitEffect::Prints(text) => return Ok(text + "\n"),
            GitEffect::Records => self
                .guard
                .check_text(&[&args.join("\n"), input].join("\n"), "")?,
            GitEffect::Alters { paths, removes } => {
                for path in &paths {
                    self.check_matches(path, removes)?;
                }
            }
            GitEffect::Patches => self.writes("patch", &[], input)?,
            GitEffect::Other => {}
        }
        Ok(UNKNOWN.into())
    }

    fn writes(&mut self, program: &str, args: &[String], input: &str) -> Result<(), Objection> {
        let is_dir = |name: &str| name.ends_with('/') || self.path(name).is_dir();
        let writes = targets::of(program, args, input, is_dir);
        for name in &writes.removed {
            self.check_matches(&self.path(name), true)?;
        }
        for name in &writes.written {
            let name = writes
                .into
                .as_ref()
                .map_or_else(|| name.clone(), |dir| format!("{dir}/{name}"));
            self.work.spend(name.len())?;
            if name.contains('*') {
                self.check_matches(&self.path(&name), false)?;
            }
            self.write(self.path(&name), &writes.text)?;
        }
        Ok(())
    }

    fn check_matches(&self, path: &Path, whole_tree: bool) -> Result<(), Objection> {
        for path in paths::matches(path, &self.work) {
            self.check_path(&path, whole_tree)?;
        }
        Ok(())
    }
}

/// Plain words are the same however often they are read, so `eval eval a` is `eval a`.
fn evaluated(words: &[String]) -> &[String] {
    let is_plain = |word: &String| {
        word.chars()
            .all(|c| c.is_alphanumeric() || "-_./:+".contains(c))
    };
    let repeats = words.iter().take_while(|word| *word == "eval").count();
    if words.iter().all(is_plain) {
        &words[repeats..]
    } else {
        words
    }
}
