//! Codex's rollouts, old and new.

use serde_json::{Value, json};

use super::{counts, jsonl};
use crate::support::Scratch;

fn line(minute: u32, kind: &str, payload: Value) -> Value {
    json!({"timestamp": format!("2026-03-01T09:{minute:02}:00Z"), "type": kind, "payload": payload})
}

pub fn header(id: &str) -> Value {
    line(0, "session_meta", json!({"id": id, "source": "cli"}))
}

pub fn typed(minute: u32, text: &str) -> Value {
    line(
        minute,
        "event_msg",
        json!({"type": "user_message", "message": text}),
    )
}

fn item(text: &str) -> Value {
    json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]})
}

fn shell(command: &str) -> Value {
    let arguments = json!({"cmd": command}).to_string();
    line(
        2,
        "response_item",
        json!({"type": "function_call", "name": "exec_command", "call_id": "c", "arguments": arguments}),
    )
}

#[test]
fn printing_a_skill_file_is_a_load_and_other_commands_that_name_it_are_not() {
    let scratch = Scratch::new();
    let failed = json!({"type": "CommandExecution", "command": ["sh", "-c", "cat /skills/gone/SKILL.md"], "exit_code": 1});
    let commands = [
        "sed -n '1,80p' /h/skills/pdf/SKILL.md",
        "sed -n '81,160p' /h/skills/pdf/SKILL.md",
        "cd /h && cat \"skills/docs/보고서/SKILL.md\" | head",
        r"Get-Content C:\h\skills\win\SKILL.md",
        "ls /h/skills/listed/SKILL.md",
        "rg name /h/skills/searched/SKILL.md",
        "cat > /h/skills/written/SKILL.md <<EOF",
        "sed -i s/a/b/ /h/skills/edited/SKILL.md",
        "cat /h/skills/*/SKILL.md",
        "cat /skills/gone/SKILL.md",
    ];
    let end = line(
        3,
        "event_msg",
        json!({"type": "item_completed", "item": failed}),
    );
    scratch.write(
        "r.jsonl",
        jsonl(
            [header("a"), typed(1, "go")]
                .into_iter()
                .chain(commands.map(shell))
                .chain([end]),
        ),
    );
    assert_eq!(
        counts(&scratch, "r.jsonl"),
        "1 sessions, 1 requests, 0 skipped: pdf 1, win 1, 보고서 1"
    );
}

#[test]
fn a_request_logged_in_several_forms_counts_once_and_one_typed_twice_counts_twice() {
    let scratch = Scratch::new();
    let newer = json!({"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": "go"}]}});
    let forms = [
        line(1, "response_item", item("go")),
        typed(1, "go"),
        line(1, "event_msg", newer),
    ];
    scratch.write(
        "r.jsonl",
        jsonl(
            [header("a")]
                .into_iter()
                .chain(forms)
                .chain([typed(2, "go"), typed(3, "go")]),
        ),
    );
    assert_eq!(
        counts(&scratch, "r.jsonl"),
        "1 sessions, 3 requests, 0 skipped:"
    );
}

#[test]
fn an_older_fork_copies_requests_under_new_times() {
    let scratch = Scratch::new();
    let read = shell("cat /h/skills/pdf/SKILL.md");
    let fork = line(
        8,
        "session_meta",
        json!({"id": "b", "forked_from_id": "a", "source": "cli"}),
    );
    scratch.write(
        "logs/a.jsonl",
        jsonl([header("a"), typed(1, "first"), read.clone()]),
    );
    scratch.write(
        "logs/b.jsonl",
        jsonl([
            fork,
            header("a"),
            typed(8, "first"),
            read,
            typed(9, "second"),
        ]),
    );
    assert_eq!(
        counts(&scratch, "logs"),
        "2 sessions, 2 requests, 0 skipped: pdf 1"
    );
}

#[test]
fn the_oldest_rollouts_have_no_envelope_and_no_events() {
    let scratch = Scratch::new();
    let header = json!({"id": "a", "timestamp": "2025-08-01T09:00:00Z", "instructions": null});
    let rest = [
        json!({"record_type": "state"}),
        item("<environment_context>…"),
        item("one"),
        item("two"),
    ];
    scratch.write("r.jsonl", jsonl([header].into_iter().chain(rest)));
    assert_eq!(
        counts(&scratch, "r.jsonl"),
        "1 sessions, 2 requests, 0 skipped:"
    );
}

