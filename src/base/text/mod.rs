//! Text as people save it: decoding, YAML, frontmatter, secrets and safe display.

mod diagnostic;
pub mod document;
pub mod encoding;
mod file;
pub mod file_set;
pub mod folder;
pub mod frontmatter;
mod json_strings;
pub mod language;
pub mod secrets;
pub mod stdin;
mod surrogates;
pub mod terminal;
pub mod yaml;

use sha2::{Digest, Sha256};
use unicode_normalization::{UnicodeNormalization, is_nfc};

pub use diagnostic::{Diagnostic, shown};
pub use encoding::{decode, decode_lossy};
pub use file::{SizeLimit, read, read_bytes};
pub use json_strings::strings_in;
pub use surrogates::mend_surrogates;

/// The composed form, in which macOS's decomposed Korean equals everyone else's.
pub fn nfc(text: &str) -> String {
    // Latin letters and whole Hangul syllables are composed, which spares most texts the tables.
    let is_plain = || {
        text.chars()
            .all(|c| c < '\u{300}' || ('가'..='힣').contains(&c))
    };
    if text.is_ascii() || is_plain() || is_nfc(text) {
        text.to_owned()
    } else {
        text.nfc().collect()
    }
}

/// Length in code points after NFC, the unit of every cap.
pub fn chars(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.nfc().count()
    }
}

/// `text` with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `max` characters of `text`, ending in an ellipsis if any were cut.
pub fn clip(text: &str, max: usize) -> String {
    if text.chars().nth(max).is_none() {
        return text.to_owned();
    }
    text.chars()
        .take(max.saturating_sub(1))
        .chain(['…'])
        .collect()
}

/// As `clip`, but keeping the end too, where a result or an error usually is.
pub fn clip_middle(text: &str, max: usize) -> String {
    if text.chars().nth(max).is_none() {
        return text.to_owned();
    }
    let tail = text
        .char_indices()
        .rev()
        .take(max / 2)
        .last()
        .map_or("", |(at, _)| &text[at..]);
    clip(text, max - max / 2) + tail
}

/// Where `word` first stands in `text` as a whole name. A Korean particle may follow it.
pub fn find_word(text: &str, word: &str) -> Option<usize> {
    let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if !word.contains(char::is_alphanumeric) {
        return None;
    }
    let is_whole = |at: &usize| {
        !text[..*at].ends_with(goes_on) && !text[at + word.len()..].starts_with(goes_on)
    };
    text.match_indices(word).map(|(at, _)| at).find(is_whole)
}

/// "1 skill", "2 skills".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The first ten of `names`, and how many more there are.
pub fn some_of(names: &[impl std::borrow::Borrow<str>]) -> String {
    const SHOWN: usize = 10;
    if names.len() <= SHOWN {
        return names.join(", ");
    }
    let (first, rest) = names.split_at(SHOWN);
    format!("{} and {} more", first.join(", "), rest.len())
}

/// " (did you mean `x`?)" for the closest of `known`, or nothing if none is close.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    // Comparing takes time in proportion to the length, and no name is longer.
    const COMPARED_CHARS: usize = 80;
    const LEAST_LIKENESS: f64 = 0.6;

    let word = clip(word, COMPARED_CHARS).to_lowercase();
    let closest = known
        .into_iter()
        .map(|name| (strsim::normalized_damerau_levenshtein(&word, name), name))
        .max_by(|(one, _), (other, _)| one.total_cmp(other));
    match closest {
        Some((likeness, name)) if likeness >= LEAST_LIKENESS => {
            format!(" (did you mean `{name}`?)")
        }
        _ => String::new(),
    }
}

/// SHA-256 in hex.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    let nibbles = Sha256::digest(bytes.as_ref())
        .into_iter()
        .flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles
        .map(|nibble| char::from(b"0123456789abcdef"[usize::from(nibble)]))
        .collect()
}
