//! Where a local model's files are, or will be once downloaded.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::catalog::{self, CONFIG, MODELS, Pinned, TOKENIZER, WEIGHTS};
use crate::text::{self, shown};

#[derive(Clone)]
pub struct Source {
    pub dir: PathBuf,
    /// `None` for a user's own folder, which is only ever read.
    pub pinned: Option<&'static Pinned>,
}

impl Source {
    pub fn find(id: &str, private_dir: &Path) -> Result<Self> {
        if let Some(pinned) = catalog::find(id) {
            let chosen = std::env::var_os("SKILLSIFT_MODELS").filter(|dir| !dir.is_empty());
            let store = chosen.map_or_else(|| private_dir.join("models"), PathBuf::from);
            return Ok(Self { dir: store.join(pinned.name), pinned: Some(pinned) });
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
        if let Some(missing) = [CONFIG, TOKENIZER, WEIGHTS].into_iter().find(|name| !dir.join(name).is_file()) {
            bail!("{} has no {missing}\na model's folder needs {CONFIG}, {TOKENIZER} and {WEIGHTS}", shown(&dir));
        }
        Ok(Self { dir, pinned: None })
    }
}

/// Changes when the model's files do, so that other weights' trials are not reused.
pub fn identity(id: &str) -> String {
    if let Some(pinned) = catalog::find(id) {
        return pinned.commit.to_owned();
    }
    let stamps = [CONFIG, TOKENIZER, WEIGHTS].map(|name| {
        let metadata = std::fs::metadata(folder(id).join(name)).ok()?;
        Some((metadata.len(), metadata.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?))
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
