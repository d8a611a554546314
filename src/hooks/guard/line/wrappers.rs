//! Programs that run another command: `sudo`, `env`, `xargs`, `bash -c`…

use super::{PrintedText, ShellLine};
use crate::hooks::guard::Objection;
use crate::hooks::guard::args::{CommandArgs, UNKNOWN, among};
use crate::hooks::guard::shell::is_name;

/// The programs, their options that take a value, and how many operands stand
/// before the command.
const PREFIXES: [(&str, &str, usize); 12] = [
    (
        "command builtin nohup setsid chronic unbuffer busybox noglob winpty ssh-agent",
        "",
        0,
    ),
    ("strace ltrace", "-o -e -p -s", 0),
    ("exec", "-a", 0),
    ("env", "-u --unset -C --chdir -S --split-string", 0),
    (
        "sudo doas",
        "-u --user -g --group -h --host -p --prompt -D --chdir -C -R -T -U",
        0,
    ),
    ("nice ionice", "-n --adjustment -c --class", 0),
    ("time", "-f --format -o --output", 0),
    ("stdbuf", "-i -o -e", 0),
    ("caffeinate", "-t -w", 0),
    ("npx bunx", "-p --package", 0),
    ("timeout gtimeout", "-s --signal -k --kill-after", 1),
    ("flock taskset", "-w --timeout -E", 1),
];
/// Programs whose `run` or `exec` subcommand takes a command.
const RUNNERS: &str = "uv poetry pipenv pdm pixi conda bundle npm pnpm yarn mise direnv op";
const SHELLS: &str = "sh bash zsh dash ksh ash fish";

