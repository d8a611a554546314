//! What single vendors and gateways do unlike the rest.

use serde_json::{Value, json};

use super::{able, assert_kept_without_errors, command, raw, row, run, workspace};
use crate::support::server::{Api, KEY, Say, Server, Setup};
use crate::support::{Ran, Scratch};

fn lenient() -> Setup {
    Setup {
        strict: false,
        ..Setup::default()
    }
}

fn events(events: &[Value]) -> Say {
    Say::Raw {
        status: 200,
        headers: Vec::new(),
        body: events
            .iter()
            .map(|event| format!("data: {event}\n\n"))
            .collect(),
    }
}

fn with_one_case(expect: Value) -> Scratch {
    let scratch = workspace();
    let cases = json!({"should_trigger": [{"request": "Do it.", "expect": [expect]}]});
    scratch.write("evals/ticket-ids.yaml", cases.to_string());
    scratch
}

#[test]
fn openrouter_is_asked_to_cache_only_the_models_that_need_asking() {
    for (model, is_asked) in [
        ("anthropic/claude-opus-5.5", true),
        ("qwen/qwen3-max", true),
        ("openai/gpt-5.5", false),
    ] {
        let server = Server::start(able);
        let model = format!("openrouter/{model}");
        let scratch = workspace();
        let mut command = scratch.command(&["run", "--json", "--yes", "--model", &model]);
        command.args(["--base-url", &server.base_url(Api::Chat)]);
        assert_kept_without_errors(Ran::of(command.env("OPENROUTER_API_KEY", KEY)));
        let seen = server
            .seen()
            .into_iter()
            .find(|seen| seen.called("Skill"))
            .unwrap();
        let messages = seen.json["messages"].as_array().unwrap();
        let is_marked = |message: &Value| message["content"][0]["cache_control"].is_object();
        let marks = Vec::from_iter(messages.iter().map(is_marked));
        assert_eq!(marks, [is_asked, false, false, is_asked], "{model}");
    }
}

#[test]
fn a_late_zero_does_not_erase_a_streams_token_count() {
    let messages = events(&[
        json!({"type": "message_start", "message": {"content": [], "usage": {"input_tokens": 900, "cache_read_input_tokens": 100, "output_tokens": 1}}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "412"}}),
        json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": 0, "cache_read_input_tokens": 0, "output_tokens": 20}}),
        json!({"type": "message_stop"}),
    ]);
    let usage = |prompt, cached, output| json!({"prompt_tokens": prompt, "prompt_tokens_details": {"cached_tokens": cached}, "completion_tokens": output});
    let chat = events(&[
        json!({"choices": [{"delta": {"content": "412"}, "finish_reason": "stop"}], "usage": usage(1000, 100, 20)}),
        json!({"choices": [], "usage": usage(0, 0, 0)}),
    ]);
    for (api, say) in [(Api::Messages, messages), (Api::Chat, chat)] {
        let server = Server::start(move |_| say.clone());
        let summary = run(&server, api, &["--yes", "--rounds", "1", "--no-review"]).json();
        let each = summary["spent"]["cost_usd"].as_f64().unwrap() / server.bill().calls as f64;
        let billed = (900.0 * 2.0 + 100.0 * 0.1 + 20.0 * 10.0) / 1e6;
        assert!((each - billed).abs() < 1e-9, "{api:?}: {each}");
    }
}

#[test]
fn a_prompt_that_the_server_never_counts_is_not_free() {
    let choice = json!({"message": {"content": "412"}, "finish_reason": "stop"});
    let reply = json!({"choices": [choice], "usage": {"prompt_tokens": 0, "completion_tokens": 5}});
    let server = Server::start(move |_| raw(200, &reply));
    run(&server, Api::Chat, &["--yes", "--rounds", "1"]).says("may have cost up to");
}

