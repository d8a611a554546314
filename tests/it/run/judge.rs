//! What the judge is shown, and what comes of its third answer.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::checks::grades;
use super::*;

/// The skill `essential`, whose two cases each have two criteria.
fn two_criteria() -> Scratch {
    let scratch = Scratch::new();
    essential(&scratch);
    let cases = scratch.read("evals/essential.yaml");
    let criteria = "- judge: First.\n      - judge: Second.";
    scratch.write(
        "evals/essential.yaml",
        cases.replace("- contains: good", criteria),
    );
    scratch
}

/// The judge gives `without` to the baseline's work and `with` to the skill's. It says that the
/// second criterion is `about` that.
fn graded(scratch: &Scratch, without: Value, with: Value, about: &'static str) -> Value {
    let server = Server::start(move |seen| {
        if !seen.tools.is_empty() {
            return model(seen);
        }
        let had_skill = seen.mentions(r#""answer": "good""#);
        let passes = if had_skill { &with } else { &without };
        let results = json!([
            {"criterion": 1, "about": "work", "reason": "Plain.", "pass": passes[0]},
            {"criterion": 2, "about": about, "reason": "Hard to <say>.", "pass": passes[1]},
        ]);
        Say::text(json!({"results": results}).to_string())
    });
    run(scratch, &server, &["--no-review"]).exits(0).json()
}

fn doubts_the_checks(row: &Value) -> bool {
    row["doubts"].as_array().unwrap().contains(&json!("checks"))
}

#[test]
fn a_null_on_one_side_moves_neither_score_and_the_page_says_why() {
    for (without, with) in [
        (json!([true, false]), json!([true, null])),
        (json!([true, null]), json!([true, false])),
    ] {
        let scratch = two_criteria();
        let summary = graded(&scratch, without, with, "work");
        let row = &summary["skills"][0];
        assert_eq!([&row["baseline_score"], &row["profile_score"]], [1.0, 1.0]);
        assert_eq!(row["action"], "fix-cases", "{row:#}");
        let page = scratch.read(format!("{}/report.html", summary["run"].as_str().unwrap()));
        assert!(page.contains("Counts on neither side"));
        assert!(page.contains("the work shown cannot settle it. Hard to &"));
    }
}

#[test]
fn a_keep_is_in_doubt_if_a_null_could_hide_the_skills_failure() {
    let hidden = graded(
        &two_criteria(),
        json!([false, true]),
        json!([true, null]),
        "work",
    );
    assert_eq!(verdicts(&hidden), ["essential keep? improves"]);
    assert!(doubts_the_checks(&hidden["skills"][0]));

    let harmless = graded(
        &two_criteria(),
        json!([false, false]),
        json!([true, null]),
        "work",
    );
    assert_eq!(verdicts(&harmless), ["essential keep improves"]);
}

#[test]
fn a_removal_for_harm_is_held_if_a_null_could_hide_a_greater_gain() {
    let scratch = two_criteria();
    let cases = scratch.read("evals/essential.yaml");
    let weighted = cases.replace("judge: Second.", "{judge: Second., weight: 3}");
    scratch.write("evals/essential.yaml", weighted);
    let summary = graded(&scratch, json!([true, null]), json!([false, true]), "work");
    let row = &summary["skills"][0];
    assert_eq!([&row["reason"], &row["action"]], ["harmful", "fix-cases"]);
}

#[test]
fn a_criterion_about_the_skill_earns_it_nothing_and_does_not_spare_it() {
    let summary = graded(
        &two_criteria(),
        json!([true, false]),
        json!([true, true]),
        "skill",
    );
    let row = &summary["skills"][0];
    assert_eq!(row["reason"], "not-needed");
    assert!(!doubts_the_checks(row), "{row:#}");
}

#[test]
fn a_skill_whose_every_criterion_is_about_the_skill_has_no_checks() {
    let scratch = Scratch::new();
    essential(&scratch);
    let cases = scratch.read("evals/essential.yaml");
    scratch.write(
        "evals/essential.yaml",
        cases.replace("contains: good", "judge: It triggers."),
    );
    let server = Server::start(|seen| {
        if seen.tools.is_empty() {
            Say::text(json!({"criterion": 1, "about": "skill", "pass": null}).to_string())
        } else {
            model(seen)
        }
    });
    let summary = run(&scratch, &server, &[]).json();
    assert_eq!(verdicts(&summary), ["essential unmeasured no-checks"]);
}

#[test]
fn the_judge_sees_a_projects_paths_and_a_calls_whole_arguments() {
    let command = format!(
        "mkdir -p cms/config; echo '${{CLAUDE_PLUGIN_ROOT}} essential' > cms/config/plugins.js # {}end",
        "padding ".repeat(500)
    );
    let call = json!({"command": command});
    let server = Server::start(move |seen| match seen.calls.len() {
        _ if seen.tools.is_empty() => grades(&[true, true]),
        0 => Say::call("Bash", call.clone()),
        _ => Say::text("I edited cms/config/plugins.js."),
    });
    run(&two_criteria(), &server, &["--rounds", "1", "--no-review"]).exits(0);
    let asked = server
        .seen()
        .into_iter()
        .find(|seen| seen.tools.is_empty())
        .unwrap();
    for shown in [
        command.as_str(),
        r#""path": "cms/config/plugins.js""#,
        r#""content": "${CLAUDE_PLUGIN_ROOT} essential"#,
        "I edited cms/config/plugins.js.",
    ] {
        assert!(
            asked.mentions(shown),
            "{shown} is not in {}",
            asked.request()
        );
    }
}

#[test]
fn the_judge_sees_work_that_shares_a_call_with_the_skills_path() {
    let scratch = two_criteria();
    let cases = scratch.read("evals/essential.yaml");
    let tools = "tools: {mcp__tracker__create: {replies: [{say: Filed.}]}}";
    scratch.write("evals/essential.yaml", format!("{tools}\n{cases}"));
    let server = Server::start(|seen| match seen.calls.len() {
        _ if seen.tools.is_empty() => grades(&[true, true]),
        0 => {
            let command = "cat ~/.claude/skills/essential/SKILL.md; echo tested";
            Say::call("Bash", json!({"command": command}))
        }
        1 => {
            let body = "Signed off.\n~/.claude/skills/essential/form.md";
            Say::call("mcp__tracker__create", json!({"body": body}))
        }
        _ => Say::text("Done."),
    });
    run(&scratch, &server, &["--rounds", "1", "--no-review"]).exits(0);
    let mut asked = server.seen();
    asked.retain(|seen| seen.tools.is_empty());
    assert!(!asked.is_empty());
    for seen in asked {
        assert!(seen.mentions("echo tested") && seen.mentions("Signed off."));
        assert!(!seen.mentions("essential"), "{}", seen.request());
    }
}

#[test]
fn the_judge_sees_prose_that_only_holds_the_skills_name() {
    const SAID: &str = "Install git-lfs first. Patience is the skill that this takes.";
    let scratch = Scratch::new();
    skill(&scratch, "git-lfs", "tickets", "Track it.", "tickets");
    super::blame::with_check(&scratch, "git-lfs", "- judge: It is right.");
    let server = Server::start(|seen| {
        if seen.tools.is_empty() {
            grades(&[true])
        } else {
            Say::text(format!("{SAID} So says the git-lfs skill."))
        }
    });
    run(&scratch, &server, &["--rounds", "1", "--no-review"]).exits(0);
    let mut asked = server.seen();
    asked.retain(|seen| seen.tools.is_empty());
    assert!(!asked.is_empty());
    for seen in asked {
        assert!(seen.mentions(&format!("{SAID} So says this approach.")));
    }
}

#[test]
fn one_refused_image_does_not_keep_the_others_from_the_judge() {
    let too_tall = BASE64_STANDARD.encode(b"\x89PNG tall");
    let server = Server::start(move |seen| {
        let body = seen.json.to_string();
        if seen.tools.is_empty() && body.contains(&too_tall) {
            let error = json!({"error": {"message": "The image is over 8000 pixels tall."}});
            return Say::Raw {
                status: 400,
                headers: Vec::new(),
                body: error.to_string(),
            };
        }
        if seen.tools.is_empty() {
            let pass = body.contains("data:image/png").then_some(true);
            return Say::text(json!({"criterion": 1, "pass": pass}).to_string());
        }
        if seen.calls.is_empty() {
            let command = format!(r"printf '\211PNG {}' > chart.png", seen.request());
            return Say::call("Bash", json!({"command": command}));
        }
        Say::text("Drawn.")
    });
    for requests in [["tall", "wide"], ["wide", "tall"]] {
        let scratch = Scratch::new();
        essential(&scratch);
        let cases =
            requests.map(|request| json!({"request": request, "expect": [{"judge": "Neat."}]}));
        scratch.write(
            "evals/essential.yaml",
            json!({"should_trigger": cases}).to_string(),
        );
        let summary = run(
            &scratch,
            &server,
            &["--rounds", "2", "--jobs", "1", "--no-review"],
        )
        .json();
        let trials = stored_trials(&scratch, &summary);
        assert!(trials.len() >= 8);
        for trial in trials {
            let expected = (trial["request"] == "wide").then_some(true);
            assert_eq!(
                trial["outcome"]["checks"][0]["passed"],
                json!(expected),
                "{trial}"
            );
        }
    }
}
