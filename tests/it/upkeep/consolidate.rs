//! `tidy --consolidate`.

use serde_json::{Value, json};

use super::output;
use crate::queue::{id, pending};
use crate::support::server::{Api, Say, Server};
use crate::support::{Ran, Scratch, files_under};

fn overlapping() -> Scratch {
    let scratch = Scratch::new();
    scratch.skill(
        "commit-style",
        "Use when writing a git commit message for staged changes.",
        "Start with OPS-1.",
    );
    scratch.skill(
        "commit-words",
        "Use when wording the git commit message of staged changes.",
        "End with DONE.",
    );
    scratch.skill("weather", "Use for rain forecasts.", "Look outside.");
    scratch.write("skills/commit-words/references/words.md", "Words.\n");
    scratch.write(
        "evals/commit-style.yaml",
        "should_trigger:\n- {request: Commit this, expect: [contains: OPS-1]}\nshould_not_trigger: [Word my commit, Rain?]\n",
    );
    scratch.write(
        "evals/commit-words.yaml",
        "should_trigger:\n- {request: Word my commit, expect: [contains: DONE, not_contains: 007]}\n",
    );
    scratch
}

fn merged() -> Value {
    json!({"merge": true, "reason": "Same job.", "description": "Use when: committing.", "path": "../../out.md",
        "body": "Start with OPS-1. End with DONE."})
}

fn consolidate(scratch: &Scratch, server: &Server, flag: &str) -> Ran {
    Ran::of(
        scratch
            .command(&["tidy", "--consolidate", "--json", flag])
            .args(server.args(Api::Chat)),
    )
}

#[test]
fn a_merge_carries_files_and_cases_along_and_is_undone_as_one() {
    let scratch = overlapping();
    let server = Server::start(|_| Say::text(merged().to_string()));
    let before = files_under(&scratch.work);
    output(&scratch, "tidy");
    assert_eq!(
        consolidate(&scratch, &server, "--dry-run").exits(0).json()["estimate"]["expected"]["calls"],
        1
    );
    consolidate(&scratch, &server, "--stale-days=30")
        .exits(2)
        .says("--yes");
    assert_eq!(server.bill().calls, 0);

    let id = id(consolidate(&scratch, &server, "--yes"));
    consolidate(&scratch, &server, "--yes")
        .exits(0)
        .says("pending or was rejected");
    assert_eq!(
        (server.bill().calls, files_under(&scratch.work)),
        (1, before.clone())
    );
    let changes = output(&scratch, &format!("approve {id}"));
    assert_eq!(
        changes["proposals"][0]["paths"],
        json!([
            "skills/commit-style/references/words.md",
            "evals/commit-style.yaml",
            "skills/commit-words",
            "skills/commit-style/SKILL.md",
        ])
    );
    assert_eq!(
        scratch.read("skills/commit-style/SKILL.md"),
        "---\nname: commit-style\ndescription: 'Use when: committing.'\n---\n\nStart with OPS-1. End with DONE.\n"
    );
    assert_eq!(
        serde_yaml::from_str::<Value>(&scratch.read("evals/commit-style.yaml")).unwrap(),
        json!({
            "should_trigger": [
                {"request": "Commit this", "expect": [{"contains": "OPS-1"}]},
                {"request": "Word my commit", "expect": [{"contains": "DONE"}, {"not_contains": "007"}]},
            ],
            "should_not_trigger": ["Rain?"],
        })
    );
    output(&scratch, &format!("undo {id}"));
    assert_eq!(files_under(&scratch.work), before);
}

#[test]
fn an_unusable_reply_gets_one_retry_and_then_an_error() {
    let scratch = overlapping();
    let server = Server::start(|_| Say::text(r#"{"merge": true, "description": "Commits."}"#));
    consolidate(&scratch, &server, "--yes")
        .exits(3)
        .says("unusable twice");
    assert_eq!((server.bill().calls, pending(&scratch).len()), (2, 0));
}

#[test]
fn the_model_may_decline_and_is_not_asked_about_what_cannot_be_merged() {
    let scratch = overlapping();
    let server = Server::start(|_| Say::text(r#"{"merge": false, "reason": "Two jobs."}"#));
    consolidate(&scratch, &server, "--yes")
        .exits(0)
        .says("Two jobs.");
    scratch.write("skills/commit-style/references/words.md", "Other words.\n");
    consolidate(&scratch, &server, "--yes")
        .exits(0)
        .says("each has its own references/words.md");
    scratch.write(".skillsift/pins", "commit-words\n");
    consolidate(&scratch, &server, "--yes")
        .exits(0)
        .says("no pair");
    assert_eq!((server.bill().calls, pending(&scratch).len()), (1, 0));
}

#[test]
fn a_merge_is_measured_on_the_cases_of_both_before_it_is_approved() {
    let scratch = overlapping();
    let id = id(consolidate(
        &scratch,
        &Server::start(|_| Say::text(merged().to_string())),
        "--yes",
    ));
    let before = files_under(&scratch.work.join("skills"));
    let obedient = Server::start(|seen| match seen.results.first() {
        Some(body) => Say::text(body),
        None if seen.request().to_lowercase().contains("commit") => Say::load("commit-style"),
        None => Say::text("No."),
    });
    let mut run = scratch.command(&["run", "--proposal", &id, "--rounds", "3", "--yes", "--json"]);
    let summary = Ran::of(run.args(obedient.args(Api::Chat))).exits(0).json();
    let kept = summary["skills"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["skill"] == "commit-style")
        .unwrap();
    assert_eq!(
        (&kept["baseline_score"], &kept["profile_score"]),
        (&json!(0.75), &json!(1.0)),
        "{summary}"
    );
    assert_eq!(files_under(&scratch.work.join("skills")), before);
}

#[test]
fn a_merge_keeps_every_key_and_comment_of_both_case_files() {
    let scratch = overlapping();
    let own = "\
# Style.
unscored: [Zero Risk] # only the skill knows it
tools:
  WebFetch: {replies: [A page.]}
should_trigger:
  # The usual one.
  - request: 'Commit #1' # quoted
";
    let misses = "\
should_not_trigger:
  - Word my commit # the other's
  - Rain?
requires: [commit-words, weather]
";
    scratch.write("evals/commit-style.yaml", format!("{own}{misses}"));
    scratch.write(
        "evals/commit-words.yaml",
        "scored: [Is short]\nshould_trigger:\n# From a real day.\n- Word my commit\n# To do: more.\n",
    );
    let server = Server::start(|_| Say::text(merged().to_string()));
    let id = id(consolidate(&scratch, &server, "--yes"));
    output(&scratch, &format!("approve {id}"));
    let file = scratch.read("evals/commit-style.yaml");
    assert!(file.starts_with(own), "{file}");
    for comment in [
        "# the other's",
        "# From a real day.\n  - request: Word my commit",
        "# To do: more.",
    ] {
        assert!(file.contains(comment), "{file}");
    }
    let keys: Value = serde_yaml::from_str(&file).unwrap();
    assert_eq!(keys["scored"], json!(["Is short"]));
    assert_eq!(keys["should_not_trigger"], json!(["Rain?"]));
    assert_eq!(keys["requires"], json!(["weather"]));
}
