//! Riding out an outage or a rate limit, and knowing when to stop.

use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde_json::json;

use super::{able, assert_kept_without_errors, command, raw, row, run, workspace};
use crate::support::Ran;
use crate::support::server::{Api, Ending, Fault, Say, Seen, Server};

/// A server that says `failure` from its fourth call on, for two seconds.
fn with_outage(failure: Say) -> Server {
    let began = OnceLock::new();
    Server::start(move |seen| {
        match seen.number >= 3 && began.get_or_init(Instant::now).elapsed().as_secs() < 2 {
            true => failure.clone(),
            false => able(seen),
        }
    })
}

#[test]
fn an_outage_of_any_kind_costs_no_trial_and_few_calls() {
    let calm = Server::start(able);
    assert_kept_without_errors(run(&calm, Api::Messages, &["--yes", "--rounds", "2"]));
    let statuses = [500, 502, 504, 529].map(|status| Say::Fault(Fault::Status(status)));
    let page = Say::Raw {
        status: 200,
        headers: Vec::new(),
        body: "<html>Back soon.</html>".to_owned(),
    };
    let others = [
        Say::Fault(Fault::Drop),
        Say::Broken("OPS-".into(), Ending::Overloaded),
        raw(429, &json!("Slow down.")),
        page,
    ];
    std::thread::scope(|scope| {
        for failure in statuses.into_iter().chain(others) {
            scope.spawn(|| {
                let server = with_outage(failure);
                assert_kept_without_errors(run(
                    &server,
                    Api::Messages,
                    &["--yes", "--rounds", "2"],
                ));
                assert!(
                    server.bill().calls < calm.bill().calls + 20,
                    "{:?}",
                    server.bill()
                );
            });
        }
    });
}

#[test]
fn a_gateway_that_turns_calls_away_uses_up_no_budget() {
    let ran = run(
        &with_outage(raw(502, &json!("Bad Gateway"))),
        Api::Messages,
        &["--budget", "0.6"],
    );
    assert_eq!(
        ran.json()["warnings"]
            .to_string()
            .matches("may have cost")
            .count(),
        0
    );
    assert_kept_without_errors(ran);
}

#[test]
fn when_patience_runs_out_the_run_stops_and_the_next_one_goes_on() {
    let scratch = workspace();
    let is_back = std::sync::Arc::new(OnceLock::new());
    let flag = is_back.clone();
    let server = Server::start(move |seen| match seen.number >= 4 && flag.get().is_none() {
        true => Say::Fault(Fault::Status(503)),
        false => able(seen),
    });
    let run = || {
        Ran::of(&mut command(
            &scratch,
            &server,
            Api::Chat,
            &["--yes", "--jobs", "1", "--patience", "1"],
        ))
    };
    let stopped = run().exits(3).says("kept failing for 1 s").says("HTTP 503");
    assert_eq!(row(&stopped)["errors"], 0);
    assert!(server.bill().calls < 12);
    is_back.set(()).unwrap();
    assert_kept_without_errors(run());
    let stored = crate::support::files_under(&scratch.work);
    assert!(
        stored
            .values()
            .any(|bytes| String::from_utf8_lossy(bytes).contains("\"reused\":true"))
    );
}

#[test]
fn a_limit_on_requests_with_no_retry_after_errs_no_trial() {
    // Twenty requests a minute, with a minute of a second.
    let admitted = Mutex::new(Vec::new());
    let server = Server::start(move |seen| {
        let mut admitted = admitted.lock().unwrap();
        admitted.retain(|at: &Instant| at.elapsed() < Duration::from_secs(1));
        if admitted.len() == 20 {
            return raw(429, &json!({"error": {"message": "Too many requests."}}));
        }
        admitted.push(Instant::now());
        able(seen)
    });
    assert_kept_without_errors(run(
        &server,
        Api::Chat,
        &["--yes", "--rounds", "10", "--jobs", "32"],
    ));
}

