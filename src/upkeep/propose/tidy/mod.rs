//! The periodic review of a library, and the proposals to archive and restore that follow from it.

mod carry;
pub mod consolidation;
mod holds;
mod merge;
mod review;
pub mod schedule;
pub mod taken_out;
pub mod unused;

use anyhow::{Context, Result, bail, ensure};

use super::plugins::{self, PluginSwitch};
use crate::base::config::Settings;
use crate::base::text::{self, count};
use crate::eval::results::VerdictIndex;
use crate::library::{LibraryWithArchive, Skill};
use crate::upkeep::change::Proposal;

pub use review::{AgeLimits, SkillState, TidyInputs, TidyReview, TidyRow, old_logs_warning};

/// A proposal for each skill that has been idle too long, so that each can be rejected alone.
pub fn archive_idle(review: &TidyReview, library: &LibraryWithArchive) -> Vec<Result<Proposal>> {
    let mut proposals = Vec::new();
    for (skill, row) in library.skills.iter().zip(&review.skills) {
        // Another review may have archived it while this one read the logs.
        if row.state == SkillState::Archive && skill.dir.exists() {
            proposals.push(archive_one(skill, row, library));
        }
    }
    proposals
}

fn archive_one(skill: &Skill, row: &TidyRow, library: &LibraryWithArchive) -> Result<Proposal> {
    let idle = count(row.idle_days.unwrap_or_default() as usize, "day");
    let used = match row.last_used {
        Some(time) => time.strftime("%Y-%m-%d").to_string(),
        None => "never".to_owned(),
    };
    let verdict = row.verdict_text().unwrap_or_else(|| "none".to_owned());
    let mut note = format!(
        "Last used: {used}. Last verdict: {verdict}. `skillsift tidy restore` brings it back."
    );
    if let Some(caveat) = row.caveat() {
        note += &format!("\n{caveat}");
    }
    // With the last use in the key, a rejection holds until the skill is used and dropped again.
    let mut proposal = Proposal::new(format!("Archive {}, idle for {idle}", skill.id))
        .with_key(format!("archive:{}:{used}", skill.dir.display()))
        .with_note(note);
    proposal
        .archive(library, skill)
        .with_context(|| format!("`{}` cannot be archived", skill.id))?;
    Ok(proposal)
}

pub fn restore(
    library: &LibraryWithArchive,
    name: &str,
    verdicts: &VerdictIndex,
    settings: &Settings,
) -> Result<Proposal> {
    let id = Skill::named(&library.archived, name)
        .map_or_else(|| text::nfc(name), |skill| skill.id.clone());
    let mut proposal = Proposal::new(format!("Restore {id}"));
    proposal.restore(library, &id)?;
    let wanted = |skill: &Skill| skill.id == id || !library.is_archived(&skill.id);
    // The other skills of its plugin come back with it, unless they were found to do harm.
    let does_harm = |skill: &Skill| {
        let latest = verdicts.get(&skill.id);
        Some(latest.is_some_and(|latest| latest.row.reason.is_harm()))
    };
    let switches = PluginSwitch::all(library, &[], wanted, does_harm);
    proposal.note = switches.first().map(PluginSwitch::explained);
    let proposal = plugins::with_switches(&proposal, &switches, settings)?;
    if proposal.is_empty() {
        ensure!(
            library.get(name).is_none(),
            "the library has a skill named `{name}`\n fix: to restore an archived one of that name, move this one away"
        );
        let near = text::did_you_mean(name, library.archived_ids());
        bail!(
            "no skill named `{name}` was archived from this library{near}\n fix: `skillsift tidy` lists those that were"
        );
    }
    Ok(proposal)
}
