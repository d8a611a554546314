//! Lists a work dir by names, sizes and times alone, so that a large one costs little.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::base::text::nfc;

const MOST_ENTRIES: usize = 500_000;

pub struct WorkDirEntry {
    pub place: PathBuf,
    pub bytes: u64,
    pub modified: Option<SystemTime>,
    /// It lies in a folder that a tool fills, so it is not the agent's own work.
    pub is_generated: bool,
}

/// A folder that is still to be listed.
#[derive(Default)]
struct PendingFolder {
    /// As the listing spells it.
    name: String,
    place: PathBuf,
    is_generated: bool,
}

#[derive(Default)]
pub struct WorkDirListing {
    /// By path. A folder's ends in `/`.
    pub entries: BTreeMap<String, WorkDirEntry>,
    /// The folders that tools fill.
    pub generated: Vec<String>,
}

impl WorkDirListing {
    /// A folder that a tool fills is listed only if `enters` says so. Links are not followed, so nothing
    /// outside the work dir is looked at.
    pub fn of(work: &Path, enters: impl Fn(&str) -> bool) -> io::Result<Self> {
        let mut listing = Self::default();
        let mut pending = vec![PendingFolder::default()];
        while let Some(folder) = pending.pop() {
            let Some(entries) = if_reachable(std::fs::read_dir(work.join(&folder.place)))? else {
                continue;
            };
            let is_generated = folder.is_generated;
            for entry in entries {
                let entry = entry?;
                let Some(found) = if_reachable(entry.metadata())? else {
                    continue;
                };
                let own_name = nfc(&entry.file_name().to_string_lossy());
                let place = folder.place.join(entry.file_name());
                let mut name = format!("{}{own_name}", folder.name);
                if found.is_dir() {
                    name.push('/');
                    let is_a_tools_top =
                        !is_generated && is_filled_by_a_tool(&own_name, &entry.path());
                    if is_a_tools_top {
                        listing.generated.push(name.clone());
                    }
                    if !is_a_tools_top || enters(&name) {
                        pending.push(PendingFolder {
                            name: name.clone(),
                            place: place.clone(),
                            is_generated: is_generated || is_a_tools_top,
                        });
                    }
                }
                let bytes = if found.is_dir() { 0 } else { found.len() };
                let modified = found.modified().ok();
                listing.entries.insert(
                    name,
                    WorkDirEntry {
                        place,
                        bytes,
                        modified,
                        is_generated,
                    },
                );
                if listing.entries.len() > MOST_ENTRIES {
                    return Err(io::Error::other(format!(
                        "it is over the limit of {MOST_ENTRIES} files"
                    )));
                }
            }
        }
        Ok(listing)
    }
}

/// Build caches and virtual environments go by any name, and are told by the file that marks them.
fn is_filled_by_a_tool(name: &str, folder: &Path) -> bool {
    matches!(name, ".git" | "node_modules" | "__pycache__")
        || ["CACHEDIR.TAG", "pyvenv.cfg"]
            .iter()
            .any(|mark| folder.join(mark).exists())
}

/// What the agent removed or locked is simply not there. Any other failure is the machine's.
pub fn if_reachable<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use ErrorKind::{InvalidFilename, NotADirectory, NotFound, PermissionDenied};
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) => match error.kind() {
            NotFound | PermissionDenied | NotADirectory | InvalidFilename => Ok(None),
            _ => Err(error),
        },
    }
}
