//! Writes one run's folder.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;

use super::{SUMMARY, StoredRun, TRIALS, json_line};
use crate::base::record::{RunSummary, Trial};
use crate::base::state;
use crate::base::text::shown;

const RECORD: &str = "run.json";

pub struct RunWriter {
    pub dir: PathBuf,
    trials: File,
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
        std::fs::create_dir_all(results).with_context(failed)?;
        let model: String = model
            .chars()
            .map(|c| {
                if c.is_ascii_alphanumeric() || c == '.' {
                    c
                } else {
                    '-'
                }
            })
            .take(80)
            .collect();
        let mut time = started;
        // Names sort by age down to the millisecond, and two runs at once get a folder each.
        let dir = loop {
            let dir = results.join(format!(
                "{}-{}",
                time.strftime("%Y%m%dT%H%M%S%.3fZ"),
                model.trim_end_matches('.')
            ));
            match std::fs::create_dir(&dir) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                    time = time.checked_add(jiff::SignedDuration::from_millis(1))?
                }
                created => break created.map(|()| dir).with_context(failed)?,
            }
        };
        state::write_json(&dir.join(RECORD), settings)?;
        Ok(Self {
            trials: File::create_new(dir.join(TRIALS)).with_context(failed)?,
            dir,
        })
    }

    pub fn record(&mut self, trial: &Trial) -> Result<()> {
        self.trials
            .write_all(json_line(trial)?.as_bytes())
            .with_context(|| format!("cannot write {}", shown(&self.dir.join(TRIALS))))
    }

    /// Replaces `run.json`, for a run whose cases have grown.
    pub fn revise(&self, settings: &impl serde::Serialize) -> Result<()> {
        state::write_json(&self.dir.join(RECORD), settings)
    }

    /// What has been recorded, read back.
    pub fn trials(&self) -> Result<impl Iterator<Item = Result<Trial>>> {
        super::read_trials(&self.dir)
    }

    /// The summary goes last, since it is what marks a run as finished.
    pub fn finish(self, summary: RunSummary) -> Result<StoredRun> {
        state::write(
            &self.dir.join("verdicts.csv"),
            super::csv::verdicts(&summary)?,
        )?;
        state::write_json(&self.dir.join(SUMMARY), &summary)?;
        Ok(StoredRun {
            dir: self.dir,
            summary,
        })
    }
}
