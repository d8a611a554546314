//! Does one trial: from the cache if it can, else on a fresh stage, and then scores it.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use super::shelf::Shelf;
use super::subject::Subject;
use super::workdir::Snapshot;
use crate::agent::{Agent, Prompt, Stage, Task};
use crate::checks::{self, Mark, Remains, judge};
use crate::record::{Answer, CheckResult, Failure};
use crate::sandbox::{Job, Output, Sandbox};
use crate::text;
use crate::verdict::Slot;

pub struct Lab<'a> {
    pub shelf: &'a Shelf,
    pub agent: Rc<dyn Agent>,
    /// Absent if no case has a `judge` check.
    pub judge: Option<Rc<dyn Agent>>,
    /// Absent if nothing in the run needs a shell.
    pub sandbox: Option<Sandbox>,
    pub max_turns: u32,
    /// For a `setup` or a `command` check.
    pub timeout: Duration,
    /// With `--keep-temp`, each trial's folder.
    pub kept: Option<RefCell<Vec<PathBuf>>>,
}

pub struct Scored {
    pub answer: Answer,
    pub checks: Vec<CheckResult>,
    pub reused: bool,
}

/// With no cache to write to, going on would pay for trials that cannot be kept.
fn stop(error: anyhow::Error) -> Failure {
    Failure::Stop(format!("{error:#}"))
}

impl Lab<'_> {
    pub async fn trial(&self, subject: &Subject, slot: Slot) -> Result<Scored, Failure> {
        let (remains, reused) = match self.shelf.remains(subject, slot).map_err(stop)? {
            Some(hit) => (hit.value, hit.reused),
            None => {
                let remains = self.perform(subject, slot).await?;
                self.shelf.keep_remains(subject, slot, &remains).map_err(stop)?;
                (remains, false)
            }
        };
        let marks = match self.shelf.marks(subject, slot, &remains.answer).map_err(stop)? {
            Some(marks) => marks,
            None => self.ask_judge(subject, slot, &remains.answer).await?,
        };
        let (answer, checks) = self.shelf.score(subject, slot, remains, &marks).map_err(Failure::Error)?;
        Ok(Scored { answer, checks, reused })
    }

    async fn perform(&self, subject: &Subject, slot: Slot) -> Result<Remains, Failure> {
        let (case, lineup) = (subject.case(slot.cell), subject.lineup(slot.cell.side));
        let unprepared = |error| Failure::Error(format!("cannot prepare the trial's temp dirs: {error}"));
        let stage =
            Stage::new(lineup.skills.clone(), Rc::clone(&lineup.agents), self.kept.is_some()).map_err(unprepared)?;
        if let Some(kept) = &self.kept {
            kept.borrow_mut().push(stage.root().to_owned());
        }
        stage.fill(case).map_err(unprepared)?;
        if let Some(setup) = &case.setup {
            let output = self.shell(&stage, setup).await?;
            if output.code != Some(0) {
                return Err(Failure::Error(format!("the case's setup failed: {}", last_words(&output))));
            }
        }
        let before = if case.has_files() { Snapshot::take(&stage.work) } else { Snapshot::default() };
        let task = Task {
            stage: &stage,
            request: &case.request,
            replies: &case.replies,
            preload: &lineup.preload,
            // With nothing to check, the load is all there is to learn.
            stop_at: case.checks.is_empty().then_some(&subject.id),
            max_turns: self.max_turns,
            seed: Shelf::seed(subject, slot),
        };
        let answer = self.agent.perform(&task).await?;
        let mut remains = before.remains(&stage, case, answer);
        for command in checks::commands(case) {
            let output = self.shell(&stage, command).await?;
            if let Some(tool) = output.missing_tool() {
                return Err(Failure::Error(format!("the check `{command}` needs {tool}, which is not installed")));
            }
            let passed = output.code == Some(0);
            remains.commands.push(Mark {
                passed,
                reason: (!passed).then(|| last_words(&output).replace(&*stage.root().to_string_lossy(), "")),
            });
        }
        Ok(remains)
    }

    async fn shell(&self, stage: &Stage, command: &str) -> Result<Output, Failure> {
        let failed = |why: String| Failure::Error(format!("`{}` {why}", text::clip(command, 80)));
        let sandbox = self.sandbox.as_ref().ok_or_else(|| failed("has no shell to run in".to_owned()))?;
        let job = Job { command, work_dir: &stage.work, home: &stage.home(), writable: &[], timeout: self.timeout };
        let output = sandbox.run(&job).await.map_err(|error| failed(format!("did not start: {error}")))?;
        if output.timed_out { Err(failed("timed out".to_owned())) } else { Ok(output) }
    }

    async fn ask_judge(&self, subject: &Subject, slot: Slot, answer: &Answer) -> Result<Vec<Mark>, Failure> {
        let case = subject.case(slot.cell);
        let agent = self.judge.as_ref().ok_or_else(|| Failure::Error("there is no judge".to_owned()))?;
        // A seed of its own each time, or a local judge would repeat an unreadable reply.
        let reply = agent
            .complete(&Prompt {
                system: judge::SYSTEM,
                user: &judge::question(case, answer),
                opening: judge::OPENING,
                seed: fastrand::u64(..),
            })
            .await?;
        let marks = judge::read(&reply.text, judge::criteria(case).len()).map_err(Failure::Error)?;
        self.shelf.keep_marks(subject, slot, answer, &marks).map_err(stop)?;
        Ok(marks)
    }
}

fn last_words(output: &Output) -> String {
    let lines: Vec<_> = output.text.trim().lines().rev().take(5).collect();
    let code = output.code.map_or_else(|| "stopped".to_owned(), |code| format!("exit {code}"));
    text::clip(&lines.into_iter().rev().fold(code, |all, line| format!("{all}; {}", line.trim())), 500)
}
