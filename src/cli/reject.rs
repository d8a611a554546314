//! `skillsift reject`: drops proposals, so that they are not made again.

use anyhow::Result;

use super::Exit;
use super::proposing::{self, Queued, each};
use crate::config::Settings;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift reject 3 4")]
pub struct Args {
    /// Proposals to drop
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

pub fn run(args: Args, settings: &Settings) -> Result<Exit> {
    let queue = proposing::queue(settings)?;
    Queued(each(&queue.all_waiting(&args.ids)?, |id| queue.reject(id))?).report(settings)
}
