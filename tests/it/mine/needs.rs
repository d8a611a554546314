//! Scores candidates and their drafts against the labelled needs of a history, for the tests and the benchmark.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

pub const HISTORIES: [&str; 4] = ["gitcli-a", "insights", "vault", "dotfiles-ko"];
const TOP: usize = 10;

#[derive(serde::Deserialize)]
struct Need {
    kind: String,
    /// Each as its session and time.
    requests: HashSet<String>,
}

/// Each figure as hits and tries.
#[derive(Clone, Copy, Default)]
pub struct HistoryScore {
    pub precision: [usize; 2],
    pub recall: [usize; 2],
    /// Of the candidates for a need that is labelled a skill.
    pub with_steps: [usize; 2],
    /// Of the drafted skills for any need.
    pub unfair_must_not: [usize; 2],
    /// Of the candidates for any need: a skill where a skill was labelled, or else memory or a rule.
    pub right_home: [usize; 2],
}

pub fn share([hits, tries]: [usize; 2]) -> f64 {
    hits as f64 / tries as f64
}

impl HistoryScore {
    /// `run` runs skillsift in `work`, an empty workspace, and gives its JSON.
    pub fn of(data: &Path, history: &str, work: &Path, run: impl Fn(&[&str]) -> Value) -> Self {
        let read = |path: &Path| std::fs::read_to_string(path).unwrap();
        let mut gold: Value =
            serde_json::from_str(&read(&data.join(format!("{history}.gold.json")))).unwrap();
        let needs: Vec<Need> = serde_json::from_value(gold["groups"].take()).unwrap();
        let log = data.join(format!("{history}.jsonl"));
        let found = run(&["mine", "--draft", "--json", "--logs", log.to_str().unwrap()]);
        let candidates = found["candidates"].as_array().unwrap();
        let log = read(&log);
        let mut score = Self::default();
        let mut met = HashSet::new();
        let tally = |figure: &mut [usize; 2], is_hit: bool| {
            *figure = [figure[0] + usize::from(is_hit), figure[1] + 1]
        };
        for (rank, candidate) in candidates.iter().enumerate() {
            let examples = candidate["examples"].as_array().unwrap();
            let held = |need: &Need| {
                examples
                    .iter()
                    .filter(|one| need.requests.contains(&key(&one["session"], &one["time"])))
                    .count()
            };
            let best = needs
                .iter()
                .enumerate()
                .rev()
                .max_by_key(|(_, need)| held(need));
            let hit =
                best.filter(|(_, need)| 2 * held(need) > examples.len() && need.kind != "none");
            // A second candidate for one need is no hit.
            let is_first = hit.is_some_and(|(number, _)| met.insert(number));
            if rank < TOP {
                tally(&mut score.precision, is_first);
            }
            let Some((_, need)) = hit else { continue };
            tally(
                &mut score.right_home,
                (candidate["kind"] == "skill") == (need.kind == "skill"),
            );
            if need.kind == "skill" {
                tally(
                    &mut score.with_steps,
                    !candidate["steps"].as_array().unwrap().is_empty(),
                );
            }
            let name = candidate["name"].as_str().unwrap();
            let mut proposals = found["proposals"].as_array().unwrap().iter();
            if let Some(proposal) =
                proposals.find(|proposal| proposal["title"] == format!("New skill {name}"))
            {
                run(&["approve", "--json", proposal["id"].as_str().unwrap()]);
                let cases: Value =
                    serde_yaml::from_str(&read(&work.join(format!("evals/{name}.yaml")))).unwrap();
                let must_not = cases["should_not_trigger"][0].as_str();
                tally(
                    &mut score.unfair_must_not,
                    must_not.is_some_and(|text| is_of_need(text, need, &log)),
                );
            }
        }
        score.recall = [
            met.len(),
            needs.iter().filter(|need| need.kind != "none").count(),
        ];
        score
    }

    pub fn pooled<'a>(scores: impl IntoIterator<Item = &'a Self> + Clone) -> Self {
        let sum = |figure: fn(&Self) -> [usize; 2]| {
            [0, 1].map(|at| {
                scores
                    .clone()
                    .into_iter()
                    .map(|score| figure(score)[at])
                    .sum()
            })
        };
        Self {
            precision: sum(|score| score.precision),
            recall: sum(|score| score.recall),
            with_steps: sum(|score| score.with_steps),
            unfair_must_not: sum(|score| score.unfair_must_not),
            right_home: sum(|score| score.right_home),
        }
    }
}

impl std::fmt::Display for HistoryScore {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [precision, recall, steps, unfair, home] = [
            self.precision,
            self.recall,
            self.with_steps,
            self.unfair_must_not,
            self.right_home,
        ]
        .map(|figure| format!("{}/{} = {:.2}", figure[0], figure[1], share(figure)));
        write!(
            f,
            "precision at {TOP} {precision}; recall {recall}; with steps {steps}; unfair must-not {unfair}; right home {home}"
        )
    }
}

fn key(session: &Value, time: &Value) -> String {
    format!(
        "{} {}",
        session.as_str().unwrap_or_default(),
        time.as_str().unwrap_or_default()
    )
}

/// Whether one of the need's records holds the start of `text`, which may be masked or cut further on.
fn is_of_need(text: &str, need: &Need, log: &str) -> bool {
    let start = Value::from(text.chars().take(40).collect::<String>()).to_string();
    let records = log
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut typed = records.filter(|record| {
        record["type"] != "assistant"
            && need
                .requests
                .contains(&key(&record["sessionId"], &record["timestamp"]))
    });
    typed.any(|record| record.to_string().contains(&start[1..start.len() - 1]))
}
