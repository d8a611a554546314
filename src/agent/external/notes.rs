//! What a trial has come to so far, in the same terms for every program.

use serde_json::Value;

use super::meter::Usage;
use crate::agent::{Stage, Task};
use crate::library::{SKILL_FILE, Skill};
use crate::record::{Answer, Cut, Failure, Step};
use crate::sandbox::Sandbox;
use crate::text;

const LONGEST_OUTPUT: usize = 30_000;

pub struct Notes<'a> {
    pub task: &'a Task<'a>,
    pub sandbox: &'a Sandbox,
    pub answer: Answer,
    pub usage: Usage,
    /// The main conversation's calls, which `--max-turns` limits.
    pub turns: u32,
    /// How this turn of the user's ended, once the program has said.
    pub end: Option<Result<(), Failure>>,
    /// The program is to be ended now, and no reply sent.
    pub halted: bool,
}

impl<'a> Notes<'a> {
    pub fn new(task: &'a Task<'a>, sandbox: &'a Sandbox) -> Self {
        Self { task, sandbox, answer: Answer::default(), usage: Usage::default(), turns: 0, end: None, halted: false }
    }

    pub fn stage(&self) -> &'a Stage {
        self.task.stage
    }

    pub fn say(&mut self, text: String) {
        if !text.trim().is_empty() {
            self.answer.text.clone_from(&text);
            self.answer.transcript.push(Step::Assistant { text });
        }
    }

    pub fn load(&mut self, skill: &Skill) {
        if !self.answer.loaded.contains(&skill.id) && !self.task.preload.contains(&skill.id) {
            self.answer.loaded.push(skill.id.clone());
            self.answer.transcript.push(Step::Load { skill: skill.id.clone() });
        }
    }

    /// Whether the skill that ends this trial has loaded.
    pub fn misfired(&self) -> bool {
        self.task.stop_at.is_some_and(|id| self.answer.loaded.iter().any(|loaded| loaded == id))
    }

    /// A tool call. One that read a skill's own file is a load, which no check or judge may see.
    pub fn tool(&mut self, name: &str, input: Value, output: &str, failed: bool) {
        let target = input["command"].as_str().or(input["file_path"].as_str()).unwrap_or_default();
        let read = if matches!(name, "Bash" | "Read") { self.skills_read(target, output, failed) } else { vec![] };
        if name == "Bash" {
            let printed = read.iter().fold(output.to_owned(), |text, skill| text.replace(&skill.source, ""));
            self.lack_in(&printed);
        }
        if read.is_empty() {
            let output = text::clip(output, LONGEST_OUTPUT);
            self.answer.transcript.push(Step::Tool { name: name.to_owned(), input, output, failed });
        }
        read.into_iter().for_each(|skill| self.load(skill));
    }

    /// By the path in the command, or by what it printed where it gave no path.
    fn skills_read(&self, command: &str, output: &str, failed: bool) -> Vec<&'a Skill> {
        let stage = self.stage();
        let was_read = |skill: &&Skill| {
            let file = stage.skill_dir(skill).join(SKILL_FILE);
            let named = command.contains(&*file.to_string_lossy());
            let opening: String = skill.source.trim().chars().take(300).collect();
            let body = skill.document.body.lines().find(|line| !line.trim().is_empty());
            output.contains(&opening) || (named && body.map_or(!failed, |line| output.contains(line.trim())))
        };
        stage.skills.iter().map(|bundle| &bundle.skill).filter(was_read).collect()
    }

    pub fn lack(&mut self, what: Option<String>) {
        self.answer.lacked.extend(what.filter(|what| !self.answer.lacked.contains(what)));
    }

    /// Notes what a command's output says that the trial did not have.
    pub fn lack_in(&mut self, output: &str) {
        self.lack(self.sandbox.lacked(output));
    }

    pub fn finish(&mut self, cut: Option<Cut>) {
        self.answer.cut = self.answer.cut.or(cut);
        self.end.get_or_insert(Ok(()));
    }

    /// The first failure stands, whatever the program goes on to say.
    pub fn fail(&mut self, failure: Failure) {
        if !matches!(self.end, Some(Err(_))) {
            self.end = Some(Err(failure));
        }
    }

    /// Another model's work says nothing of this one, and it would be billed too.
    pub fn switched(&mut self, how: &str) {
        self.fail(Failure::Error(format!("it switched models, so the trial does not count: {how}")));
        self.halted = true;
    }

    /// Ends a program that has no limit on turns of its own.
    pub fn limit_turns(&mut self) {
        if self.end.is_none() && self.turns > self.task.max_turns {
            self.finish(Some(Cut::MaxTurns));
            self.halted = true;
        }
    }
}

/// An error that will meet every later trial too stops the run; any other is this trial's alone.
pub fn failure(message: &str, lasting: bool) -> Failure {
    const LASTING: &[&str] =
        &["usage limit", "spend limit", "spend_limit", "quota", "credit balance", "out of credits"];
    let message = text::clip(&text::one_line(message), 400);
    let lower = message.to_lowercase();
    if lasting || LASTING.iter().any(|words| lower.contains(words)) {
        Failure::Stop(message)
    } else {
        Failure::Error(message)
    }
}
