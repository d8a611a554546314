//! `tune`.

use std::time::Duration;

use serde_json::{Value, json};

use super::{BODY, DESCRIPTION, paid, workspace};
use crate::support::Scratch;
use crate::support::server::{Fault, Say, Seen, Server};

const SKILL: &str = "skills/ticket-ids/SKILL.md";
const SHORT: &str = "Use for tickets.";
const NARROW: &str =
    "Use when a ticket is named: in a commit, a branch or a changelog. Not for HTTP.";

/// A model that rewrites the description as `rewrite` does, and loads the skill where `loads` says.
fn model(rewrite: fn(&Seen) -> String, loads: fn(&Seen) -> Result<bool, Fault>) -> Server {
    Server::start(move |seen| {
        writing(seen, || vec!["Too long. ".repeat(36), rewrite(seen)])
            .unwrap_or_else(|| loads(seen).map_or_else(Say::Fault, trial))
    })
}

/// The reply to a prompt for requests or for descriptions. `None` in a trial.
fn writing(seen: &Seen, descriptions: impl Fn() -> Vec<String>) -> Option<Say> {
    let ten = |words: &str| {
        (100..110)
            .map(|n| format!("{words} {n}."))
            .collect::<Vec<_>>()
    };
    let reply = if seen.system.contains("You write requests") {
        json!({"should_trigger": ten("Close ticket"), "should_not_trigger": ten("Explain HTTP")})
    } else {
        seen.system
            .contains("You rewrite")
            .then(|| json!({"descriptions": descriptions()}))?
    };
    Some(Say::text(reply.to_string()))
}

fn trial(loads: bool) -> Say {
    if loads {
        Say::load("ticket-ids")
    } else {
        Say::text("Done.")
    }
}

fn misfires_today(seen: &Seen) -> Result<bool, Fault> {
    Ok(seen.mentions(DESCRIPTION) || seen.request().contains("Close"))
}

fn tune(scratch: &Scratch, server: &Server) -> Value {
    paid(
        scratch,
        server,
        &["tune", "ticket-ids", "--json", "--apply"],
    )
    .exits(0)
    .json()
}

#[test]
fn a_misfiring_description_is_repaired_on_requests_that_the_rewriting_never_saw() {
    let scratch = workspace();
    let server = model(|_| NARROW.into(), misfires_today);
    let header = |description: &str| {
        format!(
            "---\r\nname: ticket-ids\r\n{description}# Ours.\r\nversion: 1.10\r\n---\r\n{BODY}\r\n"
        )
    };
    scratch.write(
        SKILL,
        header(&format!(
            "description: >\r\n  {DESCRIPTION}\r\nwhen_to_use: Always.\r\n"
        )),
    );
    let estimate = paid(
        &scratch,
        &server,
        &["tune", "ticket-ids", "--json", "--dry-run"],
    )
    .json()["estimate"]
        .clone();

    let tuned = tune(&scratch, &server);
    assert_eq!(tuned["finding"], "better");
    assert_eq!(
        scratch.read(SKILL),
        header(&format!("description: '{NARROW}'\r\n"))
    );
    let held_out = tuned["held_out_requests"].as_array().unwrap();
    assert!(held_out.len() >= 10);
    let rewritings: Vec<_> = server
        .seen()
        .into_iter()
        .filter(|seen| seen.system.contains("You rewrite"))
        .collect();
    assert_eq!(rewritings.len(), 1);
    assert!(
        held_out
            .iter()
            .all(|probe| !rewritings[0].mentions(probe["request"].as_str().unwrap()))
    );
    for field in ["calls", "cost_usd"] {
        let [low, spent, high] =
            [&estimate["low"], &tuned["spent"], &estimate["high"]].map(|it| it[field].as_f64());
        assert!(
            low <= spent && spent <= high,
            "{estimate} against {}",
            tuned["spent"]
        );
    }
}

#[test]
fn a_gain_on_the_tuning_requests_alone_proposes_nothing() {
    // The description is shorter too, and is obeyed for just the numbers that it lists.
    let list_failures = |seen: &Seen| {
        let numbers = (100..110).filter(|n| seen.mentions(&format!("Explain HTTP {n}.")));
        format!(
            "Numbers, not{}",
            numbers.map(|n| format!(" #{n}")).collect::<String>()
        )
    };
    let server = model(list_failures, |seen| {
        let excepted = seen
            .request()
            .strip_prefix("Explain HTTP ")
            .is_some_and(|n| seen.mentions(&format!("#{}", &n[..3])));
        Ok(!excepted)
    });
    let tuned = tune(&workspace(), &server);
    assert_eq!(tuned["descriptions"][1]["tuning"]["misfires"], 0);
    assert_eq!(
        (&tuned["finding"], &tuned["proposals"]),
        (&json!("not-confirmed"), &json!([]))
    );
}

#[test]
fn a_description_that_never_loads_is_no_cure() {
    let tuned = tune(
        &workspace(),
        &model(
            |_| "Do not use this.".into(),
            |seen| Ok(seen.mentions(DESCRIPTION)),
        ),
    );
    assert_eq!(
        (&tuned["finding"], &tuned["proposals"]),
        (&json!("no-gain"), &json!([]))
    );
}

