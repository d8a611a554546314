//! One model's share of the scheduler: what its jobs cost, how far it has come, and why it stopped.

use anyhow::Result;

use super::allowance::{Allowance, JobClass, JobGroup};
use super::outlook::{RunOutlook, RunStanding};
use super::queue::{Job, QueuedJob};
use super::session::OpenSession;
use super::stop::EarlyStop;
use crate::base::record::Spent;
use crate::eval::agent::AgentKind;
use crate::eval::draft::growth::{self, WantedWork};
use crate::eval::estimate::Amount;
use crate::eval::review::{self, ReviewKey};
use crate::eval::skill_plan::SkillPlan;
use crate::eval::verdict::TrialId;
use crate::model::JobCost;

/// A review may cost this many times the guess, since the judge may think at length.
const REVIEW_MARGIN: f64 = 2.0;

pub struct Lane<'a> {
    pub session: &'a OpenSession<'a>,
    pub outlook: RunOutlook,
    pub running: usize,
    pub stop: Option<EarlyStop>,
    allowance: Allowance,
}

impl<'a> Lane<'a> {
    pub fn new(session: &'a OpenSession<'a>, outlook: RunOutlook) -> Self {
        let is_agent_cli = matches!(session.model.agent, AgentKind::External(_));
        Self {
            session,
            outlook,
            running: 0,
            stop: None,
            allowance: Allowance::new(is_agent_cli),
        }
    }

    pub fn has_room(&self) -> bool {
        self.running < self.session.jobs()
    }

    /// The first reason stands.
    pub fn stop_for(&mut self, stop: EarlyStop) {
        self.stop.get_or_insert(stop);
    }

    /// Whether its model can be called no more.
    pub fn has_failed(&self) -> bool {
        matches!(self.stop, Some(EarlyStop::Failed(_)))
    }

    /// Whether it failed in a way that the person must fix, such as a refused key.
    pub fn has_a_fault(&self) -> bool {
        self.stop.as_ref().is_some_and(EarlyStop::is_fault)
    }

    pub fn standing(&self) -> RunStanding {
        self.outlook.standing(self.spent())
    }

    /// What the skill's verdict may yet take, with room for bad luck.
    pub fn cover_for(&self, skill: usize) -> Amount {
        self.outlook.cover_for(skill, self.spent())
    }

    /// What the skill's verdict is expected to take yet.
    pub fn expected_for(&self, skill: usize) -> Amount {
        self.outlook.expected_for(skill, self.spent())
    }

    pub fn remaining(&self) -> Amount {
        self.outlook.remaining(self.spent())
    }

    fn spent(&self) -> Spent {
        self.session.model.wallet.spent()
    }

    /// The first guess at what a job takes, or `None` if all of it is cached.
    pub fn guess(&self, plan: &SkillPlan, job: Job) -> Result<Option<Amount>> {
        let cache = self.session.runner.cache;
        let estimator = self.session.estimator;
        Ok(match job {
            Job::Trial(id) => match cache.artifacts(plan, id)? {
                None => Some(estimator.trial(plan, id.cell)),
                Some(hit) if cache.marks(plan, id, &hit.value)?.is_some() => None,
                Some(_) => Some(estimator.judging(plan, id.cell)),
            },
            Job::Draft(more) if growth::cached(plan, cache, more)?.is_some() => None,
            Job::Draft(more) => match growth::prompt(plan, more) {
                Some(prompt) => Some(estimator.prompt(&prompt).expected),
                None => Some(Amount::default()),
            },
        })
    }

    /// What to allow a job that is not cached.
    pub fn allowance_for(
        &mut self,
        plan: &SkillPlan,
        queued: QueuedJob,
        guess: Amount,
    ) -> Result<JobCost> {
        let session = self.session;
        let group = group_of(queued, guess);
        if let Job::Trial(id) = queued.job
            && let JobClass::Trial(..) = group.class
            && session.model.wallet.budget().is_some()
            && let Some(usd) = session.runner.cache.too_little(plan, id)?
        {
            self.allowance.expect_at_least(group, usd);
        }
        let guessed_usd = session.estimator.corrected(plan, guess).usd;
        let is_measured = session.estimator.has_measured(plan);
        Ok(self.allowance.for_job(group, guessed_usd, is_measured))
    }

    pub fn learn_cost(&mut self, plan: &SkillPlan, queued: QueuedJob, id: TrialId, cost: f64) {
        let estimator = self.session.estimator;
        let guess = estimator.trial(plan, id.cell);
        let guessed_usd = estimator.corrected(plan, guess).usd;
        self.allowance
            .learn(group_of(queued, guess), guessed_usd, cost);
    }

    /// The dollars to keep for the review of a skill whose trials are over. Most need none.
    pub fn review_usd(&self, skill: usize, plan: &SkillPlan, end: &WantedWork) -> Result<f64> {
        let setup = self.session.setup;
        if !setup.reviews || !end.ruling.needs_review() {
            return Ok(0.0);
        }
        let key = ReviewKey::new(&setup.cache, plan, end.ruling.reason, &end.scores);
        if key.look_up(&setup.cache)?.is_some() {
            return Ok(0.0);
        }
        let guess = self.session.estimator.review(review::prompt_bytes(plan));
        // Where trials prove dear, so will the call that reads them.
        let trial_usd = self.outlook.usd_a_trial(skill, self.spent());
        Ok(trial_usd.max(REVIEW_MARGIN * guess.usd))
    }
}

fn group_of(queued: QueuedJob, guess: Amount) -> JobGroup {
    let class = match queued.job {
        Job::Trial(id) if guess.trials > 0.0 => JobClass::Trial(id.cell.kind, id.cell.side),
        _ => JobClass::Prompt,
    };
    JobGroup {
        skill: queued.task.skill,
        class,
    }
}
