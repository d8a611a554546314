//! What keeps a remove candidate in the library, and what a saved profile may drop.

use serde_json::{Value, json};

use super::plugins::skill_in;
use super::release_day::model;
use super::{DAY, column, log, output, run, skill};
use crate::support::server::{Api, Server};
use crate::support::{Ran, Scratch};

/// Skills that the model has outgrown, and no cases.
fn outgrown(names: &[&str]) -> Scratch {
    let scratch = Scratch::new();
    for name in names {
        skill_in(&scratch, "skills", name, "Use for requests about the moon.");
    }
    scratch
}

fn measure(scratch: &Scratch, server: &Server, args: &[&str]) -> Value {
    let mut command = scratch.command(&["run", "--draft", "--yes", "--json"]);
    command.args(args).args(server.args(Api::Chat));
    Ran::of(&mut command).exits(0).json()
}

fn held(scratch: &Scratch, skill: &str) -> Value {
    output(scratch, "profile save probe")["evidence"][skill]["held"].take()
}

#[test]
fn a_verdict_on_cases_that_were_rejected_or_edited_drops_nothing() {
    let scratch = outgrown(&["spare-kit"]);
    measure(&scratch, &Server::start(model), &[]);
    assert_eq!(held(&scratch, "spare-kit"), Value::Null);
    output(&scratch, "reject 1");
    assert_eq!(held(&scratch, "spare-kit"), "cases-changed");

    output(&scratch, "undo 1");
    output(&scratch, "profile save lean --apply");
    assert_eq!(
        output(&scratch, "profile use lean")["archive"],
        json!(["spare-kit"])
    );
    let cases = scratch.read("evals/spare-kit.yaml");
    scratch.write("evals/spare-kit.yaml", format!("# Read.\n{cases}"));
    assert_eq!(held(&scratch, "spare-kit"), Value::Null);
    scratch.write("evals/spare-kit.yaml", cases.replace("go{2}d", "better"));
    assert_eq!(held(&scratch, "spare-kit"), "cases-changed");
    assert_eq!(
        output(&scratch, "profile use lean")["held"],
        json!({"spare-kit": "cases-changed"})
    );
}

#[test]
fn a_verdict_from_another_effort_or_endpoint_drops_nothing() {
    let scratch = outgrown(&["first-kit", "second-kit"]);
    let server = Server::start(model);
    measure(&scratch, &server, &[]);
    measure(&scratch, &server, &["first-kit", "--effort", "low"]);
    assert_eq!(held(&scratch, "second-kit"), "other-setup");
    measure(&scratch, &Server::start(model), &["first-kit"]);
    assert_eq!(held(&scratch, "second-kit"), "other-setup");
    measure(&scratch, &server, &["first-kit"]);
    assert_eq!(held(&scratch, "second-kit"), Value::Null);
}

#[test]
fn the_table_holds_what_a_skill_outside_the_run_requires() {
    let scratch = outgrown(&["main-kit", "spare-kit"]);
    scratch.write("evals/main-kit.yaml", "requires: [spare-kit]\n");
    let summary = measure(&scratch, &Server::start(model), &["spare-kit"]);
    assert_eq!(summary["skills"][0]["action"], "none");
    assert_eq!(summary["skills"][0]["held"], "required");
    assert_eq!(held(&scratch, "spare-kit"), "required");
}

#[test]
fn a_teammate_loses_only_the_skills_that_were_judged() {
    let author = outgrown(&["same-kit", "namesake-kit", "needed-kit"]);
    measure(&author, &Server::start(model), &[]);
    output(&author, "profile save lean --apply");
    output(&author, "profile save strict --strict --apply");

    let mate = outgrown(&["same-kit", "needed-kit", "personal", "shelved"]);
    skill_in(&mate, "skills", "namesake-kit", "Use for something else.");
    mate.write(
        "skills/alias/SKILL.md",
        "---\nname: same-kit\ndescription: Use when mine.\n---\nMine.\n",
    );
    mate.write("evals/personal.yaml", "requires: [needed-kit]\n");
    mate.write("profiles/mine.yaml", "drop: [shelved]\n");
    output(&mate, "profile use mine --apply");
    for file in ["profiles/lean.yaml", "profiles/strict.yaml"] {
        mate.write(file, author.read(file));
    }
    let lean = output(&mate, "profile use lean");
    assert_eq!(lean["archive"], json!(["same-kit"]));
    assert_eq!(lean["restore"], json!([]));
    assert_eq!(
        lean["held"],
        json!({"namesake-kit": "edited", "needed-kit": "required"})
    );
    let strict = output(&mate, "profile use strict");
    assert_eq!(strict["archive"].as_array().unwrap().len(), 5);
}

#[test]
fn a_skill_that_goes_is_named_if_it_is_in_use_or_another_model_keeps_it() {
    let scratch = Scratch::new();
    let names = ["busy", "kept", "unmissed"];
    for name in names {
        skill(&scratch, name, 1);
    }
    log(&scratch, &[("busy", 5)]);
    run(&scratch, "a", &[("kept", "keep", "improves", true)]);
    let older = "results/a/summary.json";
    scratch.write(
        older,
        scratch.read(older).replace("compat/m", "compat/small"),
    );
    run(
        &scratch,
        "b",
        &names.map(|name| (name, "remove", "no-gain", true)),
    );
    for command in ["save lean --apply", "use lean"] {
        let warnings = output(&scratch, &format!("profile {command} --logs log.jsonl"))["warnings"]
            .to_string();
        assert!(
            warnings.contains("`busy` is left out, though your logs show 1 use"),
            "{warnings}"
        );
        assert!(
            warnings.contains("`kept` is left out, though the latest run on compat/small"),
            "{warnings}"
        );
        assert!(!warnings.contains("unmissed"), "{warnings}");
    }
}

#[test]
fn a_pin_on_the_users_own_skill_counts_in_every_workspace() {
    let mut scratch = Scratch::new();
    for name in ["precious", "other"] {
        skill_in(
            &scratch,
            scratch.home.join(".claude/skills"),
            name,
            "Use when asked.",
        );
    }
    scratch.write(".skillsift/pins", "precious\nlocal\n");
    output(&scratch, "profile show");

    scratch.work = scratch.work.with_file_name("elsewhere");
    skill(&scratch, "local", 1);
    let switch = output(&scratch, "profile use no-skills --scope all");
    assert_eq!(switch["pinned"], json!(["precious"]));
    assert_eq!(switch["archive"], json!(["local", "other"]));
    let unpin = scratch.run(&["tidy", "--scope", "all", "unpin", "precious"]);
    unpin.exits(2).says("pinned in another workspace");
}

#[test]
fn tidy_archives_an_idle_skill_only_if_nothing_holds_it() {
    let scratch = Scratch::new();
    for name in ["busy", "kept", "needed", "needless", "untried"] {
        skill(&scratch, name, 200 * DAY);
    }
    scratch.write("evals/busy.yaml", "requires: [needed]\n");
    log(&scratch, &[("", 200 * DAY), ("busy", 5)]);
    let removed = |name| (name, "remove", "no-gain", true);
    run(
        &scratch,
        "r",
        &[
            removed("busy"),
            removed("needless"),
            ("kept", "keep", "improves", true),
        ],
    );
    let rows = &output(&scratch, "tidy --logs log.jsonl")["skills"];
    assert_eq!(
        column(rows, "state"),
        ["active", "stale", "stale", "archive", "archive"]
    );
    assert_eq!(column(rows, "held"), ["-", "earned", "required", "-", "-"]);
}
