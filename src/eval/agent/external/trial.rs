//! What a trial has come to so far, in the same terms for every program.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::meter::CliUsage;
use super::tool_server;
use crate::base::record::{Answer, LimitHit, TranscriptStep, TrialError};
use crate::base::sandbox::Sandbox;
use crate::base::text;
use crate::eval::agent::{AgentTask, TrialDirs, builtin, exchanges};
use crate::eval::machine::Hindrance;
use crate::library::{SKILL_FILE, Skill};
use crate::model::{ToolSpec, without_thinking, written_call};

const LONGEST_OUTPUT: usize = 30_000;
const LONGEST_ERROR: usize = 400;
/// An output that holds this much of the start of a skill's file is that file.
const OPENING_CHARS: usize = 300;

pub struct CliTrial<'a> {
    pub task: &'a AgentTask<'a>,
    pub sandbox: &'a Sandbox,
    pub answer: Answer,
    pub usage: CliUsage,
    /// The main conversation's calls, which `--max-turns` limits.
    pub turns: u32,
    /// How this turn of the user's ended, once the program has said.
    pub end: Option<Result<(), TrialError>>,
    /// The program is to be ended now, and no reply sent.
    pub halted: bool,
    /// A call has just been counted, and the program is about to send another.
    pub goes_on: bool,
    /// The model has called a tool since the user's last message.
    pub used_a_tool: bool,
    /// The ids of each subagent's calls, by its transcript.
    delegated: HashMap<PathBuf, HashSet<String>>,
}

impl<'a> CliTrial<'a> {
    pub fn new(task: &'a AgentTask<'a>, sandbox: &'a Sandbox) -> Self {
        Self {
            task,
            sandbox,
            answer: Answer::default(),
            usage: CliUsage::default(),
            turns: 0,
            end: None,
            halted: false,
            goes_on: false,
            used_a_tool: false,
            delegated: HashMap::new(),
        }
    }

    pub fn begin_turn(&mut self, said: &str) {
        self.answer.transcript.push(TranscriptStep::User {
            text: said.to_owned(),
        });
        self.answer.text.clear();
        self.goes_on = false;
        self.used_a_tool = false;
    }

