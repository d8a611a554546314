//! Suites that a repository keeps outside its skills, in the shapes of dotnet/skills, Vally and waza.

use serde_json::{Value, json};

use super::{EVALS, counts, one_round, passes, row, with_skill};
use crate::support::Scratch;
use crate::support::server::Say;

/// A repository whose one skill is in the plugin `kit`.
fn repository() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("skillsift.yaml", "skills: plugins");
    scratch.write(
        "plugins/kit/skills/notes/SKILL.md",
        "---\nname: notes\ndescription: Use for notes.\n---\nBe brief.",
    );
    scratch.write("plugins/kit/skills/notes/scripts/gather.sh", "true");
    scratch
}

fn notes(row: &Value) -> String {
    row["notes"].to_string()
}

#[test]
fn scenarios_get_their_files_and_ignore_case_in_the_output() {
    let scratch = repository();
    scratch.write("tests/kit/notes/app/main.cs", "class App");
    scratch.write(
        "tests/other/notes/eval.yaml",
        "scenarios: [{prompt: Not ours}]",
    );
    scratch.write(
        "tests/kit/notes/eval.yaml",
        r#"
scenarios:
  - prompt: Write them
    setup:
      copy_test_files: true
      files:
        - {path: copy.cs, source: ../../../../tests/kit/notes/app/main.cs}
        - {path: todo.md, content: one}
    assertions:
      - {type: output_contains, value: DONE}
      - {type: output_not_matches, pattern: 'd.NE'}
      - {type: file_contains, path: copy.cs, value: App}
      - {type: file_contains, path: app/main.cs, value: APP}
      - {type: file_exists, path: eval.yaml}
      - {type: exit_success}
  - {prompt: Hum a note, expect_activation: false}
  - {prompt: Write more, name: 'Negative test: no dates'}"#,
    );
    assert_eq!(counts(&row(&scratch, "notes")), [2, 1, 5]);
    let (_, trials) = one_round(&scratch, |_| Say::text("done"));
    assert_eq!(
        passes(&trials[0]),
        json!([true, false, true, false, false, null])
    );
}

#[test]
fn a_source_cannot_be_any_file_of_the_repository() {
    let scratch = repository();
    scratch.write(".env", "TOKEN=1");
    scratch.write(
        "tests/notes/eval.yaml",
        "scenarios: [{prompt: A, setup: {files: [{path: a, source: ../../.env}]}}]",
    );
    scratch
        .run(&["run", "--dry-run"])
        .exits(2)
        .says("leaves the skill's folder and that of its cases");
}

#[test]
fn stimuli_are_scored_on_outcomes_and_not_on_routing_or_guards() {
    let scratch = repository();
    scratch.write("evals/kit/notes/fixture/log.txt", "v1");
    scratch.write(
        "evals/kit/notes/write.eval.yaml",
        r#"
tags: {skill: notes}
stimuli:
  - turns: [Write them, Go on]
    constraints: {max_turns: 50}
    environment: {files: [{src: fixture/log.txt, dest: in/log.txt}]}
    graders:
      - &loads {type: skill-invocation, config: {required: [notes]}}
      - &guard {type: output-not-matches, config: {pattern: '(?i)stack trace'}}
      - {type: output-contains, config: {substring: DONE}}
      - {type: output-contains, config: {substring: DONE, case_sensitive: true, negate: true}}
      - {type: file-matches, config: {path: in/log.txt, pattern: 'v\d'}}
      - type: tool-calls
        config:
          required: [{name: '^(bash|pwsh)$', command: 'gather\.(sh|ps1)'}, {name: bash, command: 'git\s+tag'}]
  - {prompt: Only routing, graders: [*loads, *guard]}
  - {prompt: Hum a note, graders: [{type: skill-invocation, config: {disallowed: [notes]}}, *guard]}
  - {prompt: For another, graders: [{type: skill-invocation, config: {required: [tags]}}]}"#,
    );
    let found = row(&scratch, "notes");
    assert_eq!(counts(&found), [2, 1, 5]);
    assert!(notes(&found).contains("requires another skill"));
    let (_, trials) = one_round(&scratch, |_| Say::text("done"));
    assert_eq!(
        passes(&trials[0]),
        json!([true, true, true, true, false, null])
    );

    scratch.write(
        "evals/notes.yaml",
        "scored: [Stack Trace, gather]\nunscored: ['git\\s+tag', no such words]",
    );
    let found = row(&scratch, "notes");
    assert_eq!(counts(&found), [2, 1, 6]);
    assert!(notes(&found).contains("no imported assertion holds `no such words`"));
}

