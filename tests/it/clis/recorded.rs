//! Stand-ins for the CLIs, which replay recorded output or misbehave.

use std::process::Command;

use serde_json::json;

use super::rig::{assert_unscored, one_case, path_with, script, trials};
use crate::support::{Ran, Scratch, shared};

/// A run whose CLI is this script. It is given no address, since it calls no model.
fn run_with(scratch: &Scratch, program: &str, body: &str) -> Command {
    one_case(scratch);
    let bin = scratch.home.join("tools/bin");
    script(scratch, bin.join(program), &format!("[ \"$1\" = --version ] && echo 1.2.3 && exit\n{body}"));
    let (agent, model) =
        if program == "claude" { ("claude-code", "anthropic/claude-opus-5-6") } else { ("codex", "openai/gpt-5.5") };
    let mut command = scratch.command(&["run", "--json", "--yes", "--rounds", "1", "--agent", agent, "--model", model]);
    // Codex's probe needs the real program.
    command.arg("--no-sandbox").env("PATH", path_with(&bin));
    command.env("ANTHROPIC_API_KEY", "dummy").env("CODEX_API_KEY", "dummy");
    command
}

fn replay(scratch: &Scratch, program: &str, recording: &str) -> Option<Command> {
    let file = shared(&format!("data/cli-output/{program}/stream/{recording}.jsonl"))?;
    Some(run_with(scratch, program, &format!("cat {file:?}")))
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
        let Some(mut command) = replay(&scratch, program, recording) else { return };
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
        let Some(mut command) = replay(&scratch, program, recording) else { return };
        let source = format!("---\nname: {skill}\ndescription: DESC_{skill}\n---\n# {skill}\n\nBODY_{skill}\n");
        scratch.write(format!("skills/{skill}/SKILL.md"), source);
        scratch.write(format!("evals/{skill}.yaml"), scratch.read("evals/chores.yaml"));
        let ran = Ran::of(command.arg(skill)).exits(0);
        let trials = trials(&scratch, &ran);
        let answer = &trials.iter().find(|trial| trial["side"] == "profile").unwrap()["outcome"]["answer"];
        assert_eq!(answer["loaded"], json!([skill]), "{recording}");
        assert_eq!(answer["spent"]["input_tokens"], input_tokens, "{recording}");
    }
}

#[test]
fn a_silent_switch_of_model_is_an_error() {
    let other = json!({"type": "assistant", "message": {"id": "1", "model": "claude-haiku-5-5", "content": "DONE"}});
    let result = json!({"type": "result", "subtype": "success", "result": "DONE"});
    let rerouted = json!({"type": "item.completed", "item": {"type": "error", "message": "model rerouted: a -> b"}});
    for (program, first, last) in [("claude", other, result), ("codex", rerouted, json!({"type": "turn.completed"}))] {
        let scratch = Scratch::new();
        let mut command = run_with(&scratch, program, &format!("echo '{first}'; echo '{last}'"));
        assert_unscored(&Ran::of(&mut command).exits(3).says("switched models"));
    }
}

#[test]
fn a_cli_that_hangs_or_crashes_is_never_scored() {
    for program in ["claude", "codex"] {
        for (body, says) in [("sleep 600", "timed out"), ("echo 'unknown option' >&2; exit 7", "unknown option")] {
            let scratch = Scratch::new();
            assert_unscored(&Ran::of(run_with(&scratch, program, body).args(["--timeout", "1"])).exits(3).says(says));
        }
    }
    let scratch = Scratch::new();
    let mut command = run_with(&scratch, "claude", "");
    script(&scratch, scratch.home.join("tools/bin/claude"), "sleep 600");
    Ran::of(command.args(["--timeout", "1"])).exits(2).says("`claude --version` failed").says("it hangs");
}

#[test]
fn a_logged_out_cli_says_how_to_log_in() {
    for (program, says) in [("claude", "claude setup-token"), ("codex", "codex login")] {
        let scratch = Scratch::new();
        let mut command = run_with(&scratch, program, "");
        Ran::of(command.env_remove("ANTHROPIC_API_KEY").env_remove("CODEX_API_KEY")).exits(2).says(says);
    }
}

#[test]
fn a_codex_login_that_a_trial_refreshes_stays_valid_for_its_owner() {
    let scratch = Scratch::new();
    let login = scratch.write(scratch.home.join(".codex/auth.json"), "old");
    let body = r#"printf new > "$CODEX_HOME/auth.json"; echo '{"type": "turn.completed"}'"#;
    Ran::of(run_with(&scratch, "codex", body).env_remove("CODEX_API_KEY")).exits(0);
    assert_eq!(scratch.read(login), "new");
}
