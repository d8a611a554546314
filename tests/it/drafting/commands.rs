//! Drafted cases that run something: `command` checks and scripted programs.

use serde_json::{Value, json};

use super::{paid, workspace};
use crate::support::server::{Say, Seen, Server};

fn reply(cases: &[Value]) -> Say {
    let reply = json!({"should_trigger": cases, "should_not_trigger": ["Book me a train"]});
    Say::text(reply.to_string())
}

fn commanding(command: &str) -> Value {
    json!({
        "request": "Commit the change for ticket 412.",
        "commits": [{"message": "Start", "files": {"a.txt": "a"}}],
        "files": {"a.txt": "b"},
        "expect": [{"command": command}],
    })
}

fn is_drafting(seen: &Seen) -> bool {
    seen.tools.is_empty() && seen.mentions("should_not_trigger")
}

#[test]
fn a_command_that_needs_no_work_or_could_never_pass_is_refused() {
    for (command, complaint) in [
        ("git log | grep Start && grep b a.txt", "untouched files"),
        ("shipit verify", "shipit, which is not installed"),
        ("if true; then false", "not valid in a shell"),
    ] {
        let server = Server::start(move |_| reply(&[commanding(command)]));
        paid(&workspace(), &server, &["draft", "cases"]).exits(3);
        assert!(server.seen()[1].mentions(complaint), "{command}");
    }
}

#[test]
fn a_drafted_command_runs_only_in_the_sandbox() {
    let scratch = workspace();
    let outside = scratch.home.join("touched");
    let command = format!("touch {outside:?}; git log | grep OPS-412");
    let server = Server::start(move |seen| match is_drafting(seen) {
        true => reply(&[commanding(&command)]),
        false => Say::text("Done."),
    });
    paid(&scratch, &server, &["run", "--draft", "--no-sandbox"]).says("no sandbox here");

    paid(&scratch, &server, &["draft", "cases", "--apply"]).exits(0);
    assert!(scratch.read("evals/ticket-ids.yaml").contains("command:"));
    paid(&scratch, &server, &["run", "--no-sandbox"]).says("only in the sandbox");
    assert!(!outside.exists());
}

#[test]
fn drafted_programs_and_commands_give_a_verdict_and_are_not_drafted_again() {
    let commenting = json!({
        "request": "Tell the reviewers of pull request 7 which ticket it closes.",
        "programs": {"gh": {"replies": [
            {"when": "pr comment", "say": ""},
            {"when": "pr view", "say": {"title": "Mend 412"}},
        ]}},
        "expect": [{"tool_called": "gh", "with": "(?s)pr comment.*OPS-412"}],
    });
    let server = Server::start(move |seen| {
        if is_drafting(seen) {
            return reply(&[commanding("git log | grep OPS-412"), commenting.clone()]);
        }
        if seen.mentions("Book me") || seen.called("Bash") {
            return Say::text("Done.");
        }
        if seen.mentions("- ticket-ids:") && seen.calls.is_empty() {
            return Say::load("ticket-ids");
        }
        let ticket = if seen.called("Skill") {
            "OPS-412"
        } else {
            "412"
        };
        let command = if seen.mentions("reviewers") {
            format!("gh pr comment 7 -b 'Closes {ticket}'")
        } else {
            format!("git commit -am {ticket}")
        };
        Say::call("Bash", json!({"command": command}))
    });
    let scratch = workspace();
    let run = || {
        paid(&scratch, &server, &["run", "--draft", "--json"])
            .exits(0)
            .json()
    };
    let row = &run()["skills"][0];
    assert_eq!(row["verdict"], "keep", "{row}");
    assert_eq!(row["baseline_score"], 0.0);
    assert_eq!(row["profile_score"], 1.0);
    assert_eq!(run()["spent"]["calls"], 0);
}
