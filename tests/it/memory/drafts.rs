//! Drafting a doc's cases.

use super::*;
use crate::guard::TOKEN;

fn drafter(seen: &Seen) -> Say {
    if !seen.mentions("<repository") {
        return model(seen);
    }
    let check = json!([{"contains": "good"}]);
    let cases = json!({"should_trigger": [
        {"request": "Make sure that the cart is there.", "expect": [{"file_exists": "cart.py"}]},
        {"request": "Add a discount to cart.py.", "repo": "/", "expect": check},
        {"request": "How would you store a refund's size?", "expect": check},
    ]});
    Say::text(cases.to_string())
}

fn repository() -> Rig {
    let rig = Rig::new(Agent::Builtin, drafter);
    let scratch = &rig.scratch;
    let imports = "@docs/style.md @.env @config.json @notes.md";
    scratch.write(
        "CLAUDE.md",
        format!("{RULE}\n\nLog in with {TOKEN}.\n\n{imports}\n"),
    );
    scratch.write("docs/style.md", "IMPORTED");
    scratch.write("cart.py", "total = 0\n");
    scratch.write(".gitignore", ".env\nnotes.md\nbuild\n");
    for name in [".env", "config.json", "notes.md", "build/PRIVATE.txt"] {
        scratch.write(name, "PRIVATE");
    }
    commit(scratch);
    rig
}

#[test]
fn cases_are_drafted_in_the_repository_without_its_secrets_or_ignored_files() {
    let rig = repository();
    let mut draft = rig
        .scratch
        .command(&["draft", "cases", "CLAUDE.md", "--yes", "--apply"]);
    rig.aim(&mut draft);
    Ran::of(&mut draft)
        .exits(0)
        .says("the project already satisfies");
    for shown in [RULE, "IMPORTED", "cart.py", "0 should_not_trigger"] {
        assert!(was_sent(&rig, shown), "{shown}");
    }
    for hidden in [TOKEN, "PRIVATE"] {
        assert!(!was_sent(&rig, hidden), "{hidden}");
    }
    let written = rig.scratch.read("evals/CLAUDE.md.yaml");
    assert_eq!(
        written
            .replace(['"', '\''], "")
            .matches("repo: ..\n")
            .count(),
        2,
        "{written}"
    );
    assert_eq!(
        verdicts(&rig.run(&["CLAUDE.md"]).exits(0)),
        ["CLAUDE.md keep improves"]
    );
}

#[test]
fn a_run_drafts_the_cases_that_a_doc_lacks() {
    let ran = repository().run(&["CLAUDE.md", "--draft"]).exits(0);
    assert_eq!(verdicts(&ran), ["CLAUDE.md keep improves"]);
    assert_eq!(ran.json()["proposals"].as_array().unwrap().len(), 1);
}
