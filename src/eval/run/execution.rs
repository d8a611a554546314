//! One session's way through a plan: the trials, the reviews, and the finished folder.

use std::collections::HashSet;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use jiff::Timestamp;

use super::lane::Lane;
use super::listener::RunListener;
use super::outlook::RunOutlook;
use super::record::RunRecord;
use super::schedule::{Schedule, Scheduler, TrialsDone};
use super::session::OpenSession;
use super::status::{Mishaps, RunStatus};
use super::stop::EarlyStop;
use super::{Run, conclusion, pairs};
use crate::base::record::{Reason, RunSummary, SkillVerdict, Trial};
use crate::base::text::{self, shown};
use crate::eval::ask::interruption;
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
    /// With `--draft`, each skill's new cases.
    pub drafts: Vec<CaseDrafter>,
}

pub struct Execution<'a> {
    spec: &'a RunSpec,
    plan: &'a RunPlan,
    session: &'a OpenSession<'a>,
    estimate: &'a RunEstimate,
    started: Timestamp,
}

impl<'a> Execution<'a> {
    pub fn new(run: &'a Run, session: &'a OpenSession<'a>, estimate: &'a RunEstimate) -> Self {
        Self {
            spec: &run.spec,
            plan: &run.plan,
            session,
            estimate,
            started: Timestamp::now(),
        }
    }

    pub async fn run(&self, listener: &mut impl RunListener) -> Result<FinishedRun> {
        let spec = self.spec;
        let mut record = self.record(&self.plan.skills);
        let mut writer = RunWriter::create(&spec.results, self.started, &record.model, &record)?;
        let mut done = self.do_trials(&mut writer, listener).await?;
        // What is left is one call for each review.
        self.session.model.wallet.agree_to(None);
        let lane = done.lanes.remove(0);
        let plans = Vec::from_iter(done.skills.iter().map(|skill| Rc::clone(&skill.plan)));
        if let Err(error) = self.calibrate(&record, &plans, &lane) {
            listener.warn(format!("{error:#}"));
        }

        let stop = lane.stop;
        let mut unfinished = HashSet::new();
        for skill in &done.skills {
            if skill.tasks[0].open_jobs() > 0 {
                unfinished.insert(skill.plan.id.as_str());
            }
        }
        if self.plan.drafts() {
            record = self.record(&plans);
            writer.revise(&record)?;
        }
        let measured = record.measure(writer.trials()?)?;
        let reviewed = self
            .review(&plans, &measured, &writer, stop.as_ref(), &unfinished)
            .await?;
        let mishaps = Mishaps {
            is_fault: stop.as_ref().is_some_and(EarlyStop::is_fault),
            has_failed_call: !reviewed.failures.is_empty() || has_failed_draft(&plans),
        };
        for failure in reviewed.failures {
            listener.warn(failure);
        }

        let pairs = pairs::competing(&measured, &plans, &spec.sources.snapshot.library);
        let rows = record.verdicts(measured, &reviewed.reviews);
        let worker = &self.session.setup.worker;
        let mut summary = RunSummary {
            run: shown(&writer.dir),
            model: record.model,
            agent: record.agent,
            effort: worker.options.effort.clone(),
            endpoint: Some(endpoint_digest(worker)),
            judge: record.judge,
            judged: self.plan.asks_a_judge() && !spec.sources.is_routing(),
            baseline: record.baseline,
            profile: record.profile,
            comparison: spec.sources.comparison(),
            started: self.started,
            warnings: self.cautions(&rows, &plans),
            skills: rows,
            lists: Vec::new(),
            pairs,
            spent: self.session.model.wallet.spent(),
            subscription: self.estimate.subscription,
            stopped: stop.map(|stop| stop.to_string()),
        };
        conclusion::conclude(&mut summary, &writer.dir, spec);
        let summary = spec.sources.snapshot.library.with_lists(summary);
        let kept = self.session.runner.kept.as_ref();
        Ok(FinishedRun {
            status: RunStatus::of(&summary, &spec.options.fail_on, &mishaps),
            stored: writer.finish(summary)?,
            is_fault: mishaps.is_fault,
            kept: kept.map(|dirs| dirs.take()).unwrap_or_default(),
            drafts: new_drafts(&plans),
        })
    }

    fn record(&self, plans: &[Rc<SkillPlan>]) -> RunRecord {
        RunRecord::new(self.spec, self.plan, plans, self.session)
    }

    async fn do_trials(
        &self,
        writer: &mut RunWriter,
        listener: &mut impl RunListener,
    ) -> Result<TrialsDone<'a>> {
        let estimate = self.estimate;
        let wallet = &self.session.model.wallet;
        // With all cached nobody was asked, so nothing may be spent should an entry expire meanwhile.
        let max_trials = if estimate.is_cached() {
            Some(0)
        } else {
            self.spec.options.max_trials
        };
        wallet.expect_reservation(estimate.reserve);
        let high = estimate.estimate.high;
        let may_lack_money = high.spent.cost_usd.is_some_and(|usd| !wallet.covers(usd));
        let may_lack_trials = max_trials.is_some_and(|most| high.trials > most);
        let schedule = Schedule {
            plans: &self.plan.skills,
            max_trials,
            lanes: vec![Lane::new(self.session, RunOutlook::new(estimate))],
            may_run_short: may_lack_money || may_lack_trials,
        };
        let mut recorder = |_: usize, trial: &Trial| writer.record(trial);
        let scheduler = Scheduler::new(schedule, listener, &mut recorder);
        scheduler.run(interruption()).await
    }

    async fn review(
        &self,
        plans: &[Rc<SkillPlan>],
        measured: &[MeasuredSkill],
        writer: &RunWriter,
        stop: Option<&EarlyStop>,
        unfinished: &HashSet<&str>,
    ) -> Result<Reviewed> {
        if !self.session.setup.reviews {
            return Ok(Reviewed::default());
        }
        let runner = &self.session.runner;
        // Nobody agreed to pay for a run that was all cached.
        let may_spend = stop.is_none_or(EarlyStop::allows_reviews) && !self.estimate.is_cached();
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
        reviewer.review(plans, measured, writer).await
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

fn new_drafts(plans: &[Rc<SkillPlan>]) -> Vec<CaseDrafter> {
    let drafters = plans.iter().filter_map(|plan| plan.drafter.as_ref());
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
