//! Chooses the pairs of skills to ask a model about, and gathers the merges that it writes.

use anyhow::Result;

use super::merge::{self, Merge, MergedSkill};
use super::review::{TidyInputs, TidyReview};
use crate::base::config::Settings;
use crate::base::record::TrialError;
use crate::eval::ask::{Asker, Prompt};
use crate::library::cases::CaseIndex;
use crate::upkeep::change::Proposal;
use crate::upkeep::lint::SizeCaps;

/// What became of one pair, for the person who watches.
pub enum MergeNotice {
    Note(String),
    Warning(String),
    Error(String),
}

pub struct Consolidation {
    /// Each with the names of its pair.
    merges: Vec<(String, Merge)>,
    /// What has been paid for, which is kept if a later call fails.
    pub proposals: Vec<Proposal>,
    pub is_complete: bool,
    notify: fn(MergeNotice),
}

impl Consolidation {
    pub fn plan(
        review: &TidyReview,
        inputs: &TidyInputs,
        cases: &CaseIndex,
        settings: &Settings,
        notify: fn(MergeNotice),
    ) -> Result<Self> {
        let caps = SizeCaps::load(settings)?;
        let mut merges = Vec::new();
        for pair in merge::pairs(review, inputs) {
            let names = format!("{} and {}", pair.kept.id, pair.absorbed.id);
            if inputs.queue.knows(&pair.key())? {
                notify(MergeNotice::Note(format!(
                    "Not asking about {names}: their merge is pending or was rejected."
                )));
                continue;
            }
            match Merge::prepare(
                &pair,
                inputs.library,
                cases,
                caps.description_of(pair.kept, settings),
            ) {
                Ok(merge) => {
                    notify(MergeNotice::Note(format!(
                        "{names} look alike ({:.0}%).",
                        100.0 * pair.likeness
                    )));
                    merges.push((names, merge));
                }
                Err(error) => {
                    notify(MergeNotice::Warning(format!(
                        "{names} look alike, but must be merged by hand: {error:#}"
                    )));
                }
            }
        }
        if merges.is_empty() {
            notify(MergeNotice::Note(
                "There is no pair of skills to ask a model about.".to_owned(),
            ));
        }
        Ok(Self {
            merges,
            proposals: Vec::new(),
            is_complete: true,
            notify,
        })
    }

    pub fn prompts(&self) -> Vec<Prompt> {
        self.merges
            .iter()
            .map(|(_, merge)| merge.prompt.clone())
            .collect()
    }

    pub async fn ask(&mut self, asker: &Asker) -> Result<()> {
        for (names, merge) in &self.merges {
            match asker.ask(&merge.prompt, |reply| merge.read(reply)).await {
                Ok(MergedSkill::Merged(proposal)) => self.proposals.push(proposal),
                Ok(MergedSkill::Apart(reason)) => {
                    (self.notify)(MergeNotice::Note(format!(
                        "The model keeps {names} apart: {reason}"
                    )));
                }
                Err(TrialError::Error(why) | TrialError::Refused(why)) => {
                    (self.notify)(MergeNotice::Error(format!("{names}: {why}")));
                    self.is_complete = false;
                }
                Err(stop) => return Err(stop.into()),
            }
        }
        Ok(())
    }

    /// Takes in how `ask` ended. Being stopped is a failure only if there is nothing to keep.
    pub fn ended(self, asked: Result<()>) -> Result<Self> {
        match asked {
            Err(error) if self.proposals.is_empty() => return Err(error),
            Err(error) => (self.notify)(MergeNotice::Error(format!("{error:#}"))),
            Ok(()) => return Ok(self),
        }
        Ok(Self {
            is_complete: false,
            ..self
        })
    }
}
