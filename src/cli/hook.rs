//! `skillsift hook`.

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use super::{Exit, out, proposing};
use crate::base::config::Settings;
use crate::base::text::{self, secrets, terminal};
use crate::hooks::{GateCounts, Hook, HookAnswer};
use crate::report::grid::Grid;
use crate::upkeep::propose::hooks;
use crate::upkeep::verify;

/// The exit code that Claude Code takes as a block.
const BLOCK: u8 = 2;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift hook install\n\n\
    The first three read an event on stdin. They exit 2 to block, with the reason on\n\
    stderr, and otherwise 0, whatever goes wrong.")]
pub struct HookArgs {
    #[command(subcommand)]
    command: HookCommand,
}

#[derive(clap::Subcommand)]
enum HookCommand {
    /// Block a forbidden tool call
    #[command(after_help = r#"Example:
  echo '{"tool_name": "Bash", "tool_input": {"command": "git stash"}}' |
    skillsift hook pre-tool"#)]
    PreTool,
    /// Send an agent back, once, if it has not read its procedure
    #[command(after_help = "Example:\n  skillsift hook subagent-stop < event.json")]
    SubagentStop,
    /// Hand the failures of `verify` to the agent, once
    #[command(after_help = "Example:\n  echo '{}' | skillsift hook stop")]
    Stop,
    /// Propose adding the three hooks to Claude Code's settings
    #[command(
        after_help = "Examples:\n  skillsift hook install\n  skillsift hook install --user --apply"
    )]
    Install(InstallHooksArgs),
    /// Show how often the procedure gate has blocked and passed
    #[command(after_help = "Example:\n  skillsift hook counts --json")]
    Counts,
}

#[derive(clap::Args)]
struct InstallHooksArgs {
    /// Change your own settings, for every project [default: the workspace's .claude/settings.json]
    #[arg(long)]
    user: bool,
    /// Change .claude/settings.local.json, which is not shared
    #[arg(long, conflicts_with = "user")]
    local: bool,
    /// Also propose the example rule, which keeps test cases for the verifier
    #[arg(long)]
    example: bool,
    #[command(flatten)]
    apply: proposing::ApplyFlag,
}

pub fn run(args: HookArgs, settings: &Settings) -> Result<Exit> {
    match args.command {
        HookCommand::Install(args) => install(&args, settings)?,
        HookCommand::Counts => counts(settings)?,
        HookCommand::PreTool | HookCommand::SubagentStop | HookCommand::Stop => {
            unreachable!("`intercept` answers events")
        }
    }
    Ok(Exit::Done)
}

/// Handles a hook event before the usual parsing, since no failure of ours may exit with 2.
pub fn intercept() -> Option<ExitCode> {
    let words = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned());
    let words: Vec<_> = words
        .filter(|word| word != "--json" && word != "--verbose")
        .collect();
    let at = words
        .iter()
        .position(|word| !word.starts_with('-'))
        .filter(|&at| words[at] == "hook")?;
    if words
        .iter()
        .any(|word| ["install", "counts", "help", "-h", "--help"].contains(&word.as_str()))
    {
        return None;
    }
    let given = [&words[..at], &words[at + 1..]].concat();
    let answer = std::panic::catch_unwind(|| {
        hook_named(&given).map(|hook| hook.answer(std::io::stdin().lock(), verify::failures))
    });
    let answer = answer.unwrap_or_else(|_| bail!("it crashed, which is a bug in skillsift"));
    let failed = |error| HookAnswer {
        block: None,
        warnings: vec![format!("`hook` checked nothing: {error}")],
    };
    Some(deliver(answer.unwrap_or_else(failed)))
}

