//! The page of a routing run: the pairs that compete, and how often each skill loaded.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;

use super::pairs::PairView;
use crate::base::record::{Reason, RunSummary};
use crate::report::figures;
use crate::report::overview::RunOverview;
use crate::report::routing::{self, RoutingRemark};
use crate::report::row::VerdictRow;

#[derive(Template)]
#[template(path = "routing.html", whitespace = "minimize")]
struct RoutingPage<'a> {
    overview: RunOverview<'a>,
    pairs: Vec<PairView<'a>>,
    /// Those that load least come first, and those that were not tried last.
    rows: Vec<VerdictRow<'a>>,
    remarks: Vec<RoutingRemark<'a>>,
}

pub fn page(summary: &RunSummary) -> Result<String> {
    let overview = RunOverview::of(summary);
    let mut rows = overview.rows.clone();
    let rate = |row: &VerdictRow| row.of.trigger_rate.unwrap_or(f64::INFINITY);
    rows.sort_by(|a, b| rate(a).total_cmp(&rate(b)));
    super::finish(&RoutingPage {
        overview,
        pairs: PairView::of_run(summary),
        rows,
        remarks: routing::remarks(summary),
    })
}

/// Such as "pdf (3), docx (1)".
fn takers(row: &VerdictRow) -> String {
    let mut takers: Vec<_> = row.of.taken_by.iter().collect();
    takers.sort_by_key(|&(_, times)| Reverse(times));
    let names: Vec<_> = takers
        .iter()
        .map(|(skill, times)| format!("{skill} ({times})"))
        .collect();
    names.join(", ")
}

/// What limits its figures.
fn note(row: &VerdictRow) -> Option<&'static str> {
    if row.of.reason != Reason::Routed {
        Some(row.why())
    } else if row.of.name_only {
        Some("Listed by name only")
    } else {
        None
    }
}
