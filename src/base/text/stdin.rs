//! Reads piped text, within a limit.

use std::path::Path;

use super::{Diagnostic, SizeLimit, decode, file::read_within};

/// What stands in a message where a file's path would.
pub const NAME: &str = "stdin";

pub fn read(limit: SizeLimit) -> Result<String, Diagnostic> {
    let path = Path::new(NAME);
    let bytes = read_within(path, std::io::stdin(), 0, limit)?;
    decode(path, &bytes)
}
