//! The verdict on one skill, as a pure function of its trials. It also says which trials it lacks.

mod breakage;
mod case;
mod contrast;
mod cost;
mod decision;
mod edited_part;
mod evidence;
mod findings;
mod lift;
mod lift_rule;
mod measurements;
mod misfire;
mod one_check;
mod pairs;
mod question;
mod reading;
mod row;
mod sample;
#[cfg(test)]
pub mod simulation;
mod table;
#[cfg(test)]
mod tests;
mod unscored;

use serde::{Deserialize, Serialize};

use crate::base::record::{CaseKind, Comparison, Side};

pub use decision::{Decision, ReviewOutcome, Ruling};
pub use edited_part::EditedPart;
pub use evidence::{CaseSide, Evidence, Observation, TrialId};
pub use measurements::{Measurements, Scores};
pub use question::trim::{
    DRAFTS_AT_ONCE, MOST_TRIM_CASES, MOST_TRIM_TRIALS, PassageFinding, PassageOutcome,
    TrimCandidate, TrimFindings,
};
pub use question::{ROUTED_MUST_NOTS, ROUTED_REQUESTS, Rival, question};
pub use row::{Facts, row};

/// The most cases in one round, and the most that drafts bring a skill to.
pub const ROUND: usize = 12;
/// The fewest steps that can settle a verdict, and the most that are spent on one.
const FIRST_STEPS: usize = 3;
const MOST_STEPS: usize = 24;
/// Up to this many cases, one check can keep a skill.
const FEW_CASES: usize = 3;
/// The fewest cases to ask a drafter for, since each call pays for reading the skill.
const FEWEST_DRAFTS: usize = 4;
/// Trials that a skill with no checks at all gets, to measure its triggering.
const TRIGGER_TRIALS: usize = 6;
/// Allows for figures such as 0.9 and 0.1 not being exact in binary.
const EPSILON: f64 = 1e-9;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct VerdictRule {
    pub min_lift: f64,
    /// A fixed count, in place of adding steps until the verdict is clear.
    pub rounds: Option<usize>,
    /// Tries of each must-not case, in place of a few in all.
    pub misfire_tries: Option<usize>,
    pub max_misfires: usize,
}

impl Default for VerdictRule {
    fn default() -> Self {
        Self {
            min_lift: 0.10,
            rounds: None,
            misfire_tries: None,
            max_misfires: 0,
        }
    }
}

/// What a rule makes of the trials so far.
pub struct Assessment {
    /// Trials to do next. If there are any, `ruling` is the best guess without them.
    pub wanted: Vec<TrialId>,
    /// Cases to draft, in place of repeating those that there are. It is 0 while trials are wanted.
    pub cases_wanted: usize,
    pub scores: Scores,
    pub ruling: Ruling,
}

/// What there is to try for one skill. Cases are listed in the order in which to sample them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SamplingPlan {
    pub rule: VerdictRule,
    /// Each should-trigger case that has checks, with how many.
    pub scored: Vec<(usize, usize)>,
    /// Should-trigger cases that measure triggering only.
    pub unchecked: Vec<usize>,
    pub must_not: usize,
    /// Whether the model is left to load the skill. If not, it can neither trigger nor misfire.
    pub offered: bool,
    /// The same, of the baseline's version of it.
    pub offered_before: bool,
    #[serde(rename = "kind")]
    pub comparison: Comparison,
    /// Between versions: what a trial must see to have tested the edit.
    pub edited: EditedPart,
    /// In a trim: the passages that the profile lacks.
    #[serde(skip)]
    pub candidates: Vec<TrimCandidate>,
    /// The tools that the skill seems to need, and its trials lack.
    pub unmet_needs: Vec<String>,
    /// Whether a drafter can still add cases to the end of `scored`.
    pub more_cases: bool,
    /// It is always loaded, so it needs no must-not case.
    pub is_memory_doc: bool,
}

impl SamplingPlan {
    pub fn assess(&self, evidence: &Evidence) -> Assessment {
        question(self.comparison).assess(self, evidence)
    }

    /// When a trial is due, counted from 0.
    pub fn round_of(&self, id: TrialId) -> usize {
        let cases = self.scored.len();
        let place = self
            .scored
            .iter()
            .position(|&(case, _)| case == id.cell.case);
        let round = match place {
            // A verdict needs a score for each case, or three.
            Some(place) if id.cell.kind == CaseKind::ShouldTrigger => {
                (id.try_number * cases + place) / cases.min(FIRST_STEPS)
            }
            _ => id.try_number,
        };
        round + usize::from(id.cell.side == Side::Preloaded)
    }

    fn fixed_steps(&self) -> Option<usize> {
        self.rule
            .rounds
            .map(|rounds| rounds * self.scored.len().min(ROUND))
    }
}
