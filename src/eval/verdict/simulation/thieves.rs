//! A library in which a few skills take half of a neighbour's requests, and the routing rule played on it.

use fastrand::Rng;

use super::super::{Assessment, Evidence, Observation, ROUTED_MUST_NOTS, SamplingPlan, TrialId};
use super::Play;
use crate::base::record::{CaseKind, Comparison};

const SKILLS: usize = 90;
const THIEVES: usize = 5;
/// The chance that a try loads nothing, where something should have loaded.
const MISS: f64 = 0.05;
/// The chance that a try goes to one of the skill's two neighbours for no reason.
const SLIP: f64 = 0.02;

/// Which half a thief takes.
#[derive(Clone, Copy, Debug)]
pub enum Theft {
    /// Each request is the thief's at every try, or never.
    OfRequests,
    /// Each try is a toss of a coin.
    OfTries,
}

/// What the rule made of many libraries.
#[derive(Debug, Default)]
pub struct ThiefHunt {
    /// The libraries in which it named at least four of the five thieves.
    pub four_found: usize,
    /// The libraries in which it named an innocent pair.
    pub wrongly_accused: usize,
    /// One for the draft, one for a trial that loads a skill, and two for a trial that does not.
    pub calls_a_skill: f64,
}

impl ThiefHunt {
    /// Each skill has this many should-trigger `requests`.
    pub fn play(theft: Theft, requests: usize, libraries: usize) -> Self {
        let plan = routing_plan(requests);
        let mut luck = Rng::with_seed(1);
        let mut hunt = Self::default();
        let mut calls = 0;
        for _ in 0..libraries {
            let mut found = 0;
            let mut has_accused = false;
            for skill in 0..SKILLS {
                let is_victim = skill < THIEVES;
                let stolen = stolen_shares(is_victim.then_some(theft), requests, &mut luck);
                let (assessment, evidence) =
                    play_routing(&plan, |id| Some(imagine(id, &stolen, &mut luck)));
                calls += 1 + evidence.values().flatten().map(calls_of).sum::<usize>();
                for rival in assessment.ruling.rivals {
                    if is_victim && rival.skill == "next" {
                        found += 1;
                    } else {
                        has_accused = true;
                    }
                }
            }
            hunt.four_found += usize::from(found >= THIEVES - 1);
            hunt.wrongly_accused += usize::from(has_accused);
        }
        hunt.calls_a_skill = calls as f64 / (SKILLS * libraries) as f64;
        hunt
    }
}

pub fn routing_plan(requests: usize) -> SamplingPlan {
    SamplingPlan {
        comparison: Comparison::Routing,
        unchecked: (0..requests).collect(),
        must_not: ROUTED_MUST_NOTS,
        offered: true,
        ..SamplingPlan::default()
    }
}

/// Gives the rule the trials that it wants, until it wants no more.
pub fn play_routing(
    plan: &SamplingPlan,
    trial: impl FnMut(TrialId) -> Option<Observation>,
) -> (Assessment, Evidence) {
    let play = Play::of(plan.clone(), &[], trial);
    (plan.assess(&play.evidence), play.evidence)
}

/// For each request, the chance that the thief takes a try of it.
fn stolen_shares(theft: Option<Theft>, requests: usize, luck: &mut Rng) -> Vec<f64> {
    let share = |_| match theft {
        None => 0.0,
        Some(Theft::OfRequests) => f64::from(luck.bool()),
        Some(Theft::OfTries) => 0.5,
    };
    (0..requests).map(share).collect()
}

/// The thief is the next skill in the library.
fn imagine(id: TrialId, stolen: &[f64], luck: &mut Rng) -> Observation {
    let mut seen = Observation::default();
    if id.cell.kind == CaseKind::ShouldNotTrigger {
        seen.loaded = luck.f64() < SLIP;
    } else if luck.f64() < stolen[id.cell.case] {
        seen.taken_by = Some("next".to_owned());
    } else if luck.f64() < SLIP {
        let neighbour = if luck.bool() { "next" } else { "previous" };
        seen.taken_by = Some(neighbour.to_owned());
    } else {
        seen.loaded = luck.f64() >= MISS;
    }
    seen
}

fn calls_of(seen: &Observation) -> usize {
    if seen.loaded || seen.taken_by.is_some() {
        1
    } else {
        2
    }
}
