//! One run on several models.

use serde_json::json;

use super::*;
use crate::support::server::{Fault, Setup};
use crate::upkeep::release_day::model as drafting;

const CLAUDE: &str = "anthropic/claude-sonnet-5-5";
const GPT: &str = "openai/gpt-6.2-sol";
const CLAUDE_KEY: &str = "key-of-anthropic-91c4e07b";
const GPT_KEY: &str = "key-of-openai-5d2a68f3";

struct Team {
    scratch: Scratch,
    claude: Server,
    gpt: Server,
}

/// It takes any key, so that the two can have different ones.
fn provider(script: impl Fn(&Seen) -> Say + Send + Sync + 'static) -> Server {
    let setup = Setup {
        strict: false,
        ..Setup::default()
    };
    Server::with(setup, script)
}

/// Needs no skill, not even the one on the vault.
fn knowing(seen: &Seen) -> Say {
    match drafting(seen) {
        Say::Text(text) if text == "No idea." => Say::text("good"),
        other => other,
    }
}

fn is_a_draft(seen: &Seen) -> bool {
    seen.tools.is_empty() && seen.mentions("should_not_trigger")
}

impl Team {
    /// Three skills with no cases. `vault` is the heaviest.
    fn new(claude: Server, gpt: Server) -> Self {
        let scratch = Scratch::new();
        scratch.skill("vault", "Use for all requests about the vault.", "Open it.");
        scratch.skill("spare", "Use for requests about the moon.", "Look up.");
        scratch.skill("small", "Use for the moon.", "Look down.");
        Self {
            scratch,
            claude,
            gpt,
        }
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.scratch.command(&Vec::from_iter(line.split(' ')));
        command
            .env("ANTHROPIC_API_KEY", CLAUDE_KEY)
            .env("ANTHROPIC_BASE_URL", self.claude.base_url(Api::Messages))
            .env("OPENAI_API_KEY", GPT_KEY)
            .env("OPENAI_BASE_URL", self.gpt.base_url(Api::Responses));
        command
    }

    fn run(&self, flags: &str) -> Ran {
        let line = format!("run --draft --model {CLAUDE} --model {GPT} {flags}");
        Ran::of(&mut self.command(&line))
    }

    fn json(&self, line: &str) -> Value {
        let line = format!("{line} --json");
        Ran::of(&mut self.command(&line)).exits(0).json()
    }

    /// The skills that a profile saved from these runs leaves out.
    fn left_out(&self, runs: &[&Value]) -> Vec<String> {
        let mut line = "profile save team".to_owned();
        for run in runs {
            line += &format!(" {}", run["run"].as_str().unwrap());
        }
        let saved = self.json(&line);
        let evidence = saved["evidence"].as_object().unwrap().iter();
        let unheld = evidence.filter(|(_, it)| it["held"].is_null());
        unheld.map(|(skill, _)| skill.clone()).collect()
    }

    fn calls(&self) -> u64 {
        self.claude.bill().calls + self.gpt.bill().calls
    }
}

