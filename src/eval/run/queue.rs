//! The trials and drafts that the verdicts want, in the order in which to start them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::rc::Rc;

use anyhow::Result;

use crate::base::record::{Trial, TrialError, TrialOutcome};
use crate::eval::draft::{CaseCounts, CaseDraft, growth};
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
    /// Zero for what a first, rough verdict needs.
    pub stage: usize,
    /// Its skill's place in the plan, which has the heaviest first.
    pub skill: usize,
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

pub struct SkillProgress {
    pub plan: Rc<SkillPlan>,
    pub tally: SkillTally,
    /// For each kind of case, the trials that are waiting or under way.
    open: [HashSet<TrialId>; 2],
    is_drafting: bool,
}

impl SkillProgress {
    pub fn open_jobs(&self) -> usize {
        self.open.iter().map(HashSet::len).sum::<usize>() + usize::from(self.is_drafting)
    }
}

pub struct JobQueue {
    pub skills: Vec<SkillProgress>,
    waiting: BinaryHeap<Reverse<QueuedJob>>,
    /// The run may be cut short, so once every skill has a rough verdict, each is finished before a lighter one.
    is_tight: bool,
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

    /// Enters an attempt at a trial. One that failed is queued again, unless it was refused or has had its attempts.
    pub fn settle(
        &mut self,
        queued: QueuedJob,
        id: TrialId,
        done: Result<ScoredTrial, TrialError>,
    ) -> Trial {
        let progress = &mut self.skills[queued.skill];
        let was_refused = matches!(done, Err(TrialError::Refused(_)));
        let trial = trial_record(&progress.plan, id, done);
        let is_settled = progress.tally.add(&progress.plan.record, &trial);
        if !is_settled && !was_refused {
            self.put_back(queued);
            return trial;
        }
        let kind = id.cell.kind as usize;
        if !progress.open[kind].remove(&id) {
            return trial;
        }
        let has_failed = progress.tally.evidence.entry(id).or_insert(None).is_none();
        if has_failed && question(progress.plan.record.sampling.comparison).needs_every_trial() {
            self.drop_waiting_trials(queued.skill);
        }
        if self.skills[queued.skill].open[kind].is_empty() {
            self.ask_the_rule(queued.skill);
        }
        trial
    }

    pub fn settle_draft(
        &mut self,
        skill: usize,
        draft: Result<CaseDraft, TrialError>,
    ) -> Result<()> {
        let progress = &mut self.skills[skill];
        progress.plan = Rc::new(growth::grown(&progress.plan, draft)?);
        progress.is_drafting = false;
        self.ask_the_rule(skill);
        Ok(())
    }

    /// Those under way are paid for, so they finish and are cached.
    fn drop_waiting_trials(&mut self, skill: usize) {
        let open = &mut self.skills[skill].open;
        self.waiting.retain(|Reverse(queued)| match queued.job {
            Job::Trial(id) if queued.skill == skill => {
                open[id.cell.kind as usize].remove(&id);
                false
            }
            _ => true,
        });
    }

    /// Queues the work that the skill's rule wants, and that is not open already.
    fn ask_the_rule(&mut self, skill: usize) {
        let progress = &mut self.skills[skill];
        let sampling = &progress.plan.record.sampling;
        let last_stage = if self.is_tight { 1 } else { usize::MAX };
        let wanted = growth::wanted(sampling, &progress.tally.evidence);
        for id in wanted.trials {
            let is_new = progress.open[id.cell.kind as usize].insert(id);
            if !is_new {
                continue;
            }
            let step = Step {
                round: sampling.round_of(id),
                try_number: id.try_number,
                case: id.cell.case,
            };
            self.waiting.push(Reverse(QueuedJob {
                stage: step.round.min(last_stage),
                skill,
                step,
                job: Job::Trial(id),
            }));
        }
        if let Some(more) = wanted.cases
            && !progress.is_drafting
        {
            progress.is_drafting = true;
            let is_first_draft = progress.tally.evidence.is_empty();
            self.waiting.push(Reverse(QueuedJob {
                stage: if is_first_draft { 0 } else { 1 },
                skill,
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
