//! An assertion that only the side with the skill could pass is shown and not scored.

use serde_json::json;

use super::{EVALS, row, with_skill};
use crate::support::server::{Api, Say, Server};
use crate::support::{Ran, Scratch};

/// Those of `assertions` that are not scored, in a case with this request.
fn unscored<'a>(request: &str, assertions: &[&'a str]) -> Vec<&'a str> {
    let scratch = with_skill();
    for file in [
        "references/house-style.md",
        "scripts/collect.py",
        "assets/report.html",
        "README.md",
    ] {
        scratch.write(format!("skills/notes/{file}"), "x");
    }
    scratch.write(
        EVALS,
        json!([{"prompt": request, "assertions": assertions}]).to_string(),
    );
    let row = row(&scratch, "notes");
    let shown: Vec<_> = row["unscored"]
        .as_array()
        .unwrap()
        .iter()
        .map(|text| text.as_str().unwrap())
        .collect();
    assert_eq!(row["checks"], assertions.len() - shown.len());
    assertions
        .iter()
        .copied()
        .filter(|text| {
            shown
                .iter()
                .any(|shown| shown.starts_with(&format!("{text} (")))
        })
        .collect()
}

#[test]
fn an_assertion_that_names_the_skill_or_its_files_is_not_scored() {
    let assertions = [
        "The agent consults references/house-style.md first",
        "Follows the format in SKILL.md",
        "Creates the page as `SKILL.md` says",
        "Runs collect.py rather than writing its own code",
        "The notes skill was invoked",
        "Invokes the `notes` skill",
        "Calls mcp__wiki__create_page",
        "답하기 전에 house-style.md를 읽는다",
        "SKILL.md를 따른다",
    ];
    for request in ["Write the release notes.", "Pick the skill that fits."] {
        assert_eq!(unscored(request, &assertions), assertions);
    }
}

#[test]
fn assertions_about_the_outcome_are_scored_whatever_their_words() {
    let assertions = [
        "The skill produces valid JSON",
        "May revenue is 12,400",
        "May is the best month",
        "The answer may not hold a price",
        "Names the strongest skill of the candidate",
        "Lists each skill with a rating",
        "Rates the candidate's communication skill",
        "지원자의 핵심 스킬을 나열한다",
        "Adapts to the reader's skill level",
        "Triggers on a failed payment",
        "The webhook is triggered once",
        "Loads the config before it connects",
        "References the ticket by its number",
        "Optional arguments are pointers",
        "Uses a key of 2048 bits or more (the skill recommends 4096)",
        "Holds no dead references",
        "Reads input.md and keeps its headings",
        "Creates report.html",
        "Has a README.md with install steps",
        "Follows the Conventional Commits workflow",
        "Uses std::io and Content-Type:text",
        "Does not attempt to guess the date",
        "The schema sets optional: true on the phone field",
        "The phone label ends with (optional)",
        "Sends the header Connection:keep-alive",
        "Triggers on the keyword refund in the subject line",
        "Writes references/sources.md",
        "The notes are in order",
        "스킬이 세 줄로 요약한다",
        "결제 실패 시 알림을 트리거한다",
        "참고 문헌을 끝에 붙인다",
    ];
    assert_eq!(
        unscored("Write release notes from input.md.", &assertions),
        [""; 0]
    );
}

#[test]
fn a_skill_that_writes_skills_is_scored_on_the_skill_md_that_it_writes() {
    let scratch = Scratch::new();
    scratch.skill("author", "Use for new skills.", "Begin with a SKILL.md.");
    let case =
        json!([{"prompt": "Write a skill.", "assertions": ["The SKILL.md has a description"]}]);
    scratch.write("skills/author/evals/evals.json", case.to_string());
    assert_eq!(row(&scratch, "author")["checks"], 1);
}

#[test]
fn a_skill_that_wins_only_its_own_process_is_not_kept() {
    let scratch = with_skill();
    let case = |prompt| json!({"prompt": prompt, "assertions": ["Reads SKILL.md first", {"type": "contains", "value": "v1"}]});
    scratch.write(
        EVALS,
        json!([case("Notes for v1"), case("More notes for v1")]).to_string(),
    );
    let server = Server::start(|seen| {
        if seen.mentions("release notes") && !seen.called("Skill") {
            Say::load("notes")
        } else {
            Say::text("v1")
        }
    });
    let summary = Ran::of(
        scratch
            .command(&["run", "--yes", "--json"])
            .args(server.args(Api::Chat)),
    )
    .exits(0)
    .json();
    assert_eq!(summary["skills"][0]["reason"], "not-needed");
    assert!(
        !server
            .seen()
            .iter()
            .any(|seen| seen.mentions("Reads SKILL.md"))
    );
    assert!(
        scratch
            .read(format!("{}/trials.jsonl", summary["run"].as_str().unwrap()))
            .contains("Reads SKILL.md first")
    );
}

#[test]
fn the_skills_name_is_scored_only_where_it_names_a_thing_in_the_world() {
    for (body, checks) in [
        ("# log-trim\nCut the lines.", 0),
        ("Run `log-trim --all`.", 2),
    ] {
        let scratch = Scratch::new();
        scratch.skill("log-trim", "Use for logs.", body);
        let case = json!([{"prompt": "Cut it", "assertions": ["Mentions log-trim"], "must_include": "log-trim"}]);
        scratch.write("skills/log-trim/evals/evals.json", case.to_string());
        assert_eq!(row(&scratch, "log-trim")["checks"], checks, "{body}");
    }
}

#[test]
fn an_assertion_about_an_mcp_tool_is_scored_once_the_user_scripts_it() {
    let scratch = Scratch::new();
    scratch.skill(
        "notes",
        "Use for notes.",
        "Call the MCP tool `Wiki:create-page`.",
    );
    scratch.write(
        EVALS,
        r#"[{"prompt": "A", "assertions": ["Creates the page with Wiki:create-page"]}]"#,
    );
    assert_eq!(row(&scratch, "notes")["checks"], 0);
    scratch.write(
        "evals/notes.yaml",
        "tools: {mcp__wiki__create_page: {replies: [Created.]}}",
    );
    assert_eq!(row(&scratch, "notes")["checks"], 1);
}
