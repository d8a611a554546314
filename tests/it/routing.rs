//! `run --routing`, and `tune` with the rivals that it finds.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::drafting::paid;
use crate::support::server::{Api, Say, Seen, Server};
use crate::support::{Ran, Scratch, files_under};

/// The listed skills, each with its description.
fn listed(seen: &Seen) -> impl Iterator<Item = (&str, &str)> {
    let lines = seen.system.lines();
    lines.filter_map(|line| line.strip_prefix("- ")?.split_once(": "))
}

/// Loads the skill whose description has the most of the request's `#tags`, and on a tie the last.
fn route(seen: &Seen) -> Say {
    let words = seen.request().split(' ');
    let tags: Vec<_> = words.filter(|word| word.starts_with('#')).collect();
    let fit = |description: &str| {
        let words = description.split(' ');
        words.filter(|word| tags.contains(word)).count()
    };
    match listed(seen).max_by_key(|(_, description)| fit(description)) {
        Some((name, description)) if fit(description) > 0 && !seen.called("Skill") => {
            Say::load(name)
        }
        _ => Say::text("Done."),
    }
}

/// Every second request of `invoices` is about a PDF, and every request of `pdf` is.
fn requests_of(skill: &str, numbers: std::ops::Range<usize>) -> Vec<String> {
    let request = |number: usize| match skill {
        "invoices" if number.is_multiple_of(2) => format!("Bill order {number} as #invoice #pdf"),
        "invoices" => format!("Bill order {number} as #invoice"),
        "pdf" => format!("Rotate page {number} of this #pdf #page"),
        _ => format!("Plan trip {number} by #train"),
    };
    numbers.map(request).collect()
}

/// Routes, writes requests, and offers these `descriptions`.
fn model(descriptions: &'static [&'static str]) -> Server {
    Server::start(move |seen| {
        let is_invoices = seen.mentions("Number each bill");
        let skill = match (is_invoices, seen.mentions("Use qpdf")) {
            (true, _) => "invoices",
            (_, true) => "pdf",
            _ => "travel",
        };
        let reply = if seen.system.contains("You rewrite") {
            json!({"descriptions": descriptions})
        } else if seen.system.contains("You write requests") {
            let is_for_routing = seen.system.contains("whole library");
            let numbers = if is_for_routing { 0..5 } else { 10..30 };
            let near_misses = numbers.clone().map(|n| format!("What is {n} squared?"));
            json!({
                "should_trigger": requests_of(skill, numbers),
                "should_not_trigger": Vec::from_iter(near_misses),
            })
        } else {
            return route(seen);
        };
        Say::text(reply.to_string())
    })
}

/// It has no cases.
fn library() -> Scratch {
    let scratch = Scratch::new();
    let padding = " Take care.".repeat(20);
    for (name, description, body) in [
        ("invoices", "For an #invoice", "Number each bill."),
        ("pdf", "For a #pdf or its #page", "Use qpdf."),
        ("travel", "For a #train", "Book early."),
    ] {
        scratch.skill(name, description, &format!("{body}{padding}"));
    }
    scratch
}

fn routed(scratch: &Scratch, server: &Server) -> Value {
    let args = ["run", "--routing", "--draft", "--json"];
    paid(scratch, server, &args).exits(0).json()
}

fn tuned(scratch: &Scratch, server: &Server, skill: &str) -> Value {
    let args = ["tune", skill, "--apply", "--json"];
    paid(scratch, server, &args).exits(0).json()
}

fn trigger_rates(summary: &Value) -> Vec<f64> {
    let rows = summary["skills"].as_array().unwrap().iter();
    rows.map(|row| row["trigger_rate"].as_f64().unwrap())
        .collect()
}

#[test]
fn a_profile_cannot_be_saved_from_routing_and_the_error_says_why() {
    let scratch = library();
    routed(&scratch, &model(&[]));
    let ran = scratch.run(&["profile", "save", "lean"]).exits(2);
    ran.says("no run in results says whether to keep or remove");
}

