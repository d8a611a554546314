//! `claude plugin eval` cases.

use serde_json::json;

use super::{counts, one_round, passes, row, with_skill};
use crate::support::server::Say;
use crate::support::{Scratch, skip};

fn case(scratch: &Scratch, dir: &str, graders: &[&str]) {
    scratch.write(format!("{dir}/prompt.md"), format!("The request of {dir}."));
    for (at, fields) in graders.iter().enumerate() {
        scratch.write(
            format!("{dir}/graders/{at:02}.md"),
            format!("---\n{fields}\n---\n"),
        );
    }
}

#[test]
fn graders_mean_what_they_mean_in_javascript() {
    let scratch = with_skill();
    let graders = [
        ("type: regex\npattern: '\\bapi\\b'\nflags: gi", json!(true)),
        ("type: regex\npattern: '^\\w+ '", json!(false)),
        ("type: regex\npattern: 'API[^]*v[\\d-.]+\\/'", json!(true)),
        (
            "type: regex\npattern: TODO\nmatch: not_contains",
            json!(true),
        ),
        (
            "type: regex\npattern: 'v\\d'\nmatch: 'count:2'",
            json!(true),
        ),
        (
            "type: regex\npattern: 'v\\d'\nmatch: 'count:1'",
            json!(false),
        ),
        (
            "type: regex\npattern: 'v\\d'\nmatch: 'count:3'",
            json!(false),
        ),
        (
            "type: regex\npattern: seed\ntarget: {source: file, path: data/in.txt}",
            json!(true),
        ),
        (
            "type: file_exists\npath: '*.pdf'\nexists: false",
            json!(true),
        ),
        ("type: tool_used\ntool: Write", json!(false)),
        ("type: tool_used\ntool: Write\nmin: 0\nmax: 0", json!(true)),
        ("type: regex\npattern: API\narm: with-only", json!(null)),
        ("type: file_exists\npath: '**/*.txt'", json!(null)),
        ("type: tool_order\nbefore: Read\nafter: Write", json!(null)),
    ];
    let fields: Vec<_> = graders
        .iter()
        .map(|(fields, _)| *fields)
        .chain(["type: tool_used\ntool: Skill"])
        .collect();
    case(&scratch, "skills/notes/evals/group/one", &fields);
    scratch.write(
        "skills/notes/evals/group/one/case.yaml",
        "name: one\ncontext: {add_dirs: [data]}\nexecution: {env: {EVAL_X: y}}",
    );
    scratch.write("skills/notes/evals/group/one/data/in.txt", "seed");
    scratch
        .run(&["run", "--dry-run"])
        .says("not carried over: `env`, `file_exists` graders that an input file matches, `tool_order` graders");
    let (_, trials) = one_round(&scratch, |_| Say::text("API를 바꿈:\nv1.2/ v3"));
    assert_eq!(
        passes(&trials[0]),
        graders
            .map(|(_, passed)| passed)
            .into_iter()
            .collect::<serde_json::Value>()
    );
}

#[test]
fn a_plugins_cases_go_to_the_skills_that_they_name() {
    let scratch = with_skill();
    scratch.skill("tags", "Use when tagging.", "Tag it.");
    scratch.write(
        ".claude-plugin/plugin.json",
        r#"{"name": "kit", "experimental": {"evals": "qa"}}"#,
    );
    let loads = |skill| {
        format!(
            "type: tool_used\ntool: Skill\ninput_match: '\"skill\"\\s*:\\s*\"(?:[\\w-]+:)?{skill}\"'"
        )
    };
    case(
        &scratch,
        "qa/first",
        &[
            &loads("notes"),
            &format!("{}\nmin: 0\nmax: 0", loads("tags")),
        ],
    );
    case(
        &scratch,
        "qa/tags/second",
        &["type: llm\ncriteria: It is a tag."],
    );
    case(
        &scratch,
        "qa/unrelated",
        &["type: tool_used\ntool: Skill\nmin: 0\nmax: 0\narm: both"],
    );
    case(&scratch, "qa/anyones", &["type: regex\npattern: x"]);
    case(&scratch, "qa/results/2026/copy", &[&loads("notes")]);
    assert_eq!(counts(&row(&scratch, "notes")), [1, 1, 0]);
    assert_eq!(counts(&row(&scratch, "tags")), [1, 2, 1]);
    scratch
        .run(&["run", "--dry-run"])
        .says("which of the plugin's skills it is for --> qa/anyones/prompt.md");
}

#[test]
fn a_case_that_needs_an_earlier_conversation_is_left_out() {
    let scratch = with_skill();
    case(&scratch, "skills/notes/evals/fresh", &[]);
    scratch.write(
        "skills/notes/evals/resumed/case.yaml",
        "execution: {prompt: Go on.}\ncontext: {history_file: h.jsonl}",
    );
    assert_eq!(counts(&row(&scratch, "notes")), [1, 0, 0]);
    scratch
        .run(&["run", "--dry-run"])
        .says("cannot resume the conversation");
}

#[test]
fn a_grader_that_cannot_be_understood_is_refused() {
    for (fields, words) in [
        (
            "type: regexp\npattern: x",
            "unknown grader type `regexp` (did you mean `regex`?)",
        ),
        ("type: llm", "no `criteria`"),
        (
            "type: regex\npattern: x\nmatch: never",
            "unknown `match: never`",
        ),
        ("type: regex\npattern: [x", "broken YAML"),
        ("type: file_exists\npath: ../x", "leaves the work dir"),
    ] {
        let scratch = with_skill();
        case(&scratch, "skills/notes/evals/one", &[fields]);
        scratch
            .run(&["run", "--dry-run"])
            .exits(2)
            .says(words)
            .says("graders/00.md");
    }
}

#[test]
fn a_scaffold_script_runs_first_and_can_copy_from_beside_itself() {
    if !cfg!(target_os = "linux") {
        return skip("the sandbox is tested on Linux only");
    }
    let scratch = with_skill();
    let dir = "skills/notes/evals/one";
    case(
        &scratch,
        dir,
        &["type: regex\npattern: '^in.txt\\n$'\ntarget: {source: file, path: listing}"],
    );
    scratch.write(
        format!("{dir}/case.yaml"),
        "context: {scaffold_script: set up.sh}",
    );
    scratch.write(
        format!("{dir}/set up.sh"),
        "cp \"$(dirname \"$0\")/in.txt\" .\nfound=$(ls -A)\necho \"$found\" > listing\n",
    );
    scratch.write(format!("{dir}/in.txt"), "seed");
    let (_, trials) = one_round(&scratch, |_| Say::text("Done."));
    assert_eq!(passes(&trials[0]), json!([true]));
}

#[test]
fn a_folder_named_as_negative_is_a_must_not_case_unless_a_grader_says_otherwise() {
    let scratch = with_skill();
    case(
        &scratch,
        "skills/notes/evals/06-neg-explain",
        &["type: llm\ncriteria: It explains."],
    );
    case(
        &scratch,
        "skills/notes/evals/07-neg-but-loads",
        &["type: tool_used\ntool: Skill"],
    );
    assert_eq!(counts(&row(&scratch, "notes")), [1, 1, 0]);
}

#[test]
fn a_rubric_that_is_no_grader_is_named() {
    let scratch = with_skill();
    case(&scratch, "skills/notes/evals/one", &[]);
    scratch.write("skills/notes/evals/one/rubric.md", "It is short.");
    scratch
        .run(&["run", "--dry-run"])
        .says("it is no grader")
        .says("one/rubric.md");
}
