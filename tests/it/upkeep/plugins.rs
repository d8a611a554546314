//! `profile use` on plugins, and the skill lists as the real agents send them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::household::Household;
use super::{column, output};
use crate::clis::installed;
use crate::support::server::{KEY, Say, Seen, Server, Setup};
use crate::support::{Scratch, files_under};

pub fn skill_in(scratch: &Scratch, folder: impl AsRef<Path>, name: &str, description: &str) {
    let text = format!("---\nname: {name}\ndescription: {description}\n---\nBODY-OF-{name}\n");
    scratch.write(folder.as_ref().join(name).join("SKILL.md"), text);
}

/// Installs and enables plugins as Claude Code does, and gives their folders.
pub fn install<const N: usize>(scratch: &Scratch, names: [&str; N]) -> [PathBuf; N] {
    let top = scratch.home.join(".claude/plugins");
    let dir = |name: &str| top.join("cache/mk").join(name).join("1");
    let by_key = |value: &dyn Fn(&str) -> Value| {
        Value::Object(
            names
                .iter()
                .map(|name| (format!("{name}@mk"), value(name)))
                .collect(),
        )
    };
    let installs =
        by_key(&|name| json!([{"scope": "user", "installPath": dir(name), "version": "1"}]));
    let known = json!({"source": {"source": "github", "repo": "example/mk"}, "installLocation": top.join("marketplaces/mk"),
        "lastUpdated": "2026-01-01T00:00:00.000Z"});
    let offered: Vec<_> = names
        .iter()
        .map(|name| json!({"name": name, "source": format!("./{name}")}))
        .collect();
    for (file, content) in [
        (
            "installed_plugins.json",
            json!({"version": 2, "plugins": installs}),
        ),
        ("known_marketplaces.json", json!({"mk": known})),
        (
            "marketplaces/mk/.claude-plugin/marketplace.json",
            json!({"name": "mk", "owner": {"name": "mk"}, "plugins": offered}),
        ),
    ] {
        scratch.write(top.join(file), content.to_string());
    }
    let settings = format!(
        "{{\r\n\t\"theme\": \"dark\",   \"enabledPlugins\": {}\r\n}}",
        by_key(&|_| json!(true))
    );
    scratch.write(scratch.home.join(".claude/settings.json"), settings);
    names.map(|name| {
        scratch.write(
            dir(name).join(".claude-plugin/plugin.json"),
            json!({"name": name}).to_string(),
        );
        dir(name)
    })
}

pub fn settings(scratch: &Scratch) -> Value {
    serde_json::from_str(&scratch.read(scratch.home.join(".claude/settings.json"))).unwrap()
}

