//! The time that `hook pre-tool` adds to a tool call, beside an empty Python start.

mod common;

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use serde_json::json;

const RUNS: usize = 201;
const PYTHON: &str = "/usr/bin/python3";

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path();
    assert!(
        Command::new("git")
            .args(["init", "-q", "-b", "topic"])
            .arg(dir)
            .status()
            .unwrap()
            .success()
    );
    fs::create_dir_all(dir.join(".skillsift/guard")).unwrap();
    fs::write(
        dir.join(".skillsift/guard/test-cases.yaml"),
        include_str!("../examples/guard/test-cases.yaml"),
    )
    .unwrap();
    fs::write(dir.join(".skillsift/verifier-contract.md"), "").unwrap();
    fs::write(
        dir.join("skillsift.yaml"),
        "guard:\n  protected-branches: [release/*]\n",
    )
    .unwrap();

    let python = Path::new(PYTHON).exists().then(|| {
        let measured = common::median(RUNS, || {
            let mut python = Command::new(PYTHON);
            python.args(["-c", "pass"]).env_clear();
            python
        });
        println!("{:<22} {measured}", "python3 -c pass");
        measured.wall_seconds
    });
    let bash = |command: &str| ("Bash", json!({"command": command}));
    let write = |content: &str| {
        (
            "Write",
            json!({"file_path": dir.join("src/lib.rs"), "content": content}),
        )
    };
    let calls = [
        ("a plain command", bash("cargo test 2>&1 | tail -20"), 0),
        (
            "a commit with heredoc",
            bash("git add -A && git commit -m \"$(cat <<'EOF'\nBan git stash\nEOF\n)\""),
            0,
        ),
        ("a blocked stash", bash("git stash"), 2),
        ("an allowed push", bash("git push"), 0),
        ("a blocked push", bash("git push origin main"), 2),
        (
            "a 100 KB write",
            write(&"let value = compute();\n".repeat(4400)),
            0,
        ),
        (
            "a blocked secret",
            write(concat!("ghp_", "k3Jd8sLq0ZxV5bN7mW2cR9tY4uH6fA1eG0pQ")),
            2,
        ),
    ];
    let event = dir.join("event.json");
    for (name, (tool, input), expected) in calls {
        fs::write(
            &event,
            json!({"cwd": dir, "tool_name": tool, "tool_input": input}).to_string(),
        )
        .unwrap();
        let measured = common::median(RUNS, || {
            let mut hook = common::skillsift(dir, &["hook", "pre-tool"]);
            hook.stdin(File::open(&event).unwrap());
            hook
        });
        // A hook that fails also exits 0, but says so on stdout.
        assert_eq!(
            (measured.code, measured.stdout.as_str()),
            (expected, ""),
            "{name}"
        );
        let share = python
            .map(|python| format!(", {:.0}% of Python", 100.0 * measured.wall_seconds / python));
        println!("{name:<22} {measured}{}", share.unwrap_or_default());
    }
}
