//! Claude Code's transcripts.

use serde_json::{Value, json};

use super::{counts, jsonl};
use crate::support::Scratch;

pub fn user(session: &str, minute: u32, content: impl Into<Value>) -> Value {
    json!({
        "type": "user", "sessionId": session, "uuid": format!("u{minute}"),
        "timestamp": format!("2026-03-01T09:{minute:02}:00.000Z"),
        "message": {"role": "user", "content": content.into()},
    })
}

pub fn with(mut record: Value, key: &str, value: impl Into<Value>) -> Value {
    record[key] = value.into();
    record
}

fn call(minute: u32, skill: &str, failed: bool) -> [Value; 2] {
    let call =
        json!([{"type": "tool_use", "id": skill, "name": "Skill", "input": {"skill": skill}}]);
    let result =
        json!([{"type": "tool_result", "tool_use_id": skill, "content": "…", "is_error": failed}]);
    [
        with(user("a", minute, call), "type", "assistant"),
        user("a", minute + 1, result),
    ]
}

#[test]
fn only_what_a_person_typed_is_a_request() {
    let scratch = Scratch::new();
    let queued =
        |mode| json!({"type": "queued_command", "prompt": "and this", "commandMode": mode});
    let attached = |minute, attachment| {
        with(
            with(user("a", minute, ""), "type", "attachment"),
            "attachment",
            attachment,
        )
    };
    scratch.write(
        "a.jsonl",
        jsonl([
            user("a", 1, "why does the log say \"tool_result\"?"),
            with(user("a", 2, "hook feedback"), "isMeta", true),
            with(user("a", 3, "a subagent's prompt"), "isSidechain", true),
            with(user("a", 4, "a summary"), "isCompactSummary", true),
            with(
                user("a", 5, "a notice"),
                "origin",
                json!({"kind": "task-notification"}),
            ),
            with(
                user("a", 5, "Implement the following plan:\n\nShip."),
                "planContent",
                "Ship.",
            ),
            user("a", 6, "[Request interrupted by user]"),
            user("a", 7, "<command-name>/model</command-name>"),
            user("a", 8, "<local-command-stdout>Set</local-command-stdout>"),
            user(
                "a",
                9,
                json!([{"type": "text", "text": "<ide_opened_file>a.rs</ide_opened_file>"}]),
            ),
            attached(10, queued("task-notification")),
            attached(11, json!({"type": "skill_listing", "names": ["listed"]})),
            json!({"type": "a-future-record", "message": 7}),
            attached(12, queued("prompt")),
        ]),
    );
    assert_eq!(
        counts(&scratch, "a.jsonl"),
        "1 sessions, 2 requests, 0 skipped:"
    );
}

#[test]
fn a_skill_is_used_when_it_loads_and_not_when_the_call_fails() {
    let scratch = Scratch::new();
    let slash = |minute, name| {
        user(
            "a",
            minute,
            format!(
                "<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"
            ),
        )
    };
    let meta = |minute, text| with(user("a", minute, text), "isMeta", true);
    let typed = [
        slash(6, "pdf"),
        meta(7, "Base directory for this skill: /s/pdf"),
        slash(8, "mine"),
        meta(9, "Do it."),
    ];
    let called = call(2, "pdf", false)
        .into_iter()
        .chain(call(4, "absent", true));
    scratch.write(
        "a.jsonl",
        jsonl([user("a", 1, "go")].into_iter().chain(called).chain(typed)),
    );
    assert_eq!(
        counts(&scratch, "a.jsonl"),
        "1 sessions, 3 requests, 0 skipped: pdf 2"
    );
}

#[test]
fn a_forks_copies_stay_with_the_session_that_made_them() {
    let scratch = Scratch::new();
    let ask = |session, minute| user(session, minute, "write the release notes");
    scratch.write(
        "logs/1-fork.jsonl",
        jsonl([ask("fork", 1), ask("fork", 2), ask("fork", 9)]),
    );
    scratch.write(
        "logs/2-original.jsonl",
        jsonl([ask("original", 1), ask("original", 2)]),
    );
    let found = scratch
        .run(&["mine", "--json", "--logs", "logs"])
        .exits(0)
        .json();
    let examples = found["candidates"][0]["examples"].as_array().unwrap();
    assert_eq!(
        examples
            .iter()
            .map(|one| &one["session"])
            .collect::<Vec<_>>(),
        ["original", "original", "fork"]
    );
}

