//! One session's way through a plan: its folder, its reviews and its summary.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::joint::JointStart;
use super::lane::Lane;
use super::listener::RunListener;
use super::outlook::RunOutlook;
use super::queue::SkillProgress;
use super::record::RunRecord;
use super::schedule::TrialsDone;
use super::session::OpenSession;
use super::status::{Mishaps, RunStatus};
use super::stop::EarlyStop;
use super::{Run, pairs};
use crate::base::record::{Reason, RunSummary, SkillVerdict};
use crate::base::text::{self, shown};
use crate::eval::draft::CaseDrafter;
use crate::eval::estimate::{Amount, Calibration, Forecast, MeasuredRun, RunEstimate, TriedCases};
use crate::eval::model_settings::ModelRole;
use crate::eval::plan::RunPlan;
use crate::eval::results::{RunWriter, StoredRun};
use crate::eval::review::{Reviewed, Reviewer};
use crate::eval::skill_plan::SkillPlan;
use crate::eval::spec::RunSpec;
use crate::eval::tally::MeasuredSkill;
use crate::model::{self, dollars};

pub struct FinishedRun {
    pub stored: StoredRun,
    pub status: RunStatus,
    /// Whether a fault for the person to fix, such as a refused key, stopped it.
    pub is_fault: bool,
    /// With `--keep-temp`, each trial's folder.
    pub kept: Vec<PathBuf>,
    /// With `--draft`, the new cases that its model wrote.
    pub drafts: Vec<CaseDrafter>,
}

/// What a summary does not tell of how a session ended.
pub struct SessionEnding {
    mishaps: Mishaps,
    drafts: Vec<CaseDrafter>,
}

pub struct Execution<'a> {
    spec: &'a RunSpec,
    plan: &'a RunPlan,
    session: &'a OpenSession<'a>,
    estimate: &'a RunEstimate,
    start: &'a JointStart,
    pub writer: RunWriter,
}

impl<'a> Execution<'a> {
    /// Creates the session's folder.
    pub fn begin(
        run: &'a Run,
        session: &'a OpenSession<'a>,
        estimate: &'a RunEstimate,
        start: &'a JointStart,
    ) -> Result<Self> {
        let Run { spec, plan } = run;
        let record = RunRecord::new(spec, plan, &plan.skills, session);
        Ok(Self {
            spec,
            plan,
            session,
            estimate,
            start,
            writer: RunWriter::create(&spec.results, start.time, &record.model, &record)?,
        })
    }

