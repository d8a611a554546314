//! Asks the decision that a profile goes by whether idle skills may go.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::review::TidyInputs;
use crate::base::record::Hold;
use crate::eval::decision::{FactFinder, HoldPolicy, Standing, decide};
use crate::eval::results::VerdictIndex;

/// Those of the `idle` skills that stay all the same, each with the reason.
pub fn holds_on(
    idle: &HashSet<&str>,
    inputs: &TidyInputs,
    verdicts: &VerdictIndex,
) -> Result<HashMap<String, Hold>> {
    let mut holds = HashMap::new();
    if idle.is_empty() {
        return Ok(holds);
    }
    let library = inputs.library;
    let mut judged = Vec::new();
    for skill in &library.skills {
        if let Some(latest) = verdicts.get(&skill.id) {
            judged.push(verdicts.standing(latest));
        }
    }
    let pinned = inputs.pins.ids(&library.skills)?;
    // A plugin whose parts are in use is not idle, and one with hooks has been spared already.
    let finder = FactFinder::new(library, inputs.cases, pinned, Vec::new());
    let mut standings = finder.whole_library(judged);
    for standing in &mut standings {
        standing.facts.is_idle = Some(idle.contains(standing.row.skill.as_str()));
    }
    decide(&mut standings, &library.plugins, HoldPolicy::default());
    for Standing { row, .. } in standings {
        if let Some(hold) = row.held
            && idle.contains(row.skill.as_str())
        {
            holds.insert(row.skill, hold);
        }
    }
    Ok(holds)
}
