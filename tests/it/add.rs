//! `add`: a lesson goes where it belongs.

use serde_json::{Value, json};

use crate::guard::{TOKEN, bash, verdict, write};
use crate::support::server::{Api, Say, Server};
use crate::support::{Ran, Scratch, files_under};

fn add(scratch: &Scratch, args: &[&str]) -> Value {
    scratch
        .run(&[&["add", "--json"], args].concat())
        .exits(0)
        .json()
}

fn table() -> String {
    let rows: String = (100..200)
        .map(|code| format!("| E{code} | retry after {code} ms |\n"))
        .collect();
    format!("| code | what to do |\n|---|---|\n{rows}")
}

#[test]
fn a_lesson_of_any_kind_changes_nothing_until_it_is_approved() {
    let scratch = Scratch::new();
    for (lesson, kind) in [
        ("The staging database is on port 5433.", "memory"),
        ("Never run `npm publish`.", "guard"),
        ("1. Tag the commit.\n2. Push the tag.", "skill"),
        (&table(), "reference"),
    ] {
        assert_eq!(add(&scratch, &[lesson])["kind"], kind);
    }
    assert!(
        files_under(&scratch.work).is_empty(),
        "nothing was approved"
    );
}

#[test]
fn a_fact_is_one_more_line_of_the_memory_doc_that_the_workspace_has() {
    let scratch = Scratch::new();
    scratch.write("AGENTS.md", "# Notes\r\n- Use pnpm.\r\n");
    add(&scratch, &["Staging is on\nport 5433.", "--apply"]);
    assert_eq!(
        scratch.read("AGENTS.md"),
        "# Notes\r\n- Use pnpm.\r\n- Staging is on port 5433.\r\n"
    );
    assert_eq!(add(&scratch, &["use pnpm"])["proposals"], json!([]));

    let hermes = scratch.write(
        scratch.home.join(".hermes/memories/MEMORY.md"),
        "Likes tea.",
    );
    add(
        &scratch,
        &[
            "Works in Seoul.",
            "--memory",
            hermes.to_str().unwrap(),
            "--apply",
        ],
    );
    assert_eq!(scratch.read(hermes), "Likes tea.\n§\nWorks in Seoul.\n");
}

#[test]
fn memory_that_would_pass_its_cap_is_an_error_and_nothing_is_pushed_out() {
    let scratch = Scratch::new();
    scratch.write("CLAUDE.md", "@more.md\n");
    scratch.write("more.md", "가".repeat(1500 - 9 - 8));
    scratch
        .run(&["add", "abcdef", "--apply"])
        .exits(2)
        .says("1501 characters, over its cap of 1500");
    assert_eq!(scratch.read("CLAUDE.md"), "@more.md\n");
    add(&scratch, &["abcde", "--apply"]);
    scratch.run(&["verify"]).exits(0);
}

#[test]
fn a_ban_becomes_a_rule_that_blocks_it_and_no_more() {
    for (lesson, blocked, allowed) in [
        (
            "Never run `npm publish`; push a tag instead.",
            "npm publish --tag next",
            "npm install",
        ),
        (
            "Don't use npm or yarn, use pnpm.",
            "yarn add x",
            "pnpm add x",
        ),
        (
            "Never run terraform destroy again",
            "terraform destroy -auto-approve",
            "terraform plan",
        ),
        (
            "never run npm run deploy locally",
            "npm run deploy",
            "npm run test",
        ),
        (
            "Never run git add . in this repo",
            "git add .",
            "git add src",
        ),
        (
            "Do not edit `dist/`, `Cargo.lock` or *.pb.go by hand.",
            "touch api/a.pb.go",
            "cat Cargo.lock > x",
        ),
        (
            "Never push directly to develop.",
            "git push origin HEAD:develop",
            "git push origin fix",
        ),
        (
            "git reset --hard는 절대 쓰지 마.",
            "git reset --hard HEAD~1",
            "git reset --soft HEAD~1",
        ),
        ("npm 쓰지 말고 pnpm을 써", "npm i", "pnpm i"),
        (
            "`migrations/` 폴더는 수정 금지",
            "rm migrations/1.sql",
            "ls migrations",
        ),
    ] {
        let scratch = Scratch::new();
        add(&scratch, &[lesson, "--as", "guard", "--apply"]);
        bash(&scratch, blocked).exits(2).says(lesson);
        assert_eq!(verdict(bash(&scratch, allowed)), "pass", "{lesson}");
        assert_eq!(
            add(&scratch, &[lesson, "--as", "guard"])["proposals"],
            json!([]),
            "{lesson}"
        );
    }
}

