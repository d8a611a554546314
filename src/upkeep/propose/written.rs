//! What can be used of a skill that a model wrote.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::skeleton::DESCRIPTION_CHARS;
use crate::base::text;
use crate::eval::ask;
use crate::library::cases;

/// None of these runs anything.
const CHECKS: [&str; 5] = ["contains", "not_contains", "regex", "not_regex", "judge"];

#[derive(Default, Deserialize)]
pub struct WrittenSkill {
    pub description: String,
    pub steps: Vec<String>,
    /// The checks of each case, if they were asked for.
    #[serde(skip)]
    pub checks: Vec<Vec<Value>>,
}

#[derive(Deserialize)]
struct WrittenChecks {
    #[serde(default)]
    checks: Vec<Vec<Value>>,
}

impl WrittenSkill {
    /// Its description and steps. The error is a complaint to show the model.
    pub fn read(reply: &str) -> Result<Self, String> {
        let skill = Self::parse(reply)?;
        skill.require_finished_steps()?;
        Ok(skill)
    }

    pub fn require_finished_steps(&self) -> Result<(), String> {
        self.steps
            .iter()
            .try_for_each(|step| ask::require_finished(step))
    }

    fn parse(reply: &str) -> Result<Self, String> {
        let skill: Self = ask::json(reply)?;
        if !(1..=DESCRIPTION_CHARS).contains(&text::chars(skill.description.trim())) {
            return Err("write a description of under 300 characters".to_owned());
        }
        ask::require_finished(&skill.description)?;
        if skill.steps.is_empty() || skill.steps.iter().any(|step| step.trim().is_empty()) {
            return Err("write at least one step, and no empty one".to_owned());
        }
        // Claude Code runs such a command as soon as it loads the skill.
        let runs_on_load = |step: &String| step.contains("!`") || step.contains("```!");
        if skill.steps.iter().any(runs_on_load) {
            return Err("put no ! beside a backtick".to_owned());
        }
        Ok(skill)
    }

    /// As `read`, with checks for so many requests. The steps may be unfinished, since not every lesson uses them.
    pub fn read_with_checks(reply: &str, requests: usize) -> Result<Self, String> {
        let skill = Self::parse(reply)?;
        let WrittenChecks { checks } = ask::json(reply)?;
        if checks.len() < requests || checks.iter().any(Vec::is_empty) {
            return Err(
                "give `checks` as one list for each request, with at least one check in each"
                    .to_owned(),
            );
        }
        if !checks.iter().flatten().all(Value::is_object) {
            return Err("write each check as an object".to_owned());
        }
        let objects = checks.iter().flatten().filter_map(Value::as_object);
        let mut kinds = objects.flat_map(Map::keys);
        if !kinds.all(|kind| CHECKS.contains(&kind.as_str())) {
            return Err(format!("use only the checks {}", CHECKS.join(", ")));
        }
        let cases: Vec<Value> = checks
            .iter()
            .map(|checks| json!({"request": "x", "expect": checks}))
            .collect();
        let file = json!({ "should_trigger": cases }).to_string();
        cases::parse(Path::new("checks"), &file).map_err(|fault| fault.message)?;
        Ok(Self { checks, ..skill })
    }
}
