//! `skillsift report`: the page of a run, its Markdown, and the page of a library.

mod actions;
mod browser;
mod library;
mod models;
mod pairs;
mod plot;
mod runs;
mod user;

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::support::{Scratch, skip};
use browser::Browser;
use runs::Skill;

/// Would run, load, format or break out of something if it were ever read as more than text.
const MARKUP: &str = "=1+1 </noscript></script></pre>\"'><img src=x.png><script>console.log(1)</script> | `a` [b](c) **d** &lt; {{e}}";

fn browser() -> Option<Browser> {
    let browser = Browser::start();
    if browser.is_none() {
        skip("it needs Chromium, on Unix");
    }
    browser
}

/// `passes` are of five tries, without the skill and with it.
fn skill<'a>(name: &'a str, verdict: &'a str, passes: [usize; 2], chars: usize) -> Skill<'a> {
    Skill {
        name,
        verdict,
        passes,
        chars,
        text: "Fix the login redirect.",
    }
}

/// Two runs, of which the later is returned.
fn two_models(scratch: &Scratch) -> PathBuf {
    let results = scratch.work.join("results");
    let earlier = [
        skill("ticket-ids", "keep improves", [0, 5], 142),
        skill("basic-math", "keep improves", [2, 5], 90),
    ];
    runs::write(&results, 1, "old-model", &earlier);
    let later = [
        skill("basic-math", "remove not-needed", [5, 5], 90),
        skill("any-writing", "remove misfires", [1, 5], 1200),
        skill("ticket-ids", "keep improves", [0, 5], 142),
        skill("맞춤법", "remove no-gain", [3, 2], 310),
        skill("caseless", "unmeasured no-cases", [0, 0], 75),
    ];
    runs::write(&results, 2, "new-model", &later)
}

fn run_of_markup(scratch: &Scratch) -> PathBuf {
    let skills = ["remove misfires", "unmeasured invalid"].map(|verdict| Skill {
        name: MARKUP,
        verdict,
        passes: [1, 4],
        chars: 9,
        text: MARKUP,
    });
    runs::write(&scratch.work.join("marked"), 3, MARKUP, &skills)
}

fn change_summary(scratch: &Scratch, run: &Path, change: impl FnOnce(&mut serde_json::Value)) {
    let file = run.join("summary.json");
    let mut summary = serde_json::from_str(&scratch.read(&file)).unwrap();
    change(&mut summary);
    scratch.write(file, summary.to_string());
}

fn page_of(scratch: &Scratch, args: &[&str]) -> PathBuf {
    let written = scratch
        .run(&[&["report", "--json"], args].concat())
        .exits(0)
        .json();
    scratch.work.join(written["path"].as_str().unwrap())
}

#[test]
fn a_runs_page_sorts_filters_and_opens_skills_by_mouse_and_keyboard() {
    let Some(mut browser) = browser() else { return };
    let scratch = Scratch::new();
    two_models(&scratch);
    browser.open(&page_of(&scratch, &["2026-12-02"]));
    assert_eq!(
        browser.sees("h1"),
        ["1 of 3 skills with a sure verdict earns its place on new-model"]
    );
    assert_eq!(
        browser.sees(".opener"),
        [
            "ticket-ids",
            "basic-math",
            "any-writing",
            "맞춤법",
            "caseless"
        ]
    );
    assert_eq!(
        browser.sees(".row .badge"),
        ["keep", "remove", "remove", "remove?", "unmeasured"]
    );
    assert_eq!(browser.sees("#since .shift"), ["keep → remove"]);
    assert_eq!(browser.sees("#spent dd b"), ["$4.50"]);

    browser.tab_to("[data-sort=lift] button");
    browser.press("Enter");
    browser.press("Enter");
    assert_eq!(
        browser.sees(".opener"),
        [
            "맞춤법",
            "basic-math",
            "any-writing",
            "ticket-ids",
            "caseless"
        ]
    );
    browser.click("[data-sort=chars] button");
    assert_eq!(
        browser.sees(".opener"),
        [
            "any-writing",
            "맞춤법",
            "ticket-ids",
            "basic-math",
            "caseless"
        ]
    );

    assert_eq!(browser.sees(".case"), [""; 0]);
    browser.tab_to(".opener");
    browser.press("Enter");
    let answers = [
        "baseline answer: Fix the login redirect.",
        "profile answer: Fix the login redirect.",
    ];
    assert_eq!(browser.sees(".try > pre"), [answers, answers].concat());
    assert_eq!(browser.sees(".checks span")[..2], ["1/5", "5/5"]);
    assert_eq!(
        browser.sees(".try li small")[0],
        "The judge read: Fix the login redirect."
    );
    assert_eq!(browser.sees(".case > .try > summary .fail"), ["misfire"; 3]);
    browser.click(".case > .try > summary");
    assert_eq!(
        browser.sees(".try .none"),
        ["The skill loaded, which it must not. The trial stopped there."]
    );

    browser.click("[data-show=remove]");
    assert_eq!(
        browser.sees(".opener"),
        ["any-writing", "맞춤법", "basic-math"]
    );
    browser.click("input");
    browser.type_text("맞춤");
    assert_eq!(browser.sees(".opener"), ["맞춤법"]);
    browser.click(".dot.wide.keep");
    assert_eq!(
        browser.sees(".opener[aria-expanded=true]"),
        ["any-writing", "ticket-ids"]
    );
    assert!(!browser.scrolls_sideways_at(1000) && !browser.scrolls_sideways_at(360));
    assert_eq!(browser.complaints(), [""; 0]);

    browser.open(&page_of(
        &scratch,
        &[run_of_markup(&scratch).to_str().unwrap()],
    ));
    browser.click(".opener");
    assert_eq!(browser.sees(".opener"), [MARKUP; 2]);
    assert_eq!(
        browser.sees(".try > pre")[0],
        format!("baseline answer: {MARKUP}")
    );
    assert_eq!(
        browser.eval("[document.scripts.length, document.images.length]"),
        serde_json::json!([1, 0])
    );
    assert_eq!(browser.complaints(), [""; 0]);

    browser.call(
        "Emulation.setScriptExecutionDisabled",
        serde_json::json!({"value": true}),
    );
    browser.load(&page_of(&scratch, &["2026-12-02"]));
    assert_eq!(browser.sees(".case").len(), 4 * 3);

    // The silence above means something only if a request would have been noticed.
    browser.load(&scratch.write("asks.html", "<img src=absent.png>"));
    assert_ne!(browser.complaints(), [""; 0]);
}

