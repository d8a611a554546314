//! The table of verdicts, their firmness, and how they are shown.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;

#[test]
fn each_kind_of_skill_gets_its_verdict_and_a_next_step() {
    let scratch = library();
    let server = Server::start(model);
    scratch.skill("caseless", "Use for requests about nothing", "Nothing.");
    let ran = Ran::of(&mut command(&scratch, &server, &["--yes", "--jobs", "1"])).exits(0);
    let (advice, rest) = ran.stdout.split_once("\nSpent").unwrap();
    // How long a trial took is not steady.
    let advice = advice.split_once("- cost of use").unwrap().0;
    let steady = rest
        .lines()
        .skip_while(|line| !line.starts_with("Leaving"))
        .filter(|line| !line.ends_with(".html"));
    insta::assert_snapshot!(format!("{advice}\n{}", Vec::from_iter(steady).join("\n")));
    assert!(
        ran.stdout.lines().all(|line| line.chars().count() <= 80),
        "{}",
        ran.stdout
    );
}

#[test]
fn the_run_folder_holds_what_was_printed() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    let summary = run(&scratch, &server, &[]).exits(0).json();
    let kept = row(&summary, "essential");
    for (field, value) in [
        ("rounds", 2),
        ("trials", 11),
        ("cases_tried", 2),
        ("misfire_trials", 5),
        ("errors", 0),
    ] {
        assert_eq!(kept[field], value, "{field}");
    }
    let [low, confidence] = ["lift_low", "confidence"].map(|field| kept[field].as_f64().unwrap());
    assert!(
        low > 0.1 && kept["lift_high"] == 1.0 && confidence >= 0.9,
        "{kept}"
    );
    assert_eq!(summary["spent"]["calls"], 14);
    let folder = summary["run"].as_str().unwrap();
    let mut stored: Value =
        serde_json::from_str(&scratch.read(format!("{folder}/summary.json"))).unwrap();
    stored["proposals"] = serde_json::json!([]);
    assert_eq!(stored, summary);
    assert_eq!(stored_trials(&scratch, &summary).len(), 11);
    let csv = scratch.read(format!("{folder}/verdicts.csv"));
    assert!(
        csv.contains(&format!(
            "\nessential,keep,improves,true,0.000,1.000,1.000,{low:.3},"
        )),
        "{csv}"
    );
    assert!(
        csv.contains(",errors,model,confidence,action,cases_tried,drafted_cases,baseline_tokens,"),
        "{csv}"
    );
    assert!(
        csv.contains(&format!(",compat/scripted,{confidence:.3},keep,2,0,")),
        "{csv}"
    );
    assert!(
        scratch
            .read(format!("{folder}/run.json"))
            .contains("\"min_lift\": 0.1")
    );
}

#[test]
fn a_formula_or_an_escape_in_a_name_stays_text() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    scratch.skill("=1+1", "Use never", "Nothing.");
    scratch.write("skills/red\u{1b}[31m/SKILL.md", "Nothing.");
    let ran = Ran::of(&mut command(&scratch, &server, &["--yes"])).exits(0);
    assert!(!ran.stdout.contains('\u{1b}') && !ran.stderr.contains('\u{1b}'));
    let folder = std::fs::read_dir(scratch.work.join("results"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.is_dir())
        .unwrap();
    assert!(
        scratch
            .read(folder.join("verdicts.csv"))
            .contains("\n'=1+1,unmeasured")
    );
}

#[test]
fn fail_on_gates_only_the_verdict_named() {
    let scratch = library();
    let server = Server::start(model);
    run(
        &scratch,
        &server,
        &["essential", "hopeless", "--fail-on", "remove"],
    )
    .exits(0);
    run(&scratch, &server, &["outgrown", "--fail-on", "remove"]).exits(1);
    run(
        &scratch,
        &server,
        &["hopeless", "--fail-on", "remove,unmeasured"],
    )
    .exits(1);
}

