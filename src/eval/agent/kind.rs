//! `--agent`: which agent does the work, and opening it for a model.

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::Agent;
use super::builtin::{self, BuiltinAgent};
use super::external::{self, CliKind};
use super::routing::RoutingAgent;
use super::skill_text::list_budget;
use crate::base::sandbox::{Sandbox, SandboxPolicy};
use crate::base::text;
use crate::model::{CallOptions, ModelClient, ModelId, Price, Wallet};

/// Raise it with any change to prompts, tools or staging that could alter an answer, so that no older trial is reused.
const REVISION: u32 = 3;
const NAMES: [&str; 4] = ["builtin", "claude-code", "codex", "command"];
/// The longest that the built-in agent's shell runs one command, as in Claude Code.
const COMMAND_TIME: Duration = Duration::from_secs(120);
/// A rough figure for English prose and code.
const BYTES_PER_TOKEN: usize = 4;

#[derive(Clone)]
pub enum AgentKind {
    Builtin,
    External(CliKind),
}

impl std::fmt::Display for AgentKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Self::External(kind) = self {
            kind.fmt(f)
        } else {
            f.write_str("builtin")
        }
    }
}

impl AgentKind {
    pub fn parse(name: &str, command: Option<&str>) -> Result<Self> {
        match name {
            "builtin" => Ok(Self::Builtin),
            "claude-code" => Ok(Self::External(CliKind::ClaudeCode)),
            "codex" => Ok(Self::External(CliKind::Codex)),
            "command" => {
                let command = command.context("--agent command needs --agent-command COMMAND")?;
                Ok(Self::External(CliKind::Command(command.to_owned())))
            }
            _ => bail!(
                "unknown agent `{name}`{}; the choices are {}",
                text::did_you_mean(name, NAMES),
                NAMES.join(", ")
            ),
        }
    }

    /// Who asks `model` a question: this agent where it can, so that one login serves for everything.
    pub fn for_asking(&self, model: &ModelId) -> Self {
        match self {
            Self::External(kind) if kind.serves(model) => self.clone(),
            _ => Self::Builtin,
        }
    }

    /// Checks the key or the login, and spends nothing. `sandbox` is the built-in agent's shell.
    pub fn open(
        &self,
        model: &ModelId,
        options: &CallOptions,
        wallet: &Rc<Wallet>,
        policy: SandboxPolicy,
        sandbox: Option<Sandbox>,
    ) -> Result<Rc<dyn Agent>> {
        if let Self::External(kind) = self {
            return external::open(kind, model, options, Rc::clone(wallet), policy);
        }
        let client = ModelClient::open(model, options, Rc::clone(wallet))?;
        let max_tokens = options.max_tokens;
        if !client.has_tools() {
            return Ok(Rc::new(RoutingAgent { client, max_tokens }));
        }
        Ok(Rc::new(BuiltinAgent {
            client,
            max_tokens,
            sandbox,
            timeout: options.timeout.min(COMMAND_TIME),
            list_budget: list_budget(model),
        }))
    }

    /// All that decides how this agent answers on `model`, for cache keys. It needs no key.
    pub fn identity(&self, model: &ModelId, options: &CallOptions) -> String {
        let who = match self {
            Self::Builtin => format!("builtin on {}", model.identity(options)),
            Self::External(kind) => external::identity(kind, model, options),
        };
        // A budget gives a CLI our limit too, but must not make a run pay again for what it has.
        let has_our_limit = options.max_tokens_given || matches!(self, Self::Builtin);
        let limit = if has_our_limit {
            Some(options.max_tokens)
        } else {
            None
        };
        format!("revision {REVISION}, {who}, {limit:?} tokens")
    }

    /// What its own sandbox forbids a command beyond what ours does, each as the end of "it cannot".
    pub fn forbidden(&self, policy: SandboxPolicy) -> &'static [&'static str] {
        const GIT: &str = "write in .git, so it cannot commit";
        match self {
            Self::External(CliKind::Codex) if !policy.has_network() => {
                &[GIT, "open any network socket, even on localhost"]
            }
            Self::External(CliKind::Codex) if !policy.no_sandbox => &[GIT],
            _ => &[],
        }
    }

    /// The CLIs that are on `PATH`.
    pub fn installed() -> Vec<Self> {
        let mut installed = Vec::new();
        for (program, kind) in [("claude", CliKind::ClaudeCode), ("codex", CliKind::Codex)] {
            if which::which(program).is_ok() {
                installed.push(Self::External(kind));
            }
        }
        installed
    }

    /// Whether its calls to `model` go to a subscription, and so are not paid for by the token.
    pub fn uses_subscription(&self, model: &ModelId, options: &CallOptions) -> bool {
        match self {
            Self::Builtin => false,
            Self::External(kind) => kind.serves(model) && kind.uses_subscription(model, options),
        }
    }

    pub fn has_tools(&self, model: &ModelId) -> bool {
        matches!(self, Self::External(_)) || model.has_tools()
    }

    /// About how many bytes of its own every call carries.
    pub fn prompt_bytes(&self) -> usize {
        match self {
            Self::Builtin => builtin::fixed_bytes(),
            Self::External(kind) => kind.traits().prompt_tokens as usize * BYTES_PER_TOKEN,
        }
    }

    /// The dollars that must be left for it to begin on a request of this size.
    pub fn reservation(&self, price: Price, request_bytes: usize, max_tokens: u32) -> f64 {
        match self {
            Self::Builtin => price.worst_case(request_bytes, max_tokens),
            Self::External(kind) => {
                let prompt_tokens =
                    kind.traits().prompt_tokens + (request_bytes / BYTES_PER_TOKEN) as u64;
                external::first_reservation(price, prompt_tokens, max_tokens)
            }
        }
    }

    /// What a budget depends on that skillsift cannot enforce.
    pub fn budget_caveat(&self) -> Option<&'static str> {
        match self {
            Self::Builtin | Self::External(CliKind::ClaudeCode) => None,
            Self::External(CliKind::Codex) => Some(
                "Codex has no limit on a reply's length. The budget allows for replies of up to --max-tokens.",
            ),
            Self::External(CliKind::Command(_)) => Some(
                "The budget holds only as far as the command reports each call as it makes it.",
            ),
        }
    }
}
