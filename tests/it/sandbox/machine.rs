//! A trial's shell finds an ordinary machine, changes nothing outside it, and cannot exhaust it.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use serde_json::json;

use super::{playing, refusing};
use crate::clis::rig::{Agent, Rig, lists, path_with, script};
use crate::support::server::Say;
use crate::support::{Ran, Scratch, skip};

pub fn allows_namespaces() -> bool {
    let mut unshare = std::process::Command::new("unshare");
    unshare.args([
        "--map-root-user",
        "--pid",
        "--net",
        "--fork",
        "--mount-proc",
        "true",
    ]);
    unshare.output().is_ok_and(|output| output.status.success())
}

/// Runs the rig as on a system that allows namespaces, or as on one that refuses them.
fn run(rig: &Rig, with_namespaces: bool, path: &Path) -> Ran {
    let mut command = rig.command(&[]);
    let usual = command.get_envs().find(|(name, _)| *name == "PATH");
    let usual = usual.and_then(|(_, value)| value).unwrap().to_owned();
    let folders = [path.to_owned()]
        .into_iter()
        .chain(std::env::split_paths(&usual));
    command.env("PATH", std::env::join_paths(folders).unwrap());
    if !with_namespaces {
        refusing(&mut command, libc::SYS_unshare, libc::EPERM);
    }
    Ran::of(&mut command)
}

#[test]
fn a_command_has_locks_terminals_and_a_loopback_of_its_own() {
    if !allows_namespaces() || which::which("python3").is_err() {
        return skip("this needs namespaces and python3");
    }
    let python = r#"
import multiprocessing, os, pty, socket
print("POOL", multiprocessing.Pool(2).map(abs, [-7]))
print("TERMINAL", os.isatty(pty.openpty()[1]))
server = socket.create_server(("localhost", 0))
socket.create_connection(server.getsockname()).send(b"up")
print("LOOPBACK", server.accept()[0].recv(2).decode())
"#;
    // Codex's own sandbox refuses every network socket.
    for agent in Agent::among([Agent::Builtin, Agent::ClaudeCode]) {
        let rig = playing(agent, vec![agent.shell(&format!("python3 -c '{python}'"))]);
        rig.run(&[]).exits(0);
        for line in ["POOL [7]", "TERMINAL True", "LOOPBACK up"] {
            assert!(rig.results().contains(line), "{agent:?}: {}", rig.results());
        }
    }
}

#[test]
fn tmp_is_the_trials_own_and_lasts_across_its_commands() {
    if !allows_namespaces() {
        return skip("this system allows no namespaces");
    }
    for agent in Agent::among(Agent::ALL) {
        let name = format!("/tmp/note-{}", fastrand::u64(..));
        let steps = vec![
            agent.shell(&format!("echo line >> {name}")),
            agent.shell(&format!("echo LINES=$(wc -l < {name})")),
        ];
        let rig = playing(agent, steps);
        // As by default, the trial's folders lie directly in the machine's `/tmp`.
        Ran::of(rig.command(&[]).env("TMPDIR", "/tmp")).exits(0);
        let results = rig.results();
        assert!(results.contains("LINES=1"), "{agent:?}: {results}");
        assert!(!results.contains("LINES=2"), "{agent:?}: {results}");
        assert!(!Path::new(&name).exists(), "{agent:?}");
    }
}

#[test]
fn the_file_tools_see_the_shells_tmp() {
    if !allows_namespaces() {
        return skip("this system allows no namespaces");
    }
    for agent in Agent::among([Agent::Builtin, Agent::ClaudeCode]) {
        let name = format!("/tmp/note-{}", fastrand::u64(..));
        let steps = vec![
            Say::call("Write", json!({"file_path": name, "content": "quiet"})),
            agent.shell(&format!("tr a-z A-Z < {name} > {name}.loud")),
            Say::call("Read", json!({"file_path": format!("{name}.loud")})),
        ];
        let rig = playing(agent, steps);
        rig.run(&[]).exits(0);
        assert!(
            rig.results().contains("QUIET"),
            "{agent:?}: {}",
            rig.results()
        );
        assert!(!Path::new(&name).exists(), "{agent:?}");
    }
}

