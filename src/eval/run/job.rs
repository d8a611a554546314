//! A trial or a draft that is under way.

use std::rc::Rc;
use std::time::Instant;

use super::queue::{Job, QueuedJob};
use crate::base::record::TrialError;
use crate::eval::draft::{CaseDraft, growth};
use crate::eval::estimate::Amount;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::trial_runner::{ScoredTrial, TrialRunner};
use crate::eval::verdict::TrialId;
use crate::model::Earmark;

pub struct StartedJob {
    pub queued: QueuedJob,
    pub plan: Rc<SkillPlan>,
    /// The lane whose model does it. For a draft, that need not be the one that wants it.
    pub doer: usize,
    /// The first guess at its work. It is nothing if the job is cached.
    pub guess: Amount,
    /// The dollars that were left when it started, plus what the finished trials had cost by then.
    pub funds: Option<f64>,
    pub at: Instant,
    /// Never read: it holds the job's money until the job is dropped.
    pub _earmark: Option<Earmark>,
}

impl StartedJob {
    pub async fn perform(self, runner: &TrialRunner<'_>) -> (Self, JobOutput) {
        let output = match self.queued.job {
            Job::Trial(id) => JobOutput::Trial(id, runner.trial(&self.plan, id).await),
            Job::Draft(more) => JobOutput::Draft(growth::draft(&self.plan, runner, more).await),
        };
        (self, output)
    }
}

#[expect(
    clippy::large_enum_variant,
    reason = "the large variant is the common one"
)]
pub enum JobOutput {
    Trial(TrialId, Result<ScoredTrial, TrialError>),
    Draft(Result<CaseDraft, TrialError>),
}

impl JobOutput {
    pub fn error(&self) -> Option<&TrialError> {
        match self {
            Self::Trial(_, done) => done.as_ref().err(),
            Self::Draft(done) => done.as_ref().err(),
        }
    }
}
