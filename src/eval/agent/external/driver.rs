//! Takes a program through a trial: a process for each of the user's turns, read as it runs.

use std::cell::OnceCell;
use std::process::Stdio;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::ChildStdout;
use tokio::time::{Instant, timeout};

use super::meter::SpendMeter;
use super::trial::{CliTrial, is_outage};
use super::{CliAdapter, CliKind, CliOutputReader, parse};
use crate::base::record::{Answer, LimitHit, Tokens, TrialError};
use crate::base::sandbox::{OutputCapture, Sandbox, SupervisedProcess};
use crate::base::text::{self, secrets};
use crate::eval::agent::{Agent, AgentTask, Prompt, TrialDirs, TrialUser};
use crate::library::cases::ScriptedTool;
use crate::model::{CallOptions, Price, Throttle, Wallet};

const LONGEST_LINE: u64 = 32 << 20;
const POLL: Duration = Duration::from_millis(20);
/// How long a program may take to leave once it has answered. It saves its session in that time.
const GRACE: Duration = Duration::from_secs(5);

/// How much of the end of a program's stderr an error quotes.
const QUOTED_LINES: usize = 3;
const QUOTED_CHARS: usize = 400;

/// What a program needs in order to answer one message.
pub struct CliTurn<'a> {
    pub dirs: &'a TrialDirs,
    pub sandbox: &'a Sandbox,
    pub tools: &'a [ScriptedTool],
    /// Set for a judge or a drafter, who gets no tools.
    pub system: Option<&'a str>,
    /// The user's and the agent's messages in alternation, ending in the one to answer.
    pub messages: &'a [String],
    pub turns_left: u32,
}

impl CliTurn<'_> {
    pub fn message(&self) -> &str {
        self.messages.last().map_or("", String::as_str)
    }

    pub fn is_first(&self) -> bool {
        self.messages.len() == 1
    }
}

pub struct CliAgent {
    pub kind: CliKind,
    pub cli: Box<dyn CliAdapter>,
    pub sandbox: Sandbox,
    /// Only trials need it, so drafting works where there is no sandbox.
    pub probed: OnceCell<Result<(), TrialError>>,
    pub wallet: Rc<Wallet>,
    pub price: Option<Price>,
    pub options: CallOptions,
    /// The model's server may pass a tool call on as text.
    pub may_lack_parser: bool,
    pub trials: Rc<Throttle>,
    /// Apart from the trials, since one of those may wait for a prompt that plays its user.
    pub prompts: Rc<Throttle>,
}

#[async_trait(?Send)]
impl Agent for CliAgent {
    async fn perform(&self, task: &AgentTask<'_>) -> Result<Answer, TrialError> {
        let probe = || {
            self.sandbox
                .probe()
                .and_then(|()| self.cli.probe(&self.sandbox))
        };
        self.probed
            .get_or_init(|| probe().map_err(|error| TrialError::Stop(format!("{error:#}"))))
            .clone()?;
        self.converse_patiently(task, None).await
    }

    fn name_only(&self, dirs: &TrialDirs) -> Vec<String> {
        self.cli.name_only(dirs)
    }

    async fn complete(&self, prompt: &Prompt, seed: u64) -> Result<Answer, TrialError> {
        loop {
            let dirs = &TrialDirs::empty().map_err(error)?;
            let request = &prompt.user;
            let user = &TrialUser::default();
            let task = AgentTask {
                dirs,
                request,
                user,
                tools: &[],
                preload: &[],
                stop_at: None,
                max_turns: 2,
                seed,
            };
            match self.converse_patiently(&task, Some(&prompt.system)).await {
                Err(TrialError::TurnedAway(_)) => {}
                answer => return answer,
            }
        }
    }
}

impl CliAgent {
    /// While the server is down, one program at a time is started to probe it.
    async fn converse_patiently(
        &self,
        task: &AgentTask<'_>,
        system: Option<&str>,
    ) -> Result<Answer, TrialError> {
        let throttle = if system.is_some() {
            &self.prompts
        } else {
            &self.trials
        };
        let permit = throttle.enter(Duration::ZERO).await?;
        let answer = self.converse(task, system).await;
        match &answer {
            Err(TrialError::Error(why) | TrialError::TurnedAway(why)) if is_outage(why) => {
                permit.was_turned_away(why)?
            }
            answer => permit.answered(answer.is_ok()),
        }
        answer
    }

