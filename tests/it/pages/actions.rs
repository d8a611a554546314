//! What the reports tell a person to do, and that `profile save` does the same.

use serde_json::json;

use super::runs::{self, Skill};
use super::{browser, change_summary, page_of};
use crate::support::server::{Api, Say, Server, Setup};
use crate::support::{Ran, Scratch};

/// A run with a skill for each action. All have the same lift and weight, and so the same spot on the plot.
fn run_of_every_action() -> Scratch {
    let mean = |tokens: u32| json!({"tokens": tokens, "turns": 2, "seconds": 3, "cost_usd": null});
    let rows = [
        (
            "kept",
            "keep improves",
            json!({"action": "keep", "confidence": 0.8, "unread_drafts": true}),
        ),
        (
            "dear",
            "remove not-needed",
            json!({"action": "archive", "confidence": 0.97,
            "baseline_use": mean(1000), "profile_use": mean(1600)}),
        ),
        (
            "harmful",
            "remove harmful",
            json!({"action": "archive", "confidence": 0.999,
            "review": {"cause": "skill", "why": "It gave the old port."}}),
        ),
        (
            "greedy",
            "remove misfires",
            json!({"action": "tune", "helps": true}),
        ),
        (
            "unsure",
            "remove no-gain",
            json!({"action": "add-cases", "confidence": 0.6, "firm": true, "cases_tried": 4}),
        ),
        (
            "wavering",
            "remove misfires",
            json!({"action": "tune", "helps": true, "firm": false}),
        ),
        (
            "strict",
            "remove harmful",
            json!({"action": "fix-cases", "firm": false, "doubts": ["checks"]}),
        ),
        (
            "unseen",
            "remove under-triggers",
            json!({"action": "rerun", "helps": true, "name_only": true}),
        ),
        (
            "unreviewed",
            "remove harmful",
            json!({"action": "rerun", "firm": false, "doubts": ["unreviewed"]}),
        ),
        (
            "long",
            "unmeasured limits",
            json!({"action": "rerun", "detail": null}),
        ),
        (
            "down",
            "unmeasured errors",
            json!({"action": "rerun", "detail": "HTTP 529\nOverloaded"}),
        ),
        (
            "kit:idle",
            "remove harmful",
            json!({"action": "disable", "plugin": "kit", "confidence": 0.95}),
        ),
        (
            "kit:good",
            "keep improves",
            json!({"action": "keep", "plugin": "kit", "confidence": 0.95}),
        ),
    ];
    let scratch = Scratch::new();
    let skills = rows.iter().map(|(name, verdict, _)| Skill {
        name,
        verdict,
        passes: [2, 2],
        chars: 100,
        text: "Done.",
    });
    let run = runs::write(
        &scratch.work.join("results"),
        1,
        "compat/new:8b",
        &Vec::from_iter(skills),
    );
    change_summary(&scratch, &run, |summary| {
        for (row, (name, _, more)) in summary["skills"]
            .as_array_mut()
            .unwrap()
            .iter_mut()
            .zip(rows)
        {
            row.as_object_mut()
                .unwrap()
                .extend(more.as_object().unwrap().clone());
            if !name.contains(':') {
                scratch.skill(name, "Use when needed.", "Text.");
            }
        }
    });
    scratch
}

#[test]
fn the_advice_tells_the_same_story_as_profile_save() {
    let scratch = run_of_every_action();
    let markdown = scratch
        .run(&["report", "--format", "markdown"])
        .exits(0)
        .stdout;
    insta::assert_snapshot!(markdown);

    let saved = scratch
        .run(&["profile", "save", "new", "--json"])
        .exits(0)
        .json();
    let evidence = saved["evidence"].as_object().unwrap();
    let left_out: Vec<_> = evidence
        .iter()
        .filter(|(_, row)| row["held"].is_null())
        .map(|(skill, _)| skill)
        .collect();
    assert_eq!(left_out, ["dear", "harmful", "kit:idle"]);
    assert!(markdown.contains("Leaving out 3 skills would take 300 of"));
}

