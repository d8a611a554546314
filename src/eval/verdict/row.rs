//! The first part of a verdict, the facts, and the flat row in which all three parts are stored.

use super::{Decision, Measurements};
use crate::base::record::SkillVerdict;

/// What is known of a skill before any trial. `SkillVerdict` says what each field means.
#[derive(Default)]
pub struct Facts {
    pub skill: String,
    pub chars_per_turn: usize,
    pub plugin: Option<String>,
    pub pinned: bool,
    pub archived: bool,
    pub deleted: bool,
    pub unread_drafts: bool,
    pub skill_hash: Option<String>,
    pub cases_hash: Option<String>,
    pub written_cases_hash: Option<String>,
}

/// The row has no action yet. That depends on the rest of the library, so `eval::decision` gives it.
pub fn row(facts: Facts, measurements: Measurements, decision: Decision) -> SkillVerdict {
    let scores = measurements.scores;
    let ruling = decision.ruling;
    SkillVerdict {
        skill: facts.skill,
        chars_per_turn: facts.chars_per_turn,
        plugin: facts.plugin,
        pinned: facts.pinned,
        archived: facts.archived,
        deleted: facts.deleted,
        unread_drafts: facts.unread_drafts,
        skill_hash: facts.skill_hash,
        cases_hash: facts.cases_hash,
        written_cases_hash: facts.written_cases_hash,

        baseline_score: scores.baseline(),
        profile_score: scores.profile(),
        preloaded_score: scores.preloaded,
        lift: scores.lift.map(|lift| lift.with - lift.without),
        lift_low: scores.lift.map(|lift| lift.low),
        lift_high: scores.lift.map(|lift| lift.high),
        rounds: scores.lift.map_or(0, |lift| lift.rounds),
        trigger_rate: scores.trigger_rate(),
        triggers: scores.triggers,
        trigger_trials: scores.trigger_trials,
        misfires: scores.misfires,
        misfire_trials: scores.misfire_trials,
        trials: measurements.trials,
        cut: measurements.cut,
        errors: measurements.errors,
        cases_tried: measurements.cases_tried,
        drafted_cases: measurements.drafted_cases,
        taken_by: measurements.taken_by,
        name_only: measurements.name_only,
        baseline_use: measurements.baseline_use,
        profile_use: measurements.profile_use,

        firm: ruling.is_firm(),
        verdict: ruling.verdict,
        reason: ruling.reason,
        confidence: ruling.confidence,
        doubts: ruling.doubts,
        detail: ruling.detail,
        helps: ruling.helps,
        no_loss: ruling.no_loss,
        review: decision.review,

        ..SkillVerdict::default()
    }
}
