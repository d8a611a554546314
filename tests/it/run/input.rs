//! Bad input is named before anything is spent, and odd input reads like clean input.

use super::*;

#[test]
fn a_bad_case_file_is_named_with_its_line_and_fix() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    let bomb: String = (1..9)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    let case = |rest: &str| format!("should_trigger:\n  - request: Go\n    {rest}\n");
    for (source, place, words) in [
        (
            case("expect:\n      - contain: x"),
            ":4:9",
            "unknown check `contain` (did you mean `contains`?)",
        ),
        (case("expect:\n      - regex: '(a'"), ":4:16", "bad regex"),
        (case("expect: [{contains: x"), ":4", "broken YAML"),
        (case("expect:\n      - contains: [a]"), ":4", "must be text"),
        (
            case("expect:\n      - contains: ''"),
            ":4",
            "would check nothing",
        ),
        (
            case("expect:\n      - json_schema: {type: 7}"),
            ":4",
            "bad JSON Schema",
        ),
        (
            case("expect:\n      - regex: \"\\bx\""),
            ":4:16",
            "is a backspace",
        ),
        (
            case("expect:\n      - contains: !important rule"),
            ":4",
            "`!important` is read as a YAML tag",
        ),
        (
            format!("```yaml\n{}```\n", case("expect: []")),
            ":",
            "remove the ``` lines",
        ),
        (
            case("expect: []").replace("request: ", "request:\u{a0}"),
            ":3",
            "no-break",
        ),
        (case("fixture: ../skills"), ":3:14", "leaves the folder"),
        (case("files: {../x: y}"), ":3:13", "leaves the work dir"),
        (case("request: Again"), ":3:5", "given twice"),
        ("should_trigger:\n\t- Go\n".to_owned(), ":2", "no tabs"),
        (
            "should_triger: []\n".to_owned(),
            ":1:1",
            "did you mean `should_trigger`",
        ),
        ("[".repeat(100_000), ":1", "YAML depth"),
        (format!("a0: &a0 x\n{bomb}"), ":7", "100,000 YAML nodes"),
        ("#".repeat(6 << 20), "", "5 MiB for a case file"),
    ] {
        scratch.write("evals/essential.yaml", source);
        run(&scratch, &server, &[])
            .exits(2)
            .says(words)
            .says(&format!("--> evals/essential.yaml{place}"))
            .says("fix:");
    }
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn a_call_that_cannot_work_says_what_it_needs() {
    let scratch = Scratch::new();
    scratch
        .run(&["run", "--dry-run"])
        .exits(2)
        .says("no skills found")
        .says("--> .claude/skills");
    scratch.skill("lonely", "Use never", "Nothing.");
    scratch
        .run(&["run", "--dry-run"])
        .exits(2)
        .says("no skill has cases");
    essential(&scratch);
    scratch
        .run(&["run"])
        .exits(2)
        .says("there is no default")
        .says("local/");
    scratch
        .run(&[
            "run",
            "--yes",
            "--model",
            "anthropic/x",
            "--base-url",
            "http://127.0.0.1:9",
        ])
        .exits(2)
        .says("ANTHROPIC_API_KEY");
    scratch
        .run(&["run", "--dry-run", "esential"])
        .exits(2)
        .says("did you mean `essential`");
    scratch
        .run(&["run", "--dry-run", "--profile", "al"])
        .exits(2)
        .says("did you mean `all`");
    assert!(
        scratch
            .run(&["run", "--json", "--rounds", "x"])
            .exits(2)
            .json()["error"]
            .is_string()
    );
    scratch.write("skillsift.yaml", "jobs: 2\nmodle: x\n");
    scratch
        .run(&["run", "--dry-run"])
        .exits(2)
        .says("did you mean `model`")
        .says("skillsift.yaml:2:1");
}

