//! `Stop`: hands `verify`'s failures to the agent, once.

use anyhow::{Result, bail};

use super::event::HookEvent;
use crate::base::config::Settings;
use crate::base::text;

/// Claude Code moves a longer message than 10,000 characters to a file.
const MAX_CHARS: usize = 8_000;

pub fn decide(
    event: &HookEvent,
    failures: &[String],
    settings: &Settings,
    warnings: &mut Vec<String>,
) -> Result<Option<String>> {
    let errors = text::count(failures.len(), "error");
    if failures.is_empty() {
        return Ok(None);
    }
    // A mistake in the user's settings is not the agent's to mend.
    let sources: Vec<_> = settings
        .files
        .iter()
        .map(|file| text::shown(&file.path))
        .chain(["SKILLSIFT_".into()])
        .collect();
    if let Some(failure) = failures
        .iter()
        .find(|failure| sources.iter().any(|source| failure.starts_with(source)))
    {
        bail!("{failure}");
    }
    if event.is_repeat() {
        warnings.push(format!("`skillsift verify` still finds {errors}"));
        return Ok(None);
    }
    let listed = text::clip(&failures.join("\n"), MAX_CHARS);
    Ok(Some(format!(
        "`skillsift verify` found {errors}. Fix those that your work caused, and tell the user of any others.\n{listed}"
    )))
}
