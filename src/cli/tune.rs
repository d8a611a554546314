//! `skillsift tune`: looks for a description that triggers better.

use std::rc::Rc;

use anyhow::{Result, ensure};
use clap::value_parser;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::common::{ConfinementFlags, EvalsFlag, ResultsFlag, SkillsFlag, resuming};
use super::paid::{self, ModelFlags};
use super::proposing::{ApplyFlag, SubmittedProposals};
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::record::{Spent, Trial};
use crate::base::text::terminal::BARS;
use crate::eval::{Session, TrialOptions};
use crate::report::grid::Grid;
use crate::upkeep::lint::SizeCaps;
use crate::upkeep::propose::tune::{
    MAX_TURNS, RivalFinder, TriggerScore, TuneFinding, TuneResult, Tuning,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  skillsift tune any-writing --model anthropic/claude-opus-5-5 --dry-run
  skillsift tune any-writing --model anthropic/claude-opus-5-5 --budget 5")]
pub struct TuneArgs {
    /// The skill whose description to tune
    #[arg(value_name = "SKILL")]
    name: String,
    /// How many requests to keep from the rewriting, to test it on
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = value_parser!(u8).range(10..=100))]
    held_out: u8,
    /// How often each description is tried on each request
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = value_parser!(u8).range(1..=20))]
    tries: u8,
    /// How many trials run at once [default: 8]
    #[arg(long, short, value_name = "N")]
    jobs: Option<usize>,
    /// Reuse no earlier prompt or trial
    #[arg(long)]
    fresh: bool,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    evals: EvalsFlag,
    #[command(flatten)]
    results: ResultsFlag,
    #[command(flatten)]
    apply: ApplyFlag,
    #[command(flatten)]
    confinement: ConfinementFlags,
    #[command(flatten)]
    paid: ModelFlags,
}

#[derive(Serialize)]
struct TuneJson<'a> {
    #[serde(flatten)]
    result: TuneResult,
    skill: &'a str,
    model: String,
    proposals: SubmittedProposals,
    spent: Spent,
}

pub fn run(args: TuneArgs, settings: &Settings) -> Result<Exit> {
    let library = args.skills.library(settings)?;
    let skill = library.require(&args.name)?;
    let id = &skill.id;
    ensure!(
        skill.plugin.is_none(),
        "{id} belongs to a plugin and is read-only; copy it to your own skills to tune it"
    );
    ensure!(
        skill.is_listed(),
        "{id} is manual-only or has `paths:`, so no description can make it load"
    );
    let jobs = settings.values.jobs.get(args.jobs)?.unwrap_or(8);
    ensure!(jobs > 0, "--jobs must be 1 or more");
    let index = args.evals.index(settings)?;
    let results = args.results.dir(settings)?;
    let finder = RivalFinder::new(&library, &index, &results);
    let suite = finder.suite_of(skill)?;
    let required = suite
        .requires
        .iter()
        .map(|name| Ok(Rc::new(library.require(name)?.bundle()?)));
    let tuning = Tuning {
        bundle: Rc::new(skill.bundle()?),
        repos: args.confinement.repos(settings)?,
        suite: &suite,
        required: required.collect::<Result<_>>()?,
        rivals: finder.rivals_of(skill, &suite.requires)?,
        cap: SizeCaps::load(settings)?.description_of(skill, settings),
        held_out: args.held_out.into(),
        tries: args.tries.into(),
    };
    tuning.check()?;

    let paying = args.paid.resolve(settings)?;
    let fresh = settings.values.fresh.is_on(args.fresh)?;
    let policy = args.confinement.policy(settings)?;
    let options = TrialOptions {
        jobs,
        max_turns: MAX_TURNS,
        max_turns_given: true,
        fresh,
        keep_temp: false,
        policy,
        loads_only: true,
        review: false,
    };
    let session = Session::new(paying, None, options)?;
    let paying = &session.model;
    let work = tuning.estimate(&session.estimator)?;
    if paying.dry_run {
        paying.agree(settings, work, &[])?;
        return Ok(Exit::Done);
    }
    let mut cases = Vec::from_iter(suite.should_trigger.iter().chain(&suite.should_not_trigger));
    for rival in &tuning.rivals {
        cases.extend(&rival.suite.should_trigger);
    }
    let session = session.open(&cases, false)?;
    paying.agree(settings, work, &tuning.questions())?;

    let style = ProgressStyle::with_template("{spinner} {pos} trials, spent {msg}")?;
    let bar = BARS.add(ProgressBar::no_length().with_style(style));
    let tick = |trial: &Trial| {
        bar.set_message(paying.wallet.spent().dollars());
        if trial.answer().is_some() {
            bar.inc(1);
        }
    };
    let tuned = paid::until_interrupted(async { Ok(tuning.run(&session, &tick).await?) });
    bar.finish_and_clear();
    paying.note_spent();
    let tuned = tuned.inspect_err(|_| {
        out::note(format!(
            "What is finished is cached, and {} goes on from there.",
            resuming(fresh)
        ))
    })?;

    if tuned
        .descriptions
        .iter()
        .all(|tried| tried.tuning.triggers + tried.tuning.misfires == 0)
    {
        out::warn(
            "the skill never loaded under any description; the endpoint may be dropping tools, or the model may not use them",
        );
    }
    let model = paying.model()?.to_string();
    let mut proposals = tuning.propose(&tuned, &model)?;
    // Both replace the same line, so only one can be applied.
    if settings.values.apply.is_on(args.apply.apply)? {
        proposals.truncate(1);
    }
    let queued = args.apply.submit(settings, proposals)?;
    if settings.json {
        out::json(&TuneJson {
            result: tuned,
            skill: id,
            model,
            proposals: queued,
            spent: paying.wallet.spent(),
        })?;
    } else {
        print(&tuned);
        queued.print();
    }
    Ok(Exit::Done)
}

