//! `skillsift init`: what a person has, what it weighs, and what to do first.

mod print;

use anyhow::Result;
use serde::Serialize;

use super::common::{EvalsFlag, ResultsFlag, SkillsFlag};
use super::proposing::{self, ApplyFlag, SubmittedProposals};
use super::usage::{self, LogsFlags};
use super::{Exit, monthly, out};
use crate::base::config::Settings;
use crate::eval::results::VerdictIndex;
use crate::history::logs::{History, KeptText};
use crate::history::usage::{MonthlyBill, Traffic, UsageReport};
use crate::library::listing::Listing;
use crate::library::{self, LibraryWithArchive};
use crate::upkeep::change::Pins;
use crate::upkeep::lint::{AgentTurn, Inventory, TurnWeight};
use crate::upkeep::propose::init;
use crate::upkeep::propose::tidy::schedule::LastReview;
use crate::upkeep::propose::tidy::unused::UnusedReview;
use crate::upkeep::propose::tidy::{AgeLimits, TidyInputs};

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
    by_agent: Vec<AgentTurn>,
    listings: [Listing; 2],
    /// `None` without logs that record calls.
    monthly: Option<MonthlyBill>,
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

/// All that `init` finds out.
struct Findings {
    inventory: Inventory,
    /// These four are `None` without logs.
    usage: Option<UsageReport>,
    unused: Option<UnusedReview>,
    traffic: Option<Traffic>,
    bill: Option<MonthlyBill>,
    without_cases: Vec<String>,
}

impl Findings {
    fn read(args: &InitArgs, settings: &Settings) -> Result<Self> {
        let library = args.skills.library(settings)?;
        let inventory = Inventory::around(library.installed.clone(), settings);
        for problem in &inventory.unreadable {
            out::warn(problem);
        }
        let history = args.logs.read(settings, KeptText::Counts)?;
        if inventory.agents.is_empty() && inventory.memory.is_empty() && history.files.is_empty() {
            library.require_any()?;
        }
        for hint in library.unread() {
            out::warn(hint);
        }
        let mut findings = Self {
            inventory,
            usage: None,
            unused: None,
            traffic: monthly::traffic(&history, &library, settings)?,
            bill: None,
            without_cases: without_cases(&library, settings)?,
        };
        if let Some(traffic) = &findings.traffic {
            let memory = &findings.inventory.loaded;
            findings.bill = Some(MonthlyBill::of(traffic, &library, memory));
        }
        if !history.sessions.is_empty() {
            usage::remember(&history);
            let usage = UsageReport::of(&history, &library);
            match unused(&library, &usage, &history, settings) {
                Ok(review) => findings.unused = Some(review),
                Err(error) => out::warn(format!("{error:#}")),
            }
            findings.usage = Some(usage);
        }
        Ok(findings)
    }

    /// What is free comes before what costs money.
    fn next_command(&self) -> &'static str {
        let has_skills = !self.inventory.library.skills.is_empty();
        if self.unused.iter().any(|it| it.going().next().is_some()) {
            "skillsift tidy --unused"
        } else if !has_skills && self.usage.is_some() {
            "skillsift mine --draft"
        } else if !has_skills {
            "skillsift lint"
        } else if self.without_cases.is_empty() {
            "skillsift run --dry-run"
        } else {
            "skillsift run --draft --dry-run"
        }
    }

    fn into_json(self, proposals: SubmittedProposals) -> InitJson {
        let next = self.next_command();
        let inventory = self.inventory;
        InitJson {
            found: FoundCounts {
                skills: inventory.library.skills.len(),
                agents: inventory.agents.len(),
                memory: inventory.memory.len(),
                sessions: self.usage.as_ref().map_or(0, |usage| usage.sessions),
            },
            chars_per_turn: inventory.weight(),
            by_agent: inventory.turns(),
            listings: inventory.library.lists.today(),
            monthly: self.bill,
            never_used: self.usage.map(|usage| usage.never_used),
            without_cases: self.without_cases,
            proposals,
            next,
        }
    }
}

pub fn run(args: InitArgs, settings: &Settings) -> Result<Exit> {
    if args.example {
        return example(settings);
    }
    let findings = Findings::read(&args, settings)?;
    let exists = settings.has_workspace_file();
    // A settings file there would claim every project below it.
    let is_home = library::is_home(settings);
    let mut proposals = Vec::new();
    if !exists && !is_home {
        let library = &findings.inventory.library;
        let proposal = init::workspace(settings, library, &args.skills.dirs, &args.logs.paths)?;
        proposals.push(proposal);
    }
    let queued = args.apply.submit(settings, proposals)?;
    if settings.json {
        out::json(&findings.into_json(queued))?;
        return Ok(Exit::Done);
    }
    print::findings(&findings);
    if exists {
        out::say("This is a workspace already.");
    } else if is_home {
        out::say(
            "This is your home folder. Make another for cases and results, and run `skillsift init` there.",
        );
    } else {
        queued.print();
    }
    let when = if queued.waits() { "After that" } else { "Next" };
    out::say(format!("{when}: {}", findings.next_command()));
    Ok(Exit::Done)
}

fn without_cases(library: &LibraryWithArchive, settings: &Settings) -> Result<Vec<String>> {
    let index = EvalsFlag::default().index(settings)?;
    let mut ids = Vec::new();
    for skill in &library.skills {
        let suite = index.load(skill.case_owner());
        if suite.is_ok_and(|suite| suite.is_empty()) {
            ids.push(skill.id.clone());
        }
    }
    Ok(ids)
}

/// What `tidy --unused` would find.
fn unused(
    library: &LibraryWithArchive,
    usage: &UsageReport,
    history: &History,
    settings: &Settings,
) -> Result<UnusedReview> {
    let last = LastReview::read(settings)?;
    let inputs = TidyInputs {
        library,
        pins: &Pins::read(settings)?,
        cases: &proposing::cases(&EvalsFlag::default(), settings)?,
        queue: &proposing::queue(settings)?,
        usage,
        last: last.as_ref(),
    };
    let verdicts = VerdictIndex::read(&ResultsFlag::default().dir(settings)?, out::warn);
    let limits = AgeLimits::load(settings, None, None)?;
    UnusedReview::of(&inputs, history, &verdicts, limits, settings)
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
