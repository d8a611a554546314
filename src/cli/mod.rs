//! The command line: a file per command, arguments in, text or JSON out.

mod add;
mod common;
mod compare;
mod completions;
mod draft;
mod exit;
mod grade;
mod hook;
mod init;
mod lint;
mod listings;
mod mine;
mod monthly;
mod out;
mod paid;
mod pending;
mod profile;
mod propose;
mod proposing;
mod refs;
mod report;
mod run;
mod settle;
mod split;
mod tidy;
mod trim;
mod tune;
mod usage;
mod verbose;
mod verify;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::base::config::Settings;
use crate::base::record::TrialError;
use exit::Exit;

const EXAMPLES: &str = "\
Examples:
  skillsift init
  skillsift run --model anthropic/claude-opus-5-5 --budget 5

Exit codes: 0 done, 1 findings, 2 bad call or input, 3 left unfinished.";

/// Which of my skills does this model still need, and which am I missing?
#[derive(Parser)]
#[command(name = "skillsift", version, max_term_width = 80, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object instead of text
    #[arg(long, global = true)]
    json: bool,
    /// Log each call, retry, wait and cache hit on stderr
    #[arg(long, global = true)]
    verbose: bool,
}

/// Declares each command once: its help line, its variant, and the function that takes its arguments.
macro_rules! commands {
    ($($(#[$help:meta])* $variant:ident => $module:ident::$run:ident($args:ident),)*) => {
        #[derive(clap::Subcommand)]
        enum Command {
            $($(#[$help])* $variant(Box<$module::$args>),)*
            /// Print a completion script for your shell
            Completions(completions::CompletionsArgs),
        }

        impl Command {
            fn run(self, settings: &Settings) -> Result<Exit> {
                match self {
                    $(Self::$variant(args) => $module::$run(*args, settings),)*
                    Self::Completions(args) => completions::run(args, Cli::command()),
                }
            }
        }
    };
}

commands! {
    /// Show what your library costs, and set up a workspace
    Init => init::run(InitArgs),
    /// Measure each skill on a model: keep or remove
    Run => run::run(RunArgs),
    /// Show which verdicts changed between two runs
    Compare => compare::run(CompareArgs),
    /// Write a run, or the whole library, as one page
    Report => report::run(ReportArgs),
    /// Show which skills you use, and what they cost a month
    Usage => usage::run(UsageArgs),
    /// Find repeated requests that no skill covers
    Mine => mine::run(MineArgs),
    /// Put a lesson in memory, a skill or a guard rule
    Add => add::run(AddArgs),
    /// Have a model write the cases that skills lack
    Draft => draft::run(DraftArgs),
    /// Look for a description that triggers better
    Tune => tune::run(TuneArgs),
    /// Cut the passages that a model no longer needs
    Trim => trim::run(TrimArgs),
    /// Move a skill's long procedure to an agent
    Split => split::run(SplitArgs),
    /// Have a model score how well a skill is written
    Grade => grade::run(GradeArgs),
    /// Weigh what loads on every turn, and check the rules
    Lint => lint::run(LintArgs),
    /// Check everything, and stay silent if all is well
    Verify => verify::run(VerifyArgs),
    /// Review what is new, unused or stale
    Tidy => tidy::run(TidyArgs),
    /// Show, save or switch to a set of skills
    Profile => profile::run(ProfileArgs),
    /// Queue text from stdin as a change to a file
    Propose => propose::run(ProposeArgs),
    /// List the proposals that wait for you, or show one
    Pending => pending::run(PendingArgs),
    /// Apply proposals
    Approve => settle::approve(ApproveArgs),
    /// Drop proposals for good
    Reject => settle::reject(RejectArgs),
    /// Take back an approval or a rejection
    Undo => settle::undo(UndoArgs),
    /// Search and check the reference graph
    Refs => refs::run(RefsArgs),
    /// Guard an agent's tool calls and stops
    Hook => hook::run(HookArgs),
}

/// Runs the command in this process's arguments.
pub fn main() -> ExitCode {
    if let Some(code) = crate::base::sandbox::serve()
        .or_else(crate::eval::agent::serve_tools)
        .or_else(crate::eval::programs::serve_program)
        .or_else(hook::intercept)
    {
        return code;
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return refuse(&error),
    };
    if cli.verbose {
        verbose::start();
    }
    let json = cli.json;
    let done = Settings::load(Path::new(".")).and_then(|settings| {
        proposing::recover(&settings);
        cli.command.run(&Settings { json, ..settings })
    });
    let exit = done
        .and_then(|exit| out::finish().map(|()| exit))
        .unwrap_or_else(|error| {
            let message = format!("{error:#}");
            out::error(&message);
            if json {
                out::json_error(&message);
            }
            if error
                .downcast_ref()
                .is_some_and(|error| !matches!(error, TrialError::Stop(_)))
            {
                Exit::CutShort
            } else {
                Exit::BadInput
            }
        });
    ExitCode::from(exit as u8)
}

/// Prints a bad call as any other error: wrapped, and with the words that it quotes made safe.
fn refuse(error: &clap::Error) -> ExitCode {
    let rendered = error.to_string();
    let message = rendered.trim_start_matches("error: ").trim_end();
    if error.use_stderr() && std::env::args_os().any(|argument| argument == "--json") {
        out::json_error(message);
    }
    if !rendered.starts_with("error: ") {
        // Help, or the version.
        error.exit()
    }
    out::error(message);
    ExitCode::from(Exit::BadInput as u8)
}
