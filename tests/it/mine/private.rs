//! What `mine` keeps out of a project: other projects' requests, and passwords in commands.

use std::path::Path;

use serde_json::{Value, json};

use super::NOTES;
use crate::logs::jsonl;
use crate::support::server::{Api, Say, Server};
use crate::support::{Ran, Scratch};

const KEYS: [&str; 3] = [
    "Rotate the signing key of the Halvorsen vault",
    "rotate the Halvorsen vault's signing key, please",
    "Rotate the signing key in the Halvorsen vault today",
];

/// A Claude Code session in `dir` for each request, in which the agent runs the commands.
fn sessions(scratch: &Scratch, dir: &Path, requests: &[&str], commands: &[&str]) {
    let call =
        |command: &&str| json!({"type": "tool_use", "name": "Bash", "input": {"command": command}});
    for request in requests {
        let id = request.replace(' ', "-");
        let calls: Value = commands.iter().map(call).collect();
        let records = [
            json!({"type": "user", "sessionId": id, "cwd": dir, "message": {"content": request}}),
            json!({"type": "assistant", "message": {"content": calls}}),
        ];
        scratch.write(
            scratch.home.join(format!(".claude/projects/p/{id}.jsonl")),
            jsonl(records),
        );
    }
}

#[test]
fn other_projects_are_used_only_for_want_of_sessions_or_when_asked_and_are_then_named() {
    let scratch = Scratch::new();
    sessions(&scratch, Path::new("/clients/vault"), &KEYS, &[]);
    let mined = scratch.run(&["mine", "--draft"]).exits(0);
    mined.says("This project has no sessions, so using those in /clients/vault.");
    scratch
        .run(&["pending", "1", "--json"])
        .says("outside this project, in /clients/vault");

    sessions(&scratch, &scratch.work.join("docs"), &NOTES, &[]);
    let own = scratch.run(&["mine", "--draft", "--json"]).exits(0);
    assert!(own.stdout.contains("release notes") && !own.stdout.contains("Halvorsen"));
    own.says("Left out 3 requests from other projects");
    let proposal = scratch
        .run(&["pending", "2", "--json"])
        .says("release notes");
    assert!(!proposal.stdout.contains("Halvorsen"));

    let all = scratch.run(&["mine", "--all-projects", "--json"]).exits(0);
    all.says("Halvorsen")
        .says("Also using the sessions in /clients/vault.");
}

#[test]
fn a_worktree_of_the_same_repository_is_this_project() {
    let scratch = Scratch::new();
    scratch.write(".git/HEAD", "");
    let worktree = scratch.home.join("fix");
    let link = format!("gitdir: {}/.git/worktrees/fix\n", scratch.work.display());
    scratch.write(worktree.join(".git"), link);
    sessions(&scratch, &worktree, &NOTES, &[]);
    sessions(&scratch, &scratch.home.join("other"), &KEYS, &[]);
    scratch
        .run(&["mine"])
        .exits(0)
        .says("release notes")
        .says("Left out 3 requests");
}

#[test]
fn a_step_keeps_a_bare_word_only_if_it_is_seen_to_be_a_subcommand() {
    let scratch = Scratch::new();
    let commands = ["opendb swordfish --quiet", "shipit publish", "git tag"];
    sessions(&scratch, &scratch.work, &NOTES, &commands);
    let others = [
        "explain the parser bug",
        "why is it slow",
        "draw a diagram",
        "find dead code",
        "bump all crates",
        "rename that widget",
    ];
    sessions(
        &scratch,
        &scratch.work,
        &others,
        &["shipit status", "shipit logs"],
    );
    let mined = scratch
        .run(&["mine", "--draft", "--apply", "--json"])
        .exits(0);
    assert_eq!(
        mined.json()["candidates"][0]["steps"],
        json!(["opendb --quiet", "shipit publish", "git tag"])
    );
    assert!(!mined.stdout.contains("swordfish"));
}

#[test]
fn the_drafter_sees_another_projects_requests_only_when_asked() {
    let scratch = Scratch::new();
    scratch.skill("chores", "Use for routine work.", "Do it.");
    let records = [
        json!({"session": "a", "cwd": scratch.work, "text": NOTES[0], "skill": "chores"}),
        json!({"session": "b", "cwd": "/clients/vault", "text": KEYS[0], "skill": "chores"}),
    ];
    scratch.write("log.jsonl", jsonl(records));
    for flags in [&[][..], &["--all-projects"]] {
        let server = Server::start(|_| Say::text("{}"));
        let mut draft = scratch.command(&["draft", "cases", "--logs", "log.jsonl", "--yes"]);
        Ran::of(draft.args(flags).args(server.args(Api::Chat)));
        let asked = &server.seen()[0];
        assert!(asked.mentions(NOTES[0]));
        assert_eq!(asked.mentions("Halvorsen"), !flags.is_empty());
    }
}
