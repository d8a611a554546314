//! `run --baseline-ref`.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::{model, row, run, skill, verdicts};
use crate::support::server::{Say, Seen, Server};
use crate::support::{Ran, Scratch};

fn git(scratch: &Scratch, line: &str) {
    let mut git = Command::new("git");
    git.current_dir(&scratch.work)
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    let ended = git
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(line.split(' '))
        .output();
    assert!(ended.as_ref().unwrap().status.success(), "{ended:?}");
}

fn commit(scratch: &Scratch) {
    for line in [
        "init -q -b main",
        "add -A",
        "commit -q --allow-empty -m Change",
    ] {
        git(scratch, line);
    }
}

#[test]
fn of_eighty_skills_only_those_changed_since_the_commit_are_paid_for() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    for n in 0..77 {
        skill(
            &scratch,
            &format!("same-{n}"),
            &format!("topic{n}x"),
            "SAY good",
            &format!("topic{n}x"),
        )
    }
    skill(&scratch, "mended", "tickets", "SAY bad", "tickets");
    skill(&scratch, "spoiled", "dates", "SAY good", "dates");
    scratch.skill("caseless", "Use for nothing.", "Old.");
    scratch.skill("also-caseless", "Use for nothing.", "Old.");
    scratch.write("skills/broken/SKILL.md", "---\nname: broken\n");
    scratch.write(".gitignore", "*.log\nresults\n");
    commit(&scratch);
    git(&scratch, "branch topic");
    skill(
        &scratch,
        "same-0",
        "topic0x",
        "SAY good, as somebody else has since put it",
        "topic0x",
    );
    commit(&scratch);
    git(&scratch, "switch -q topic");
    skill(&scratch, "mended", "tickets", "SAY good", "tickets");
    scratch.skill("caseless", "Use for nothing.", "New.");
    commit(&scratch);
    skill(&scratch, "spoiled", "dates", "SAY bad", "dates");
    skill(&scratch, "added", "sums", "SAY good", "sums");
    scratch.write("skills/same-1/ignored.log", "Left by a script.");

    let summary = run(
        &scratch,
        &server,
        &["--baseline-ref", "main", "--profile", "all"],
    )
    .exits(0)
    .json();
    let mut rows = verdicts(&summary);
    rows.retain(|row| !row.ends_with("same unchanged"));
    let mut rows: Vec<_> = rows
        .iter()
        .map(|row| row.rsplit_once(' ').unwrap().0.trim_end_matches('?'))
        .collect();
    rows.sort_unstable();
    assert_eq!(
        rows,
        [
            "added keep",
            "caseless unmeasured",
            "mended better",
            "spoiled worse"
        ]
    );
    assert!(
        server
            .seen()
            .iter()
            .all(|seen| !seen.request().contains("on topic"))
    );
    git(&scratch, "diff --cached --quiet");
}

#[test]
fn a_changed_skill_without_cases_can_fail_the_gate_and_no_change_passes_it() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    scratch.skill("caseless", "Use for nothing.", "Old.");
    commit(&scratch);
    let gate = ["--baseline-ref", "HEAD", "--fail-on", "unmeasured"];
    assert_eq!(
        verdicts(&run(&scratch, &server, &gate).exits(0).json()),
        ["caseless same unchanged"]
    );
    scratch.write("skills/caseless/references/more.md", "New.");
    assert_eq!(
        verdicts(&run(&scratch, &server, &gate).exits(1).json()),
        ["caseless unmeasured no-cases"]
    );
    assert!(server.seen().is_empty());
}

#[cfg(unix)]
#[test]
fn a_change_behind_a_link_is_a_change() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let write = |body| {
        skill(&scratch, "linked", "tickets", body, "tickets");
        std::fs::rename(
            scratch.work.join("skills/linked/SKILL.md"),
            scratch.write("source/linked/SKILL.md", ""),
        )
        .unwrap();
        std::fs::remove_dir_all(scratch.work.join("skills")).unwrap();
    };
    write("SAY bad");
    std::fs::create_dir_all(scratch.work.join(".claude/skills")).unwrap();
    std::os::unix::fs::symlink(
        "../../source/linked",
        scratch.work.join(".claude/skills/linked"),
    )
    .unwrap();
    commit(&scratch);
    write("SAY good");
    assert_eq!(
        run(&scratch, &server, &["--baseline-ref", "main"])
            .exits(0)
            .json()["skills"][0]["verdict"],
        "better"
    );
}

