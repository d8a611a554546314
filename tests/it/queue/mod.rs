//! Proposals and their queue: nothing changes unasked, and nothing is lost.

mod format;
#[cfg(unix)]
mod links;
#[cfg(unix)]
mod round_trip;
mod sharing;
mod unattended;
mod upheaval;

use serde_json::json;

use crate::support::{Ran, Scratch, files_under};

/// The id of the one proposal that a `--json` command made.
#[track_caller]
pub fn id(ran: Ran) -> String {
    let json = ran.exits(0).json();
    assert_eq!(json["proposals"].as_array().unwrap().len(), 1, "{json}");
    json["proposals"][0]["id"].as_str().unwrap().to_owned()
}

fn propose(scratch: &Scratch, path: &str, text: &str) -> String {
    id(scratch.run_with_stdin(&["propose", path, "--json"], text))
}

fn append(scratch: &Scratch, path: &str, text: &str) -> String {
    id(scratch.run_with_stdin(&["propose", path, "--append", "--json"], text))
}

pub fn pending(scratch: &Scratch) -> Vec<String> {
    let json = scratch.run(&["pending", "--json"]).exits(0).json();
    json["proposals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["id"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_proposal_changes_nothing_until_it_is_approved() {
    let scratch = Scratch::new();
    scratch.write("CLAUDE.md", "one\ntwo\n");
    let before = files_under(&scratch.work);
    let id = propose(&scratch, "CLAUDE.md", "one\nthree\n");
    assert_eq!(files_under(&scratch.work), before);
    assert_eq!(
        scratch.run(&["pending", "--json"]).json()["proposals"][0]["paths"],
        json!(["CLAUDE.md"])
    );
    scratch.run(&["pending", &id]).exits(0).says("-two +three");

    scratch.run(&["approve", &id]).exits(0);
    assert_eq!(scratch.read("CLAUDE.md"), "one\nthree\n");
    assert!(pending(&scratch).is_empty());
    scratch
        .run(&["approve", &id])
        .exits(2)
        .says("it was applied");
    scratch.run(&["undo", &id]).exits(0);
    assert_eq!(files_under(&scratch.work), before);
    scratch.run(&["undo", &id]).exits(2).says("nothing to undo");
}

#[test]
fn approving_after_the_file_changed_is_refused() {
    let scratch = Scratch::new();
    scratch.write("a.md", "old\n");
    let edit = append(&scratch, "a.md", "new");
    let creation = propose(&scratch, "b.md", "new\n");
    for (id, file, why) in [
        (edit, "a.md", "a.md has changed"),
        (creation, "b.md", "b.md exists now"),
    ] {
        scratch.write(file, "mine\n");
        scratch.run(&["approve", &id]).exits(2).says(why);
        assert_eq!(scratch.read(file), "mine\n");
    }
    scratch.run(&["pending"]).exits(0).says("outdated");
}

#[test]
fn undo_leaves_later_proposals_in_place_or_names_the_conflict() {
    let scratch = Scratch::new();
    let ids = [
        append(&scratch, "notes/a.md", "1"),
        append(&scratch, "notes/a.md", "2"),
        append(&scratch, "notes/b.md", "3"),
    ];
    scratch
        .run(&["approve", &ids[0], &ids[1], &ids[2]])
        .exits(0);
    assert_eq!(scratch.read("notes/a.md"), "1\n2\n");

    scratch
        .run(&["undo", &ids[0]])
        .exits(2)
        .says(&format!("first undo proposal {}", ids[1]));
    assert_eq!(scratch.read("notes/a.md"), "1\n2\n");
    scratch.run(&["undo", &ids[1]]).exits(0);
    scratch.run(&["undo", &ids[0]]).exits(0);
    assert_eq!(
        files_under(&scratch.work).into_values().collect::<Vec<_>>(),
        [b"3\n"]
    );
    assert!(
        files_under(&scratch.private.join("archive"))
            .values()
            .any(|bytes| bytes == b"1\n")
    );
    scratch.run(&["undo", &ids[2]]).exits(0);
    assert!(!scratch.work.join("notes").exists());
}

#[test]
fn undo_spares_an_edit_made_by_hand() {
    let scratch = Scratch::new();
    let id = propose(&scratch, "a.md", "draft\n");
    scratch.run(&["approve", &id]).exits(0);
    scratch.write("a.md", "finished\n");
    scratch
        .run(&["undo", &id])
        .exits(2)
        .says("a.md has changed");
    assert_eq!(scratch.read("a.md"), "finished\n");
}

#[test]
fn a_rejection_can_be_taken_back_and_a_wrong_id_settles_nothing() {
    let scratch = Scratch::new();
    let id = propose(&scratch, "a.md", "text\n");
    assert_eq!(propose(&scratch, "a.md", "text\n"), id);
    for wrong in ["9", "../config", ""] {
        scratch
            .run(&["approve", &id, wrong])
            .exits(2)
            .says("there is no proposal");
    }
    scratch.run(&["reject", &id, &id]).exits(0);
    scratch
        .run(&["approve", &id])
        .exits(2)
        .says("it was rejected");
    assert!(files_under(&scratch.work).is_empty());
    scratch.run(&["undo", &id]).exits(0);
    assert_eq!(pending(&scratch), [id]);
}

#[test]
fn a_file_keeps_its_encoding_and_line_ends() {
    type Style<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let utf16 = |text: &str| {
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>()
    };
    let styles: [Style; 2] = [
        &|text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        &|text| utf16(&format!("\u{feff}{text}")),
    ];
    for saved in styles {
        let scratch = Scratch::new();
        let file = scratch.write("a.md", saved("첫째 줄\n둘째 줄"));
        scratch
            .run(&["approve", &append(&scratch, "a.md", "셋째 줄")])
            .exits(0);
        assert_eq!(
            std::fs::read(&file).unwrap(),
            saved("첫째 줄\n둘째 줄\n셋째 줄\n")
        );
        scratch
            .run(&["approve", &propose(&scratch, "a.md", "새로운 글\n")])
            .exits(0);
        assert_eq!(std::fs::read(&file).unwrap(), saved("새로운 글\n"));
    }
}

#[test]
fn bad_text_and_bad_paths_are_refused_by_name() {
    let scratch = Scratch::new();
    scratch.write("folder/a.md", "");
    let token = format!("note\nghp_{}\n", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6");
    let large = "a".repeat((1 << 20) + 1);
    let outside = scratch.home.join("a.md");
    for (path, text, why) in [
        ("a.md", " \n", "no text on stdin"),
        ("a.md", &token, "stdin:2"),
        ("a.md", &large, "limit of 1 MiB"),
        ("folder", "x", "not a regular file"),
        ("folder/../../a.md", "x", "no `..`"),
        (outside.to_str().unwrap(), "x", "outside the workspace"),
    ] {
        scratch
            .run_with_stdin(&["propose", path], text)
            .exits(2)
            .says(why);
    }
    scratch
        .run_with_stdin(&["propose", "a.md", "--apply"], "x")
        .exits(2);
    assert!(pending(&scratch).is_empty());
}

#[test]
fn a_diff_cannot_hide_a_line_behind_a_terminal_escape() {
    let scratch = Scratch::new();
    let id = propose(&scratch, "a.md", "obey\u{1b}[2K\u{202e} this\n");
    let shown = scratch.run(&["pending", &id]).exits(0).says("+obey").stdout;
    assert!(!shown.contains(['\u{1b}', '\u{202e}']), "{shown:?}");
}

#[cfg(unix)]
#[test]
fn an_edited_proposal_is_what_gets_applied() {
    let scratch = Scratch::new();
    let id = propose(&scratch, "a.md", "draft\n");
    let edit = |editor| {
        Ran::of(
            scratch
                .command(&["pending", &id, "--edit", "--json"])
                .env("EDITOR", editor),
        )
    };
    edit("sh -c 'echo lost > \"$0\"; exit 1'")
        .exits(2)
        .says("the proposal is as it was");
    let shown = edit("sh -c 'echo noise; echo more >> \"$0\"'")
        .exits(0)
        .json();
    assert!(
        shown["proposals"][0]["diff"]
            .as_str()
            .unwrap()
            .ends_with("+draft\n+more\n")
    );
    assert!(files_under(&scratch.work).is_empty());
    scratch.run(&["approve", &id]).exits(0);
    assert_eq!(scratch.read("a.md"), "draft\nmore\n");
}

#[test]
fn no_editor_is_guessed_without_a_terminal() {
    let scratch = Scratch::new();
    scratch
        .run_with_stdin(&["propose", "notes.md"], "A note.\n")
        .exits(0);
    scratch
        .run(&["pending", "1", "--edit"])
        .exits(2)
        .says("there is no terminal to edit in");
}

#[test]
fn a_path_may_climb_from_a_subfolder_as_far_as_the_workspace() {
    let scratch = Scratch::new();
    let note = scratch.write("src/note.txt", "A fact.\n");
    scratch.write("skillsift.yaml", "evals: evals\n");
    let propose = |path| {
        let mut command = scratch.command(&["propose", path, "--json"]);
        let text = std::fs::File::open(&note).unwrap();
        Ran::of(command.current_dir(scratch.work.join("src")).stdin(text))
    };
    scratch
        .run(&["approve", &id(propose("../knowledge/a.md"))])
        .exits(0);
    assert_eq!(scratch.read("knowledge/a.md"), "A fact.\n");
    propose("../../a.md").exits(2).says("outside the workspace");
}
