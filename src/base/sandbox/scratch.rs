//! Temp folders that a later run clears away if this one is killed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const PREFIX: &str = "skillsift-tmp-";
const KEPT_PREFIX: &str = "skillsift-";

/// Removed when dropped, unless it is to be kept.
pub struct ScratchDir {
    /// Resolved, so that the paths which tools report begin with it.
    pub path: PathBuf,
    keep: bool,
    /// The system lifts it when this process dies, however that happens.
    lock: Option<File>,
}

impl ScratchDir {
    pub fn new(keep: bool) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let made = builder
            .prefix(if keep { KEPT_PREFIX } else { PREFIX })
            .tempdir_in(std::env::temp_dir().canonicalize()?)?;
        let mut dir = Self {
            path: made.keep(),
            keep,
            lock: None,
        };
        if cfg!(unix) {
            // Where there are no locks, no other run can take one either.
            let _ = dir.lock.insert(File::open(&dir.path)?).lock();
        }
        Ok(dir)
    }

    /// Removes the folders of runs that were killed.
    pub fn clear_abandoned() {
        let Ok(entries) = fs::read_dir(std::env::temp_dir()) else {
            return;
        };
        for entry in entries.flatten() {
            let has_prefix = entry
                .file_name()
                .as_encoded_bytes()
                .starts_with(PREFIX.as_bytes());
            let is_ours = has_prefix
                && entry
                    .metadata()
                    .is_ok_and(|found| found.is_dir() && is_the_users(&found));
            // An empty one may be about to get its lock.
            if is_ours
                && fs::read_dir(entry.path()).is_ok_and(|mut inside| inside.next().is_some())
                && let Ok(lock) = File::open(entry.path())
                && lock.try_lock().is_ok()
            {
                let _ = remove_tree(&entry.path());
            }
        }
    }
}

impl Drop for ScratchDir {
    fn drop(&mut self) {
        // Removing needs file handles of its own, which may be what this process has run out of.
        self.lock = None;
        if !self.keep {
            let _ = remove_tree(&self.path);
        }
    }
}

fn is_the_users(_found: &fs::Metadata) -> bool {
    cfg_select! {
        unix => std::os::unix::fs::MetadataExt::uid(_found) == rustix::process::geteuid().as_raw(),
        _ => false,
    }
}

/// Removes a folder even if a command has made parts of it read-only, as Go does with its modules.
pub fn remove_tree(dir: &Path) -> io::Result<()> {
    if fs::remove_dir_all(dir).is_ok() {
        return Ok(());
    }
    let mut pending = vec![dir.to_owned()];
    while let Some(folder) = pending.pop() {
        #[cfg(unix)]
        fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        for entry in fs::read_dir(folder)?.flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
    fs::remove_dir_all(dir)
}
