//! `mine` on coding sessions: what the agent did decides the groups, their order and their drafts.

use serde_json::{Value, json};

use super::{candidates, mined};
use crate::logs::claude::{user, with};
use crate::logs::{codex, jsonl};
use crate::support::{Ran, Scratch, files_under};

/// A request, and the commands that the agent ran for it.
pub type Turn<'a> = (&'a str, &'a [&'a str]);

const OTHER_WORK: [&str; 8] = [
    "Why is login so slow?",
    "Draw a logo with a fox",
    "Translate the footer to Dutch",
    "Rename the billing column",
    "Explain the cache layer",
    "Upgrade the base image",
    "Profile the startup path",
    "Document the webhook retries",
];
const ANSWERING: &[&str] = &[
    "gh pr view 41 --json comments",
    "git commit -m 'Fix' && git push",
    "gh pr comment 41 --body ok",
];
const COMMENTS: [&str; 3] = [
    "Answer the PR comments",
    "Go through the new PR comments",
    "answer the open PR comments on my branch",
];

/// Claude Code sessions outside the workspace, a day apart, after some of unrelated work.
pub fn history(scratch: &Scratch, sessions: &[Vec<Turn>]) -> String {
    let other = OTHER_WORK.map(|text| vec![(text, &["make"][..])]);
    let dir = scratch.home.join("logs");
    for (day, turns) in (1..).zip(other.iter().chain(sessions)) {
        let records = (0..).zip(turns).flat_map(|(minute, (text, commands))| {
            let calls = commands.iter().map(
                |line| json!({"type": "tool_use", "name": "Bash", "input": {"command": line}}),
            );
            let session = format!("s{day}");
            [
                user(&session, minute, *text),
                with(
                    user(&session, minute, calls.collect::<Value>()),
                    "type",
                    "assistant",
                ),
            ]
            .map(|record| {
                with(
                    record,
                    "timestamp",
                    format!("2026-03-{day:02}T09:{minute:02}:00Z"),
                )
            })
        });
        scratch.write(dir.join(format!("{day}.jsonl")), jsonl(records));
    }
    dir.display().to_string()
}

pub fn openers<'a>(texts: &[&'a str], commands: &'a [&'a str]) -> Vec<Vec<Turn<'a>>> {
    texts.iter().map(|text| vec![(*text, commands)]).collect()
}

fn follow_ups<'a>(texts: &[&'a str], commands: &'a [&'a str]) -> Vec<Vec<Turn<'a>>> {
    texts
        .iter()
        .map(|text| vec![("hello", &[][..]), (*text, commands)])
        .collect()
}

fn field(found: &[Value], key: &str) -> Value {
    found.iter().map(|one| one[key].clone()).collect()
}

fn apply(scratch: &Scratch, logs: &str) -> Ran {
    scratch
        .run(&["mine", "--draft", "--apply", "--logs", logs])
        .exits(0)
}

#[test]
fn a_draft_has_the_observed_steps_in_order_and_says_when_to_use_it() {
    let scratch = Scratch::new();
    let logs = history(&scratch, &openers(&COMMENTS, ANSWERING));
    let found = candidates(&scratch, &logs, &[]);
    assert_eq!(
        found[0]["steps"],
        json!([
            "gh pr view --json",
            "git commit -m",
            "git push",
            "gh pr comment --body"
        ])
    );
    assert_eq!(
        (&found[0]["kind"], &found[0]["last_asked"]),
        (&json!("skill"), &json!("2026-03-11T09:00:00Z"))
    );
    apply(&scratch, &logs);
    let skill = scratch.read("skills/answer-pr-comments/SKILL.md");
    for part in [
        "Use when the user asks to answer the PR comments",
        "observed",
        "3. Run `git push` (seen for 3 of 3",
    ] {
        assert!(skill.contains(part), "{skill}");
    }
}

#[test]
fn no_secret_in_a_command_reaches_a_proposal() {
    let scratch = Scratch::new();
    let commands = [
        "mysql -u root -pswordfish",
        "DEPLOY_KEY=swordfish ./deploy.sh --token swordfish",
        "curl -u kim:swordfish -H 'Authorization: Basic swordfish' https://a.example",
    ];
    let logs = history(
        &scratch,
        &openers(&["Deploy the site to staging"; 3], &commands),
    );
    scratch.run(&["mine", "--draft", "--logs", &logs]).exits(0);
    scratch
        .run(&["add", "--from-session", "--logs", &logs])
        .exits(0);
    assert!(files_under(&scratch.work).is_empty());
    let stored = String::from_utf8_lossy(
        &files_under(&scratch.private)
            .into_values()
            .flatten()
            .collect::<Vec<_>>(),
    )
    .into_owned();
    assert!(
        stored.contains("./deploy.sh --token`") && stored.contains("--token [secret]"),
        "{stored}"
    );
    assert!(!stored.contains("swordfish"), "{stored}");
}

