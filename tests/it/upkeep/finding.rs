//! Which skills, agents and memory docs are found, as the agents themselves find them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{column, log, output};
use crate::support::Scratch;

/// Writes a skill whose description weighs 10 characters.
fn skill_at(scratch: &Scratch, dir: &Path, name: &str) {
    scratch.write(
        dir.join("SKILL.md"),
        format!("---\nname: {name}\ndescription: Use often.\n---\nSteps.\n"),
    );
}

/// Installs plugins from the marketplace `mk`, each with `skills/one`, and gives their folders.
fn install<const N: usize>(scratch: &Scratch, names: [&str; N]) -> [PathBuf; N] {
    let dir = |name: &str| {
        scratch
            .home
            .join(format!(".claude/plugins/cache/mk/{name}/1.0"))
    };
    let entry = |name: &&str| {
        (
            format!("{name}@mk"),
            json!([{"scope": "user", "installPath": dir(name)}]),
        )
    };
    let index = json!({"version": 2, "plugins": Value::Object(names.iter().map(entry).collect())});
    scratch.write(
        scratch.home.join(".claude/plugins/installed_plugins.json"),
        index.to_string(),
    );
    names.map(|name| {
        skill_at(scratch, &dir(name).join("skills/one"), "one");
        dir(name)
    })
}

fn found(scratch: &Scratch) -> String {
    column(&output(scratch, "profile show all")["skills"], "skill").join(" ")
}

#[test]
fn a_plugin_is_on_or_off_as_the_nearest_settings_say() {
    let scratch = Scratch::new();
    install(
        &scratch,
        ["on", "off-here", "on-here", "off-locally", "unlisted"],
    );
    let choose = |file: PathBuf, choices| {
        scratch.write(file, json!({"enabledPlugins": choices}).to_string())
    };
    choose(
        scratch.home.join(".claude/settings.json"),
        json!({"on@mk": true, "off-here@mk": true, "on-here@mk": false}),
    );
    choose(
        ".claude/settings.json".into(),
        json!({"off-here@mk": false, "on-here@mk": true, "off-locally@mk": true}),
    );
    choose(
        ".claude/settings.local.json".into(),
        json!({"off-locally@mk": false}),
    );
    assert_eq!(found(&scratch), "on-here:one on:one");
}

#[test]
fn a_plugins_manifest_names_it_and_says_where_its_parts_are() {
    let scratch = Scratch::new();
    let [extra, single, shared] = install(&scratch, ["listed", "single", "docs"]);
    let manifest =
        json!({"name": "extra", "skills": "./more/", "agents": ["./custom/a.md", "./custom/b.md"]});
    scratch.write(
        extra.join(".claude-plugin/plugin.json"),
        manifest.to_string(),
    );
    skill_at(&scratch, &extra.join("more/added"), "fancy");
    for agent in ["agents/replaced.md", "custom/a.md", "custom/b.md"] {
        scratch.write(extra.join(agent), "---\ndescription: Finds.\n---\nFind.\n");
    }
    std::fs::remove_dir_all(single.join("skills")).unwrap();
    skill_at(&scratch, &single, "solo");
    let market = json!({"plugins": [{"name": "docs", "source": "./", "skills": ["./skills/docx", "./skills/pdf"]}]});
    scratch.write(
        shared.join(".claude-plugin/marketplace.json"),
        market.to_string(),
    );
    for name in &["docx", "pdf"] {
        skill_at(&scratch, &shared.join("skills").join(name), name);
    }

    assert_eq!(
        found(&scratch),
        "docs:docx docs:pdf extra:added extra:one single:solo"
    );
    log(&scratch, &[("extra:fancy", 1), ("single:solo", 2)]);
    let ran = scratch
        .run(&["init", "--logs", "log.jsonl", "--json"])
        .exits(0)
        .says("Found 5 skills in 3 plugins.");
    scratch
        .run(&["init", "--verbose"])
        .says("docs/1.0/skills (plugin docs)");
    assert_eq!(ran.json()["found"]["agents"], 2);
    assert_eq!(
        ran.json()["never_used"],
        json!(["docs:docx", "extra:one", "docs:pdf"])
    );
}

#[test]
fn a_skill_that_its_agent_has_switched_off_weighs_nothing() {
    let scratch = Scratch::new();
    for dir in [
        ".claude/skills/a-off",
        ".claude/skills/b-back",
        ".claude/skills/c-name",
        ".codex/skills/d-other",
    ] {
        skill_at(&scratch, &scratch.home.join(dir), "any");
    }
    skill_at(
        &scratch,
        &scratch.home.join(".gemini/skills/e-gemini"),
        "gem",
    );
    skill_at(
        &scratch,
        &scratch.home.join(".hermes/skills/ops/f-hermes"),
        "herm",
    );
    let overrides =
        json!({"a-off": "off", "b-back": "off", "c-name": "name-only", "d-other": "off"});
    scratch.write(
        scratch.home.join(".claude/settings.json"),
        json!({"skillOverrides": overrides}).to_string(),
    );
    scratch.write(
        ".claude/settings.local.json",
        r#"{"skillOverrides": {"b-back": "on"}}"#,
    );
    scratch.write(
        scratch.home.join(".gemini/settings.json"),
        r#"{"skills": {"disabled": ["gem"]}}"#,
    );
    scratch.write(
        scratch.home.join(".hermes/config.yaml"),
        "skills:\n  disabled: [herm]\n",
    );

    let shown = scratch
        .run(&["profile", "show", "all", "--json"])
        .exits(0)
        .says("4 switched off")
        .json();
    let weights: Vec<_> = shown["skills"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["chars_per_turn"].clone())
        .collect();
    let whole_line = "- b-back (any): Use often.\n".len();
    let name_alone = "- c-name (any)\n".len();
    let in_codex = "- any: (file: r3/d-other/SKILL.md)\n".len();
    assert_eq!(weights, [0, whole_line, name_alone, in_codex, 0, 0]);
}

#[test]
fn skills_in_a_folder_that_is_not_searched_are_pointed_out_unless_they_are_copies() {
    let scratch = Scratch::new();
    skill_at(&scratch, Path::new(".gemini/skills/only"), "only");
    scratch
        .run(&["tidy"])
        .exits(2)
        .says("pass --skills .gemini/skills");
    skill_at(&scratch, Path::new("skills/both"), "both");
    skill_at(&scratch, Path::new(".codex/skills/both"), "both");
    let ran = scratch
        .run(&["init"])
        .exits(0)
        .says(".gemini/skills is not searched, and has 1 skill");
    assert!(!ran.stderr.contains(".codex"), "{ran:?}");
    assert_eq!(found(&scratch), "both");
}

#[test]
fn imports_are_followed_as_claude_code_follows_them() {
    let scratch = Scratch::new();
    let doc = "See @a.md#part, @my\\ b.md and @c.md. Not (@d.md), `@d.md` or me@d.md.\n";
    scratch.write("CLAUDE.md", doc);
    for (file, chars) in [("a.md", 1), ("my b.md", 10), ("c.md", 100), ("d.md", 1000)] {
        scratch.write(file, "x".repeat(chars));
    }
    assert_eq!(
        output(&scratch, "init")["chars_per_turn"]["memory"],
        doc.len() + 111
    );
}
