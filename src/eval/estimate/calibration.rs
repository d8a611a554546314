//! How far earlier runs were from the first guess, which corrects later estimates.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::amount::Amount;
use super::case_size::CaseSize;
use crate::base::{state, text};
use crate::eval::skill_plan::SkillPlan;

const KEPT: usize = 200;
const CONSULTED: usize = 10;
/// Keeps one small run from deciding how many trials a skill takes.
const PRIOR_TRIALS: f64 = 2.0;
/// What the first guess weighs, in skills, against those that were measured smaller.
const PRIOR_SKILLS: f64 = 0.5;
/// So many measured skills narrow the range for others of their size.
const TELLING_SKILLS: usize = 3;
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
    /// For each skill that had new trials.
    #[serde(default)]
    pub tried: Vec<TriedCases>,
}

/// One skill's cases, as they were then.
#[derive(Clone, Serialize, Deserialize)]
pub struct TriedCases {
    digest: String,
    size: CaseSize,
}

impl TriedCases {
    pub fn of(plan: &SkillPlan) -> Self {
        let digest = text::digest(format!("{}\0{}", plan.id, plan.record.cases_hash));
        Self {
            digest: digest[..12].to_owned(),
            size: CaseSize::of_skill(plan),
        }
    }
}

/// What earlier runs taught.
pub struct Correction {
    /// What to multiply the trials beyond the fewest by.
    pub further_trials: f64,
    /// For cases that have been tried, by their digest.
    tried: HashMap<String, SizeFactor>,
    /// For all others, in the order of `CaseSize`.
    untried: [SizeFactor; 3],
}

/// What to multiply the first guess at a skill's trials by.
#[derive(Clone, Copy)]
pub struct SizeFactor {
    pub factor: Amount,
    pub footing: Footing,
}

/// What a guess at a trial's size rests on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Footing {
    Published,
    /// Other cases of its size, or these on another model.
    Similar,
    /// These very cases, on this model in this workspace.
    Same,
}

impl Correction {
    fn of(runs: &[&MeasuredRun], is_like_for_like: bool) -> Self {
        let footing = if is_like_for_like {
            Footing::Same
        } else {
            Footing::Similar
        };
        let mut tried = HashMap::<&str, Vec<_>>::new();
        let mut guessed = PRIOR_TRIALS;
        let mut taken = PRIOR_TRIALS;
        for &run in runs {
            guessed += run.further_trials.0;
            taken += run.further_trials.1;
            for cases in &run.tried {
                tried.entry(&cases.digest).or_default().push(run);
            }
        }
        let tried = tried.into_iter().map(|(digest, runs)| {
            let factor = actual_over_guessed(&runs);
            (digest.to_owned(), SizeFactor { factor, footing })
        });
        Self {
            further_trials: taken / guessed,
            tried: tried.collect(),
            untried: CaseSize::ALL.map(|size| for_untried(runs, size)),
        }
    }

    pub fn for_cases(&self, cases: &TriedCases) -> SizeFactor {
        let tried = self.tried.get(&cases.digest).copied();
        tried.unwrap_or(self.untried[cases.size as usize])
    }
}

/// Large trials raise the guess at once. Small ones lower it only for cases of their size, and only
/// as more skills bear them out, since a guess that is too low ends in a surprise bill.
fn for_untried(runs: &[&MeasuredRun], size: CaseSize) -> SizeFactor {
    let mut alike = Vec::new();
    let mut skills = HashSet::new();
    for &run in runs {
        let of_size = Vec::from_iter(run.tried.iter().filter(|cases| cases.size == size));
        if !of_size.is_empty() {
            alike.push(run);
        }
        skills.extend(of_size.into_iter().map(|cases| &cases.digest));
    }
    let seen = actual_over_guessed(if alike.is_empty() { runs } else { &alike });
    let count = skills.len() as f64;
    let with_prior = |factor: f64| (count * factor + PRIOR_SKILLS) / (count + PRIOR_SKILLS);
    SizeFactor {
        factor: seen.each(seen, |factor, _| factor.max(with_prior(factor))),
        footing: if skills.len() >= TELLING_SKILLS {
            Footing::Similar
        } else {
            Footing::Published
        },
    }
}

fn actual_over_guessed(runs: &[&MeasuredRun]) -> Amount {
    let guessed: Amount = runs.iter().map(|run| run.guessed).sum();
    let actual: Amount = runs.iter().map(|run| run.actual).sum();
    // Where no price was known, dollars are taken to follow tokens.
    let tokens = actual.input_tokens / guessed.input_tokens;
    let factor = actual.each(guessed, |actual, guessed| {
        if actual * guessed > 0.0 {
            actual / guessed
        } else {
            tokens
        }
    });
    Amount {
        trials: 1.0,
        ..factor
    }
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
                && run.guessed.input_tokens > 0.0
        };
        let telling = || self.measured.iter().rev().filter(is_telling);
        let likeness = |run: &MeasuredRun| (run.workspace == workspace, run.model == model);
        let best = telling().map(likeness).max()?;
        let runs: Vec<_> = telling()
            .filter(|run| likeness(run) == best)
            .take(CONSULTED)
            .collect();
        Some(Correction::of(&runs, best == (true, true)))
    }
}

fn file(private: &Path) -> PathBuf {
    private.join("history.json")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cases(number: usize, size: CaseSize) -> TriedCases {
        let digest = number.to_string();
        TriedCases { digest, size }
    }

    /// After one run of so many skills with inline cases, which cost `share` of the guess.
    fn after(skills: usize, share: f64) -> Correction {
        let guessed = Amount {
            input_tokens: 1000.0,
            usd: 1.0,
            ..Amount::default()
        };
        let run = MeasuredRun {
            agent: String::new(),
            model: String::new(),
            workspace: PathBuf::new(),
            guessed,
            actual: guessed * share,
            further_trials: (0.0, 0.0),
            tried: Vec::from_iter((0..skills).map(|n| cases(n, CaseSize::Inline))),
        };
        Correction::of(&[&run], true)
    }

    fn percent(correction: &Correction, number: usize, size: CaseSize) -> f64 {
        (100.0 * correction.for_cases(&cases(number, size)).factor.usd).round()
    }

    #[test]
    fn small_trials_speak_for_their_own_cases_in_full_and_for_others_as_they_add_up() {
        assert_eq!(percent(&after(1, 0.02), 0, CaseSize::Inline), 2.0);
        assert_eq!(percent(&after(1, 0.02), 99, CaseSize::Inline), 35.0);
        assert_eq!(percent(&after(19, 0.02), 99, CaseSize::Inline), 5.0);
    }

    #[test]
    fn small_trials_say_nothing_of_cases_of_another_size() {
        assert_eq!(percent(&after(19, 0.02), 99, CaseSize::Repository), 100.0);
    }

    #[test]
    fn large_trials_raise_every_guess() {
        assert_eq!(percent(&after(1, 3.0), 99, CaseSize::Inline), 300.0);
        assert_eq!(percent(&after(1, 3.0), 99, CaseSize::Drafted), 300.0);
    }
}
