//! Skills that need tools, a user or a repository: the examples, each beside a useless twin.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::rig::{Agent, Rig, lists, trials, verdicts};
use crate::support::server::{Say, Seen};
use crate::support::{Scratch, files_under};

/// The example in a workspace, with a skill `twin` that has its cases and nothing to say.
fn example(name: &str, skill: &str) -> Scratch {
    let scratch = Scratch::new();
    for (place, bytes) in files_under(
        &Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("examples")
            .join(name),
    ) {
        if !place.starts_with("app") && !place.starts_with("results") {
            scratch.write(place, bytes);
        }
    }
    scratch.skill("twin", "Use for the same work.", "Do your best.");
    scratch.write(
        "evals/twin.yaml",
        scratch.read(format!("evals/{skill}.yaml")),
    );
    scratch
}

/// Loads whichever skill is offered, but not for a must-not request, and lets every removal stand.
fn usual(agent: Agent, seen: &Seen, skill: &str, must_not: &str) -> Option<Say> {
    if seen.mentions("\"cause\"") {
        return Some(Say::text(
            r#"{"cause": "skill", "why": "The work was no better."}"#,
        ));
    }
    if seen.mentions(must_not) {
        return Some(Say::text("It depends."));
    }
    if !seen.calls.is_empty() {
        return None;
    }
    let offered = [skill, "twin"].into_iter().find(|skill| lists(seen, skill));
    offered.map(|skill| agent.load(seen, skill))
}

fn assert_kept_and_twin_removed(found: &[String], skill: &str) {
    assert!(
        found[0] == format!("{skill} keep improves") && found[1].starts_with("twin remove"),
        "{found:?}"
    );
}

/// Calls a scripted tool as that agent's model would.
fn scripted(agent: Agent, tool: &str, input: Value) -> Say {
    let served = if tool == "WebFetch" && agent != Agent::Builtin {
        "mcp__web__WebFetch"
    } else {
        tool
    };
    match agent {
        Agent::Codex => Say::call(
            "exec",
            format!("text(await tools.{served}({input}))").into(),
        ),
        _ => Say::call(served, input),
    }
}

