//! Decides on a run's rows as `profile save` will, which is with the rest of the library in view.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::base::record::{Action, Hold, RunSummary, SkillVerdict, Verdict};
use crate::eval::decision::{FactFinder, HoldPolicy, decide, decide_alone};
use crate::eval::results::{StoredRun, VerdictIndex};
use crate::eval::spec::RunSpec;
use crate::eval::verdict::question;

/// Gives each row its action. There is a run for each model.
pub fn conclude(runs: &mut [StoredRun], spec: &RunSpec) {
    let stored = OnceCell::new();
    let earlier = || {
        // `profile save` reports a run that cannot be read.
        let index = stored.get_or_init(|| VerdictIndex::read(&spec.results, drop));
        index.clone()
    };
    for run in runs.iter_mut() {
        decide_on_one_model(&mut run.summary, &run.dir, spec, earlier);
    }
    if question(spec.sources.comparison()).decides_removal() {
        hold_for_other_models(runs);
        warn_of_earlier_keeps(runs, earlier);
    }
}

fn decide_on_one_model(
    summary: &mut RunSummary,
    dir: &Path,
    spec: &RunSpec,
    earlier: impl Fn() -> VerdictIndex,
) {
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

    let index = earlier().with_newest(StoredRun {
        dir: dir.to_owned(),
        summary: summary.clone(),
    });
    let candidates = summary
        .skills
        .iter()
        .filter(|row| row.verdict == Verdict::Remove);
    let candidates: HashSet<_> = candidates.map(|row| row.skill.clone()).collect();
    let mut staying = HashSet::new();
    if index.deciding().len() > 1 {
        staying = ids_of_staying(decided(&index, &candidates, spec).values());
    }
    let mut own_rows = decided(&index.without_partners(), &candidates, spec);
    for row in &mut summary.skills {
        if candidates.contains(&row.skill)
            && let Some(decided) = own_rows.remove(&row.skill)
        {
            *row = decided;
            hold_if_staying_elsewhere(row, &staying);
        }
    }
}

/// The whole library's rows, by skill. The verdicts on the `fresh` skills have only just been reached.
fn decided(
    index: &VerdictIndex,
    fresh: &HashSet<String>,
    spec: &RunSpec,
) -> HashMap<String, SkillVerdict> {
    let library = &spec.sources.snapshot.library;
    let mut judged = index.standings(|id| library.get(id).is_some());
    for standing in &mut judged {
        standing.facts.is_fresh = fresh.contains(&standing.row.skill);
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
    let rows = standings.into_iter().map(|standing| standing.row);
    rows.map(|row| (row.skill.clone(), row)).collect()
}

fn hold_for_other_models(runs: &mut [StoredRun]) {
    let staying = ids_of_staying(runs.iter().flat_map(|run| &run.summary.skills));
    for row in runs.iter_mut().flat_map(|run| &mut run.summary.skills) {
        hold_if_staying_elsewhere(row, &staying);
    }
}

fn ids_of_staying<'a>(rows: impl Iterator<Item = &'a SkillVerdict>) -> HashSet<String> {
    let staying = rows.filter(|row| row.stays());
    staying.map(|row| row.skill.clone()).collect()
}

fn hold_if_staying_elsewhere(row: &mut SkillVerdict, staying: &HashSet<String>) {
    if row.held.is_none() && !row.archived && staying.contains(&row.skill) {
        row.held = Some(Hold::OtherModel);
        row.action = Action::None;
    }
}

/// The same skills go on every model, so the first one's summary has the warnings for all.
fn warn_of_earlier_keeps(runs: &mut [StoredRun], earlier: impl Fn() -> VerdictIndex) {
    if runs[0].summary.removable().next().is_none() {
        return;
    }
    let index = runs
        .iter()
        .cloned()
        .fold(earlier(), VerdictIndex::with_newest);
    let summary = &mut runs[0].summary;
    for row in summary.skills.iter().filter(|row| row.is_told_to_go()) {
        summary.warnings.extend(index.kept_warning(&row.skill));
    }
}
