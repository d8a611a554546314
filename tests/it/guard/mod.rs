//! `hook pre-tool`. The commands in these tests are only ever judged, never run.

mod lines;
mod rules;
mod settings;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

/// Made up, and in two halves so that no scanner takes this file for a leak.
pub const TOKEN: &str = concat!("ghp_", "k3Jd8sLq0ZxV5bN7mW2cR9tY4uH6fA1eG0pQ");

pub fn git(scratch: &Scratch, dir: &Path, args: &[&str]) {
    let mut git = Command::new("git");
    git.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("HOME", &scratch.home)
        .current_dir(dir);
    Ran::of(
        git.args([
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.invalid",
        ])
        .args(args),
    )
    .exits(0);
}

/// A repository with the branches `main` and `topic`, and no remote.
pub fn repository(scratch: &Scratch, dir: &Path, branch: &str) {
    scratch.write(dir.join("README.md"), "# Project\n");
    scratch.write(dir.join("docs/index.md"), "# Docs\n");
    let steps: [&[&str]; 5] = [
        &["init", "-b", "main"],
        &["add", "."],
        &["commit", "-m", "Start"],
        &["branch", "topic"],
        &["switch", branch],
    ];
    for step in &steps {
        git(scratch, dir, step);
    }
}

pub fn project(branch: &str) -> Scratch {
    let scratch = Scratch::new();
    repository(&scratch, &scratch.work, branch);
    scratch
}

pub fn event(scratch: &Scratch, tool: &str, input: Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "cwd": scratch.work, "tool_name": tool, "tool_input": input})
}

pub fn send(command: &mut Command, event: &Value) -> Ran {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child
        .stdin
        .take()
        .unwrap()
        .write_all(event.to_string().as_bytes())
        .unwrap();
    child.wait_with_output().unwrap().into()
}

pub fn pre_tool(scratch: &Scratch, event: &Value) -> Ran {
    send(&mut scratch.command(&["hook", "pre-tool"]), event)
}

pub fn bash(scratch: &Scratch, command: &str) -> Ran {
    pre_tool(
        scratch,
        &event(scratch, "Bash", json!({"command": command})),
    )
}

pub fn write(scratch: &Scratch, path: impl AsRef<Path>, content: &str) -> Ran {
    pre_tool(
        scratch,
        &event(
            scratch,
            "Write",
            json!({"file_path": scratch.work.join(path), "content": content}),
        ),
    )
}

/// The rule that blocked, `pass` for a silent pass, or else all that was said.
pub fn verdict(ran: Ran) -> String {
    match (ran.code, ran.stderr.split(['(', ')']).nth(1)) {
        (Some(0), _) if ran.stderr.is_empty() && ran.stdout.is_empty() => "pass".into(),
        (Some(2), Some(rule)) if ran.stderr.contains("\nInstead: ") => rule.into(),
        _ => format!("{ran:?}"),
    }
}