    pub fn dirs(&self) -> &'a TrialDirs {
        self.task.dirs
    }

    pub fn say(&mut self, text: String) {
        if !text.trim().is_empty() {
            self.answer.text.clone_from(&text);
            self.answer
                .transcript
                .push(TranscriptStep::Assistant { text });
        }
    }

    /// Replaces the message that is being written with a longer form of it.
    pub fn go_on(&mut self, whole: String) {
        self.answer
            .transcript
            .pop_if(|step| matches!(step, TranscriptStep::Assistant { .. }));
        self.say(whole);
    }

    pub fn load(&mut self, skill: &Skill) {
        if !self.answer.loaded.contains(&skill.id) && !self.task.preload.contains(&skill.id) {
            self.answer.loaded.push(skill.id.clone());
            self.answer.transcript.push(TranscriptStep::Load {
                skill: skill.id.clone(),
            });
        }
    }

    /// A tool call. One that read a skill's own file is a load, which no check or judge may see.
    pub fn tool(&mut self, name: &str, input: Value, output: &str, failed: bool) {
        self.used_a_tool = true;
        let target = input["command"]
            .as_str()
            .or(input["file_path"].as_str())
            .unwrap_or_default();
        let read = if matches!(name, "Bash" | "Read") {
            self.skills_read(target, output, failed)
        } else {
            vec![]
        };
        if read.is_empty() {
            let output = text::clip(output, LONGEST_OUTPUT);
            let name = tool_server::case_name(self.task.tools, name).to_owned();
            self.answer.transcript.push(TranscriptStep::Tool {
                name,
                input,
                output,
                failed,
            });
        }
        let program_calls = self.dirs().programs.take_calls();
        self.answer.transcript.extend(program_calls);
        for skill in read {
            self.load(skill);
        }
    }

    /// The skills whose own file a command printed.
    fn skills_read(&self, command: &str, output: &str, failed: bool) -> Vec<&'a Skill> {
        let skills = self.dirs().skills.iter().map(|bundle| &bundle.skill);
        skills
            .filter(|skill| self.was_read(skill, command, output, failed))
            .collect()
    }

    /// The start of the file in the output is proof enough. If the command names the file, so is one line of it.
    fn was_read(&self, skill: &Skill, command: &str, output: &str, failed: bool) -> bool {
        let dirs = self.dirs();
        let source = dirs.with_paths(skill, &skill.source);
        let opening: String = source.trim().chars().take(OPENING_CHARS).collect();
        if output.contains(&opening) {
            return true;
        }

        let files = [dirs.skill_dir(skill), dirs.listed_dir(skill)].map(|dir| dir.join(SKILL_FILE));
        let is_named = files
            .iter()
            .any(|file| command.contains(&*file.to_string_lossy()));
        if !is_named {
            return false;
        }
        let mut lines = skill.document.body.lines();
        match lines.find(|line| !line.trim().is_empty()) {
            Some(first) => output.contains(dirs.with_paths(skill, first).trim()),
            None => !failed,
        }
    }

    /// Takes in how a command ended.
    pub fn exited(&mut self, code: Option<i64>, output: &str) {
        let code = code.and_then(|code| i32::try_from(code).ok());
        match code.and_then(|code| Hindrance::of(code, output)) {
            Some(Hindrance::Lacked(what)) => self.answer.lack(what),
            Some(Hindrance::Fault(error)) => self.fail(error),
            None => {}
        }
    }

    pub fn finish(&mut self, cut: Option<LimitHit>) {
        self.answer.cut = self.answer.cut.or(cut);
        self.end.get_or_insert(Ok(()));
    }

    /// A CLI passes on whatever a gateway leaves in the text: thinking, or a tool call that was not parsed.
    pub fn tidy_answer(&mut self, may_hold_a_call: bool) -> Result<(), TrialError> {
        let task = self.task;
        let answer = &mut self.answer;
        let prompt_holds = |part: &str| {
            let mut sources = task.dirs.skills.iter().map(|bundle| &bundle.skill.source);
            task.request.contains(part) || sources.any(|source| source.contains(part))
        };
        let tidy = without_thinking(&answer.text, &prompt_holds);
        if answer.cut.is_none() && !self.halted {
            if tidy.trim().is_empty() && !answer.text.is_empty() {
                return Err(TrialError::Error(
                    "the reply holds only thinking".to_owned(),
                ));
            }
            if may_hold_a_call
                && let Some(why) = written_call(&tidy, &usual_tools(task), &prompt_holds)
            {
                return Err(TrialError::Error(why));
            }
        }
        answer.text = tidy;
        for step in &mut answer.transcript {
            if let TranscriptStep::Assistant { text } = step {
                *text = without_thinking(text, &prompt_holds);
            }
        }
        Ok(())
    }

    /// The CLIs take an empty reply for a success. Only after work with a tool, or an earlier answer, is it one.
    pub fn answered(&mut self) {
        let is_first = exchanges(&self.answer).next().is_none();
        if self.answer.text.is_empty()
            && is_first
            && !self.used_a_tool
            && !self.task.is_decided(&self.answer)
        {
            self.fail(TrialError::Error("the reply is empty".to_owned()));
        }
        self.finish(None);
    }

    /// Ends the program, and keeps what the trial has come to.
    pub fn halt(&mut self, cut: Option<LimitHit>) {
        self.finish(cut);
        self.halted = true;
    }

    /// Ends the program, since nothing that it goes on to do could be scored.
    pub fn abandon(&mut self, failure: TrialError) {
        self.fail(failure);
        self.halted = true;
    }

    /// The first failure stands, whatever the program goes on to say.
    pub fn fail(&mut self, failure: TrialError) {
        if !matches!(self.end, Some(Err(_))) {
            self.end = Some(Err(failure));
        }
    }

    /// Another model's work says nothing of this one, and it would be billed too.
    pub fn switched(&mut self, how: &str) {
        self.abandon(TrialError::Error(format!(
            "it switched models, so the trial does not count: {how}"
        )));
    }

    /// Counts a subagent's call against `--max-turns`, since the CLIs would let it go on without end. Another call
    /// always follows, if only the main agent's.
    pub fn subagent_called(&mut self, transcript: &Path, call: String) {
        let calls = self.delegated.entry(transcript.to_owned()).or_default();
        self.goes_on |= calls.insert(call);
        if self.end.is_none() && calls.len() > self.task.max_turns as usize {
            self.halt(Some(LimitHit::MaxTurns));
        }
    }

    pub fn subagent_failed(&mut self, message: &str, lasting: bool) {
        self.abandon(failure(
            &format!("a subagent's call failed: {message}"),
            lasting,
        ));
    }

    /// Ends a program that has no limits of its own: at the awaited load, or out of turns.
    pub fn enforce_limits(&mut self) {
        if self.task.is_decided(&self.answer) {
            self.halt(None);
        } else if self.end.is_none() && self.turns > self.task.max_turns {
            self.halt(Some(LimitHit::MaxTurns));
        }
    }
}

/// Claude Code's tools, which the built-in agent shares, and Codex's shell.
fn usual_tools(task: &AgentTask) -> Vec<ToolSpec> {
    let mut tools = builtin::tools(task);
    tools.push(ToolSpec {
        name: "exec_command".to_owned(),
        description: String::new(),
        schema: json!({"properties": {"cmd": {"type": "string"}}}).into(),
    });
    tools
}

/// Whether a program's complaint is of a server that is overloaded, limits its rate or cannot be reached.
pub fn is_outage(message: &str) -> bool {
    static OUTAGE: LazyLock<Regex> = LazyLock::new(|| {
        let unreached =
            "unable to connect|connection (?:error|failed|refused)|error sending request";
        Regex::new(&format!(
            r"(?i-u)\b(?:429|50[23]|529)\b|overloaded|at capacity|rate limit|{unreached}"
        ))
        .expect("a built-in pattern")
    });
    OUTAGE.is_match(message)
}

/// An error that will meet every later trial too stops the run; any other is this trial's alone.
pub fn failure(message: &str, lasting: bool) -> TrialError {
    const LASTING: &[&str] = &[
        "usage limit",
        "spend limit",
        "spend_limit",
        "quota",
        "credit balance",
        "out of credits",
        "out of usage",
        "spend cap",
        "you've hit your",
    ];
    let message = text::clip(&text::one_line(message), LONGEST_ERROR);
    let lower = message.to_lowercase();
    if lasting || LASTING.iter().any(|words| lower.contains(words)) {
        TrialError::Stop(message)
    } else {
        TrialError::Error(message)
    }
}
