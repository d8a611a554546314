//! `tidy`: its thresholds, pins, the archive and the schedule.

use serde_json::{Value, json};

use super::{DAY, ago, column, log, output, run, skill};
use crate::support::{Scratch, files_under};

const TIDY: &str = "tidy --logs log.jsonl";

fn states(review: &Value) -> Vec<&str> {
    column(&review["skills"], "state")
}

/// A library with `old`, which is due for the archive.
fn neglected() -> Scratch {
    let scratch = Scratch::new();
    skill(&scratch, "ops/old", 200 * DAY);
    log(&scratch, &[("", 300 * DAY), ("", 5)]);
    scratch
}

#[test]
fn each_threshold_is_right_on_both_sides_for_used_and_never_used_skills() {
    let idle = [
        ("a", 30 * DAY - 1),
        ("b", 30 * DAY + 1),
        ("c", 90 * DAY - 1),
        ("d", 90 * DAY + 1),
    ];
    for used in [true, false] {
        let scratch = Scratch::new();
        for (name, hours) in &idle {
            skill(&scratch, name, if used { 0 } else { *hours });
        }
        log(
            &scratch,
            &[&[("", 300 * DAY)][..], if used { &idle[..] } else { &[] }].concat(),
        );
        let review = output(&scratch, TIDY);
        assert_eq!(states(&review), ["active", "stale", "stale", "archive"]);
        assert_eq!(review["proposals"].as_array().unwrap().len(), 1);
        assert_eq!(review["proposals"][0]["paths"], json!(["skills/d"]));
        assert_eq!(
            review["never_used"].as_array().unwrap().len(),
            if used { 0 } else { 4 }
        );

        scratch.write("skillsift.yaml", "stale-days: 5\narchive-days: 200\n");
        assert_eq!(
            states(&output(&scratch, &format!("{TIDY} --archive-days 30"))),
            ["stale", "archive", "archive", "archive"]
        );
    }
}

#[test]
fn logs_that_do_not_reach_back_far_enough_prove_nothing() {
    let scratch = neglected();
    assert_eq!(states(&output(&scratch, "tidy")), ["unknown"]);
    log(&scratch, &[("", 10 * DAY)]);
    let review = output(&scratch, TIDY);
    assert_eq!(
        (states(&review), &review["proposals"]),
        (vec!["active"], &json!([]))
    );
}

#[test]
fn restore_brings_a_skill_back_to_its_category_with_a_new_grace_period() {
    let scratch = neglected();
    scratch.write("skills/ops/old/assets/logo.bin", [0, 159, 146, 150]);
    let before = files_under(&scratch.work);
    output(&scratch, &format!("{TIDY} --apply"));
    std::fs::remove_dir(scratch.work.join("skills/ops")).unwrap();
    assert_eq!(output(&scratch, TIDY)["archived"], json!(["old"]));
    scratch
        .run(&["tidy", "restore", "olde"])
        .exits(2)
        .says("did you mean `old`?");

    output(&scratch, "tidy restore old --apply");
    assert_eq!(files_under(&scratch.work), before);
    assert_eq!(states(&output(&scratch, TIDY)), ["active"]);
    scratch
        .run(&["undo", "1"])
        .exits(2)
        .says("first undo proposal 2");
}

#[test]
fn restore_does_not_overwrite_a_new_skill_of_the_same_name() {
    let scratch = neglected();
    output(&scratch, &format!("{TIDY} --apply"));
    scratch.write("skills/ops/old/SKILL.md", "Use when rewritten.\n");
    scratch
        .run(&["tidy", "restore", "old", "--apply"])
        .exits(2)
        .says("the library has a skill named `old`");
    assert_eq!(
        scratch.read("skills/ops/old/SKILL.md"),
        "Use when rewritten.\n"
    );
}

#[cfg(unix)]
#[test]
fn a_linked_skill_is_archived_as_a_link_and_its_target_is_untouched() {
    let scratch = neglected();
    std::fs::rename(
        scratch.work.join("skills/ops/old"),
        scratch.home.join("real"),
    )
    .unwrap();
    std::os::unix::fs::symlink("../../../home/real", scratch.work.join("skills/ops/old")).unwrap();
    let before = (files_under(&scratch.work), files_under(&scratch.home));
    output(&scratch, &format!("{TIDY} --apply"));
    assert!(
        scratch.private.join("archive/1-1/old").is_symlink()
            && !scratch.work.join("skills/ops/old").is_symlink()
    );
    assert_eq!(files_under(&scratch.home), before.1);
    output(&scratch, "tidy restore old --apply");
    assert_eq!(
        (files_under(&scratch.work), files_under(&scratch.home)),
        before
    );
}

#[test]
fn a_pin_holds_even_against_a_proposal_that_was_already_waiting() {
    let scratch = neglected();
    output(&scratch, TIDY);
    output(&scratch, "tidy pin old --apply");
    assert_eq!(scratch.read(".skillsift/pins"), "old\n");
    scratch
        .run(&["approve", "1"])
        .exits(2)
        .says("has been pinned");
    assert_eq!(states(&output(&scratch, TIDY)), ["pinned"]);
    output(&scratch, "tidy unpin old --apply");
    scratch
        .run(&["tidy", "unpin", "old"])
        .exits(2)
        .says("is not pinned");
    output(&scratch, "approve 1");
}

