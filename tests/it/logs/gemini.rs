//! Gemini CLI's chats.

use serde_json::{Value, json};

use super::{counts, jsonl};
use crate::support::Scratch;

fn user(id: &str, text: &str) -> Value {
    json!({"id": id, "timestamp": "2026-03-01T09:00:00Z", "type": "user", "content": [{"text": text}]})
}

fn activate(skill: &str, status: &str) -> Value {
    json!({"id": skill, "type": "gemini", "toolCalls": [{"name": "activate_skill", "args": {"name": skill}, "status": status}]})
}

#[test]
fn rewrites_rewinds_and_subagents_add_no_request() {
    let scratch = Scratch::new();
    let header = |id, kind| json!({"sessionId": id, "projectHash": "p", "kind": kind});
    scratch.write(
        "chats/session.jsonl",
        jsonl([
            header("a", "main"),
            user("0", "<session_context>…"),
            user("1", "one"),
            activate("pdf", "scheduled"),
            activate("pdf", "success"),
            activate("refused", "cancelled"),
            user("2", "taken back"),
            json!({"$rewindTo": "2"}),
            json!({"$set": {"messages": [user("8", "<state_snapshot>…"), user("9", "one"), activate("pdf", "success")]}}),
            user("3", "/stats"),
            user("4", "two"),
        ]),
    );
    scratch.write(
        "chats/a/child.jsonl",
        jsonl([header("child", "subagent"), user("5", "a model wrote this")]),
    );
    assert_eq!(
        counts(&scratch, "chats"),
        "1 sessions, 2 requests, 0 skipped: pdf 1"
    );
}

#[test]
fn an_older_chat_is_one_document_and_a_cut_one_is_counted() {
    let scratch = Scratch::new();
    let chat = json!({"sessionId": "a", "projectHash": "p", "messages": [user("1", "one"), activate("pdf", "success")]});
    scratch.write("chats/whole.json", format!("{chat:#}"));
    scratch.write("chats/cut.json", &format!("{chat:#}")[..100]);
    assert_eq!(
        counts(&scratch, "chats"),
        "1 sessions, 1 requests, 1 skipped: pdf 1"
    );
}

fn header() -> Value {
    json!({"sessionId": "a", "projectHash": "p"})
}

/// A user message at this minute, where `shown` is what was typed if that differs.
fn sent(id: &str, minute: u32, text: &str, shown: Option<&str>) -> Value {
    let time = format!("2026-03-01T09:{minute:02}:00Z");
    json!({"id": id, "timestamp": time, "type": "user", "content": [{"text": text}], "displayContent": shown})
}

#[test]
fn messages_written_again_under_new_ids_count_once_and_a_repeated_request_counts_again() {
    let copies = [
        sent("c1", 5, "one", None),
        sent("c2", 5, "the command's prompt", None),
    ];
    for drop in [
        json!({"$patch": {"removeIds": ["1", "2"]}}),
        json!({"$set": {"messages": copies}}),
    ] {
        let scratch = Scratch::new();
        let before = [
            header(),
            sent("1", 1, "one", None),
            sent("2", 2, "the command's prompt", Some("/mine")),
        ];
        scratch.write(
            "s",
            jsonl(
                before
                    .into_iter()
                    .chain(copies.clone())
                    .chain([drop, sent("3", 6, "one", None)]),
            ),
        );
        assert_eq!(counts(&scratch, "s"), "1 sessions, 3 requests, 0 skipped:");
    }
    let scratch = Scratch::new();
    let thrice = (1..=3).map(|minute| sent(&minute.to_string(), minute, "one", None));
    let answer = json!({"id": "4", "timestamp": "2026-03-01T09:04:00Z", "type": "gemini"});
    let cut = json!({"$patch": {"removeIds": ["1"]}});
    scratch.write(
        "s",
        jsonl([header()].into_iter().chain(thrice).chain([answer, cut])),
    );
    assert_eq!(counts(&scratch, "s"), "1 sessions, 3 requests, 0 skipped:");
}

#[test]
fn what_the_cli_writes_in_the_users_name_is_no_request() {
    let scratch = Scratch::new();
    scratch.write(
        "s",
        jsonl([
            header(),
            sent(
                "1",
                1,
                "Here is the user's editor context as a JSON object.",
                None,
            ),
            sent("2", 2, "fix the build", None),
            sent("3", 3, "Please continue.", Some("fix the build")),
            sent("4", 4, "A hook wants the tests run.", Some("fix the build")),
            sent(
                "5",
                5,
                "I ran the following shell command:\n```sh\nls\n```",
                None,
            ),
            sent("6", 6, "read @src/a.rs", Some("read @a.rs")),
            sent(
                "7",
                7,
                "System: Potential loop detected. Details: …",
                Some("read @a.rs"),
            ),
        ]),
    );
    assert_eq!(counts(&scratch, "s"), "1 sessions, 2 requests, 0 skipped:");
}

#[test]
fn a_typed_skill_covers_its_own_request_and_not_the_one_before() {
    let scratch = Scratch::new();
    let turns = (1..=3).flat_map(|n| {
        let mut load = activate("pdf", "success");
        load["id"] = format!("load {n}").into();
        let asked = sent(
            &format!("asked {n}"),
            2 * n,
            "write the release notes",
            None,
        );
        [
            asked,
            load,
            sent(
                &format!("typed {n}"),
                2 * n + 1,
                "merge them",
                Some("/pdf merge them"),
            ),
        ]
    });
    scratch.write("s", jsonl([header()].into_iter().chain(turns)));
    assert_eq!(
        counts(&scratch, "s"),
        "1 sessions, 6 requests, 0 skipped: pdf 3"
    );
    let found = scratch
        .run(&["mine", "--json", "--logs", "s", "--min-sessions", "1"])
        .exits(0)
        .json();
    assert_eq!(found["candidates"][0]["count"], 3);
}
