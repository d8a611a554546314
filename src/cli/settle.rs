//! `skillsift approve`, `reject` and `undo`: a person's word on proposals.

use anyhow::Result;

use super::exit::Exit;
use super::proposing::{self, SubmittedProposals};
use crate::base::config::Settings;
use crate::upkeep::change::{ProposalQueue, QueuedProposal};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift approve 3 4")]
pub struct ApproveArgs {
    /// Proposals to apply, in this order. Each is all or nothing
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

pub fn approve(args: ApproveArgs, settings: &Settings) -> Result<Exit> {
    settle(&args.ids, ProposalQueue::approve, settings)
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift reject 3 4")]
pub struct RejectArgs {
    /// Proposals to drop
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

pub fn reject(args: RejectArgs, settings: &Settings) -> Result<Exit> {
    settle(&args.ids, ProposalQueue::reject, settings)
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift undo 3")]
pub struct UndoArgs {
    /// An applied proposal, whose new files go to the archive, or a rejected one, which waits again
    id: String,
}

pub fn undo(args: UndoArgs, settings: &Settings) -> Result<Exit> {
    let queue = proposing::queue(settings)?;
    let entry = queue.undo(&args.id)?;
    proposing::warn_if_elsewhere(&queue, &entry);
    SubmittedProposals(vec![entry]).report(settings)
}

/// The whole of `approve` or `reject`.
fn settle(
    ids: &[String],
    how: fn(&ProposalQueue, &str) -> Result<QueuedProposal>,
    settings: &Settings,
) -> Result<Exit> {
    let queue = proposing::queue(settings)?;
    let settle_one =
        |id: &str| how(&queue, id).inspect(|entry| proposing::warn_if_elsewhere(&queue, entry));
    SubmittedProposals(proposing::each(&queue.all_waiting(ids)?, settle_one)?).report(settings)
}
