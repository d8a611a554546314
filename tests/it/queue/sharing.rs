//! One queue serves every workspace, and several commands at once.

use std::process::Stdio;

use super::{append, id, pending, propose};
use crate::support::{Ran, Scratch, files_under};

#[test]
fn another_workspaces_proposal_is_named_as_such_and_changes_only_that_workspace() {
    let scratch = Scratch::new();
    let id = propose(&scratch, "a.md", "text\n");
    let elsewhere = |args: &[&str]| Ran::of(scratch.command(args).current_dir(&scratch.tmp));
    elsewhere(&["pending"])
        .says("Nothing is pending")
        .says("Other workspaces have 1 pending proposal");
    elsewhere(&["pending", "--all"]).says("(in ");
    for command in ["pending", "reject", "undo", "approve"] {
        elsewhere(&[command, &id])
            .exits(0)
            .says("belongs to another workspace")
            .says(scratch.work.to_str().unwrap());
    }
    assert_eq!(scratch.read("a.md"), "text\n");
    assert!(files_under(&scratch.tmp).is_empty());
    assert!(
        !scratch
            .run(&["undo", &id])
            .exits(0)
            .stderr
            .contains("another workspace")
    );
}

#[test]
fn a_draft_that_waits_in_the_folder_above_does_not_stand_for_this_workspaces() {
    let scratch = Scratch::new();
    let logs = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/logs");
    scratch.run(&["mine", "--logs", logs, "--draft"]).exits(0);
    let inner = scratch.work.join("inner");
    scratch.write("inner/skillsift.yaml", "evals: evals\n");
    Ran::of(
        scratch
            .command(&["mine", "--logs", logs, "--draft", "--apply"])
            .current_dir(&inner),
    )
    .exits(0);
    assert!(inner.join("skills").exists() && !scratch.work.join("skills").exists());
}

#[test]
fn a_pin_here_holds_against_another_workspaces_proposal_about_your_own_skill() {
    let scratch = Scratch::new();
    let own = scratch.write(
        scratch.home.join(".claude/skills/own/SKILL.md"),
        "Use when own.\n",
    );
    let id = id(Ran::of(
        scratch
            .command(&["profile", "use", "no-skills", "--json"])
            .current_dir(&scratch.tmp),
    ));
    scratch.run(&["tidy", "pin", "own", "--apply"]).exits(0);
    scratch
        .run(&["approve", &id])
        .exits(2)
        .says("pinned in this workspace");
    assert!(own.exists());
}

#[test]
fn lessons_added_at_once_all_reach_the_memory_doc_and_each_only_once() {
    let scratch = Scratch::new();
    let facts: Vec<_> = (0..6)
        .map(|port| format!("Port {port} is taken."))
        .collect();
    let start = |fact: &String| {
        scratch
            .command(&["add", fact, "--apply"])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let children: Vec<_> = facts.iter().chain(&facts).map(start).collect();
    for child in children {
        Ran::from(child.wait_with_output().unwrap()).exits(0);
    }
    let mut lines: Vec<_> = scratch
        .read("CLAUDE.md")
        .lines()
        .map(|line| line[2..].to_owned())
        .collect();
    lines.sort();
    assert_eq!(lines, facts);
    assert!(pending(&scratch).is_empty());
}

#[test]
fn undoing_one_append_leaves_the_waiting_ones_approvable() {
    let scratch = Scratch::new();
    let first = append(&scratch, "a.md", "1");
    let second = append(&scratch, "a.md", "2");
    for (command, id) in [("approve", &first), ("undo", &first), ("approve", &second)] {
        scratch.run(&[command, id]).exits(0);
    }
    assert_eq!(scratch.read("a.md"), "2\n");
}
