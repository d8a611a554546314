//! `skillsift run`.

mod args;
mod logs;
mod progress;
mod routing;

use std::path::PathBuf;

use anyhow::Result;
use serde::Serialize;

use super::common::{ResultsFlag, resuming};
use super::proposing::SubmittedProposals;
use super::{Exit, out, paid, proposing};
use crate::base::config::Settings;
use crate::base::record::{Comparison, RunSummary};
use crate::base::text::shown;
use crate::eval::estimate::{Prospect, RunEstimate};
use crate::eval::results::StoredRun;
use crate::eval::{FinishedRun, Run, RunSources, RunSpec, RunStatus};
use crate::library::LibraryWithArchive;
use crate::report::html::{RUN_PAGE, write_run};
use crate::report::{self, PlaceFlags, table};
use crate::upkeep::change::Pins;
use crate::upkeep::propose::drafts;
use logs::LoggedUse;
use progress::RunProgress;

pub use args::RunArgs;

#[derive(Serialize)]
struct RunJson<'a> {
    #[serde(flatten)]
    summary: &'a RunSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a String>,
    /// The drafted cases.
    proposals: &'a SubmittedProposals,
}

#[derive(Serialize)]
struct DryRunJson<'a> {
    #[serde(flatten)]
    estimate: &'a RunEstimate,
    #[serde(flatten)]
    prospect: &'a Prospect,
}

pub fn run(args: RunArgs, settings: &Settings) -> Result<Exit> {
    let options = args.resolve(settings)?;
    let model = args.paid.resolve(settings)?;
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
        sources,
        names: args.names,
        unused: logged.unused,
        monthly: logged.monthly,
        baseline_name,
        options,
        results,
    })?;
    let session = run.session(model)?;
    let model = &session.model;
    let RunSpec {
        options, results, ..
    } = &run.spec;
    for warning in run.warnings() {
        out::warn(warning);
    }
    let estimate = run.estimate(&session)?;
    let prospect = run.prospect(&estimate, model.wallet.budget());
    let notes = report::estimate::notes(&estimate, &prospect);
    if model.dry_run {
        show_estimate(&estimate, &prospect, &notes, settings.json)?;
        return Ok(Exit::Done);
    }
    if !estimate.is_cached() {
        out::note(format!(
            "Estimate for {}: {}.",
            model.model()?,
            report::estimate::brief(&estimate)
        ));
        for note in &notes {
            out::note(note);
        }
    }

    let finished = paid::block_on(run.execute(
        &session,
        &estimate,
        &mut RunProgress::new(model, estimate.subscription),
    ))?;
    let finished = finished.inspect_err(|_| model.note_spent())?;
    for dir in &finished.kept {
        out::note(format!("Kept {}", dir.display()));
    }
    let earlier = StoredRun::before(results, &finished.stored.summary);
    if let Err(error) = write_run(&finished.stored, earlier.as_ref()) {
        out::warn(format!("{error:#}"));
    }
    let proposals = propose_drafts(&run, &finished, settings).unwrap_or_else(|error| {
        out::warn(format!(
            "the drafts are cached, and could not be queued: {error:#}"
        ));
        SubmittedProposals::default()
    });
    show(
        &finished,
        &proposals,
        earlier.as_ref(),
        &places,
        options.trials.fresh,
        settings.json,
    )?;
    let find = |id: &str| run.spec.sources.snapshot.skill(id);
    if !settings.json
        && let Some(text) = report::trim::pointer(&finished.stored.summary, &places, find)
    {
        out::say(format!("\n{text}"));
    }
    if !settings.json
        && let Some(text) = table::next_command(&finished.stored.summary, &places)
    {
        out::say(format!("\n{text}"));
    }
    Ok(match finished.status {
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
        archived,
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
    let mut sources = RunSources::library(
        settings,
        library,
        if args.no_archived {
            Vec::new()
        } else {
            archived
        },
        &evals,
    );

    sources.pinned = Pins::read(settings)?.among(&sources.snapshot.library.skills);
    Ok(sources)
}

fn place_flags(args: &RunArgs, results: &ResultsFlag) -> PlaceFlags {
    let words = |flag: &str, dirs: &[PathBuf]| {
        dirs.iter()
            .flat_map(|dir| [flag.to_owned(), shown(dir)])
            .collect()
    };
    PlaceFlags {
        skills: args.skills.words(),
        evals: words("--evals", args.evals.evals.as_slice()),
        results: words("--results", results.results.as_slice()),
    }
}

fn show_estimate(
    estimate: &RunEstimate,
    prospect: &Prospect,
    notes: &[String],
    as_json: bool,
) -> Result<()> {
    if as_json {
        for note in notes {
            out::note(note);
        }
        return out::json(&DryRunJson { estimate, prospect });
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
    finished: &FinishedRun,
    settings: &Settings,
) -> Result<SubmittedProposals> {
    // Among a skill's cases, requests without checks would only put its verdict out of date.
    if run.spec.sources.is_routing() {
        return Ok(SubmittedProposals::default());
    }
    let mut ids = run.waiting_drafts();
    if !finished.drafts.is_empty() {
        let model = &finished.stored.summary.model;
        ids.extend(drafts::add(
            proposing::queue(settings)?,
            &finished.drafts,
            model,
        )?);
    }
    drafts::still_waiting(&proposing::queue(settings)?, &ids).map(SubmittedProposals)
}

fn show(
    finished: &FinishedRun,
    proposals: &SubmittedProposals,
    earlier: Option<&StoredRun>,
    places: &PlaceFlags,
    fresh: bool,
    as_json: bool,
) -> Result<()> {
    let summary = &finished.stored.summary;
    let is_fault = finished.is_fault;
    if as_json {
        out::json(&RunJson {
            summary,
            proposals,
            error: if is_fault {
                summary.stopped.as_ref()
            } else {
                None
            },
        })?;
    } else if finished.status != RunStatus::Refused && summary.comparison == Comparison::Routing {
        routing::print(summary, places);
    } else if finished.status != RunStatus::Refused {
        out::print(table::verdicts(summary));
        for paragraph in table::notes(summary, places) {
            out::say(format!("\n{paragraph}"));
        }
        if !proposals.0.is_empty() {
            let ids: Vec<_> = proposals
                .0
                .iter()
                .map(|entry| entry.id.to_string())
                .collect();
            out::say(format!(
                "The drafted cases wait as proposals ({}). Read them with `skillsift pending ID`; approving them costs \
                 no new trial.",
                ids.join(", ")
            ));
        }
        out::print(format!("Answers and checks:\n  {}/{RUN_PAGE}", summary.run));
        if let Some(earlier) = earlier {
            out::say(format!(
                "To see what changed since {}:",
                earlier.summary.model
            ));
            let [before, after] = [shown(&earlier.dir), summary.run.clone()]
                .map(|dir| shlex::try_quote(&dir).unwrap_or_default().into_owned());
            out::print(format!(
                "  skillsift compare \\\n    {before} \\\n    {after}"
            ));
        }
    }
    for warning in &summary.warnings {
        out::warn(warning);
    }
    let again = resuming(fresh);
    match &summary.stopped {
        Some(why) if is_fault => out::error(format!(
            "{why}\nThe run stopped. Once that is fixed, {again} resumes it."
        )),
        Some(why) => out::warn(format!("the run was cut short: {why}; {again} resumes it.")),
        None if fresh && summary.errors_left_a_question() => {
            out::note(format!("To repeat only what failed, give {again}."))
        }
        None => {}
    }
    Ok(())
}
