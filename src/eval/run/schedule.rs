//! Does the jobs in the queue, several at once, for as long as the limits and the money allow.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;
use std::time::Instant;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::future::{Either, poll_immediate, ready};
use futures_util::stream::FuturesUnordered;

use super::RunListener;
use super::allowance::{Admission, Allowance, JobClass};
use super::outlook::RunOutlook;
use super::queue::{Job, JobQueue, QueuedJob};
use crate::base::record::TrialError;
use crate::eval::draft::CaseDraft;
use crate::eval::estimate::{Amount, Estimator};
use crate::eval::results::RunWriter;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::trial_runner::{ScoredTrial, TrialRunner};
use crate::model::{Wallet, dollars};

/// A person who agreed to go on is asked again when the bill is this many times what was then expected.
const AGREED_MARGIN: f64 = 1.25;

pub struct ScheduleLimits {
    pub jobs: usize,
    /// The most trials to start that are not in the cache.
    pub max_trials: Option<usize>,
    /// The run may be cut short, so every rough verdict is to be in before the rest competes for the money.
    pub is_tight: bool,
}

/// What cut a run short.
pub struct EarlyStop {
    pub why: String,
    /// Whether that was a fault for the person to fix, such as a refused key.
    pub is_fault: bool,
}

pub struct Scheduler<'a, L> {
    pub runner: &'a TrialRunner<'a>,
    pub estimator: &'a Estimator,
    pub wallet: &'a Wallet,
    pub listener: &'a mut L,
    pub writer: &'a mut RunWriter,
    pub limits: ScheduleLimits,
    pub queue: JobQueue,
    pub allowance: Allowance,
    pub outlook: RunOutlook,
    /// The trials started so far that were not in the cache.
    pub new_trials: usize,
    /// What this run's finished trials have cost.
    pub finished_usd: f64,
    /// How many jobs were under way when the budget ran out in the middle of one.
    pub starved_jobs: Option<usize>,
    pub stop: Option<EarlyStop>,
}

#[derive(Clone, Copy)]
struct StartedJob {
    queued: QueuedJob,
    /// The first guess at its work. It is nothing if the job is cached.
    guess: Amount,
    /// The dollars that are set aside for it.
    held: f64,
    /// The dollars that were left when it started, plus `finished_usd` as it was then.
    funds: Option<f64>,
    at: Instant,
}

enum JobOutput {
    Trial(Result<ScoredTrial, TrialError>),
    Draft(Result<CaseDraft, TrialError>),
}

