//! `trim`.

mod faults;
mod memory;
mod model;

use serde_json::{Value, json};

use crate::drafting::paid;
use crate::support::server::{Api, Say, Server};
use crate::support::{Ran, Scratch};
use crate::upkeep::plugins::install;

const SKILL: &str = "skills/coding/SKILL.md";
const HEADER: &str = "---\nname: coding\ndescription: Use for any change to code.\n---\n";
const WELCOME: &str = "Welcome to our guide!\n\n";
const KNOWN: &str = "- Name things well (RULE-known).\n";
const REST: &str = "\
- Close what you open (RULE-needed).
- Never guess (RULE-ignored).
- Mind leap seconds (RULE-rare).

Start each subject with OPS-, as [the wiki] says.

[the wiki]: https://wiki.test
";

fn whole() -> String {
    [HEADER, WELCOME, KNOWN, REST].concat()
}

fn workspace(text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(SKILL, text);
    scratch.write("evals/coding.yaml", cases());
    scratch
}

fn cases() -> String {
    let requests = ["Fix the login", "Tidy a test", "Bump our version"];
    let cases = requests.map(|it| json!({"request": it, "expect": [{"contains": "OPS-"}]}));
    json!({"should_trigger": cases}).to_string()
}

fn strong_model() -> Server {
    Server::start(|seen| model::reply(seen, &["RULE-known"]))
}

fn trim(scratch: &Scratch, server: &Server) -> Ran {
    paid(scratch, server, &["trim", "coding", "--json", "--apply"])
}

fn outcomes(result: &Value) -> Vec<&str> {
    let passages = result["passages"].as_array().unwrap().iter();
    passages.map(|it| it["outcome"].as_str().unwrap()).collect()
}

