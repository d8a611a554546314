//! What a person is shown and asked before the first paid call, and told after the last.

use std::io::{IsTerminal, Write};

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::base::config::Settings;
use crate::base::text::count;
use crate::cli::common::ConfinementFlags;
use crate::cli::out;
use crate::eval::ModelSettings;
use crate::eval::ask::{Asker, Prompt};
use crate::eval::estimate::{AmountRange, CostEstimate, Estimator};
use crate::model::{ModelId, dollars};
use crate::report::estimate::brief_in_calls;

#[derive(Serialize)]
struct EstimateJson {
    model: Option<String>,
    estimate: CostEstimate,
}

pub fn says_yes(question: &str) -> Result<bool> {
    write!(std::io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

impl ModelSettings {
    /// Succeeds once a person has agreed to spend. Show the estimate first.
    pub fn ask_to_spend(&self) -> Result<()> {
        let price = if self.price().is_some() {
            ""
        } else {
            "--price IN,OUT and "
        };
        let refusal = if self.is_on_subscription() {
            "this uses your subscription, and there is no terminal to ask on: add --yes".to_owned()
        } else {
            format!(
                "this spends money, and there is no terminal to ask on: add {price}--budget USD to cap it, or --yes"
            )
        };
        ensure!(
            std::io::stdin().is_terminal() && std::io::stderr().is_terminal(),
            refusal
        );
        let declined = match self.wallet.spent().calls {
            0 => "stopped; nothing was spent",
            _ => "stopped; nothing more was spent",
        };
        ensure!(says_yes("Go ahead?")?, declined);
        Ok(())
    }

    /// Shows what `prompts` would cost, and gets consent. A dry run prints its whole result here, and gives `None`.
    pub fn asker(&self, settings: &Settings, prompts: &[Prompt]) -> Result<Option<Asker>> {
        let mut agent = None;
        if !self.dry_run {
            let answerer = self.answerer(None)?;
            let policy = ConfinementFlags::default().policy(settings)?;
            agent = Some(answerer.open(&self.wallet, policy, None)?);
        }
        let estimator = Estimator::new(self);
        self.agree(
            settings,
            prompts.iter().map(|prompt| estimator.prompt(prompt)).sum(),
            prompts,
        )?;
        Ok(agent.map(Asker::new))
    }

    /// Shows the estimate of `work`, and gets consent unless this is a dry run.
    pub fn agree(&self, settings: &Settings, work: AmountRange, prompts: &[Prompt]) -> Result<()> {
        let estimate = work.figures(self.price().is_some(), 1.0);
        let mut text = format!("Estimate: {}.", brief_in_calls(&estimate));
        if self.price().is_none()
            && let Some(model) = &self.model
        {
            text += &format!(" {}", model.unknown_price());
        }
        if self.dry_run && settings.json {
            out::json(&EstimateJson {
                model: self.model.as_ref().map(ModelId::to_string),
                estimate,
            })?;
        } else if self.dry_run {
            out::say(text);
        } else if estimate.high.spent.calls > 0 {
            let largest = prompts.iter().map(Prompt::bytes).max().unwrap_or(0);
            let must_ask = self.needs_consent([&self.answerer(None)?], largest)?;
            out::note(text);
            if let Some(caveat) = self.budget_caveat() {
                out::note(caveat);
            }
            if must_ask {
                self.ask_to_spend()?;
            }
        }
        Ok(())
    }

    /// Says on stderr what was spent, if anything was called.
    pub fn note_spent(&self) {
        let spent = self.wallet.spent();
        let unconfirmed = self.wallet.unconfirmed();
        if spent.calls > 0 {
            out::note(format!(
                "{} {}.",
                spent.paid(self.is_on_subscription()),
                count(spent.calls as usize, "call")
            ));
        }
        if unconfirmed > 0.0 {
            out::note(format!(
                "Calls that gave no bill may have cost up to {} more.",
                dollars(unconfirmed)
            ));
        }
    }
}
