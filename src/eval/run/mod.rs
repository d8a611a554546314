//! A run, from its plan to its finished folder.

mod allowance;
mod conclusion;
mod outlook;
mod queue;
mod record;
mod schedule;

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;

use crate::base::record::{Reason, RunSummary, SkillVerdict};
use crate::base::text::{self, shown};
use crate::eval::agent::AgentKind;
use crate::eval::ask::interruption;
use crate::eval::draft::CaseDrafter;
use crate::eval::estimate::{Amount, Calibration, Estimator, MeasuredRun, RunEstimate};
use crate::eval::model_settings::ModelRole;
use crate::eval::plan::RunPlan;
use crate::eval::results::{RunWriter, StoredRun};
use crate::eval::review::Reviewer;
use crate::eval::setup::RunSetup;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::spec::RunSpec;
use crate::eval::trial_runner::TrialRunner;
use crate::model::{self, dollars};
use allowance::Allowance;
use outlook::RunOutlook;
use queue::JobQueue;
use record::RunRecord;
use schedule::{JobCounts, ScheduleLimits, Scheduler};

pub use outlook::RunStanding;

pub struct Run {
    pub spec: RunSpec,
    plan: RunPlan,
    estimator: Estimator,
    /// Absent when no model is named, as a dry run allows.
    setup: Option<RunSetup>,
}

/// Whoever waits for a run.
pub trait RunListener {
    /// Succeeds once a person has agreed to the estimate.
    fn consent(&mut self) -> Result<()>;
    /// Whether the person who agreed wants to go on, now that the bill has passed the high figure.
    async fn consent_again(&mut self, standing: RunStanding) -> bool;
    fn progress(&mut self, standing: RunStanding);
    fn warn(&mut self, warning: String);
}

pub struct FinishedRun {
    pub stored: StoredRun,
    pub status: RunStatus,
    /// Whether a fault for the person to fix, such as a refused key, stopped it.
    pub is_fault: bool,
    /// With `--keep-temp`, each trial's folder.
    pub kept: Vec<PathBuf>,
    /// With `--draft`, each skill's new cases.
    pub drafts: Vec<CaseDrafter>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RunStatus {
    Done,
    /// An installed skill got a verdict that `--fail-on` names.
    FailedGate,
    /// It stopped early, or errors left a question open.
    Unfinished,
    /// A fault stopped it before any trial finished.
    Refused,
}

impl Run {
    /// Reads the skills and their cases. It needs no key, and writes nothing.
    pub fn prepare(spec: RunSpec) -> Result<Self> {
        let mut plan = RunPlan::new(&spec)?;
        for skill in &mut plan.skills {
            if waiting_draft(&spec, skill).is_some() {
                Rc::make_mut(skill).record.unread_drafts = true;
            }
        }
        let options = &spec.options;
        let setup = spec
            .model
            .model
            .is_some()
            .then(|| RunSetup::new(&spec.model, options.judge.as_ref(), options.trials));
        let setup = setup.transpose()?;
        let judge_price = setup
            .as_ref()
            .map_or(spec.model.price(), |setup| setup.judge.price());
        let estimator = Estimator::for_trials(&spec.model, options.trials, judge_price)?;
        Ok(Self {
            setup,
            estimator,
            plan,
            spec,
        })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.plan
            .warnings
            .iter()
            .cloned()
            .chain(self.spec.idle_gate())
    }

    /// The proposals whose drafted cases the run tries.
    pub fn waiting_drafts(&self) -> Vec<u64> {
        let skills = self.plan.skills.iter();
        skills
            .filter_map(|skill| waiting_draft(&self.spec, skill))
            .collect()
    }

    /// Fails if no skill is left to measure.
    pub fn estimate(&self) -> Result<RunEstimate> {
        self.plan.require_work()?;
        RunEstimate::new(
            &self.estimator,
            &self.plan,
            &self.spec.model,
            self.setup.as_ref(),
            self.spec.options.trials.jobs,
        )
    }

