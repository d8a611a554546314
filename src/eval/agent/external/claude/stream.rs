//! Reads Claude Code's `stream-json` output.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::calls::ClaudeCalls;
use super::text::ClaudeText;
use crate::base::record::{LimitHit, TrialError};
use crate::eval::agent::external::meter::CliUsage;
use crate::eval::agent::external::tail::FileTail;
use crate::eval::agent::external::trial::{CliTrial, failure};
use crate::eval::agent::external::{CliOutputReader, shell, text_of};
use crate::model::gives_updates_as_thinking;

/// The model named on messages that the CLI makes up itself.
const SYNTHETIC: &str = "<synthetic>";
/// How the CLI begins its result for a tool that it does not have.
const UNKNOWN_TOOL: &str = "<tool_use_error>Error: No such tool available";
/// The kinds of API error that every later trial would meet too.
const LASTING: [&str; 9] = [
    "account_on_hold",
    "authentication_failed",
    "billing_error",
    "cloud_credential_error",
    "model_not_found",
    "no_credential",
    "oauth_org_not_allowed",
    "usage_limit_reached",
    "verification_required",
];

/// A tool call that awaits its result.
struct PendingCall {
    name: String,
    input: Value,
}

/// A trial's subagents. The output lacks their last call, their output tokens and their errors, so these are read
/// from their transcripts.
#[derive(Default)]
struct Subagents {
    transcripts: FileTail,
    /// The latest API error in a transcript.
    error: Option<Value>,
    /// The CLI has given one of them up.
    failed: bool,
}

#[derive(Default)]
pub struct ClaudeStream {
    model: String,
    calls: ClaudeCalls,
    text: ClaudeText,
    /// By the call's id.
    pending: HashMap<String, PendingCall>,
    /// The thinking blocks of the reply so far. If a tool call follows, they were said to the user.
    updates: Vec<String>,
    lasting_error: bool,
    /// Set once a subagent or a forked skill has started.
    subagents: Option<Subagents>,
}

impl CliOutputReader for ClaudeStream {
    fn event(&mut self, event: &Value, trial: &mut CliTrial) {
        match event["type"].as_str().unwrap_or_default() {
            "stream_event" => self.partial(event, trial),
            "assistant" => self.assistant(event, trial),
            "user" => self.user(event, trial),
            "system" => self.system(event, trial),
            "result" => self.result(event, trial),
            _ => {}
        }
        trial.usage = self.usage();
        // A decided trial ends between calls: the last one's tokens are known, and the next is not yet sent.
        if trial.task.is_decided(&trial.answer) && self.calls.streaming.is_none() {
            trial.halt(None);
        }
    }

    fn poll(&mut self, trial: &mut CliTrial) {
        let Some(mut subagents) = self.subagents.take() else {
            return;
        };
        let is_theirs = |file: &Path| file.parent().is_some_and(|dir| dir.ends_with("subagents"));
        subagents.transcripts.read(
            &trial.dirs().config.join("projects"),
            is_theirs,
            |file, record| {
                if record["isApiErrorMessage"] == true {
                    subagents.error = Some(record.clone());
                } else if record["type"] == "assistant" && record["message"]["model"] != SYNTHETIC {
                    self.call(&record["message"], false, trial);
                    trial.subagent_called(file, text_of(&record["message"]["id"]));
                }
            },
        );
        // The CLI hands the error to the main agent as the subagent's answer, and ends well.
        if subagents.failed
            && let Some(record) = subagents.error.take()
        {
            if record["error"] == "max_output_tokens" {
                trial.answer.cut = Some(LimitHit::MaxTokens);
            } else {
                let lasting = is_lasting([&record["error"], &record["apiError"]])
                    || refuses(&record["apiErrorStatus"]);
                trial.subagent_failed(&text_of(&record["message"]["content"]), lasting);
            }
        }
        self.subagents = Some(subagents);
        trial.usage = self.usage();
    }
}

impl ClaudeStream {
    pub fn new(model: &str) -> Self {
        Self {
            model: model.to_owned(),
            ..Self::default()
        }
    }

    fn usage(&self) -> CliUsage {
        // A skill may be forked, and then runs as a subagent too.
        let delegates = |name: &str| matches!(name, "Agent" | "Task" | "Skill");
        let subagents = self.pending.values().filter(|call| delegates(&call.name));
        CliUsage {
            conversations: subagents.count() as u64,
            ..self.calls.usage()
        }
    }

