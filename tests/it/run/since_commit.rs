//! `run --baseline-ref`.

use std::process::Command;

use super::{model, run, skill, verdicts};
use crate::support::server::Server;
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
    let (scratch, server) = (Scratch::new(), Server::start(model));
    (0..77).for_each(|n| {
        skill(
            &scratch,
            &format!("same-{n}"),
            &format!("topic{n}x"),
            "SAY good",
            &format!("topic{n}x"),
        )
    });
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
    let (scratch, server) = (Scratch::new(), Server::start(model));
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
    let (scratch, server) = (Scratch::new(), Server::start(model));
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
