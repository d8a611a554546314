//! Switching plugins breaks none that stays, and overrules nothing that the user chose.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::plugins::{install, settings, skill_in, two_plugins};
use super::{output, run};
use crate::clis::installed;
use crate::support::Scratch;
use crate::support::server::{Say, Server, Setup};

fn change_settings(scratch: &Scratch, change: impl FnOnce(&mut Value)) {
    let mut json = settings(scratch);
    change(&mut json);
    scratch.write(
        scratch.home.join(".claude/settings.json"),
        format!("{json:#}"),
    );
}

fn set_idle(scratch: &Scratch, is_on: bool) {
    change_settings(scratch, |json| {
        json["enabledPlugins"]["idle@mk"] = is_on.into()
    });
}

/// `app` needs `base` by its manifest, `base` needs `core` by the marketplace, and `bundle`, which
/// has no skill, needs `extra`. Nothing needs `idle`. Of all their skills only `app:good` was kept.
fn pruned_chain() -> Scratch {
    let scratch = Scratch::new();
    let [app, base, core, bundle, extra, idle] =
        install(&scratch, ["app", "base", "core", "bundle", "extra", "idle"]);
    let manifest = |name, needs: Value| json!({"name": name, "dependencies": needs}).to_string();
    scratch.write(
        app.join(".claude-plugin/plugin.json"),
        manifest("app", json!(["base"])),
    );
    scratch.write(
        bundle.join(".claude-plugin/plugin.json"),
        manifest("bundle", json!([{"name": "extra"}])),
    );
    let market = scratch
        .home
        .join(".claude/plugins/marketplaces/mk/.claude-plugin/marketplace.json");
    let mut offers: Value = serde_json::from_str(&scratch.read(&market)).unwrap();
    offers["plugins"][1]["dependencies"] = json!(["core@mk"]);
    scratch.write(market, offers.to_string());

    let mut verdicts = vec![
        ("app:good", "keep", "improves", true),
        ("app:bad", "remove", "harmful", true),
    ];
    for name in ["good", "bad"] {
        skill_in(&scratch, app.join("skills"), name, "Use when asked.");
    }
    let needless = [
        "app:spare",
        "base:spare",
        "core:spare",
        "extra:spare",
        "idle:spare",
    ];
    for (plugin, id) in [app, base, core, extra, idle].iter().zip(needless) {
        skill_in(&scratch, plugin.join("skills"), "spare", "Use when spare.");
        verdicts.push((id, "remove", "not-needed", true));
    }
    run(&scratch, "r", &verdicts);
    output(&scratch, "profile save lean --apply");
    output(&scratch, "profile use lean --apply");
    scratch
}

fn switched_off(scratch: &Scratch) -> Vec<String> {
    let json = settings(scratch);
    let plugins = json["enabledPlugins"].as_object().unwrap().iter();
    plugins
        .filter(|(_, is_on)| **is_on == false)
        .map(|(key, _)| key.clone())
        .collect()
}

#[test]
fn what_a_plugin_depends_on_stays_on_and_only_a_harmful_skill_is_denied() {
    let scratch = pruned_chain();
    for profile in ["lean", "strict"] {
        output(&scratch, "profile save strict --strict --apply");
        output(&scratch, &format!("profile use {profile} --apply"));
        assert_eq!(switched_off(&scratch), ["idle@mk"]);
        assert_eq!(
            settings(&scratch)["permissions"]["deny"],
            json!(["Skill(app:bad)"])
        );
    }
}

#[test]
fn a_plugin_that_comes_back_brings_what_it_depends_on() {
    let scratch = pruned_chain();
    output(&scratch, "profile use no-skills --apply");
    assert_eq!(
        switched_off(&scratch),
        ["app@mk", "base@mk", "core@mk", "idle@mk"]
    );
    output(&scratch, "tidy restore app:good --apply");
    assert_eq!(switched_off(&scratch), ["idle@mk"]);
    assert_eq!(
        settings(&scratch)["permissions"]["deny"],
        json!(["Skill(app:bad)"])
    );
}

