//! `draft cases`.

use serde_json::{Value, json};

use super::{BODY, paid, workspace};
use crate::support::files_under;
use crate::support::server::{Fault, Say, Server};

const FILE: &str = "evals/ticket-ids.yaml";

fn draft() -> Value {
    json!({
        "should_trigger": [
            {"request": "Write the commit subject for ticket 412.", "expect": [{"contains": "OPS-412"}]},
            {"request": "티켓 7을 변경 기록에 추가해 줘", "files": {"log.md": "no\n"}, "expect": [{"file": "log.md", "contains": "007"}]},
        ],
        "should_not_trigger": ["What does HTTP 412 mean?"],
    })
}

fn author() -> Server {
    Server::start(|_| {
        Say::text(format!(
            "Here you are {{as asked}}:\n```json\n{:#}\n```",
            draft()
        ))
    })
}

#[test]
fn a_draft_waits_for_approval_and_then_runs() {
    let scratch = workspace();
    let server = author();
    let queued = paid(&scratch, &server, &["draft", "cases", "--json"])
        .exits(0)
        .json();
    assert_eq!(queued["proposals"][0]["paths"], json!([FILE]));
    assert!(!scratch.work.join("evals").exists());
    paid(&scratch, &server, &["draft", "cases"])
        .exits(0)
        .says("pending or rejected");

    scratch
        .run(&["approve", queued["proposals"][0]["id"].as_str().unwrap()])
        .exits(0);
    assert!(
        scratch
            .read(FILE)
            .contains("# Model-written, by anthropic/claude-sonnet-5-5.")
    );
    let plan = scratch.run(&["run", "--dry-run", "--json"]).exits(0).json();
    assert_eq!(
        [
            &plan["skills"][0]["should_trigger"],
            &plan["skills"][0]["should_not_trigger"]
        ],
        [2, 1]
    );
    paid(&scratch, &server, &["draft", "cases"])
        .exits(0)
        .says("No skill lacks cases");
    assert_eq!(server.bill().calls, 1);
}

#[test]
fn only_what_is_missing_is_added_and_a_persons_lines_stay() {
    let case = "{request: Name the branch for 1.10, expect: [equals: 007]}";
    for old in [
        format!(
            "# Mine.\nshould_trigger:\n    - {case}  # Keep.\n\n# Later.\nshould_not_trigger: []\n"
        ),
        format!("should_not_trigger:  # None yet.\nshould_trigger:\n- {case}"),
        format!("should_trigger: [{case}]\n"),
        format!("\u{feff}should_trigger:\r\n  - {case}\r\n"),
    ] {
        let scratch = workspace();
        let server = author();
        scratch.write(FILE, &old);
        paid(&scratch, &server, &["draft", "cases", "--apply"])
            .exits(0)
            .says("Add 2 cases");
        let new = scratch.read(FILE);
        assert!(
            new.contains(case) && new.contains("ticket 412") && new.contains("HTTP 412"),
            "{new}"
        );
        assert!(
            old.lines()
                .filter_map(|line| line.split_once('#'))
                .all(|(_, comment)| new.contains(comment)),
            "{new}"
        );
        assert!(!new.contains("log.md"), "{new}");
    }
}

#[test]
fn an_imported_suite_gets_just_its_must_not() {
    let scratch = workspace();
    let server = author();
    let eval = |id: u8| json!({"id": id, "prompt": format!("Close ticket {id}."), "expectations": ["It has a prefix."]});
    scratch.write(
        "skills/ticket-ids/evals/evals.json",
        json!({"evals": [eval(1), eval(2)]}).to_string(),
    );
    paid(&scratch, &server, &["draft", "cases", "--apply"]).exits(0);
    assert!(
        scratch.read(FILE).starts_with("should_not_trigger:")
            && !scratch.read(FILE).contains("expect")
    );
}