impl<L: RunListener> Scheduler<'_, L> {
    /// Goes on until every verdict is in, a limit is met, or `interrupt` completes.
    pub async fn run(&mut self, interrupt: impl Future<Output = ()>) -> Result<()> {
        let (runner, mut running, mut first_stages) = (self.runner, FuturesUnordered::new(), 0);
        let mut unfinished = Amount::default();
        tokio::pin!(interrupt);
        loop {
            self.listener
                .progress(self.outlook.standing(self.wallet.spent()));
            while running.len() < self.limits.jobs
                && let Some(queued) = self.queue.peek()
                && !(self.limits.is_tight && queued.stage > 0 && first_stages > 0)
            {
                let (plan, before) = (
                    Rc::clone(&self.queue.skills[queued.skill].plan),
                    self.stop.is_some(),
                );
                let Some(started) = self.admit(queued, &plan, running.is_empty())? else {
                    if self.stop.is_none() {
                        break;
                    }
                    // Past a limit, what is cached still counts, since it costs nothing.
                    if before {
                        self.queue.pop();
                    }
                    continue;
                };
                self.queue.pop();
                first_stages += usize::from(queued.stage == 0);
                unfinished += started.guess;
                // Its request goes out now. Left to wait its turn, it would sit behind every reply that is in.
                let mut job =
                    Box::pin(async move { (started, perform(runner, &plan, queued.job).await) });
                running.push(
                    poll_immediate(&mut job)
                        .await
                        .map_or(Either::Right(job), |done| Either::Left(ready(done))),
                );
                // Also, cached trials never wait, and would keep Ctrl-C from being heard.
                tokio::task::yield_now().await;
            }
            let wallet = self.wallet;
            let must_ask =
                wallet.awaits_consent() || running.is_empty() && self.queue.peek().is_some();
            let next = tokio::select! {
                biased;
                () = &mut interrupt => None,
                () = self.ask_again(), if must_ask => continue,
                next = running.next(), if !must_ask => match next {
                    None => break,
                    next => next,
                },
                // Only the jobs above can bring this about, so it needs no waker.
                () = poll_fn(|_| if wallet.awaits_consent() { Poll::Ready(()) } else { Poll::Pending }), if !must_ask => continue,
            };
            let Some((started, output)) = next else {
                self.stop = Some(EarlyStop {
                    why: "it was interrupted".to_owned(),
                    is_fault: false,
                });
                break;
            };
            first_stages -= usize::from(started.queued.stage == 0);
            let is_over = matches!(output.error(), Some(TrialError::Stop(_)));
            if matches!(
                output.error(),
                None | Some(TrialError::Error(_) | TrialError::Refused(_))
            ) {
                unfinished += started.guess * -1.0;
            }
            self.settle(&started, output, running.len())?;
            if is_over {
                break;
            }
        }
        // A job that was dropped has been paid for in part.
        self.outlook.guessed += Amount {
            trials: 0.0,
            seconds: 0.0,
            ..unfinished * 0.5
        };
        Ok(())
    }

    /// `None` for a job that must wait or, once the run has stopped, is not to be done.
    fn admit(
        &mut self,
        queued: QueuedJob,
        plan: &SkillPlan,
        is_alone: bool,
    ) -> Result<Option<StartedJob>> {
        let funds = self.wallet.left().map(|left| left + self.finished_usd);
        let mut started = StartedJob {
            queued,
            guess: Amount::default(),
            held: 0.0,
            funds,
            at: Instant::now(),
        };
        let cache = self.runner.cache;
        started.guess = match queued.job {
            Job::Trial(id) => match cache.artifacts(plan, id)? {
                None => self.estimator.trial(plan, id.cell),
                Some(hit) if cache.marks(plan, id, &hit.value)?.is_some() => {
                    return Ok(Some(started));
                }
                Some(_) => self.estimator.judging(plan, id.cell),
            },
            Job::Draft(more) if plan.cached_draft(cache, more)?.is_some() => {
                return Ok(Some(started));
            }
            Job::Draft(more) => plan
                .draft_prompt(more)
                .map_or_else(Amount::default, |it| self.estimator.prompt(&it).expected),
        };
        let is_trial = started.guess.trials > 0.0;
        if let Some(most) = self
            .limits
            .max_trials
            .filter(|most| self.new_trials >= *most)
            && (is_trial || matches!(queued.job, Job::Draft(_)))
        {
            self.stop_for(format!("--max-trials {most} was reached"));
        }
        if self.stop.is_some() || self.wallet.is_past_agreed() {
            return Ok(None);
        }
        if let Some(left) = self.wallet.left() {
            if let Job::Trial(id) = queued.job
                && let Some(usd) = cache.too_little(plan, id)?
            {
                self.allowance
                    .expect_at_least(queued.skill, class(queued.job), usd);
            }
            self.allowance
                .reserve_at_least(self.wallet.largest_reservation());
            let guess = self.estimator.corrected(started.guess).usd;
            match self.allowance.admit(
                left,
                queued.skill,
                class(queued.job).filter(|_| is_trial),
                guess,
                is_alone,
            ) {
                Admission::Start(held) => started.held = held,
                Admission::Wait => return Ok(None),
                Admission::Unaffordable(likely) => {
                    let [left, likely] = [left, likely].map(dollars);
                    self.stop_for(format!(
                        "the budget ran out: the {left} that is left would not cover a trial of `{}`, at about {likely}, \
                         and its last call's worst case",
                        plan.id
                    ));
                    return Ok(None);
                }
            }
        }
        self.new_trials += usize::from(is_trial);
        Ok(Some(started))
    }

    async fn ask_again(&mut self) {
        let standing = self.outlook.standing(self.wallet.spent());
        if self.listener.consent_again(standing).await {
            let so_far = self.wallet.charged();
            self.wallet.agree_to(
                AGREED_MARGIN * standing.expected_usd.unwrap_or(2.0 * so_far).max(so_far),
            );
        } else {
            self.wallet.refuse_more();
            self.stop_for("the bill passed the estimate".to_owned());
        }
    }

    fn settle(
        &mut self,
        started: &StartedJob,
        output: JobOutput,
        others_running: usize,
    ) -> Result<()> {
        let (StartedJob { queued, guess, .. }, skill) = (*started, started.queued.skill);
        self.allowance.release(started.held);
        let is_final = matches!(output.error(), Some(TrialError::Refused(_)));
        match output.error() {
            None => self
                .outlook
                .add(skill, guess, started.at.elapsed().as_secs_f64()),
            Some(TrialError::Error(_) | TrialError::Refused(_) | TrialError::TurnedAway(_)) => {}
            Some(TrialError::Budget) => {
                let plan = Rc::clone(&self.queue.skills[skill].plan);
                let sharers = *self.starved_jobs.get_or_insert(others_running + 1) as f64;
                if let (Job::Trial(id), Some(funds)) = (queued.job, started.funds) {
                    self.runner.cache.keep_too_little(
                        &plan,
                        id,
                        (funds - self.finished_usd) / sharers,
                    )?;
                }
                self.stop_for(format!(
                    "the budget ran out in the middle of a trial of `{}`",
                    plan.id
                ));
                return Ok(());
            }
            Some(error @ (TrialError::Stop(_) | TrialError::Unavailable(_))) => {
                self.stop = Some(EarlyStop {
                    why: error.to_string(),
                    is_fault: matches!(error, TrialError::Stop(_)),
                });
                return Ok(());
            }
        }
        match (output, queued.job) {
            (JobOutput::Trial(done), Job::Trial(id)) => {
                if let Some(cost) = done
                    .as_ref()
                    .ok()
                    .and_then(|scored| scored.answer.spent.cost_usd)
                {
                    self.finished_usd += cost * guess.trials;
                    let guess = self
                        .estimator
                        .trial(&self.queue.skills[skill].plan, id.cell);
                    self.allowance.learn(
                        skill,
                        class(queued.job),
                        self.estimator.corrected(guess).usd,
                        cost,
                    );
                }
                self.writer.record(&self.queue.settle(
                    queued,
                    id,
                    done.map_err(|error| error.to_string()),
                    is_final,
                ))?;
            }
            (JobOutput::Draft(done), _) => self
                .queue
                .settle_draft(skill, done.map_err(|error| error.to_string()))?,
            (JobOutput::Trial(_), Job::Draft(_)) => unreachable!("a draft gives no trial"),
        }
        self.outlook
            .revise(skill, self.queue.skills[skill].open_jobs());
        Ok(())
    }

    fn stop_for(&mut self, why: String) {
        self.stop.get_or_insert(EarlyStop {
            why,
            is_fault: false,
        });
    }
}

impl JobOutput {
    fn error(&self) -> Option<&TrialError> {
        match self {
            Self::Trial(done) => done.as_ref().err(),
            Self::Draft(done) => done.as_ref().err(),
        }
    }
}

async fn perform(runner: &TrialRunner<'_>, plan: &SkillPlan, job: Job) -> JobOutput {
    match job {
        Job::Trial(id) => JobOutput::Trial(runner.trial(plan, id).await),
        Job::Draft(more) => JobOutput::Draft(plan.draft(runner, more).await),
    }
}

fn class(job: Job) -> JobClass {
    if let Job::Trial(id) = job {
        Some((id.cell.kind, id.cell.side))
    } else {
        None
    }
}
