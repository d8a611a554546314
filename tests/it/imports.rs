//! Cases in other tools' formats: what is found, and what is refused.

mod csv;
mod damage;
mod plugin;
mod process;
mod suites;

use serde_json::{Value, json};

use crate::support::server::{Api, Say, Seen, Server};
use crate::support::{Ran, Scratch, shared};

const EVALS: &str = "skills/notes/evals/evals.json";

fn with_skill() -> Scratch {
    let scratch = Scratch::new();
    scratch.skill(
        "notes",
        "Use when asked for release notes.",
        "Read team-voice.md.\n## Launch Page\nBe brief.",
    );
    scratch
}

fn row(scratch: &Scratch, skill: &str) -> Value {
    let quote = scratch.run(&["run", "--dry-run", "--json"]).exits(0).json();
    quote["skills"]
        .as_array()
        .unwrap()
        .iter()
        .find(|row| row["skill"] == skill)
        .unwrap()
        .clone()
}

/// Should-trigger cases, must-not cases and scored checks.
fn counts(row: &Value) -> [u64; 3] {
    ["should_trigger", "should_not_trigger", "checks"].map(|field| row[field].as_u64().unwrap())
}

/// One round on a scripted model: what the model was sent, and the baseline's trials.
fn one_round(
    scratch: &Scratch,
    script: impl Fn(&Seen) -> Say + Send + Sync + 'static,
) -> (Vec<Seen>, Vec<Value>) {
    let server = Server::start(script);
    let ran = Ran::of(
        scratch
            .command(&["run", "--rounds", "1", "--yes", "--json"])
            .args(server.args(Api::Chat)),
    );
    let trials = scratch.read(format!(
        "{}/trials.jsonl",
        ran.exits(0).json()["run"].as_str().unwrap()
    ));
    let trials = trials
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    (
        server.seen(),
        trials.filter(|trial| trial["side"] == "baseline").collect(),
    )
}

/// Each check's result, wherever the trial's record keeps them.
fn passes(trial: &Value) -> Value {
    let checks = trial.get("checks").unwrap_or(&trial["outcome"]["checks"]);
    checks
        .as_array()
        .unwrap()
        .iter()
        .map(|check| check["passed"].clone())
        .collect()
}

