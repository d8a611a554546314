//! A link cannot carry a write out of its folder.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::{append, propose};
use crate::support::{Scratch, files_under};

#[test]
fn a_link_out_of_the_workspace_is_refused() {
    let scratch = Scratch::new();
    symlink(&scratch.home, scratch.work.join("knowledge")).unwrap();
    symlink(
        scratch.home.join("not-yet.md"),
        scratch.work.join("dangling.md"),
    )
    .unwrap();
    symlink("loop.md", scratch.work.join("loop.md")).unwrap();
    for (path, why) in [
        ("knowledge/a.md", "through a link"),
        ("dangling.md", "through a link"),
        ("loop.md", "loop"),
    ] {
        scratch
            .run_with_stdin(&["propose", path], "text")
            .exits(2)
            .says(why);
    }
    assert!(files_under(&scratch.home).is_empty());
}

#[test]
fn a_folder_swapped_for_a_link_after_the_check_redirects_nothing() {
    for target in ["../home", "skills"] {
        let scratch = Scratch::new();
        scratch.write("skills/README.md", "");
        let id = propose(&scratch, "knowledge/a.md", "text\n");
        symlink(target, scratch.work.join("knowledge")).unwrap();
        scratch
            .run(&["approve", &id])
            .exits(2)
            .says("it is now a link");
        assert!(!scratch.work.join(target).join("a.md").exists());
    }
}

#[test]
fn a_file_swapped_for_a_link_to_the_same_text_is_a_change() {
    let scratch = Scratch::new();
    let file = scratch.write("a.md", "same\n");
    let other = scratch.write(scratch.home.join("b.md"), "same\n");
    let id = propose(&scratch, "a.md", "new\n");
    std::fs::remove_file(&file).unwrap();
    symlink(&other, &file).unwrap();
    scratch.run(&["approve", &id]).exits(2).says("has changed");
    assert_eq!(scratch.read(other), "same\n");
}

#[test]
fn a_link_inside_the_workspace_stays_a_link_and_its_target_keeps_its_mode() {
    let scratch = Scratch::new();
    let real = scratch.write("AGENTS.md", "one\n");
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    symlink("AGENTS.md", scratch.work.join("CLAUDE.md")).unwrap();
    scratch
        .run(&["approve", &append(&scratch, "CLAUDE.md", "two")])
        .exits(0)
        .says("edit AGENTS.md");
    assert!(scratch.work.join("CLAUDE.md").is_symlink());
    assert_eq!(scratch.read("CLAUDE.md"), "one\ntwo\n");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(
        scratch
            .private
            .join("proposals")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o700
    );
}
