//! The estimate against the bill, and where a short budget goes.

use serde_json::json;

use super::*;

/// Tokens in all, tokens out and calls of a trial without and with the skill, as others have published them: see
/// docs/benchmarks.md. The first row was published in dollars alone, and is spelt in tokens that cost the same.
const PUBLISHED: [[(u64, u64, u64); 2]; 5] = [
    [(150_000, 5000, 9), (240_000, 6500, 11)],
    [(118_000, 1100, 4), (105_000, 1400, 5)],
    [(437_000, 5800, 14), (465_000, 6500, 13)],
    [(17_000, 1500, 6), (27_000, 2500, 10)],
    [(3_000_000, 30_000, 53), (3_300_000, 36_000, 57)],
];
/// What the cases of each say of their size. Two sources work on files, and the last needs more turns than the default.
const CASE_KEYS: [&str; 5] = [
    "",
    "",
    "    files: {a.txt: a}\n",
    "",
    "    files: {a.txt: a}\n    max_turns: 60\n",
];
const OPUS_PRICE: &str = "5,25,0.5,6.25";

fn dollars(figure: &Value) -> f64 {
    figure["cost_usd"]
        .as_f64()
        .unwrap_or_else(|| panic!("{figure} has no cost"))
}

/// Acts as `model` does, but passes `chancy` requests by luck, and bills each trial's last call for a whole trial of
/// this size. A conversation that grows evenly reads all but a share of 2 / (calls + 1) from the prompt cache.
fn billing(sizes: [(u64, u64, u64); 2]) -> Server {
    Server::start(move |seen| {
        let Say::Text(mut text) = model(seen) else {
            return model(seen);
        };
        let chance = if seen.called("Skill") && seen.mentions("HELPS") {
            0.8
        } else {
            0.5
        };
        if seen.request().contains("chancy") && fastrand::Rng::with_seed(seen.number).f64() < chance
        {
            text = "good".to_owned();
        }
        let (tokens, output, calls) = sizes[usize::from(seen.mentions("about "))];
        let input = tokens - output;
        let usage = json!({"prompt_tokens": input, "completion_tokens": output,
            "prompt_tokens_details": {"cached_tokens": input * (calls - 1) / (calls + 1)}});
        let reply = json!({"choices": [{"finish_reason": "stop", "message": {"content": text}}], "usage": usage});
        Say::Raw {
            status: 200,
            headers: Vec::new(),
            body: reply.to_string(),
        }
    })
}

fn priced(scratch: &Scratch, server: &Server, args: &[&str]) -> Ran {
    let model = [
        "run",
        "--json",
        "--model",
        "compat/m",
        "--price",
        OPUS_PRICE,
        "--base-url",
        &server.base_url(Api::Chat),
    ];
    scratch.run(&[&model[..], args].concat())
}

#[test]
fn the_range_holds_most_bills_at_published_sizes_and_one_run_corrects_it() {
    let mut within = 0;
    let mut corrected = 0;
    for (sizes, keys) in PUBLISHED.into_iter().zip(CASE_KEYS) {
        for names in [
            &["essential", "modest", "useless"][..],
            &["essential", "outgrown", "modest", "useless"],
        ] {
            let scratch = library();
            let server = billing(sizes);
            skill(
                &scratch,
                "modest",
                "chancy-plans",
                "It HELPS a little.",
                "chancy-plans",
            );
            skill(
                &scratch,
                "useless",
                "chancy-maps",
                "Think first.",
                "chancy-maps",
            );
            for file in names.iter().map(|name| format!("evals/{name}.yaml")) {
                scratch.write(
                    &file,
                    scratch
                        .read(&file)
                        .replace("    expect:", &format!("{keys}    expect:")),
                );
            }
            let go = |flag| {
                priced(
                    &scratch,
                    &server,
                    &[names, &["--fresh", "-j1", flag]].concat(),
                )
                .exits(0)
                .json()
            };
            let first = go("--dry-run")["estimate"].clone();
            let bill = dollars(&go("--yes")["spent"]);
            let [low, high] = [&first["low"], &first["high"]].map(dollars);
            assert!(high <= 10.0 * low, "{first:#}");
            within += usize::from((low..=high).contains(&bill));
            let miss = dollars(&go("--dry-run")["estimate"]["expected"]) / bill;
            println!(
                "{sizes:?} {names:?}: ${bill:.2} against ${low:.2} to ${high:.2}; then off by {miss:.2}"
            );
            corrected += usize::from((1.0 / 1.5..=1.5).contains(&miss));
        }
    }
    assert!(
        within >= 8 && corrected == 10,
        "{within} and {corrected} of 10"
    );
}

