//! Skills that stand in for each other are each not needed, but one of them is.

use serde_json::{Value, json};

use super::output;
use crate::support::server::{Api, Say, Seen, Server};
use crate::support::{Ran, Scratch};

/// Runs the whole library against itself. Each skill that the model can load gives the answer.
fn judged(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        scratch.skill(name, "Use for the vault.", "It is 42.");
        let case = |n| json!({"request": format!("Question {n} about the vault"), "expect": [{"contains": "42"}]});
        let cases = json!({"should_trigger": [case(1), case(2)], "should_not_trigger": ["Hello"]});
        scratch.write(format!("evals/{name}.yaml"), cases.to_string());
    }
    let server = Server::start(|seen: &Seen| {
        match ["vault-a", "vault-b", "vault-c"]
            .into_iter()
            .find(|name| seen.mentions(name))
        {
            _ if seen.called("Skill") => Say::text("42"),
            Some(name) if seen.request().contains("vault") => Say::load(name),
            _ => Say::text("No idea."),
        }
    });
    let args = [
        "run",
        "--yes",
        "--json",
        "--profile",
        "all",
        "--baseline",
        "all-but-this",
    ];
    let summary = Ran::of(scratch.command(&args).args(server.args(Api::Chat)))
        .exits(0)
        .json();
    assert!(
        summary["skills"]
            .as_array()
            .unwrap()
            .iter()
            .all(|row| row["verdict"] == "remove"),
        "{summary:#}"
    );
    scratch
}

fn held(saved: &Value) -> Vec<&str> {
    saved["evidence"]
        .as_object()
        .unwrap()
        .values()
        .map(|row| row["held"].as_str().unwrap_or("-"))
        .collect()
}

#[test]
fn a_profile_holds_one_of_those_that_cover_for_each_other_and_says_so() {
    let scratch = judged(&["vault-a", "vault-b", "vault-c"]);
    let ran = scratch
        .run(&["profile", "save", "lean", "--strict", "--apply", "--json"])
        .exits(0);
    let saved = ran
        .says("`vault-a` stays in the profile")
        .says("none with all 2 gone")
        .json();
    assert_eq!(held(&saved), ["uncovered", "-", "-"]);
    assert_eq!(
        output(&scratch, "profile use lean")["archive"],
        json!(["vault-b", "vault-c"])
    );
}

#[test]
fn a_skill_may_go_if_the_one_that_covers_for_it_is_pinned() {
    let scratch = judged(&["vault-a", "vault-b"]);
    scratch.write(".skillsift/pins", "vault-b\n");
    assert_eq!(
        held(&output(&scratch, "profile save lean --strict")),
        ["-", "pinned"]
    );
}

#[test]
fn the_review_says_which_skill_a_remove_verdict_counts_on() {
    let scratch = judged(&["vault-a", "vault-b"]);
    scratch
        .run(&["tidy"])
        .exits(0)
        .says("`vault-a` got `remove` while `vault-b` took its requests");
}
