//! Scores candidates against labelled requests, for the tests and the benchmark.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::Value;

#[derive(Clone, serde::Deserialize)]
pub struct Labelled {
    pub text: String,
    /// `None` for a one-off.
    pub group: Option<String>,
}

pub fn read(path: &Path) -> Vec<Labelled> {
    std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// A candidate is right if 70% of it is one group that no other has claimed. Request N is in session `sN`.
pub fn f1(labelled: &[Labelled], candidates: &[Value]) -> f64 {
    let mut found = HashSet::new();
    for examples in candidates
        .iter()
        .map(|candidate| candidate["examples"].as_array().unwrap())
    {
        let row = |example: &Value| {
            &labelled[example["session"].as_str().unwrap()[1..]
                .parse::<usize>()
                .unwrap()]
        };
        let counts = sizes(examples.iter().map(row));
        found.extend(
            counts
                .into_iter()
                .filter(|(_, count)| 10 * count >= 7 * examples.len())
                .map(|(group, _)| group),
        );
    }
    let groups = sizes(labelled)
        .into_values()
        .filter(|&size| size >= 3)
        .count();
    2.0 * found.len() as f64 / (candidates.len() + groups) as f64
}

fn sizes<'a>(rows: impl IntoIterator<Item = &'a Labelled>) -> HashMap<&'a str, usize> {
    let mut sizes = HashMap::new();
    for group in rows.into_iter().filter_map(|row| row.group.as_deref()) {
        *sizes.entry(group).or_default() += 1;
    }
    sizes
}