#[test]
fn a_shorter_description_that_triggers_as_well_is_offered() {
    let scratch = workspace();
    let server = model(
        |_| SHORT.into(),
        |seen| Ok(seen.request().contains("Close")),
    );
    paid(&scratch, &server, &["tune", "ticket-ids"])
        .exits(0)
        .says("Shorten the description of ticket-ids");
    assert!(scratch.read(SKILL).contains(DESCRIPTION));
}

#[test]
fn a_failed_trial_is_no_clean_must_not() {
    let server = model(
        |_| NARROW.into(),
        |seen| {
            if misfires_today(seen)? {
                Ok(true)
            } else {
                Err(Fault::Status(400))
            }
        },
    );
    let scratch = workspace();
    paid(&scratch, &server, &["tune", "ticket-ids", "--apply"])
        .exits(3)
        .says("HTTP 400");
    assert!(scratch.read(SKILL).contains(DESCRIPTION));
}

#[test]
fn tuning_that_the_budget_cut_short_resumes() {
    let whole = model(|_| NARROW.into(), misfires_today);
    tune(&workspace(), &whole);
    let scratch = workspace();
    let server = model(|_| NARROW.into(), misfires_today);
    paid(
        &scratch,
        &server,
        &["tune", "ticket-ids", "--budget", "0.21"],
    )
    .exits(3)
    .says("budget");
    assert!(server.bill().usd <= 0.21 && server.bill().calls > 2);
    assert_eq!(tune(&scratch, &server)["finding"], "better");
    assert_eq!(server.bill().calls, whole.bill().calls);
}

#[test]
fn a_better_and_a_shorter_description_are_both_offered_and_one_applies() {
    // Today's never loads, and the short one misses one request.
    let server = Server::start(|seen| {
        writing(seen, || {
            vec![NARROW.into(), SHORT.into(), "Do not use.".into()]
        })
        .unwrap_or_else(|| {
            let short = seen.mentions(SHORT) && !seen.request().contains("seven");
            trial(seen.request().contains("Close") && (seen.mentions(NARROW) || short))
        })
    });
    let cases = "should_trigger: [Close ticket one., Close ticket two., Close ticket three., Close ticket four., \
                 Close ticket seven., Close ticket 1., Close ticket 2., Close ticket 3., Close ticket 4., \
                 Close ticket 5., Close ticket 6.]";
    let scratch = workspace();
    scratch.write("evals/ticket-ids.yaml", cases);
    let ran = paid(&scratch, &server, &["tune", "ticket-ids"])
        .exits(0)
        .says("Only one can apply");
    assert!(
        ran.stdout
            .lines()
            .chain(ran.stderr.lines())
            .all(|line| line.chars().count() <= 80),
        "{ran:?}"
    );
    ran.says("Proposal 1 (pending): Sharpen")
        .says("Proposal 2 (pending): Shorten");
    scratch.run(&["approve", "2"]).exits(0);
    scratch.run(&["approve", "1"]).exits(2);
    assert!(scratch.read(SKILL).contains(SHORT));

    scratch.run(&["undo", "2"]).exits(0);
    let tuned = tune(&scratch, &server);
    assert_eq!([&tuned["chosen"], &tuned["shorter"]], [1, 2]);
    assert!(scratch.read(SKILL).contains(NARROW));
}

#[test]
fn a_model_that_reaches_for_the_shell_is_still_measured() {
    let server = Server::start(|seen| match writing(seen, || vec![NARROW.into()]) {
        Some(say) => say,
        None if seen.called("Bash") => trial(misfires_today(seen) == Ok(true)),
        None => Say::call("Bash", json!({"command": "ls"})),
    });
    assert_eq!(tune(&workspace(), &server)["finding"], "better");
    assert!(
        server
            .seen()
            .iter()
            .any(|seen| seen.mentions("does not have a shell"))
    );
}

#[test]
fn an_edit_made_while_tuning_stays() {
    let scratch = workspace();
    let file = scratch.work.join(SKILL);
    let edited = scratch.read(SKILL) + "Added meanwhile.\n";
    let server = Server::start(move |seen| {
        let rewrite = || {
            std::fs::write(&file, &edited).unwrap();
            vec![NARROW.into()]
        };
        writing(seen, rewrite).unwrap_or_else(|| trial(misfires_today(seen) == Ok(true)))
    });
    tune(&scratch, &server);
    let skill = scratch.read(SKILL);
    assert!(
        skill.contains(NARROW) && skill.contains("Added meanwhile."),
        "{skill}"
    );
}

#[test]
fn the_trials_under_way_at_a_failure_finish() {
    let server = Server::start(|seen| match writing(seen, Vec::new) {
        Some(say) => say,
        None if seen.request().contains("fails") => Say::Fault(Fault::Status(400)),
        None => {
            std::thread::sleep(Duration::from_millis(500));
            trial(true)
        }
    });
    let scratch = workspace();
    scratch.write("evals/ticket-ids.yaml", "should_trigger: [This one fails.]");
    let ran = paid(&scratch, &server, &["tune", "ticket-ids"]).exits(3);
    assert!(!ran.stderr.contains("gave no bill"), "{ran:?}");
    ran.says(&format!("on {} calls", server.bill().calls));
}
