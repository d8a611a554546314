//! The rule, in short seeded plays.

mod accuracy;
mod checks;
mod cost;
mod edits;
mod faults;
mod routing;
mod sampling;

use fastrand::Rng;

use super::simulation::{Play, SimulatedSkill};
use super::{Observation, SamplingPlan, TrialId};
use crate::base::record::{CaseKind, Comparison, Side, SkillVerdict};

fn plan(cases: usize) -> SamplingPlan {
    SimulatedSkill::simple(0.0, 0.0, cases).plan(Comparison::Keep)
}

fn played(skill: &SimulatedSkill) -> Play {
    skill.play(Comparison::Keep, &mut Rng::with_seed(1))
}

/// Plays a skill with these scores, without it and with it. `change` may alter or fail each trial.
fn played_with(
    plan: SamplingPlan,
    [without, with]: [f64; 2],
    mut change: impl FnMut(TrialId, Observation) -> Option<Observation>,
) -> Play {
    let skill = SimulatedSkill::simple(without, with, plan.scored.len());
    let mut luck = Rng::with_seed(1);
    Play::of(plan, &[], |id| change(id, skill.trial(id, &mut luck)))
}

fn unchanged(_: TrialId, seen: Observation) -> Option<Observation> {
    Some(seen)
}

fn is_scored_on(id: TrialId, side: Side) -> bool {
    id.cell.kind == CaseKind::ShouldTrigger && id.cell.side == side
}

/// Such as "keep improves".
fn outcome(row: &SkillVerdict) -> String {
    format!("{} {}", row.verdict, row.reason)
}
