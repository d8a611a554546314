//! The models of one run. They share a budget and a judge, and each has its own address, key and price.

use anyhow::{Result, bail, ensure};

use super::model_settings::{ModelRole, ModelSettings};
use crate::model::{CallOptions, ModelId, Provider};

pub struct Lineup {
    /// The first drafts the cases.
    pub models: Vec<ModelSettings>,
    /// Absent when no model is named, as a dry run allows.
    pub judge: Option<ModelRole>,
}

impl Lineup {
    /// `written` has the flags as they were given, and the first of `models`. Without a `judge`, that one judges.
    pub fn new(
        written: ModelSettings,
        models: &[ModelId],
        judge: Option<&ModelId>,
    ) -> Result<Self> {
        if models.len() > 1 {
            return Self::of_several(&written, models, judge.unwrap_or(&models[0]));
        }
        let judge = match written.model {
            Some(_) => Some(written.answerer(judge)?),
            None => None,
        };
        Ok(Self {
            models: vec![written],
            judge,
        })
    }

    fn of_several(written: &ModelSettings, models: &[ModelId], judge: &ModelId) -> Result<Self> {
        for (at, model) in models.iter().enumerate() {
            ensure!(
                !models[..at].contains(model),
                "{model} is named twice\n fix: name each model once"
            );
        }
        let addressed = addressed(&written.options, models, judge)?;
        let priced = priced(&written.options, models)?;
        let settings_of = |model: &ModelId| {
            let mut options = written.options.clone();
            if !addressed.contains(&model.provider) {
                options.base_url = None;
            }
            if !priced.contains(&model) {
                options.price = None;
            }
            if !models.contains(model) {
                options.temperature = None;
                options.effort = None;
            }
            ModelSettings {
                model: Some(model.clone()),
                agent: written.agent.clone(),
                options,
                wallet: written.wallet.another_account(),
                workspace: written.workspace.clone(),
                dry_run: written.dry_run,
                yes: written.yes,
            }
        };
        Ok(Self {
            models: models.iter().map(settings_of).collect(),
            judge: Some(settings_of(judge).answerer(None)?),
        })
    }
}

/// The providers that `--base-url` is for. A key goes to its address, so a doubt is an error.
fn addressed(options: &CallOptions, models: &[ModelId], judge: &ModelId) -> Result<Vec<Provider>> {
    let mut remote = Vec::from_iter(models.iter().map(|model| model.provider));
    remote.retain(|provider| *provider != Provider::Local);
    remote.dedup();
    let has_compat = remote.contains(&Provider::Compat) || judge.provider == Provider::Compat;
    if remote.len() > 1 {
        ensure!(
            has_compat || options.base_url.is_none(),
            "--base-url does not say which provider it is for\n fix: give each its own variable, such as \
             ANTHROPIC_BASE_URL, OPENAI_BASE_URL or OLLAMA_HOST"
        );
        remote.clear();
    }
    // It has no other address.
    remote.push(Provider::Compat);
    Ok(remote)
}

/// The models that `--price` is for: those that have no other, if they are of one provider.
fn priced<'a>(options: &CallOptions, models: &'a [ModelId]) -> Result<Vec<&'a ModelId>> {
    if options.price.is_none() {
        return Ok(Vec::new());
    }
    let listed = CallOptions {
        price: None,
        ..options.clone()
    };
    let is_unpriced = |model: &&ModelId| listed.price_of(model).is_none();
    let unpriced = Vec::from_iter(models.iter().filter(is_unpriced));
    match unpriced.first() {
        Some(first) if unpriced.iter().all(|it| it.provider == first.provider) => Ok(unpriced),
        _ => bail!(
            "--price does not say which model it is for\n fix: give each its price with --price-file"
        ),
    }
}
