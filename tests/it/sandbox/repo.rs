//! A case's `repo` holds its submodules, its LFS files and its packages, or the run says what it lacks.

use std::fs;
use std::process::Command;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::playing;
use crate::clis::rig::{Agent, Rig};

fn git(rig: &Rig, dir: &str, line: &str) {
    let mut git = Command::new("git");
    git.current_dir(rig.scratch.work.join(dir)).env_clear();
    git.env("PATH", std::env::var_os("PATH").unwrap());
    git.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]);
    git.args(["-c", "protocol.file.allow=always"]);
    let output = git.args(line.split(' ')).output().unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
}

fn commit(rig: &Rig, dir: &str) {
    for line in ["init", "add .", "commit -m Start"] {
        git(rig, dir, line);
    }
}

/// A rig whose case starts from the repository `shop`, and whose agent runs `command` there.
fn in_shop(command: &str) -> Rig {
    let command = format!("{command}; echo STATUS=[$(git status --porcelain)]");
    let rig = playing(Agent::Builtin, vec![Agent::Builtin.shell(&command)]);
    let case =
        json!({"request": "Look.", "repo": {"path": "../shop"}, "expect": [{"contains": "DONE"}]});
    let cases = json!({"should_trigger": [case]});
    rig.scratch.write("evals/chores.yaml", cases.to_string());
    rig.scratch.write("shop/README.md", "A shop.");
    rig
}

fn add_submodule(rig: &Rig, parent: &str, name: &str, place: &str) {
    commit(rig, name);
    git(rig, parent, "init");
    git(rig, parent, &format!("submodule add ../{name} {place}"));
}

#[test]
fn submodules_are_checked_out_at_their_pinned_commits_less_their_skills() {
    let rig = in_shop("cat lib/net/ports.py lib/net/deep/deep.py; grep -r LEAK .");
    rig.scratch.write("deep/deep.py", "DEEP = 1\n");
    rig.scratch.write("net/ports.py", "STAGING = 7443\n");
    rig.scratch
        .write("net/.claude/skills/other/SKILL.md", "LEAK");
    rig.scratch.write("skill/SKILL.md", "LEAK");
    rig.scratch.write("skill/notes.md", "LEAK");
    add_submodule(&rig, "net", "deep", "deep");
    add_submodule(&rig, "shop", "net", "lib/net");
    add_submodule(&rig, "shop", "skill", ".claude/skills/chores");
    git(&rig, "shop", "submodule update --init --recursive");
    commit(&rig, "shop");
    rig.scratch
        .write("shop/lib/net/ports.py", "LEAK = 'a later commit'\n");
    git(&rig, "shop/lib/net", "commit -am Later");

    rig.run(&[]).exits(0);
    let results = rig.results();
    for expected in ["STAGING = 7443", "DEEP = 1", "STATUS=[]"] {
        assert!(results.contains(expected), "{results}");
    }
    assert!(!results.contains("LEAK"), "{results}");
}

#[test]
fn a_submodule_that_was_never_fetched_is_named_and_its_trials_are_redone_once_it_is() {
    let rig = in_shop("cat net/ports.py");
    rig.scratch.write("net/ports.py", "STAGING = 7443\n");
    add_submodule(&rig, "shop", "net", "net");
    commit(&rig, "shop");
    git(&rig, "shop", "submodule deinit --force net");
    fs::remove_dir_all(rig.scratch.work.join("shop/.git/modules")).unwrap();
    rig.run(&[]).exits(0).says("the submodule net");
    assert!(!rig.results().contains("7443"));

    git(&rig, "shop", "submodule update --init");
    let ran = rig.run(&[]).exits(0);
    assert!(!ran.stderr.contains("submodule"), "{}", ran.stderr);
    assert!(rig.results().contains("7443"), "{}", rig.results());
}

#[test]
fn lfs_files_have_their_content_where_it_is_on_disk_and_the_rest_are_named() {
    let rig = in_shop("cat *.bin");
    let hash = |content: &str| -> String {
        let bytes = Sha256::digest(content);
        bytes.iter().map(|byte| format!("{byte:02x}")).collect()
    };
    rig.scratch
        .write("shop/.gitattributes", "*.bin filter=lfs -text\n");
    for name in ["stored", "present", "absent"] {
        let content = name.to_uppercase();
        let pointer = format!(
            "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize {}\n",
            hash(&content),
            content.len()
        );
        rig.scratch.write(format!("shop/{name}.bin"), pointer);
    }
    commit(&rig, "shop");
    let stored = hash("STORED");
    let place = format!("{}/{}/{stored}", &stored[..2], &stored[2..4]);
    rig.scratch
        .write(format!("shop/.git/lfs/objects/{place}"), "STORED");
    rig.scratch.write("shop/present.bin", "PRESENT");
    rig.scratch.write("shop/absent.bin", "EDITED");

    rig.run(&[]).exits(0).says("the LFS file absent.bin");
    let results = rig.results();
    assert!(results.contains("PRESENTSTORED"), "{results}");
    assert!(results.contains("STATUS=[]"), "{results}");
    assert!(!results.contains("EDITED"), "{results}");
}

#[test]
fn a_package_that_holds_a_skill_file_keeps_its_source() {
    let rig = in_shop("cat cart/*");
    rig.scratch.write("shop/cart/SKILL.md", "LEAK");
    rig.scratch.write("shop/cart/total.py", "TAX = 20\n");
    commit(&rig, "shop");
    rig.run(&[]).exits(0).says("cart/SKILL.md");
    let results = rig.results();
    assert!(results.contains("TAX = 20"), "{results}");
    assert!(!results.contains("LEAK"), "{results}");
}
