//! `init` and `init --example`.

use std::path::Path;

use serde_json::json;

use super::{log, output, skill};
use crate::support::{Ran, Scratch, files_under};

#[test]
fn init_shows_what_is_there_and_proposes_a_workspace() {
    let scratch = Scratch::new();
    skill(&scratch, "used", 1);
    skill(&scratch, "idle", 1);
    scratch.write("CLAUDE.md", "Be brief.\n");
    scratch.write("evals/used.yaml", "should_trigger: [Do it]\n");
    log(&scratch, &[("used", 5)]);
    let before = files_under(&scratch.work);

    let found = output(&scratch, "init --logs log.jsonl");
    assert_eq!(
        found["chars_per_turn"],
        json!({"skills": 28, "agents": 0, "memory": 10, "total": 38})
    );
    assert_eq!(
        (&found["never_used"], &found["without_cases"]),
        (&json!(["idle"]), &json!(["idle"]))
    );
    assert_eq!(files_under(&scratch.work), before);
    scratch.run(&["approve", "1"]).exits(0);
    scratch
        .run(&["init"])
        .exits(0)
        .says("Never used in 1 session")
        .says("a workspace already")
        .says("run --draft");
}

#[test]
fn without_logs_nothing_is_called_unused() {
    let scratch = Scratch::new();
    scratch.write(
        scratch.home.join(".claude/skills/own/SKILL.md"),
        "Use when own.\n",
    );
    assert!(output(&scratch, "init --apply")["never_used"].is_null());
    assert_eq!(output(&scratch, "init")["found"]["skills"], 1);
    Ran::of(
        scratch
            .command(&["init", "--apply"])
            .current_dir(&scratch.home),
    )
    .exits(0)
    .says("your home folder");
    assert!(!scratch.home.join("skillsift.yaml").exists());
}

#[test]
fn finding_nothing_is_an_error_that_points_to_the_example() {
    Scratch::new()
        .run(&["init"])
        .exits(2)
        .says("init --example");
}

#[test]
fn the_example_is_the_repositorys_own_and_needs_an_empty_folder() {
    let scratch = Scratch::new();
    scratch
        .run(&["init", "--example"])
        .exits(0)
        .says("skillsift run");
    let repository = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert_eq!(
        files_under(&scratch.work.join("evals")),
        files_under(&repository.join("evals"))
    );
    assert_eq!(
        scratch.read("skillsift.yaml"),
        scratch.read(repository.join("skillsift.yaml"))
    );
    scratch
        .run(&["init", "--example"])
        .exits(2)
        .says("needs an empty folder");
}
