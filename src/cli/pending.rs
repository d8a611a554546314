//! `skillsift pending`.

use super::Exit;
use crate::config::Settings;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _settings: &Settings) -> anyhow::Result<Exit> {
    anyhow::bail!("`pending` is not built yet")
}
