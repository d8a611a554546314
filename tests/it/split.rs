//! `split`: a long procedure goes to an agent.

use serde_json::{Value, json};

use crate::support::server::{Api, Say, Server};
use crate::support::{Ran, Scratch, files_under, shared};

fn steps() -> String {
    (1..=40)
        .map(|n| format!("{n}. Do step {n} of the work.\n"))
        .collect()
}

fn with_skill(name: &str, description: &str, body: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.skill(name, description, body);
    scratch
}

/// The rules that lint finds broken, but for the missing cases.
fn broken_rules(scratch: &Scratch) -> Vec<Value> {
    let report = scratch
        .run(&["lint", "--json", "--off", "too-few-cases"])
        .json();
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["rule"].clone())
        .collect()
}

#[test]
fn the_procedure_moves_whole_after_approval_and_undo_brings_it_back() {
    let body = format!("{}\n```bash\nmake release $ARGUMENTS\n```", steps());
    let scratch = with_skill("release", "Use when cutting a release.", &body);
    let before = files_under(&scratch.work);
    let report = scratch.run(&["split", "release", "--json"]).exits(0).json();
    assert_eq!(files_under(&scratch.work), before);

    let id = report["proposals"][0]["id"].as_str().unwrap();
    scratch.run(&["approve", id]).exits(0);
    assert_eq!(
        scratch.read("skills/release/PROCEDURE.md"),
        format!("{body}\n")
    );
    let skill = scratch.read("skills/release/SKILL.md");
    let agent = scratch.read(".claude/agents/release-worker.md");
    assert!(
        skill
            .starts_with("---\nname: release\ndescription: \"Use when cutting a release.\"\n---\n")
    );
    assert!(skill.contains("`release-worker` agent") && skill.contains("Arguments: $ARGUMENTS"));
    assert!(!skill.contains("Do step") && !agent.contains("Do step"));
    assert!(agent.contains(
        "model: sonnet\ntools: Read, Grep, Glob, Write, Edit, Bash\nprocedure: skills/release/PROCEDURE.md\n"
    ));
    assert!(
        agent.contains("could not read the procedure")
            && agent.contains("Return only your verdict and file paths")
    );
    assert_eq!(
        (&report["lines_before"], &report["lines_after"]),
        (&json!(48), &json!(skill.lines().count()))
    );
    assert_eq!(broken_rules(&scratch), [""; 0]);

    scratch
        .run(&["split", "release"])
        .exits(2)
        .says("has a PROCEDURE.md already");
    scratch.run(&["undo", id]).exits(0);
    assert_eq!(files_under(&scratch.work), before);
}

#[test]
fn judging_and_analysis_get_the_top_tier_and_a_judge_cannot_write() {
    for (name, description, agent, model, writes) in [
        (
            "api-check",
            "Use when reviewing an API change.",
            "api-check-judge",
            "opus",
            false,
        ),
        (
            "flaky",
            "Use when diagnosing a flaky test.",
            "flaky-analyst",
            "opus",
            true,
        ),
        (
            "notes",
            "Use when writing release notes that pass review.",
            "notes-worker",
            "sonnet",
            true,
        ),
        (
            "코드-검토",
            "코드를 검토할 때 사용",
            "kodeu-geomto-judge",
            "opus",
            false,
        ),
    ] {
        let scratch = with_skill(
            name,
            description,
            &format!("{}## Verify\nLook again.", steps()),
        );
        let report = scratch
            .run(&["split", name, "--apply", "--json"])
            .exits(0)
            .json();
        assert_eq!(
            (&report["agent"], &report["model"]),
            (&json!(agent), &json!(model))
        );
        assert_eq!(
            report["tools"]
                .as_array()
                .unwrap()
                .contains(&json!("Write")),
            writes,
            "{name}"
        );
        assert_eq!(broken_rules(&scratch), [""; 0], "{name}");
    }
}

