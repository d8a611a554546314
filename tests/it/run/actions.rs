//! What each verdict says to do, and that `profile save` and `profile use` tell the same story.

use super::*;

/// Beside the usual ones, a skill that only a slash command loads and one that is pinned.
fn measured() -> (Scratch, Value) {
    let scratch = library();
    let server = Server::start(model);
    skill(
        &scratch,
        "dear",
        "stars",
        "Think first.",
        "stars KNOWN good",
    );
    skill(&scratch, "manual", "moons", "", "moons KNOWN good");
    scratch.write(
        "skills/manual/SKILL.md",
        "---\ndescription: Use on moons\ndisable-model-invocation: true\n---\nThink.",
    );
    scratch.skill("caseless", "Use never", "Nothing.");
    scratch.run(&["tidy", "pin", "dear", "--apply"]).exits(0);
    let summary = run(&scratch, &server, &["--no-review"]).exits(0).json();
    (scratch, summary)
}

/// The skills that a saved profile would leave out.
fn left_out(scratch: &Scratch, flags: &[&str]) -> Vec<String> {
    let saved = scratch
        .run(&[&["profile", "save", "new", "--json"], flags].concat())
        .exits(0)
        .json();
    saved["evidence"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, row)| row["held"].is_null())
        .map(|(id, _)| id.clone())
        .collect()
}

#[test]
fn a_profile_leaves_out_what_the_actions_say() {
    let (scratch, summary) = measured();
    let saved = scratch
        .run(&["profile", "save", "new", "--json"])
        .exits(0)
        .json();
    for (skill, action, held) in [
        ("caseless", "add-cases", Some("unmeasured")),
        ("dear", "none", Some("pinned")),
        ("essential", "keep", Some("earned")),
        ("greedy", "tune", Some("fixable")),
        ("harmful", "archive", None),
        ("hopeless", "fix-cases", Some("unmeasured")),
        ("manual", "none", Some("weightless")),
        ("outgrown", "add-cases", Some("unsure")),
        ("shy", "tune", Some("fixable")),
    ] {
        let got = (
            row(&summary, skill)["action"].as_str(),
            saved["evidence"][skill]["held"].as_str(),
        );
        assert_eq!(got, (Some(action), held), "{skill}");
    }
    assert_eq!(
        left_out(&scratch, &["--min-confidence", "0.75"]),
        ["harmful", "outgrown"]
    );
    assert_eq!(
        left_out(&scratch, &["--strict", "--hold-fixable"]),
        ["caseless", "harmful", "hopeless", "manual", "outgrown"]
    );
    assert_eq!(
        left_out(&scratch, &["--min-confidence", "0.9", "--strict"]),
        [
            "caseless", "greedy", "harmful", "hopeless", "manual", "outgrown", "shy"
        ]
    );
    scratch
        .run(&["profile", "save", "new", "--min-confidence", "75"])
        .exits(2)
        .says("from 0 to 1");
}

#[test]
fn a_skill_that_tuning_could_save_never_goes_without_a_word() {
    let (scratch, _) = measured();
    let names_both = |args: &[&str]| {
        let ran = scratch
            .run(args)
            .exits(0)
            .says("`greedy` helps (lift +100)")
            .says("`shy` helps (lift +100)");
        assert!(
            !ran.says("skillsift tune shy")
                .stderr
                .contains("`harmful` helps")
        );
    };
    names_both(&["profile", "save", "new", "--strict", "--apply"]);
    names_both(&["profile", "use", "no-skills"]);
    std::fs::remove_dir_all(scratch.work.join("results")).unwrap();
    names_both(&["profile", "use", "new"]);
}

#[test]
fn a_row_says_what_a_trial_takes_on_each_side() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    let summary = run(&scratch, &server, &[]).exits(0).json();
    let [without, with] =
        ["baseline_use", "profile_use"].map(|side| &row(&summary, "essential")[side]);
    assert_eq!(
        (without["turns"].as_f64(), with["turns"].as_f64()),
        (Some(1.0), Some(2.0))
    );
    assert!(
        with["tokens"].as_f64() > without["tokens"].as_f64(),
        "{summary:#}"
    );
    assert!(with["seconds"].as_f64() > Some(0.0), "{summary:#}");
    let again = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(
        row(&again, "essential")["profile_use"]["tokens"],
        with["tokens"],
        "a cached trial took what it took"
    );
}

#[test]
fn a_case_added_at_the_end_leaves_earlier_trials_in_use() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(
        &scratch,
        "outgrown",
        "sums",
        "Think first.",
        "sums KNOWN good",
    );
    let tried_with = |count: usize| {
        let cases = (0..count)
            .map(|n| format!("- {{request: sums {n} KNOWN good, expect: {{contains: good}}}}\n"));
        scratch.write(
            "evals/outgrown.yaml",
            format!("should_trigger:\n{}", cases.collect::<String>()),
        );
        run(&scratch, &server, &["--no-review"]).exits(0).json()
    };
    let two = tried_with(2);
    let nine = tried_with(9);
    let twelve = tried_with(12);
    let confidence = |summary: &Value| summary["skills"][0]["confidence"].as_f64().unwrap();
    assert!(
        confidence(&two) < 0.9 && confidence(&nine) >= 0.9,
        "{two:#}{nine:#}"
    );
    assert_eq!(twelve["spent"]["calls"], 0);
}
