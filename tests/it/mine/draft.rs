//! `mine --draft`: from candidates to proposals, with and without a model.

use serde_json::{Value, json};

use super::{NOTES, candidates, log};
use crate::support::server::{Api, Say, Server};
use crate::support::{Ran, Scratch, files_under};

const NEAR: &str = "Rename the notebook module";

fn draft(scratch: &Scratch, log: &str, flags: &[&str]) -> Value {
    scratch
        .run(&[&["mine", "--draft", "--json", "--logs", log], flags].concat())
        .exits(0)
        .json()
}

fn yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

fn with_model(scratch: &Scratch, server: &Server, log: &str, flags: &[&str]) -> Ran {
    Ran::of(
        scratch
            .command(&["mine", "--draft", "--json", "--logs", log])
            .args(flags)
            .args(server.args(Api::Chat)),
    )
}

#[test]
fn a_draft_stays_out_of_the_workspace_until_it_is_approved() {
    let scratch = Scratch::new();
    let found = draft(
        &scratch,
        &log(
            &scratch,
            NOTES.into_iter().chain([
                "Which version of the compiler is installed?",
                "Bump the base image",
                NEAR,
            ]),
        ),
        &[],
    );
    assert!(files_under(&scratch.work).is_empty());
    scratch
        .run(&["approve", found["proposals"][0]["id"].as_str().unwrap()])
        .exits(0);
    let name = found["candidates"][0]["name"].as_str().unwrap();
    let skill = scratch.read(format!("skills/{name}/SKILL.md"));
    let header = yaml(skill.split("---\n").nth(1).unwrap());
    let description = header["description"].as_str().unwrap();
    assert!(
        header["name"] == name && description.starts_with("Use when") && skill.contains("TODO"),
        "{skill}"
    );
    let cases = yaml(&scratch.read(format!("evals/{name}.yaml")));
    assert_eq!(cases["should_not_trigger"], json!([NEAR]));
    assert_eq!(cases["should_trigger"].as_array().unwrap().len(), 2);
    for case in cases["should_trigger"].as_array().unwrap() {
        let request = case["request"].as_str().unwrap();
        assert!(
            NOTES.contains(&request)
                && !description.contains(request)
                && case["expect"] == json!([]),
            "{case}"
        );
    }
}

#[test]
fn private_text_is_masked_and_awkward_text_stays_text() {
    let scratch = Scratch::new();
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let tail = format!(
        " <b>: \"#x\"\n---\n\u{1b}[2J\u{85}{}",
        "and then report back ".repeat(30)
    );
    let request = format!("mail kim@corp.io the deploy log in /home/kim/app with {token}{tail}");
    let log = log(&scratch, [request.as_str(); 3]);
    let name = draft(&scratch, &log, &["--apply"])["candidates"][0]["name"]
        .as_str()
        .unwrap()
        .to_owned();
    let stored = files_under(&scratch.work)
        .into_values()
        .chain(files_under(&scratch.private).into_values());
    let all = String::from_utf8_lossy(&stored.flatten().collect::<Vec<_>>()).into_owned() + &name;
    assert!(!all.contains("kim") && !all.contains("ghp"), "{all}");
    let cases = yaml(&scratch.read(format!("evals/{name}.yaml")));
    let masked = format!(
        "mail [email] the deploy log in ~/app with [secret]{}",
        tail.trim_end()
    );
    assert_eq!(cases["should_trigger"][0]["request"], masked);
    let header = yaml(
        scratch
            .read(format!("skills/{name}/SKILL.md"))
            .split("---\n")
            .nth(1)
            .unwrap(),
    );
    assert!(header["description"].as_str().unwrap().chars().count() <= 350);
}

