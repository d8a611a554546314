//! Before and after: `--baseline-skills`, `--proposal` and `compare`.

use super::*;

#[test]
fn an_edit_is_better_the_same_or_worse() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let edits = [
        ("broken", ("tickets", "SAY good"), ("tickets", "SAY bad")),
        ("fixed", ("tickets", "SAY bad"), ("tickets", "SAY good")),
        (
            "narrowed",
            ("anything", "SAY good"),
            ("tickets", "SAY good"),
        ),
        (
            "reworded",
            ("tickets", "SAY good"),
            ("tickets", "Please SAY good"),
        ),
        (
            "untouched",
            ("tickets", "SAY good"),
            ("tickets", "SAY good"),
        ),
        ("widened", ("tickets", "SAY good"), ("anything", "SAY good")),
    ];
    for (name, (about, body), _) in &edits {
        skill(&scratch, name, about, body, "tickets");
    }
    std::fs::rename(scratch.work.join("skills"), scratch.work.join("old")).unwrap();
    for (name, _, (about, body)) in &edits {
        skill(&scratch, name, about, body, "tickets");
    }
    let summary = run(
        &scratch,
        &server,
        &["--baseline-skills", "old", "--fail-on", "worse"],
    )
    .exits(1)
    .json();
    assert_eq!(
        verdicts(&summary),
        [
            "broken worse harmful",
            "fixed better improves",
            "narrowed better stops-misfiring",
            "reworded same no-gain",
            "untouched same unchanged",
            "widened worse misfires"
        ]
    );
    run(&scratch, &server, &["--baseline-skills", "evals"])
        .exits(2)
        .says("none of the library's skills is here");
}

#[test]
fn a_proposal_is_measured_without_being_applied() {
    let scratch = library();
    let server = Server::start(model);
    let today = scratch.read("skills/hopeless/SKILL.md");
    let queued = scratch
        .run_with_stdin(
            &["propose", "skills/hopeless/SKILL.md", "--json"],
            today.replace("Think first.", "SAY good"),
        )
        .exits(0)
        .json();
    let summary = run(
        &scratch,
        &server,
        &["--proposal", queued["proposals"][0]["id"].as_str().unwrap()],
    )
    .exits(0)
    .json();
    assert_eq!(verdicts(&summary), ["hopeless better improves"]);
    assert_eq!(scratch.read("skills/hopeless/SKILL.md"), today);
    assert_eq!(std::fs::read_dir(&scratch.tmp).unwrap().count(), 0);
}

#[test]
fn compare_shows_what_a_new_model_changed() {
    let scratch = library();
    let server = Server::start(|seen| match seen.request() {
        _ if seen.tools.is_empty() => super::checks::grades(&[true]),
        request
            if seen.json["model"] == "new"
                && request.contains("tickets")
                && !seen.system.contains("- ") =>
        {
            Say::text("good")
        }
        _ => model(seen),
    });
    let on = |model: &str, names: &[&str], more: &[&str]| {
        Ran::of(
            scratch
                .command(&[
                    "run",
                    "--yes",
                    "--model",
                    model,
                    "--base-url",
                    &server.base_url(Api::Chat),
                ])
                .args(names)
                .args(more),
        )
        .exits(0)
    };
    scratch.write(
        "evals/outgrown.yaml",
        scratch
            .read("evals/outgrown.yaml")
            .replace("contains: good", "judge: Fine."),
    );
    let old = on("compat/old", &["essential", "outgrown", "shy"], &["--json"]).json();
    scratch.write(
        "evals/outgrown.yaml",
        scratch
            .read("evals/outgrown.yaml")
            .replace("Question 1", "Query 1"),
    );
    let new = on("compat/new", &["essential", "outgrown"], &["--json"]).json();
    on("compat/new", &["essential"], &[])
        .says("since compat/old")
        .says("skillsift compare");

    let [old, new] = [&old, &new].map(|summary| summary["run"].as_str().unwrap());
    let compared = scratch
        .run(&["compare", old, new, "--json"])
        .exits(0)
        .says("--judge compat/old")
        .says("not the model's: outgrown")
        .json();
    let essential = row(&compared, "essential");
    assert_eq!(
        (
            &essential["before"]["verdict"],
            &essential["after"]["reason"],
            &essential["changed"]
        ),
        (&"keep".into(), &"not-needed".into(), &true.into())
    );
    assert_eq!(
        (
            &row(&compared, "outgrown")["changed"],
            &row(&compared, "shy")["after"]
        ),
        (&false.into(), &Value::Null)
    );
    insta::assert_snapshot!(scratch.run(&["compare", old, new]).stdout);
    scratch
        .run(&["compare", old, "skills"])
        .exits(2)
        .says("not a finished run");
}

