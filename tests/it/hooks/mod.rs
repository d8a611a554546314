//! The hook protocol: the procedure gate, the stop check, installing, and bad input.

mod claude;
mod gate;
mod install;

use serde_json::{Value, json};

use crate::guard::send;
use crate::support::{Ran, Scratch};

const HOOKS: [&str; 3] = ["pre-tool", "subagent-stop", "stop"];

fn hook(scratch: &Scratch, name: &str, event: &Value) -> Ran {
    send(&mut scratch.command(&["hook", name]), event)
}

#[track_caller]
fn is_silent(ran: Ran) {
    assert_eq!(
        (ran.code, ran.stdout.as_str(), ran.stderr.as_str()),
        (Some(0), "", "")
    );
}

/// The warning must be where Claude Code shows it, too.
#[track_caller]
fn warns(ran: Ran, words: &str) {
    assert!(ran.stderr.starts_with("warning: "), "{ran:?}");
    assert!(ran.exits(0).says(words).json()["systemMessage"].is_string());
}

fn agent_file(name: &str, procedure: &str) -> String {
    format!(
        "---\nname: {name}\ndescription: Reviews.\nmodel: inherit\ntools: Read\nprocedure: {procedure}\n---\nRead {procedure} first.\n"
    )
}

fn steps(count: usize) -> String {
    (1..=count)
        .map(|number| format!("step {number}\n"))
        .collect()
}

#[test]
fn empty_broken_or_huge_input_warns_and_lets_the_agent_go_on() {
    let scratch = Scratch::new();
    let huge = format!(
        r#"{{"tool_name": "Bash", "tool_input": {{"command": "git stash #{}"}}}}"#,
        "x".repeat(50_000_000)
    );
    let deep = "[".repeat(100_000);
    let inputs: [(&[u8], &str); 7] = [
        (b"", "no event"),
        (b"{\"tool_name\": ", "not JSON"),
        (b"\xff\xfe\x00", "not JSON"),
        (deep.as_bytes(), "not JSON"),
        (b"[]", "not a JSON object"),
        (
            br#"{"hook_event_name": "SessionEnd"}"#,
            "registered for another",
        ),
        (huge.as_bytes(), "limit of 16 MiB"),
    ];
    for name in HOOKS {
        for (input, words) in inputs {
            warns(scratch.run_with_stdin(&["hook", name], input), words);
        }
    }
    warns(
        hook(
            &scratch,
            "pre-tool",
            &json!({"tool_name": "Bash", "tool_input": {"command": 5}}),
        ),
        "no `tool_input.command`",
    );
}

#[test]
fn broken_settings_warn_and_let_the_agent_go_on() {
    let event = json!({"tool_name": "Bash", "tool_input": {"command": "ls"}});
    for (settings, words) in [
        ("{ broken", "broken YAML"),
        ("modle: x", "did you mean `model`"),
    ] {
        for own in [false, true] {
            let scratch = Scratch::new();
            scratch.write(
                if own {
                    scratch.private.join("config.yaml")
                } else {
                    "skillsift.yaml".into()
                },
                settings,
            );
            for name in &HOOKS {
                warns(hook(&scratch, name, &event), words);
            }
        }
    }
}

#[test]
fn a_bad_section_of_the_settings_does_not_hold_the_agent_at_its_stop() {
    let scratch = Scratch::new();
    scratch.write("CLAUDE.md", "Use pnpm.\n");
    for settings in [
        "guard: 5",
        "guard: {off: [stash]}",
        "lint: {caps: {memory: lots}}",
    ] {
        scratch.write("skillsift.yaml", settings);
        warns(hook(&scratch, "stop", &json!({})), "skillsift.yaml:1");
    }
}

#[test]
fn a_bad_call_never_exits_2() {
    let scratch = Scratch::new();
    warns(scratch.run(&["hook", "pretool"]), "did you mean `pre-tool`");
    for args in [
        &["hook"][..],
        &["hook", "stop", "--bogus"],
        &["--bogus", "hook", "stop"],
        &["--json", "hook", "stop"],
    ] {
        warns(scratch.run(args), "checked nothing");
    }
    scratch
        .run(&["hook", "pre-tool", "--help"])
        .exits(0)
        .says("Example");
}

#[test]
fn half_a_surrogate_pair_does_not_blind_the_guard() {
    let event =
        r#"{"tool_name": "Bash", "tool_input": {"command": "git stash", "description": "\ud83d"}}"#;
    Scratch::new()
        .run_with_stdin(&["hook", "pre-tool"], event)
        .exits(2);
}

#[test]
fn a_failure_of_verify_goes_back_to_the_agent_once() {
    let scratch = Scratch::new();
    scratch.write("skillsift.yaml", "");
    scratch.write("CLAUDE.md", "Use pnpm.\n");
    let event = |again| json!({"hook_event_name": "Stop", "cwd": scratch.work.join("src"), "stop_hook_active": again});
    is_silent(hook(&scratch, "stop", &event(false)));
    scratch.write("CLAUDE.md", "word ".repeat(400));
    assert!(
        hook(&scratch, "stop", &event(false))
            .exits(2)
            .stderr
            .contains("memory-too-long")
    );
    warns(hook(&scratch, "stop", &event(true)), "still finds 1 error");
}

#[test]
fn nothing_to_verify_is_no_reason_to_hold_the_agent() {
    warns(hook(&Scratch::new(), "stop", &json!({})), "checked nothing");
}

#[test]
fn hook_alone_points_to_its_help() {
    warns(
        Scratch::new().run(&["hook"]),
        "`skillsift hook --help` lists them",
    );
}
