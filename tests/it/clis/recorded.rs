//! Stand-ins for the CLIs, which replay recorded output or misbehave.

use std::process::Command;

use serde_json::{Value, json};

use super::rig::{assert_unscored, one_case, path_with, script, trials};
use crate::support::{Ran, Scratch, shared};

/// A run whose CLI is this script. It is given no address, since it calls no model.
fn run_with(scratch: &Scratch, program: &str, body: &str) -> Command {
    one_case(scratch);
    let bin = scratch.home.join("tools/bin");
    script(
        scratch,
        bin.join(program),
        &format!(
            "[ \"$1\" = --version ] && echo 1.2.3 && exit\n[ \"$1\" = debug ] && exit\n{body}"
        ),
    );
    let (agent, model) = if program == "claude" {
        ("claude-code", "anthropic/claude-opus-5-6")
    } else {
        ("codex", "openai/gpt-5.5")
    };
    let mut command = scratch.command(&[
        "run", "--json", "--yes", "--rounds", "1", "--agent", agent, "--model", model,
    ]);
    // Codex's probe needs the real program.
    command.arg("--no-sandbox").env("PATH", path_with(&bin));
    command
        .env("ANTHROPIC_API_KEY", "dummy")
        .env("CODEX_API_KEY", "dummy");
    command
}

fn replay(scratch: &Scratch, program: &str, recording: &str) -> Option<Command> {
    let file = shared(&format!(
        "data/cli-output/{program}/stream/{recording}.jsonl"
    ))?;
    Some(run_with(scratch, program, &format!("cat {file:?}")))
}

fn prints(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!("echo '{event}'\n"))
        .collect()
}

fn claude_says(text: &str) -> Value {
    let usage = json!({"input_tokens": 700, "output_tokens": 30});
    json!({"type": "assistant", "message": {"id": "1", "content": text, "usage": usage}})
}

fn claude_ends(fields: Value) -> Value {
    let mut result = json!({"type": "result", "subtype": "success", "result": ""});
    result
        .as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    result
}

fn codex_turn() -> [Value; 3] {
    [
        json!({"type": "thread.started", "thread_id": "main-thread"}),
        json!({"type": "item.completed", "item": {"type": "agent_message", "text": "DONE"}}),
        json!({"type": "turn.completed", "usage": {"input_tokens": 700, "output_tokens": 30}}),
    ]
}

/// Writes a record to the session file of one of Codex's threads.
fn codex_records(thread: &str, record: Value) -> String {
    format!(
        "mkdir -p \"$CODEX_HOME/sessions\"; echo '{record}' >> \"$CODEX_HOME/sessions/{thread}.jsonl\"\n"
    )
}

#[test]
fn a_success_that_the_model_did_not_finish_is_an_error() {
    let events = [
        claude_says("DONE"),
        claude_ends(json!({"terminal_reason": "aborted_streaming"})),
    ];
    assert_unscored(
        &Ran::of(&mut run_with(&Scratch::new(), "claude", &prints(&events)))
            .exits(3)
            .says("aborted"),
    );
}

#[test]
fn an_account_that_cannot_call_stops_the_run_at_its_first_trial() {
    let held = json!({"type": "assistant", "error": "account_on_hold", "message": {"model": "<synthetic>"}});
    let unpaid = json!({"type": "turn.failed", "error": {"message": "To use Codex with your ChatGPT plan, upgrade"}});
    for (program, events) in [
        ("claude", vec![held, claude_ends(json!({"is_error": true}))]),
        ("codex", vec![unpaid]),
    ] {
        let scratch = Scratch::new();
        let body = format!(
            "echo >> {:?}\n{}",
            scratch.work.join("starts"),
            prints(&events)
        );
        assert_ne!(
            Ran::of(run_with(&scratch, program, &body).args(["--jobs", "1"])).code,
            Some(0)
        );
        assert_eq!(scratch.read("starts"), "\n", "{program}");
    }
}

#[test]
fn a_codex_subagent_that_fails_or_runs_on_another_model_is_an_error() {
    let other = json!({"type": "turn_context", "payload": {"model": "gpt-6.3-astra"}});
    let failed = json!({"type": "event_msg", "payload": {"type": "task_complete", "error": {"message": "Busy."}}});
    for (record, says) in [
        (other, "was given gpt-6.3-astra"),
        (failed, "call failed: Busy."),
    ] {
        let body = codex_records("child", record) + &prints(&codex_turn());
        assert_unscored(
            &Ran::of(&mut run_with(&Scratch::new(), "codex", &body))
                .exits(3)
                .says(says),
        );
    }
}

