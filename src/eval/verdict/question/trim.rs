//! Which passages does a text still need? The profile has the text less all its candidates, and the baseline has
//! the whole. Every case is checked on the same criteria, those of the first candidate first.

use std::cmp::Reverse;
use std::ops::Range;

use serde::Serialize;

use super::super::evidence::{EvidenceReader, Waiting};
use super::super::{Assessment, CaseSide, Evidence, Observation, Ruling, SamplingPlan, Scores};
use super::Question;
use crate::base::record::{Reason, Side};

/// The most trials of both texts. The whole text is tried at most once on each case.
pub const MOST_TRIM_TRIALS: usize = 45;
pub const MOST_TRIM_CASES: usize = 12;
/// A rule that is followed 70% of the time holds this often in a row 6% of the time.
const CHANCES: usize = 8;
const FEWEST_CASES: usize = 3;
const MOST_TRIES: usize = 4;
/// How many cases are repeated, or drafted, before the next look.
const REPEATS_AT_ONCE: usize = 6;
pub const DRAFTS_AT_ONCE: usize = 4;
/// Trials are clearly dearer if they take this many times the tokens, and two standard errors do not explain it.
const DEARER: f64 = 1.2;

/// A passage that is left out of the trimmed text.
#[derive(Clone, Debug)]
pub struct TrimCandidate {
    /// Its places among each case's checks.
    pub criteria: Range<usize>,
    /// It states what the agent could look up, so the cost of looking counts too.
    pub is_findable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PassageOutcome {
    Cut,
    Needed,
    Ignored,
    #[default]
    Untested,
    /// It was never a candidate.
    Own,
}

impl PassageOutcome {
    pub const ALL: [Self; 5] = [
        Self::Cut,
        Self::Needed,
        Self::Ignored,
        Self::Untested,
        Self::Own,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cut => "cut",
            Self::Needed => "needed",
            Self::Ignored => "ignored",
            Self::Untested => "untested",
            Self::Own => "own",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct PassageFinding {
    pub outcome: PassageOutcome,
    /// Those of the criterion that had the fewest, in trials of the trimmed text.
    pub chances: usize,
    /// The trials in which any of its criteria broke.
    pub broken_without: usize,
    pub broken_with: usize,
    /// It is needed because trials took clearly more tokens without it.
    pub dearer_without: bool,
}

pub struct TrimFindings {
    /// One for each candidate.
    pub passages: Vec<PassageFinding>,
    /// The criteria that too few cases give a chance, of the passages that may yet be cut.
    pub untempted: Vec<usize>,
    /// How many cases to draft for those.
    pub cases_wanted: usize,
}

impl TrimFindings {
    pub fn of(plan: &SamplingPlan, evidence: &Evidence) -> Self {
        let trials = TrimTrials::read(plan, &mut EvidenceReader::new(evidence));
        let mut untempted = Vec::new();
        for passage in trials.unbroken() {
            let criteria = passage.criteria.clone();
            untempted.extend(criteria.filter(|&it| trials.tally(it).cases < FEWEST_CASES));
        }
        let room = MOST_TRIM_CASES.saturating_sub(trials.cases.len());
        let findings = plan.candidates.iter().map(|it| trials.finding(it));
        Self {
            passages: findings.collect(),
            cases_wanted: if untempted.is_empty() {
                0
            } else {
                room.min(DRAFTS_AT_ONCE)
            },
            untempted,
        }
    }
}

pub struct Trim;

impl Question for Trim {
    /// With one round, it only tries the trimmed text once on each case, to learn which criteria lack cases.
    fn assess(&self, plan: &SamplingPlan, evidence: &Evidence) -> Assessment {
        let mut reader = EvidenceReader::new(evidence);
        TrimTrials::read(plan, &mut reader);
        Assessment {
            wanted: reader.missing,
            cases_wanted: 0,
            scores: Scores::default(),
            ruling: Ruling::unmeasured(Reason::NoChecks, None),
        }
    }

    fn counts_chances(&self) -> bool {
        true
    }
}

/// Whether the criterion was met. `None` if the trial gave it no chance, or was ended by one of our limits.
fn mark(trial: &Observation, criterion: usize) -> Option<bool> {
    if trial.cut || trial.weights.get(criterion) == Some(&0.0) {
        return None;
    }
    trial.passes.get(criterion).copied()
}

/// Whether all of a passage's criteria that had a chance were met.
fn passage_mark(trial: &Observation, passage: &TrimCandidate) -> Option<bool> {
    let marks = passage.criteria.clone().filter_map(|it| mark(trial, it));
    marks.reduce(|all, met| all && met)
}

struct CaseTrials<'a> {
    case: usize,
    tries: usize,
    trimmed: Vec<&'a Observation>,
    whole: Option<&'a Observation>,
}

impl CaseTrials<'_> {
    fn tempts(&self, criterion: usize) -> bool {
        self.trimmed.iter().any(|it| mark(it, criterion).is_some())
    }

