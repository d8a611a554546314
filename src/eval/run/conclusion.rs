//! Decides on a run's rows as `profile save` will, which is with the rest of the library in view.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::base::record::{Action, Hold, RunSummary, Verdict};
use crate::eval::decision::{FactFinder, HoldPolicy, decide, decide_alone};
use crate::eval::results::{StoredRun, VerdictIndex};
use crate::eval::spec::RunSpec;
use crate::eval::verdict::question;

/// Gives each row its action. There is a run for each model.
pub fn conclude(runs: &mut [StoredRun], spec: &RunSpec) {
    for run in runs.iter_mut() {
        decide_on_one_model(&mut run.summary, &run.dir, spec);
    }
    if question(spec.sources.comparison()).decides_removal() {
        hold_for_other_models(runs);
        warn_of_earlier_keeps(runs, spec);
    }
}

fn decide_on_one_model(summary: &mut RunSummary, dir: &Path, spec: &RunSpec) {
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
        busy_plugins: spec.busy_plugins.clone(),
    };
    let mut standings = finder.whole_library(judged);
    decide(&mut standings, &library.plugins, HoldPolicy::default());
    for standing in standings {
        if let Some(row) = candidates.remove(&standing.row.skill) {
            *row = standing.row;
        }
    }
}

fn hold_for_other_models(runs: &mut [StoredRun]) {
    let rows = runs.iter().flat_map(|run| &run.summary.skills);
    let staying = rows.filter(|row| row.stays());
    let staying: HashSet<_> = staying.map(|row| row.skill.clone()).collect();
    for row in runs.iter_mut().flat_map(|run| &mut run.summary.skills) {
        if row.held.is_none() && !row.archived && staying.contains(&row.skill) {
            row.held = Some(Hold::OtherModel);
            row.action = Action::None;
        }
    }
}

/// The same skills go on every model, so the first one's summary has the warnings for all.
fn warn_of_earlier_keeps(runs: &mut [StoredRun], spec: &RunSpec) {
    if runs[0].summary.removable().next().is_none() {
        return;
    }
    let earlier = VerdictIndex::read(&spec.results, drop);
    let index = runs
        .iter()
        .cloned()
        .fold(earlier, VerdictIndex::with_newest);
    let summary = &mut runs[0].summary;
    for row in summary.skills.iter().filter(|row| row.is_told_to_go()) {
        summary.warnings.extend(index.kept_warning(&row.skill));
    }
}
