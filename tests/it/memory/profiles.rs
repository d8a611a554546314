//! A profile's `memory`.

use super::*;

const BESIDE_THE_DOC: [&str; 4] = ["--baseline", "doc", "--profile", "both"];

fn with_a_skill_that_repeats_the_doc() -> Rig {
    let rig = project(RULE);
    let scratch = &rig.scratch;
    scratch.skill("cents", "Use for money.", RULE);
    write_cases(scratch, "cents", "TASK", &json!({}));
    scratch.write("profiles/doc.yaml", "memory: [CLAUDE.md]\n");
    let both = "skills: [$skill]\npreload: [$skill]\nmemory: [CLAUDE.md]\n";
    scratch.write("profiles/both.yaml", both);
    rig
}

#[test]
fn a_skill_that_repeats_the_doc_is_found_out_and_the_docs_text_is_in_the_cache_key() {
    let rig = with_a_skill_that_repeats_the_doc();
    let ran = rig.run(&BESIDE_THE_DOC).exits(0);
    assert_eq!(verdicts(&ran), ["cents remove not-needed"]);
    assert!(!ran.stderr.contains("only one side"), "{ran:?}");

    let paid = rig.server.bill().calls;
    rig.run(&BESIDE_THE_DOC).exits(0);
    assert_eq!(rig.server.bill().calls, paid);
    rig.scratch.write("CLAUDE.md", "Be kind.");
    assert_eq!(
        verdicts(&rig.run(&BESIDE_THE_DOC).exits(0)),
        ["cents keep improves"]
    );
}

#[test]
fn a_doc_on_one_side_alone_is_warned_of() {
    let rig = with_a_skill_that_repeats_the_doc();
    let ran = rig.run(&["--baseline", "doc", "--dry-run"]);
    ran.exits(0).says("only one side has CLAUDE.md");
}

#[test]
fn a_profile_with_only_memory_archives_no_skill() {
    let scratch = with_a_skill_that_repeats_the_doc().scratch;
    let ran = scratch.run(&["profile", "use", "doc", "--apply"]);
    ran.exits(2).says("has only `memory`");
    assert!(scratch.work.join("skills/cents").exists());
}

#[test]
fn a_profile_can_give_only_a_doc_that_the_project_has() {
    let rig = with_a_skill_that_repeats_the_doc();
    let scratch = &rig.scratch;
    scratch.write(scratch.home.join("CLAUDE.md"), "PRIVATE");
    for (name, complaint) in [
        (".env", "not the name of a memory doc"),
        ("../home/CLAUDE.md", "may be private"),
        ("AGENTS.md", "no such memory doc"),
    ] {
        scratch.write(
            "profiles/doc.yaml",
            format!("skills: []\nmemory: [{name}]\n"),
        );
        rig.run(&BESIDE_THE_DOC)
            .exits(2)
            .says(complaint)
            .says("doc.yaml:2");
    }
    scratch.run(&["verify"]).exits(1).says("no such memory doc");
    assert_eq!(rig.server.bill().calls, 0);
}
