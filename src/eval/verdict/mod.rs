//! The verdict on one skill, as a pure function of its trials. It also says which trials it lacks.

mod breakage;
mod case;
mod comparison;
mod cost;
mod edit;
mod evidence;
mod findings;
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
use findings::Findings;
use reading::Trend;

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

pub struct Assessment {
    /// Trials to do next. If there are any, `verdict` is the best guess without them.
    pub wanted: Vec<TrialId>,
    /// Cases to draft, in place of repeating those that there are. It is 0 while trials are wanted.
    pub cases_wanted: usize,
    pub verdict: SkillVerdict,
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

impl SamplingPlan {
    pub fn assess(&self, evidence: &Evidence) -> Assessment {
        let mut reader = EvidenceReader::new(evidence);
        let findings = self.find(&mut reader);
        let lacks_trials = !reader.missing.is_empty();
        let mut cases_wanted = 0;
        if findings.main.ending == Ending::WantsCases && !lacks_trials {
            let to_double = self.scored.len().max(FEWEST_DRAFTS);
            cases_wanted = to_double.min(self.room_for_drafts());
        }
        Assessment {
            verdict: table::verdict(&findings, lacks_trials),
            wanted: reader.missing,
            cases_wanted,
        }
    }

    /// When a trial is due, counted from 0. Those of round 0 give a first, rough verdict.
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

    /// Follows the rule as far as the evidence goes.
    fn find<'a>(&'a self, reader: &mut EvidenceReader<'a>) -> Findings<'a> {
        let mut findings = Findings::untried(self);
        if !findings.main.tries_unmet_needs(reader) {
            return findings;
        }
        findings.misfires.run(self, reader);
        // More cases cannot save a skill that misfires.
        let is_clean = !findings.misfires.are_too_many();
        let may_draft = is_clean && self.room_for_drafts() > 0;
        findings.main.run(may_draft, reader);
        findings.unchecked = self.trigger_tries(reader);
        if reader.missing.is_empty() && is_clean && self.may_under_trigger(&findings) {
            let mut preloaded = Comparison::new(self, Side::Preloaded);
            preloaded.run(false, reader);
            findings.preloaded = Some(preloaded);
        }
        findings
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
    fn may_under_trigger(&self, findings: &Findings) -> bool {
        let main = &findings.main;
        if !self.offered || self.kind.compares_versions() || main.ending != Ending::Done {
            return false;
        }
        let has_room_to_gain = main.reading.is_some_and(|reading| {
            reading.trend != Trend::Gains && reading.lift.sample.without < 1.0
        });
        let finished = main.trials.with().flatten().count();
        let loaded = main
            .trials
            .with()
            .flatten()
            .filter(|seen| seen.loaded)
            .count();
        has_room_to_gain && 2 * loaded < finished && !findings.is_cheaper()
    }

    /// The tries of cases without checks. They only add to the trigger rate.
    fn trigger_tries<'a>(&self, reader: &mut EvidenceReader<'a>) -> Vec<SettledTry<'a>> {
        let cases = self.unchecked.len();
        if !self.offered || cases == 0 {
            return Vec::new();
        }
        let usual_rounds = if self.scored.is_empty() {
            TRIGGER_TRIALS.div_ceil(cases)
        } else {
            1
        };
        let trials = self.rule.rounds.unwrap_or(usual_rounds) * cases.min(ROUND);
        let mut tries = Vec::new();
        for trial in 0..trials {
            let cell = CaseSide::should(Side::Profile, self.unchecked[trial % cases]);
            tries.extend(reader.read(cell, trial / cases));
        }
        tries
    }
}
