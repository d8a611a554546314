//! What a trim cut, kept in the private folder so that a later model can win it back.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::blocks::BlockKind;
use super::outline::TextPassage;
use crate::base::config::Settings;
use crate::base::state;
use crate::upkeep::change::{ProposalQueue, ProposalStatus};

/// It holds the cuts of all the trims before it too.
#[derive(Default, Serialize, Deserialize)]
pub struct KeptCuts {
    /// All the text's blocks, since those that stayed show where the others belong.
    pub blocks: Vec<KeptBlock>,
    pub passages: Vec<TextPassage>,
    /// Those that were drafted for the trials, as a case file would hold them.
    pub cases: Vec<Value>,
}

#[derive(Serialize, Deserialize)]
pub struct KeptBlock {
    pub kind: BlockKind,
    pub text: String,
    /// The place of its passage, if it was cut.
    pub cut_with: Option<usize>,
}

impl KeptCuts {
    /// Those of the newest trim of `file` that was approved and not undone. `file` has no links in it.
    pub fn of(file: &Path, queue: &ProposalQueue, settings: &Settings) -> Result<Self> {
        for entry in queue.history()?.iter().rev() {
            if entry.status == ProposalStatus::Applied
                && entry.proposal.paths() == [file]
                && let Some(cuts) = state::read_json(&folder(settings).join(name(entry.id)))?
            {
                return Ok(cuts);
            }
        }
        Ok(Self::default())
    }

    /// How many blocks with the same text the trim left in the file.
    pub fn copies_left(&self, block: &KeptBlock) -> usize {
        let left = self.blocks.iter().filter(|it| it.cut_with.is_none());
        left.filter(|it| it.text.trim_end() == block.text.trim_end())
            .count()
    }

    pub fn store(&self, proposal: u64, settings: &Settings) -> Result<()> {
        let folder = state::private_dir(folder(settings))?;
        state::write_json(&folder.join(name(proposal)), self)
    }
}

fn folder(settings: &Settings) -> PathBuf {
    settings.private.join("cuts")
}

fn name(proposal: u64) -> String {
    format!("{proposal}.json")
}
