//! The three model APIs and the money rules, through `run` against scripted servers.

mod faults;
mod keys;
mod ollama;
mod patience;
mod prices;
mod replies;
mod streams;
mod tools;
mod vendors;
mod verbose;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::server::{Api, Say, Seen, Server, Setup};
use crate::support::{Ran, Scratch};

const CASES: &str = "\
should_trigger:
  - {request: Write the commit subject for ticket 412., expect: [contains: OPS-]}
  - {request: Name the branch for ticket 7., expect: [contains: OPS-]}
should_not_trigger:
  - What does HTTP 412 mean?
";

fn workspace() -> Scratch {
    let scratch = Scratch::new();
    scratch.skill(
        "ticket-ids",
        "Use when naming a ticket.",
        "Prefix each ticket with OPS-.",
    );
    scratch.write("evals/ticket-ids.yaml", CASES);
    scratch
}

/// A model that needs the skill, and loads it when it should.
fn able(seen: &Seen) -> Say {
    if seen.mentions("Prefix each ticket") {
        Say::text("OPS-412")
    } else if seen.mentions("ticket-ids") && seen.request().contains("for ticket") {
        Say::load("ticket-ids")
    } else {
        Say::text("412")
    }
}

/// `run --json`, pointed at `server`.
fn command(scratch: &Scratch, server: &Server, api: Api, flags: &[&str]) -> Command {
    let mut command = scratch.command(&["run", "--json"]);
    command
        .args(server.args(api))
        .args(flags)
        .envs(server.env());
    command
}

fn run(server: &Server, api: Api, flags: &[&str]) -> Ran {
    Ran::of(&mut command(&workspace(), server, api, flags))
}

/// The one skill's row.
fn row(ran: &Ran) -> Value {
    ran.json()["skills"][0].take()
}

#[track_caller]
fn assert_kept_without_errors(ran: Ran) {
    let row = row(&ran.exits(0));
    assert_eq!(
        (&row["verdict"], &row["lift"], &row["errors"]),
        (&json!("keep"), &json!(1.0), &json!(0)),
        "{row}"
    );
}

fn raw(status: u16, body: &Value) -> Say {
    Say::Raw {
        status,
        headers: Vec::new(),
        body: body.to_string(),
    }
}

#[track_caller]
fn assert_same_bill(summary: &Value, server: &Server) {
    let spent = &summary["spent"];
    let bill = server.bill();
    assert_eq!(
        [
            &spent["calls"],
            &spent["input_tokens"],
            &spent["output_tokens"]
        ],
        [bill.calls, bill.input_tokens, bill.output_tokens]
    );
    assert!(
        (spent["cost_usd"].as_f64().unwrap() - bill.usd).abs() < 1e-9,
        "{spent} against {bill:?}"
    );
}

#[test]
fn each_api_gives_the_verdict_and_takes_its_thinking_back_unchanged() {
    for api in Api::ALL {
        let server = Server::start(able);
        let summary = run(&server, api, &["--yes"]).exits(0).json();
        assert_eq!(server.rejected(), [""; 0], "{api:?}");
        assert_eq!(summary["skills"][0]["verdict"], "keep", "{api:?}");
        assert!(server.seen().iter().any(|seen| seen.called("Skill")));
        assert_same_bill(&summary, &server);
    }
}

#[test]
fn cached_tokens_are_priced_as_the_server_bills_them() {
    for api in Api::ALL {
        let server = Server::with(
            Setup {
                cache_from: 1,
                ..Setup::default()
            },
            able,
        );
        let summary = run(&server, api, &["--yes"]).exits(0).json();
        let bill = server.bill();
        assert!(
            bill.cache_write_tokens > 0 && bill.cache_read_tokens > bill.cache_write_tokens,
            "{api:?}: {bill:?}"
        );
        assert_same_bill(&summary, &server);
    }
}

#[test]
fn every_call_of_a_turn_gets_its_result() {
    for api in Api::ALL {
        let server = Server::start(|seen| match able(seen) {
            Say::Calls(mut calls) => {
                calls.push(("Read".into(), json!({"file_path": "absent.txt"})));
                Say::Calls(calls)
            }
            other => other,
        });
        run(&server, api, &["--yes", "--rounds", "1"]).exits(0);
        assert_eq!(server.rejected(), [""; 0], "{api:?}");
        assert!(server.seen().iter().any(|seen| seen.results.len() == 2));
    }
}

