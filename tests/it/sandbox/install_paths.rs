//! The paths at which a skill is installed lead to the trial's copy.

use serde_json::json;

use super::playing;
use crate::clis::rig::{Agent, Rig, lists, trials};
use crate::support::server::Say;

/// Moves the rig's skill to `folder`, and gives it a script and this body.
fn install(rig: &Rig, folder: &str, body: &str) {
    std::fs::remove_dir_all(rig.scratch.work.join("skills")).unwrap();
    let text = format!("---\nname: chores\ndescription: Use for chores.\n---\n{body}\n");
    rig.scratch.write(format!("{folder}/chores/SKILL.md"), text);
    rig.scratch
        .write(format!("{folder}/chores/do.sh"), "echo SWEPT-$1");
}

#[test]
fn a_skills_script_runs_by_each_of_its_install_paths_on_its_own_side_only() {
    for agent in Agent::among(Agent::ALL) {
        let command =
            "sh ~/.claude/skills/chores/do.sh home; sh .agents/skills/chores/do.sh project
            sh $HOME/.cursor/skills/chores/do.sh spelled";
        let rig = playing(agent, vec![agent.shell(command)]);
        install(&rig, ".agents/skills", "Run ~/.cursor/skills/chores/do.sh.");
        rig.run(&[]).exits(0);
        for seen in rig
            .server
            .seen()
            .iter()
            .filter(|seen| !seen.results.is_empty())
        {
            let result = seen.results.concat();
            let runs = result.matches("SWEPT-").count();
            let listings = seen.json.to_string().matches("- chores:").count();
            assert!(listings <= 1, "{agent:?} lists it {listings} times");
            assert_eq!(runs, 3 * listings, "{agent:?}: {result}");
        }
        assert!(rig.results().contains("SWEPT-home"), "{agent:?}");
    }
}

#[test]
fn the_file_tools_read_a_skill_by_its_install_paths() {
    for agent in Agent::among([Agent::Builtin, Agent::ClaudeCode]) {
        for folder in ["~/.claude/skills", ".claude/skills"] {
            let path = format!("{folder}/chores/do.sh");
            let rig = playing(agent, vec![Say::call("Read", json!({"file_path": path}))]);
            install(&rig, ".claude/skills", "Sweep.");
            rig.run(&[]).exits(0);
            let results = rig.results();
            assert!(results.contains("SWEPT-"), "{agent:?} {path}: {results}");
        }
    }
}

#[test]
fn a_skills_own_absolute_path_names_the_trials_copy() {
    let rig = Rig::new(Agent::Builtin, |seen| match &seen.results[..] {
        [] if lists(seen, "chores") => Say::load("chores"),
        [body] if seen.calls.len() == 1 => Agent::Builtin.shell(body.split('`').nth(1).unwrap()),
        _ => Say::text("DONE"),
    })
    .with_one_case();
    let script = rig.scratch.work.join("skills/chores/do.sh");
    install(
        &rig,
        "skills",
        &format!("Run `sh {} whole`.", script.display()),
    );
    rig.run(&[]).exits(0);
    assert!(rig.results().contains("SWEPT-whole"), "{}", rig.results());
}

#[test]
fn the_links_in_a_work_dir_reach_neither_a_commit_nor_a_check() {
    let commit = "git init -q && touch made && git add . && git commit -qm Start";
    let rig = playing(Agent::Builtin, vec![Agent::Builtin.shell(commit)]);
    install(&rig, ".claude/skills", "Sweep.");
    let clean = "test ! -e .claude && test \"$(git ls-files)$(git status --porcelain)\" = made";
    let case = json!({"request": "Do the chore.", "expect": [{"command": clean}]});
    let cases = json!({"should_trigger": [case]});
    rig.scratch.write("evals/chores.yaml", cases.to_string());
    let ran = rig.run(&[]).exits(0);
    let row = &ran.json()["skills"][0];
    let scores = [&row["baseline_score"], &row["profile_score"]];
    assert_eq!(scores, [1.0, 1.0], "{:?}", trials(&rig.scratch, &ran));
}
