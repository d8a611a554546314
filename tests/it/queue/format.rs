//! The stored files of format 1, which every later version must open. Never regenerate them.

use std::path::Path;

use super::pending;
use crate::support::{Scratch, files_under};

/// A workspace and its private folder, as left by a kill in the middle of `approve 5`.
fn format_1() -> Scratch {
    let scratch = Scratch::new();
    let root = scratch.work.parent().unwrap();
    let quoted = serde_json::to_string(root).unwrap();
    for (path, bytes) in
        files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1/changes"))
    {
        scratch.write(
            root.join(path),
            String::from_utf8(bytes)
                .unwrap()
                .replace("$ROOT", quoted.trim_matches('"')),
        );
    }
    scratch
}

#[test]
fn a_queue_a_journal_and_an_archive_of_format_1_still_work() {
    let scratch = format_1();
    assert!(!scratch.work.join("skills/alpha").exists());
    assert_eq!(pending(&scratch), ["4", "5"]);
    assert_eq!(scratch.read("skills/alpha/SKILL.md"), "Use when alpha.\n");

    scratch.run(&["approve", "4"]).exits(0);
    assert_eq!(scratch.read("knowledge/notes.md"), "A fact.\n");
    scratch.run(&["undo", "2"]).exits(0);
    assert_eq!(scratch.read("CLAUDE.md"), "Before.\n");
    scratch
        .run(&["approve", "3"])
        .exits(2)
        .says("it was rejected");
    scratch.run(&["tidy", "restore", "old", "--apply"]).exits(0);
    assert_eq!(scratch.read("skills/ops/old/SKILL.md"), "Use when old.\n");
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_untouched() {
    for (file, command) in [
        ("journal.json", &["approve", "4"][..]),
        ("proposals/4.json", &["approve", "4"]),
        ("archive/1-1.json", &["tidy", "restore", "old", "--apply"]),
    ] {
        let scratch = format_1();
        let path = scratch.private.join(file);
        let newer = scratch
            .read(&path)
            .replacen("\"format\": 1", "\"format\": 2", 1);
        scratch.write(&path, &newer);
        scratch
            .run(command)
            .exits(2)
            .says("has format 2")
            .says(file);
        assert_eq!(scratch.read(&path), newer);
        assert!(
            !scratch.work.join("knowledge").exists()
                && !scratch.work.join("skills/ops/old").exists()
        );
    }
}
