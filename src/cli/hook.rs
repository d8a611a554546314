//! `skillsift hook`.

use super::Exit;
use crate::config::Settings;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _settings: &Settings) -> anyhow::Result<Exit> {
    anyhow::bail!("`hook` is not built yet")
}

/// Handles a hook event before the usual parsing, since no failure of ours may exit with 2.
pub fn intercept() -> Option<std::process::ExitCode> {
    None
}