#[test]
fn a_rollback_takes_back_its_turns_but_not_those_that_a_fork_copied() {
    let scratch = Scratch::new();
    let back = |turns: u32| {
        line(
            5,
            "event_msg",
            json!({"type": "thread_rolled_back", "num_turns": turns}),
        )
    };
    let read = |skill| shell(&format!("cat /h/skills/{skill}/SKILL.md"));
    let turns = [
        typed(1, "kept"),
        read("pdf"),
        typed(2, "typo"),
        read("csv"),
        back(1),
        typed(6, "typo"),
    ];
    scratch.write(
        "logs/a.jsonl",
        jsonl([header("a")].into_iter().chain(turns.clone())),
    );
    let fork = line(
        8,
        "session_meta",
        json!({"id": "b", "forked_from_id": "a", "source": "cli"}),
    );
    scratch.write(
        "logs/b.jsonl",
        jsonl(
            [fork, header("a")]
                .into_iter()
                .chain(turns)
                .chain([back(9)]),
        ),
    );
    assert_eq!(
        counts(&scratch, "logs"),
        "2 sessions, 2 requests, 0 skipped: pdf 1"
    );
}

#[test]
fn scheduled_and_internal_threads_and_an_approved_plan_are_no_requests() {
    let scratch = Scratch::new();
    let headers = [
        json!({"id": "a", "thread_source": "automation"}),
        json!({"id": "b", "source": {"internal": "guardian"}}),
    ];
    for (at, header) in headers.into_iter().enumerate() {
        let read = shell("cat /h/skills/pdf/SKILL.md");
        scratch.write(
            format!("logs/{at}"),
            jsonl([line(0, "session_meta", header), typed(1, "a job"), read]),
        );
    }
    scratch.write(
        "logs/c",
        jsonl([
            header("c"),
            typed(1, "plan it"),
            typed(2, "Implement the plan."),
        ]),
    );
    assert_eq!(
        counts(&scratch, "logs"),
        "3 sessions, 1 requests, 0 skipped: pdf 2"
    );
}

#[test]
fn a_compressed_rollout_is_read_frame_by_frame_and_up_to_any_damage() {
    let scratch = Scratch::new();
    // One Zstandard frame with one stored block.
    let frame = |text: String| {
        let size = text.len() as u32;
        [
            b"\x28\xb5\x2f\xfd\xa0",
            &size.to_le_bytes()[..],
            &(size << 3 | 1).to_le_bytes()[..3],
            text.as_bytes(),
        ]
        .concat()
    };
    let packed = [
        frame(jsonl([header("a"), typed(1, "one")])),
        frame(jsonl([typed(2, "two")])),
    ]
    .concat();
    scratch.write("whole/r.jsonl.zst", &packed);
    assert_eq!(
        counts(&scratch, "whole"),
        "1 sessions, 2 requests, 0 skipped:"
    );
    scratch.write(
        "whole/r.jsonl",
        jsonl([header("a"), typed(1, "one"), typed(2, "two")]),
    );
    assert_eq!(
        counts(&scratch, "whole"),
        "1 sessions, 2 requests, 0 skipped:"
    );
    scratch.write("cut/r.jsonl.zst", &packed[..packed.len() - 9]);
    assert_eq!(
        counts(&scratch, "cut"),
        "1 sessions, 1 requests, 1 skipped:"
    );
}

#[test]
fn an_imported_turn_is_not_counted_again_and_one_typed_after_it_is() {
    let scratch = Scratch::new();
    let turn = |id: &str, text: &str| {
        let event = |kind: &str| line(1, "event_msg", json!({"type": kind, "turn_id": id}));
        vec![
            event("task_started"),
            line(1, "response_item", item(text)),
            typed(1, text),
            event("task_complete"),
        ]
    };
    let copy = turn("external-import-turn-1", "write the notes");
    let own = turn("019a", "now shorten them");
    let untouched = [vec![header("a")], copy.clone()].concat();
    scratch.write("logs/a.jsonl", jsonl(untouched));
    scratch.write(
        "logs/b.jsonl",
        jsonl([vec![header("b")], copy, own].concat()),
    );
    let usage = scratch.run(&["usage", "--json", "--logs", "logs"]).json();
    assert_eq!(usage["requests"], 1);
    assert_eq!(usage["sessions"], 1);
}

#[test]
fn a_scripts_commands_are_steps_once_each_whether_it_spells_them_out_or_not() {
    let scratch = Scratch::new();
    let script = r#"await tools.exec_command({cmd: "npm run build"}); await tools.exec_command({cmd: next});"#;
    let call = json!({"type": "custom_tool_call", "name": "exec", "input": script});
    let ran = |command: &str| {
        let item = json!({"type": "CommandExecution", "command": ["bash", "-lc", command]});
        line(
            3,
            "event_msg",
            json!({"type": "item_completed", "item": item}),
        )
    };
    for id in ["a", "b", "c"] {
        let records = [
            header(id),
            typed(1, "get the version ready to ship"),
            line(2, "response_item", call.clone()),
            ran("npm run build"),
            ran("gh release create v1"),
        ];
        scratch.write(format!("logs/{id}.jsonl"), jsonl(records));
    }
    let found = scratch.run(&["mine", "--json", "--logs", "logs"]).json();
    let candidate = &found["candidates"][0];
    assert_eq!(
        candidate["steps"],
        json!(["npm run build", "gh release create"])
    );
    assert_eq!(candidate["tool_calls"], 6);
}