#[test]
fn tokens_are_counted_once_however_they_are_reported() {
    let zeroed = [
        claude_says("DONE"),
        claude_ends(json!({"modelUsage": {"any": {"inputTokens": 0}}})),
    ];
    let usage = json!({"type": "token_usage_record", "payload": {"usage": {"input_tokens": 700, "output_tokens": 30}}});
    let late = prints(&codex_turn()) + "sleep 0.2\n" + &codex_records("main-thread", usage);
    for (program, body) in [("claude", prints(&zeroed)), ("codex", late)] {
        let spent = &Ran::of(&mut run_with(&Scratch::new(), program, &body))
            .exits(0)
            .json()["spent"];
        assert_eq!(
            [&spent["calls"], &spent["input_tokens"]],
            [2, 1_400],
            "{program}"
        );
    }
}

#[test]
fn a_reply_that_broke_off_takes_its_worst_case_from_the_budget() {
    let begun =
        json!({"type": "stream_event", "event": {"type": "message_start", "message": {"id": "0"}}});
    let retry = json!({"type": "error", "message": "Reconnecting... 1/2 (stream closed before response.completed)"});
    let claude = prints(&[begun, claude_says("DONE"), claude_ends(json!({}))]);
    for (program, body) in [
        ("claude", claude),
        ("codex", prints(&[retry]) + &prints(&codex_turn())),
    ] {
        let scratch = Scratch::new();
        let mut command = run_with(&scratch, program, &body);
        // A trial needs two worst cases, of $0.16 each, and the broken reply uses one up.
        let ran = Ran::of(command.args(["--price", "0,10", "--budget", "0.4"])).exits(3);
        assert!(
            ran.json()["spent"]["calls"].as_u64() <= Some(2),
            "{program}"
        );
        ran.says("may have cost up to $0.16 more");
    }
}

#[test]
fn half_a_surrogate_pair_does_not_lose_the_answer() {
    let body =
        prints(&[claude_says("DONE HALF"), claude_ends(json!({}))]).replace("HALF", r"\ud83d");
    let scratch = Scratch::new();
    let ran = Ran::of(&mut run_with(
        &scratch,
        "claude",
        &body.replace("echo", "printf '%s\\n'"),
    ))
    .exits(0);
    assert_eq!(ran.json()["skills"][0]["baseline_score"], 1.0);
}

#[test]
fn a_cli_may_save_its_session_after_a_slow_answer() {
    let scratch = Scratch::new();
    let [said, ended] = [claude_says("DONE"), claude_ends(json!({}))].map(|event| prints(&[event]));
    let body = format!(
        "{said}sleep 5.2\n{ended}sleep 0.2; touch {:?}",
        scratch.work.join("saved")
    );
    Ran::of(&mut run_with(&scratch, "claude", &body)).exits(0);
    assert!(scratch.work.join("saved").exists());
}

#[test]
fn no_recorded_failure_is_scored() {
    for (program, recording, says) in [
        ("claude", "no-auth", "Not logged in"),
        ("claude", "error-401", "claude-code:"),
        ("claude", "error-429", "429"),
        ("claude", "error-400", "switched models"),
        ("claude", "max-budget", "budget"),
        ("codex", "error-401", "401"),
        ("codex", "error-429", "429"),
        ("codex", "endpoint-down", "ended without an answer"),
    ] {
        let scratch = Scratch::new();
        let Some(mut command) = replay(&scratch, program, recording) else {
            return;
        };
        let ran = Ran::of(&mut command).says(says);
        assert_ne!(ran.code, Some(0), "{recording}");
        assert_unscored(&ran);
    }
}

#[test]
fn recorded_loads_and_tokens_are_read() {
    for (program, recording, skill, input_tokens) in [
        ("claude", "skill-load", "pdf-notes", 10_200),
        ("claude", "max-turns", "pdf-notes", 5_100),
        ("claude", "skill-load-errors", "z-ok", 51_000),
        ("codex", "skill-load", "pdf-notes", 10_000),
    ] {
        let scratch = Scratch::new();
        let Some(mut command) = replay(&scratch, program, recording) else {
            return;
        };
        let source = format!(
            "---\nname: {skill}\ndescription: DESC_{skill}\n---\n# {skill}\n\nBODY_{skill}\n"
        );
        scratch.write(format!("skills/{skill}/SKILL.md"), source);
        scratch.write(
            format!("evals/{skill}.yaml"),
            scratch.read("evals/chores.yaml"),
        );
        let ran = Ran::of(command.arg(skill)).exits(0);
        let trials = trials(&scratch, &ran);
        let answer = &trials
            .iter()
            .find(|trial| trial["side"] == "profile")
            .unwrap()["outcome"]["answer"];
        assert_eq!(answer["loaded"], json!([skill]), "{recording}");
        assert_eq!(answer["spent"]["input_tokens"], input_tokens, "{recording}");
    }
}

