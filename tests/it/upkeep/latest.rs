//! Every command gives a skill the same latest verdict.

use super::*;

const KEPT: (&str, &str, &str, bool) = ("helper", "keep", "improves", true);
const ERRORED: (&str, &str, &str, bool) = ("helper", "unmeasured", "errors", false);
const OTHER: (&str, &str, &str, bool) = ("other", "remove", "no-gain", true);

fn after(runs: &[&[(&str, &str, &str, bool)]]) -> Scratch {
    let scratch = Scratch::new();
    skill(&scratch, "helper", 1);
    skill(&scratch, "other", 1);
    for (number, verdicts) in runs.iter().enumerate() {
        run(&scratch, &format!("run-{number}"), verdicts);
    }
    scratch
}

fn edit_last_run(scratch: &Scratch, from: &str, to: &str) {
    let file = "results/run-1/summary.json";
    scratch.write(file, scratch.read(file).replace(from, to));
}

/// What `tidy` and `profile save` say of `helper`.
fn told(scratch: &Scratch) -> [String; 2] {
    let tidy = output(scratch, "tidy --dry-run");
    let saved = output(scratch, "profile save new");
    [&tidy["skills"][0], &saved["evidence"]["helper"]]
        .map(|row| row["verdict"].as_str().unwrap_or("unmeasured").into())
}

#[test]
fn an_errored_rerun_or_a_run_of_other_skills_replaces_no_verdict() {
    for rerun in [&[ERRORED, OTHER][..], &[ERRORED], &[OTHER]] {
        assert_eq!(told(&after(&[&[KEPT], rerun])), ["keep"; 2], "{rerun:?}");
    }
}

#[test]
fn a_rerun_that_spares_a_skill_replaces_its_removal() {
    let spared = ("helper", "unmeasured", "cannot-run", false);
    assert_eq!(
        told(&after(&[
            &[("helper", "remove", "harmful", true), OTHER],
            &[spared]
        ])),
        ["unmeasured"; 2]
    );
}

#[test]
fn a_verdict_on_other_cases_or_another_model_does_not_stand_in_for_an_error() {
    for (from, to) in [
        (r#""errors""#, r#""errors","cases_hash":"new""#),
        ("compat/m", "compat/new"),
    ] {
        let scratch = after(&[&[KEPT], &[ERRORED, OTHER]]);
        edit_last_run(&scratch, from, to);
        assert_eq!(told(&scratch), ["unmeasured"; 2], "{to}");
    }
}

#[test]
fn a_new_model_that_measured_nothing_gets_no_profile_from_the_old_one() {
    let scratch = after(&[&[KEPT], &[ERRORED]]);
    edit_last_run(&scratch, "compat/m", "compat/new");
    scratch
        .run(&["profile", "save", "new"])
        .exits(2)
        .says("measured no skill");
}
