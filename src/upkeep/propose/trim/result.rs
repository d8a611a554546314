//! What a trim found, and the change that follows from it.

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use super::kept::{KeptBlock, KeptCuts};
use super::outline::TextPassage;
use super::outlined::OutlinedText;
use super::subject::TrimSubject;
use super::trials::{TrialsMade, TrimConfirmation};
use crate::base::text::{self, count};
use crate::eval::verdict::{PassageFinding, PassageOutcome};
use crate::upkeep::change::Proposal;

#[derive(Serialize)]
pub struct PassageReport {
    #[serde(flatten)]
    pub passage: TextPassage,
    #[serde(flatten)]
    pub finding: PassageFinding,
    /// An earlier trim took it out of the file.
    pub was_cut: bool,
    pub text: String,
}

impl PassageReport {
    /// What was cut comes back only if it is needed, and what is in the file goes only if it is cut.
    pub fn is_left_out(&self) -> bool {
        match self.finding.outcome {
            PassageOutcome::Cut => true,
            PassageOutcome::Needed => false,
            _ => self.was_cut,
        }
    }

    pub fn is_newly_cut(&self) -> bool {
        self.is_left_out() && !self.was_cut
    }

    pub fn is_offered_back(&self) -> bool {
        self.was_cut && !self.is_left_out()
    }
}

pub struct TrimResult {
    pub outlined: OutlinedText,
    /// One for each of its passages.
    pub passages: Vec<PassageReport>,
    /// The trials that the findings rest on.
    pub tried: TrialsMade,
    /// Absent if there was no cut to confirm.
    pub confirmation: Option<TrimConfirmation>,
    pub drafted_cases: Vec<Value>,
    /// Why no more cases were drafted, though more were wanted.
    pub undrafted: Option<String>,
}

impl TrimResult {
    /// For each block, whether the proposed text has it.
    pub fn staying(&self) -> Vec<bool> {
        self.outlined.staying(|at| self.passages[at].is_left_out())
    }

    pub fn proposed_text(&self) -> String {
        self.outlined.text.render(&self.staying())
    }

    pub fn count(&self, holds: impl Fn(&PassageReport) -> bool) -> usize {
        self.passages.iter().filter(|it| holds(it)).count()
    }

    /// Those of the findings, then those of the confirmation.
    pub fn stages(&self) -> impl Iterator<Item = &TrialsMade> {
        let confirming = self.confirmation.iter().map(|it| &it.tried);
        [&self.tried].into_iter().chain(confirming)
    }

    /// It is empty if there is nothing to change. `evidence` is for the person who decides.
    pub fn proposal(&self, subject: &TrimSubject, evidence: String) -> Result<Proposal> {
        let skill = subject.skill();
        let cut = count(self.count(PassageReport::is_newly_cut), "passage");
        let title = match self.count(PassageReport::is_offered_back) {
            0 => format!("Trim {}: cut {cut}", skill.id),
            back => format!("Trim {}: cut {cut}, restore {back}", skill.id),
        };
        let after = self.proposed_text();
        let change = text::digest([skill.source.as_str(), &after].join("\0"));
        let mut proposal = Proposal::new(title)
            .with_key(format!("trim:{}:{}", skill.id, &change[..16]))
            .with_note(evidence);
        subject.rewrite(&mut proposal, &after)?;
        Ok(proposal)
    }

    /// What to keep once the proposal is approved.
    pub fn cuts(&self) -> KeptCuts {
        let stays = self.staying();
        let mut blocks = Vec::new();
        for (place, block) in self.outlined.text.blocks.iter().enumerate() {
            let owner = self.outlined.owners[place];
            blocks.push(KeptBlock {
                kind: block.kind,
                text: block.text.clone(),
                cut_with: if stays[place] { None } else { owner },
            });
        }
        KeptCuts {
            blocks,
            passages: self.outlined.passages.clone(),
            cases: self.drafted_cases.clone(),
        }
    }
}

/// Each passage with its finding. One that is all headings which have to stay is not called cut.
pub fn reports(outlined: &OutlinedText, findings: &[PassageFinding]) -> Vec<PassageReport> {
    let is_cut =
        |at: usize| outlined.is_candidate(at) && findings[at].outcome == PassageOutcome::Cut;
    let stays = outlined.staying(is_cut);
    let mut reports = Vec::new();
    for (at, passage) in outlined.passages.iter().enumerate() {
        let outcome = if !outlined.is_candidate(at) {
            PassageOutcome::Own
        } else if is_cut(at) && outlined.blocks_of(at).all(|block| stays[block]) {
            PassageOutcome::Untested
        } else {
            findings[at].outcome
        };
        let blocks = outlined.blocks_of(at).map(|it| &outlined.text.blocks[it]);
        reports.push(PassageReport {
            passage: passage.clone(),
            finding: PassageFinding {
                outcome,
                ..findings[at]
            },
            was_cut: outlined.was_cut(at),
            text: blocks.map(|block| block.text.as_str()).collect(),
        });
    }
    reports
}
