//! Reads a file, within the size limit for its kind.

use std::io::Read;
use std::path::Path;

use super::{Diagnostic, decode};

/// The most that one kind of file may hold.
#[derive(Clone, Copy)]
pub struct SizeLimit {
    pub what: &'static str,
    pub mebibytes: u64,
}

impl SizeLimit {
    pub const MARKDOWN: Self = Self {
        what: "a Markdown file",
        mebibytes: 1,
    };
    pub const CASES: Self = Self {
        what: "a case file",
        mebibytes: 5,
    };
    pub const SETTINGS: Self = Self {
        what: "a settings file",
        mebibytes: 5,
    };
    pub const STORED: Self = Self {
        what: "a stored JSON file",
        mebibytes: 512,
    };
    pub const STORED_LINE: Self = Self {
        what: "a stored trial",
        mebibytes: 256,
    };
    pub const FOLDER: Self = Self {
        what: "a skill or fixture folder",
        mebibytes: 200,
    };

    pub fn bytes(self) -> u64 {
        self.mebibytes << 20
    }

    pub fn check(self, path: &Path, bytes: u64) -> Result<(), Diagnostic> {
        if bytes <= self.bytes() {
            return Ok(());
        }
        let message = format!("over the limit of {} MiB for {}", self.mebibytes, self.what);
        Err(Diagnostic::new(path, message).fix("split it, or move the bulk elsewhere"))
    }
}

/// The file's text, without a BOM and with `\n` line ends.
pub fn read(path: &Path, limit: SizeLimit) -> Result<String, Diagnostic> {
    decode(path, &read_bytes(path, limit)?)
}

pub fn read_bytes(path: &Path, limit: SizeLimit) -> Result<Vec<u8>, Diagnostic> {
    let failed = |error| Diagnostic::io(path, &error);
    // Opening a FIFO would wait for ever, so look first.
    let metadata = std::fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        return Err(Diagnostic::new(path, "not a regular file").fix("replace it with a text file"));
    }
    limit.check(path, metadata.len())?;
    let file = std::fs::File::open(path).map_err(failed)?;
    read_within(path, file, metadata.len(), limit)
}

pub(super) fn read_within(
    path: &Path,
    input: impl Read,
    expected: u64,
    limit: SizeLimit,
) -> Result<Vec<u8>, Diagnostic> {
    let mut bytes = Vec::with_capacity(expected as usize);
    input
        .take(limit.bytes() + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| Diagnostic::io(path, &error))?;
    limit.check(path, bytes.len() as u64)?;
    Ok(bytes)
}
