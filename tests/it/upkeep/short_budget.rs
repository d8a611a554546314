//! A budget that covers a part of a large library, and still ends in decisions.

use serde_json::{Value, json};

use super::household::Household;
use super::plugins::skill_in;
use super::release_day::model_needing;
use super::{column, output};
use crate::readme::release_day_commands;
use crate::support::server::{Say, Seen, Server};
use crate::support::{Ran, Scratch};

/// The last call of a trial, and each draft, costs $0.17 at Opus 5.5's prices.
fn server(needed: &'static [&'static str]) -> Server {
    let is_needed = move |seen: &Seen| {
        let is_drafted = |name: &&str| seen.mentions(&format!("<skill name=\"{name}\">"));
        needed.iter().any(is_drafted)
    };
    Server::start(move |seen| match model_needing(seen, is_needed(seen)) {
        Say::Text(text) => Say::Raw {
            status: 200,
            headers: Vec::new(),
            body: json!({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn",
                "usage": {"input_tokens": 17_500, "output_tokens": 5_000}})
            .to_string(),
        },
        other => other,
    })
}

fn paying(scratch: &Scratch, server: &Server, line: &str) -> Ran {
    let mut command = scratch.command(&[]);
    command
        .args(shlex::split(line).unwrap())
        .arg("--json")
        .envs(server.env())
        .env("ANTHROPIC_BASE_URL", server.url());
    Ran::of(&mut command)
}

fn rows(summary: &Value) -> &[Value] {
    summary["skills"].as_array().unwrap()
}

fn is_sure(row: &Value) -> bool {
    row["firm"] == true && row["confidence"].as_f64() >= Some(0.9)
}

fn sure(summary: &Value) -> Vec<&str> {
    let sure = rows(summary).iter().filter(|row| is_sure(row));
    sure.map(|row| row["skill"].as_str().unwrap()).collect()
}

#[test]
fn the_readme_and_sixty_dollars_end_in_sure_verdicts_and_more_money_goes_on_from_there() {
    let home = Household::crowded();
    let scratch = &home.scratch;
    let server = server(&["used-1", "used-4", "used-7", "used-10", "daily:part-1"]);
    let [bill, free_move, run, save, switch] = release_day_commands();
    let follow = |line: &str, code| paying(scratch, &server, line).exits(code);
    assert!(follow(bill, 0).json()["monthly"]["calls"].as_u64() > Some(0));
    follow(free_move, 0);
    assert_eq!(server.bill().calls, 0);

    let ran = follow(run, 3)
        .says("A budget of $60.00 should cover")
        .says("a month, going by 30 days of logs")
        .says("At this rate the run will finish");
    let first = ran.json();
    let spent = first["spent"]["cost_usd"].as_f64().unwrap();
    let unfinished = rows(&first).iter().filter(|row| !is_sure(row));
    let idle_trials: u64 = unfinished.map(|row| row["trials"].as_u64().unwrap()).sum();
    let finished = sure(&first);
    println!(
        "{}\n{finished:?} for ${spent:.2}; {idle_trials} idle trials",
        ran.stderr
    );
    assert!((55.0..=60.0).contains(&spent), "{spent}");
    assert!(finished.len() >= 12, "{finished:?}");
    assert!(0.17 * (idle_trials as f64) < spent / 10.0, "{idle_trials}");

    follow(save, 0);
    let used = follow(switch, 0).json();
    let archived = &used["archive"];
    assert_eq!(used["restore"], json!([]), "the free move stands");
    let plugins = used["plugins"].as_array().unwrap();
    assert!(plugins.iter().all(|it| it["enabled"] == false), "{used:#}");
    assert!(archived.as_array().unwrap().len() >= 5, "{archived}");

    let second = follow(run, 3).json();
    let by_now = sure(&second);
    assert!(by_now.len() >= finished.len() + 12, "{by_now:?}");
    assert!(finished.iter().all(|skill| by_now.contains(skill)));
}

const RUN: &str = "run --draft --model anthropic/claude-opus-5-5";

/// The plugin `kit` has three skills, each of which outweighs the person's own two.
fn with_a_plugin() -> Household {
    let home = Household::empty();
    let [kit] = home.plugins(["kit"], 100);
    for (name, words) in [("a", 30), ("b", 20), ("c", 10)] {
        let description = format!("Use for {}", "much ".repeat(words));
        skill_in(&home.scratch, kit.join("skills"), name, description.trim());
    }
    home.own_skill("heavy", "Use for a few more things", 100);
    home.own_skill("light", "Use for things", 100);
    home
}

