//! The trials and drafts that each skill's verdict wants, on each model.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use super::agenda::Task;
use crate::base::record::{Trial, TrialError, TrialOutcome};
use crate::eval::draft::growth::{self, WantedWork};
use crate::eval::draft::{CaseCounts, CaseDraft};
use crate::eval::skill_plan::SkillPlan;
use crate::eval::tally::SkillTally;
use crate::eval::trial_runner::ScoredTrial;
use crate::eval::verdict::{TrialId, question};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    Draft(CaseCounts),
    Trial(TrialId),
}

/// The fields sort it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueuedJob {
    pub task: Task,
    step: Step,
    pub job: Job,
}

/// Keeps the two sides of a case together, so that a run cut short has whole steps.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Step {
    round: usize,
    try_number: usize,
    case: usize,
}

/// Every model is tried on the same cases, so a skill has one plan.
pub struct SkillProgress {
    pub plan: Rc<SkillPlan>,
    /// The lane whose model drafted last.
    pub drafted_by: usize,
    is_drafting: bool,
    /// One for each lane.
    pub tasks: Vec<TaskProgress>,
}

#[derive(Default)]
pub struct TaskProgress {
    pub tally: SkillTally,
    /// For each kind of case, the trials that are wanted and have not ended.
    open: [HashSet<TrialId>; 2],
    wants_a_draft: bool,
    waiting: BinaryHeap<Reverse<QueuedJob>>,
    pub running: usize,
}

impl TaskProgress {
    /// Those that a stop kept from starting count too.
    pub fn open_jobs(&self) -> usize {
        self.open.iter().map(HashSet::len).sum::<usize>() + usize::from(self.wants_a_draft)
    }

    pub fn is_idle(&self) -> bool {
        self.running == 0 && self.waiting.is_empty()
    }

    /// Those under way are paid for, so they finish and are cached.
    fn drop_waiting(&mut self) {
        for Reverse(queued) in self.waiting.drain() {
            match queued.job {
                Job::Trial(id) => {
                    self.open[id.cell.kind as usize].remove(&id);
                }
                Job::Draft(_) => self.wants_a_draft = false,
            }
        }
    }
}

pub struct JobQueue {
    pub skills: Vec<SkillProgress>,
}

impl JobQueue {
    pub fn new(plans: &[Rc<SkillPlan>], lanes: usize) -> Self {
        let start = |plan: &Rc<SkillPlan>| SkillProgress {
            plan: Rc::clone(plan),
            drafted_by: 0,
            is_drafting: false,
            tasks: Vec::from_iter((0..lanes).map(|_| TaskProgress::default())),
        };
        let mut queue = Self {
            skills: plans.iter().map(start).collect(),
        };
        for skill in 0..plans.len() {
            for lane in 0..lanes {
                queue.ask_the_rule(Task { skill, lane });
            }
        }
        queue
    }

    pub fn plan(&self, task: Task) -> &Rc<SkillPlan> {
        &self.skills[task.skill].plan
    }

    pub fn progress(&self, task: Task) -> &TaskProgress {
        &self.skills[task.skill].tasks[task.lane]
    }

    fn progress_mut(&mut self, task: Task) -> &mut TaskProgress {
        &mut self.skills[task.skill].tasks[task.lane]
    }

    /// What the rule makes of the task's trials so far.
    pub fn assess(&self, task: Task) -> WantedWork {
        let evidence = &self.progress(task).tally.evidence;
        growth::wanted(&self.plan(task).record.sampling, evidence)
    }

    /// The task's next job. A draft waits for one that is under way, which may make it needless.
    pub fn peek(&self, task: Task) -> Option<QueuedJob> {
        let Reverse(queued) = *self.progress(task).waiting.peek()?;
        match queued.job {
            Job::Draft(_) if self.skills[task.skill].is_drafting => None,
            _ => Some(queued),
        }
    }

    /// Takes off the job that `peek` gave, which will not be done.
    pub fn skip(&mut self, queued: QueuedJob) {
        self.progress_mut(queued.task).waiting.pop();
    }

