//! `skillsift mine`.

mod list;
mod model;

use anyhow::{Result, ensure};

use super::common::{EvalsFlag, SkillsFlag};
use super::paid::{ModelFlags, ModelSettings};
use super::proposing::{ApplyFlag, SubmittedProposals};
use super::usage::{LogsFlags, ProjectsFlag};
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::record::TrialError;
use crate::base::text::count;
use crate::history::logs::{History, KeptText};
use crate::history::mine::{Candidate, OfflineMiner};
use crate::history::usage::RepeatThreshold;
use crate::upkeep::change::{Proposal, ProposalQueue};
use crate::upkeep::propose::mined::{self, CandidateStanding, EarlierProposals, MiningPlaces};
use crate::upkeep::propose::skeleton::SkeletonTarget;

const EXAMPLES: &str = "\
Examples:
  skillsift mine --days 60
  skillsift mine --model anthropic/claude-opus-5-5 --budget 1
  skillsift mine --draft --limit 3 --model anthropic/claude-opus-5-5 --budget 2

With --model, the model reads your requests, masked and shortened, and finds needs that share no
word. Without it, nothing leaves this machine.";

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
    /// Ask the model again, and reuse none of its earlier replies
    #[arg(long, requires = "model")]
    fresh: bool,
    #[command(flatten)]
    apply: ApplyFlag,
    #[command(flatten)]
    skills: SkillsFlag,
    #[command(flatten)]
    evals: EvalsFlag,
    #[command(flatten)]
    paid: ModelFlags,
}

impl MineArgs {
    fn repeats(&self, settings: &Settings) -> Result<RepeatThreshold> {
        let repeats = RepeatThreshold::load(settings, self.min_count, self.min_sessions)?;
        ensure!(
            repeats.count >= 2,
            "--min-count must be 2 or more: a request made once is not repeated"
        );
        Ok(repeats)
    }

    fn model(&self, settings: &Settings) -> Result<Option<ModelSettings>> {
        if !self.paid.is_asked_for() {
            return Ok(None);
        }
        self.paid.resolve_for_logs(settings).map(Some)
    }
}

/// All that the command has read.
struct Mining<'a> {
    args: &'a MineArgs,
    history: &'a History,
    places: MiningPlaces<'a>,
    earlier: EarlierProposals<'a>,
    repeats: RepeatThreshold,
}

/// The candidates to show.
struct Shortlist<'a> {
    candidates: Vec<Candidate<'a>>,
    /// How many were left out because a person has rejected or approved them.
    settled: usize,
}

struct Mined<'a> {
    list: Shortlist<'a>,
    /// Each proposal, or why one is lacking.
    proposals: Vec<Result<Proposal>>,
}

pub fn run(args: MineArgs, settings: &Settings) -> Result<Exit> {
    let repeats = args.repeats(settings)?;
    let model = args.model(settings)?;
    let target = SkeletonTarget::new(settings, &args.skills.dirs, args.evals.dir(settings)?)?;
    let library = args.skills.library(settings)?;
    let mut history = args.logs.require(settings, KeptText::Requests)?;
    args.projects.narrow(&mut history, settings);
    let mining = Mining {
        args: &args,
        history: &history,
        places: MiningPlaces {
            settings,
            library: &library,
            target: &target,
        },
        earlier: EarlierProposals::of(&ProposalQueue::open(settings)?, &history)?,
        repeats,
    };
    let mined = match &model {
        Some(model) => mining.with_model(model)?,
        None => Some(mining.offline()),
    };
    match mined {
        Some(mined) => mining.finish(mined, model.as_ref()),
        None => Ok(Exit::Done),
    }
}

impl<'a> Mining<'a> {
    fn offline(&self) -> Mined<'a> {
        let miner = OfflineMiner::of(self.history);
        let list = self.shortlist(miner.candidates(self.places.library, self.repeats));
        let mut proposals = Vec::new();
        for candidate in self.wanted(&list.candidates) {
            proposals.push(mined::outline(candidate, &miner, self.places));
        }
        Mined { list, proposals }
    }

    fn shortlist(&self, mut candidates: Vec<Candidate<'a>>) -> Shortlist<'a> {
        let found = candidates.len();
        if !self.args.all {
            candidates.retain(|it| self.earlier.standing(it) != CandidateStanding::Settled);
        }
        let settled = found - candidates.len();
        if let Some(limit) = self.args.limit {
            candidates.truncate(limit.get());
        }
        Shortlist {
            candidates,
            settled,
        }
    }

    /// Those that are to get a proposal.
    fn wanted<'c>(&self, candidates: &'c [Candidate<'a>]) -> Vec<&'c Candidate<'a>> {
        let is_wanted = |candidate: &&Candidate| self.args.draft && self.lacks_proposal(candidate);
        candidates.iter().filter(is_wanted).collect()
    }

    fn lacks_proposal(&self, candidate: &Candidate) -> bool {
        mined::takes_a_proposal(candidate)
            && self.earlier.standing(candidate) == CandidateStanding::New
    }

    /// Queues the proposals, and shows all.
    fn finish(&self, mined: Mined, model: Option<&ModelSettings>) -> Result<Exit> {
        let Mined { list, proposals } = mined;
        let mut exit = Exit::Done;
        let mut made = Vec::new();
        let mut errors = Vec::new();
        for proposal in proposals {
            match proposal {
                Ok(proposal) => made.push(proposal),
                Err(error) if error.is::<TrialError>() => {
                    out::error(format!("{error:#}"));
                    exit = match error.downcast_ref() {
                        Some(TrialError::Stop(_)) => Exit::BadInput,
                        _ => Exit::CutShort,
                    };
                }
                Err(error) => errors.push(error),
            }
        }
        let is_waiting = |it| matches!(self.earlier.standing(it), CandidateStanding::Pending(_));
        let has_no_proposal = made.is_empty() && !list.candidates.iter().any(is_waiting);
        let fatal = if has_no_proposal { errors.pop() } else { None };
        for error in &errors {
            out::warn(format!("left a candidate without a proposal: {error:#}"));
        }
        if let Some(error) = fatal {
            return Err(error);
        }

        let settings = self.places.settings;
        if let Some(warning) = self.places.target.displaces(self.places.library, &made) {
            out::warn(warning);
        }
        let queued = self.args.apply.submit(settings, made)?;
        if settings.json {
            let candidates = list.candidates.iter();
            out::json(&list::MineJson {
                candidates: candidates.map(|it| list::row(it, &self.earlier)).collect(),
                requests: self.history.typed,
                skipped: self.history.skipped,
                settled: list.settled,
                proposals: queued,
                spent: model.map(|model| model.wallet.spent()),
            })?;
        } else {
            self.print(&list, &queued);
            if let Some(model) = model {
                self.print_how_to_measure(&queued, model);
            }
        }
        Ok(exit)
    }

    fn print(&self, list: &Shortlist, queued: &SubmittedProposals) {
        let candidates = &list.candidates;
        list::print(
            candidates,
            &self.earlier,
            self.repeats,
            self.history.typed,
            &self.args.skills,
        );
        if list.settled > 0 {
            out::say(format!(
                "Left out {} that you rejected or approved; see --all.",
                count(list.settled, "candidate")
            ));
        }
        if !self.args.draft {
            if candidates
                .iter()
                .any(|candidate| self.lacks_proposal(candidate))
            {
                out::say("\nAdd --draft to get a proposal for each.");
            }
            return;
        }
        out::print("");
        queued.print();
    }
}