#[test]
fn one_misfire_in_fifteen_removes_but_not_firmly() {
    let hellos = AtomicUsize::new(0);
    let server = Server::start(move |seen| {
        if seen.request() == "Hello" && hellos.fetch_add(1, Ordering::SeqCst) == 0 {
            Say::load("essential")
        } else {
            model(seen)
        }
    });
    let scratch = Scratch::new();
    essential(&scratch);
    let summary = run(&scratch, &server, &[]).json();
    assert_eq!(verdicts(&summary), ["essential remove? misfires"]);
    assert_eq!(
        (
            &summary["skills"][0]["misfires"],
            &summary["skills"][0]["misfire_trials"]
        ),
        (&1.into(), &15.into())
    );
    assert_eq!(
        verdicts(&run(&scratch, &server, &["--max-misfires", "1"]).json()),
        ["essential keep improves"]
    );
}

#[test]
fn thin_evidence_is_never_firm() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    let doubts = |args: &[&str]| {
        row(&run(&scratch, &server, args).exits(0).json(), "essential")["doubts"].to_string()
    };
    assert_eq!(doubts(&[]), "[]");
    assert_eq!(doubts(&["--rounds", "1"]), r#"["cap"]"#);
    assert_eq!(doubts(&["--misfire-tries", "0"]), r#"["no-must-not"]"#);
    scratch.write(
        "evals/essential.yaml",
        "should_trigger:\n- {request: tickets, expect: {contains: good}}\nshould_not_trigger: [Hello]",
    );
    assert_eq!(doubts(&[]), r#"["few-cases"]"#);
}

#[test]
fn a_narrow_skill_that_always_fixes_one_check_is_spared() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    let easy = "{not_contains: x}, ".repeat(9);
    scratch.write("evals/essential.yaml", format!("should_trigger:\n- {{request: tickets, expect: [{easy}{{contains: good}}]}}\n- {{request: more tickets, expect: [{easy}]}}\nshould_not_trigger: [Hello]"));
    let summary = run(&scratch, &server, &[]).json();
    assert_eq!(verdicts(&summary), ["essential keep? improves"]);
    assert_eq!(summary["skills"][0]["doubts"][0], "one-check");
}

#[test]
fn forty_cases_with_a_clear_effect_are_sampled() {
    let scratch = Scratch::new();
    scratch.skill("big", "Use for requests about tickets", "SAY good");
    let cases: Vec<_> = (0..40)
        .map(|n| serde_json::json!({"id": n, "prompt": format!("tickets {n}"), "assertions": ["The answer is good"]}))
        .collect();
    scratch.write(
        "skills/big/evals/evals.json",
        serde_json::json!({"skill_name": "big", "evals": cases}).to_string(),
    );
    let server = Server::start(|seen| {
        if seen.tools.is_empty() {
            super::checks::grades(&[seen.mentions(r#""answer": "good""#)])
        } else {
            model(seen)
        }
    });
    let summary = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(
        (
            &summary["skills"][0]["verdict"],
            &summary["skills"][0]["trials"]
        ),
        (&"keep".into(), &6.into())
    );
    assert_eq!(
        run(&scratch, &server, &[]).json()["spent"]["calls"],
        0,
        "the same sample is drawn again"
    );
}

#[test]
fn a_manual_skill_is_measured_preloaded_and_cases_without_checks_measure_triggering() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(&scratch, "manual", "tickets", "", "tickets");
    scratch.write(
        "skills/manual/SKILL.md",
        "---\ndescription: Use for requests about tickets\ndisable-model-invocation: true\n---\nSAY good",
    );
    scratch.skill("unchecked", "Use for requests about sums", "Add.");
    scratch.write(
        "evals/unchecked.yaml",
        "should_trigger: [two sums, something else]\nshould_not_trigger: [Hello]",
    );
    let summary = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(
        verdicts(&summary),
        ["manual keep improves", "unchecked unmeasured no-checks"]
    );
    assert_eq!(
        (
            &row(&summary, "manual")["trigger_rate"],
            &row(&summary, "unchecked")["trigger_rate"]
        ),
        (&Value::Null, &0.5.into())
    );
}

#[test]
fn a_model_that_never_loads_a_skill_is_warned_about() {
    let scratch = Scratch::new();
    let server = Server::start(|_| Say::text("dunno"));
    essential(&scratch);
    run(&scratch, &server, &[]).says("may be dropping tools");
}

#[test]
fn with_the_whole_library_a_skill_that_takes_anothers_request_is_named() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    scratch.skill("all-purpose", "Use for requests about anything", "SAY bad");
    let summary = run(
        &scratch,
        &server,
        &[
            "essential",
            "--profile",
            "all",
            "--baseline",
            "all-but-this",
        ],
    )
    .json();
    assert!(
        row(&summary, "essential")["taken_by"]["all-purpose"].as_u64() > Some(0),
        "{summary:#}"
    );
}

#[test]
fn a_skill_that_the_baseline_has_too_gets_no_verdict() {
    let scratch = library();
    let server = Server::start(model);
    run(&scratch, &server, &["essential", "--baseline", "all"])
        .exits(2)
        .says("has them too: essential");
    assert_eq!(server.bill().calls, 0);
    scratch.write("profiles/core.yaml", "skills: [essential]");
    scratch.write(
        "profiles/more.yaml",
        "skills: [essential, outgrown]\nexcept: [gredy]",
    );
    let ran = run(
        &scratch,
        &server,
        &["--baseline", "core", "--profile", "more"],
    )
    .exits(0);
    assert_eq!(
        verdicts(&ran.says("has them too: essential").says("`gredy`").json()),
        ["outgrown remove not-needed"]
    );
}

#[test]
fn of_two_skills_that_stand_in_for_each_other_only_one_is_to_go() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    skill(&scratch, "twin", "tickets", "SAY good", "tickets");
    let args = [
        "--yes",
        "--profile",
        "all",
        "--baseline",
        "all-but-this",
        "--min-confidence",
        "0.75",
    ];
    let said = Ran::of(&mut command(&scratch, &server, &args))
        .exits(0)
        .stdout;
    assert!(
        said.contains("- archive (twin)")
            && said.contains("- none (essential): The skill that took"),
        "{said}"
    );
}

#[test]
fn a_gate_ignores_the_archive_and_warns_if_it_cannot_fail() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    skill(
        &scratch,
        "outgrown",
        "sums",
        "Think first.",
        "sums KNOWN good",
    );
    scratch.skill("caseless", "Use never", "Nothing.");
    run(&scratch, &server, &["--fail-on", "remove"]).exits(1);
    run(&scratch, &server, &["--fail-on", "worse"])
        .exits(0)
        .says("add --fail-on remove");
    scratch.write("profiles/lean.yaml", "skills: [essential]");
    scratch.run(&["profile", "use", "lean", "--apply"]).exits(0);
    let summary = run(&scratch, &server, &["--fail-on", "remove,unmeasured"])
        .exits(0)
        .json();
    assert_eq!(
        verdicts(&summary),
        [
            "caseless unmeasured no-cases",
            "essential keep improves",
            "outgrown remove not-needed"
        ]
    );
}