#[test]
fn a_pair_is_named_with_a_request_and_a_command_and_a_second_run_is_free() {
    let scratch = library();
    let server = model(&[]);
    let dry = ["run", "--routing", "--draft", "--dry-run", "--json"];
    let estimate = paid(&scratch, &server, &dry).exits(0).json();
    assert_eq!(estimate["expected_trials"], 18);

    let summary = routed(&scratch, &server);
    assert_eq!(trigger_rates(&summary), [0.4, 1.0, 1.0]);
    assert_eq!(summary["skills"][0]["taken_by"], json!({"pdf": 3}));
    assert_eq!(summary["pairs"].as_array().unwrap().len(), 1);
    // Three drafts, and one call for each trial: none goes on after a load.
    assert_eq!(server.bill().calls, 3 + 18);
    let high = &estimate["estimate"]["high"]["cost_usd"];
    assert!(summary["spent"]["cost_usd"].as_f64() <= high.as_f64());

    paid(&scratch, &server, &["run", "--routing", "--draft"])
        .exits(0)
        .says("pdf took 3 of 5 requests meant for invoices")
        .says("Bill order 0 as #invoice #pdf")
        .says("skillsift tune invoices --model");
    assert_eq!(server.bill().calls, 3 + 18);
}

#[test]
fn five_thieves_among_ninety_skills_are_found_in_under_ten_calls_a_skill() {
    let scratch = Scratch::new();
    for n in 0..90 {
        scratch.skill(&format!("s{n}"), &format!("For #t{n}"), "Do it.");
        let requests = Vec::from_iter((0..5).map(|k| format!("Task {k} of #t{n}")));
        let cases = json!({"should_trigger": requests, "should_not_trigger": ["Hello"]});
        scratch.write(format!("evals/s{n}.yaml"), cases.to_string());
    }
    let server = Server::start(|seen| {
        let Some((task, owner)) = seen.request().split_once(" of #t") else {
            return Say::text("Hello.");
        };
        let owner: u64 = owner.trim().parse().unwrap();
        let task: u64 = task.trim_start_matches("Task ").parse().unwrap();
        let is_stolen = owner < 5 && fastrand::Rng::with_seed(5 * owner + task).bool();
        Say::load(&format!("s{}", if is_stolen { owner + 50 } else { owner }))
    });
    let summary = paid(&scratch, &server, &["run", "--routing", "--json"])
        .exits(0)
        .json();

    let planted = BTreeSet::from_iter((0..5).map(|n| format!("\"s{n}\" \"s{}\"", n + 50)));
    let pairs = summary["pairs"].as_array().unwrap();
    let named = pairs
        .iter()
        .map(|pair| format!("{} {}", pair["skill"], pair["rival"]));
    let named: BTreeSet<_> = named.collect();
    assert!(named.len() >= 4 && named.is_subset(&planted), "{named:?}");
    assert!(pairs.is_sorted_by_key(|pair| std::cmp::Reverse(pair["taken"].as_u64())));
    assert!(server.bill().calls < 900);
    assert!(server.seen().iter().all(|seen| listed(seen).count() == 90));
}

#[test]
fn a_skill_that_loads_beside_the_right_one_or_is_required_by_it_is_no_rival() {
    let scratch = library();
    let cases = "should_trigger: [First task, Second task, Third task]\n";
    scratch.write("evals/travel.yaml", cases);
    scratch.write(
        "evals/invoices.yaml",
        "requires: [pdf]\nshould_trigger: [Bill a, Bill b, Bill c]\n",
    );
    let server = Server::start(|seen| {
        let load = |skill| ("Skill".to_owned(), json!({"skill": skill}));
        if !seen.request().starts_with("Bill") {
            Say::Calls(vec![load("pdf"), load("travel")])
        } else if seen.called("Skill") {
            Say::load("invoices")
        } else {
            Say::load("pdf")
        }
    });
    paid(&scratch, &server, &["run", "--routing"])
        .exits(0)
        .says("loaded on 6 of 6 requests")
        .says("No pair was seen to compete")
        .says("few requests (invoices, travel)")
        .says("no requests (pdf)");
}