fn hook_named(words: &[String]) -> Result<Hook> {
    if words.is_empty() {
        bail!("no hook is named; `skillsift hook --help` lists them");
    }
    let Some(hook) = Hook::ALL.into_iter().find(|hook| words == [hook.command()]) else {
        let given = words.join(" ");
        let hint = text::did_you_mean(
            &given,
            Hook::ALL
                .map(Hook::command)
                .into_iter()
                .chain(["install", "counts"]),
        );
        bail!(
            "expected one of pre-tool, subagent-stop, stop, install and counts, not `{given}`{hint}"
        );
    };
    if std::io::stdin().is_terminal() {
        bail!(
            "it reads an event on stdin; see `skillsift hook {} --help`",
            hook.command()
        );
    }
    Ok(hook)
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HookMessageJson {
    system_message: String,
}

fn deliver(answer: HookAnswer) -> ExitCode {
    if let Some(reason) = &answer.block {
        let _ = writeln!(std::io::stderr(), "{}", fitted(&without_secrets(reason)));
    }
    let warnings: Vec<_> = answer
        .warnings
        .iter()
        .map(|warning| without_secrets(warning))
        .collect();
    for warning in &warnings {
        out::warn(warning);
    }
    if answer.block.is_some() {
        return ExitCode::from(BLOCK);
    }
    // After exit 0, Claude Code shows the user this field and not stderr.
    if !warnings.is_empty() && !std::io::stdout().is_terminal() {
        let message = HookMessageJson {
            system_message: fitted(&format!("skillsift: {}", warnings.join("\n"))),
        };
        if let Ok(json) = serde_json::to_string(&message) {
            out::print(json);
        }
    }
    ExitCode::SUCCESS
}

/// Wraps `text` but keeps each `command` on one line, since an agent may copy it.
fn fitted(text: &str) -> String {
    // A private-use character, as wide as the space that it stands for.
    const JOINT: &str = "\u{e000}";
    let glue = |(index, piece): (usize, &str)| {
        let is_command = index % 2 == 1 && piece.len() < terminal::WIDTH - 8;
        if is_command {
            piece.replace(' ', JOINT)
        } else {
            piece.to_owned()
        }
    };
    let glued: Vec<_> = terminal::safe(text)
        .split('`')
        .enumerate()
        .map(glue)
        .collect();
    terminal::wrap(&glued.join("`")).replace(JOINT, " ")
}

/// Masking all text would be slower, and would shorten paths that the agent must copy.
fn without_secrets(text: &str) -> String {
    if secrets::find(text).is_empty() {
        text.to_owned()
    } else {
        secrets::mask(text)
    }
}

fn install(args: &InstallHooksArgs, settings: &Settings) -> Result<()> {
    let root = if args.user {
        let home = settings.homes.claude.as_ref();
        home.context("no home folder: set CLAUDE_CONFIG_DIR")?
    } else {
        &settings.workspace
    };
    let name = if args.user {
        "settings.json"
    } else if args.local {
        ".claude/settings.local.json"
    } else {
        ".claude/settings.json"
    };
    let hooks::HookInstall { proposal, disabled } = hooks::install(root, name, &program()?)?;
    if disabled {
        out::warn(format!(
            "{} says `disableAllHooks`, so no hook will run",
            text::shown(&root.join(name))
        ));
    }
    if proposal.is_empty() {
        out::note(format!(
            "The hooks are already in {}.",
            text::shown(&root.join(name))
        ));
    }
    let mut proposals = vec![proposal];
    if args.example {
        proposals.push(hooks::example_rule(&settings.workspace)?);
    }
    args.apply.submit(settings, proposals)?.report(settings)?;
    Ok(())
}

/// The bare name if a shell would find it, so that the settings work on a colleague's machine too.
fn program() -> Result<String> {
    if which::which("skillsift").is_ok() {
        return Ok("skillsift".into());
    }
    let path = std::env::current_exe()?
        .to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/");
    Ok(shlex::try_quote(&path)?.into())
}

fn counts(settings: &Settings) -> Result<()> {
    let agents = GateCounts::read(settings)?.agents;
    if settings.json {
        return out::json_field("agents", &agents);
    }
    if agents.is_empty() {
        out::say("No agent with a `procedure:` has finished in this workspace yet.");
        return Ok(());
    }
    let mut grid = Grid::new(&["AGENT", ">PASSED", ">BLOCKED", ">LET THROUGH", ">UNCHECKED"]);
    for (agent, tally) in agents {
        let numbers = [
            tally.passed,
            tally.blocked,
            tally.let_through,
            tally.unchecked,
        ]
        .map(|n| n.to_string());
        grid.row([agent].into_iter().chain(numbers));
    }
    out::print(grid);
    Ok(())
}