#[test]
fn an_agent_clis_settings_are_no_part_of_its_commands_tmp() {
    for agent in Agent::among(Agent::CLIS) {
        let command = "cat ../config/settings.json ../config/config.toml; echo LOOKED$((1+1))";
        let rig = playing(agent, vec![agent.shell(command)]);
        rig.run(&[]).exits(0);
        let results = rig.results();
        assert!(results.contains("LOOKED2"), "{agent:?}: {results}");
        for setting in ["disableAllHooks", "approval_policy"] {
            assert!(!results.contains(setting), "{agent:?}: {results}");
        }
    }
}

#[test]
fn modes_and_times_change_inside_a_trial_and_never_outside() {
    let inside = "git init -q . && echo 'echo RAN' > run && chmod 750 run && touch -d @86400 run \
        && cp -p run copy && tar cf all.tar copy && rm copy && tar xf all.tar \
        && echo INSIDE $(./copy) $(stat -c '%a %Y' copy)";
    for agent in Agent::among([Agent::Builtin, Agent::ClaudeCode]) {
        for with_namespaces in [true, false] {
            let scratch = Scratch::new();
            // One file that a trial cannot see, and one that it may read.
            let hidden = scratch.write(scratch.home.join("app.env"), "A=1");
            fs::set_permissions(&hidden, Permissions::from_mode(0o600)).unwrap();
            let tool = script(&scratch, scratch.home.join("tools/bin/tool"), "true");
            let stamp = |file: &Path| {
                let found = file.metadata().unwrap();
                (found.mode(), found.mtime(), found.ctime_nsec())
            };
            let before = [stamp(&hidden), stamp(&tool)];

            let command = format!(
                "{inside}; mkdir conf; ln -s {hidden:?} {tool:?} conf; chmod -R 777 conf/*
                 touch -c -d @0 conf/*; chown $(id -u) conf/*; touch - 1< conf/tool; tool && echo TOOL$?"
            );
            let rig = super::running(scratch, agent, command);
            run(&rig, with_namespaces, tool.parent().unwrap()).exits(0);
            let results = rig.results();
            let context = format!("{agent:?}, namespaces {with_namespaces}: {results}");
            assert!(results.contains("INSIDE RAN 750 86400"), "{context}");
            assert!(results.contains("TOOL0"), "{context}");
            assert_eq!([stamp(&hidden), stamp(&tool)], before, "{context}");
        }
    }
}

#[test]
fn a_toolchain_that_path_reaches_through_a_link_runs() {
    let scratch = Scratch::new();
    script(
        &scratch,
        scratch.home.join("versions/2/bin/tool"),
        "echo RAN$((1+1))",
    );
    let current = scratch.home.join("current");
    std::os::unix::fs::symlink("versions/2", &current).unwrap();
    let rig = super::running(scratch, Agent::Builtin, "tool".to_owned());
    Ran::of(
        rig.command(&[])
            .env("PATH", path_with(&current.join("bin"))),
    )
    .exits(0);
    assert!(rig.results().contains("RAN2"), "{}", rig.results());
}

/// Runs `hog` on the skill's side, and checks that the other side's command outlasts it.
fn assert_stopped(hog: &'static str, with_namespaces: bool, why: &str) {
    let rig = Rig::new(Agent::Builtin, move |seen| match seen.calls.len() {
        0 if lists(seen, "chores") => Agent::Builtin.shell(hog),
        0 => Agent::Builtin.shell("sleep 3; echo SURVIVED$?"),
        _ => Say::text("DONE"),
    })
    .with_one_case();
    let ran = run(&rig, with_namespaces, Path::new("/usr/bin"));
    let said = format!("{}{}{}", rig.results(), ran.stdout, ran.stderr);
    assert!(said.contains("SURVIVED0"), "{said}");
    assert!(said.contains(why) && !said.contains("FINISHED0"), "{said}");
}

#[test]
fn a_fork_bomb_ends_its_own_command_only() {
    // Its depth holds it to about a thousand processes, even if the cap were to fail.
    let bomb = "f() { if (($1)); then f $(($1-1)) & f $(($1-1)) & fi; exec sleep 30; }; (f 9); echo FINISHED$?";
    for with_namespaces in [true, false] {
        assert_stopped(bomb, with_namespaces, "more than 512 processes");
    }
}

#[test]
fn a_memory_hog_ends_its_own_command_only() {
    // Its own limit holds it to 6 GiB, even if the cap were to fail.
    let hog = "ulimit -v 6291456; dd if=/dev/zero bs=4400M count=1 iflag=fullblock | sleep 100; echo FINISHED$?";
    assert_stopped(hog, true, "more than 4 GiB of memory");
}
