//! `--agent command`, with small shell scripts as the agents.

use super::rig::{assert_unscored, one_case, script, trials, verdicts};
use crate::support::server::KEY;
use crate::support::{Ran, Scratch, files_under};

fn run(scratch: &Scratch, agent: &str, more: &[&str]) -> Ran {
    script(scratch, "my agent.sh", agent);
    let mut command = scratch.command(&[
        "run",
        "--json",
        "--yes",
        "--rounds",
        "1",
        "--model",
        "openai/unpriced",
    ]);
    command
        .args(["--agent", "command", "--agent-command", "sh 'my agent.sh'"])
        .args(more);
    Ran::of(command.env("OPENAI_API_KEY", KEY))
}

fn workspace() -> Scratch {
    let scratch = Scratch::new();
    one_case(&scratch);
    scratch
}

#[test]
fn the_documented_agent_earns_a_verdict_and_reports_its_cost() {
    let page = include_str!("../../../docs/agents.md");
    let agent = page
        .split("#!/bin/sh\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let scratch = workspace();
    let case = |n| format!("  - {{request: Chore {n}, expect: [{{contains: DONE}}]}}\n");
    scratch.write(
        "evals/chores.yaml",
        format!("should_trigger:\n{}{}", case(1), case(2)),
    );
    let ran = run(&scratch, agent, &[]).exits(0);
    assert_eq!(verdicts(&ran), ["chores keep improves"]);
    assert_eq!(ran.json()["skills"][0]["trigger_rate"], 1.0);
    assert_eq!(ran.json()["spent"]["cost_usd"], 1.0);
}

#[test]
fn a_reply_comes_with_the_conversation_so_far() {
    let scratch = workspace();
    scratch.write(
        "evals/chores.yaml",
        "should_trigger: [{request: Sweep, replies: [Attic], expect: [{equals: DONE}]}]",
    );
    let agent = r#"case $(cat) in *Sweep*Where*Attic*) text=DONE;; *) text=Where?;; esac
        echo "{\"type\": \"answer\", \"text\": \"$text\"}""#;
    assert_eq!(
        verdicts(&run(&scratch, agent, &[]).exits(0)),
        ["chores remove not-needed"]
    );
}

#[test]
fn a_command_that_breaks_the_contract_is_never_scored() {
    for (agent, says) in [
        ("echo DONE", "ended without an answer"),
        (r#"echo '{"type": "answer"}'"#, "has no `text`"),
        (
            r#"echo '{"type": "error", "message": "It broke."}'"#,
            "It broke.",
        ),
        ("head -c 40000000 /dev/zero", "more than 32 MiB"),
    ] {
        assert_unscored(&run(&workspace(), agent, &[]).exits(3).says(says));
    }
}

#[test]
fn a_command_is_confined_and_its_key_reaches_neither_its_shell_nor_the_records() {
    let scratch = workspace();
    let secret = scratch.write(scratch.home.join("notes"), "HOME-SECRET");
    let agent = format!(
        r#"shell=$(sed 's/.*"shell":"\([^"]*\)".*/\1/')
        inner=$("$shell" -c "echo ran\$OPENAI_API_KEY; grep -as OPENAI /proc/$$/environ | tr -dc a-z")
        echo "{{\"type\": \"answer\", \"text\": \"own=$OPENAI_API_KEY inner=$inner file=$(cat {secret:?})\"}}""#
    );
    for (flags, expected) in [
        (&[][..], "own= inner=ran file="),
        (&["--allow-network"], "own=[secret] inner=ran file="),
    ] {
        let ran = run(&scratch, &agent, flags).exits(0);
        assert_eq!(
            trials(&scratch, &ran)[0]["outcome"]["answer"]["text"],
            expected
        );
    }
    let mut files = files_under(&scratch.work)
        .into_values()
        .chain(files_under(&scratch.private).into_values());
    assert!(!files.any(|bytes| String::from_utf8_lossy(&bytes).contains(KEY)));
}

#[test]
fn a_command_that_reports_no_usage_is_not_taken_to_be_free() {
    // A trial needs two worst cases, of $0.16 each, and the first trial uses one up.
    let ran = run(
        &workspace(),
        r#"echo '{"type": "answer", "text": "DONE"}'"#,
        &["--price", "0,10", "--budget", "0.4"],
    );
    let summary = ran.exits(3).json();
    assert!(
        summary["spent"]["calls"] == 1 && summary["spent"]["cost_usd"].is_null(),
        "{summary}"
    );
}
