//! What each agent is sent, and what a trial can find in its clone.

use super::*;

/// The first request of each trial of the first case.
fn openings(rig: &Rig) -> Vec<String> {
    let mut requests = rig.server.seen();
    requests.retain(|seen| seen.calls.is_empty() && seen.mentions("TASK 1"));
    requests.iter().map(|seen| seen.json.to_string()).collect()
}

#[test]
fn every_agent_sends_the_doc_once_on_the_side_that_has_it_and_not_on_the_other() {
    for agent in Agent::among(Agent::ALL) {
        for (name, other) in [("CLAUDE.md", "AGENTS.md"), ("AGENTS.md", "CLAUDE.md")] {
            let rig = Rig::new(agent, model);
            let scratch = &rig.scratch;
            scratch.write(name, format!("{RULE}\n\n@docs/style.md\n"));
            scratch.write("docs/style.md", "IMPORTED");
            for place in [other, ".claude/rules/one.md"] {
                scratch.write(place, "PLANTED");
            }
            for place in [".claude/CLAUDE.md", ".codex/AGENTS.md"] {
                scratch.write(scratch.home.join(place), "PLANTED");
            }
            scratch.write(scratch.tmp.join("CLAUDE.md"), "PLANTED");
            commit(scratch);
            write_cases(scratch, name, "TASK", &json!({"repo": ".."}));

            let ran = rig.run(&[name]).exits(0);
            assert_eq!(
                verdicts(&ran),
                [format!("{name} keep improves")],
                "{agent:?}"
            );
            let times_sent = |text: &str| {
                let mut times =
                    Vec::from_iter(openings(&rig).iter().map(|it| it.matches(text).count()));
                times.sort_unstable();
                times
            };
            let follows_imports = agent != Agent::Codex || name == "CLAUDE.md";
            assert_eq!(times_sent(RULE), [0, 1], "{agent:?} {name}");
            assert_eq!(
                times_sent("IMPORTED"),
                [0, usize::from(follows_imports)],
                "{agent:?} {name}"
            );
            assert_eq!(times_sent("PLANTED"), [0, 0], "{agent:?} {name}");
        }
    }
}

#[test]
fn claude_code_loads_a_doc_from_any_place_and_no_other_doc_as_it_works() {
    for agent in Agent::among([Agent::ClaudeCode]) {
        for (name, owner) in [
            (".claude/CLAUDE.md", "claude-CLAUDE.md"),
            ("api/CLAUDE.md", "api-CLAUDE.md"),
            ("../home/.claude/CLAUDE.md", "home-claude-CLAUDE.md"),
        ] {
            let rig = Rig::new(agent, |seen| match seen.calls.len() {
                0 => Say::call("Read", json!({"file_path": "web/page.txt"})),
                _ => model(seen),
            });
            let scratch = &rig.scratch;
            scratch.write(name, RULE);
            scratch.write("web/page.txt", "SOURCE");
            for place in ["CLAUDE.md", "web/CLAUDE.md"] {
                scratch.write(place, "PLANTED");
            }
            commit(scratch);
            write_cases(scratch, owner, "TASK", &json!({"repo": ".."}));
            let row = only_row(&rig.run(&[name]).exits(0));
            assert_eq!(row["lift"], 1.0, "{name}");
            assert!(was_sent(&rig, "SOURCE"), "{name}");
            assert!(!was_sent(&rig, "PLANTED"), "{name}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_command_finds_the_doc_in_its_first_message() {
    let scratch = project(RULE).scratch;
    let agent = r#"case $(cat) in *WHOLE-CENTS*TASK*) text=good;; *) text=dunno;; esac
        echo "{\"type\": \"answer\", \"text\": \"$text\"}""#;
    crate::clis::rig::script(&scratch, "agent.sh", agent);
    let line = "run CLAUDE.md --json --yes --model openai/unpriced --agent command --agent-command ./agent.sh";
    let ran = scratch.run(&Vec::from_iter(line.split(' '))).exits(0);
    assert_eq!(verdicts(&ran), ["CLAUDE.md keep improves"]);
}

#[cfg(unix)]
#[test]
fn the_side_without_the_doc_finds_it_neither_in_the_clone_nor_in_its_history() {
    const SEARCH: &str = "grep -rh . --exclude-dir=.git .; git cat-file --batch-all-objects --batch | grep -a CENTS; \
        git log --format=LOGGED-%s; git tag; git fsck 2>&1; echo \"STATUS=$(git status --short).\"";
    let agent = Agent::Builtin;
    let rig = Rig::new(agent, move |seen| match seen.calls.len() {
        0 => agent.shell(SEARCH),
        _ => model(seen),
    });
    let scratch = &rig.scratch;
    scratch.write("cart.py", "SOURCE\n");
    scratch.write("GEMINI.md", "An older name for WHOLE-CENTS.");
    commit(scratch);
    git(scratch, &scratch.work, &["tag", "-a", "v1", "-m", "First"]);
    git(scratch, &scratch.work, &["switch", "-qc", "topic"]);
    std::fs::remove_file(scratch.work.join("GEMINI.md")).unwrap();
    scratch.write("AGENTS.md", format!("{RULE}\n\n@docs/money.md\n"));
    scratch.write("docs/money.md", "More on CENTS.");
    std::os::unix::fs::symlink("AGENTS.md", scratch.work.join("CLAUDE.md")).unwrap();
    commit(scratch);
    write_cases(scratch, "CLAUDE.md", "TASK", &json!({"repo": ".."}));

    let ran = rig.run(&["CLAUDE.md"]).exits(0);
    assert_eq!(verdicts(&ran), ["CLAUDE.md keep improves"]);
    let mut searches = rig.server.seen();
    searches.retain(|seen| !seen.results.is_empty());
    assert_eq!(searches.len(), 4);
    for seen in searches {
        let found = &seen.results[0];
        assert_eq!(
            found.contains("CENTS"),
            seen.system.contains(RULE),
            "{found}"
        );
        assert!(found.contains("SOURCE"), "{found}");
        assert!(
            found.contains("LOGGED-Change\nLOGGED-Change\nv1\nSTATUS=."),
            "{found}"
        );
    }
    assert!(scratch.read("AGENTS.md").starts_with(RULE));
}

#[cfg(unix)]
#[test]
fn no_check_passes_on_the_docs_own_text() {
    let rig = project(RULE);
    let case = |request| json!({"request": request, "expect": [{"command": "grep -r CENTS ."}]});
    let cases = json!({"should_trigger": [case("One"), case("Two")]});
    rig.scratch.write("evals/CLAUDE.md.yaml", cases.to_string());
    assert_eq!(only_row(&rig.run(&["CLAUDE.md"]))["profile_score"], 0.0);
}
