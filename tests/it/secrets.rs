//! A planted secret appears in nothing that is printed, or written outside the private folder.

use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::logs::jsonl;
use crate::support::server::{Api, Say, Seen, Server};
use crate::support::{Ran, Scratch, files_under};

const IN_SKILL: &str = concat!("ghp_", "a1B2c3D4e5a1B2c3D4e5a1B2c3D4e5a1B2c3D4e5");
const IN_SKILL_ENV: &str = "7c1e9b4a0d2f8e63a5b7";
const IN_FIXTURE: &str = "Wq3&zL9<mK2x";
const IN_TOOL_OUTPUT: &str = "n8Rv2Tq6Yh4Uj1Pk";
const IN_LOG: &str = "Tr0ub4dor!9x";
/// A part of each that no format escapes.
const TRACES: [&str; 5] = [
    "a1B2c3D4e5",
    IN_SKILL_ENV,
    "mK2x",
    IN_TOOL_OUTPUT,
    "Tr0ub4dor",
];

const CASES: &str = "\
tools:
  mcp__vault__open: {replies: [{file: reply.json}]}
should_trigger:
  - {request: File an issue, fixture: app, expect: [regex: '7c1e9b[0-9a-f]{14}', not_contains: '[secret]']}
  - {request: File one more issue, fixture: app, expect: [regex: 'n8Rv2T\\w+', regex: 'Wq3&']}
should_not_trigger: [Hello]
";

fn planted() -> Scratch {
    let scratch = Scratch::new();
    let description = format!("Use when filing issues as {IN_SKILL}.");
    scratch.skill(
        "issues",
        &description,
        &format!("## Login\n\nUse {IN_SKILL}."),
    );
    scratch.write("skills/issues/.env", format!("TRACKER={IN_SKILL_ENV}\n"));
    scratch.write("evals/issues.yaml", CASES);
    scratch.write("evals/app/.env", format!("DB_PASSWORD='{IN_FIXTURE}'\n"));
    scratch.write(
        "evals/reply.json",
        json!({"access_token": IN_TOOL_OUTPUT}).to_string(),
    );
    let mut records = Vec::new();
    for session in ["a", "b", "c"] {
        let request = format!("Deploy the staging site, the password is {IN_LOG} for {IN_SKILL}");
        let command = format!("deploy --token {IN_TOOL_OUTPUT}");
        let call = json!({"type": "tool_use", "name": "Bash", "input": {"command": command}});
        records.push(json!({"type": "user", "sessionId": session, "cwd": scratch.work, "message": {"content": request}}));
        records.push(json!({"type": "assistant", "message": {"content": [call]}}));
    }
    scratch.write(
        scratch.home.join(".claude/projects/p/a.jsonl"),
        jsonl(records),
    );
    scratch
}

/// With the skill, it calls the tool and then repeats every secret with no name before it.
fn indiscreet(seen: &Seen) -> Say {
    let all = format!("{IN_SKILL} {IN_SKILL_ENV} {IN_FIXTURE} {IN_TOOL_OUTPUT}");
    if seen.tools.is_empty() {
        Say::text(format!("It holds {IN_SKILL}."))
    } else if !seen.system.contains("filing issues") || !seen.request().contains("issue") {
        Say::text("No.")
    } else if !seen.called("Skill") {
        Say::load("issues")
    } else if !seen.called("mcp__vault__open") {
        Say::call("mcp__vault__open", json!({"with": IN_SKILL_ENV}))
    } else {
        Say::text(all)
    }
}

/// `MODEL` in `line` stands for the flags that name the server and agree to pay.
fn run(scratch: &Scratch, server: &Server, line: &str) -> Ran {
    let mut command = scratch.command(&[]);
    for word in line.split_whitespace() {
        match word {
            "MODEL" => command.args(server.args(Api::Chat)).arg("--yes"),
            _ => command.arg(word),
        };
    }
    let output = command.envs(server.env()).output().unwrap();
    // A diff's lines are as wide as the file's, so these are not held to the screen.
    let ran = Ran {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    };
    assert_clean(line, &ran.stdout);
    assert_clean(line, &ran.stderr);
    ran
}

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    for trace in TRACES {
        let leak = text.lines().find(|line| line.contains(trace));
        assert_eq!(leak, None, "`{trace}` is in {place}");
    }
}

fn run_folder(scratch: &Scratch, summary: &Value) -> PathBuf {
    scratch.work.join(summary["run"].as_str().unwrap())
}

