//! The text of Word, Excel, PowerPoint and PDF files, within limits.

mod office;
mod pdf;
mod workbook;

use std::fmt::Display;

use serde::{Deserialize, Serialize};

/// The most text that one document may give.
const MOST_TEXT: usize = 8 << 20;
/// The most that is quoted of a parser's complaint.
const QUOTED_CHARS: usize = 200;

pub struct DocumentText {
    pub text: String,
    /// Some formula has no stored result, so a person who opens the file sees more than `text`.
    pub lacks_results: bool,
}

impl DocumentText {
    fn whole(text: String) -> Self {
        Self {
            text,
            lacks_results: false,
        }
    }
}

/// Why a file gave no text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileFault {
    /// It is not the document that its name promises, which is its author's doing.
    Broken(String),
    /// It may be sound, but it is over a limit or beyond the parser.
    Unread(String),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DocumentKind {
    Docx,
    Xlsx,
    Pptx,
    Pdf,
}

impl DocumentKind {
    pub fn of(name: &str) -> Option<Self> {
        match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "docx" => Some(Self::Docx),
            "xlsx" => Some(Self::Xlsx),
            "pptx" => Some(Self::Pptx),
            "pdf" => Some(Self::Pdf),
            _ => None,
        }
    }

    pub fn text(self, bytes: &[u8]) -> Result<DocumentText, FileFault> {
        let parse = || match self {
            Self::Docx => office::word(bytes).map(DocumentText::whole),
            Self::Xlsx => workbook::text(bytes),
            Self::Pptx => office::slides(bytes).map(DocumentText::whole),
            Self::Pdf => pdf::text(bytes).map(DocumentText::whole),
        };
        let Ok(parsed) = std::panic::catch_unwind(parse) else {
            return Err(FileFault::Unread("the parser gave up on it".to_owned()));
        };
        match parsed {
            Err(FileFault::Broken(why)) => Err(FileFault::Broken(format!(
                "it is not a valid {}: {why}",
                self.noun()
            ))),
            other => other,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Docx => "Word document",
            Self::Xlsx => "Excel workbook",
            Self::Pptx => "PowerPoint deck",
            Self::Pdf => "PDF",
        }
    }
}

fn broken(why: impl Display) -> FileFault {
    FileFault::Broken(super::clip(
        &super::one_line(&why.to_string()),
        QUOTED_CHARS,
    ))
}

fn over_limit(bytes: usize, what: &str) -> FileFault {
    FileFault::Unread(format!(
        "it is over the limit of {} MiB {what}",
        bytes >> 20
    ))
}

/// Checked as text grows, since many cells or pages can repeat one long string.
fn check_length(text: &str) -> Result<(), FileFault> {
    if text.len() > MOST_TEXT {
        Err(over_limit(MOST_TEXT, "of text"))
    } else {
        Ok(())
    }
}
