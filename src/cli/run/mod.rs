//! `skillsift run`.

mod args;
mod logs;
mod outcome;
mod progress;
mod routing;

use anyhow::Result;
use serde::Serialize;

use super::common::ResultsFlag;
use super::proposing::SubmittedProposals;
use super::{Exit, out, paid, proposing};
use crate::base::config::Settings;
use crate::eval::estimate::{JointEstimate, Prospect, RunEstimate};
use crate::eval::results::StoredRun;
use crate::eval::{FinishedRun, Run, RunSources, RunSpec, RunStatus};
use crate::library::LibraryWithArchive;
use crate::report::html::write_run;
use crate::report::{self, PlaceFlags};
use crate::upkeep::change::Pins;
use crate::upkeep::propose::drafts;
use crate::upkeep::propose::tidy::taken_out::TakenOut;
use logs::LoggedUse;
use outcome::Outcome;
use progress::RunProgress;

pub use args::RunArgs;

#[derive(Serialize)]
struct DryRunJson<'a> {
    #[serde(flatten)]
    estimate: &'a RunEstimate,
    #[serde(flatten)]
    prospect: &'a Prospect,
    /// With several models, each one's own estimate.
    #[serde(skip_serializing_if = "is_one")]
    runs: &'a [RunEstimate],
}

fn is_one(runs: &[RunEstimate]) -> bool {
    runs.len() == 1
}

pub fn run(args: RunArgs, settings: &Settings) -> Result<Exit> {
    let options = args.resolve(settings)?;
    let lineup = args.paid.lineup(options.judge.as_ref(), settings)?;
    let baseline_name = match (&args.proposal, &args.baseline_skills) {
        (Some(id), _) => format!("before proposal {id}"),
        (_, Some(dir)) => dir.display().to_string(),
        _ => args
            .baseline_ref
            .clone()
            .unwrap_or_else(|| options.baseline.name.clone()),
    };
    let mut sources = sources(&args, settings)?;
    // A proposal is measured on the case files as it would leave them.
    if args.proposal.is_none() {
        let queue = proposing::queue(settings)?;
        for warning in drafts::passed_over(&queue)? {
            out::warn(warning);
        }
        sources.index = proposing::cases(&args.evals, settings)?;
    }
    let results_flag = args.routing.results(&args.results, settings)?;
    let results = results_flag.dir(settings)?;
    let logged = LoggedUse::read(&args, &sources, settings)?;
    let places = place_flags(&args, &results_flag);
    let run = Run::prepare(RunSpec {
        monthly: logged.monthly_costs(&sources.snapshot.library),
        sources,
        names: args.names,
        unused: logged.unused.clone(),
        busy_plugins: logged.busy_plugins.clone(),
        baseline_name,
        options,
        results,
    })?;
    let sessions = run.sessions(lineup)?;
    let first = &sessions[0].model;
    for warning in run.warnings() {
        out::warn(warning);
    }
    let estimate = run.estimate(&sessions)?;
    let total = &estimate.total;
    let prospect = run.prospect(total, first.wallet.budget(), |leaving| {
        logged.monthly_saving(leaving, &run.spec.sources.snapshot.library)
    });
    let mut notes = report::estimate::by_model(&estimate);
    notes.extend(report::estimate::notes(total, &prospect));
    if first.dry_run {
        show_estimate(&estimate, &prospect, &notes, settings.json)?;
        return Ok(Exit::Done);
    }
    if !total.is_cached() {
        out::note(format!(
            "Estimate for {}: {}.",
            total.model.as_deref().unwrap_or_default(),
            report::estimate::brief(total)
        ));
        for note in &notes {
            out::note(note);
        }
    }

    let finished = paid::block_on(run.execute(
        &sessions,
        &estimate,
        &mut RunProgress::new(first, total.subscription),
    ))?;
    let runs = finished.inspect_err(|_| {
        for session in &sessions {
            session.model.note_spent();
        }
    })?;
    for finished in &runs {
        for dir in &finished.kept {
            out::note(format!("Kept {}", dir.display()));
        }
        let earlier = StoredRun::before(&run.spec.results, &finished.stored.summary);
        if let Err(error) = write_run(&finished.stored, earlier.as_ref()) {
            out::warn(format!("{error:#}"));
        }
    }
    let proposals = propose_drafts(&run, &runs, settings).unwrap_or_else(|error| {
        out::warn(format!(
            "the drafts are cached, and could not be queued: {error:#}"
        ));
        SubmittedProposals::default()
    });
    let outcome = Outcome {
        spec: &run.spec,
        runs: &runs,
        proposals: &proposals,
        places: &places,
    };
    outcome.show(settings.json)?;
    let statuses = runs.iter().map(|finished| finished.status);
    Ok(match statuses.fold(runs[0].status, RunStatus::and) {
        RunStatus::Done => Exit::Done,
        RunStatus::FailedGate => Exit::Findings,
        RunStatus::Refused => Exit::BadInput,
        RunStatus::Unfinished => Exit::CutShort,
    })
}

