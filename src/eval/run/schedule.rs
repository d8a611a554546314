//! Does the jobs in the queue, several at once, for as long as the limits and the wallet allow.

use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::future::{Either, poll_immediate, ready};
use futures_util::stream::FuturesUnordered;

use super::allowance::{Allowance, JobClass, JobGroup};
use super::listener::TrialListener;
use super::outlook::RunOutlook;
use super::queue::{Job, JobQueue, QueuedJob, SkillProgress};
use super::session::OpenSession;
use super::stop::EarlyStop;
use crate::base::record::{Trial, TrialError};
use crate::eval::agent::AgentKind;
use crate::eval::draft::{CaseDraft, growth};
use crate::eval::estimate::{Amount, Estimator};
use crate::eval::skill_plan::SkillPlan;
use crate::eval::trial_runner::{ScoredTrial, TrialRunner};
use crate::eval::verdict::TrialId;
use crate::model::{Admission, Earmark, Wallet};

/// A person who agreed to go on is asked again when the bill is this many times what was then expected.
const AGREED_MARGIN: f64 = 1.25;

pub struct Schedule<'a> {
    pub plans: &'a [Rc<SkillPlan>],
    /// The most trials to start that are not in the cache.
    pub max_trials: Option<usize>,
    /// The run may be cut short, so every rough verdict is to be in before the rest competes for the money.
    pub is_tight: bool,
    pub outlook: RunOutlook,
}

pub struct TrialsDone {
    /// In the order of the plans, with any cases that were drafted.
    pub skills: Vec<SkillProgress>,
    pub outlook: RunOutlook,
    pub stop: Option<EarlyStop>,
}

/// Takes each attempt at a trial as it ends.
pub type Recorder<'a> = &'a mut dyn FnMut(&Trial) -> Result<()>;

pub struct Scheduler<'a, L> {
    runner: &'a TrialRunner<'a>,
    estimator: &'a Estimator,
    wallet: &'a Rc<Wallet>,
    listener: &'a mut L,
    recorder: Recorder<'a>,
    /// The most jobs to run at once.
    jobs: usize,
    max_trials: Option<usize>,
    is_tight: bool,
    queue: JobQueue,
    allowance: Allowance,
    outlook: RunOutlook,
    counts: JobCounts,
    stop: Option<EarlyStop>,
}

/// What the scheduler has started and finished so far.
#[derive(Default)]
struct JobCounts {
    running: usize,
    /// Those of the running jobs that a first, rough verdict needs.
    running_first_stage: usize,
    /// The trials started that were not in the cache.
    new_trials: usize,
    /// What the new trials that have finished cost.
    finished_usd: f64,
    /// How many jobs were running when one ran out of money, if one has since the last start.
    running_when_starved: Option<usize>,
}

/// Whether the job at the head of the queue starts.
enum Turn {
    Start(StartedJob),
    Wait,
    /// The run has stopped, and this job would cost something.
    Skip,
}

struct StartedJob {
    queued: QueuedJob,
    plan: Rc<SkillPlan>,
    /// The first guess at its work. It is nothing if the job is cached.
    guess: Amount,
    /// The dollars that were left when it started, plus `finished_usd` as it was then.
    funds: Option<f64>,
    at: Instant,
    _earmark: Option<Earmark>,
}

