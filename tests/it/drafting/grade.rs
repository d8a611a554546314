//! `grade`.

use serde_json::{Value, json};

use super::{paid, workspace};
use crate::clis::rig::{Agent, Rig};
use crate::support::Ran;
use crate::support::server::{Say, Server};

fn marks() -> Value {
    let axes = [
        "trigger",
        "focus",
        "knowledge",
        "procedure",
        "pitfalls",
        "disclosure",
        "outcome",
        "safety",
    ];
    let mark = |(at, axis): (usize, &str)| {
        (
            axis.to_owned(),
            json!({"quote": "Prefix each ticket with `OPS-` … fifty", "why": "It says so.", "score": 8 + at}),
        )
    };
    let mut marks: Value = axes.into_iter().enumerate().map(mark).collect();
    (marks["total"], marks["fix"]) = (json!(120), json!("Say when \u{1b}[2J to use it."));
    marks
}

#[test]
fn the_grade_stands_beside_the_verdict_and_its_total_is_ours() {
    let scratch = workspace();
    scratch.write(
        "skills/ticket-ids/references/teams.md",
        "Billing uses PAY-.",
    );
    scratch.write(
        "skills/ticket-ids/evals/cases.yaml",
        "should_trigger: [{request: Close 5., expect: [contains: closed]}]",
    );
    paid(
        &scratch,
        &Server::start(|_| Say::text("closed")),
        &["run", "--rounds", "1"],
    )
    .exits(0);

    let server = Server::start(|_| Say::text(marks().to_string()));
    let row = &paid(&scratch, &server, &["grade", "--json"])
        .exits(0)
        .json()["skills"][0];
    assert_eq!(
        (&row["grade"]["total"], &row["measured"]["verdict"]),
        (&json!(92), &json!("remove"))
    );
    let seen = &server.seen()[0];
    assert!(
        seen.mentions("Billing uses PAY-.") && !seen.mentions("Close 5.") && seen.tools.is_empty()
    );

    let ran = paid(&scratch, &server, &["grade"])
        .exits(0)
        .says("ticket-ids 8 9 10 11 12 13 14 15 92 remove");
    assert!(
        !ran.stdout.contains('\u{1b}') && ran.stdout.lines().all(|line| line.chars().count() <= 80)
    );
}

#[test]
fn no_score_is_invented_for_an_unusable_reply() {
    for (place, value, complaint) in [
        ("/safety/score", json!(16), "from 0 to 15"),
        ("/safety/score", json!("high"), "`safety` is not as asked"),
        ("/focus", Value::Null, "`focus` is not as asked"),
        (
            "/pitfalls/quote",
            json!("Never force-push."),
            "not in the files",
        ),
        ("/outcome/quote", json!(""), "needs a quote"),
        ("", json!("A fine skill: 110 of 120."), "no JSON object"),
    ] {
        let mut reply = marks();
        *reply.pointer_mut(place).unwrap() = value;
        let server = Server::start(move |_| Say::text(reply.to_string()));
        let ran = paid(&workspace(), &server, &["grade"])
            .exits(3)
            .says(complaint);
        assert_eq!((ran.stdout.as_str(), server.bill().calls), ("", 2));
    }
}

#[test]
fn broken_json_is_named_as_such() {
    let server = Server::start(|_| Say::text(&marks().to_string()[..30]));
    paid(&workspace(), &server, &["grade"])
        .exits(3)
        .says("its JSON is not as asked");
}

#[test]
fn an_agent_cli_can_be_the_grader() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = Rig::at(workspace(), agent, |_| Say::text(marks().to_string()));
        let mut command = rig.scratch.command(&["grade", "--json", "--budget", "2"]);
        rig.aim(&mut command);
        let graded = Ran::of(&mut command).exits(0).json();
        assert_eq!(graded["skills"][0]["grade"]["total"], 92, "{agent:?}");
        assert_eq!(
            rig.server.seen()[0].json["stream"],
            true,
            "only the CLIs stream"
        );
        assert_eq!(
            graded["spent"]["output_tokens"],
            rig.server.bill().output_tokens
        );
    }
}
