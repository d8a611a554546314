//! Whether `init` and a dry run grow in step with the library, before and after it is pruned.

mod common;

use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::{Map, Value, json};

const SIZES: [usize; 2] = [90, 900];
const SKILLS_IN_A_PLUGIN: usize = 6;
const DRY_RUN: &str = "run --draft --dry-run --json --model anthropic/claude-opus-5-5";

fn main() {
    let [small, large] = SIZES.map(times);
    let steps = ["init", "dry run", "init, pruned", "dry run, pruned"];
    for (at, step) in steps.into_iter().enumerate() {
        println!(
            "{step:<16}{:>7.0} ms for {} skills,{:>7.0} ms for {}: {:.1} times",
            small[at] * 1e3,
            SIZES[0],
            large[at] * 1e3,
            SIZES[1],
            large[at] / small[at]
        );
    }
}

/// The CPU seconds of each step.
fn times(skills: usize) -> [f64; 4] {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path();
    write_library(&dir.join("home/.claude"), skills);
    let run = |runs: usize, line: &str| {
        let args: Vec<_> = line.split(' ').collect();
        let measured = common::median(runs, || common::skillsift(dir, &args));
        assert_eq!(measured.code, 0, "{line}: {}", measured.stdout);
        measured
    };
    let init = run(5, "init --json");
    let dry_run = run(5, DRY_RUN);
    run(1, "tidy --unused --apply --json");
    let init_pruned = run(5, "init --json");
    let dry_run_pruned = run(5, DRY_RUN);

    let found = |json: &str| serde_json::from_str::<Value>(json).unwrap()["found"]["skills"].take();
    assert_eq!(found(&init.stdout), skills);
    assert_eq!(found(&init_pruned.stdout), skills / 9);
    [init, dry_run, init_pruned, dry_run_pruned].map(|measured| measured.cpu_seconds)
}

/// A third of the skills are the person's own and the rest are plugins'. One in nine is used.
fn write_library(claude: &Path, skills: usize) {
    let now = jiff::Timestamp::now();
    let days_ago = |days: usize| now - jiff::SignedDuration::from_hours(24 * days as i64);
    let write = |file: &Path, text: String| {
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
        let file = std::fs::File::options().write(true).open(file).unwrap();
        let age = Duration::from_secs(100 * 86_400);
        file.set_modified(SystemTime::now() - age).unwrap();
    };
    let write_skill = |top: &Path, name: String| {
        let description = format!("Use for {name}. {}", "More words. ".repeat(20));
        let body = "Do it with care.\n".repeat(200);
        let text = format!("---\nname: {name}\ndescription: {description}\n---\n{body}");
        write(&top.join("skills").join(name).join("SKILL.md"), text);
    };
    let own = skills / 3;
    for n in 0..own {
        write_skill(claude, format!("own-{n}"));
    }
    let mut installs = Map::new();
    let mut enabled = Map::new();
    for plugin in 0..(skills - own) / SKILLS_IN_A_PLUGIN {
        let dir = claude.join(format!("plugins/cache/mk/kit-{plugin}/1"));
        for n in 0..SKILLS_IN_A_PLUGIN {
            write_skill(&dir, format!("part-{plugin}-{n}"));
        }
        let install = json!([{"scope": "user", "installPath": dir, "installedAt": days_ago(100)}]);
        installs.insert(format!("kit-{plugin}@mk"), install);
        enabled.insert(format!("kit-{plugin}@mk"), true.into());
    }
    let index = json!({"version": 2, "plugins": installs});
    write(
        &claude.join("plugins/installed_plugins.json"),
        index.to_string(),
    );
    let settings = json!({"enabledPlugins": enabled});
    write(&claude.join("settings.json"), settings.to_string());

    for n in 0..skills / 9 {
        let input = json!({"skill": format!("own-{n}")});
        let load = json!({"type": "tool_use", "id": "call", "name": "Skill", "input": input});
        let message = json!({"id": n, "model": "claude-opus-5-5", "content": [load],
            "usage": {"input_tokens": 30_000}});
        let record = json!({"type": "assistant", "sessionId": n.to_string(),
            "timestamp": days_ago(n * 3 % 30), "message": message});
        write(
            &claude.join(format!("projects/all/{n}.jsonl")),
            record.to_string(),
        );
    }
}
