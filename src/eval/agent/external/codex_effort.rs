//! The reasoning effort that Codex gives a model unless it is told another.
//!
//! At OpenAI's own address Codex downloads a catalogue of models, so one version can change its default from one day
//! to the next. Trials are told the effort outright, and it is part of their cache key.

use std::time::Duration;

use serde::Deserialize;

use super::CliProgram;
use crate::base::config::AgentHomes;
use crate::base::text::{self, SizeLimit};
use crate::model::{CallOptions, ModelId};

const CATALOGUE_LIMIT: SizeLimit = SizeLimit {
    what: "Codex's catalogue of models",
    mebibytes: 32,
};

#[derive(Deserialize)]
struct Catalogue {
    models: Vec<ListedModel>,
}

#[derive(Deserialize)]
struct ListedModel {
    slug: String,
    default_reasoning_level: Option<String>,
}

/// The options with that effort filled in. At any other address the version settles it, so nothing is.
pub fn pinned(program: &CliProgram, model: &ModelId, options: &CallOptions) -> CallOptions {
    let url = crate::model::url(model, options);
    let is_at_openai = url.is_ok_and(|url| url.host_str() == Some("api.openai.com"));
    let mut options = options.clone();
    if is_at_openai && options.effort.is_none() {
        options.effort = default_effort(program, &model.id, options.timeout);
    }
    options
}

/// By the catalogue that the user's own Codex last downloaded, or else by the one that it came with.
fn default_effort(program: &CliProgram, model: &str, limit: Duration) -> Option<String> {
    let effort_in = |json: String| {
        let catalogue: Catalogue = serde_json::from_str(&json).ok()?;
        let mut models = catalogue.models.into_iter();
        models.find(|it| it.slug == model)?.default_reasoning_level
    };
    let bundled = || program.ask(&["debug", "models", "--bundled"], limit).ok();
    downloaded()
        .and_then(effort_in)
        .or_else(|| effort_in(bundled()?))
}

fn downloaded() -> Option<String> {
    let file = AgentHomes::find().codex?.join("models_cache.json");
    text::read(&file, CATALOGUE_LIMIT).ok()
}
