//! `skillsift init`: what a person has, what it weighs, and what to do first.

use anyhow::Result;
use serde::Serialize;

use super::common::SkillsFlag;
use super::proposing::{ApplyFlag, SubmittedProposals};
use super::usage::LogsFlags;
use super::{Exit, listings, out};
use crate::base::config::Settings;
use crate::base::record::ListChange;
use crate::base::text::{count, some_of};
use crate::history::logs::KeptText;
use crate::history::usage::UsageReport;
use crate::library::cases::CaseIndex;
use crate::library::listing::Listing;
use crate::library::{self, Skill};
use crate::report::grid::Grid;
use crate::upkeep::lint::{Inventory, TurnWeight};
use crate::upkeep::propose::init;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  skillsift init\n  mkdir example && cd example && skillsift init --example"
)]
pub struct InitArgs {
    /// Write example skills and cases into this folder, which must be empty
    #[arg(long, conflicts_with_all = ["skills-dir", "scope", "logs-path", "days"])]
    example: bool,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    logs: LogsFlags,
    #[command(flatten)]
    apply: ApplyFlag,
}

#[derive(Serialize)]
struct InitJson {
    found: FoundCounts,
    chars_per_turn: TurnWeight,
    listings: [Listing; 2],
    /// `None` without logs.
    never_used: Option<Vec<String>>,
    without_cases: Vec<String>,
    proposals: SubmittedProposals,
    next: &'static str,
}

#[derive(Serialize)]
struct FoundCounts {
    skills: usize,
    agents: usize,
    memory: usize,
    sessions: usize,
}

pub fn run(args: InitArgs, settings: &Settings) -> Result<Exit> {
    if args.example {
        return example(settings);
    }
    let all = Inventory::around(args.skills.library(settings)?.installed, settings);
    all.unreadable.iter().for_each(out::warn);
    let library = &all.library;
    let history = args.logs.read(settings, KeptText::Counts)?;
    if all.agents.is_empty() && all.memory.is_empty() && history.files.is_empty() {
        library.require_any()?;
    }
    library.unread().iter().for_each(out::warn);
    let usage = (!history.sessions.is_empty()).then(|| UsageReport::of(&history, library));
    let index = CaseIndex::of(&settings.dir(&settings.values.evals, None)?);
    let lacks_cases = |skill: &&Skill| {
        index
            .load(skill.case_owner())
            .is_ok_and(|suite| suite.is_empty())
    };
    let caseless: Vec<_> = library
        .skills
        .iter()
        .filter(lacks_cases)
        .map(|skill| skill.id.clone())
        .collect();

    let exists = settings.has_workspace_file();
    // A settings file there would claim every project below it.
    let is_home = library::is_home(settings);
    let proposal = (!exists && !is_home)
        .then(|| init::workspace(settings, library, &args.skills.dirs, &args.logs.paths));
    let queued = args
        .apply
        .submit(settings, proposal.transpose()?.into_iter().collect())?;
    let next = match (library.skills.len(), caseless.len()) {
        (0, _) if usage.is_some() => "skillsift mine --draft",
        (0, _) => "skillsift lint",
        (_, 0) => "skillsift run --dry-run",
        _ => "skillsift run --draft --dry-run",
    };
    if settings.json {
        out::json(&InitJson {
            found: FoundCounts {
                skills: library.skills.len(),
                agents: all.agents.len(),
                memory: all.memory.len(),
                sessions: history.sessions.len(),
            },
            chars_per_turn: all.weight(),
            listings: library.lists.today(),
            never_used: usage.map(|usage| usage.never_used),
            without_cases: caseless,
            proposals: queued,
            next,
        })?;
        return Ok(Exit::Done);
    }
    print_findings(&all, usage.as_ref(), &caseless);
    if exists {
        out::say("This is a workspace already.");
    } else if is_home {
        out::say(
            "This is your home folder. Make another for cases and results, and run `skillsift init` there.",
        );
    } else {
        queued.print();
    }
    out::say(format!(
        "{}: {next}",
        if queued.waits() { "After that" } else { "Next" }
    ));
    Ok(Exit::Done)
}

fn print_findings(all: &Inventory, usage: Option<&UsageReport>, caseless: &[String]) {
    let weight = all.weight();
    let mut grid = Grid::new(&["ON EVERY TURN", ">FOUND", ">CHARS"]);
    for (what, found, chars) in [
        (
            "skill descriptions",
            all.library.skills.len(),
            weight.skills,
        ),
        ("agent descriptions", all.agents.len(), weight.agents),
        ("memory docs", all.memory.len(), weight.memory),
    ] {
        grid.row([what, &found.to_string(), &chars.to_string()]);
    }
    grid.row(["total", "", &weight.total.to_string()]);
    out::print(format!("{grid}\n"));
    listings::print(&all.library.lists.today());
    match usage {
        None => out::say(
            "No session logs were found, so what goes unused is unknown. --logs PATH names some.",
        ),
        Some(usage) if usage.never_used.is_empty() => {
            out::say(format!(
                "No skill went unused in {}.",
                count(usage.sessions, "session")
            ));
        }
        Some(UsageReport {
            never_used,
            sessions,
            ..
        }) => {
            let chars: usize = never_used
                .iter()
                .filter_map(|id| all.library.get(id))
                .map(Skill::chars_per_turn)
                .sum();
            let lists = all
                .library
                .lists_without(never_used.iter().map(String::as_str));
            let chars = lists.first().map_or(chars, ListChange::saved);
            let sessions = count(*sessions, "session");
            out::say(format!(
                "Never used in {sessions}, at {chars} characters a turn: {}.",
                some_of(never_used)
            ));
        }
    }
    if !caseless.is_empty() {
        out::say(format!(
            "Without cases, so not measurable yet: {}.",
            some_of(caseless)
        ));
    }
    out::print("");
}

fn example(settings: &Settings) -> Result<Exit> {
    let proposal = init::example(&std::env::current_dir()?, settings)?;
    let queued = ApplyFlag { apply: true }.submit(settings, vec![proposal])?;
    queued.report(settings)?;
    if !settings.json {
        let model = if cfg!(feature = "local") {
            ""
        } else {
            " --model PROVIDER/ID"
        };
        out::say(format!("Next: skillsift run{model}"));
    }
    Ok(Exit::Done)
}