#[test]
fn as_overrides_the_route_where_the_lesson_allows() {
    let scratch = Scratch::new();
    add(
        &scratch,
        &["Never run `npm publish`.", "--as", "memory", "--apply"],
    );
    assert_eq!(scratch.read("CLAUDE.md"), "- Never run `npm publish`.\n");
    add(
        &scratch,
        &["make deploy", "--as", "guard", "--name", "ours", "--apply"],
    );
    assert_eq!(verdict(bash(&scratch, "make deploy")), "ours");
    add(&scratch, &["vendor/", "--as", "guard", "--apply"]);
    assert_eq!(verdict(write(&scratch, "vendor/a.c", "")), "no-edit-vendor");
    scratch
        .run(&["add", "Never be rude.", "--as", "guard"])
        .exits(2)
        .says("names no command, path or branch");
}

#[test]
fn a_procedure_becomes_a_skill_with_cases_and_its_bulk_a_reference() {
    let scratch = Scratch::new();
    let lesson = format!(
        "To cut a release:\n1. Run `cargo xtask bump`.\n2. Look up any error.\n\n{}",
        table()
    );
    add(&scratch, &[&lesson, "--apply"]);
    let skill = scratch.read("skills/cut-release/SKILL.md");
    assert!(
        skill.contains("1. Run `cargo xtask bump`.")
            && skill.contains("(references/details.md)")
            && !skill.contains("E150")
    );
    assert!(
        scratch
            .read("skills/cut-release/references/details.md")
            .contains(&table())
    );
    let cases: Value = serde_yaml::from_str(&scratch.read("evals/cut-release.yaml")).unwrap();
    assert_eq!(
        ["should_trigger", "should_not_trigger"].map(|key| cases[key].as_array().unwrap().len()),
        [2, 1]
    );
    scratch.run(&["verify"]).exits(0);
    assert_eq!(add(&scratch, &[&lesson])["proposals"], json!([]));
}

#[test]
fn bulky_material_goes_beside_the_named_skill_which_points_to_it() {
    let scratch = Scratch::new();
    scratch.skill("deploy", "Use when deploying.", "Deploy.");
    let material = format!("# Error codes\n\n{}", table());
    scratch
        .run_with_stdin(&["add", "-", "--skill", "deploy", "--apply"], &material)
        .exits(0);
    assert_eq!(
        scratch.read("skills/deploy/references/error-codes.md"),
        material
    );
    add(
        &scratch,
        &["Drain the queue first.", "--skill", "deploy", "--apply"],
    );
    assert!(
        scratch
            .read("skills/deploy/SKILL.md")
            .ends_with("(references/error-codes.md).\n\nDrain the queue first.\n")
    );
}

#[test]
fn bad_lessons_are_refused_by_name() {
    let scratch = Scratch::new();
    scratch
        .run(&["add", "  "])
        .exits(2)
        .says("the lesson is empty");
    scratch
        .run(&["add", "--from-sesion"])
        .exits(2)
        .says("unknown flag");
    scratch
        .run(&["add", "x", "--name", "../x"])
        .exits(2)
        .says("lower-case letters");
    scratch
        .run_with_stdin(&["add", "-"], "x".repeat(2 << 20))
        .exits(2)
        .says("limit of 1 MiB");
    assert!(
        !scratch
            .run(&["add", &format!("The token is {TOKEN}")])
            .exits(2)
            .says("a GitHub token")
            .stderr
            .contains(TOKEN)
    );
}

