//! Shows the findings of `lint` and `verify` within the screen's width.

use std::path::Path;

use textwrap::core::display_width;

use crate::base::config::Settings;
use crate::base::text::terminal::WIDTH;
use crate::cli::out;
use crate::upkeep::lint::{LintFinding, Severity};

/// A block for each rule, so that its reason and a shared fix are said once.
pub fn print(findings: &[LintFinding], settings: &Settings) {
    for group in findings.chunk_by(|a, b| (a.rule, a.severity) == (b.rule, b.severity)) {
        let LintFinding {
            severity,
            rule,
            why,
            ..
        } = &group[0];
        let mut lines = vec![fill(
            &format!("{}[{rule}]: {why}", label(Some(*severity))),
            "  ",
        )];
        for alike in group.chunk_by(|a, b| a.fix == b.fix) {
            lines.extend(alike.iter().map(|finding| entry(finding, settings)));
            lines.push(fill(&format!("  fix: {}", alike[0].fix), "       "));
        }
        out::print(lines.join("\n") + "\n");
    }
}

/// The place is never broken, so that a terminal can open it. A long one gets a line of its own.
fn entry(finding: &LintFinding, settings: &Settings) -> String {
    let place = short(&finding.place(), settings);
    let message = finding
        .message
        .split(' ')
        .map(|word| short(word, settings))
        .collect::<Vec<_>>()
        .join(" ");
    let together = format!("  {place}: {message}");
    if display_width(&together) <= WIDTH {
        return together;
    }
    let indent = if display_width(&place) + 2 <= WIDTH {
        "  "
    } else {
        ""
    };
    format!(
        "{indent}{place}\n{}",
        fill(&format!("    {message}"), "    ")
    )
}

/// The shortest spelling of an absolute path: whole, from `~`, or from here. Other text stays as it is.
pub fn short(text: &str, settings: &Settings) -> String {
    let path = Path::new(text);
    if !path.is_absolute() {
        return text.to_owned();
    }
    let from_home = settings
        .homes
        .user
        .iter()
        .filter_map(|home| Some(Path::new("~").join(path.strip_prefix(home).ok()?)));
    let here = std::env::current_dir().unwrap_or_default();
    let from_here = here.ancestors().enumerate().find_map(|(up, dir)| {
        Some(
            std::iter::repeat_n(Path::new(".."), up)
                .chain([path.strip_prefix(dir).ok()?])
                .collect(),
        )
    });
    let spellings = [path.to_owned()]
        .into_iter()
        .chain(from_home)
        .chain(from_here);
    spellings
        .min_by_key(|path| path.as_os_str().len())
        .unwrap_or_default()
        .display()
        .to_string()
}

fn fill(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(WIDTH)
        .subsequent_indent(indent)
        .break_words(false);
    textwrap::fill(
        text,
        options.word_splitter(textwrap::WordSplitter::NoHyphenation),
    )
}

pub fn label(level: Option<Severity>) -> &'static str {
    match level {
        Some(Severity::Error) => "error",
        Some(Severity::Warning) => "warning",
        None => "off",
    }
}
