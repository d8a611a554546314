//! Estimates, consent, the budget and the cache.

use super::*;
use crate::support::files_under;
use crate::support::server::Setup;

fn number(value: &Value) -> f64 {
    value
        .as_f64()
        .unwrap_or_else(|| panic!("{value} is not a number"))
}

#[test]
fn what_is_reported_as_spent_is_what_was_billed() {
    for api in Api::ALL {
        let scratch = library();
        let server = Server::start(model);
        let ran = Ran::of(
            scratch
                .command(&["run", "--json", "--yes"])
                .args(server.args(api))
                .envs(server.env()),
        );
        assert!(
            (number(&ran.exits(0).json()["spent"]["cost_usd"]) - server.bill().usd).abs() < 1e-9,
            "{api:?}"
        );
    }
}

#[test]
fn a_dry_run_needs_no_model_and_writes_nothing() {
    let scratch = library();
    let before = files_under(&scratch.work);
    let quote = scratch.run(&["run", "--dry-run", "--json"]).exits(0).json();
    assert_eq!(
        (
            &row(&quote, "shy")["should_trigger"],
            &row(&quote, "shy")["should_not_trigger"]
        ),
        (&2.into(), &1.into())
    );
    assert_eq!(quote["estimate"]["expected"]["cost_usd"], Value::Null);
    assert_eq!(files_under(&scratch.work), before);
    assert!(files_under(&scratch.private).is_empty());
}

#[test]
fn an_unknown_price_is_never_zero_and_cannot_keep_a_budget() {
    let scratch = library();
    scratch
        .run(&["run", "--dry-run", "--model", "anthropic/claude-opus-9"])
        .exits(0)
        .says("unknown")
        .says("--price");
    let server = Server::start(model);
    let args = [
        "run",
        "--model",
        "anthropic/claude-opus-9",
        "--budget",
        "5",
        "--base-url",
        &server.url(),
    ];
    Ran::of(scratch.command(&args).envs(server.env()))
        .exits(2)
        .says("--budget cannot be kept without a price");
    let unasked = [
        "run",
        "--model",
        "anthropic/claude-opus-9",
        "--base-url",
        &server.url(),
    ];
    Ran::of(scratch.command(&unasked).envs(server.env()))
        .exits(2)
        .says("add --price IN,OUT and --budget");
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn nothing_is_spent_without_consent_or_on_a_budget_below_one_call() {
    let scratch = library();
    let server = Server::start(model);
    Ran::of(&mut command(&scratch, &server, &[]))
        .exits(2)
        .says("Estimate")
        .says("--yes");
    Ran::of(&mut command(&scratch, &server, &["--budget", "0.01"]))
        .exits(2)
        .says("does not cover one call");
    scratch.write("skillsift.yaml", "yes: true\n");
    Ran::of(&mut command(&scratch, &server, &[]))
        .exits(2)
        .says("skillsift.yaml:1:1");
    assert_eq!(server.bill().calls, 0);
    assert!(!scratch.work.join("results").exists());
}

#[test]
fn a_short_budget_holds_at_any_jobs_and_finishes_what_it_begins() {
    for jobs in ["1", "8", "64"] {
        let scratch = library();
        let server = Server::with(
            Setup {
                greedy: true,
                ..Setup::default()
            },
            model,
        );
        let summary = run(
            &scratch,
            &server,
            &["--budget", "0.40", "--max-tokens", "200", "--jobs", jobs],
        )
        .exits(3)
        .json();
        assert!(
            (0.3..=0.40).contains(&server.bill().usd),
            "billed {} at {jobs} jobs",
            server.bill().usd
        );
        let rows = summary["skills"].as_array().unwrap();
        let begun = Vec::from_iter(rows.iter().filter(|row| row["trials"] != 0));
        let is_cut_short = |row: &&&Value| {
            row["reason"] == "budget" || row["doubts"].to_string().contains("cut-short")
        };
        let unfinished = begun.iter().filter(is_cut_short).count();
        assert!(begun.len() >= 2 && unfinished <= 1, "{summary:#}");
    }
}

#[test]
fn a_skill_that_is_finished_before_a_limit_is_met_gets_its_review() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(
        &scratch,
        "harmful",
        "dates and times",
        "SAY bad",
        "dates KNOWN good",
    );
    skill(&scratch, "spoiler", "sums", "SAY bad", "sums KNOWN good");
    let summary = run(&scratch, &server, &["--max-trials", "17"])
        .exits(3)
        .json();
    let harmful = row(&summary, "harmful");
    assert_eq!(harmful["review"]["cause"], "skill", "{summary:#}");
    assert_eq!(harmful["action"], "archive");
    assert_eq!(row(&summary, "spoiler")["review"], Value::Null);
}

#[test]
fn max_trials_counts_only_new_trials() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    let step = |code| {
        let summary = run(&scratch, &server, &["--max-trials", "5"])
            .exits(code)
            .json();
        (
            verdicts(&summary).remove(0),
            summary["skills"][0]["trials"].as_u64().unwrap(),
        )
    };
    assert_eq!(step(3), ("essential keep? improves".to_owned(), 5));
    assert_eq!(step(3).1, 10);
    assert_eq!(step(0), ("essential keep improves".to_owned(), 11));
    assert_eq!(
        verdicts(
            &run(&scratch, &server, &["--max-trials", "2", "--fresh"])
                .exits(3)
                .json()
        ),
        ["essential unmeasured budget"]
    );
}