#[test]
fn a_denied_skill_still_weighs() {
    let scratch = two_plugins();
    let weight = || scratch.run(&["lint", "--json"]).json()["chars_per_turn"]["skills"].take();
    let before = weight();
    scratch.write("profiles/most.yaml", "drop: ['mixed:poor']\n");
    assert_eq!(
        output(&scratch, "profile use most --apply")["plugins"][0]["disable"],
        json!(["mixed:poor"])
    );
    assert_eq!(weight(), before);
}

#[test]
fn undo_takes_back_our_keys_and_leaves_the_others() {
    let scratch = two_plugins();
    let mut expected = settings(&scratch);
    output(&scratch, "profile use lean --apply");
    change_settings(&scratch, |json| {
        json["model"] = "opus".into();
        let denied = json["permissions"]["deny"].as_array_mut().unwrap();
        denied.push("WebFetch".into());
    });
    output(&scratch, "undo 1");
    expected["model"] = "opus".into();
    expected["permissions"] = json!({"deny": ["WebFetch"]});
    assert_eq!(settings(&scratch), expected);
}

#[test]
fn what_the_user_switched_on_and_then_off_is_theirs() {
    for command in ["profile use all --apply", "undo 1"] {
        let scratch = two_plugins();
        output(&scratch, "profile use lean --apply");
        set_idle(&scratch, true);
        output(&scratch, "pending");
        set_idle(&scratch, false);
        output(&scratch, command);
        assert_eq!(switched_off(&scratch), ["idle@mk"], "{command}");
        assert_eq!(settings(&scratch)["permissions"], Value::Null, "{command}");
    }
}

/// What the real Claude Code says that it has loaded.
fn claude_codes_init(scratch: &Scratch) -> Option<Value> {
    let setup = Setup {
        strict: false,
        ..Setup::default()
    };
    let server = Server::with(setup, |_| Say::text("Hello."));
    let ended = Command::new(installed("claude")?)
        .args(["-p", "Hello", "--no-session-persistence", "--verbose"])
        .args(["--output-format", "stream-json"])
        .current_dir(&scratch.work)
        .stdin(Stdio::null())
        .env_clear()
        .envs(server.env())
        .env("PATH", std::env::var_os("PATH")?)
        .env("HOME", &scratch.home)
        .env("TMPDIR", &scratch.tmp)
        .env("ANTHROPIC_BASE_URL", server.url())
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
        .env("DISABLE_AUTOUPDATER", "1")
        .output()
        .unwrap();
    let mut events = serde_json::Deserializer::from_slice(&ended.stdout)
        .into_iter::<Value>()
        .flatten();
    let init = events.find(|event| event["subtype"] == "init");
    Some(init.unwrap_or_else(|| panic!("{ended:?}")))
}

#[test]
fn claude_code_loads_every_held_skill_with_no_plugin_error() {
    let scratch = pruned_chain();
    let Some(init) = claude_codes_init(&scratch) else {
        return;
    };
    assert_eq!(init["plugin_errors"], Value::Null);
    let loaded = init["skills"].as_array().unwrap();
    let profile = output(&scratch, "profile show lean");
    let held = profile["skills"].as_array().unwrap();
    assert_eq!(held.len(), 5);
    for row in held {
        assert!(loaded.contains(&row["skill"]), "{row} is not in {loaded:?}");
    }
    assert!(!loaded.contains(&json!("idle:spare")));

    // It does report the fault that is looked for.
    change_settings(&scratch, |json| {
        json["enabledPlugins"]["base@mk"] = false.into()
    });
    let errors = claude_codes_init(&scratch).unwrap()["plugin_errors"].to_string();
    assert!(errors.contains("dependency-unsatisfied"), "{errors}");
}