    fn user(&mut self, event: &Value, trial: &mut CliTrial) {
        if event["parent_tool_use_id"].is_null() {
            self.text.prompt();
        }
        for block in blocks(event, "tool_result") {
            self.tool_result(block, trial);
        }
        // A reply that was not streamed has given no earlier sign that another call follows.
        trial.goes_on |= self.calls.streaming.is_none();
        self.poll(trial);
    }

    fn system(&mut self, event: &Value, trial: &mut CliTrial) {
        match event["subtype"].as_str().unwrap_or_default() {
            "model_fallback" | "model_refusal_fallback" => {
                trial.switched(&text_of(&event["content"]));
            }
            "compact_boundary" => {
                self.calls.compacted();
                trial.goes_on = true;
            }
            "task_started" | "task_notification" => {
                self.subagents.get_or_insert_default().failed |= event["status"] == "failed";
            }
            "permission_denied" if event["decision_reason_type"] == "safetyCheck" => {
                let lacked = "leave to edit a file that Claude Code protects";
                trial.answer.lack(lacked.to_owned());
            }
            "init" => {
                let mut servers = event["mcp_servers"].as_array().into_iter().flatten();
                if let Some(server) = servers.find(|server| server["status"] == "failed") {
                    let why = format!("the scripted tools of {} did not start", server["name"]);
                    trial.abandon(failure(&why, false));
                }
            }
            _ => {}
        }
    }

    fn partial(&mut self, event: &Value, trial: &mut CliTrial) {
        let inner = &event["event"];
        match inner["type"].as_str() {
            Some("message_start") => {
                self.calls.start(&inner["message"]);
                let is_main = event["parent_tool_use_id"].is_null();
                self.call(&inner["message"], is_main, trial);
            }
            Some("message_delta") => {
                self.calls.end(&inner["usage"]);
                let reason = &inner["delta"]["stop_reason"];
                trial.goes_on = reason == "tool_use" || reason == "max_tokens";
                if reason != "max_tokens" {
                    self.text.close();
                }
            }
            _ => {}
        }
    }

    fn call(&mut self, message: &Value, is_main: bool, trial: &mut CliTrial) {
        if self.calls.message(message) && is_main {
            trial.turns += 1;
            self.updates.clear();
        }
        let answered = text_of(&message["model"]);
        if is_another(&self.model, &answered) {
            trial.switched(&format!("{answered} answered for {}", self.model));
        }
    }

    fn assistant(&mut self, event: &Value, trial: &mut CliTrial) {
        let message = &event["message"];
        let is_main = event["parent_tool_use_id"].is_null();
        if message["model"] == SYNTHETIC {
            self.lasting_error |= is_lasting([&event["error"], &event["api_error"]]);
            return;
        }
        self.call(message, is_main, trial);
        let text = text_of(&message["content"]);
        if is_main && !text.trim().is_empty() {
            let id = text_of(&message["id"]);
            let is_continued = self.text.is_continued_by(&id);
            let reply = self.text.add(&id, &text).to_owned();
            if is_continued {
                trial.go_on(reply);
            } else {
                trial.say(reply);
            }
        }
        if is_main && gives_updates_as_thinking(&self.model) {
            let updates = blocks(event, "thinking").map(|block| text_of(&block["thinking"]));
            self.updates.extend(updates);
        }
        for block in blocks(event, "tool_use") {
            for update in self.updates.drain(..) {
                trial.say(update);
            }
            self.text.close();
            trial.used_a_tool = true;
            let name = text_of(&block["name"]);
            let input = block["input"].clone();
            // The call itself is the load: a forked skill's result comes only after all its work.
            let skill = trial.dirs().skill(&text_of(&input["skill"]));
            if name == "Skill"
                && let Some(skill) = skill
                && skill.is_listed()
            {
                trial.load(skill);
            }
            self.pending
                .insert(text_of(&block["id"]), PendingCall { name, input });
        }
    }

