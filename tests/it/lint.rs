//! `lint`: the caps, the settings and what it is pointed at.

mod rules;
mod verify;

use std::collections::BTreeMap;

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::support::{Ran, Scratch, shared};

const CASES: &str =
    "should_trigger: [One request, Another request]\nshould_not_trigger: [A third]\n";
const AGENT: &str = "---\nname: finder\ndescription: Finds files.\nmodel: haiku\ntools: Read, Grep\n---\nFind it.\n";

/// A skill, its cases, an agent and a memory doc that break no rule.
fn clean() -> Scratch {
    let scratch = Scratch::new();
    scratch.skill(
        "deploy",
        "Use when shipping to production.",
        "Run the checks.",
    );
    scratch.write("evals/deploy.yaml", CASES);
    scratch.write(".claude/agents/finder.md", AGENT);
    scratch.write("CLAUDE.md", "Tabs.\n");
    scratch
}

fn findings(ran: &Ran) -> Vec<Value> {
    ran.json()["findings"].as_array().unwrap().clone()
}

fn rules(ran: &Ran) -> Vec<String> {
    findings(ran)
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap().to_owned())
        .collect()
}

fn described(chars: usize) -> String {
    format!("When {}", "x".repeat(chars - 5))
}

#[test]
fn a_clean_workspace_is_weighed_and_passes() {
    let scratch = clean();
    let report = scratch.run(&["lint", "--json"]).exits(0).json();
    assert_eq!(
        report["checked"],
        json!({"skills": 1, "agents": 1, "memory": 1})
    );
    assert_eq!(
        report["chars_per_turn"],
        json!({"skills": 32, "agents": 43, "memory": 6, "total": 81})
    );
    assert_eq!(report["findings"], json!([]));
    scratch
        .run(&["lint"])
        .says("all skill descriptions 32 4200 1%")
        .says("CLAUDE.md 6 1500 0%")
        .says("0 errors, 0 warnings");
}

#[test]
fn each_cap_allows_its_figure_and_not_one_more() {
    for (over, expected) in [
        (0, vec![]),
        (
            1,
            vec![
                "skill-description-too-long",
                "skill-descriptions-over-budget",
                "agent-description-too-long",
                "memory-too-long",
            ],
        ),
    ] {
        let scratch = clean();
        scratch.skill("deploy", &described(350 + over), "Go.");
        for n in 0..11 {
            scratch.skill(&format!("s{n}"), &described(350), "Go.");
        }
        scratch.write(
            ".claude/agents/finder.md",
            AGENT.replace("Finds files.", &described(160 + over)),
        );
        scratch.write("CLAUDE.md", "@a.md\n");
        scratch.write("a.md", "y".repeat(1494 + over));
        let ran = scratch
            .run(&[
                "lint",
                "--json",
                "--off",
                "too-few-cases,descriptions-collide",
            ])
            .exits(over as i32);
        assert_eq!(rules(&ran), expected);
    }
}

#[test]
fn korean_is_counted_in_composed_characters() {
    let scratch = clean();
    scratch.skill(
        "deploy",
        &format!("{} 때", "한".repeat(348)).nfd().collect::<String>(),
        "Go.",
    );
    assert_eq!(
        scratch.run(&["lint", "--json"]).exits(0).json()["chars_per_turn"]["skills"],
        350
    );
}

#[test]
fn a_doc_that_another_imports_is_weighed_once() {
    let scratch = clean();
    scratch.write("CLAUDE.md", "@AGENTS.md\n");
    scratch.write("AGENTS.md", "x".repeat(100));
    assert_eq!(
        scratch.run(&["lint", "--json"]).json()["chars_per_turn"]["memory"],
        111
    );
}

#[test]
fn hermes_has_caps_of_its_own() {
    for over in [0, 1] {
        let scratch = Scratch::new();
        let skill = format!(
            "---\nname: a_b.c\ndescription: {}\nversion: 1.0\n---\nGo.\n",
            "x".repeat(60 + over)
        );
        scratch.write(
            scratch.home.join(".hermes/skills/ops/a_b.c/SKILL.md"),
            skill,
        );
        scratch.write(
            scratch.home.join(".hermes/memories/MEMORY.md"),
            "x".repeat(2200 + over),
        );
        scratch.write(
            scratch.home.join(".hermes/memories/USER.md"),
            "x".repeat(1375 + over),
        );
        let ran = scratch
            .run(&["lint", "--json", "--off", "too-few-cases"])
            .exits(over as i32);
        assert_eq!(rules(&ran).len(), 3 * over);
    }
}