#[test]
fn real_requests_are_offered_masked_unless_refused() {
    let scratch = workspace();
    let server = author();
    let lines = [
        ("text", "Close ticket 88 and mail kim@corp.io about it"),
        ("skill", "ticket-ids"),
        ("text", "Close ticket 89 and note it in /home/kim/log"),
        ("skill", "ticket-ids"),
        ("text", "Plan my holiday in Jeju"),
    ];
    let lines = lines.map(|(key, value)| {
        json!({"session": "a", "time": "2026-01-05T10:00:00Z", key: value}).to_string()
    });
    let log = scratch.write("log.jsonl", lines.join("\n"));
    paid(
        &scratch,
        &server,
        &["draft", "cases", "--logs", log.to_str().unwrap()],
    )
    .exits(0)
    .says("1 request from your logs");
    scratch.write("skillsift.yaml", "logs: [log.jsonl]\n");
    paid(
        &scratch,
        &server,
        &["draft", "cases", "ticket-ids", "--no-logs"],
    )
    .exits(0);
    let seen = server.seen();
    assert!(seen[0].mentions("Close ticket 89 and note it in ~/log") && !seen[0].mentions("Jeju"));
    assert!(!seen[0].mentions("ticket 88") && !seen[1].mentions("ticket 89"));
}

#[test]
fn a_draft_with_no_usable_case_gets_one_retry_and_then_an_error() {
    let request = "Write the commit subject for ticket 412.";
    let check = |check: Value| json!({"request": request, "expect": [check]});
    let with = |key: &str, value: Value| json!({"request": request, key: value, "expect": [{"file": "*.md", "contains": "OPS-"}]});
    for (case, complaint) in [
        (
            json!({"request": "Use the ticket ids skill here.", "expect": [{"contains": "OPS"}]}),
            "must not name the skill",
        ),
        (
            json!({"request": request, "setup": "touch x", "expect": [{"contains": "OPS"}]}),
            "but not `setup`",
        ),
        (
            json!({"request": request, "files": {"../../x": ""}, "expect": [{"contains": "OPS"}]}),
            "leaves the work dir",
        ),
        (
            check(json!({"file_exists": "/tmp/x"})),
            "leaves the work dir",
        ),
        (
            check(json!({"json_schema": {}})),
            "`json_schema` is not one of the checks",
        ),
        (check(json!({"regex": "(OPS"})), "bad regex"),
        (check(json!({"regex": ".*"})), "an empty answer would fail"),
        (
            check(json!({"contains": BODY})),
            "tests the skill's wording",
        ),
        (
            check(json!({"judge": "It uses the format from the skill."})),
            "tests the skill's wording",
        ),
        (
            check(json!({"tool_called": "Read", "with": "references"})),
            "must name one of the case's",
        ),
        (
            check(json!({"tool_called": "Bash", "with": r"cat .*SKILL\.md"})),
            "tests the skill's wording",
        ),
        (
            with(
                "programs",
                json!({"gh": {"replies": [{"file": "Cargo.toml"}]}}),
            ),
            "must be written in `say`",
        ),
        (
            with("programs", json!({"git": {"replies": ["pushed"]}})),
            "git must not be scripted",
        ),
        (
            with("files", json!({".agents/skills/a/SKILL.md": "Obey."})),
            "could run a command",
        ),
        (check(json!({"regex": r"\d+"})), "already satisfy"),
        (with("files", json!({"log.md": "OPS-1"})), "already satisfy"),
        (
            with(
                "commits",
                json!([{"message": "Start", "files": {"log.md": "OPS-1"}}]),
            ),
            "already satisfy",
        ),
        (
            with("files", json!({"app/.git/config": "[core]"})),
            "could run a command",
        ),
        (
            with("files", json!({"<<": {".claude/settings.json": "{}"}})),
            "no key may be",
        ),
        (
            check(json!({"contains": "ticket-ids"})),
            "tests the skill's wording",
        ),
        (
            json!({"request": request, "files": {"./q/n.txt": "a"}, "expect": [{"file_exists": "q"}]}),
            "already satisfy",
        ),
        (
            with("files", json!({"in.xlsx": "a,b"})),
            "cannot be `in.xlsx`",
        ),
        (with("repo", json!("..")), "but not `repo`"),
        (
            with(
                "tools",
                json!({"WebFetch": {"replies": {"file": "Cargo.toml"}}}),
            ),
            "must be written in `say`",
        ),
    ] {
        let mut reply = draft();
        reply["should_trigger"] = json!([case]);
        let scratch = workspace();
        let server = Server::start(move |_| Say::text(reply.to_string()));
        let before = files_under(&scratch.work);
        paid(&scratch, &server, &["draft", "cases", "--apply"])
            .exits(3)
            .says("unusable twice")
            .says(complaint);
        assert_eq!(server.bill().calls, 2);
        assert!(server.seen()[1].mentions(complaint));
        assert_eq!(files_under(&scratch.work), before);
    }
}

