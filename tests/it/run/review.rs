//! The review before a removal.

use serde_json::json;

use super::*;
use crate::support::server::Setup;

fn reviewing(reply: impl Fn(&Seen) -> Say + Send + Sync + 'static) -> Server {
    let script = move |seen: &Seen| {
        if seen.is_review() {
            reply(seen)
        } else {
            model(seen)
        }
    };
    Server::with(
        Setup {
            scripts_reviews: true,
            ..Setup::default()
        },
        script,
    )
}

fn cause(cause: &str) -> Say {
    Say::text(json!({"why": "It wants the region.", "cause": cause}).to_string())
}

fn reviews(server: &Server) -> Vec<Seen> {
    server.seen().into_iter().filter(Seen::is_review).collect()
}

fn harmful() -> Scratch {
    let scratch = Scratch::new();
    skill(&scratch, "harmful", "dates", "SAY bad", "dates KNOWN good");
    scratch
}

#[test]
fn a_useless_or_harmful_skill_is_still_removed_for_one_more_call() {
    let scratch = library();
    let server = reviewing(|_| cause("skill"));
    let unreviewed = run(&scratch, &server, &["--no-review"]).exits(0).json();
    assert!(reviews(&server).is_empty());
    let estimate = run(&scratch, &server, &["--dry-run"]).exits(0).json();
    let reviewed = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(verdicts(&reviewed), verdicts(&unreviewed));
    assert!(verdicts(&reviewed).contains(&"harmful remove harmful".to_owned()));
    assert_eq!(
        row(&reviewed, "harmful")["review"],
        json!({"cause": "skill", "why": "It wants the region."})
    );
    assert_eq!(row(&reviewed, "essential")["review"], Value::Null);
    // One each for `harmful`, `hopeless` and `shy`.
    assert_eq!(reviewed["spent"]["calls"], 3);
    assert!(
        estimate["estimate"]["expected"]["calls"].as_u64() > Some(0),
        "the reviews alone are left to pay for"
    );
    let asked = reviews(&server)
        .into_iter()
        .find(|seen| seen.mentions("dates"))
        .unwrap();
    assert!(
        asked.tools.is_empty()
            && asked.mentions(r#""answer": "bad""#)
            && asked.mentions("contains: good")
    );

    let again = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(
        (&again["spent"]["calls"], verdicts(&again)),
        (&json!(0), verdicts(&reviewed))
    );
    assert!(
        scratch
            .read(format!("{}/reviews.json", again["run"].as_str().unwrap()))
            .contains("the region")
    );
}

#[test]
fn a_review_spares_a_skill_that_waited_or_lacked_and_doubts_bad_checks() {
    for (reply, verdict, action) in [
        ("waiting", "harmful unmeasured cannot-run", "equip"),
        (" Lacking", "harmful unmeasured cannot-run", "equip"),
        ("checks", "harmful remove? harmful", "fix-cases"),
    ] {
        let summary = run(&harmful(), &reviewing(move |_| cause(reply)), &[])
            .exits(0)
            .json();
        assert_eq!(
            (verdicts(&summary), &summary["skills"][0]["action"]),
            (vec![verdict.to_owned()], &json!(action))
        );
    }
}

#[test]
fn an_unreadable_review_is_not_asked_again_and_a_failed_one_is() {
    let refusal = || Say::Raw {
        status: 400,
        headers: Vec::new(),
        body: r#"{"error": {"message": "No."}}"#.to_owned(),
    };
    for (reply, is_asked_again) in [(cause("keep"), false), (refusal(), true)] {
        let scratch = harmful();
        let server = reviewing(move |_| reply.clone());
        let summary = run(&scratch, &server, &[]).exits(0).json();
        assert_eq!(verdicts(&summary), ["harmful remove? harmful"]);
        assert_eq!(summary["skills"][0]["doubts"], json!(["unreviewed"]));
        let asked = reviews(&server).len();
        assert_eq!(
            run(&scratch, &server, &[]).json()["skills"][0]["doubts"],
            json!(["unreviewed"])
        );
        assert_eq!(reviews(&server).len() > asked, is_asked_again);
        run(&scratch, &server, &["--fail-on", "unmeasured"]).exits(if is_asked_again {
            3
        } else {
            0
        });
    }
}

#[test]
fn a_review_that_the_budget_does_not_cover_is_not_asked() {
    let scratch = library();
    let script = |seen: &Seen| {
        if seen.is_review() {
            cause("skill")
        } else {
            model(seen)
        }
    };
    let server = Server::with(
        Setup {
            scripts_reviews: true,
            greedy: true,
            ..Setup::default()
        },
        script,
    );
    run(&scratch, &server, &["--no-review"]).exits(0);
    // A call may cost $0.17, and three reviews are due.
    let summary = run(&scratch, &server, &["--budget", "0.25"])
        .says("was not reviewed")
        .json();
    assert_eq!(reviews(&server).len(), 1);
    assert!(summary["spent"]["cost_usd"].as_f64() <= Some(0.25));
    assert_eq!(
        summary["skills"].to_string().matches("unreviewed").count(),
        2
    );
}

#[test]
fn a_skill_that_seldom_loads_is_reviewed_by_the_trials_in_which_it_did_not() {
    let scratch = Scratch::new();
    skill(&scratch, "shy", "obscurities", "SAY good", "releases");
    let server = reviewing(|_| cause("lacking"));
    let summary = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(verdicts(&summary), ["shy unmeasured cannot-run"]);
    let asked = &reviews(&server)[0];
    assert!(asked.mentions(r#""reason": "under-triggers""#));
    assert!(!asked.mentions(r#""skill_loaded": true"#));
}

#[test]
fn the_review_is_shown_a_failed_command_however_early_it_came() {
    let script = |seen: &Seen| match seen.calls.len() {
        _ if seen.is_review() && seen.mentions("No module named docx") => cause("lacking"),
        _ if seen.is_review() => cause("skill"),
        1 => Say::call(
            "Bash",
            json!({"command": "echo No module named docx; false"}),
        ),
        2..10 => Say::call("Glob", json!({"pattern": "*"})),
        _ => model(seen),
    };
    let setup = Setup {
        scripts_reviews: true,
        ..Setup::default()
    };
    let summary = run(&harmful(), &Server::with(setup, script), &[]).json();
    assert_eq!(verdicts(&summary), ["harmful unmeasured cannot-run"]);
}

#[test]
fn an_edit_is_not_called_worse_for_what_its_trials_lacked() {
    let scratch = Scratch::new();
    skill(&scratch, "edited", "tickets", "SAY offline", "tickets");
    let older = scratch
        .read("skills/edited/SKILL.md")
        .replace("offline", "good");
    scratch.write("old/edited/SKILL.md", older);
    for (reply, verdict) in [("skill", "worse"), ("lacking", "unmeasured")] {
        let server = reviewing(move |_| cause(reply));
        let summary = run(&scratch, &server, &["--baseline-skills", "old"]).json();
        assert_eq!(row(&summary, "edited")["verdict"], verdict);
    }
}
