//! Agents that are other programs: Claude Code, Codex, and any command that keeps the contract.

mod claude;
mod codex;
mod codex_effort;
mod command;
mod driver;
mod meter;
mod program;
mod shell;
mod tail;
mod tool_server;
mod trial;

use std::cell::OnceCell;
use std::fmt;
use std::process::Command;
use std::rc::Rc;

use anyhow::ensure;
use serde_json::{Map, Value};

use super::{Agent, TrialDirs};
use crate::base::record::Tokens;
use crate::base::sandbox::{Sandbox, SandboxPolicy};
use crate::base::text::secrets;
use crate::model::{CallOptions, ModelId, Provider, Throttle, Wallet, may_lack_parser};
use driver::{CliAgent, CliTurn};
pub use meter::first_reservation;
use program::CliProgram;
pub use tool_server::serve_tools;
use trial::CliTrial;

/// What differs between the programs.
trait CliAdapter {
    /// Checks, before the first trial, that the program's commands will be confined.
    fn probe(&self, _: &Sandbox) -> anyhow::Result<()> {
        Ok(())
    }

    /// The ids of the skills that it lists without their descriptions.
    fn name_only(&self, _: &TrialDirs) -> Vec<String> {
        Vec::new()
    }

    /// The process for one turn of the user's, and what it gets on stdin.
    fn start(&self, turn: &CliTurn) -> anyhow::Result<(Command, String)>;

    /// One reader follows all the turns of a trial.
    fn reader(&self) -> Box<dyn CliOutputReader>;
}

trait CliOutputReader {
    /// Takes in one line of the program's output.
    fn event(&mut self, event: &Value, trial: &mut CliTrial);

    /// Takes in what the program reports elsewhere than on its output.
    fn poll(&mut self, _: &mut CliTrial) {}
}

#[derive(Clone, Debug, PartialEq)]
pub enum CliKind {
    ClaudeCode,
    Codex,
    /// The user's `--agent-command`.
    Command(String),
}

impl CliKind {
    pub fn serves(&self, model: &ModelId) -> bool {
        match self {
            Self::ClaudeCode => model.provider == Provider::Anthropic,
            Self::Codex => model.provider == Provider::OpenAi,
            Self::Command(_) => !model.is_local(),
        }
    }

    pub fn uses_subscription(&self, model: &ModelId, options: &CallOptions) -> bool {
        match self {
            Self::ClaudeCode => claude::uses_subscription(),
            Self::Codex => codex::CodexAccount::find(model, options)
                .is_ok_and(|account| account.is_subscription()),
            Self::Command(_) => false,
        }
    }

    pub fn traits(&self) -> CliTraits {
        match self {
            Self::ClaudeCode => CliTraits {
                name: "claude-code",
                served: "an anthropic/ID",
                prompt_tokens: 5_000,
            },
            Self::Codex => CliTraits {
                name: "codex",
                served: "an openai/ID",
                prompt_tokens: 11_000,
            },
            Self::Command(_) => CliTraits {
                name: "command",
                served: "any model but a local/ one",
                prompt_tokens: 2_000,
            },
        }
    }
}

impl fmt::Display for CliKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.traits().name)
    }
}

pub struct CliTraits {
    name: &'static str,
    /// The models that it runs, as an error names them.
    served: &'static str,
    /// Roughly what the program's own prompt and tools add to each call.
    pub prompt_tokens: u64,
}