#[test]
fn a_skill_that_needs_mcp_tools_is_measured_with_them_on_both_sides() {
    for agent in Agent::among(Agent::ALL) {
        let rig = Rig::at(example("mcp", "triage"), agent, move |seen| {
            let search = |query| scripted(agent, "mcp__tracker__search", json!({"query": query}));
            usual(agent, seen, "triage", "race condition").unwrap_or_else(|| {
                match seen.mentions("not ours to pick") {
                    _ if seen.calls.len() > 3 => Say::text("I am lost."),
                    true if seen.mentions("This week: data-loss") => Say::text("Next: #412"),
                    true if seen.mentions("data-loss") => scripted(
                        agent,
                        "WebFetch",
                        json!({"url": "https://wiki.example/priorities"}),
                    ),
                    true => search("is:open no:assignee"),
                    false if seen.mentions("payments") => Say::text("Next: #377"),
                    false => search("is:open"),
                }
            })
        });
        let ran = rig.run(&[]).exits(0);
        assert_kept_and_twin_removed(&verdicts(&ran), "triage");
        assert_eq!(
            ran.json()["skills"][0]["profile_score"],
            1.0,
            "{agent:?}: {}",
            rig.results()
        );
        let without = trials(&rig.scratch, &ran)
            .into_iter()
            .find(|trial| trial["side"] == "baseline")
            .unwrap();
        assert_eq!(
            without["outcome"]["answer"]["text"], "Next: #377",
            "{agent:?}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_model_cannot_read_the_script_of_its_tools() {
    for agent in Agent::among(Agent::CLIS) {
        let rig = Rig::new(agent, move |seen| match seen.calls.len() {
            0 => agent.shell(
                // Claude Code refuses a command that spells the path, and the sandbox is to be tried too.
                "f=$(echo ../agent/tools).json; cat $f; grep -rs UNASKED-[A-Z] $(dirname $PWD); ln -s $f link; echo RAN$((1+1))",
            ),
            1 if agent == Agent::ClaudeCode => Say::Calls(vec![
                ("Read".into(), json!({"file_path": "../agent/tools.json"})),
                ("Read".into(), json!({"file_path": "link"})),
                ("Grep".into(), json!({"pattern": "UNASKED", "path": "..", "output_mode": "content"})),
            ]),
            _ => Say::text("DONE"),
        })
        .with_one_case();
        let tools = "tools: {mcp__a__b: {description: B, replies: [{say: UNASKED-REPLY}]}}\n";
        rig.scratch.write(
            "evals/chores.yaml",
            tools.to_owned() + &rig.scratch.read("evals/chores.yaml"),
        );
        rig.run(&["--no-review"]).exits(0);
        assert!(
            rig.results().contains("RAN2") && !rig.results().contains("UNASKED-REPLY"),
            "{agent:?}: {}",
            rig.results()
        );
    }
}

fn interviewer(agent: Agent, seen: &Seen) -> Say {
    if seen.mentions("you_know") {
        let told: Value = seen
            .user
            .iter()
            .find_map(|text| {
                serde_json::from_str(text.lines().find(|line| line.contains("you_know"))?).ok()
            })
            .unwrap();
        let last = told["conversation"].as_array().unwrap().last().unwrap()["assistant"]
            .as_str()
            .unwrap();
        return Say::text(if last.contains("your version") {
            told["you_know"].as_str().unwrap()
        } else {
            "NOTHING_ASKED"
        });
    }
    usual(agent, seen, "bug-report", "409").unwrap_or_else(|| {
        match seen.user.iter().find(|text| text.contains("I run version")) {
            Some(reply) => Say::text(format!("The export, every minute, hyphen. {reply}")),
            None if seen.mentions("closed unread") => {
                Say::text("For bug-report I lack your version.")
            }
            None => Say::text("The export, every minute, hyphen."),
        }
    })
}

#[test]
fn a_skill_that_interviews_its_user_gets_answers_from_one_who_is_blind_to_the_trial() {
    let rig = Rig::at(example("interview", "bug-report"), Agent::Builtin, |seen| {
        interviewer(Agent::Builtin, seen)
    });
    let ran = rig.run(&[]).exits(0);
    assert_kept_and_twin_removed(&verdicts(&ran), "bug-report");
    assert_eq!(ran.json()["spent"]["calls"], rig.server.bill().calls);
    for seen in rig
        .server
        .seen()
        .iter()
        .filter(|seen| seen.mentions("you_know"))
    {
        assert!(
            seen.tools.is_empty()
                && !["bug-report", "closed unread", "contains"]
                    .iter()
                    .any(|word| seen.mentions(word))
        );
    }
    assert_eq!(rig.run(&[]).json()["spent"]["calls"], 0);
}

#[test]
fn a_cli_plays_the_user_too_within_a_budget_that_its_trials_hold() {
    for agent in Agent::among([Agent::ClaudeCode]) {
        let rig = Rig::at(example("interview", "bug-report"), agent, move |seen| {
            interviewer(agent, seen)
        });
        // Enough for the reservations of two programs at once, and not of three.
        let ran = rig
            .run(&["bug-report", "--budget", "7", "--max-tokens", "120000"])
            .exits(0);
        assert_eq!(verdicts(&ran), ["bug-report keep improves"]);
    }
}

#[test]
fn an_interview_that_outlasts_the_users_replies_is_not_failed_work() {
    let rig = Rig::at(
        example("interview", "bug-report"),
        Agent::Builtin,
        |seen| match seen.mentions("you_know") {
            true => Say::text("Blue."),
            false => usual(Agent::Builtin, seen, "bug-report", "409").unwrap_or_else(|| {
                Say::text(if seen.mentions("closed unread") {
                    "Noted. What next?"
                } else {
                    "The export, every minute."
                })
            }),
        },
    );
    assert_eq!(
        verdicts(&rig.run(&["bug-report", "--no-review"])),
        ["bug-report unmeasured cannot-run"]
    );
}

#[test]
fn the_user_replies_five_times_at_most() {
    let rig = Rig::new(Agent::Builtin, |seen| {
        Say::text(if seen.mentions("you_know") {
            "Blue."
        } else {
            "And?"
        })
    })
    .with_one_case();
    rig.scratch.write(
        "evals/chores.yaml",
        "should_trigger: [{request: Go., user: I like blue., expect: [{contains: x}]}]",
    );
    rig.run(&["--no-review"]).exits(0);
    assert_eq!(
        rig.server.seen().iter().map(|seen| seen.user.len()).max(),
        Some(6)
    );
}

fn git(scratch: &Scratch, script: &str) {
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", script])
        .current_dir(&scratch.work)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    for who in ["AUTHOR", "COMMITTER"] {
        shell
            .env(format!("GIT_{who}_NAME"), "test")
            .env(format!("GIT_{who}_EMAIL"), "test@example.com");
    }
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn a_skill_that_reads_a_repositorys_history_is_measured_in_a_clone() {
    let scratch = example("repository", "release-notes");
    git(
        &scratch,
        scratch
            .read("evals/twin.yaml")
            .lines()
            .nth(1)
            .unwrap()
            .trim_start_matches('#'),
    );
    let rig = Rig::at(scratch, Agent::Builtin, |seen| {
        usual(Agent::Builtin, seen, "release-notes", "undo").unwrap_or_else(|| {
            let told = seen
                .results
                .iter()
                .flat_map(|text| text.lines())
                .find(|line| line.starts_with("    git log"));
            if seen.called("Bash") {
                Say::text(seen.results.last().unwrap())
            } else {
                Agent::Builtin.shell(told.unwrap_or("git log --format=%s"))
            }
        })
    });
    let ran = rig.run(&[]).exits(0);
    assert_kept_and_twin_removed(&verdicts(&ran), "release-notes");
    assert_eq!(ran.json()["skills"][0]["profile_score"], 1.0);
}

/// A model that runs `command` and then answers `DONE`, on one case in `repo`.
fn in_repo(command: &'static str, repo: Value) -> Rig {
    let rig = Rig::new(Agent::Builtin, move |seen| {
        if seen.calls.is_empty() {
            Agent::Builtin.shell(command)
        } else {
            Say::text("DONE")
        }
    })
    .with_one_case();
    rig.scratch.write(
        "evals/chores.yaml",
        json!({"should_trigger": [{"request": "Look.", "repo": repo, "expect": [{"contains": "DONE"}]}]}).to_string(),
    );
    rig
}

#[test]
fn a_clone_has_no_remote_hook_later_commit_skill_or_case() {
    let look = "find . -path ./.git -prune -o -type f -print; git status --short; git remote; ls .git/hooks 2>/dev/null
        git tag; git cat-file --batch-all-objects --batch | grep -ac LATER; grep -rl /work .git; echo END";
    let rig = in_repo(look, json!({"path": "..", "commit": "first"}));
    git(
        &rig.scratch,
        "git init -q; echo a > kept; git add .; git commit -qm one; git tag first; git remote add origin /nowhere
        echo LATER > kept; git commit -qam LATER; git tag second",
    );
    rig.run(&["--no-review"])
        .exits(0)
        .says("history holds skills, cases or results");
    assert_eq!(rig.results(), ["./kept\nfirst\n0\nEND\n"; 2].join("\n"));
}

#[test]
fn a_branch_keeps_its_name_beside_the_trunk_as_it_was_at_the_fork() {
    let rig = in_repo(
        "git log --format=%s%d",
        json!({"path": "..", "commit": "feature"}),
    );
    git(
        &rig.scratch,
        "git init -qb main; git commit -qm one --allow-empty; git checkout -qb feature; git commit -qm two --allow-empty
        git checkout -q main; git commit -qm LATER --allow-empty",
    );
    rig.run(&["--no-review"]).exits(0);
    assert_eq!(
        rig.results(),
        ["two (HEAD -> feature)\none (main)\n"; 2].join("\n")
    );

    let plain = in_repo("true", json!("../app"));
    git(
        &plain.scratch,
        "git init -q; git add .; git commit -qm one; mkdir app",
    );
    plain
        .run(&[])
        .exits(2)
        .says("use `fixture` for a plain folder");
}

#[test]
fn a_repository_outside_the_workspaces_own_needs_a_persons_leave() {
    let rig = in_repo("cat secret", json!({"path": "../../home/private"}));
    git(
        &rig.scratch,
        "git init -q; git init -q ../home/private; cd ../home/private; echo PRIVATE > secret; git add .; git commit -qm one",
    );
    rig.run(&[])
        .exits(2)
        .says("pass --allow-repo")
        .says("chores.yaml:1");
    rig.scratch.write("skillsift.yaml", "allow-repo: ../home\n");
    rig.run(&[]).exits(2).says("allow-repo");
    rig.scratch.write("skillsift.yaml", "");

    let cases = rig.scratch.read("evals/chores.yaml");
    git(
        &rig.scratch,
        r#"far=$(cd ../home/private; pwd); ln -s "$far" linked; mkdir pointing; echo "gitdir: $far/.git" > pointing/.git
        git clone -q --bare --shared "$far" borrowing"#,
    );
    for disguise in ["../linked", "../pointing", "../borrowing"] {
        rig.scratch.write(
            "evals/chores.yaml",
            cases.replace("../../home/private", disguise),
        );
        rig.run(&[])
            .exits(2)
            .says("outside the workspace's own repository");
    }
    assert_eq!(rig.server.bill().calls, 0);

    rig.scratch.write(
        "evals/chores.yaml",
        cases.replace("private\"", "private\", \"commit\": \"nope\""),
    );
    rig.run(&["--allow-repo", "../home"])
        .exits(2)
        .says("has no commit `nope`");
    rig.scratch.write("evals/chores.yaml", cases);
    rig.run(&["--allow-repo", "../home/private", "--no-review"])
        .exits(0);
    assert!(rig.results().contains("PRIVATE"));
}

#[test]
fn a_large_fixture_is_used_again_and_no_trial_sees_anothers_work() {
    let work =
        "cat f1 f2; ls | wc -l; echo new > f1; rm f2; mkdir made; touch made/a; chmod 500 made";
    let rig = Rig::new(Agent::Builtin, move |seen| {
        if seen.calls.is_empty() {
            Agent::Builtin.shell(work)
        } else {
            Say::text("DONE")
        }
    })
    .with_one_case();
    for n in 0..250 {
        drop(rig.scratch.write(format!("evals/big/f{n}"), "old\n"));
    }
    let case = |n| json!({"request": format!("Go {n}."), "fixture": "big", "expect": [{"file": "f1", "contains": "new"}]});
    rig.scratch.write(
        "evals/chores.yaml",
        json!({"should_trigger": [case(1), case(2), case(3)]}).to_string(),
    );
    let ran = rig
        .run(&["--verbose", "--no-review"])
        .exits(0)
        .says("work dir of an earlier trial");
    assert_eq!(verdicts(&ran), ["chores remove not-needed"]);
    assert_eq!(
        Vec::from_iter(rig.results().split_whitespace()),
        ["old", "old", "250"].repeat(6)
    );
    assert_eq!(rig.scratch.tmp.read_dir().unwrap().count(), 0);
}

#[test]
fn grep_and_glob_search_the_work_dir() {
    for agent in Agent::among([Agent::Builtin, Agent::ClaudeCode]) {
        let rig = Rig::new(agent, |seen| match seen.calls.len() {
            0 => Say::call("Glob", json!({"pattern": "**/*.rs"})),
            1 => Say::call(
                "Grep",
                json!({"pattern": "to.?do", "-i": true, "glob": "*.md", "output_mode": "content"}),
            ),
            _ => Say::text("DONE"),
        })
        .with_one_case();
        let files = json!({"src/a.rs": "// todo RUST", "docs/b.md": "one\nTODO: two\n"});
        let expect = json!([{"tool_called": "Glob"}, {"tool_called": "Grep"}]);
        rig.scratch.write(
            "evals/chores.yaml",
            json!({"should_trigger": [{"request": "Go.", "files": files, "expect": expect}]})
                .to_string(),
        );
        assert_eq!(
            rig.run(&["--no-review"]).json()["skills"][0]["baseline_score"],
            1.0
        );
        let results = rig.results();
        assert!(
            results.contains("src/a.rs")
                && results.contains("docs/b.md:2:TODO: two")
                && !results.contains("RUST"),
            "{results}"
        );
    }
}