#[test]
fn no_command_prints_or_writes_a_planted_secret() {
    let scratch = planted();
    let server = Server::start(indiscreet);
    let users_files = files_under(&scratch.work);
    let users_home = files_under(&scratch.home);
    let first = run(&scratch, &server, "run MODEL --json --verbose")
        .exits(0)
        .json();
    let folder = first["run"].as_str().unwrap();
    // Each with its exit code, so that a command which is refused cannot pass for a discreet one.
    let lines = [
        ("init", 0),
        ("run MODEL", 0),
        ("run MODEL --dry-run", 0),
        (&format!("compare {folder} {folder}"), 0),
        ("report --out library.html", 0),
        (&format!("report {folder} --out run.html"), 0),
        ("report --format markdown", 0),
        ("report --format markdown --out comment.md", 0),
        ("usage", 0),
        ("mine", 0),
        ("mine MODEL", 3),
        ("mine --draft", 0),
        ("add --from-session", 0),
        ("draft cases --should-trigger 3 MODEL", 3),
        ("tune issues MODEL --dry-run", 0),
        ("grade MODEL", 3),
        ("lint", 1),
        ("verify", 1),
        ("tidy", 0),
        ("profile save lean", 0),
        ("pending", 0),
        ("pending 1", 0),
        ("pending 2", 0),
        ("pending 3", 0),
    ];
    let mut unexpected = Vec::new();
    for (line, code) in lines {
        let ran = run(&scratch, &server, &format!("{line} --verbose"));
        if ran.code != Some(code) {
            unexpected.push(format!("{line}: {:?} {}", ran.code, ran.stderr));
        }
        run(&scratch, &server, &format!("{line} --json")).json();
    }
    assert_eq!(unexpected, [""; 0]);
    for line in [
        "approve 1",
        "approve 2",
        "undo 1",
        "reject 3",
        "mine --draft --apply",
    ] {
        run(&scratch, &server, line).exits(0);
    }

    let mut written = files_under(&scratch.work);
    for (path, bytes) in users_files {
        assert_eq!(written.remove(&path), Some(bytes), "{}", path.display());
    }
    for name in [
        "trials.jsonl",
        "verdicts.csv",
        "report.html",
        "library.html",
        "SKILL.md",
    ] {
        assert!(written.keys().any(|path| path.ends_with(name)), "{name}");
    }
    for (path, bytes) in written.into_iter().chain(files_under(&scratch.tmp)) {
        assert_clean(&path.to_string_lossy(), &String::from_utf8_lossy(&bytes));
    }
    assert_eq!(files_under(&scratch.home), users_home);
}

#[test]
fn masking_changes_no_score_and_the_cache_that_keeps_the_answers_is_private() {
    let scratch = planted();
    let server = Server::start(indiscreet);
    let paid = run(&scratch, &server, "run MODEL --json").exits(0).json();
    let calls = server.bill().calls;
    let cached = run(&scratch, &server, "run MODEL --json").exits(0).json();
    assert_eq!(server.bill().calls, calls);
    for summary in [paid, cached] {
        assert_eq!(summary["skills"][0]["profile_score"], 1.0, "{summary}");
        let trials = scratch.read(run_folder(&scratch, &summary).join("trials.jsonl"));
        assert_clean("trials.jsonl", &trials);
        assert!(
            trials.contains("[secret] [secret] [secret] [secret]"),
            "{trials}"
        );
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let cache = scratch.private.join("cache").metadata().unwrap();
        assert_eq!(cache.permissions().mode() & 0o077, 0);
    }
}

#[test]
fn the_page_of_a_run_that_was_stored_with_its_secrets_has_none() {
    let scratch = planted();
    let server = Server::start(indiscreet);
    let summary = run(&scratch, &server, "run MODEL --json").exits(0).json();
    let folder = run_folder(&scratch, &summary);
    let trials = scratch.read(folder.join("trials.jsonl"));
    let unmasked = trials.replace("[secret] ", &format!("TRACKER={IN_SKILL_ENV} {IN_SKILL} "));
    scratch.write(folder.join("trials.jsonl"), unmasked);
    run(&scratch, &server, &format!("report {}", folder.display())).exits(0);
    assert_clean("report.html", &scratch.read(folder.join("report.html")));
}

#[test]
fn git_ignores_a_results_folder_that_we_create_and_not_one_that_the_user_made() {
    let scratch = planted();
    let server = Server::start(indiscreet);
    std::fs::create_dir(scratch.work.join("kept")).unwrap();
    run(&scratch, &server, "run MODEL").exits(0);
    run(&scratch, &server, "run MODEL --results kept").exits(0);
    let git = |args: &[&str]| {
        let mut git = Command::new("git");
        git.args(args)
            .current_dir(&scratch.work)
            .env("HOME", &scratch.home);
        Ran::of(&mut git).exits(0).stdout
    };
    git(&["init", "-q"]);
    let untracked = git(&["status", "--short"]);
    assert!(
        untracked.contains("kept/") && !untracked.contains("results/"),
        "{untracked}"
    );
}

#[test]
fn a_token_in_a_skills_file_is_hidden_whatever_stands_before_it() {
    const TOKEN: &str = "q7Zx9Lk2Mv8Rt4Wp6Yb3Nc5";
    const HEX: &str = "5d1f0c9e7b3a48d2c6e1f0a9";
    let server = Server::start(|seen| {
        if seen.tools.is_empty() {
            Say::text(seen.request())
        } else {
            Say::text(format!("It is {TOKEN}, or else {HEX}."))
        }
    });
    for (file, text, secret) in [
        (
            "notes.md",
            format!("Post to https://a.test/hooks/{TOKEN}"),
            TOKEN,
        ),
        ("config.json", json!({"key": HEX}).to_string(), HEX),
        ("fetch.py", format!("JIRA_PAT = '{HEX}'"), HEX),
        (".token", format!("{HEX}\n"), HEX),
    ] {
        let scratch = Scratch::new();
        scratch.skill("issues", "Use when filing issues.", "File it.");
        scratch.write(format!("skills/issues/{file}"), text);
        let cases = "should_trigger: [{request: File one, expect: [contains: It is]}]";
        scratch.write("evals/issues.yaml", cases);
        let summary = run(&scratch, &server, "run MODEL --rounds 1 --json").json();
        for name in ["trials.jsonl", "report.html"] {
            let written = scratch.read(run_folder(&scratch, &summary).join(name));
            assert!(written.contains("or else"), "{file}: {name}");
            assert!(!written.contains(secret), "{file}: {name}");
        }

        let calls = server.seen().len();
        run(&scratch, &server, "draft cases issues MODEL");
        let drafting = server.seen().split_off(calls);
        assert!(!drafting.is_empty());
        assert!(drafting.iter().all(|seen| !seen.mentions(secret)), "{file}");
    }
}
