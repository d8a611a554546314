//! What `tidy --unused` has taken out of the library, as opposed to what a verdict or a profile has.

use std::collections::HashSet;

use anyhow::Result;

use super::unused::KEY_PREFIX;
use crate::library::{Library, Skill};
use crate::upkeep::change::ProposalQueue;

pub struct TakenOut {
    proposals: HashSet<u64>,
    /// The keys of the plugins that one of those proposals was the last to switch.
    plugins: HashSet<String>,
}

impl TakenOut {
    pub fn read(queue: &ProposalQueue) -> Result<Self> {
        let history = queue.history()?;
        let mut proposals = HashSet::new();
        for entry in &history {
            let key = entry.proposal.key.as_deref().unwrap_or_default();
            if key.starts_with(KEY_PREFIX) {
                proposals.insert(entry.id);
            }
        }
        let mut switches = ProposalQueue::plugin_switches(&history);
        switches.retain(|_, last| proposals.contains(&last.proposal));
        Ok(Self {
            proposals,
            plugins: switches.into_keys().collect(),
        })
    }

    pub fn has(&self, archived: &Skill, library: &Library) -> bool {
        if let Some(plugin) = library.plugins.iter().find(|plugin| plugin.has(archived)) {
            return !plugin.is_on && self.plugins.contains(&plugin.key);
        }
        let proposal = library.archived_by(&archived.id);
        proposal.is_some_and(|id| self.proposals.contains(&id))
    }
}