#[test]
fn an_edit_pays_only_for_what_it_changed() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    let calls = |args: &[&str]| {
        run(&scratch, &server, args).exits(0).json()["spent"]["calls"]
            .as_u64()
            .unwrap()
    };
    assert_eq!((calls(&[]), calls(&[]), calls(&["--fresh"])), (14, 0, 14));
    scratch.write(
        "evals/essential.yaml",
        scratch
            .read("evals/essential.yaml")
            .replace("contains: good", "regex: ^go+d$"),
    );
    assert_eq!(calls(&[]), 0, "a text check is scored again from the cache");
    scratch.write("skills/essential/notes.md", "More.");
    assert_eq!(calls(&[]), 11, "the three baseline trials are reused");
    assert_eq!(calls(&["--max-turns", "5"]), 14);
    for (name, bytes) in files_under(&scratch.private.join("cache")) {
        let aged = String::from_utf8(bytes)
            .unwrap()
            .replace(r#""time":"20"#, r#""time":"19"#);
        scratch.write(scratch.private.join("cache").join(name), aged);
    }
    assert_eq!(calls(&[]), 14, "old trials are not reused");
}

#[test]
fn identical_cases_do_not_share_a_trial() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    scratch.write(
        "evals/essential.yaml",
        scratch
            .read("evals/essential.yaml")
            .replace("Question 2", "Question 1"),
    );
    assert_eq!(
        run(&scratch, &server, &["--jobs", "1"]).json()["spent"]["calls"],
        14
    );
}

#[test]
fn the_estimate_learns_from_earlier_runs() {
    let scratch = library();
    let server = Server::start(model);
    let guess = || {
        number(
            &run(&scratch, &server, &["outgrown", "--dry-run"]).json()["estimate"]["expected"]["output_tokens"],
        )
    };
    let first = guess();
    run(&scratch, &server, &["essential"]).exits(0);
    assert!(guess() < first / 2.0, "this model answers in one word");
    let elsewhere = library();
    let mut dry_run = command(&elsewhere, &server, &["--dry-run", "--json"]);
    assert_eq!(
        Ran::of(dry_run.env("SKILLSIFT_HOME", &scratch.private)).json()["learned"],
        false
    );
}

#[test]
fn a_skill_that_is_its_own_workspace_keeps_its_runs_out_of_its_trials() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    scratch.write(
        "skills/essential/evals/cases.yaml",
        scratch.read("evals/essential.yaml"),
    );
    let calls = |settings: &str| {
        scratch.write("skills/essential/skillsift.yaml", settings);
        let mut command = command(&scratch, &server, &["--yes", "--json"]);
        Ran::of(command.current_dir(scratch.work.join("skills/essential")))
            .exits(0)
            .json()["spent"]["calls"]
            .clone()
    };
    assert_eq!(calls("skills: [.]"), 14);
    assert!(scratch.work.join("skills/essential/results").is_dir());
    assert_eq!(calls("skills: [.]\njobs: 2"), 0);
}

#[cfg(unix)]
#[test]
fn making_a_script_executable_is_an_edit() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    let script = scratch.write("skills/essential/fetch.sh", "#!/bin/sh\n");
    let paid_sides = |mode| {
        std::fs::set_permissions(&script, std::fs::Permissions::from_mode(mode)).unwrap();
        let trials = stored_trials(&scratch, &run(&scratch, &server, &[]).exits(0).json());
        let paid = trials.iter().filter(|trial| trial["reused"] == false);
        Vec::from_iter(std::collections::BTreeSet::from_iter(
            paid.map(|trial| trial["side"].as_str().unwrap().to_owned()),
        ))
    };
    assert_eq!(paid_sides(0o644), ["baseline", "profile"]);
    assert_eq!(paid_sides(0o755), ["profile"]);
    assert_eq!(paid_sides(0o644), [""; 0]);
}

#[test]
fn a_fresh_run_is_resumed_without_that_flag() {
    let scratch = library();
    let server = Server::start(model);
    run(&scratch, &server, &["--max-trials", "2"])
        .exits(3)
        .says("the same command resumes it");
    run(&scratch, &server, &["--max-trials", "2", "--fresh"])
        .exits(3)
        .says("the same command without --fresh resumes");
}

#[test]
fn what_a_budget_covers_leaves_out_the_last_calls_reserve() {
    let scratch = Scratch::new();
    essential(&scratch);
    // A call may write 16,000 tokens at $100 a million, which is $1.60. All the trials cost less.
    let price = [
        "run",
        "--dry-run",
        "--model",
        "compat/m",
        "--base-url",
        "http://127.0.0.1:9",
        "--price",
        "0,100",
    ];
    let with = |budget: f64| {
        Ran::of(
            scratch
                .command(&price)
                .args(["--rounds", "1", "--budget", &budget.to_string()]),
        )
    };
    let quote = Ran::of(scratch.command(&price).args(["--rounds", "1", "--json"]))
        .exits(0)
        .json();
    let expected = number(&quote["estimate"]["expected"]["cost_usd"]);
    with(expected + 1.59)
        .exits(0)
        .says("should cover 0 of 1 skill")
        .says("only while $1.60, its worst case, is left");
    with(expected + 1.61)
        .exits(0)
        .says("should cover 1 of 1 skill");
}
