//! Where proposals are kept: a file each, from the day it is made to long after it is settled.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::proposal::Proposal;
use super::step::ProposalStep;
use crate::base::state;
use crate::base::text::Diagnostic;
use crate::library::Archive;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProposalStatus {
    Pending,
    Applied,
    Rejected,
    Undone,
    /// Its files changed while it waited, and a new proposal took its place.
    Replaced,
}

impl std::fmt::Display for ProposalStatus {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// A proposal that has been queued.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueuedProposal {
    pub id: u64,
    pub status: ProposalStatus,
    pub created: Timestamp,
    /// When the status last changed.
    pub settled: Option<Timestamp>,
    pub workspace: PathBuf,
    #[serde(flatten)]
    pub proposal: Proposal,
    /// The folders that applying it had to make.
    pub(super) folders: Vec<PathBuf>,
    /// What it would have written before each of a person's edits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before_edits: Vec<String>,
}

impl QueuedProposal {
    /// It holds a person's own work, so nothing may replace it.
    pub fn was_edited(&self) -> bool {
        !self.before_edits.is_empty()
    }

    /// Each step with the slot in the archive that is set aside for it.
    pub(super) fn slots(&self) -> impl Iterator<Item = (String, &ProposalStep)> {
        self.proposal
            .steps
            .iter()
            .zip(1..)
            .map(|(step, number)| (format!("{}-{number}", self.id), step))
    }

    /// Each text file that it writes, as it would be.
    pub fn texts(&self) -> Vec<(&Path, String)> {
        let mut texts = Vec::new();
        for step in &self.proposal.steps {
            if let ProposalStep::Write { path, after, .. } = step
                && let Ok(text) = after.text(path)
            {
                texts.push((path.as_path(), text));
            }
        }
        texts
    }
}

/// `$SKILLSIFT_HOME`, with its links resolved.
pub struct ChangeStore(pub PathBuf);

impl ChangeStore {
    pub fn journal(&self) -> PathBuf {
        self.0.join("journal.json")
    }

    pub fn archive(&self) -> Archive {
        Archive::under(&self.0)
    }

    pub fn proposals(&self) -> PathBuf {
        self.0.join("proposals")
    }

    fn file(&self, id: u64) -> PathBuf {
        self.proposals().join(format!("{id}.json"))
    }

    pub fn ids(&self) -> Result<Vec<u64>> {
        let mut ids: Vec<u64> = state::json_names(&self.proposals())?
            .iter()
            .filter_map(|name| name.parse().ok())
            .collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// `id` is as a person typed it.
    pub fn load(&self, id: &str) -> Result<QueuedProposal> {
        let missing =
            || format!("there is no proposal `{id}`\n fix: `skillsift pending --all` lists them");
        let number = id.trim().parse().ok().with_context(missing)?;
        let entry: QueuedProposal = state::read_json(&self.file(number))?.with_context(missing)?;
        ensure!(
            entry.id == number,
            Diagnostic::new(self.file(number), "the file holds another proposal's id")
                .fix("move it away")
        );
        Ok(entry)
    }

    /// Oldest first.
    pub fn all(&self) -> Result<Vec<QueuedProposal>> {
        self.ids()?
            .iter()
            .map(|id| self.load(&id.to_string()))
            .collect()
    }

    pub fn save(&self, entry: &QueuedProposal) -> Result<()> {
        state::write_json(&self.file(entry.id), entry)
    }

    pub fn settle(&self, entry: &mut QueuedProposal, status: ProposalStatus) -> Result<()> {
        entry.status = status;
        entry.settled = Some(Timestamp::now());
        self.save(entry)
    }
}
