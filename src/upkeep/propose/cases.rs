//! Proposes the cases that a model has drafted, and finds real requests for it to draw on.

use anyhow::{Context, Result};

use crate::base::text::{self, count, secrets};
use crate::eval::draft::{CaseDrafter, REQUEST_CHARS, names_skill};
use crate::history::logs::History;
use crate::history::usage;
use crate::library::{Library, Skill};
use crate::upkeep::change::{DraftSource, Proposal};

const REAL_REQUESTS: usize = 6;

/// One proposal for all that has been added to `drafter`.
pub fn proposal(drafter: &CaseDrafter, model: &str, source: DraftSource) -> Result<Proposal> {
    let text = drafter.extended_file(model)?;
    let mut proposal = proposal_of(drafter, &text, drafter.drafted(), model)?;
    proposal.drafted_from = Some(source);
    Ok(proposal)
}

/// Proposes `text` as the drafter's case file, to which it adds `added` cases.
pub(super) fn proposal_of(
    drafter: &CaseDrafter,
    text: &str,
    added: usize,
    model: &str,
) -> Result<Proposal> {
    let title = format!("Add {} for {}", count(added, "case"), drafter.skill.id);
    let mut proposal = Proposal::new(title).with_note(format!(
        "Written by {model}. Check that each check is something you want from the answer, whichever way it was \
         reached: one that only echoes the skill makes any skill look useful."
    ));
    // The path comes from the skill's id, never from the reply.
    let (dir, name) = drafter
        .path
        .parent()
        .zip(drafter.path.file_name())
        .context("the case file has no folder")?;
    proposal.write(dir, name, text)?;
    Ok(proposal)
}

/// The latest requests on which `skill` loaded and that could serve as its cases, masked.
pub fn real_requests(history: &History, library: &Library, skill: &Skill) -> Vec<String> {
    let is_ours =
        |name: &str| usage::installed(library, name).is_some_and(|loaded| loaded.id == skill.id);
    let mut found = Vec::new();
    for request in history.requests.iter().rev() {
        let could_serve = request.skills.iter().any(|name| is_ours(name))
            && usage::is_spelt_out(request)
            && text::chars(&request.text) <= REQUEST_CHARS
            && !names_skill(&request.text, skill);
        if !could_serve {
            continue;
        }
        let masked = secrets::mask(request.text.trim());
        if !found.contains(&masked) {
            found.push(masked);
        }
        if found.len() == REAL_REQUESTS {
            break;
        }
    }
    found
}
