//! `profile show`, `save` and `use`.

use serde_json::json;

use super::{column, output, run, skill};
use crate::support::{Scratch, files_under};

fn judged() -> Scratch {
    let scratch = Scratch::new();
    for name in [
        "007",
        "ops/doubtful",
        "fresh",
        "helper",
        "pinned",
        "untested",
        "useless",
    ] {
        skill(&scratch, name, 1);
    }
    scratch.write(
        ".skillsift/pins",
        "\u{feff}# mine\r\n\r\n pinned  # always\r\n",
    );
    scratch.write(
        "evals/007.yaml",
        "requires: [helper]\nshould_trigger: [Do it]\n",
    );
    run(
        &scratch,
        "2026-01",
        &[
            ("007", "keep", "improves", true),
            ("doubtful", "remove", "no-gain", false),
            ("helper", "remove", "not-needed", true),
            ("pinned", "remove", "not-needed", true),
            ("untested", "unmeasured", "errors", false),
            ("useless", "remove", "not-needed", true),
        ],
    );
    scratch
}

#[test]
fn a_saved_profile_says_why_it_holds_each_skill() {
    let scratch = judged();
    output(&scratch, "profile save opus");
    assert!(!scratch.work.join("profiles").exists());
    output(&scratch, "approve 1");
    let shown = output(&scratch, "profile show opus");
    assert_eq!(
        column(&shown["skills"], "skill"),
        ["007", "doubtful", "fresh", "helper", "pinned", "untested"]
    );
    assert_eq!(
        column(&shown["skills"], "held"),
        [
            "earned",
            "not-firm",
            "unmeasured",
            "required",
            "pinned",
            "unmeasured"
        ]
    );
    assert_eq!(
        (&shown["model"], &shown["chars_per_turn"]),
        (&json!("compat/m"), &json!(96))
    );

    output(&scratch, "profile save strict 2026-01 --strict --apply");
    assert_eq!(
        column(&output(&scratch, "profile show strict")["skills"], "skill"),
        ["007", "helper", "pinned"]
    );
    assert_eq!(
        column(&output(&scratch, "profile show")["profiles"], "profile"),
        ["no-skills", "all", "opus", "strict"]
    );
}

#[test]
fn a_fresh_start_keeps_the_pinned_and_a_profile_brings_back_the_rest() {
    let scratch = judged();
    output(&scratch, "profile save opus --apply");
    let mut expected = files_under(&scratch.work);
    assert_eq!(
        output(&scratch, "profile use no-skills --apply")["pinned"],
        json!(["pinned"])
    );
    assert_eq!(files_under(&scratch.work.join("skills")).len(), 1);
    output(&scratch, "profile use opus --apply");
    expected.retain(|path, _| !path.starts_with("skills/useless"));
    assert_eq!(files_under(&scratch.work), expected);
    assert_eq!(output(&scratch, "profile use opus")["proposals"], json!([]));
}

#[test]
fn an_emptied_workspace_does_not_reach_for_the_users_own_skills() {
    let scratch = Scratch::new();
    skill(&scratch, "ours", 1);
    let own = scratch.write(
        scratch.home.join(".claude/skills/own/SKILL.md"),
        "Use when own.\n",
    );
    for _ in 0..2 {
        output(&scratch, "profile use no-skills --apply");
    }
    assert!(own.exists());
    scratch
        .run(&["tidy", "pin", "ours"])
        .exits(2)
        .says("`ours` is in the archive");
    for command in ["lint", "verify"] {
        scratch.run(&[command]).exits(2).says("nothing to check");
    }
    scratch
        .run(&["add", "Be brief.", "--skill", "own", "--apply"])
        .exits(2)
        .says("no skills found");
    assert_eq!(
        output(&scratch, "profile use all --apply")["restore"],
        json!(["ours"])
    );
}

#[cfg(unix)]
#[test]
fn a_skill_installed_for_two_agents_leaves_and_returns_for_both() {
    let scratch = Scratch::new();
    scratch.write(".agents/skills/both/SKILL.md", "Use when both.\n");
    std::fs::create_dir_all(scratch.work.join(".claude/skills")).unwrap();
    std::os::unix::fs::symlink(
        "../../.agents/skills/both",
        scratch.work.join(".claude/skills/both"),
    )
    .unwrap();
    let before = files_under(&scratch.work);
    output(&scratch, "profile use no-skills --apply");
    assert!(files_under(&scratch.work).is_empty());
    output(&scratch, "profile use all --apply");
    assert_eq!(files_under(&scratch.work), before);
}

