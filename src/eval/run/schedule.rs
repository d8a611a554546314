//! Does the jobs in the queue, several at once, for as long as the limits and the wallet allow.
//!
//! A job is one trial, or one draft of cases. A lane is one model, and a task is one skill on one
//! lane. The limits are `--budget` and `--max-trials`.
//!
//! Money spent on a skill is wasted unless the skill reaches a verdict. So while the limits may run
//! short, a job starts only if they would still cover its task and all that come before it.
//!
//! Each job goes through three steps: `candidate` picks it, `decide` says whether it may start, and
//! `finish` hands its result to the queue, which may then want more.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Instant;

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::future::{Either, poll_immediate, ready};
use futures_util::stream::FuturesUnordered;

use super::agenda::{Agenda, Task};
use super::job::{JobOutput, StartedJob};
use super::lane::Lane;
use super::listener::{RevisedPlan, TrialListener};
use super::outlook::RunStanding;
use super::queue::{Job, JobQueue, QueuedJob, SkillProgress};
use super::stop::EarlyStop;
use crate::base::record::{Trial, TrialError, Verdict};
use crate::eval::draft::growth;
use crate::eval::estimate::Amount;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::verdict::question;
use crate::model::{Admission, Wallet};

/// A person who agreed to go on is asked again when the bill is this many times what was then expected.
const AGREED_MARGIN: f64 = 1.25;
/// The limits may run short unless they cover this many times the work that is expected.
const AMPLE_MARGIN: f64 = 1.5;
/// The most tasks that have jobs running while the limits may run short, unless `--jobs` needs more.
const MOST_BUSY_TASKS: usize = 4;
/// Once this many skills have finished with new trials, the listener hears what the limits will cover.
const SKILLS_BEFORE_REVISING: usize = 3;

/// What a `Scheduler` is given to do.
pub struct Schedule<'a> {
    pub plans: &'a [Rc<SkillPlan>],
    /// One for each model. Their wallets share a budget.
    pub lanes: Vec<Lane<'a>>,
    /// The most trials to start that are not in the cache.
    pub max_trials: Option<usize>,
    /// Whether the estimate's high figure passes a limit.
    pub may_run_short: bool,
}

pub struct TrialsDone<'a> {
    /// In the order of the plans, with any cases that were drafted.
    pub skills: Vec<SkillProgress>,
    pub lanes: Vec<Lane<'a>>,
}

/// Takes each attempt at a trial as it ends, with the index of its lane.
pub type Recorder<'a> = &'a mut dyn FnMut(usize, &Trial) -> Result<()>;

pub struct Scheduler<'a, 'b, L> {
    lanes: Vec<Lane<'a>>,
    wallet: &'a Rc<Wallet>,
    listener: &'b mut L,
    recorder: Recorder<'b>,
    max_trials: Option<usize>,
    estimate_passes_a_limit: bool,
    queue: JobQueue,
    agenda: Agenda,
    counts: JobCounts,
    /// Set once a job has run out of money.
    one_job_at_a_time: bool,
}

/// What the scheduler has started and finished so far.
#[derive(Default)]
struct JobCounts {
    /// The trials started that were not in the cache.
    new_trials: usize,
    /// What the new trials that have finished cost.
    finished_usd: f64,
    /// How many jobs were running when one ran out of money, if one has since the last start.
    running_when_money_ran_out: Option<usize>,
    /// The skills that were finished with new trials, on some model.
    paid_skills: HashSet<usize>,
}

/// The first job that there is room for.
struct Candidate {
    queued: QueuedJob,
    /// The open tasks that come before its own.
    ahead: Vec<Task>,
}

/// What becomes of a candidate.
enum Choice {
    Start(StartedJob),
    /// Nothing starts until a running job ends, or a person agrees to spend more.
    Wait,
    /// Its lane has stopped, and it would cost something.
    Skip,
}

impl<'a, 'b, L: TrialListener> Scheduler<'a, 'b, L> {
    pub fn new(schedule: Schedule<'a>, listener: &'b mut L, recorder: Recorder<'b>) -> Self {
        let plans = schedule.plans;
        let plugins = Vec::from_iter(plans.iter().map(|plan| plugin_at_stake(plan)));
        let first_session = schedule.lanes[0].session;
        Self {
            wallet: &first_session.model.wallet,
            listener,
            recorder,
            max_trials: schedule.max_trials,
            estimate_passes_a_limit: schedule.may_run_short,
            queue: JobQueue::new(plans, schedule.lanes.len()),
            agenda: Agenda::new(&plugins),
            lanes: schedule.lanes,
            counts: JobCounts::default(),
            one_job_at_a_time: false,
        }
    }

