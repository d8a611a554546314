//! Reads Codex's `--json` output, and its session files for the calls that it makes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::record::{LimitHit, Tokens, TranscriptStep};
use crate::eval::agent::external::meter::{larger, total};
use crate::eval::agent::external::tail::FileTail;
use crate::eval::agent::external::trial::{CliTrial, failure};
use crate::eval::agent::external::{self, CliOutputReader, text_of};

/// The words of the errors that every later trial would meet too.
const LASTING: &[&str] = &[
    "status 401",
    "status 402",
    "status 403",
    "status 404",
    "does not exist",
    "sign in again",
    "not supported when",
    "with your ChatGPT plan",
];
/// The errors of a call that the model had begun to answer.
const BROKEN_OFF: &[&str] = &[
    "before response.completed",
    "idle timeout",
    "decoding response body",
];
const CUT: &str = "max_output_tokens";

#[derive(Default)]
pub struct CodexStream {
    /// A subagent has a file of its own.
    sessions: FileTail,
    thread: String,
    model: String,
    /// The tokens of each call in the session files.
    recorded: Vec<Tokens>,
    /// What the output tells of turns and their tokens, in case a later version keeps its sessions elsewhere.
    reported_turns: u64,
    reported_tokens: Tokens,
    /// The session files of the subagents that are at work.
    subagents: HashSet<PathBuf>,
    /// The reply that is being recorded has called a tool.
    calling: bool,
}

impl CliOutputReader for CodexStream {
    fn event(&mut self, event: &Value, trial: &mut CliTrial) {
        match event["type"].as_str().unwrap_or_default() {
            "thread.started" => self.thread = text_of(&event["thread_id"]),
            "turn.started" => load_mentioned_skills(trial),
            "item.completed" => item(&event["item"], trial),
            "turn.completed" => {
                self.reported_turns += 1;
                self.reported_tokens = tokens(&event["usage"]);
                self.read_sessions(trial);
                trial.answered();
            }
            "turn.failed" => match text_of(&event["error"]["message"]) {
                message if message.contains(CUT) => trial.finish(Some(LimitHit::MaxTokens)),
                message => trial.fail(failure(&message, has_any(&message, LASTING))),
            },
            // It retries by itself, so this does not end the turn.
            "error" if has_any(&text_of(&event["message"]), BROKEN_OFF) => trial.usage.lost += 1,
            _ => {}
        }
        self.poll(trial);
    }

    fn poll(&mut self, trial: &mut CliTrial) {
        self.read_sessions(trial);
        trial.enforce_limits();
    }
}

impl CodexStream {
    pub fn new(model: &str) -> Self {
        Self {
            model: model.to_owned(),
            ..Self::default()
        }
    }

    /// The output gives tokens only when a turn ends well, which is too late for a budget.
    fn read_sessions(&mut self, trial: &mut CliTrial) {
        let mut sessions = std::mem::take(&mut self.sessions);
        sessions.read(
            &trial.dirs().config.join("sessions"),
            |_| true,
            |file, record| self.record(file, record, trial),
        );
        self.sessions = sessions;
        let usage = &mut trial.usage;
        usage.calls = self.reported_turns.max(self.recorded.len() as u64) + usage.lost;
        usage.tokens = larger(total(&self.recorded), self.reported_tokens);
        usage.each_call.clone_from(&self.recorded);
        usage.conversations = 1 + self.subagents.len() as u64;
    }

