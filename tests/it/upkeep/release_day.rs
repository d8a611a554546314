//! From skills in every kind of place and no cases to a pruned library, in three commands, and back.

use serde_json::{Value, json};

use super::plugins::{install, skill_in};
use super::{column, output};
use crate::support::server::{Api, Say, Seen, Server};
use crate::support::{Ran, Scratch, files_under};

const TASKS: [&str; 12] = [
    "Number a commit that fixes the login form",
    "Which prefix do our branches take",
    "Turn this changelog line into house style",
    "Close yesterday's duplicate",
    "Explain what an epic looks like",
    "Draft a title for the cache rewrite",
    "Spot the mistake in ABC123",
    "Name the release tag after its milestone",
    "Sort five open items by their queue",
    "Tell a newcomer how to report an incident",
    "Shorten a tracker address",
    "Write a revert message citing the original",
];

/// Drafts cases, cannot answer those on the vault without a skill, and knows all else.
pub fn model(seen: &Seen) -> Say {
    model_needing(seen, seen.mentions("about the vault"))
}

/// `is_needed` says, where `seen` asks for drafts, whether they are to be on the vault.
pub fn model_needing(seen: &Seen, is_needed: bool) -> Say {
    if seen.tools.is_empty() && seen.mentions("should_not_trigger") {
        let topic = if is_needed { "vault" } else { "moon" };
        let asked = seen.request().rsplit("Write ").next().unwrap();
        let counts: Vec<usize> = asked
            .split(' ')
            .filter_map(|word| word.parse().ok())
            .collect();
        let new = TASKS
            .iter()
            .filter(|task| !seen.mentions(task))
            .take(counts[0]);
        let cases: Value = new
            .map(|task| json!({"request": format!("{task} for the {topic}"), "expect": [{"regex": "^go{2}d$"}]}))
            .collect();
        let must_not = &["What is the capital of Peru?"][..counts[1]];
        return Say::text(
            json!({"should_trigger": cases, "should_not_trigger": must_not}).to_string(),
        );
    }
    let listed = seen
        .system
        .lines()
        .find_map(|line| line.strip_prefix("- ")?.split_once(": Use for"));
    match listed {
        _ if seen.called("Skill") => Say::text("good"),
        Some((skill, _)) if seen.request().contains("for the ") => Say::load(skill),
        _ => Say::text(if seen.request().contains("vault") {
            "No idea."
        } else {
            "good"
        }),
    }
}

#[test]
fn three_commands_prune_user_project_and_plugin_skills_and_undo_gives_back_the_same_bytes() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let [needed, outgrown] = install(&scratch, ["needed", "outgrown"]);
    let user = scratch.home.join(".claude/skills");
    let project = scratch.work.join(".claude/skills");
    for (folder, name, topic) in [
        (&user, "user-good", "vault"),
        (&user, "user-spare", "moon"),
        (&project, "project-good", "vault"),
        (&project, "project-spare", "moon"),
        (&needed.join("skills"), "good", "vault"),
        (&outgrown.join("skills"), "spare", "moon"),
    ] {
        skill_in(
            &scratch,
            folder,
            name,
            &format!("Use for requests about the {topic}."),
        );
    }
    let state = || {
        let mut work = files_under(&scratch.work);
        work.retain(|path, _| !path.starts_with("results"));
        (work, files_under(&scratch.home))
    };
    let before = state();

    let mut run = scratch.command(&["run", "--draft", "--scope", "all", "--yes", "--json"]);
    let summary = Ran::of(run.args(server.args(Api::Chat))).exits(0).json();
    let saved = output(&scratch, "profile save today --scope all --apply");
    let used = output(&scratch, "profile use today --scope all --apply");
    assert_eq!(
        used["archive"],
        json!(["project-spare", "user-spare"]),
        "{summary:#}"
    );
    assert_eq!(column(&used["plugins"], "plugin"), ["outgrown"]);
    assert_eq!(
        summary["lists"], used["lists"],
        "the run promised what was done"
    );
    let lint = scratch.run(&["lint", "--scope", "all", "--json"]).json();
    assert_eq!(
        (&lint["checked"]["skills"], &lint["listings"][0]["chars"]),
        (&json!(3), &used["chars_after"])
    );

    assert!(
        scratch.work.join("evals/user-spare.yaml").exists(),
        "the drafts came with the profile"
    );
    for done in [used, saved] {
        for id in column(&done["proposals"], "id") {
            scratch.run(&["undo", id]).exits(0);
        }
    }
    assert!(state() == before);
}
