//! The skills that compete, as a routing run's page and the library's page list them.

use std::path::Path;

use crate::base::record::{CompetingPair, RunSummary};
use crate::base::text::{self, count};
use crate::eval::results::{FoundPair, RoutingRuns};
use crate::library::Library;
use crate::report::commands::{CommandLine, PlaceFlags};
use crate::report::figures::day;
use crate::report::routing;

const REQUEST_CHARS: usize = 400;

pub struct PairView<'a> {
    pub pair: CompetingPair,
    /// The run that found it.
    run: &'a RunSummary,
    /// One of the two has been edited since.
    pub is_outdated: bool,
}

impl<'a> PairView<'a> {
    pub fn of_run(run: &'a RunSummary) -> Vec<Self> {
        let view = |pair: &CompetingPair| Self {
            pair: pair.clone(),
            run,
            is_outdated: false,
        };
        run.pairs.iter().map(view).collect()
    }

    pub fn latest(runs: &'a RoutingRuns, library: &Library) -> Vec<Self> {
        let mut views = Vec::new();
        for FoundPair { run, pair } in runs.latest_pairs(library) {
            let run = &run.summary;
            let is_outdated =
                was_edited(&pair.skill, run, library) || was_edited(&pair.rival, run, library);
            views.push(Self {
                pair: pair.clone(),
                run,
                is_outdated,
            });
        }
        views
    }

    /// Such as "3 of 5 requests".
    pub fn share(&self) -> String {
        let requests = count(self.pair.requests, "request");
        format!("{} of {requests}", self.pair.taken)
    }

    pub fn source(&self) -> String {
        format!("{}, {}", self.run.model, day(self.run.started))
    }

    pub fn request(&self) -> String {
        text::clip(&text::one_line(&self.pair.request), REQUEST_CHARS)
    }

    /// `tune` finds the rivals in the results folder, so it is told of any but the usual one.
    pub fn command(&self) -> Option<CommandLine> {
        let mut places = PlaceFlags::default();
        if let Some(results) = Path::new(&self.run.run).parent()
            && results != Path::new("results")
        {
            places.results = vec!["--results".to_owned(), results.display().to_string()];
        }
        routing::tune_command(&self.pair, self.run, &places)
    }
}

fn was_edited(id: &str, run: &RunSummary, library: &Library) -> bool {
    let row = run.skills.iter().find(|row| row.skill == id);
    let both = library.get(id).zip(row);
    both.is_some_and(|(skill, row)| skill.was_edited_since(row))
}