fn propose(scratch: &Scratch, path: &str, text: &str) -> String {
    let queued = scratch
        .run_with_stdin(&["propose", path, "--json"], text)
        .exits(0)
        .json();
    queued["proposals"][0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_proposal_that_breaks_a_skill_or_changes_none_says_so() {
    let scratch = library();
    let server = Server::start(model);
    let unclosed = propose(
        &scratch,
        "skills/shy/SKILL.md",
        "---\ndescription: Use never\nSAY good\n",
    );
    run(&scratch, &server, &["--proposal", &unclosed])
        .exits(2)
        .says("would leave `shy` unreadable");
    let note = propose(&scratch, "knowledge/note.md", "A fact.\n");
    run(&scratch, &server, &["--proposal", &note])
        .exits(2)
        .says("changes no skill");
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn a_proposed_skill_is_set_against_its_absence() {
    let scratch = library();
    let server = Server::start(model);
    scratch.write("evals/newcomer.yaml", scratch.read("evals/essential.yaml"));
    let id = propose(
        &scratch,
        "skills/newcomer/SKILL.md",
        &scratch.read("skills/essential/SKILL.md"),
    );
    let summary = run(&scratch, &server, &["--proposal", &id]).exits(0).json();
    assert_eq!(verdicts(&summary), ["newcomer better improves"]);
    let must_nots = stored_trials(&scratch, &summary)
        .into_iter()
        .filter(|trial| trial["request"] == "Hello");
    assert_eq!(
        must_nots
            .map(|trial| trial["side"].clone())
            .collect::<Vec<_>>(),
        ["profile"; 5]
    );

    scratch.write("evals/grabby.yaml", scratch.read("evals/greedy.yaml"));
    let id = propose(
        &scratch,
        "skills/grabby/SKILL.md",
        &scratch.read("skills/greedy/SKILL.md"),
    );
    assert_eq!(
        verdicts(&run(&scratch, &server, &["--proposal", &id]).exits(0).json()),
        ["grabby worse misfires"]
    );
}

#[test]
fn a_split_is_tried_with_its_new_agent_and_procedure() {
    let scratch = Scratch::new();
    skill(
        &scratch,
        "long",
        "tickets",
        &format!("# Steps\n\n{}\nSAY good", "- Look closely.\n".repeat(80)),
        "tickets",
    );
    let server = Server::start(|seen| {
        let procedure = seen
            .system
            .split('`')
            .find(|part| part.ends_with("PROCEDURE.md"));
        match (procedure, seen.results.as_slice()) {
            (Some(path), []) => Say::call("Read", serde_json::json!({"file_path": path})),
            (Some(_), [read]) => Say::text(format!(
                "SAY {}",
                word_after(read, "SAY ").unwrap_or("nothing")
            )),
            (None, [body]) if body.contains("long-worker") => Say::call(
                "Agent",
                serde_json::json!({"subagent_type": "long-worker", "prompt": "Go"}),
            ),
            _ => model(seen),
        }
    });
    let queued = scratch
        .run(&["split", "long", "--role", "worker", "--json"])
        .exits(0)
        .json();
    let id = queued["proposals"][0]["id"].as_str().unwrap();
    assert_eq!(
        verdicts(&run(&scratch, &server, &["--proposal", id]).exits(0).json()),
        ["long same no-gain"]
    );
    assert!(server.seen().iter().any(|seen| seen.called("Agent")));
}

#[test]
fn a_run_that_judged_nothing_is_not_offered_for_comparison() {
    let scratch = library();
    let server = Server::start(model);
    let on = |model: &str, more: &[&str]| {
        let url = server.base_url(Api::Chat);
        Ran::of(
            scratch
                .command(&[
                    "run",
                    "essential",
                    "--yes",
                    "--model",
                    model,
                    "--base-url",
                    &url,
                ])
                .args(more),
        )
    };
    let cut = on("compat/old", &["--max-trials", "1", "--json"])
        .exits(3)
        .json();
    assert!(
        !on("compat/new", &[])
            .exits(0)
            .stdout
            .contains("skillsift compare")
    );
    let cut = cut["run"].as_str().unwrap();
    scratch
        .run(&["compare", cut, cut])
        .exits(0)
        .says("the earlier run was cut short");
}

#[test]
fn a_run_that_judged_nothing_does_not_hide_the_verdicts_before_it() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    run(&scratch, &server, &[]).exits(0);
    run(&scratch, &server, &["--fresh", "--max-trials", "1"]).exits(3);
    scratch.run(&["report", "--out", "page.html"]).exits(0);
    assert!(scratch.read("page.html").contains("improves"));
}

#[test]
fn a_skill_that_was_fixed_since_the_run_is_not_dropped_on_its_old_verdict() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    skill(&scratch, "greedy", "anything", "SAY good", "essays");
    run(&scratch, &server, &[]).exits(0);
    let save = || scratch.run(&["profile", "save", "new", "--json"]).exits(0);
    assert_eq!(save().json()["evidence"]["greedy"]["held"], "fixable");

    skill(&scratch, "greedy", "essays", "SAY good", "essays");
    assert_eq!(
        save().says("an earlier version: greedy").json()["evidence"]["greedy"]["held"],
        "edited"
    );
    scratch
        .run(&["tidy", "--dry-run"])
        .exits(0)
        .says("remove, edited since");

    run(&scratch, &server, &["greedy"]).exits(0);
    let evidence = &save().json()["evidence"];
    assert_eq!(
        [&evidence["greedy"]["held"], &evidence["essential"]["held"]],
        ["earned"; 2]
    );
    assert_eq!(
        run(&scratch, &server, &[]).exits(0).json()["spent"]["calls"],
        0
    );
    assert_eq!(save().json()["warnings"], serde_json::json!([]));
}

#[test]
fn going_to_the_archive_is_no_edit_and_is_named_as_the_cause() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(&scratch, "greedy", "anything", "SAY good", "essays");
    scratch.write("skills/greedy/notes.md", "More.");
    run(&scratch, &server, &[]).exits(0);
    scratch
        .run(&["profile", "use", "no-skills", "--apply"])
        .exits(0);
    let saved = scratch
        .run(&["profile", "save", "new", "--json"])
        .exits(0)
        .json();
    assert_eq!(saved["evidence"]["greedy"]["held"], "fixable");
    assert!(
        !saved["warnings"].to_string().contains("edited"),
        "{saved:#}"
    );
    scratch
        .run(&["tune", "greedy", "--dry-run"])
        .exits(2)
        .says("`skillsift tidy restore greedy --apply`");
}

