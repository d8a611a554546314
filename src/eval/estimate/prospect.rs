//! What a run's money can buy: the skills that it should finish, and the most that their removal could save.

use serde::Serialize;

use super::RunEstimate;
use crate::eval::plan::RunPlan;
use crate::eval::spec::RunSpec;
use crate::eval::stake;
use crate::eval::verdict::question;
use crate::library::{MonthlyCost, Skill};

#[derive(Serialize)]
pub struct Prospect {
    /// The skills that the limits should allow to be finished, in the order in which they are taken.
    pub finishes: Vec<String>,
    /// Absent where the run does not ask what to remove.
    pub most_saved: Option<MostSaved>,
    #[serde(skip)]
    pub budget: Option<f64>,
    #[serde(skip)]
    pub max_trials: Option<usize>,
}

/// What would be saved if every skill that is finished were to get `remove`.
#[derive(Serialize)]
pub struct MostSaved {
    /// How many of them could then go.
    pub skills: usize,
    pub chars_per_turn: usize,
    /// Absent where the logs do not tell.
    pub monthly: Option<MonthlyCost>,
    /// How many of them are in the archive, and could come back.
    #[serde(skip)]
    pub archived: usize,
    /// The days of logs that `monthly` rests on.
    #[serde(skip)]
    pub days: i64,
}

impl Prospect {
    pub fn new(
        spec: &RunSpec,
        plan: &RunPlan,
        estimate: &RunEstimate,
        budget: Option<f64>,
        monthly_saving: impl Fn(&[&str]) -> Option<MonthlyCost>,
    ) -> Self {
        let max_trials = spec.options.max_trials;
        let covered = &plan.skills[..estimate.covers(budget, max_trials)];
        let finishes = Vec::from_iter(covered.iter().map(|skill| skill.id.clone()));
        // A verdict removes no memory doc.
        let may_remove = question(spec.sources.comparison()).decides_removal()
            && spec.sources.tested_docs().is_empty();
        let most_saved = if may_remove {
            Some(MostSaved::of(spec, &finishes, monthly_saving))
        } else {
            None
        };
        Self {
            finishes,
            most_saved,
            budget,
            max_trials,
        }
    }
}

impl MostSaved {
    fn of(
        spec: &RunSpec,
        ids: &[String],
        monthly_saving: impl Fn(&[&str]) -> Option<MonthlyCost>,
    ) -> Self {
        let library = &spec.sources.snapshot.library;
        let skills: Vec<&Skill> = ids.iter().filter_map(|id| library.get(id)).collect();
        let mut leaving = stake::removable(spec, &skills);
        // A skill that is in no list is held, whatever its verdict.
        leaving.retain(|skill| skill.chars_per_turn() > 0);
        let leaving_ids = Vec::from_iter(leaving.iter().map(|skill| skill.id.as_str()));

        // A full list gives the room that one skill leaves to another's description.
        let lists = library.lists.change(library, &leaving_ids, &[]);
        let shrinkages = lists
            .iter()
            .map(|list| list.chars_before.saturating_sub(list.chars_after));
        let own_chars = || leaving.iter().map(|skill| skill.chars_per_turn()).sum();
        Self {
            skills: leaving.len(),
            chars_per_turn: shrinkages.max().unwrap_or_else(own_chars),
            monthly: monthly_saving(&leaving_ids),
            archived: ids.iter().filter(|id| library.is_archived(id)).count(),
            days: spec.monthly.days,
        }
    }
}
