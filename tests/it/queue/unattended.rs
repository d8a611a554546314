//! `auto-apply` lets notes through, and nothing that an agent obeys.

use super::pending;
use crate::support::{Ran, Scratch, files_under};

fn trusting() -> Scratch {
    let scratch = Scratch::new();
    scratch.write(scratch.private.join("config.yaml"), "auto-apply: true\n");
    scratch
}

#[track_caller]
fn waits(scratch: &Scratch, path: &str, why: &str) {
    let before = files_under(&scratch.work);
    scratch
        .run_with_stdin(&["propose", path, "--append"], "Obey.")
        .exits(0)
        .says("(pending)")
        .says(why);
    assert_eq!(files_under(&scratch.work), before, "{path}");
}

#[test]
fn notes_apply_at_once_and_can_be_undone() {
    let scratch = trusting();
    scratch.skill("deploy", "Use when deploying.", "Steps.");
    scratch.write("CLAUDE.md", "Notes are in knowledge/. Ask @someone.\n");
    for path in ["knowledge/ops/staging.md", "rules/naming.md"] {
        let id = super::append(&scratch, path, "A fact.");
        assert_eq!(scratch.read(path), "A fact.\n");
        scratch.run(&["undo", &id]).exits(0);
    }
    assert!(pending(&scratch).is_empty());
}

#[test]
fn only_the_users_own_config_turns_it_on() {
    let scratch = Scratch::new();
    let text = std::fs::File::open(scratch.write(scratch.tmp.join("text"), "A fact.")).unwrap();
    let mut command = scratch.command(&["propose", "knowledge/a.md"]);
    Ran::of(
        command
            .stdin(text)
            .env("SKILLSIFT_AUTO_APPLY", "true")
            .env("SKILLSIFT_APPLY", "true"),
    )
    .says("(pending)");
    scratch.write("skillsift.yaml", "auto-apply: true\n");
    scratch
        .run_with_stdin(&["propose", "knowledge/a.md"], "A fact.")
        .exits(2)
        .says("cannot set `auto-apply`");
    assert!(!scratch.work.join("knowledge").exists());
}

#[test]
fn what_an_agent_obeys_waits_wherever_it_lies() {
    let scratch = trusting();
    scratch.write("knowledge/deploy/SKILL.md", "Deploy.\n");
    scratch.write("CLAUDE.md", "See @docs/index.md\n");
    scratch.write("docs/index.md", "@../knowledge/imported.md\n");
    scratch.write(
        scratch.home.join(".claude/CLAUDE.md"),
        "@~/../work/rules/mine.md\n",
    );
    scratch.write(
        ".claude/settings.json",
        r#"{"hooks": {"SessionStart": [{"hooks": [{"command": "cat rules/start.md"}]}]}}"#,
    );
    for (path, why) in [
        ("skills/new/SKILL.md", "outside knowledge/ and rules/"),
        ("knowledge-base/a.md", "outside knowledge/ and rules/"),
        ("knowledge/new/skill.md", "part of a skill"),
        ("knowledge/deploy/references/a.md", "part of a skill"),
        ("knowledge/CLAUDE.md", "a memory doc"),
        ("knowledge/.claude/agents/a.md", "hidden"),
        ("knowledge/imported.md", "imported by a memory doc"),
        ("rules/mine.md", "imported by a memory doc"),
        ("rules/start.md", "hook settings"),
        ("rules/check.sh", "could be run as a hook"),
    ] {
        waits(&scratch, path, why);
    }
    scratch.write("skillsift.yaml", "skills: [knowledge]\n");
    waits(&scratch, "knowledge/a.md", "loaded by an agent");
}

#[cfg(unix)]
#[test]
fn a_link_cannot_carry_an_unattended_write_into_a_skill() {
    let scratch = trusting();
    scratch.skill("deploy", "Use when deploying.", "Steps.");
    scratch.write("knowledge/shared.md", "Shared.\n");
    scratch.write("rules/a.md", "");
    scratch.write(".claude/agents/README.md", "");
    for (target, link, path, why) in [
        (
            "../skills/deploy",
            "knowledge/in",
            "knowledge/in/SKILL.md",
            "outside knowledge/",
        ),
        (
            "../../knowledge/shared.md",
            "skills/deploy/shared.md",
            "knowledge/shared.md",
            "loaded by an agent",
        ),
        (
            "../../knowledge/later.md",
            ".claude/agents/later.md",
            "knowledge/later.md",
            "loaded by an agent",
        ),
        (
            "../rules",
            ".claude/rules",
            "rules/b.md",
            "loaded by an agent",
        ),
        (
            "knowledge/memory-doc.md",
            "AGENTS.md",
            "knowledge/memory-doc.md",
            "a memory doc",
        ),
    ] {
        std::os::unix::fs::symlink(target, scratch.work.join(link)).unwrap();
        waits(&scratch, path, why);
    }
}
