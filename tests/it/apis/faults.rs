//! Retries, rate limits, and the faults that stop a run.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::json;

use super::{able, raw, run};
use crate::support::server::{Api, Fault, Say, Server};

#[test]
fn one_of_each_passing_fault_is_retried_and_counted() {
    for api in Api::ALL {
        let server = Server::start(|seen| {
            Fault::PASSING
                .get(seen.number as usize)
                .map_or_else(|| able(seen), |f| Say::Fault(*f))
        });
        let summary = run(&server, api, &["--yes"]).exits(0).json();
        assert_eq!(summary["skills"][0]["verdict"], "keep", "{api:?}");
        assert_eq!(summary["spent"]["calls"], server.bill().calls);
    }
}

#[test]
fn retry_after_is_obeyed_on_any_status() {
    for (status, name, value) in [(429, "retry-after", "1.2"), (503, "retry-after-ms", "1200")] {
        let server = Server::start(move |seen| match seen.number {
            0 => Say::Raw {
                status,
                headers: vec![(name.into(), value.into())],
                body: "busy".into(),
            },
            _ => able(seen),
        });
        run(
            &server,
            Api::Chat,
            &["--yes", "--rounds", "1", "--jobs", "1"],
        )
        .exits(0);
        let seen = server.seen();
        assert!(
            seen[1].arrived - seen[0].arrived >= Duration::from_millis(1200),
            "{status}"
        );
        assert_eq!(seen[1].json, seen[0].json);
    }
}

#[test]
fn geminis_wait_is_read_from_the_body_and_its_daily_quota_stops_the_run() {
    let quota = |id: &str| {
        let details = json!([{"violations": [{"quotaId": id}]}, {"retryDelay": "1.2s"}]);
        raw(
            429,
            &json!([{"error": {"code": 429, "message": "Over your quota.", "details": details}}]),
        )
    };
    let server = Server::start(move |seen| match seen.number {
        0 => quota("GenerateRequestsPerMinutePerProjectPerModel"),
        _ => quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
    });
    run(&server, Api::Chat, &["--yes", "--jobs", "1"]).says("today's quota is used up");
    let [first, second] = &server.seen()[..] else {
        panic!("{:?}", server.bill())
    };
    assert!(second.arrived - first.arrived >= Duration::from_millis(1200));
}

#[test]
fn openrouters_limit_on_open_calls_is_no_empty_account() {
    let error = json!({"code": 402, "message": "Wait.", "metadata": {"limit_source": "openrouter_in_flight_budget"}});
    let server = Server::start(move |seen| {
        if seen.number == 0 {
            raw(402, &json!({"error": error}))
        } else {
            able(seen)
        }
    });
    assert_eq!(
        run(&server, Api::Chat, &["--yes"]).exits(0).json()["skills"][0]["errors"],
        0
    );
}

#[test]
fn a_gateways_spent_budget_stops_the_run() {
    for (status, error) in [
        (422, json!({"type": "budget_exceeded", "message": "Over."})),
        (
            403,
            json!({"code": 403, "message": "Budget limit exceeded"}),
        ),
    ] {
        let server = Server::start(move |_| raw(status, &json!({"error": error})));
        run(&server, Api::Chat, &["--yes", "--jobs", "1"]).says("at its spending limit");
        assert_eq!(server.bill().calls, 1);
    }
}

#[test]
fn a_reply_that_failed_for_what_was_asked_is_not_paid_for_again() {
    for (api, code) in [
        (Api::Responses, json!("bio_policy")),
        (Api::Chat, json!(400)),
    ] {
        let server =
            Server::start(move |_| raw(200, &json!({"error": {"code": code, "message": "No."}})));
        let summary = run(&server, api, &["--yes", "--rounds", "1"])
            .exits(3)
            .json();
        assert_eq!(
            summary["skills"][0]["errors"],
            server.bill().calls,
            "{api:?}"
        );
    }
}

