//! The flags of every command that calls a model, and the question before it spends.

mod consent;

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::record::TrialError;
use crate::eval::Lineup;
use crate::eval::agent::AgentKind;
use crate::model::{CallOptions, ModelId, Price, PriceFile, Wallet};

pub use crate::eval::ModelSettings;
use crate::eval::ask::interruption;
pub use consent::says_yes;

const DEFAULT_TIMEOUT_SECONDS: f64 = 600.0;
const DEFAULT_MAX_TOKENS: u32 = 16_000;
/// About three years. A longer wait is cut to this, so that adding it to a time cannot overflow.
const MOST_SECONDS: f64 = 1e8;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Model and money")]
pub struct ModelFlags {
    /// The model, such as anthropic/claude-opus-5-5. Providers: anthropic, openai, gemini, openrouter, ollama,
    /// compat, local. `run` takes several
    #[arg(long, value_name = "PROVIDER/ID")]
    model: Vec<String>,
    /// Who does the work: builtin, claude-code, codex or command [default: builtin]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The command line for `--agent command`
    #[arg(long, value_name = "COMMAND")]
    agent_command: Option<String>,
    /// The API's address, spelt as in its vendor's SDK
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Dollars per million tokens; cache read and write prices may follow
    #[arg(long, value_name = "IN,OUT")]
    price: Option<Price>,
    /// A price list in LiteLLM's format
    #[arg(long, value_name = "FILE")]
    price_file: Option<PathBuf>,
    /// Spend at most this, without asking. An agent CLI can pass it by one unusually large call
    #[arg(long, value_name = "USD")]
    budget: Option<Dollars>,
    /// Spend without asking
    #[arg(long, short)]
    yes: bool,
    /// Show what it would cost, and call no model
    #[arg(long)]
    pub dry_run: bool,
    /// How long one call may take [default: 600]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<f64>,
    /// How long to wait for a server that keeps failing [default: 300, or 15 until a call has succeeded]
    #[arg(long, value_name = "SECONDS")]
    patience: Option<f64>,
    /// The most that a model may write in one call [default: 16000; without --budget, an agent CLI's own]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
    /// The sampling temperature; many current models refuse one
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// The reasoning effort, as the vendor names it, such as low or high
    #[arg(long, value_name = "LEVEL")]
    effort: Option<String>,
}

impl ModelFlags {
    /// Whether the command line itself asks for a model, as opposed to a settings file naming one.
    pub fn is_asked_for(&self) -> bool {
        !self.model.is_empty()
            || self.agent.is_some()
            || self.agent_command.is_some()
            || self.dry_run
    }

    /// Log text goes only to a model that the command line names. A dry run sends nothing.
    pub fn may_see_logs(&self) -> bool {
        !self.model.is_empty() || self.dry_run
    }

    /// As `resolve`, for a command that has nothing to ask without log text.
    pub fn resolve_for_logs(&self, settings: &Settings) -> Result<ModelSettings> {
        ensure!(
            self.may_see_logs(),
            "your logs go to a model only if the command line names it\n fix: add --model PROVIDER/ID"
        );
        self.resolve(settings)
    }

    /// For a command that calls one model. Of a list in the settings, that is the first.
    pub fn resolve(&self, settings: &Settings) -> Result<ModelSettings> {
        ensure!(
            self.model.len() <= 1,
            "only `run` takes several models\n fix: give --model once"
        );
        let first = self.models(settings)?.into_iter().next();
        self.resolve_for(first, settings)
    }

    pub fn lineup(&self, judge: Option<&ModelId>, settings: &Settings) -> Result<Lineup> {
        let models = self.models(settings)?;
        let written = self.resolve_for(models.first().cloned(), settings)?;
        Lineup::new(written, &models, judge)
    }

    fn models(&self, settings: &Settings) -> Result<Vec<ModelId>> {
        let flags = self.model.iter().map(|text| text.parse());
        settings.values.model.all_as(flags.collect::<Result<_>>()?)
    }

