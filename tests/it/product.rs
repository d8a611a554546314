//! What holds for every command: help, pipes, schemas, and the files that format 1 stored.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::server::{Api, Say, Server};
use crate::support::{Ran, Scratch, files_under};

fn ours(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The help of every command and subcommand, by its words.
fn helps(scratch: &Scratch) -> Vec<(Vec<String>, String)> {
    let mut helps = Vec::new();
    let mut pending = vec![Vec::<String>::new()];
    while let Some(words) = pending.pop() {
        let help = Ran::of(scratch.command(&[]).args(&words).arg("--help"))
            .exits(0)
            .stdout;
        let listed = help
            .lines()
            .skip_while(|line| *line != "Commands:")
            .skip(1)
            .take_while(|line| !line.is_empty());
        let names = listed
            .filter(|line| !line.starts_with("   "))
            .filter_map(|line| line.split_whitespace().next());
        pending.extend(
            names
                .filter(|name| *name != "help")
                .map(|name| [words.clone(), vec![name.to_owned()]].concat()),
        );
        helps.push((words, help));
    }
    helps
}

#[test]
fn every_help_has_an_example_and_fits_80_columns() {
    let helps = helps(&Scratch::new());
    assert!(helps.len() > 30);
    let faults: Vec<_> = helps
        .iter()
        .filter(|(_, help)| {
            !help.contains("\nExample") || help.lines().any(|line| line.chars().count() > 80)
        })
        .map(|(words, _)| words)
        .collect();
    assert!(faults.is_empty(), "{faults:?}");
}

#[test]
fn every_flag_in_a_documented_command_exists() {
    let helps = helps(&Scratch::new());
    let mut pages: Vec<_> = files_under(&ours("docs"))
        .into_iter()
        .filter(|(name, _)| name.extension().is_some_and(|ending| ending == "md"))
        .map(|(_, bytes)| String::from_utf8(bytes).unwrap())
        .collect();
    pages.extend(
        ["README.md", "skills/skillsift/SKILL.md"]
            .map(|name| std::fs::read_to_string(ours(name)).unwrap()),
    );
    pages.extend(helps.iter().map(|(_, help)| help.clone()));
    let commands = regex::Regex::new(r"(?m)(?:^ *(?:\$ )?|`)skillsift ([a-z][^`#|\n]*)").unwrap();
    let flags = regex::Regex::new(r" (--[a-z-]+)").unwrap();
    let mut checked = 0;
    for line in pages
        .iter()
        .flat_map(|page| commands.captures_iter(page))
        .map(|found| found[1].to_owned())
    {
        let words: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
        let (path, help) = helps
            .iter()
            .filter(|(path, _)| words.starts_with(path))
            .max_by_key(|(path, _)| path.len())
            .unwrap();
        for flag in flags.captures_iter(&line) {
            assert!(
                !path.is_empty() && help.contains(&flag[1]),
                "`skillsift {line}` has no {}",
                &flag[1]
            );
            checked += 1;
        }
    }
    assert!(checked > 40);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::of(
        Scratch::new()
            .command(&["completions", "bash"])
            .stdout(writer)
            .stderr(Stdio::piped()),
    )
    .exits(0);
    assert_eq!(ran.stderr, "");
}

#[cfg(target_os = "linux")]
#[test]
fn output_lost_to_a_full_disk_is_an_error() {
    let full = std::fs::File::options()
        .write(true)
        .open("/dev/full")
        .unwrap();
    Ran::of(Scratch::new().command(&["completions", "zsh"]).stdout(full))
        .exits(2)
        .says("cannot write the output");
}

#[test]
fn no_color_turns_colour_off() {
    let scratch = Scratch::new();
    let stderr = |names: &[&str]| {
        Ran::of(
            scratch
                .command(&["run"])
                .envs(names.iter().map(|name| (name, "1"))),
        )
        .stderr
    };
    assert!(stderr(&["CLICOLOR_FORCE"]).contains('\u{1b}'));
    assert!(!stderr(&["CLICOLOR_FORCE", "NO_COLOR"]).contains('\u{1b}'));
}

#[test]
fn a_bad_call_is_wrapped_and_its_words_stay_text() {
    let scratch = Scratch::new();
    let ran = scratch
        .run(&[
            "refs",
            "search",
            "x",
            "--limit",
            "a number written out in words \u{202e}",
        ])
        .exits(2);
    assert!(
        ran.stderr
            .lines()
            .all(|line| line.len() <= 80 && line.is_ascii()),
        "{}",
        ran.stderr
    );
    assert!(
        scratch
            .run(&["run", "--modle", "x", "--json"])
            .exits(2)
            .says("--model")
            .json()["error"]
            .is_string()
    );
}

fn schema(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(ours(&format!("schemas/{name}.schema.json"))).unwrap())
        .unwrap()
}

#[test]
fn the_schemas_accept_our_files_and_refuse_a_misspelling() {
    let in_folder = |dir: &str| {
        std::fs::read_dir(ours(dir))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
            .collect::<Vec<_>>()
    };
    for (name, files, wrong) in [
        (
            "cases",
            [in_folder("evals"), in_folder("skills/skillsift/evals")].concat(),
            json!({"should_trigger": [{"request": "x", "expect": [{"contain": "x"}]}]}),
        ),
        ("profile", in_folder("profiles"), json!({"skill": []})),
        (
            "settings",
            vec![ours("skillsift.yaml")],
            json!({"modle": "x"}),
        ),
    ] {
        let validator = jsonschema::validator_for(&schema(name)).unwrap();
        for file in files {
            let content: Value = serde_yaml::from_slice(&std::fs::read(&file).unwrap()).unwrap();
            assert!(validator.is_valid(&content), "{}", file.display());
        }
        assert!(!validator.is_valid(&wrong), "{name}");
    }
}

