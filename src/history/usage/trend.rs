//! Whether a person repeats themselves less from month to month.

use std::collections::HashSet;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;

use crate::base::config::Settings;
use crate::base::similar::{self, Corpus};
use crate::history::logs::{History, LoggedRequest, RequestSender, command_name};

/// How often, and in how many sessions, a request must come to count as repeated.
#[derive(Clone, Copy)]
pub struct RepeatThreshold {
    pub count: usize,
    pub sessions: usize,
}

impl RepeatThreshold {
    pub const USUAL: Self = Self {
        count: 3,
        sessions: 2,
    };

    /// From these flags, or else the settings.
    pub fn load(
        settings: &Settings,
        count: Option<usize>,
        sessions: Option<usize>,
    ) -> Result<Self> {
        let count = settings.values.min_count.get(count)?;
        let sessions = settings.values.min_sessions.get(sessions)?;
        Ok(Self {
            count: count.unwrap_or(Self::USUAL.count),
            sessions: sessions.unwrap_or(Self::USUAL.sessions),
        })
    }

    pub fn met_by(self, requests: &[&LoggedRequest]) -> bool {
        requests.len() >= self.count && sessions_of(requests) >= self.sessions
    }
}

pub fn sessions_of(requests: &[&LoggedRequest]) -> usize {
    requests
        .iter()
        .map(|request| &request.session)
        .collect::<HashSet<_>>()
        .len()
}

/// Whether it asks for something in the person's own words: no chatter, and no slash command.
pub fn is_spelt_out(request: &LoggedRequest) -> bool {
    command_name(&request.text).is_none()
        && !similar::is_chatter(&similar::normalize(&request.text))
}

#[derive(Serialize)]
pub struct Month {
    pub month: String,
    /// The requests looked at, chatter aside.
    pub requests: usize,
    /// Those that were repeated within the month, with no skill loaded.
    pub repeated: usize,
    pub repeat_rate: f64,
}

/// Oldest first. Each month is grouped alone, so that a later one has no more to match against.
pub fn months(history: &History) -> Vec<Month> {
    history
        .requests
        .par_chunk_by(|a, b| a.month() == b.month())
        .filter_map(month_of)
        .collect()
}

/// `None` if the month had only chatter.
fn month_of(all: &[LoggedRequest]) -> Option<Month> {
    let asked: Vec<&LoggedRequest> = all
        .iter()
        .filter(|request| request.sender != RequestSender::Script && is_spelt_out(request))
        .collect();
    let commands = all
        .iter()
        .filter(|request| command_name(&request.text).is_some());
    let requests = asked.len() + commands.count();
    if requests == 0 {
        return None;
    }
    let mut repeated = 0;
    for group in Corpus::new(asked.iter().map(|request| &request.text)).groups() {
        let members = group.into_iter().map(|at| asked[at]);
        let uncovered: Vec<_> = members.filter(|it| it.skills.is_empty()).collect();
        if RepeatThreshold::USUAL.met_by(&uncovered) {
            repeated += uncovered.len();
        }
    }
    Some(Month {
        month: all[0].month(),
        requests,
        repeated,
        repeat_rate: repeated as f64 / requests as f64,
    })
}
