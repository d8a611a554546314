//! Reads Claude Code's `stream-json` output.

use std::collections::HashMap;

use serde_json::Value;

use crate::agent::external::meter::{Usage, sum};
use crate::agent::external::notes::{Notes, failure};
use crate::agent::external::{Reader, count, shell, text_of};
use crate::record::{Cut, Failure, Tokens};

/// The model named on messages that the CLI makes up itself.
const SYNTHETIC: &str = "<synthetic>";
const LASTING: [&str; 5] =
    ["authentication_failed", "billing_error", "model_not_found", "no_credential", "usage_limit_reached"];

#[derive(Default)]
pub struct Stream {
    model: String,
    /// The session's tokens as of the last `result`.
    reported: Tokens,
    /// The calls since then, by message id.
    recent: HashMap<String, Tokens>,
    streaming: Option<String>,
    /// Tool calls that await their result, by id.
    pending: HashMap<String, (String, Value)>,
    lasting_error: bool,
}

impl Reader for Stream {
    fn event(&mut self, event: &Value, notes: &mut Notes) {
        match (event["type"].as_str(), event["subtype"].as_str()) {
            (Some("stream_event"), _) => self.partial(event, notes),
            (Some("assistant"), _) => self.assistant(event, notes),
            (Some("user"), _) => blocks(event, "tool_result").for_each(|block| self.tool_result(block, notes)),
            (Some("system"), Some("model_fallback")) => notes.switched(&text_of(&event["content"])),
            // A subagent's last call shows in no event.
            (Some("system"), Some("task_notification")) => notes.usage.calls += 1,
            (Some("system"), Some("permission_denied")) if event["decision_reason_type"] == "safetyCheck" => {
                notes.lack(Some("leave to edit a file that Claude Code protects".to_owned()));
            }
            (Some("result"), _) => self.result(event, notes),
            _ => {}
        }
        notes.usage.tokens = self.recent.values().copied().fold(self.reported, sum);
        // Not before the call's tokens are known, nor so late that the next is sent.
        if notes.misfired() && self.streaming.is_none() {
            notes.finish(None);
            notes.halted = true;
        }
    }
}

impl Stream {
    pub fn new(model: &str) -> Self {
        Self { model: model.to_owned(), ..Self::default() }
    }

    fn partial(&mut self, event: &Value, notes: &mut Notes) {
        let inner = &event["event"];
        match inner["type"].as_str() {
            Some("message_start") => {
                self.call(&inner["message"], event, notes);
                self.streaming = Some(text_of(&inner["message"]["id"]));
            }
            Some("message_delta") => {
                if let Some(tokens) = self.streaming.take().and_then(|id| self.recent.get_mut(&id)) {
                    tokens.output = count(&inner["usage"]["output_tokens"]);
                }
            }
            _ => {}
        }
    }

    /// Counts a message once, though each of its blocks repeats it.
    fn call(&mut self, message: &Value, event: &Value, notes: &mut Notes) {
        let usage = &message["usage"];
        self.recent.entry(text_of(&message["id"])).or_insert_with(|| {
            notes.usage.calls += 1;
            notes.turns += u32::from(event["parent_tool_use_id"].is_null());
            Tokens {
                input: count(&usage["input_tokens"]),
                cache_read: count(&usage["cache_read_input_tokens"]),
                cache_write: count(&usage["cache_creation_input_tokens"]),
                output: count(&usage["output_tokens"]),
            }
        });
        let answered = text_of(&message["model"]);
        if is_another(&self.model, &answered) {
            notes.switched(&format!("{answered} answered for {}", self.model));
        }
    }

    fn assistant(&mut self, event: &Value, notes: &mut Notes) {
        if event["message"]["model"] == SYNTHETIC {
            self.lasting_error |=
                [&event["error"], &event["api_error"]].iter().any(|kind| LASTING.contains(&&*text_of(kind)));
            return;
        }
        self.call(&event["message"], event, notes);
        if event["parent_tool_use_id"].is_null() {
            notes.say(text_of(&event["message"]["content"]));
        }
        for block in blocks(event, "tool_use") {
            let (name, input) = (text_of(&block["name"]), block["input"].clone());
            // The call itself is the load: a forked skill's result comes only after all its work.
            let skill = notes.stage().skill(&text_of(&input["skill"]));
            if let Some(skill) = skill.filter(|skill| name == "Skill" && skill.is_listed()) {
                notes.load(skill);
            }
            self.pending.insert(text_of(&block["id"]), (name, input));
        }
    }