#[test]
fn the_users_own_skill_gets_an_agent_of_the_users_own() {
    let scratch = Scratch::new();
    let source = format!(
        "---\nname: release\ndescription: Use when releasing.\n---\n{}",
        steps()
    );
    scratch.write(
        scratch.home.join(".claude/skills/release/SKILL.md"),
        source.replace('\n', "\r\n"),
    );
    scratch
        .run(&[
            "split", "release", "--apply", "--role", "analyst", "--name", "shipper",
        ])
        .exits(0)
        .says("44 lines before");
    let agent = scratch.read(scratch.home.join(".claude/agents/shipper.md"));
    assert!(
        agent.contains("model: opus") && agent.contains("procedure: skills/release/PROCEDURE.md")
    );
    assert!(
        scratch
            .read(scratch.home.join(".claude/skills/release/SKILL.md"))
            .ends_with("\r\n")
    );
    assert_eq!(broken_rules(&scratch), [""; 0]);
    assert!(files_under(&scratch.work).is_empty());
}

#[test]
fn what_an_agent_cannot_do_is_said() {
    let scratch = with_skill(
        "news",
        "Use when writing a digest.",
        &format!("Ask the user which site. Use WebFetch.\n{}", steps()),
    );
    scratch
        .run(&["split", "news"])
        .exits(0)
        .says("an agent cannot")
        .says("no web tools")
        .says("run --proposal 1");
}

#[test]
fn a_split_that_would_gain_nothing_or_overwrite_is_refused() {
    let scratch = with_skill("release", "Use when releasing.", &steps());
    scratch.skill("tiny", "Use when asked.", "Say hi.");
    scratch.write(
        ".claude/agents/mine.md",
        "---\nname: release-worker\ndescription: Mine.\n---\nHi.",
    );
    scratch.run(&["split", "tiny"]).exits(2).says("no shorter");
    scratch
        .run(&["split", "release"])
        .exits(2)
        .says("named `release-worker` already");
    scratch
        .run(&["split", "release", "--name", "mine"])
        .exits(2)
        .says("mine.md");
    scratch
        .run(&["split", "release", "--name", "../x"])
        .exits(2)
        .says("cannot name an agent");
    scratch
        .run(&["split", "relaese"])
        .exits(2)
        .says("did you mean `release`");
    assert_eq!(
        scratch.run(&["pending", "--json"]).json()["proposals"],
        json!([])
    );
}

#[test]
fn splitting_real_skills_breaks_no_new_rule() {
    let Some(samples) = shared("data/skills") else {
        return;
    };
    for path in [
        "obra--superpowers/skills/systematic-debugging",
        "DaleSeo--korean-skills/skills/grammar-checker",
    ] {
        let scratch = Scratch::new();
        let name = path.rsplit('/').next().unwrap();
        for (file, bytes) in files_under(&samples.join(path)) {
            scratch.write(format!(".claude/skills/{name}/{}", file.display()), bytes);
        }
        let before = broken_rules(&scratch);
        scratch.run(&["split", name, "--apply"]).exits(0);
        assert_eq!(broken_rules(&scratch), before);
    }
}

#[test]
fn a_trial_of_the_proposal_reaches_the_procedure_through_the_agent() {
    let scratch = with_skill(
        "release",
        "Use when releasing.",
        &format!("Answer SHIPPED.\n{}", steps()),
    );
    let case = |request| json!({"request": request, "expect": [{"contains": "SHIPPED"}]});
    scratch.write(
        "evals/release.yaml",
        json!({"should_trigger": [case("Release v1"), case("Release v2")]}).to_string(),
    );
    scratch.run(&["split", "release"]).exits(0);
    let server = Server::start(|seen| {
        let texts = || seen.user.iter().chain(&seen.results);
        let path = texts()
            .flat_map(|text| text.split('`'))
            .find(|part| part.starts_with('/') && part.ends_with("PROCEDURE.md"));
        match path {
            _ if seen.mentions("SHIPPED") => Say::text("SHIPPED"),
            Some(path) if seen.system.contains("read your procedure") => {
                Say::call("Read", json!({"file_path": path}))
            }
            Some(path) => Say::call(
                "Agent",
                json!({"subagent_type": "release-worker", "prompt": format!("Follow `{path}`.")}),
            ),
            None => Say::load("release"),
        }
    });
    let args = ["run", "--proposal", "1", "--rounds", "1", "--yes", "--json"];
    let summary = Ran::of(scratch.command(&args).args(server.args(Api::Chat)))
        .exits(0)
        .json();
    assert_eq!(
        (
            &summary["skills"][0]["verdict"],
            &summary["skills"][0]["profile_score"]
        ),
        (&json!("same"), &json!(1.0))
    );
    assert!(
        server
            .seen()
            .iter()
            .any(|seen| seen.called("Read") && seen.mentions("Do step 40"))
    );
}
