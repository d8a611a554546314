//! Before and after: `--baseline-skills`, `--proposal` and `compare`.

use super::*;

#[test]
fn an_edit_is_better_the_same_or_worse() {
    let (scratch, server) = (Scratch::new(), Server::start(model));
    let edits = [
        ("broken", ("tickets", "SAY good"), ("tickets", "SAY bad")),
        ("fixed", ("tickets", "SAY bad"), ("tickets", "SAY good")),
        ("narrowed", ("anything", "SAY good"), ("tickets", "SAY good")),
        ("reworded", ("tickets", "SAY good"), ("tickets", "Please SAY good")),
        ("untouched", ("tickets", "SAY good"), ("tickets", "SAY good")),
        ("widened", ("tickets", "SAY good"), ("anything", "SAY good")),
    ];
    edits.iter().for_each(|(name, (about, body), _)| skill(&scratch, name, about, body, "tickets"));
    std::fs::rename(scratch.work.join("skills"), scratch.work.join("old")).unwrap();
    edits.iter().for_each(|(name, _, (about, body))| skill(&scratch, name, about, body, "tickets"));
    let summary = run(&scratch, &server, &["--baseline-skills", "old", "--fail-on", "worse"]).exits(1).json();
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
    run(&scratch, &server, &["--baseline-skills", "evals"]).exits(2).says("none of the library's skills is here");
}

#[test]
fn a_proposal_is_measured_without_being_applied() {
    let (scratch, server) = (library(), Server::start(model));
    let today = scratch.read("skills/hopeless/SKILL.md");
    let queued = scratch
        .run_with_stdin(&["propose", "skills/hopeless/SKILL.md", "--json"], today.replace("Think first.", "SAY good"))
        .exits(0)
        .json();
    let summary =
        run(&scratch, &server, &["--proposal", queued["proposals"][0]["id"].as_str().unwrap()]).exits(0).json();
    assert_eq!(verdicts(&summary), ["hopeless better improves"]);
    assert_eq!(scratch.read("skills/hopeless/SKILL.md"), today);
    assert_eq!(std::fs::read_dir(&scratch.tmp).unwrap().count(), 0);
}

#[test]
fn compare_shows_what_a_new_model_changed() {
    let scratch = library();
    let server = Server::start(|seen| match seen.request() {
        _ if seen.tools.is_empty() => super::checks::grades(&[true]),
        request if seen.json["model"] == "new" && request.contains("tickets") && !seen.system.contains("- ") => {
            Say::text("good")
        }
        _ => model(seen),
    });
    let on = |model: &str, names: &[&str], more: &[&str]| {
        Ran::of(
            scratch
                .command(&["run", "--yes", "--model", model, "--base-url", &server.base_url(Api::Chat)])
                .args(names)
                .args(more),
        )
        .exits(0)
    };
    scratch.write("evals/outgrown.yaml", scratch.read("evals/outgrown.yaml").replace("contains: good", "judge: Fine."));
    let old = on("compat/old", &["essential", "outgrown", "shy"], &["--json"]).json();
    scratch.write("evals/outgrown.yaml", scratch.read("evals/outgrown.yaml").replace("Question 1", "Query 1"));
    let new = on("compat/new", &["essential", "outgrown"], &["--json"]).json();
    on("compat/new", &["essential"], &[]).says("since compat/old").says("skillsift compare");

    let [old, new] = [&old, &new].map(|summary| summary["run"].as_str().unwrap());
    let compared = scratch
        .run(&["compare", old, new, "--json"])
        .exits(0)
        .says("--judge compat/old")
        .says("not the model's: outgrown")
        .json();
    let essential = row(&compared, "essential");
    assert_eq!(
        (&essential["before"]["verdict"], &essential["after"]["reason"], &essential["changed"]),
        (&"keep".into(), &"not-needed".into(), &true.into())
    );
    assert_eq!(
        (&row(&compared, "outgrown")["changed"], &row(&compared, "shy")["after"]),
        (&false.into(), &Value::Null)
    );
    insta::assert_snapshot!(scratch.run(&["compare", old, new]).stdout);
    scratch.run(&["compare", old, "skills"]).exits(2).says("not a finished run");
}