#[test]
fn a_large_library_gets_a_line_a_skill_and_each_piece_of_advice_once() {
    let scratch = Scratch::new();
    // With a prompt cache, the skill whose baseline fills it would look cheaper than the rest.
    let uncached = Setup {
        cache_from: u64::MAX,
        ..Setup::default()
    };
    let server = Server::with(uncached, |_| Say::text("good"));
    let long = "a-name-so-long-that-no-layout-of-the-table-has-room-for-it";
    for (number, name) in (0..40)
        .map(|n| format!("an-ordinary-skill-name-{n:02}"))
        .chain([long.into()])
        .enumerate()
    {
        scratch.skill(&name, &format!("Use when {}", "x".repeat(number)), "Text.");
        if number % 2 == 0 {
            let cases = (0..6)
                .map(|n| json!({"request": format!("Task {n}"), "expect": [{"contains": "good"}]}));
            let cases =
                json!({"should_trigger": Vec::from_iter(cases), "should_not_trigger": ["Hello"]});
            scratch.write(format!("evals/{name}.yaml"), cases.to_string());
        }
    }
    let mut command = scratch.command(&["run", "--yes", "--results", "my runs"]);
    let shown = Ran::of(command.args(server.args(Api::Chat)).envs(server.env()))
        .exits(0)
        .stdout;
    let rows: Vec<_> = shown
        .lines()
        .filter(|line| line.starts_with("an-ordinary") && !line.contains(','))
        .collect();
    assert_eq!(rows.len(), 40, "{shown}");
    assert!(
        rows[0].contains("-38 ")
            && rows[20].contains("-39 ")
            && rows.iter().all(|row| row.len() > 60),
        "{shown}"
    );
    assert_eq!(
        shown.lines().filter(|line| line.starts_with("- a")).count(),
        2,
        "{shown}"
    );

    let last = shlex::split(shown.lines().last().unwrap()).unwrap();
    assert_eq!(last[..4], ["skillsift", "profile", "save", "scripted"]);
    scratch
        .run(&Vec::from_iter(last[1..].iter().map(String::as_str)))
        .exits(0);
    assert!(scratch.work.join("profiles/scripted.yaml").exists());
}

#[test]
fn a_runs_page_gives_the_actions_and_back_returns_to_the_list() {
    let Some(mut browser) = browser() else { return };
    let scratch = run_of_every_action();
    browser.open(&page_of(&scratch, &["2026-12-01"]));
    assert_eq!(
        browser.sees("[data-name=harmful] :is(.action, [data-label=Confidence])"),
        ["→ archive", "99%"]
    );
    assert_eq!(
        browser.sees("#plugins li"),
        ["kit 1 keep, 1 remove, 0 unmeasured; 200 characters a turn"]
    );
    let to_act = [
        "skillsift profile save new-8b --apply",
        "skillsift profile use new-8b --apply",
    ];
    assert_eq!(browser.sees("#advice dd:last-child .command"), to_act);
    assert!(browser.sees(".hero p")[0].starts_with("Leaving out 3 skills"));
    assert!(browser.sees(".held")[0].starts_with("Of 9 remove verdicts, 3 can be acted on now."));
    browser.visit_and_return("#advice a", "dear");

    let unsure = ["kept", "wavering", "unsure", "strict", "unreviewed"];
    browser.click("[data-show=unsure]");
    assert_eq!(browser.sees(".opener"), unsure);
    browser.click("[data-show='']");
    browser.click("input");
    browser.type_text("unsure");
    assert_eq!(browser.sees(".opener"), unsure);
    browser.eval("document.querySelector('input').value = ''");

    browser.click("input");
    browser.type_text("No clear gain");
    assert_eq!(browser.sees(".opener"), ["unsure"]);
    browser.click("[data-name=unsure] .opener");
    assert!(
        browser.sees(".more .command")[0]
            .starts_with("skillsift draft cases unsure --should-trigger 8")
    );
    browser.back();
    assert_eq!(browser.sees(".opener"), ["unsure"]);
    assert_eq!(browser.sees(".more"), [""; 0]);

    browser.click(".wide.shared");
    assert_eq!(browser.sees(".sharing a").len(), 11);
    browser.click(".sharing:popover-open li:nth-child(3) a");
    assert_eq!(browser.sees(".opener[aria-expanded=true]"), ["dear"]);
    assert!(
        browser
            .sees(".more dd")
            .contains(&"A mean trial takes +60% tokens.".to_owned())
    );
    browser.back();
    assert_eq!(browser.sees(".opener"), ["unsure"]);
    assert_eq!(browser.sees(".more"), [""; 0]);

    browser.open(&page_of(&scratch, &["2026-12-01"]));
    let covered = "{ const opener = document.querySelector('[data-name=dear] .opener');
        scrollBy(0, opener.getBoundingClientRect().top - 2); opener.focus();
        opener.getBoundingClientRect().top < document.querySelector('thead th').getBoundingClientRect().bottom }";
    assert_eq!(browser.eval(covered), false);

    assert!(!browser.scrolls_sideways_at(360));
    for skill in ["harmful", "greedy", "down"] {
        browser.click(&format!("[data-name={skill}] .opener"));
    }
    browser.click("[data-name=harmful] .extra summary");
    let shown = browser.sees(".more :is(dd, .extra pre)");
    assert!(
        ["It gave the old port.", "HTTP 529\nOverloaded", "Done."]
            .iter()
            .all(|text| shown.contains(&text.to_string()))
    );
    let squeezed = "[...document.querySelectorAll('.checks td:first-child')].some(check => check.offsetWidth < 250)";
    assert!(browser.eval(squeezed) == false && !browser.scrolls_sideways_at(360));
    assert_eq!(browser.complaints(), [""; 0]);
}
