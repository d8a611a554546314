//! The page of one run. It holds no usage data, so it can be shared.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;

use super::cases::{self, CaseView};
use super::scatter::Scatter;
use super::{removals, routing};
use crate::base::record::Comparison;
use crate::base::state;
use crate::eval::results::StoredRun;
use crate::report::figures;
use crate::report::overview::{ChangesSince, RunOverview};

pub const RUN_PAGE: &str = "report.html";

#[derive(Template)]
#[template(path = "run.html", whitespace = "minimize")]
struct RunPage<'a> {
    overview: RunOverview<'a>,
    cases: HashMap<&'a str, Vec<CaseView<'a>>>,
    scatter: Option<Scatter<'a>>,
    since: Option<ChangesSince<'a>>,
    held_removals: Option<String>,
    trials: usize,
    reused: usize,
}

/// Writes `report.html` in the run's folder. `earlier` is the last run on another model.
pub fn write_run(run: &StoredRun, earlier: Option<&StoredRun>) -> Result<()> {
    state::write(&run.dir.join(RUN_PAGE), run_page(run, earlier)?)
}

pub fn run_page(run: &StoredRun, earlier: Option<&StoredRun>) -> Result<String> {
    if run.summary.comparison == Comparison::Routing {
        return routing::page(&run.summary);
    }
    let overview = RunOverview::of(&run.summary);
    let trials = run.trials()?;
    super::finish(&RunPage {
        cases: cases::by_skill(&trials, overview.sides()),
        scatter: Scatter::of(&overview.rows),
        since: earlier.map(|earlier| overview.since(&earlier.summary)),
        held_removals: removals::explain(&run.summary.skills),
        trials: trials.len(),
        reused: trials.iter().filter(|trial| trial.reused).count(),
        overview,
    })
}
