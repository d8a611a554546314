//! How much a group of requests is worth writing down.

use super::asked::AskedRequests;
use crate::history::usage::sessions_of;

const SESSION_POINTS: f64 = 2.0;
/// What is left of a group's worth where writing it down would add little. It is listed all the same.
const DEMOTED: f64 = 0.1;

/// In the units of a step's strength, so that one telling step outweighs several sessions.
pub fn worth(group: &[usize], asked: &AskedRequests) -> f64 {
    let shared = asked.shared_actions(group);
    let strongest = shared.first().map_or(0.0, |step| step.strength);
    let worth = strongest + SESSION_POINTS * sessions_of(&asked.logged(group)) as f64;

    // The agent gets "commit and push" right as it is.
    let naming = asked.naming_words(&shared, group.len());
    let is_literal = |&&at: &&usize| asked.all[at].words.iter().all(|word| naming.contains(word));
    if 2 * group.iter().filter(is_literal).count() >= group.len() {
        DEMOTED * worth
    } else {
        worth
    }
}
