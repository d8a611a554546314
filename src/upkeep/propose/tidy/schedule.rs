//! Remembers the last review, and says whether the next one is due.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::config::Settings;
use crate::base::state;
use crate::library::LibraryWithArchive;

const FILE: &str = "tidy.json";
const HOURS_BETWEEN: i64 = 168;
const QUIET_HOURS: i64 = 2;

#[derive(Serialize, Deserialize)]
pub struct LastReview {
    pub time: Timestamp,
    pub skills: BTreeSet<String>,
}

impl LastReview {
    pub fn read(settings: &Settings) -> Result<Option<Self>> {
        state::read_json(&settings.private_workspace().join(FILE))
    }

    /// Notes that `library` has been reviewed just now.
    pub fn record(library: &LibraryWithArchive, settings: &Settings) -> Result<()> {
        let review = Self {
            time: Timestamp::now(),
            skills: library.all_skills().map(|skill| skill.id.clone()).collect(),
        };
        state::write_json(
            &state::private_dir(settings.private_workspace())?.join(FILE),
            &review,
        )
    }
}

/// Why no review is due, if none is. The agents' last activity is looked up only when it matters.
pub fn not_due(
    last: Option<&LastReview>,
    last_activity: impl FnOnce() -> Result<Option<Timestamp>>,
) -> Result<Option<String>> {
    // Either side of now, so that one wrong clock cannot put off every review.
    let within = |hours: i64, time: Timestamp| {
        (Timestamp::now().as_second() - time.as_second()).abs() < hours * 3600
    };
    if last.is_some_and(|last| within(HOURS_BETWEEN, last.time)) {
        return Ok(Some(format!(
            "the last review was under {HOURS_BETWEEN} hours ago"
        )));
    }
    let busy = last_activity()?.is_some_and(|time| within(QUIET_HOURS, time));
    Ok(busy.then(|| format!("an agent was active in the last {QUIET_HOURS} hours")))
}
