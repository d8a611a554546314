//! Runs the trials that the verdicts want, early rounds first, several at once.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use anyhow::Result;
use futures_util::StreamExt;
use futures_util::future::{Either, poll_immediate, ready};
use futures_util::stream::FuturesUnordered;

use super::lab::{Lab, Scored};
use super::plan::Plan;
use super::tally::Tally;
use crate::record::{Failure, Outcome, SkillVerdict, Trial};
use crate::verdict::Slot;

pub struct Limits {
    pub jobs: usize,
    /// The most trials to start that are not in the cache.
    pub max_trials: Option<usize>,
    /// The money may run out, so every first round is to finish before a second one competes for it.
    pub is_tight: bool,
}

pub struct Event<'a> {
    pub trial: &'a Trial,
    /// Which of the plan's subjects, and which of its slots.
    pub place: (usize, Slot),
    /// Trials known to be still to come.
    pub waiting: usize,
}

pub struct Finished {
    /// One for every skill in the plan, by name.
    pub verdicts: Vec<SkillVerdict>,
    /// What cut the run short.
    pub stopped: Option<String>,
    /// Whether that was a fault for the person to fix, such as a refused key.
    pub is_fault: bool,
}

/// Its round, its subject, and its slot: the order in which trials start.
type Ticket = (usize, usize, Slot);

struct Queue<'a> {
    plan: &'a Plan,
    tallies: Vec<Tally>,
    waiting: BinaryHeap<Reverse<Ticket>>,
    /// For each subject and kind of case, the slots that are waiting or under way.
    open: Vec<[HashSet<Slot>; 2]>,
}

/// Goes on until every verdict is in, a limit is met, or `interrupt` completes. A trial holds its
/// place among the jobs until `listen` has heard of it.
pub async fn run(
    plan: &Plan,
    lab: &Lab<'_>,
    limits: &Limits,
    interrupt: impl Future<Output = ()>,
    mut listen: impl FnMut(Event) -> Result<()>,
) -> Result<Finished> {
    let mut queue = Queue::new(plan);
    let mut running = FuturesUnordered::new();
    let (mut started, mut first_rounds, mut stopped, mut is_fault) = (0, 0, None, false);
    tokio::pin!(interrupt);
    loop {
        while running.len() < limits.jobs
            && let Some(&Reverse(ticket @ (round, index, slot))) = queue.waiting.peek()
            && !(limits.is_tight && round > 0 && first_rounds > 0)
        {
            queue.waiting.pop();
            let subject = &plan.subjects[index];
            // Past a limit, what is cached still counts, since it costs nothing.
            if (stopped.is_some() || limits.max_trials.is_some()) && lab.shelf.remains(subject, slot)?.is_none() {
                if let Some(most) = limits.max_trials.filter(|&most| started >= most) {
                    stopped.get_or_insert(format!("--max-trials {most} was reached"));
                }
                if stopped.is_some() {
                    continue;
                }
                started += 1;
            }
            first_rounds += usize::from(round == 0);
            // Its request goes out now. Left to wait its turn, it would sit behind every reply that is in.
            let mut trial = Box::pin(async move { (ticket, lab.trial(subject, slot).await) });
            running
                .push(poll_immediate(&mut trial).await.map_or(Either::Right(trial), |done| Either::Left(ready(done))));
            // Also, cached trials never wait, and would keep Ctrl-C from being heard.
            tokio::task::yield_now().await;
        }
        let next = tokio::select! {
            biased;
            () = &mut interrupt => {
                stopped = Some("it was interrupted".to_owned());
                None
            }
            next = running.next() => next,
        };
        let Some((ticket @ (round, index, slot), done)) = next else { break };
        first_rounds -= usize::from(round == 0);
        let done = match done {
            Ok(scored) => Ok(scored),
            Err(Failure::Error(error)) => Err(error),
            Err(Failure::Budget) => {
                stopped.get_or_insert_with(|| "the budget ran out".to_owned());
                continue;
            }
            Err(Failure::Stop(why)) => {
                (stopped, is_fault) = (Some(why), true);
                break;
            }
        };
        let trial = queue.settle(ticket, done);
        listen(Event { trial: &trial, place: (index, slot), waiting: queue.waiting.len() + running.len() })?;
    }
    drop(running);
    let tried = queue.tallies.into_iter().zip(&plan.subjects).map(|(tally, subject)| tally.verdict(subject));
    let mut verdicts: Vec<_> = tried.chain(plan.settled.iter().map(|(row, _)| row.clone())).collect();
    verdicts.sort_by(|a, b| a.skill.cmp(&b.skill));
    Ok(Finished { verdicts, stopped, is_fault })
}

impl<'a> Queue<'a> {
    fn new(plan: &'a Plan) -> Self {
        let count = plan.subjects.len();
        let mut queue =
            Self { plan, tallies: Vec::new(), waiting: BinaryHeap::new(), open: vec![Default::default(); count] };
        queue.tallies.resize_with(count, Tally::default);
        (0..count).for_each(|index| queue.ask_the_rule(index));
        queue
    }

    fn ask_the_rule(&mut self, index: usize) {
        let design = &self.plan.subjects[index].design;
        for slot in design.assess(&self.tallies[index].evidence).wanted {
            if self.open[index][slot.cell.kind as usize].insert(slot) {
                self.waiting.push(Reverse((design.round_of(slot), index, slot)));
            }
        }
    }

    fn settle(&mut self, ticket @ (_, index, slot): Ticket, done: Result<Scored, String>) -> Trial {
        let (subject, tally) = (&self.plan.subjects[index], &mut self.tallies[index]);
        let (outcome, reused, again) = match done {
            Ok(scored) => {
                tally.add(subject, slot, &scored);
                (Outcome::Finished { answer: Box::new(scored.answer), checks: scored.checks }, scored.reused, false)
            }
            Err(error) => {
                let again = tally.fail(slot, &error);
                (Outcome::Failed { error }, false, again)
            }
        };
        let open = &mut self.open[index][slot.cell.kind as usize];
        if again {
            self.waiting.push(Reverse(ticket));
        } else if open.remove(&slot) && open.is_empty() {
            self.ask_the_rule(index);
        }
        let cell = slot.cell;
        Trial {
            skill: subject.id.clone(),
            kind: cell.kind,
            case: cell.case,
            request: subject.case(cell).request.clone(),
            side: cell.side,
            try_number: slot.try_number,
            reused,
            outcome,
        }
    }
}