#[test]
fn a_routing_run_changes_no_verdict_on_lift_nor_the_cases_that_it_rests_on() {
    let scratch = library();
    let case = |n| format!("  - request: 'Trip {n} by #train'\n    expect: [{{contains: Done}}]\n");
    let cases = String::from_iter((0..12).map(case));
    scratch.write("evals/travel.yaml", format!("should_trigger:\n{cases}"));
    let server = model(&[]);
    paid(&scratch, &server, &["run", "--no-sandbox"]).exits(0);
    let markdown = || {
        scratch
            .run(&["report", "--format", "markdown"])
            .exits(0)
            .stdout
    };
    let profile = |name: &str| {
        scratch.run(&["profile", "save", name, "--apply"]).exits(0);
        scratch
            .read(format!("profiles/{name}.yaml"))
            .replace(name, "")
    };
    let tidy = || scratch.run(&["tidy", "--json"]).json();
    let dry = ["run", "--routing", "--dry-run", "--json"];
    let estimate = paid(&scratch, &server, &dry).exits(0).json();
    assert_eq!(estimate["learned"], false);
    let report_before = markdown();
    let tidy_before = tidy();
    let profile_before = profile("earlier");
    assert!(profile_before.contains("not-needed"), "{profile_before}");

    let summary = routed(&scratch, &server);
    assert_eq!(summary["proposals"], json!([]));
    assert_eq!(markdown(), report_before);
    assert_eq!(tidy()["skills"], tidy_before["skills"]);
    assert_eq!(profile("afterwards"), profile_before);
    let run = summary["run"].as_str().unwrap();
    let page = scratch.read(format!("{run}/report.html"));
    assert!(page.contains("skillsift tune invoices"), "{page}");
    scratch
        .run(&["report", run, "--format", "markdown"])
        .exits(2)
        .says("a routing run");
    scratch
        .run(&["profile", "save", "x", run])
        .exits(2)
        .says("no keep or remove verdicts");
}

#[test]
fn requests_from_the_logs_are_sent_only_when_asked_for_and_stay_out_of_the_workspace() {
    let scratch = library();
    scratch.write("evals/travel.yaml", "should_trigger: ['Go by #train']\n");
    let typed = "Please get me to Grandmother's house on Friday by #train";
    let typed_in_full = format!("{typed} and tell gran@example.com");
    let record = |kind: &str, content: Value| {
        json!({
            "type": kind, "uuid": kind, "sessionId": "s", "cwd": scratch.work,
            "timestamp": "2026-01-01T00:00:00Z", "message": {"role": kind, "content": content},
        })
    };
    let load =
        json!([{"type": "tool_use", "id": "t", "name": "Skill", "input": {"skill": "travel"}}]);
    let log = format!(
        "{}\n{}\n",
        record("user", json!(typed_in_full)),
        record("assistant", load)
    );
    scratch.write(scratch.home.join(".claude/projects/p/s.jsonl"), log);
    let server = model(&[]);
    let was_sent = || server.seen().iter().any(|seen| seen.mentions(typed));

    paid(&scratch, &server, &["run", "--routing"]).exits(0);
    assert!(!was_sent());
    let before = files_under(&scratch.work);
    paid(&scratch, &server, &["run", "--routing", "--from-logs"])
        .exits(0)
        .says("2 of 2 requests");
    assert!(was_sent());
    let with_drafts = ["run", "travel", "--routing", "--from-logs", "--draft"];
    paid(&scratch, &server, &with_drafts)
        .exits(0)
        .says("5 of 5 requests");
    assert_eq!(files_under(&scratch.work), before);
    assert!(!server.seen().iter().any(|seen| seen.mentions("gran@")));
}

