//! What `--verbose` tells of each call.

use serde_json::json;

use super::{able, run};
use crate::support::Scratch;
use crate::support::server::{Api, KEY, Say, Server};

#[test]
fn a_fault_is_logged_with_its_status_request_id_and_message_and_no_key() {
    let server = Server::start(|seen| match seen.number {
        0 => Say::Raw {
            status: 529,
            headers: vec![
                ("request-id".into(), "req_011".into()),
                ("retry-after".into(), "0".into()),
            ],
            body: json!({"error": {"message": format!("Overloaded \u{1b}[2J for {KEY}")}})
                .to_string(),
        },
        _ => able(seen),
    });
    let ran = run(
        &server,
        Api::Messages,
        &["--yes", "--rounds", "1", "--jobs", "1", "--verbose"],
    )
    .exits(0);
    let ran = ran
        .says("HTTP 529, request id req_011")
        .says("for [secret]")
        .says("trying again")
        .says("answered");
    assert_eq!(
        ran.stderr.matches("POST").count() as u64,
        server.bill().calls
    );
    assert!(
        !ran.stderr.contains(KEY) && !ran.stderr.contains('\u{1b}'),
        "{}",
        ran.stderr
    );
    assert_eq!(ran.json()["skills"][0]["errors"], 0);
}

#[test]
fn no_call_is_logged_unless_asked() {
    let ran = run(&Server::start(able), Api::Chat, &["--yes", "--rounds", "1"]).exits(0);
    assert!(!ran.stderr.contains("POST"), "{}", ran.stderr);
}

#[test]
fn a_hook_takes_the_flag_too() {
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    let ran = Scratch::new()
        .run_with_stdin(&["hook", "pre-tool", "--verbose"], event.to_string())
        .exits(0);
    assert_eq!((&*ran.stdout, &*ran.stderr), ("", ""));
}
