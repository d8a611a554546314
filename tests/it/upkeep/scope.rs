//! Which places are read, what is said of the rest, and skills that lie in or link to other places.

use serde_json::json;

use super::plugins::{install, skill_in};
use super::{column, output};
use crate::support::{Scratch, files_under};

fn found(scratch: &Scratch, flags: &str) -> String {
    column(
        &output(scratch, &format!("profile show all{flags}"))["skills"],
        "skill",
    )
    .join(" ")
}

#[test]
fn a_scope_picks_the_places_and_the_rest_is_mentioned() {
    let scratch = Scratch::new();
    skill_in(&scratch, ".claude/skills", "ours", "Use when ours.");
    skill_in(
        &scratch,
        scratch.home.join(".codex/skills"),
        "own",
        "Use when own.",
    );
    for plugin in install(&scratch, ["a", "b", "c"]) {
        skill_in(&scratch, plugin.join("skills"), "one", "Use when one.");
    }
    scratch.write("CLAUDE.md", "Ours.");
    scratch.write(scratch.home.join(".claude/CLAUDE.md"), "Own.");
    assert_eq!(found(&scratch, ""), "ours");
    assert_eq!(found(&scratch, " --scope user"), "a:one b:one c:one own");
    scratch
        .run(&["init"])
        .exits(0)
        .says("also load 4 skills from elsewhere; --scope all");
    let all = scratch.run(&["lint", "--scope", "all", "--json"]).exits(0);
    assert_eq!(
        (
            all.stderr.matches("Found").count(),
            &all.json()["checked"]["memory"]
        ),
        (1, &json!(2))
    );
    assert!(!all.stderr.contains("also load"), "{all:?}");

    output(&scratch, "init --scope all --apply");
    assert_eq!(found(&scratch, ""), "a:one b:one c:one ours own");
    assert_eq!(found(&scratch, " --scope project"), "ours");
}

#[test]
fn a_full_list_is_named_with_its_losers_and_frees_less_than_the_descriptions_weigh() {
    let scratch = Scratch::new();
    for n in 10..35 {
        skill_in(
            &scratch,
            ".claude/skills",
            &format!("s{n}"),
            &"x".repeat(1000),
        )
    }
    scratch
        .run(&["init"])
        .exits(0)
        .says("full, so it sends no description for 2 skills: s33, s34");
    assert_eq!(
        output(&scratch, "init")["listings"][0]["name_only"],
        json!(["s33", "s34"])
    );
    scratch.write("profiles/less.yaml", "skills: ['*']\nexcept: [s10]\n");
    let switch = output(&scratch, "profile use less");
    assert_eq!(switch["lists"][0]["regained"], json!(["s33"]));
    assert_eq!(
        switch["chars_before"].as_u64().unwrap() - switch["chars_after"].as_u64().unwrap(),
        "- s10\n".len() as u64
    );
}

#[test]
fn a_repositorys_plugins_and_nested_skills_are_found_and_leave_together() {
    let scratch = Scratch::new();
    for (folder, name) in [
        ("plugins/p/skills", "outer"),
        ("plugins/p/skills/outer", "inner"),
        ("plugins/p/skills/outer/assets", "sample"),
    ] {
        skill_in(&scratch, folder, name, "Use when asked.");
    }
    scratch.write("profiles/inner.yaml", "skills: [inner]\n");
    let before = files_under(&scratch.work);
    assert_eq!(found(&scratch, ""), "inner outer");
    assert_eq!(
        output(&scratch, "profile use inner")["read_only"],
        json!(["outer"])
    );
    assert_eq!(
        output(&scratch, "profile use no-skills --apply")["archive"],
        json!(["inner", "outer"])
    );
    assert_eq!(
        output(&scratch, "profile use all --apply")["restore"],
        json!(["inner", "outer"])
    );
    assert!(files_under(&scratch.work) == before);
}

#[cfg(unix)]
#[test]
fn a_skill_made_of_links_is_the_same_skill_in_the_archive() {
    use crate::support::Ran;
    use crate::support::server::{Api, Say, Server};

    let scratch = Scratch::new();
    let server = Server::start(|_| Say::text("good"));
    skill_in(&scratch, "dotfiles", "linked", "Use when linked.");
    skill_in(&scratch, "skills", "sibling", "Use when sibling.");
    scratch.write("skills/common/terms.md", "Terms.");
    scratch.write("skills/linked/plain.md", "Plain.");
    for (link, target) in [
        ("SKILL.md", "../../dotfiles/linked/SKILL.md"),
        ("references", "../common"),
        ("other.md", "../sibling/SKILL.md"),
        ("again.md", "plain.md"),
        ("loop", "."),
    ] {
        std::os::unix::fs::symlink(target, scratch.work.join("skills/linked").join(link)).unwrap();
    }
    scratch.write(
        "evals/linked.yaml",
        "should_trigger: [{request: Do that, expect: [{contains: good}]}]\n",
    );
    let hashes = || {
        let mut run = scratch.command(&["run", "linked", "--yes", "--json", "--rounds", "1"]);
        let row = Ran::of(run.args(server.args(Api::Chat))).exits(0).json()["skills"][0].take();
        ["skill_hash", "cases_hash"].map(|key| row[key].as_str().unwrap().to_owned())
    };
    let installed = hashes();
    let before = files_under(&scratch.work.join("skills"));
    output(&scratch, "profile use no-skills --apply");
    assert_eq!(hashes(), installed);
    output(&scratch, "profile use all --apply");
    assert!(files_under(&scratch.work.join("skills")) == before);
}
