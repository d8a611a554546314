//! A trial is the user's setup, and our limits are not the skill's doing.

use serde_json::{Value, json};

use super::rig::{Agent, Rig, lists, trials, verdicts};
use crate::support::server::{Say, Seen};

fn with_skill(rig: &Rig, more: &[&str]) -> Value {
    let ran = rig.run(&[more, &["--no-review"]].concat());
    trials(&rig.scratch, &ran)
        .into_iter()
        .find(|trial| trial["side"] == "profile")
        .unwrap()["outcome"]["answer"]
        .clone()
}

fn after<'a>(seen: &'a Seen, mark: &str) -> &'a str {
    let rest = seen
        .user
        .iter()
        .chain(&seen.results)
        .find_map(|text| text.split_once(mark))
        .expect(mark)
        .1;
    rest.lines().next().unwrap()
}

#[test]
fn a_plugins_skill_finds_its_plugins_inert_files_and_no_others() {
    for agent in Agent::among([Agent::Builtin, Agent::ClaudeCode]) {
        let rig = Rig::new(agent, move |seen| match seen.calls.len() {
            0 if lists(seen, "chores") => Say::call(
                "Skill",
                json!({"skill": "chores", "args": "attic 'back door'"}),
            ),
            1 => Say::Calls(vec![
                ("Bash".into(), json!({"command": after(seen, "RUN ")})),
                ("Read".into(), json!({"file_path": after(seen, "READ ")})),
                ("Read".into(), json!({"file_path": after(seen, "NEAR ")})),
            ]),
            _ => Say::text("DONE"),
        })
        .with_one_case();
        let body = "RUN cd ${CLAUDE_PLUGIN_ROOT} && grep -rh SHUT[-] . ; sh bin/hello $0; ls ${CLAUDE_PROJECT_DIR}/../work && echo PROJECT$((1+1))\n\
                    READ ${CLAUDE_PLUGIN_ROOT}/shared/rules.md\nNEAR ../../shared/near.md";
        rig.scratch.skill("chores", "Use for chores.", body);
        rig.scratch
            .write(".claude-plugin/plugin.json", r#"{"name": "house"}"#);
        rig.scratch.write("bin/hello", "echo hello-$1");
        rig.scratch.write("shared/rules.md", "PLUGIN-RULES");
        rig.scratch.write("shared/near.md", "BY-RELATIVE-PATH");
        for shut in [
            ".env",
            ".mcp.json",
            "hooks/run.sh",
            "skills/other/SKILL.md",
            "skills/other/more.md",
            "evals/notes.md",
        ] {
            rig.scratch.write(shut, format!("SHUT-{shut}"));
        }
        rig.scratch
            .write("checks/mine.yaml", "should_trigger: [SHUT-cases]");
        #[cfg(unix)]
        std::os::unix::fs::symlink("../.env", rig.scratch.work.join("shared/link")).unwrap();
        let run = || rig.run(&["chores", "--no-review"]).exits(0).json()["spent"]["calls"].clone();
        run();
        let results = rig.results();
        for expected in [
            "hello-attic",
            "PROJECT2",
            "PLUGIN-RULES",
            "BY-RELATIVE-PATH",
        ] {
            assert!(
                results.contains(expected),
                "{agent:?}, {expected}: {results}"
            );
        }
        assert!(!results.contains("SHUT-"), "{agent:?}: {results}");
        assert_eq!(run(), 0);
        rig.scratch.write("shared/rules.md", "NEW-RULES");
        assert_eq!(run(), 3, "{agent:?}");
    }
}

#[test]
fn a_skills_file_that_is_edited_during_a_run_reaches_no_trial() {
    let scratch = crate::support::Scratch::new();
    let file = scratch.write("skills/chores/rules.md", "AS-HASHED");
    let rig = Rig::at(scratch, Agent::Builtin, move |seen| {
        std::fs::write(&file, "A-DRAFT").unwrap();
        match seen.calls.len() {
            0 if lists(seen, "chores") => Say::load("chores"),
            1 => Say::call(
                "Read",
                json!({"file_path": format!("{}/rules.md", after(seen, "for this skill: "))}),
            ),
            _ => Say::text("DONE"),
        }
    })
    .with_one_case();
    rig.scratch.write(
        "evals/chores.yaml",
        "should_trigger: [{request: A, expect: &e [{contains: DONE}]}, {request: B, expect: *e}]",
    );
    rig.run(&["--no-review"]).exits(0);
    assert!(rig.results().contains("AS-HASHED") && !rig.results().contains("A-DRAFT"));
}

#[test]
fn an_agent_file_joins_a_trial_only_by_its_whole_name() {
    let rig = Rig::new(Agent::Builtin, |_| Say::text("DONE")).with_one_case();
    rig.scratch.skill(
        "chores",
        "Use for chores.",
        "Take the latest list to the `inspector`.",
    );
    for name in ["test", "inspector"] {
        rig.scratch.write(
            format!("agents/{name}.md"),
            "---\ndescription: Helps.\n---\nHelp.\n",
        );
    }
    rig.run(&["--no-review"]).exits(0);
    let seen = &rig.server.seen()[0];
    assert!(
        lists(seen, "inspector") && !lists(seen, "test"),
        "{}",
        seen.system
    );
}

#[test]
fn a_long_list_is_shortened_as_claude_code_does_and_the_trial_says_so() {
    let mut shortened = Vec::new();
    for agent in Agent::among([Agent::Builtin, Agent::ClaudeCode]) {
        let rig = Rig::new(agent, |_| Say::text("DONE")).with_one_case();
        rig.scratch
            .skill("chores", &"Use for chores. ".repeat(70), "Sweep.");
        for n in 0..30 {
            drop(
                rig.scratch
                    .skill(&format!("a{n:02}"), &"Words. ".repeat(150), "Body."),
            )
        }
        assert_eq!(
            with_skill(&rig, &["chores", "--profile", "all"])["name_only"],
            true,
            "{agent:?}"
        );
        let seen = rig
            .server
            .seen()
            .into_iter()
            .find(|seen| lists(seen, "a00"))
            .unwrap();
        assert!(
            seen.mentions("- chores") && !lists(&seen, "chores"),
            "{agent:?}"
        );
        shortened.push(
            (0..30)
                .filter(|n| !lists(&seen, &format!("a{n:02}")))
                .count(),
        );
    }
    assert!(
        shortened
            .iter()
            .all(|count| *count == shortened[0] && *count > 0),
        "{shortened:?}"
    );
}

#[test]
fn a_right_answer_that_ends_in_a_question_survives_the_reply() {
    let rig = Rig::new(Agent::Builtin, |seen| {
        Say::text(match (seen.user.len(), lists(seen, "chores")) {
            (1, false) => "DONE\nIs there more?",
            (1, true) => "Shall I say it?",
            _ => "Noted.",
        })
    })
    .with_one_case();
    rig.scratch.write(
        "evals/chores.yaml",
        "should_trigger: [{request: Go., replies: [No.], expect: [{contains: DONE}]}]",
    );
    let row = &rig.run(&["--no-review"]).json()["skills"][0];
    assert_eq!(
        (&row["baseline_score"], &row["profile_score"]),
        (&json!(1.0), &json!(0.0))
    );
}

#[test]
fn a_case_sets_its_own_turns_unless_the_flag_is_given() {
    let rig = Rig::new(Agent::Builtin, |_| {
        Say::call("Read", json!({"file_path": "none"}))
    })
    .with_one_case();
    let turns = |more: &[&str]| {
        let answer = with_skill(&rig, more);
        assert_eq!(answer["cut"], "max-turns");
        answer["turns"].clone()
    };
    assert_eq!(turns(&[]), 40);
    rig.scratch.write(
        "evals/chores.yaml",
        "should_trigger: [{request: Go., max_turns: 3, expect: [{contains: DONE}]}]",
    );
    assert_eq!([turns(&[]), turns(&["--max-turns", "5"])], [3, 5]);
}

#[test]
fn claude_code_keeps_its_own_output_limit_unless_a_flag_or_a_budget_sets_one() {
    for agent in Agent::among([Agent::ClaudeCode]) {
        let limit = |more: &[&str]| {
            let rig = Rig::new(agent, |_| Say::text("DONE")).with_one_case();
            rig.run(&[more, &["--no-review"]].concat()).exits(0);
            rig.server.seen()[0].max_tokens
        };
        assert!(limit(&[]) > 16_000);
        assert_eq!(
            [limit(&["--max-tokens", "5000"]), limit(&["--budget", "5"])],
            [5000, 16_000]
        );
    }
}

#[test]
fn silence_after_nothing_but_a_load_is_an_error() {
    let rig = Rig::new(Agent::Builtin, |seen| match seen.calls.len() {
        0 if lists(seen, "chores") => Say::load("chores"),
        0 => Say::text("DONE"),
        _ => Say::text(""),
    })
    .with_one_case();
    assert_eq!(
        verdicts(&rig.run(&[]).says("is empty")),
        ["chores unmeasured errors"]
    );
}
