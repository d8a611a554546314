//! What the machine does to a trial is never its score.

use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::json;

use super::rig::{Agent, Rig, assert_unscored, trials};
use crate::support::server::Say;
use crate::support::{Ran, files_under};

fn running(command: &'static str) -> Rig {
    Rig::new(Agent::Builtin, move |seen| {
        if seen.calls.is_empty() {
            Agent::Builtin.shell(command)
        } else {
            Say::text("Failed.")
        }
    })
    .with_one_case()
}

/// Starts a run, and waits until a trial's command has made the file `begun`.
fn begin(rig: &Rig, more: &[&str]) -> Child {
    let mut command = rig.command(more);
    // Under `nohup`, the run would inherit an ignored SIGHUP.
    // SAFETY: `signal` may be called between fork and exec.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGHUP, libc::SIG_DFL);
            Ok(())
        });
    }
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let began = Instant::now();
    while !rig
        .scratch
        .tmp
        .read_dir()
        .unwrap()
        .flatten()
        .any(|dir| dir.path().join("work/begun").exists())
    {
        assert!(began.elapsed() < Duration::from_secs(60), "no trial began");
        std::thread::sleep(Duration::from_millis(20));
    }
    child
}

fn signal(child: &Child, name: &str) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {}", child.id())])
            .status()
            .unwrap()
            .success()
    );
}

#[test]
fn a_command_that_is_killed_is_an_error_with_every_agent() {
    for agent in Agent::among(Agent::ALL) {
        let rig = Rig::new(agent, move |seen| {
            if seen.calls.is_empty() {
                agent.shell("sh -c 'kill -9 $$'; exit $?")
            } else {
                Say::text("Failed.")
            }
        });
        assert_unscored(&rig.with_one_case().run(&[]).exits(3).says("was killed"));
    }
}

#[test]
fn a_trial_in_which_the_agent_kills_its_own_child_is_paid_for_once() {
    let command = "sleep 30 & kill -9 $!; wait $!";
    let rig = Rig::new(Agent::Builtin, move |_| Agent::Builtin.shell(command)).with_one_case();
    let ran = rig.run(&[]).says("was killed");
    let attempts = super::rig::trials(&rig.scratch, &ran);
    let ids = attempts
        .iter()
        .map(|trial| ["kind", "case", "side", "try"].map(|key| trial[key].to_string()));
    assert!(!attempts.is_empty());
    assert_eq!(
        std::collections::BTreeSet::from_iter(ids).len(),
        attempts.len()
    );
    assert_eq!(rig.server.seen().len(), attempts.len());
}

#[test]
fn a_connection_that_the_sandbox_refused_is_in_the_transcript_for_the_review() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    for agent in Agent::among(Agent::ALL) {
        let rig = Rig::new(agent, move |seen| {
            if seen.calls.is_empty() {
                agent.shell(&format!("echo hello > /dev/tcp/127.0.0.1/{port}"))
            } else {
                Say::text("Failed.")
            }
        })
        .with_one_case();
        let trials = trials(&rig.scratch, &rig.run(&[]));
        let step = &trials[0]["outcome"]["answer"]["transcript"][1];
        assert_eq!(step["failed"], true, "{agent:?}: {step} {}", rig.results());
    }
}

#[test]
fn a_command_that_claude_code_times_out_is_a_lack() {
    for agent in Agent::among([Agent::ClaudeCode]) {
        let rig = Rig::new(agent, |seen| {
            if seen.calls.is_empty() {
                Say::call(
                    "Bash",
                    json!({"command": "sleep 1; sleep 20", "timeout": 500}),
                )
            } else {
                Say::text("Failed.")
            }
        })
        .with_one_case();
        let row = &rig.run(&[]).json()["skills"][0];
        assert_eq!(row["reason"], "cannot-run", "{}", rig.results());
    }
}

#[test]
fn a_command_that_fails_after_a_suspension_is_an_error() {
    let rig = running("touch begun; sleep 2; false");
    let child = begin(&rig, &["--timeout", "2.5", "--max-trials", "1"]);
    signal(&child, "STOP");
    std::thread::sleep(Duration::from_secs(3));
    signal(&child, "CONT");
    Ran::from(child.wait_with_output().unwrap()).says("was suspended");
}

#[test]
fn a_hangup_ends_a_run_as_ctrl_c_does() {
    let rig = running("touch begun; sleep 60");
    let child = begin(&rig, &[]);
    signal(&child, "HUP");
    Ran::from(child.wait_with_output().unwrap())
        .exits(3)
        .says("interrupted");
    assert_eq!(rig.scratch.tmp.read_dir().unwrap().count(), 0);
}

#[test]
fn a_later_run_clears_a_killed_runs_folders_and_leaves_those_in_use_or_kept() {
    let rig = running("mkdir closed; touch closed/file begun; chmod 500 closed; sleep 60");
    let later = |more: &[&str]| {
        let other = running("true");
        Ran::of(
            other
                .command(&[more, &["--no-review"]].concat())
                .env("TMPDIR", &rig.scratch.tmp),
        )
        .exits(0);
    };
    let has_begun = || {
        files_under(&rig.scratch.tmp)
            .keys()
            .any(|file| file.ends_with("begun"))
    };
    let mut child = begin(&rig, &[]);
    later(&["--keep-temp"]);
    assert!(has_begun());
    let folders = || rig.scratch.tmp.read_dir().unwrap().count();
    child.kill().unwrap();
    child.wait().unwrap();
    let before = folders();
    later(&[]);
    assert!(!has_begun());
    let is_kept = |dir: std::fs::DirEntry| !dir.file_name().to_string_lossy().contains("-tmp-");
    assert!(
        (2..before).contains(&folders())
            && rig.scratch.tmp.read_dir().unwrap().flatten().all(is_kept)
    );
}
