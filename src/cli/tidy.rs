//! `skillsift tidy`: the weekly review, with pins and restoring.

mod print;

use std::io::IsTerminal;

use anyhow::Result;
use serde::Serialize;

use super::common::{EvalsFlag, ResultsFlag, SkillsFlag};
use super::paid::{self, ModelFlags};
use super::proposing::{self, ApplyFlag, SubmittedProposals};
use super::usage::LogsFlags;
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::record::Spent;
use crate::eval::results::VerdictIndex;
use crate::history::logs::{KeptText, LogSource};
use crate::history::usage::UsageReport;
use crate::upkeep::change::{Pins, ProposalStatus};
use crate::upkeep::propose::tidy::consolidation::{Consolidation, MergeNotice};
use crate::upkeep::propose::tidy::schedule::{self, LastReview};
use crate::upkeep::propose::tidy::{self, AgeLimits, TidyInputs, TidyReview};

const EXAMPLES: &str = "\
Examples:
  skillsift tidy
  skillsift tidy pin release-notes --apply
  skillsift tidy --if-due                   # for cron
  skillsift tidy --consolidate --dry-run";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct TidyArgs {
    #[command(subcommand)]
    action: Option<TidyCommand>,
    /// Call a skill stale after this many idle days [default: 30]
    #[arg(long, value_name = "N")]
    stale_days: Option<u32>,
    /// Propose archiving a skill after this many idle days [default: 90]
    #[arg(long, value_name = "N")]
    archive_days: Option<u32>,
    /// Do nothing unless the last review was 168 hours ago, and agents have been quiet for 2
    #[arg(long)]
    if_due: bool,
    /// Also have a model propose merging skills that overlap
    #[arg(long)]
    consolidate: bool,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    logs: LogsFlags,
    #[command(flatten)]
    evals: EvalsFlag,
    #[command(flatten)]
    results: ResultsFlag,
    #[command(flatten)]
    apply: ApplyFlag,
    #[command(flatten)]
    paid: ModelFlags,
}

#[derive(clap::Subcommand)]
enum TidyCommand {
    /// Propose that a skill is never archived
    #[command(after_help = "Example:\n  skillsift tidy pin release-notes --apply")]
    Pin(OneSkillArgs),
    /// Propose removing a pin
    #[command(after_help = "Example:\n  skillsift tidy unpin release-notes --apply")]
    Unpin(OneSkillArgs),
    /// Propose bringing an archived skill back to where it was
    #[command(after_help = "Example:\n  skillsift tidy restore release-notes --apply")]
    Restore(OneSkillArgs),
}

#[derive(clap::Args)]
struct OneSkillArgs {
    /// The skill's folder name, or its frontmatter name
    skill: String,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    apply: ApplyFlag,
}

#[derive(Serialize)]
struct TidyJson<'a> {
    #[serde(flatten)]
    review: &'a TidyReview,
    due: bool,
    proposals: SubmittedProposals,
    /// `None` without `--consolidate`.
    spent: Option<Spent>,
}

#[derive(Serialize)]
struct NotDueJson {
    due: bool,
    reason: String,
    proposals: SubmittedProposals,
}

pub fn run(args: TidyArgs, settings: &Settings) -> Result<Exit> {
    let pins = Pins::read(settings)?;
    let Some(action) = &args.action else {
        return review(&args, &pins, settings);
    };
    let (TidyCommand::Pin(one) | TidyCommand::Unpin(one) | TidyCommand::Restore(one)) = action;
    anyhow::ensure!(
        !args.paid.dry_run,
        "--dry-run is for the review; without --apply this only queues a proposal"
    );
    // These flags may stand on either side of the action.
    let skills = SkillsFlag {
        dirs: [&args.skills.dirs[..], &one.skills.dirs].concat(),
        scope: one.skills.scope.or(args.skills.scope),
    };
    let apply = ApplyFlag {
        apply: args.apply.apply || one.apply.apply,
    };
    let library = skills.library(settings)?;
    let proposal = match action {
        TidyCommand::Pin(_) => pins.pin(library.require(&one.skill)?)?,
        TidyCommand::Unpin(_) => pins.unpin(&one.skill, library.get(&one.skill))?,
        TidyCommand::Restore(_) => {
            let verdicts = VerdictIndex::read(&args.results.dir(settings)?, out::warn);
            tidy::restore(&library, &one.skill, &verdicts, settings)?
        }
    };
    apply.submit(settings, vec![proposal])?.report(settings)
}

