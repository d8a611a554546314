//! The decision at the top of the library's page, from the runs of several models.

use serde_json::{Value, json};

use super::{browser, change_summary, page_of, runs, skill};
use crate::support::Scratch;
use crate::upkeep::household::Household;

/// Two models with verdicts and one that was down, a plugin, and a month of logs.
fn team() -> Household {
    let home = Household::empty();
    let scratch = &home.scratch;
    for name in ["needless", "split", "doubtful", "early", "flaky", "untried"] {
        // Its line in Claude Code's list is 400 bytes, or 100 tokens.
        let description = "d".repeat(400 - "- : \n".len() - name.len());
        home.own_skill(name, &description, 100);
    }
    let [kit] = home.plugins(["kit"], 100);
    for name in ["good", "idle"] {
        let description = "d".repeat(400 - "- kit:: \n".len() - name.len());
        home.skill_in(kit.join("skills"), name, &description, 100);
    }
    home.quiet_days(30);

    let results = scratch.work.join("results");
    let on_small = [
        skill("needless", "remove not-needed", [5, 5], 400),
        skill("split", "keep improves", [0, 5], 400),
        skill("early", "keep improves", [1, 5], 400),
        skill("flaky", "keep improves", [1, 5], 400),
    ];
    runs::write(&results, 1, "small", &on_small);
    let on_large = [
        skill("needless", "remove not-needed", [5, 5], 400),
        skill("split", "remove not-needed", [5, 5], 400),
        skill("doubtful", "remove no-gain", [3, 3], 400),
        skill("flaky", "unmeasured errors", [0, 0], 400),
        skill("kit:good", "keep improves", [0, 5], 400),
        skill("kit:idle", "remove not-needed", [5, 5], 400),
    ];
    runs::write(&results, 2, "large", &on_large);
    let on_down = [skill("needless", "unmeasured errors", [0, 0], 400)];
    let down = runs::write(&results, 3, "down", &on_down);
    change_summary(scratch, &down, |summary| {
        summary["stopped"] = json!("HTTP 529");
        summary["spent"]["cost_usd"] = Value::Null;
    });
    home
}

