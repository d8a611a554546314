//! `--budget` holds for programs that send their calls without asking.

use serde_json::json;

use super::rig::{Agent, Rig, assert_unscored, verdicts};
use crate::support::Ran;
use crate::support::server::Say;

/// At the default `--jobs`.
fn run_within(rig: &Rig, budget: &str) -> Ran {
    let mut command = rig.scratch.command(&["run", "--json", "--rounds", "1"]);
    command.args(["--budget", budget, "--max-tokens", "4000"]);
    rig.aim(&mut command);
    Ran::of(&mut command)
}

/// A call whose reply and next prompt are each some 2,000 tokens long.
fn long_step(agent: Agent) -> Say {
    agent.shell(&format!("sleep 0.3 # {}", "padding ".repeat(1_000)))
}

fn with_cases(rig: Rig, requests: &[&str]) -> Rig {
    let rig = rig.with_one_case();
    let case = |request| json!({"request": request, "expect": [{"contains": "DONE"}]});
    let cases = json!({"should_trigger": Vec::from_iter(requests.iter().map(case))});
    rig.scratch.write("evals/chores.yaml", cases.to_string());
    rig
}

#[test]
fn a_cli_is_ended_before_a_call_that_the_budget_would_not_cover() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = Rig::new(agent, move |_| long_step(agent)).with_one_case();
        assert_unscored(&run_within(&rig, "0.35").exits(3));
        let bill = rig.server.bill();
        assert!(bill.calls > 1 && bill.usd <= 0.35, "{agent:?}: {bill:?}");
    }
}

#[test]
fn trials_that_grow_long_together_stay_within_the_budget() {
    for agent in Agent::among(Agent::ALL) {
        // The short case makes the others look cheap, so that they all start.
        let rig = Rig::new(agent, move |seen| {
            if seen.mentions("LONG") {
                long_step(agent)
            } else {
                Say::text("DONE")
            }
        });
        let rig = with_cases(rig, &["Short.", "LONG 1", "LONG 2", "LONG 3", "LONG 4"]);
        run_within(&rig, "1.5").exits(3).says("the budget ran out");
        let bill = rig.server.bill();
        assert!((0.5..=1.5).contains(&bill.usd), "{agent:?}: {bill:?}");
    }
}

#[test]
fn a_budget_that_holds_one_trial_at_a_time_still_finishes_them_all() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = with_cases(Rig::new(agent, |_| Say::text("DONE")), &["One.", "Two."]);
        let ran = run_within(&rig, "0.4").exits(0);
        assert_eq!(verdicts(&ran), ["chores remove not-needed"], "{agent:?}");
    }
}

#[test]
fn a_budget_below_a_trials_reservation_is_refused_before_any_call() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = Rig::new(agent, |_| Say::text("DONE")).with_one_case();
        run_within(&rig, "0.1")
            .exits(2)
            .says("does not cover the two calls");
        assert_eq!(rig.server.bill().calls, 0);
    }
}

#[cfg(unix)]
#[test]
fn a_command_that_keeps_calling_is_ended_within_the_budget() {
    let scratch = crate::support::Scratch::new();
    super::rig::one_case(&scratch);
    // Each call costs $0.10, and is logged before it is reported.
    let log = scratch.work.join("calls");
    let usage = json!({"type": "usage", "input_tokens": 0, "output_tokens": 10_000});
    let body = format!("while :; do echo >> {log:?}; echo '{usage}'; sleep 0.2; done");
    super::rig::script(&scratch, "agent.sh", &body);
    let mut command = scratch.command(&["run", "--model", "openai/any", "--no-sandbox"]);
    command.args(["--agent-command", "./agent.sh", "--price", "0,10"]);
    Ran::of(command.args(["--budget", "1"])).exits(3);
    let calls = scratch.read("calls").lines().count();
    assert!((5..=10).contains(&calls), "{calls}");
}
