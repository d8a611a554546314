//! Finds a local model's files and loads them.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::catalog::{self, CONFIG, MODELS, PinnedModel, TOKENIZER, WEIGHTS};
use super::chat::ChatTemplate;
use super::config::LlamaConfig;
use super::download;
use super::llama::Llama;
use super::weights::Weights;
use crate::base::text::terminal::note;
use crate::base::text::{self, SizeLimit, shown};

/// The number is the file's format: another version of skillsift uses another name.
const ROUNDED: &str = "rounded-1.gguf";

#[derive(Clone)]
pub struct WeightsSource {
    dir: PathBuf,
    /// `None` for a user's own folder, which is only ever read.
    pinned: Option<&'static PinnedModel>,
}

impl WeightsSource {
    pub fn find(id: &str, private_dir: &Path) -> Result<Self> {
        if let Some(pinned) = catalog::find(id) {
            let chosen = std::env::var_os("SKILLSIFT_MODELS").filter(|dir| !dir.is_empty());
            let store = chosen.map_or_else(|| private_dir.join("models"), PathBuf::from);
            return Ok(Self {
                dir: store.join(pinned.name),
                pinned: Some(pinned),
            });
        }
        let dir = folder(id);
        if !dir.is_dir() {
            let names = MODELS.each_ref().map(|model| model.name);
            bail!(
                "`{id}` is neither a local model nor a folder{}\nuse local/{}, or local/FOLDER",
                text::did_you_mean(id, names),
                names.join(", local/")
            );
        }
        if let Some(missing) = [CONFIG, TOKENIZER, WEIGHTS]
            .into_iter()
            .find(|name| !dir.join(name).is_file())
        {
            bail!(
                "{} has no {missing}\na model's folder needs {CONFIG}, {TOKENIZER} and {WEIGHTS}",
                shown(&dir)
            );
        }
        Ok(Self { dir, pinned: None })
    }

    pub fn load(&self) -> Result<(ChatTemplate, Llama)> {
        if let Some(pinned) = self.pinned {
            download::fetch(pinned, &self.dir)?;
        }
        let path = self.dir.join(CONFIG);
        let config = LlamaConfig::parse(&text::read(&path, SizeLimit::SETTINGS)?)
            .with_context(|| format!("{} is not for a model like SmolLM2", shown(&path)))?;
        let chat = ChatTemplate::load(&self.dir.join(TOKENIZER))?;
        let path = self.dir.join(WEIGHTS);
        Ok((
            chat,
            self.network(config, &path)
                .with_context(|| format!("cannot load {}", shown(&path)))?,
        ))
    }

    /// Rounding a large model is slow, so the result is kept beside a downloaded one. That only
    /// saves time: a copy that cannot be read or written is no failure.
    fn network(&self, config: LlamaConfig, path: &Path) -> Result<Llama> {
        let weights = Weights::open(path, config.is_large())?;
        let kept = self.pinned.map(|_| self.dir.join(ROUNDED));
        if !config.is_large()
            || kept
                .as_ref()
                .is_some_and(|kept| weights.restore_rounded(kept).is_ok())
        {
            return Ok(Llama::load(config, &weights)?);
        }
        note("Rounding the model's weights to 4 bits, which can take a minute");
        let network = Llama::load(config, &weights)?;
        if let Some(kept) = kept
            && let Err(error) =
                download::lock(&self.dir).and_then(|_lock| weights.save_rounded(&kept))
        {
            note(&format!(
                "Cannot keep {}, so the next run will round again: {error}",
                shown(&kept)
            ));
        }
        Ok(network)
    }
}

/// Changes when the model's files do, so that other weights' trials are not reused.
pub fn identity(id: &str) -> String {
    if let Some(pinned) = catalog::find(id) {
        return pinned.commit.to_owned();
    }
    let stamps = [CONFIG, TOKENIZER, WEIGHTS].map(|name| {
        let metadata = std::fs::metadata(folder(id).join(name)).ok()?;
        Some((
            metadata.len(),
            metadata
                .modified()
                .ok()?
                .duration_since(std::time::UNIX_EPOCH)
                .ok()?,
        ))
    });
    text::digest(format!("{stamps:?}"))
}

/// No shell expands the `~` in `local/~/models/x`.
fn folder(id: &str) -> PathBuf {
    match (id.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => PathBuf::from(id),
    }
}