    fn tool_result(&mut self, block: &Value, notes: &mut Notes) {
        let Some((name, input)) = self.pending.remove(&text_of(&block["tool_use_id"])) else { return };
        let (output, failed) = (text_of(&block["content"]), block["is_error"] == true);
        let is_confined = notes.sandbox.policy().no_sandbox || shell::mark(notes.stage()).exists();
        match name.as_str() {
            "Skill" if failed => return notes.lack(notes.sandbox.lacked(&output)),
            "Skill" => {
                return notes.stage().skill(&text_of(&input["skill"])).into_iter().for_each(|skill| notes.load(skill));
            }
            "Bash" if !failed && !is_confined => {
                let why = "this version ran a command outside the sandbox. To allow that, pass --no-sandbox";
                notes.fail(Failure::Stop(why.to_owned()));
                notes.halted = true;
            }
            "Agent" | "Task" if failed && (output.contains("not found") || output.contains("No such tool")) => {
                notes.lack(Some(format!("the agent `{}`", text_of(&input["subagent_type"]))));
            }
            _ if failed && output.contains("No such tool available") => notes.lack(Some(format!("the tool `{name}`"))),
            _ => {}
        }
        notes.tool(&name, input, &output, failed);
    }

    fn result(&mut self, event: &Value, notes: &mut Notes) {
        // Unlike `usage`, this covers subagents and earlier turns.
        let models: Vec<_> = event["modelUsage"].as_object().into_iter().flat_map(|models| models.values()).collect();
        if !models.is_empty() {
            let tokens = models.iter().map(|model| Tokens {
                input: count(&model["inputTokens"]),
                cache_read: count(&model["cacheReadInputTokens"]),
                cache_write: count(&model["cacheCreationInputTokens"]),
                output: count(&model["outputTokens"]),
            });
            self.reported = tokens.fold(Tokens::default(), sum);
            self.recent.clear();
            // For a model that it does not know, the CLI's figure is a guess.
            let is_known = models.iter().all(|model| model["costBasis"] != "unknown");
            notes.usage = Usage { cost_usd: event["total_cost_usd"].as_f64().filter(|_| is_known), ..notes.usage };
        }
        if event["subtype"] == "error_max_turns" {
            notes.finish(Some(Cut::MaxTurns));
        } else if event["api_error"] == "max_output_tokens" {
            notes.finish(Some(Cut::MaxTokens));
        } else if event["is_error"] == true || event["subtype"] != "success" {
            // An API error has the subtype `success` too.
            let said = [&event["result"], &event["errors"][0], &event["subtype"]].into_iter().find_map(Value::as_str);
            let refused = matches!(event["api_error_status"].as_u64(), Some(401..=404));
            notes.fail(failure(said.unwrap_or("it failed"), refused || self.lasting_error));
        } else if notes.usage.calls == 0 {
            notes.fail(failure(&format!("it answered without a model: {}", text_of(&event["result"])), false));
        } else {
            notes.answer.text = text_of(&event["result"]);
            notes.finish(None);
        }
    }
}

fn blocks<'a>(event: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    event["message"]["content"].as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

/// A dated snapshot is the same model, and a gateway's own names cannot be compared.
fn is_another(asked: &str, answered: &str) -> bool {
    fn family(id: &str) -> &str {
        let id = id.trim_end_matches("[1m]").trim_end_matches("-latest");
        let is_date = |tail: &str| tail.len() == 8 && tail.bytes().all(|byte| byte.is_ascii_digit());
        id.rsplit_once('-').filter(|(_, tail)| is_date(tail)).map_or(id, |(family, _)| family).trim_end_matches("-0")
    }
    [asked, answered].iter().all(|id| id.starts_with("claude-")) && family(asked) != family(answered)
}
