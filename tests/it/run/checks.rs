//! Each check, and the judge.

use serde_json::json;

use super::*;

/// A judge's reply.
pub fn grades(passes: &[bool]) -> Say {
    let results: Vec<_> = passes
        .iter()
        .zip(1..)
        .map(|(pass, number)| json!({"criterion": number, "reason": "So it is.", "pass": pass}))
        .collect();
    Say::text(format!(
        "Here you are:\n```json\n{}\n```",
        json!({"results": results})
    ))
}

#[test]
fn every_check_passes_and_fails_where_it_should() {
    let server = Server::start(|seen| match seen.calls.len() {
        0 => Say::call(
            "Write",
            json!({"file_path": "out/new.json", "content": "{\"id\": 7}\n"}),
        ),
        1 => Say::call(
            "Edit",
            json!({"file_path": "log.md", "old_string": "old", "new_string": "new"}),
        ),
        // The Korean is decomposed, as macOS writes it.
        _ => Say::text("\n007 no 1.10 \u{1112}\u{1161}\u{11ab}\n"),
    });
    let checks = [
        ("contains: 007", true),
        ("contains: 1.10", true),
        ("contains: NO", false),
        ("contains: 한", true),
        ("not_contains: no", false),
        ("regex: ^007.*한$", true),
        ("not_regex: '(?<=007 )no'", false),
        ("equals: 007 no 1.10 한", true),
        ("equals: 007", false),
        ("{file: log.md, equals: new}", true),
        ("{file: kept.md, contains: same}", true),
        ("{file: none.md, not_contains: x}", false),
        (
            "{file: out/new.json, json_schema: {required: [id], properties: {id: {maximum: 7}}}}",
            true,
        ),
        (
            "{file: out/new.json, json_schema: {properties: {id: {maximum: 6}}}}",
            false,
        ),
        ("json_schema: {type: object}", false),
        ("file_exists: out/*.json", true),
        ("file_exists: out", true),
        ("file_exists: new.json", false),
        ("file_absent: kept.md", false),
        ("tool_called: Edit", true),
        ("tool_called: Bash", false),
        ("tool_not_called: Bash", true),
    ];
    let scratch = Scratch::new();
    essential(&scratch);
    scratch.write("evals/start/kept.md", "same");
    let expect: String = checks
        .iter()
        .map(|(check, _)| format!("    - {check}\n"))
        .collect();
    scratch.write(
        "evals/essential.yaml",
        format!(
            "should_trigger:\n  - request: Go\n    fixture: start\n    files: {{log.md: old}}\n    expect:\n{expect}"
        ),
    );
    let summary = run(&scratch, &server, &["--rounds", "1"]).exits(0).json();
    let outcome = &stored_trials(&scratch, &summary)[0]["outcome"];
    for (index, (check, passes)) in checks.into_iter().enumerate() {
        assert_eq!(outcome["checks"][index]["passed"], passes, "{check}");
    }
    assert_eq!(
        Vec::from_iter(outcome["answer"]["files"].as_object().unwrap().keys()),
        ["log.md", "out/new.json"]
    );
}

fn judged() -> Scratch {
    let scratch = Scratch::new();
    essential(&scratch);
    scratch.write(
        "evals/essential.yaml",
        scratch.read("evals/essential.yaml").replace(
            "- contains: good",
            "- judge: It is right.\n      - judge: It is short.",
        ),
    );
    scratch
}

