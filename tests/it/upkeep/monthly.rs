//! One weight for each text, and what it costs a month.

use serde_json::{Value, json};

use super::household::{Household, MODEL};
use super::plugins::{all_text, request_of};
use super::{ago, column, output};
use crate::support::server::{Api, Say, Server, Setup};
use crate::support::{Ran, shared};

/// The price of a token of input in a household's calls: 96% at $0.20 a million, and 4% at $5.
const TOKEN_USD: f64 = 0.392e-6;

fn item<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut items = report["monthly"]["items"].as_array().unwrap().iter();
    let found = items.find(|item| item["name"] == name);
    found.unwrap_or_else(|| panic!("no {name} in {}", report["monthly"]))
}

fn row<'a>(report: &'a Value, skill: &str) -> &'a Value {
    let mut rows = report["skills"].as_array().unwrap().iter();
    rows.find(|row| row["skill"] == skill).unwrap()
}

/// Its line in Claude Code's list is 400 bytes, or 100 tokens, and its body 1,000 tokens.
fn skill_of_known_size(home: &Household, name: &str) {
    let description = "d".repeat(400 - "- : \n".len() - name.len());
    let file = home.own_skill(name, &description, 100);
    let body = "b".repeat(4000);
    let text = format!("---\ndescription: {description}\n---\n{body}");
    home.scratch.write(file, text);
}

#[test]
fn a_skill_has_the_same_weight_in_every_command_and_page() {
    let home = Household::crowded();
    let scratch = &home.scratch;
    let init = output(scratch, "init");
    let lint = scratch.run(&["lint", "--json"]).json();
    assert_eq!(init["by_agent"], lint["by_agent"]);

    let tidy = output(scratch, "tidy --dry-run");
    let rows = tidy["skills"].as_array().unwrap();
    let weight = |row: &Value| row["chars_per_turn"].as_u64().unwrap();
    assert_eq!(
        init["chars_per_turn"]["skills"],
        rows.iter().map(weight).sum::<u64>()
    );
    let usage = output(scratch, "usage");
    assert_eq!(weight(row(&usage, "used-1")), weight(row(&tidy, "used-1")));
    assert_eq!(usage["monthly"], init["monthly"]);

    let server = Server::with(Setup::default(), |_| Say::text("42"));
    let cases = "should_trigger: [{request: Go, expect: [{contains: '42'}]}]\n";
    scratch.write("evals/used-1.yaml", cases);
    let mut command = scratch.command(&["run", "used-1", "--yes", "--json"]);
    let run = Ran::of(command.args(server.args(Api::Chat))).json();
    assert_eq!(weight(row(&run, "used-1")), weight(row(&tidy, "used-1")));

    // The pages: the library's, then the run's.
    let figure = weight(row(&tidy, "used-1"));
    let dir = std::fs::read_dir(scratch.work.join("results")).unwrap();
    let mut paths = dir.map(|entry| entry.unwrap().path());
    let run_dir = paths.find(|path| path.is_dir()).unwrap();
    for source in [&[][..], &[run_dir.to_str().unwrap()]] {
        let args = [&["report", "--out", "page.html"], source].concat();
        scratch.run(&args).exits(0);
        let page = scratch.read("page.html");
        let (_, after_name) = page.split_once("data-name=\"used-1\"").unwrap();
        let (_, after_key) = after_name.split_once("data-chars=\"").unwrap();
        assert!(after_key.starts_with(&format!("{figure}\"")), "{source:?}");
    }

    // Another agent's copy of a skill is counted for that agent alone.
    let file = scratch.home.join(".claude/skills/used-1/SKILL.md");
    scratch.write(
        scratch.home.join(".codex/skills/used-1/SKILL.md"),
        scratch.read(file),
    );
    let both = output(scratch, "init")["by_agent"].take();
    assert_eq!(column(&both, "agent"), ["claude-code", "codex"]);
    assert_eq!(both[0], init["by_agent"][0]);
    assert_eq!(both, scratch.run(&["lint", "--json"]).json()["by_agent"]);
    assert_eq!(weight(row(&output(scratch, "usage"), "used-1")), figure);

    // A description that finds no room in the list is not sent, and so weighs nothing.
    let crowded_out = init["listings"][0]["name_only"].as_array().unwrap();
    let name = crowded_out.last().unwrap().as_str().unwrap();
    assert_eq!(
        weight(row(&tidy, name)) as usize,
        format!("- {name}\n").len()
    );
}

