//! `tune`.

use serde_json::{Value, json};

use super::{BODY, DESCRIPTION, paid, workspace};
use crate::support::Scratch;
use crate::support::server::{Fault, Say, Seen, Server};

const SKILL: &str = "skills/ticket-ids/SKILL.md";
const NARROW: &str = "Use when a ticket is named: in a commit, a branch or a changelog. Not for HTTP.";

/// A model that rewrites the description as `rewrite` does, and loads the skill where `loads` says.
fn model(rewrite: fn(&Seen) -> String, loads: fn(&Seen) -> Result<bool, Fault>) -> Server {
    Server::start(move |seen| {
        let ten = |words: &str| (100..110).map(|n| format!("{words} {n}.")).collect::<Vec<_>>();
        if seen.system.contains("You write requests") {
            Say::text(
                json!({"should_trigger": ten("Close ticket"), "should_not_trigger": ten("Explain HTTP")}).to_string(),
            )
        } else if seen.system.contains("You rewrite") {
            Say::text(json!({"descriptions": ["Too long. ".repeat(36), rewrite(seen)]}).to_string())
        } else {
            loads(seen)
                .map_or_else(Say::Fault, |loads| if loads { Say::load("ticket-ids") } else { Say::text("Done.") })
        }
    })
}

fn misfires_today(seen: &Seen) -> Result<bool, Fault> {
    Ok(seen.mentions(DESCRIPTION) || seen.request().contains("Close"))
}

fn tune(scratch: &Scratch, server: &Server) -> Value {
    paid(scratch, server, &["tune", "ticket-ids", "--json", "--apply"]).exits(0).json()
}

#[test]
fn a_misfiring_description_is_repaired_on_requests_that_the_rewriting_never_saw() {
    let (scratch, server) = (workspace(), model(|_| NARROW.into(), misfires_today));
    let header = |description: &str| {
        format!("---\r\nname: ticket-ids\r\n{description}# Ours.\r\nversion: 1.10\r\n---\r\n{BODY}\r\n")
    };
    scratch.write(SKILL, header(&format!("description: >\r\n  {DESCRIPTION}\r\nwhen_to_use: Always.\r\n")));
    let estimate = paid(&scratch, &server, &["tune", "ticket-ids", "--json", "--dry-run"]).json()["estimate"].clone();

    let tuned = tune(&scratch, &server);
    assert_eq!(tuned["finding"], "better");
    assert_eq!(scratch.read(SKILL), header(&format!("description: '{NARROW}'\r\n")));
    let held_out = tuned["held_out_requests"].as_array().unwrap();
    assert!(held_out.len() >= 10);
    let rewritings: Vec<_> = server.seen().into_iter().filter(|seen| seen.system.contains("You rewrite")).collect();
    assert_eq!(rewritings.len(), 1);
    assert!(held_out.iter().all(|probe| !rewritings[0].mentions(probe["request"].as_str().unwrap())));
    for field in ["calls", "cost_usd"] {
        let [low, spent, high] = [&estimate["low"], &tuned["spent"], &estimate["high"]].map(|it| it[field].as_f64());
        assert!(low <= spent && spent <= high, "{estimate} against {}", tuned["spent"]);
    }
}

#[test]
fn a_gain_on_the_tuning_requests_alone_proposes_nothing() {
    // The description is shorter too, and is obeyed for just the numbers that it lists.
    let list_failures = |seen: &Seen| {
        let numbers = (100..110).filter(|n| seen.mentions(&format!("Explain HTTP {n}.")));
        format!("Numbers, not{}", numbers.map(|n| format!(" #{n}")).collect::<String>())
    };
    let server = model(list_failures, |seen| {
        let excepted =
            seen.request().strip_prefix("Explain HTTP ").is_some_and(|n| seen.mentions(&format!("#{}", &n[..3])));
        Ok(!excepted)
    });
    let tuned = tune(&workspace(), &server);
    assert_eq!(tuned["descriptions"][1]["tuning"]["misfires"], 0);
    assert_eq!((&tuned["finding"], &tuned["proposals"]), (&json!("not-confirmed"), &json!([])));
}

#[test]
fn a_description_that_never_loads_is_no_cure() {
    let tuned = tune(&workspace(), &model(|_| "Do not use this.".into(), |seen| Ok(seen.mentions(DESCRIPTION))));
    assert_eq!((&tuned["finding"], &tuned["proposals"]), (&json!("no-gain"), &json!([])));
}

#[test]
fn a_shorter_description_that_triggers_as_well_is_offered() {
    let (scratch, server) =
        (workspace(), model(|_| "Use for tickets.".into(), |seen| Ok(seen.request().contains("Close"))));
    paid(&scratch, &server, &["tune", "ticket-ids"]).exits(0).says("Shorten the description of ticket-ids");
    assert!(scratch.read(SKILL).contains(DESCRIPTION));
}

#[test]
fn a_failed_trial_is_no_clean_must_not() {
    let server =
        model(|_| NARROW.into(), |seen| if misfires_today(seen)? { Ok(true) } else { Err(Fault::Status(400)) });
    let scratch = workspace();
    paid(&scratch, &server, &["tune", "ticket-ids", "--apply"]).exits(3).says("HTTP 400");
    assert!(scratch.read(SKILL).contains(DESCRIPTION));
}

#[test]
fn tuning_that_the_budget_cut_short_resumes() {
    let whole = model(|_| NARROW.into(), misfires_today);
    tune(&workspace(), &whole);
    let (scratch, server) = (workspace(), model(|_| NARROW.into(), misfires_today));
    paid(&scratch, &server, &["tune", "ticket-ids", "--budget", "0.21"]).exits(3).says("budget");
    assert!(server.bill().usd <= 0.21 && server.bill().calls > 2);
    assert_eq!(tune(&scratch, &server)["finding"], "better");
    assert_eq!(server.bill().calls, whole.bill().calls);
}
