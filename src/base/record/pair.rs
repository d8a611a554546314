//! Two skills that answer to the same requests.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// `rival` loads on requests that are meant for `skill`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CompetingPair {
    pub skill: String,
    pub rival: String,
    /// How many of the skill's requests the rival took.
    pub taken: usize,
    /// How many of the skill's requests were tried.
    pub requests: usize,
    /// The one that the rival took most often.
    pub request: String,
    /// The one of the two whose description to tune. `None` if tuning can mend neither.
    pub tune: Option<String>,
}

impl CompetingPair {
    /// Sorts by the share of its requests that the skill lost, and then by name.
    pub fn worst_first(&self, other: &Self) -> Ordering {
        let by_share = (other.taken * self.requests).cmp(&(self.taken * other.requests));
        by_share
            .then_with(|| self.skill.cmp(&other.skill))
            .then_with(|| self.rival.cmp(&other.rival))
    }
}