#[test]
fn a_page_of_several_models_plugins_and_errors_opens_with_the_decision() {
    let Some(mut browser) = browser() else { return };
    let home = team();
    browser.open(&page_of(&home.scratch, &["--scope", "all"]));

    assert!(browser.sees("h1")[0].starts_with("2 of 8 skills can go"));
    assert_eq!(
        browser.sees(".held"),
        [
            "Of 4 remove verdicts, 2 can be acted on now. The rest: 1 in a plugin that stays on, 1 unsure."
        ]
    );
    // Each of 300 calls carries eight lines of 100 tokens, and then six.
    assert!(browser.sees("#saving p")[1].starts_with("240,000 → 180,000 tokens"));
    assert_eq!(
        browser.sees(".figure"),
        ["$0.0941 → $0.0706 a month", "at least $9.00"]
    );
    assert_eq!(browser.sees("#spent li b"), ["unknown", "$4.50", "$4.50"]);
    let notices = browser.sees(".notice");
    assert!(notices[0].ends_with("down, last run on 3 December 2026: HTTP 529"));
    assert!(notices[1].starts_with("Still needed elsewhere: split on small."));

    assert_eq!(browser.sees("#models thead b"), ["large", "small"]);
    let mut cells_of = |skill: &str| {
        browser.sees(&format!(
            "#models [data-name='{skill}'] :is(.decision, .badge, .none)"
        ))
    };
    assert_eq!(cells_of("needless"), ["goes", "remove", "remove"]);
    assert_eq!(cells_of("early"), ["stays", "not run", "keep"]);
    assert_eq!(cells_of("flaky"), ["stays", "unmeasured", "keep"]);
    assert_eq!(cells_of("kit:idle"), ["stays", "remove", "not run"]);
    assert!(
        browser.sees("#verdicts > .hint")[0]
            .ends_with("Skills by models: 1 skill. Not measured on any model: 1 skill.")
    );
    assert_eq!(browser.sees("#plugins b"), ["kit"]);

    browser.click("#models input");
    browser.type_text("unsure");
    assert_eq!(browser.sees("#models tbody th"), ["doubtful"]);
    browser.eval("document.querySelector('#models input').value = ''");
    browser.click("#models [data-show=differ]");
    assert_eq!(browser.sees("#models tbody th"), ["split"]);
    browser.visit_and_return("#models [data-name=split] a", "split");
    assert!(!browser.scrolls_sideways_at(844) && !browser.scrolls_sideways_at(360));
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
fn after_one_run_on_two_models_only_what_neither_needs_can_go() {
    let scratch = Scratch::new();
    for name in ["needless", "split"] {
        scratch.skill(name, "Use when needed.", "Text.");
    }
    let needless = || skill("needless", "remove not-needed", [5, 5], 16);
    let on_small = [needless(), skill("split", "keep improves", [0, 5], 16)];
    let on_large = [needless(), skill("split", "remove not-needed", [5, 5], 16)];
    let results = scratch.work.join("results");
    for run in [
        runs::write(&results, 1, "small", &on_small),
        runs::write(&results, 2, "large", &on_large),
    ] {
        change_summary(&scratch, &run, |summary| {
            summary["models"] = json!(["small", "large"]);
            summary["started"] = json!("2026-12-01T10:00:00Z");
        });
    }
    let page = scratch.read(page_of(&scratch, &[]));
    for words in [
        "1 of 2 skills can go",
        "1 of 2 skills earns its place on small and large",
        "skillsift profile use team --apply",
    ] {
        assert!(page.contains(words), "{words}");
    }
    assert!(!page.contains("Still needed elsewhere") && !page.contains("From earlier runs"));
}

/// The tokens of a month, before and after, as the library's page gives them.
fn monthly_tokens(home: &Household) -> Vec<u64> {
    let page = home
        .scratch
        .read(page_of(&home.scratch, &["--scope", "all"]));
    let (start, _) = page.split_once(" tokens of skills").unwrap();
    let (_, figures) = start.rsplit_once('>').unwrap();
    let number = |figure: &str| figure.replace(',', "").parse().unwrap();
    figures.split(" → ").map(number).collect()
}

#[test]
fn the_monthly_cost_is_what_usage_gives_before_and_after_the_profile_is_used() {
    // In a full list, other descriptions take the room of those that go.
    for (home, going) in [
        (team(), vec!["needless", "kit:good", "kit:idle"]),
        (Household::crowded(), vec!["spare-1", "spare-2", "spare-3"]),
    ] {
        let scratch = &home.scratch;
        let run = |args: &[&str]| scratch.run(&[args, &["--scope", "all"]].concat()).exits(0);
        let billed = || {
            let usage = run(&["usage", "--json"]).json();
            let items = usage["monthly"]["items"].as_array().unwrap().iter();
            items
                .map(|item| item["tokens"].as_u64().unwrap())
                .sum::<u64>()
        };
        let needless = |name| skill(name, "remove not-needed", [5, 5], 400);
        let rows: Vec<_> = going.into_iter().map(needless).collect();
        runs::write(&scratch.work.join("results"), 9, "newest", &rows);

        let promised = monthly_tokens(&home);
        assert_eq!(promised[0], billed());
        run(&["profile", "save", "lean", "--apply"]);
        run(&["profile", "use", "lean", "--apply"]);
        let after = billed();
        assert!(
            promised[1].abs_diff(after) <= after / 100,
            "{promised:?}, {after}"
        );
    }
}

#[test]
fn a_later_run_with_another_agent_or_effort_hides_no_verdict() {
    for (field, value) in [("agent", "codex"), ("effort", "low")] {
        let scratch = Scratch::new();
        scratch.skill("one", "Use when needed.", "Text.");
        let results = scratch.work.join("results");
        runs::write(
            &results,
            1,
            "m",
            &[skill("one", "keep improves", [0, 5], 9)],
        );
        let later = [skill("one", "remove no-gain", [3, 3], 9)];
        let later = runs::write(&results, 2, "m", &later);
        change_summary(&scratch, &later, |summary| summary[field] = json!(value));
        let page = scratch.read(page_of(&scratch, &[]));
        assert!(page.contains(&format!("<small>{value} {field}</small>")));
        assert!(page.contains("Improves the answers"));
        assert!(page.contains("No verdict is sure yet on m"));
    }
}