/// How many skills each model-played `run --draft` had, and its bill at Opus 5.5's prices: see docs/benchmarks.md.
const PLAYED: [(usize, f64); 3] = [(5, 2.08), (4, 3.03), (4, 1.59)];

#[test]
fn the_range_holds_the_bills_of_played_runs_on_drafted_cases() {
    for (skills, bill) in PLAYED {
        for body_bytes in [2_000, 12_000] {
            let scratch = Scratch::new();
            for n in 0..skills {
                let body = "Be brief. ".repeat(body_bytes / 10);
                scratch.skill(&format!("s{n}"), "Use for things.", &body);
            }
            let line = "run --draft --dry-run --json --model anthropic/claude-opus-5-5";
            let quote = scratch
                .run(&Vec::from_iter(line.split(' ')))
                .exits(0)
                .json();
            let [low, expected, high] =
                ["low", "expected", "high"].map(|row| dollars(&quote["estimate"][row]));
            println!("${bill} against ${expected:.2} (${low:.2} to ${high:.2})");
            assert!((low..=high).contains(&bill));
        }
    }
}

#[test]
fn a_case_is_sized_by_its_kind_and_tiny_trials_vouch_for_no_other_kind() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    let large_file = format!("    files: {{a.txt: {}}}\n", "a".repeat(20_000));
    for (name, keys) in [
        ("drafted", "    drafted: true\n"),
        ("inline", ""),
        ("other-inline", ""),
        ("large", &large_file),
    ] {
        skill(&scratch, name, "tickets", "SAY good", "tickets");
        let file = format!("evals/{name}.yaml");
        let cases = scratch.read(&file);
        scratch.write(
            file,
            cases.replace("    expect:", &format!("{keys}    expect:")),
        );
    }
    let quotes = || {
        let quote = priced(
            &scratch,
            &server,
            &["--dry-run", "--rounds", "1", "--fresh"],
        )
        .json();
        ["drafted", "inline", "other-inline", "large"]
            .map(|name| dollars(&row(&quote, name)["estimate"]["expected"]))
    };
    let [drafted, inline, other_inline, large] = quotes();
    assert!(2.0 * drafted < inline && 1.5 * inline < large);

    priced(&scratch, &server, &["inline", "--yes"]).exits(0);
    let after = quotes();
    assert!(after[1] < inline / 10.0, "{after:?}");
    assert!(
        (other_inline / 4.0..other_inline).contains(&after[2]),
        "{after:?}"
    );
    assert_eq!([after[0], after[3]], [drafted, large]);
}

#[test]
fn an_estimate_gives_trials_and_time_and_nothing_for_what_is_cached() {
    let scratch = library();
    let server = Server::start(model);
    let estimate = |args: &[&str]| {
        run(&scratch, &server, &[args, &["--dry-run"]].concat())
            .exits(0)
            .json()["estimate"]
            .clone()
    };
    let usual = estimate(&["essential"]);
    let fixed = estimate(&["essential", "--rounds", "3"]);
    for field in ["trials", "seconds", "calls", "cost_usd"] {
        let [low, expected, high] =
            ["low", "expected", "high"].map(|figure| usual[figure][field].as_f64().unwrap());
        assert!(
            0.0 < low && low < expected && expected < high,
            "{field}: {usual:#}"
        );
    }
    assert_eq!(
        [&fixed["low"]["trials"], &fixed["high"]["trials"]],
        [17, 17]
    );
    let alone = estimate(&["essential", "--jobs", "1"]);
    assert!(alone["expected"]["seconds"].as_u64() > usual["expected"]["seconds"].as_u64());
    run(&scratch, &server, &[]).exits(0);
    assert_eq!(estimate(&[])["high"]["calls"], 0);
}

