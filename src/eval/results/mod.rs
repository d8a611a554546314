//! What runs leave behind: a folder for each, and the cache that they share.

mod cache;
mod csv;
mod index;
mod routing;
mod writer;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use crate::base::record::{RunSummary, Trial, Verdict};
use crate::base::state;
use crate::base::text::{Diagnostic, folder, secrets, shown};
use crate::eval::decision::{HoldPolicy, decide_alone};
use crate::eval::verdict::question;

pub use cache::{Cache, CacheHit};
pub use index::{LatestVerdict, VerdictIndex};
pub use routing::{FoundPair, RoutingRuns};
pub use writer::RunWriter;

const SUMMARY: &str = "summary.json";
const TRIALS: &str = "trials.jsonl";

/// A finished run.
#[derive(Clone)]
pub struct StoredRun {
    pub dir: PathBuf,
    pub summary: RunSummary,
}

impl StoredRun {
    /// Opens a run by its folder, its summary file, or its folder's name under `results`.
    pub fn open(results: &Path, name: &Path) -> Result<Self> {
        let given = if name.ends_with(SUMMARY) {
            name.with_file_name("")
        } else {
            name.to_owned()
        };
        for dir in [given.clone(), results.join(&given)] {
            if let Some(run) = Self::read(&dir)? {
                return Ok(run);
            }
        }
        let problem = Diagnostic::new(name, format!("not a finished run: it has no {SUMMARY}"));
        bail!(problem.fix(format!(
            "name a folder in {}; if that run was killed, repeat its command to finish it",
            shown(results)
        )))
    }

    /// The finished runs under `results`, newest first. One that cannot be read is an error in
    /// its place.
    pub fn all(results: &Path) -> impl Iterator<Item = Result<Self>> {
        let mut dirs = Vec::new();
        let mut faults = Vec::new();
        match folder::children(results) {
            Ok(children) => dirs.extend(children.into_iter().filter(|dir| dir.is_dir())),
            Err(problem) => faults.push(Err(problem.into())),
        }
        let newest_first = dirs.into_iter().rev();
        let runs = newest_first.filter_map(|dir| Self::read(&dir).transpose());
        faults.into_iter().chain(runs)
    }

    /// The last run before `summary`'s that judged some of the same skills on another model.
    pub fn before(results: &Path, summary: &RunSummary) -> Option<Self> {
        Self::all(results).flatten().find(|run| {
            let other = &run.summary;
            let shares_a_skill = || {
                let mut judged = other
                    .skills
                    .iter()
                    .filter(|theirs| theirs.verdict != Verdict::Unmeasured);
                judged.any(|theirs| summary.skills.iter().any(|ours| ours.skill == theirs.skill))
            };
            other.model != summary.model
                && other.started < summary.started
                && question(other.comparison).decides_removal()
                && question(summary.comparison).decides_removal()
                && shares_a_skill()
        })
    }

    /// Every trial, in the order in which they finished. A try that failed and was repeated is
    /// there once for each time. Secrets are hidden, also where an earlier version stored them.
    pub fn trials(&self) -> Result<Vec<Trial>> {
        read_trials(&self.dir)?
            .map(|trial| Ok(secrets::redacted(&trial?)?))
            .collect()
    }

    fn read(dir: &Path) -> Result<Option<Self>> {
        let Some(mut summary) = state::read_json::<RunSummary>(&dir.join(SUMMARY))? else {
            return Ok(None);
        };
        if summary.skills.iter().any(|row| row.is_undecided) {
            decide_alone(&mut summary.skills, HoldPolicy::default());
        }
        if summary.endpoint.is_none() {
            summary.effort = summary.effort.or_else(|| recorded_effort(dir));
        }
        Ok(Some(Self {
            dir: dir.to_owned(),
            summary,
        }))
    }
}

/// An older run has its effort only among its settings.
fn recorded_effort(dir: &Path) -> Option<String> {
    let record: serde_json::Value = state::read_json(&dir.join(writer::RECORD)).ok()??;
    record["effort"].as_str().map(str::to_owned)
}

fn read_trials(dir: &Path) -> Result<impl Iterator<Item = Result<Trial>>> {
    let path = dir.join(TRIALS);
    // Opening a FIFO would wait for ever.
    if path.exists() && !path.is_file() {
        bail!(Diagnostic::new(&path, "not a regular file").fix("repeat the run"));
    }
    let file = std::fs::File::open(&path).map_err(|error| Diagnostic::io(&path, &error))?;
    let lines = state::json_lines(path.clone(), file).zip(1..);
    let lines =
        lines.filter(|(line, _)| !line.as_ref().is_ok_and(|line| line.trim_ascii().is_empty()));
    Ok(lines.map(move |(line, number)| {
        let damaged = |error| {
            Diagnostic::new(&path, format!("a damaged trial: {error}"))
                .fix("remove the line, or repeat the run")
        };
        let trial = line.and_then(|line| serde_json::from_slice(&line).map_err(damaged));
        Ok(trial.map_err(|problem| problem.line(number))?)
    }))
}

/// One line of JSON, with its format version and without any key in use.
fn json_line(value: &impl serde::Serialize) -> Result<String> {
    let line = serde_json::to_string(&state::versioned(value))? + "\n";
    Ok(secrets::scrub(&line).into_owned())
}
