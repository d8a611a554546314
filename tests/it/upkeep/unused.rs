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
        .says("Proposal 1 (pending): Take out 9 skills and 7 plugins never used");
    assert!(files_under(&scratch.home) == before);

    output(scratch, "approve 1");
    assert_eq!(settings(scratch)["enabledPlugins"]["idle-1@mk"], false);
    assert_eq!(fates(&home), ["hooked unlogged-parts"]);
    output(scratch, "undo 1");
    assert!(files_under(&scratch.home) == before);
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
    home.own_skill("copied", "Copied.", 100);
    home.quiet_days(20);
    let listing = json!({"type": "skill_listing", "names": ["copied"]});
    home.session(2)
        .record(json!({"type": "attachment", "attachment": listing}))
        .save();
    assert_eq!(fates(&home), ["copied too-soon"]);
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
