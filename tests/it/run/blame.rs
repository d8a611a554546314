//! What is held against a skill, and what is not.

use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::*;

pub(super) fn only_row(scratch: &Scratch, server: &Server, args: &[&str]) -> Value {
    run(scratch, server, args).json()["skills"][0].take()
}

fn harmful() -> Scratch {
    let scratch = Scratch::new();
    skill(&scratch, "harmful", "dates", "SAY bad", "dates KNOWN good");
    scratch
}

pub(super) fn with_check(scratch: &Scratch, name: &str, check: &str) {
    let file = format!("evals/{name}.yaml");
    scratch.write(
        &file,
        scratch.read(&file).replace("- contains: good", check),
    );
}

#[test]
fn neither_a_stray_misfire_nor_a_lack_that_the_baseline_overcame_spares_a_harmful_skill() {
    let has_strayed = AtomicBool::new(false);
    let straying = Server::start(move |seen| {
        match seen.request() == "Hello" && !has_strayed.swap(true, Ordering::SeqCst) {
            true => Say::load("harmful"),
            false => model(seen),
        }
    });
    let lacking = Server::start(|seen| match seen.calls.is_empty() {
        true => Say::call("Bash", json!({"command": "no-such-lister || ls"})),
        false => model(seen),
    });
    for server in [straying, lacking] {
        let row = only_row(&harmful(), &server, &[]);
        assert_eq!(
            [&row["reason"], &row["action"]],
            ["harmful", "archive"],
            "{row:#}"
        );
    }
}

#[test]
fn a_misfiring_skill_is_not_archived_while_a_limit_hides_its_lift() {
    let scratch = Scratch::new();
    skill(&scratch, "greedy", "anything", "SAY good", "essays");
    let server = Server::start(model);
    let cut = only_row(&scratch, &server, &["--max-turns", "1"]);
    assert_eq!(
        [&cut["reason"], &cut["action"]],
        ["misfires", "rerun"],
        "{cut:#}"
    );
    assert_eq!(only_row(&scratch, &server, &[])["action"], "tune");
}

#[test]
fn a_check_that_the_judge_could_not_make_puts_a_removal_in_doubt() {
    let scratch = Scratch::new();
    skill(
        &scratch,
        "sound",
        "tunes",
        "Think first.",
        "tunes KNOWN good",
    );
    with_check(
        &scratch,
        "sound",
        "- contains: good\n      - judge: The tune is in a major key.",
    );
    let server = Server::start(|seen| match seen.calls.len() {
        _ if seen.tools.is_empty() => {
            Say::text(r#"{"results": [{"criterion": 1, "reason": "Unheard.", "pass": null}]}"#)
        }
        0 => Say::call("Bash", json!({"command": "head -c 9 /dev/zero > a.wav"})),
        _ => model(seen),
    });
    let row = only_row(&scratch, &server, &[]);
    assert_eq!(
        [&row["reason"], &row["action"]],
        ["not-needed", "fix-cases"],
        "{row:#}"
    );
    assert_eq!(
        row["detail"],
        "not scored: the judge cannot see a.wav. Unheard."
    );
}

#[test]
fn words_beside_a_load_do_not_stand_in_for_an_empty_reply() {
    let server = Server::start(|seen| {
        let message = match model(seen) {
            _ if seen.called("Skill") => json!({"content": ""}),
            Say::Calls(_) => {
                let load = json!({"name": "Skill", "arguments": r#"{"skill": "harmful"}"#});
                json!({"content": "Let me load it.", "tool_calls": [{"id": "c", "type": "function", "function": load}]})
            }
            other => return other,
        };
        let reply = json!({"choices": [{"finish_reason": "stop", "message": message}]});
        Say::Raw {
            status: 200,
            headers: Vec::new(),
            body: reply.to_string(),
        }
    });
    assert_eq!(only_row(&harmful(), &server, &[])["reason"], "errors");
}

#[test]
fn a_check_is_an_error_by_its_exit_code_and_never_by_its_words() {
    for (command, reason) in [
        ("no-such-linter", "errors"),
        ("kill -9 $$", "errors"),
        ("./unwritten.sh", "never-passes"),
        ("echo Too many open files; false", "never-passes"),
    ] {
        let scratch = Scratch::new();
        essential(&scratch);
        with_check(&scratch, "essential", &format!("- command: {command}"));
        let row = only_row(&scratch, &Server::start(model), &["--rounds", "1"]);
        assert_eq!(row["reason"], reason, "{command}");
    }
}

#[test]
fn garbled_arguments_are_an_error_unless_the_model_mends_them() {
    for garbled in [json!("{\"skill\": \"ess"), json!({})] {
        for (mends, reason) in [(false, "errors"), (true, "improves")] {
            let garbled = garbled.clone();
            let server = Server::start(move |seen| match (seen.calls.len(), model(seen)) {
                (0, Say::Calls(_)) => Say::call("Skill", garbled.clone()),
                (1, _) if mends => Say::load("essential"),
                (_, other) => other,
            });
            let scratch = Scratch::new();
            essential(&scratch);
            assert_eq!(only_row(&scratch, &server, &[])["reason"], reason);
        }
    }
}

#[test]
fn a_skill_that_a_kept_one_requires_is_not_told_to_go() {
    let scratch = harmful();
    essential(&scratch);
    scratch.write(
        "evals/essential.yaml",
        format!(
            "requires: [harmful]\n{}",
            scratch.read("evals/essential.yaml")
        ),
    );
    let summary = run(&scratch, &Server::start(model), &[]).json();
    assert_eq!(
        verdicts(&summary),
        ["essential keep improves", "harmful remove harmful"]
    );
    assert_eq!(row(&summary, "harmful")["action"], "none");
}
