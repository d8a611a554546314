//! A CLI that is missing, logged out, refused, limited or stuck gets a message and never a score.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::rig::{Agent, Rig, assert_unscored, verdicts};
use crate::support::Ran;
use crate::support::server::{Fault, KEY, Say};

fn refusal(status: u16, kind: &str, message: &str, headers: &[(&str, &str)]) -> Say {
    let headers = headers
        .iter()
        .chain(&[("content-type", "application/json")]);
    Say::Raw {
        status,
        headers: headers
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        body: json!({"type": "error", "error": {"type": kind, "message": message}}).to_string(),
    }
}

#[test]
fn a_missing_cli_says_how_to_install_it() {
    for agent in Agent::CLIS {
        let rig = Rig::new(agent, |_| Say::text("DONE")).with_one_case();
        let ran = Ran::of(rig.command(&[]).env("PATH", &rig.scratch.home));
        ran.exits(2).says("is not on PATH").says("npm install -g @");
        Ran::of(rig.command(&["--dry-run"]).env("PATH", &rig.scratch.home)).exits(0);
    }
}

#[test]
fn a_refused_key_stops_the_run_and_is_not_shown() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = Rig::new(agent, |_| {
            refusal(401, "authentication_error", &format!("Bad key {KEY}"), &[])
        })
        .with_one_case();
        let ran = rig.run(&[]);
        assert_unscored(&ran);
        assert!(
            ran.code != Some(0) && !ran.stdout.contains(KEY) && !ran.stderr.contains(KEY),
            "{ran:?}"
        );
        // Two trials, each with the CLI's own retries, and no second try of either.
        assert!(rig.server.bill().calls <= 6, "{agent:?}");
        ran.says(agent.name()).says("401");
    }
}

#[test]
fn a_usage_limit_stops_the_run_and_the_same_command_resumes_it() {
    for agent in Agent::among(Agent::CLIS) {
        let limited = Arc::new(AtomicBool::new(true));
        let is_limited = Arc::clone(&limited);
        let rig = Rig::new(agent, move |seen| {
            if seen.number == 0 || !is_limited.load(Ordering::SeqCst) {
                return Say::text("DONE");
            }
            let headers = [
                ("anthropic-ratelimit-unified-status", "rejected"),
                (
                    "anthropic-ratelimit-unified-representative-claim",
                    "five_hour",
                ),
            ];
            refusal(
                429,
                "usage_limit_reached",
                "The limit is reached.",
                &headers,
            )
        })
        .with_one_case();
        let run = || {
            let mut command = rig
                .scratch
                .command(&["run", "--json", "--yes", "--rounds", "1", "--jobs", "1"]);
            rig.aim(&mut command);
            Ran::of(
                command
                    .env_remove("ANTHROPIC_API_KEY")
                    .env("CLAUDE_CODE_OAUTH_TOKEN", KEY),
            )
        };
        let stopped = run().exits(3).says("hit your").says("limit");
        assert_eq!(stopped.json()["skills"][0]["verdict"], "unmeasured");
        limited.store(false, Ordering::SeqCst);
        let resumed = run().exits(0);
        assert_eq!(verdicts(&resumed), ["chores remove not-needed"]);
        assert_eq!(resumed.json()["spent"]["calls"], 1, "{agent:?}");
    }
}

#[test]
fn a_cli_tries_a_failing_call_three_times() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = Rig::new(agent, |_| Say::Fault(Fault::Status(500))).with_one_case();
        assert_unscored(&rig.run(&["--max-trials", "1"]).exits(3));
        assert_eq!(rig.server.bill().calls, 3, "{agent:?}");
    }
}

#[test]
fn an_overloaded_server_costs_a_cli_no_attempt_until_patience_runs_out() {
    for agent in Agent::among(Agent::CLIS) {
        let busy = || {
            refusal(
                529,
                "overloaded_error",
                "Overloaded",
                &[("retry-after", "0")],
            )
        };
        let rig = Rig::new(agent, move |seen| {
            if seen.number < 9 {
                busy()
            } else {
                Say::text("DONE")
            }
        })
        .with_one_case();
        let ran = rig.run(&["--patience", "300", "--no-review"]).exits(0);
        assert_eq!(ran.json()["skills"][0]["errors"], 0, "{agent:?}");
        let down = Rig::new(agent, move |_| busy()).with_one_case();
        assert_unscored(&down.run(&["--patience", "1"]).exits(3).says("--patience"));
    }
}

#[test]
fn a_model_that_never_answers_times_the_cli_out() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = Rig::new(agent, |_| Say::Fault(Fault::Hang)).with_one_case();
        assert_unscored(&rig.run(&["--timeout", "2"]).exits(3).says("timed out"));
    }
}

#[test]
fn a_failing_model_is_an_error_and_no_other_model_is_tried() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = Rig::new(agent, |_| {
            refusal(400, "invalid_request_error", "Scripted refusal", &[])
        })
        .with_one_case();
        assert_unscored(&rig.run(&[]).exits(3).says("Scripted refusal"));
        let seen = rig.server.seen();
        assert!(
            seen.iter()
                .all(|other| other.json["model"] == seen[0].json["model"]),
            "{agent:?}"
        );
    }
}
