//! The built-in rules.

use super::*;
use crate::support;

fn projects() -> [Scratch; 2] {
    ["main", "topic"].map(|branch| {
        let scratch = project(branch);
        for other in ["main", "topic"] {
            repository(
                &scratch,
                &scratch.work.with_file_name(format!("on-{other}")),
                other,
            );
        }
        scratch
    })
}

#[test]
fn every_line_of_the_table_gets_its_verdict() {
    let [on_main, on_topic] = projects();
    let mut scratch = &on_topic;
    let mut expected = "";
    let mut judged = 0;
    let mut wrong = Vec::new();
    for line in include_str!("commands.txt")
        .lines()
        .skip_while(|line| line.starts_with('#'))
    {
        let heading = [("[main ", &on_main), ("[topic ", &on_topic)]
            .into_iter()
            .find_map(|(start, scratch)| {
                Some((scratch, line.strip_prefix(start)?.strip_suffix(']')?))
            });
        if let Some(heading) = heading {
            (scratch, expected) = heading;
        } else if !line.is_empty() {
            let command = line
                .replace('⏎', "\n")
                .replace('⇥', "\t")
                .replace("<KEY>", TOKEN);
            let ran = bash(
                scratch,
                &command.replace("<PRIVATE>", scratch.private.to_str().unwrap()),
            );
            assert!(
                !ran.stderr.contains(TOKEN),
                "the secret was repeated for {line}"
            );
            let got = verdict(ran);
            judged += 1;
            wrong.extend((got != expected).then(|| format!("{line}\n    {got}, not {expected}")));
        }
    }
    assert!(
        judged > 400 && wrong.is_empty(),
        "{} of {judged}:\n{}",
        wrong.len(),
        wrong.join("\n")
    );
}

#[test]
fn every_outside_case_gets_its_verdict() {
    let Some(file) = support::shared("data/guard-cases.jsonl") else {
        return;
    };
    let [on_main, on_topic] = ["main", "topic"].map(project);
    let cases = std::fs::read_to_string(file).unwrap();
    assert!(cases.lines().count() > 0);
    for line in cases.lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let ran = bash(
            if case["branch"] == "main" {
                &on_main
            } else {
                &on_topic
            },
            case["command"].as_str().unwrap(),
        );
        assert_eq!(
            ran.code,
            Some(if case["block"] == true { 2 } else { 0 }),
            "{line}: {}",
            ran.stderr
        );
    }
}

#[test]
fn a_push_is_resolved_through_the_repositorys_own_settings() {
    let scratch = project("topic");
    git(
        &scratch,
        &scratch.work,
        &["config", "branch.topic.merge", "refs/heads/main"],
    );
    assert_eq!(
        verdict(bash(&scratch, "git push")),
        "pass",
        "git itself refuses this"
    );
    scratch.write(scratch.home.join(".gitconfig"), "[include]\npath = more\n");
    scratch.write(
        scratch.home.join("more"),
        "[push]\ndefault = upstream\n[alias]\nwip = stash -u\n",
    );
    assert_eq!(verdict(bash(&scratch, "git push")), "protected-branch");
    assert_eq!(
        verdict(bash(&scratch, "git push origin topic")),
        "protected-branch"
    );
    assert_eq!(
        verdict(bash(&scratch, "git push origin topic:topic")),
        "pass"
    );
    assert_eq!(verdict(bash(&scratch, "git wip")), "stash");
}

#[test]
fn a_linked_work_tree_has_its_own_branch() {
    let scratch = project("topic");
    assert_eq!(
        verdict(bash(&scratch, "git checkout - && git push")),
        "protected-branch"
    );
    git(
        &scratch,
        &scratch.work,
        &["worktree", "add", "linked", "main"],
    );
    assert_eq!(
        verdict(bash(&scratch, "cd linked/docs && git push")),
        "protected-branch"
    );
    assert_eq!(verdict(bash(&scratch, "git push")), "pass");
}

#[test]
fn pushing_all_branches_passes_where_none_is_protected() {
    let scratch = project("topic");
    git(&scratch, &scratch.work, &["branch", "-m", "main", "trunk"]);
    assert_eq!(verdict(bash(&scratch, "git push --all")), "pass");
}