#[test]
fn a_plugins_skills_go_together_until_one_has_earned_it_its_place() {
    let finished = |needed| {
        let home = with_a_plugin();
        let line = format!("{RUN} --yes --max-trials 55");
        let summary = paying(&home.scratch, &server(needed), &line)
            .exits(3)
            .json();
        sure(&summary).join(" ")
    };
    assert_eq!(finished(&[]), "kit:a kit:b kit:c");
    assert_eq!(finished(&["kit:a"]), "heavy kit:a light");
}

#[test]
fn the_logs_put_a_skill_that_loads_before_one_with_a_longer_description() {
    let home = Household::empty();
    home.own_skill("heavy", "Use for a few more things", 100);
    let light = home.own_skill("light", "Use for things", 100);
    let long_body = home.scratch.read(&light) + &"Take care.\n".repeat(200);
    home.scratch.write(light, long_body);
    let first = || {
        let quote = output(&home.scratch, &format!("{RUN} --dry-run --limit 1"));
        assert_eq!(quote["finishes"], json!(column(&quote["skills"], "skill")));
        (
            quote["finishes"][0].clone(),
            quote["most_saved"]["monthly"].is_null(),
        )
    };
    assert_eq!(first(), (json!("heavy"), true));
    home.quiet_days(10);
    home.session(1).load("light").calls(20).save();
    assert_eq!(first(), (json!("light"), false));
}

#[test]
fn a_run_that_could_take_nothing_off_the_requests_says_so() {
    let home = with_a_plugin();
    let quote = |names: &str| {
        let line = format!("{RUN} --dry-run {names}");
        home.scratch.run(&Vec::from_iter(line.split(' '))).exits(0)
    };
    quote("kit:a kit:b").says("No verdict here could make your agent's requests smaller");
    quote("kit:a kit:b kit:c")
        .says("At most, removing 3 skills would save")
        .says("No log says what that comes to in a month");
}

#[test]
fn a_skill_that_a_hook_needs_or_whose_plugin_has_hooks_is_not_promised_as_a_saving() {
    let home = Household::empty();
    let scratch = &home.scratch;
    let [kit] = home.plugins(["kit"], 100);
    skill_in(scratch, kit.join("skills"), "part", "Use for parts");
    let script = home
        .own_skill("helper", "Use for help", 100)
        .with_file_name("run.sh");
    scratch.write(&script, "true");
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"command": script}]}]}});
    scratch.write(kit.join("hooks/hooks.json"), hooks.to_string());
    let quote = output(scratch, &format!("{RUN} --dry-run"));
    assert_eq!(quote["finishes"].as_array().unwrap().len(), 2);
    assert_eq!(quote["most_saved"]["skills"], 0);
}

#[test]
fn in_a_full_list_the_monthly_saving_is_net_of_the_descriptions_that_come_back() {
    let home = Household::empty();
    for n in 0..90 {
        home.own_skill(&format!("skill-{n}"), "many words ".repeat(40).trim(), 100);
    }
    home.quiet_days(30);
    let quote = output(&home.scratch, &format!("{RUN} --dry-run --limit 10"));
    let most = &quote["most_saved"];
    let tokens_a_call = most["monthly"]["tokens"].as_f64().unwrap() / 300.0;
    let chars = most["chars_per_turn"].as_f64().unwrap();
    assert!(chars < 1000.0 && tokens_a_call <= chars / 2.0, "{most}");
}

#[test]
fn what_the_free_move_took_out_is_tried_only_when_it_is_named() {
    let home = Household::empty();
    let scratch = &home.scratch;
    let [kit] = home.plugins(["kit"], 100);
    skill_in(scratch, kit.join("skills"), "part", "Use for parts");
    let cases =
        "should_trigger: [{request: Go, expect: [contains: gone]}]\nshould_not_trigger: [Stay]\n";
    for name in ["busy", "dropped", "spare"] {
        home.own_skill(name, "Use for things", 100);
        scratch.write(format!("evals/{name}.yaml"), cases);
    }
    home.quiet_days(20);
    home.session(1).load("busy").save();
    scratch.write("profiles/lean.yaml", "drop: [dropped]\n");
    output(scratch, "profile use lean --apply");
    output(scratch, "tidy --unused --apply");

    let tried = |names: &str| {
        let quote = output(scratch, format!("{RUN} --dry-run {names}").trim());
        column(&quote["skills"], "skill").join(" ")
    };
    assert_eq!(tried(""), "busy dropped");
    assert_eq!(tried("spare"), "spare");
}