/// Five essential skills, of which `s4` has the longest description.
fn weighted() -> Scratch {
    let scratch = Scratch::new();
    for n in 0..5 {
        skill(
            &scratch,
            &format!("s{n}"),
            &format!("topic{n}{}", " and so on".repeat(n)),
            "SAY good",
            &format!("topic{n}"),
        );
    }
    scratch
}

#[test]
fn a_short_budget_goes_to_the_heaviest_skills_and_to_trials_that_finish() {
    let scratch = weighted();
    let server = billing(PUBLISHED[0]);
    let summary = priced(&scratch, &server, &["--budget", "8"])
        .exits(3)
        .says("the budget ran out")
        .json();
    let trials = stored_trials(&scratch, &summary);
    let finished: f64 = trials
        .iter()
        .map(|trial| dollars(&trial["outcome"]["answer"]["spent"]))
        .sum();
    assert!(
        (6.0..=8.0).contains(&finished) && (dollars(&summary["spent"]) - finished).abs() < 0.01,
        "{summary:#}"
    );
    assert_eq!(
        (
            &row(&summary, "s4")["verdict"],
            &row(&summary, "s0")["trials"]
        ),
        (&"keep".into(), &0.into())
    );
}

#[test]
fn a_first_look_takes_the_heaviest_or_the_unused() {
    let scratch = weighted();
    let server = Server::start(model);
    let tried = |args: &[&str]| {
        verdicts(&run(&scratch, &server, args).exits(0).json())
            .join(", ")
            .replace(" keep improves", "")
    };
    assert_eq!(tried(&["--limit", "2"]), "s3, s4");

    run(&scratch, &server, &["--unused"]).exits(2).says("log");
    let head =
        json!({"sessionId": "a", "timestamp": "2026-01-01T00:00:00Z", "uuid": "u", "type": "user"});
    let record = |kind: &str, content: Value| {
        let mut record = head.clone();
        (record["type"], record["uuid"]) = (kind.into(), kind.into());
        record["message"] = json!({"role": kind, "content": content});
        format!("{record}\n")
    };
    let load = json!([{"type": "tool_use", "id": "t", "name": "Skill", "input": {"skill": "s4"}}]);
    scratch.write(
        "logs/a.jsonl",
        record("user", "Do topic4.".into()) + &record("assistant", load),
    );
    assert_eq!(
        tried(&["--unused", "--logs", "logs", "--limit", "2"]),
        "s2, s3"
    );
}