#[test]
fn hidden_thinking_alone_after_finished_work_ends_the_turn() {
    let messages = json!({"content": [{"type": "thinking", "thinking": "", "signature": "s"}], "stop_reason": "end_turn"});
    let responses =
        json!({"status": "completed", "output": [{"type": "reasoning", "summary": []}]});
    for (api, reply) in [(Api::Messages, messages), (Api::Responses, responses)] {
        let server = Server::start(move |seen| {
            if seen.called("Write") {
                raw(200, &reply)
            } else {
                Say::call("Write", json!({"file_path": "done.txt", "content": "x"}))
            }
        });
        let scratch = with_one_case(json!({"file_exists": "done.txt"}));
        let ran = Ran::of(&mut command(
            &scratch,
            &server,
            api,
            &["--yes", "--rounds", "1"],
        ));
        assert_eq!(row(&ran.exits(0))["baseline_score"], 1.0, "{api:?}");
        assert_eq!(server.seen().len(), 4, "{api:?}");
    }
}

#[test]
fn the_judge_reads_what_claude_says_between_tool_calls_and_no_older_models_reasoning() {
    for (model, is_shown) in [("claude-opus-5-5", true), ("claude-opus-4-6", false)] {
        let server = Server::with(lenient(), |seen| {
            if seen.mentions("IS-WARNED") {
                return Say::text(
                    r#"{"results": [{"criterion": 1, "reason": "Yes.", "pass": true}]}"#,
                );
            }
            if seen.called("Glob") {
                return Say::text("Done.");
            }
            let words = if seen.json["thinking"]["display"] == "updates" {
                "BETWEEN-CALLS"
            } else {
                "REASONING"
            };
            let thinking = json!({"type": "thinking", "thinking": words, "signature": "s"});
            let call =
                json!({"type": "tool_use", "id": "1", "name": "Glob", "input": {"pattern": "*"}});
            raw(
                200,
                &json!({"content": [thinking, call], "stop_reason": "tool_use"}),
            )
        });
        let scratch = with_one_case(json!({"judge": "IS-WARNED"}));
        let model = format!("anthropic/{model}");
        let mut command = scratch.command(&["run", "--yes", "--rounds", "1", "--model", &model]);
        Ran::of(
            command
                .args(["--base-url", &server.url()])
                .envs(server.env()),
        )
        .exits(0);
        let judged = server
            .seen()
            .into_iter()
            .find(|seen| seen.mentions("IS-WARNED"))
            .unwrap();
        assert_eq!(judged.mentions("BETWEEN-CALLS"), is_shown, "{model}");
        assert!(!judged.mentions("REASONING"), "{model}");
    }
}

#[test]
fn a_server_that_knows_no_updates_still_gets_adaptive_thinking() {
    let server = Server::start(|seen| match seen.headers.get("anthropic-beta") {
        Some(beta) => {
            let message = format!("Unexpected value(s) `{beta}` for the `anthropic-beta` header.");
            raw(400, &json!({"error": {"message": message}}))
        }
        None => able(seen),
    });
    assert_kept_without_errors(run(&server, Api::Messages, &["--yes"]));
    let last = server.seen().pop().unwrap();
    assert_eq!(last.json["thinking"], json!({"type": "adaptive"}));
}

#[test]
fn encrypted_reasoning_is_asked_for_until_a_model_turns_it_down() {
    let server = Server::start(|seen| match seen.json.get("include") {
        Some(_) => {
            let message = "Encrypted content is not supported with this model.";
            raw(400, &json!({"error": {"message": message}}))
        }
        None => able(seen),
    });
    assert_kept_without_errors(run(&server, Api::Responses, &["--yes"]));
    assert_eq!(
        server.seen()[0].json["include"][0],
        "reasoning.encrypted_content"
    );
}

#[test]
fn a_reply_that_failed_over_an_image_is_not_asked_for_again() {
    let error = json!({"code": "image_parse_error", "message": "Unreadable."});
    let failed =
        json!({"type": "response.failed", "response": {"status": "failed", "error": error}});
    let server = Server::start(move |_| events(std::slice::from_ref(&failed)));
    run(&server, Api::Responses, &["--yes", "--max-trials", "1"]).exits(3);
    assert_eq!(server.bill().calls, 1);
}

#[test]
fn geminis_depleted_credits_stop_the_run_though_they_come_as_a_rate_limit() {
    let error = json!([{"error": {"message": "Your prepayment credits are depleted."}}]);
    let server = Server::start(move |_| raw(429, &error));
    run(&server, Api::Chat, &["--yes", "--jobs", "1"]).says("out of credit");
    assert_eq!(server.bill().calls, 1);
}
