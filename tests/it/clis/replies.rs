//! What a CLI calls a success is not always the model's answer.

use serde_json::json;

use super::rig::{Agent, Rig, assert_unscored, lists, trials, verdicts};
use crate::support::Ran;
use crate::support::server::{Fault, Say, Seen};

/// `chores` runs in a subagent, whose requests go to `forked`.
fn with_forked_skill(forked: impl Fn(&Seen) -> Say + Send + Sync + 'static) -> Rig {
    let rig = Rig::new(Agent::ClaudeCode, move |seen| match () {
        _ if seen.mentions("FORKED-BODY") => forked(seen),
        _ if lists(seen, "chores") && seen.calls.is_empty() => Say::load("chores"),
        _ => Say::text("Swept."),
    })
    .with_one_case();
    rig.scratch.write(
        "skills/chores/SKILL.md",
        "---\ndescription: Use for chores.\ncontext: fork\n---\nFORKED-BODY\n",
    );
    rig
}

#[test]
fn an_empty_reply_is_an_error() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = Rig::new(agent, |_| Say::text("")).with_one_case();
        assert_unscored(&rig.run(&[]).exits(3).says("the reply is empty"));
    }
}

#[test]
fn silence_after_work_with_a_tool_is_scored() {
    for agent in Agent::among(Agent::CLIS) {
        let work = move |seen: &Seen| {
            if seen.calls.is_empty() {
                agent.shell("touch swept")
            } else {
                Say::text("")
            }
        };
        let rig = Rig::new(agent, work).with_one_case();
        rig.scratch.write(
            "evals/chores.yaml",
            "should_trigger: [{request: Sweep., expect: [{file_exists: swept}]}]",
        );
        assert_eq!(
            verdicts(&rig.run(&[]).exits(0)),
            ["chores remove not-needed"],
            "{agent:?}"
        );
    }
}

#[test]
fn an_answer_that_claude_code_had_continued_is_scored_whole() {
    for agent in Agent::among([Agent::ClaudeCode]) {
        let halves = |seen: &Seen| {
            if seen.mentions("limit hit") {
                Say::text("NE")
            } else {
                Say::Cut("DO".into())
            }
        };
        let rig = Rig::new(agent, halves).with_one_case();
        assert_eq!(
            verdicts(&rig.run(&[]).exits(0)),
            ["chores remove not-needed"]
        );
    }
}

#[test]
fn an_api_error_in_a_forked_skill_is_not_its_answer() {
    for _ in Agent::among([Agent::ClaudeCode]) {
        let ran = with_forked_skill(|_| Say::Fault(Fault::Status(400))).run(&[]);
        assert_eq!(
            verdicts(&ran.exits(3).says("a subagent's call failed")),
            ["chores unmeasured errors"]
        );
    }
}

#[test]
fn a_forked_skills_output_counts_against_the_budget_as_it_runs() {
    for _ in Agent::among([Agent::ClaudeCode]) {
        let rig = with_forked_skill(|seen| streamed(seen, "sleep 0.3", 3_000));
        let mut command =
            rig.scratch
                .command(&["run", "--json", "--budget", "0.3", "--max-tokens", "4000"]);
        rig.aim(command.args(["--jobs", "1", "--rounds", "1", "--max-turns", "20"]));
        Ran::of(&mut command).exits(3).says("budget");
        // Each costs $0.03.
        let calls = rig
            .server
            .seen()
            .iter()
            .filter(|seen| seen.mentions("FORKED-BODY"))
            .count();
        assert!((2..=9).contains(&calls), "{calls}");
    }
}

#[test]
fn a_forked_skill_that_never_ends_runs_out_of_turns() {
    for _ in Agent::among([Agent::ClaudeCode]) {
        let rig = with_forked_skill(|seen| {
            if seen.number < 30 {
                streamed(seen, "sleep 0.3", 1)
            } else {
                Say::text("Out.")
            }
        });
        let trials = trials(&rig.scratch, &rig.run(&["--max-turns", "2"]));
        let with = trials
            .iter()
            .find(|trial| trial["side"] == "profile")
            .unwrap();
        assert_eq!(with["outcome"]["answer"]["cut"], "max-turns");
        assert!(rig.server.bill().calls < 10);
    }
}

/// A call of `Bash`, with its output tokens at the end of the stream alone, as the real API gives them.
fn streamed(seen: &Seen, command: &str, output_tokens: u64) -> Say {
    let id = format!("id_{}", seen.number);
    let usage = json!({"input_tokens": 10, "output_tokens": 1});
    let message = json!({"id": id, "role": "assistant", "model": seen.json["model"], "content": [], "usage": usage});
    let block = json!({"type": "tool_use", "id": id, "name": "Bash", "input": {}});
    let delta = json!({"type": "input_json_delta", "partial_json": json!({"command": command}).to_string()});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": output_tokens}}),
        json!({"type": "message_stop"}),
    ];
    let body = events
        .map(|event| {
            format!(
                "event: {}\ndata: {event}\n\n",
                event["type"].as_str().unwrap()
            )
        })
        .concat();
    Say::Raw {
        status: 200,
        headers: vec![("content-type".into(), "text/event-stream".into())],
        body,
    }
}

#[test]
fn a_sibling_skill_that_claude_code_does_not_have_is_a_lack() {
    for agent in Agent::among([Agent::ClaudeCode]) {
        let rig = Rig::new(agent, |seen| match seen.calls.len() {
            0 if lists(seen, "chores") => Say::load("chores"),
            1 => Say::load("mopping"),
            _ => Say::text("Swept."),
        })
        .with_one_case();
        let trials = trials(&rig.scratch, &rig.run(&[]));
        let with = trials
            .iter()
            .find(|trial| trial["side"] == "profile")
            .unwrap();
        assert_eq!(
            with["outcome"]["answer"]["lacked"],
            json!(["the skill `mopping`"])
        );
    }
}
