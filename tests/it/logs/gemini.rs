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
    scratch.write("chats/a/child.jsonl", jsonl([header("child", "subagent"), user("5", "a model wrote this")]));
    assert_eq!(counts(&scratch, "chats"), "1 sessions, 2 requests, 0 skipped: pdf 1");
}

#[test]
fn an_older_chat_is_one_document_and_a_cut_one_is_counted() {
    let scratch = Scratch::new();
    let chat =
        json!({"sessionId": "a", "projectHash": "p", "messages": [user("1", "one"), activate("pdf", "success")]});
    scratch.write("chats/whole.json", format!("{chat:#}"));
    scratch.write("chats/cut.json", &format!("{chat:#}")[..100]);
    assert_eq!(counts(&scratch, "chats"), "1 sessions, 1 requests, 1 skipped: pdf 1");
}