#[test]
fn no_repository_no_such_commit_and_a_shallow_clone_each_have_their_message() {
    let scratch = Scratch::new();
    skill(&scratch, "any", "tickets", "SAY good", "tickets");
    let against = |name| scratch.command(&["run", "--dry-run", "--baseline-ref", name]);
    let ran = |command: &mut Command| Ran::of(command).exits(2);
    ran(&mut against("main")).says("needs a git repository");
    commit(&scratch);
    commit(&scratch);
    ran(&mut against("mian")).says("no commit named `mian` (did you mean `main`?)");
    git(
        &scratch,
        &format!(
            "clone -q --depth 1 file://{} ../shallow",
            scratch.work.display()
        ),
    );
    ran(against("HEAD~1").current_dir(scratch.work.join("../shallow")))
        .says("this clone is shallow")
        .says("fetch-depth: 0");
}

#[test]
fn deleting_a_needed_skill_fails_the_gate_though_its_cases_go_with_it() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(&scratch, "needed", "tickets", "SAY good", "tickets");
    skill(
        &scratch,
        "outgrown",
        "sums",
        "Think first.",
        "sums KNOWN good",
    );
    skill(&scratch, "stays", "dates", "SAY good", "dates");
    scratch.skill("caseless", "Use for nothing.", "Old.");
    commit(&scratch);
    git(
        &scratch,
        "rm -qr skills/needed evals/needed.yaml skills/outgrown skills/caseless",
    );

    let gate = ["--baseline-ref", "main", "--fail-on", "worse"];
    let summary = run(&scratch, &server, &gate).exits(1).json();
    assert_eq!(
        verdicts(&summary),
        [
            "caseless unmeasured no-cases",
            "needed worse harmful",
            "outgrown same no-gain",
            "stays same unchanged"
        ]
    );
    scratch
        .run(&["report", "--format", "markdown"])
        .exits(0)
        .says("(needed): The skill was deleted, and its cases do worse without it")
        .says("(outgrown): The skill was deleted, and its cases do as well without it")
        .says("(caseless): The skill was deleted and had no cases");
}

#[test]
fn a_skill_that_skillsift_archived_since_the_commit_is_deleted_too() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(&scratch, "needed", "tickets", "SAY good", "tickets");
    skill(&scratch, "stays", "dates", "SAY good", "dates");
    scratch.write("profiles/lean.yaml", "skills: [stays]\n");
    commit(&scratch);
    scratch.run(&["profile", "use", "lean", "--apply"]).exits(0);
    run(
        &scratch,
        &server,
        &["--baseline-ref", "main", "--fail-on", "worse"],
    )
    .exits(1);
}

#[test]
fn a_renamed_skill_takes_over_the_cases_of_its_old_name() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(&scratch, "old-name", "tickets", "SAY good", "tickets");
    commit(&scratch);
    git(&scratch, "rm -qr skills evals");
    skill(&scratch, "new-name", "tickets", "SAY good", "tickets");
    let summary = run(&scratch, &server, &["--baseline-ref", "main"])
        .exits(0)
        .json();
    assert_eq!(
        verdicts(&summary),
        ["new-name keep improves", "old-name same no-gain"]
    );
}

#[cfg(unix)]
#[test]
fn removing_a_link_or_a_whole_plugin_deletes_its_skills() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(&scratch, "linked", "tickets", "SAY good", "tickets");
    skill(&scratch, "published", "sums", "SAY good", "sums");
    skill(&scratch, "stays", "dates", "SAY good", "dates");
    scratch.write("plugins/kit/skills/.keep", "");
    scratch.write("source/.keep", "");
    let in_work = |path: &str| scratch.work.join(path);
    std::fs::rename(in_work("skills/linked"), in_work("source/linked")).unwrap();
    std::fs::rename(
        in_work("skills/published"),
        in_work("plugins/kit/skills/published"),
    )
    .unwrap();
    std::os::unix::fs::symlink("../source/linked", in_work("skills/linked")).unwrap();
    commit(&scratch);
    git(&scratch, "rm -qr skills/linked plugins");

    let summary = run(&scratch, &server, &["--baseline-ref", "main"])
        .exits(0)
        .json();
    assert_eq!(
        verdicts(&summary),
        [
            "linked worse harmful",
            "published worse harmful",
            "stays same unchanged"
        ]
    );
}

