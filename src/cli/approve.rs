//! `skillsift approve`: applies proposals.

use anyhow::Result;

use super::Exit;
use super::proposing::{self, Queued, each};
use crate::config::Settings;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift approve 3 4")]
pub struct Args {
    /// Proposals to apply, in this order. Each is all or nothing
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

pub fn run(args: Args, settings: &Settings) -> Result<Exit> {
    let queue = proposing::queue(settings)?;
    Queued(each(&queue.all_waiting(&args.ids)?, |id| queue.approve(id))?).report(settings)
}