    async fn converse(
        &self,
        task: &AgentTask<'_>,
        system: Option<&str>,
    ) -> Result<Answer, TrialError> {
        let mut messages = vec![task.dirs.opening(task.preload, task.request)];
        let prompt_tokens = self.kind.traits().prompt_tokens
            + (messages[0].len() + system.map_or(0, str::len)) as u64;
        let max_tokens = self.options.max_tokens;
        let mut meter = SpendMeter::new(&self.wallet, self.price, prompt_tokens, max_tokens);
        let mut trial = CliTrial::new(task, &self.sandbox);
        let mut reader = self.cli.reader();
        trial.begin_turn(task.request);
        let ended = loop {
            meter.reserve().await?;
            let turn = CliTurn {
                dirs: task.dirs,
                sandbox: &self.sandbox,
                tools: task.tools,
                system,
                messages: &messages,
                turns_left: task.max_turns.saturating_sub(trial.turns),
            };
            let ran = self.run(&turn, &mut *reader, &mut trial, &mut meter).await;
            // Leaving early drops the meter, which then charges all that it has reserved.
            let ended = ran.map_err(|failure| self.named(failure))?;
            let may_hold_a_call = system.is_none() && self.may_lack_parser;
            let ended = ended.and_then(|()| trial.tidy_answer(may_hold_a_call));
            if ended.is_err() || trial.halted {
                break ended;
            }
            // No program runs now, and the call that plays the user may need the money.
            meter.release();
            let reply = match task.reply(&trial.answer).await {
                Ok(Some(reply)) => reply,
                Ok(None) => break Ok(()),
                Err(failure) => break Err(failure),
            };
            if trial.turns >= task.max_turns {
                trial.answer.cut = Some(LimitHit::MaxTurns);
                break ended;
            }
            messages.extend([trial.answer.text.clone(), reply.clone()]);
            trial.begin_turn(&reply);
        };
        let ended = match ended {
            Err(TrialError::Error(why))
                if trial.usage.tokens == Tokens::default() && is_outage(&why) =>
            {
                Err(TrialError::TurnedAway(why))
            }
            ended => ended,
        };
        let is_unreported = ended.is_ok() && trial.usage.calls == 0;
        let spent = if is_unreported {
            meter.close_unreported()
        } else {
            meter.close(trial.halted)
        };
        ended.map_err(|failure| self.named(failure))?;
        let turns = if trial.turns > 0 {
            Some(trial.turns)
        } else {
            None
        };
        Ok(Answer {
            spent,
            turns,
            ..trial.answer
        })
    }

    /// Runs the program for one turn. The inner result is how that turn ended. The outer error means that we broke the
    /// program off, perhaps in the middle of a paid call.
    async fn run(
        &self,
        turn: &CliTurn<'_>,
        reader: &mut dyn CliOutputReader,
        trial: &mut CliTrial<'_>,
        meter: &mut SpendMeter,
    ) -> Result<Result<(), TrialError>, TrialError> {
        let started = self.cli.start(turn).and_then(|(mut command, input)| {
            command.current_dir(&turn.dirs.work).stdin(Stdio::piped());
            Ok((SupervisedProcess::spawn(command)?, input))
        });
        let ((mut process, stdout, stderr), input) = match started {
            Ok(started) => started,
            Err(why) => return Ok(Err(error(format!("cannot start: {why:#}")))),
        };
        let began = Instant::now();
        let dir = turn.dirs.root().display();
        tracing::debug!(
            "{} started in {dir}, with {} turns left",
            self.kind,
            turn.turns_left
        );
        let stdin = process.0.stdin.take();
        let mut complaint = OutputCapture::default();
        let followed = {
            let mut aside = std::pin::pin!(async {
                // A program that does not read its input explains itself when it exits.
                let feed = async { stdin?.write_all(input.as_bytes()).await.ok() };
                let _ = tokio::join!(feed, complaint.read(stderr));
            });
            let mut follow = std::pin::pin!(self.follow(stdout, reader, trial, meter));
            tokio::select! { biased; () = &mut aside => follow.await, followed = &mut follow => followed }
        };
        let left_without_answer = followed.is_ok() && trial.end.is_none();
        let status = if left_without_answer {
            timeout(GRACE, process.0.wait())
                .await
                .ok()
                .and_then(Result::ok)
        } else {
            None
        };
        drop(process);
        reader.poll(trial);
        meter.update(&trial.usage);
        let ending = match (&followed, &trial.end) {
            (Err(failure), _) | (_, Some(Err(failure))) => Some(failure),
            _ => None,
        };
        tracing::debug!(
            calls = trial.usage.calls,
            ?status,
            ?ending,
            "{} ended in {dir} after {:.1?}",
            self.kind,
            began.elapsed()
        );
        followed?;
        if let Some(end) = trial.end.take() {
            return Ok(end);
        }
        let status = match status {
            Some(status) => status.to_string(),
            None => "no exit status".to_owned(),
        };
        let explanation = self.explain(&complaint.text());
        let why = format!("it ended without an answer ({status}){explanation}");
        Ok(Err(error(why)))
    }