    fn trimmed_marks(&self, passage: &TrimCandidate) -> Vec<bool> {
        let marks = self.trimmed.iter().map(|it| passage_mark(it, passage));
        marks.flatten().collect()
    }

    /// The logarithm of the trimmed text's tokens over the whole text's.
    fn log_cost_ratio(&self) -> Option<f64> {
        let tokens = |trial: &Observation| trial.used.tokens;
        let whole = tokens(self.whole?);
        let total: f64 = self.trimmed.iter().map(|trial| tokens(trial)).sum();
        let ratio = (total / self.trimmed.len() as f64 / whole).ln();
        ratio.is_finite().then_some(ratio)
    }
}

/// How one criterion fared without its passage.
#[derive(Default)]
struct CriterionTally {
    chances: usize,
    broken: usize,
    cases: usize,
}

impl CriterionTally {
    fn holds(&self) -> bool {
        self.broken == 0 && self.chances >= CHANCES && self.cases >= FEWEST_CASES
    }
}

struct TrimTrials<'a> {
    candidates: &'a [TrimCandidate],
    cases: Vec<CaseTrials<'a>>,
}

impl<'a> TrimTrials<'a> {
    /// Reads the tries in the order in which the rule asks for them, up to the first that are missing.
    fn read(plan: &'a SamplingPlan, reader: &mut EvidenceReader<'a>) -> Self {
        let untried = |&(case, _): &(usize, usize)| CaseTrials {
            case,
            tries: 0,
            trimmed: Vec::new(),
            whole: None,
        };
        let cases = plan.scored.iter().take(MOST_TRIM_CASES);
        let mut trials = Self {
            candidates: &plan.candidates,
            cases: cases.map(untried).collect(),
        };
        let mut next = Vec::from_iter(0..trials.cases.len());
        while !next.is_empty() {
            if trials.read_trimmed(&next, reader).is_err() || plan.rule.rounds == Some(1) {
                return trials;
            }
            next = trials.worth_repeating();
        }
        trials.read_whole(reader);
        trials
    }

    fn read_trimmed(
        &mut self,
        places: &[usize],
        reader: &mut EvidenceReader<'a>,
    ) -> Result<(), Waiting> {
        reader.batch(|reader| {
            for &place in places {
                let case = &mut self.cases[place];
                let cell = CaseSide::should(Side::Profile, case.case);
                case.trimmed.extend(reader.read(cell, case.tries).flatten());
                case.tries += 1;
            }
        })
    }

    /// The whole text is tried where something broke, and where its cost is needed for comparison.
    fn read_whole(&mut self, reader: &mut EvidenceReader<'a>) {
        for case in &mut self.cases {
            let is_wanted = self.candidates.iter().any(|passage| {
                let marks = case.trimmed_marks(passage);
                marks.contains(&false) || (passage.is_findable && !marks.is_empty())
            });
            if is_wanted {
                let cell = CaseSide::should(Side::Baseline, case.case);
                case.whole = reader.read(cell, 0).flatten();
            }
        }
    }

    /// The places of the cases that give a chance to the most criteria which still lack some.
    fn worth_repeating(&self) -> Vec<usize> {
        let mut open = Vec::new();
        for passage in self.unbroken() {
            let criteria = passage.criteria.clone();
            let is_tempted_enough = |criterion| self.tally(criterion).cases >= FEWEST_CASES;
            if criteria.clone().all(is_tempted_enough) {
                open.extend(criteria.filter(|&criterion| !self.tally(criterion).holds()));
            }
        }
        let mut ranked = Vec::new();
        for (place, case) in self.cases.iter().enumerate() {
            let served = open.iter().filter(|&&it| case.tempts(it)).count();
            if served > 0 && case.tries < MOST_TRIES {
                ranked.push((case.tries, Reverse(served), place));
            }
        }
        ranked.sort_unstable();
        let tried: usize = self.cases.iter().map(|case| case.tries).sum();
        let left = MOST_TRIM_TRIALS.saturating_sub(tried + self.cases.len());
        ranked.truncate(left.min(REPEATS_AT_ONCE));
        ranked.into_iter().map(|(_, _, place)| place).collect()
    }

    /// The passages that may yet be cut.
    fn unbroken(&self) -> impl Iterator<Item = &TrimCandidate> {
        self.candidates.iter().filter(|passage| {
            let mut criteria = passage.criteria.clone();
            criteria.all(|criterion| self.tally(criterion).broken == 0)
        })
    }

    fn tally(&self, criterion: usize) -> CriterionTally {
        let mut tally = CriterionTally::default();
        for case in &self.cases {
            let marks = Vec::from_iter(case.trimmed.iter().filter_map(|it| mark(it, criterion)));
            if !marks.is_empty() {
                tally.cases += 1;
                tally.chances += marks.len();
                tally.broken += breaks(&marks);
            }
        }
        tally
    }