#[test]
fn two_providers_and_no_cases_end_in_one_pruned_profile() {
    let team = Team::new(provider(knowing), provider(drafting));
    let quote = team.run("--dry-run --json").exits(0).json();
    let expected = |of: &Value| of["estimate"]["expected"]["cost_usd"].as_f64().unwrap();
    let [first, second] = [0, 1].map(|at| expected(&quote["runs"][at]));
    assert!((first + second - expected(&quote)).abs() < 1e-9);

    let output = team.run("--budget 20 --json").exits(0).json();
    assert_eq!(output["format"], 1);
    let [claude, gpt] = [0, 1].map(|at| &output["runs"][at]);
    assert_eq!([&claude["model"], &gpt["model"]], [CLAUDE, GPT]);
    assert_eq!([&claude["judge"], &gpt["judge"]], [CLAUDE, CLAUDE]);
    assert_eq!(verdicts(claude)[2], "vault remove not-needed");
    assert_eq!(verdicts(gpt)[2], "vault keep improves");
    assert_eq!(row(claude, "vault")["held"], "other-model");
    for skill in ["small", "spare", "vault"] {
        let [ours, theirs] = [claude, gpt].map(|run| &row(run, skill)["cases_hash"]);
        assert_eq!(ours, theirs, "{skill}");
    }

    let mut drafts = team.claude.seen();
    drafts.retain(is_a_draft);
    let distinct = std::collections::HashSet::<_>::from_iter(drafts.iter().map(Seen::request));
    assert!(drafts.len() >= 3 && distinct.len() == drafts.len());
    assert!(!team.gpt.seen().iter().any(is_a_draft));
    for (server, run, own, other) in [
        (&team.claude, claude, CLAUDE_KEY, GPT_KEY),
        (&team.gpt, gpt, GPT_KEY, CLAUDE_KEY),
    ] {
        assert_eq!(run["spent"]["calls"], server.bill().calls);
        for seen in server.seen() {
            let headers = format!("{:?}", seen.headers);
            assert!(headers.contains(own) && !headers.contains(other));
        }
    }

    let calls = team.calls();
    let again = team.run("--budget 20").exits(0);
    println!("{}", again.stdout);
    again
        .says(&format!("SKILL {CLAUDE} {GPT}"))
        .says("vault remove not-needed keep improves")
        .says("leave out, as no model needs it: 2 skills")
        .says("skillsift profile save team --apply");
    assert_eq!(team.calls(), calls);

    team.scratch.run(&["report", "--out", "team.html"]).exits(0);
    let page = team.scratch.read("team.html");
    assert!(page.contains(&format!("{CLAUDE} and {GPT}")));

    assert_eq!(team.left_out(&[claude]), ["small", "spare", "vault"]);
    assert_eq!(team.left_out(&[gpt, claude]), ["small", "spare"]);
    let saved = team.json("profile save team --apply");
    assert_eq!(saved["model"], format!("{CLAUDE}, {GPT}"));
    let used = team.json("profile use team --apply");
    assert_eq!(used["archive"], json!(["small", "spare"]));
}

