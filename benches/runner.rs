//! What the runner itself costs: 1,000 and 10,000 calls with 50 ms latency at `--jobs 32`, and a sandboxed command.

mod common;
#[expect(dead_code, unused_imports, reason = "only plain answers are needed")]
#[path = "../tests/it/support/server/mod.rs"]
mod server;

use std::process::Command;
use std::time::Duration;

use server::{Api, Say, Server, Setup};

const LATENCY: Duration = Duration::from_millis(50);
const JOBS: usize = 32;

fn main() {
    many_calls();
    sandboxed_commands();
}

/// Each `command` check is one sandboxed command, so two runs that differ in their checks give the cost of one.
fn sandboxed_commands() {
    const COMMANDS: usize = 200;
    let server = Server::with(
        Setup {
            strict: false,
            ..Setup::default()
        },
        |_| Say::text("good"),
    );
    let seconds_a_trial = |commands: usize| {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path();
        let checks: Vec<_> = (0..commands)
            .map(|n| serde_json::json!({"command": format!("true {n}")}))
            .collect();
        let cases = serde_json::json!({"should_trigger": [{"request": "Go", "expect": checks}]});
        std::fs::create_dir_all(dir.join("skills/s")).unwrap();
        std::fs::create_dir(dir.join("evals")).unwrap();
        let skill = "---\ndescription: Use for it\n---\nBe good.\n";
        std::fs::write(dir.join("skills/s/SKILL.md"), skill).unwrap();
        std::fs::write(dir.join("evals/s.yaml"), cases.to_string()).unwrap();
        let measured = common::median(3, || {
            let mut command = common::skillsift(dir, &["run", "--yes", "--json", "--fresh"]);
            command.args(["--rounds", "1", "--jobs", "1"]);
            command.args(server.args(Api::Chat));
            command
        });
        let summary: serde_json::Value = serde_json::from_str(&measured.stdout).unwrap();
        let row = &summary["skills"][0];
        assert_eq!(row["baseline_score"], 1.0, "every command is to succeed");
        measured.wall_seconds / row["trials"].as_f64().unwrap()
    };
    let sandboxed = (seconds_a_trial(COMMANDS + 1) - seconds_a_trial(1)) / COMMANDS as f64;
    let bare = common::median(COMMANDS, || {
        let mut bash = Command::new("bash");
        bash.args(["-c", "true"]);
        bash
    });
    println!(
        "a command: {:.1} ms in the sandbox, {:.1} ms bare; the sandbox adds {:.1} ms",
        sandboxed * 1e3,
        bare.wall_seconds * 1e3,
        (sandboxed - bare.wall_seconds) * 1e3
    );
}

fn many_calls() {
    let setup = Setup {
        latency: LATENCY,
        record: false,
        strict: false,
        ..Setup::default()
    };
    let server = Server::with(setup, |_| Say::text("good"));
    // A skill takes 25 calls: five rounds of two cases on two sides, and five must-not tries.
    for skills in [40, 400] {
        let scratch = tempfile::tempdir().unwrap();
        let dir = scratch.path();
        std::fs::create_dir(dir.join("evals")).unwrap();
        for n in 0..skills {
            std::fs::create_dir_all(dir.join(format!("skills/s{n}"))).unwrap();
            std::fs::write(
                dir.join(format!("skills/s{n}/SKILL.md")),
                format!("---\ndescription: Use for topic {n}\n---\nBe good.\n"),
            )
            .unwrap();
            let case =
                |m| format!("- {{request: Question {m} on {n}, expect: [{{contains: good}}]}}\n");
            std::fs::write(
                dir.join(format!("evals/s{n}.yaml")),
                format!(
                    "should_trigger:\n{}{}should_not_trigger: [Hello]\n",
                    case(1),
                    case(2)
                ),
            )
            .unwrap();
        }
        let measured = common::median(3, || {
            let mut command = common::skillsift(
                dir,
                &[
                    "run",
                    "--yes",
                    "--json",
                    "--fresh",
                    "--rounds",
                    "5",
                    "--jobs",
                    &JOBS.to_string(),
                ],
            );
            command
                .args(server.args(Api::Chat))
                .env("TMPDIR", std::env::temp_dir());
            command
        });
        let summary: serde_json::Value = serde_json::from_str(&measured.stdout).unwrap();
        assert_eq!(summary["spent"]["calls"], skills * 25);
        let floor = usize::div_ceil(skills * 25, JOBS) as f64 * LATENCY.as_secs_f64();
        println!(
            "{} calls: {measured}; {:.2} times the floor of {floor:.2} s",
            skills * 25,
            measured.wall_seconds / floor
        );
    }
}