#[test]
fn a_file_that_cannot_be_understood_gets_a_message_and_no_call() {
    for (text, words) in [
        (
            r#"{"suite": {"steps": []}}"#,
            "unknown shape for a case file (it has `suite`)",
        ),
        (r#"[{"messages": [{"role": "user"}]}]"#, "unknown shape"),
        ("{\"evals\": [\n{\"prompt\": \"A\"},\n]}", "evals.json:3"),
        (
            "[{\"prompt\": \"A\"},\n {\"promt\": \"B\"}]",
            "no `prompt`, or it is not text --> skills/notes/evals/evals.json:2:2",
        ),
        (
            r#"[{"query": "A", "should_trigger": "maybe"}]"#,
            "neither true nor false",
        ),
        (
            r#"[{"query": "A", "should_triger": false}]"#,
            "does not say whether",
        ),
        (
            r#"[{"query": "A", "should_trigger": true}, {"query": "B"}]"#,
            "does not say whether",
        ),
        (r#"[{"prompt": "A", "prompt": "B"}]"#, "given twice"),
        (
            r#"[{"prompt": "A", "files": ["../../secret"]}]"#,
            "leaves the skill's folder",
        ),
        (
            r#"[{"prompt": "A", "checks": [{"type": "regex", "pattern": "("}]}]"#,
            "bad regex",
        ),
        (
            &format!("{}{}", "[".repeat(50_000), "]".repeat(50_000)),
            "over the limit of 64 levels",
        ),
        (&" ".repeat(6 << 20), "over the limit of 5 MiB"),
    ] {
        let scratch = with_skill();
        let server = Server::start(|_| Say::text("Hi."));
        scratch.write(EVALS, text);
        scratch.write("evals/notes.yaml", "should_trigger: [Ours]");
        Ran::of(
            scratch
                .command(&["run", "--yes"])
                .args(server.args(Api::Chat)),
        )
        .exits(2)
        .says(words)
        .says("fix:");
        assert_eq!(server.bill().calls, 0);
    }
}

#[test]
fn what_is_not_carried_over_is_named() {
    let scratch = with_skill();
    let evals = json!([
        {"prompt": "A", "trap": "x", "assertions": [{"type": "script_invoked", "script": "x.py"}, {"text": "Is short", "weight": 3}]},
        {"prompt": "B", "files": ["evals/files/absent.pdf"]},
    ]);
    scratch.write(EVALS, evals.to_string());
    scratch.write("skills/notes/evals/config.json", r#"{"runs": 3}"#);
    assert_eq!(counts(&row(&scratch, "notes")), [1, 0, 1]);
    scratch
        .run(&["run", "--dry-run"])
        .says("not carried over: `trap`, assertions of the type `script_invoked`")
        .says("this case is left out: its file `evals/files/absent.pdf` does not exist")
        .says("this file is left out: unknown shape for a case file (it has `runs`)");
}

#[test]
fn inputs_reach_the_work_dir_and_typed_assertions_need_no_judge() {
    let scratch = with_skill();
    scratch.write("skills/notes/evals/sales.csv", "region,total\nnorth,7\n");
    let assertions = json!([
        {"type": "output_contains", "text": "north,7"},
        {"type": "contains_any", "values": ["south", "NORTH"], "ci": true},
        {"type": "not_contains", "value": "north"},
        {"name": "input is there", "check": "file_contains", "path": "todo.md", "pattern": "^- \\w+"},
        {"type": "file_exists", "path": "out.md"},
    ]);
    let files = json!(["evals/sales.csv", {"path": "todo.md", "content": "- one"}]);
    scratch.write(
        EVALS,
        json!([{"prompt": "Sum it.", "context": "Q3", "files": files, "assertions": assertions}])
            .to_string(),
    );
    assert_eq!(row(&scratch, "notes")["notes"], json!([]));
    let (seen, trials) = one_round(&scratch, |seen| match seen.results.last() {
        None => Say::call("Read", json!({"file_path": "sales.csv"})),
        Some(read) => Say::text(read),
    });
    assert!(seen.iter().all(|seen| {
        seen.request()
            .contains("Sum it.\n\nContext: Q3\n\nInput files: sales.csv")
    }));
    assert_eq!(passes(&trials[0]), json!([true, true, false, true, false]));
}

#[cfg(unix)]
#[test]
fn an_input_cannot_be_a_link_out_of_the_skill() {
    let scratch = with_skill();
    let private = scratch.write(scratch.home.join("diary.txt"), "Dear diary");
    scratch.write(EVALS, r#"[{"prompt": "A", "files": ["evals/in.txt"]}]"#);
    std::os::unix::fs::symlink(private, scratch.work.join("skills/notes/evals/in.txt")).unwrap();
    scratch
        .run(&["run", "--dry-run"])
        .exits(2)
        .says("leaves the folder");
}

/// The counts come from the files themselves, by the plainest reading of each.
#[test]
fn the_dry_run_finds_every_sample_skill_and_case() {
    let Some(samples) = shared("data/skills") else {
        return;
    };
    let args = ["run", "--dry-run", "--skills", samples.to_str().unwrap()];
    let quote = Scratch::new()
        .run(&[&args[..], &["--json"]].concat())
        .exits(0)
        .json();
    let text = Scratch::new().run(&args).exits(0);
    let rows = quote["skills"].as_array().unwrap();
    let files = crate::support::files_under(&samples);
    let skills: Vec<_> = files
        .keys()
        .filter(|path| path.ends_with("SKILL.md"))
        .map(|path| path.parent().unwrap())
        .collect();
    assert_eq!((rows.len(), skills.len()), (34, 34));
    for dir in skills {
        let mut expected = [0, 0];
        let mut assertions = 0;
        for (path, bytes) in files.iter().filter(|(path, _)| {
            path.starts_with(dir.join("evals")) || path.starts_with(dir.join("evaluations"))
        }) {
            if path.ends_with("prompt.md") || path.ends_with("case.yaml") {
                expected[0] += 1;
            } else if let Ok(json) = serde_json::from_slice::<Value>(bytes) {
                for case in json
                    .get("evals")
                    .unwrap_or(&json)
                    .as_array()
                    .map_or(std::slice::from_ref(&json), Vec::as_slice)
                {
                    expected[usize::from(case["should_trigger"] == false)] += 1;
                    assertions += ["assertions", "expected_behavior", "success_criteria"]
                        .iter()
                        .filter_map(|key| case[key].as_array())
                        .map(Vec::len)
                        .sum::<usize>();
                }
            }
        }
        let name = dir.file_name().unwrap().to_str().unwrap();
        let row = rows.iter().find(|row| row["skill"] == name).unwrap();
        let [wanted, unwanted, checks] = counts(row);
        assert_eq!([wanted, unwanted], expected, "{name}");
        if assertions > 0 {
            assert_eq!(
                checks as usize + row["unscored"].as_array().unwrap().len(),
                assertions,
                "{name}"
            );
        }
        assert!(
            text.stdout.contains(name) || text.stderr.contains(name),
            "{name} is not listed"
        );
    }
}

#[test]
fn a_small_file_of_too_many_values_is_refused() {
    let columns: String = (0..2_000).map(|at| format!(",c{at}")).collect();
    for (path, text) in [
        (
            EVALS,
            format!(
                r#"[{{"prompt": "a", "notes": [{}0]}}]"#,
                "0,".repeat(1_000_000)
            ),
        ),
        (
            "evals/notes.csv",
            format!("should_trigger,prompt{columns}\n{}", "1,a\n".repeat(501)),
        ),
    ] {
        let scratch = with_skill();
        scratch.write(path, text);
        scratch
            .run(&["verify"])
            .exits(1)
            .says(path)
            .says("over the limit of 1,000,000 values");
    }
}

#[cfg(unix)]
#[test]
fn a_folder_of_cases_that_cannot_be_listed_is_an_error() {
    let scratch = with_skill();
    std::os::unix::fs::symlink("evaluations", scratch.work.join("skills/notes/evaluations"))
        .unwrap();
    scratch
        .run(&["verify"])
        .exits(1)
        .says("skills/notes/evaluations")
        .says("cannot be read");
}

#[cfg(unix)]
#[test]
fn an_input_that_becomes_executable_is_tried_again() {
    use std::os::unix::fs::PermissionsExt;
    for input in ["bin/go.sh", "bin"] {
        let scratch = with_skill();
        let server = Server::start(|_| Say::text("Done."));
        let script = scratch.write("skills/notes/evals/bin/go.sh", "true");
        scratch.write(
            EVALS,
            json!([{"prompt": "Go", "must_include": "Done", "files": [input]}]).to_string(),
        );
        let calls = || {
            let mut run = scratch.command(&["run", "--rounds", "1", "--yes", "--json"]);
            Ran::of(run.args(server.args(Api::Chat))).exits(0).json()["spent"]["calls"]
                .as_u64()
                .unwrap()
        };
        let first = calls();
        let again = calls();
        std::fs::set_permissions(script, std::fs::Permissions::from_mode(0o755)).unwrap();
        assert!(first > 0 && again == 0 && calls() == first, "{input}");
    }
}
