//! Gathers what the library's page shows, as the commands that own each part would.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::base::config::Settings;
use crate::base::text::Diagnostic;
use crate::cli::common::{EvalsFlag, SkillsFlag};
use crate::cli::usage::{LogsFlags, ProjectsFlag};
use crate::cli::{out, proposing};
use crate::eval::decision::{FactFinder, HoldPolicy, decide};
use crate::eval::results::VerdictIndex;
use crate::history::logs::KeptText;
use crate::history::mine::OfflineMiner;
use crate::history::usage::{RepeatThreshold, UsageReport};
use crate::report::html::{self, LibrarySurvey};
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
    sources.projects.narrow(&mut history, settings);

    let mut faults: Vec<anyhow::Error> = inventory
        .unreadable
        .iter()
        .cloned()
        .map(Into::into)
        .collect();
    let index = VerdictIndex::read(results, |fault| faults.push(fault));
    let exists = |id: &str| library.get(id).is_some() || library.is_archived(id);
    let latest = index.current_verdicts(exists);
    let trials = index.trials(&latest, &mut faults);
    let is_current = |dir| index.current().is_some_and(|run| run.dir == dir);
    let older = latest.iter().filter(|it| !is_current(it.run.dir.as_path()));
    let older_verdicts = older.count();
    if index.current().is_none() && history.files.is_empty() && sources.refs.is_none() {
        library.require_any_or_archived()?;
    }
    let dir = settings.dir(&settings.values.refs, sources.refs.as_ref())?;
    let refs = match &sources.refs {
        Some(_) => Some(Refs::load(&dir)?),
        None if refs::exists(&dir) => Refs::load(&dir)
            .map_err(|problem| faults.push(problem.into()))
            .ok(),
        None => None,
    };
    if refs.as_ref().is_some_and(|refs| !refs.faults.is_empty()) {
        faults.push(
            Diagnostic::new(&dir, "some entries or links are broken")
                .fix("run `skillsift refs check`")
                .into(),
        );
    }
    for fault in &faults {
        out::warn(format!("{fault:#}"));
    }
    faults.extend(
        library
            .broken
            .iter()
            .map(|broken| broken.problem.clone().into()),
    );

    let repeats = RepeatThreshold {
        count: settings
            .values
            .min_count
            .get(None)?
            .unwrap_or(RepeatThreshold::USUAL.count),
        sessions: settings
            .values
            .min_sessions
            .get(None)?
            .unwrap_or(RepeatThreshold::USUAL.sessions),
    };
    let mut candidates = OfflineMiner::of(&history).candidates(&library, repeats);
    let earlier = EarlierProposals::of(&queue)?;
    candidates.retain(|candidate| earlier.standing(candidate) != CandidateStanding::Settled);
    let mut proposals = queue.history()?;
    proposals.retain(|entry| entry.status == ProposalStatus::Pending && queue.is_here(entry));

    let pins = Pins::read(settings)?;
    let cases = proposing::cases(&sources.evals, settings)?;
    let finder = FactFinder::new(&library, &cases, pins.ids(&library.skills)?);
    let mut standings = finder.whole_library(index.standings(exists));
    decide(&mut standings, &library.plugins, HoldPolicy::default());
    standings.retain(|standing| !standing.facts.is_untried);
    let verdicts = standings.into_iter().map(|standing| standing.row).collect();
    let idleness = tidy::TidyInputs {
        cases: &cases,
        library: &library,
        pins: &pins,
        queue: &queue,
        usage: &usage,
        last: None,
    };
    html::library_page(&LibrarySurvey {
        name: settings
            .workspace
            .file_name()
            .map_or("this library".into(), |name| {
                name.to_string_lossy().into_owned()
            }),
        inventory: &inventory,
        budgets: inventory.budgets(&SizeCaps::load(settings)?, settings),
        current: index.current(),
        verdicts,
        older_verdicts,
        trials,
        usage: (!history.files.is_empty()).then_some(&usage),
        review: TidyReview::of(
            &idleness,
            &index,
            AgeLimits::load(settings, None, None)?,
            settings,
        )?,
        candidates,
        proposals,
        refs,
        faults: faults.iter().map(|fault| format!("{fault:#}")).collect(),
    })
}
