//! The commands in which a model writes: `draft cases`, `tune` and `grade`.

mod cases;
#[cfg(unix)]
mod commands;
mod grade;
mod material;
mod tune;

use crate::support::server::{Api, Say, Server};
use crate::support::{Ran, Scratch};

const DESCRIPTION: &str = "Use for any request that has a number in it, whatever it may be about.";
const BODY: &str = "Prefix each ticket with OPS- and keep the subject under fifty characters.";

fn workspace() -> Scratch {
    let scratch = Scratch::new();
    scratch.skill("ticket-ids", DESCRIPTION, BODY);
    scratch
}

/// Runs a command against `server`, with consent to spend.
pub fn paid(scratch: &Scratch, server: &Server, args: &[&str]) -> Ran {
    Ran::of(
        scratch
            .command(args)
            .arg("--yes")
            .args(server.args(Api::Messages))
            .envs(server.env()),
    )
}

#[test]
fn no_command_calls_a_model_in_a_dry_run_or_without_consent() {
    let scratch = workspace();
    let server = Server::start(|_| unreachable!());
    for args in [&["draft", "cases"][..], &["tune", "ticket-ids"], &["grade"]] {
        let dry = Ran::of(
            scratch
                .command(args)
                .args(["--dry-run", "--json"])
                .args(server.args(Api::Messages)),
        );
        let estimate = &dry.exits(0).json()["estimate"];
        let [low, expected, high] =
            ["low", "expected", "high"].map(|end| estimate[end]["cost_usd"].as_f64().unwrap());
        assert!(0.0 < low && low < expected && expected < high, "{estimate}");
        Ran::of(
            scratch
                .command(args)
                .args(server.args(Api::Messages))
                .envs(server.env()),
        )
        .exits(2)
        .says("--yes");
    }
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn the_budget_that_a_refusal_names_is_enough_for_a_call() {
    let scratch = workspace();
    let server = Server::start(|_| Say::text("No."));
    let refusal = paid(&scratch, &server, &["grade", "--budget", "0.01"])
        .exits(2)
        .says("does not cover")
        .stderr;
    let needed = refusal
        .split_whitespace()
        .filter_map(|word| word.strip_prefix('$'))
        .next_back()
        .unwrap();
    paid(&scratch, &server, &["grade", "--budget", needed]).exits(3);
    assert!(server.bill().calls > 0);
}
