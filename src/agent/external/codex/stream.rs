//! Reads Codex's `--json` output, and its session files for the calls that it makes.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::agent::external::meter::sum;
use crate::agent::external::notes::{Notes, failure};
use crate::agent::external::{Reader, count, text_of};
use crate::record::{Cut, Step, Tokens};

const LASTING: &[&str] =
    &["status 401", "status 402", "status 403", "status 404", "does not exist", "sign in again", "not supported when"];

#[derive(Default)]
pub struct Stream {
    thread: String,
    /// How much of each session file has been read. A subagent has its own.
    read: HashMap<PathBuf, u64>,
}

impl Reader for Stream {
    fn event(&mut self, event: &Value, notes: &mut Notes) {
        match event["type"].as_str().unwrap_or_default() {
            "thread.started" => self.thread = text_of(&event["thread_id"]),
            "turn.started" => mentions(notes),
            "item.completed" => item(&event["item"], notes),
            "turn.completed" => {
                notes.finish(None);
                self.poll(notes);
                // In case a later version keeps its sessions elsewhere.
                if self.read.is_empty() || notes.usage.calls == 0 {
                    notes.usage.calls += 1;
                    notes.usage.tokens = tokens(&event["usage"]);
                }
            }
            "turn.failed" => match text_of(&event["error"]["message"]) {
                message if message.contains("max_output_tokens") => notes.finish(Some(Cut::MaxTokens)),
                message => notes.fail(failure(&message, LASTING.iter().any(|words| message.contains(words)))),
            },
            _ => {}
        }
        self.poll(notes);
        if notes.misfired() {
            notes.finish(None);
            notes.halted = true;
        }
    }

    /// The output gives tokens only when a turn ends well, which is too late for a budget.
    fn poll(&mut self, notes: &mut Notes) {
        let files = walkdir::WalkDir::new(notes.stage().config.join("sessions")).into_iter().flatten();
        for file in files.filter(|entry| entry.file_type().is_file()) {
            // A file that cannot be read now is tried again.
            let _ = self.read_on(file.path(), notes);
        }
        notes.limit_turns();
    }
}

impl Stream {
    fn read_on(&mut self, path: &Path, notes: &mut Notes) -> std::io::Result<()> {
        let offset = self.read.entry(path.to_owned()).or_default();
        let (mut file, mut line) = (BufReader::new(File::open(path)?), Vec::new());
        file.seek(SeekFrom::Start(*offset))?;
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            *offset += line.len() as u64;
            let record: Value = serde_json::from_slice(&line).unwrap_or_default();
            if record["type"] == "token_usage_record" {
                notes.usage.calls += 1;
                notes.usage.tokens = sum(notes.usage.tokens, tokens(&record["payload"]["usage"]));
                notes.turns += u32::from(record["payload"]["thread_id"] == self.thread);
            }
            // Codex may print no event for a command that its sandbox refuses at once.
            if record["type"] == "response_item" && text_of(&record["payload"]["type"]).ends_with("call_output") {
                let output = record["payload"]["output"].to_string();
                if output.contains("Operation not permitted") {
                    notes.lack_in(&output.replace("\\n", "\n"));
                }
            }
            line.clear();
        }
        Ok(())
    }
}

/// Tools are named as the other agents name them, so that one `tool_called` check fits all.
fn item(item: &Value, notes: &mut Notes) {
    let failed = item["status"] != "completed";
    match item["type"].as_str().unwrap_or_default() {
        "agent_message" => notes.say(text_of(&item["text"])),
        "command_execution" => {
            let line = text_of(&item["command"]);
            let inner = shlex::split(&line).filter(|words| words.len() == 3 && words[1].ends_with('c'));
            let command = inner.and_then(|mut words| words.pop()).unwrap_or(line);
            let output = text_of(&item["aggregated_output"]);
            if failed && output.lines().any(|line| line.contains(".git") && line.ends_with("Read-only file system")) {
                notes.lack(Some("leave to write in .git (Codex gives it only with --no-sandbox)".to_owned()));
            }
            notes.tool("Bash", json!({"command": command}), &output, failed);
        }
        "file_change" => {
            for change in item["changes"].as_array().into_iter().flatten() {
                let name = if change["kind"] == "add" { "Write" } else { "Edit" };
                notes.tool(name, json!({"file_path": change["path"]}), "", failed);
            }
        }
        "collab_tool_call" if item["tool"] == "spawn_agent" => {
            notes.tool("Agent", json!({"prompt": item["prompt"]}), "", failed);
        }
        // Its other items of this type are warnings.
        "error" if text_of(&item["message"]).starts_with("model rerouted") => {
            notes.switched(&text_of(&item["message"]))
        }
        _ => {}
    }
}

/// `$name` in the user's message loads that skill, with no event.
fn mentions(notes: &mut Notes) {
    let said = notes.answer.transcript.iter().rev().find_map(|step| match step {
        Step::User { text } => Some(text.clone()),
        _ => None,
    });
    for after in said.unwrap_or_default().split('$').skip(1) {
        let name = after.split(|c: char| !c.is_ascii_alphanumeric() && !"-_:".contains(c)).next().unwrap_or_default();
        if let Some(skill) = notes.stage().skill(name) {
            notes.load(skill);
        }
    }
}

fn tokens(usage: &Value) -> Tokens {
    let (cache_read, cache_write) = (count(&usage["cached_input_tokens"]), count(&usage["cache_write_input_tokens"]));
    let input = count(&usage["input_tokens"]).saturating_sub(cache_read + cache_write);
    Tokens { input, cache_read, cache_write, output: count(&usage["output_tokens"]) }
}
