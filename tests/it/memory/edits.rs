//! An edit to a doc, by `--proposal` and `--baseline-ref`.

use super::*;

#[test]
fn a_proposed_edit_is_measured_and_not_made() {
    let rig = project(&format!("{RULE}\n\nBe kind.\n"));
    for (text, verdict) in [
        ("Be kind.", "CLAUDE.md worse harmful"),
        (RULE, "CLAUDE.md same no-gain"),
    ] {
        let proposed = rig
            .scratch
            .run_with_stdin(&["propose", "CLAUDE.md", "--json"], text);
        let id = proposed.exits(0).json()["proposals"][0]["id"].clone();
        let ran = run_fully(&rig, &["--proposal", id.as_str().unwrap()]).exits(0);
        assert_eq!(verdicts(&ran), [verdict]);
        assert!(!ran.stderr.contains("untested"), "{ran:?}");
    }
    assert_eq!(
        rig.scratch.read("CLAUDE.md"),
        format!("{RULE}\n\nBe kind.\n")
    );
}

#[test]
fn against_a_commit_only_a_changed_doc_is_paid_for_and_an_import_is_part_of_it() {
    let rig = project("@docs/rules.md\n");
    let scratch = &rig.scratch;
    scratch.write("docs/rules.md", RULE);
    write_cases(scratch, "CLAUDE.md", "TASK", &json!({"repo": ".."}));
    commit(scratch);
    let gate = ["--baseline-ref", "main", "--fail-on", "worse"];
    assert_eq!(
        verdicts(&run_fully(&rig, &gate).exits(0)),
        ["CLAUDE.md same unchanged"]
    );
    assert_eq!(rig.server.bill().calls, 0);

    scratch.write("docs/rules.md", "Be kind.");
    assert_eq!(
        verdicts(&run_fully(&rig, &gate).exits(1)),
        ["CLAUDE.md worse harmful"]
    );
    std::fs::remove_file(scratch.work.join("CLAUDE.md")).unwrap();
    assert_eq!(
        verdicts(&run_fully(&rig, &gate).exits(1)),
        ["CLAUDE.md worse harmful"]
    );
}

#[test]
fn a_gate_for_skills_only_warns_of_a_changed_doc_that_has_no_cases() {
    let rig = Rig::new(Agent::Builtin, model).with_one_case();
    rig.scratch.write("CLAUDE.md", RULE);
    commit(&rig.scratch);
    rig.scratch.write("CLAUDE.md", "Be kind.");
    let ran = rig.run(&["--baseline-ref", "main", "--fail-on", "unmeasured"]);
    let ran = ran.exits(0).says("CLAUDE.md has changed and has no cases");
    assert_eq!(verdicts(&ran), ["chores same unchanged"]);
}
