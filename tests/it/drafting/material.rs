//! What a drafter is shown, and what it is told when it is asked again.

use serde_json::{Value, json};

use super::{paid, workspace};
use crate::support::Scratch;
use crate::support::server::{Say, Server};

fn case(request: &str, check: Value) -> Value {
    json!({"request": request, "expect": [check]})
}

fn first_prompt(scratch: &Scratch) -> String {
    let server = Server::start(|_| Say::text(r#"{"cannot_test": "It needs a phone."}"#));
    paid(scratch, &server, &["draft", "cases"]).exits(0);
    server.seen()[0].request().to_owned()
}

#[test]
fn the_files_that_a_skill_cites_come_first_and_all_stay_within_a_limit() {
    let scratch = Scratch::new();
    scratch.skill("ports", "Use for ports.", "See references/zones.md.");
    scratch.write("skills/ports/references/zones.md", "Mail ops@corp.io: 7443");
    for number in 0..9 {
        let name = format!("skills/ports/references/long-{number}.md");
        scratch.write(name, "Filler. ".repeat(5_000));
    }
    let prompt = first_prompt(&scratch);
    assert!(prompt.contains("Mail ops@corp.io: 7443"));
    assert!(prompt.contains(r#"<file path="references/long-8.md" shown="no"/>"#));
    assert!(prompt.chars().count() < 43_000, "{}", prompt.len());
}

#[test]
fn a_skills_secrets_and_its_cases_are_never_shown() {
    let scratch = Scratch::new();
    let token = format!("ghp_{}", "HIDDEN7".repeat(6));
    let body = format!("Read .env, config.json and notes.md. Log in with {token}.");
    scratch.skill("ports", "Use for ports.", &body);
    for name in [
        ".env",
        "prod.env",
        "config.json",
        "references/credentials.md",
        "assets/token.txt",
        "evals/answers.md",
    ] {
        scratch.write(format!("skills/ports/{name}"), "HIDDEN");
    }
    scratch.write(
        "skills/ports/references/setup.md",
        "SHOWN\nexport DB_PASSWORD=HIDDEN42\n",
    );
    #[cfg(unix)]
    std::os::unix::fs::symlink(".env", scratch.work.join("skills/ports/notes.md")).unwrap();
    let prompt = first_prompt(&scratch);
    assert!(prompt.contains("SHOWN"), "{prompt}");
    assert!(!prompt.contains("HIDDEN"), "{prompt}");
}

#[test]
#[cfg(unix)]
fn the_drafter_is_told_which_programs_there_are() {
    let scratch = Scratch::new();
    let body = "```bash\nshipit status | sort\n```";
    scratch.skill("ports", "Use for ports.", body);
    let prompt = first_prompt(&scratch);
    let lists = |heading: &str, program: &str| {
        let line = prompt.lines().find(|line| line.starts_with(heading));
        line.unwrap().split(' ').any(|word| word == program)
    };
    assert!(lists("Installed", "sort") && lists("Not installed", "shipit"));
    assert!(!lists("Installed", "shipit"));
}

#[test]
fn a_second_ask_shows_what_was_refused_and_asks_only_for_the_rest() {
    let scratch = workspace();
    let server = Server::start(|seen| {
        let reply = if seen.mentions("Refused:") {
            json!({"should_trigger": [case("Name the branch for bug 9", json!({"regex": "OPS-9"}))]})
        } else {
            json!({
                "should_trigger": [
                    case("Write the subject for ticket 412", json!({"contains": "OPS-412"})),
                    case("Name the branch for bug 9", json!({"regex": "(OPS-9"})),
                ],
                "should_not_trigger": ["What does HTTP 412 mean?"],
            })
        };
        Say::text(reply.to_string())
    });
    paid(&scratch, &server, &["draft", "cases", "--apply"])
        .exits(0)
        .says("Add 3 cases");
    let again = &server.seen()[1];
    assert!(again.mentions("(OPS-9") && again.mentions("Refused: bad regex"));
    assert!(again.mentions("Write 1 should_trigger and 0 should_not_trigger"));
}

#[test]
fn a_case_that_stays_bad_costs_only_itself() {
    let scratch = workspace();
    let mut good = case("Write the subject for 412", json!({"contains": "OPS-412"}));
    good["files"] = json!({".agents/team-context.md": "We are payments."});
    let bad = case("Name the branch for bug 9", json!({"regex": "(OPS"}));
    let reply = json!({"should_trigger": [bad, good], "should_not_trigger": ["Book a train"]});
    let server = Server::start(move |_| Say::text(reply.to_string()));
    paid(&scratch, &server, &["draft", "cases", "--apply"])
        .exits(0)
        .says("bad regex")
        .says("Add 2 cases");
    assert!(!scratch.read("evals/ticket-ids.yaml").contains("bug 9"));
}