#[cfg(unix)]
#[test]
fn broken_skills_do_not_stop_the_rest() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    scratch.write("skills/huge/SKILL.md", "x".repeat(2 << 20));
    scratch.write(
        "skills/junk/SKILL.md",
        b"---\ndescription: caf\0 au lait\n---\n",
    );
    scratch.write("skills/lower/skill.md", "Text.");
    scratch.write("skills/pipe/other", "");
    assert!(
        Command::new("mkfifo")
            .arg(scratch.work.join("skills/pipe/SKILL.md"))
            .status()
            .unwrap()
            .success()
    );
    std::os::unix::fs::symlink("..", scratch.work.join("skills/loop")).unwrap();
    skill(&scratch, "vast", "x", "x", "x");
    std::fs::File::create(scratch.work.join("skills/vast/data.bin"))
        .unwrap()
        .set_len(201 << 20)
        .unwrap();
    let ran = run(&scratch, &server, &[])
        .exits(0)
        .says("1 MiB for a Markdown file")
        .says("junk/SKILL.md:2")
        .says("not a regular file")
        .says("200 MiB");
    let mut expected = vec!["essential keep improves".to_owned()];
    expected.extend(
        ["huge", "junk", "lower", "pipe", "vast"].map(|name| format!("{name} unmeasured invalid")),
    );
    assert_eq!(verdicts(&ran.json()), expected);
}

#[test]
fn korean_files_read_alike_however_they_were_saved() {
    let skill = "---\nname: 요약\ndescription: Use when: asked about 회의록\n---\nSAY 좋아요\n";
    let cases = "should_trigger:\n  - request: 회의록 하나\n    expect: [{contains: 좋아요}]\n\n  - request: 회의록 둘\n    expect: [{contains: 좋아요}]\nshould_not_trigger: [안녕]\n";
    let savers: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            "\u{feff}"
                .encode_utf16()
                .chain(text.encode_utf16())
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| format!("\n{}", text.replace('\n', "  \n")).into(),
    ];
    let server = Server::start(model);
    for save in savers {
        let scratch = Scratch::new();
        scratch.write(
            "skills/\u{110b}\u{116d}\u{110b}\u{1163}\u{11a8}/SKILL.md",
            save(skill),
        );
        scratch.write("evals/요약.yml", save(cases));
        let summary = run(&scratch, &server, &["요약"]).exits(0).json();
        assert_eq!(
            (verdicts(&summary), &summary["skills"][0]["chars_per_turn"]),
            (vec!["요약 keep improves".to_owned()], &25.into())
        );
    }
}

#[test]
fn a_file_in_an_old_encoding_is_named_and_nothing_is_paid_for() {
    for file in [
        "skills/essential/SKILL.md",
        "evals/essential.yaml",
        "skillsift.yaml",
    ] {
        let scratch = Scratch::new();
        essential(&scratch);
        scratch.write("skillsift.yaml", "jobs: 1\n");
        let windows_1252 = [scratch.read(file).as_bytes(), b"\n# It is \xa35\n"].concat();
        scratch.write(file, windows_1252);
        let server = Server::start(model);
        run(&scratch, &server, &[])
            .exits(2)
            .says(file)
            .says("save it as UTF-8");
        assert_eq!(server.bill().calls, 0);
    }
}

#[test]
fn a_flag_beats_the_environment_which_beats_the_workspace_which_beats_the_user() {
    let scratch = library();
    let model = |command: &mut Command| {
        Ran::of(command.args(["run", "--dry-run", "--json"]))
            .exits(0)
            .json()["model"]
            .clone()
    };
    scratch.write(scratch.private.join("config.yaml"), "model: ollama/user");
    assert_eq!(model(&mut scratch.command(&[])), "ollama/user");
    scratch.write("skillsift.yaml", "model: ollama/workspace");
    assert_eq!(
        model(scratch.command(&[]).current_dir(scratch.work.join("evals"))),
        "ollama/workspace"
    );
    assert_eq!(
        model(
            scratch
                .command(&[])
                .env("SKILLSIFT_MODEL", "ollama/environment")
        ),
        "ollama/environment"
    );
    let flagged = Ran::of(
        scratch
            .command(&["run", "--dry-run", "--json", "--model", "ollama/flag"])
            .env("SKILLSIFT_MODEL", "ollama/environment"),
    );
    assert_eq!(flagged.json()["model"], "ollama/flag");
}

#[test]
fn yaml_that_changes_what_was_written_is_warned_of() {
    let scratch = Scratch::new();
    essential(&scratch);
    scratch.write(
        "evals/essential.yaml",
        "should_trigger:
  - request: 티켓 #412 고쳐줘
    expect:
      - contains: >
          good
      - contains: |-
          good
  - request: 'Fix ticket #413'
    expect:
      - contains: C# # a comment
      - equals: good    #another
",
    );
    let ran = scratch.run(&["run", "--dry-run"]).exits(0);
    let ran = ran
        .says("`#412 고쳐줘` is read as a comment")
        .says("essential.yaml:2:14");
    let ran = ran
        .says("ends with a line break")
        .says("essential.yaml:4:9");
    assert_eq!(ran.stderr.matches("warning").count(), 2, "{}", ran.stderr);
}