#[test]
fn waza_tasks_get_their_fixtures_and_the_graders_of_their_suite() {
    let scratch = with_skill();
    scratch.write("evals/notes/fixtures/log.txt", "v1");
    scratch.write(
        "evals/notes/eval.yaml",
        "graders: [{type: text, config: {regex_not_match: [oops]}}]\ntasks: ['tasks/*.yaml']",
    );
    scratch.write(
        "evals/notes/tasks/b.yaml",
        "inputs: {prompt: Hum a note}\nexpected: {should_trigger: false}",
    );
    scratch.write(
        "evals/notes/tasks/c.yaml",
        "inputs: {prompt: Off}\nenabled: false",
    );
    scratch.write(
        "evals/notes/tasks/a.yaml",
        "
inputs: {prompt: Sum up log.txt, files: [{path: log.txt}]}
expected: {output_contains: [DONE], output_contains_any: [x, y], behavior: {max_tool_calls: 5}}
graders:
  - {name: has some output, type: code, config: {assertions: ['len(output) > 0']}}
  - {type: file, config: {must_not_exist: [a], content_patterns: [{path: log.txt, must_match: [v1]}]}}",
    );
    let found = row(&scratch, "notes");
    assert_eq!(counts(&found), [1, 1, 5]);
    assert!(notes(&found).contains("`expected.behavior`"));
    let (_, trials) = one_round(&scratch, |_| Say::text("done"));
    assert_eq!(
        passes(&trials[0]),
        json!([true, true, true, false, true, null])
    );
}

#[test]
fn waza_tasks_beside_the_skill_are_kept_from_its_trials() {
    let scratch = with_skill();
    scratch.write("skills/notes/eval.yaml", "tasks: ['tasks/*.yaml']");
    scratch.write(
        "skills/notes/tasks/a.yaml",
        "inputs: {prompt: Sum up}\nexpected: {output_contains: [DONE]}",
    );
    let ran = scratch.run(&["run", "--dry-run", "--json"]).exits(0);
    assert_eq!(counts(&ran.json()["skills"][0]), [1, 0, 1]);
    assert!(
        !ran.stderr.contains("can read the answers"),
        "{}",
        ran.stderr
    );
}

#[test]
fn cases_under_a_folder_of_the_skills_name_are_read_and_lookalikes_are_named() {
    for (file, is_read) in [
        ("testing/notes/evals/evals.json", true),
        ("testing/notes/trigger-eval.json", true),
        ("misc/evals/notes/triggering.json", true),
        ("plugins/kit/evals/notes/evals.json", true),
        ("plugins/kit/skills/notes/tests/eval.json", true),
        ("evals/cases/notes.json", true),
        ("plugins/kit/evals/cases/notes.yaml", true),
        ("evals/suites/notes.json", false),
        ("evals/notes.evals.json", false),
        ("evals/by/team/all.json", false),
        ("plugins/kit/skills/notes/evals/more/basic.json", false),
        ("testing/notes/old/trigger-eval.json", false),
        ("tests/notes/cases.json", false),
        ("testing/boundaries/notes-or-tags.json", false),
        ("plugins/kit/skills/notes/evals/evals.toml", false),
        ("plugins/kit/skills/notes/test-cases.json", false),
    ] {
        let scratch = repository();
        scratch.write("evals/notes.yaml", "should_not_trigger: [Ours]");
        scratch.write(
            file,
            r#"[{"query": "A", "should_trigger": true, "expected_skill": "notes"}]"#,
        );
        scratch.write(
            "tests/notes/data.json",
            r#"[{"input": "1", "expected": "2"}]"#,
        );
        let found = row(&scratch, "notes");
        assert_eq!(
            (counts(&found)[0] == 1, notes(&found).contains(file)),
            (is_read, !is_read),
            "{file}"
        );
    }
}

