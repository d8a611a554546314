//! `mine`: which requests become candidates.

mod draft;
mod habits;
mod model;
mod needs;
mod private;
mod score;

use serde_json::{Value, json};

use crate::logs::jsonl;
use crate::support::{Scratch, shared};
use needs::{HISTORIES, HistoryScore, share};

const NOTES: [&str; 3] = [
    "Write the release notes for version 2.4",
    "write release notes for the new version, please",
    "Draft the release notes for this version",
];

/// Writes `log` outside the workspace, a session for each request, and returns its path.
fn log<'a>(scratch: &Scratch, requests: impl IntoIterator<Item = &'a str>) -> String {
    let line =
        |(at, text)| json!({"session": format!("s{at}"), "time": 1_770_000_000 + at, "text": text});
    let lines = jsonl(requests.into_iter().enumerate().map(line));
    scratch
        .write(scratch.home.join("log.jsonl"), lines)
        .display()
        .to_string()
}

fn candidates(scratch: &Scratch, log: &str, flags: &[&str]) -> Vec<Value> {
    let found = scratch
        .run(&[&["mine", "--json", "--logs", log], flags].concat())
        .exits(0)
        .json();
    found["candidates"].as_array().unwrap().clone()
}

fn mined<'a>(requests: impl IntoIterator<Item = &'a str>) -> Vec<Value> {
    let scratch = Scratch::new();
    candidates(&scratch, &log(&scratch, requests), &[])
}

#[test]
fn a_candidate_needs_three_requests_in_two_sessions_unless_the_flags_say_otherwise() {
    let scratch = Scratch::new();
    let found = mined(NOTES);
    assert_eq!(
        (found.len(), &found[0]["count"], &found[0]["sessions"]),
        (1, &json!(3), &json!(3))
    );
    let first = json!({"text": NOTES[0], "session": "s0", "time": "2026-02-02T02:40:00Z"});
    assert!(
        found[0]["examples"].as_array().unwrap().contains(&first),
        "{found:?}"
    );
    let twice = log(&scratch, [NOTES[0], NOTES[1]]);
    assert_eq!(candidates(&scratch, &twice, &[]).len(), 0);
    assert_eq!(candidates(&scratch, &twice, &["--min-count", "2"]).len(), 1);
    scratch.write(
        "one",
        jsonl(NOTES.map(|text| json!({"session": "a", "text": text}))),
    );
    assert_eq!(candidates(&scratch, "one", &[]).len(), 0);
    assert_eq!(
        candidates(&scratch, "one", &["--min-sessions", "1"]).len(),
        1
    );
}

#[test]
fn a_request_is_covered_if_a_skill_loads_before_the_next_one() {
    let scratch = Scratch::new();
    let asked = |session, text| json!({"session": session, "text": text});
    let loaded = json!({"session": "b", "skill": "notes"});
    let mut lines = vec![
        asked("a", NOTES[0]),
        asked("a", NOTES[1]),
        asked("b", NOTES[2]),
        loaded,
    ];
    scratch.write("log", jsonl(lines.clone()));
    assert_eq!(candidates(&scratch, "log", &[]).len(), 0);
    lines.insert(3, asked("b", "why is the build red?"));
    scratch.write("log", jsonl(lines));
    assert_eq!(candidates(&scratch, "log", &[]).len(), 1);
}

#[test]
fn chatter_and_slash_commands_are_no_candidates() {
    let chatter = [
        "yes",
        "Continue.",
        "ok, go ahead",
        "thanks!",
        "계속해",
        "네 진행해 주세요",
        "ㅇㅋ",
        "/deploy staging",
        "2",
    ];
    assert_eq!(mined(chatter.repeat(4)), Vec::<Value>::new());
}

#[test]
fn a_shared_path_or_pasted_trace_makes_no_group() {
    let asks = [
        "Translate the comments",
        "Who reviewed it last?",
        "Is logging too noisy",
        "성능을 개선해줘",
    ];
    for shared in [
        " /srv/app/services/billing/invoice_renderer.py",
        " https://git.example.com/platform/billing/pull/4411",
        "\nTraceback (most recent call last):\n  File \"app.py\", line 3, in render\n    total = invoice.lines[0]\n\
         IndexError: list index out of range",
        "\nTypeError: Cannot read properties of undefined\n    at renderInvoice (src/app.js:3:9)",
        "\n```\nconnection refused while talking to the upstream payment gateway\n```",
    ] {
        let requests = asks.map(|ask| format!("{ask}{shared}"));
        assert_eq!(
            mined(requests.iter().map(String::as_str)),
            Vec::<Value>::new(),
            "{shared}"
        );
    }
}

#[test]
fn korean_and_mixed_requests_group_under_an_ascii_name() {
    let found = mined([
        "이번 주 주간 보고서 작성해줘",
        "주간 보고서를 작성해 줄래",
        "팀 주간보고서 좀 작성해 주세요",
        "staging에 docker image 배포해줘",
        "docker image 빌드해서 staging에 배포",
        "새 docker image를 staging으로 배포해 줘",
        "오늘 점심 메뉴 알려줘",
    ]);
    assert_eq!(
        found.iter().map(|one| &one["count"]).collect::<Vec<_>>(),
        [3, 3]
    );
    let slug = regex::Regex::new("^[a-z0-9]+(-[a-z0-9]+)+$").unwrap();
    assert!(
        found
            .iter()
            .all(|one| slug.is_match(one["name"].as_str().unwrap())),
        "{found:?}"
    );
}

#[test]
fn two_habits_that_share_a_word_stay_apart() {
    let commit = [
        "commit and push",
        "commit this and push it",
        "commit and push the changes",
    ];
    let force = [
        "Never use git push --force",
        "don't ever git push --force here",
        "do not run git push --force",
    ];
    assert_eq!(
        mined(commit.into_iter().chain(force))
            .iter()
            .map(|one| &one["count"])
            .collect::<Vec<_>>(),
        [3, 3]
    );
}

#[test]
fn labelled_requests_are_grouped_to_the_stated_scores() {
    let Some(dir) = shared("data/requests") else {
        return;
    };
    for (file, least) in [("en.jsonl", 0.60), ("ko.jsonl", 0.88)] {
        let scratch = Scratch::new();
        let labelled = score::read(&dir.join(file));
        let found = candidates(
            &scratch,
            &log(&scratch, labelled.iter().map(|row| row.text.as_str())),
            &[],
        );
        let f1 = score::f1(&labelled, &found);
        assert!(f1 >= least, "{file}: {f1}");
    }
}

#[test]
fn real_histories_are_mined_to_the_stated_scores() {
    let Some(dir) = shared("data/histories") else {
        return;
    };
    let scores = HISTORIES.map(|history| {
        let scratch = Scratch::new();
        HistoryScore::of(&dir, history, &scratch.work, |args| {
            scratch.run(args).exits(0).json()
        })
    });
    let all = HistoryScore::pooled(&scores);
    println!("{all}");
    assert!(
        share(all.precision) >= 0.7 && share(all.recall) >= 0.62,
        "{all}"
    );
    assert!(
        share(all.with_steps) >= 2.0 / 3.0 && share(all.unfair_must_not) <= 0.2,
        "{all}"
    );
}