    pub fn lane(&self) -> Lane<'a> {
        Lane::new(self.session, RunOutlook::new(self.estimate))
    }

    /// Reviews what the trials in lane number `own` showed. The rows that it gives have no actions yet.
    pub async fn sum_up(
        &self,
        done: &TrialsDone<'_>,
        own: usize,
        listener: &mut impl RunListener,
    ) -> Result<(StoredRun, SessionEnding)> {
        let spec = self.spec;
        let writer = &self.writer;
        let lane = &done.lanes[own];
        let plans = Vec::from_iter(done.skills.iter().map(|skill| Rc::clone(&skill.plan)));
        let mut record = RunRecord::new(spec, self.plan, &plans, self.session);
        record.has_failed = lane.has_failed();
        if self.plan.drafts() || record.has_failed {
            writer.revise(&record)?;
        }
        if let Err(error) = self.calibrate(&record, &plans, lane) {
            listener.warn(format!("{error:#}"));
        }

        let stop = lane.stop.as_ref();
        let mut unfinished = HashSet::new();
        for skill in &done.skills {
            if skill.tasks[own].open_jobs() > 0 {
                unfinished.insert(skill.plan.id.as_str());
            }
        }
        let measured = record.measure(writer.trials()?)?;
        let reviewed = self.review(&plans, &measured, stop, &unfinished).await?;
        let mishaps = Mishaps {
            is_fault: stop.is_some_and(EarlyStop::is_fault),
            has_failed_call: !reviewed.failures.is_empty() || has_failed_draft(&plans),
        };
        for failure in reviewed.failures {
            listener.warn(failure);
        }

        let pairs = pairs::competing(&measured, &plans, &spec.sources.snapshot.library);
        let rows = record.verdicts(measured, &reviewed.reviews);
        let worker = &self.session.setup.worker;
        let summary = RunSummary {
            run: shown(&writer.dir),
            model: record.model,
            models: self.start.models.clone(),
            agent: record.agent,
            effort: worker.options.effort.clone(),
            endpoint: Some(endpoint_digest(worker)),
            judge: record.judge,
            judged: self.plan.asks_a_judge() && !spec.sources.is_routing(),
            baseline: record.baseline,
            profile: record.profile,
            comparison: spec.sources.comparison(),
            started: self.start.time,
            warnings: self.cautions(&rows, &plans),
            skills: rows,
            lists: Vec::new(),
            pairs,
            spent: self.session.model.wallet.spent(),
            subscription: self.estimate.subscription,
            stopped: stop.map(ToString::to_string),
        };
        let stored = StoredRun {
            dir: writer.dir.clone(),
            summary,
        };
        let drafts = new_drafts(&done.skills, own);
        Ok((stored, SessionEnding { mishaps, drafts }))
    }

    /// Stores the summary, once its rows have their actions.
    pub fn finish(self, summary: RunSummary, ending: SessionEnding) -> Result<FinishedRun> {
        let summary = self.spec.sources.snapshot.library.with_lists(summary);
        let kept = self.session.runner.kept.as_ref();
        Ok(FinishedRun {
            status: RunStatus::of(&summary, &self.spec.options.fail_on, &ending.mishaps),
            stored: self.writer.finish(summary)?,
            is_fault: ending.mishaps.is_fault,
            kept: kept.map(|dirs| dirs.take()).unwrap_or_default(),
            drafts: ending.drafts,
        })
    }

    async fn review(
        &self,
        plans: &[Rc<SkillPlan>],
        measured: &[MeasuredSkill],
        stop: Option<&EarlyStop>,
        unfinished: &HashSet<&str>,
    ) -> Result<Reviewed> {
        if !self.session.setup.reviews {
            return Ok(Reviewed::default());
        }
        let runner = &self.session.runner;
        let may_spend = stop.is_none_or(EarlyStop::allows_reviews) && self.start.may_spend;
        let reviewer = Reviewer {
            cache: runner.cache,
            judge: if may_spend {
                runner.judge.as_deref()
            } else {
                None
            },
            jobs: self.session.jobs(),
            unfinished,
        };
        reviewer.review(plans, measured, &self.writer).await
    }

    /// Stores how far the run was from the first guess, for later estimates.
    fn calibrate(&self, record: &RunRecord, plans: &[Rc<SkillPlan>], lane: &Lane) -> Result<()> {
        let guessed = lane.outlook.guessed();
        // Routing trials are so unlike others that they would mislead the next estimate.
        if guessed.calls < 1.0 || self.spec.sources.is_routing() {
            return Ok(());
        }
        // Only a whole run shows how many trials the rule takes beyond its fewest.
        let forecast = Forecast::total(&self.estimate.forecasts);
        let further_trials = if lane.stop.is_none() && forecast.further_trials > 0.0 {
            let taken = (guessed.trials - forecast.least_trials).max(0.0);
            (forecast.further_trials, taken)
        } else {
            (0.0, 0.0)
        };
        let mut tried = Vec::new();
        for (skill, plan) in plans.iter().enumerate() {
            if lane.outlook.has_paid_for(skill) {
                tried.push(TriedCases::of(plan));
            }
        }
        let settings = self.session.model;
        let run = MeasuredRun {
            agent: record.agent.clone(),
            model: record.model.clone(),
            workspace: settings.workspace.clone(),
            guessed,
            actual: Amount {
                trials: guessed.trials,
                seconds: lane.outlook.seconds,
                ..Amount::of(settings.wallet.spent())
            },
            further_trials,
            tried,
        };
        Calibration::add(&settings.options.private_dir, run)
    }

    /// Why the verdicts or the bill may not be what they seem.
    fn cautions(&self, rows: &[SkillVerdict], plans: &[Rc<SkillPlan>]) -> Vec<String> {
        let mut cautions = Vec::new();
        for plan in plans.iter().filter(|plan| !plan.suite.is_empty()) {
            if let Some(ruling) = &plan.undrafted
                && let Some(why) = &ruling.detail
            {
                cautions.push(format!("{} got no more cases: {why}", plan.id));
            }
        }
        let any_offered = rows.iter().any(|row| row.trigger_trials > 0);
        let any_loaded = rows
            .iter()
            .any(|row| row.triggers + row.misfires > 0 || !row.taken_by.is_empty());
        if any_offered && !any_loaded {
            let cause = if self.session.setup.cache.conditions.has_tools {
                "The endpoint may be dropping tools, or the model may not use them"
            } else {
                "The model may be too small to choose one"
            };
            cautions.push(format!(
                "no skill ever loaded. {cause}; check that before you trust these verdicts"
            ));
        }
        let unconfirmed = self.session.model.wallet.unconfirmed();
        if unconfirmed > 0.0 {
            cautions.push(format!(
                "calls that broke off gave no bill, and may have cost up to {} more",
                dollars(unconfirmed)
            ));
        }
        cautions
    }
}

fn has_failed_draft(plans: &[Rc<SkillPlan>]) -> bool {
    let mut undrafted = plans.iter().filter_map(|plan| plan.undrafted.as_ref());
    undrafted.any(|ruling| ruling.reason == Reason::Errors)
}

fn new_drafts(skills: &[SkillProgress], lane: usize) -> Vec<CaseDrafter> {
    let own = skills.iter().filter(|skill| skill.drafted_by == lane);
    let drafters = own.filter_map(|skill| skill.plan.drafter.as_ref());
    drafters
        .filter(|drafter| drafter.drafted() > 0)
        .cloned()
        .collect()
}

/// Tells one server from another without naming it. A password or a query is no part of that.
fn endpoint_digest(worker: &ModelRole) -> String {
    let address = model::url(&worker.model, &worker.options)
        .map(|url| url.origin().ascii_serialization() + url.path());
    text::digest(address.unwrap_or_default())[..12].to_owned()
}
