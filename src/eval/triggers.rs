//! Trials that ask only whether a skill loads, for trying out descriptions.

use std::cell::OnceCell;
use std::rc::Rc;

use anyhow::Result;
use futures_util::{StreamExt, stream};

use super::fixture::RepoAccess;
use super::side_contents::SideContents;
use super::skill_plan::SkillPlan;
use super::tally::ATTEMPTS;
use super::trial_runner::TrialRunner;
use super::verdict::{CaseSide, TrialId, VerdictRule};
use crate::base::record::{Side, TrialError};
use crate::base::text::Diagnostic;
use crate::library::SkillBundle;
use crate::library::cases::{Case, Suite};

/// Every step is cached, so that a test which was cut short resumes.
pub struct TriggerTest<'a> {
    pub runner: TrialRunner<'a>,
    pub jobs: usize,
    /// Called after each trial.
    pub tick: &'a dyn Fn(),
}

/// `bundle` beside the skills that it requires, on `cases` without their checks.
pub fn trigger_plan(
    bundle: &Rc<SkillBundle>,
    required: &[Rc<SkillBundle>],
    cases: impl Iterator<Item = Case>,
    repos: &RepoAccess,
) -> Result<SkillPlan, Diagnostic> {
    let cases = cases.map(|case| Case {
        checks: Vec::new(),
        replies: Vec::new(),
        user: None,
        max_turns: None,
        ..case
    });
    let skills = || required.iter().chain([bundle]).cloned().collect();
    let sides = [(); 3].map(|()| SideContents::new(skills(), Vec::new(), Rc::new([])));
    let suite = Suite {
        should_trigger: cases.collect(),
        ..Suite::default()
    };
    SkillPlan::new(&bundle.skill, suite, sides, VerdictRule::default(), repos)
}

impl TriggerTest<'_> {
    /// Whether the skill loaded in each try, a case at a time. A trial that keeps failing fails them all, since
    /// leaving it out would favour one description.
    pub async fn loads(&self, plan: &SkillPlan, tries: usize) -> Result<Vec<bool>, TrialError> {
        let failure = OnceCell::new();
        let cells =
            (0..plan.suite.should_trigger.len()).map(|case| CaseSide::should(Side::Profile, case));
        // The trials under way at a failure are paid for, so they finish and are cached.
        let ids = cells
            .flat_map(|cell| cell.first_tries(tries))
            .take_while(|_| failure.get().is_none());
        let trials = stream::iter(ids).map(async |id| {
            (
                id,
                self.load(plan, id)
                    .await
                    .map_err(|why| failure.set(why))
                    .ok(),
            )
        });
        let mut loads: Vec<_> = trials.buffer_unordered(self.jobs).collect().await;
        loads.sort_unstable();
        failure.into_inner().map_or(
            Ok(loads.into_iter().filter_map(|(_, loaded)| loaded).collect()),
            Err,
        )
    }

    async fn load(&self, plan: &SkillPlan, id: TrialId) -> Result<bool, TrialError> {
        let mut attempts = 1;
        loop {
            match self.runner.trial(plan, id).await {
                Err(TrialError::Error(_)) if attempts < ATTEMPTS => attempts += 1,
                trial => {
                    return Ok(trial
                        .inspect(|_| (self.tick)())?
                        .answer
                        .loaded
                        .contains(&plan.id));
                }
            }
        }
    }
}