    /// Goes on until every verdict is in, a limit is met, or Ctrl-C.
    pub async fn execute(
        &self,
        estimate: &RunEstimate,
        listener: &mut impl RunListener,
    ) -> Result<FinishedRun> {
        self.spec.model.model()?;
        let setup = self.setup.as_ref().expect("a run with a model has a setup");
        let roles = std::iter::once(&setup.worker)
            .chain((self.plan.asks_a_judge() || setup.reviews).then_some(&setup.judge));
        let request_bytes = self.estimator.largest_request(&self.plan);
        let must_ask =
            !estimate.is_cached() && self.spec.model.needs_consent(roles, request_bytes)?;
        let runner = setup.open(&Vec::from_iter(self.plan.cases()), self.plan.drafts())?;
        if must_ask {
            listener.consent()?;
        }
        if must_ask && !estimate.subscription {
            let agreed_usd = estimate.estimate.high.spent.cost_usd;
            self.spec.model.wallet.agree_to(agreed_usd);
        }
        self.run_trials(setup, runner, estimate, listener).await
    }

    async fn run_trials(
        &self,
        setup: &RunSetup,
        runner: TrialRunner<'_>,
        estimate: &RunEstimate,
        listener: &mut impl RunListener,
    ) -> Result<FinishedRun> {
        let Self {
            spec,
            plan,
            estimator,
            ..
        } = self;
        let started = Timestamp::now();
        let wallet = &spec.model.wallet;
        let jobs = spec.options.trials.jobs;
        let mut record = RunRecord::new(spec, setup, plan, &plan.skills);
        let mut writer = RunWriter::create(&spec.results, started, &record.model, &record)?;
        // With all cached nobody was asked, so nothing may be spent should an entry expire meanwhile.
        let max_trials = if estimate.is_cached() {
            Some(0)
        } else {
            spec.options.max_trials
        };
        wallet.expect_reservation(estimate.reserve);
        let high_usd = estimate.estimate.high.spent.cost_usd;
        let is_tight = max_trials.is_some() || high_usd.is_some_and(|usd| !wallet.covers(usd));
        let mut scheduler = Scheduler {
            runner: &runner,
            estimator,
            wallet,
            listener,
            writer: &mut writer,
            limits: ScheduleLimits {
                jobs,
                max_trials,
                is_tight,
            },
            queue: JobQueue::new(&plan.skills, is_tight),
            allowance: Allowance::new(
                estimator.correction.is_some_and(|it| it.is_like_for_like),
                matches!(spec.model.agent, AgentKind::External(_)),
            ),
            outlook: RunOutlook::new(estimate),
            counts: JobCounts::default(),
            stop: None,
        };
        scheduler.run(interruption()).await?;
        let Scheduler {
            queue,
            outlook,
            stop,
            ..
        } = scheduler;
        // What is left is one call for each review.
        wallet.agree_to(None);
        if let Err(error) = self.learn(&record, estimate, &outlook, stop.is_none()) {
            listener.warn(format!("{error:#}"));
        }

        let plans: Vec<_> = queue.skills.into_iter().map(|skill| skill.plan).collect();
        if plan.drafts() {
            record = RunRecord::new(spec, setup, plan, &plans);
            writer.revise(&record)?;
        }
        let mut skills = record.verdicts(writer.trials()?)?;
        let mut has_failed_call = plans
            .iter()
            .any(|plan| matches!(plan.undrafted, Some((Reason::Errors, _))));
        if setup.reviews {
            let judge = runner
                .judge
                .as_deref()
                .filter(|_| stop.is_none() && !estimate.is_cached());
            let reviewer = Reviewer {
                cache: runner.cache,
                judge,
                jobs,
            };
            let failures = reviewer.review(&plans, &mut skills, &writer).await?;
            has_failed_call |= !failures.is_empty();
            for why in failures {
                listener.warn(why);
            }
        }
        let is_fault = stop.as_ref().is_some_and(|stop| stop.is_fault);
        let mut summary = RunSummary {
            run: shown(&writer.dir),
            model: record.model,
            agent: record.agent,
            effort: setup.worker.options.effort.clone(),
            endpoint: Some(endpoint_digest(&setup.worker)),
            judge: record.judge,
            judged: plan.asks_a_judge(),
            baseline: record.baseline,
            profile: record.profile,
            kind: spec.kind(),
            started,
            warnings: self.cautions(&skills, &plans, setup),
            skills,
            lists: Vec::new(),
            spent: spec.model.wallet.spent(),
            subscription: estimate.subscription,
            stopped: stop.map(|stop| stop.why),
        };
        conclusion::conclude(&mut summary, &writer.dir, spec, &plans);
        let summary = spec.sources.snapshot.library.with_lists(summary);
        let status = self.status(&summary, is_fault, has_failed_call);
        let kept = runner.kept.unwrap_or_default().take();
        let drafts = plans
            .iter()
            .filter_map(|plan| plan.drafter.clone())
            .filter(|it| it.drafted() > 0)
            .collect();
        Ok(FinishedRun {
            stored: writer.finish(summary)?,
            status,
            is_fault,
            kept,
            drafts,
        })
    }

