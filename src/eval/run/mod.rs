//! A run: one plan, which a session for each model prices and carries out.

mod agenda;
mod allowance;
mod conclusion;
mod execution;
mod job;
mod joint;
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

use crate::eval::estimate::{JointEstimate, Prospect, RunEstimate};
use crate::eval::lineup::Lineup;
use crate::eval::plan::RunPlan;
use crate::eval::planner;
use crate::eval::spec::RunSpec;
use crate::library::MonthlyCost;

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

    /// A session for each model, with this run's limits.
    pub fn sessions(&self, lineup: Lineup) -> Result<Vec<Session>> {
        let options = self.spec.options.trials;
        let mut sessions = Vec::new();
        for model in lineup.models {
            let judge = lineup.judge.clone();
            let session = Session::judged_by(model, judge, options)?;
            sessions.push(session);
        }
        Ok(sessions)
    }

    /// Fails if no skill is left to measure.
    pub fn estimate(&self, sessions: &[Session]) -> Result<JointEstimate> {
        self.plan.require_work()?;
        let each = sessions
            .iter()
            .map(|session| session.estimate(&self.plan, sessions));
        Ok(JointEstimate::of(each.collect::<Result<_>>()?))
    }

    /// What the limits should buy. `monthly_saving` prices the going of the skills with these ids.
    pub fn prospect(
        &self,
        estimate: &RunEstimate,
        budget: Option<f64>,
        monthly_saving: impl Fn(&[&str]) -> Option<MonthlyCost>,
    ) -> Prospect {
        Prospect::new(&self.spec, &self.plan, estimate, budget, monthly_saving)
    }

    /// Gets consent, and goes on until every verdict is in, a limit is met, or Ctrl-C. Each model's price and key
    /// are checked before any is paid.
    pub async fn execute(
        &self,
        sessions: &[Session],
        estimate: &JointEstimate,
        listener: &mut impl RunListener,
    ) -> Result<Vec<FinishedRun>> {
        let total = &estimate.total;
        let cases = Vec::from_iter(self.plan.cases());
        let drafts_checks = self.plan.drafts() && !self.spec.sources.is_routing();
        let mut must_ask = false;
        let mut open = Vec::new();
        for session in sessions {
            must_ask |= !total.is_cached() && session.needs_consent(&self.plan)?;
            open.push(session.open(&cases, drafts_checks)?);
        }
        if must_ask {
            listener.consent()?;
            if !total.subscription {
                let agreed_usd = total.estimate.high.spent.cost_usd;
                sessions[0].model.wallet.agree_to(agreed_usd);
            }
        }
        joint::carry_out(self, &open, estimate, listener).await
    }
}