    fn record(&mut self, file: &Path, record: &Value, trial: &mut CliTrial) {
        let payload = &record["payload"];
        let is_main = file.to_string_lossy().contains(&self.thread);
        match (
            record["type"].as_str().unwrap_or_default(),
            payload["type"].as_str().unwrap_or_default(),
        ) {
            ("token_usage_record", _) => {
                self.recorded.push(tokens(&payload["usage"]));
                trial.goes_on |= std::mem::take(&mut self.calling);
                if is_main {
                    trial.turns += 1;
                } else {
                    trial.subagent_called(file, self.recorded.len().to_string());
                }
            }
            // The model may pick another for a subagent, and the output does not say so.
            ("turn_context", _)
                if !is_main
                    && payload["model"]
                        .as_str()
                        .is_some_and(|model| model != self.model) =>
            {
                trial.switched(&format!(
                    "a subagent was given {}",
                    text_of(&payload["model"])
                ));
            }
            ("event_msg", "task_started") if !is_main => {
                self.subagents.insert(file.to_owned());
                trial.goes_on = true;
            }
            ("event_msg", "task_complete") if !is_main => {
                self.subagents.remove(file);
                match payload["error"]["message"].as_str() {
                    Some(message) if message.contains(CUT) => {
                        trial.answer.cut = Some(LimitHit::MaxTokens)
                    }
                    Some(message) => trial.subagent_failed(message, has_any(message, LASTING)),
                    None => {}
                }
            }
            ("response_item", kind) if kind.ends_with("_call") => {
                self.calling = true;
                trial.used_a_tool = true;
            }
            _ => {}
        }
    }
}

fn has_any(message: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| message.contains(phrase))
}

/// Tools are named as the other agents name them, so that one `tool_called` check fits all.
fn item(item: &Value, trial: &mut CliTrial) {
    let failed = item["status"] != "completed";
    match item["type"].as_str().unwrap_or_default() {
        "agent_message" => trial.say(text_of(&item["text"])),
        "command_execution" => {
            let command = without_shell(text_of(&item["command"]));
            let output = text_of(&item["aggregated_output"]);
            trial.exited(item["exit_code"].as_i64(), &output);
            trial.tool("Bash", json!({"command": command}), &output, failed);
        }
        "file_change" => {
            for change in item["changes"].as_array().into_iter().flatten() {
                let name = if change["kind"] == "add" {
                    "Write"
                } else {
                    "Edit"
                };
                trial.tool(name, json!({"file_path": change["path"]}), "", failed);
            }
        }
        "mcp_tool_call" => {
            let name = format!(
                "mcp__{}__{}",
                text_of(&item["server"]),
                text_of(&item["tool"])
            );
            let output = text_of(&item["result"]["content"]) + &text_of(&item["error"]["message"]);
            trial.tool(&name, item["arguments"].clone(), &output, failed);
        }
        "collab_tool_call" if item["tool"] == "spawn_agent" => {
            trial.tool("Agent", json!({"prompt": item["prompt"]}), "", failed);
        }
        // Its other items of this type are warnings.
        "error" if text_of(&item["message"]).starts_with("model rerouted") => {
            trial.switched(&text_of(&item["message"]))
        }
        _ => {}
    }
}

/// Codex reports a command with the shell around it, as in `bash -lc 'ls'`.
fn without_shell(line: String) -> String {
    match shlex::split(&line).as_deref() {
        Some([_shell, flags, command]) if flags.ends_with('c') => command.clone(),
        _ => line,
    }
}

/// `$name` in the user's message loads that skill, with no event.
fn load_mentioned_skills(trial: &mut CliTrial) {
    let said = trial
        .answer
        .transcript
        .iter()
        .rev()
        .find_map(|step| match step {
            TranscriptStep::User { text } => Some(text.clone()),
            _ => None,
        });
    for after in said.unwrap_or_default().split('$').skip(1) {
        let name = after
            .split(|c: char| !c.is_ascii_alphanumeric() && !"-_:".contains(c))
            .next()
            .unwrap_or_default();
        if let Some(skill) = trial.dirs().skill(name) {
            trial.load(skill);
        }
    }
}

/// Codex counts cached tokens among the input.
fn tokens(usage: &Value) -> Tokens {
    let keys = [
        "input_tokens",
        "cached_input_tokens",
        "cache_write_input_tokens",
        "output_tokens",
    ];
    let all = external::tokens(usage, keys);
    Tokens {
        input: all.input.saturating_sub(all.cache_read + all.cache_write),
        ..all
    }
}
