//! The model that a command calls, and what must be true and agreed before the first paid call.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};

use super::agent::{Agent, AgentKind};
use crate::base::sandbox::{Sandbox, SandboxPolicy};
use crate::model::{CallOptions, MissingKey, ModelId, Price, Wallet, dollars};

/// The flags about the model and money, with the environment and the settings files applied.
pub struct ModelSettings {
    /// Absent only in a dry run.
    pub model: Option<ModelId>,
    pub agent: AgentKind,
    pub options: CallOptions,
    pub wallet: Rc<Wallet>,
    /// Tells this library's earlier runs from those of others.
    pub workspace: PathBuf,
    pub dry_run: bool,
    pub yes: bool,
}

/// A model, and the agent through which it is reached.
#[derive(Clone)]
pub struct ModelRole {
    pub agent: AgentKind,
    pub model: ModelId,
    pub options: CallOptions,
}

impl ModelSettings {
    pub fn model(&self) -> Result<&ModelId> {
        self.model.as_ref().with_context(|| {
            format!(
                "name a model with --model; there is no default\n{}",
                ModelId::CHOICES
            )
        })
    }

    /// `None` where it is unknown.
    pub fn price(&self) -> Option<Price> {
        self.model
            .as_ref()
            .map_or(self.options.price, |model| self.options.price_of(model))
    }

    /// Whether a subscription pays, so that dollars mean nothing.
    pub fn is_on_subscription(&self) -> bool {
        self.model
            .as_ref()
            .is_some_and(|model| self.agent.uses_subscription(model, &self.options))
    }

    /// Who does trials.
    pub fn worker(&self) -> Result<ModelRole> {
        Ok(ModelRole {
            agent: self.agent.clone(),
            model: self.model()?.clone(),
            options: self.options.clone(),
        })
    }

    /// Who answers prompts: `other`, or else the model that was named.
    pub fn answerer(&self, other: Option<&ModelId>) -> Result<ModelRole> {
        let named = self.model()?;
        let model = other.unwrap_or(named).clone();
        Ok(ModelRole {
            agent: self.agent.for_asking(&model),
            options: self.options.for_second(named, &model),
            model,
        })
    }

    /// What the budget depends on with this agent, if there is a budget.
    pub fn budget_caveat(&self) -> Option<&'static str> {
        self.wallet.budget()?;
        self.agent.budget_caveat()
    }

    /// Refuses a budget that does not cover a call of `request_bytes` by each role. Otherwise says whether a person
    /// has yet to agree to the spending.
    pub fn needs_consent<'a>(
        &self,
        roles: impl IntoIterator<Item = &'a ModelRole>,
        request_bytes: usize,
    ) -> Result<bool> {
        let mut roles = roles.into_iter();
        let Some(budget) = self.wallet.budget() else {
            return Ok(!self.yes && !roles.all(|role| role.model.is_free()));
        };
        for role in roles {
            role.fits(budget, request_bytes)?;
        }
        Ok(false)
    }
}

impl ModelRole {
    /// Checks the key or the login, and spends nothing. `shell` is the built-in agent's.
    pub fn open(
        &self,
        wallet: &Rc<Wallet>,
        policy: SandboxPolicy,
        shell: Option<Sandbox>,
    ) -> Result<Rc<dyn Agent>> {
        self.agent
            .open(&self.model, &self.options, wallet, policy, shell)
            .map_err(|error| self.with_subscription_hint(error))
    }

    /// Adds to a missing key's error that an installed agent CLI could do without one.
    fn with_subscription_hint(&self, error: anyhow::Error) -> anyhow::Error {
        if !error.is::<MissingKey>() {
            return error;
        }
        let serves =
            |cli: &AgentKind| matches!(cli.for_asking(&self.model), AgentKind::External(_));
        match AgentKind::installed().into_iter().find(serves) {
            Some(cli) => anyhow!("{error}\nTo use your subscription instead, add --agent {cli}"),
            None => error,
        }
    }

    pub fn price(&self) -> Option<Price> {
        self.options.price_of(&self.model)
    }

    /// All that decides how it answers, for cache keys.
    pub fn identity(&self) -> String {
        self.agent.identity(&self.model, &self.options)
    }

    fn fits(&self, budget: f64, request_bytes: usize) -> Result<()> {
        let Self { model, options, .. } = self;
        let price = options.price_for_budget(model)?;
        let needed = self
            .agent
            .reservation(price, request_bytes, options.max_tokens);
        // Rounded up, so that the amount named is enough.
        let step = if needed < 0.1 { 1e4 } else { 1e2 };
        let calls = match self.agent {
            AgentKind::Builtin => "one call",
            AgentKind::External(_) => "the two calls that are set aside for an agent CLI's trial",
        };
        ensure!(
            needed <= budget,
            "a budget of {} does not cover {calls}, which may cost {} if {model} writes all {} tokens; \
             raise --budget to that, or lower --max-tokens",
            dollars(budget),
            dollars((needed * step).ceil() / step),
            options.max_tokens
        );
        Ok(())
    }
}
