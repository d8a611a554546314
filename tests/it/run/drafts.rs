//! `run --draft`.

use std::collections::BTreeSet;

use serde_json::json;

use super::*;

const TASKS: [&str; 12] = [
    "Number a commit that fixes the login form",
    "Which prefix do our branches take",
    "Turn this changelog line into house style",
    "Close yesterday's duplicate and link the survivor",
    "Explain what an epic's identifier looks like",
    "Draft a pull request title for the cache rewrite",
    "Spot the mistake in ABC123",
    "Name the release tag after its milestone",
    "Sort five open items by their queue",
    "Tell a newcomer how to refer to an incident",
    "Convert a tracker address into a short reference",
    "Write a revert message citing the original",
];

fn is_drafting(seen: &Seen) -> bool {
    seen.tools.is_empty() && seen.mentions("should_not_trigger")
}

/// Writes as many new cases as it is asked for. `modest` helps on every other one, and `remote` cannot be tested.
fn drafter(seen: &Seen) -> Say {
    if !is_drafting(seen) {
        return model(seen);
    }
    let Some(topic) = ["tickets", "queues"]
        .into_iter()
        .find(|topic| seen.mentions(&format!("about {topic}")))
    else {
        return Say::text(json!({"cannot_test": "It needs a GPU cluster."}).to_string());
    };
    let asked = seen.request().rsplit("Write ").next().unwrap();
    let counts: Vec<usize> = asked
        .split(' ')
        .filter_map(|word| word.parse().ok())
        .collect();
    let new = TASKS
        .iter()
        .enumerate()
        .filter(|(_, task)| !seen.mentions(task))
        .take(counts[0]);
    let case = |(n, task)| {
        let known = if topic == "queues" && n % 3 > 0 {
            " KNOWN good"
        } else {
            ""
        };
        json!({"request": format!("{task} for {topic}{known}"), "expect": [{"regex": "^go{2}d$"}]})
    };
    let must_not = &["What is the capital of Peru?"][..counts[1]];
    Say::text(
        json!({"should_trigger": Vec::from_iter(new.map(case)), "should_not_trigger": must_not})
            .to_string(),
    )
}

fn caseless() -> Scratch {
    let scratch = Scratch::new();
    scratch.skill("essential", "Use for requests about tickets", "SAY good");
    scratch.skill("modest", "Use for requests about queues", "SAY good");
    scratch
}

#[test]
fn a_library_without_cases_gets_verdicts_and_approving_the_drafts_costs_no_trial() {
    let scratch = caseless();
    let server = Server::start(drafter);
    run(&scratch, &server, &[]).exits(2).says("--draft");
    let estimate = run(&scratch, &server, &["--draft", "--dry-run"])
        .exits(0)
        .json();
    assert!(
        estimate["expected_trials"].as_u64() > Some(20) && server.bill().calls == 0,
        "{estimate:#}"
    );

    let summary = run(&scratch, &server, &["--draft"]).exits(0).json();
    let essential = row(&summary, "essential");
    let modest = row(&summary, "modest");
    assert_eq!(
        (&essential["verdict"], &essential["unread_drafts"]),
        (&"keep".into(), &true.into())
    );
    assert!(
        modest["drafted_cases"].as_u64() > essential["drafted_cases"].as_u64(),
        "{summary:#}"
    );
    assert!(
        !scratch.work.join("evals").exists(),
        "the drafts wait for approval"
    );
    let told_a_result =
        |seen: &Seen| is_drafting(seen) && (seen.mentions("dunno") || seen.mentions("go{2}d"));
    assert!(!server.seen().iter().any(told_a_result));

    let calls = server.bill().calls;
    assert_eq!(
        run(&scratch, &server, &["--draft", "--dry-run"]).json()["estimate"]["high"]["calls"],
        0
    );
    assert_eq!(
        run(&scratch, &server, &["--draft"]).exits(0).json()["proposals"],
        summary["proposals"]
    );
    scratch.run(&["approve", "1", "2"]).exits(0);
    let approved = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(
        (verdicts(&approved), server.bill().calls),
        (verdicts(&summary), calls)
    );
    assert_eq!(row(&approved, "essential")["unread_drafts"], false);
}

#[test]
fn approved_drafts_stay_behind_imported_cases() {
    let scratch = caseless();
    let server = Server::start(drafter);
    let case = |(n, known)| json!({"prompt": format!("Task {n} for queues{known}"), "must_include": ["good"]});
    let cases = Value::from_iter(
        (0..4)
            .zip(["", " KNOWN good"].into_iter().cycle().skip(1))
            .take(3)
            .map(case),
    );
    scratch.write("skills/modest/evals/evals.json", cases.to_string());
    let drafted = run(&scratch, &server, &["modest", "--draft"])
        .exits(0)
        .json();
    assert!(
        row(&drafted, "modest")["drafted_cases"].as_u64() > Some(0),
        "{drafted:#}"
    );
    scratch.run(&["approve", "1"]).exits(0);
    let approved = run(&scratch, &server, &["modest"]).exits(0).json();
    assert_eq!(approved["spent"]["calls"], 0);
    assert_eq!(
        row(&approved, "modest")["lift"],
        row(&drafted, "modest")["lift"]
    );
}