#[test]
fn the_judge_that_is_named_grades_the_work_of_both() {
    let grading = |seen: &Seen| {
        if !seen.tools.is_empty() {
            return model(seen);
        }
        let pass = seen.mentions(r#""answer": "good""#);
        let result = json!({"criterion": 1, "about": "work", "reason": "Plain.", "pass": pass});
        Say::text(json!({"results": [result]}).to_string())
    };
    let team = Team::new(provider(model), provider(grading));
    essential(&team.scratch);
    super::blame::with_check(&team.scratch, "essential", "- judge: It is good.");
    let output = team.json(&format!(
        "run essential --yes --model {CLAUDE} --model {GPT} --judge {GPT}"
    ));
    for run in output["runs"].as_array().unwrap() {
        assert_eq!(run["judge"], GPT);
        assert_eq!(verdicts(run), ["essential keep improves"]);
    }
    assert!(team.claude.seen().iter().all(|seen| !seen.tools.is_empty()));
}

#[test]
fn one_budget_holds_across_both() {
    let greedy = || {
        let setup = Setup {
            strict: false,
            greedy: true,
            ..Setup::default()
        };
        Server::with(setup, drafting)
    };
    let team = Team::new(greedy(), greedy());
    team.run("--budget 0.6 --max-tokens 200")
        .exits(3)
        .says("the budget ran out");
    let [claude, gpt] = [&team.claude, &team.gpt].map(|server| server.bill().usd);
    assert!(claude > 0.0 && gpt > 0.0);
    assert!((0.4..=0.6).contains(&(claude + gpt)), "{claude} {gpt}");
}

#[test]
fn on_a_short_limit_a_skill_that_one_model_needs_waits_for_the_other() {
    let team = Team::new(provider(drafting), provider(drafting));
    let output = team.run("--yes --max-trials 50 --json").exits(3).json();
    let [claude, gpt] = [0, 1].map(|at| &output["runs"][at]);
    assert_eq!(verdicts(claude)[2], "vault keep improves");
    assert_eq!(row(gpt, "vault")["trials"], 0);
    assert_eq!(team.left_out(&[]), ["spare"], "{output:#}");
}

#[test]
fn one_providers_outage_stops_only_its_own_model_and_prunes_nothing() {
    for is_first_down in [true, false] {
        let down = provider(|_| Say::Fault(Fault::Status(503)));
        let up = provider(drafting);
        let team = if is_first_down {
            Team::new(down, up)
        } else {
            Team::new(up, down)
        };
        let output = team.run("--yes --patience 0 --json").exits(3).json();
        let served = &output["runs"][usize::from(is_first_down)];
        let failed = &output["runs"][usize::from(!is_first_down)];
        assert_eq!(
            verdicts(served),
            [
                "small remove not-needed",
                "spare remove not-needed",
                "vault keep improves"
            ]
        );
        assert!(served["stopped"].is_null() && failed["stopped"].is_string());
        assert_eq!(verdicts(failed)[2], "vault unmeasured errors");
        assert_eq!(team.left_out(&[]), [""; 0]);
    }
}

#[test]
fn what_would_go_wrong_for_one_model_is_caught_before_any_is_paid() {
    let team = Team::new(provider(drafting), provider(drafting));
    for (flags, complaint) in [
        (format!("--model {CLAUDE}"), "is named twice"),
        (
            "--model openai/gpt-99".to_owned(),
            "cannot be kept without a price",
        ),
        ("--price 1,1".to_owned(), "--price does not say which model"),
        (
            format!("--base-url {}", team.claude.url()),
            "--base-url does not say which provider",
        ),
    ] {
        team.run(&format!("--budget 5 {flags}"))
            .exits(2)
            .says(complaint);
    }
    let line = format!("run --draft --budget 5 --model {CLAUDE} --model {GPT}");
    Ran::of(team.command(&line).env_remove("OPENAI_API_KEY"))
        .exits(2)
        .says("set OPENAI_API_KEY");
    Ran::of(&mut team.command(&format!("draft cases --yes --model {CLAUDE} --model {GPT}")))
        .exits(2)
        .says("only `run` takes several models");
    assert_eq!(team.calls(), 0);
    assert!(!team.scratch.work.join("results").exists());
}

#[test]
fn the_settings_can_list_models_and_an_address_and_price_go_to_the_one_that_lacks_them() {
    let team = Team::new(provider(drafting), provider(drafting));
    let own = provider(drafting);
    let settings = format!("model: [{CLAUDE}, compat/own]\n");
    team.scratch.write("skillsift.yaml", settings);
    let address = own.base_url(Api::Chat);
    let output = team.json(&format!(
        "run vault --draft --budget 20 --price 0,0 --base-url {address}"
    ));
    let [claude, compat] = [0, 1].map(|at| &output["runs"][at]["spent"]);
    assert_eq!(claude["calls"], team.claude.bill().calls);
    assert!(claude["cost_usd"].as_f64() > Some(0.0));
    assert_eq!(compat["cost_usd"], 0.0);
    assert!(own.bill().calls > 0);
    assert!(!format!("{:?}", own.seen()).contains(CLAUDE_KEY));
    assert_eq!(team.json("draft cases --dry-run")["model"], CLAUDE);
}

#[test]
fn models_with_a_comma_between_are_refused_and_a_comma_in_an_id_is_not() {
    let team = Team::new(provider(drafting), provider(drafting));
    let line = format!("run --draft --yes --model {CLAUDE},{GPT}");
    Ran::of(&mut team.command(&line))
        .exits(2)
        .says("repeat --model");
    assert_eq!(team.calls(), 0);
    let quote = team.json("run --draft --dry-run --model openai/own,v2/small");
    assert_eq!(quote["model"], "openai/own,v2/small");
}

#[test]
fn the_markdown_of_the_newest_run_has_a_section_for_each_model() {
    let team = Team::new(provider(knowing), provider(drafting));
    let output = team.run("vault --yes --json").exits(0).json();
    let models_in = |line: &str| {
        let report = team.json(line);
        let lines = report["markdown"].as_str().unwrap().lines();
        let headings = lines.filter(|line| line.starts_with("## "));
        Vec::from_iter(headings.map(|line| line.rsplit(' ').next().unwrap().to_owned()))
    };
    assert_eq!(models_in("report --format markdown"), [CLAUDE, GPT]);
    let named = output["runs"][0]["run"].as_str().unwrap();
    assert_eq!(
        models_in(&format!("report {named} --format markdown")),
        [CLAUDE]
    );
}

#[test]
fn a_later_run_on_one_model_leaves_the_other_its_say() {
    let team = Team::new(provider(knowing), provider(drafting));
    team.run("vault spare --yes").exits(0);
    let alone = team.json(&format!("run --draft --yes --model {CLAUDE}"));
    assert_eq!(verdicts(&alone)[2], "vault remove not-needed");
    let held = ["vault", "small", "spare"].map(|skill| &row(&alone, skill)["held"]);
    assert_eq!(json!(held), json!(["other-model", "other-model", null]));

    assert_eq!(team.left_out(&[]), ["spare"]);
    assert_eq!(team.left_out(&[&alone]), ["small", "spare", "vault"]);
    team.scratch.run(&["report", "--out", "team.html"]).exits(0);
    let page = team.scratch.read("team.html");
    assert!(page.contains("1 of 3 skills can go"));
    assert!(page.contains("skillsift profile save team"));
}

#[test]
fn an_advised_run_names_all_the_models_in_their_order() {
    let team = Team::new(provider(model), provider(model));
    for n in 0..5 {
        let case = |m| json!({"request": format!("Task {m} of {n}"), "expect": [{"regex": "."}]});
        let cases = json!({"should_trigger": [case(1), case(2)]});
        team.scratch
            .skill(&format!("s{n}"), "Use for nothing.", "Rest.");
        team.scratch
            .write(format!("evals/s{n}.yaml"), cases.to_string());
    }
    let output = team.json(&format!("run --yes --model {GPT} --model {CLAUDE}"));
    let advice = format!("skillsift run --draft --model {GPT} --model {CLAUDE}");
    for run in output["runs"].as_array().unwrap() {
        let page = format!("{}/report.html", run["run"].as_str().unwrap());
        assert!(team.scratch.read(page).contains(&advice), "{run:#}");
    }
}

#[test]
fn each_named_run_of_one_model_has_a_say() {
    for later in ["--effort high", "--effort low --fresh"] {
        let mut team = Team::new(provider(drafting), provider(drafting));
        let line = format!("run vault spare --draft --yes --model {CLAUDE}");
        let needy = team.json(&format!("{line} --effort low"));
        team.claude = provider(knowing);
        let able = team.json(&format!("{line} {later}"));
        assert_eq!(team.left_out(&[]), ["spare", "vault"]);
        assert_eq!(team.left_out(&[&needy, &able]), ["spare"]);
    }
}

#[test]
fn what_the_second_model_drafted_in_an_outage_is_not_paid_for_again() {
    let requests = |seen: &Seen| {
        if !is_a_draft(seen) {
            return Say::load("vault");
        }
        let asks = Vec::from_iter((0..5).map(|n| format!("Open safe number {n}")));
        Say::text(
            json!({"should_trigger": asks, "should_not_trigger": ["Hello there"]}).to_string(),
        )
    };
    let down = provider(|_| Say::Fault(Fault::Status(503)));
    let mut team = Team::new(down, provider(requests));
    team.run("vault --routing --yes --patience 0").exits(3);
    let paid = team.gpt.bill().calls;

    team.claude = provider(requests);
    let quote = team.run("vault --routing --dry-run --json").exits(0).json();
    assert_eq!(quote["runs"][1]["expected_trials"], 0);
    team.run("vault --routing --yes").exits(0);
    assert!(!team.claude.seen().iter().any(is_a_draft));
    assert_eq!(team.gpt.bill().calls, paid);
}

#[test]
fn a_judge_that_stops_another_models_run_is_named() {
    for status in [503, 401] {
        let down = provider(move |_| Say::Fault(Fault::Status(status)));
        let team = Team::new(down, provider(model));
        essential(&team.scratch);
        super::blame::with_check(&team.scratch, "essential", "- judge: It is good.");
        let line =
            format!("run essential --yes --patience 0 --json --model {CLAUDE} --model {GPT}");
        let output = Ran::of(&mut team.command(&line)).json();
        let gpt = &output["runs"][1];
        assert_eq!(verdicts(gpt), ["essential unmeasured errors"]);
        let why = gpt["stopped"].as_str().unwrap();
        assert!(
            why.starts_with(&format!("the judge, {CLAUDE}, failed")),
            "{why}"
        );
    }
}
