//! How fast logs stream, and in how much memory, beside ccusage where it is on PATH.
//!
//! `cargo bench --bench logs -- 200 2000` sets the sizes, in MB.

mod common;

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

const WORDS: [&str; 16] = [
    "release",
    "notes",
    "deploy",
    "staging",
    "review",
    "migration",
    "test",
    "flaky",
    "invoice",
    "export",
    "schema",
    "cache",
    "보고서",
    "배포",
    "테스트",
    "정리",
];

fn main() {
    let mut sizes: Vec<u64> = std::env::args()
        .filter_map(|argument| argument.parse().ok())
        .collect();
    if sizes.is_empty() {
        sizes = vec![200, 2000];
    }
    for megabytes in sizes {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path();
        let config = scratch.path().join("home/.claude");
        let (bytes, requests) = write_logs(&config.join("projects/bench"), megabytes * 1_000_000);
        let report = |name: &str, run: &common::Measured| {
            println!(
                "{name:<10}{megabytes:>5} MB: {:>5.0} MB/s, {run}",
                bytes as f64 / 1e6 / run.wall_seconds
            );
        };
        let ours = common::median(3, || common::skillsift(dir, &["usage", "--json"]));
        assert_eq!(
            serde_json::from_str::<Value>(&ours.stdout).unwrap()["requests"],
            requests
        );
        report("usage", &ours);
        // No group is this large, so the time is that of reading the agent's actions and grouping.
        let mining = common::median(3, || {
            common::skillsift(dir, &["mine", "--json", "--min-count", "1000000"])
        });
        assert_eq!(
            serde_json::from_str::<Value>(&mining.stdout).unwrap()["requests"],
            requests
        );
        report("mine", &mining);
        let Ok(ccusage) = which::which("ccusage") else {
            println!("ccusage is not on PATH, so it is left out");
            continue;
        };
        let theirs = common::median(3, || {
            let mut command = Command::new(&ccusage);
            command
                .args(["claude", "daily", "--json", "--offline"])
                .current_dir(dir)
                .env_clear();
            command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
            command
                .env("HOME", dir.join("home"))
                .env("CLAUDE_CONFIG_DIR", &config);
            command
        });
        assert!(
            theirs.stdout.contains("claude-sonnet-4-5"),
            "ccusage read nothing: {}",
            theirs.stdout
        );
        report("ccusage", &theirs);
    }
}

/// Claude Code sessions of 40 requests, each with 8 tool calls whose results are 0.2 to 12 KB of code.
fn write_logs(dir: &Path, target: u64) -> (u64, u64) {
    std::fs::create_dir_all(dir).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let code =
        "    let total = items.iter().map(|item| item.price).sum(); // \"합계\"\n".repeat(180);
    let mut bytes = 0;
    let mut requests = 0;
    let mut records = 0_u64;
    while bytes < target {
        let session = format!("00000000-0000-4000-8000-{requests:012}");
        let mut file =
            BufWriter::new(std::fs::File::create(dir.join(format!("{session}.jsonl"))).unwrap());
        let mut write = |kind: &str, mut message: Value| {
            records += 1;
            message["role"] = kind.into();
            let time = jiff::Timestamp::from_second(1_760_000_000 + 60 * records as i64).unwrap();
            let record = json!({
                "parentUuid": format!("{:036}", records - 1), "isSidechain": false, "type": kind, "message": message,
                "uuid": format!("{records:036}"), "timestamp": time.strftime("%FT%T.000Z").to_string(),
                "requestId": format!("req_{records}"), "userType": "external", "entrypoint": "cli",
                "cwd": "/home/user/project", "sessionId": session, "version": "2.1.358", "gitBranch": "main",
            });
            let line = format!("{record}\n");
            bytes += line.len() as u64;
            file.write_all(line.as_bytes()).unwrap();
        };
        for _ in 0..40 {
            requests += 1;
            let words: Vec<_> = (0..random.usize(4..12))
                .map(|_| WORDS[random.usize(..WORDS.len())])
                .collect();
            write("user", json!({"content": words.join(" ")}));
            for call in 0..8 {
                let id = format!("toolu_{requests}_{call}");
                let (name, input) = match random.u8(..40) {
                    0 => ("Skill", json!({"skill": words[0]})),
                    1..14 => (
                        "Bash",
                        json!({"command": format!("cd app && cargo test {} 2>&1 | tail -20", words[1])}),
                    ),
                    14..20 => (
                        "Edit",
                        json!({"file_path": "/home/user/project/src/billing.rs", "new_string": words[2]}),
                    ),
                    _ => (
                        "Read",
                        json!({"file_path": "/home/user/project/src/billing.rs"}),
                    ),
                };
                let content = json!([{"type": "tool_use", "id": id, "name": name, "input": input}]);
                let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 30_000, "output_tokens": 50});
                let model = "claude-sonnet-4-5";
                write(
                    "assistant",
                    json!({"id": format!("msg_{id}"), "model": model, "content": content, "usage": usage}),
                );
                let result =
                    &code[..code.floor_char_boundary((200.0 * 60_f64.powf(random.f64())) as usize)];
                write(
                    "user",
                    json!({"content": [{"type": "tool_result", "tool_use_id": id, "content": result}]}),
                );
            }
        }
    }
    (bytes, requests)
}
