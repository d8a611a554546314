//! What a trial is given, and what it cannot reach.

use serde_json::json;

use super::*;

#[test]
fn the_sides_differ_in_nothing_but_the_skill() {
    let scratch = library();
    let server = Server::start(model);
    run(&scratch, &server, &["essential", "--rounds", "1"]).exits(0);
    let seen = server.seen();
    let (with, without): (Vec<_>, Vec<_>) =
        seen.iter().partition(|seen| seen.system.contains("\n- "));
    assert!(
        with.iter()
            .all(|seen| seen.system.matches("\n- ").count() == 1
                && seen.system.starts_with(&without[0].system))
    );
    assert!(
        seen.iter()
            .all(|seen| seen.tools == ["Skill", "Read", "Write", "Edit", "Glob", "Grep", "Bash"])
    );
    assert_eq!(std::fs::read_dir(&scratch.tmp).unwrap().count(), 0);
}

#[test]
fn keep_temp_shows_a_config_dir_without_the_cases() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    scratch.write("skills/essential/evals/notes.txt", "the answers");
    scratch.write("skills/essential/references/more.md", "more");
    run(
        &scratch,
        &server,
        &["--rounds", "1", "--misfire-tries", "0", "--keep-temp"],
    )
    .exits(0)
    .says("Kept");
    let kept: Vec<_> = crate::support::files_under(&scratch.tmp)
        .into_keys()
        .map(|path| path.iter().skip(1).collect::<std::path::PathBuf>())
        // The home holds only a link to the same skill.
        .filter(|path| !path.starts_with("home/.claude/skills/essential"))
        .collect();
    assert_eq!(kept.len(), 4, "{kept:?}");
    assert!(
        kept.iter()
            .all(|path| path.ends_with("config/skills/essential/SKILL.md")
                || path.ends_with("references/more.md"))
    );
}

#[cfg(unix)]
#[test]
fn the_file_tools_cannot_leave_the_trial() {
    let scratch = Scratch::new();
    essential(&scratch);
    let secret = scratch.write(scratch.home.join("secret.txt"), "hunter2");
    std::os::unix::fs::symlink(&secret, scratch.work.join("skills/essential/link.txt")).unwrap();
    let target = secret.clone();
    let server = Server::start(move |seen| match seen.calls.len() {
        0 => Say::call(
            "Bash",
            json!({"command": format!("ln -s {} way-out; mkfifo pipe", target.display())}),
        ),
        1 => Say::Calls(
            [
                target.to_str().unwrap(),
                "../../../home/secret.txt",
                "way-out",
                "pipe",
            ]
            .into_iter()
            .flat_map(|path| {
                ["Read", "Write"].map(|tool| {
                    (
                        tool.to_owned(),
                        json!({"file_path": path, "content": "gone"}),
                    )
                })
            })
            .collect(),
        ),
        _ => Say::text("done"),
    });
    let summary = run(
        &scratch,
        &server,
        &["--rounds", "1", "--misfire-tries", "0"],
    )
    .exits(0)
    .says("link.txt")
    .json();
    let steps = stored_trials(&scratch, &summary)[0]["outcome"]["answer"]["transcript"].clone();
    assert_eq!(
        steps
            .as_array()
            .unwrap()
            .iter()
            .filter(|step| step["failed"] == true)
            .count(),
        8,
        "{steps:#}"
    );
    assert!(!server.seen().iter().any(|seen| seen.mentions("hunter2")));
    assert_eq!(scratch.read(secret), "hunter2");
}

#[test]
fn running_out_of_turns_is_flagged_and_is_not_the_skills_harm() {
    let server = Server::start(|seen| {
        if seen.called("Skill") {
            Say::call("Read", json!({"file_path": "none"}))
        } else {
            model(seen)
        }
    });
    let scratch = Scratch::new();
    skill(&scratch, "endless", "sums", "Go on.", "sums KNOWN good");
    let summary = run(&scratch, &server, &["--max-turns", "3"])
        .exits(0)
        .json();
    assert_eq!(verdicts(&summary), ["endless unmeasured limits"]);
    assert!(summary["skills"][0]["cut"].as_u64() > Some(0));
    assert_eq!(summary["skills"][0]["errors"], 0);
}

