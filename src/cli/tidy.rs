//! `skillsift tidy`: the weekly review, with pins and restoring.

mod print;
mod unused;

use std::io::IsTerminal;

use anyhow::Result;
use serde::Serialize;

use super::common::{EvalsFlag, ResultsFlag, SkillsFlag};
use super::paid::{self, ModelFlags};
use super::proposing::{self, ApplyFlag, SubmittedProposals};
use super::usage::{self, LogsFlags};
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::record::Spent;
use crate::eval::results::VerdictIndex;
use crate::history::logs::{KeptText, LogSource};
use crate::history::usage::UsageReport;
use crate::upkeep::change::{Pins, Proposal, ProposalStatus};
use crate::upkeep::propose::tidy::consolidation::{Consolidation, MergeNotice};
use crate::upkeep::propose::tidy::schedule::{self, LastReview};
use crate::upkeep::propose::tidy::{self, AgeLimits, TidyInputs, TidyReview};

const EXAMPLES: &str = "\
Examples:
  skillsift tidy
  skillsift tidy --unused
  skillsift tidy pin release-notes --apply
  skillsift tidy --if-due                   # for cron
  skillsift tidy --consolidate --dry-run";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct TidyArgs {
    #[command(subcommand)]
    action: Option<TidyCommand>,
    /// Propose taking out, at once, the skills and plugins that no log shows in use
    #[arg(long, conflicts_with_all = ["if_due", "consolidate"])]
    unused: bool,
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
        if args.unused {
            return unused::run(&args, &pins, settings);
        }
        return review(&args, &pins, settings);
    };
    let (TidyCommand::Pin(one) | TidyCommand::Unpin(one) | TidyCommand::Restore(one)) = action;
    anyhow::ensure!(
        !args.paid.dry_run,
        "--dry-run is for the review; without --apply this only queues a proposal"
    );
    anyhow::ensure!(
        !args.unused,
        "--unused is for the whole library; to keep a skill, pin it first"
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
    if args.if_due && !is_due(args, last.as_ref(), settings)? {
        return Ok(Exit::Done);
    }
    let model = if args.consolidate {
        Some(args.paid.resolve(settings)?)
    } else {
        None
    };
    let library = args.skills.library(settings)?;
    let queue = proposing::queue(settings)?;
    library.require_any_or_archived()?;
    let history = args.logs.read(settings, KeptText::Counts)?;
    let inputs = TidyInputs {
        library: &library,
        pins,
        cases: &proposing::cases(&args.evals, settings)?,
        queue: &queue,
        usage: &UsageReport::of(&history, &library),
        last: last.as_ref(),
    };
    let verdicts = VerdictIndex::read(&args.results.dir(settings)?, |fault| {
        out::warn(format!("{fault:#}"));
    });
    let review = TidyReview::of(&inputs, &verdicts, limits, settings)?;
    for warning in &review.warnings {
        out::warn(warning);
    }

    let mut merges = Vec::new();
    let mut exit = Exit::Done;
    if let Some(model) = &model {
        let cases = args.evals.index(settings)?;
        let mut merging = Consolidation::plan(&review, &inputs, &cases, settings, show)?;
        let prompts = merging.prompts();
        if model.dry_run || !prompts.is_empty() {
            let Some(asker) = model.asker(settings, &prompts)? else {
                return Ok(Exit::Done);
            };
            let asked = paid::until_interrupted(merging.ask(&asker));
            model.note_spent();
            merging = merging.ended(asked)?;
        }
        if !merging.is_complete {
            exit = Exit::CutShort;
        }
        merges = merging.proposals;
    }
    let mut queued = SubmittedProposals::default();
    if !args.paid.dry_run {
        let queue = queue.hold()?;
        let mut proposals = without_failures(tidy::archive_idle(&review, &library));
        proposals.extend(merges);
        queued = args.apply.submit_to(&queue, settings, proposals)?;
        usage::remember(&history);
        // Skills may have moved by now, and an error would hide which.
        if let Err(error) = LastReview::record(&library, settings) {
            out::warn(format!(
                "this review was not recorded, so the next is due at once: {error:#}"
            ));
        }
    }
    if settings.json {
        out::json(&TidyJson {
            review: &review,
            due: true,
            proposals: queued,
            spent: model.map(|model| model.wallet.spent()),
        })?;
        return Ok(exit);
    }
    print::review(&review);
    print::outcome(&queued, args.paid.dry_run);
    let entries = queued.0.iter();
    let pending = entries.filter(|entry| entry.status == ProposalStatus::Pending);
    if model.is_none() && pending.count() > 1 {
        out::say("To approve all that you have not rejected, repeat this command with --apply.");
    }
    Ok(exit)
}

/// Says why, if no review is due.
fn is_due(args: &TidyArgs, last: Option<&LastReview>, settings: &Settings) -> Result<bool> {
    let last_activity = || {
        let source = LogSource::new(settings, &args.logs.paths, Some(1))?;
        Ok(source.read(KeptText::Counts).last_activity())
    };
    let Some(reason) = schedule::not_due(last, last_activity)? else {
        return Ok(true);
    };
    if settings.json {
        out::json(&NotDueJson {
            due: false,
            reason,
            proposals: SubmittedProposals::default(),
        })?;
    } else if std::io::stdout().is_terminal() {
        // Cron mails whatever is printed.
        out::say(format!("No review is due: {reason}."));
    }
    Ok(false)
}

/// One skill that cannot be archived does not hold up the others.
fn without_failures(attempts: Vec<Result<Proposal>>) -> Vec<Proposal> {
    let mut proposals = Vec::new();
    for attempt in attempts {
        match attempt {
            Ok(proposal) => proposals.push(proposal),
            Err(error) => out::warn(format!("{error:#}")),
        }
    }
    proposals
}

fn show(notice: MergeNotice) {
    match notice {
        MergeNotice::Note(text) => out::note(text),
        MergeNotice::Warning(text) => out::warn(text),
        MergeNotice::Error(text) => out::error(text),
    }
}
