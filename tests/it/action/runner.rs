//! Runs the steps of `action.yml` as GitHub would, with a folder for its cache.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Scratch, files_under};

const ACTION: &str = include_str!("../../../action.yml");

pub struct ActionRunner<'a> {
    scratch: &'a Scratch,
    /// What `${{ }}` can name, such as `inputs.model`.
    pub context: BTreeMap<String, String>,
    pub env: BTreeMap<String, String>,
    /// Keys with their files, oldest first.
    pub cache: Vec<(String, BTreeMap<PathBuf, Vec<u8>>)>,
    jobs: usize,
}

#[derive(Debug, Default)]
pub struct FinishedJob {
    pub code: i32,
    pub log: String,
    pub summary: String,
}

fn pairs(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

impl<'a> ActionRunner<'a> {
    pub fn new(scratch: &'a Scratch) -> Self {
        Self {
            scratch,
            context: BTreeMap::new(),
            env: BTreeMap::new(),
            cache: Vec::new(),
            jobs: 0,
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.context.insert(name.to_owned(), value.to_owned());
    }

    /// One job, which like GitHub's starts with an empty temp folder.
    pub fn run(&mut self, checkout: &Path) -> FinishedJob {
        let action: Value = serde_yaml::from_str(ACTION).unwrap();
        self.jobs += 1;
        let temp = self.scratch.tmp.join(format!("job {}", self.jobs));
        let summary = self.scratch.write(temp.join("summary"), "");
        self.context.retain(|name, _| !name.starts_with("steps."));
        self.set("runner.temp", temp.to_str().unwrap());
        self.set("github.run_id", &self.jobs.to_string());
        for (name, input) in pairs(&action["inputs"]) {
            self.context
                .entry(format!("inputs.{name}"))
                .or_insert(input["default"].as_str().unwrap_or("").to_owned());
        }
        let mut job = FinishedJob::default();
        for step in action["runs"]["steps"].as_array().unwrap() {
            let condition = step["if"].as_str().unwrap_or("");
            let is_due = job.code == 0 || condition.starts_with("always()");
            if !is_due || !condition.split("&&").all(|term| self.holds(term.trim())) {
                continue;
            }
            let outputs = match step["uses"].as_str() {
                Some(action) => self.use_cache(action, &step["with"]),
                None => self.run_script(step, checkout, &temp, &mut job),
            };
            for (name, value) in outputs.lines().filter_map(|line| line.split_once('=')) {
                self.set(
                    &format!("steps.{}.outputs.{name}", step["id"].as_str().unwrap()),
                    value,
                );
            }
        }
        for (name, output) in pairs(&action["outputs"]) {
            self.set(&format!("outputs.{name}"), &self.expand(&output["value"]));
        }
        FinishedJob {
            summary: self.scratch.read(summary),
            ..job
        }
    }

    fn run_script(
        &self,
        step: &Value,
        checkout: &Path,
        temp: &Path,
        job: &mut FinishedJob,
    ) -> String {
        let script = step["run"].as_str().unwrap();
        let outputs = self.scratch.write(temp.join("outputs"), "");
        assert!(
            step["shell"] == "bash" && !script.contains("${{"),
            "a value could be read as shell in:\n{script}"
        );
        let ran = Command::new("bash")
            .args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script])
            .current_dir(checkout.join(self.expand(&step["working-directory"])))
            .env_clear()
            .envs([
                ("HOME", &*self.scratch.home),
                ("TMPDIR", &self.scratch.tmp),
                ("RUNNER_TEMP", temp),
            ])
            .envs([
                ("GITHUB_OUTPUT", &outputs),
                ("GITHUB_STEP_SUMMARY", &temp.join("summary")),
            ])
            .env("GITHUB_ACTION_PATH", env!("CARGO_MANIFEST_DIR"))
            .envs(&self.env)
            .envs(pairs(&step["env"]).map(|(name, value)| (name, self.expand(value))))
            .output()
            .unwrap();
        job.code = ran.status.code().unwrap();
        job.log += &String::from_utf8_lossy(&[ran.stdout, ran.stderr].concat());
        self.scratch.read(outputs)
    }

    fn use_cache(&mut self, action: &str, with: &Value) -> String {
        let key = self.expand(&with["key"]);
        let dir = PathBuf::from(self.expand(&with["path"]));
        if action == "actions/cache/save@v5" {
            self.cache.push((key, files_under(&dir)));
            return String::new();
        }
        assert_eq!(action, "actions/cache/restore@v5");
        let prefix = if with["restore-keys"].is_null() {
            key.clone()
        } else {
            self.expand(&with["restore-keys"])
        };
        let found = self
            .cache
            .iter()
            .rfind(|(saved, _)| saved.starts_with(&prefix));
        for (name, bytes) in found.iter().flat_map(|(_, files)| files) {
            super::write_program(self.scratch, &dir.join(name), bytes);
        }
        format!(
            "cache-primary-key={key}\ncache-hit={}",
            found.is_some_and(|(saved, _)| *saved == key)
        )
    }

    fn holds(&self, term: &str) -> bool {
        match term.split_once(" != ") {
            Some((name, text)) => {
                self.context.get(name).map_or("", String::as_str) != text.trim_matches('\'')
            }
            None if ["", "always()"].contains(&term) => true,
            None => panic!("no rule for `{term}`"),
        }
    }

    fn expand(&self, text: &Value) -> String {
        let expression = regex::Regex::new(r"\$\{\{ (\S+) \}\}").unwrap();
        let value =
            |found: &regex::Captures| self.context.get(&found[1]).cloned().unwrap_or_default();
        expression
            .replace_all(text.as_str().unwrap_or(""), value)
            .into_owned()
    }
}
