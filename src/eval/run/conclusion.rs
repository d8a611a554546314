//! Decides on a run's rows as `profile save` will, which is with the rest of the library in view.

use std::collections::HashMap;
use std::path::Path;

use crate::base::record::{RunSummary, Verdict};
use crate::eval::decision::{FactFinder, HoldPolicy, decide, decide_alone};
use crate::eval::results::{StoredRun, VerdictIndex};
use crate::eval::spec::RunSpec;
use crate::eval::verdict::question;

/// Gives each row of `summary` its action. `dir` is the run's folder.
pub fn conclude(summary: &mut RunSummary, dir: &Path, spec: &RunSpec) {
    let policy = HoldPolicy {
        min_confidence: spec.options.min_confidence,
        ..HoldPolicy::default()
    };
    decide_alone(&mut summary.skills, policy);
    let has_candidate = summary
        .skills
        .iter()
        .any(|row| row.verdict == Verdict::Remove);
    if !has_candidate || !question(summary.comparison).decides_removal() {
        return;
    }

    // `profile save` reports a run that cannot be read.
    let index = VerdictIndex::read(&spec.results, drop).with_newest(StoredRun {
        dir: dir.to_owned(),
        summary: summary.clone(),
    });
    let library = &spec.sources.snapshot.library;
    let mut judged = index.standings(|id| library.get(id).is_some());
    let mut candidates: HashMap<_, _> = summary
        .skills
        .iter_mut()
        .filter(|row| row.verdict == Verdict::Remove)
        .map(|row| (row.skill.clone(), row))
        .collect();
    for standing in &mut judged {
        standing.facts.is_fresh = candidates.contains_key(&standing.row.skill);
    }
    let finder = FactFinder {
        library,
        skills: library.skills.clone(),
        cases: &spec.sources.index,
        pinned: spec.sources.pinned.clone(),
    };
    let mut standings = finder.whole_library(judged);
    decide(&mut standings, &library.plugins, HoldPolicy::default());
    for standing in standings {
        if let Some(row) = candidates.remove(&standing.row.skill) {
            *row = standing.row;
        }
    }
    for row in summary.skills.iter().filter(|row| row.is_told_to_go()) {
        summary.warnings.extend(index.kept_warning(&row.skill));
    }
}
