//! Failed calls, kills and Ctrl-C change no verdict and lose nothing.

use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::*;
use crate::support::files_under;
use crate::support::server::Fault;

#[test]
fn a_third_of_calls_failing_changes_no_verdict() {
    let clean = verdicts(&run(&library(), &Server::start(model), &[]).exits(0).json());
    let flaky = Server::start(|seen| match seen.number as usize {
        number if number % 3 == 0 => Say::Fault(Fault::PASSING[number / 3 % 6]),
        _ => model(seen),
    });
    let summary = run(&library(), &flaky, &["--jobs", "32"]).exits(0).json();
    // A try that fails nine times running is rare, and rightly costs firmness.
    let plain = |lines: Vec<String>| Vec::from_iter(lines.iter().map(|line| line.replace('?', "")));
    assert_eq!(plain(verdicts(&summary)), plain(clean));
    assert_eq!(summary["spent"]["calls"], flaky.bill().calls);
}

#[test]
fn with_every_call_failing_nothing_is_measured() {
    let scratch = Scratch::new();
    let server = Server::start(|_| Say::Fault(Fault::Status(500)));
    essential(&scratch);
    let summary = run(&scratch, &server, &["--patience", "1"])
        .exits(3)
        .says("HTTP 500")
        .json();
    let row = row(&summary, "essential");
    assert_eq!(row["verdict"], "unmeasured");
    assert_eq!(
        (&row["lift"], &row["trigger_rate"], &row["misfire_trials"]),
        (&Value::Null, &Value::Null, &0.into())
    );
    assert!(server.bill().calls < 20, "{:?}", server.bill());
}

#[test]
fn an_errored_must_not_is_not_a_clean_one() {
    let server = Server::start(|seen| {
        if seen.request() == "Hello" {
            Say::Fault(Fault::Status(500))
        } else {
            model(seen)
        }
    });
    let scratch = Scratch::new();
    essential(&scratch);
    assert_eq!(
        verdicts(&run(&scratch, &server, &[]).json()),
        ["essential unmeasured errors"]
    );
}

/// Starts a run that gets 20 answers and then hangs with both of its jobs in flight.
fn stalled(scratch: &Scratch) -> (Server, Child, Arc<AtomicBool>) {
    let stalls = Arc::new(AtomicBool::new(true));
    let switch = Arc::clone(&stalls);
    let server = Server::start(move |seen| {
        if seen.number >= 20 && switch.load(Ordering::SeqCst) {
            Say::Fault(Fault::Hang)
        } else {
            model(seen)
        }
    });
    let child = command(scratch, &server, &["--yes", "--json", "--jobs", "2"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let arrived = (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        server.seen().len() >= 22
    });
    assert!(arrived, "the run never got that far");
    (server, child, stalls)
}

#[test]
fn after_a_kill_only_the_trials_in_flight_are_paid_again() {
    let whole = run(&library(), &Server::start(model), &[]).json();
    let scratch = library();
    let (server, mut child, stalls) = stalled(&scratch);
    child.kill().unwrap();
    child.wait().unwrap();
    for (name, bytes) in files_under(&scratch.private.join("cache")) {
        scratch.write(
            scratch.private.join("cache").join(name),
            [&bytes, &b"\n{\"format\":1,\"slot\":\"9\",\"val"[..]].concat(),
        );
    }
    stalls.store(false, Ordering::SeqCst);
    let resumed = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(verdicts(&resumed), verdicts(&whole));
    let twice = server.bill().calls - whole["spent"]["calls"].as_u64().unwrap();
    assert!(
        (2..=4).contains(&twice),
        "two trials of one or two calls were in flight, and {twice} calls were repeated"
    );
    assert_eq!(
        run(&scratch, &server, &[]).json()["spent"]["calls"],
        0,
        "what follows a torn line is kept"
    );
}

#[cfg(unix)]
#[test]
fn ctrl_c_keeps_the_results_and_removes_the_temp_dirs() {
    let scratch = library();
    let (_server, child, _) = stalled(&scratch);
    assert_eq!(std::fs::read_dir(&scratch.tmp).unwrap().count(), 2);
    rustix::process::kill_process(
        rustix::process::Pid::from_child(&child),
        rustix::process::Signal::INT,
    )
    .unwrap();
    let ran = Ran::from(child.wait_with_output().unwrap())
        .exits(3)
        .says("the same command resumes it");
    assert!(stored_trials(&scratch, &ran.json()).len() >= 9);
    assert_eq!(std::fs::read_dir(&scratch.tmp).unwrap().count(), 0);
}

#[test]
fn two_runs_at_once_each_get_a_whole_folder() {
    let scratch = library();
    let server = Server::start(model);
    let [first, second] = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| run(&scratch, &server, &[]).exits(0).json()))
            .map(|thread| thread.join().unwrap())
    });
    assert_ne!(first["run"], second["run"]);
    assert_eq!(verdicts(&first), verdicts(&second));
    assert_eq!(run(&scratch, &server, &[]).json()["spent"]["calls"], 0);
}