#[test]
fn only_what_the_trials_clear_is_cut_and_the_rest_of_the_file_survives() {
    let as_saved = |text: String| {
        let mostly_crlf = text.replace('\n', "\r\n").replace("says.\r", "says.");
        format!("\u{feff}{mostly_crlf}")
    };
    let scratch = workspace(&as_saved(whole()));
    let result = trim(&scratch, &strong_model()).exits(0).json();

    let expected = ["cut", "cut", "needed", "ignored", "untested", "own"];
    assert_eq!(outcomes(&result), expected);
    let passages = &result["passages"];
    assert!(passages[1]["chances"].as_u64() >= Some(8));
    assert!(passages[2]["broken_without"].as_u64() > Some(0));
    assert_eq!(passages[2]["broken_with"], 0);
    assert_eq!(passages[4]["chances"], 0);
    assert_eq!(result["chars_before"], whole().len());
    assert_eq!(result["chars_after"], HEADER.len() + REST.len());
    assert_eq!(scratch.read(SKILL), as_saved([HEADER, REST].concat()));

    let page = scratch.read(result["page"].as_str().unwrap());
    assert!(page.contains("<del>- Name things well (RULE-known).</del>"));
    assert!(page.contains(r##"href="#trial-1""##) && page.contains(r#"id="trial-1""#));
    assert!(page.contains("So it") && !page.contains("<b>is</b>"));
}

#[test]
fn it_changes_nothing_unasked_and_a_second_time_it_is_free() {
    let scratch = workspace(&whole());
    let server = strong_model();
    paid(&scratch, &server, &["trim", "coding", "--dry-run"]).says("Estimate");
    let mut unasked = scratch.command(&["trim", "coding"]);
    unasked.args(server.args(Api::Messages)).envs(server.env());
    Ran::of(&mut unasked).exits(2).says("--yes");
    assert_eq!(server.bill().calls, 0);

    let run = || {
        paid(&scratch, &server, &["trim", SKILL])
            .exits(0)
            .says("2 cut, 1 needed, 1 ignored, 1 untested, 1 own")
            .says("even when it has them: 9. Reword them")
            .says("Proposal 1 (pending)");
        server.bill().calls
    };
    let first = run();
    assert_eq!(run(), first);
    assert_eq!(scratch.read(SKILL), whole());
}

#[test]
fn two_passages_that_repeat_each_other_are_not_both_cut() {
    let text = format!("{HEADER}Use OPS-.\n\nTest it (RULE-twice).\n\nDo test (RULE-twice).\n");
    let scratch = workspace(&text);
    let result = trim(&scratch, &strong_model()).exits(0).json();
    assert_eq!(outcomes(&result), ["own", "needed", "needed"]);
    assert_eq!(result["proposals"], json!([]));
}

#[test]
fn a_house_rule_that_was_taken_for_filler_is_saved_by_the_confirmation() {
    let text = format!("{HEADER}Welcome! Start each subject with OPS-.\n\n{KNOWN}");
    let scratch = workspace(&text);
    let result = trim(&scratch, &strong_model()).exits(0).json();
    assert_eq!(result["confirmation"]["verdict"], "worse");
    assert_eq!(outcomes(&result), ["untested", "untested"]);
    assert_eq!(scratch.read(SKILL), text);
}

#[test]
fn a_passage_that_leads_to_another_file_is_never_a_candidate() {
    let links = "Welcome to [our tables](tables.md).\n\nWelcome, and run `check.sh`.\n";
    let scratch = workspace(&format!("{HEADER}{links}"));
    scratch.write("skills/coding/check.sh", "true\n");
    let server = strong_model();
    assert_eq!(
        outcomes(&trim(&scratch, &server).exits(0).json()),
        ["own", "own"]
    );
    assert_eq!(server.bill().calls, 1);
}

#[test]
fn a_comment_and_a_rule_that_needs_a_tool_which_the_trials_lack_are_no_candidates() {
    let header = HEADER.replace("name:", "allowed-tools: mcp__jira__create\nname:");
    let body = "<!-- Welcome -->\n\nFile it with mcp__jira__create (RULE-ignored).\n";
    let scratch = workspace(&format!("{header}{body}"));
    let ran = trim(&scratch, &strong_model()).exits(0);
    let result = ran.says("tools that its trials lack").json();
    assert_eq!(outcomes(&result), ["own", "own"]);
}

#[test]
fn a_file_that_is_no_skill_and_no_memory_doc_is_refused_as_such() {
    let scratch = workspace(&whole());
    scratch.write("docs/rules.md", KNOWN);
    let ran = paid(&scratch, &strong_model(), &["trim", "docs/rules.md"]);
    ran.exits(2).says("this is no memory doc, and no skill");
}

#[test]
fn a_later_model_gets_back_what_it_needs_where_it_stood() {
    let scratch = Scratch::new();
    scratch.write(SKILL, whole());
    trim(&scratch, &strong_model()).exits(0);
    let edited = |text: String| text.replace("Start each", "Begin each") + "\nBe brief.\n";
    scratch.write(SKILL, edited(scratch.read(SKILL)));

    let weaker = Server::start(|seen| model::reply(seen, &[]));
    let result = trim(&scratch, &weaker).exits(0).json();
    assert_eq!(scratch.read(SKILL), edited([HEADER, KNOWN, REST].concat()));
    let back = result["passages"].as_array().unwrap().last().unwrap();
    assert!(
        back["was_cut"] == true && back["outcome"] == "needed",
        "{back}"
    );
    assert!(
        !weaker.seen().iter().any(model::is_draft),
        "the cases were kept"
    );
}

#[test]
fn a_cut_that_was_undone_is_not_offered_back() {
    let scratch = workspace(&whole());
    trim(&scratch, &strong_model()).exits(0);
    scratch.run(&["undo", "1"]).exits(0);
    let by_hand = [HEADER, REST].concat();
    scratch.write(SKILL, &by_hand);
    trim(&scratch, &Server::start(|seen| model::reply(seen, &[]))).exits(0);
    assert_eq!(scratch.read(SKILL), by_hand);
}

#[test]
fn a_plugins_skill_gets_the_report_and_no_proposal() {
    let scratch = Scratch::new();
    let [plugin] = install(&scratch, ["kit"]);
    let file = scratch.write(plugin.join(SKILL), whole());

    paid(
        &scratch,
        &strong_model(),
        &["trim", "kit:coding", "--apply"],
    )
    .exits(0)
    .says("2 cut")
    .says("so nothing is proposed");
    assert_eq!(scratch.read(file), whole());
}

#[test]
fn a_run_points_to_trim_for_a_kept_skill_only_if_it_is_long() {
    let server = Server::start(|seen| {
        if seen.tools.iter().any(|tool| tool == "Skill")
            && seen.mentions("- coding")
            && !seen.called("Skill")
        {
            return Say::load("coding");
        }
        Say::text(model::answer(seen, &[]))
    });
    for (repeats, is_pointed_to) in [(1, false), (200, true)] {
        let scratch = workspace(&[HEADER, &KNOWN.repeat(repeats), REST].concat());
        let ran = paid(&scratch, &server, &["run"]).exits(0).says("keep");
        assert_eq!(
            ran.stdout.contains("skillsift trim coding"),
            is_pointed_to,
            "{}",
            ran.stdout
        );
    }
}
