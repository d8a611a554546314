//! `usage` on each agent's logs: what counts as a request, and as the use of a skill.

pub mod claude;
pub mod codex;
mod files;
mod gemini;
mod hermes;

use serde_json::{Value, json};

use crate::support::{Scratch, shared};

pub fn jsonl(records: impl IntoIterator<Item = Value>) -> String {
    records
        .into_iter()
        .map(|record| format!("{record}\n"))
        .collect()
}

pub fn days_ago(days: i64) -> String {
    jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() - days * 86_400)
        .unwrap()
        .to_string()
}

fn usage(scratch: &Scratch, logs: &str) -> Value {
    scratch
        .run(&["usage", "--json", "--logs", logs])
        .exits(0)
        .json()
}

/// Such as "2 sessions, 3 requests, 0 skipped: pdf 2, csv 1".
fn counts(scratch: &Scratch, logs: &str) -> String {
    let usage = usage(scratch, logs);
    let skills = usage["skills"].as_array().unwrap().iter();
    let mut uses: Vec<_> = skills
        .map(|row| format!("{} {}", row["skill"].as_str().unwrap(), row["uses"]))
        .collect();
    uses.sort();
    let Value::Object(fields) = &usage else {
        panic!("{usage}")
    };
    let totals = ["sessions", "requests", "skipped"].map(|name| format!("{} {name}", fields[name]));
    format!("{}: {}", totals.join(", "), uses.join(", "))
        .trim_end()
        .to_owned()
}

#[test]
fn public_logs_give_their_labelled_counts() {
    let Some(dir) = shared("data/logs") else {
        return;
    };
    let expected: Value =
        serde_json::from_slice(&std::fs::read(dir.join("public-expected.json")).unwrap()).unwrap();
    for (file, expected) in expected.as_object().unwrap() {
        let found = usage(
            &Scratch::new(),
            dir.join("public").join(file).to_str().unwrap(),
        );
        assert_eq!(
            (&found["requests"], &found["skipped"]),
            (&expected["requests"], &json!(0)),
            "{file}"
        );
        let names: Vec<_> = found["skills"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["skill"])
            .collect();
        let wanted = expected["skills"].as_array().unwrap();
        assert!(
            names.len() == wanted.len() && wanted.iter().all(|name| names.contains(&name)),
            "{file}: {names:?}"
        );
    }
}

#[test]
fn recordings_of_the_real_programs_give_the_right_counts() {
    let Some(dir) = shared("data/logs/recorded") else {
        return;
    };
    for (folder, expected) in [
        (
            "claude/sessions/interactive",
            "1 sessions, 7 requests, 0 skipped: pdf-notes 2",
        ),
        (
            "claude/sessions/resume-fork-compact",
            "3 sessions, 6 requests, 0 skipped: forked 1, pdf-notes 2",
        ),
        (
            "claude",
            "10 sessions, 19 requests, 0 skipped: forked 1, pdf-notes 5",
        ),
        ("codex", "5 sessions, 8 requests, 0 skipped: pdf-notes 4"),
        ("gemini", "1 sessions, 1 requests, 0 skipped: pdf-notes 1"),
    ] {
        assert_eq!(
            counts(&Scratch::new(), dir.join(folder).to_str().unwrap()),
            expected,
            "{folder}"
        );
    }
}

#[test]
fn skills_are_ranked_by_use_beside_their_cost() {
    let scratch = Scratch::new();
    scratch.skill("often", "Twelve chars", "x");
    scratch.skill("idle", "Never loads", "x");
    scratch.write(
        "skills/folder/SKILL.md",
        "---\nname: alias\ndescription: Short\n---\nx",
    );
    let turn = |session, day, skill| json!({"session": session, "time": day, "text": "a request", "skill": skill});
    scratch.write(
        "log",
        jsonl([
            turn("a", "2026-01-01", "alias"),
            turn("a", "2026-01-02", "often"),
            turn("b", "2026-01-09", "often"),
        ]),
    );
    let found = usage(&scratch, "log");
    let first = json!({"skill": "often", "uses": 2, "sessions": 2, "last_used": "2026-01-09T00:00:00Z", "chars_per_turn": 12});
    assert_eq!(
        (&found["skills"][0], &found["skills"][1]["skill"]),
        (&first, &json!("folder"))
    );
    assert_eq!(found["never_used"], json!(["idle"]));
    scratch
        .run(&["usage", "--logs", "log"])
        .exits(0)
        .says("often 2 2 2026-01-09 12")
        .says("idle 0 0 never 11");
}