/// Each trial with the skill makes `calls` calls, and each of those costs 50 cents.
fn plodding(calls: usize) -> Server {
    Server::start(move |seen| {
        if !seen.called("Skill") {
            return model(seen);
        }
        let call = json!({"id": format!("c{}", seen.number), "type": "function",
            "function": {"name": "Glob", "arguments": r#"{"pattern": "*"}"#},
            "extra_content": {"google": {"thought_signature": seen.signature()}}});
        let message = if seen.calls.len() < calls {
            json!({"tool_calls": [call]})
        } else {
            json!({"content": "good"})
        };
        let usage = json!({"prompt_tokens": 10, "completion_tokens": 20_000});
        let reply =
            json!({"choices": [{"finish_reason": "stop", "message": message}], "usage": usage});
        Say::Raw {
            status: 200,
            headers: Vec::new(),
            body: reply.to_string(),
        }
    })
}

#[test]
fn long_trials_on_a_short_budget_finish_and_one_that_cannot_is_not_paid_for_twice() {
    let spent = |scratch: &Scratch, server: &Server| {
        let summary = priced(scratch, server, &["--budget", "4", "--max-tokens", "20000"])
            .exits(3)
            .json();
        (
            dollars(&summary["spent"]),
            row(&summary, "essential")["triggers"].clone(),
        )
    };
    for (calls, finished) in [(5, 1), (12, 0)] {
        let scratch = Scratch::new();
        let server = plodding(calls);
        essential(&scratch);
        assert_eq!(spent(&scratch, &server).1, finished);
        assert_eq!(spent(&scratch, &server).0 > 0.1, finished > 0);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_person_who_said_yes_is_asked_again_when_the_bill_passes_high_even_in_mid_trial() {
    use std::io::Write;
    use std::os::fd::{FromRawFd, OwnedFd};

    let scratch = Scratch::new();
    let server = plodding(38);
    essential(&scratch);
    let mut keyboard = 0;
    let mut screen = 0;
    // SAFETY: `openpty` fills in two new descriptors, which are then owned here.
    let (keyboard, screen) = unsafe {
        assert_eq!(
            libc::openpty(
                &mut keyboard,
                &mut screen,
                std::ptr::null_mut(),
                std::ptr::null(),
                std::ptr::null()
            ),
            0
        );
        (
            std::fs::File::from_raw_fd(keyboard),
            OwnedFd::from_raw_fd(screen),
        )
    };
    (&keyboard).write_all(b"y\nn\n").unwrap();
    let mut shown = keyboard.try_clone().unwrap();
    std::thread::spawn(move || std::io::copy(&mut shown, &mut std::io::sink()));
    let high = dollars(&priced(&scratch, &server, &["--dry-run"]).json()["estimate"]["high"]);
    let args = [
        "run",
        "--json",
        "--model",
        "compat/m",
        "--price",
        OPUS_PRICE,
        "--base-url",
        &server.base_url(Api::Chat),
    ];
    let summary = Ran::of(
        scratch
            .command(&args)
            .stdin(screen.try_clone().unwrap())
            .stderr(screen),
    )
    .exits(3)
    .json();
    assert_eq!(summary["stopped"], "the bill passed the estimate");
    assert!(
        (high..high + 4.0).contains(&dollars(&summary["spent"])),
        "{high} {}",
        summary["spent"]
    );
}

#[test]
fn expired_entries_leave_a_cache_file_that_is_still_written_to() {
    let scratch = Scratch::new();
    let server = Server::start(model);
    essential(&scratch);
    run(&scratch, &server, &["--rounds", "1"]).exits(0);
    let cache = scratch.private.join("cache");
    let expired = r#""time":"19"#;
    let files = || {
        crate::support::files_under(&cache)
            .into_iter()
            .map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap()))
    };
    for (name, text) in files() {
        scratch.write(
            cache.join(name),
            text.replace(r#""time":"20"#, expired) + &text,
        );
    }
    assert_eq!(
        run(&scratch, &server, &["--rounds", "1"]).exits(0).json()["spent"]["calls"],
        0
    );
    assert!(files().count() > 0 && files().all(|(_, text)| !text.contains(expired)));
}

#[cfg(unix)]
#[test]
fn a_subscriber_is_told_of_their_cli_and_of_trials_and_time_without_dollars() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = library();
    let claude = scratch.write("bin/claude", "#!/bin/sh\necho '2.1.358 (Claude Code)'\n");
    std::fs::set_permissions(&claude, std::fs::Permissions::from_mode(0o755)).unwrap();
    let command = |args: &[&str]| {
        let mut command = scratch.command(&["run", "--model", "anthropic/claude-opus-5-5"]);
        command.args(args).env(
            "PATH",
            format!("{}:/bin:/usr/bin", claude.parent().unwrap().display()),
        );
        command
    };
    Ran::of(&mut command(&["--yes"]))
        .exits(2)
        .says("needs a key")
        .says("add --agent claude-code");
    let mut subscribed = command(&["--dry-run", "--agent", "claude-code"]);
    let ran = Ran::of(subscribed.env("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token-5c1e9b27d4a8"))
        .exits(0)
        .says("TRIALS TIME");
    assert!(!ran.stdout.contains('$'), "{}", ran.stdout);
}
