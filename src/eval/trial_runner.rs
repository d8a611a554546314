//! Does one trial: from the cache if it can, else in fresh folders, and then scores it.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::ask::{Asker, Prompt};
use super::fixture::WorkDirPool;
use super::programs::StandIns;
use super::results::CacheHit;
use super::skill_plan::SkillPlan;
use super::trial_cache::TrialCache;
use super::workdir::WorkDirSnapshot;
use super::{machine, scoring};
use crate::base::record::{Answer, CheckResult, TranscriptStep, TrialError};
use crate::base::sandbox::{Sandbox, ShellJob, ShellOutput, missing_tool};
use crate::base::text;
use crate::eval::agent::{Agent, AgentTask, TrialDirs, TrialUser};
use crate::eval::checks::{self, CheckMark, TrialArtifacts};
use crate::eval::verdict::{CaseSide, TrialId};

pub struct TrialRunner<'a> {
    pub cache: &'a TrialCache,
    pub agent: Rc<dyn Agent>,
    /// Absent if it is another model, and nothing is to be judged or reviewed.
    pub judge: Option<Rc<dyn Agent>>,
    /// Absent if nothing in the run needs a shell.
    pub sandbox: Option<Sandbox>,
    pub work_dirs: WorkDirPool,
    /// For a `setup` or a `command` check.
    pub timeout: Duration,
    /// With `--keep-temp`, each trial's folder.
    pub kept: Option<RefCell<Vec<PathBuf>>>,
}

pub struct ScoredTrial {
    pub answer: Answer,
    pub checks: Vec<CheckResult>,
    pub reused: bool,
}

/// With no cache to write to, going on would pay for trials that cannot be kept.
pub fn stop(error: anyhow::Error) -> TrialError {
    TrialError::Stop(format!("{error:#}"))
}

