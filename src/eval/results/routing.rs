//! What the latest routing runs found. They are read apart from the verdicts on lift, and replace none.

use std::path::Path;

use super::StoredRun;
use crate::base::record::{Comparison, CompetingPair, Reason};
use crate::library::Library;

/// Newest first.
pub struct RoutingRuns(Vec<StoredRun>);

impl RoutingRuns {
    /// A run that cannot be read is left out. `VerdictIndex` is what reports it.
    pub fn read(results: &Path) -> Self {
        let runs = StoredRun::all(results).flatten();
        let is_routing = |run: &StoredRun| run.summary.comparison == Comparison::Routing;
        Self(runs.filter(is_routing).collect())
    }

    /// The installed skills that compete, worst first. Each skill's pairs are from the last run that tried it.
    pub fn latest_pairs(&self, library: &Library) -> Vec<CompetingPair> {
        let mut pairs = Vec::new();
        for skill in &library.skills {
            let Some(run) = self.latest_of(&skill.id) else {
                continue;
            };
            for pair in &run.summary.pairs {
                if pair.skill == skill.id && library.get(&pair.rival).is_some() {
                    pairs.push(pair.clone());
                }
            }
        }
        pairs.sort_by(CompetingPair::worst_first);
        pairs
    }

    /// A run that was cut short before it found a rival does not clear the skill.
    pub fn latest_of(&self, skill: &str) -> Option<&StoredRun> {
        self.0.iter().find(|run| {
            let mut rows = run.summary.skills.iter();
            let is_finished = rows.any(|row| row.skill == skill && row.reason == Reason::Routed);
            is_finished || run.summary.pairs.iter().any(|pair| pair.skill == skill)
        })
    }
}
