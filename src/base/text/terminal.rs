//! Makes other people's text safe to print, and fits text to the screen.

use std::io::Write;

/// The columns that output fits.
pub const WIDTH: usize = 80;

/// `text` with what could drive a terminal, or reorder what it shows, made visible instead.
pub fn safe(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unsafe(c) {
            safe.extend(c.escape_default())
        } else {
            safe.push(c)
        }
    }
    safe
}

pub fn is_unsafe(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Wraps prose at spaces, keeping each line's indent or bullet. Long words, such as paths, stay whole.
pub fn wrap(text: &str) -> String {
    let lines: Vec<String> = text.split('\n').map(wrap_line).collect();
    lines.join("\n")
}

fn wrap_line(line: &str) -> String {
    // A place stays on its arrow's line, where editors and terminals look for it.
    if line.starts_with(" --> ") {
        return line.to_owned();
    }
    let spaces = line.len() - line.trim_start_matches(' ').len();
    let bullet = if line.starts_with("- ") { 2 } else { 0 };
    let indent = " ".repeat(spaces + bullet);
    let options = textwrap::Options::new(WIDTH)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(line, options)
}

/// Every progress bar joins this, so that two never draw over each other.
pub static BARS: std::sync::LazyLock<indicatif::MultiProgress> =
    std::sync::LazyLock::new(indicatif::MultiProgress::new);

/// A line on stderr that may come while a progress bar is drawn.
pub fn note(text: &str) {
    let _ = BARS.suspend(|| {
        writeln!(
            std::io::stderr(),
            "{}",
            wrap(&safe(&super::secrets::redact(text)))
        )
    });
}
