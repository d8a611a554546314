//! Prices, consent and the budget.

use std::time::Duration;

use serde_json::{Value, json};

use super::{able, assert_kept_without_errors, raw, run, workspace};
use crate::support::server::{Api, Fault, KEY, Say, Seen, Server, Setup};
use crate::support::{Ran, Scratch};

/// The cost of each call of a run whose every reply reports `usage`.
fn cost_of_a_call(scratch: &Scratch, usage: Value, flags: &[&str]) -> f64 {
    let reply =
        json!({"choices": [{"message": {"role": "assistant", "content": "OPS-"}}], "usage": usage});
    let server = Server::start(move |_| raw(200, &reply));
    let mut command = scratch.command(&[
        "run",
        "--json",
        "--yes",
        "--rounds",
        "1",
        "--base-url",
        &server.base_url(Api::Chat),
    ]);
    let summary = Ran::of(
        command
            .args(flags)
            .env("GEMINI_API_KEY", KEY)
            .env("OPENROUTER_API_KEY", KEY),
    )
    .exits(0)
    .json();
    (summary["spent"]["cost_usd"].as_f64().unwrap() / server.bill().calls as f64 * 1e6).round()
        / 1e6
}

#[test]
fn without_a_terminal_spending_needs_a_flag() {
    let server = Server::start(able);
    run(&server, Api::Messages, &[])
        .exits(2)
        .says("--budget USD")
        .says("--yes");
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn a_budget_below_one_call_says_what_is_needed() {
    let server = Server::start(able);
    run(&server, Api::Messages, &["--budget", "0.05"])
        .exits(2)
        .says("does not cover one call")
        .says("$0.1");
    for budget in ["NaN", "inf", "-1", "1,5"] {
        run(&server, Api::Messages, &[&format!("--budget={budget}")])
            .exits(2)
            .says("expected dollars");
    }
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn the_clis_default_models_have_a_price_and_an_unknown_one_is_offered_none() {
    let scratch = workspace();
    for (model, is_known) in [
        ("anthropic/claude-opus-5-6", true),
        ("anthropic/claude-sonnet-5-6", true),
        ("openai/gpt-6.3-astra", true),
        ("openai/gpt-5.5-pro", false),
        ("openrouter/anthropic/claude-haiku-4-5", false),
    ] {
        let ran = scratch
            .run(&["run", "--dry-run", "--model", model])
            .exits(0);
        assert_eq!(
            ran.stdout.contains('$') || ran.stderr.contains('$'),
            is_known,
            "{ran:?}"
        );
        if !is_known {
            ran.says("--price IN,OUT");
        }
    }
}

#[test]
fn openai_is_told_where_the_shared_prefix_ends_unless_the_model_is_too_old_for_that() {
    for is_old in [false, true] {
        let is_marked = |seen: &Seen| {
            seen.json["input"][0]["content"][0]["prompt_cache_breakpoint"]["mode"] == "explicit"
        };
        let server = Server::start(move |seen| match is_old && is_marked(seen) {
            true => raw(
                400,
                &json!({"error": {"message": "prompt_cache_breakpoint is not supported on this model"}}),
            ),
            false => able(seen),
        });
        assert_kept_without_errors(run(&server, Api::Responses, &["--yes"]));
        assert_eq!(is_marked(server.seen().last().unwrap()), !is_old);
    }
}

#[test]
fn a_server_that_bills_all_it_may_stays_within_the_budget() {
    for (api, jobs) in Api::ALL.into_iter().zip(["1", "8", "64"]) {
        let server = Server::with(
            Setup {
                greedy: true,
                latency: Duration::from_millis(5),
                ..Setup::default()
            },
            able,
        );
        run(
            &server,
            api,
            &["--budget", "1", "--rounds", "10", "--jobs", jobs],
        )
        .exits(3);
        // A call costs a sixth, and a trial of two calls starts only with a third call's worst case to spare.
        assert!(
            (0.5..=1.0).contains(&server.bill().usd),
            "{api:?}: {:?}",
            server.bill()
        );
        assert!(server.peak() <= 6, "the budget holds six worst cases");
    }
}

#[test]
fn a_call_whose_bill_is_lost_is_charged_in_full() {
    for fault in [Fault::Hang, Fault::Drop, Fault::CutJson] {
        let server = Server::with(
            Setup {
                greedy: true,
                ..Setup::default()
            },
            move |_| Say::Fault(fault),
        );
        run(
            &server,
            Api::Messages,
            &["--budget", "0.6", "--timeout", "0.5", "--patience", "1"],
        )
        .exits(3);
        assert!(
            server.bill().usd <= 0.6 && server.bill().calls > 0,
            "{fault:?}: {:?}",
            server.bill()
        );
    }
}

#[test]
fn openrouters_own_figure_is_the_cost_and_the_vendors_is_added_for_a_users_own_key() {
    for (is_byok, cost) in [(false, 0.25), (true, 5.25)] {
        let mut usage =
            json!({"prompt_tokens": 10, "completion_tokens": 10, "cost": 0.25, "is_byok": is_byok});
        usage["cost_details"] = json!({"upstream_inference_cost": 5});
        assert_eq!(
            cost_of_a_call(&workspace(), usage, &["--model", "openrouter/vendor/new"]),
            cost
        );
    }
}

#[test]
fn inference_kept_in_the_us_is_charged_and_reserved_at_a_tenth_more() {
    let usage = json!({"input_tokens": 0, "output_tokens": 16_000, "inference_geo": "us"});
    let reply = json!({"content": [{"type": "text", "text": "OPS-"}], "stop_reason": "end_turn", "usage": usage});
    let server = Server::start(move |_| raw(200, &reply));
    // After one call, what is left covers a second at the list price only.
    let spent = &run(&server, Api::Messages, &["--budget", "0.35", "--jobs", "1"])
        .exits(3)
        .json()["spent"];
    assert!(
        (spent["cost_usd"].as_f64().unwrap() - 0.176).abs() < 1e-9,
        "{spent}"
    );
}

#[test]
fn counts_of_zero_are_no_bill() {
    let usage = json!({"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0});
    let reply =
        json!({"choices": [{"message": {"role": "assistant", "content": "OPS-"}}], "usage": usage});
    let server = Server::start(move |_| raw(200, &reply));
    run(&server, Api::Chat, &["--budget", "0.4"]).exits(3);
    assert_eq!(server.bill().calls, 2);
}

#[test]
fn a_price_file_is_read_with_its_aliases_tiers_and_oddities() {
    let scratch = workspace();
    let prices = json!({
        "sample_spec": {"input_cost_per_token": "dollars", "output_cost_per_token": 0.0},
        "fallback_generalizations": [],
        "gpt-5.5": {"input_cost_per_token": "n/a"},
        "short": {"alias_of": "long"},
        "long": {
            "input_cost_per_token": 1e-6,
            "output_cost_per_token": 2e-6,
            "cache_read_input_token_cost": 1e-7,
            "input_cost_per_token_above_128k_tokens": 3e-6,
        },
    });
    scratch.write(
        "prices.json",
        format!("\u{feff}{prices:#}").replace('\n', "\r\n"),
    );
    let flags = ["--model", "compat/short", "--price-file", "prices.json"];
    let usage = |prompt: u64| json!({"prompt_tokens": prompt, "prompt_tokens_details": {"cached_tokens": 10_000}, "completion_tokens": 1000.0});
    assert_eq!(cost_of_a_call(&scratch, usage(110_000), &flags), 0.103);
    assert_eq!(cost_of_a_call(&scratch, usage(210_000), &flags), 0.605);
    scratch
        .run(&[
            "run",
            "--dry-run",
            "--model",
            "openai/gpt-5.5",
            "--price-file",
            "prices.json",
        ])
        .says("is unknown");

    scratch.write("prices.json", "{\n  \"short\": oops\n}");
    scratch
        .run(&[&["run", "--dry-run"], &flags[..]].concat())
        .exits(2)
        .says("prices.json:2");
}