fn review(args: &TidyArgs, pins: &Pins, settings: &Settings) -> Result<Exit> {
    let limits = AgeLimits::load(settings, args.stale_days, args.archive_days)?;
    let last = LastReview::read(settings)?;
    let activity = || {
        Ok(LogSource::new(settings, &args.logs.paths, Some(1))?
            .read(KeptText::Counts)
            .last_activity())
    };
    if args.if_due
        && let Some(why) = schedule::not_due(last.as_ref(), activity)?
    {
        if settings.json {
            out::json(&NotDueJson {
                due: false,
                reason: why,
                proposals: SubmittedProposals::default(),
            })?;
        } else if std::io::stdout().is_terminal() {
            // Cron mails whatever is printed.
            out::say(format!("No review is due: {why}."));
        }
        return Ok(Exit::Done);
    }
    let model = args
        .consolidate
        .then(|| args.paid.resolve(settings))
        .transpose()?;
    let library = args.skills.library(settings)?;
    let queue = proposing::queue(settings)?;
    library.require_any_or_archived()?;
    let usage = UsageReport::of(&args.logs.read(settings, KeptText::Counts)?, &library);
    let results = args.results.dir(settings)?;
    let inputs = TidyInputs {
        library: &library,
        pins,
        cases: &proposing::cases(&args.evals, settings)?,
        queue: &queue,
        usage: &usage,
        results: &results,
        last: last.as_ref(),
    };
    let review = TidyReview::of(&inputs, limits, settings)?;
    review.warnings.iter().for_each(out::warn);

    let mut merges = Vec::new();
    let mut exit = Exit::Done;
    if let Some(model) = &model {
        let mut merging = Consolidation::plan(
            &review,
            &inputs,
            &args.evals.index(settings)?,
            settings,
            show,
        )?;
        let prompts = merging.prompts();
        if model.dry_run || !prompts.is_empty() {
            let Some(asker) = model.asker(settings, &prompts)? else {
                return Ok(Exit::Done);
            };
            let asked = paid::until_interrupted(merging.ask(&asker));
            model.note_spent();
            merging = merging.ended(asked)?;
        }
        (merges, exit) = (
            merging.proposals,
            if merging.is_complete {
                Exit::Done
            } else {
                Exit::CutShort
            },
        );
    }
    let mut queued = SubmittedProposals::default();
    if !args.paid.dry_run {
        let queue = queue.hold()?;
        let idle = tidy::archive_idle(&review, &library).into_iter();
        let idle = idle.filter_map(|made| {
            made.inspect_err(|error| out::warn(format!("{error:#}")))
                .ok()
        });
        queued = args
            .apply
            .submit_to(&queue, settings, idle.chain(merges).collect())?;
        // Skills may have moved by now, and an error would hide which.
        if let Err(error) = LastReview::record(&library, settings) {
            out::warn(format!(
                "this review was not recorded, so the next is due at once: {error:#}"
            ));
        }
    }
    if settings.json {
        let spent = model.map(|model| model.wallet.spent());
        out::json(&TidyJson {
            review: &review,
            due: true,
            proposals: queued,
            spent,
        })?;
    } else {
        print::review(&review);
        if args.paid.dry_run {
            out::print("A dry run: nothing was queued.")
        } else {
            queued.print()
        }
        if model.is_none()
            && queued
                .0
                .iter()
                .filter(|entry| entry.status == ProposalStatus::Pending)
                .count()
                > 1
        {
            out::say(
                "To approve all that you have not rejected, repeat this command with --apply.",
            );
        }
    }
    Ok(exit)
}

fn show(notice: MergeNotice) {
    match notice {
        MergeNotice::Note(text) => out::note(text),
        MergeNotice::Warning(text) => out::warn(text),
        MergeNotice::Error(text) => out::error(text),
    }
}
