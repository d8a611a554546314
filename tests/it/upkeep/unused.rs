//! `tidy --unused`, and the last uses that outlive their logs.

use serde_json::{Value, json};

use super::household::{Household, SPARE};
use super::plugins::{all_text, request_of, settings, skill_in};
use super::{DAY, ago, output};
use crate::support::files_under;
use crate::support::server::{Say, Server, Setup};

/// Each thing that shows no use, with "goes" or why it stays, in order of name.
fn fates(home: &Household) -> Vec<String> {
    fates_in(&output(&home.scratch, "tidy --unused --scope all"))
}

fn fates_in(report: &Value) -> Vec<String> {
    let mut fates = Vec::new();
    for item in report["unused"].as_array().unwrap() {
        let stays = &item["stays"];
        let why = stays["detail"].as_str().or(stays["because"].as_str());
        let name = item["name"].as_str().unwrap();
        fates.push(format!("{name} {}", why.unwrap_or("goes")));
    }
    fates.sort();
    fates
}

#[test]
fn claude_codes_request_shrinks_by_what_the_free_move_promised() {
    let home = Household::crowded();
    let scratch = &home.scratch;
    let setup = Setup {
        strict: false,
        ..Setup::default()
    };
    let server = Server::with(setup, |_| Say::text("Hello."));
    let request_chars = || {
        let request = request_of("claude", scratch, &server)?;
        Some(all_text(&request.json).chars().count() as f64)
    };
    let Some(before) = request_chars() else {
        return;
    };
    let list = &output(scratch, "tidy --unused --apply")["lists"][0];
    let promised = list["chars_before"].as_f64().unwrap() - list["chars_after"].as_f64().unwrap();
    let lost = before - request_chars().unwrap();
    println!("promised {promised}, lost {lost}");
    assert!(lost > 5000.0 && (promised - lost).abs() <= 0.05 * lost);
}

#[test]
fn one_proposal_takes_out_all_that_is_unused_and_undo_brings_it_back() {
    let home = Household::crowded();
    let scratch = &home.scratch;
    let before = files_under(&scratch.home);
    let mut expected = vec!["hooked unlogged-parts".to_owned()];
    expected.extend((1..=7).map(|n| format!("idle-{n} goes")));
    expected.extend((1..=SPARE).map(|n| format!("spare-{n} goes")));
    assert_eq!(fates(&home), expected);
    scratch
        .run(&["tidy", "--unused"])
        .exits(0)
        .says("no log shows whether you need their hooks: hooked.")
        .says("The Claude Code logs reach back to")
        .says("Proposal 1 (pending): Take out 9 skills and 7 plugins not in use");
    assert!(files_under(&scratch.home) == before);

    output(scratch, "approve 1");
    assert_eq!(settings(scratch)["enabledPlugins"]["idle-1@mk"], false);
    assert_eq!(fates(&home), ["hooked unlogged-parts"]);
    output(scratch, "undo 1");
    assert!(files_under(&scratch.home) == before);

    // What has come back gets its two weeks again.
    assert!(fates(&home).iter().all(|fate| !fate.ends_with("goes")));
}

#[test]
fn nothing_goes_without_two_weeks_of_its_own_agents_logs() {
    let home = Household::empty();
    home.own_skill("old", "Old.", 100);
    assert_eq!(fates(&home), ["old no-logs"]);
    home.quiet_days(2);
    let report = output(&home.scratch, "tidy --unused");
    assert_eq!(fates_in(&report), ["old too-soon"]);
    assert_eq!(report["proposals"], json!([]));

    home.quiet_days(20);
    home.own_skill("new", "New.", 5);
    home.skill_in("../home/.codex/skills", "codex", "Of Codex.", 100);
    home.skill_in("skills", "loose", "In no agent's folder.", 100);
    let [plugin] = home.plugins(["recent"], 5);
    home.command_and_agent(&plugin);
    let expected = [
        "codex no-logs",
        "loose no-logs",
        "new too-soon",
        "old goes",
        "recent too-soon",
    ];
    assert_eq!(fates(&home), expected);
}