/// `mixed` has a skill that the profile `lean` keeps, and `idle` has none.
pub fn two_plugins() -> Scratch {
    let scratch = Scratch::new();
    let [mixed, idle] = install(&scratch, ["mixed", "idle"]);
    for (plugin, name) in [(&mixed, "good"), (&mixed, "poor"), (&idle, "spare")] {
        skill_in(
            &scratch,
            plugin.join("skills"),
            name,
            &format!("Use when {name}."),
        );
    }
    scratch.write(
        idle.join("commands/ship.md"),
        "---\ndescription: Ships it.\n---\nShip.\n",
    );
    scratch.write(
        idle.join("agents/finder.md"),
        "---\nname: finder\ndescription: Finds things.\n---\nFind.\n",
    );
    scratch.write(idle.join("hooks/hooks.json"), r#"{"hooks": {}}"#);
    scratch.write("profiles/lean.yaml", "skills: ['mixed:good', 'kept-*']\n");
    scratch
}

#[test]
fn a_plugin_is_switched_off_with_a_word_on_what_it_brings_and_undo_gives_back_the_same_bytes() {
    let scratch = two_plugins();
    let before = files_under(&scratch.home);
    let asked = scratch.run(&["profile", "use", "lean"]).exits(0);
    asked
        .says("idle is switched off, and with it its 1 command, 1 agent, hooks")
        .says("still listed while the plugin mixed is on: mixed:poor");
    assert!(files_under(&scratch.home) == before);
    output(&scratch, "approve 1");
    let denied = json!({"deny": ["Skill(mixed:poor)"]});
    assert_eq!(
        settings(&scratch),
        json!({"theme": "dark", "enabledPlugins": {"mixed@mk": true, "idle@mk": false}, "permissions": denied})
    );
    assert_eq!(output(&scratch, "profile use lean")["proposals"], json!([]));
    output(&scratch, "undo 1");
    assert!(files_under(&scratch.home) == before);
}

#[test]
fn saving_a_profile_names_what_a_plugin_takes_along_and_holds_what_a_kept_skill_calls_for() {
    let scratch = two_plugins();
    let good = scratch
        .home
        .join(".claude/plugins/cache/mk/mixed/1/skills/good/SKILL.md");
    scratch.write(&good, scratch.read(&good) + "Then use mixed:poor.\n");
    let [poor, spare] = ["mixed:poor", "idle:spare"].map(|id| (id, "remove", "no-gain", true));
    super::run(
        &scratch,
        "r",
        &[("mixed:good", "keep", "improves", true), poor, spare],
    );
    let saved = output(&scratch, "profile save opus --strict");
    assert_eq!(saved["evidence"]["mixed:poor"]["held"], "required");
    assert!(
        saved["warnings"]
            .to_string()
            .contains("the plugin idle, and with it its 1 command, 1 agent, hooks")
    );
}

#[test]
fn a_saved_profile_leaves_a_plugin_on_for_its_hooks_and_the_parts_in_use() {
    let home = Household::empty();
    let scratch = &home.scratch;
    let names = ["hooked", "commanded", "harmful", "loaded"];
    for (name, dir) in names.iter().zip(home.plugins(names, 100)) {
        skill_in(scratch, dir.join("skills"), "part", "Use for parts.");
        home.command_and_agent(&dir);
        if ["hooked", "harmful"].contains(name) {
            scratch.write(dir.join("hooks/hooks.json"), r#"{"hooks": {}}"#);
        }
    }
    let mut session = home.session(1);
    session.command("commanded:ship").load("loaded:part").save();
    let needless = ["hooked:part", "commanded:part", "loaded:part"];
    let mut verdicts = Vec::from(needless.map(|id| (id, "remove", "no-gain", true)));
    verdicts.push(("harmful:part", "remove", "harmful", true));
    super::run(scratch, "r", &verdicts);

    let saved = output(scratch, "profile save opus --apply");
    assert_eq!(saved["evidence"]["hooked:part"]["held"], "plugin-stays");
    output(scratch, "profile use opus --apply");
    let after = settings(scratch);
    let is_on = names.map(|name| after["enabledPlugins"][format!("{name}@mk")] == true);
    assert_eq!(is_on, [true, true, true, false]);
    assert_eq!(after["permissions"]["deny"], json!(["Skill(harmful:part)"]));
}

#[test]
fn a_skill_that_its_namesake_hid_from_the_run_is_not_archived_after_it() {
    let scratch = Scratch::new();
    for agent in [".claude", ".codex"] {
        skill_in(
            &scratch,
            scratch.home.join(agent).join("skills"),
            "deploy",
            &format!("Use in {agent}."),
        );
    }
    let twin = scratch.home.join(".codex/skills/deploy");
    super::run(
        &scratch,
        "r",
        &[
            ("deploy", "remove", "no-gain", true),
            (twin.to_str().unwrap(), "unmeasured", "invalid", false),
        ],
    );
    output(&scratch, "profile save opus --apply");
    for _ in 0..2 {
        output(&scratch, "profile use opus --apply");
    }
    assert!(twin.exists() && !scratch.home.join(".claude/skills/deploy").exists());
}

#[test]
fn what_skillsift_switched_off_is_still_tested_and_can_come_back_but_not_what_the_user_did() {
    let scratch = two_plugins();
    let before = settings(&scratch);
    scratch.write(
        "evals/idle-spare.yaml",
        "should_trigger: [Do it, Do that]\n",
    );
    output(&scratch, "profile use lean --apply");
    assert_eq!(
        column(
            &output(&scratch, "run --dry-run idle:spare")["skills"],
            "skill"
        ),
        ["idle:spare"]
    );
    output(&scratch, "tidy restore idle:spare --apply");
    output(&scratch, "profile use all --apply");
    assert_eq!(settings(&scratch), before);

    scratch.write(
        ".claude/settings.local.json",
        r#"{"enabledPlugins": {"idle@mk": false}}"#,
    );
    assert_eq!(output(&scratch, "profile use all")["proposals"], json!([]));
}

#[test]
fn a_pinned_skill_keeps_its_plugin_on_and_broken_settings_stop_only_the_plugins() {
    let scratch = two_plugins();
    scratch.write(".skillsift/pins", "idle:spare\n");
    assert_eq!(
        column(
            &output(&scratch, "profile use no-skills")["plugins"],
            "plugin"
        ),
        ["mixed"]
    );
    skill_in(
        &scratch,
        scratch.home.join(".claude/skills"),
        "own",
        "Use when own.",
    );
    scratch.write(
        scratch.home.join(".claude/settings.json"),
        "{\n  // Mine.\n}",
    );
    let switch = scratch
        .run(&["profile", "use", "no-skills", "--json"])
        .exits(0)
        .says("settings.json:2")
        .json();
    assert_eq!(
        (&switch["archive"], &switch["read_only"]),
        (&json!(["own"]), &json!(["mixed:good", "mixed:poor"]))
    );
}

/// The first request that the agent sends in the workspace.
pub fn request_of(agent: &str, scratch: &Scratch, server: &Server) -> Option<Seen> {
    let mut command = Command::new(installed(agent)?);
    let earlier = server.seen().len();
    command
        .current_dir(&scratch.work)
        .stdin(Stdio::null())
        .env_clear()
        .envs(server.env());
    command
        .env("PATH", std::env::var_os("PATH")?)
        .env("HOME", &scratch.home)
        .env("TMPDIR", &scratch.tmp);
    if agent == "claude" {
        command
            .args(["-p", "Hello", "--no-session-persistence"])
            .env("ANTHROPIC_BASE_URL", server.url());
        command.envs(
            [
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
                "DISABLE_AUTOUPDATER",
            ]
            .map(|name| (name, "1")),
        );
    } else {
        let provider = format!(
            r#"model_providers.x={{name="x",base_url="{}/v1",wire_api="responses",env_key="KEY"}}"#,
            server.url()
        );
        command
            .args(["exec", "--skip-git-repo-check", "--ephemeral", "Hello"])
            .env("KEY", KEY);
        for setting in [
            &provider,
            "model_provider=x",
            "features.plugins=false",
            "features.apps=false",
        ] {
            command.args(["-c", setting]);
        }
    }
    let ended = command.output().unwrap();
    Some(
        server
            .seen()
            .into_iter()
            .nth(earlier)
            .unwrap_or_else(|| panic!("{ended:?}")),
    )
}

pub fn all_text(json: &Value) -> String {
    match json {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(all_text).collect(),
        Value::Object(fields) => fields.values().map(all_text).collect(),
        _ => String::new(),
    }
}

/// Holds `lint`'s list and `profile use`'s promise against the agent's requests, and gives the promise.
fn promise_is_kept(agent: &str, scratch: &Scratch) -> Option<Value> {
    let server = Server::with(
        Setup {
            strict: false,
            ..Setup::default()
        },
        |_| Say::text("Hello."),
    );
    let (place, bare) = if agent == "claude" {
        (0, "")
    } else {
        (1, ": (file")
    };
    let sent = || {
        let request = all_text(&request_of(agent, scratch, &server)?.json);
        let lint = scratch.run(&["lint", "--scope", "all", "--json"]).json();
        let is_ours = |name: &&str| name.contains("kept-") || name.contains("gone-");
        let names = request
            .lines()
            .filter_map(|line| line.strip_prefix("- "))
            .map(|line| match bare {
                "" => line,
                mark => line.split_once(mark).map_or(line, |(name, _)| name),
            });
        let sent: BTreeSet<_> = names
            .filter(|name| !name.contains(' '))
            .filter(is_ours)
            .collect();
        let said = lint["listings"][place]["name_only"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(Value::as_str);
        assert_eq!(
            said.filter(is_ours).collect::<BTreeSet<_>>(),
            sent,
            "{agent}"
        );
        Some(request.chars().count() as f64)
    };
    let before = sent()?;
    let switch = output(scratch, "profile use lean --scope all --apply");
    let promise = switch["lists"]
        .as_array()
        .unwrap()
        .iter()
        .find(|list| list["agent"].as_str().unwrap().starts_with(agent));
    let [was, is] =
        ["chars_before", "chars_after"].map(|key| promise.unwrap()[key].as_f64().unwrap());
    let lost = before - sent()?;
    assert!(
        lost > 0.0 && (was - is - lost).abs() <= 0.05 * lost,
        "{agent}: promised {}, lost {lost}",
        was - is
    );
    promise.cloned()
}

/// Sixty skills of many lengths, some in Korean, of which the profile `lean` keeps two in three.
fn crowd(scratch: &Scratch, user: &str, project: &str) {
    for n in 0..60 {
        let folder = if n % 6 == 0 {
            scratch.work.join(project)
        } else {
            scratch.home.join(user)
        };
        let words = if n % 7 == 0 {
            "한국어 설명 "
        } else {
            "many words "
        }
        .repeat(5 + n * 37 % 130);
        skill_in(
            scratch,
            folder,
            &format!("{}-{n}", if n % 3 == 0 { "gone" } else { "kept" }),
            words.trim(),
        );
    }
}

#[test]
fn claude_codes_request_shrinks_by_the_promised_saving() {
    let scratch = two_plugins();
    crowd(&scratch, ".claude/skills", ".claude/skills");
    let mixed = scratch.home.join(".claude/plugins/cache/mk/mixed/1/skills");
    skill_in(
        &scratch,
        mixed,
        "kept-by-paths",
        &format!("{}\npaths: ['*.go']", "long ".repeat(300)),
    );
    let Some(promise) = promise_is_kept("claude", &scratch) else {
        return;
    };
    assert!(
        !promise["regained"].as_array().unwrap().is_empty(),
        "{promise}"
    );
}

#[test]
fn so_does_that_of_codex_with_names_alone_or_with_descriptions() {
    for config in ["", "[features]\nomit_skill_descriptions = false\n"] {
        let scratch = Scratch::new();
        crowd(&scratch, ".codex/skills", ".agents/skills");
        scratch.write(scratch.home.join(".codex/config.toml"), config);
        scratch.write("profiles/lean.yaml", "skills: ['kept-1*']\n");
        promise_is_kept("codex", &scratch);
    }
}

#[test]
fn claude_code_does_not_load_a_skill_that_is_switched_off_alone() {
    let scratch = two_plugins();
    output(&scratch, "profile use lean --apply");
    let server = Server::with(
        Setup {
            strict: false,
            ..Setup::default()
        },
        |seen| match seen.calls.len() {
            0 => Say::load("mixed:poor"),
            1 => Say::load("mixed:good"),
            _ => Say::text("Done."),
        },
    );
    let Some(_) = request_of("claude", &scratch, &server) else {
        return;
    };
    let last = server.seen().pop().unwrap();
    assert!(
        last.mentions("BODY-OF-good") && !last.mentions("BODY-OF-poor"),
        "{:?}",
        last.results
    );
}
