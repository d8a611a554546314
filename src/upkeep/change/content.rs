//! A file's exact bytes, and new text saved the way its author saved the old.

use std::path::Path;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::base::text::{self, Diagnostic, encoding::TextStyle};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "StoredBytes", try_from = "StoredBytes")]
pub struct FileBytes(pub Vec<u8>);

impl FileBytes {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn hash(&self) -> String {
        text::digest(&self.0)
    }

    /// `path` is only for the message.
    pub fn text(&self, path: &Path) -> Result<String, Diagnostic> {
        text::decode(path, &self.0)
    }

    /// `text` with the encoding, BOM and line ends of `old`, so that only what changed differs.
    pub fn like(old: Option<&Self>, path: &Path, text: &str) -> Result<Self> {
        let Some(old) = old else {
            return Ok(Self(text.into()));
        };
        // What is not text has no style to keep, and is not overwritten.
        old.text(path)?;
        let style = TextStyle::of(old.bytes());
        let new = [style.bom, &style.encode(text)].concat();
        Ok(match (str::from_utf8(old.bytes()), str::from_utf8(&new)) {
            (Ok(old), Ok(new)) if has_mixed_line_ends(old) => Self(with_ends_of(old, new).into()),
            _ => Self(new),
        })
    }

    /// `old`, byte for byte, with `lines` after its last line.
    pub fn appended(old: Option<&Self>, path: &Path, lines: &str) -> Result<Self> {
        let end = |text: &str| {
            if text.is_empty() || text.ends_with('\n') {
                ""
            } else {
                "\n"
            }
        };
        let Some(old) = old else {
            return Ok(Self(format!("{lines}{}", end(lines)).into()));
        };
        let start = old.text(path)?;
        let rest = format!("{}{lines}{}", end(&start), end(lines));
        let added = TextStyle::of(old.bytes()).encode(&rest);
        Ok(Self([old.bytes(), &added].concat()))
    }
}

fn has_mixed_line_ends(text: &str) -> bool {
    (1..text.matches('\n').count()).contains(&text.matches("\r\n").count())
}

/// `new`, in which each line that `old` has too ends as it does there.
fn with_ends_of(old: &str, new: &str) -> String {
    let old_lines = Vec::from_iter(old.split_inclusive('\n'));
    let mut lines = Vec::from_iter(new.split_inclusive('\n'));
    let old_plain = Vec::from_iter(old_lines.iter().map(|line| line.replace("\r\n", "\n")));
    let new_plain = Vec::from_iter(lines.iter().map(|line| line.replace("\r\n", "\n")));
    for change in capture_diff_slices(Algorithm::Myers, &old_plain, &new_plain) {
        if change.tag() == DiffTag::Equal {
            lines[change.new_range()].copy_from_slice(&old_lines[change.old_range()]);
        }
    }
    lines.concat()
}

/// Text is stored as text, so that a person can read a proposal's file.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredBytes {
    Text(String),
    Base64(String),
}

impl From<FileBytes> for StoredBytes {
    fn from(content: FileBytes) -> Self {
        match String::from_utf8(content.0) {
            Ok(text) => Self::Text(text),
            Err(not_text) => Self::Base64(BASE64_STANDARD.encode(not_text.as_bytes())),
        }
    }
}

impl TryFrom<StoredBytes> for FileBytes {
    type Error = base64::DecodeError;

    fn try_from(stored: StoredBytes) -> Result<Self, Self::Error> {
        match stored {
            StoredBytes::Text(text) => Ok(Self(text.into_bytes())),
            StoredBytes::Base64(coded) => BASE64_STANDARD.decode(coded).map(Self),
        }
    }
}