    /// Stores how far the run was from the first guess, for later estimates.
    fn learn(
        &self,
        record: &RunRecord,
        estimate: &RunEstimate,
        outlook: &RunOutlook,
        is_whole: bool,
    ) -> Result<()> {
        let guessed = outlook.guessed();
        let forecasts = estimate.forecasts.iter().filter(|_| is_whole);
        let (least, further) = forecasts.fold((0.0, 0.0), |sum, it| {
            (sum.0 + it.least_trials, sum.1 + it.further_trials)
        });
        let run = MeasuredRun {
            agent: record.agent.clone(),
            model: record.model.clone(),
            workspace: self.spec.model.workspace.clone(),
            guessed,
            actual: Amount {
                trials: guessed.trials,
                seconds: outlook.seconds,
                ..Amount::of(self.spec.model.wallet.spent())
            },
            further_trials: (
                further,
                if further > 0.0 {
                    (guessed.trials - least).max(0.0)
                } else {
                    0.0
                },
            ),
        };
        if guessed.calls >= 1.0 {
            Calibration::add(&self.spec.model.options.private_dir, run)
        } else {
            Ok(())
        }
    }

    /// Why the verdicts or the bill may not be what they seem.
    fn cautions(
        &self,
        rows: &[SkillVerdict],
        plans: &[Rc<SkillPlan>],
        setup: &RunSetup,
    ) -> Vec<String> {
        let undrafted = plans
            .iter()
            .filter(|plan| !plan.suite.is_empty())
            .filter_map(|plan| {
                plan.undrafted
                    .as_ref()
                    .map(|(_, why)| format!("{} got no more cases: {why}", plan.id))
            });
        let mut cautions = Vec::from_iter(undrafted);
        if rows.iter().any(|row| row.trigger_trials > 0)
            && rows
                .iter()
                .all(|row| row.triggers + row.misfires == 0 && row.taken_by.is_empty())
        {
            let cause = if setup.cache.conditions.has_tools {
                "The endpoint may be dropping tools, or the model may not use them"
            } else {
                "The model may be too small to choose one"
            };
            cautions.push(format!(
                "no skill ever loaded. {cause}; check that before you trust these verdicts"
            ));
        }
        if let most @ f64::MIN_POSITIVE.. = self.spec.model.wallet.unconfirmed() {
            cautions.push(format!(
                "calls that broke off gave no bill, and may have cost up to {} more",
                dollars(most)
            ));
        }
        cautions
    }

    /// `has_failed_call` is of a draft or a review, without which a verdict can stand and a gate cannot pass.
    fn status(&self, summary: &RunSummary, is_fault: bool, has_failed_call: bool) -> RunStatus {
        let any = |test: &dyn Fn(&SkillVerdict) -> bool| summary.skills.iter().any(test);
        if is_fault && !any(&|row| row.trials > 0) {
            RunStatus::Refused
        } else if summary.stopped.is_some() || summary.errors_left_a_question() {
            RunStatus::Unfinished
        } else if any(&|row| !row.archived && self.spec.options.fail_on.contains(&row.verdict)) {
            RunStatus::FailedGate
        } else if has_failed_call && !self.spec.options.fail_on.is_empty() {
            RunStatus::Unfinished
        } else {
            RunStatus::Done
        }
    }
}

/// Tells one server from another without naming it. A password or a query is no part of that.
fn endpoint_digest(worker: &ModelRole) -> String {
    let address = model::url(&worker.model, &worker.options)
        .map(|url| url.origin().ascii_serialization() + url.path());
    text::digest(address.unwrap_or_default())[..12].to_owned()
}

/// The proposal in which some of the skill's cases wait.
fn waiting_draft(spec: &RunSpec, plan: &SkillPlan) -> Option<u64> {
    let skill = spec.sources.snapshot.library.get(&plan.id)?;
    let draft = spec.sources.index.waiting_draft(skill.case_owner())?;
    Some(draft.proposal)
}

#[cfg(test)]
mod tests;