#[test]
fn markdown_gives_the_verdicts_the_next_steps_and_the_change() {
    let scratch = Scratch::new();
    two_models(&scratch);
    insta::assert_snapshot!(
        scratch
            .run(&["report", "--format", "markdown"])
            .exits(0)
            .stdout
    );
}

#[test]
fn markup_stays_text_in_the_markdown() {
    let scratch = Scratch::new();
    let run = run_of_markup(&scratch);
    let markdown = scratch
        .run(&["report", run.to_str().unwrap(), "--format", "markdown"])
        .exits(0)
        .stdout;
    let mut text = String::new();
    let mut cells = 0;
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_MATH) {
        match event {
            Event::Text(words) => text += &words,
            Event::Start(Tag::TableCell) => cells += 1,
            Event::Html(_)
            | Event::InlineHtml(_)
            | Event::InlineMath(_)
            | Event::Start(Tag::Link { .. }) => {
                panic!("{event:?} in\n{markdown}")
            }
            _ => {}
        }
    }
    assert_eq!(cells, 3 * 9);
    // The heading, each skill's row and next step, and the name and the fault of the invalid one.
    assert_eq!(text.matches(MARKUP).count(), 7, "{markdown}");
}

#[test]
fn an_error_is_shown_and_never_counted_as_a_clean_try() {
    let scratch = Scratch::new();
    let run = two_models(&scratch);
    let failed = serde_json::json!({"skill": "ticket-ids", "kind": "should_not_trigger", "case": 1, "side": "profile",
        "request": "Hello", "try": 0, "reused": false, "outcome": {"status": "failed", "error": "HTTP 529 \u{202e}"}});
    scratch.write(run.join("trials.jsonl"), failed.to_string());
    let page = scratch.read(page_of(
        &scratch,
        &["2026-12-02", "--out", "new/folder/page.html"],
    ));
    assert!(
        page.contains("HTTP 529 \\u{202e}")
            && page.contains(">not measured<")
            && !page.contains("stayed out")
    );
}

#[test]
fn what_cannot_be_reported_is_named() {
    let scratch = Scratch::new();
    scratch
        .run(&["report", "--format", "markdown"])
        .exits(2)
        .says("there is no finished run");
    let run = two_models(&scratch);
    scratch
        .run(&["report", "nowhere"])
        .exits(2)
        .says("not a finished run");
    scratch
        .run(&["report", "2026-12-02", "--out", "results"])
        .exits(2)
        .says("not a regular file");
    scratch.write("CLAUDE.md", "## Mine\n");
    scratch
        .run(&["report", "2026-12-02", "--out", "CLAUDE.md"])
        .exits(2)
        .says("not an earlier report");
    assert_eq!(scratch.read("CLAUDE.md"), "## Mine\n");
    for format in ["html", "markdown", "html"] {
        scratch
            .run(&["report", "2026-12-02", "--out", "again", "--format", format])
            .exits(0);
    }
    scratch.write(run.join("summary.json"), r#"{"format": 2}"#);
    scratch
        .run(&["report", "2026-12-02"])
        .exits(2)
        .says("format 2");
    assert!(!run.join("report.html").exists());
}
