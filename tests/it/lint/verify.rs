//! `verify`: errors only, from every free check.

use super::{clean, rules};

#[test]
fn with_only_warnings_it_prints_nothing() {
    let scratch = clean();
    scratch.skill("notes", "Notes.", "[a](gone.md)");
    scratch.write("profiles/aws.yaml", "region: eu-west-1");
    let ran = scratch.run(&["verify"]).exits(0);
    assert_eq!((ran.stdout.as_str(), ran.stderr.as_str()), ("", ""));
    assert!(!scratch.private.exists());
}

#[test]
fn one_call_reports_every_kind_of_error() {
    let scratch = clean();
    scratch.write("CLAUDE.md", "x".repeat(1501));
    scratch.write(
        "evals/deploy.yaml",
        "should_trigger:\n  - request: Ship it.\n    expect: [{contain: x}]\n",
    );
    scratch.write("profiles/mine.yaml", "skills:\n  - deplyo\n");
    scratch.write(".skillsift/guard/broken.yaml", "[");
    scratch.write("refs/ontology.yaml", "concepts: {testing: [flaky]}");
    scratch.write("refs/entry.md", "---\nconcepts: [flakey]\n---\n# Entry\n");
    scratch
        .run(&["verify"])
        .exits(1)
        .says("CLAUDE.md:1: 1501 characters")
        .says("evals/deploy.yaml:3: unknown check `contain`")
        .says("profiles/mine.yaml:2: no skill is named `deplyo` (did you mean `deploy`?)")
        .says(".skillsift/guard/broken.yaml")
        .says("refs/entry.md");
}

#[test]
fn case_files_are_checked_whoever_they_belong_to() {
    for (path, text) in [
        (
            "evals/deploy.yaml",
            "requires: [nobody]\nshould_trigger: [One]",
        ),
        ("evals/renamed.yaml", "should_trigger:\n  - {request: ''}"),
        ("skills/deploy/evals/evals.json", "{\"evals\": [}"),
    ] {
        let scratch = clean();
        scratch.write(path, text);
        assert_eq!(
            rules(&scratch.run(&["verify", "--json"]).exits(1)),
            ["invalid-cases"],
            "{path}"
        );
    }
}

#[test]
fn a_warning_can_be_made_an_error() {
    let scratch = clean();
    scratch.skill("deploy", "Use when shipping.", "[a](gone.md)");
    scratch.write("skillsift.yaml", "lint: {error: [dead-link]}");
    assert_eq!(
        rules(&scratch.run(&["verify", "--json"]).exits(1)),
        ["dead-link"]
    );
}

#[test]
fn a_bad_lint_setting_does_not_hide_the_other_errors() {
    let scratch = clean();
    scratch.write("skillsift.yaml", "lint: {off: [nonsense]}");
    scratch.write("profiles/mine.yaml", "except: [deploy]");
    assert_eq!(
        rules(&scratch.run(&["verify", "--json"]).exits(1)),
        ["invalid-setting", "invalid-profile"]
    );
}
