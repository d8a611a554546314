//! From a library without cases to a lighter one, and back to the same bytes.

use std::path::Path;

use serde_json::{Value, json};

use super::{column, output};
use crate::support::server::{Api, Say, Seen, Server};
use crate::support::{Ran, Scratch, files_under, shared};

/// A model that needs the skill `needed` for its cases, and knows every other answer already.
fn model(needed: &'static str) -> Server {
    Server::start(move |seen: &Seen| {
        let request = seen.request();
        if seen.system.contains("should_not_trigger") {
            let subject = if request.contains(&format!("<skill name=\"{needed}\"")) {
                "vault"
            } else {
                "moon"
            };
            let case = |n| json!({"request": format!("Question {n} about the {subject}"), "expect": [{"contains": "42"}]});
            let draft = json!({"should_trigger": [case(1), case(2)], "should_not_trigger": ["Tell me a story"]});
            Say::text(draft.to_string())
        } else if !request.contains("about the vault") || seen.called("Skill") {
            Say::text("42")
        } else if seen.mentions(needed) {
            Say::load(needed)
        } else {
            Say::text("No idea.")
        }
    })
}

fn whole_way(scratch: &Scratch, needed: &'static str) {
    let server = model(needed);
    let paid = |args: &[&str]| {
        Ran::of(
            scratch
                .command(args)
                .args(["--yes", "--json"])
                .args(server.args(Api::Chat)),
        )
    };
    let weight = || {
        scratch.run(&["lint", "--json"]).json()["chars_per_turn"]["skills"]
            .as_u64()
            .unwrap()
    };
    let mut approved = Vec::new();
    let mut approve = |output: Value| {
        let ids = column(&output["proposals"], "id");
        scratch.run(&[&["approve"], &ids[..]].concat()).exits(0);
        approved.extend(ids.into_iter().map(str::to_owned));
    };
    let before = files_under(&scratch.work);
    let heavy = weight();

    let found = output(scratch, "init");
    assert_eq!(
        found["without_cases"].as_array().unwrap().len(),
        found["found"]["skills"]
    );
    approve(found);
    approve(paid(&["draft", "cases"]).exits(0).json());
    let verdicts = paid(&["run"]).exits(0).json();
    let kept = verdicts["skills"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["verdict"] == "keep");
    assert_eq!(column(&kept.cloned().collect(), "skill"), [needed]);

    approve(output(scratch, "profile save today --min-confidence 0.75"));
    approve(output(scratch, "profile use today"));
    let held = output(scratch, "profile show today");
    let weighty = held["skills"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["held"] != "weightless");
    assert_eq!(column(&weighty.cloned().collect(), "skill"), [needed]);
    assert!(weight() < heavy && weight() == held["chars_per_turn"]);

    for id in approved.iter().rev() {
        scratch.run(&["undo", id]).exits(0);
    }
    let mut after = files_under(&scratch.work);
    after.retain(|path, _| !path.starts_with("results"));
    assert!(after == before, "{:?}", after.keys());
}

#[test]
fn a_library_without_cases_ends_lighter_and_undo_gives_back_the_same_bytes() {
    let scratch = Scratch::new();
    scratch.skill(
        "safe-code",
        "Use when asked how to open the strongroom.",
        "The code is forty-two.",
    );
    scratch.skill("night-sky", "Use when asked about astronomy.", "Look up.");
    scratch.skill("plain-sums", "Use when asked to add numbers.", "Add them.");
    whole_way(&scratch, "safe-code");
}

#[test]
fn so_does_a_library_of_public_skills() {
    let Some(public) = shared("data/skills") else {
        return;
    };
    let scratch = Scratch::new();
    let is_case = |path: &Path| {
        path.iter()
            .any(|part| part == "evals" || part == "evaluations")
    };
    for (path, bytes) in files_under(&public)
        .into_iter()
        .filter(|(path, _)| !is_case(path))
    {
        scratch.write(Path::new("skills").join(path), bytes);
    }
    whole_way(&scratch, "systematic-debugging");
}