impl ShellLine<'_> {
    /// What the wrapped command prints, or `None` if `program` wraps none.
    pub(super) fn wrapper(
        &mut self,
        program: &str,
        words: &[String],
        input: &str,
    ) -> Result<Option<String>, Objection> {
        let first = words.first().map_or("", String::as_str);
        let printed = match program {
            "xargs" => self.xargs(words, input),
            "cargo" if first == "run" => self.cargo_run(words, input),
            "parallel" => {
                let mut lists = words.split(|word| word == ":::");
                let command = lists.next().unwrap_or_default();
                let items = lists
                    .next()
                    .map_or(input.to_owned(), |items| items.join("\n"));
                self.xargs(command, &items)
            }
            "find" => self.find(words),
            "watch" => self.child_shell(
                &CommandArgs::leading(words, "-n --interval").1.join(" "),
                &[],
                "",
            ),
            "su" | "script" => {
                let script = CommandArgs::parse(words, "-c --command").value("-c --command");
                self.child_shell(script.unwrap_or_default(), &[], input)
            }
            _ if among(program, SHELLS) => self.shell_program(words, input),
            _ if among(program, RUNNERS)
                && (first == "exec" || first == "run" && !program.ends_with("npm")) =>
            {
                let after_dashes = words
                    .iter()
                    .position(|word| word == "--")
                    .filter(|&at| at < 3);
                let start = after_dashes.unwrap_or(usize::from(program == "direnv")) + 1;
                let rest = words.get(start..).unwrap_or_default();
                self.child(
                    CommandArgs::leading(rest, "--with --python --project -n --name").1,
                    input,
                )
            }
            _ => match PREFIXES.iter().find(|(names, ..)| among(program, names)) {
                Some(&(_, valued, skip)) => {
                    self.prefixed(program, CommandArgs::leading(words, valued), skip, input)
                }
                None => return Ok(None),
            },
        };
        printed.map(Some)
    }

    fn child(&mut self, argv: &[String], input: &str) -> PrintedText {
        self.subshell(|line| line.deeper(|line| line.program(argv, input)))
    }

    pub(super) fn child_shell(
        &mut self,
        script: &str,
        args: &[String],
        input: &str,
    ) -> PrintedText {
        self.subshell(|line| {
            line.set("@", args.to_vec());
            line.source(script, input)
        })
    }

    fn prefixed(
        &mut self,
        program: &str,
        (args, rest): (CommandArgs, &[String]),
        skip: usize,
        input: &str,
    ) -> PrintedText {
        let mut rest = rest.get(skip..).unwrap_or_default();
        match (program, rest) {
            ("command", [name, ..]) if args.has("-v -V") => return Ok(name.clone()),
            ("command" | "builtin", _) => return self.deeper(|line| line.program(rest, input)),
            ("flock", [flag, script]) if flag == "-c" => {
                return self.child_shell(script, &[], input);
            }
            _ => {}
        }
        self.subshell(|line| {
            if let Some(dir) = args.value("-C -D --chdir") {
                line.shell.cwd = line.path(dir);
            }
            while let Some((name, value)) = rest.first().and_then(|word| word.split_once('='))
                && is_name(name)
            {
                line.set(name, vec![value.to_owned()]);
                rest = &rest[1..];
            }
            let split = args.value("-S --split-string").and_then(shlex::split);
            line.child(&[&split.unwrap_or_default(), rest].concat(), input)
        })
    }

    fn shell_program(&mut self, words: &[String], input: &str) -> PrintedText {
        // `+x` turns off what `-x` turns on, and is as much an option.
        let off = words
            .iter()
            .take_while(|word| word.starts_with('+') && *word != "+o")
            .count();
        let (args, rest) = CommandArgs::leading(&words[off..], "-o -O --rcfile --init-file");
        match rest {
            _ if args.has("-n --version --help") => Ok(UNKNOWN.into()),
            [script, after @ ..] if args.has("-c") => {
                self.child_shell(script, after.get(1..).unwrap_or_default(), input)
            }
            [file, after @ ..] if !args.has("-s") && !among(file, "- /dev/stdin") => {
                self.child_shell(&self.contents(file), after, input)
            }
            _ => self.child_shell(input, rest, ""),
        }
    }

    fn cargo_run(&mut self, words: &[String], input: &str) -> PrintedText {
        const TARGET: &str = "-p --package --bin";
        let args = CommandArgs::parse(words, TARGET);
        let passed = args.operands[args.dashes.unwrap_or(1)..].iter().copied();
        let argv: Vec<_> = [args.value(TARGET).unwrap_or(UNKNOWN)]
            .into_iter()
            .chain(passed)
            .map(str::to_owned)
            .collect();
        self.child(&argv, input)
    }

    fn xargs(&mut self, words: &[String], input: &str) -> PrintedText {
        const VALUED: &str =
            "-I -a -d -E -L -n -P -j -s --max-args --max-procs --delimiter --arg-file";
        let (args, command) = CommandArgs::leading(words, VALUED);
        let input = if input.is_empty() { UNKNOWN } else { input };
        let Some(slot) = args
            .value("-I")
            .or(args.has("-i --replace").then_some("{}"))
        else {
            let items = input.split_whitespace().map(str::to_owned);
            return self.child(
                &command.iter().cloned().chain(items).collect::<Vec<_>>(),
                "",
            );
        };
        input
            .lines()
            .map(|item| self.filled(command, slot, item))
            .collect()
    }

    fn find(&mut self, words: &[String]) -> PrintedText {
        let start = words
            .first()
            .filter(|first| !first.starts_with('-'))
            .map_or(".", String::as_str);
        let found = format!("{start}/{UNKNOWN}");
        if words.iter().any(|word| word == "-delete") {
            self.check_path(&self.path(&found), false)?;
        }
        for action in words
            .split(|word| among(word, "-exec -execdir -ok -okdir"))
            .skip(1)
        {
            let command = action
                .split(|word| among(word, "; +"))
                .next()
                .unwrap_or_default();
            self.filled(command, "{}", &found)?;
        }
        Ok(found)
    }

    fn filled(&mut self, command: &[String], slot: &str, item: &str) -> PrintedText {
        let uses = |word: &String| word.len() + word.matches(slot).count() * item.len();
        self.work.spend(command.iter().map(uses).sum())?;
        self.child(
            &command
                .iter()
                .map(|word| word.replace(slot, item))
                .collect::<Vec<_>>(),
            "",
        )
    }
}
