//! `skillsift mine`.

mod list;

use anyhow::Result;

use super::common::{EvalsFlag, SkillsFlag};
use super::paid::{self, ModelFlags};
use super::proposing::ApplyFlag;
use super::usage::{LogsFlags, ProjectsFlag};
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::record::TrialError;
use crate::base::text::count;
use crate::history::logs::KeptText;
use crate::history::mine::Miner;
use crate::history::usage::RepeatThreshold;
use crate::upkeep::change::ProposalQueue;
use crate::upkeep::propose::mined::{CandidateProposer, CandidateStanding, EarlierProposals};
use crate::upkeep::propose::skeleton::SkeletonTarget;

const EXAMPLES: &str = "\
Examples:
  skillsift mine --days 60
  skillsift mine --draft --limit 3
  skillsift mine --draft --model anthropic/claude-opus-5-5 --budget 1

Without --model, nothing leaves this machine.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("apply", |apply| apply.requires("draft")))]
pub struct MineArgs {
    #[command(flatten)]
    logs: LogsFlags,
    #[command(flatten)]
    projects: ProjectsFlag,
    /// How often a request must have been made [default: 3]
    #[arg(long, value_name = "N")]
    min_count: Option<usize>,
    /// In how many sessions it must have been made [default: 2]
    #[arg(long, value_name = "N")]
    min_sessions: Option<usize>,
    /// Keep only the first N candidates [default: all]
    #[arg(long, value_name = "N")]
    limit: Option<std::num::NonZeroUsize>,
    /// Also list the candidates that you rejected or approved
    #[arg(long)]
    all: bool,
    /// Propose a skill and its cases, a line of memory or a rule for each candidate
    #[arg(long)]
    draft: bool,
    #[command(flatten)]
    apply: ApplyFlag,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    evals: EvalsFlag,
    #[command(flatten)]
    paid: ModelFlags,
}

pub fn run(args: MineArgs, settings: &Settings) -> Result<Exit> {
    let repeats = RepeatThreshold {
        count: settings
            .values
            .min_count
            .get(args.min_count)?
            .unwrap_or(RepeatThreshold::USUAL.count),
        sessions: settings
            .values
            .min_sessions
            .get(args.min_sessions)?
            .unwrap_or(RepeatThreshold::USUAL.sessions),
    };
    anyhow::ensure!(
        repeats.count >= 2,
        "--min-count must be 2 or more: a request made once is not repeated"
    );
    let model = args
        .paid
        .is_asked_for()
        .then(|| args.paid.resolve(settings))
        .transpose()?;
    let target = SkeletonTarget::new(settings, &args.skills.dirs, args.evals.dir(settings)?)?;
    let library = args.skills.library(settings)?;
    let mut history = args.logs.require(settings, KeptText::Requests)?;
    args.projects.narrow(&mut history, settings);
    let earlier = EarlierProposals::of(&ProposalQueue::open(settings)?)?;
    let miner = Miner::of(&history, &library, repeats);
    let drafts = model.as_ref().map(|_| Vec::new());
    let mut proposer = CandidateProposer {
        miner,
        settings,
        earlier: &earlier,
        drafting: args.draft,
        drafts,
    };
    let settled = proposer.shortlist(args.all, args.limit.map_or(usize::MAX, usize::from));

    let mut exit = Exit::Done;
    if let Some(model) = &model {
        let Some(asker) = model.asker(settings, &proposer.prompts())? else {
            return Ok(Exit::Done);
        };
        match paid::until_interrupted(proposer.consult(&asker)) {
            Ok(0) => {}
            Ok(junk) => out::note(format!(
                "The model dropped {} as junk.",
                count(junk, "candidate")
            )),
            Err(error) => {
                out::error(format!("{error:#}"));
                let is_refused = matches!(error.downcast_ref(), Some(TrialError::Stop(_)));
                exit = if is_refused {
                    Exit::BadInput
                } else {
                    Exit::CutShort
                };
            }
        }
        model.note_spent();
    }
    let (proposals, mut errors) = proposer.proposals(&library, &target);
    let candidates = &proposer.miner.candidates;
    let is_waiting =
        |candidate| matches!(earlier.standing(candidate), CandidateStanding::Pending(_));
    let has_no_proposal = proposals.is_empty() && !candidates.iter().any(is_waiting);
    let fatal = if has_no_proposal { errors.pop() } else { None };
    for error in &errors {
        out::warn(format!("left a candidate without a proposal: {error:#}"));
    }
    if let Some(error) = fatal {
        return Err(error);
    }
    if let Some(warning) = target.displaces(&library, &proposals) {
        out::warn(warning);
    }
    let queued = args.apply.submit(settings, proposals)?;

    if settings.json {
        let candidates = candidates
            .iter()
            .map(|candidate| list::row(candidate, &earlier))
            .collect();
        out::json(&list::MineJson {
            candidates,
            requests: history.typed,
            skipped: history.skipped,
            settled,
            proposals: queued,
            spent: model.map(|model| model.wallet.spent()),
        })?;
        return Ok(exit);
    }
    list::print(candidates, &earlier, repeats, history.typed);
    if settled > 0 {
        out::say(format!(
            "Left out {} that you rejected or approved; see --all.",
            count(settled, "candidate")
        ));
    }
    if args.draft {
        out::print("");
        queued.print();
    } else if candidates
        .iter()
        .any(|candidate| earlier.standing(candidate) == CandidateStanding::New)
    {
        out::say("\nAdd --draft to get a proposal for each.");
    }
    Ok(exit)
}