#[test]
fn the_case_schema_names_the_checks_that_are_read() {
    let keys =
        |object: &Value| Vec::from_iter(object["properties"].as_object().unwrap().keys().cloned());
    let scratch = Scratch::new();
    scratch.skill("one", "Use never", "Nothing.");
    scratch.write(
        "evals/one.yaml",
        "should_trigger: [{request: x, expect: [{unknown: x}]}]",
    );
    let error = scratch.run(&["run", "--dry-run", "--json"]).json()["error"]
        .as_str()
        .unwrap()
        .to_owned();
    let mut read = Vec::from_iter(error.rsplit("one of: ").next().unwrap().split(", "));
    let mut named = keys(&schema("cases")["$defs"]["check"]);
    read.sort_unstable();
    named.sort_unstable();
    assert_eq!(read, named);
}

#[test]
fn the_shipped_skill_is_clean_and_has_its_cases() {
    let scratch = Scratch::new();
    let skill = ours("skills/skillsift");
    assert_eq!(
        scratch
            .run(&["lint", skill.to_str().unwrap(), "--json"])
            .exits(0)
            .json()["findings"],
        json!([])
    );
    let quote = scratch
        .run(&[
            "run",
            "--dry-run",
            "--json",
            "--skills",
            skill.to_str().unwrap(),
        ])
        .exits(0)
        .json();
    assert_eq!(
        (
            &quote["skills"][0]["should_trigger"],
            &quote["skills"][0]["should_not_trigger"]
        ),
        (&2.into(), &1.into())
    );
}

/// A workspace with a run and its cache, as format 1 stored them. Never regenerate the fixture.
fn format_1() -> Scratch {
    let scratch = Scratch::new();
    let times = regex::Regex::new(r#""time":"[^"]+""#).unwrap();
    let today = format!(r#""time":"{}""#, jiff::Timestamp::now());
    for (name, bytes) in files_under(&ours("tests/fixtures/format-1/run")) {
        let text = String::from_utf8(bytes).unwrap();
        match name.strip_prefix("private") {
            // The cache forgets after 30 days.
            Ok(rest) => scratch.write(
                scratch.private.join(rest),
                &*times.replace_all(&text, &today),
            ),
            Err(_) => scratch.write(name, text),
        };
    }
    scratch
}

/// The model and the address under which the fixture's trials are cached.
const RESUME: &[&str] = &[
    "run",
    "--json",
    "--model",
    "compat/fixture",
    "--base-url",
    "http://127.0.0.1:48151/v1",
];

fn passing_model() -> Server {
    let grades = r#"{"results": [{"criterion": 1, "reason": "It does.", "pass": true}]}"#;
    Server::start(move |seen| {
        Say::text(if seen.tools.is_empty() {
            grades
        } else {
            "[OPS-412] Fix it"
        })
    })
}

fn run_anew(scratch: &Scratch, server: &Server) -> std::process::Command {
    scratch.command(
        &[
            &RESUME[..5],
            &[&server.base_url(Api::Chat), "--yes", "--no-review"],
        ]
        .concat(),
    )
}

#[test]
fn a_run_and_a_cache_of_format_1_still_open_and_their_trials_are_not_reused() {
    let scratch = format_1();
    scratch
        .run(&["report", "runs/first", "--format", "markdown"])
        .exits(0)
        .says("ticket-ids");
    let estimate = |more: &[&str]| {
        scratch
            .run(&[RESUME, &["--dry-run"], more].concat())
            .exits(0)
            .json()
    };
    assert_eq!(
        estimate(&["--max-turns", "12"])["skills"],
        estimate(&["--max-turns", "12", "--fresh"])["skills"]
    );

    let again = Ran::of(&mut run_anew(&scratch, &passing_model()))
        .exits(0)
        .json();
    let change = &scratch
        .run(&[
            "compare",
            "runs/first",
            again["run"].as_str().unwrap(),
            "--json",
        ])
        .exits(0)
        .json()["skills"][0];
    assert_eq!(change["before"]["verdict"], "keep");
    assert!(change["before"]["cases_hash"].is_string());
    assert_eq!(
        change["before"]["cases_hash"],
        change["after"]["cases_hash"]
    );
}

#[test]
fn a_stored_trial_without_end_is_refused() {
    let scratch = format_1();
    let trials = std::fs::File::options()
        .write(true)
        .open(scratch.work.join("runs/first/trials.jsonl"))
        .unwrap();
    trials.set_len(300 << 20).unwrap();
    scratch
        .run(&["report", "runs/first"])
        .exits(2)
        .says("over the limit of 256 MiB")
        .says("trials.jsonl:");
}

#[test]
fn a_newer_format_is_refused_by_name_and_left_untouched() {
    for folder in ["work/runs", "private/cache"] {
        let scratch = format_1();
        let server = passing_model();
        let mut command = scratch.command(&["compare", "runs/first", "runs/first"]);
        if folder == "private/cache" {
            command = run_anew(&scratch, &server);
            Ran::of(&mut command).exits(0);
        }
        let folder = scratch.work.with_file_name("").join(folder);
        for (name, bytes) in files_under(&folder) {
            scratch.write(
                folder.join(name),
                String::from_utf8(bytes)
                    .unwrap()
                    .replace("\"format\":1", "\"format\":2")
                    .replace("\"format\": 1", "\"format\": 2"),
            );
        }
        let before = files_under(&folder);
        Ran::of(&mut command)
            .exits(2)
            .says("has format 2")
            .says(".json")
            .says("upgrade skillsift");
        assert_eq!(files_under(&folder), before);
    }
}