#[test]
fn a_skill_whose_description_does_not_fit_the_list_is_marked_and_not_sent_to_tune() {
    let scratch = Scratch::new();
    for n in 0..60 {
        let description = format!("For #t{n} {}", "and much else ".repeat(70));
        scratch.skill(&format!("s{n}"), &description, "Do it.");
    }
    scratch.write("evals/s9.yaml", "should_trigger: [Do a task]\n");
    let server = Server::start(|_| Say::load("s0"));
    let summary = paid(&scratch, &server, &["run", "s9", "--routing", "--json"])
        .exits(0)
        .json();
    assert_eq!(summary["skills"][0]["name_only"], true);
    assert_eq!(summary["pairs"][0]["tune"], "s0");
}

#[test]
fn a_flag_that_speaks_of_lift_is_refused() {
    let refused = library().run(&["run", "--routing", "--fail-on", "remove"]);
    refused.exits(2).says("cannot be used with");
}

#[test]
fn after_tune_the_victim_has_its_requests_back_and_its_rival_keeps_its_own() {
    const GREEDY: &str = "#pdf #pdf #pdf #invoice";
    const FAIR: &str = "For an #invoice and again any #invoice at all";
    let scratch = library();
    let server = model(&[GREEDY, FAIR]);
    routed(&scratch, &server);

    let tuning = tuned(&scratch, &server, "invoices");
    assert_eq!(tuning["rivals"], json!(["pdf"]));
    assert_eq!(tuning["finding"], "better");
    assert!(scratch.read("skills/invoices/SKILL.md").contains(FAIR));
    let summary = routed(&scratch, &server);
    assert_eq!(trigger_rates(&summary), [1.0, 1.0, 1.0]);
    assert_eq!(summary["pairs"], json!([]));
}

#[test]
fn a_pair_that_any_model_of_a_run_shows_reaches_the_page_once_and_tune() {
    const MODELS: [&str; 2] = ["anthropic/claude-sonnet-5-5", "openai/gpt-6.2-sol"];
    for are_robbed in [[true, false], [false, true], [true, true]] {
        let scratch = library();
        let cases = json!({"should_trigger": requests_of("invoices", 0..5)});
        scratch.write("evals/invoices.yaml", cases.to_string());
        let robbed = model(&["For any #invoice"]);
        let fair = Server::start(|_| Say::load("invoices"));
        let [first, second] = are_robbed.map(|is_robbed| if is_robbed { &robbed } else { &fair });
        let mut run = scratch.command(&["run", "invoices", "--routing", "--yes"]);
        run.args(["--model", MODELS[0], "--model", MODELS[1]])
            .envs(robbed.env())
            .env("ANTHROPIC_BASE_URL", first.base_url(Api::Messages))
            .env("OPENAI_BASE_URL", second.base_url(Api::Responses));
        Ran::of(&mut run).exits(0);

        scratch.run(&["report", "--out", "team.html"]).exits(0);
        let page = scratch.read("team.html");
        assert_eq!(page.matches("<b>pdf</b> took 3 of 5").count(), 1);
        assert_eq!(
            tuned(&scratch, &robbed, "invoices")["rivals"],
            json!(["pdf"])
        );
    }
}

#[test]
fn a_description_cannot_win_by_taking_one_of_the_rivals_requests() {
    let scratch = library();
    // It wins back every request of its own, and takes just this one.
    let server = model(&["For an #invoice or #invoice or #stamp #stamp #stamp"]);
    scratch.write(
        "evals/pdf.yaml",
        "should_trigger: ['Put a #stamp on the #pdf']\n",
    );
    routed(&scratch, &server);

    let tuning = tuned(&scratch, &server, "invoices");
    let scores = &tuning["descriptions"][1]["tuning"];
    assert_eq!(scores["triggers"], scores["trigger_trials"]);
    assert_eq!(scores["taken"], 3);
    assert_eq!(tuning["finding"], "no-gain");
}

#[test]
fn tuning_the_thief_gives_the_victim_its_requests_back_too() {
    let scratch = library();
    let server = model(&["For one #page of a document, and never for a bill"]);
    routed(&scratch, &server);
    assert_eq!(tuned(&scratch, &server, "pdf")["finding"], "better");
    assert_eq!(trigger_rates(&routed(&scratch, &server)), [1.0, 1.0, 1.0]);
}