#[test]
fn saying_nothing_after_a_tool_call_ends_the_turn() {
    for api in Api::ALL {
        let server = Server::start(|seen| match seen.called("Write") {
            true => Say::text(""),
            false => Say::call(
                "Write",
                json!({"file_path": "subject.txt", "content": "OPS-412"}),
            ),
        });
        let summary = run(&server, api, &["--yes", "--rounds", "1", "--no-review"])
            .exits(0)
            .json();
        assert_eq!(summary["skills"][0]["errors"], 0, "{api:?}");
        assert_eq!(
            summary["skills"][0]["trials"].as_u64().unwrap() * 2,
            server.bill().calls
        );
    }
}

#[test]
fn running_out_of_tokens_is_a_scored_result() {
    for api in Api::ALL {
        let server = Server::start(|_| Say::Cut("OPS-4".into()));
        let row = &run(&server, api, &["--yes", "--rounds", "1"])
            .exits(0)
            .json()["skills"][0];
        assert_eq!(
            (&row["baseline_score"], &row["errors"]),
            (&json!(1.0), &json!(0)),
            "{api:?}"
        );
        assert!(row["cut"].as_u64() > Some(0));
    }
}

#[test]
fn sampling_and_effort_are_sent_only_when_asked_for() {
    let server = Server::start(able);
    run(&server, Api::Chat, &["--yes", "--rounds", "1"]).exits(0);
    assert!(server.seen().iter().all(|seen| {
        seen.json
            .get("temperature")
            .or(seen.json.get("reasoning_effort"))
            .is_none()
    }));
    for (api, place) in Api::ALL.into_iter().zip([
        "/output_config/effort",
        "/reasoning/effort",
        "/reasoning_effort",
    ]) {
        let server = Server::start(able);
        run(&server, api, &["--yes", "--rounds", "1", "--effort", "low"]).exits(0);
        assert_eq!(server.seen()[0].json.pointer(place).unwrap(), "low");
    }
}

#[test]
fn openai_is_told_to_store_nothing_and_to_charge_the_list_price() {
    let server = Server::start(able);
    run(&server, Api::Responses, &["--yes", "--rounds", "1"]).exits(0);
    assert!(
        server
            .seen()
            .iter()
            .all(|seen| seen.json["store"] == false && seen.json["service_tier"] == "default")
    );
}

#[test]
fn a_gateway_that_knows_no_service_tier_is_sent_none() {
    let server = Server::start(|seen| match seen.json.get("service_tier") {
        Some(_) => raw(
            400,
            &json!({"detail": "Unsupported parameter: service_tier"}),
        ),
        None => able(seen),
    });
    let row = &run(&server, Api::Responses, &["--yes"]).exits(0).json()["skills"][0];
    assert_eq!(
        (&row["verdict"], &row["errors"]),
        (&json!("keep"), &json!(0))
    );
}

#[test]
fn a_server_that_wants_max_completion_tokens_gets_it() {
    let server = Server::start(|seen| match seen.json.get("max_tokens") {
        Some(_) => {
            let message = "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
            raw(400, &json!({"error": {"message": message}}))
        }
        None => able(seen),
    });
    let row = &run(&server, Api::Chat, &["--yes"]).exits(0).json()["skills"][0];
    assert_eq!(
        (&row["verdict"], &row["errors"]),
        (&json!("keep"), &json!(0))
    );
    assert_eq!(
        server.seen().last().unwrap().json["max_completion_tokens"],
        16_000
    );
}

#[test]
fn a_call_without_an_id_is_answered_and_inline_thinking_is_not_scored() {
    let server = Server::with(
        Setup {
            strict: false,
            ..Setup::default()
        },
        |seen| {
            let message = match able(seen) {
                Say::Text(text) => {
                    json!({"role": "assistant", "content": format!("<think>OPS-?</think>{text}")})
                }
                _ => {
                    let function = json!({"name": "Skill", "arguments": {"skill": "ticket-ids"}});
                    json!({"role": "assistant", "tool_calls": [{"id": "", "function": function}]})
                }
            };
            raw(
                200,
                &json!({"choices": [{"message": message, "finish_reason": "stop"}]}),
            )
        },
    );
    let summary = run(&server, Api::Chat, &["--yes"]).exits(0).json();
    assert_eq!(summary["skills"][0]["lift"], 1.0);
    assert_eq!(
        summary["spent"]["cost_usd"],
        Value::Null,
        "no usage was reported"
    );
    let seen = server
        .seen()
        .into_iter()
        .find(|seen| seen.called("Skill"))
        .unwrap();
    let [.., call, result] = seen.json["messages"].as_array().unwrap().as_slice() else {
        panic!()
    };
    assert_eq!(result["tool_call_id"], call["tool_calls"][0]["id"]);
    assert_ne!(result["tool_call_id"], "");
}
