//! Whether the checks that went unscored could be hiding another verdict.
//!
//! A check that one trial cannot settle is dropped from its whole case. That keeps the sides even,
//! but it also drops what the other trials showed, which may be the skill's one failure.

use super::case::TriedCase;
use super::evidence::{Observation, SettledTry};
use super::pairs::PairedTrials;
use crate::base::record::Verdict;

/// Whether `verdict` would fall if the dropped checks were put back, and had gone against it
/// wherever they are unknown.
pub fn could_overturn(trials: &PairedTrials, verdict: Verdict, min_lift: f64) -> bool {
    if !trials.cases.iter().any(drops_a_result) {
        return false;
    }
    let lowest = lift(trials, Guess::Fails, Guess::Passes);
    let highest = lift(trials, Guess::Passes, Guess::Fails);
    match verdict {
        Verdict::Keep | Verdict::Better => lowest < min_lift,
        Verdict::Same => lowest <= -min_lift,
        Verdict::Worse => highest > -min_lift,
        Verdict::Remove => highest >= min_lift,
        Verdict::Unmeasured => false,
    }
}

/// Whether every check of every finished trial went unscored.
pub fn is_all_unscored(trials: &PairedTrials) -> bool {
    let mut weights = trials
        .cases
        .iter()
        .flat_map(finished)
        .flat_map(|seen| &seen.weights)
        .peekable();
    weights.peek().is_some() && weights.all(|weight| *weight == 0.0)
}

/// What an unscored check is taken to do.
#[derive(Clone, Copy, PartialEq)]
enum Guess {
    Passes,
    Fails,
}

fn finished<'a>(case: &TriedCase<'a>) -> impl Iterator<Item = &'a Observation> {
    case.without.iter().chain(&case.with).flatten().copied()
}

/// Each check's weight in the trials that settled it, or 0 if none did.
fn full_weights(case: &TriedCase) -> Vec<f64> {
    let mut weights: Vec<f64> = Vec::new();
    for seen in finished(case) {
        weights.resize(weights.len().max(seen.weights.len()), 0.0);
        for (most, weight) in weights.iter_mut().zip(&seen.weights) {
            *most = most.max(*weight);
        }
    }
    weights
}

fn drops_a_result(case: &TriedCase) -> bool {
    finished(case).any(|seen| {
        let mut weights = seen.weights.iter().enumerate();
        weights.any(|(check, weight)| *weight > 0.0 && !case.counts(check))
    })
}

fn lift(trials: &PairedTrials, with: Guess, without: Guess) -> f64 {
    let lifts = trials.cases.iter().filter_map(|case| {
        let weights = full_weights(case);
        let with = mean_score(&case.with, &weights, with)?;
        let without = mean_score(&case.without, &weights, without)?;
        Some(with - without)
    });
    mean(lifts).unwrap_or_default()
}

fn mean_score(tries: &[SettledTry], weights: &[f64], guess: Guess) -> Option<f64> {
    let score = |seen: &&Observation| {
        let mut passed = 0.0;
        let mut all = 0.0;
        for ((passes, own), full) in seen.passes.iter().zip(&seen.weights).zip(weights) {
            all += full;
            if *passes || (*own == 0.0 && guess == Guess::Passes) {
                passed += full;
            }
        }
        if all > 0.0 { Some(passed / all) } else { None }
    };
    mean(tries.iter().flatten().filter_map(score))
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let values: Vec<f64> = values.collect();
    if values.is_empty() {
        return None;
    }
    Some(values.iter().sum::<f64>() / values.len() as f64)
}