#[test]
fn cases_that_a_trial_could_read_are_warned_of() {
    let scratch = Scratch::new();
    essential(&scratch);
    scratch.write(
        "skills/essential/tests/essential.yaml",
        scratch.read("evals/essential.yaml"),
    );
    scratch
        .run(&["run", "--dry-run", "--evals", "skills/essential/tests"])
        .exits(0)
        .says("can read the answers");
    assert!(
        !scratch
            .run(&["run", "--dry-run"])
            .exits(0)
            .stderr
            .contains("can read the answers")
    );
}

#[cfg(unix)]
#[test]
fn dead_links_and_odd_run_files_are_named() {
    let scratch = Scratch::new();
    essential(&scratch);
    std::fs::create_dir_all(scratch.work.join(".claude/agents")).unwrap();
    for link in ["skills/moved", ".claude/agents/gone.md", "CLAUDE.md"] {
        std::os::unix::fs::symlink("nowhere", scratch.work.join(link)).unwrap();
    }
    let quote = scratch
        .run(&["run", "--dry-run", "--json"])
        .exits(0)
        .says("leads nowhere")
        .says("gone.md")
        .json();
    assert_eq!(row(&quote, "moved")["reason"], "invalid");
    scratch.run(&["lint"]).exits(1).says("CLAUDE.md");
    std::fs::create_dir_all(scratch.work.join("results/odd")).unwrap();
    assert!(
        Command::new("mkfifo")
            .arg(scratch.work.join("results/odd/summary.json"))
            .status()
            .unwrap()
            .success()
    );
    scratch
        .run(&["compare", "odd", "odd"])
        .exits(2)
        .says("not a regular file");
}

#[cfg(unix)]
#[test]
fn a_folder_of_cases_that_cannot_be_listed_is_not_an_empty_one() {
    let scratch = Scratch::new();
    scratch.skill("one", "Use never", "Nothing.");
    std::os::unix::fs::symlink("evals", scratch.work.join("evals")).unwrap();
    scratch
        .run(&["run", "--dry-run"])
        .exits(2)
        .says("cannot be read")
        .says("--> evals");
}

#[test]
fn a_description_that_is_not_what_was_meant_is_named_before_any_call() {
    let scratch = Scratch::new();
    essential(&scratch);
    assert!(
        !scratch
            .run(&["run", "--dry-run"])
            .exits(0)
            .stderr
            .contains("warning")
    );
    for (header, warning) in [
        (
            "\n---\ndescription: Use for tickets\n---",
            "a blank line above the opening",
        ),
        (
            "---\nDescription: Use for tickets\n---",
            "there is no `description`",
        ),
        (
            "```\n---\ndescription: Use for tickets\n---",
            "there is no frontmatter",
        ),
        (
            "---\ndescription: Use for ticket #412 or so\n---",
            "`#412 or so` is read as a comment",
        ),
    ] {
        scratch.write("skills/essential/SKILL.md", format!("{header}\nSAY good\n"));
        scratch
            .run(&["run", "--dry-run"])
            .exits(0)
            .says(warning)
            .says("--> skills/essential/SKILL.md:");
    }
}

#[test]
fn a_character_or_a_fence_that_spoils_a_file_is_named() {
    for (file, content, cause) in [
        (
            "evals/essential.yaml",
            "should_trigger:\u{a0}[Hello]\n",
            "no-break",
        ),
        (
            "evals/essential.yaml",
            "should_trigger: [Hello]\n# a\0b and some more words\n",
            "a NUL character",
        ),
        (
            "skills/essential/evals/evals.json",
            "```json\n{\"evals\": []}\n```\n",
            "remove the ``` lines",
        ),
        (
            "skills/essential/evals/evals.json",
            "\n",
            "remove the empty file",
        ),
    ] {
        let scratch = Scratch::new();
        essential(&scratch);
        scratch.write(file, content);
        scratch
            .run(&["run", "--dry-run"])
            .exits(2)
            .says(cause)
            .says(file);
    }
}
