//! Kills, failures half way and approvals that race.

use std::process::Stdio;

use super::{append, id, pending, propose};
use crate::support::{Ran, Scratch, files_under};

const SKILLS: usize = 60;

fn library() -> Scratch {
    let scratch = Scratch::new();
    for number in 0..SKILLS {
        scratch.skill(
            &format!("s{number:02}"),
            "Use when testing.",
            &format!("Body {number}."),
        );
    }
    scratch
}

fn installed(scratch: &Scratch) -> usize {
    (0..SKILLS)
        .filter(|number| scratch.work.join(format!("skills/s{number:02}")).exists())
        .count()
}

/// Kills the command as soon as `seen`, and says whether that left the library half changed.
fn kill_when(scratch: &Scratch, args: &[&str], seen: impl Fn() -> bool) -> bool {
    let mut child = scratch.command(args).stdout(Stdio::null()).spawn().unwrap();
    while !seen() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
    child.kill().unwrap();
    child.wait().unwrap();
    (1..SKILLS).contains(&installed(scratch))
}

fn kills_leave_all_or_nothing(scratch: &Scratch) {
    let before = files_under(&scratch.work);
    let mut half_way = 0;
    let exists = |number: usize| scratch.work.join(format!("skills/s{number:02}")).exists();
    for number in [0, 7, 20, 40, SKILLS - 1] {
        let id = id(scratch.run(&["profile", "use", "no-skills", "--json"]));
        half_way += usize::from(kill_when(scratch, &["approve", &id], || !exists(number)));
        if pending(scratch).contains(&id) {
            assert_eq!(files_under(&scratch.work), before);
            scratch.run(&["approve", &id]).exits(0);
        }
        assert!(files_under(&scratch.work).is_empty());

        half_way += usize::from(kill_when(scratch, &["undo", &id], || exists(number)));
        if scratch.run(&["pending", &id, "--json"]).exits(0).json()["proposals"][0]["status"]
            == "applied"
        {
            assert!(files_under(&scratch.work).is_empty());
            scratch.run(&["undo", &id]).exits(0);
        }
        assert_eq!(files_under(&scratch.work), before);
    }
    assert!(
        half_way > 0,
        "no kill came in the middle, so nothing was shown"
    );
}

#[test]
fn a_kill_in_mid_apply_leaves_all_or_nothing() {
    kills_leave_all_or_nothing(&library());
}

#[cfg(target_os = "linux")]
#[test]
fn so_does_a_kill_while_the_archive_is_on_another_disk() {
    let Ok(other_disk) = tempfile::tempdir_in("/dev/shm") else {
        return crate::support::skip("no /dev/shm");
    };
    let mut scratch = library();
    scratch.private = other_disk.path().join("private");
    kills_leave_all_or_nothing(&scratch);
}

#[cfg(target_os = "linux")]
#[test]
fn a_step_that_fails_takes_back_the_steps_before_it() {
    let Ok(other_disk) = tempfile::tempdir_in("/dev/shm") else {
        return crate::support::skip("no /dev/shm");
    };
    let mut scratch = library();
    scratch.private = other_disk.path().join("private");
    // A socket can be renamed, but not copied to another disk.
    let _socket =
        std::os::unix::net::UnixListener::bind(scratch.work.join("skills/s30/socket")).unwrap();
    let ran = scratch.run(&["profile", "use", "no-skills", "--apply"]);
    if ran.code == Some(0) {
        return crate::support::skip("the temp folder is on the same disk as /dev/shm");
    }
    ran.exits(2).says("cannot move skills/s30");
    assert_eq!(
        (
            installed(&scratch),
            scratch.work.join("skills").read_dir().unwrap().count()
        ),
        (SKILLS, SKILLS)
    );
    assert!(files_under(&scratch.private.join("archive")).is_empty());
    assert_eq!(pending(&scratch).len(), 1);
}

#[test]
fn approvals_at_once_apply_each_proposal_once() {
    let scratch = &Scratch::new();
    let (appends, rivals): (Vec<_>, Vec<_>) = std::thread::scope(|scope| {
        let both = |line| {
            move || {
                (
                    append(scratch, "log.md", line),
                    propose(scratch, "one.md", line),
                )
            }
        };
        ["a", "b", "c", "d"]
            .map(|line| scope.spawn(both(line)))
            .map(|thread| thread.join().unwrap())
            .into_iter()
            .unzip()
    });
    assert_eq!(pending(scratch).len(), 8);
    let approvals = appends.iter().chain(&appends).chain(&rivals);
    let piped = |id: &String| {
        scratch
            .command(&["approve", id])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
    };
    let children: Vec<_> = approvals.map(|id| piped(id).unwrap()).collect();
    let ran: Vec<Ran> = children
        .into_iter()
        .map(|child| child.wait_with_output().unwrap().into())
        .collect();

    assert_eq!(
        ran.iter().filter(|ran| ran.code == Some(0)).count(),
        5,
        "{ran:#?}"
    );
    let mut lines: Vec<_> = scratch.read("log.md").lines().map(str::to_owned).collect();
    lines.sort();
    assert_eq!(lines, ["a", "b", "c", "d"]);
    assert_eq!(
        (pending(scratch).len(), files_under(&scratch.work).len()),
        (3, 2)
    );
}
