//! Writes run folders with made-up trials, for pages to show.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

const TRIES: usize = 5;

pub struct Skill<'a> {
    pub name: &'a str,
    /// The verdict and its reason, such as "keep improves".
    pub verdict: &'a str,
    /// Of five tries of each case, how many pass without the skill and with it.
    pub passes: [usize; 2],
    pub chars: usize,
    /// Stands wherever a person or a model could have put text.
    pub text: &'a str,
}

/// Each skill gets 25 trials: two cases on two sides and a must-not case, five times.
pub fn write(results: &Path, day: u8, model: &str, skills: &[Skill]) -> PathBuf {
    let dir = results.join(format!("2026-12-{day:02}"));
    let summary = json!({
        "format": 1, "run": dir, "model": model, "agent": "builtin", "judge": model,
        "baseline": "no-skills", "profile": "this-skill-only", "started": format!("2026-12-{day:02}T10:00:00Z"),
        "skills": skills.iter().map(Skill::row).collect::<Vec<_>>(), "stopped": null, "warnings": [],
        "spent": {"calls": 1234, "input_tokens": 900_000, "output_tokens": 70_000, "cost_usd": 4.5},
    });
    let trials: String = skills
        .iter()
        .flat_map(Skill::trials)
        .map(|trial| format!("{trial}\n"))
        .collect();
    std::fs::create_dir_all(&dir).unwrap();
    std::fs::write(dir.join("summary.json"), summary.to_string()).unwrap();
    std::fs::write(dir.join("trials.jsonl"), trials).unwrap();
    dir
}

impl Skill<'_> {
    fn misfires(&self) -> usize {
        if self.verdict.ends_with("misfires") {
            3
        } else {
            0
        }
    }

    fn row(&self) -> Value {
        let (verdict, reason) = self.verdict.split_once(' ').unwrap();
        if verdict == "unmeasured" {
            return json!({"skill": self.name, "verdict": verdict, "reason": reason, "detail": self.text,
                "chars_per_turn": self.chars});
        }
        let [without, with] = self.passes.map(|passes| passes as f64 / TRIES as f64);
        let lift = with - without;
        let firm = reason != "no-gain";
        json!({
            "skill": self.name, "verdict": verdict, "reason": reason, "firm": firm, "doubts": ["cap"],
            "baseline_score": without, "profile_score": with,
            "lift": lift, "lift_low": (lift - 0.25).max(-1.0), "lift_high": (lift + 0.25).min(1.0),
            "trigger_rate": 1.0, "triggers": 10, "trigger_trials": 10, "misfires": self.misfires(),
            "misfire_trials": TRIES, "chars_per_turn": self.chars, "rounds": TRIES, "trials": 25,
        })
    }

    fn trials(&self) -> Vec<Value> {
        let mut trials = Vec::new();
        if self.verdict.starts_with("unmeasured") {
            return trials;
        }
        for number in 0..TRIES {
            let trial = |kind, case: usize, side: &str, loaded: bool, checks: Value| {
                let answer = json!({
                    "text": if kind == "should_trigger" || !loaded { format!("{side} answer: {}", self.text) } else { String::new() },
                    "loaded": Vec::from_iter(loaded.then_some(self.name)),
                    "files": if case == 1 { json!({"notes.md": {"text": self.text}}) } else { json!({}) },
                });
                json!({"format": 1, "skill": self.name, "kind": kind, "case": case, "side": side, "try": number,
                    "request": format!("Request {case} for {}", self.name), "reused": false,
                    "outcome": {"status": "finished", "answer": answer, "checks": checks}})
            };
            for case in 0..2 {
                for (side, passes) in ["baseline", "profile"].into_iter().zip(self.passes) {
                    let checks = json!([
                        {"check": "contains: OPS-", "passed": number < passes},
                        {"check": "judge: It is polite.", "passed": number < passes,
                            "reason": format!("The judge read: {}", self.text.lines().next().unwrap())},
                    ]);
                    trials.push(trial(
                        "should_trigger",
                        case,
                        side,
                        side == "profile",
                        checks,
                    ));
                }
            }
            trials.push(trial(
                "should_not_trigger",
                0,
                "profile",
                number < self.misfires(),
                json!([]),
            ));
        }
        trials
    }
}