    /// Takes off the job that `peek` gave, until `end`.
    pub fn start(&mut self, queued: QueuedJob) {
        let progress = self.progress_mut(queued.task);
        progress.waiting.pop();
        progress.running += 1;
        if let Job::Draft(_) = queued.job {
            self.skills[queued.task.skill].is_drafting = true;
        }
    }

    pub fn end(&mut self, queued: QueuedJob) {
        self.progress_mut(queued.task).running -= 1;
        if let Job::Draft(_) = queued.job {
            self.skills[queued.task.skill].is_drafting = false;
        }
    }

    /// Queues a job again that was started, and came to nothing through no fault of its own.
    pub fn put_back(&mut self, queued: QueuedJob) {
        self.progress_mut(queued.task).waiting.push(Reverse(queued));
    }

    /// Enters an attempt at a trial. One that failed is queued again, unless it was refused or has had its attempts.
    pub fn settle(
        &mut self,
        queued: QueuedJob,
        id: TrialId,
        done: Result<ScoredTrial, TrialError>,
    ) -> Trial {
        let plan = Rc::clone(self.plan(queued.task));
        let progress = self.progress_mut(queued.task);
        let was_refused = matches!(done, Err(TrialError::Refused(_)));
        let trial = trial_record(&plan, id, done);
        let is_settled = progress.tally.add(&plan.record, &trial);
        if !is_settled && !was_refused {
            self.put_back(queued);
            return trial;
        }
        let kind = id.cell.kind as usize;
        if !progress.open[kind].remove(&id) {
            return trial;
        }
        let has_failed = progress.tally.evidence.entry(id).or_insert(None).is_none();
        if has_failed && question(plan.record.sampling.comparison).needs_every_trial() {
            progress.drop_waiting();
        }
        if progress.open[kind].is_empty() {
            self.ask_the_rule(queued.task);
        }
        trial
    }

    /// Gives the new cases to every model, even one whose verdict was in. `drafter` is the lane that wrote them.
    pub fn settle_draft(
        &mut self,
        skill: usize,
        drafter: usize,
        draft: Result<CaseDraft, TrialError>,
    ) -> Result<()> {
        let progress = &mut self.skills[skill];
        if let Ok(CaseDraft::Cases(_)) = draft {
            progress.drafted_by = drafter;
        }
        progress.plan = Rc::new(growth::grown(&progress.plan, draft)?);
        for task in &mut progress.tasks {
            task.drop_waiting();
            task.wants_a_draft = false;
        }
        for lane in 0..progress.tasks.len() {
            self.ask_the_rule(Task { skill, lane });
        }
        Ok(())
    }

    /// Queues the work that the task's rule wants, and that is not open already.
    fn ask_the_rule(&mut self, task: Task) {
        let plan = Rc::clone(self.plan(task));
        let wanted = self.assess(task);
        let progress = self.progress_mut(task);
        for id in wanted.trials {
            let is_new = progress.open[id.cell.kind as usize].insert(id);
            if !is_new {
                continue;
            }
            let step = Step {
                round: plan.record.sampling.round_of(id),
                try_number: id.try_number,
                case: id.cell.case,
            };
            let job = Job::Trial(id);
            progress
                .waiting
                .push(Reverse(QueuedJob { task, step, job }));
        }
        if let Some(more) = wanted.cases
            && !progress.wants_a_draft
        {
            progress.wants_a_draft = true;
            progress.waiting.push(Reverse(QueuedJob {
                task,
                step: Step::default(),
                job: Job::Draft(more),
            }));
        }
    }
}

fn trial_record(plan: &SkillPlan, id: TrialId, done: Result<ScoredTrial, TrialError>) -> Trial {
    let reused = done.as_ref().is_ok_and(|scored| scored.reused);
    let outcome = match done {
        Ok(scored) => TrialOutcome::Finished {
            answer: Box::new(scored.answer),
            checks: scored.checks,
        },
        Err(error) => TrialOutcome::Failed {
            error: error.to_string(),
        },
    };
    Trial {
        skill: plan.id.clone(),
        kind: id.cell.kind,
        case: id.cell.case,
        request: plan.case(id.cell).request.clone(),
        side: id.cell.side,
        try_number: id.try_number,
        reused,
        outcome,
    }
}
