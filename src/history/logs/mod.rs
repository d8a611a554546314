//! Reads agents' session logs: a reader per agent, all giving the same events.

mod action;
mod batch;
mod calls;
mod claude;
mod codex;
mod collect;
mod event;
mod file;
mod find;
mod gemini;
mod hermes;
mod history;
mod json;
mod lines;
mod places;
mod plain;
mod project;
mod reading;
mod remembered;
mod zstd;

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, bail};
use jiff::Timestamp;

use crate::base::config::Settings;
use crate::base::text::{Diagnostic, shown};
use crate::library::AgentFolders;
use event::{EventOrigin, EventSink};

pub use action::{Action, ActionKind};
pub use calls::{CallGroup, CallTotal, day_of};
pub use history::{
    History, KeptText, LoggedRequest, RequestSender, SkillLoad, TurnEnding, command_name,
};
pub use places::{PlaceFinder, SessionPlace};
pub use project::{ProjectSessions, other_projects};
pub use remembered::{RememberedUses, note as note_use};

pub const DAY_SECONDS: i64 = 86_400;

/// Where to read, and how far back.
pub struct LogSource {
    pub places: Vec<PathBuf>,
    /// Whether a person named the places, as opposed to their being each agent's usual ones.
    pub named: bool,
    pub days: Option<u32>,
    agent_folders: AgentFolders,
}

impl LogSource {
    /// The paths in `flags` (`--logs`), else the setting's, else each agent's usual place.
    pub fn new(settings: &Settings, flags: &[PathBuf], days: Option<u32>) -> Result<Self> {
        let given = settings.values.logs.paths(flags)?;
        if let Some(missing) = given.iter().find(|path| !path.exists()) {
            bail!(
                Diagnostic::new(missing, "no logs found: there is no such file or folder")
                    .fix("give --logs a session log, or a folder that holds some")
            );
        }
        let named = !given.is_empty();
        let places = if named {
            given
        } else {
            find::usual_places(&settings.homes)
        };
        Ok(Self {
            places,
            named,
            days: settings.values.days.get(days)?,
            agent_folders: AgentFolders::of(settings),
        })
    }

    /// Everything in the logs, which may be nothing: see `require`.
    pub fn read(&self, keep: KeptText) -> History {
        let start = |days| {
            Timestamp::from_second(Timestamp::now().as_second() - i64::from(days) * DAY_SECONDS)
                .ok()
        };
        let mut collector = collect::HistoryCollector::new(keep, self.days.and_then(start));
        let (files, mut problems) = find::files(&self.places);
        let mut read = BTreeMap::new();
        let mut skipped = 0;
        let receiver = &mut |origin: &EventOrigin, event| collector.accept(origin, event);
        let mut sink = EventSink { receiver, keep };
        batch::read(&files, &mut sink, |path, outcome| match outcome {
            Ok(Some(report)) => {
                *read.entry(report.agent.name()).or_default() += 1;
                skipped += report.skipped;
                problems.extend(report.first_problem);
            }
            Ok(None) if self.places.iter().any(|place| place == path) => {
                problems.push(file::not_a_log(path))
            }
            Ok(None) => {}
            Err(problem) => {
                skipped += 1;
                problems.push(problem);
            }
        });
        History {
            files: read,
            skipped,
            problems,
            were_named: self.named,
            agent_folders: self.agent_folders.clone(),
            ..collector.finish()
        }
    }

    /// Fails, naming the places searched, if `history` came from no log at all.
    pub fn require(&self, history: &History) -> Result<()> {
        if !history.files.is_empty() {
            return Ok(());
        }
        let places: String = self
            .places
            .iter()
            .map(|place| format!("\n --> {}", shown(place)))
            .collect();
        bail!(
            "no logs found in the places searched{places}\n fix: pass --logs PATH with sessions of Claude Code, Codex, \
             Gemini CLI or Hermes, or one JSON object a line (not an array), like {}",
            plain::EXAMPLE
        )
    }
}
