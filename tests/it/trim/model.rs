//! A scripted model for `trim`. A rule is a line with a word such as `RULE-known`, and an answer repeats the words of
//! the rules that it keeps.

use serde_json::{Value, json};

use crate::support::server::{Say, Seen};

const TASKS: [&str; 12] = [
    "Write a parser for dates",
    "Speed up our nightly export",
    "Explain why this import fails",
    "Add paging to the orders list",
    "Port that shell script to Python",
    "Find the race in my queue",
    "Design a schema for invoices",
    "Retry uploads when they time out",
    "Split one huge module into three",
    "Draft release steps for Friday",
    "Measure memory during startup",
    "Rename every legacy setting",
];

pub fn is_outline(seen: &Seen) -> bool {
    seen.system.starts_with("You outline")
}

pub fn is_judge(seen: &Seen) -> bool {
    seen.system.starts_with("You grade")
}

pub fn is_draft(seen: &Seen) -> bool {
    seen.system.starts_with("You write test cases")
}

/// A model that keeps the rules which it `knows`, and those that it is given, but never `RULE-ignored`.
pub fn reply(seen: &Seen, knows: &[&str]) -> Say {
    if is_outline(seen) {
        Say::text(format!(
            "Here it is:\n```json\n{}\n```\nDone.",
            outline(seen)
        ))
    } else if is_judge(seen) {
        Say::text(marks(seen).to_string())
    } else if is_draft(seen) {
        let new = TASKS.iter().filter(|task| !seen.mentions(task));
        let cases = new.map(|task| json!({"request": task, "expect": [{"contains": "OPS-"}]}));
        Say::text(json!({"should_trigger": Vec::from_iter(cases)}).to_string())
    } else {
        Say::text(answer(seen, knows))
    }
}

pub fn answer(seen: &Seen, knows: &[&str]) -> String {
    let mut kept = knows.to_vec();
    for word in ["RULE-known", "RULE-needed", "RULE-twice", "OPS-"] {
        if seen.mentions(word) {
            kept.push(word);
        }
    }
    format!("Done. {}", kept.join(" "))
}

fn rule_in(text: &str) -> Option<&str> {
    let from_rule = &text[text.find("RULE-")?..];
    from_rule.split(')').next()
}

fn outline(seen: &Seen) -> Value {
    let mut passages = Vec::new();
    for line in seen.request().lines() {
        let Some((Ok(at), text)) = line
            .split_once(": ")
            .map(|(n, it)| (n.parse::<usize>(), it))
        else {
            continue;
        };
        let passage = |label, criteria: &[&str]| json!({"from": at, "to": at, "label": label, "criteria": criteria});
        if let Some(rule) = rule_in(text) {
            passages.push(passage("general", &[rule]));
        } else if text.contains("Welcome") {
            passages.push(passage("filler", &[]));
        } else if text.contains("OPS-") {
            passages.push(passage("own", &[]));
        }
    }
    json!({"passages": passages})
}

/// No task gives `RULE-rare` a chance.
fn marks(seen: &Seen) -> Value {
    let (work, criteria) = seen.request().split_once("The criteria:").unwrap();
    let mut results = Vec::new();
    for (rule, number) in criteria.lines().filter_map(rule_in).zip(1..) {
        let pass = (rule != "RULE-rare").then(|| work.contains(rule));
        results.push(json!({"criterion": number, "reason": "So it <b>is</b>.", "pass": pass}));
    }
    json!({"results": results})
}