fn sources(args: &RunArgs, settings: &Settings) -> Result<RunSources> {
    let evals = args.evals.dir(settings)?;
    let LibraryWithArchive {
        installed: library,
        mut archived,
        ..
    } = args.skills.library(settings)?;
    if let Some(id) = &args.proposal {
        return RunSources::proposal(
            settings,
            library,
            &proposing::queue(settings)?.preview(id)?,
            id,
            &evals,
        );
    }
    if args.routing.is_on {
        library.require_any()?;
        let logged = args
            .routing
            .logged_requests(&args.logs, &library, settings)?;
        return Ok(RunSources::routing(settings, library, logged, &evals));
    }
    if let Some(name) = &args.baseline_ref {
        return RunSources::against_ref(settings, library, name, &evals, &args.names);
    }
    if let Some(copy) = &args.baseline_skills {
        library.require_any()?;
        return RunSources::against_copy(settings, library, copy, &evals);
    }
    if args.no_archived {
        archived.clear();
    } else if args.names.is_empty() && !args.unused {
        // A skill that never loads needs no trial, and no verdict should bring it back.
        let taken_out = TakenOut::read(&proposing::queue(settings)?)?;
        archived.retain(|skill| !taken_out.has(skill, &library));
    }
    let mut sources = RunSources::library(settings, library, archived, &evals);
    sources.pinned = Pins::read(settings)?.among(&sources.snapshot.library.skills);
    Ok(sources)
}

fn place_flags(args: &RunArgs, results: &ResultsFlag) -> PlaceFlags {
    PlaceFlags {
        skills: args.skills.words(),
        evals: args.evals.words(),
        results: results.words(),
    }
}

fn show_estimate(
    joint: &JointEstimate,
    prospect: &Prospect,
    notes: &[String],
    as_json: bool,
) -> Result<()> {
    let estimate = &joint.total;
    if as_json {
        for note in notes {
            out::note(note);
        }
        return out::json(&DryRunJson {
            estimate,
            prospect,
            runs: &joint.each,
        });
    }
    out::print(report::estimate::skills(estimate));
    for line in report::estimate::left_out(estimate) {
        out::say(format!("\n{line}"));
    }
    out::print(format!("\n{}\n", report::estimate::totals(estimate)));
    for note in notes {
        out::say(note);
    }
    out::say("This was a dry run: no model was called.");
    Ok(())
}

/// Queues the new drafts, and gives all that the verdicts rest on.
fn propose_drafts(
    run: &Run,
    runs: &[FinishedRun],
    settings: &Settings,
) -> Result<SubmittedProposals> {
    // Among a skill's cases, requests without checks would only put its verdict out of date.
    if run.spec.sources.is_routing() {
        return Ok(SubmittedProposals::default());
    }
    let mut ids = run.waiting_drafts();
    for finished in runs.iter().filter(|it| !it.drafts.is_empty()) {
        let model = &finished.stored.summary.model;
        ids.extend(drafts::add(
            proposing::queue(settings)?,
            &finished.drafts,
            model,
        )?);
    }
    drafts::still_waiting(&proposing::queue(settings)?, &ids).map(SubmittedProposals)
}