    /// Goes on until no verdict wants more jobs, a limit is met, or `interrupt` completes.
    pub async fn run(mut self, interrupt: impl Future<Output = ()>) -> Result<TrialsDone<'a>> {
        for skill in 0..self.queue.skills.len() {
            self.take_stock_of_skill(skill)?;
        }
        tokio::select! {
            biased;
            () = interrupt => {
                for lane in &mut self.lanes {
                    lane.stop = Some(EarlyStop::Interrupted);
                }
            }
            done = self.work() => done?,
        }
        Ok(TrialsDone {
            skills: self.queue.skills,
            lanes: self.lanes,
        })
    }

    async fn work(&mut self) -> Result<()> {
        let wallet = self.wallet;
        let mut running = FuturesUnordered::new();
        // After a fault, such as a refused key, the jobs that are running are dropped.
        while !self.lanes.iter().all(Lane::has_a_fault) {
            let standing = self.standing();
            self.listener.progress(standing);
            while let Some(started) = self.start_next()? {
                let session = self.lanes[started.doer].session;
                // Poll it once, so that its request goes out now. `running` would first hand back every
                // job that has ended.
                let mut job = Box::pin(started.perform(&session.runner));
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

    fn standing(&self) -> RunStanding {
        self.lanes.iter().map(Lane::standing).sum()
    }

    fn running(&self) -> usize {
        self.lanes.iter().map(|lane| lane.running).sum()
    }

    /// Takes the next job from the queue, if one may start now.
    fn start_next(&mut self) -> Result<Option<StartedJob>> {
        while let Some(candidate) = self.candidate() {
            let queued = candidate.queued;
            match self.decide(&candidate)? {
                Choice::Wait => break,
                Choice::Skip => {
                    self.queue.skip(queued);
                    self.take_stock(queued.task)?;
                }
                Choice::Start(started) => {
                    self.queue.start(queued);
                    self.lanes[queued.task.lane].running += 1;
                    self.lanes[started.doer].outlook.start(started.guess);
                    self.counts.new_trials += usize::from(started.guess.trials > 0.0);
                    self.counts.running_when_money_ran_out = None;
                    return Ok(Some(started));
                }
            }
        }
        Ok(None)
    }

    fn candidate(&self) -> Option<Candidate> {
        let is_full = !self.lanes.iter().any(Lane::has_room);
        if is_full || (self.one_job_at_a_time && self.running() > 0) {
            return None;
        }
        let may_run_short = self.may_run_short();
        let mut ahead = Vec::new();
        for task in self.agenda.tasks() {
            // A `keep` for the task before it would send this one to the end, so spend nothing on it yet.
            let hangs_on = |&earlier: &Task| self.agenda.hangs_on(task, earlier);
            let awaits_a_verdict = may_run_short
                && decides_removal(self.queue.plan(task))
                && ahead.last().is_some_and(hangs_on);
            if !awaits_a_verdict
                && self.lanes[task.lane].has_room()
                && let Some(queued) = self.queue.peek(task)
            {
                return Some(Candidate { queued, ahead });
            }
            ahead.push(task);
        }
        None
    }

    /// Whether the limits may run short, by the estimate or by what the trials have cost since.
    fn may_run_short(&self) -> bool {
        let remaining: Amount = self.lanes.iter().map(Lane::remaining).sum();
        self.estimate_passes_a_limit || !self.covers(remaining * AMPLE_MARGIN)
    }

    fn covers(&self, work: Amount) -> bool {
        let trials = self.counts.new_trials as f64 + work.trials;
        let has_the_trials = self.max_trials.is_none_or(|most| trials <= most as f64);
        has_the_trials && self.wallet.covers(work.usd)
    }

    /// Whether starting the candidate could leave a task ahead of it unfinished.
    fn would_spread_thin(&self, candidate: &Candidate) -> bool {
        let ahead = &candidate.ahead;
        if ahead.is_empty() || !self.may_run_short() {
            return false;
        }
        let own_task = candidate.queued.task;
        let most_busy = MOST_BUSY_TASKS.max(self.lanes[own_task.lane].session.jobs() / 2);
        let is_busy = |task: &&Task| self.queue.progress(**task).running > 0;
        let tasks = ahead.iter().chain([&own_task]);
        let work = tasks.map(|task| self.lanes[task.lane].cover_for(task.skill));
        ahead.iter().filter(is_busy).count() >= most_busy || !self.covers(work.sum())
    }

    fn decide(&mut self, candidate: &Candidate) -> Result<Choice> {
        let queued = candidate.queued;
        let own_lane = queued.task.lane;
        let doer = self.doer_of(queued)?;
        let plan = Rc::clone(self.queue.plan(queued.task));
        let guess = self.lanes[doer].guess(&plan, queued.job)?;
        let mut earmark = None;
        // A cached job has no guess. It costs nothing, so it starts even after a limit is met.
        if let Some(guess) = guess {
            self.stop_lane_at_max_trials(queued, guess);
            if self.lanes[own_lane].stop.is_some() {
                return Ok(Choice::Skip);
            }
            if self.would_spread_thin(candidate) {
                return Ok(Choice::Wait);
            }
            let cost = self.lanes[doer].allowance_for(&plan, queued, guess)?;
            match self.wallet.admit(cost) {
                Admission::Start(granted) => earmark = Some(granted),
                Admission::Wait => return Ok(Choice::Wait),
                Admission::Unaffordable { left } => {
                    self.lanes[own_lane].stop_for(EarlyStop::Unaffordable {
                        skill: plan.id.clone(),
                        left,
                        likely: cost.likely,
                    });
                    return Ok(Choice::Skip);
                }
            }
        }
        let left = self.wallet.left();
        Ok(Choice::Start(StartedJob {
            queued,
            plan,
            doer,
            guess: guess.unwrap_or_default(),
            funds: left.map(|left| left + self.counts.finished_usd),
            at: Instant::now(),
            _earmark: earmark,
        }))
    }

    /// The lane whose model does the job. The first model that still answers drafts the cases for all, unless one
    /// has a draft in the cache, whose trials may be paid for too.
    fn doer_of(&self, queued: QueuedJob) -> Result<usize> {
        let own_lane = queued.task.lane;
        let Job::Draft(more) = queued.job else {
            return Ok(own_lane);
        };
        let plan = self.queue.plan(queued.task);
        for (at, lane) in self.lanes.iter().enumerate() {
            if growth::cached(plan, lane.session.runner.cache, more)?.is_some() {
                return Ok(at);
            }
        }
        let answers = |lane: &Lane| !lane.has_failed();
        Ok(self.lanes.iter().position(answers).unwrap_or(own_lane))
    }

    fn stop_lane_at_max_trials(&mut self, queued: QueuedJob, guess: Amount) {
        // Drafted cases would be of no use without trials.
        let needs_a_trial = guess.trials > 0.0 || matches!(queued.job, Job::Draft(_));
        if let Some(most) = self.max_trials
            && self.counts.new_trials >= most
            && needs_a_trial
        {
            self.lanes[queued.task.lane].stop_for(EarlyStop::MaxTrials(most));
        }
    }

    async fn ask_again(&mut self) {
        let standing = self.standing();
        if self.listener.consent_again(standing).await {
            let so_far = self.wallet.charged();
            let expected = standing.expected_usd.unwrap_or(2.0 * so_far).max(so_far);
            self.wallet.agree_to(Some(AGREED_MARGIN * expected));
        } else {
            self.wallet.refuse_more();
            for lane in &mut self.lanes {
                lane.stop_for(EarlyStop::Declined);
            }
        }
    }

    fn finish(&mut self, started: StartedJob, output: JobOutput) -> Result<()> {
        let queued = started.queued;
        self.queue.end(queued);
        self.lanes[queued.task.lane].running -= 1;
        let doer = &mut self.lanes[started.doer];
        match output.error() {
            None => {
                let seconds = started.at.elapsed().as_secs_f64();
                doer.outlook
                    .finish(queued.task.skill, started.guess, seconds);
                self.record(&started, output)?;
            }
            Some(TrialError::Error(_) | TrialError::Refused(_) | TrialError::TurnedAway(_)) => {
                doer.outlook.forget(started.guess);
                self.record(&started, output)?;
            }
            Some(TrialError::Budget) => self.ran_out_of_money(&started)?,
            Some(error @ (TrialError::Stop(_) | TrialError::Unavailable(_))) => {
                doer.stop = Some(EarlyStop::Failed(error.clone()));
                // Another model may yet write the draft.
                if started.doer != queued.task.lane {
                    self.queue.put_back(queued);
                }
            }
        }
        match queued.job {
            Job::Trial(_) => self.take_stock(queued.task),
            Job::Draft(_) => self.take_stock_of_skill(queued.task.skill),
        }
    }

    /// Hands a job's result, or its error, to the queue and the recorder.
    fn record(&mut self, started: &StartedJob, output: JobOutput) -> Result<()> {
        let queued = started.queued;
        let Task { skill, lane } = queued.task;
        let (id, done) = match output {
            JobOutput::Trial(id, done) => (id, done),
            JobOutput::Draft(done) => return self.queue.settle_draft(skill, started.doer, done),
        };
        if let Ok(scored) = &done
            && let Some(cost) = scored.answer.spent.cost_usd
        {
            // Even a cached trial shows what others of its kind will cost.
            self.lanes[lane].learn_cost(&started.plan, queued, id, cost);
            if started.guess.trials > 0.0 {
                self.counts.finished_usd += cost;
            }
        }
        let trial = self.queue.settle(queued, id, done);
        (self.recorder)(lane, &trial)
    }

    fn take_stock_of_skill(&mut self, skill: usize) -> Result<()> {
        for lane in 0..self.lanes.len() {
            self.take_stock(Task { skill, lane })?;
        }
        Ok(())
    }

    /// Brings the agenda and the outlook up to date with a task whose jobs have changed.
    fn take_stock(&mut self, task: Task) -> Result<()> {
        let progress = self.queue.progress(task);
        let outlook = &mut self.lanes[task.lane].outlook;
        if !progress.is_idle() {
            outlook.revise(task.skill, progress.open_jobs());
            self.agenda.enter(task);
            return Ok(());
        }
        outlook.revise(task.skill, 0);
        self.agenda.leave(task);
        if progress.open_jobs() == 0 {
            self.conclude(task)?;
        }
        Ok(())
    }

    /// Acts on a task whose verdict wants no more jobs.
    fn conclude(&mut self, task: Task) -> Result<()> {
        let assessment = self.queue.assess(task);
        let plan = self.queue.plan(task);
        let lane = &self.lanes[task.lane];
        if assessment.ruling.verdict == Verdict::Keep && decides_removal(plan) {
            self.agenda.keep_unit_of(task);
        }
        self.wallet
            .set_aside(lane.review_usd(task.skill, plan, &assessment)?);

        let paid_skills = &mut self.counts.paid_skills;
        let is_new = lane.outlook.has_paid_for(task.skill) && paid_skills.insert(task.skill);
        if is_new && paid_skills.len() == SKILLS_BEFORE_REVISING && self.may_run_short() {
            let revised = self.revised_plan();
            self.listener.revised(revised);
        }
        Ok(())
    }

    fn revised_plan(&self) -> RevisedPlan {
        let mut work = Amount::default();
        let mut out_of_reach = HashSet::new();
        for task in self.agenda.tasks() {
            work += self.lanes[task.lane].expected_for(task.skill);
            if !self.covers(work) {
                out_of_reach.insert(task.skill);
            }
        }
        let all = self.queue.skills.len();
        RevisedPlan {
            standing: self.standing(),
            covered: all - out_of_reach.len(),
            all,
        }
    }

    /// The jobs that are still running may give money back, so the run goes on after them, one job at a time.
    fn ran_out_of_money(&mut self, started: &StartedJob) -> Result<()> {
        let running = self.running();
        let sharers = *self
            .counts
            .running_when_money_ran_out
            .get_or_insert(running + 1);
        let lane = &mut self.lanes[started.queued.task.lane];
        if let Job::Trial(id) = started.queued.job
            && let Some(funds) = started.funds
        {
            // Its share of the money proved too little, so its next start must expect at least that cost.
            let share = (funds - self.counts.finished_usd) / sharers as f64;
            let cache = lane.session.runner.cache;
            cache.keep_too_little(&started.plan, id, share)?;
        }
        if running > 0 {
            self.one_job_at_a_time = true;
            self.queue.put_back(started.queued);
        } else {
            let skill = started.plan.id.clone();
            lane.stop_for(EarlyStop::RanOutMidTrial { skill });
        }
        Ok(())
    }
}

fn decides_removal(plan: &SkillPlan) -> bool {
    question(plan.record.sampling.comparison).decides_removal()
}

/// The plugin that stays or goes with the skill's verdict.
fn plugin_at_stake(plan: &SkillPlan) -> Option<&str> {
    if decides_removal(plan) {
        plan.record.plugin.as_deref()
    } else {
        None
    }
}