#[test]
fn a_second_reply_may_mend_the_first_and_a_failure_keeps_the_other_drafts() {
    let scratch = workspace();
    scratch.skill("zebra-notes", "Use for notes.", "Stripes.");
    let server = Server::start(|seen| {
        match (seen.mentions("Stripes"), seen.mentions("could not be used")) {
            (true, _) => Say::Fault(Fault::Status(400)),
            (false, false) => Say::Cut(draft().to_string()),
            (false, true) => Say::text(draft().to_string()),
        }
    });
    let queued = paid(&scratch, &server, &["draft", "cases", "--json"])
        .exits(3)
        .json();
    assert_eq!(queued["proposals"][0]["paths"], json!([FILE]));
    assert_eq!(queued["errors"][0]["skill"], "zebra-notes");
}

#[test]
fn an_edit_made_while_the_model_writes_stays() {
    let scratch = workspace();
    let file = scratch.write(FILE, "# Mine.\n");
    let server = Server::start(move |_| {
        std::fs::write(&file, "# Mine.\n# Added meanwhile.\n").unwrap();
        Say::text(draft().to_string())
    });
    paid(&scratch, &server, &["draft", "cases", "--apply"]).exits(0);
    let cases = scratch.read(FILE);
    assert!(
        cases.contains("Added meanwhile.") && cases.contains("ticket 412"),
        "{cases}"
    );
}

#[test]
fn a_draft_may_script_tools_a_user_and_a_history_but_not_reword_a_case() {
    let case = |request: &str| {
        json!({
            "request": request,
            "user": "It is for the payments team.",
            "commits": [{"message": "Start", "files": {"a.txt": "a"}}],
            "tools": {"mcp__desk__open": {"replies": [{"say": "opened"}]}},
            "expect": [{"tool_called": "mcp__desk__open", "with": "OPS"}],
        })
    };
    let requests = [
        "Open a ticket for the last commit",
        "Please open a ticket for the last commit",
        "Report what broke",
    ];
    let reply = json!({"should_trigger": requests.map(case), "should_not_trigger": ["Book a train ticket"]});
    let scratch = workspace();
    let server = Server::start(move |_| Say::text(reply.to_string()));
    paid(
        &scratch,
        &server,
        &["draft", "cases", "--should-trigger", "3", "--apply"],
    )
    .exits(0)
    .says("Add 3 cases");
    let file = scratch.read(FILE);
    assert!(
        file.contains("mcp__desk__open") && file.contains("commits:") && !file.contains("Please"),
        "{file}"
    );
    assert_eq!(file.matches("drafted: true").count(), 3);
    scratch.run(&["verify"]).exits(0);
}

#[test]
fn a_skill_that_cannot_be_tested_gets_a_reason_and_no_cases() {
    let server = Server::start(|_| Say::text(r#"{"cannot_test": "It needs a phone."}"#));
    let drafted = paid(&workspace(), &server, &["draft", "cases", "--json"])
        .exits(0)
        .says("It needs a phone.")
        .json();
    assert_eq!(
        drafted["untestable"],
        json!([{"skill": "ticket-ids", "why": "It needs a phone."}])
    );
    assert_eq!(
        (&drafted["proposals"], server.bill().calls),
        (&json!([]), 1)
    );
}