impl TrialRunner<'_> {
    pub async fn trial(&self, plan: &SkillPlan, id: TrialId) -> Result<ScoredTrial, TrialError> {
        let CacheHit {
            value: artifacts,
            reused,
        } = self.artifacts(plan, id).await?;
        let marks = match self.cache.marks(plan, id, &artifacts).map_err(stop)? {
            Some(marks) => marks,
            None => self.ask_judge(plan, id, &artifacts).await?,
        };
        let has_tools = self.cache.conditions.has_tools;
        let scored = scoring::score(plan, id.cell, artifacts, &marks, has_tools)
            .map_err(TrialError::Error)?;
        Ok(ScoredTrial {
            answer: scored.answer,
            checks: scored.checks,
            reused,
        })
    }

    /// What the trial leaves. It is performed only if the cache does not have it.
    async fn artifacts(
        &self,
        plan: &SkillPlan,
        id: TrialId,
    ) -> Result<CacheHit<TrialArtifacts>, TrialError> {
        if let Some(hit) = self.cache.artifacts(plan, id).map_err(stop)? {
            let CaseSide { kind, side, case } = id.cell;
            tracing::debug!(
                "cache hit: {}, {kind:?} case {case}, {side:?} try {}",
                plan.id,
                id.try_number
            );
            return Ok(hit);
        }
        let artifacts = loop {
            match self.perform(plan, id).await {
                Err(TrialError::TurnedAway(_)) => {}
                done => break done?,
            }
        };
        self.cache
            .keep_artifacts(plan, id, &artifacts)
            .map_err(stop)?;
        Ok(CacheHit {
            value: artifacts,
            reused: false,
        })
    }

    /// Asks the model under test, unless the cache has a reply that `read` can use.
    pub async fn ask<T>(
        &self,
        prompt: &Prompt,
        read: impl Fn(&str) -> Result<T, String>,
    ) -> Result<T, TrialError> {
        if let Some(value) = self
            .cache
            .reply(prompt)
            .map_err(stop)?
            .and_then(|reply| read(&reply).ok())
        {
            return Ok(value);
        }
        let asker = Asker::new(Rc::clone(&self.agent));
        let (value, reply) = asker
            .ask(prompt, |reply| Ok((read(reply)?, reply.to_owned())))
            .await?;
        self.cache.keep_reply(prompt, &reply).map_err(stop)?;
        Ok(value)
    }

    async fn perform(&self, plan: &SkillPlan, id: TrialId) -> Result<TrialArtifacts, TrialError> {
        let case = plan.case(id.cell);
        let contents = plan.contents(id.cell.side);
        // Every trial would be paid for, and none could count.
        if let Some(why) = machine::full_disk() {
            return Err(TrialError::Stop(why));
        }
        let unprepared = |error: anyhow::Error| {
            TrialError::Error(format!("cannot prepare the trial's temp dirs: {error:#}"))
        };
        let is_unconfined = self.cache.conditions.options.policy.no_sandbox;
        if case.drafted && is_unconfined && checks::commands(case).next().is_some() {
            return Err(TrialError::Refused(
                "a drafted `command` check runs only in the sandbox; read it, and remove the case's `drafted: true`".to_owned(),
            ));
        }
        let mut dirs = TrialDirs::new(
            contents.skills.clone(),
            Rc::clone(&contents.agents),
            self.kept.is_some(),
        )
        .map_err(|error| unprepared(error.into()))?;
        if let Some(kept) = &self.kept {
            kept.borrow_mut().push(dirs.root().to_owned());
        }
        let copy = self
            .work_dirs
            .fill(&dirs.work, case, plan.source(id.cell))
            .await
            .map_err(unprepared)?;
        if let Some(setup) = &case.setup {
            let output = self.shell(&dirs, setup).await?;
            if output.code != Some(0) {
                return Err(TrialError::Error(format!(
                    "the case's setup failed: {}",
                    last_words(&output)
                )));
            }
        }
        dirs.programs = StandIns::start(&case.programs, &dirs.home()).map_err(unprepared)?;
        let unread =
            |error| TrialError::Error(format!("cannot read the trial's work dir: {error}"));
        let before = WorkDirSnapshot::take(&dirs.work, case).map_err(unread)?;
        let links = dirs
            .install_skills()
            .map_err(|error| unprepared(error.into()))?;
        let docs = dirs
            .place_docs()
            .map_err(|error| unprepared(error.into()))?;
        let answer = self.answer(plan, id, &dirs).await?;
        docs.take_out();
        drop(links);
        let mut artifacts = before.artifacts(&dirs, case, answer).map_err(unread)?;
        for command in checks::commands(case) {
            artifacts.commands.push(self.check(&dirs, command).await?);
        }
        if self.kept.is_none()
            && let Some(copy) = copy
        {
            self.work_dirs.take_back(&dirs.work, copy);
        }
        Ok(artifacts)
    }

    /// What the agent makes of the case, unless something else decided that.
    async fn answer(
        &self,
        plan: &SkillPlan,
        id: TrialId,
        dirs: &TrialDirs,
    ) -> Result<Answer, TrialError> {
        let case = plan.case(id.cell);
        let user = TrialUser::new(
            &case.replies,
            case.user.as_deref().zip(self.judge.as_deref()),
        );
        let task = AgentTask {
            dirs,
            request: &case.request,
            user: &user,
            tools: &case.tools,
            preload: &plan.contents(id.cell.side).preload,
            stop_at: plan.awaited_load(case),
            max_turns: self.cache.conditions.options.turns(case),
            seed: TrialCache::seed(plan, id),
        };
        let began = Instant::now();
        let (answer, machine) = machine::watch(self.timeout, self.agent.perform(&task)).await;
        let mut answer = answer?;
        // Those of a command that the agent did not report.
        answer.transcript.extend(dirs.programs.take_calls());
        if let Some(why) = machine.fault(&answer) {
            return Err(TrialError::Error(why));
        }
        if user.ran_out() {
            answer.lack("more replies from the user".to_owned());
        }
        if ends_at_a_load(&answer)
            && answer.lacked.is_empty()
            && answer.cut.is_none()
            && task.stop_at.is_none()
        {
            return Err(TrialError::Error(
                "the reply after the skill had loaded is empty".to_owned(),
            ));
        }
        answer.spent += user.spent.get();
        answer.seconds = if machine.was_suspended {
            None
        } else {
            Some(began.elapsed().as_secs_f64())
        };
        answer.name_only =
            !task.preload.contains(&plan.id) && self.agent.name_only(dirs).contains(&plan.id);
        Ok(answer)
    }

    /// Runs a `command` check. One that the machine kept from running is an error.
    async fn check(&self, dirs: &TrialDirs, command: &str) -> Result<CheckMark, TrialError> {
        let (output, machine) = machine::watch(self.timeout, self.shell(dirs, command)).await;
        let output = output?;
        let unmade = |why: &str| Err(TrialError::Error(format!("the check `{command}` {why}")));
        let code = match output.code {
            Some(0) => return Ok(CheckMark::new(true, None)),
            Some(code) if !machine::was_stopped(code) => code,
            _ => return unmade("was stopped before its end"),
        };
        if let Some(tool) = missing_tool::name(code, &output.text) {
            return unmade(&format!("needs {tool}, which is not installed"));
        }
        if let Some(why) = machine.full_disk {
            return unmade(&format!("could not be made: {why}"));
        }
        let reason = last_words(&output).replace(&*dirs.root().to_string_lossy(), "");
        Ok(CheckMark::new(false, Some(reason)))
    }

    async fn shell(&self, dirs: &TrialDirs, command: &str) -> Result<ShellOutput, TrialError> {
        let failed =
            |why: String| TrialError::Error(format!("`{}` {why}", text::clip(command, 80)));
        let sandbox = self
            .sandbox
            .as_ref()
            .ok_or_else(|| failed("has no shell to run in".to_owned()))?;
        let sandbox = dirs.programs.added_to(sandbox);
        let job = ShellJob {
            command,
            work_dir: &dirs.work,
            home: &dirs.home(),
            writable: &[],
            timeout: self.timeout,
        };
        let output = sandbox
            .run(&job)
            .await
            .map_err(|error| failed(format!("did not start: {error}")))?;
        if output.timed_out {
            Err(failed("timed out".to_owned()))
        } else {
            Ok(output)
        }
    }

    async fn ask_judge(
        &self,
        plan: &SkillPlan,
        id: TrialId,
        artifacts: &TrialArtifacts,
    ) -> Result<Vec<CheckMark>, TrialError> {
        let agent = self
            .judge
            .as_ref()
            .ok_or_else(|| TrialError::Error("there is no judge".to_owned()))?;
        let marks = self
            .cache
            .judge_task(plan, id, artifacts)
            .grade(agent.as_ref())
            .await?;
        self.cache
            .keep_marks(plan, id, artifacts, &marks)
            .map_err(stop)?;
        Ok(marks)
    }
}

/// Whether the agent did nothing after loading a skill. Its last words are then those that it said beside the call.
fn ends_at_a_load(answer: &Answer) -> bool {
    let is_load = |step: &TranscriptStep| matches!(step, TranscriptStep::Load { .. });
    let Some(at) = answer.transcript.iter().rposition(is_load) else {
        return false;
    };
    let (before, after) = answer.transcript.split_at(at);
    let said_before = |words: &str| {
        before
            .iter()
            .any(|step| matches!(step, TranscriptStep::Assistant { text } if text == words))
    };
    let is_new = |step: &TranscriptStep| match step {
        TranscriptStep::Assistant { text } => !said_before(text),
        step => matches!(step, TranscriptStep::Tool { .. }),
    };
    (answer.text.is_empty() || said_before(&answer.text)) && !after.iter().any(is_new)
}

fn last_words(output: &ShellOutput) -> String {
    let lines: Vec<_> = output.text.trim().lines().rev().take(5).collect();
    let code = output
        .code
        .map_or_else(|| "stopped".to_owned(), |code| format!("exit {code}"));
    text::clip(
        &lines
            .into_iter()
            .rev()
            .fold(code, |all, line| format!("{all}; {}", line.trim())),
        500,
    )
}