#[test]
fn a_silent_switch_of_model_is_an_error() {
    let other = json!({"type": "assistant", "message": {"id": "1", "model": "claude-haiku-5-5", "content": "DONE"}});
    let result = json!({"type": "result", "subtype": "success", "result": "DONE"});
    let rerouted = json!({"type": "item.completed", "item": {"type": "error", "message": "model rerouted: a -> b"}});
    for (program, first, last) in [
        ("claude", other, result),
        ("codex", rerouted, json!({"type": "turn.completed"})),
    ] {
        let scratch = Scratch::new();
        let mut command = run_with(&scratch, program, &format!("echo '{first}'; echo '{last}'"));
        assert_unscored(&Ran::of(&mut command).exits(3).says("switched models"));
    }
}

#[test]
fn a_cli_that_hangs_or_crashes_is_never_scored() {
    for program in ["claude", "codex"] {
        for (body, says) in [
            ("sleep 600", "timed out"),
            ("echo 'unknown option' >&2; exit 7", "unknown option"),
        ] {
            let scratch = Scratch::new();
            assert_unscored(
                &Ran::of(run_with(&scratch, program, body).args(["--timeout", "1"]))
                    .exits(3)
                    .says(says),
            );
        }
    }
    let scratch = Scratch::new();
    let mut command = run_with(&scratch, "claude", "");
    script(&scratch, scratch.home.join("tools/bin/claude"), "sleep 600");
    Ran::of(command.args(["--timeout", "1"]))
        .exits(2)
        .says("`claude --version` failed")
        .says("it hangs");
}

#[test]
fn a_logged_out_cli_says_how_to_log_in() {
    for (program, says) in [("claude", "claude setup-token"), ("codex", "codex login")] {
        let scratch = Scratch::new();
        let mut command = run_with(&scratch, program, "");
        Ran::of(
            command
                .env_remove("ANTHROPIC_API_KEY")
                .env_remove("CODEX_API_KEY"),
        )
        .exits(2)
        .says(says);
    }
}

#[test]
fn a_codex_login_that_a_trial_refreshes_stays_valid_for_its_owner() {
    let scratch = Scratch::new();
    let login = scratch.write(scratch.home.join(".codex/auth.json"), "old");
    let body = format!(
        "printf new > \"$CODEX_HOME/auth.json\"\n{}",
        prints(&codex_turn())
    );
    Ran::of(run_with(&scratch, "codex", &body).env_remove("CODEX_API_KEY")).exits(0);
    assert_eq!(scratch.read(login), "new");
}

#[test]
fn codex_is_told_its_default_effort_and_a_new_default_is_tried_anew() {
    let scratch = Scratch::new();
    let config = scratch.work.join("config.toml");
    let body = format!(
        "cp \"$CODEX_HOME/config.toml\" {config:?}\n{}",
        prints(&codex_turn())
    );
    let calls_at = |effort: &str| {
        let catalogue = json!({"models": [{"slug": "gpt-5.5", "default_reasoning_level": effort}]});
        scratch.write(
            scratch.home.join(".codex/models_cache.json"),
            catalogue.to_string(),
        );
        let ran = Ran::of(run_with(&scratch, "codex", &body).arg("--no-review")).exits(0);
        let told = format!(r#""model_reasoning_effort" = "{effort}""#);
        assert!(scratch.read("config.toml").contains(&told));
        ran.json()["spent"]["calls"].take()
    };
    assert_eq!(["low", "low", "high"].map(calls_at), [2, 0, 2]);
}

#[test]
fn the_judge_reads_what_claude_code_says_between_tool_calls() {
    let says = |id: &str, block: Value| json!({"type": "assistant", "message": {"id": id, "content": [block]}});
    let thinking = |words: &str| json!({"type": "thinking", "thinking": words});
    let events = [
        says("0", thinking("BETWEEN-CALLS")),
        says(
            "0",
            json!({"type": "tool_use", "id": "a", "name": "Glob", "input": {}}),
        ),
        says("1", thinking("BEFORE-THE-ANSWER")),
        claude_says("DONE"),
        claude_ends(json!({})),
    ];
    let scratch = Scratch::new();
    let ran = Ran::of(run_with(&scratch, "claude", &prints(&events)).arg("--no-review")).exits(0);
    let answer = trials(&scratch, &ran)[0]["outcome"]["answer"].take();
    let transcript = answer["transcript"].to_string();
    assert!(transcript.contains("BETWEEN-CALLS") && !transcript.contains("BEFORE-THE-ANSWER"));
    assert_eq!(answer["text"], "DONE");
}