#[test]
fn a_copy_with_an_old_date_is_as_new_as_its_first_listing() {
    let home = Household::empty();
    for name in ["old", "copied", "copied-today"] {
        home.own_skill(name, "Some words.", 100);
    }
    for plugin in home.plugins(["kit", "switched-on-today"], 100) {
        home.command_and_agent(&plugin);
    }
    home.quiet_days(20);
    // The sessions before the first list are of a version that logged none.
    for (days_ago, names) in [(5, json!(["old", "kit:ship"])), (2, json!(["copied"]))] {
        let listing = json!({"type": "skill_listing", "names": names});
        home.session(days_ago)
            .record(json!({"type": "attachment", "attachment": listing}))
            .save();
    }
    let expected = [
        "copied too-soon",
        "copied-today too-soon",
        "kit goes",
        "old goes",
        "switched-on-today too-soon",
    ];
    assert_eq!(fates(&home), expected);
}

#[test]
fn any_way_of_using_a_skill_keeps_it() {
    let home = Household::empty();
    let scratch = &home.scratch;
    let file = |name| home.own_skill(name, "Some words.", 100);
    for name in ["typed", "elsewhere", "by-codex", "spare"] {
        file(name);
    }
    home.quiet_days(20);
    let command = format!("cat {}", file("printed").display());
    home.session(1)
        .tool("Read", json!({"file_path": file("read")}))
        .tool("Bash", json!({"command": command}))
        .command("typed")
        .save();
    let mut elsewhere = home.session(1);
    elsewhere.folder = scratch.tmp.clone();
    elsewhere.load("elsewhere").save();

    let arguments = json!({"cmd": "cat ~/.claude/skills/by-codex/SKILL.md"}).to_string();
    let call = json!({"type": "function_call", "name": "exec_command", "call_id": "1",
        "arguments": arguments});
    let mut rollout = String::new();
    for (kind, payload) in [
        ("session_meta", json!({"id": "one"})),
        ("response_item", call),
    ] {
        let record = json!({"timestamp": ago(DAY), "type": kind, "payload": payload});
        rollout += &format!("{record}\n");
    }
    scratch.write(scratch.home.join(".codex/sessions/rollout.jsonl"), rollout);
    assert_eq!(fates(&home), ["spare goes"]);
}

#[test]
fn a_use_that_fits_several_skills_keeps_each() {
    let home = Household::empty();
    let scratch = &home.scratch;
    let [one, two, other] = home.plugins(["one", "two", "other"], 100);
    for (plugin, name) in [(&one, "review"), (&two, "review"), (&other, "deploy")] {
        skill_in(scratch, plugin.join("skills"), name, "Some words.");
    }
    home.quiet_days(20);
    let file = two.join("skills/review/SKILL.md");
    home.session(1)
        .tool("Read", json!({"file_path": file}))
        .save();
    assert_eq!(fates(&home), ["other goes"]);
}

