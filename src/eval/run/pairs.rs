//! Turns the rivals that a run found into pairs, each with a request to show and a description to mend.

use std::rc::Rc;

use crate::base::record::CompetingPair;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::tally::MeasuredSkill;
use crate::library::Library;

/// Worst first.
pub fn competing(
    measured: &[MeasuredSkill],
    plans: &[Rc<SkillPlan>],
    library: &Library,
) -> Vec<CompetingPair> {
    let mut pairs = Vec::new();
    for skill in measured {
        let Some(plan) = plans.iter().find(|plan| plan.id == skill.facts.skill) else {
            continue;
        };
        for rival in &skill.ruling.rivals {
            pairs.push(CompetingPair {
                skill: plan.id.clone(),
                rival: rival.skill.clone(),
                taken: rival.cases.len(),
                requests: skill.measurements.cases_tried,
                request: plan.suite.should_trigger[rival.cases[0]].request.clone(),
                tune: to_tune(&plan.id, &rival.skill, measured, library),
            });
        }
    }
    pairs.sort_by(CompetingPair::worst_first);
    pairs
}

/// The victim, unless the rival takes from others too, which points at its own description.
fn to_tune(
    victim: &str,
    rival: &str,
    measured: &[MeasuredSkill],
    library: &Library,
) -> Option<String> {
    let rivals = measured.iter().flat_map(|skill| &skill.ruling.rivals);
    let victims = rivals.filter(|other| other.skill == rival).count();
    let candidates = if victims > 1 {
        [rival, victim]
    } else {
        [victim, rival]
    };
    // A plugin's skill is read-only, and no wording can mend a description that the model never saw.
    let can_be_tuned = |id: &&str| {
        let is_own = library.get(id).is_some_and(|skill| skill.plugin.is_none());
        let is_name_only = measured
            .iter()
            .any(|skill| skill.facts.skill == *id && skill.measurements.name_only);
        is_own && !is_name_only
    };
    candidates.into_iter().find(can_be_tuned).map(str::to_owned)
}