#[test]
fn a_plugin_that_the_user_cannot_edit_only_warns() {
    let scratch = Scratch::new();
    let plugin = scratch.home.join(".claude/plugins/cache/kit");
    for n in 0..5 {
        scratch.write(
            plugin.join(format!("skills/s{n}/SKILL.md")),
            format!("---\nname: s{n}\ndescription: {}\n---\nGo.", described(900)),
        );
    }
    scratch.write(
        plugin.join("agents/finder.md"),
        AGENT.replace("Finds files.", &described(200)),
    );
    let index = json!({"plugins": {"kit@market": [{"installPath": plugin}]}});
    scratch.write(
        scratch.home.join(".claude/plugins/installed_plugins.json"),
        index.to_string(),
    );
    let found = rules(&scratch.run(&["lint", "--json"]).exits(0));
    for rule in [
        "skill-description-too-long",
        "skill-descriptions-over-budget",
        "agent-description-too-long",
    ] {
        assert!(
            found.iter().any(|name| name == rule),
            "{rule} is not in {found:?}"
        );
    }
    assert_eq!(scratch.run(&["verify"]).exits(0).stdout, "");
}

#[test]
fn settings_change_caps_and_severities_and_the_workspace_wins() {
    let scratch = clean();
    scratch.write(
        scratch.private.join("config.yaml"),
        "lint: {caps: {skill-description: 10, memory: 5}}",
    );
    scratch.write(
        "skillsift.yaml",
        "lint:\n  caps:\n    skill-description: 1,000\n",
    );
    assert_eq!(
        rules(&scratch.run(&["lint", "--json"]).exits(1)),
        ["memory-too-long"]
    );
    scratch.write(
        "skillsift.yaml",
        "lint: {off: [memory-too-long], warn: skill-description-too-long}",
    );
    assert_eq!(
        rules(&scratch.run(&["lint", "--json"]).exits(0)),
        ["skill-description-too-long"]
    );
}

#[test]
fn a_misspelt_setting_names_its_line_and_the_near_word() {
    let scratch = clean();
    for (setting, words) in [
        ("off: [dead-links]", "did you mean `dead-link`"),
        ("caps: {memmory: 5}", "did you mean `memory`"),
        ("caps: {memory: 1.5k}", "not a whole number"),
        ("cap: {memory: 5}", "did you mean `caps`"),
    ] {
        scratch.write("skillsift.yaml", format!("lint:\n  {setting}\n"));
        scratch
            .run(&["lint"])
            .exits(2)
            .says(words)
            .says("skillsift.yaml:2");
    }
}

#[test]
fn nothing_to_check_is_not_a_pass() {
    let scratch = Scratch::new();
    scratch.write("notes/todo.md", "Hello.");
    for args in [&["lint"][..], &["lint", "notes"], &["verify"]] {
        scratch.run(args).exits(2).says("nothing to check");
    }
    scratch
        .run(&["lint", "notes/todo.md"])
        .exits(2)
        .says("not a skill");
    assert!(scratch.run(&["lint", "absent", "--json"]).exits(2).json()["error"].is_string());
}

#[test]
fn a_path_checks_what_is_there_and_nothing_else() {
    let scratch = clean();
    scratch.write("skills/deploy/agents/helper.md", "A prompt, not an agent.");
    scratch.write("docs/agents/overview.md", "# About agents");
    for (paths, counts) in [
        (&["skills/deploy/SKILL.md"][..], [1, 0, 0]),
        (&[".claude/agents/finder.md"], [0, 1, 0]),
        (&["CLAUDE.md", ".claude"], [0, 1, 1]),
        (&[".", "skills", "CLAUDE.md"], [1, 1, 1]),
    ] {
        let report = scratch
            .run(&[&["lint", "--json"], paths].concat())
            .exits(0)
            .json();
        assert_eq!(
            ["skills", "agents", "memory"].map(|kind| report["checked"][kind].clone()),
            counts,
            "{paths:?}"
        );
    }
}

