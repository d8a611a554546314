//! Which cases are read from each shape of file.

use crate::base::text::Diagnostic;
use crate::library::cases::{CaseIndex, CaseOwner, Suite};

const EVALS: &str = "skills/notes/evals/evals.json";
const CSV: &str = "evals/notes.prompts.csv";

/// The cases of the skill `notes`, in a workspace that holds `files`.
fn load(files: &[(&str, &str)]) -> Result<Suite, Diagnostic> {
    let workspace = tempfile::tempdir().unwrap();
    let skill = ("skills/notes/SKILL.md", "Be brief.");
    for (place, text) in files.iter().chain([&skill]) {
        let file = workspace.path().join(place);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let owner = CaseOwner {
        id: "notes",
        alias: None,
        dir: &workspace.path().join("skills/notes"),
    };
    CaseIndex::of(&workspace.path().join("evals")).load(owner)
}

/// Should-trigger cases, must-not cases and scored checks.
fn counts(suite: &Suite) -> [usize; 3] {
    let checks = suite.should_trigger.iter().map(|case| case.checks.len());
    [
        suite.should_trigger.len(),
        suite.should_not_trigger.len(),
        checks.sum(),
    ]
}

#[test]
fn every_shape_is_found_where_it_lies() {
    let both = r#"[{"query": "Notes", "should_trigger": true}, {"query": "Weather", "should_trigger": false}]"#;
    for (path, text, expected) in [
        (
            EVALS,
            r#"{"skill_name": "notes", "evals": [{"id": 1, "prompt": "A", "expected_output": "Good", "assertions": ["Is short", "Is kind"], "files": []}]}"#,
            [1, 0, 2],
        ),
        (
            EVALS,
            r#"{"evals": [{"prompt": "A", "expectations": ["Is short"], "assertions": ["Is kind"]}]}"#,
            [1, 0, 2],
        ),
        (
            EVALS,
            r#"{"evals": [{"prompt": "A \ud83d\ude00", "expected_output": "Three bullets."}, {"prompt": "B"}]}"#,
            [2, 0, 1],
        ),
        (
            EVALS,
            "[\n\t{\"task\": \"A\", \"assertions\": [{\"id\": \"1.1\", \"text\": \"Is short\"}]}\n]",
            [1, 0, 1],
        ),
        (
            EVALS,
            r#"{"evals": [{"prompt": "A", "expected_skill": "notes"}, {"prompt": "B", "expected_skill": null}]}"#,
            [1, 1, 0],
        ),
        (
            EVALS,
            r#"{"cases": [{"prompt": "A", "must_include": ["v1", "v2"], "must_avoid": ["TODO"]}]}"#,
            [1, 0, 3],
        ),
        (
            "skills/notes/evals/evals.jsonl",
            "{\"question\": \"A\", \"ground_truth\": \"42\"}\n\n{\"question\": \"B\"}\n",
            [2, 0, 1],
        ),
        (
            "skills/notes/evals/evals.yml",
            "evals:\n  - prompt: A\n    assertions: [Is short]\n",
            [1, 0, 1],
        ),
        ("skills/notes/evals/trigger-eval.json", both, [1, 1, 0]),
        (
            "skills/notes/evals/anything.json",
            &format!(r#"{{"note": "x", "queries": {both}}}"#),
            [1, 1, 0],
        ),
        ("skills/notes/eval_queries.json", both, [1, 1, 0]),
        ("evals/notes/trigger_evals.json", both, [1, 1, 0]),
        (
            "skills/notes/trigger_tests.yaml",
            "should_trigger_prompts: [{prompt: A}, {prompt: B}]\nshould_not_trigger_prompts: [{prompt: C}]",
            [2, 1, 0],
        ),
        (
            "skills/notes/evaluations/one.json",
            r#"{"skills": ["n"], "query": "A", "expected_behavior": ["Is short"], "success_criteria": "Is kind"}"#,
            [1, 0, 2],
        ),
        (
            "evals/evals.json",
            r#"{"cases": [{"skill": "notes", "prompt": "A"}, {"skill": "other", "prompt": "B"}]}"#,
            [1, 0, 0],
        ),
    ] {
        let suite = load(&[(path, text)]).unwrap();
        assert_eq!(counts(&suite), expected, "{path}: {text}");
    }
}

#[test]
fn formats_add_up_and_a_split_trigger_set_counts_once() {
    let suite = load(&[
        ("evals/notes.yaml", "should_not_trigger: [Ours]"),
        (EVALS, r#"[{"prompt": "A", "assertions": ["Is short"]}]"#),
        (
            "skills/notes/eval_queries.json",
            r#"[{"query": "B", "should_trigger": true}, {"query": "C", "should_trigger": false}]"#,
        ),
        (
            "skills/notes/train_queries.json",
            r#"[{"query": "B", "should_trigger": true}]"#,
        ),
        ("skills/notes/evals/eval_results.json", r#"{"passed": 3}"#),
    ])
    .unwrap();
    assert_eq!(counts(&suite), [2, 2, 1]);
    assert!(suite.notes.is_empty(), "{:?}", suite.notes);
}

#[test]
fn a_csv_row_that_could_be_misread_is_refused_by_line() {
    let clean = "id,should_trigger,prompt\n1,true,\"Notes, please\"\n2,true,릴리스 노트를 써 줘\n3,false,Weather\n";
    for (rows, words, line) in [
        ("\n\n4,true,Notes, please\n", "4 cells and the header 3", 7),
        (
            "4,true,\"Notes\n5,false,Rain\n",
            "not closed where it ends",
            5,
        ),
        (
            "4,true,\"Notes\n5,false,\"Rain\"\n",
            "not closed where it ends",
            5,
        ),
        ("4,,Notes\n", "neither true nor false", 5),
        ("4,true\n", "no `prompt`", 5),
    ] {
        let problem = load(&[(CSV, &format!("{clean}{rows}"))]).unwrap_err();
        assert!(problem.message.contains(words), "{problem}");
        assert!(problem.path.ends_with(CSV), "{problem}");
        assert_eq!(problem.line, Some(line), "{problem}");
    }
}

#[test]
fn a_csv_without_a_header_is_told_which_to_add() {
    let problem = load(&[(CSV, "1,true,No header\n")]).unwrap_err();
    assert!(problem.fix.unwrap().contains("id,should_trigger,prompt"));
}
