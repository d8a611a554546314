//! One step of a proposal: a write, or a move to or from the archive.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::content::FileBytes;
use crate::base::text::{self, Diagnostic};

/// Paths are absolute and hold no link.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "lowercase")]
pub(super) enum ProposalStep {
    /// Creates the file if there is no `before`.
    Write {
        path: PathBuf,
        before: Option<FileBytes>,
        after: FileBytes,
        append: Option<Append>,
        /// For a new file only: one that exists keeps its permissions.
        #[serde(default)]
        executable: bool,
    },
    Archive {
        path: PathBuf,
        hash: String,
        skill: String,
    },
    Restore {
        path: PathBuf,
        hash: String,
        slot: String,
    },
}

impl ProposalStep {
    pub fn path(&self) -> &Path {
        match self {
            Self::Write { path, .. } | Self::Archive { path, .. } | Self::Restore { path, .. } => {
                path
            }
        }
    }

    /// If this appends to `file` as it `was`, the step that appends the same lines to it as it is `now`.
    pub fn carried(
        &self,
        file: &Path,
        was: Option<&FileBytes>,
        now: Option<&FileBytes>,
    ) -> Option<Self> {
        let Self::Write {
            path,
            before,
            append: Some(append),
            ..
        } = self
        else {
            return None;
        };
        if path != file || before.as_ref() != was {
            return None;
        }
        append.clone().step(path.clone(), now.cloned()).ok()
    }
}

/// Lines for the end of a file. They are kept apart, so that they can follow the file as it changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Append {
    pub lines: String,
    /// The most characters that the file may have afterwards.
    pub cap: Option<usize>,
}

impl Append {
    pub fn step(self, path: PathBuf, before: Option<FileBytes>) -> Result<ProposalStep> {
        let after = FileBytes::appended(before.as_ref(), &path, &self.lines)?;
        let length = text::chars(&after.text(&path)?);
        if let Some(cap) = self.cap
            && length > cap
        {
            let message = format!("the file would have {length} characters, over its cap of {cap}");
            bail!(
                Diagnostic::new(&path, message)
                    .fix("shorten the text, or make room in the file first")
            );
        }
        Ok(ProposalStep::Write {
            path,
            before,
            after,
            append: Some(self),
            executable: false,
        })
    }
}