#[test]
fn what_cannot_make_or_be_a_profile_is_refused() {
    let scratch = judged();
    scratch
        .run(&["profile", "save", "all"])
        .exits(2)
        .says("built-in");
    scratch
        .run(&["profile", "save", "../out"])
        .exits(2)
        .says("cannot name a profile");
    scratch
        .run(&["profile", "use", "this-skill-only"])
        .exits(2)
        .says("only in a trial");
    scratch.write("profiles/typo.yaml", "skills: [helpr]\n");
    scratch
        .run(&["profile", "use", "typo"])
        .says("did you mean `helper`?");
    run(
        &scratch,
        "2026-02",
        &[("007", "unmeasured", "errors", false)],
    );
    scratch
        .run(&["profile", "save", "opus", "2026-02", "--strict"])
        .exits(2)
        .says("measured no skill");
    Scratch::new()
        .run(&["profile", "save", "opus"])
        .exits(2)
        .says("there is no run");
}

#[test]
fn a_removal_that_is_not_firm_brings_no_skill_back_from_the_archive() {
    let scratch = Scratch::new();
    skill(&scratch, "shelved", 1);
    output(&scratch, "profile use no-skills --apply");
    run(&scratch, "r", &[("shelved", "remove", "harmful", false)]);
    let file = "results/r/summary.json";
    scratch.write(
        file,
        scratch
            .read(file)
            .replace(r#""firm""#, r#""archived":true,"firm""#),
    );
    output(&scratch, "profile save opus --apply");
    assert_eq!(output(&scratch, "profile use opus")["restore"], json!([]));
}

#[test]
fn run_still_finds_what_is_archived() {
    let scratch = Scratch::new();
    skill(&scratch, "ops/shelved", 1);
    scratch.write("evals/shelved.yaml", "should_trigger: [Do it, Do that]\n");
    output(&scratch, "profile use no-skills --apply");
    let plan = output(&scratch, "run --dry-run");
    assert_eq!(
        (
            column(&plan["skills"], "skill"),
            &plan["skills"][0]["should_trigger"]
        ),
        (vec!["shelved"], &json!(2))
    );
}

#[cfg(unix)]
#[test]
fn pins_behind_a_broken_link_are_not_taken_for_no_pins() {
    for pins in [".skillsift/pins", "skills/.usage.json"] {
        let scratch = Scratch::new();
        let skill = scratch.skill("notes", "Use when writing notes.", "Be brief.");
        std::fs::create_dir(scratch.work.join(".skillsift")).unwrap();
        std::os::unix::fs::symlink("moved", scratch.work.join(pins)).unwrap();
        scratch
            .run(&["profile", "use", "no-skills", "--apply"])
            .exits(2)
            .says(pins);
        assert!(skill.exists());
    }
}

#[test]
fn a_skill_that_the_settings_name_by_its_own_folder_can_come_back_from_the_archive() {
    let scratch = Scratch::new();
    for name in &["one", "two"] {
        skill(&scratch, name, 1);
    }
    scratch.write("skillsift.yaml", "skills: [skills/one, skills/two]\n");
    output(&scratch, "profile use no-skills --apply");
    output(&scratch, "tidy restore one --apply");
    assert_eq!(
        output(&scratch, "profile use all --apply")["restore"],
        json!(["two"])
    );
    scratch
        .run(&["tidy", "--skills", "skills/three"])
        .exits(2)
        .says("no such skills folder");
}

#[test]
fn a_mistyped_drop_is_warned_of_and_a_teammates_skill_is_not() {
    let scratch = Scratch::new();
    for name in ["alpha", "beta", "python-test"] {
        skill(&scratch, name, 1);
    }
    let using = |drop: &str| {
        scratch.write("profiles/p.yaml", format!("drop: {drop}\n"));
        scratch.run(&["profile", "use", "p"]).exits(0)
    };
    using("alpha, beta").says("`drop: [alpha, beta]`");
    using("[Alpha]").says("did you mean `alpha`?");
    using("[alpah]").says("did you mean `alpha`?");
    let quiet = using("[python-lint, gamma, '{x,y}', alpha, alpha2]");
    assert!(!quiet.stderr.contains("warning"), "{quiet:?}");
}