#[test]
fn a_server_that_takes_two_calls_at_once_costs_no_trial() {
    let open = AtomicUsize::new(0);
    let server = Server::start(move |seen| {
        if open
            .fetch_update(Ordering::SeqCst, Ordering::SeqCst, |open| {
                (open < 2).then_some(open + 1)
            })
            .is_err()
        {
            return Say::Fault(Fault::RateLimit(0.1));
        }
        std::thread::sleep(Duration::from_millis(30));
        open.fetch_sub(1, Ordering::SeqCst);
        able(seen)
    });
    let row = &run(
        &server,
        Api::Messages,
        &["--yes", "--rounds", "4", "--jobs", "16"],
    )
    .exits(0)
    .json()["skills"][0];
    assert_eq!(
        (&row["verdict"], &row["rounds"]),
        (&json!("keep"), &json!(4))
    );
}

#[test]
fn an_empty_account_stops_the_run_at_its_first_call() {
    for api in Api::ALL {
        for fault in [Fault::NoCredit, Fault::UsageLimit] {
            let server = Server::start(move |_| Say::Fault(fault));
            let ran = run(&server, api, &["--yes", "--jobs", "1"])
                .says("out of credit or at its spending limit");
            assert_ne!(ran.code, Some(0));
            assert_eq!(server.bill().calls, 1, "{api:?} {fault:?}");
        }
    }
}

#[test]
fn an_unknown_model_or_a_very_long_wait_stops_the_run() {
    let missing = raw(404, &json!({"error": {"message": "model: claude-opsu"}}));
    for (say, words) in [
        (missing, "check the model id"),
        (Say::Fault(Fault::RateLimit(7200.0)), "wait 120 minutes"),
    ] {
        let server = Server::start(move |_| say.clone());
        run(&server, Api::Messages, &["--yes", "--jobs", "1"]).says(words);
        assert_eq!(server.bill().calls, 1);
    }
}

#[test]
fn a_reply_that_holds_no_answer_is_never_a_score() {
    let chat = |reason: &str| json!({"choices": [{"message": {"content": "OPS-"}, "finish_reason": reason}]});
    let bodies = [
        (
            Api::Messages,
            json!({"content": [{"type": "text", "text": "I will load it."}], "stop_reason": "tool_use"}),
        ),
        (
            Api::Messages,
            json!({"content": [], "stop_reason": "end_turn"}),
        ),
        (
            Api::Messages,
            json!({"content": [{"type": "text", "text": "I"}], "stop_reason": "refusal"}),
        ),
        (Api::Responses, json!({"status": "failed", "output": []})),
        (Api::Chat, json!({"choices": []})),
        (Api::Chat, chat("error")),
        (Api::Chat, chat("abort")),
        (Api::Chat, chat("tool_calls")),
        (Api::Chat, chat("content_filter: PROHIBITED_CONTENT")),
        (
            Api::Chat,
            chat("function_call_filter: MALFORMED_FUNCTION_CALL"),
        ),
        (Api::Chat, json!("<html>Sign in</html>")),
    ];
    // Side by side, since each waits out its retries.
    std::thread::scope(|scope| {
        for (api, body) in bodies {
            scope.spawn(move || {
                let server = Server::start(move |_| raw(200, &body));
                let row = &run(&server, api, &["--yes", "--rounds", "1", "--jobs", "16"])
                    .exits(3)
                    .json()["skills"][0];
                assert_eq!(
                    (&row["verdict"], &row["reason"]),
                    (&json!("unmeasured"), &json!("errors"))
                );
            });
        }
    });
}

#[test]
fn a_reply_over_a_limit_is_refused_by_name() {
    for (body, limit) in [
        ("a".repeat(33 << 20), "32 MiB"),
        (
            format!("[{}0]", "0,".repeat(1 << 20)),
            "1000000 JSON values",
        ),
    ] {
        let server = Server::start(move |seen| match seen.request().contains("branch") {
            true => Say::Raw {
                status: 200,
                headers: Vec::new(),
                body: body.clone(),
            },
            false => able(seen),
        });
        run(&server, Api::Chat, &["--yes", "--rounds", "1"])
            .exits(3)
            .says(&format!("over the limit of {limit}"));
    }
}
