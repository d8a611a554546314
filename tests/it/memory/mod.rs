//! Memory docs on trial.

mod agents;
mod drafts;
mod edits;
mod profiles;

use serde_json::{Value, json};

use crate::clis::rig::{Agent, Rig, verdicts};
use crate::guard::git;
use crate::support::server::{Say, Seen};
use crate::support::{Ran, Scratch};

/// Only a model that has read this gives a good answer.
const RULE: &str = "Amounts are WHOLE-CENTS.";

fn model(seen: &Seen) -> Say {
    if seen.mentions(RULE) || seen.mentions("EASY") {
        Say::text("good")
    } else {
        Say::text("dunno")
    }
}

/// Two cases for `owner`, each with the fields of `more`.
fn write_cases(scratch: &Scratch, owner: &str, request: &str, more: &Value) {
    let case = |number| {
        let mut case = more.clone();
        case["request"] = format!("{request} {number}").into();
        case["expect"] = json!([{"contains": "good"}]);
        case
    };
    let cases = json!({"should_trigger": [case(1), case(2)]});
    scratch.write(format!("evals/{owner}.yaml"), cases.to_string());
}

/// A project with no skills, whose CLAUDE.md holds `text` and has cases.
fn project(text: &str) -> Rig {
    let rig = Rig::new(Agent::Builtin, model);
    rig.scratch.write("CLAUDE.md", text);
    write_cases(&rig.scratch, "CLAUDE.md", "TASK", &json!({}));
    rig
}

fn commit(scratch: &Scratch) {
    git(scratch, &scratch.work, &["init", "-q", "-b", "main"]);
    git(scratch, &scratch.work, &["add", "-A"]);
    git(scratch, &scratch.work, &["commit", "-q", "-m", "Change"]);
}

/// With as many rounds as the verdict needs.
fn run_fully(rig: &Rig, args: &[&str]) -> Ran {
    let mut command = rig.scratch.command(&["run", "--json", "--yes"]);
    rig.aim(&mut command);
    Ran::of(command.args(args))
}

fn only_row(ran: &Ran) -> Value {
    let summary = ran.json();
    assert_eq!(summary["skills"].as_array().unwrap().len(), 1, "{summary}");
    summary["skills"][0].clone()
}

fn was_sent(rig: &Rig, text: &str) -> bool {
    let requests = rig.server.seen();
    requests.iter().any(|seen| seen.mentions(text))
}

#[test]
fn the_table_counts_a_doc_as_a_doc() {
    let rig = project(RULE);
    let mut command = rig.scratch.command(&["run", "--yes", "CLAUDE.md"]);
    rig.aim(&mut command);
    Ran::of(&mut command).exits(0).says(": 1 memory doc,");
}

#[test]
fn a_doc_that_helps_is_firmly_kept_without_a_must_not_case() {
    let rig = project(&format!("\u{feff}# Rules\r\n\r\n{RULE}\r\n"));
    let ran = run_fully(&rig, &["./CLAUDE.md"]).exits(0);
    assert_eq!(verdicts(&ran), ["CLAUDE.md keep improves"]);
    assert_eq!(only_row(&ran)["firm"], true);
    for check in ["lint", "verify"] {
        let checked = rig.scratch.run(&[check]).exits(0);
        assert!(!checked.stdout.contains("CLAUDE.md.yaml"), "{checked:?}");
    }
}

#[test]
fn a_needless_doc_is_never_archived() {
    let rig = project(RULE);
    let scratch = &rig.scratch;
    scratch.skill("spare", "Use for nothing.", "Think first.");
    for owner in ["CLAUDE.md", "spare"] {
        write_cases(scratch, owner, "EASY", &json!({}));
    }
    let alone = run_fully(&rig, &["CLAUDE.md", "--min-confidence", "0.5"]);
    let row = only_row(&alone.exits(0));
    let decision = ["verdict", "action", "held"].map(|key| &row[key]);
    assert_eq!(decision, ["remove", "trim", "memory-doc"], "{row}");

    rig.run(&["CLAUDE.md", "spare"]).exits(0);
    let save = ["profile", "save", "lean", "--strict", "--apply"];
    scratch.run(&save).exits(0);
    assert!(!scratch.read("profiles/lean.yaml").contains("CLAUDE.md"));
    scratch.run(&["profile", "use", "lean", "--apply"]).exits(0);
    assert!(!scratch.work.join("skills/spare").exists());
    assert!(!scratch.run(&["tidy"]).stdout.contains("remove"));
    assert_eq!(scratch.read("CLAUDE.md"), RULE);
}

#[test]
fn a_missing_doc_and_its_stray_cases_are_reported() {
    let rig = project(RULE);
    rig.run(&["AGENTS.md"]).exits(2).says("no such memory doc");
    rig.scratch
        .write("evals/AGENTS.md.yaml", "should_trigger: [{reqest: Hi}]\n");
    rig.scratch
        .run(&["lint"])
        .says("the workspace has no AGENTS.md");
    rig.scratch.run(&["verify"]).exits(1).says("AGENTS.md.yaml");
}

#[test]
fn a_skill_whose_name_ends_like_a_doc_is_a_skill() {
    let rig = Rig::new(Agent::Builtin, model);
    rig.scratch
        .skill("tidy-CLAUDE.md", "Use for nothing.", "Think first.");
    write_cases(&rig.scratch, "tidy-CLAUDE.md", "EASY", &json!({}));
    let ran = rig.run(&["tidy-CLAUDE.md"]).exits(0);
    assert_eq!(verdicts(&ran), ["tidy-CLAUDE.md remove not-needed"]);
}

#[test]
fn a_projects_doc_cannot_import_what_is_private_or_ignored() {
    let rig = project("See @docs/rules.md, @notes.md and @~/diary.md\n");
    let scratch = &rig.scratch;
    scratch.write("docs/rules.md", RULE);
    scratch.write(".gitignore", "notes.md\n");
    scratch.write("notes.md", "PRIVATE");
    scratch.write(scratch.home.join("diary.md"), "PRIVATE");
    commit(scratch);
    let ran = rig.run(&["CLAUDE.md"]).exits(0).says("imports notes.md");
    assert_eq!(verdicts(&ran), ["CLAUDE.md keep improves"]);
    #[cfg(unix)]
    {
        let link = scratch.work.join("AGENTS.md");
        std::os::unix::fs::symlink(scratch.home.join("diary.md"), link).unwrap();
        rig.run(&["AGENTS.md"]).exits(2).says("this link leads");
    }
    assert!(!was_sent(&rig, "PRIVATE"));
}

#[test]
fn the_users_own_doc_is_tested_when_it_is_named() {
    let rig = Rig::new(Agent::Builtin, model);
    let doc = rig
        .scratch
        .write(rig.scratch.home.join(".claude/CLAUDE.md"), RULE);
    write_cases(&rig.scratch, "home-claude-CLAUDE.md", "TASK", &json!({}));
    let ran = rig
        .run(&[doc.to_str().unwrap()])
        .exits(0)
        .says("is private");
    assert_eq!(verdicts(&ran), ["~/.claude/CLAUDE.md keep improves"]);
}
