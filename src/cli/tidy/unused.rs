//! `skillsift tidy --unused`: takes out what no log shows in use, which needs no trial.

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::{TidyArgs, print};
use crate::base::config::Settings;
use crate::base::text::{count, some_of};
use crate::cli::proposing::{self, SubmittedProposals};
use crate::cli::{Exit, monthly, out, usage};
use crate::eval::results::VerdictIndex;
use crate::history::logs::KeptText;
use crate::history::usage::UsageReport;
use crate::library::{AgentApp, MonthlyCost};
use crate::report::grid::Grid;
use crate::upkeep::change::Pins;
use crate::upkeep::propose::tidy::schedule::LastReview;
use crate::upkeep::propose::tidy::unused::{DAYS_NEEDED, Stay, UnusedReview};
use crate::upkeep::propose::tidy::{AgeLimits, TidyInputs, old_logs_warning};

#[derive(Serialize)]
struct UnusedJson<'a> {
    #[serde(flatten)]
    review: &'a UnusedReview,
    /// What all that goes costs today.
    monthly: Option<MonthlyCost>,
    logs_since: &'a BTreeMap<AgentApp, Timestamp>,
    proposals: &'a SubmittedProposals,
}

pub fn run(args: &TidyArgs, pins: &Pins, settings: &Settings) -> Result<Exit> {
    let limits = AgeLimits::load(settings, args.stale_days, args.archive_days)?;
    let library = args.skills.library(settings)?;
    if library.plugins.is_empty() {
        library.require_any_or_archived()?;
    }
    let history = args.logs.read(settings, KeptText::Counts)?;
    let usage = UsageReport::of(&history, &library);
    let queue = proposing::queue(settings)?;
    let last = LastReview::read(settings)?;
    let inputs = TidyInputs {
        library: &library,
        pins,
        cases: &proposing::cases(&args.evals, settings)?,
        queue: &queue,
        usage: &usage,
        last: last.as_ref(),
    };
    let verdicts = VerdictIndex::read(&args.results.dir(settings)?, out::warn);
    let review = UnusedReview::of(&inputs, &history, &verdicts, limits, settings)?;
    if let Some(warning) = old_logs_warning(&usage, limits) {
        out::warn(warning);
    }
    let traffic = monthly::traffic(&history, &library, settings)?;
    let cost = traffic.and_then(|traffic| traffic.lines(&review.weight()));

    let mut queued = SubmittedProposals::default();
    if !args.paid.dry_run {
        let queue = queue.hold()?;
        let proposal = review.proposal(&library, settings)?;
        queued = args.apply.submit_to(&queue, settings, vec![proposal])?;
        usage::remember(&history);
    }
    if settings.json {
        out::json(&UnusedJson {
            review: &review,
            monthly: cost,
            logs_since: &usage.reach.by_agent,
            proposals: &queued,
        })?;
        return Ok(Exit::Done);
    }
    print_going(&review, cost);
    print_staying(&review);
    print::reach(&usage.reach.by_agent);
    if usage.sessions > 0 {
        out::say(format!(
            "This rests on {}.",
            count(usage.sessions, "session")
        ));
    }
    out::print("");
    print::outcome(&queued, args.paid.dry_run);
    Ok(Exit::Done)
}

fn print_going(review: &UnusedReview, cost: Option<MonthlyCost>) {
    if review.unused.is_empty() {
        out::say("Each skill and plugin that was found is in use, or weighs nothing.");
    }
    if review.going().next().is_none() {
        return;
    }
    let mut grid = Grid::new(&["NOT IN USE", "=KIND", ">DAYS OF LOGS", ">CHARS/TURN"]);
    for item in review.going() {
        grid.row([
            item.name.clone(),
            item.kind.name().to_owned(),
            item.days_watched.unwrap_or_default().to_string(),
            item.chars_per_turn.to_string(),
        ]);
    }
    out::print(format!("{grid}\n"));
    let chars = review.weight().chars();
    let monthly = match cost {
        Some(cost) => format!(", or {}", monthly::in_words(cost)),
        None => String::new(),
    };
    out::say(format!(
        "Today that is {chars} characters on every turn{monthly}."
    ));
    for list in &review.lists {
        out::say(list);
    }
}

fn print_staying(review: &UnusedReview) {
    let mut by_reason = BTreeMap::<&Stay, Vec<&str>>::new();
    for item in &review.unused {
        if let Some(stay) = &item.stays {
            by_reason.entry(stay).or_default().push(&item.name);
        }
    }
    for (stay, names) in by_reason {
        let reason = match stay {
            Stay::NoLogs => "there are no logs of an agent that has them".to_owned(),
            Stay::TooSoon => {
                format!("there are under {DAYS_NEEDED} days of logs since they were installed")
            }
            Stay::UnloggedParts(parts) => {
                format!(
                    "no log shows whether you need their {}",
                    parts.join(" and ")
                )
            }
            Stay::CannotMove => "their folders hold another skill or the workspace".to_owned(),
            Stay::PointedAt => {
                "a skill, memory doc, subagent, command or setting points at them".to_owned()
            }
            Stay::Held(hold) => format!("they are held ({hold})"),
        };
        out::say(format!("These stay, since {reason}: {}.", some_of(&names)));
    }
}
