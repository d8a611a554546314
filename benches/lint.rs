//! `verify` beside Python's start-up, `lint` beside agnix, and a dry run over imported cases.

mod common;

use std::path::Path;
use std::process::{Command, Stdio};

use common::{median, skillsift};
use serde_json::{Value, json};

const PYTHON: &str = "/usr/bin/python3";

fn main() {
    let small = workspace(12, 9);
    let verify = median(41, || skillsift(small.path(), &["verify"]));
    assert_eq!((verify.code, verify.stdout.as_str()), (0, ""));
    println!("verify, 12 skills, 9 agents, a memory doc: {verify}");
    beside(
        PYTHON,
        &["-c", "pass"],
        small.path(),
        41,
        verify.wall_seconds,
    );

    let large = workspace(500, 0);
    let lint = median(5, || skillsift(large.path(), &["lint", ".", "--json"]));
    assert_eq!(parsed(&lint.stdout)["checked"]["skills"], 500);
    println!("lint, 500 skills: {lint}");
    beside("agnix", &["."], large.path(), 5, lint.wall_seconds);

    let dry = median(5, || {
        skillsift(large.path(), &["run", "--dry-run", "--json"])
    });
    let rows = parsed(&dry.stdout)["skills"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    let cases: u64 = rows
        .iter()
        .filter_map(|row| {
            Some(row["should_trigger"].as_u64()? + row["should_not_trigger"].as_u64()?)
        })
        .sum();
    assert_eq!((rows.len(), cases), (500, 250 * 12 + 250 * 3));
    println!("run --dry-run, 500 skills, {cases} cases: {dry}");
}

fn parsed(json: &str) -> Value {
    serde_json::from_str(json).unwrap()
}

fn beside(program: &str, args: &[&str], dir: &Path, runs: usize, ours: f64) {
    let Ok(path) = which::which(program) else {
        return println!("  {program} is not installed, so it is left out");
    };
    let other = median(runs, || {
        let mut command = Command::new(&path);
        command
            .args(args)
            .current_dir(dir)
            .stdin(Stdio::null())
            .env_clear()
            .env("HOME", dir.join("home"));
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command
    });
    println!(
        "  {program} {}: {other}; ours takes {:.2} of that",
        args.join(" "),
        ours / other.wall_seconds
    );
}

/// Skills of about the size of public ones: a body of 9 KB and two references of 5 KB. Half have
/// twelve imported cases, and half have three of our own with a regex.
fn workspace(skills: usize, agents: usize) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let write = |path: String, text: String| {
        let path = dir.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    let mut random = fastrand::Rng::with_seed(5);
    let vocabulary: Vec<String> = (0..3000)
        .map(|_| {
            (0..random.usize(3..9))
                .map(|_| random.lowercase())
                .collect()
        })
        .collect();
    let mut words = |count| {
        (0..count)
            .map(|_| vocabulary[random.usize(..vocabulary.len())].as_str())
            .collect::<Vec<_>>()
            .join(" ")
    };
    for n in 0..skills {
        let skill = format!(".claude/skills/skill-{n}");
        let body: String = (0..20)
            .map(|step| {
                format!(
                    "## Step {step}\n\n{}.\n\n- {}\n- {}\n\n",
                    words(45),
                    words(10),
                    words(10)
                )
            })
            .collect();
        let links = "See [one](references/1.md) and [two](references/2.md).";
        write(
            format!("{skill}/SKILL.md"),
            format!(
                "---\nname: skill-{n}\ndescription: Use when {}.\n---\n{body}{links}\n",
                words(35)
            ),
        );
        for file in 1..=2 {
            write(format!("{skill}/references/{file}.md"), words(750));
        }
        if n % 2 == 0 {
            let case = |id| json!({"id": id, "prompt": words(40), "should_trigger": id > 1, "assertions": [words(12), words(12), words(12), words(12), words(12)]});
            write(
                format!("{skill}/evals/evals.json"),
                format!(
                    "{:#}",
                    json!({"evals": (0..12).map(case).collect::<Vec<_>>()})
                ),
            );
        } else {
            let [one, two, three] = [15, 15, 15].map(&mut words);
            let cases = format!(
                "should_trigger:\n  - request: {one}\n    expect: [{{regex: '^\\[OPS-\\d+\\]'}}]\n  - request: {two}\n    \
                 expect: [{{contains: OPS}}]\nshould_not_trigger: [{three}]\n"
            );
            write(format!("evals/skill-{n}.yaml"), cases);
        }
    }
    for n in 0..agents {
        let header = format!(
            "name: agent-{n}\ndescription: Use when {}.\nmodel: sonnet\ntools: Read, Grep",
            words(15)
        );
        write(
            format!(".claude/agents/agent-{n}.md"),
            format!("---\n{header}\n---\n{}\n", words(400)),
        );
    }
    write("CLAUDE.md".to_owned(), words(180));
    dir
}
