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
fn assertions_about_the_skill_itself_are_not_scored() {
    let assertions = [
        "Reads the skill's reference file",
        "Reads the relevant reference file before answering",
        "The agent consults references/tone.md first",
        "Follows the format in SKILL.md",
        "Loads the house-style reference",
        "Runs collect.py rather than writing its own code",
        "Uses the bundled script",
        "The skill used the collect script",
        "Checks for team-voice.md",
        "The skill is triggered",
        "The notes skill was invoked",
        "Invokes the notes skill",
        "Should trigger on casual phrasing",
        "Uses a template from the skill",
        "Uses the tone that the skill recommends",
        "Applies the Launch Page guidance",
        "May mention the next release",
        "Creates the page with Wiki:create-page",
        "스킬이 트리거된다",
        "스킬의 참조 파일을 읽는다",
        "답하기 전에 house-style.md를 읽는다",
        "스킬에 정의된 형식을 따른다",
        "레퍼런스 문서를 먼저 확인한다",
    ];
    assert_eq!(
        unscored("Write the release notes.", &assertions),
        assertions
    );
}

#[test]
fn a_request_about_skills_leaves_unscored_only_what_points_to_this_one() {
    let ours = [
        "Follows the instructions in the skill",
        "The agent announces that it is using the skill",
    ];
    let all = [
        &ours[..],
        &[
            "Lists Python as a required skill for the role",
            "Adds the intent to the skill",
        ],
    ]
    .concat();
    assert_eq!(
        unscored("Find the port of the Alexa skill server.", &all),
        ours
    );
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
fn where_skills_are_the_subject_the_word_is_part_of_the_task() {
    let assertions = [
        "Names the strongest skill first",
        "The SKILL.md has a description",
        "The skill is loaded",
    ];
    assert_eq!(
        unscored("Write a skill that lists my skills.", &assertions),
        ["The skill is loaded"]
    );
}

#[test]
fn turning_work_down_for_another_skill_is_no_win() {
    let assertions = [
        "Defers to the emails skill",
        "Does not attempt to write the sequence",
        "Is polite",
    ];
    assert_eq!(
        unscored("Write a drip campaign.", &assertions),
        assertions[..2]
    );
}

#[test]
fn a_skill_that_wins_only_its_own_process_is_not_kept() {
    let scratch = with_skill();
    let case = |prompt| json!({"prompt": prompt, "assertions": ["Reads the skill's reference file", {"type": "contains", "value": "v1"}]});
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
            .any(|seen| seen.mentions("reference file"))
    );
    assert!(
        scratch
            .read(format!("{}/trials.jsonl", summary["run"].as_str().unwrap()))
            .contains("Reads the skill's reference file")
    );
}

#[test]
fn naming_or_following_the_skill_is_not_scored_whatever_the_request_says() {
    let assertions = [
        "Identifies notes as the right skill",
        "Mentions the notes skill",
        "Names the skill it used",
        "Follows the skill's instructions",
        "Formats dates as described in the skill",
        "Selects the correct skill",
    ];
    for request in [
        "Pick the skill that fits, and write it up.",
        "Write a skill that lists my skills.",
    ] {
        assert_eq!(unscored(request, &assertions), assertions);
    }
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
    let scratch = with_skill();
    scratch.write(
        EVALS,
        r#"[{"prompt": "A", "assertions": ["Creates the page with Wiki:create-page"]}]"#,
    );
    scratch.write(
        "evals/notes.yaml",
        "tools: {mcp__wiki__create_page: {replies: [Created.]}}",
    );
    assert_eq!(row(&scratch, "notes")["checks"], 1);
}
