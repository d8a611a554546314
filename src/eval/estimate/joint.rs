//! One estimate for all the models of a run.

use super::{Forecast, RunEstimate, SkillEstimate};

pub struct JointEstimate {
    /// One for each model.
    pub each: Vec<RunEstimate>,
    pub total: RunEstimate,
}

impl JointEstimate {
    /// `each` are of one plan, and there is at least one.
    pub fn of(each: Vec<RunEstimate>) -> Self {
        let total = each[1..].iter().fold(each[0].clone(), together);
        Self { each, total }
    }
}

/// The ranges are added whole, since a library that is hard for one model tends to be hard for the next.
fn together(sum: RunEstimate, other: &RunEstimate) -> RunEstimate {
    let skills = sum.skills.into_iter().zip(&other.skills);
    let skills = skills.map(|(sum, other)| SkillEstimate {
        estimate: sum.estimate.beside(other.estimate),
        one_round: sum.one_round.beside(other.one_round),
        ..sum
    });
    let forecasts = sum.forecasts.into_iter().zip(&other.forecasts);
    let forecasts = forecasts.map(|(sum, other)| Forecast::total(&[sum, *other]));
    let mut notes = sum.notes;
    for note in &other.notes {
        if !notes.contains(note) {
            notes.push(note.clone());
        }
    }
    let models = sum.model.zip(other.model.as_ref());
    RunEstimate {
        model: models.map(|(sum, other)| format!("{sum}, {other}")),
        estimate: sum.estimate.beside(other.estimate),
        one_round: sum.one_round.beside(other.one_round),
        expected_trials: sum.expected_trials + other.expected_trials,
        reusable_trials: sum.reusable_trials + other.reusable_trials,
        learned: sum.learned || other.learned,
        subscription: sum.subscription && other.subscription,
        skills: skills.collect(),
        reserve: sum.reserve.max(other.reserve),
        notes,
        forecasts: forecasts.collect(),
        ..sum
    }
}
