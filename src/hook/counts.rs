//! What the procedure gate has decided in a workspace, by agent.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::config::Settings;
use crate::state;

const FILE: &str = "gate.json";
const REMEMBERED_RUNS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Passed,
    Blocked,
    /// It has still not read its procedure, but was blocked once already.
    LetThrough,
    /// The transcript or the procedure could not be read.
    Unchecked,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Tally {
    pub passed: u64,
    pub blocked: u64,
    pub let_through: u64,
    pub unchecked: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Counts {
    pub agents: BTreeMap<String, Tally>,
    /// The latest runs that have had their one block.
    blocked_runs: VecDeque<String>,
}

impl Counts {
    pub fn read(settings: &Settings) -> Result<Self> {
        Ok(state::read_json(&settings.private_workspace().join(FILE))?.unwrap_or_default())
    }

    /// Counts `outcome`, and returns it, unless it would be a run's second block.
    pub(super) fn record(settings: &Settings, agent: &str, run: &str, outcome: Outcome) -> Result<Outcome> {
        let dir = state::private_dir(settings.private_workspace())?;
        let _lock = state::lock(&dir.join("gate.lock"))?;
        let mut counts = Self::read(settings)?;
        let again = outcome == Outcome::Blocked && counts.blocked_runs.iter().any(|blocked| blocked == run);
        let outcome = if again { Outcome::LetThrough } else { outcome };
        let tally = counts.agents.entry(agent.to_owned()).or_default();
        match outcome {
            Outcome::Passed => tally.passed += 1,
            Outcome::LetThrough => tally.let_through += 1,
            Outcome::Unchecked => tally.unchecked += 1,
            Outcome::Blocked => {
                tally.blocked += 1;
                counts.blocked_runs.push_front(run.to_owned());
                counts.blocked_runs.truncate(REMEMBERED_RUNS);
            }
        }
        state::write_json(&dir.join(FILE), &counts)?;
        Ok(outcome)
    }
}