#[test]
fn a_subagents_load_covers_the_request_that_it_served() {
    let scratch = Scratch::new();
    let ask = |session, minute| user(session, minute, "write the release notes");
    scratch.write("logs/a.jsonl", jsonl([ask("a", 1), ask("a", 10)]));
    scratch.write("logs/b.jsonl", jsonl([ask("b", 20), ask("b", 30)]));
    scratch.write(
        "logs/a/subagents/x.jsonl",
        jsonl(call(2, "notes", false).map(|record| with(record, "isSidechain", true))),
    );
    assert_eq!(
        counts(&scratch, "logs"),
        "2 sessions, 4 requests, 0 skipped: notes 1"
    );
    let found = scratch
        .run(&["mine", "--json", "--logs", "logs"])
        .exits(0)
        .json();
    assert_eq!(found["candidates"][0]["count"], 3);
    assert_eq!(
        found["candidates"][0]["examples"][0]["time"],
        "2026-03-01T09:10:00Z"
    );
}

#[test]
fn a_queued_message_counts_once_however_it_is_logged() {
    let scratch = Scratch::new();
    let queue = |operation, text: &str| json!({"type": "queue-operation", "operation": operation, "sessionId": "a", "content": text});
    let reply = |minute| with(user("a", minute, "Done."), "type", "assistant");
    let attached = with(
        user("a", 4, ""),
        "attachment",
        json!({"type": "queued_command", "prompt": "attached"}),
    );
    let records = [
        vec![
            user("a", 1, "go"),
            queue("enqueue", "only queued"),
            queue("remove", ""),
            reply(2),
        ],
        vec![
            queue("enqueue", "attached"),
            reply(3),
            queue("remove", ""),
            with(attached, "type", "attachment"),
            reply(5),
        ],
        vec![
            queue("enqueue", "next turn"),
            queue("dequeue", ""),
            user("a", 6, "next turn"),
        ],
        vec![
            queue("enqueue", "taken back"),
            queue("popAll", "taken back"),
        ],
        vec![
            queue("enqueue", "taken back alone"),
            queue("popOne", "taken back alone"),
        ],
        vec![
            queue("enqueue", "<task-notification>done</task-notification>"),
            queue("remove", ""),
            reply(7),
        ],
        vec![queue("enqueue", "/etc/hosts is still waiting")],
    ];
    scratch.write("a.jsonl", jsonl(records.concat()));
    assert_eq!(
        counts(&scratch, "a.jsonl"),
        "1 sessions, 5 requests, 0 skipped:"
    );
}

#[test]
fn the_reason_for_refusing_a_tool_call_is_a_request() {
    let scratch = Scratch::new();
    let result = |session, minute, text: &str| {
        user(
            session,
            minute,
            json!([{"type": "tool_result", "is_error": true, "content": text, "tool_use_id": "t"}]),
        )
    };
    let refusal = |tail| {
        format!(
            "The user doesn't want to proceed with this tool use. The tool use was rejected. {tail}"
        )
    };
    let said = refusal("To tell you how to proceed, the user said:\ncut a branch first");
    let records = [
        result("a", 1, &said),
        result("a", 2, &said),
        result("a", 3, &refusal("STOP what you are doing and wait.")),
        result("a", 4, &format!("log.txt: {said}")),
    ];
    scratch.write("logs/a.jsonl", jsonl(records));
    let noted = format!("{said}\n\nNote: The user's next message may contain a correction.");
    scratch.write("logs/b.jsonl", jsonl([result("b", 5, &noted)]));
    let older =
        refusal("The user provided the following reason for the rejection:  cut a branch first");
    scratch.write("logs/c.jsonl", jsonl([result("c", 6, &older)]));
    let found = scratch
        .run(&["mine", "--json", "--logs", "logs"])
        .exits(0)
        .json();
    let examples = found["candidates"][0]["examples"].as_array().unwrap();
    assert_eq!(
        examples.iter().map(|one| &one["text"]).collect::<Vec<_>>(),
        ["cut a branch first"; 3]
    );
    assert_eq!(found["requests"], 3);
}
