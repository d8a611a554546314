//! Where a path in a command leads, whether or not it exists yet.

use std::path::{Component, Path, PathBuf};

use super::args::{self, UNKNOWN};
use super::pattern::wildcard;
use super::work_limit::{self, WorkLimit};

/// A `*` over a huge tree must not hold up the agent.
const MAX_MATCHES: usize = 1_000;
/// In bytes. The rest of a longer path counts as unknown, so that the rules still see its start.
const MAX_PATH: usize = 4096;

pub fn is_known(path: &Path) -> bool {
    args::is_known(&path.to_string_lossy())
}

/// `path` as seen from `dir`, without `.` and `..`.
pub fn join(dir: &Path, path: &str) -> PathBuf {
    // An unknown start may well be an absolute path.
    let dir = if path.starts_with(UNKNOWN) {
        Path::new("")
    } else {
        dir
    };
    let mut joined = PathBuf::new();
    let mut known = true;
    for component in dir.join(path).components() {
        if joined.as_os_str().len() + component.as_os_str().len() > MAX_PATH {
            return joined.join(UNKNOWN);
        }
        match component {
            Component::ParentDir if known => drop(joined.pop()),
            Component::CurDir => {}
            other => {
                known &= is_known(other.as_ref());
                joined.push(other);
            }
        }
    }
    joined
}

/// `path` itself, and what a shell would put for it if it holds a `*`.
pub fn matches(path: &Path, work: &WorkLimit) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for component in path {
        let pattern = component.to_string_lossy();
        if !pattern.contains('*') {
            work.add(found.len() * component.len());
            for dir in &mut found {
                dir.push(component);
            }
            continue;
        }
        let fits = |name: &str| {
            wildcard(&pattern, name) && (pattern.starts_with('.') || !name.starts_with('.'))
        };
        work.add(found.len() * work_limit::COMMAND);
        let entries = found.iter().flat_map(std::fs::read_dir).flatten().flatten();
        let entries = entries.take_while(|_| work.spend(work_limit::ITEM + pattern.len()).is_ok());
        let fitting = entries.filter(|entry| fits(&entry.file_name().to_string_lossy()));
        found = fitting
            .map(|entry| entry.path())
            .take(MAX_MATCHES)
            .collect();
    }
    found.push(path.to_owned());
    found.dedup();
    found
}

/// Follows the links in as much of the path as exists.
pub fn real(path: &Path) -> PathBuf {
    let ancestors: Vec<_> = path
        .ancestors()
        .filter(|above| !above.as_os_str().is_empty())
        .collect();
    let missing = ancestors.partition_point(|above| !above.exists());
    let resolved = ancestors[missing..].iter().find_map(|above| {
        let below = path.strip_prefix(above).ok()?;
        Some(
            above
                .canonicalize()
                .ok()?
                .components()
                .chain(below.components())
                .collect(),
        )
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
