//! Competing pairs, on a routing run's page and on the library's.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{MARKUP, browser, change_summary, page_of, runs, skill};
use crate::support::Scratch;

fn library() -> Scratch {
    let scratch = Scratch::new();
    for name in ["invoices", "pdf", "travel"] {
        scratch.skill(name, "Use when needed.", "Text.");
    }
    scratch
}

/// `pdf` takes the requests of `invoices`, whose files then had `hash`.
fn routing_run(scratch: &Scratch, results: &Path, hash: Option<&str>) -> PathBuf {
    let run = runs::write(results, 2, "router", &[]);
    change_summary(scratch, &run, |summary| {
        summary["run"] = json!("results/2026-12-02");
        summary["versions"] = json!("routing");
        summary["skills"] = json!([
            {"skill": "pdf", "reason": "routed", "trigger_rate": 1.0, "triggers": 5,
                "trigger_trials": 5, "cases_tried": 5},
            {"skill": "travel", "reason": "no-cases"},
            {"skill": "invoices", "reason": "routed", "trigger_rate": 0.4, "triggers": 2,
                "trigger_trials": 5, "cases_tried": 5, "taken_by": {"pdf": 3}, "skill_hash": hash},
        ]);
        summary["pairs"] = json!([{"skill": "invoices", "rival": "pdf", "taken": 3,
            "requests": 5, "request": MARKUP, "tune": "invoices"}]);
    });
    run
}

#[test]
fn both_pages_give_each_pair_with_a_request_and_a_command() {
    let Some(mut browser) = browser() else { return };
    let scratch = library();
    let results = scratch.work.join("results");
    let kept = [skill("invoices", "keep improves", [0, 5], 16)];
    runs::write(&results, 1, "lifter", &kept);
    routing_run(&scratch, &results, None);

    for args in [&[][..], &["2026-12-02"]] {
        browser.open(&page_of(&scratch, args));
        assert_eq!(
            browser.sees(".pairs p"),
            ["pdf took 3 of 5 requests meant for invoices"]
        );
        assert_eq!(browser.sees(".pairs blockquote"), [MARKUP]);
        assert_eq!(
            browser.sees(".pairs .command"),
            ["skillsift tune invoices --model router"]
        );
        assert!(!browser.scrolls_sideways_at(360));
        assert_eq!(browser.complaints(), [""; 0]);
    }
    assert_eq!(browser.sees("h1"), ["One pair competes on router"]);
    assert_eq!(
        browser.sees("#loads tbody b"),
        ["invoices", "pdf", "travel"]
    );
    assert_eq!(
        browser.sees("#loads tbody small"),
        ["Taken by pdf (3)", "Has no cases"]
    );

    browser.open(&page_of(&scratch, &[]));
    assert_eq!(browser.sees("#verdicts .row .badge"), ["keep"]);
    assert_eq!(browser.sees("#spent .figure"), ["$9.00"]);
}

#[test]
fn a_pair_is_not_offered_for_tuning_again_once_it_has_been_edited() {
    let scratch = library();
    routing_run(&scratch, &scratch.work.join("results"), Some("another"));
    let page = scratch.read(page_of(&scratch, &[]));
    assert!(page.contains("One of the two has been edited since"));
    assert!(!page.contains("skillsift tune invoices"));
}
