//! `skillsift reject`: drops proposals, so that they are not made again.

use anyhow::Result;

use super::{Exit, proposing};
use crate::change::Queue;
use crate::config::Settings;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift reject 3 4")]
pub struct Args {
    /// Proposals to drop
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

pub fn run(args: Args, settings: &Settings) -> Result<Exit> {
    proposing::settle(&args.ids, Queue::reject, settings)
}
