//! Streamed replies: whole, shredded and broken.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{able, assert_kept_without_errors, assert_same_bill, command, raw, run, workspace};
use crate::support::server::{Api, Ending, Say, Seen, Server, Setup};
use crate::support::{Ran, files_under};

/// A reply that depends only on the seed and on where the conversation stands.
fn arbitrary(seed: u64, seen: &Seen) -> Say {
    let mut dice = fastrand::Rng::with_seed(
        seed * 10_000 + (usize::from(seen.mentions("branch")) * 100 + seen.calls.len()) as u64,
    );
    let count = dice.usize(1..4);
    let is_cut = dice.u8(..4) == 0;
    let mut words = || {
        let parts = [
            "OPS-", " ", "\n\n", "\r\n", "data: ", "[DONE]", "\"", "\\", "한글", "🙂", "é",
            "\u{2028}", "}",
        ];
        String::from("x")
            + &(0..dice.usize(..30))
                .filter_map(|_| dice.choice(parts))
                .collect::<String>()
    };
    match seen.calls.len() {
        ..5 => Say::Calls(
            (0..count)
                .map(|_| {
                    (
                        "Write".into(),
                        json!({"file_path": "a.txt", "content": words()}),
                    )
                })
                .collect(),
        ),
        _ if is_cut => Say::Cut(words()),
        _ => Say::Text(words()),
    }
}

/// Each trial's answer as it was stored, and each turn as it was sent back.
fn answers_and_echoes(api: Api, seed: u64, setup: Setup) -> (BTreeSet<String>, Vec<Value>) {
    let scratch = workspace();
    let server = Server::with(setup, move |seen| arbitrary(seed, seen));
    let flags = [
        "--yes",
        "--rounds",
        "1",
        "--misfire-tries",
        "1",
        "--jobs",
        "1",
    ];
    let summary = Ran::of(&mut command(&scratch, &server, api, &flags)).json();
    assert_eq!(server.rejected(), [""; 0]);
    assert_same_bill(&summary, &server);
    let trials = files_under(&scratch.work)
        .into_iter()
        .find(|(path, _)| path.ends_with("trials.jsonl"))
        .unwrap()
        .1;
    let answer = |trial: serde_json::Result<Value>| {
        let answer = trial.unwrap()["outcome"]["answer"].take();
        assert!(answer["text"].is_string());
        json!([
            answer["text"],
            answer["transcript"],
            answer["cut"],
            answer["spent"]["output_tokens"]
        ])
        .to_string()
    };
    let answers = serde_json::Deserializer::from_slice(&trials)
        .into_iter()
        .map(answer)
        .collect();
    // The user's turns name temp folders, which differ from run to run.
    let echo = |seen: Seen| {
        assert_eq!(seen.json["stream"], true);
        let turns = seen.json["messages"]
            .as_array()
            .or(seen.json["input"].as_array())
            .unwrap();
        turns
            .iter()
            .filter(|turn| turn["role"] == "assistant" || turn["role"].is_null())
            .cloned()
            .collect()
    };
    (
        answers,
        server
            .seen()
            .into_iter()
            .filter(|seen| !seen.tools.is_empty())
            .map(echo)
            .collect(),
    )
}

#[test]
fn a_streamed_reply_equals_the_whole_one_wherever_it_is_split() {
    for api in Api::ALL {
        for seed in 0..2 {
            let whole = answers_and_echoes(
                api,
                seed,
                Setup {
                    streams: false,
                    ..Setup::default()
                },
            );
            let streamed = answers_and_echoes(
                api,
                seed,
                Setup {
                    shred: Some(seed),
                    ..Setup::default()
                },
            );
            assert!(whole.1.len() >= 15);
            assert_eq!(streamed, whole, "{api:?}, seed {seed}");
        }
    }
}

#[test]
fn half_an_answer_is_never_scored_however_the_stream_ends() {
    for api in Api::ALL {
        let endings = [
            Ending::Clean,
            Ending::Dropped,
            Ending::Silent,
            Ending::Overloaded,
        ];
        let server = Server::start(move |seen| match endings.get(seen.number as usize / 2) {
            Some(&ending) if seen.number % 2 == 0 => {
                Say::Broken("OPS- is the start of a long answer".into(), ending)
            }
            _ => able(seen),
        });
        let ran = run(
            &server,
            api,
            &["--yes", "--jobs", "1", "--timeout", "6", "--verbose"],
        );
        assert_kept_without_errors(
            ran.says("fell silent for 3 s")
                .says("the server reported an error"),
        );
    }
}

#[test]
fn a_broken_stream_is_charged_for_its_known_tokens_and_the_most_that_may_have_followed() {
    for api in Api::ALL {
        let setup = Setup {
            greedy: true,
            ..Setup::default()
        };
        let server = Server::with(setup, |_| Say::Broken("OPS-412".into(), Ending::Dropped));
        let ran = run(&server, api, &["--budget", "0.4", "--jobs", "1"])
            .exits(3)
            .says("may have cost up to $0.3");
        let bill = server.bill();
        assert!(bill.calls == 2 && bill.usd <= 0.4, "{api:?}: {bill:?}");
        assert_eq!(
            ran.json()["spent"]["input_tokens"],
            if api == Api::Messages {
                bill.input_tokens
            } else {
                0
            }
        );
    }
}

#[test]
fn a_call_that_is_cut_off_again_and_again_is_given_up_and_a_proxy_is_named() {
    let is_long =
        |seen: &Seen| seen.request().contains("branch") && seen.mentions("Prefix each ticket");
    let server = Server::start(move |seen| {
        if is_long(seen) {
            Say::Broken("OPS-7".into(), Ending::Dropped)
        } else {
            able(seen)
        }
    });
    run(&server, Api::Messages, &["--yes", "--rounds", "1"]).says("a proxy");
    assert!((3..=5).contains(&server.seen().iter().filter(|seen| is_long(seen)).count()));
}

#[test]
fn a_server_that_cannot_stream_its_token_counts_is_asked_for_whole_replies() {
    let refusing = Server::start(|seen| match seen.json.get("stream_options") {
        Some(_) => raw(
            422,
            &json!({"detail": [{"loc": ["body", "stream_options"], "msg": "Not permitted"}]}),
        ),
        None => able(seen),
    });
    let ignoring = Server::start(|seen| match seen.json.get("stream") {
        Some(_) => {
            let chunk =
                json!({"choices": [{"delta": {"content": "412"}, "finish_reason": "stop"}]});
            Say::Raw {
                status: 200,
                headers: Vec::new(),
                body: format!("data: {chunk}"),
            }
        }
        None => able(seen),
    });
    for server in [refusing, ignoring] {
        assert_eq!(
            run(&server, Api::Chat, &["--yes", "--jobs", "1"])
                .exits(0)
                .json()["skills"][0]["errors"],
            0
        );
        assert_eq!(
            server
                .seen()
                .iter()
                .filter(|seen| seen.json["stream"] == true)
                .count(),
            1
        );
    }
}
