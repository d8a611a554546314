//! `mine --draft`: from candidates to proposals, with and without a model.

use serde_json::{Value, json};

use super::{NOTES, candidates, log};
use crate::logs::jsonl;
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
    // A description that holds the same words is no evidence.
    assert_eq!(candidates(&scratch, &log, &[])[0]["skill"], Value::Null);

    let served = json!({"session": "a", "text": "Write the release notes", "skill": "changelog"});
    scratch.write(&log, scratch.read(&log) + "\n" + &jsonl([served]));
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

#[test]
fn an_archived_skill_is_not_drafted_again_and_keeps_its_name() {
    let served = json!({"session": "a", "text": "Write the release notes", "skill": "changelog"});
    for (name, loads) in [("write-release-notes", vec![]), ("changelog", vec![served])] {
        let scratch = Scratch::new();
        scratch.skill(name, "Use for release notes.", "The original.");
        scratch
            .run(&["profile", "use", "no-skills", "--apply"])
            .exits(0);
        let log = log(&scratch, NOTES);
        scratch.write(&log, scratch.read(&log) + "\n" + &jsonl(loads));
        scratch
            .run(&["mine", "--draft", "--apply", "--logs", &log])
            .exits(0)
            .says(&format!("skillsift tidy restore {name} --apply"))
            .says("Nothing to propose");
        scratch
            .run(&[
                "add",
                "Tag it, then publish.",
                "--as",
                "skill",
                "--name",
                name,
                "--apply",
            ])
            .exits(0)
            .says(&format!("New skill {name}-2"));
        scratch.run(&["tidy", "restore", name, "--apply"]).exits(0);
        assert!(
            scratch
                .read(format!("skills/{name}/SKILL.md"))
                .contains("The original.")
        );
    }
}

#[test]
fn a_fact_that_had_to_be_masked_is_not_written_to_memory() {
    let scratch = Scratch::new();
    let log = log(&scratch, ["Remember, we send reports to kim@corp.io"; 3]);
    scratch
        .run(&["mine", "--draft", "--apply", "--logs", &log])
        .says("skillsift add");
    assert!(files_under(&scratch.work).is_empty());
}
