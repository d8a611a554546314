//! A skill whose trials are drawn by chance, from published outcomes or invented rates.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde::Deserialize;

use super::super::{Observation, ROUND, SamplingPlan, TrialId};
use super::{Play, mean};
use crate::base::record::{CaseKind, Comparison, Side};

/// How one case goes on one side.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
enum Outcomes {
    /// Trials to draw from, each with a `1` or `0` for every check.
    Published(Vec<String>),
    /// The chance that each check passes.
    Chances(Vec<f64>),
    /// The same, of checks that pass or fail together.
    Linked(Vec<f64>),
}

impl Outcomes {
    fn draw(&self, luck: &mut Rng) -> Vec<bool> {
        let shared = luck.f64();
        match self {
            Self::Published(trials) => {
                let bits = &trials[luck.usize(..trials.len())];
                bits.bytes().map(|bit| bit == b'1').collect()
            }
            Self::Chances(chances) => chances.iter().map(|&chance| luck.f64() < chance).collect(),
            Self::Linked(chances) => chances.iter().map(|&chance| shared < chance).collect(),
        }
    }

    fn checks(&self) -> usize {
        match self {
            Self::Published(trials) => trials[0].len(),
            Self::Chances(chances) | Self::Linked(chances) => chances.len(),
        }
    }

    fn score(&self) -> f64 {
        let score_of = |bits: &String| bits.matches('1').count() as f64 / bits.len() as f64;
        match self {
            Self::Published(trials) => mean(trials.iter().map(score_of)),
            Self::Chances(chances) | Self::Linked(chances) => mean(chances.iter().copied()),
        }
    }
}

#[derive(Clone, Deserialize)]
struct SimulatedCase {
    without: Outcomes,
    with: Outcomes,
}

/// A line of the published outcomes, or a scenario.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SimulatedSkill {
    pub source: String,
    cases: Vec<SimulatedCase>,
    /// The chance of a misfire by its old version.
    misfires_before: f64,
    misfires: f64,
    /// A trial's usual cost with the skill, over that without it. `None` leaves the cost unknown.
    cost_ratio: Option<f64>,
}

impl SimulatedSkill {
    /// Cases with one check each.
    pub fn simple(without: f64, with: f64, cases: usize) -> Self {
        Self::default().and_cases(cases, &[without], &[with])
    }

    /// Cases whose checks all pass or all fail.
    pub fn linked(without: f64, with: f64, cases: usize, checks: usize) -> Self {
        let case = SimulatedCase {
            without: Outcomes::Linked(vec![without; checks]),
            with: Outcomes::Linked(vec![with; checks]),
        };
        Self {
            cases: vec![case; cases],
            ..Self::default()
        }
    }

    /// Adds `count` cases, whose checks pass with these chances.
    pub fn and_cases(mut self, count: usize, without: &[f64], with: &[f64]) -> Self {
        let case = SimulatedCase {
            without: Outcomes::Chances(without.to_vec()),
            with: Outcomes::Chances(with.to_vec()),
        };
        self.cases.extend(vec![case; count]);
        self
    }

    pub fn misfiring(self, before: f64, after: f64) -> Self {
        Self {
            misfires_before: before,
            misfires: after,
            ..self
        }
    }

    /// Each trial's cost then lies anywhere from half to double its side's usual one.
    pub fn costing(self, ratio: f64) -> Self {
        Self {
            cost_ratio: Some(ratio),
            ..self
        }
    }

    /// The skills in the outside data beside the checkout, if it is there.
    pub fn published() -> Option<Vec<Self>> {
        let usual =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/data/outcomes/outcomes.jsonl");
        let file = std::env::var_os("SKILLSIFT_OUTCOMES").map_or(usual, PathBuf::from);
        let text = std::fs::read_to_string(file).ok()?;
        let skills = text.lines().map(|line| serde_json::from_str(line).unwrap());
        Some(skills.collect())
    }

    pub fn true_lift(&self) -> f64 {
        mean(
            self.cases
                .iter()
                .map(|case| case.with.score() - case.without.score()),
        )
    }

    pub fn plan(&self, comparison: Comparison) -> SamplingPlan {
        let checks = self.cases.iter().map(|case| case.with.checks());
        SamplingPlan {
            scored: checks.enumerate().collect(),
            must_not: 1,
            offered: true,
            offered_before: comparison == Comparison::Edit,
            comparison,
            ..SamplingPlan::default()
        }
    }

    pub fn trial(&self, id: TrialId, luck: &mut Rng) -> Observation {
        let is_with = id.cell.side != Side::Baseline;
        let mut seen = Observation::default();
        if id.cell.kind == CaseKind::ShouldNotTrigger {
            let chance = if is_with {
                self.misfires
            } else {
                self.misfires_before
            };
            seen.loaded = luck.f64() < chance;
            return seen;
        }
        let case = &self.cases[id.cell.case];
        let outcomes = if is_with { &case.with } else { &case.without };
        seen.passes = outcomes.draw(luck);
        seen.loaded = true;
        if let Some(ratio) = self.cost_ratio {
            let usual = if is_with { ratio } else { 1.0 };
            seen.used.tokens = usual * (2.0 * luck.f64() - 1.0).exp2();
        }
        seen
    }

    pub fn play(&self, comparison: Comparison, luck: &mut Rng) -> Play {
        Play::of(self.plan(comparison), &[], |id| Some(self.trial(id, luck)))
    }

    /// `count` plays, the same each time.
    pub fn plays(&self, comparison: Comparison, count: usize) -> Vec<Play> {
        let mut luck = Rng::with_seed(1);
        (0..count)
            .map(|_| self.play(comparison, &mut luck))
            .collect()
    }

    /// Plays it on `cases` of its cases, drawn with replacement. With `drafts`, more are drawn on request.
    pub fn play_sample(&self, cases: usize, drafts: bool, luck: &mut Rng) -> Play {
        let mut drawn = Self::default();
        let count = if drafts { ROUND } else { cases };
        for _ in 0..count {
            drawn
                .cases
                .push(self.cases[luck.usize(..self.cases.len())].clone());
        }
        let mut plan = drawn.plan(Comparison::Keep);
        plan.more_cases = drafts;
        let spare = plan.scored.split_off(cases);
        Play::of(plan, &spare, |id| Some(drawn.trial(id, luck)))
    }
}
