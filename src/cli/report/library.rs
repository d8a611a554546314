//! Gathers what the library's page shows, as the commands that own each part would.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::config::Settings;
use crate::base::record::SkillVerdict;
use crate::base::text::Diagnostic;
use crate::cli::common::{EvalsFlag, SkillsFlag};
use crate::cli::usage::{LogsFlags, ProjectsFlag};
use crate::cli::{monthly, out, proposing};
use crate::eval::decision::{FactFinder, HoldPolicy, decide};
use crate::eval::results::{RoutingRuns, StoredRun, VerdictIndex};
use crate::history::logs::KeptText;
use crate::history::mine::OfflineMiner;
use crate::history::usage::{MonthlyBill, RepeatThreshold, Traffic, UsageReport};
use crate::library::Library;
use crate::report::html::{self, LibrarySurvey, MonthlyChange, SetupRuns, TestSpending};
use crate::upkeep::change::{Pins, ProposalStatus};
use crate::upkeep::lint::{Inventory, SizeCaps};
use crate::upkeep::propose::mined::{CandidateStanding, EarlierProposals};
use crate::upkeep::propose::tidy::{self, AgeLimits, TidyReview};
use crate::upkeep::refs::{self, Refs};

/// Where the library's page looks. A run's page needs none of it.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct ReportSources {
    #[command(flatten)]
    pub skills: SkillsFlag,
    #[command(flatten)]
    pub logs: LogsFlags,
    #[command(flatten)]
    pub evals: EvalsFlag,
    #[command(flatten)]
    pub projects: ProjectsFlag,
    /// The folder of references [default: refs]
    #[arg(long, value_name = "DIR")]
    pub refs: Option<PathBuf>,
}

pub fn page(sources: &ReportSources, results: &Path, settings: &Settings) -> Result<String> {
    let library = sources.skills.library(settings)?;
    let queue = proposing::queue(settings)?;
    let inventory = Inventory::around(library.installed.clone(), settings);
    let mut history = sources.logs.read(settings, KeptText::Requests)?;
    let usage = UsageReport::of(&history, &library);
    let traffic = monthly::traffic(&history, &library, settings)?;
    sources.projects.narrow(&mut history, settings);
    let has_logs = !history.files.is_empty();

    let mut faults = Vec::<anyhow::Error>::new();
    for problem in &inventory.unreadable {
        faults.push(problem.clone().into());
    }
    let index = VerdictIndex::read(results, |fault| faults.push(fault));
    // The index has told of the runs that cannot be read.
    let runs: Vec<_> = StoredRun::all(results).flatten().collect();
    let exists = |id: &str| library.get(id).is_some() || library.is_archived(id);
    let latest = index.current_verdicts(exists);
    let trials = index.trials(&latest, &mut faults);
    let deciding = index.deciding();
    let is_current = |dir| deciding.iter().any(|run| run.dir == dir);
    let older = latest.iter().filter(|it| !is_current(it.run.dir.as_path()));
    let older_verdicts = older.count();
    if index.current().is_none() && !has_logs && sources.refs.is_none() {
        library.require_any_or_archived()?;
    }
    let refs = read_refs(sources, settings, &mut faults)?;
    for fault in &faults {
        out::warn(format!("{fault:#}"));
    }
    for broken in &library.broken {
        faults.push(broken.problem.clone().into());
    }

    let repeats = RepeatThreshold::load(settings, None, None)?;
    let mut candidates = OfflineMiner::of(&history).candidates(&library, repeats);
    let earlier = EarlierProposals::of(&queue, &history)?;
    candidates.retain(|candidate| earlier.standing(candidate) != CandidateStanding::Settled);
    let mut proposals = queue.history()?;
    proposals.retain(|entry| entry.status == ProposalStatus::Pending && queue.is_here(entry));

    let pins = Pins::read(settings)?;
    let cases = proposing::cases(&sources.evals, settings)?;
    let pinned = pins.ids(&library.skills)?;
    let finder = FactFinder::new(&library, &cases, pinned, usage.busy_plugins(&library));
    let mut standings = finder.whole_library(index.standings(exists));
    decide(&mut standings, &library.plugins, HoldPolicy::default());
    standings.retain(|standing| !standing.facts.is_untried);
    let verdicts: Vec<_> = standings.into_iter().map(|standing| standing.row).collect();
    let monthly =
        traffic.and_then(|traffic| monthly_change(&traffic, &library, &inventory, &verdicts));

    let idleness = tidy::TidyInputs {
        cases: &cases,
        library: &library,
        pins: &pins,
        queue: &queue,
        usage: &usage,
        last: None,
    };
    let limits = AgeLimits::load(settings, None, None)?;
    let name = match settings.workspace.file_name() {
        Some(name) => name.to_string_lossy().into_owned(),
        None => "this library".to_owned(),
    };
    html::library_page(&LibrarySurvey {
        name,
        library: &library,
        inventory: &inventory,
        budgets: inventory.budgets(&SizeCaps::load(settings)?, settings),
        current: index.current(),
        last_joint_run: index.last_joint_run(),
        verdicts,
        older_verdicts,
        trials,
        spending: TestSpending::of(&runs),
        routing: RoutingRuns::among(runs.iter().cloned()),
        setups: SetupRuns::all(runs),
        monthly,
        usage: has_logs.then_some(&usage),
        review: TidyReview::of(&idleness, &index, limits, settings)?,
        candidates,
        proposals,
        refs,
        faults: faults.iter().map(|fault| format!("{fault:#}")).collect(),
    })
}

/// `None` if no logged call carried any of the library.
fn monthly_change(
    traffic: &Traffic,
    library: &Library,
    inventory: &Inventory,
    verdicts: &[SkillVerdict],
) -> Option<MonthlyChange> {
    let bill = MonthlyBill::of(traffic, library, &inventory.loaded);
    if bill.items.is_empty() {
        return None;
    }
    let going = verdicts.iter().filter(|row| row.is_told_to_go());
    let going: Vec<_> = going.map(|row| row.skill.as_str()).collect();
    let after = if going.is_empty() {
        None
    } else {
        Some(bill.total_without(&going, traffic, library))
    };
    Some(MonthlyChange {
        before: bill.total(),
        after,
        basis: monthly::basis(&bill),
    })
}

/// A folder that was asked for must load. The usual one may be absent, or be among the `faults`.
fn read_refs(
    sources: &ReportSources,
    settings: &Settings,
    faults: &mut Vec<anyhow::Error>,
) -> Result<Option<Refs>> {
    let was_asked_for = sources.refs.is_some();
    let dir = settings.dir(&settings.values.refs, sources.refs.as_ref())?;
    if !was_asked_for && !refs::exists(&dir) {
        return Ok(None);
    }
    let refs = match Refs::load(&dir) {
        Ok(refs) => refs,
        Err(problem) if was_asked_for => return Err(problem.into()),
        Err(problem) => {
            faults.push(problem.into());
            return Ok(None);
        }
    };
    if !refs.faults.is_empty() {
        let problem = Diagnostic::new(&dir, "some entries or links are broken");
        faults.push(problem.fix("run `skillsift refs check`").into());
    }
    Ok(Some(refs))
}
