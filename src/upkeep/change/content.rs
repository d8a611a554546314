//! A file's exact bytes, and new text saved the way its author saved the old.

use std::path::Path;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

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
        Ok(Self([style.bom, &style.encode(text)].concat()))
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
