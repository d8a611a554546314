//! What a run will try, worked out before anything is spent. It is the same for every model.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};

use super::needs::ToolNeed;
use super::skill_plan::SkillPlan;
use crate::base::record::{Reason, SkillVerdict};
use crate::base::text;
use crate::eval::checks::judge;
use crate::library::cases::{Case, Suite};

pub struct RunPlan {
    /// Those with the most at stake first.
    pub skills: Vec<Rc<SkillPlan>>,
    pub settled: Vec<SettledSkill>,
    /// By skill.
    pub needs: HashMap<String, Vec<ToolNeed>>,
    pub warnings: Vec<String>,
    /// Against a commit, that a changed skill cannot be measured is a result too.
    pub may_have_no_trials: bool,
}

/// A skill whose verdict needs no trial.
pub struct SettledSkill {
    pub row: SkillVerdict,
    pub suite: Suite,
}

impl RunPlan {
    /// Every case that may be tried.
    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.skills.iter().flat_map(|skill| skill.cases())
    }

    pub fn asks_a_judge(&self) -> bool {
        self.drafts() || self.cases().any(|case| !judge::criteria(case).is_empty())
    }

    pub fn drafts(&self) -> bool {
        self.skills.iter().any(|skill| skill.drafter.is_some())
    }

    /// Fails if no skill is left to say anything about.
    pub fn require_work(&self) -> Result<()> {
        let rows = || self.settled.iter().map(|settled| &settled.row);
        let first_with = |reason| rows().find(|row| row.reason == reason);
        let has_result = self.may_have_no_trials
            || first_with(Reason::Unchanged).is_some()
            || first_with(Reason::CannotRun).is_some();
        if has_result || !self.skills.is_empty() {
            return Ok(());
        }
        if let Some(row) = first_with(Reason::Invalid) {
            bail!(
                "no skill is left to measure; `{}` is invalid: {}",
                row.skill,
                row.detail.as_deref().unwrap_or_default()
            );
        }
        ensure!(
            first_with(Reason::NoCases).is_some(),
            "no skill is left to measure: the two sides would have the same skills"
        );
        let names: Vec<_> = rows().map(|row| row.skill.as_str()).collect();
        bail!(
            "no skill has cases: {}\n fix: write evals/<skill>.yaml, or add --draft to have a model write them",
            text::clip(&names.join(", "), 400)
        )
    }
}
