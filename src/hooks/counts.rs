//! What the procedure gate has decided in a workspace, by agent.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::config::Settings;
use crate::base::state;

const FILE: &str = "gate.json";
const REMEMBERED_RUNS: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub enum GateOutcome {
    Passed,
    Blocked,
    /// It has still not read its procedure, but was blocked once already.
    LetThrough,
    /// The transcript or the procedure could not be read.
    Unchecked,
}

#[derive(Default, Serialize, Deserialize)]
pub struct GateTally {
    pub passed: u64,
    pub blocked: u64,
    pub let_through: u64,
    pub unchecked: u64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct GateCounts {
    pub agents: BTreeMap<String, GateTally>,
    /// The latest runs that have had their one block.
    blocked_runs: VecDeque<String>,
}

impl GateCounts {
    pub fn read(settings: &Settings) -> Result<Self> {
        Ok(state::read_json(&settings.private_workspace().join(FILE))?.unwrap_or_default())
    }

    /// Counts `outcome`, and returns it, unless it would be a run's second block.
    pub(super) fn record(
        settings: &Settings,
        agent: &str,
        run: &str,
        outcome: GateOutcome,
    ) -> Result<GateOutcome> {
        let dir = state::private_dir(settings.private_workspace())?;
        let _lock = state::lock(&dir.join("gate.lock"))?;
        let mut counts = Self::read(settings)?;
        let again = outcome == GateOutcome::Blocked
            && counts.blocked_runs.iter().any(|blocked| blocked == run);
        let outcome = if again {
            GateOutcome::LetThrough
        } else {
            outcome
        };
        let tally = counts.agents.entry(agent.to_owned()).or_default();
        match outcome {
            GateOutcome::Passed => tally.passed += 1,
            GateOutcome::LetThrough => tally.let_through += 1,
            GateOutcome::Unchecked => tally.unchecked += 1,
            GateOutcome::Blocked => {
                tally.blocked += 1;
                counts.blocked_runs.push_front(run.to_owned());
                counts.blocked_runs.truncate(REMEMBERED_RUNS);
            }
        }
        state::write_json(&dir.join(FILE), &counts)?;
        Ok(outcome)
    }
}