#[test]
fn a_word_that_predicts_an_action_joins_requests_that_are_spelt_apart() {
    let scratch = Scratch::new();
    let texts = [
        "ugh, conflicts with upstream everywhere",
        "github flags conflicts on my feature, sort them out",
        "before lunch we should deal with those conflicts",
        "conflicts appeared once Dana's refactor landed",
    ];
    assert_eq!(mined(texts), Vec::<Value>::new());
    let logs = history(
        &scratch,
        &openers(&texts, &["git fetch origin", "git rebase origin/main"]),
    );
    assert_eq!(
        field(&candidates(&scratch, &logs, &[]), "count"),
        json!([4])
    );
}

#[test]
fn a_shared_action_ranks_above_talk_and_above_a_command_said_aloud() {
    let scratch = Scratch::new();
    let sessions = [
        openers(&["commit and push"; 6], &["git commit", "git push"]),
        openers(&["limits are reset, pick up the thread"; 4], &[]),
        openers(&COMMENTS, &["gh pr view"]),
    ];
    assert_eq!(
        field(
            &candidates(&scratch, &history(&scratch, &sessions.concat()), &[]),
            "count"
        ),
        json!([3, 4, 6])
    );
}

#[test]
fn opposites_stay_apart() {
    for pair in [
        ["commit to master", "don't commit to master"],
        ["master에 커밋해줘", "master에 커밋하지 마"],
    ] {
        let found = mined(pair.repeat(3));
        assert_eq!(field(&found, "count"), json!([3, 3]), "{pair:?}");
        assert!(
            found.iter().any(|one| one["kind"] == "skill")
                && found.iter().any(|one| one["kind"] != "skill")
        );
    }
}

#[test]
fn a_short_follow_up_that_never_opens_a_session_is_offered_as_memory() {
    let scratch = Scratch::new();
    let logs = history(
        &scratch,
        &follow_ups(
            &[
                "update the changelog too",
                "also update the changelog",
                "and update the changelog",
            ],
            &[],
        ),
    );
    assert_eq!(
        field(&candidates(&scratch, &logs, &[]), "kind"),
        json!(["memory"])
    );
    apply(&scratch, &logs);
    assert!(
        scratch.read("CLAUDE.md").contains("update the changelog")
            && !scratch.work.join("skills").exists()
    );
}

#[test]
fn where_no_request_stands_alone_the_draft_says_so_and_has_no_case() {
    let scratch = Scratch::new();
    let texts = ["merged", "ok, that is merged", "merged it", "yes, merged"];
    apply(
        &scratch,
        &history(
            &scratch,
            &follow_ups(&texts, &["git checkout main", "git pull"]),
        ),
    );
    let cases = scratch.read("evals/handle-merged.yaml");
    assert!(
        cases.contains("No logged request stands alone") && cases.contains("should_trigger: []"),
        "{cases}"
    );
}

#[test]
fn the_must_not_has_none_of_the_keywords_and_none_of_the_steps() {
    let scratch = Scratch::new();
    let by_word = "Summarise what Dana wrote in her comments about naming";
    let by_step = "Respond to the commenters";
    let sessions = [
        openers(&COMMENTS, ANSWERING),
        openers(&[by_word], &[]),
        openers(&[by_step], ANSWERING),
    ];
    apply(&scratch, &history(&scratch, &sessions.concat()));
    let cases: Value =
        serde_yaml::from_str(&scratch.read("evals/answer-pr-comments.yaml")).unwrap();
    assert!(
        OTHER_WORK.contains(&cases["should_not_trigger"][0].as_str().unwrap()),
        "{cases}"
    );
}

