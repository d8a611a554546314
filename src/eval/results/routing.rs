//! What the latest routing runs found. They are read apart from the verdicts on lift, and replace none.

use std::collections::HashSet;
use std::path::Path;

use super::StoredRun;
use crate::base::record::{Comparison, CompetingPair, Reason, RunSummary};
use crate::library::Library;

/// Newest first.
pub struct RoutingRuns(Vec<StoredRun>);

pub struct FoundPair<'a> {
    pub run: &'a StoredRun,
    pub pair: &'a CompetingPair,
}

impl RoutingRuns {
    /// A run that cannot be read is left out. `VerdictIndex` is what reports it.
    pub fn read(results: &Path) -> Self {
        Self::among(StoredRun::all(results).flatten())
    }

    /// `runs` has the newest first.
    pub fn among(runs: impl Iterator<Item = StoredRun>) -> Self {
        let is_routing = |run: &StoredRun| run.summary.comparison == Comparison::Routing;
        Self(runs.filter(is_routing).collect())
    }

    /// The installed skills that compete, worst first. Each skill's pairs are from the last run that tried it.
    /// A pair that several of its models showed is given once, at its worst.
    pub fn latest_pairs(&self, library: &Library) -> Vec<FoundPair<'_>> {
        let mut found = Vec::new();
        for skill in &library.skills {
            for run in self.latest_of(&skill.id) {
                for pair in &run.summary.pairs {
                    if pair.skill == skill.id && library.get(&pair.rival).is_some() {
                        found.push(FoundPair { run, pair });
                    }
                }
            }
        }
        found.sort_by(|a, b| CompetingPair::worst_first(a.pair, b.pair));
        let mut seen = HashSet::new();
        found.retain(|it| seen.insert((&it.pair.skill, &it.pair.rival)));
        found
    }

    /// The last run that tried the skill, once for each model on which it did.
    pub fn latest_of(&self, skill: &str) -> Vec<&StoredRun> {
        let mut runs = self.0.iter().filter(|run| has_tried(&run.summary, skill));
        let Some(newest) = runs.next() else {
            return Vec::new();
        };
        let partners = runs.filter(|run| run.summary.was_run_with(&newest.summary));
        std::iter::once(newest).chain(partners).collect()
    }
}

/// A run that was cut short before it found a rival does not clear the skill.
fn has_tried(run: &RunSummary, skill: &str) -> bool {
    let mut rows = run.skills.iter();
    let is_finished = rows.any(|row| row.skill == skill && row.reason == Reason::Routed);
    is_finished || run.pairs.iter().any(|pair| pair.skill == skill)
}