fn print(tuned: &TuneResult) {
    let name = |at: usize| {
        if at == 0 {
            "today".to_owned()
        } else {
            format!("new {at}")
        }
    };
    let counts = |score: Option<&TriggerScore>| {
        score.map_or(["-".to_owned(), "-".to_owned()], |it| {
            [
                format!("{}/{}", it.triggers, it.trigger_trials),
                format!("{}/{}", it.misfires, it.misfire_trials),
            ]
        })
    };
    let mut grid = Grid::new(&[
        "",
        ">CHARS",
        ">TUNING: LOADED",
        ">MISFIRES",
        ">HELD OUT: LOADED",
        ">MISFIRES",
    ]);
    for (at, tried) in tuned.descriptions.iter().enumerate() {
        out::say(format!("{}: {}", name(at), tried.description));
        grid.row(
            [
                [name(at), tried.chars.to_string()],
                counts(Some(&tried.tuning)),
                counts(tried.held_out.as_ref()),
            ]
            .concat(),
        );
    }
    out::print(format!("\n{grid}\n"));
    if !tuned.rivals.is_empty() {
        out::say(format!(
            "It was listed beside {}. Loading on a rival's request counts as a misfire.",
            tuned.rivals.join(" and ")
        ));
    }
    let chosen = name(tuned.chosen.unwrap_or(0));
    let unseen = format!(
        "{} requests that the rewriting never saw",
        tuned.held_out_requests.len()
    );
    out::say(match tuned.finding {
        TuneFinding::Better => format!("\"{chosen}\" does better on {unseen}."),
        TuneFinding::Shorter => format!("\"{chosen}\" is shorter, and does as well on {unseen}."),
        TuneFinding::NotConfirmed => {
            format!("The gain on the tuning requests did not hold on {unseen}.")
        }
        TuneFinding::NoGain => {
            "No new description did better, or as well in fewer characters.".to_owned()
        }
    });
    if let Some(shorter) = tuned.shorter.map(name) {
        out::say(format!(
            "\"{shorter}\" is shorter, and loads as often as today's with no misfire. Only one can apply."
        ));
    }
}
