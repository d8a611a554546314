//! How far earlier runs were from the first guess, which corrects later estimates.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::amount::Amount;
use crate::base::state;

const KEPT: usize = 200;
const CONSULTED: usize = 10;
/// Keeps one small run from deciding how many trials a skill takes.
const PRIOR_TRIALS: f64 = 2.0;
/// Trials this much smaller than guessed are smaller than any published, and say nothing of another library.
const TOY_SHARE: f64 = 0.1;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calibration {
    /// Runs that were set against another formula. They are kept, and teach this one nothing.
    runs: Vec<serde_json::Value>,
    /// Oldest first.
    measured: Vec<MeasuredRun>,
}

#[derive(Serialize, Deserialize)]
pub struct MeasuredRun {
    pub agent: String,
    pub model: String,
    #[serde(default)]
    pub workspace: PathBuf,
    /// The first guess at the work that was done.
    pub guessed: Amount,
    pub actual: Amount,
    /// The trials beyond the fewest that the rule could have taken: the first guess, and how many there were. Both
    /// are zero for a run that was cut short.
    pub further_trials: (f64, f64),
}

/// What to multiply first guesses by.
#[derive(Clone, Copy)]
pub struct Correction {
    pub size: Amount,
    pub further_trials: f64,
    /// Whether it comes from this very model in this workspace.
    pub is_like_for_like: bool,
}

impl Calibration {
    pub fn read(private: &Path) -> Result<Self> {
        Ok(state::read_json(&file(private))?.unwrap_or_default())
    }

    pub fn add(private: &Path, run: MeasuredRun) -> Result<()> {
        let _lock = state::lock(&private.join("history.lock"))?;
        let mut all = Self::read(private)?;
        all.measured.push(run);
        all.measured
            .drain(..all.measured.len().saturating_sub(KEPT));
        state::write_json(&file(private), &all)
    }

    /// From this agent's last runs: here on this model or else, as on release day, on any of its provider's.
    pub fn correction(&self, agent: &str, model: &str, workspace: &Path) -> Option<Correction> {
        let provider = |model: &str| model.split('/').next().map(str::to_owned);
        // A server that reports no token counts teaches nothing.
        let is_telling = |run: &&MeasuredRun| {
            let least = if run.workspace == workspace {
                0.0
            } else {
                TOY_SHARE * run.guessed.input_tokens
            };
            run.agent == agent
                && provider(&run.model) == provider(model)
                && run.actual.input_tokens > least
        };
        let telling = || self.measured.iter().rev().filter(is_telling);
        let likeness = |run: &MeasuredRun| (run.workspace == workspace, run.model == model);
        let best = telling().map(likeness).max()?;
        let runs: Vec<_> = telling()
            .filter(|run| likeness(run) == best)
            .take(CONSULTED)
            .collect();
        let total =
            |part: fn(&MeasuredRun) -> Amount| runs.iter().map(|run| part(run)).sum::<Amount>();
        let guessed = total(|run| run.guessed);
        let actual = total(|run| run.actual);
        if guessed.input_tokens <= 0.0 {
            return None;
        }
        // Where no price was known, dollars are taken to follow tokens.
        let tokens = actual.input_tokens / guessed.input_tokens;
        let size = actual.each(guessed, |actual, guessed| {
            if actual * guessed > 0.0 {
                actual / guessed
            } else {
                tokens
            }
        });
        let trials = |part: fn(&MeasuredRun) -> f64| {
            runs.iter().map(|run| part(run)).sum::<f64>() + PRIOR_TRIALS
        };
        Some(Correction {
            size: Amount {
                trials: 1.0,
                ..size
            },
            further_trials: trials(|run| run.further_trials.1) / trials(|run| run.further_trials.0),
            is_like_for_like: best == (true, true),
        })
    }
}

fn file(private: &Path) -> PathBuf {
    private.join("history.json")
}
