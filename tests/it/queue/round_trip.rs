//! Whatever is applied, undoing it in reverse gives back the same bytes at every step.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::{Scratch, files_under};

const FILES: [&str; 5] = [
    "CLAUDE.md",
    "notes/a.md",
    "notes/deep/한글.md",
    "skills/ops/one/SKILL.md",
    "skills/new/SKILL.md",
];

#[derive(Clone, Debug)]
enum Change {
    Write(&'static str, String),
    Append(&'static str, String),
    Command(&'static str),
}

fn change() -> impl Strategy<Value = Change> {
    let write = || {
        (
            prop::sample::select(&FILES[..]),
            "[a-z가-힣][a-z가-힣 \t\r\n\"\\\\]{0,30}",
        )
    };
    let commands = &[
        "profile use no-skills",
        "profile use all",
        "tidy pin one",
        "tidy unpin one",
        "tidy restore linked",
    ];
    prop_oneof![
        1 => write().prop_map(|(file, text)| Change::Write(file, text)),
        1 => write().prop_map(|(file, text)| Change::Append(file, text)),
        2 => prop::sample::select(&commands[..]).prop_map(Change::Command),
    ]
}

/// Folders and modes too.
fn snapshot(scratch: &Scratch) -> BTreeMap<PathBuf, (u32, Option<Vec<u8>>)> {
    let mut files = files_under(&scratch.work);
    let entries = walkdir::WalkDir::new(&scratch.work)
        .into_iter()
        .map(Result::unwrap);
    let describe = |entry: walkdir::DirEntry| {
        let path = entry.path().strip_prefix(&scratch.work).unwrap().to_owned();
        let content = files.remove(&path);
        (
            path,
            (
                entry
                    .path()
                    .symlink_metadata()
                    .unwrap()
                    .permissions()
                    .mode(),
                content,
            ),
        )
    };
    entries.map(describe).collect()
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn apply_then_undo_gives_back_every_byte(asset in vec(any::<u8>(), 0..64), changes in vec(change(), 1..7)) {
        let scratch = Scratch::new();
        scratch.write(FILES[0], "\u{feff}one\r\ntwo");
        scratch.write(FILES[3], "Use when testing.\n");
        let script = scratch.write("skills/ops/one/scripts/run", asset);
        std::fs::set_permissions(script, PermissionsExt::from_mode(0o750)).unwrap();
        scratch.write(scratch.home.join("real/SKILL.md"), "Use when linked.\n");
        symlink("../../home/real", scratch.work.join("skills/linked")).unwrap();

        let mut applied = Vec::new();
        for change in changes {
            let before = snapshot(&scratch);
            let ran = match change {
                Change::Write(file, text) => scratch.run_with_stdin(&["propose", file, "--json"], text),
                Change::Append(file, text) => scratch.run_with_stdin(&["propose", file, "--append", "--json"], text),
                Change::Command(line) => scratch.run(&line.split(' ').chain(["--json"]).collect::<Vec<_>>()),
            };
            prop_assert_eq!(snapshot(&scratch), before.clone());
            if let Some(id) = ran.json()["proposals"][0]["id"].as_str() {
                scratch.run(&["approve", id]).exits(0);
                prop_assert_ne!(snapshot(&scratch), before.clone());
                applied.push((id.to_owned(), before));
            }
        }
        for (id, before) in applied.into_iter().rev() {
            scratch.run(&["undo", &id]).exits(0);
            prop_assert_eq!(snapshot(&scratch), before);
        }
    }
}
