//! Whatever goes wrong in a trim, the file stays as it was.

use serde_json::json;

use super::{HEADER, KNOWN, SKILL, model, outcomes, paid, strong_model, trim, whole, workspace};
use crate::support::server::{Say, Server};

#[test]
fn an_outline_that_does_not_fit_the_file_is_refused_before_any_trial() {
    let text = format!("{HEADER}One.\n\n```\ntwo\n\nthree\n```\n\nFour.\n");
    let filler = |ranges: &[[usize; 2]]| {
        let passage = |[from, to]: &[usize; 2]| json!({"from": from, "to": to, "label": "filler"});
        json!({"passages": Vec::from_iter(ranges.iter().map(passage))}).to_string()
    };
    for (reply, message) in [
        (filler(&[[5, 11], [7, 13]]), "lines 5-11 and 7-13 overlap"),
        (filler(&[[5, 8]]), "split the block on lines 7-11"),
        (filler(&[[13, 14]]), "outside the file"),
        (filler(&[[0, 5]]), "outside the file"),
        (filler(&[[13, 5]]), "end before they start"),
        (
            filler(&[[5, 5]]).replace("filler", "general"),
            "no criteria",
        ),
        (filler(&[]), "no passage"),
        ("I would cut most of it.".to_owned(), "no JSON"),
    ] {
        let scratch = workspace(&text);
        let server = Server::start(move |_| Say::text(&reply));
        trim(&scratch, &server).exits(3).says(message);
        assert_eq!(scratch.read(SKILL), text);
        assert_eq!(server.bill().calls, 2);
    }
}

#[test]
fn the_frontmatter_stays_whatever_it_is_labelled() {
    let scratch = workspace(&whole());
    let reply = json!({"passages": [{"from": 1, "to": 5, "label": "filler"}]});
    let server = Server::start(move |_| Say::text(reply.to_string()));
    assert_eq!(outcomes(&trim(&scratch, &server).exits(0).json()), ["own"]);
    assert_eq!(scratch.read(SKILL), whole());
}

#[test]
fn an_edit_made_meanwhile_is_not_taken_back() {
    let scratch = workspace(&whole());
    let file = scratch.work.join(SKILL);
    let edited = whole() + "\nNew.\n";
    let saved = edited.clone();
    let server = Server::start(move |seen| {
        if model::is_outline(seen) {
            std::fs::write(&file, &saved).unwrap();
        }
        model::reply(seen, &["RULE-known"])
    });
    trim(&scratch, &server)
        .exits(2)
        .says("edited while it was being trimmed");
    assert_eq!(scratch.read(SKILL), edited);
}

#[test]
fn a_budget_that_runs_out_leaves_the_file_and_the_next_command_goes_on() {
    let scratch = workspace(&whole());
    let server = strong_model();
    let tight = [
        "trim",
        "coding",
        "--apply",
        "--max-tokens",
        "1000",
        "--budget",
        "0.08",
    ];
    paid(&scratch, &server, &tight)
        .exits(3)
        .says("budget")
        .says("The file is as it was");
    assert_eq!(scratch.read(SKILL), whole());

    paid(&scratch, &server, &tight[..5]).exits(0).says("2 cut");
    assert_eq!(
        server
            .seen()
            .iter()
            .filter(|it| model::is_outline(it))
            .count(),
        1
    );
}

#[test]
fn a_judge_that_cannot_be_read_gives_no_chance() {
    let text = format!("{HEADER}Use OPS-.\n\n{KNOWN}");
    let judge_fails_on = |words: &'static str| {
        Server::start(move |seen| {
            if model::is_judge(seen) && seen.mentions(words) {
                return Say::text("Looks fine to me.");
            }
            if model::is_draft(seen) {
                return Say::text(r#"{"cannot_test": "It needs a screen."}"#);
            }
            model::reply(seen, &["RULE-known"])
        })
    };
    let scratch = workspace(&text);
    trim(&scratch, &judge_fails_on("RULE"))
        .exits(3)
        .says("3 of 3 trials failed");

    let ran = trim(&scratch, &judge_fails_on("Fix the login")).exits(3);
    let result = ran.says("1 trial failed").json();
    assert_eq!(outcomes(&result), ["own", "untested"]);
    assert_eq!(result["passages"][1]["chances"], 2);
    assert_eq!(result["passages"][1]["broken_without"], 0);
    assert_eq!(scratch.read(SKILL), text);
}
