//! `run` and `compare`, against a scripted model whose skills have known effects.

mod actions;
mod blame;
mod checks;
mod conversation;
mod documents;
mod drafts;
mod estimates;
mod faults;
mod injected;
mod innocent;
mod input;
mod judge;
mod models;
mod money;
mod needs;
mod review;
mod since_commit;
mod trials;
mod verdicts;
mod versions;

use std::process::Command;

use serde_json::Value;

use crate::support::server::{Api, Say, Seen, Server};
use crate::support::{Ran, Scratch};

/// The model loads a skill whose description says `about TOPIC` when the request has that word, and
/// one `about anything` always. It says what a loaded body tells it to after `SAY`, else what the
/// request tells it to after `KNOWN`.
fn model(seen: &Seen) -> Say {
    let request = seen.request().rsplit("</skill>").next().unwrap();
    for (name, description) in seen
        .system
        .lines()
        .filter_map(|line| line.strip_prefix("- ")?.split_once(": "))
    {
        let topic = word_after(description, "about ").unwrap_or("nothing");
        if !seen.called("Skill") && (topic == "anything" || request.contains(topic)) {
            return Say::load(name);
        }
    }
    let told = seen
        .results
        .iter()
        .chain(&seen.user)
        .find_map(|text| word_after(text, "SAY "));
    Say::text(
        told.or_else(|| word_after(request, "KNOWN "))
            .unwrap_or("dunno"),
    )
}

fn word_after<'a>(text: &'a str, mark: &str) -> Option<&'a str> {
    text.split_once(mark)?.1.split_whitespace().next()
}

/// A skill with two cases on `topic` that expect the answer `good`, and one must-not.
fn skill(scratch: &Scratch, name: &str, about: &str, body: &str, topic: &str) {
    scratch.skill(name, &format!("Use for requests about {about}"), body);
    let case =
        |n| format!("  - request: Question {n} on {topic}\n    expect:\n      - contains: good\n");
    scratch.write(
        format!("evals/{name}.yaml"),
        format!(
            "should_trigger:\n{}{}should_not_trigger:\n  - Hello\n",
            case(1),
            case(2)
        ),
    );
}

fn essential(scratch: &Scratch) {
    skill(scratch, "essential", "tickets", "SAY good", "tickets");
}

/// One skill for each verdict that the model alone can bring about.
fn library() -> Scratch {
    let scratch = Scratch::new();
    essential(&scratch);
    skill(
        &scratch,
        "outgrown",
        "sums",
        "Think first.",
        "sums KNOWN good",
    );
    skill(&scratch, "harmful", "dates", "SAY bad", "dates KNOWN good");
    skill(&scratch, "greedy", "anything", "SAY good", "essays");
    skill(&scratch, "shy", "obscurities", "SAY good", "releases");
    skill(&scratch, "hopeless", "riddles", "Think first.", "riddles");
    scratch
}

fn command(scratch: &Scratch, server: &Server, args: &[&str]) -> Command {
    let mut command = scratch.command(&["run"]);
    command
        .args(server.args(Api::Chat))
        .args(args)
        .envs(server.env());
    command
}

/// With consent given, and JSON out.
fn run(scratch: &Scratch, server: &Server, args: &[&str]) -> Ran {
    Ran::of(command(scratch, server, args).args(["--yes", "--json"]))
}

fn row<'a>(summary: &'a Value, skill: &str) -> &'a Value {
    summary["skills"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["skill"] == skill)
        .unwrap_or_else(|| panic!("no {skill} in {summary:#}"))
}

/// Each skill as "name verdict reason", with `?` after a verdict that is not firm.
fn verdicts(summary: &Value) -> Vec<String> {
    let line = |row: &Value| {
        let [skill, verdict, reason] =
            ["skill", "verdict", "reason"].map(|key| row[key].as_str().unwrap());
        format!(
            "{skill} {verdict}{} {reason}",
            if row["firm"] == false && verdict != "unmeasured" {
                "?"
            } else {
                ""
            }
        )
    };
    summary["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(line)
        .collect()
}

fn stored_trials(scratch: &Scratch, summary: &Value) -> Vec<Value> {
    let lines = scratch.read(format!("{}/trials.jsonl", summary["run"].as_str().unwrap()));
    lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}