#[test]
fn a_name_of_sixteen_characters_shares_its_line_with_the_widest_figures() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(
        &scratch,
        "calendar-formats",
        "dates",
        "SAY bad",
        "dates KNOWN good",
    );
    skill(&scratch, "shy", "obscurities", "SAY good", "releases");
    let said = Ran::of(&mut command(&scratch, &server, &["--yes"]))
        .exits(0)
        .stdout;
    let line = said
        .lines()
        .find(|line| line.starts_with("calendar-formats "))
        .unwrap();
    assert!(
        line.contains(" harmful ") && line.contains(" -100 -100..-") && line.len() <= 80,
        "{said}"
    );
}

#[test]
fn a_skill_that_is_already_archived_is_no_saving() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    skill(
        &scratch,
        "outgrown",
        "sums",
        "Think first.",
        "sums KNOWN good",
    );
    run(&scratch, &server, &["--min-confidence", "0.75"]).exits(0);
    let markdown = || scratch.run(&["report", "--format", "markdown"]).exits(0);
    markdown().says("take 27 of 57 characters off");
    scratch.write("profiles/lean.yaml", "skills: [essential]");
    scratch.run(&["profile", "use", "lean", "--apply"]).exits(0);
    assert_eq!(
        row(&run(&scratch, &server, &[]).exits(0).json(), "outgrown")["archived"],
        true
    );
    assert!(!markdown().stdout.contains("characters off"));
}
