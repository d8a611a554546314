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

#[test]
fn a_skill_stays_while_something_else_uses_its_files() {
    let hook =
        r#"{"hooks": {"Stop": [{"hooks": [{"command": "sh \"$DIR\"/skills/spare-kit/x.sh"}]}]}}"#;
    let allowed = r#"{"permissions": {"allow": ["Bash(sh skills/spare-kit/x.sh)"]}}"#;
    let agent = "---\ndescription: Checks.\nskills: [spare-kit]\n---\nCheck.\n";
    for (file, text, is_a_need) in [
        (
            "skills/main-kit/SKILL.md",
            "Read ../spare-kit/SKILL.md.",
            true,
        ),
        (
            "skills/main-kit/run.sh",
            "sh ~/.claude/skills/spare-kit/x.sh",
            true,
        ),
        (".claude/agents/checker.md", agent, true),
        (".claude/settings.json", hook, true),
        (".claude/commands/go.md", "Run skills/spare-kit/x.sh", true),
        ("CLAUDE.md", "Run `skills/spare-kit/x.sh` first.", true),
        ("CLAUDE.md", "@skills/spare-kit/SKILL.md", true),
        ("CLAUDE.md", "- skills/spare-kit/SKILL.md", false),
        (".claude/settings.json", allowed, false),
        (
            "skills/main-kit/SKILL.md",
            "Unlike spare-kit, see ../spare-kit/gone.md.",
            false,
        ),
        (
            "skills/spare-kit/notes.md",
            "Run skills/spare-kit/x.sh",
            false,
        ),
    ] {
        let scratch = outgrown(&["main-kit", "spare-kit"]);
        scratch.write("skills/spare-kit/x.sh", "true\n");
        scratch.write(file, text);
        let summary = measure(&scratch, &Server::start(model), &["spare-kit"]);
        let expected = json!(is_a_need.then_some("required"));
        assert_eq!(summary["skills"][0]["held"], expected, "{file}: {text}");
        assert_eq!(held(&scratch, "spare-kit"), expected, "{file}: {text}");
    }
}

#[cfg(unix)]
#[test]
fn a_skill_that_another_links_into_goes_only_with_it() {
    let scratch = outgrown(&["main-kit", "spare-kit"]);
    scratch.write("skills/spare-kit/scripts/x.sh", "true\n");
    let link = scratch.work.join("skills/main-kit/scripts");
    std::os::unix::fs::symlink("../spare-kit/scripts", link).unwrap();
    let server = Server::start(model);
    measure(&scratch, &server, &["spare-kit"]);
    assert_eq!(held(&scratch, "spare-kit"), "required");
    measure(&scratch, &server, &["main-kit"]);
    assert_eq!(held(&scratch, "spare-kit"), Value::Null);
}

#[test]
fn a_slip_in_a_case_does_not_cancel_what_its_file_requires() {
    let scratch = outgrown(&["main-kit", "spare-kit"]);
    measure(&scratch, &Server::start(model), &["spare-kit"]);
    let cases = "requires: [spare-kit]\nshould_trigger: [{request: Go, expect: [contain: x]}]\n";
    scratch.write("evals/main-kit.yaml", cases);
    assert_eq!(held(&scratch, "spare-kit"), "required");
}

#[test]
fn a_skill_that_cannot_be_read_still_holds_what_it_requires_or_points_at() {
    let scratch = outgrown(&["spare-kit"]);
    measure(&scratch, &Server::start(model), &[]);
    let not_utf8 = b"---\ndescription: For \xa35.\n---\nPay.".as_slice();
    for source in [not_utf8, b"---\nname: main-kit\n"] {
        scratch.write("skills/main-kit/SKILL.md", source);
        scratch.write("evals/main-kit.yaml", "requires: [spare-kit]\n");
        assert_eq!(held(&scratch, "spare-kit"), "required");
        scratch.write("evals/main-kit.yaml", "requires: []\n");
        assert_eq!(held(&scratch, "spare-kit"), Value::Null);
        let pointing = [source, b"\nRead ../spare-kit/SKILL.md"].concat();
        scratch.write("skills/main-kit/SKILL.md", pointing);
        assert_eq!(held(&scratch, "spare-kit"), "required");
    }
}

#[test]
fn a_saved_profile_drops_no_skill_that_its_model_has_kept_since() {
    let scratch = outgrown(&["kept-kit", "spare-kit"]);
    let removal = |skill| (skill, "remove", "not-needed", true);
    run(&scratch, "1", &[removal("kept-kit"), removal("spare-kit")]);
    output(&scratch, "profile save lean --apply");
    run(&scratch, "2", &[("kept-kit", "keep", "improves", true)]);
    let switch = output(&scratch, "profile use lean");
    assert_eq!(switch["archive"], json!(["spare-kit"]));
    assert_eq!(switch["held"], json!({"kept-kit": "earned"}));
}