    fn finding(&self, passage: &TrimCandidate) -> PassageFinding {
        let tallies = Vec::from_iter(passage.criteria.clone().map(|it| self.tally(it)));
        // The two texts are compared on the cases where this passage broke.
        let mut without = Vec::new();
        let mut with = Vec::new();
        for case in &self.cases {
            let marks = case.trimmed_marks(passage);
            if marks.contains(&false) {
                without.extend(marks);
                with.extend(case.whole.and_then(|trial| passage_mark(trial, passage)));
            }
        }
        let broken_without = breaks(&without);
        let broken_with = breaks(&with);
        // These cases were picked for a break, so luck alone would make the whole text look somewhat better.
        let is_far_rarer_with = 2 * broken_with * without.len() < broken_without * with.len();
        let is_dearer = if passage.is_findable {
            self.is_dearer_without(passage)
        } else {
            Some(false)
        };
        let dearer_without = is_dearer == Some(true);
        let outcome = if dearer_without {
            PassageOutcome::Needed
        } else if is_dearer.is_some() && tallies.iter().all(CriterionTally::holds) {
            PassageOutcome::Cut
        } else if with.is_empty() {
            PassageOutcome::Untested
        } else if is_far_rarer_with {
            PassageOutcome::Needed
        } else {
            PassageOutcome::Ignored
        };
        PassageFinding {
            outcome,
            chances: tallies.iter().map(|it| it.chances).min().unwrap_or(0),
            broken_without,
            broken_with,
            dearer_without,
        }
    }

    /// Compares the two texts on the cases that called for what the passage says. `None` if too few have a cost.
    fn is_dearer_without(&self, passage: &TrimCandidate) -> Option<bool> {
        let cases = self.cases.iter();
        let relevant = cases.filter(|case| !case.trimmed_marks(passage).is_empty());
        let ratios = Vec::from_iter(relevant.filter_map(CaseTrials::log_cost_ratio));
        if ratios.len() < FEWEST_CASES {
            return None;
        }
        let count = ratios.len() as f64;
        let mean = ratios.iter().sum::<f64>() / count;
        let squares: f64 = ratios.iter().map(|ratio| (ratio - mean).powi(2)).sum();
        let standard_error = (squares / (count - 1.0) / count).sqrt();
        Some(mean >= DEARER.ln() && mean > 2.0 * standard_error)
    }
}

fn breaks(marks: &[bool]) -> usize {
    marks.iter().filter(|met| !**met).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::record::Comparison;

    /// The finding for one passage with one criterion. `play` gives a trial's mark and its tokens.
    fn played(
        cases: usize,
        is_findable: bool,
        play: impl Fn(Side, usize, usize) -> (Option<bool>, f64),
    ) -> PassageFinding {
        let plan = SamplingPlan {
            comparison: Comparison::Trim,
            scored: (0..cases).map(|case| (case, 1)).collect(),
            candidates: vec![TrimCandidate {
                criteria: 0..1,
                is_findable,
            }],
            ..SamplingPlan::default()
        };
        let mut evidence = Evidence::default();
        while let Some(&id) = plan.assess(&evidence).wanted.first() {
            let (mark, tokens) = play(id.cell.side, id.cell.case, id.try_number);
            let mut seen = Observation {
                passes: vec![mark == Some(true)],
                weights: vec![f64::from(mark.is_some())],
                ..Observation::default()
            };
            seen.used.tokens = tokens;
            evidence.insert(id, Some(seen));
        }
        TrimFindings::of(&plan, &evidence).passages[0]
    }

    #[test]
    fn a_rule_that_only_two_cases_tempt_is_untested() {
        let finding = played(12, false, |_, case, _| ((case < 2).then_some(true), 1.0));
        assert_eq!(finding.outcome, PassageOutcome::Untested);
    }

    #[test]
    fn one_slip_is_enough_to_stay() {
        let play = |side, case, at| (Some(side == Side::Baseline || (case, at) != (2, 1)), 1.0);
        assert_eq!(played(3, false, play).outcome, PassageOutcome::Needed);
    }

    #[test]
    fn a_rule_that_breaks_half_the_time_either_way_is_ignored() {
        let play = |side, case: usize, _| match side {
            Side::Baseline => (Some(case.is_multiple_of(2)), 1.0),
            _ => (Some(case >= 4), 1.0),
        };
        assert_eq!(played(8, false, play).outcome, PassageOutcome::Ignored);
    }

    #[test]
    fn a_fact_is_needed_only_if_finding_it_is_clearly_dearer() {
        let outcome = |tokens: fn(usize) -> f64| {
            let play = |side, case, _| match side {
                Side::Baseline => (Some(true), 100.0),
                _ => (Some(true), tokens(case)),
            };
            played(4, true, play).outcome
        };
        assert_eq!(outcome(|case| 140.0 + case as f64), PassageOutcome::Needed);
        assert_eq!(outcome(|_| 105.0), PassageOutcome::Cut);
        let erratic = |case| [400.0, 70.0, 90.0, 100.0][case];
        assert_eq!(outcome(erratic), PassageOutcome::Cut);
        assert_eq!(outcome(|_| 0.0), PassageOutcome::Untested);
    }
}
