//! The verdict on one skill, as a pure function of its trials. It also says which trials it lacks.

mod comparison;
mod edit;
mod evidence;
mod lift;
mod misfire;
mod one_check;
mod pairs;
mod reading;
mod sample;
#[cfg(test)]
pub mod simulation;
mod table;
#[cfg(test)]
mod tests;
mod unscored;

use serde::{Deserialize, Serialize};

use crate::base::record::{CaseKind, RunKind, Side, SkillVerdict};
use comparison::{Comparison, Ending};
use evidence::{EvidenceReader, SettledTry};
use misfire::Misfires;
use reading::Trend;
use table::Findings;

pub use edit::EditedPart;
pub use evidence::{CaseSide, Evidence, Observation, TrialId};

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
    pub kind: RunKind,
    /// Between versions: what a trial must see to have tested the edit.
    pub edited: EditedPart,
    /// The tools that the skill seems to need, and its trials lack.
    pub unmet_needs: Vec<String>,
    /// Whether a drafter can still add cases to the end of `scored`.
    pub more_cases: bool,
}

pub struct Assessment {
    /// Trials to do next. If there are any, `verdict` is the best guess without them.
    pub wanted: Vec<TrialId>,
    /// Cases to draft, in place of repeating those that there are. It is 0 while trials are wanted.
    pub cases_wanted: usize,
    pub verdict: SkillVerdict,
}

impl SamplingPlan {
    pub fn assess(&self, evidence: &Evidence) -> Assessment {
        let mut reader = EvidenceReader::new(evidence);
        let (main, misfires) = (
            Comparison::new(self, Side::Profile),
            Misfires::untried(self),
        );
        let mut findings = Findings {
            plan: self,
            main,
            misfires,
            preloaded: None,
            unchecked: Vec::new(),
        };
        if findings.main.tries_unmet_needs(&mut reader) {
            findings.misfires.run(self, &mut reader);
            // More cases cannot save a skill that misfires.
            let is_clean = !findings.misfires.are_too_many();
            findings
                .main
                .run(is_clean && self.room_for_drafts() > 0, &mut reader);
            findings.unchecked = self.trigger_tries(&mut reader);
            if reader.missing.is_empty() && is_clean && self.may_under_trigger(&findings.main) {
                findings
                    .preloaded
                    .insert(Comparison::new(self, Side::Preloaded))
                    .run(false, &mut reader);
            }
        }
        let wants_cases = findings.main.ending == Ending::WantsCases && reader.missing.is_empty();
        let cases_wanted = if wants_cases {
            self.scored
                .len()
                .max(FEWEST_DRAFTS)
                .min(self.room_for_drafts())
        } else {
            0
        };
        Assessment {
            verdict: findings.verdict(!reader.missing.is_empty()),
            wanted: reader.missing,
            cases_wanted,
        }
    }

    /// When a trial is due, counted from 0. Those of round 0 give a first, rough verdict.
    pub fn round_of(&self, id: TrialId) -> usize {
        let is_its_case = |&(case, _): &(usize, usize)| case == id.cell.case;
        let place = self
            .scored
            .iter()
            .position(is_its_case)
            .filter(|_| id.cell.kind == CaseKind::ShouldTrigger);
        let round = match place {
            // A verdict needs a score for each case, or three.
            Some(place) => {
                (id.try_number * self.scored.len() + place) / self.scored.len().min(FIRST_STEPS)
            }
            None => id.try_number,
        };
        round + usize::from(id.cell.side == Side::Preloaded)
    }

    /// Between versions it takes twice as many, so that a short streak of luck fails no gate.
    fn first_steps(&self) -> usize {
        if self.kind.compares_versions() {
            2 * FIRST_STEPS
        } else {
            FIRST_STEPS
        }
    }

    fn fixed_steps(&self) -> Option<usize> {
        self.rule
            .rounds
            .map(|rounds| rounds * self.scored.len().min(ROUND))
    }

    fn room_for_drafts(&self) -> usize {
        let may_draft =
            self.more_cases && self.rule.rounds.is_none() && !self.kind.compares_versions();
        if may_draft {
            ROUND.saturating_sub(self.scored.len() + self.unchecked.len())
        } else {
            0
        }
    }

    /// Whether trying the skill preloaded could change its verdict.
    fn may_under_trigger(&self, main: &Comparison) -> bool {
        let finished = || main.trials.with().flatten();
        self.offered
            && !self.kind.compares_versions()
            && main.ending == Ending::Done
            && main.reading.is_some_and(|reading| {
                reading.trend != Trend::Gains && reading.lift.sample.without < 1.0
            })
            && 2 * finished().filter(|seen| seen.loaded).count() < finished().count()
    }

    /// The tries of cases without checks. They only add to the trigger rate.
    fn trigger_tries<'a>(&self, reader: &mut EvidenceReader<'a>) -> Vec<SettledTry<'a>> {
        let cases = if self.offered {
            self.unchecked.len()
        } else {
            0
        };
        let usual = if self.scored.is_empty() {
            TRIGGER_TRIALS.div_ceil(cases.max(1))
        } else {
            1
        };
        let trials = self.rule.rounds.unwrap_or(usual) * cases.min(ROUND);
        let read = |trial: usize| {
            reader.read(
                CaseSide::should(Side::Profile, self.unchecked[trial % cases]),
                trial / cases,
            )
        };
        (0..trials).filter_map(read).collect()
    }
}
