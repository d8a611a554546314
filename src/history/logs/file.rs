//! Tells a file's format from its content, and feeds it to that format's reader.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::Path;

use jiff::Timestamp;
use serde::de::IgnoredAny;

use super::event::{EventOrigin, EventSink, LineReader, ReadReport};
use super::json::RecordFields;
use super::lines::{LIMIT_MIB, LogLines};
use super::zstd::{self, ZstdFrames};
use super::{claude, codex, gemini, hermes, plain};
use crate::base::text::Diagnostic;
use crate::library::AgentApp;

/// A file whose first records are none that we know is something else.
const LINES_TO_TELL: usize = 100;

/// `None` if the file is not a session log.
pub fn read(path: &Path, sink: &mut EventSink) -> Result<Option<ReadReport>, Diagnostic> {
    let failed = |error: io::Error| Diagnostic::io(path, &error);
    let file = File::open(path).map_err(failed)?;
    let mut head = Vec::new();
    (&file).take(32).read_to_end(&mut head).map_err(failed)?;
    if head.starts_with(b"SQLite format 3\0") {
        // Closing any handle on a database would drop this process's locks on it.
        drop(file);
        return hermes::read(path, &head, sink);
    }
    if head.starts_with(&[0x1f, 0x8b]) {
        let packed = Diagnostic::new(path, "skipped a compressed log").fix("unpack it with gunzip");
        return if path.to_string_lossy().contains(".jsonl.") {
            Err(packed)
        } else {
            Ok(None)
        };
    }
    let changed = file
        .metadata()
        .and_then(|about| about.modified())
        .ok()
        .and_then(|time| time.try_into().ok());
    let session = path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into();
    let origin = EventOrigin {
        session,
        time: changed.unwrap_or_else(Timestamp::now),
        ..EventOrigin::default()
    };
    let lines = if head.starts_with(&zstd::MAGIC) {
        let packed = BufReader::new(Cursor::new(head).chain(file));
        LogLines::new(&[], ZstdFrames::new(packed))
    } else {
        LogLines::new(&head, file)
    };
    read_lines(path, lines, &origin, sink)
}

pub fn not_a_log(path: &Path) -> Diagnostic {
    if path.ends_with("history.jsonl") {
        return Diagnostic::new(
            path,
            "a prompt history does not say which skills loaded, so it is not read",
        )
        .fix("give --logs the `projects` or `sessions` folder beside it");
    }
    Diagnostic::new(path, "this is not a session log in a known format").fix(format!(
        "for another agent, write one record a line, like {}",
        plain::EXAMPLE
    ))
}

fn read_lines(
    path: &Path,
    mut lines: LogLines,
    origin: &EventOrigin,
    sink: &mut EventSink,
) -> Result<Option<ReadReport>, Diagnostic> {
    let failed = |error: io::Error| Diagnostic::io(path, &error);
    let mut known = None;
    // A record that is too long to read may have been the only sign of the format.
    let mut unread = None;
    let mut report = ReadReport::default();
    let mut seen = 0;
    while known.is_some() || seen < LINES_TO_TELL {
        match lines.advance() {
            Ok(true) => {}
            Ok(false) => break,
            Err(error) if known.is_none() => return Err(failed(error)),
            // What came before the damage still counts.
            Err(error) => {
                report.skip(|| failed(error));
                break;
            }
        }
        seen += 1;
        if seen == 1 {
            lines.take_document().map_err(failed)?;
        }
        let fault = if lines.too_long {
            Some(format!("it is over the limit of {LIMIT_MIB} MiB"))
        } else {
            let mut feed = |line: &[u8]| {
                if known.is_none() {
                    let writer = writer_of(&serde_json::from_slice(line)?);
                    known = writer.map(|agent| reader_of(agent, path, origin));
                }
                known
                    .as_mut()
                    .map_or(Ok(()), |(_, reader)| reader.line(line, sink))
            };
            match feed(&lines.line) {
                Err(_) if mend(&mut lines.line) => feed(&lines.line),
                outcome => outcome,
            }
            .err()
            .map(|error| cause(&lines.line, &error))
        };
        if let Some(fault) = fault {
            if known.is_none() && gemini::starts_a_document(&lines.line) {
                known = Some(reader_of(AgentApp::Gemini, path, origin));
            }
            let problem =
                || Diagnostic::new(path, format!("skipped a record: {fault}")).line(lines.number);
            if lines.too_long && lines.line.starts_with(b"{") {
                unread.get_or_insert_with(problem);
            }
            report.skip(problem);
        }
    }
    let Some((agent, mut reader)) = known else {
        return unread.map_or(Ok(None), Err);
    };
    reader.finish(sink);
    Ok(Some(ReadReport { agent, ..report }))
}

fn writer_of(fields: &RecordFields) -> Option<AgentApp> {
    if codex::wrote(fields) {
        Some(AgentApp::Codex)
    } else if gemini::wrote(fields) {
        Some(AgentApp::Gemini)
    } else if claude::wrote(fields) {
        Some(AgentApp::ClaudeCode)
    } else {
        plain::wrote(fields).then_some(AgentApp::Other)
    }
}

fn reader_of(
    agent: AgentApp,
    path: &Path,
    origin: &EventOrigin,
) -> (AgentApp, Box<dyn LineReader>) {
    let origin = EventOrigin {
        agent,
        ..origin.clone()
    };
    let reader: Box<dyn LineReader> = match agent {
        AgentApp::Codex => Box::new(codex::CodexLogReader::new(origin)),
        AgentApp::Gemini => Box::new(gemini::GeminiLogReader::new(path, origin)),
        AgentApp::ClaudeCode => Box::new(claude::ClaudeLogReader::new(origin)),
        AgentApp::Hermes | AgentApp::Other => Box::new(plain::PlainLogReader::new(origin)),
    };
    (agent, reader)
}

/// Repairs what is wrong with a line's text rather than its structure. Says whether it changed.
fn mend(line: &mut Vec<u8>) -> bool {
    // A BOM is in mid-file after `cat`, and a crash can leave zeros before the next record.
    let lead = if line.starts_with("\u{feff}".as_bytes()) {
        3
    } else {
        line.iter().take_while(|&&byte| byte == 0).count()
    };
    line.drain(..lead);
    crate::base::text::mend_surrogates(line) || lead > 0
}

/// serde's own message may quote the log, and counts lines from the start of the record.
fn cause(line: &[u8], error: &serde_json::Error) -> String {
    let not_utf8 = std::str::from_utf8(line).err();
    // A fault with no length is a character that the end of the line cut in two.
    if not_utf8.is_some_and(|fault| fault.error_len().is_some()) {
        "it is not UTF-8 text, so save the file as UTF-8".to_owned()
    } else if error.is_eof() || not_utf8.is_some() {
        "it is cut off".to_owned()
    } else if serde_json::from_slice::<IgnoredAny>(line).is_err() {
        "it is not JSON".to_owned()
    } else {
        "a field is missing, or has the wrong form".to_owned()
    }
}
