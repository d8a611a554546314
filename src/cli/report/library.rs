//! Gathers what the library's page shows, as the commands that own each part would.

use std::path::Path;

use anyhow::Result;

use super::Sources;
use crate::change::{Pins, Status};
use crate::cli::{out, proposing};
use crate::config::Settings;
use crate::lint::{Caps, Inventory};
use crate::logs::Keep;
use crate::mine::{Earlier, Mine, Standing};
use crate::propose::tidy::{self, Limits, Review};
use crate::refs::{self, Refs};
use crate::report::html::{self, Latest, Survey};
use crate::text::Problem;
use crate::usage::{Repeats, Usage};

pub fn page(sources: &Sources, results: &Path, settings: &Settings) -> Result<String> {
    let (shelf, queue) = (proposing::shelf(settings, &sources.skills)?, proposing::queue(settings)?);
    let inventory = Inventory::around(shelf.library.clone(), settings);
    let library = &inventory.library;
    let history = sources.logs.read(settings, Keep::Requests)?;
    let usage = Usage::of(&history, library);

    let mut faults: Vec<anyhow::Error> = inventory.unreadable.iter().cloned().map(Into::into).collect();
    let latest = Latest::of(results, library, &mut faults);
    if latest.is_none() && history.files.is_empty() && sources.refs.is_none() {
        shelf.require_any()?;
    }
    let dir = settings.dir("refs", sources.refs.as_ref())?;
    let refs = match &sources.refs {
        Some(_) => Some(Refs::load(&dir)?),
        None if refs::exists(&dir) => Refs::load(&dir).map_err(|problem| faults.push(problem.into())).ok(),
        None => None,
    };
    if refs.as_ref().is_some_and(|refs| !refs.faults.is_empty()) {
        faults.push(Problem::new(&dir, "some entries or links are broken").fix("run `skillsift refs check`").into());
    }
    faults.iter().for_each(|fault| out::warn(format!("{fault:#}")));
    faults.extend(library.broken.iter().map(|broken| broken.problem.clone().into()));

    let repeats = Repeats {
        count: settings.get("min-count", None)?.unwrap_or(Repeats::USUAL.count),
        sessions: settings.get("min-sessions", None)?.unwrap_or(Repeats::USUAL.sessions),
    };
    let (mut candidates, earlier) = (Mine::of(&history, library, repeats).candidates, Earlier::of(&queue)?);
    candidates.retain(|candidate| earlier.standing(candidate) != Standing::Settled);
    let mut proposals = queue.history()?;
    proposals.retain(|entry| entry.status == Status::Pending && queue.is_here(entry));

    let pins = Pins::read(&settings.workspace)?;
    let idleness = tidy::Sources { shelf: &shelf, pins: &pins, queue: &queue, usage: &usage, results, last: None };
    html::library_page(&Survey {
        name: settings.workspace.file_name().map_or("this library".into(), |name| name.to_string_lossy().into_owned()),
        inventory: &inventory,
        budgets: inventory.budgets(&Caps::load(settings)?, settings),
        latest,
        usage: (!history.files.is_empty()).then_some(&usage),
        review: Review::of(&idleness, Limits::load(settings, None, None)?, settings)?,
        candidates,
        proposals,
        refs,
        faults: faults.iter().map(|fault| format!("{fault:#}")).collect(),
    })
}
