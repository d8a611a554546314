//! Where a path in a command leads, whether or not it exists yet.

use std::path::{Component, Path, PathBuf};

use super::args::{self, UNKNOWN};

pub fn is_known(path: &Path) -> bool {
    args::is_known(&path.to_string_lossy())
}

/// `path` as seen from `dir`, without `.` and `..`.
pub fn join(dir: &Path, path: &str) -> PathBuf {
    // An unknown start may well be an absolute path.
    let dir = if path.starts_with(UNKNOWN) { Path::new("") } else { dir };
    let mut joined = PathBuf::new();
    for component in dir.join(path).components() {
        match component {
            Component::ParentDir if is_known(&joined) => drop(joined.pop()),
            Component::CurDir => {}
            other => joined.push(other),
        }
    }
    joined
}

/// Follows the links in as much of the path as exists.
pub fn real(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|above| {
        let below = path.strip_prefix(above).ok()?;
        Some(above.canonicalize().ok()?.components().chain(below.components()).collect())
    });
    resolved.unwrap_or_else(|| path.to_owned())
}
