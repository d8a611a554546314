//! A workspace and its private folder, as version 0.1.0 (commit 6b0fb99) left them.
//! Every later version must open them, so never regenerate the fixture.
//!
//! It was made by `run --draft`, `profile save lean --apply`, `profile use lean --apply` and
//! `tidy pin ticket-ids --apply`, against a scripted model.

use std::path::Path;

use serde_json::Value;

use crate::support::{Scratch, files_under};

const RUN: &str = "runs/20261231T231352.625Z-anthropic-fixture";

fn stored_by_the_release() -> Scratch {
    let scratch = Scratch::new();
    let root = scratch.work.parent().unwrap();
    let quoted_root = serde_json::to_string(root).unwrap();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/0.1.0");
    for (path, bytes) in files_under(&fixture) {
        let text = String::from_utf8(bytes).unwrap();
        let text = text.replace("$ROOT", quoted_root.trim_matches('"'));
        scratch.write(root.join(path), text);
    }
    scratch
}

fn values_of<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    let rows = rows.as_array().unwrap();
    rows.iter()
        .map(|row| row[field].as_str().unwrap())
        .collect()
}

#[test]
fn its_run_opens_with_every_verdict_and_answer() {
    let scratch = stored_by_the_release();
    scratch
        .run(&["report", RUN, "--format", "markdown"])
        .exits(0)
        .says("harmful")
        .says("no-gain")
        .says("ticket-ids")
        .says("ports");

    scratch.run(&["report", RUN]).exits(0);
    let page = scratch.read(Path::new(RUN).join("report.html"));
    assert!(page.contains("[OPS-412] Fix it"));
    assert!(page.contains("The skill gives a wrong sum."));
}

#[test]
fn its_waiting_drafts_can_be_approved() {
    let scratch = stored_by_the_release();
    let pending = scratch.run(&["pending", "--json"]).exits(0).json();
    assert_eq!(values_of(&pending["proposals"], "id"), ["1", "2"]);

    scratch.run(&["approve", "1"]).exits(0);
    assert!(scratch.read("evals/ports.yaml").contains("8417"));
}

#[test]
fn its_changes_can_be_undone() {
    let scratch = stored_by_the_release();
    for id in ["5", "4", "3"] {
        scratch.run(&["undo", id]).exits(0);
    }
    let restored = scratch.read("skills/sums/SKILL.md");
    assert!(restored.contains("Always answer five."));
    assert!(scratch.work.join("skills/greetings/SKILL.md").exists());
    assert!(!scratch.work.join("profiles/lean.yaml").exists());
    assert!(!scratch.work.join(".skillsift/pins").exists());
}

#[test]
fn its_profile_still_lists_what_to_keep() {
    let scratch = stored_by_the_release();
    scratch.run(&["undo", "4"]).exits(0);
    scratch.skill("newcomer", "Use when new.", "Do it.");

    scratch.run(&["profile", "use", "lean", "--apply"]).exits(0);

    let skills = files_under(&scratch.work.join("skills"));
    let left: Vec<_> = skills.keys().filter_map(|file| file.parent()).collect();
    assert_eq!(left, ["ports", "ticket-ids"].map(Path::new));
}
