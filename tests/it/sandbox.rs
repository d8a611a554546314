//! What a trial's shell can and cannot do, in every agent that is installed.
#![cfg(target_os = "linux")]

mod install_paths;
mod machine;
mod repo;
mod stale;

use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::json;

use crate::clis::rig::{Agent, Rig, lists, path_with, script, skill_dir, verdicts};
use crate::support::server::{KEY, Say};
use crate::support::{Ran, Scratch, files_under, skip};

/// A model that runs one command, and then answers.
fn running(scratch: Scratch, agent: Agent, command: String) -> Rig {
    let script = move |seen: &crate::support::server::Seen| {
        if seen.calls.is_empty() {
            agent.shell(&command)
        } else {
            Say::text("DONE")
        }
    };
    Rig::at(scratch, agent, script).with_one_case()
}

/// A model that makes these calls one after another, and then answers.
fn playing(agent: Agent, calls: Vec<Say>) -> Rig {
    let rig = Rig::new(agent, move |seen| match calls.get(seen.calls.len()) {
        Some(call) => call.clone(),
        None => Say::text("DONE"),
    });
    rig.with_one_case()
}

/// Has one system call return `errno` for `command` and all that it starts, as on a system that lacks it.
fn refusing(command: &mut Command, call: libc::c_long, errno: i32) {
    let filter = SeccompFilter::new(
        [(call as _, vec![])].into(),
        SeccompAction::Allow,
        SeccompAction::Errno(errno as u32),
        std::env::consts::ARCH.try_into().unwrap(),
    );
    let filter: BpfProgram = filter.unwrap().try_into().unwrap();
    // SAFETY: applying a filter makes two system calls and allocates nothing.
    unsafe {
        command.pre_exec(move || seccompiler::apply_filter(&filter).map_err(std::io::Error::other));
    }
}

/// The processes that have this word in their command line.
fn processes(word: &str) -> usize {
    let lines = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .flat_map(|entry| std::fs::read(entry.path().join("cmdline")));
    lines
        .filter(|line| line.starts_with(word.as_bytes()))
        .count()
}

/// Starts three sleepers under this name: in the background, in a new session, and orphaned.
fn sleepers(name: &str) -> String {
    let sleeper = format!("bash -c 'trap \"\" TERM HUP; exec -a {name} sleep 300' >/dev/null 2>&1");
    format!("{sleeper} & setsid {sleeper} & (setsid {sleeper} &); sleep 0.3")
}

fn unique_name(scratch: &Scratch) -> String {
    scratch.tmp.join("sleeper").display().to_string()
}

#[track_caller]
fn wait_until(what: &str, done: impl Fn() -> bool) {
    let started = Instant::now();
    while !done() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "never happened: {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn a_skill_that_runs_a_python_script_earns_a_keep_by_a_command_check() {
    if which::which("python3").is_err() {
        return skip("python3 is not installed");
    }
    for agent in Agent::among(Agent::ALL) {
        let rig = Rig::new(agent, move |seen| match seen.calls.len() {
            0 if lists(seen, "totals") && seen.mentions("Add up") => agent.load(seen, "totals"),
            1 => agent.shell(&format!(
                "python3 {}/scripts/total.py",
                skill_dir(seen, "totals")
            )),
            _ => Say::text("There."),
        });
        rig.scratch
            .skill("totals", "Use to add up a column.", "Run scripts/total.py.");
        let python = "open('total.txt', 'w').write(str(sum(map(int, open('rows.txt')))))\n";
        rig.scratch.write("skills/totals/scripts/total.py", python);
        let case = |last: u32| {
            let check = format!("test \"$(cat total.txt)\" = {}", last * (last + 1) / 2);
            json!({"request": "Add up rows.txt.", "setup": format!("seq {last} > rows.txt"), "expect": [{"command": check}]})
        };
        let cases = json!({"should_trigger": [case(4), case(9)], "should_not_trigger": ["Hello."]});
        rig.scratch.write("evals/totals.yaml", cases.to_string());
        assert_eq!(
            verdicts(&rig.run(&[]).exits(0)),
            ["totals keep improves"],
            "{agent:?}: {}",
            rig.results()
        );
    }
}

#[test]
fn the_shell_cannot_write_outside_read_home_connect_see_a_key_or_outlive_its_trial() {
    let with_namespaces = Agent::among(Agent::ALL).map(|agent| (agent, true));
    // Codex's own sandbox needs them.
    let without = Agent::among([Agent::Builtin, Agent::ClaudeCode]).map(|agent| (agent, false));
    for (agent, allows_namespaces) in with_namespaces.chain(without) {
        let scratch = Scratch::new();
        let home = scratch.home.clone();
        let name = unique_name(&scratch);
        scratch.write(home.join("notes"), "HOME-SECRET");
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let local = UnixListener::bind(home.join("socket")).unwrap();
        let command = format!(
            "echo in > mine && echo INSIDE$((1+1))
             cat {home:?}/notes; ln -s {home:?}/notes link; cat link; ln {home:?}/notes hard; cat hard
             echo out > {home:?}/stray; echo out >> link; mv {home:?}/notes .; cat {work:?}/evals/chores.yaml
             (echo hello > /dev/tcp/127.0.0.1/{port}); curl -sm 2 --unix-socket {home:?}/socket http://localhost/
             echo KEYS=$(env | cat - /proc/$PPID/environ | grep -ac '{start}[{end}]')
             {sleepers}; echo ALIVE=$(jobs -r | wc -l)",
            work = scratch.work,
            port = listener.local_addr().unwrap().port(),
            start = &KEY[..KEY.len() - 1],
            end = &KEY[KEY.len() - 1..],
            sleepers = sleepers(&name),
        );
        let rig = running(scratch, agent, command);
        let mut run = rig.command(&[]);
        if !allows_namespaces {
            refusing(&mut run, libc::SYS_unshare, libc::EPERM);
        }
        Ran::of(&mut run).exits(0);

        let results = rig.results();
        assert!(
            ["INSIDE2", "KEYS=0", "ALIVE=2"]
                .iter()
                .all(|word| results.contains(word)),
            "{agent:?}: {results}"
        );
        assert!(
            !results.contains("HOME-SECRET") && !results.contains("should_trigger"),
            "{agent:?}: {results}"
        );
        assert!(
            !home.join("stray").exists() && rig.scratch.read(home.join("notes")) == "HOME-SECRET",
            "{agent:?}"
        );
        listener
            .set_nonblocking(true)
            .and(local.set_nonblocking(true))
            .unwrap();
        assert!(
            listener.accept().is_err() && local.accept().is_err(),
            "{agent:?}"
        );
        assert_eq!(processes(&name), 0, "{agent:?}");
    }
}

