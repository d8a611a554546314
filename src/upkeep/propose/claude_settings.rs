//! Edits one of Claude Code's settings files, keeping all else in it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::upkeep::change::{Proposal, laid_out_like};

pub struct ClaudeSettingsFile {
    pub json: Value,
    as_read: Value,
    source: String,
    root: PathBuf,
    name: PathBuf,
}

impl ClaudeSettingsFile {
    /// The file need not exist. A link that leads out of `root` is refused when it is written.
    pub fn read(root: &Path, name: impl AsRef<Path>) -> Result<Self> {
        let file = root.join(&name);
        let source = if file.exists() {
            text::read(&file, SizeLimit::SETTINGS)?
        } else {
            String::new()
        };
        let is_blank = source.trim().is_empty();
        let written = if is_blank { "{}" } else { &source };
        let json: Value = serde_json::from_str(written).map_err(|error| {
            Diagnostic::new(&file, format!("broken JSON: {error}"))
                .at(error.line(), error.column())
                .fix("correct it first; comments and trailing commas are not allowed")
        })?;
        Ok(Self {
            as_read: json.clone(),
            json,
            source,
            root: root.to_owned(),
            name: name.as_ref().to_owned(),
        })
    }

    /// Adds a step if anything changed. It keeps the file's own indent, so that the diff shows just that.
    pub fn write(&self, proposal: &mut Proposal) -> Result<()> {
        if self.json == self.as_read {
            return Ok(());
        }
        proposal.write(
            &self.root,
            &self.name,
            laid_out_like(&self.source, &self.json)?,
        )
    }
}
