//! Drafted cases that are in no case file: those that wait for approval, and those that were turned down.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::paths::resolve;

/// By the case file that they are for, with its links resolved.
#[derive(Clone, Debug, Default)]
pub struct QueuedDrafts {
    pub waiting: BTreeMap<PathBuf, WaitingDraft>,
    /// The requests that a person rejected, or took out of a draft.
    pub rejected: BTreeMap<PathBuf, Vec<String>>,
}

#[derive(Clone, Debug)]
pub struct WaitingDraft {
    pub proposal: u64,
    /// The whole case file, as approval would leave it.
    pub text: String,
}

impl QueuedDrafts {
    pub fn waiting_for(&self, file: &Path) -> Option<&WaitingDraft> {
        self.waiting.get(&resolve(file).ok()?)
    }

    pub fn rejected_for(&self, file: &Path) -> Option<&Vec<String>> {
        self.rejected.get(&resolve(file).ok()?)
    }

    /// The case files that approval would create in `dir`.
    pub(super) fn new_files_in(&self, dir: &Path) -> Vec<PathBuf> {
        let names = self.waiting.keys().filter_map(|file| file.file_name());
        names
            .map(|name| dir.join(name))
            .filter(|file| !file.exists() && self.waiting_for(file).is_some())
            .collect()
    }
}