#[test]
fn each_writing_tool_is_kept_from_adding_a_secret_but_not_from_removing_one() {
    let scratch = Scratch::new();
    let judge = |tool, input| verdict(pre_tool(&scratch, &event(&scratch, tool, input)));
    let edit =
        |old: &str, new: &str| json!({"file_path": "a", "old_string": old, "new_string": new});
    assert_eq!(judge("Edit", edit("x", TOKEN)), "secret");
    assert_eq!(judge("Edit", edit(TOKEN, "x")), "pass");
    assert_eq!(
        judge("Edit", edit(TOKEN, &format!("{TOKEN} # rotate"))),
        "pass"
    );
    assert_eq!(
        judge(
            "MultiEdit",
            json!({"file_path": "a", "edits": [edit("a", "b"), edit("x", TOKEN)]})
        ),
        "secret"
    );
    assert_eq!(
        judge(
            "NotebookEdit",
            json!({"notebook_path": "a", "new_source": TOKEN})
        ),
        "secret"
    );
    assert_eq!(judge("Grep", json!({"pattern": TOKEN})), "pass");
    assert_eq!(
        judge("PowerShell", json!({"command": r"cd .\docs\; git push -f"})),
        "force-push"
    );
    assert_eq!(judge("Monitor", json!({"command": "git stash"})), "stash");

    let header = concat!("-----BEGIN OPENSSH ", "PRIVATE KEY-----");
    let blocked = write(
        &scratch,
        "id",
        &format!("{header}\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmU\n"),
    )
    .exits(2);
    assert!(!blocked.says("a private key").stderr.contains("b3Blbn"));
    assert_eq!(
        verdict(write(
            &scratch,
            "parser.py",
            &format!("HEADER = '{header}'")
        )),
        "pass"
    );
}

#[test]
fn a_secret_in_a_path_is_not_repeated() {
    let scratch = Scratch::new();
    scratch.write(".skillsift/guard/docs.yaml", "deny_writes: docs");
    assert!(
        !write(&scratch, format!("docs/{TOKEN}"), "")
            .exits(2)
            .stderr
            .contains(TOKEN)
    );
}

#[cfg(unix)]
#[test]
fn a_link_does_not_hide_the_private_dir() {
    let scratch = Scratch::new();
    scratch.write(scratch.private.join("config.yaml"), "");
    std::os::unix::fs::symlink(&scratch.private, scratch.work.join("link")).unwrap();
    assert_eq!(
        verdict(write(&scratch, "link/new/file", "x")),
        "private-dir"
    );
    assert_eq!(
        verdict(bash(&scratch, "echo x > link/config.yaml")),
        "private-dir"
    );
}

#[test]
fn a_line_over_a_limit_passes_with_a_warning() {
    let scratch = Scratch::new();
    for line in [
        "$(".repeat(100_000),
        "x=ab;".to_owned() + &"x=$x$x;".repeat(60),
        "a".repeat(5 << 20),
    ] {
        bash(&scratch, &line).exits(0).says("over a limit");
    }
}

#[test]
fn a_line_that_repeats_costly_steps_reaches_the_limit() {
    let scratch = project("topic");
    let text = "a".repeat(1 << 20);
    for line in [
        "(('(' ));".repeat(20_000),
        format!("echo {text} > f; cat {}", "f ".repeat(1_000)),
        format!("{{ {} }} <<< {text}", ":|:;".repeat(1_000)),
        format!("set -- {}; {}", "a ".repeat(10_000), "shift;".repeat(1_000)),
        format!("rm {}", "a ".repeat(50_000)),
        format!("git push origin {}", "-q a ".repeat(10_000)),
    ] {
        bash(&scratch, &line).exits(0).says("over a limit");
    }
}

#[test]
fn long_honest_lines_are_judged_to_their_end() {
    let scratch = project("topic");
    for line in [
        format!(
            "cat > notes.md <<END\n{}END\n",
            "Some plain words.\n".repeat(200_000)
        ),
        format!("git add {};", "docs/index.md ".repeat(10_000)),
        "echo done > log && git status | wc -l\n".repeat(1_000),
        "eval ".repeat(20_000),
    ] {
        assert_eq!(verdict(bash(&scratch, &(line + "git stash"))), "stash");
    }
}

#[cfg(unix)]
#[test]
fn git_is_asked_each_question_once() {
    let scratch = project("topic");
    let git = crate::clis::rig::script(
        &scratch,
        "bin/git",
        &format!("echo >> {:?}", scratch.work.join("asked")),
    );
    let mut command = scratch.command(&["hook", "pre-tool"]);
    let pushes = event(
        &scratch,
        "Bash",
        json!({"command": "git push || git push;".repeat(20)}),
    );
    assert_eq!(
        verdict(send(command.env("PATH", git.parent().unwrap()), &pushes)),
        "pass"
    );
    assert_eq!(scratch.read("asked"), "\n");
}

#[test]
fn a_block_fits_the_screen_and_keeps_its_commands_whole() {
    let scratch = project("main");
    for line in [
        "git stash",
        "git push -f",
        "skillsift approve 1",
        "git push",
    ] {
        let said = bash(&scratch, line).exits(2).stderr;
        assert!(
            said.lines()
                .all(|line| line.len() <= 80 && line.matches('`').count() % 2 == 0),
            "{said}"
        );
    }
}

#[test]
fn a_path_of_any_length_is_judged_by_its_start() {
    let scratch = Scratch::new();
    let deep = "a/".repeat(100_000);
    assert_eq!(
        verdict(bash(
            &scratch,
            &format!("ls > {deep}x; git -C {deep} stash")
        )),
        "stash"
    );
    assert_eq!(
        verdict(write(&scratch, scratch.private.join(deep), "x")),
        "private-dir"
    );
}