#[test]
fn a_korean_task_is_named_in_english_words_or_by_its_steps() {
    for (text, name) in [
        ("테스트 돌려보고 실패하면 고쳐줘", "run-tests-failures"),
        ("말뭉치 색인 다듬어줘", "make-index"),
    ] {
        let scratch = Scratch::new();
        let logs = history(&scratch, &openers(&[text; 3], &["make index"]));
        assert_eq!(
            field(&candidates(&scratch, &logs, &[]), "name"),
            json!([name])
        );
    }
}

#[test]
fn what_a_program_wrote_makes_no_candidate() {
    let scratch = Scratch::new();
    let context = "# Context from my IDE setup:\n\n## Active file: docs/plan.md\n\n## Open tabs:\n- main.rs: src/main.rs\n";
    for (minute, own) in (0..).zip(&OTHER_WORK[..4]) {
        let session = format!("s{minute}");
        let written = [
            "Implement the following plan:\n\nShip the widget".to_owned(),
            "Stop hook feedback:\nthe linter found problems".to_owned(),
            "Operation stopped by hook: shadow branch conflict".to_owned(),
            "ok <ide_selection>The user selected some lines of the billing module</ide_selection>"
                .to_owned(),
            "<context ref=\"file:///a.md\">A long document about style</context>".to_owned(),
        ];
        scratch.write(
            format!("logs/{session}.jsonl"),
            jsonl(written.map(|text| user(&session, minute, text))),
        );
        for entrypoint in ["sdk-cli", "sdk-py"] {
            let scripted = user(
                &format!("{entrypoint}{minute}"),
                minute,
                format!("Grade the transcript for {entrypoint}"),
            );
            scratch.write(
                format!("logs/{entrypoint}{minute}.jsonl"),
                jsonl([with(scripted, "entrypoint", entrypoint)]),
            );
        }
        let typed = codex::typed(1, &format!("{context}\r\n## My request:\r\n{own}"));
        scratch.write(
            format!("logs/ide{minute}.jsonl"),
            jsonl([codex::header(&format!("ide{minute}")), typed]),
        );
        let mut header = codex::header(&format!("exec{minute}"));
        header["payload"]["source"] = "exec".into();
        scratch.write(
            format!("logs/exec{minute}.jsonl"),
            jsonl([header, codex::typed(1, "Summarise the nightly build")]),
        );
    }
    assert_eq!(candidates(&scratch, "logs", &[]), Vec::<Value>::new());
}

#[test]
fn an_edited_resend_counts_once() {
    let scratch = Scratch::new();
    let first = "Rotate the signing certificate";
    let edited = "Rotate the signing certificate on staging";
    scratch.write("logs/b.jsonl", jsonl([user("b", 9, first)]));
    let reply = with(user("a", 2, "On it."), "type", "assistant");
    let after = |record| with(record, "parentUuid", "p");
    for (records, found) in [
        (vec![user("a", 1, first), user("a", 3, edited)], 0),
        (
            vec![
                user("a", 1, first),
                reply.clone(),
                user("a", 2, "[Request interrupted by user]"),
                user("a", 3, first),
            ],
            0,
        ),
        (
            vec![
                after(user("a", 1, first)),
                reply.clone(),
                after(user("a", 3, edited)),
            ],
            0,
        ),
        (vec![user("a", 1, first), reply, user("a", 3, edited)], 1),
    ] {
        scratch.write("logs/a.jsonl", jsonl(records));
        assert_eq!(candidates(&scratch, "logs", &[]).len(), found);
    }
}

#[test]
fn the_list_shows_each_needs_home_last_day_and_an_example() {
    let scratch = Scratch::new();
    let ran = scratch
        .run(&[
            "mine",
            "--logs",
            &history(&scratch, &openers(&COMMENTS, ANSWERING)),
        ])
        .exits(0);
    ran.says("LAST ASKED answer-pr-comments skill 3 3 2026-03-11 \"Answer the PR comments\"");
}

#[test]
fn korean_that_only_sounds_like_a_ban_stays_in_its_group() {
    let found = mined(["빌드 시간 얼마인지 알려줘", "빌드 시간 얼마인지 말해줘"].repeat(3));
    assert_eq!(field(&found, "count"), json!([6]));
}

#[test]
fn where_the_requests_have_no_word_to_go_by_the_name_comes_from_the_steps() {
    let scratch = Scratch::new();
    let logs = history(&scratch, &openers(&["e.g. x, y or z"; 3], &["make index"]));
    assert_eq!(
        field(&candidates(&scratch, &logs, &[]), "name"),
        json!(["make-index"])
    );
}
