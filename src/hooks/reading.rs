//! How much of a file a subagent's transcript shows it was given.
//!
//! Results are counted, not requests: a Read with no limit can still come back cut, or fail.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use super::event;
use crate::base::text;

enum ReadingTool {
    /// Its result numbers the lines.
    Read,
    /// Such as `cat`, whose result must hold the lines themselves.
    Shell,
}

/// The number of different `lines` of `file` that came back from a tool.
pub fn lines_seen(transcript: &Path, file: &Path, lines: &[&str], cwd: &Path) -> Result<usize> {
    ensure!(transcript.metadata()?.is_file(), "not a regular file");
    let real = file.canonicalize()?;
    let name = text::nfc(&file.file_name().unwrap_or_default().to_string_lossy());
    let mut calls = HashMap::new();
    let mut understood = false;
    let mut seen = vec![false; lines.len()];
    let mut printed = Vec::new();
    for line in BufReader::new(std::fs::File::open(transcript)?).split(b'\n') {
        let Ok(record) =
            event::parse(String::from_utf8_lossy(&line?).trim_start_matches('\u{feff}'))
        else {
            continue;
        };
        // Other kinds of record repeat the same calls.
        if !matches!(record["type"].as_str(), Some("user" | "assistant")) {
            continue;
        }
        understood = true;
        for block in record["message"]["content"]
            .as_array()
            .into_iter()
            .flatten()
        {
            let id = block["id"].to_string();
            let input = |key| block["input"][key].as_str().unwrap_or_default();
            match (
                block["name"].as_str(),
                calls.get(&block["tool_use_id"].to_string()),
            ) {
                (Some("Read"), _)
                    if cwd
                        .join(input("file_path"))
                        .canonicalize()
                        .is_ok_and(|path| path == real) =>
                {
                    calls.insert(id, ReadingTool::Read);
                }
                (Some(_), _) if text::nfc(input("command")).contains(&name) => {
                    calls.insert(id, ReadingTool::Shell);
                }
                (_, Some(ReadingTool::Read)) if block["is_error"] != true => {
                    for (number, _) in result(block).lines().filter_map(numbered) {
                        if let Some(line) = seen.get_mut(number.wrapping_sub(1)) {
                            *line = true;
                        }
                    }
                }
                (_, Some(ReadingTool::Shell)) => printed.push(result(block)),
                _ => {}
            }
        }
    }
    ensure!(understood, "it holds no messages");
    printed.sort();
    printed.dedup();
    mark_printed(&printed, lines, &mut seen);
    Ok(seen.into_iter().filter(|&seen| seen).count())
}

/// Each printed line accounts for one line of the file with the same text. A blank line goes with
/// the next one, since tools trim what they print.
fn mark_printed(printed: &[String], lines: &[&str], seen: &mut [bool]) {
    let mut supply = HashMap::<&str, usize>::new();
    for line in printed.iter().flat_map(|output| output.lines()) {
        for spelling in std::iter::once(line).chain(numbered(line).map(|(_, rest)| rest)) {
            *supply.entry(spelling.trim()).or_default() += 1;
        }
    }
    let mut after_text = 0;
    for (index, line) in lines
        .iter()
        .enumerate()
        .filter(|(_, line)| !line.trim().is_empty())
    {
        if let Some(left) = supply
            .get_mut(line.trim())
            .filter(|left| **left > 0 && !seen[index])
        {
            *left -= 1;
            seen[after_text..=index].fill(true);
        }
        after_text = index + 1;
    }
}

fn result(block: &Value) -> String {
    match &block["content"] {
        Value::Array(parts) => parts
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect::<Vec<_>>()
            .join("\n"),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}

/// `12⇥text`, or `12→text` in older versions.
fn numbered(line: &str) -> Option<(usize, &str)> {
    let (number, rest) = line.split_once(['\t', '→'])?;
    Some((number.trim().parse().ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen_after_printing(printed: &str, lines: &[&str]) -> Vec<bool> {
        let mut seen = vec![false; lines.len()];
        mark_printed(&[printed.to_owned()], lines, &mut seen);
        seen
    }

    #[test]
    fn a_blank_line_goes_with_the_line_after_it() {
        let seen = seen_after_printing("b", &["a", "", "b", "", "c"]);
        assert_eq!(seen, [false, true, true, false, false]);
    }

    #[test]
    fn a_line_printed_once_does_not_stand_for_its_twin() {
        assert_eq!(seen_after_printing("a", &["a", "a"]), [true, false]);
    }

    #[test]
    fn numbered_output_counts_as_its_text() {
        assert_eq!(
            seen_after_printing("  1\ta\n  2→b", &["a", "b"]),
            [true, true]
        );
    }
}