#[test]
fn each_agent_is_charged_with_the_memory_docs_that_it_loads() {
    let home = Household::empty();
    let scratch = &home.scratch;
    scratch.write(scratch.home.join(".claude/CLAUDE.md"), "u");
    scratch.write("CLAUDE.md", "c".repeat(10));
    scratch.write("AGENTS.md", "a".repeat(100));
    scratch.write("GEMINI.md", "g".repeat(1000));
    let init = output(scratch, "init");
    let agents = init["by_agent"].as_array().unwrap();
    let memory: Vec<_> = agents.iter().map(|it| &it["memory"]).collect();
    assert_eq!(
        column(&init["by_agent"], "agent"),
        ["claude-code", "codex", "gemini"]
    );
    assert_eq!(memory, [11, 100, 1000]);
}

#[test]
fn the_real_agents_send_the_memory_docs_that_are_counted() {
    let setup = Setup {
        strict: false,
        ..Setup::default()
    };
    let server = Server::with(setup, |_| Say::text("Hello."));
    for own_doc in ["CLAUDE.local.md", "unread.md"] {
        let home = Household::empty();
        let scratch = &home.scratch;
        let files = [
            own_doc,
            "AGENTS.md",
            "GEMINI.md",
            ".claude/rules/deep/rule.md",
            "../AGENTS.md",
            "../home/.claude/CLAUDE.md",
            "../home/.codex/AGENTS.md",
            "../home/.codex/AGENTS.override.md",
        ];
        // Each set of files has its own sum.
        for (at, file) in files.iter().enumerate() {
            scratch.write(file, "¤".repeat(1 << at));
        }
        scratch.write(".claude/rules/go.md", "---\npaths: ['*.go']\n---\n¤");
        scratch.write(".claude/rules/note.md", "<!-- ¤ -->");
        let init = output(scratch, "init");
        for (at, agent) in ["claude", "codex"].into_iter().enumerate() {
            let Some(request) = request_of(agent, scratch, &server) else {
                return;
            };
            let sent = all_text(&request.json).matches('¤').count();
            assert_eq!(init["by_agent"][at]["memory"], sent, "{agent}, {own_doc}");
        }
    }
}

#[test]
fn a_description_is_paid_on_every_call_and_a_body_from_its_load_to_a_compaction() {
    let home = Household::empty();
    skill_of_known_size(&home, "idle");
    skill_of_known_size(&home, "loaded");
    home.quiet_days(15);
    let log = home
        .session(1)
        .calls(2)
        .load("loaded")
        .calls(4)
        .record(json!({"type": "system", "subtype": "compact_boundary"}))
        .calls(3)
        .save();
    // A fork copies the calls, and does not make them again.
    std::fs::copy(log, home.logs().join("fork.jsonl")).unwrap();

    let usage = output(&home.scratch, "usage");
    assert_eq!(usage["monthly"]["days"], 15);
    assert_eq!(usage["monthly"]["calls"], 160);
    assert_eq!(item(&usage, "idle")["tokens"], 2 * 160 * 100);
    let tokens = 2 * (160 * 100 + 4 * 1000);
    let loaded = item(&usage, "loaded");
    assert_eq!(loaded["tokens"], tokens);
    let cost = loaded["cost_usd"].as_f64().unwrap();
    assert!(
        (cost - f64::from(tokens) * TOKEN_USD).abs() < 1e-9,
        "{cost}"
    );
}

#[test]
fn what_is_cached_for_an_hour_costs_twice_the_input_price() {
    let home = Household::empty();
    skill_of_known_size(&home, "one");
    let usage = json!({"cache_creation_input_tokens": 1000,
        "cache_creation": {"ephemeral_1h_input_tokens": 500}});
    let message = json!({"id": "only", "model": MODEL, "content": [], "usage": usage});
    home.session(0)
        .record(json!({"type": "assistant", "message": message}))
        .save();
    let report = output(&home.scratch, "usage");
    let cost = item(&report, "one")["cost_usd"].as_f64().unwrap();
    // Half at $5 a million, and half at $8.
    assert!((cost - 30.0 * 100.0 * 6.5e-6).abs() < 1e-9, "{cost}");
}

/// The totals are those of ccusage 20.0.24.
#[test]
fn the_tokens_of_published_logs_are_those_that_ccusage_counts() {
    let Some(logs) = shared("data/logs/public") else {
        return;
    };
    let home = Household::empty();
    let args = ["usage", "--json", "--logs", logs.to_str().unwrap()];
    let usage = home.scratch.run(&args).exits(0).json();
    let total = |agent: &str, fields: &[&str]| -> u64 {
        let models = usage["models"].as_array().unwrap().iter();
        let own = models.filter(|model| model["agent"] == agent);
        let counts = own.flat_map(|model| fields.iter().map(|field| &model[*field]));
        counts.map(|count| count.as_u64().unwrap()).sum()
    };
    let tokens = [
        "input_tokens",
        "cache_read_tokens",
        "cache_write_tokens",
        "output_tokens",
    ];
    assert_eq!(total("claude-code", &["calls"]), 34);
    assert_eq!(total("claude-code", &tokens), 862_976);
    assert_eq!(total("codex", &tokens), 131_081);
    assert_eq!(total("gemini", &tokens), 51_750);
}

