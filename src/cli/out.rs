//! All printing. Whatever passes through here loses terminal escapes and secrets.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::sync::OnceLock;

use anstyle::AnsiColor;
use serde::Serialize;

use crate::base::state::versioned;
use crate::base::text::secrets::{redact, redact_json};
use crate::base::text::terminal::{is_unsafe, safe, wrap};

static WRITE_ERROR: OnceLock<String> = OnceLock::new();

/// A result, on stdout, with its lines as they are.
pub fn print(text: impl Display) {
    stdout(&clean(text));
}

/// A result in prose, on stdout, wrapped to the screen.
pub fn say(text: impl Display) {
    stdout(&wrap(&clean(text)));
}

/// A struct or map as the command's one JSON object, with `"format"` added.
pub fn json(value: &impl Serialize) -> anyhow::Result<()> {
    let mut json = String::new();
    // JSON leaves some characters as they are that a terminal would obey.
    for c in redact_json(&serde_json::to_string_pretty(&versioned(value))?).chars() {
        if is_unsafe(c) {
            json += &format!("\\u{:04x}", u32::from(c))
        } else {
            json.push(c)
        }
    }
    stdout(&json);
    Ok(())
}

/// For a command whose JSON object has one field.
pub fn json_field(name: &str, value: &impl Serialize) -> anyhow::Result<()> {
    json(&BTreeMap::from([(name, value)]))
}

pub fn json_error(message: &str) {
    // A map of one text always serialises.
    let _ = json_field("error", &message);
}

/// Progress or context, on stderr.
pub fn note(text: impl Display) {
    let _ = writeln!(anstream::stderr(), "{}", wrap(&clean(text)));
}

pub fn warn(text: impl Display) {
    labelled("warning", AnsiColor::Yellow, text);
}

pub fn error(text: impl Display) {
    labelled("error", AnsiColor::Red, text);
}

/// Fails if some output was lost, as on a full disk. A reader that went away is no failure.
pub fn finish() -> anyhow::Result<()> {
    WRITE_ERROR.get().map_or(Ok(()), |error| {
        Err(anyhow::anyhow!("cannot write the output: {error}"))
    })
}

fn labelled(label: &str, colour: AnsiColor, text: impl Display) {
    let style = colour.on_default().bold();
    let wrapped = wrap(&format!("{label}: {}", clean(text)));
    let _ = writeln!(
        anstream::stderr(),
        "{style}{label}{style:#}{}",
        &wrapped[label.len()..]
    );
}

fn clean(text: impl Display) -> String {
    safe(&redact(&text.to_string()))
}

fn stdout(text: &str) {
    if let Err(error) = writeln!(std::io::stdout(), "{text}")
        && error.kind() != ErrorKind::BrokenPipe
    {
        let _ = WRITE_ERROR.set(error.to_string());
    }
}