#[test]
fn the_shorter_version_is_advised_only_when_a_loss_is_ruled_out() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    skill(&scratch, "trimmed", "tickets", "Please SAY good", "tickets");
    std::fs::rename(scratch.work.join("skills"), scratch.work.join("old")).unwrap();
    skill(&scratch, "trimmed", "tickets", "SAY good", "tickets");
    let advice = |more: &[&str]| {
        let mut command = command(&scratch, &server, &["--yes", "--baseline-skills", "old"]);
        Ran::of(command.args(more)).exits(0)
    };
    advice(&[]).says("Prefer the shorter version");
    let hurried = advice(&["--rounds", "1"]).says("do not rule out a loss");
    assert!(!hurried.stdout.contains("shorter"));
}

#[test]
fn a_skill_that_only_the_old_copy_has_is_deleted_unless_one_skill_was_chosen() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    skill(&scratch, "stays", "dates", "SAY good", "dates");
    std::fs::rename(scratch.work.join("skills"), scratch.work.join("old")).unwrap();
    skill(&scratch, "stays", "dates", "SAY good", "dates");

    let whole = run(&scratch, &server, &["--baseline-skills", "old"])
        .exits(0)
        .json();
    assert_eq!(
        verdicts(&whole),
        ["essential worse harmful", "stays same unchanged"]
    );
    assert_eq!(row(&whole, "essential")["deleted"], true);
    let one = ["--skills", "skills/stays", "--baseline-skills", "old"];
    assert_eq!(
        verdicts(&run(&scratch, &server, &one).exits(0).json()),
        ["stays same unchanged"]
    );
}