#[test]
fn the_judge_grades_all_criteria_in_one_call_and_never_sees_the_skill() {
    let server = Server::start(|seen| match seen.results.as_slice() {
        _ if seen.tools.is_empty() => grades(&[seen.mentions(r#""answer": "good""#), true]),
        [body] => Say::call(
            "Read",
            json!({"file_path": format!("{}/SKILL.md", word_after(body, "skill: ").unwrap())}),
        ),
        _ => model(seen),
    });
    let scratch = judged();
    let summary = run(&scratch, &server, &["--rounds", "3"]).exits(0).json();
    assert_eq!(
        (
            &summary["skills"][0]["baseline_score"],
            &summary["skills"][0]["profile_score"]
        ),
        (&0.5.into(), &1.0.into())
    );
    let asked: Vec<_> = server
        .seen()
        .into_iter()
        .filter(|seen| seen.tools.is_empty())
        .collect();
    assert_eq!(asked.len(), 12);
    assert!(asked.iter().all(|seen| {
        ["essential", "SAY", "skill", "Skill"]
            .iter()
            .all(|word| !seen.request().contains(word))
    }));

    scratch.write(
        "evals/essential.yaml",
        scratch
            .read("evals/essential.yaml")
            .replace("short", "brief"),
    );
    assert_eq!(
        run(&scratch, &server, &["--rounds", "3"]).json()["spent"]["calls"],
        12,
        "only the judge is asked again"
    );
}

#[test]
fn an_unreadable_judge_is_an_error_and_the_answer_is_not_paid_for_again() {
    let server = Server::start(|seen| {
        if seen.tools.is_empty() {
            grades(&[true])
        } else {
            model(seen)
        }
    });
    let summary = run(&judged(), &server, &["--fresh"]).exits(3).json();
    assert_eq!(verdicts(&summary), ["essential unmeasured errors"]);
    assert!(
        summary["skills"][0]["detail"]
            .as_str()
            .unwrap()
            .contains("grades 1 of 2 criteria")
    );
    assert_eq!(
        server
            .seen()
            .iter()
            .filter(|seen| !seen.tools.is_empty())
            .count(),
        3 + 6 + 5
    );
}

#[test]
fn a_schema_that_refers_to_itself_does_not_crash_the_run() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(&scratch, "looped", "tickets", "SAY {}", "tickets");
    let cases = scratch
        .read("evals/looped.yaml")
        .replace("contains: good", "json_schema: {allOf: [{$ref: '#'}]}");
    scratch.write("evals/looped.yaml", cases);
    assert_eq!(
        verdicts(&run(&scratch, &server, &[]).exits(0).json()),
        ["looped keep improves"]
    );
}

/// Has the agent run `command` and say `answer`, holds each check to its expected result, and gives the marks.
pub fn marks_after<P: Copy + Into<Value>>(
    command: &str,
    answer: &'static str,
    checks: &[(&str, P)],
) -> Value {
    let call = json!({"command": command});
    let server = Server::start(move |seen| {
        if seen.calls.is_empty() {
            Say::call("Bash", call.clone())
        } else {
            Say::text(answer)
        }
    });
    let scratch = Scratch::new();
    essential(&scratch);
    let expect: String = checks
        .iter()
        .map(|(check, _)| format!("    - {check}\n"))
        .collect();
    scratch.write(
        "evals/essential.yaml",
        format!("should_trigger:\n  - request: Go\n    expect:\n{expect}"),
    );
    let summary = run(&scratch, &server, &["--rounds", "1"]).exits(0).json();
    let marks = stored_trials(&scratch, &summary)[0]["outcome"]["checks"].take();
    for (index, (check, passes)) in checks.iter().enumerate() {
        assert_eq!(
            marks[index]["passed"],
            (*passes).into(),
            "{check}: {}",
            marks[index]
        );
    }
    marks
}

#[test]
fn a_file_that_the_agent_saved_in_an_old_encoding_fails_no_check_for_that() {
    let checks = [
        ("{file: fee.csv, contains: It is}", true),
        ("{file: fee.csv, not_contains: It is}", false),
    ];
    let save = r"printf 'It is \2435' > fee.csv";
    marks_after(save, "Saved.", &checks);

    let server = Server::start(move |seen| match seen.calls.len() {
        0 => Say::call("Bash", json!({"command": save})),
        _ => Say::text("Saved."),
    });
    let scratch = Scratch::new();
    essential(&scratch);
    let cases = "should_trigger: [{request: Go, expect: [{file: fee.csv, contains: £5}]}]";
    scratch.write("evals/essential.yaml", cases);
    let summary = run(&scratch, &server, &["--rounds", "1"]).json();
    let mark = &stored_trials(&scratch, &summary)[0]["outcome"]["checks"][0];
    assert_eq!(mark["passed"], Value::Null);
    assert!(mark["reason"].as_str().unwrap().contains("not UTF-8"));
}

#[test]
fn a_lookalike_character_passes_a_check_that_wants_text_and_not_one_that_forbids_it() {
    let checks = [
        ("contains: don't use \"stage:7443\"", true),
        (r"regex: 'stage:\d{4}'", true),
        ("contains: 5 kg of x-ray", true),
        ("contains: don’t", true),
        ("not_contains: ’", false),
        ("not_contains: don't", true),
        ("contains: “plain”", false),
        ("contains: a-b", false),
    ];
    let marks = marks_after(
        "true",
        "don’t use “stage:\u{200b}7443”, 5\u{a0}kg of x\u{2011}ray, \"plain\" a—b",
        &checks,
    );
    assert!(
        marks[0]["reason"]
            .as_str()
            .unwrap()
            .contains("invisible or typographic")
    );
    assert_eq!(marks[3]["reason"], Value::Null);
}

#[test]
fn files_are_found_by_glob_whatever_else_fills_the_work_dir() {
    let command = "mkdir -p node_modules/p a z/deep empty; (cd a; seq 1200 | xargs touch); \
        echo evil > node_modules/p/x.js; echo one > z/deep/1.js; echo two > z/2.js; printf '\\0' > z/3.js; echo id > '[id].js'";
    let checks = [
        ("{file: '**/*.js', contains: two}", true),
        ("{file: '**/*.js', not_contains: one}", false),
        ("{file: '**/*.js', not_contains: evil}", true),
        ("{file: '*.css', not_contains: evil}", false),
        ("{file: '[id].js', equals: id}", true),
        ("{file: node_modules/p/x.js, equals: evil}", true),
        ("file_exists: empty", true),
        ("file_exists: a/999", true),
        ("file_exists: node_modules/*/x.js", true),
        ("file_absent: node_modules", false),
        (r#"{tool_called: Bash, with: 'printf .\\0'}"#, true),
        ("{tool_called: Bash, with: 'rm -r'}", false),
    ];
    assert_eq!(
        marks_after(command, "Done.", &checks)[1]["reason"],
        "it is in z/deep/1.js"
    );
}

#[test]
fn the_judge_sees_the_work_and_nothing_that_tells_the_side() {
    let server = Server::start(|seen| {
        let loads = usize::from(seen.system.contains("essential"));
        let base = seen
            .results
            .first()
            .and_then(|body| word_after(body, "skill: "))
            .unwrap_or("nowhere");
        let bash = |said: &str, command: String| {
            Say::Beside(
                said.to_owned(),
                vec![("Bash".to_owned(), json!({"command": command}))],
            )
        };
        match seen.calls.len() + 2 * (1 - loads) {
            _ if seen.tools.is_empty() => grades(&[true]),
            0 => Say::Beside(
                "I have instructions for this.".to_owned(),
                vec![("Skill".to_owned(), json!({"skill": "essential"}))],
            ),
            1 => bash("Let me read those.", format!("cat {base}/SKILL.md")),
            2 => bash(
                "The port is 7443.",
                "echo $((6 * 7)); echo new > notes.md; find $PWD/.. -name '*.md' -path '*/skills/*'".to_owned(),
            ),
            _ => Say::text(if loads == 1 {
                "By the Essential skill, that is all."
            } else {
                "By this approach, that is all."
            }),
        }
    });
    let scratch = Scratch::new();
    essential(&scratch);
    for n in 0..30 {
        drop(scratch.write(format!("evals/start/other{n}.txt"), "unrelated"));
    }
    scratch.write("evals/start/notes.md", "as it was");
    scratch.write(
        "evals/essential.yaml",
        "should_trigger:\n  - {request: Edit notes.md, fixture: start, expect: [judge: Right.]}\n",
    );
    run(&scratch, &server, &["--rounds", "1"]).exits(0);
    let asked: Vec<_> = server
        .seen()
        .into_iter()
        .filter(|seen| seen.tools.is_empty())
        .collect();
    assert!(
        asked.len() >= 2 && asked.iter().all(|seen| seen.user == asked[0].user),
        "{asked:#?}"
    );
    for shown in [
        "The port is 7443.",
        r#""output": "42"#,
        "as it was",
        r#""content": "new"#,
    ] {
        assert!(
            asked[0].mentions(shown),
            "{shown} is not in {}",
            asked[0].request()
        );
    }
    assert!(!asked[0].mentions("unrelated"));
    assert!(
        asked[0].json["response_format"]
            .to_string()
            .contains("criterion")
    );
}