#[test]
fn days_leaves_out_what_is_older_and_a_session_of_weeks_is_warned_about() {
    let scratch = Scratch::new();
    let turn = |days, skill| json!({"session": "marathon", "time": days_ago(days), "text": "work", "skill": skill});
    scratch.write("log", jsonl([turn(40, "old"), turn(1, "new")]));
    scratch
        .run(&["usage", "--logs", "log"])
        .exits(0)
        .says("session marathon has run for 39 days");
    let recent = scratch
        .run(&["usage", "--json", "--logs", "log", "--days", "7"])
        .exits(0)
        .json();
    assert_eq!(
        (&recent["requests"], &recent["skills"][0]["skill"]),
        (&json!(1), &json!("new"))
    );
    assert_eq!(
        (recent["skills"].get(1), &recent["long_sessions"]),
        (None, &json!([]))
    );
}

#[test]
fn a_skill_that_covers_a_habit_shows_as_less_repetition() {
    let scratch = Scratch::new();
    let turn = |month: u32, day: u32| {
        let time = format!("2026-0{month}-1{day}");
        let skill = (month == 2).then_some("notes");
        json!({"session": time, "time": time, "text": "write the release notes", "skill": skill})
    };
    scratch.write(
        "log",
        jsonl((1..=2).flat_map(|month| (0..10).map(move |day| turn(month, day)))),
    );
    let months = usage(&scratch, "log")["months"].clone();
    assert_eq!(
        (&months[0]["repeat_rate"], &months[1]["repeat_rate"]),
        (&json!(1.0), &json!(0.0))
    );
    scratch
        .run(&["usage", "--logs", "log"])
        .says("In 2026-02 you repeated yourself less than in 2026-01");
}

#[test]
fn no_logs_is_an_error_that_names_the_places_searched() {
    let scratch = Scratch::new();
    for command in ["usage", "mine"] {
        let ran = scratch.run(&[command]).exits(2).says("no logs found");
        ran.says(".claude/projects")
            .says(".codex/sessions")
            .says(".gemini/tmp")
            .says(".hermes/state.db");
        scratch
            .run(&[command, "--logs", "nowhere"])
            .exits(2)
            .says("nowhere");
    }
    scratch.write(
        "history.jsonl",
        jsonl([json!({"session_id": "a", "ts": 1, "text": "hello"})]),
    );
    scratch
        .run(&["usage", "--logs", "history.jsonl"])
        .exits(2)
        .says("prompt history");
}

#[test]
fn without_the_flag_each_agents_usual_place_is_read() {
    let scratch = Scratch::new();
    scratch.write(
        scratch.home.join(".claude/projects/p/a.jsonl"),
        jsonl([claude::user("a", 1, "one")]),
    );
    scratch.write(
        "elsewhere/sessions/r.jsonl",
        jsonl([codex::header("b"), codex::typed(1, "two")]),
    );
    let mut command = scratch.command(&["usage", "--json"]);
    let ran =
        crate::support::Ran::of(command.env("CODEX_HOME", scratch.work.join("elsewhere"))).exits(0);
    assert_eq!(ran.json()["requests"], 2);
}

#[test]
fn a_plugins_skill_is_known_by_its_frontmatter_name() {
    let scratch = Scratch::new();
    scratch.write(
        "skills/review/SKILL.md",
        "---\nname: fancy\ndescription: Short\n---\nx",
    );
    scratch.write(
        "log",
        jsonl([json!({"session": "a", "text": "go", "skill": "kit:fancy"})]),
    );
    assert_eq!(
        counts(&scratch, "log"),
        "1 sessions, 1 requests, 0 skipped: review 1"
    );
}

#[test]
fn tuning_is_not_advised_for_a_skill_that_the_model_never_sees() {
    let scratch = Scratch::new();
    scratch.write(
        "skills/manual/SKILL.md",
        "---\ndescription: Short\ndisable-model-invocation: true\n---\nx",
    );
    scratch.write("log", jsonl([json!({"session": "a", "text": "go"})]));
    assert!(
        !scratch
            .run(&["usage", "--logs", "log"])
            .says("Never used: 1 skill")
            .stdout
            .contains("tune")
    );
    scratch.skill("idle", "Never loads", "x");
    scratch
        .run(&["usage", "--logs", "log"])
        .says("skillsift tune idle");
}