    /// Reads events until the output ends or the trial is over.
    async fn follow(
        &self,
        stdout: ChildStdout,
        reader: &mut dyn CliOutputReader,
        trial: &mut CliTrial<'_>,
        meter: &mut SpendMeter,
    ) -> Result<(), TrialError> {
        let mut stdout = BufReader::new(stdout);
        let mut line = Vec::new();
        let mut last_call_at = Instant::now();
        let mut ended_at = None;
        loop {
            let calls_before = trial.usage.calls;
            let lost_before = trial.usage.lost;
            // After a time-out the part that was read stays in `line`.
            let mut limited = (&mut stdout).take(LONGEST_LINE - line.len() as u64);
            if let Ok(read) = timeout(POLL, limited.read_until(b'\n', &mut line)).await {
                if read.map_err(error)? == 0 && line.is_empty() {
                    return Ok(());
                }
                if line.len() as u64 == LONGEST_LINE {
                    return Err(error("it printed a line of more than 32 MiB"));
                }
                reader.event(&parse(&line), trial);
                line.clear();
            } else {
                reader.poll(trial);
            }
            meter.update(&trial.usage);
            if trial.usage.calls > calls_before {
                last_call_at = Instant::now();
            }
            // The programs send a call again when its reply breaks off.
            let goes_on = std::mem::take(&mut trial.goes_on) || trial.usage.lost > lost_before;
            if goes_on
                && trial.end.is_none()
                && let Err(unpaid) = meter.renew()
            {
                trial.abandon(unpaid);
            }
            if trial.halted {
                return Ok(());
            }
            if trial.end.is_some() {
                if ended_at.get_or_insert_with(Instant::now).elapsed() > GRACE {
                    return Ok(());
                }
            } else if last_call_at.elapsed() > self.options.timeout {
                let seconds = self.options.timeout.as_secs_f64();
                return Err(error(format!(
                    "timed out: no call was finished in {seconds} s (--timeout)"
                )));
            }
        }
    }

    /// The end of the program's stderr, and what the sandbox had to do with it.
    fn explain(&self, stderr: &str) -> String {
        let stderr = secrets::scrub(stderr);
        let lines: Vec<_> = stderr
            .lines()
            .filter(|line| !line.trim().is_empty())
            .collect();
        let last_lines = &lines[lines.len().saturating_sub(QUOTED_LINES)..];
        let last = text::clip(&text::one_line(&last_lines.join(" ")), QUOTED_CHARS);
        let mut explanation = if last.is_empty() {
            last
        } else {
            format!(": {last}")
        };
        if matches!(self.kind, CliKind::Command(_)) && !self.sandbox.policy.has_network() {
            explanation += " (it had no network; --allow-network opens it)";
        }
        explanation
    }

    fn named(&self, failure: TrialError) -> TrialError {
        failure.map_message(|why| format!("{}: {why}", self.kind))
    }
}

fn error(why: impl ToString) -> TrialError {
    TrialError::Error(why.to_string())
}