#[test]
fn a_must_not_case_that_could_not_be_drafted_passes_no_gate() {
    let scratch = Scratch::new();
    let server = Server::start(|seen| {
        if is_drafting(seen) {
            Say::text("No.")
        } else {
            model(seen)
        }
    });
    essential(&scratch);
    scratch.write(
        "evals/essential.yaml",
        scratch
            .read("evals/essential.yaml")
            .replace("should_not_trigger:\n  - Hello\n", ""),
    );
    run(&scratch, &server, &["--draft"]).exits(0);
    run(&scratch, &server, &["--draft", "--fail-on", "remove"]).exits(3);
}

#[test]
fn a_run_that_was_cut_short_resumes_its_drafts_and_leaves_one_proposal_a_skill() {
    let whole = Server::start(drafter);
    let expected = verdicts(&run(&caseless(), &whole, &["--draft"]).exits(0).json());
    let scratch = caseless();
    let server = Server::start(drafter);
    run(&scratch, &server, &["--draft", "--max-trials", "12"]).exits(3);
    assert_eq!(
        verdicts(&run(&scratch, &server, &["--draft"]).exits(0).json()),
        expected
    );
    assert_eq!(server.bill().calls, whole.bill().calls);
    assert_eq!(
        scratch.run(&["pending", "--json"]).json()["proposals"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn a_skill_that_gets_no_draft_is_unmeasured_with_the_reason() {
    let scratch = Scratch::new();
    scratch.skill("remote", "Use for training runs", "Log in to the cluster.");
    let summary = run(&scratch, &Server::start(drafter), &["--draft"])
        .exits(0)
        .json();
    assert_eq!(verdicts(&summary), ["remote unmeasured cannot-run"]);
    assert_eq!(row(&summary, "remote")["detail"], "It needs a GPU cluster.");
    let garbled = run(
        &scratch,
        &Server::start(|_| Say::text("No.")),
        &["--draft", "--fresh"],
    )
    .exits(3)
    .json();
    assert_eq!(verdicts(&garbled), ["remote unmeasured errors"]);
}

fn requests_tried(scratch: &Scratch, summary: &Value) -> BTreeSet<String> {
    let trials = stored_trials(scratch, summary);
    let requests = trials.iter().map(|trial| &trial["request"]);
    requests.map(|it| it.as_str().unwrap().to_owned()).collect()
}

/// Applies a `sed` script to a waiting proposal, as its reader would in an editor.
#[cfg(unix)]
fn edit(scratch: &Scratch, id: &str, script: &str) {
    let editor = format!("sed -i.old -e '{script}'");
    let mut command = scratch.command(&["pending", id, "--edit"]);
    Ran::of(command.env("EDITOR", editor)).exits(0);
}

#[test]
fn waiting_drafts_are_tried_by_the_next_run_on_any_model_with_or_without_the_flag() {
    let scratch = caseless();
    let server = Server::start(drafter);
    let first = run(&scratch, &server, &["--draft"]).exits(0).json();
    for flags in [&["--fresh"][..], &["--fresh", "--draft"]] {
        let other = Server::start(drafter);
        let second = run(&scratch, &other, flags).exits(0).json();
        assert!(!other.seen().iter().any(is_drafting));
        assert_eq!(verdicts(&second), verdicts(&first));
        assert_eq!(second["proposals"], first["proposals"]);
        assert_eq!(row(&second, "modest")["unread_drafts"], true);
    }
    assert!(!scratch.work.join("evals").exists());
}

#[cfg(unix)]
#[test]
fn a_draft_that_grows_keeps_its_id_and_its_edits() {
    let scratch = caseless();
    let server = Server::start(drafter);
    run(
        &scratch,
        &server,
        &["modest", "--draft", "--max-trials", "2"],
    )
    .exits(3);
    edit(&scratch, "1", "s/login form/signup page/");
    let resumed = run(&scratch, &server, &["modest", "--draft"])
        .exits(0)
        .json();
    assert!(row(&resumed, "modest")["drafted_cases"].as_u64() > Some(2));

    let tried = Vec::from_iter(requests_tried(&scratch, &resumed)).join("\n");
    assert!(tried.contains("signup page") && !tried.contains("login form"));
    assert_eq!(resumed["proposals"].as_array().unwrap().len(), 1);
    scratch.run(&["approve", "1"]).exits(0);
    assert!(scratch.read("evals/modest.yaml").contains("signup page"));
}

#[cfg(unix)]
#[test]
fn an_edited_draft_outlives_a_change_to_its_file() {
    let scratch = caseless();
    let server = Server::start(drafter);
    run(&scratch, &server, &["essential", "--draft"]).exits(0);
    edit(&scratch, "1", "s/login form/signup page/");
    scratch.write("evals/essential.yaml", "should_not_trigger: [Hello]\n");
    run(&scratch, &server, &["essential", "--draft"])
        .exits(0)
        .says("the cases of proposal 1 are not tried");
    scratch
        .run(&["pending", "1"])
        .says("(pending)")
        .says("signup page");
}

#[test]
fn rejected_drafts_are_not_tried_again_though_they_are_cached() {
    let scratch = caseless();
    scratch.write("evals/essential.yaml", "should_not_trigger: [Hello]\n");
    let server = Server::start(drafter);
    let first = run(&scratch, &server, &["essential", "--draft"])
        .exits(0)
        .json();
    scratch.run(&["reject", "1"]).exits(0);
    let second = run(&scratch, &server, &["essential", "--draft"])
        .exits(0)
        .json();
    assert_eq!(verdicts(&second), verdicts(&first));
    let shared = &requests_tried(&scratch, &first) & &requests_tried(&scratch, &second);
    assert_eq!(Vec::from_iter(shared), ["Hello"]);
}