#[test]
fn a_plugin_skill_that_is_switched_off_is_no_part_of_a_proposal() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let in_claude = |path: &str| scratch.home.join(".claude").join(path);
    essential(&scratch);
    scratch.write(
        in_claude("kit/skills/spare/SKILL.md"),
        scratch
            .read("skills/essential/SKILL.md")
            .replace("essential", "spare"),
    );
    scratch.write(
        in_claude("kit/skills/spare/evals/cases.yaml"),
        scratch.read("evals/essential.yaml"),
    );
    scratch.write(in_claude("kit/skills/used/SKILL.md"), "Use for nothing.\n");
    let install = serde_json::json!({"scope": "user", "installPath": in_claude("kit")});
    let installed = serde_json::json!({"version": 2, "plugins": {"kit@market": [install]}});
    scratch.write(
        in_claude("plugins/installed_plugins.json"),
        installed.to_string(),
    );
    scratch.write(
        in_claude("settings.json"),
        r#"{"enabledPlugins": {"kit@market": true}}"#,
    );
    scratch.write("skillsift.yaml", "scope: all\n");
    scratch.write("profiles/lean.yaml", r#"skills: [essential, "kit:used"]"#);
    scratch.run(&["profile", "use", "lean", "--apply"]).exits(0);
    assert!(
        scratch
            .read(in_claude("settings.json"))
            .contains("kit:spare")
    );

    let note = propose(&scratch, "knowledge/note.md", "A fact.\n");
    run(&scratch, &server, &["--proposal", &note])
        .exits(2)
        .says("changes no skill");
    assert_eq!(server.bill().calls, 0);
}

#[test]
fn compare_counts_only_what_both_runs_measured() {
    let scratch = library();
    let server = Server::start(model);
    let whole = run(&scratch, &server, &["essential", "harmful", "shy"])
        .exits(0)
        .json();
    std::fs::remove_file(scratch.work.join("evals/harmful.yaml")).unwrap();
    let part = run(&scratch, &server, &["essential", "harmful"])
        .exits(0)
        .json();
    let [whole, part] = [&whole, &part].map(|summary| summary["run"].as_str().unwrap());
    scratch
        .run(&["compare", whole, part])
        .exits(0)
        .says("0 of 1 verdict changed")
        .says("2 skills");
}

#[test]
fn a_skill_that_saves_most_of_the_work_is_kept_as_cheaper() {
    let scratch = Scratch::new();
    skill(&scratch, "map", "sums", "Think first.", "sums KNOWN good");
    let server = Server::start(|seen| {
        let is_lost = !seen.system.contains("- map: ") && seen.results.len() < 12;
        if is_lost && !seen.tools.is_empty() {
            let pattern = format!("part{}/*.py", seen.results.len());
            return Say::call("Glob", serde_json::json!({"pattern": pattern}));
        }
        model(seen)
    });
    let summary = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(verdicts(&summary), ["map keep cheaper"]);
}