#[test]
fn a_negative_case_is_never_should_trigger_however_it_is_marked() {
    for (mark, expected) in [
        (json!({"expect_activation": false}), [1, 1]),
        (json!({"should_not_trigger": ["tags", "notes"]}), [1, 1]),
        (json!({"negative": true}), [1, 1]),
        (json!({"id": "06-neg-weather"}), [1, 1]),
        (json!({"name": "Anti-trigger: weather"}), [1, 1]),
        (json!({"tags": ["smoke", "negative"]}), [1, 1]),
        (json!({"tags": {"area": "negative-routing"}}), [1, 1]),
        (json!({"id": "should-not-fire-on-dns"}), [1, 1]),
        (json!({"id": "shouldNotTrigger1"}), [1, 1]),
        (json!({"id": "nontrigger-1"}), [1, 1]),
        (json!({"expected_skills": []}), [1, 1]),
        (json!({"metadata": {"should_trigger": false}}), [1, 1]),
        (json!({"category": "out-of-scope"}), [1, 0]),
        (json!({"name": "No firewall rule"}), [2, 0]),
        (json!({"id": "negative-weather"}), [1, 0]),
        (
            json!({"id": "negative-total", "should_trigger": true, "assertions": ["Is right"]}),
            [2, 0],
        ),
        (json!({"name": "Handles negative amounts"}), [2, 0]),
        (
            json!({"id": "06-neg-weather", "expect_activation": true}),
            [2, 0],
        ),
        (
            json!({"assertions": ["Does not trigger a rebuild", "Does not load the emails skill"]}),
            [2, 0],
        ),
    ] {
        let scratch = with_skill();
        let mut case = json!({"prompt": "B"});
        case.as_object_mut()
            .unwrap()
            .extend(mark.as_object().unwrap().clone());
        scratch.write(
            EVALS,
            json!([{"prompt": "A", "assertions": ["Is short"]}, case]).to_string(),
        );
        assert_eq!(counts(&row(&scratch, "notes"))[..2], expected, "{mark}");
    }
}

#[test]
fn a_suite_whose_every_scored_case_is_marked_must_not_gets_a_warning() {
    let scratch = repository();
    scratch.write(
        "tests/notes/eval.yaml",
        "scenarios: [{prompt: A, expect_activation: false, rubric: [Is short]}]",
    );
    assert!(notes(&row(&scratch, "notes")).contains("every case is marked"));
}

#[test]
fn a_fixture_that_is_shaped_like_a_task_stays_a_fixture() {
    let scratch = with_skill();
    scratch.write(
        "evals/notes.yaml",
        "should_trigger: [{request: Sort them, fixture: notes}]",
    );
    scratch.write("evals/notes/tasks/monday.yaml", "task: Buy milk");
    scratch.write("evals/notes/prompts.txt", "Why?");
    let found = row(&scratch, "notes");
    assert_eq!((counts(&found), &found["notes"]), ([1, 0, 0], &json!([])));
}

#[test]
fn a_file_of_the_skills_name_is_named_even_if_broken_and_other_data_is_not() {
    let scratch = with_skill();
    scratch.write("evals/notes.yaml", "should_not_trigger: [Ours]");
    scratch.write("evals/suites/notes.json", "{");
    scratch.write(
        "evals/suites/notes-extra.json",
        r#"[{"prompt": "A", "rubric": ["B"]}]"#,
    );
    let unit_test = r#"[{"input": "1", "expected": "2"}]"#;
    scratch.write("tests/data/notes.json", unit_test);
    scratch.write("skills/notes/tests/sums.json", unit_test);
    let found = row(&scratch, "notes");
    assert_eq!(found["notes"].as_array().unwrap().len(), 1, "{found}");
    assert!(notes(&found).contains("evals/suites/notes.json"));
}

#[test]
fn a_file_under_cases_gives_its_trigger_lists_its_evals_and_its_fixtures() {
    let scratch = with_skill();
    scratch.write("evals/fixtures/notes/log.txt", "v1");
    let file = json!({
        "skill_name": "notes",
        "trigger": {"positive": [{"prompt": "A"}], "negative": [{"prompt": "B"}]},
        "evals": [{"prompt": "C", "files": ["notes/log.txt"], "expectations": ["Is short"]}],
    });
    scratch.write("evals/cases/notes.json", file.to_string());
    let found = row(&scratch, "notes");
    assert_eq!(counts(&found), [2, 1, 1]);
    assert_eq!(found["notes"], json!([]));
}

#[test]
fn an_input_may_be_written_from_a_folder_above_the_skill() {
    for (input, cases) in [
        (json!("plugins/kit/skills/notes/evals/files/a.md"), 1),
        (json!("its/old/home/notes/evals/files/a.md"), 1),
        (
            json!({"src": "skills/notes/evals/files/a.md", "dest": "a.md"}),
            1,
        ),
        (json!("plugins/kit/skills/other/evals/files/a.md"), 0),
        (json!("plugins/private.md"), 0),
    ] {
        let scratch = repository();
        scratch.write("evals/notes.yaml", "should_not_trigger: [Ours]");
        scratch.write("plugins/private.md", "Not for trials.");
        scratch.write("plugins/kit/skills/notes/evals/files/a.md", "v1");
        let file = json!([{"prompt": "A", "files": [input], "assertions": ["Is short"]}]);
        scratch.write(
            "plugins/kit/skills/notes/evals/evals.json",
            file.to_string(),
        );
        assert_eq!(counts(&row(&scratch, "notes"))[0], cases, "{input}");
    }
}