#[test]
fn what_is_pointed_at_stays_though_no_log_shows_it() {
    let home = Household::empty();
    let scratch = &home.scratch;
    let claude = scratch.home.join(".claude");
    for name in [
        "imported",
        "hooked",
        "preloaded",
        "commanded",
        "deep",
        "orphan",
    ] {
        home.own_skill(name, "Some words.", 100);
    }
    home.own_skill("busy", "Runs ../shared/run.sh for you.", 100);
    home.own_skill("shared", "Reads ../deep/notes.md first.", 100);
    home.own_skill("spare", "Reads ../orphan/notes.md first.", 100);
    scratch.write(claude.join("CLAUDE.md"), "@skills/imported/SKILL.md\n");
    let agent = "---\nname: aide\ndescription: Aids.\nskills: [preloaded]\n---\nAid.\n";
    scratch.write(claude.join("agents/aide.md"), agent);
    scratch.write(
        claude.join("commands/go.md"),
        "Run ~/.claude/skills/commanded/go.sh",
    );
    let [plugin] = home.plugins(["kit"], 100);
    home.command_and_agent(&plugin);
    let hook = json!({"type": "command", "command": "~/.claude/skills/hooked/check.sh"});
    let choices = json!({"agent": "kit:finder", "hooks": {"Stop": [{"hooks": [hook]}]}});
    scratch.write(".claude/settings.json", choices.to_string());
    home.quiet_days(20);
    home.session(1).load("busy").save();
    let expected = [
        "commanded pointed-at",
        "deep pointed-at",
        "hooked pointed-at",
        "imported pointed-at",
        "kit pointed-at",
        "orphan goes",
        "preloaded pointed-at",
        "shared pointed-at",
        "spare goes",
    ];
    assert_eq!(fates(&home), expected);
}

#[test]
fn a_skill_stays_if_a_server_or_a_plugin_that_is_on_runs_its_files() {
    let home = Household::empty();
    let scratch = &home.scratch;
    for name in ["codex", "hook", "own", "plugins-skill", "project", "spare"] {
        home.own_skill(name, "Some words.", 100);
    }
    let runs = |name: &str| json!({"command": format!("~/.claude/skills/{name}/run.sh")});
    let server = |name| json!({"mcpServers": {"db": runs(name)}}).to_string();
    scratch.write(".mcp.json", server("project"));
    scratch.write(scratch.home.join(".claude.json"), server("own"));
    let codex = "[mcp_servers.db]\ncommand = '~/.claude/skills/codex/run.sh'\n";
    scratch.write(scratch.home.join(".codex/config.toml"), codex);
    let [kit] = home.plugins(["kit"], 100);
    let hooks = json!({"hooks": {"Stop": [{"hooks": [runs("hook")]}]}});
    scratch.write(kit.join("hooks/hooks.json"), hooks.to_string());
    let description = "Runs ~/.claude/skills/plugins-skill/run.sh for you.";
    skill_in(scratch, kit.join("skills"), "part", description);
    home.quiet_days(20);
    let expected = [
        "codex pointed-at",
        "hook pointed-at",
        "kit unlogged-parts",
        "own pointed-at",
        "plugins-skill pointed-at",
        "project pointed-at",
        "spare goes",
    ];
    assert_eq!(fates(&home), expected);
}

#[test]
fn a_plugin_is_in_use_if_a_session_ran_as_its_agent_or_started_its_workflow() {
    let home = Household::empty();
    for plugin in home.plugins(["flows", "persona", "spare"], 100) {
        home.command_and_agent(&plugin);
    }
    home.quiet_days(20);
    let mut session = home.session(1);
    let log = session
        .tool("Workflow", json!({"name": "flows:audit"}))
        .save();
    // Claude Code writes this record first, and with no time.
    let setting = json!({"type": "agent-setting", "agentSetting": "persona:finder", "sessionId": "session-20"});
    let records = home.scratch.read(&log);
    home.scratch.write(log, format!("{setting}\n{records}"));
    assert_eq!(fates(&home), ["spare goes"]);
}

#[test]
fn one_agents_logs_do_not_speak_for_another_that_has_the_skill() {
    let home = Household::empty();
    for folder in ["../home/.claude/skills", "../home/.agents/skills"] {
        home.skill_in(folder, "both", "Some words.", 100);
    }
    home.quiet_days(20);
    assert_eq!(fates(&home), ["both goes"]);
    home.scratch
        .write(home.scratch.home.join(".codex/config.toml"), "");
    assert_eq!(fates(&home), ["both no-logs"]);
}

