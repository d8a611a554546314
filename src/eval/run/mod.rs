//! A run: one plan, which a session for a model prices and carries out.

mod agenda;
mod allowance;
mod conclusion;
mod execution;
mod job;
mod lane;
mod listener;
mod outlook;
mod pairs;
mod queue;
mod record;
mod schedule;
mod session;
mod status;
mod stop;
#[cfg(test)]
mod tests;

use anyhow::Result;

use crate::eval::estimate::{Prospect, RunEstimate};
use crate::eval::model_settings::ModelSettings;
use crate::eval::plan::RunPlan;
use crate::eval::planner;
use crate::eval::spec::RunSpec;
use execution::Execution;

pub use execution::FinishedRun;
pub use listener::{RevisedPlan, RunListener, TrialListener};
pub use outlook::RunStanding;
pub use session::{OpenSession, Session};
pub use status::RunStatus;

/// What is to be tried, whatever the model.
pub struct Run {
    pub spec: RunSpec,
    plan: RunPlan,
}

impl Run {
    /// Reads the skills and their cases. It needs no key, and writes nothing.
    pub fn prepare(mut spec: RunSpec) -> Result<Self> {
        spec.read_memory_docs()?;
        let plan = planner::plan(&spec)?;
        Ok(Self { spec, plan })
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.plan.warnings.clone();
        warnings.extend(self.spec.idle_gate());
        warnings
    }

    /// The proposals whose drafted cases the run tries.
    pub fn waiting_drafts(&self) -> Vec<u64> {
        let sources = &self.spec.sources;
        let skills = self.plan.skills.iter();
        skills
            .filter_map(|skill| sources.waiting_draft(&skill.id))
            .collect()
    }

    /// A session with this run's judge and limits.
    pub fn session(&self, model: ModelSettings) -> Result<Session> {
        let options = &self.spec.options;
        Session::new(model, options.judge.as_ref(), options.trials)
    }

    /// Fails if no skill is left to measure.
    pub fn estimate(&self, session: &Session) -> Result<RunEstimate> {
        self.plan.require_work()?;
        session.estimate(&self.plan)
    }

    /// What the limits should buy.
    pub fn prospect(&self, estimate: &RunEstimate, budget: Option<f64>) -> Prospect {
        Prospect::new(&self.spec, &self.plan, estimate, budget)
    }

    /// Gets consent, and goes on until every verdict is in, a limit is met, or Ctrl-C.
    pub async fn execute(
        &self,
        session: &Session,
        estimate: &RunEstimate,
        listener: &mut impl RunListener,
    ) -> Result<FinishedRun> {
        let must_ask = !estimate.is_cached() && session.needs_consent(&self.plan)?;
        let cases = Vec::from_iter(self.plan.cases());
        let drafts_checks = self.plan.drafts() && !self.spec.sources.is_routing();
        let session = session.open(&cases, drafts_checks)?;
        if must_ask {
            listener.consent()?;
            if !estimate.subscription {
                let agreed_usd = estimate.estimate.high.spent.cost_usd;
                session.model.wallet.agree_to(agreed_usd);
            }
        }
        Execution::new(self, &session, estimate).run(listener).await
    }
}
