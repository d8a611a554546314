//! Makes an archived skill readable whose links were written for the place that it left.
//!
//! The archive keeps every link as it was, so they are mended in a copy.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::archive::ArchivedSkill;
use crate::base::paths::resolve;

/// As many links to folders as are followed one within another, which ends a loop.
const MAX_HOPS: usize = 4;

/// A skill that was itself a link is still read where that led.
pub fn is_needed(skill: &ArchivedSkill) -> bool {
    skill.folder == skill.stored
        && WalkDir::new(&skill.folder)
            .into_iter()
            .flatten()
            .any(|entry| entry.path_is_symlink())
}

/// Fills `copy` with `skill`. A link there leads where it used to or, if that is among `archived`, gives way to a copy.
pub fn copy(skill: &ArchivedSkill, archived: &[ArchivedSkill], copy: &Path) -> io::Result<()> {
    mend(&skill.stored, &skill.from, copy, archived, MAX_HOPS)
}

fn mend(
    stored: &Path,
    from: &Path,
    copy: &Path,
    archived: &[ArchivedSkill],
    hops: usize,
) -> io::Result<()> {
    for entry in WalkDir::new(stored).follow_root_links(false) {
        let entry = entry?;
        let inside = entry.path().strip_prefix(stored).unwrap_or(entry.path());
        let was = without_end_slash(&from.join(inside));
        let to = without_end_slash(&copy.join(inside));
        if entry.file_type().is_dir() {
            std::fs::create_dir_all(&to)?;
        } else if entry.file_type().is_file() {
            std::fs::copy(entry.path(), &to)?;
        } else if let Ok(written) = entry.path().read_link()
            && let Ok(target) = resolve(&was.with_file_name(written))
        {
            let leads_above_itself = was.starts_with(&target);
            match place_in_archive(&target, archived) {
                Some(moved) if hops > 0 && !leads_above_itself => {
                    mend(&moved, &target, &to, archived, hops - 1)?
                }
                _ => link(&target, &to)?,
            }
        }
    }
    Ok(())
}

/// Where `path` is now, if it left with one of `archived`.
fn place_in_archive(path: &Path, archived: &[ArchivedSkill]) -> Option<PathBuf> {
    let moved = archived.iter().find_map(|gone| {
        let inside = path.strip_prefix(&gone.from).ok()?;
        Some(without_end_slash(&gone.stored.join(inside)))
    })?;
    moved.symlink_metadata().is_ok().then_some(moved)
}

/// Joining an empty path adds a slash, with which a file cannot be opened.
fn without_end_slash(path: &Path) -> PathBuf {
    path.components().collect()
}

#[cfg(unix)]
fn link(target: &Path, at: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, at)
}

#[cfg(windows)]
fn link(target: &Path, at: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if target.is_dir() {
        symlink_dir(target, at)
    } else {
        symlink_file(target, at)
    }
}
