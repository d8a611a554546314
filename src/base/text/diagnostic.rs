//! A fault in a user's file: what, where, and how to fix it.

use std::fmt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq)]
pub struct Diagnostic {
    pub path: PathBuf,
    /// Counted from 1.
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub message: String,
    pub fix: Option<Box<str>>,
}

impl Diagnostic {
    pub fn new(path: impl AsRef<Path>, message: impl Into<String>) -> Self {
        Self {
            path: path.as_ref().to_owned(),
            line: None,
            column: None,
            message: message.into(),
            fix: None,
        }
    }

    pub fn io(path: impl AsRef<Path>, error: &std::io::Error) -> Self {
        Self::new(path, format!("cannot be read: {error}"))
            .fix("check that it exists and that you may read it")
    }

    /// What could be read, and the faults of the rest.
    pub fn sift<T>(read: impl IntoIterator<Item = Result<T, Self>>) -> (Vec<T>, Vec<Self>) {
        let mut values = Vec::new();
        let mut faults = Vec::new();
        for item in read {
            match item {
                Ok(value) => values.push(value),
                Err(fault) => faults.push(fault),
            }
        }
        (values, faults)
    }

    pub fn line(self, line: usize) -> Self {
        Self {
            line: Some(line),
            ..self
        }
    }

    pub fn at(self, line: usize, column: usize) -> Self {
        Self {
            column: Some(column),
            ..self.line(line)
        }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self {
            fix: Some(fix.into().into()),
            ..self
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n --> {}", self.message, shown(&self.path))?;
        for number in self.line.iter().chain(&self.column) {
            write!(f, ":{number}")?;
        }
        if let Some(fix) = &self.fix {
            write!(f, "\n fix: {fix}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// A path as a person would type it: relative where it lies under the current folder.
pub fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    match path.strip_prefix(here) {
        Ok(rest) if rest.as_os_str().is_empty() => ".".to_owned(),
        Ok(rest) => rest.display().to_string(),
        Err(_) => path.display().to_string(),
    }
}
