//! Takes all the sessions of a run through its plan at once, on one budget.

use anyhow::Result;
use jiff::Timestamp;

use super::execution::{Execution, FinishedRun};
use super::listener::RunListener;
use super::schedule::{Schedule, Scheduler, TrialsDone};
use super::session::OpenSession;
use super::{Run, conclusion};
use crate::base::record::Trial;
use crate::eval::ask::interruption;
use crate::eval::estimate::{JointEstimate, RunEstimate};

/// What the sessions' folders have in common.
pub struct JointStart {
    pub time: Timestamp,
    /// Empty if there is only one.
    pub models: Vec<String>,
    /// With all cached nobody was asked, so nothing may be spent should an entry expire meanwhile.
    pub may_spend: bool,
}

/// Gives a finished run for each session, in their order.
pub async fn carry_out(
    run: &Run,
    sessions: &[OpenSession<'_>],
    estimate: &JointEstimate,
    listener: &mut impl RunListener,
) -> Result<Vec<FinishedRun>> {
    let mut models = Vec::new();
    if sessions.len() > 1 {
        models.extend(sessions.iter().map(|it| it.setup.worker.model.to_string()));
    }
    let start = JointStart {
        time: Timestamp::now(),
        models,
        may_spend: !estimate.total.is_cached(),
    };
    let mut executions = Vec::new();
    for (session, estimate) in sessions.iter().zip(&estimate.each) {
        executions.push(Execution::begin(run, session, estimate, &start)?);
    }

    let done = do_trials(run, &mut executions, &estimate.total, listener).await?;
    // What is left is one call for each review.
    sessions[0].model.wallet.agree_to(None);
    let mut stored = Vec::new();
    let mut endings = Vec::new();
    for (lane, execution) in executions.iter().enumerate() {
        let (run, ending) = execution.sum_up(&done, lane, listener).await?;
        stored.push(run);
        endings.push(ending);
    }

    conclusion::conclude(&mut stored, &run.spec);
    let parts = executions.into_iter().zip(stored).zip(endings);
    parts
        .map(|((execution, run), ending)| execution.finish(run.summary, ending))
        .collect()
}

async fn do_trials<'a>(
    run: &'a Run,
    executions: &mut [Execution<'a>],
    estimate: &RunEstimate,
    listener: &mut impl RunListener,
) -> Result<TrialsDone<'a>> {
    let lanes = Vec::from_iter(executions.iter().map(Execution::lane));
    let wallet = &lanes[0].session.model.wallet;
    let max_trials = if estimate.is_cached() {
        Some(0)
    } else {
        run.spec.options.max_trials
    };
    wallet.expect_reservation(estimate.reserve);
    let high = estimate.estimate.high;
    let may_lack_money = high.spent.cost_usd.is_some_and(|usd| !wallet.covers(usd));
    let may_lack_trials = max_trials.is_some_and(|most| high.trials > most);
    let schedule = Schedule {
        plans: &run.plan.skills,
        max_trials,
        lanes,
        may_run_short: may_lack_money || may_lack_trials,
    };
    let mut recorder = |lane: usize, trial: &Trial| executions[lane].writer.record(trial);
    let scheduler = Scheduler::new(schedule, listener, &mut recorder);
    scheduler.run(interruption()).await
}
