//! Lists the files that may be logs.

use std::collections::HashSet;
use std::path::PathBuf;

use walkdir::{DirEntry, WalkDir};

use crate::base::config::AgentHomes;
use crate::base::text::Diagnostic;

/// Folders of copies and tool output, which can hold text that looks like a log.
const NOT_LOGS: [&str; 6] = [
    ".git",
    "node_modules",
    "tool-results",
    "tool-outputs",
    "file-history",
    "checkpoints",
];

pub fn usual_places(homes: &AgentHomes) -> Vec<PathBuf> {
    let places = [
        (&homes.claude, "projects"),
        (&homes.codex, "sessions"),
        (&homes.codex, "archived_sessions"),
        (&homes.gemini, "tmp"),
        (&homes.hermes, "state.db"),
    ];
    places
        .into_iter()
        .filter_map(|(home, below)| Some(home.as_ref()?.join(below)))
        .collect()
}

/// Each regular file under `places` once, in order of name, and what could not be searched.
pub fn files(places: &[PathBuf]) -> (Vec<PathBuf>, Vec<Diagnostic>) {
    let mut files = Vec::new();
    let mut problems = Vec::new();
    let mut seen = HashSet::new();
    for place in places.iter().filter(|place| place.exists()) {
        let wanted = |entry: &DirEntry| {
            let unwanted =
                entry.depth() > 0 && NOT_LOGS.iter().any(|name| entry.file_name() == *name);
            !unwanted
                && seen.insert(
                    entry
                        .path()
                        .canonicalize()
                        .unwrap_or_else(|_| entry.path().to_owned()),
                )
        };
        for entry in WalkDir::new(place)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(wanted)
        {
            match entry {
                Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
                Ok(entry) if entry.depth() == 0 && !entry.file_type().is_dir() => problems.push(
                    Diagnostic::new(place, "a pipe or a device cannot be read as a log")
                        .fix("save its text to a file"),
                ),
                Ok(_) => {}
                Err(error) => {
                    problems.extend(
                        error
                            .io_error()
                            .map(|cause| Diagnostic::io(error.path().unwrap_or(place), cause)),
                    );
                }
            }
        }
    }
    (files, problems)
}