/// Reads the file that a loaded body names after `READ`, and then does as `model` does.
fn reading_model(seen: &Seen) -> Say {
    if let [body] = seen.results.as_slice()
        && let Some(file) = super::word_after(body, "READ ")
    {
        let folder = super::word_after(body, "Base directory for this skill: ").unwrap();
        return Say::call("Read", json!({"file_path": Path::new(folder).join(file)}));
    }
    model(seen)
}

#[test]
fn an_edit_to_a_plugins_shared_file_changes_only_the_skills_that_name_it() {
    let scratch = Scratch::new();
    let server = Server::start(reading_model);
    scratch.write(".claude-plugin/plugin.json", r#"{"name": "ops"}"#);
    skill(
        &scratch,
        "reader",
        "tickets",
        "READ ../../references/ports.md",
        "tickets",
    );
    skill(
        &scratch,
        "other",
        "dates",
        "READ ../../data/dates.md",
        "dates",
    );
    scratch.write("references/ports.md", "SAY good");
    scratch.write("data/dates.md", "SAY good");
    scratch.write("README.md", "Old.");
    commit(&scratch);
    let outcome = || {
        verdicts(
            &run(&scratch, &server, &["--baseline-ref", "main"])
                .exits(0)
                .json(),
        )
    };

    scratch.write("README.md", "New.");
    assert_eq!(outcome(), ["other same unchanged", "reader same unchanged"]);
    scratch.write("references/ports.md", "SAY bad");
    assert_eq!(outcome(), ["other same unchanged", "reader worse harmful"]);
    git(&scratch, "rm -qf references/ports.md");
    assert_eq!(outcome(), ["other same unchanged", "reader worse harmful"]);
}

#[test]
fn an_edit_to_a_file_in_another_skills_folder_changes_the_skills_that_name_it() {
    for is_a_plugin in [false, true] {
        let scratch = Scratch::new();
        let server = Server::start(reading_model);
        if is_a_plugin {
            scratch.write(".claude-plugin/plugin.json", r#"{"name": "ops"}"#);
        }
        let body = "READ ../other/ref.md";
        skill(&scratch, "reader", "tickets", body, "tickets");
        scratch.skill("other", "Use for nothing.", "Old.");
        scratch.write("skills/other/ref.md", "SAY good");
        commit(&scratch);
        let reader = || {
            let summary = run(&scratch, &server, &["--baseline-ref", "main"]).json();
            row(&summary, "reader")["reason"].clone()
        };

        scratch.skill("other", "Use for nothing.", "New.");
        assert_eq!(reader(), "unchanged");
        scratch.write("skills/other/ref.md", "SAY bad");
        assert_eq!(reader(), "harmful", "in a plugin: {is_a_plugin}");
        git(&scratch, "rm -qrf skills/other");
        assert_eq!(reader(), "harmful", "in a plugin: {is_a_plugin}");
    }
}

#[test]
fn an_edit_is_the_same_only_if_a_trial_saw_it() {
    let scratch = Scratch::new();
    let server = Server::start(reading_model);
    let write_all = |version: &str| {
        skill(
            &scratch,
            "described",
            &format!("obscurities {version}"),
            "Think.",
            "sums KNOWN good",
        );
        skill(
            &scratch,
            "never-loads",
            "obscurities",
            version,
            "sums KNOWN good",
        );
        skill(&scratch, "read", "tickets", "READ notes.md", "tickets");
        skill(&scratch, "unread", "dates", "SAY good", "dates");
        scratch.write("skills/read/notes.md", format!("SAY good {version}"));
        scratch.write("skills/unread/notes.md", version);
    };
    write_all("old");
    commit(&scratch);
    write_all("new");

    let summary = run(&scratch, &server, &["--baseline-ref", "main"])
        .exits(0)
        .json();
    assert_eq!(
        verdicts(&summary),
        [
            "described same no-gain",
            "never-loads unmeasured not-seen",
            "read same no-gain",
            "unread unmeasured not-seen"
        ]
    );
    assert_eq!(
        row(&summary, "unread")["detail"],
        "No tool call named notes.md."
    );
}