impl StartedJob {
    async fn perform(self, runner: &TrialRunner<'_>) -> (Self, JobOutput) {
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
enum JobOutput {
    Trial(TrialId, Result<ScoredTrial, TrialError>),
    Draft(Result<CaseDraft, TrialError>),
}

impl JobOutput {
    fn error(&self) -> Option<&TrialError> {
        match self {
            Self::Trial(_, done) => done.as_ref().err(),
            Self::Draft(done) => done.as_ref().err(),
        }
    }
}

impl<'a, L: TrialListener> Scheduler<'a, L> {
    pub fn new(
        session: &'a OpenSession<'a>,
        schedule: Schedule,
        listener: &'a mut L,
        recorder: Recorder<'a>,
    ) -> Self {
        let correction = session.estimator.correction;
        let trusts_guesses = correction.is_some_and(|learnt| learnt.is_like_for_like);
        let is_agent_cli = matches!(session.model.agent, AgentKind::External(_));
        Self {
            runner: &session.runner,
            estimator: session.estimator,
            wallet: &session.model.wallet,
            listener,
            recorder,
            jobs: session.jobs(),
            max_trials: schedule.max_trials,
            is_tight: schedule.is_tight,
            queue: JobQueue::new(schedule.plans, schedule.is_tight),
            allowance: Allowance::new(trusts_guesses, is_agent_cli),
            outlook: schedule.outlook,
            counts: JobCounts::default(),
            stop: None,
        }
    }

    /// Goes on until no rule wants more, a limit is met, or `interrupt` completes.
    pub async fn run(mut self, interrupt: impl Future<Output = ()>) -> Result<TrialsDone> {
        tokio::select! {
            biased;
            () = interrupt => self.stop = Some(EarlyStop::Interrupted),
            done = self.work() => done?,
        }
        Ok(TrialsDone {
            skills: self.queue.skills,
            outlook: self.outlook,
            stop: self.stop,
        })
    }

    async fn work(&mut self) -> Result<()> {
        let wallet = self.wallet;
        let mut running = FuturesUnordered::new();
        // After a fault, such as a refused key, the jobs that are running are dropped.
        while !self.stop.as_ref().is_some_and(EarlyStop::is_fault) {
            let standing = self.outlook.standing(wallet.spent());
            self.listener.progress(standing);
            while let Some(started) = self.start_next()? {
                // Its request goes out now. Left to wait its turn, it would sit behind every reply that is in.
                let mut job = Box::pin(started.perform(self.runner));
                running.push(match poll_immediate(&mut job).await {
                    Some(done) => Either::Left(ready(done)),
                    None => Either::Right(job),
                });
                // Cached trials never wait, and would keep Ctrl-C from being heard.
                tokio::task::yield_now().await;
            }
            tokio::select! {
                biased;
                () = wallet.consent_is_wanted() => self.ask_again().await,
                next = running.next() => match next {
                    Some((started, output)) => self.finish(started, output)?,
                    None => break,
                },
            }
        }
        Ok(())
    }

    /// Takes the next job from the queue, if one may start now.
    fn start_next(&mut self) -> Result<Option<StartedJob>> {
        while let Some(queued) = self.queue.peek()
            && self.has_room_for(queued)
        {
            match self.decide(queued)? {
                Turn::Wait => break,
                Turn::Skip => self.queue.pop(),
                Turn::Start(started) => {
                    self.queue.pop();
                    self.outlook.start(started.guess);
                    self.counts.running += 1;
                    self.counts.running_first_stage += usize::from(queued.stage == 0);
                    self.counts.new_trials += usize::from(started.guess.trials > 0.0);
                    self.counts.running_when_starved = None;
                    return Ok(Some(started));
                }
            }
        }
        Ok(None)
    }

    fn has_room_for(&self, queued: QueuedJob) -> bool {
        let is_early = self.is_tight && queued.stage > 0 && self.counts.running_first_stage > 0;
        self.counts.running < self.jobs && !is_early
    }

    fn decide(&mut self, queued: QueuedJob) -> Result<Turn> {
        let plan = Rc::clone(&self.queue.skills[queued.skill].plan);
        let guess = self.guess(&plan, queued.job)?;
        // What is cached costs nothing, so it counts even after a limit is met.
        let mut earmark = None;
        if let Some(guess) = guess {
            self.enforce_max_trials(queued.job, guess);
            if self.stop.is_some() {
                return Ok(Turn::Skip);
            }
            let group = group_of(queued, guess);
            self.recall_too_little(&plan, queued.job, group)?;
            let guessed_usd = self.estimator.corrected(guess).usd;
            let cost = self.allowance.for_job(group, guessed_usd);
            match self.wallet.admit(cost) {
                Admission::Start(granted) => earmark = Some(granted),
                Admission::Wait => return Ok(Turn::Wait),
                Admission::Unaffordable { left } => {
                    self.stop_for(EarlyStop::Unaffordable {
                        skill: plan.id.clone(),
                        left,
                        likely: cost.likely,
                    });
                    return Ok(Turn::Skip);
                }
            }
        }
        Ok(Turn::Start(StartedJob {
            queued,
            plan,
            guess: guess.unwrap_or_default(),
            funds: self
                .wallet
                .left()
                .map(|left| left + self.counts.finished_usd),
            at: Instant::now(),
            _earmark: earmark,
        }))
    }

    /// The first guess at what a job takes, or `None` if all of it is cached.
    fn guess(&self, plan: &SkillPlan, job: Job) -> Result<Option<Amount>> {
        let cache = self.runner.cache;
        Ok(match job {
            Job::Trial(id) => match cache.artifacts(plan, id)? {
                None => Some(self.estimator.trial(plan, id.cell)),
                Some(hit) if cache.marks(plan, id, &hit.value)?.is_some() => None,
                Some(_) => Some(self.estimator.judging(plan, id.cell)),
            },
            Job::Draft(more) if growth::cached(plan, cache, more)?.is_some() => None,
            Job::Draft(more) => match growth::prompt(plan, more) {
                Some(prompt) => Some(self.estimator.prompt(&prompt).expected),
                None => Some(Amount::default()),
            },
        })
    }

    fn enforce_max_trials(&mut self, job: Job, guess: Amount) {
        // Drafted cases would be of no use without trials.
        let needs_a_trial = guess.trials > 0.0 || matches!(job, Job::Draft(_));
        if let Some(most) = self.max_trials
            && self.counts.new_trials >= most
            && needs_a_trial
        {
            self.stop_for(EarlyStop::MaxTrials(most));
        }
    }

    fn recall_too_little(&mut self, plan: &SkillPlan, job: Job, group: JobGroup) -> Result<()> {
        if let (Job::Trial(id), JobClass::Trial(..)) = (job, group.class)
            && self.wallet.budget().is_some()
            && let Some(usd) = self.runner.cache.too_little(plan, id)?
        {
            self.allowance.expect_at_least(group, usd);
        }
        Ok(())
    }

    async fn ask_again(&mut self) {
        let standing = self.outlook.standing(self.wallet.spent());
        if self.listener.consent_again(standing).await {
            let so_far = self.wallet.charged();
            let expected = standing.expected_usd.unwrap_or(2.0 * so_far).max(so_far);
            self.wallet.agree_to(Some(AGREED_MARGIN * expected));
        } else {
            self.wallet.refuse_more();
            self.stop_for(EarlyStop::Declined);
        }
    }

    fn finish(&mut self, started: StartedJob, output: JobOutput) -> Result<()> {
        self.counts.running -= 1;
        self.counts.running_first_stage -= usize::from(started.queued.stage == 0);
        match output.error() {
            None => {
                let skill = started.queued.skill;
                let seconds = started.at.elapsed().as_secs_f64();
                self.outlook.finish(skill, started.guess, seconds);
            }
            Some(TrialError::Error(_) | TrialError::Refused(_) | TrialError::TurnedAway(_)) => {
                self.outlook.forget(started.guess);
            }
            Some(TrialError::Budget) => return self.ran_out_of_money(&started),
            Some(error @ (TrialError::Stop(_) | TrialError::Unavailable(_))) => {
                self.stop = Some(EarlyStop::Failed(error.clone()));
                return Ok(());
            }
        }
        self.record(&started, output)
    }

    /// Hands a job's result, or its error, to the queue and the recorder.
    fn record(&mut self, started: &StartedJob, output: JobOutput) -> Result<()> {
        let skill = started.queued.skill;
        match output {
            JobOutput::Trial(id, done) => {
                if let Ok(scored) = &done
                    && let Some(cost) = scored.answer.spent.cost_usd
                {
                    self.learn_cost(started, id, cost);
                }
                let trial = self.queue.settle(started.queued, id, done);
                (self.recorder)(&trial)?;
            }
            JobOutput::Draft(done) => self.queue.settle_draft(skill, done)?,
        }
        let open_jobs = self.queue.skills[skill].open_jobs();
        self.outlook.revise(skill, open_jobs);
        Ok(())
    }

    /// A cached trial shows what its like costs too.
    fn learn_cost(&mut self, started: &StartedJob, id: TrialId, cost: f64) {
        if started.guess.trials > 0.0 {
            self.counts.finished_usd += cost;
        }
        let guess = self.estimator.trial(&started.plan, id.cell);
        let group = group_of(started.queued, guess);
        self.allowance
            .learn(group, self.estimator.corrected(guess).usd, cost);
    }

    /// The jobs that are still running may give money back, so the run goes on after them, one job at a time.
    fn ran_out_of_money(&mut self, started: &StartedJob) -> Result<()> {
        let counts = &mut self.counts;
        let sharers = *counts
            .running_when_starved
            .get_or_insert(counts.running + 1);
        if let (Job::Trial(id), Some(funds)) = (started.queued.job, started.funds) {
            let share = (funds - counts.finished_usd) / sharers as f64;
            self.runner
                .cache
                .keep_too_little(&started.plan, id, share)?;
        }
        if counts.running > 0 {
            self.jobs = 1;
            self.queue.put_back(started.queued);
        } else {
            let skill = started.plan.id.clone();
            self.stop_for(EarlyStop::RanOutMidTrial { skill });
        }
        Ok(())
    }

    /// The first reason stands.
    fn stop_for(&mut self, stop: EarlyStop) {
        self.stop.get_or_insert(stop);
    }
}

fn group_of(queued: QueuedJob, guess: Amount) -> JobGroup {
    let class = match queued.job {
        Job::Trial(id) if guess.trials > 0.0 => JobClass::Trial(id.cell.kind, id.cell.side),
        _ => JobClass::Prompt,
    };
    JobGroup {
        skill: queued.skill,
        class,
    }
}
