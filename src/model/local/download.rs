//! Downloads a pinned model once. A file gets its own name only after its checksum has matched.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use reqwest::{Client, StatusCode, header::RANGE};
use sha2::{Digest, Sha256};

use super::catalog::{PinnedFile, PinnedModel};
use crate::base::state;
use crate::base::text::shown;
use crate::base::text::terminal::{BARS, note};
use crate::model::http;

const HUB: &str = "https://huggingface.co";
const SILENCE: Duration = Duration::from_secs(120);
/// Tries in a row that may bring nothing new.
const TRIES: u32 = 3;

pub fn fetch(model: &PinnedModel, dir: &Path) -> Result<()> {
    let missing = || -> Vec<&PinnedFile> {
        model
            .files
            .iter()
            .filter(|file| size(&dir.join(file.name)) != file.size)
            .collect()
    };
    // Looking before locking lets a finished store be read-only.
    if missing().is_empty() {
        return Ok(());
    }
    let total = missing().iter().map(|file| file.size).sum();
    note(&format!(
        "Downloading {} ({}), once, to {}",
        model.name,
        DecimalBytes(total),
        shown(dir)
    ));
    let _lock = lock(dir)?;

    let hub = std::env::var("HF_ENDPOINT")
        .ok()
        .filter(|hub| !hub.is_empty())
        .unwrap_or_else(|| HUB.to_owned());
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let client = http::builder()
        .connect_timeout(SILENCE)
        .read_timeout(SILENCE)
        .build()?;
    // Another process may have fetched some while we waited for the lock.
    for file in missing() {
        let url = format!(
            "{}/{}/resolve/{}/{}",
            hub.trim_end_matches('/'),
            model.repository,
            model.commit,
            file.name
        );
        let style = ProgressStyle::with_template(
            "{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes} {eta}",
        )?;
        let bar = BARS.add(
            ProgressBar::new(file.size)
                .with_style(style)
                .with_message(file.name),
        );
        let result = runtime.block_on(
            Download {
                client: &client,
                url,
                file,
                bar: &bar,
            }
            .save(dir),
        );
        bar.finish_and_clear();
        if let Err(error) = result {
            bail!(
                "cannot download {} of {}: {error:#}\nrun the command again to resume, or set HF_ENDPOINT to a mirror",
                file.name,
                model.name
            );
        }
    }
    Ok(())
}

/// Held by whoever writes in a model's folder.
pub fn lock(dir: &Path) -> Result<fs::File> {
    state::lock(&state::private_dir(dir.to_owned())?.join("lock"))
}

struct Download<'a> {
    client: &'a Client,
    url: String,
    file: &'a PinnedFile,
    bar: &'a ProgressBar,
}

impl Download<'_> {
    async fn save(&self, dir: &Path) -> Result<()> {
        let part = dir.join(format!("{}.part", self.file.name));
        let mut furthest = size(&part);
        let mut fruitless = 0;
        while size(&part) < self.file.size
            && let Err(error) = self.extend(&part).await
        {
            fruitless = if size(&part) > furthest {
                0
            } else {
                fruitless + 1
            };
            furthest = furthest.max(size(&part));
            if fruitless == TRIES {
                return Err(error);
            }
            tokio::time::sleep(Duration::from_millis(500) * fruitless).await;
        }
        if sha256(&part)? != self.file.sha256 {
            fs::remove_file(&part)?;
            bail!("what arrived does not match its SHA-256 checksum, and was discarded");
        }
        fs::rename(&part, dir.join(self.file.name))
            .with_context(|| format!("cannot rename {}", shown(&part)))
    }

    /// Appends to `part` until it is as long as the file should be.
    async fn extend(&self, part: &Path) -> Result<()> {
        let unwritable = || format!("cannot write {}", shown(part));
        let mut have = size(part);
        let mut request = self.client.get(&self.url);
        if have > 0 {
            request = request.header(RANGE, format!("bytes={have}-"));
        }
        let mut response = request.send().await?.error_for_status()?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            have = 0;
            fs::File::create(part).with_context(unwritable)?;
        }
        let mut out = fs::File::options()
            .create(true)
            .append(true)
            .open(part)
            .with_context(unwritable)?;
        self.bar.set_position(have);
        self.bar.reset_eta();
        while have < self.file.size
            && let Some(chunk) = response.chunk().await?
        {
            out.write_all(&chunk).with_context(unwritable)?;
            have += chunk.len() as u64;
            self.bar.set_position(have);
        }
        if have < self.file.size {
            // A reply that ends cleanly and short, such as a proxy's error page, is no start to resume.
            drop(out);
            fs::remove_file(part)?;
            bail!("the server sent {have} bytes, not {}", self.file.size);
        }
        Ok(())
    }
}

fn size(path: &Path) -> u64 {
    fs::metadata(path).map_or(0, |metadata| metadata.len())
}

/// Also flushes the file, so that what was checked is what survives a power cut.
fn sha256(path: &Path) -> Result<String> {
    let mut file = fs::File::options().read(true).write(true).open(path)?;
    file.sync_data()?;
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 20];
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hasher
        .finalize()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}
