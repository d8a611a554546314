//! Who answers to a skill's requests when the whole list is on offer?
//!
//! Each request is tried once. Only one on which the wrong skill loaded is tried again, to tell a rival from a slip.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::super::evidence::{EvidenceReader, Waiting};
use super::super::{Assessment, CaseSide, Evidence, Observation, Ruling, SamplingPlan, Scores};
use super::Question;
use crate::base::record::{Reason, Side};

/// The requests of each kind that a skill should have. A rival that takes half of them escapes five once in 32 times.
pub const ROUTED_REQUESTS: usize = 5;
/// One is enough, since every other skill's requests are near misses too.
pub const ROUTED_MUST_NOTS: usize = 1;
/// How often a skill must load in another's place to be called its rival.
const TIMES_TAKEN: usize = 3;
/// The most tries of a request that another skill took.
const MOST_TRIES: usize = 6;
/// The tries of a must-not request on which the skill loaded.
const MISFIRE_TRIES: usize = 3;

/// A skill that loaded in this one's place too often for chance.
#[derive(Clone, Debug, PartialEq)]
pub struct Rival {
    pub skill: String,
    /// The should-trigger cases that it took, the most often taken first.
    pub cases: Vec<usize>,
}

pub struct Routing;

impl Question for Routing {
    fn assess(&self, plan: &SamplingPlan, evidence: &Evidence) -> Assessment {
        let mut survey = Survey {
            reader: EvidenceReader::new(evidence),
            scores: Scores::default(),
            takers: BTreeMap::new(),
            has_failed: false,
        };
        if plan.offered {
            survey.try_must_nots(plan.must_not);
            // What it waits for is among the reader's missing trials.
            let _ = survey.try_requests(plan.scored.len() + plan.unchecked.len());
        }
        let reason = if survey.has_failed {
            Reason::Errors
        } else if survey.reader.missing.is_empty() {
            Reason::Routed
        } else {
            Reason::Budget
        };
        Assessment {
            ruling: Ruling {
                rivals: survey.rivals(),
                ..Ruling::unmeasured(reason, None)
            },
            wanted: survey.reader.missing,
            cases_wanted: 0,
            scores: survey.scores,
        }
    }

    fn checks_work(&self) -> bool {
        false
    }
}

/// What the tries that have been read so far show.
struct Survey<'a> {
    reader: EvidenceReader<'a>,
    scores: Scores,
    /// For each skill that loaded in this one's place, the case of each such try.
    takers: BTreeMap<&'a str, Vec<usize>>,
    has_failed: bool,
}

/// A request that another skill took at its first try.
struct TakenRequest<'a> {
    case: usize,
    taker: &'a str,
}

impl<'a> Survey<'a> {
    fn try_requests(&mut self, requests: usize) -> Result<(), Waiting> {
        let missing_before = self.reader.missing.len();
        let mut suspects = self.try_each_once(requests);
        for try_number in 1..MOST_TRIES {
            if self.reader.missing.len() > missing_before {
                return Err(Waiting);
            }
            suspects.retain(|request| self.takers[request.taker].len() < TIMES_TAKEN);
            for request in &suspects {
                self.try_request(request.case, try_number);
            }
        }
        Ok(())
    }

    /// Only these tries count towards the trigger rate, since the later ones are picked for having gone wrong.
    fn try_each_once(&mut self, requests: usize) -> Vec<TakenRequest<'a>> {
        let mut taken = Vec::new();
        for case in 0..requests {
            let Some(seen) = self.try_request(case, 0) else {
                continue;
            };
            self.scores.trigger_trials += 1;
            self.scores.triggers += usize::from(seen.loaded);
            if let Some(taker) = &seen.taken_by {
                taken.push(TakenRequest { case, taker });
            }
        }
        taken
    }

    fn try_request(&mut self, case: usize, try_number: usize) -> Option<&'a Observation> {
        let seen = self.read(CaseSide::should(Side::Profile, case), try_number)?;
        if let Some(taker) = &seen.taken_by {
            self.takers.entry(taker).or_default().push(case);
        }
        Some(seen)
    }

    fn try_must_nots(&mut self, requests: usize) {
        for case in 0..requests {
            if self.misfires(case, 0) {
                for try_number in 1..MISFIRE_TRIES {
                    self.misfires(case, try_number);
                }
            }
        }
    }

    /// Counts one try of a must-not request, and says whether the skill loaded.
    fn misfires(&mut self, case: usize, try_number: usize) -> bool {
        let Some(seen) = self.read(CaseSide::must_not(Side::Profile, case), try_number) else {
            return false;
        };
        self.scores.misfire_trials += 1;
        self.scores.misfires += usize::from(seen.loaded);
        seen.loaded
    }

    /// `None` for a try that is not in yet, or that failed.
    fn read(&mut self, cell: CaseSide, try_number: usize) -> Option<&'a Observation> {
        let settled = self.reader.read(cell, try_number)?;
        self.has_failed |= settled.is_none();
        settled
    }

    fn rivals(&self) -> Vec<Rival> {
        let mut rivals = Vec::new();
        for (&skill, tries) in &self.takers {
            if tries.len() < TIMES_TAKEN {
                continue;
            }
            let times = |case: usize| tries.iter().filter(|&&other| other == case).count();
            let mut cases = tries.clone();
            cases.sort_by_key(|&case| (Reverse(times(case)), case));
            cases.dedup();
            rivals.push(Rival {
                skill: skill.to_owned(),
                cases,
            });
        }
        rivals
    }
}
