//! What a server leaves in a reply that is not the model's answer.

use serde_json::json;

use super::{able, assert_kept_without_errors, raw, row, run};
use crate::support::server::{Api, Say, Server};

#[test]
fn thinking_in_the_text_is_not_scored_on_any_api() {
    for (api, thinking) in Api::ALL.into_iter().zip([
        "<think>OPS-?</think>\n",
        "[THINK]OPS-?[/THINK]",
        "OPS-?</think>",
    ]) {
        let server = Server::start(move |seen| match able(seen) {
            Say::Text(text) => Say::text(format!("{thinking}{text}")),
            other => other,
        });
        assert_kept_without_errors(run(&server, api, &["--yes"]));
    }
}

#[test]
fn a_reply_of_thinking_alone_or_a_call_written_as_text_is_an_error_that_names_its_cause() {
    let chat = json!({"choices": [{"message": {"content": "", "reasoning_content": "Hm."}, "finish_reason": "stop"}]});
    let messages = json!({"content": [{"type": "thinking", "thinking": "Hm.", "signature": "s"}], "stop_reason": "end_turn"});
    let responses = json!({"status": "completed", "output": [{"type": "reasoning", "summary": [{"type": "summary_text", "text": "Hm."}]}]});
    let replies = [
        (Api::Chat, raw(200, &chat), "thinking and no answer"),
        (Api::Messages, raw(200, &messages), "thinking and no answer"),
        (
            Api::Responses,
            raw(200, &responses),
            "thinking and no answer",
        ),
        (
            Api::Messages,
            Say::text("<think>OPS-412, then.</think>"),
            "thinking and no answer",
        ),
        (
            Api::Chat,
            Say::text("{'name': 'Bash', 'arguments': {'command': 'ls'}}"),
            "tool call arrived as text",
        ),
        (
            Api::Responses,
            Say::text("{\"name\": \"ticket-ids\", \"arguments\": {}}"),
            "tool call arrived as text",
        ),
    ];
    for (api, say, cause) in replies {
        let server = Server::start(move |seen| {
            if seen.called("Skill") {
                say.clone()
            } else {
                able(seen)
            }
        });
        let row = row(&run(&server, api, &["--yes", "--rounds", "1"])
            .exits(3)
            .says(cause));
        assert_eq!(
            (&row["verdict"], &row["reason"]),
            (&json!("unmeasured"), &json!("errors")),
            "{api:?}"
        );
    }
}

#[test]
fn thinking_that_ran_out_of_tokens_neither_passes_a_check_nor_condemns_the_skill() {
    for (opening, answer) in [("<think>", "OPS-412"), ("", "Hm.</think>OPS-412")] {
        let server = Server::start(move |seen| match able(seen) {
            Say::Text(_) if seen.called("Skill") => Say::Cut(format!("{opening}Is it OPS-")),
            Say::Text(_) => Say::text(answer),
            other => other,
        });
        let row = row(&run(&server, Api::Chat, &["--yes", "--jobs", "1"]));
        assert_eq!(
            (&row["verdict"], &row["reason"]),
            (&json!("unmeasured"), &json!("limits")),
            "{row}"
        );
    }
}

#[test]
fn thinking_is_turned_on_in_the_way_that_the_model_takes() {
    for (takes, sent) in [
        ("adaptive", json!("adaptive")),
        ("enabled", json!("enabled")),
        ("neither", json!(null)),
    ] {
        let server = Server::start(move |seen| match seen.json["thinking"]["type"].as_str() {
            Some(kind) if kind != takes => raw(
                400,
                &json!({"error": {"message": format!("thinking.type: no {kind}")}}),
            ),
            _ => able(seen),
        });
        assert_kept_without_errors(run(&server, Api::Messages, &["--yes"]));
        assert_eq!(server.seen().last().unwrap().json["thinking"]["type"], sent);
    }
}
