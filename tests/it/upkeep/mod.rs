//! Acting on verdicts and usage: `init`, `profile` and `tidy`.

mod consolidate;
mod finding;
mod holds;
pub mod household;
mod idle;
mod init;
mod latest;
mod monthly;
mod overlap;
pub mod plugins;
mod profile;
mod random_order;
pub mod release_day;
mod scope;
mod short_budget;
mod switches;
mod tidy;
mod unused;
mod whole_way;

use std::path::Path;
use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::Scratch;

const DAY: i64 = 24;

fn ago(hours: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(hours)
}

/// Writes a skill, which may be in a category, last changed `hours` ago.
fn skill(scratch: &Scratch, path: &str, hours: i64) {
    let name = Path::new(path).file_name().unwrap().to_str().unwrap();
    let text = format!("---\nname: {name}\ndescription: Use when {name}.\n---\nSteps.\n");
    let file = scratch.write(format!("skills/{path}/SKILL.md"), text);
    std::fs::File::options()
        .write(true)
        .open(file)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(3600 * hours.unsigned_abs()))
        .unwrap();
}

/// Writes `log.jsonl`, with a request at each time, which loads the skill unless its name is empty.
fn log(scratch: &Scratch, uses: &[(&str, i64)]) {
    let line = |(skill, hours): &(&str, i64)| {
        let skill = Some(skill).filter(|skill| !skill.is_empty());
        json!({"session": format!("s{hours}"), "time": ago(*hours), "text": "Do the thing", "skill": skill}).to_string()
            + "\n"
    };
    scratch.write("log.jsonl", uses.iter().map(line).collect::<String>());
}

/// Writes a finished run with these verdicts: skill, verdict, reason, firm.
fn run(scratch: &Scratch, name: &str, verdicts: &[(&str, &str, &str, bool)]) {
    let row = |(skill, verdict, reason, firm): &(&str, &str, &str, bool)| json!({"skill": skill, "verdict": verdict, "reason": reason, "firm": firm, "chars_per_turn": 16});
    let summary = json!({
        "format": 1, "run": name, "model": "compat/m", "agent": "builtin", "judge": "compat/m", "baseline": "no-skills",
        "profile": "this-skill-only", "started": ago(1), "skills": verdicts.iter().map(row).collect::<Value>(),
        "spent": {"calls": 0, "input_tokens": 0, "output_tokens": 0, "cost_usd": null}, "warnings": [],
    });
    scratch.write(format!("results/{name}/summary.json"), summary.to_string());
}

fn output(scratch: &Scratch, line: &str) -> Value {
    scratch
        .run(&line.split(' ').chain(["--json"]).collect::<Vec<_>>())
        .exits(0)
        .json()
}

/// One field of each object in a list.
fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[field].as_str().unwrap_or("-"))
        .collect()
}