#[test]
fn a_rejected_candidate_does_not_come_back_when_it_grows() {
    let scratch = Scratch::new();
    let first = log(&scratch, NOTES);
    let id = draft(&scratch, &first, &[])["proposals"][0]["id"].clone();
    draft(&scratch, &first, &[]);
    assert_eq!(
        scratch.run(&["pending", "--json"]).json()["proposals"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    scratch.run(&["reject", id.as_str().unwrap()]).exits(0);
    let more = [
        "release notes, please",
        "prepare the release notes",
        "write up release notes",
        "finish the release notes",
    ];
    let grown = log(
        &scratch,
        NOTES
            .into_iter()
            .chain(more)
            .chain(["rotate the signing certificate"; 3]),
    );
    let again = draft(&scratch, &grown, &[]);
    assert_eq!(
        (again["candidates"].get(1), again["proposals"].get(1)),
        (None, None),
        "{again:#}"
    );
    assert_eq!(
        again["proposals"][0]["title"],
        "New skill rotate-signing-certificate"
    );
    assert_eq!(candidates(&scratch, &grown, &["--all"]).len(), 2);
}

#[test]
fn an_installed_skill_that_should_have_loaded_gets_cases_and_no_rival() {
    let scratch = Scratch::new();
    scratch.skill(
        "changelog",
        "Use when writing the release notes of a version.",
        "x",
    );
    scratch.skill("meeting-notes", "Use when taking notes in a meeting.", "x");
    scratch.write(
        "evals/changelog.yaml",
        "# mine\nshould_trigger:\n- request: An old case\nshould_not_trigger: [No]\n",
    );
    let log = log(&scratch, NOTES);
    scratch
        .run(&["mine", "--logs", &log])
        .exits(0)
        .says("changelog is installed and should have loaded");
    let found = draft(&scratch, &log, &["--apply"]);
    assert_eq!(
        found["proposals"][0]["paths"],
        json!(["evals/changelog.yaml"])
    );
    let cases = scratch.read("evals/changelog.yaml");
    assert!(
        cases.starts_with("# mine\n") && NOTES.iter().all(|request| cases.contains(request)),
        "{cases}"
    );
    assert_eq!(yaml(&cases)["should_trigger"].as_array().unwrap().len(), 4);
}

#[test]
fn a_repeated_fact_goes_to_memory_and_a_repeated_ban_to_the_guard() {
    let scratch = Scratch::new();
    let log = log(
        &scratch,
        ["Never run `npm publish`", "Remember, we use pnpm"].repeat(3),
    );
    draft(&scratch, &log, &["--apply"]);
    assert!(scratch.read("CLAUDE.md").contains("use pnpm"));
    assert!(
        scratch
            .read(".skillsift/guard/no-npm-publish.yaml")
            .contains("publish")
    );
    assert!(!scratch.work.join("skills").exists());
}

#[test]
fn a_model_merges_names_and_drafts_from_masked_text_once_allowed_to_spend() {
    let scratch = Scratch::new();
    let server = Server::start(|seen| {
        Say::text(if seen.system.contains("\"groups\"") {
            json!({"skills": [{"name": "../Ship It", "groups": [1, 2]}]}).to_string()
        } else {
            let checks = json!([[{"contains": "007"}], [{"regex": "^# "}]]);
            json!({"description": "Use when shipping.", "steps": ["List the changes."], "checks": checks}).to_string()
        })
    });
    let log = log(
        &scratch,
        NOTES.into_iter().chain(["send kim@corp.io a changelog"; 3]),
    );
    with_model(&scratch, &server, &log, &[])
        .exits(2)
        .says("--yes");
    with_model(&scratch, &server, &log, &["--dry-run"]).exits(0);
    assert_eq!(server.bill().calls, 0);
    let found = with_model(&scratch, &server, &log, &["--yes", "--apply"])
        .exits(0)
        .json();
    assert_eq!(
        (&found["candidates"][0]["count"], &found["spent"]["calls"]),
        (&json!(6), &json!(2))
    );
    assert!(server.seen().iter().all(|seen| !seen.mentions("kim@")));
    assert!(
        scratch
            .read("skills/ship-it/SKILL.md")
            .contains("1. List the changes.")
    );
    let cases = scratch.read("evals/ship-it.yaml");
    assert!(
        cases.contains("model-written")
            && yaml(&cases)["should_trigger"][0]["expect"] == json!([{"contains": "007"}])
    );
}

#[test]
fn an_unusable_draft_is_retried_once_and_never_proposed() {
    let scratch = Scratch::new();
    let server = Server::start(|_| {
        let checks = json!([[{"command": "true"}], [{"contains": "x"}]]);
        Say::text(
            json!({"skills": [], "description": "Use when.", "steps": ["x"], "checks": checks})
                .to_string(),
        )
    });
    let ran = with_model(&scratch, &server, &log(&scratch, NOTES), &["--yes"])
        .exits(3)
        .says("unusable twice");
    assert_eq!(
        (&ran.json()["proposals"], server.bill().calls),
        (&json!([]), 3)
    );
}

#[test]
fn a_model_in_the_settings_does_not_send_logs_anywhere() {
    let scratch = Scratch::new();
    let server = Server::start(|_| Say::text("{}"));
    let settings = format!(
        "model: compat/any\nbase-url: {}\nyes: true\n",
        server.base_url(Api::Chat)
    );
    scratch.write(scratch.private.join("config.yaml"), settings);
    assert_eq!(
        draft(&scratch, &log(&scratch, NOTES), &[])["proposals"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn a_first_skill_that_would_hide_the_users_own_comes_with_a_warning() {
    let scratch = Scratch::new();
    scratch.write(
        scratch.home.join(".claude/skills/tea/SKILL.md"),
        "---\nname: tea\ndescription: Brews tea.\n---\nBoil.\n",
    );
    let log = log(&scratch, NOTES);
    let own = scratch.home.join(".claude/skills").display().to_string();
    let add = [
        "add",
        "Tag the commit, then publish the crate.",
        "--as",
        "skill",
    ];
    for command in [&["mine", "--draft", "--logs", &log], &add] {
        scratch
            .run(command)
            .exits(0)
            .says(&format!("pass --skills {own}"));
        let beside = Ran::of(scratch.command(command).args(["--skills", &own])).exits(0);
        assert!(!beside.stderr.contains("warning"), "{beside:?}");
    }
    scratch.skill("coffee", "Brews coffee.", "Grind.");
    assert!(!scratch.run(&add).exits(0).stderr.contains("warning"));
}