/// A Claude Code session of requests, each with the commands that were run for it.
fn session(scratch: &Scratch, turns: &[(&str, &[&str])]) {
    let mut lines = String::new();
    for (turn, (request, commands)) in turns.iter().enumerate() {
        let call = |command: &&str| json!({"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}});
        for (kind, content) in [
            ("user", json!(request)),
            ("assistant", commands.iter().map(call).collect()),
        ] {
            let record = json!({
                "type": kind, "sessionId": "s", "uuid": format!("{kind}{turn}"), "timestamp": format!("2026-01-01T10:0{turn}:00Z"),
                "message": {"role": kind, "content": content},
            });
            lines += &format!("{record}\n");
        }
    }
    scratch.write(scratch.home.join(".claude/projects/p/s.jsonl"), lines);
}

#[test]
fn from_session_takes_the_work_just_done_masked_and_only_once_approved() {
    let scratch = Scratch::new();
    let login = format!("TOKEN={TOKEN} ./rotate.sh staging");
    session(
        &scratch,
        &[
            (
                "Fix the typo in the readme",
                &["sed -i s/teh/the/ README.md"],
            ),
            (
                "Rotate the staging certificates and tell ops@corp.example",
                &[&login, "echo !`date`"],
            ),
            ("yes, go ahead", &["kubectl rollout restart deploy/web"]),
            (
                "Save what you just did as a skill",
                &["skillsift add --from-session"],
            ),
        ],
    );
    let proposals = &add(&scratch, &["--from-session", "--name", "rotate"])["proposals"];
    assert!(files_under(&scratch.work).is_empty());
    scratch
        .run(&["approve", proposals[0]["id"].as_str().unwrap()])
        .exits(0);
    let all = scratch.read("skills/rotate/SKILL.md") + &scratch.read("evals/rotate.yaml");
    for kept in [
        "./rotate.sh staging",
        "3. Run `kubectl rollout restart deploy/web`",
        "Rotate the staging certificates",
    ] {
        assert!(all.contains(kept), "{kept} is not in {all}");
    }
    for dropped in [TOKEN, "ops@", "README", "from-session", "!`"] {
        assert!(!all.contains(dropped), "{dropped} is in {all}");
    }
    add(
        &scratch,
        &["--from-session", "--last", "2", "--name", "both", "--apply"],
    );
    assert!(scratch.read("skills/both/SKILL.md").contains("1. Run `sed"));
}

#[test]
fn a_session_without_steps_is_a_fact_only_if_it_states_one() {
    let scratch = Scratch::new();
    for (said, kind) in [
        ("Remember that we deploy from Seoul", "memory"),
        ("Summarise chapter 2", "skill"),
    ] {
        session(&scratch, &[(said, &[])]);
        assert_eq!(add(&scratch, &["--from-session"])["kind"], kind);
    }
}

fn with_model(scratch: &Scratch, server: &Server, flags: &[&str]) -> Ran {
    Ran::of(
        scratch
            .command(&["add", "Bump with `xtask bump` and tag it.", "--apply"])
            .args(flags)
            .args(server.args(Api::Chat)),
    )
}

#[test]
fn a_model_drafts_the_skill_only_with_consent_and_chooses_no_path() {
    let reply = json!({
        "kind": "skill", "name": "../../cut release", "description": "Use when releasing.", "steps": ["Bump."],
        "requests": ["Ship 1.2", "Make a release"], "near_miss": "What is semver?",
        "checks": [[{"contains": "xtask"}], [{"contains": "tag"}]],
    });
    let scratch = Scratch::new();
    let server = Server::start(move |_| Say::text(reply.to_string()));
    with_model(&scratch, &server, &[]).exits(2).says("--yes");
    with_model(&scratch, &server, &["--dry-run"]).exits(0);
    with_model(&scratch, &server, &["--dry-run", "--as", "memory"]).exits(0);
    assert_eq!(
        (server.bill().calls, files_under(&scratch.work).len()),
        (0, 0)
    );

    with_model(&scratch, &server, &["--budget", "1"]).exits(0);
    let skill = scratch.read("skills/cut-release/SKILL.md");
    assert!(
        skill.contains("Use when releasing.")
            && skill.contains("Bump with `xtask bump` and tag it.")
    );
    assert!(
        scratch
            .read("evals/cut-release.yaml")
            .contains("model-written")
    );
}

#[test]
fn an_unusable_reply_gets_one_retry_and_then_an_error() {
    let scratch = Scratch::new();
    let server = Server::start(|_| Say::text(r#"{"kind": "guard"}"#));
    with_model(&scratch, &server, &["--yes"])
        .exits(3)
        .says("bans no command");
    assert_eq!(
        (server.bill().calls, files_under(&scratch.work).len()),
        (2, 0)
    );
}
