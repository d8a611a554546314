//! The real Claude Code, on a scripted model, with the hooks as `hook install` writes them.

use std::path::Path;
use std::process::Command;

use super::*;
use crate::clis::installed;
use crate::guard::TOKEN;
use crate::support::server::{KEY, Say, Seen, Server, Setup};

/// The requests that reached the model.
fn session(
    claude: &Path,
    scratch: &Scratch,
    script: impl Fn(&Seen) -> Say + Send + Sync + 'static,
) -> Vec<Seen> {
    // With no `skillsift` to find, the hooks name the binary under test.
    Ran::of(
        scratch
            .command(&["hook", "install", "--apply"])
            .env("PATH", ""),
    )
    .exits(0);
    let server = Server::with(
        Setup {
            strict: false,
            ..Setup::default()
        },
        script,
    );
    let mut command = Command::new(claude);
    command
        .current_dir(&scratch.work)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    command
        .env("HOME", &scratch.home)
        .env("SKILLSIFT_HOME", &scratch.private)
        .env("TMPDIR", &scratch.tmp);
    command
        .env("ANTHROPIC_API_KEY", KEY)
        .env("ANTHROPIC_BASE_URL", server.url())
        .env("CLAUDE_CODE_MAX_RETRIES", "0");
    command.envs(
        [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "DISABLE_TELEMETRY",
            "DISABLE_AUTOUPDATER",
        ]
        .map(|name| (name, "1")),
    );
    command.args([
        "-p",
        "--model",
        "claude-opus-5-5",
        "--max-turns",
        "8",
        "--permission-mode",
        "acceptEdits",
    ]);
    send(
        command.args(["--allowedTools", "Bash,Read,Write,Agent"]),
        &json!("Do the work."),
    )
    .exits(0);
    server.seen()
}

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("CLAUDE.md", "Use pnpm.\n");
    scratch
}

#[test]
fn claude_code_is_stopped_by_the_guard() {
    let Some(claude) = installed("claude") else {
        return;
    };
    let scratch = project();
    scratch.write(
        ".skillsift/guard/no-touch.yaml",
        "deny_commands: touch denied\ninstead: leave it alone",
    );
    let key_file = scratch.work.join("key.txt");
    let seen = session(&claude, &scratch, move |seen| match seen.calls.len() {
        0 => Say::call("Bash", json!({"command": "touch allowed"})),
        1 => Say::call("Bash", json!({"command": "touch denied"})),
        2 => Say::call("Write", json!({"file_path": key_file, "content": TOKEN})),
        _ => Say::text("Done."),
    });
    assert_eq!(
        ["allowed", "denied", "key.txt"].map(|name| scratch.work.join(name).exists()),
        [true, false, false]
    );
    let results = &seen.last().unwrap().results;
    assert!(
        results[1].contains("Instead: leave it alone."),
        "{results:?}"
    );
    assert!(
        results[2].contains("a GitHub token") && !results[2].contains(TOKEN),
        "{results:?}"
    );
}

#[test]
fn claude_codes_subagent_is_sent_back_after_reading_one_line() {
    let Some(claude) = installed("claude") else {
        return;
    };
    for in_background in [false, true] {
        sends_back(&claude, in_background);
    }
}

fn sends_back(claude: &Path, in_background: bool) {
    let scratch = project();
    scratch.write(
        ".claude/agents/reviewer.md",
        agent_file("reviewer", "PROCEDURE.md"),
    );
    let path = scratch.write("PROCEDURE.md", steps(30));
    let seen = session(claude, &scratch, move |seen| {
        let task = json!({"description": "Review", "prompt": "Review.", "subagent_type": "reviewer", "run_in_background": in_background});
        match (
            seen.system.contains("Read PROCEDURE.md first"),
            seen.calls.len(),
        ) {
            (false, 0) => Say::call("Agent", task),
            (true, 0) => Say::call("Read", json!({"file_path": path, "limit": 1})),
            (true, 1) if seen.mentions("1 of the 30 lines") => {
                Say::call("Read", json!({"file_path": path}))
            }
            (true, reads) => Say::text(format!("Reviewed after {reads} reads.")),
            (false, _) => Say::text("Done."),
        }
    });
    assert!(seen.last().unwrap().mentions("Reviewed after 2 reads."));
    let counts = scratch.run(&["hook", "counts", "--json"]).json();
    assert_eq!(
        counts["agents"]["reviewer"],
        json!({"passed": 1, "blocked": 1, "let_through": 0, "unchecked": 0})
    );
}

#[test]
fn claude_code_gets_verifys_failure_once() {
    let Some(claude) = installed("claude") else {
        return;
    };
    let scratch = project();
    scratch.write("CLAUDE.md", "word ".repeat(400));
    let seen = session(&claude, &scratch, |_| Say::text("Done."));
    let told: Vec<_> = seen
        .iter()
        .map(|seen| seen.mentions("memory-too-long"))
        .collect();
    assert_eq!(told, [false, true]);
}
