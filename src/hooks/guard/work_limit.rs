//! The limit on what one line may cost to judge.
//!
//! Loops, variables and `eval` can make a short line long. So every step is charged here, in
//! bytes of text or their like in time, and no line takes longer than the allowance does.

use std::cell::Cell;
use std::path::Path;

use super::objection::Objection;

pub const ALLOWANCE: usize = 64 << 20;
pub const COMMAND: usize = 2048;
/// To parse a word, or to make an argument of it.
pub const WORD: usize = 128;
/// For a variable, a value, a redirection or a folder's entry.
pub const ITEM: usize = 32;

/// For each byte that is searched for secrets.
pub const SCAN: usize = 3;

/// Charging needs no `&mut`, so that a mere look-up can be charged too.
#[derive(Default)]
pub struct WorkLimit(Cell<usize>);

impl WorkLimit {
    /// For a step that cannot fail. The next [`Self::spend`] does.
    pub fn add(&self, cost: usize) {
        self.0.update(|spent| spent.saturating_add(cost));
    }

    pub fn spend(&self, cost: usize) -> Result<(), Objection> {
        self.add(cost);
        self.check()
    }

    pub fn check(&self) -> Result<(), Objection> {
        if self.0.get() > ALLOWANCE {
            Err(Objection::TooComplex)
        } else {
            Ok(())
        }
    }
}

/// To copy these texts.
pub fn of_texts(texts: &[String]) -> usize {
    texts.iter().map(|text| ITEM + text.len()).sum()
}

/// To take a command's arguments apart, which each letter of `-abc` adds to.
pub fn of_arguments(words: &[String]) -> usize {
    let clusters = words
        .iter()
        .filter(|word| word.starts_with('-') && !word.starts_with("--"));
    of_texts(words) + ITEM * clusters.map(String::len).sum::<usize>()
}

/// To resolve a path on disk, and to look at each folder above it.
pub fn of_path(path: &Path) -> usize {
    COMMAND + path.as_os_str().len() * path.components().count()
}
