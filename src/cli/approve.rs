//! `skillsift approve`: applies proposals.

use anyhow::Result;

use super::{Exit, proposing};
use crate::change::Queue;
use crate::config::Settings;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  skillsift approve 3 4")]
pub struct Args {
    /// Proposals to apply, in this order. Each is all or nothing
    #[arg(value_name = "ID", required = true)]
    ids: Vec<String>,
}

pub fn run(args: Args, settings: &Settings) -> Result<Exit> {
    proposing::settle(&args.ids, Queue::approve, settings)
}