    fn tool_result(&mut self, block: &Value, trial: &mut CliTrial) {
        let Some(PendingCall { name, input }) =
            self.pending.remove(&text_of(&block["tool_use_id"]))
        else {
            return;
        };
        let output = text_of(&block["content"]);
        let failed = block["is_error"] == true;
        let is_confined = trial.sandbox.policy.no_sandbox || shell::mark(trial.dirs()).exists();
        match name.as_str() {
            "Skill" => {
                skill_result(&text_of(&input["skill"]), failed, trial);
                return;
            }
            "Bash" if !failed && !is_confined => {
                let why = "this version ran a command outside the sandbox. To allow that, pass --no-sandbox";
                trial.abandon(TrialError::Stop(why.to_owned()));
            }
            "Bash" if failed => trial.exited(exit_code(&output), &output),
            "Agent" | "Task"
                if failed && (output.contains("not found") || output.starts_with(UNKNOWN_TOOL)) =>
            {
                let agent = text_of(&input["subagent_type"]);
                trial.answer.lack(format!("the agent `{agent}`"));
            }
            _ if failed && output.starts_with(UNKNOWN_TOOL) => {
                trial.answer.lack(format!("the tool `{name}`"));
            }
            _ => {}
        }
        trial.tool(&name, input, &output, failed);
    }

    fn result(&mut self, event: &Value, trial: &mut CliTrial) {
        self.calls.result(event);
        self.text.close();
        let ending = event["terminal_reason"].as_str().unwrap_or("completed");
        if event["subtype"] == "error_max_turns" {
            trial.finish(Some(LimitHit::MaxTurns));
        } else if event["api_error"] == "max_output_tokens" {
            trial.finish(Some(LimitHit::MaxTokens));
        } else if event["is_error"] == true || event["subtype"] != "success" {
            // An API error has the subtype `success` too.
            let said = [&event["result"], &event["errors"][0], &event["subtype"]]
                .into_iter()
                .find_map(Value::as_str);
            let lasting =
                refuses(&event["api_error_status"]) || event["startup_failure_reason"].is_string();
            trial.fail(failure(
                said.unwrap_or("it failed"),
                lasting || self.lasting_error,
            ));
        } else if ending != "completed" {
            trial.fail(failure(
                &format!("it stopped before the model had finished ({ending})"),
                false,
            ));
        } else if trial.usage.calls == 0 {
            trial.fail(failure(
                &format!("it answered without a model: {}", text_of(&event["result"])),
                false,
            ));
        } else {
            // The result is only the last message, so it is empty if the answer came beside a tool call.
            if trial.answer.text.is_empty() {
                trial.say(text_of(&event["result"]));
            }
            trial.answered();
        }
    }
}

/// Takes in how the call that was to load the skill `wanted` ended.
fn skill_result(wanted: &str, failed: bool, trial: &mut CliTrial) {
    // Before any skill has asked for it, an unknown name is just the model's guess.
    let was_asked_for = !trial.answer.loaded.is_empty() || !trial.task.preload.is_empty();
    match trial.dirs().skill(wanted) {
        Some(skill) if !failed => trial.load(skill),
        // A command in its body failed, so the model never saw it.
        Some(skill) if skill.is_listed() => {
            trial
                .answer
                .lack(format!("what `{wanted}` runs as it loads"));
        }
        None if failed && was_asked_for => {
            trial.answer.lack(format!("the skill `{wanted}`"));
        }
        _ => {}
    }
}

/// The CLI puts a command's exit code on a line of its own, before all that the command printed.
fn exit_code(result: &str) -> Option<i64> {
    let first_line = result.lines().next()?;
    first_line.strip_prefix("Exit code ")?.parse().ok()
}

fn is_lasting(kinds: [&Value; 2]) -> bool {
    kinds
        .iter()
        .any(|kind| kind.as_str().is_some_and(|kind| LASTING.contains(&kind)))
}

/// Whether the status is about the key, the account or the model, and so would meet every trial.
fn refuses(status: &Value) -> bool {
    matches!(status.as_u64(), Some(401..=404))
}

fn blocks<'a>(event: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    event["message"]["content"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(move |block| block["type"] == kind)
}

/// A dated snapshot is the same model, and a gateway's own names cannot be compared.
fn is_another(asked: &str, answered: &str) -> bool {
    let both_are_claude = asked.starts_with("claude-") && answered.starts_with("claude-");
    both_are_claude && family(asked) != family(answered)
}

/// A model's id without the endings that name the same model.
fn family(id: &str) -> &str {
    let mut id = id.trim_end_matches("[1m]").trim_end_matches("-latest");
    if let Some((undated, tail)) = id.rsplit_once('-')
        && tail.len() == "YYYYMMDD".len()
        && tail.bytes().all(|byte| byte.is_ascii_digit())
    {
        id = undated;
    }
    id.trim_end_matches("-0")
}