#[test]
fn a_projects_doc_is_paid_only_in_that_project_and_only_the_last_month_counts() {
    let home = Household::empty();
    let scratch = &home.scratch;
    scratch.write("CLAUDE.md", "x".repeat(400));
    scratch.write("GEMINI.md", "x".repeat(400));
    scratch.write(scratch.home.join(".claude/CLAUDE.md"), "x".repeat(400));
    home.session(0).calls(3).save();
    home.session(200).calls(50).save();
    let mut elsewhere = home.session(1);
    elsewhere.folder = scratch.tmp.clone();
    elsewhere.calls(4).save();

    let items = &output(scratch, "init")["monthly"]["items"];
    let tokens: Vec<_> = items
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["tokens"])
        .collect();
    assert_eq!(tokens, [700, 300]);
    assert_eq!(column(items, "kind"), ["memory", "memory"]);
}

#[test]
fn a_codex_call_counts_once_however_often_it_is_reported() {
    let home = Household::empty();
    let record = |kind: &str, payload: Value| {
        json!({"timestamp": ago(1), "type": kind, "payload": payload}).to_string() + "\n"
    };
    let count = |total: u64| {
        let last = json!({"input_tokens": 1000, "cached_input_tokens": 600, "output_tokens": 7});
        let info = json!({"last_token_usage": last, "total_token_usage": {"input_tokens": total}});
        record("event_msg", json!({"type": "token_count", "info": info}))
    };
    let lines = [
        record("session_meta", json!({"id": "one", "cwd": "/elsewhere"})),
        record("turn_context", json!({"model": "gpt-5.5"})),
        count(1000),
        count(1000),
        count(2000),
    ];
    home.scratch.write("rollout.jsonl", lines.concat());
    assert_eq!(
        output(&home.scratch, "usage --logs rollout.jsonl")["models"],
        json!([{"agent": "codex", "model": "gpt-5.5", "calls": 2, "input_tokens": 800,
            "cache_read_tokens": 1200, "cache_write_tokens": 0, "output_tokens": 14}])
    );
}

#[test]
fn what_cannot_be_known_of_the_bill_is_said() {
    let home = Household::empty();
    let scratch = &home.scratch;
    skill_of_known_size(&home, "one");
    assert!(output(scratch, "init")["monthly"].is_null());
    scratch.run(&["init"]).says("costs a month is unknown");

    let mut session = home.session(0);
    session.model = "house-model";
    session.calls(3).save();
    assert!(item(&output(scratch, "init"), "one")["cost_usd"].is_null());
    scratch
        .run(&["init"])
        .says("too short to know a month by")
        .says("No price is known for the 3 calls to `house-model`")
        .says("What a subscription charges you is unknown")
        .says("the logs are too short to tell");

    let price = json!({"input_cost_per_token": 1e-6, "output_cost_per_token": 1e-6});
    let prices = scratch.write("prices.json", json!({"house-model": price}).to_string());
    let config = format!("price-file: {}\n", prices.display());
    scratch.write(scratch.private.join("config.yaml"), config);
    assert!(item(&output(scratch, "init"), "one")["cost_usd"].is_number());
}

#[test]
fn init_opens_with_the_largest_items_and_a_next_step_for_each() {
    let home = Household::empty();
    home.own_skill("idle", "Use when idle.", 100);
    home.own_skill("busy", "Use when busy.", 100);
    home.quiet_days(20);
    home.session(2).load("busy").calls(3).save();
    let ran = home
        .scratch
        .run(&["init"])
        .exits(0)
        .says("busy: it is in use. Test it with `skillsift run busy --draft`.")
        .says("idle: not in use. `skillsift tidy --unused` takes it out.")
        .says("After that: skillsift tidy --unused");
    assert!(ran.stdout.starts_with("A MONTH OF"), "{}", ran.stdout);
}

#[test]
fn a_denied_skill_counts_against_the_cap_on_all_descriptions() {
    let scratch = super::plugins::two_plugins();
    scratch.write("skillsift.yaml", "lint: {caps: {skill-descriptions: 40}}\n");
    scratch.write("profiles/most.yaml", "drop: ['mixed:poor']\n");
    output(&scratch, "profile use most --apply");
    scratch.run(&["lint"]).says("43 characters in all");
}

#[test]
fn a_month_that_only_a_stray_session_spans_is_given_as_a_hint() {
    let home = Household::empty();
    skill_of_known_size(&home, "known");
    home.session(0).calls(200).save();
    home.session(200).calls(1).save();
    home.scratch
        .run(&["usage"])
        .says("Only 1 of them had calls, so take it as a hint.");
}
