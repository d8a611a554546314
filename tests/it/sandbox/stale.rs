//! A trial that lacked something is redone once it is there, and no other trial is.

use super::refusing;
use crate::clis::rig::{Agent, Rig, lists, path_with, script};
use crate::support::server::{Say, Seen, Server, Setup};
use crate::support::{Ran, Scratch};

/// With the skill, the agent passes if `command` prints 7443. Without it, the agent runs `ls` and fails.
fn needing(command: &'static str) -> Rig {
    let setup = Setup {
        scripts_reviews: true,
        ..Setup::default()
    };
    let server = Server::with(setup, move |seen| match seen.calls.len() {
        _ if seen.is_review() => Say::text(r#"{"why": "It was refused.", "cause": "lacking"}"#),
        0 if lists(seen, "chores") => Say::load("chores"),
        0 => Agent::Builtin.shell("ls"),
        1 if lists(seen, "chores") => Agent::Builtin.shell(command),
        _ if seen.results.concat().contains("7443") => Say::text("DONE"),
        _ => Say::text("I could not."),
    });
    let rig = Rig {
        agent: Agent::Builtin,
        scratch: Scratch::new(),
        server,
    };
    script(
        &rig.scratch,
        rig.scratch.home.join("tools/bin/first"),
        "true",
    );
    rig.with_one_case()
}

/// The skill's score, and the number of trials that the run paid for.
fn run(rig: &Rig) -> (f64, usize) {
    let begun = || {
        let seen = rig.server.seen();
        let is_a_start = |seen: &&Seen| seen.calls.is_empty() && !seen.is_review();
        seen.iter().filter(is_a_start).count()
    };
    let before = begun();
    let path = path_with(&rig.scratch.home.join("tools/bin"));
    let ran = Ran::of(rig.command(&[]).env("PATH", path));
    let score = ran.json()["skills"][0]["profile_score"].as_f64();
    (score.unwrap_or(0.0), begun() - before)
}

#[test]
fn installing_a_program_redoes_the_trials_that_called_it() {
    for command in ["portfinder", "portfinder | cat"] {
        let rig = needing(command);
        let bin = rig.scratch.home.join("tools/bin");
        assert_eq!(run(&rig).0, 0.0);
        script(&rig.scratch, bin.join("unrelated"), "true");
        assert_eq!(run(&rig), (0.0, 0), "{command}");
        script(&rig.scratch, bin.join("portfinder"), "echo 7443");
        assert_eq!(run(&rig), (1.0, 1), "{command}");
        assert_eq!(run(&rig), (1.0, 0), "{command}");
    }
}

#[test]
fn installing_a_package_redoes_the_trials_that_missed_it() {
    let rig = needing("python-like");
    let tools = rig.scratch.home.join("tools");
    let module = tools.join("lib/python3.12/site-packages/portlib.py");
    let python =
        format!("cat {module:?} 2>&- || {{ echo \"No module named 'portlib'\"; exit 1; }}");
    script(&rig.scratch, tools.join("bin/python-like"), &python);
    assert_eq!(run(&rig).0, 0.0);
    rig.scratch.write(module, "7443");
    assert_eq!(run(&rig), (1.0, 1));
}

#[test]
fn without_namespaces_the_review_is_told_and_failed_trials_are_redone_once_there_are_some() {
    let rig = needing("set -e; f=$(mktemp -p /tmp); echo $((7000 + 443))");
    let is_told = || {
        let seen = rig.server.seen();
        seen.iter()
            .any(|seen| seen.is_review() && seen.mentions("/dev/shm"))
    };
    let mut command = rig.command(&[]);
    refusing(&mut command, libc::SYS_unshare, libc::EPERM);
    Ran::of(&mut command);
    assert!(
        rig.results().contains("Permission denied"),
        "{}",
        rig.results()
    );
    assert!(is_told());
    if super::machine::allows_namespaces() {
        assert_eq!(run(&rig), (1.0, 1));
    }
}
