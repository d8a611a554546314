//! Writes one run's folder, which may be shared and so holds no secret.

use std::collections::HashMap;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{SUMMARY, StoredRun, TRIALS, json_line};
use crate::base::record::{RunSummary, Trial};
use crate::base::state;
use crate::base::text::{secrets, shown};

pub const RECORD: &str = "run.json";
/// How much of a model's name goes into the folder's.
const MODEL_CHARS: usize = 80;

pub struct RunWriter {
    pub dir: PathBuf,
    trials: File,
    recorded: usize,
    /// The trials that lost a secret on the way to the file, as they were, by their place in it.
    unmasked: HashMap<usize, Trial>,
}

impl RunWriter {
    /// Creates `<results>/<time>-<model>/` with its `run.json`.
    pub fn create(
        results: &Path,
        started: Timestamp,
        model: &str,
        settings: &impl serde::Serialize,
    ) -> Result<Self> {
        let failed = || {
            format!(
                "cannot create a run folder in {}; choose another with --results",
                shown(results)
            )
        };
        if !results.exists() {
            std::fs::create_dir_all(results).with_context(failed)?;
            state::write(&results.join(".gitignore"), state::IGNORE_RESULTS)?;
        }
        let dir = create_folder(results, started, model).with_context(failed)?;
        let writer = Self {
            trials: File::create_new(dir.join(TRIALS)).with_context(failed)?,
            recorded: 0,
            unmasked: HashMap::new(),
            dir,
        };
        writer.store(RECORD, settings)?;
        Ok(writer)
    }

    pub fn record(&mut self, trial: &Trial) -> Result<()> {
        let line = json_line(trial)?;
        let masked = secrets::redact_json(&line);
        self.trials
            .write_all(masked.as_bytes())
            .with_context(|| format!("cannot write {}", shown(&self.dir.join(TRIALS))))?;
        if masked != line {
            self.unmasked
                .insert(self.recorded, serde_json::from_str(&line)?);
        }
        self.recorded += 1;
        Ok(())
    }

    /// Replaces `run.json`, for a run whose cases have grown or whose model failed.
    pub fn revise(&self, settings: &impl serde::Serialize) -> Result<()> {
        self.store(RECORD, settings)
    }

    /// Writes a JSON file in the run's folder.
    pub fn store(&self, name: &str, value: &impl serde::Serialize) -> Result<()> {
        let json = serde_json::to_string_pretty(&state::versioned(value))? + "\n";
        state::write(&self.dir.join(name), secrets::redact_json(&json))
    }

    /// What has been recorded, as it was before masking, which must not sway a verdict or a review.
    pub fn trials(&self) -> Result<impl Iterator<Item = Result<Trial>>> {
        let stored = super::read_trials(&self.dir)?.enumerate();
        Ok(stored.map(|(at, trial)| match self.unmasked.get(&at) {
            Some(unmasked) => Ok(unmasked.clone()),
            None => trial,
        }))
    }

    /// The summary goes last, since it is what marks a run as finished.
    pub fn finish(self, summary: RunSummary) -> Result<StoredRun> {
        state::write(
            &self.dir.join("verdicts.csv"),
            super::csv::verdicts(&summary)?,
        )?;
        self.store(SUMMARY, &summary)?;
        Ok(StoredRun {
            dir: self.dir,
            summary,
        })
    }
}

/// Names sort by age down to the millisecond, and two runs at once get a folder each.
fn create_folder(results: &Path, started: Timestamp, model: &str) -> Result<PathBuf> {
    let mut model = model.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    model.truncate(MODEL_CHARS);
    let model = model.trim_end_matches('.');
    let mut time = started;
    loop {
        let dir = results.join(format!("{}-{model}", time.strftime("%Y%m%dT%H%M%S%.3fZ")));
        match std::fs::create_dir(&dir) {
            Ok(()) => return Ok(dir),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                time = time.checked_add(jiff::SignedDuration::from_millis(1))?;
            }
            Err(error) => return Err(error.into()),
        }
    }
}
