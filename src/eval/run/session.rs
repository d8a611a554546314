//! One model's part of a run: its agent, its prices and its cache. Any plan can be given to it.

use std::rc::Rc;

use anyhow::Result;

use super::lane::Lane;
use super::listener::Nobody;
use super::outlook::RunOutlook;
use super::schedule::{Schedule, Scheduler};
use crate::base::record::{Trial, TrialError};
use crate::eval::estimate::{Amount, Estimator, RunEstimate};
use crate::eval::model_settings::{ModelRole, ModelSettings};
use crate::eval::plan::RunPlan;
use crate::eval::setup::RunSetup;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::trial_options::TrialOptions;
use crate::eval::trial_runner::{TrialRunner, stop};
use crate::eval::verdict::{Evidence, question};
use crate::library::cases::Case;
use crate::model::ModelId;

pub struct Session {
    pub model: ModelSettings,
    pub estimator: Estimator,
    options: TrialOptions,
    /// Absent when no model is named, as a dry run allows.
    setup: Option<RunSetup>,
}

impl Session {
    /// Needs no key, and writes nothing. With no `judge`, the model judges its own work.
    pub fn new(
        model: ModelSettings,
        judge: Option<&ModelId>,
        options: TrialOptions,
    ) -> Result<Self> {
        let judge = match model.model {
            Some(_) => Some(model.answerer(judge)?),
            None => None,
        };
        Self::judged_by(model, judge, options)
    }

    /// `judge` is absent only when no model is named.
    pub(super) fn judged_by(
        model: ModelSettings,
        judge: Option<ModelRole>,
        options: TrialOptions,
    ) -> Result<Self> {
        let setup = match judge {
            Some(judge) => Some(RunSetup::new(&model, judge, options)?),
            None => None,
        };
        let judge_price = match &setup {
            Some(setup) => setup.judge.price(),
            None => model.price(),
        };
        Ok(Self {
            estimator: Estimator::for_trials(&model, options, judge_price)?,
            model,
            options,
            setup,
        })
    }

    /// `sessions` are all those of the run, this one included.
    pub(super) fn estimate(&self, plan: &RunPlan, sessions: &[Self]) -> Result<RunEstimate> {
        let drafters = Vec::from_iter(sessions.iter().filter_map(|it| it.setup.as_ref()));
        RunEstimate::new(
            &self.estimator,
            plan,
            &self.model,
            self.setup.as_ref(),
            &drafters,
            self.options.jobs,
        )
    }

    /// Refuses a budget that covers no call. Otherwise says whether a person has yet to agree to the spending.
    pub(super) fn needs_consent(&self, plan: &RunPlan) -> Result<bool> {
        let setup = self.setup()?;
        let mut roles = vec![&setup.worker];
        if plan.asks_a_judge() || setup.reviews {
            roles.push(&setup.judge);
        }
        self.model
            .needs_consent(roles, self.estimator.largest_request(plan))
    }

    /// Checks the keys, the sandbox and the cache that `cases` need, and spends nothing.
    pub fn open(&self, cases: &[&Case], will_draft: bool) -> Result<OpenSession<'_>> {
        let setup = self.setup()?;
        Ok(OpenSession {
            model: &self.model,
            estimator: &self.estimator,
            setup,
            runner: setup.open(cases, will_draft)?,
        })
    }

    fn setup(&self) -> Result<&RunSetup> {
        self.model.model()?;
        Ok(self
            .setup
            .as_ref()
            .expect("a session with a model has a setup"))
    }
}

/// A session that is ready to do trials.
pub struct OpenSession<'a> {
    pub model: &'a ModelSettings,
    pub estimator: &'a Estimator,
    pub setup: &'a RunSetup,
    pub runner: TrialRunner<'a>,
}

impl OpenSession<'_> {
    pub fn jobs(&self) -> usize {
        self.setup.cache.conditions.options.jobs
    }

    /// Does all the trials that one plan's question wants, outside any run's folder. They are cached like any others.
    pub async fn gather(
        &self,
        plan: SkillPlan,
        on_trial: &dyn Fn(&Trial),
    ) -> Result<Evidence, TrialError> {
        let needs_every_trial = question(plan.record.sampling.comparison).needs_every_trial();
        let schedule = Schedule {
            plans: &[Rc::new(plan)],
            lanes: vec![Lane::new(self, RunOutlook::expecting(&[Amount::default()]))],
            max_trials: None,
            may_run_short: false,
        };
        let mut recorder = |_: usize, trial: &Trial| {
            on_trial(trial);
            Ok(())
        };
        let mut listener = Nobody;
        let scheduler = Scheduler::new(schedule, &mut listener, &mut recorder);
        let mut done = scheduler.run(std::future::pending()).await.map_err(stop)?;
        if let Some(stop) = done.lanes.remove(0).stop {
            return Err(stop.into_error());
        }
        let tally = done.skills.remove(0).tasks.remove(0).tally;
        if needs_every_trial && tally.evidence.values().any(Option::is_none) {
            return Err(TrialError::Error(tally.last_error.unwrap_or_default()));
        }
        Ok(tally.evidence)
    }
}