#[test]
fn a_rate_limit_that_is_used_up_is_waited_for_before_it_refuses() {
    let server = Server::start(|seen| match seen.number {
        0 => Say::Raw {
            status: 200,
            headers: [("remaining", "0"), ("reset", "1.2s")]
                .map(|(name, value)| (format!("x-ratelimit-{name}-requests"), value.into()))
                .into(),
            body: json!({"choices": [{"message": {"content": "412"}}]}).to_string(),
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
    assert!(seen[1].arrived - seen[0].arrived >= Duration::from_millis(1200));
}

#[test]
fn one_request_that_makes_the_server_fail_is_an_error_and_no_outage() {
    let is_poison =
        |seen: &Seen| seen.request().contains("branch") && seen.mentions("Prefix each ticket");
    let server = Server::start(move |seen| {
        if is_poison(seen) {
            Say::Fault(Fault::Status(500))
        } else {
            able(seen)
        }
    });
    let summary = run(
        &server,
        Api::Chat,
        &["--yes", "--rounds", "1", "--jobs", "1"],
    )
    .json();
    assert!(
        summary["stopped"].is_null() && summary["skills"][0]["errors"].as_u64() > Some(0),
        "{summary}"
    );
    assert_eq!(summary["spent"]["calls"], server.bill().calls);
}

#[test]
fn a_request_that_is_refused_for_good_is_sent_once_and_its_reason_is_shown() {
    let refusal =
        json!({"content": [], "stop_reason": "refusal", "stop_details": {"category": "cyber"}});
    for (say, reason) in [
        (
            raw(400, &json!({"error": {"message": "prompt is too long"}})),
            "prompt is too long",
        ),
        (
            raw(
                429,
                &json!({"error": {"message": "Request too large for one minute"}}),
            ),
            "too large",
        ),
        (raw(200, &refusal), "(cyber)"),
        (
            raw(
                403,
                &json!({"error": {"message": "Blocked by a guardrail"}}),
            ),
            "guardrail",
        ),
    ] {
        let server = Server::start(move |seen| {
            if seen.called("Skill") {
                say.clone()
            } else {
                able(seen)
            }
        });
        run(&server, Api::Messages, &["--yes", "--rounds", "1"])
            .exits(3)
            .says(reason);
        assert_eq!(
            server
                .seen()
                .iter()
                .filter(|seen| seen.called("Skill"))
                .count(),
            2,
            "{reason}"
        );
    }
}

#[test]
fn a_fault_of_the_whole_account_stops_the_run_whatever_its_words() {
    for (error, words, most) in [
        (
            json!({"message": "Held.", "details": {"error_code": "organization_on_hold"}}),
            "this account may not",
            1,
        ),
        (
            json!({"message": "Ask your administrator."}),
            "refuses every call",
            11,
        ),
    ] {
        let server = Server::start(move |_| raw(400, &json!({"error": error})));
        let flags = [
            "--yes",
            "--jobs",
            "1",
            "--rounds",
            "10",
            "--misfire-tries",
            "15",
        ];
        assert_ne!(
            run(&server, Api::Messages, &flags).says(words).code,
            Some(0)
        );
        assert_eq!(server.bill().calls, most);
    }
}

#[test]
fn a_call_that_times_out_is_an_error_unless_the_whole_server_hangs() {
    let flags = ["--yes", "--rounds", "1", "--jobs", "1", "--timeout", "2"];
    let slow = Server::start(|seen| {
        if seen.number == 0 {
            Say::Fault(Fault::Hang)
        } else {
            able(seen)
        }
    });
    assert_eq!(row(&run(&slow, Api::Chat, &flags))["errors"], 1);
    let hung = Server::start(|seen| {
        if seen.number < 2 {
            Say::Fault(Fault::Hang)
        } else {
            able(seen)
        }
    });
    assert_kept_without_errors(run(&hung, Api::Chat, &flags));
}

#[test]
fn streams_that_the_server_ends_for_overload_leave_most_of_the_budget() {
    for api in Api::ALL {
        let server = Server::start(|seen| match seen.number {
            // Their worst cases would come to a dollar.
            ..6 => Say::Broken("OPS-412".into(), Ending::Overloaded),
            _ => able(seen),
        });
        assert_kept_without_errors(run(&server, api, &["--budget", "0.9"]));
    }
}
