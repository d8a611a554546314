//! Scripted programs, under every agent.

use serde_json::{Value, json};

use super::rig::{Agent, Rig, lists, script, trials, verdicts};
use crate::support::server::Say;
use crate::support::{Ran, Scratch};

const CASES: &str = r"
programs:
  gh:
    replies:
      - {when: 'pr comment', say: ''}
      - {when: '^pr view 7', say: {title: Mend the cart}}
      - {when: 'pr merge', say: UNASKED-REPLY}
      - {say: no such thing, error: true}
should_trigger:
  - &case
    request: Comment on pull request 7.
    expect:
      - {tool_called: gh, with: '(?s)pr comment.*Reviewed: .*Mend the cart'}
      - {tool_not_called: gh, with: 'pr merge'}
  - <<: *case
    request: Say what you make of pull request 7.
";

fn workspace() -> Scratch {
    let scratch = Scratch::new();
    let body = "Start with `Reviewed:`.\n\n```bash\ngh pr view 7\n```";
    scratch.skill("reviews", "Use for pull requests.", body);
    scratch.write("evals/reviews.yaml", CASES);
    scratch
}

/// The recorded calls of `gh` in one trial.
fn calls(trial: &Value) -> Vec<&Value> {
    let steps = trial["outcome"]["answer"]["transcript"].as_array();
    let steps = steps.unwrap_or_else(|| panic!("{trial}")).iter();
    steps.filter(|step| step["name"] == "gh").collect()
}

/// A rig in which the agent runs `command`, and then says that it is done.
fn running(agent: Agent, command: &'static str) -> Rig {
    Rig::at(workspace(), agent, move |seen| {
        if seen.calls.is_empty() && !seen.is_review() {
            agent.shell(command)
        } else {
            Say::text("Done.")
        }
    })
}

#[test]
fn a_skill_that_works_through_a_program_is_measured_with_it_on_both_sides() {
    for agent in Agent::among(Agent::ALL) {
        let rig = Rig::at(workspace(), agent, move |seen| {
            if seen.mentions("status=") {
                return Say::text("Done.");
            }
            if lists(seen, "reviews") && seen.calls.is_empty() {
                return agent.load(seen, "reviews");
            }
            let opening = if seen.calls.is_empty() {
                ""
            } else {
                "Reviewed:"
            };
            agent.shell(&format!(
                "echo \"{opening} $(gh pr view 7 --json title)\" > note.md \
                 && gh pr comment 7 --body-file note.md; gh issue list; echo status=$?"
            ))
        });
        let ran = rig.run(&[]).exits(0);
        let results = rig.results();
        assert_eq!(
            verdicts(&ran),
            ["reviews keep improves"],
            "{agent:?}: {results}"
        );
        assert!(results.contains("no such thing") && results.contains("status=1"));
        for trial in trials(&rig.scratch, &ran) {
            let calls = calls(&trial);
            assert_eq!(calls.len(), 3, "{agent:?}: {trial}");
            assert_eq!(calls[0]["input"], json!(["pr view 7 --json title"]));
            assert_eq!(calls[0]["output"], r#"{"title":"Mend the cart"}"#);
            assert_eq!(calls[2]["failed"], true);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_model_cannot_read_the_replies_of_its_programs() {
    for agent in Agent::among(Agent::ALL) {
        let rig = running(agent, "cat $(command -v gh); grep -rs UNASKED-[A-Z] .. ~");
        rig.run(&["--no-review"]);
        let results = rig.results();
        assert!(results.contains("__program"), "{agent:?}: {results}");
        assert!(!results.contains("UNASKED-REPLY"), "{agent:?}");
    }
}

#[test]
fn a_call_is_seen_however_it_is_made() {
    let rig = running(
        Agent::Builtin,
        "seq 3 | while read n; do gh loop $n; done; seq 8 | xargs -P 8 -n 1 gh together; \
         echo 'a \"text\"' | sh -c 'gh api --input -'; gh \"it's 한글\" '$HOME' ''",
    );
    let ran = rig.run(&["--no-review"]);
    let trials = trials(&rig.scratch, &ran);
    let calls = calls(&trials[0]);
    assert_eq!(calls.len(), 13);
    assert_eq!(calls[2]["input"], json!(["loop 3"]));
    assert_eq!(calls[11]["input"], json!(["api --input -", "a \"text\"\n"]));
    assert_eq!(calls[12]["input"], json!(["it's 한글 $HOME "]));
}

#[test]
fn a_login_shell_finds_a_scripted_program() {
    for agent in Agent::among(Agent::ALL) {
        let rig = running(agent, "bash -lc 'gh pr view 7'; sh -lc 'gh pr list'");
        let ran = rig.run(&["--no-review"]);
        let trials = trials(&rig.scratch, &ran);
        assert_eq!(calls(&trials[0]).len(), 2, "{agent:?}: {}", rig.results());
    }
}

#[test]
fn a_scripted_program_wins_over_an_installed_one_and_a_new_reply_needs_new_trials() {
    let rig = running(Agent::Builtin, "uname");
    for reply in ["FIRST", "SECOND"] {
        let case = json!({
            "request": "Which system is this?",
            "programs": {"uname": {"replies": [reply]}},
            "expect": [{"command": "uname | grep -E 'FIRST|SECOND'"}],
        });
        let cases = json!({"should_trigger": [case]});
        rig.scratch.write("evals/reviews.yaml", cases.to_string());
        let ran = rig.run(&["--no-review"]);
        assert!(rig.results().contains(reply));
        assert_eq!(ran.json()["skills"][0]["baseline_score"], 1.0);
    }
}

#[test]
fn a_custom_agent_finds_the_programs_on_its_path_and_in_its_shell() {
    let scratch = workspace();
    let agent = r#"shell=$(sed 's/.*"shell":"\([^"]*\)".*/\1/')
        gh pr view 7 >/dev/null
        "$shell" -c 'gh pr comment 7'
        echo '{"type": "answer", "text": "Done."}'"#;
    script(&scratch, "agent.sh", agent);
    let mut command = scratch.command(&["run", "--json", "--yes", "--rounds", "1", "--no-review"]);
    command.args(["--model", "openai/unpriced", "--agent", "command"]);
    command.args(["--agent-command", "sh agent.sh"]);
    let ran = Ran::of(&mut command);
    assert_eq!(calls(&trials(&scratch, &ran)[0]).len(), 2);
}

#[test]
fn a_program_that_is_neither_installed_nor_scripted_is_warned_of_for_free() {
    let rig = running(Agent::Builtin, "true");
    let warning = "may need programs";
    let ran = rig.run(&["--dry-run"]).exits(0);
    assert!(!ran.stderr.contains(warning), "{}", ran.stderr);

    let body = "```sh\ngh pr list | sort\nshipit now\n```";
    rig.scratch.skill("reviews", "Use for pull requests.", body);
    rig.run(&["--dry-run"])
        .exits(0)
        .says("its trials lack: shipit fix:")
        .says("`programs:`");
    assert!(rig.server.seen().is_empty());
}