#[test]
fn a_secret_is_placed_and_never_shown() {
    let scratch = clean();
    let token = format!("ghp_{}", "aB3dE5gH7".repeat(4));
    scratch.write(
        "skills/deploy/scripts/push.sh",
        format!("#!/bin/sh\nTOKEN={token}\n"),
    );
    for args in [&["lint"][..], &["lint", "--json"], &["verify"]] {
        let ran = scratch.run(args).exits(1).says("push.sh");
        assert!(!ran.stdout.contains(&token[4..]));
    }
    assert_eq!(findings(&scratch.run(&["lint", "--json"]))[0]["line"], 2);
}

#[test]
fn the_cases_of_an_archived_skill_are_no_orphans() {
    let scratch = clean();
    scratch
        .run(&["profile", "use", "no-skills", "--apply"])
        .exits(0);
    assert_eq!(rules(&scratch.run(&["lint", "--json"]).exits(0)), [""; 0]);
    scratch.write("skillsift.yaml", "lint: {error: [orphan-cases]}");
    scratch.run(&["verify"]).exits(0);
}

#[test]
fn paths_outside_the_current_folder_are_shortened_in_text_and_whole_in_json() {
    let scratch = Scratch::new();
    let name = "배포".repeat(12);
    let source = format!(
        "---\nname: {name}\ndescription: {}\n---\nGo.",
        described(400)
    );
    let file = scratch.write(
        scratch.home.join(format!(".claude/skills/{name}/SKILL.md")),
        &source,
    );
    for command in ["lint", "verify"] {
        let ran = scratch.run(&[command]).exits(1);
        assert!(
            ran.stdout
                .contains(&format!("  ~/.claude/skills/{name}/SKILL.md:3\n")),
            "{}",
            ran.stdout
        );
        assert!(
            ran.stdout
                .lines()
                .all(|line| unicode_width::UnicodeWidthStr::width(line) <= 80),
            "{}",
            ran.stdout
        );
    }
    assert_eq!(
        findings(&scratch.run(&["lint", "--json"]))[0]["path"],
        file.to_str().unwrap()
    );
    let beside = scratch.write(scratch.tmp.join("CLAUDE.md"), "x".repeat(1501));
    scratch
        .run(&["lint", beside.to_str().unwrap()])
        .exits(1)
        .says("../tmp/CLAUDE.md:1: 1501 characters");
}

#[test]
fn text_fits_eighty_columns() {
    let scratch = clean();
    scratch.skill("배포-도우미", &described(400), "[a](gone.md)");
    for args in [&["lint"][..], &["lint", "--rules"], &["verify"]] {
        let text = scratch.run(args).stdout;
        assert!(text.contains("skill-description-too-long"));
        assert!(
            text.lines()
                .all(|line| unicode_width::UnicodeWidthStr::width(line) <= 80),
            "{text}"
        );
    }
}

/// Each of these findings was read against its file.
#[test]
fn the_sample_libraries_raise_no_false_alarm() {
    let Some(dir) = shared("data/skills") else {
        return;
    };
    let ran = Scratch::new()
        .run(&["lint", "--json", dir.to_str().unwrap()])
        .exits(1);
    assert_eq!(
        ran.json()["checked"],
        json!({"skills": 34, "agents": 6, "memory": 0})
    );
    let mut counts = BTreeMap::<_, usize>::new();
    for rule in rules(&ran) {
        *counts.entry(rule).or_default() += 1;
    }
    let expected = json!({
        "agent-description-too-long": 6, "agent-without-tools": 6, "dead-link": 7, "description-without-when": 1,
        "hidden-by-paths": 5, "judge-can-write": 3, "long-body": 1, "skill-description-too-long": 11,
        "skill-descriptions-over-budget": 1, "too-few-cases": 33,
    });
    assert_eq!(json!(counts), expected);
}

#[test]
fn a_personal_memory_doc_is_checked_when_it_is_named() {
    let scratch = clean();
    scratch.write("CLAUDE.local.md", "x".repeat(1501));
    assert_eq!(
        rules(&scratch.run(&["lint", "CLAUDE.local.md", "--json"]).exits(1)),
        ["memory-too-long"]
    );
}