/// Finds the program and its login. It calls no model.
pub fn open(
    kind: &CliKind,
    model: &ModelId,
    options: &CallOptions,
    wallet: Rc<Wallet>,
    policy: SandboxPolicy,
) -> anyhow::Result<Rc<dyn Agent>> {
    ensure!(
        kind.serves(model),
        "--agent {kind} cannot run {model}: give --model {}",
        kind.traits().served
    );
    let is_command = matches!(kind, CliKind::Command(_));
    ensure!(
        is_command || options.temperature.is_none(),
        "--agent {kind} has no --temperature; leave it out"
    );
    let mut program = CliProgram::find(kind, options.timeout)?;
    if let Ok(url) = crate::model::url(model, options) {
        program.keep_loopback_off_proxies(&url);
    }
    let cli: Box<dyn CliAdapter> = match kind {
        CliKind::ClaudeCode => Box::new(claude::ClaudeCode::new(
            program,
            model,
            options,
            wallet.budget().is_some(),
        )?),
        CliKind::Codex => {
            let options = codex_effort::pinned(&program, model, options);
            Box::new(codex::Codex::new(program, model, &options)?)
        }
        CliKind::Command(_) => Box::new(command::CustomCommand {
            program,
            model: model.clone(),
            options: options.clone(),
        }),
    };
    let throttle = |work: &str| Throttle::of(format!("{kind} {work} on {model}"), options.patience);
    Ok(Rc::new(CliAgent {
        kind: kind.clone(),
        cli,
        sandbox: Sandbox::unprobed(policy)?,
        probed: OnceCell::new(),
        wallet,
        price: options.price_of(model),
        may_lack_parser: crate::model::url(model, options).is_ok_and(|url| may_lack_parser(&url)),
        options: options.clone(),
        trials: throttle("trials"),
        prompts: throttle("prompts"),
    }))
}

/// All that decides who answers, for cache keys. It needs no key, and the program need not be there.
pub fn identity(kind: &CliKind, model: &ModelId, options: &CallOptions) -> String {
    let program = CliProgram::find(kind, options.timeout).ok();
    let version = program.as_ref().map_or("", |program| &program.version);
    let mut options = options.clone();
    let mut listing = "";
    if *kind == CliKind::Codex {
        if let Some(program) = &program {
            options = codex_effort::pinned(program, model, &options);
        }
        if codex::shows_descriptions() {
            listing = " with descriptions";
        }
    }
    format!("{kind} {version}{listing} on {}", model.identity(&options))
}

/// The first of these variables that is set, with its value, which is hidden from then on.
fn credential(names: &[&'static str]) -> Option<(&'static str, String)> {
    let (name, value) = names
        .iter()
        .find_map(|name| Some((*name, crate::base::config::variable(name)?)))?;
    secrets::remember(&value);
    Some((name, value.trim().to_owned()))
}

/// A model's address as the vendors' programs take it.
struct BaseUrl {
    /// Without the path of the call, or the query.
    address: String,
    query: Map<String, Value>,
}

/// `call` is the path that the program adds by itself.
fn base_url(model: &ModelId, options: &CallOptions, call: &str) -> anyhow::Result<BaseUrl> {
    let mut url = crate::model::url(model, options)?;
    let query = url
        .query_pairs()
        .map(|(name, value)| (name.into_owned(), value.into()))
        .collect();
    let root = url.path().trim_end_matches(call).to_owned();
    url.set_path(&root);
    url.set_query(None);
    let address = url.as_str().trim_end_matches('/').to_owned();
    Ok(BaseUrl { address, query })
}

/// One line of a program's JSON, without our keys. Any other line is null.
fn parse(line: &[u8]) -> Value {
    let mut line = secrets::scrub(&String::from_utf8_lossy(line))
        .into_owned()
        .into_bytes();
    // JavaScript writes half of a surrogate pair where it has cut a text.
    crate::base::text::mend_surrogates(&mut line);
    serde_json::from_slice(&line).unwrap_or_default()
}

/// A string, or the texts of a list of blocks.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks
            .iter()
            .filter_map(|block| block["text"].as_str())
            .collect::<Vec<_>>()
            .join("\n"),
        _ => String::new(),
    }
}

/// Reads the counts under these keys: uncached input, cache reads, cache writes and output.
fn tokens(usage: &Value, keys: [&str; 4]) -> Tokens {
    // Far above any real count, and low enough that no sum overflows.
    const LARGEST_COUNT: u64 = 1 << 40;
    let [input, cache_read, cache_write, output] =
        keys.map(|key| usage[key].as_u64().unwrap_or(0).min(LARGEST_COUNT));
    Tokens {
        input,
        cache_read,
        cache_write,
        output,
    }
}
