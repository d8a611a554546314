//! Where a path leads, though it may not exist yet.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::text::shown;

/// As many links as Linux follows before it reports a loop.
const MAX_LINKS: usize = 40;
const MAX_DEPTH: usize = 10;

/// Where `path` leads once every link is followed. It need not exist.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    follow(&std::path::absolute(path)?, &mut 0)
        .with_context(|| format!("cannot tell where {} leads", shown(path)))
}

fn follow(path: &Path, links: &mut usize) -> Result<PathBuf> {
    if let Ok(real) = path.canonicalize() {
        return Ok(real);
    }
    let parent = follow(path.parent().context("there is no such drive")?, links)?;
    let Some(name) = path.file_name() else {
        return Ok(parent.parent().unwrap_or(&parent).to_owned());
    };
    let path = parent.join(name);
    let Ok(target) = path.read_link() else {
        return Ok(path);
    };
    *links += 1;
    ensure!(*links <= MAX_LINKS, "its links form a loop");
    follow(&parent.join(target), links)
}

/// Like [`resolve`], but a link in last place stands for itself.
pub fn resolve_parent(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => Ok(resolve(parent)?.join(name)),
        _ => resolve(&path),
    }
}

/// The same for every path to one file, and `path` itself if it leads nowhere.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Where `path` leads, though it may have been deleted.
pub fn real(path: &Path) -> PathBuf {
    resolve(path).unwrap_or_else(|_| path.to_owned())
}

/// Everything under `dir` but what is named in `skipped`, links that lead nowhere yet included.
pub fn all_under(
    dir: &Path,
    follow_links: bool,
    skipped: &'static [&str],
) -> impl Iterator<Item = PathBuf> + use<> {
    let walk = walkdir::WalkDir::new(dir)
        .follow_links(follow_links)
        .max_depth(MAX_DEPTH)
        .into_iter();
    walk.filter_entry(|entry| !skipped.iter().any(|name| entry.file_name() == *name))
        .filter_map(|entry| match entry {
            Ok(entry) => Some(entry.into_path()),
            Err(error) => error.path().map(Path::to_owned),
        })
}