    fn resolve_for(&self, model: Option<ModelId>, settings: &Settings) -> Result<ModelSettings> {
        let price_file = settings.values.price_file.path(self.price_file.as_ref())?;
        let seconds = settings
            .values
            .timeout
            .get(self.timeout)?
            .unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        let patience = settings.values.patience.get(self.patience)?;

        let options = CallOptions {
            base_url: settings.values.base_url.get(self.base_url.clone())?,
            price: settings.values.price.get_as(self.price)?,
            price_file: price_file
                .as_deref()
                .map(PriceFile::read)
                .transpose()?
                .map(Rc::new),
            timeout: as_timeout(seconds)?,
            patience: patience.map(as_patience).transpose()?,
            max_tokens: settings
                .values
                .max_tokens
                .get(self.max_tokens)?
                .unwrap_or(DEFAULT_MAX_TOKENS),
            max_tokens_given: settings.values.max_tokens.get(self.max_tokens)?.is_some(),
            temperature: settings.values.temperature.get(self.temperature)?,
            effort: settings.values.effort.get(self.effort.clone())?,
            private_dir: settings.private.clone(),
        };
        ensure!(options.max_tokens > 0, "--max-tokens must be 1 or more");
        ensure!(
            options.temperature.is_none_or(|t| (0.0..=2.0).contains(&t)),
            "--temperature must be from 0 to 2"
        );
        let agent_command = settings
            .values
            .agent_command
            .get(self.agent_command.clone())?;
        let mut named = self.agent.clone();
        if named.is_none() && self.agent_command.is_some() {
            named = Some("command".to_owned());
        }
        let agent = settings.values.agent.get(named)?;
        let resolved = ModelSettings {
            model,
            agent: AgentKind::parse(
                agent.as_deref().unwrap_or("builtin"),
                agent_command.as_deref(),
            )?,
            options,
            wallet: Wallet::new(
                settings
                    .values
                    .budget
                    .get_as(self.budget)?
                    .map(|Dollars(usd)| usd),
            ),
            workspace: settings.workspace.clone(),
            dry_run: self.dry_run,
            yes: settings.values.yes.is_on(self.yes)?,
        };
        if !resolved.dry_run {
            resolved.model()?;
        }
        Ok(resolved)
    }
}

fn as_timeout(seconds: f64) -> Result<Duration> {
    ensure!(
        seconds > 0.0,
        "--timeout must be a number of seconds above 0"
    );
    Ok(Duration::from_secs_f64(seconds.min(MOST_SECONDS)))
}

fn as_patience(seconds: f64) -> Result<Duration> {
    ensure!(
        seconds >= 0.0,
        "--patience must be a number of seconds, 0 or more"
    );
    Ok(Duration::from_secs_f64(seconds.min(MOST_SECONDS)))
}

#[derive(Clone, Copy)]
struct Dollars(f64);

impl std::str::FromStr for Dollars {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let usd = text.trim().trim_start_matches('$').parse::<f64>().ok();
        usd.filter(|usd| usd.is_finite() && *usd >= 0.0)
            .map(Self)
            .ok_or("expected dollars, such as 5 or 0.50")
    }
}

/// Warns of each skill whose question got no answer. If none got one, that is the command's error.
pub fn failures<'a, T: 'a>(
    answers: impl Iterator<Item = (&'a str, &'a Result<T, TrialError>)>,
) -> Result<Exit> {
    let mut any_answered = false;
    let mut failures: Vec<(&TrialError, Vec<&str>)> = Vec::new();
    for (skill, answer) in answers {
        let Err(failure) = answer else {
            any_answered = true;
            continue;
        };
        match failures.iter_mut().find(|(known, _)| *known == failure) {
            Some((_, skills)) => skills.push(skill),
            None => failures.push((failure, vec![skill])),
        }
    }
    let exit = if failures.is_empty() {
        Exit::Done
    } else {
        Exit::CutShort
    };
    let last = if any_answered { None } else { failures.pop() };
    for (failure, skills) in &failures {
        out::warn(format!("{}: {failure}", skills.join(", ")));
    }
    match last {
        Some((failure @ TrialError::Stop(_), _)) => Err(failure.clone().into()),
        Some((failure, skills)) => {
            Err(anyhow::Error::from(failure.clone()).context(skills.join(", ")))
        }
        None => Ok(exit),
    }
}

/// Runs `work` to its end on this thread.
pub fn block_on<T>(work: impl Future<Output = T>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let done = tokio::task::LocalSet::new().block_on(&runtime, work);
    // A name lookup that hangs must not keep the process alive.
    runtime.shutdown_background();
    Ok(done)
}

/// Like [`block_on`], but Ctrl-C drops `work`, which ends its children and removes its temp dirs.
pub fn until_interrupted<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    block_on(async {
        tokio::select! {
            biased;
            () = interruption() => Err(TrialError::Error("interrupted".to_owned()).into()),
            done = work => done,
        }
    })?
}