#[test]
fn an_unknown_model_leaves_the_saving_unpriced_and_old_logs_are_doubted() {
    let home = Household::empty();
    home.own_skill("spare", "Some words.", 100);
    for days_ago in [60, 40] {
        let mut session = home.session(days_ago);
        session.model = "house-model";
        session.calls(1).save();
    }
    let ran = home.scratch.run(&["tidy", "--unused", "--json"]);
    let report = ran.says("if you have newer ones").json();
    assert_eq!(fates_in(&report), ["spare goes"]);
    assert!(report["monthly"]["tokens"].is_number());
    assert!(report["monthly"]["cost_usd"].is_null());
}

#[test]
fn work_in_other_projects_says_nothing_of_this_ones_skills() {
    let home = Household::empty();
    home.skill_in(".claude/skills", "local", "Local.", 100);
    home.own_skill("own", "Own.", 100);
    for days_ago in [0, 20] {
        let mut session = home.session(days_ago);
        session.folder = home.scratch.tmp.clone();
        session.calls(1).save();
    }
    assert_eq!(fates(&home), ["local no-logs", "own goes"]);
}

#[test]
fn pins_and_what_a_staying_skill_or_plugin_needs_are_held() {
    let home = Household::empty();
    let scratch = &home.scratch;
    for name in ["busy", "helper", "pinned", "spare"] {
        home.own_skill(name, "Some words.", 100);
    }
    scratch.write(
        "evals/busy.yaml",
        "requires: [helper]\nshould_trigger: [Go]\n",
    );
    let [app, base, liked, bare] = home.plugins(["app", "base", "liked", "bare"], 100);
    let manifest = json!({"name": "app", "dependencies": ["base"]});
    scratch.write(app.join(".claude-plugin/plugin.json"), manifest.to_string());
    for plugin in [&app, &base, &bare] {
        home.command_and_agent(plugin);
    }
    for name in ["one", "two"] {
        skill_in(scratch, liked.join("skills"), name, "Some words.");
    }
    output(scratch, "tidy pin pinned --apply");
    output(scratch, "tidy pin liked:two --apply");
    home.quiet_days(20);
    home.session(1).load("busy").command("app:ship").save();
    let expected = [
        "bare goes",
        "base required",
        "helper required",
        "liked pinned",
        "pinned pinned",
        "spare goes",
    ];
    assert_eq!(fates(&home), expected);
}

#[test]
fn a_use_is_remembered_after_its_log_is_deleted() {
    let home = Household::empty();
    let scratch = &home.scratch;
    for name in ["lately", "long-ago", "recorded"] {
        home.own_skill(name, "Some words.", 200);
    }
    let [plugin] = home.plugins(["kit"], 200);
    home.command_and_agent(&plugin);
    let recorded = json!({"usageCount": 1, "lastUsedAt": ago(50 * DAY).as_millisecond()});
    let state = json!({"skillUsage": {"recorded": recorded}});
    scratch.write(scratch.home.join(".claude.json"), state.to_string());
    let old_logs = [
        home.session(100).load("long-ago").save(),
        home.session(40).load("lately").command("kit:ship").save(),
    ];
    home.quiet_days(20);
    output(scratch, "usage");
    for log in old_logs {
        std::fs::remove_file(log).unwrap();
    }
    assert_eq!(fates(&home), ["long-ago goes"]);
    let states = |line| super::column(&output(scratch, line)["skills"], "state").join(" ");
    assert_eq!(states("tidy --dry-run"), "stale archive stale");

    // After a time in which sessions may have come and gone unread, only today's logs speak.
    let (name, bytes) = files_under(&scratch.private.join("last-uses"))
        .pop_first()
        .unwrap();
    let mut note: Value = serde_json::from_slice(&bytes).unwrap();
    note["watched"]["claude-code"]["until"] = json!(ago(35 * DAY));
    scratch.write(
        scratch.private.join("last-uses").join(name),
        note.to_string(),
    );
    assert_eq!(states("tidy --dry-run"), "active active active");
}
