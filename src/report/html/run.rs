//! The page of one run. It holds no usage data, so it can be shared.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;

use super::cases::{self, Case};
use super::scatter::Scatter;
use crate::report::figures;
use crate::report::overview::{Overview, Since};
use crate::results::Run;
use crate::state;

pub const RUN_PAGE: &str = "report.html";

#[derive(Template)]
#[template(path = "run.html", whitespace = "minimize")]
struct Page<'a> {
    overview: Overview<'a>,
    cases: HashMap<&'a str, Vec<Case<'a>>>,
    scatter: Option<Scatter<'a>>,
    since: Option<Since<'a>>,
    trials: usize,
    reused: usize,
}

/// Writes `report.html` in the run's folder. `earlier` is the last run on another model.
pub fn write_run(run: &Run, earlier: Option<&Run>) -> Result<()> {
    state::write(&run.dir.join(RUN_PAGE), run_page(run, earlier)?)
}

pub fn run_page(run: &Run, earlier: Option<&Run>) -> Result<String> {
    let (overview, trials) = (Overview::of(&run.summary), run.trials()?);
    super::finish(&Page {
        cases: cases::by_skill(&trials, overview.sides()),
        scatter: Scatter::of(&overview.rows),
        since: earlier.map(|earlier| overview.since(&earlier.summary)),
        trials: trials.len(),
        reused: trials.iter().filter(|trial| trial.reused).count(),
        overview,
    })
}