#[test]
fn a_pending_or_rejected_proposal_is_not_made_again() {
    let scratch = neglected();
    assert_eq!(
        output(&scratch, &format!("{TIDY} --dry-run --apply"))["proposals"],
        json!([])
    );
    for _ in 0..2 {
        assert_eq!(column(&output(&scratch, TIDY)["proposals"], "id"), ["1"]);
    }
    scratch.write("skills/ops/old/notes.md", "Added while it waited.\n");
    assert_eq!(column(&output(&scratch, TIDY)["proposals"], "id"), ["2"]);
    output(&scratch, "reject 2");
    assert_eq!(
        output(&scratch, &format!("{TIDY} --apply"))["proposals"],
        json!([])
    );
    assert!(crate::queue::pending(&scratch).is_empty());
}

#[test]
fn hermes_pins_and_uses_count_and_its_file_is_never_written() {
    let scratch = Scratch::new();
    for name in &["ops/idle", "ops/pinned", "ops/viewed"] {
        skill(&scratch, name, 200 * DAY);
    }
    let naive = ago(2 * DAY).to_string().replace('Z', "");
    let records = json!({
        "idle": {"created_at": ago(200 * DAY), "last_used_at": ago(100 * DAY), "pinned": false},
        "pinned": {"created_at": ago(200 * DAY), "last_used_at": null, "pinned": true},
        "viewed": {"created_at": ago(200 * DAY), "last_used_at": ago(150 * DAY), "last_viewed_at": naive},
    });
    scratch.write("skills/.usage.json", records.to_string());
    assert_eq!(
        states(&output(&scratch, "tidy --apply")),
        ["archive", "pinned", "active"]
    );
    assert_eq!(
        output(&scratch, "profile use no-skills")["archive"],
        json!(["viewed"])
    );
    scratch
        .run(&["tidy", "unpin", "pinned"])
        .exits(2)
        .says("unpin it in Hermes");
    assert_eq!(scratch.read("skills/.usage.json"), records.to_string());
    scratch.write("skills/.usage.json", "{\"pinned\": ");
    scratch.run(&["tidy"]).exits(2).says(".usage.json:1");
}

#[test]
fn the_review_shows_what_is_new_the_last_verdict_links_and_memory() {
    let scratch = neglected();
    scratch.write("CLAUDE.md", "Be brief.\n");
    run(&scratch, "2026-01", &[("old", "remove", "no-gain", false)]);
    run(
        &scratch,
        "2026-02",
        &[("old", "unmeasured", "errors", false)],
    );
    assert_eq!(output(&scratch, TIDY)["new"], json!([]));
    scratch.write(
        "skills/young/SKILL.md",
        "---\ndescription: Use when young.\nrelated_skills: [old]\n---\nSteps.\n",
    );
    let text = scratch
        .run(&["tidy", "--logs", "log.jsonl", "--dry-run"])
        .exits(0);
    text.says("old stale 200 never 13 remove?")
        .says("but held: old (not-firm)")
        .says(": young.")
        .says("skillsift tune old")
        .says("50% of")
        .says("CLAUDE.md 10");
}

#[test]
fn if_due_waits_for_a_week_and_for_two_quiet_hours() {
    let scratch = neglected();
    let is_due = || output(&scratch, &format!("{TIDY} --if-due"))["due"] == true;
    log(&scratch, &[("", 1)]);
    assert!(!is_due());
    log(&scratch, &[("", 3)]);
    assert!(is_due());
    let quiet = scratch.run(&["tidy", "--if-due"]).exits(0);
    assert_eq!(quiet.stdout + &quiet.stderr, "");

    let file = files_under(&scratch.private)
        .into_keys()
        .find(|file| file.ends_with("tidy.json"))
        .unwrap();
    for (hours, due) in [(167, false), (169, true)] {
        scratch.write(
            scratch.private.join(&file),
            json!({"format": 1, "time": ago(hours), "skills": []}).to_string(),
        );
        assert_eq!(is_due(), due);
    }
}

#[test]
fn reviews_at_once_archive_each_skill_once_and_leave_nothing_behind() {
    let scratch = &Scratch::new();
    for n in 0..8 {
        skill(scratch, &format!("idle-{n}"), 200 * DAY);
    }
    log(scratch, &[("", 200 * DAY), ("", 3)]);
    std::thread::scope(|scope| {
        for _ in 0..3 {
            // The last to start may find the library empty, and the archive full.
            scope.spawn(|| {
                scratch
                    .run(&["tidy", "--logs", "log.jsonl", "--apply"])
                    .exits(0)
            });
        }
    });
    assert_eq!(
        column(&output(scratch, "pending --all")["proposals"], "status"),
        ["applied"; 8]
    );
}

#[test]
fn logs_that_show_no_skill_in_use_are_doubted_and_tuning_is_advised_only_where_it_can_help() {
    let scratch = Scratch::new();
    skill(&scratch, "listed", 100 * DAY);
    let manual = scratch.write(
        "skills/by-hand/SKILL.md",
        "---\ndisable-model-invocation: true\n---\nSteps.\n",
    );
    std::fs::File::options()
        .write(true)
        .open(manual)
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    log(&scratch, &[("", 200 * DAY), ("", 3)]);
    let review = || scratch.run(&["tidy", "--logs", "log.jsonl"]).exits(0);
    review()
        .says("check that they are the right logs")
        .says("Never used: by-hand, listed.")
        .says("tune listed");
    log(&scratch, &[("", 200 * DAY), ("listed", 3)]);
    let ran = review();
    assert!(
        !ran.stderr.contains("right logs") && !ran.stdout.contains("skillsift tune"),
        "{ran:?}"
    );
}
