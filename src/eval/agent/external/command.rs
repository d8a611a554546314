//! Any other agent: one JSON object in, JSON lines out. docs/agents.md has the contract.

use std::process::Command;

use serde_json::{Value, json};

use super::meter::total;
use super::trial::{CliTrial, failure};
use super::{
    CliAdapter, CliOutputReader, CliProgram, CliTurn, credential, shell, text_of, tokens,
    tool_server,
};
use crate::base::record::FORMAT;
use crate::eval::agent::TrialDirs;
use crate::library::SKILL_FILE;
use crate::model::{CallOptions, ModelId, Provider, account_headers, key_variables};

pub struct CustomCommand {
    pub program: CliProgram,
    pub model: ModelId,
    pub options: CallOptions,
}

impl CliAdapter for CustomCommand {
    fn start(&self, turn: &CliTurn) -> anyhow::Result<(Command, String)> {
        let dirs = turn.dirs;
        let sandbox = &dirs.programs.added_to(turn.sandbox);
        let home = dirs.home();
        let own_home = shell::agents_home(dirs);
        // A second Landlock layer hides the agent's own environment. Seatbelt cannot be nested.
        let inner = if cfg!(target_os = "linux") {
            sandbox.access(&[&dirs.work, &home, &dirs.config])
        } else {
            None
        };
        let script = shell::write(dirs, sandbox, inner.as_ref())?;
        // We cannot see which of its commands are a skill's, so all of it is confined.
        let mut access = self
            .program
            .access(sandbox, &[&dirs.work, &home, &dirs.config, &own_home]);
        if let Some(access) = &mut access {
            access.readable.push(script.clone());
        }
        let mut command = self.program.command(sandbox, access.as_ref(), &own_home)?;
        if sandbox.policy.has_network() {
            command.envs(credential(key_variables(self.model.provider)));
            // Reading them checks them, and hides the keys among them.
            account_headers(self.model.provider)?;
            for name in account_variables(self.model.provider) {
                if let Some(value) = std::env::var_os(name) {
                    command.env(name, value);
                }
            }
        }

        // In the request, they reach a program that knows nothing of memory docs.
        let mut texts = turn.messages.to_vec();
        texts[0].insert_str(0, &dirs.memory_text());
        let messages = ["user", "assistant"].iter().cycle().zip(texts);
        let input = json!({
            "format": FORMAT,
            "task": if turn.system.is_some() { "prompt" } else { "trial" },
            "model": self.model.to_string(),
            "base_url": self.options.base_url,
            "system": turn.system,
            "messages": messages.map(|(role, text)| json!({"role": role, "text": text})).collect::<Value>(),
            "skills": listed_skills(dirs),
            "config_dir": dirs.config.to_string_lossy(),
            "mcp_servers": tool_server::servers(dirs, turn.tools)?,
            "shell": script.to_string_lossy(),
            "max_turns": turn.turns_left,
            "max_tokens": self.options.max_tokens,
            "temperature": self.options.temperature,
            "effort": self.options.effort,
        });
        Ok((command, format!("{input}\n")))
    }

    fn reader(&self) -> Box<dyn CliOutputReader> {
        Box::new(CommandEvents::default())
    }
}

fn listed_skills(dirs: &TrialDirs) -> Vec<Value> {
    let mut listed = Vec::new();
    for bundle in &dirs.skills {
        let skill = &bundle.skill;
        if skill.is_listed() {
            let path = dirs.skill_dir(skill).join(SKILL_FILE);
            listed.push(json!({
                "name": skill.id,
                "description": skill.description,
                "path": path.to_string_lossy(),
            }));
        }
    }
    listed
}

/// What the vendor's SDK reads beside the key.
fn account_variables(provider: Provider) -> &'static [&'static str] {
    match provider {
        Provider::Anthropic => &["ANTHROPIC_CUSTOM_HEADERS"],
        Provider::OpenAi => &[
            "OPENAI_CUSTOM_HEADERS",
            "OPENAI_ORG_ID",
            "OPENAI_PROJECT_ID",
        ],
        _ => &[],
    }
}

#[derive(Default)]
struct CommandEvents {
    /// The last line was a call's usage. Unless the answer comes next, another call will.
    has_just_called: bool,
}

impl CliOutputReader for CommandEvents {
    fn event(&mut self, event: &Value, trial: &mut CliTrial) {
        trial.goes_on |= std::mem::take(&mut self.has_just_called);
        match event["type"].as_str().unwrap_or_default() {
            "usage" => {
                usage(event, trial);
                self.has_just_called = true;
            }
            "load" => {
                if let Some(skill) = trial.dirs().skill(&text_of(&event["skill"])) {
                    trial.load(skill);
                }
            }
            "tool" => {
                let output = text_of(&event["output"]);
                let failed = event["failed"] == true;
                trial.exited(event["exit_code"].as_i64(), &output);
                trial.tool(
                    &text_of(&event["name"]),
                    event["input"].clone(),
                    &output,
                    failed,
                );
            }
            "answer" if event["text"].is_string() => {
                trial.say(text_of(&event["text"]));
                trial.finish(serde_json::from_value(event["cut"].clone()).ok());
            }
            "answer" => trial.fail(failure("its `answer` line has no `text`", false)),
            "error" => trial.fail(failure(&text_of(&event["message"]), event["stop"] == true)),
            _ => {}
        }
        trial.enforce_limits();
    }

    fn poll(&mut self, trial: &mut CliTrial) {
        trial.goes_on |= std::mem::take(&mut self.has_just_called);
    }
}

fn usage(event: &Value, trial: &mut CliTrial) {
    let keys = [
        "input_tokens",
        "cache_read_tokens",
        "cache_write_tokens",
        "output_tokens",
    ];
    let tokens = tokens(event, keys);
    // One call without a cost makes the sum unknown.
    let so_far = if trial.usage.calls == 0 {
        Some(0.0)
    } else {
        trial.usage.cost_usd
    };
    trial.usage.cost_usd = so_far
        .zip(event["cost_usd"].as_f64())
        .map(|(so_far, cost)| so_far + cost.max(0.0));
    trial.usage.each_call.push(tokens);
    trial.usage.tokens = total(&trial.usage.each_call);
    trial.usage.calls += 1;
    trial.turns += 1;
}
