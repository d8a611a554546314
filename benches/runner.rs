//! What the runner itself costs: 1,000 and 10,000 calls with 50 ms latency at `--jobs 32`.

mod common;
#[expect(dead_code, unused_imports, reason = "only plain answers are needed")]
#[path = "../tests/it/support/server/mod.rs"]
mod server;

use std::time::Duration;

use server::{Api, Say, Server, Setup};

const LATENCY: Duration = Duration::from_millis(50);
const JOBS: usize = 32;

fn main() {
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
