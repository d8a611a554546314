//! Lists the files of a skill or fixture folder, within its size limit.

use std::fs::Metadata;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Diagnostic, SizeLimit, nfc};

/// Tool droppings, which no trial needs.
const JUNK: &[&str] = &[".git", ".DS_Store", "__pycache__"];
/// The least that an entry counts toward the size limit.
const BLOCK_BYTES: u64 = 1024;

#[derive(Clone, Debug, Default)]
pub struct FolderListing {
    /// Each file's place in the folder, and where to read it. Sorted.
    pub files: Vec<(PathBuf, PathBuf)>,
    /// The places of those that may be run. Sorted.
    pub executables: Vec<PathBuf>,
    /// Links that were not followed, because they dangle, loop or lead out of bounds.
    pub stray_links: Vec<PathBuf>,
}

impl FolderListing {
    /// Lists `dir`. A link is followed only to a target under `dir` or `bound`, so that a cloned
    /// repository cannot hand a private file to a model. `skip` sees paths relative to `dir`.
    pub fn of(dir: &Path, bound: &Path, skip: &dyn Fn(&Path) -> bool) -> Result<Self, Diagnostic> {
        let real = dir
            .canonicalize()
            .map_err(|error| Diagnostic::io(dir, &error))?;
        let bound = bound.canonicalize().unwrap_or_else(|_| real.clone());
        let mut listing = Self::default();
        let mut bytes = 0;
        // A folder's trail is the real path of each folder down to it, by which a link that loops is told.
        let mut pending = vec![(PathBuf::new(), vec![real.clone()])];
        while let Some((inside, trail)) = pending.pop() {
            let here = trail.last().unwrap_or(&real);
            let failed = |error| Diagnostic::io(dir.join(&inside), &error);
            for entry in std::fs::read_dir(here).map_err(failed)? {
                let entry = entry.map_err(failed)?;
                let place = inside.join(entry.file_name());
                if JUNK.iter().any(|junk| entry.file_name() == *junk) || skip(&place) {
                    continue;
                }
                let mut source = entry.path();
                if entry.file_type().map_err(failed)?.is_symlink() {
                    let allowed = |to: &PathBuf| {
                        (to.starts_with(&real) || to.starts_with(&bound))
                            && !trail.iter().any(|above| above.starts_with(to))
                    };
                    let Some(target) = source.canonicalize().ok().filter(allowed) else {
                        listing.stray_links.push(dir.join(place));
                        continue;
                    };
                    source = target;
                }
                let metadata = std::fs::metadata(&source).map_err(failed)?;
                // Every entry takes a block, which also bounds a tree of links to empty folders.
                bytes += metadata.len().max(BLOCK_BYTES);
                SizeLimit::FOLDER.check(dir, bytes)?;
                if metadata.is_dir() {
                    pending.push((place, trail.iter().cloned().chain([source]).collect()));
                } else if metadata.is_file() {
                    if is_executable(&metadata) {
                        listing.executables.push(place.clone());
                    }
                    listing.files.push((place, source));
                }
            }
        }
        listing.files.sort();
        listing.executables.sort();
        Ok(listing)
    }

    /// A hash of the names and contents.
    pub fn digest(&self) -> Result<String, Diagnostic> {
        Ok(super::file_set::FileSet::read(self)?.digest())
    }

    /// Which files may be run, as text for a hash.
    pub fn modes(&self) -> String {
        self.executables
            .iter()
            .map(|place| slashed(place) + "\0")
            .collect()
    }

    pub fn copy_to(&self, dir: &Path) -> std::io::Result<()> {
        for (place, source) in &self.files {
            let target = dir.join(place);
            std::fs::create_dir_all(target.parent().unwrap_or(dir))?;
            std::fs::copy(source, &target)?;
            make_writable(&target)?;
        }
        Ok(())
    }
}

#[cfg(unix)]
pub fn is_executable(file: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(file) & 0o100 != 0
}

#[cfg(not(unix))]
pub fn is_executable(_: &Metadata) -> bool {
    false
}

/// A copy keeps its mode, for scripts, but a read-only original must not stop an edit of the copy.
fn make_writable(path: &Path) -> std::io::Result<()> {
    let mut permissions = std::fs::metadata(path)?.permissions();
    if !permissions.readonly() {
        return Ok(());
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        permissions.set_mode(permissions.mode() | 0o200);
    }
    #[cfg(not(unix))]
    #[allow(clippy::permissions_set_readonly_false)]
    permissions.set_readonly(false);
    std::fs::set_permissions(path, permissions)
}

/// What lies directly in `dir`, sorted. A folder that is not there is empty, but one that is locked is not.
pub fn children(dir: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let listed =
        std::fs::read_dir(dir).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = match listed {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Vec::new()
        }
        listed => listed.map_err(|error| Diagnostic::io(dir, &error))?,
    };
    paths.sort();
    Ok(paths)
}

/// A relative path in NFC with `/` between its parts, the same on every system.
pub fn slashed(path: &Path) -> String {
    let parts = path
        .components()
        .filter(|part| *part != std::path::Component::CurDir);
    let names: Vec<_> = parts
        .map(|part| part.as_os_str().to_string_lossy())
        .collect();
    nfc(&names.join("/"))
}

/// Whether `path` names something below the folder that it is joined to, links aside.
pub fn stays_inside(path: &Path) -> bool {
    use std::path::Component::{CurDir, Normal};
    path.components()
        .all(|part| matches!(part, Normal(_) | CurDir))
        && path.components().any(|part| part != CurDir)
}
