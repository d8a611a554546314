//! Did a trial see the part of a skill that was edited? One that did not says nothing of the edit.

use serde::{Deserialize, Serialize};

use super::SamplingPlan;
use crate::base::record::{Side, TranscriptStep, Trial};

/// What a trial must see to have tested an edit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EditedPart {
    /// What stands beside the skill, which every trial has.
    #[default]
    Surroundings,
    /// The whole skill is deleted, which every trial shows.
    Deleted,
    /// Its description alone, which the model reads in its list of skills.
    Description,
    /// Its body, which the model reads when the skill loads.
    Body,
    /// Only files or agents that the body leads to, by these names.
    Files(Vec<String>),
}

impl EditedPart {
    /// What did not happen, where no trial saw it.
    pub fn why_unseen(&self) -> String {
        match self {
            Self::Surroundings | Self::Deleted => String::new(),
            Self::Description => "The skill was listed without its description.".to_owned(),
            Self::Body => "The skill never loaded.".to_owned(),
            Self::Files(names) => format!("No tool call named {}.", names.join(" or ")),
        }
    }
}

impl SamplingPlan {
    /// Whether the edited part, in either version, came before the model in this trial.
    pub fn shows_edit(&self, trial: &Trial) -> bool {
        let Some(answer) = trial.answer() else {
            return false;
        };
        let is_preloaded = match trial.side {
            Side::Baseline => false,
            Side::Profile => !self.offered,
            Side::Preloaded => true,
        };
        let has_body = is_preloaded || trial.loaded();
        match &self.edited {
            EditedPart::Surroundings | EditedPart::Deleted => true,
            EditedPart::Description => has_body || !answer.name_only,
            EditedPart::Body => has_body,
            EditedPart::Files(names) => answer
                .transcript
                .iter()
                .any(|step| opens_one_of(step, names)),
        }
    }
}

/// Whether the step is a tool call whose arguments hold one of `names`.
fn opens_one_of(step: &TranscriptStep, names: &[String]) -> bool {
    let TranscriptStep::Tool { input, .. } = step else {
        return false;
    };
    let arguments = input.to_string();
    names.iter().any(|name| arguments.contains(name))
}
