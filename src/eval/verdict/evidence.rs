//! What a skill's trials showed, and a reader of it that notes which trials it found missing.

use rustc_hash::FxHashMap;

use crate::base::record::{CaseKind, Side, TrialUse};

/// One case on one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CaseSide {
    pub kind: CaseKind,
    pub side: Side,
    pub case: usize,
}

/// One try of one case on one side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TrialId {
    pub cell: CaseSide,
    pub try_number: usize,
}

/// As much of a finished trial as a verdict depends on.
#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// Whether each check passed. A trial that was cut before it answered has none, and so no score.
    pub passes: Vec<bool>,
    /// One for each check, or none if they weigh the same. A check that could not be made weighs 0.
    pub weights: Vec<f64>,
    /// Why a check could not be made.
    pub unseen: Option<String>,
    pub loaded: bool,
    /// The skill that loaded in its place.
    pub taken_by: Option<String>,
    pub cut: bool,
    pub lacked: Vec<String>,
    pub used: TrialUse,
    /// The part of its tokens that the model wrote.
    pub output_tokens: f64,
    /// Between versions: whether the part that was edited came before the model.
    pub saw_edit: bool,
}

/// Each try that is settled. `None` is one that failed every time, which says nothing of the skill.
pub type Evidence = FxHashMap<TrialId, Option<Observation>>;

/// An entry of the evidence.
pub type SettledTry<'a> = Option<&'a Observation>;

impl CaseSide {
    pub fn should(side: Side, case: usize) -> Self {
        Self {
            kind: CaseKind::ShouldTrigger,
            side,
            case,
        }
    }

    pub fn must_not(side: Side, case: usize) -> Self {
        Self {
            kind: CaseKind::ShouldNotTrigger,
            side,
            case,
        }
    }

    pub fn first_tries(self, count: usize) -> impl Iterator<Item = TrialId> {
        (0..count).map(move |try_number| TrialId {
            cell: self,
            try_number,
        })
    }
}

/// The rule cannot go on until more trials are in.
pub struct Waiting;

/// The rule sees only the tries that it asks for, so neither the order in which trials finish nor
/// what else is cached can change a verdict.
pub struct EvidenceReader<'a> {
    evidence: &'a Evidence,
    pub missing: Vec<TrialId>,
}

impl<'a> EvidenceReader<'a> {
    pub fn new(evidence: &'a Evidence) -> Self {
        Self {
            evidence,
            missing: Vec::new(),
        }
    }

    pub fn read(&mut self, cell: CaseSide, try_number: usize) -> Option<SettledTry<'a>> {
        let id = TrialId { cell, try_number };
        let found = self.evidence.get(&id);
        if found.is_none() {
            self.missing.push(id);
        }
        found.map(Option::as_ref)
    }

    /// Looks without asking.
    pub fn has(&self, cell: CaseSide, try_number: usize) -> bool {
        self.evidence.contains_key(&TrialId { cell, try_number })
    }

    /// Does `reads`, and says whether all that they asked for was there.
    pub fn batch(&mut self, reads: impl FnOnce(&mut Self)) -> Result<(), Waiting> {
        let before = self.missing.len();
        reads(self);
        if self.missing.len() == before {
            Ok(())
        } else {
            Err(Waiting)
        }
    }
}