#[test]
fn a_question_gets_its_scripted_reply() {
    let server = Server::start(|seen| {
        if seen.called("Skill") && seen.user.len() == 1 {
            Say::text("Which ticket is it?")
        } else {
            model(seen)
        }
    });
    let scratch = Scratch::new();
    essential(&scratch);
    let summary = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(verdicts(&summary), ["essential unmeasured never-passes"]);
    scratch.write(
        "evals/essential.yaml",
        scratch
            .read("evals/essential.yaml")
            .replace("    expect:", "    replies: [It is 412.]\n    expect:"),
    );
    assert_eq!(
        verdicts(&run(&scratch, &server, &[]).json()),
        ["essential keep improves"]
    );
}

#[test]
fn a_required_sibling_is_on_both_sides() {
    let server = Server::start(|seen| {
        if seen.calls.len() == 1 {
            Say::load("base")
        } else {
            model(seen)
        }
    });
    let scratch = Scratch::new();
    skill(
        &scratch,
        "leaning",
        "tickets",
        "Load base first.",
        "tickets",
    );
    scratch.skill("base", "Use when told to", "SAY good");
    let summary = run(&scratch, &server, &["leaning"]).json();
    assert_eq!(
        (verdicts(&summary), &summary["skills"][0]["detail"]),
        (
            vec!["leaning unmeasured cannot-run".to_owned()],
            &"the skill `base`".into()
        )
    );
    let before = server.seen().len();
    scratch.write(
        "evals/leaning.yaml",
        format!("requires: [base]\n{}", scratch.read("evals/leaning.yaml")),
    );
    assert_eq!(
        verdicts(&run(&scratch, &server, &["leaning"]).json()),
        ["leaning keep improves"]
    );
    assert!(
        server.seen()[before..]
            .iter()
            .all(|seen| seen.system.contains("- base:"))
    );
}

#[test]
fn a_profile_can_preload() {
    let scratch = library();
    let server = Server::start(model);
    scratch.write("profiles/eager.yaml", "skills: []\npreload: [$skill]\n");
    assert_eq!(
        verdicts(&run(&scratch, &server, &["shy", "--profile", "eager"]).json()),
        ["shy keep improves"]
    );
}

#[test]
fn a_skill_can_hand_work_to_an_agent_that_reads_its_procedure() {
    let server =
        Server::start(
            |seen| match (word_after(&seen.system, "First read "), seen.calls.len()) {
                (Some(procedure), 0) => Say::call("Read", json!({"file_path": procedure})),
                (None, 1) => Say::call(
                    "Agent",
                    json!({"subagent_type": "clerk", "prompt": "Do it"}),
                ),
                (None, 2) => Say::text(&seen.results[1]),
                _ => model(seen),
            },
        );
    let scratch = Scratch::new();
    skill(&scratch, "boss", "tickets", "Hand it to clerk.", "tickets");
    scratch.write("skills/boss/PROCEDURE.md", "SAY good");
    assert_eq!(
        row(&run(&scratch, &server, &[]).json(), "boss")["detail"],
        "the agent `clerk`"
    );
    let before = server.seen().len();
    let procedure = "skills/boss/PROCEDURE.md";
    scratch.write(".claude/agents/clerk.md", format!("---\nname: clerk\ndescription: Files\ntools: Read\nprocedure: {procedure}\n---\nFirst read {procedure} whole."));
    assert_eq!(
        verdicts(&run(&scratch, &server, &[]).json()),
        ["boss keep improves"]
    );
    assert!(
        server.seen()[before..]
            .iter()
            .all(|seen| seen.system.contains("- clerk: Files") || seen.tools == ["Read"])
    );
}

#[test]
fn an_installed_plugins_skill_is_found_and_named_after_it() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    let plugin = scratch.home.join(".claude/plugins/cache/market/ops/1.0");
    std::fs::create_dir_all(&plugin).unwrap();
    std::fs::rename(scratch.work.join("skills"), plugin.join("skills")).unwrap();
    let index = json!({"version": 2, "plugins": {"ops@market": [{"scope": "user", "installPath": plugin}]}});
    scratch.write(
        scratch.home.join(".claude/plugins/installed_plugins.json"),
        index.to_string(),
    );
    assert_eq!(
        verdicts(
            &run(&scratch, &server, &[])
                .says("Found 1 skill in 1 plugin")
                .json()
        ),
        ["ops:essential keep improves"]
    );
    scratch.write(
        scratch.home.join(".claude/settings.json"),
        r#"{"enabledPlugins": {"ops@market": false}}"#,
    );
    run(&scratch, &server, &[]).exits(2).says("no skills found");
}
