//! The trials and drafts that the verdicts want, in the order in which to start them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use crate::base::record::{Trial, TrialOutcome};
use crate::eval::draft::{self, CaseCounts, CaseDraft};
use crate::eval::skill_plan::SkillPlan;
use crate::eval::tally::SkillTally;
use crate::eval::trial_runner::ScoredTrial;
use crate::eval::verdict::TrialId;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    Draft(CaseCounts),
    Trial(TrialId),
}

/// The fields sort it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueuedJob {
    /// Zero for what a first, rough verdict needs.
    pub stage: usize,
    /// Its skill's place in the plan, which has the heaviest first.
    pub skill: usize,
    /// Keeps the two sides of a case together, so that a run cut short has whole steps.
    step: (usize, usize, usize),
    pub job: Job,
}

pub struct SkillProgress {
    pub plan: Rc<SkillPlan>,
    tally: SkillTally,
    /// For each kind of case, the trials that are waiting or under way.
    open: [HashSet<TrialId>; 2],
    is_drafting: bool,
}

pub struct JobQueue {
    pub skills: Vec<SkillProgress>,
    waiting: BinaryHeap<Reverse<QueuedJob>>,
    /// The run may be cut short, so once every skill has a rough verdict, each is finished before a lighter one.
    is_tight: bool,
}

impl SkillProgress {
    pub fn open_jobs(&self) -> usize {
        self.open.iter().map(HashSet::len).sum::<usize>() + usize::from(self.is_drafting)
    }
}

impl JobQueue {
    pub fn new(plans: &[Rc<SkillPlan>], is_tight: bool) -> Self {
        let start = |plan: &Rc<SkillPlan>| SkillProgress {
            plan: Rc::clone(plan),
            tally: SkillTally::default(),
            open: Default::default(),
            is_drafting: false,
        };
        let mut queue = Self {
            skills: plans.iter().map(start).collect(),
            waiting: BinaryHeap::new(),
            is_tight,
        };
        for skill in 0..plans.len() {
            queue.ask_the_rule(skill);
        }
        queue
    }

    pub fn peek(&self) -> Option<QueuedJob> {
        self.waiting.peek().map(|next| next.0)
    }

    pub fn pop(&mut self) {
        self.waiting.pop();
    }

    /// Queues a job again that was started, and came to nothing through no fault of its own.
    pub fn put_back(&mut self, queued: QueuedJob) {
        self.waiting.push(Reverse(queued));
    }

    /// Enters an attempt at a trial. One that failed is queued again, unless it has had its attempts or `is_final`.
    pub fn settle(
        &mut self,
        queued: QueuedJob,
        id: TrialId,
        done: Result<ScoredTrial, String>,
        is_final: bool,
    ) -> Trial {
        let SkillProgress {
            plan, tally, open, ..
        } = &mut self.skills[queued.skill];
        let cell = id.cell;
        let trial = Trial {
            skill: plan.id.clone(),
            kind: cell.kind,
            case: cell.case,
            request: plan.case(cell).request.clone(),
            side: cell.side,
            try_number: id.try_number,
            reused: done.as_ref().is_ok_and(|scored| scored.reused),
            outcome: match done {
                Ok(scored) => TrialOutcome::Finished {
                    answer: Box::new(scored.answer),
                    checks: scored.checks,
                },
                Err(error) => TrialOutcome::Failed { error },
            },
        };
        let open = &mut open[cell.kind as usize];
        if !tally.add(&plan.record, &trial) && !is_final {
            self.waiting.push(Reverse(queued));
        } else if open.remove(&id) {
            tally.evidence.entry(id).or_insert(None);
            if open.is_empty() {
                self.ask_the_rule(queued.skill);
            }
        }
        trial
    }

    pub fn settle_draft(&mut self, skill: usize, draft: Result<CaseDraft, String>) -> Result<()> {
        let progress = &mut self.skills[skill];
        (progress.plan, progress.is_drafting) = (Rc::new(progress.plan.with_draft(draft)?), false);
        self.ask_the_rule(skill);
        Ok(())
    }

    fn ask_the_rule(&mut self, skill: usize) {
        let SkillProgress {
            plan,
            tally,
            open,
            is_drafting,
        } = &mut self.skills[skill];
        let sampling = &plan.record.sampling;
        let last_stage = if self.is_tight { 1 } else { usize::MAX };
        let wanted = draft::wanted(sampling, &tally.evidence);
        for id in wanted
            .trials
            .into_iter()
            .filter(|id| open[id.cell.kind as usize].insert(*id))
        {
            let round = sampling.round_of(id);
            let job = Job::Trial(id);
            let step = (round, id.try_number, id.cell.case);
            self.waiting.push(Reverse(QueuedJob {
                stage: round.min(last_stage),
                skill,
                step,
                job,
            }));
        }
        if let Some(more) = wanted.cases.filter(|_| !*is_drafting) {
            *is_drafting = true;
            let stage = usize::from(!tally.evidence.is_empty());
            self.waiting.push(Reverse(QueuedJob {
                stage,
                skill,
                step: (0, 0, 0),
                job: Job::Draft(more),
            }));
        }
    }
}