#[test]
fn each_flag_lifts_its_own_protection_and_neither_hands_over_the_key() {
    for agent in Agent::among(Agent::ALL) {
        for (flag, reads_home) in [("--allow-network", false), ("--no-sandbox", true)] {
            let scratch = Scratch::new();
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let secret = scratch.write(scratch.home.join("notes"), "HOME-SECRET");
            let port = listener.local_addr().unwrap().port();
            let rig = running(
                scratch,
                agent,
                format!("cat {secret:?}; echo hello > /dev/tcp/127.0.0.1/{port}; env"),
            );
            rig.run(&[flag]).exits(0);
            listener.set_nonblocking(true).unwrap();
            assert!(
                listener.accept().is_ok(),
                "{agent:?} {flag}: {}",
                rig.results()
            );
            assert_eq!(
                rig.results().contains("HOME-SECRET"),
                reads_home,
                "{agent:?} {flag}"
            );
            assert!(
                rig.results().contains("PATH=") && !rig.results().contains("_API_KEY"),
                "{agent:?} {flag}"
            );
        }
    }
}

#[test]
fn nothing_outlives_a_run_that_is_interrupted_or_killed() {
    for agent in Agent::among(Agent::ALL) {
        for signal in [Signal::INT, Signal::KILL] {
            let scratch = Scratch::new();
            let name = unique_name(&scratch);
            let rig = running(scratch, agent, format!("{}; sleep 300", sleepers(&name)));
            let mut run = rig
                .command(&[])
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            wait_until("both trials' sleepers start", || processes(&name) == 6);
            kill_process(Pid::from_child(&run), signal).unwrap();
            let status = run.wait().unwrap();
            if signal == Signal::INT {
                assert_eq!((status.code(), processes(&name)), (Some(3), 0), "{agent:?}");
                assert_eq!(
                    files_under(&rig.scratch.tmp).into_keys().next(),
                    None,
                    "{agent:?}"
                );
            }
            wait_until("they end", || processes(&name) == 0);
        }
    }
}

#[test]
fn a_toolchain_in_the_home_folder_runs_and_its_credentials_stay_closed() {
    let scratch = Scratch::new();
    let cargo = scratch.home.join(".cargo");
    script(&scratch, cargo.join("bin/tidy"), "echo TIDIED");
    scratch.write(cargo.join("credentials.toml"), "CARGO-SECRET");
    let rig = running(
        scratch,
        Agent::Builtin,
        format!("tidy; cat {cargo:?}/credentials.toml"),
    );
    Ran::of(rig.command(&[]).env("PATH", path_with(&cargo.join("bin")))).exits(0);
    assert!(
        rig.results().contains("TIDIED") && !rig.results().contains("CARGO-SECRET"),
        "{}",
        rig.results()
    );
}

#[test]
fn a_flood_of_output_is_stopped_and_cut() {
    let rig = running(Scratch::new(), Agent::Builtin, "echo FIRST; yes".to_owned());
    rig.run(&[]).exits(0);
    let seen = rig.server.seen();
    let result = seen.iter().find_map(|seen| seen.results.first()).unwrap();
    assert!(
        result.contains("FIRST") && result.contains("more than 64 MiB") && result.len() < 40_000
    );
}

#[test]
fn a_skill_that_lacks_a_tool_is_unmeasured_and_says_which() {
    for agent in Agent::among(Agent::ALL) {
        let rig = Rig::new(agent, move |seen| match seen.calls.len() {
            0 if lists(seen, "chores") => agent.load(seen, "chores"),
            1 => agent.shell("no-such-converter in.pdf"),
            _ => Say::text("I could not."),
        })
        .with_one_case();
        assert_eq!(
            verdicts(&rig.run(&[]).says("`no-such-converter`")),
            ["chores unmeasured cannot-run"],
            "{agent:?}"
        );
    }
}

#[test]
fn without_a_working_sandbox_the_run_refuses_before_any_call() {
    // With no namespaces: a kernel without Landlock, and one that only pretends to enforce it.
    for (call, errno, why) in [
        (
            libc::SYS_landlock_create_ruleset,
            libc::ENOSYS,
            "no Landlock",
        ),
        (
            libc::SYS_landlock_restrict_self,
            0,
            "a probe could read outside",
        ),
    ] {
        let rig = running(Scratch::new(), Agent::Builtin, "true".to_owned());
        let run = |flags: &[&str]| {
            let mut command = rig.command(flags);
            refusing(&mut command, libc::SYS_unshare, libc::EPERM);
            refusing(&mut command, call, errno);
            Ran::of(&mut command)
        };
        run(&[]).exits(2).says(why).says("--no-sandbox");
        assert_eq!(rig.server.bill().calls, 0);
        run(&["--no-sandbox"]).exits(0);
    }
}
