//! Hashing and copying a file, a link or a whole folder, following no link.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};
use cap_std::fs::Dir;
use sha2::{Digest, Sha256};

use super::open_entry::OpenEntry;
use crate::base::text::shown;

const READ_BUFFER_BYTES: usize = 64 * 1024;

/// The hash of what is at `path`, or `None` if nothing is.
pub fn hash_at(path: &Path) -> Result<Option<String>> {
    let hash = OpenEntry::existing(path)?
        .map(|place| hash(&place))
        .transpose();
    hash.with_context(|| format!("cannot read {}", shown(path)))
}

/// A file's is its plain SHA-256. The prefixes keep other kinds from matching one.
pub fn hash(place: &OpenEntry) -> io::Result<String> {
    let kind = place.dir.symlink_metadata(&place.name)?;
    let mut hasher = Sha256::new();
    let prefix = if kind.is_symlink() {
        let target = place.dir.read_link_contents(&place.name)?;
        hasher.update(target.as_os_str().as_encoded_bytes());
        "link:"
    } else if kind.is_dir() {
        let dir = place.open_dir()?;
        for name in names(&dir)? {
            hasher.update(name.as_encoded_bytes());
            let inner = hash(&OpenEntry::within(&dir, name)?)?;
            hasher.update(format!("\0{inner}\0"));
        }
        "folder:"
    } else if kind.is_file() {
        let mut file = place.open_file()?;
        let mut buffer = vec![0; READ_BUFFER_BYTES];
        while let read @ 1.. = file.read(&mut buffer)? {
            hasher.update(&buffer[..read]);
        }
        ""
    } else {
        "special:"
    };
    Ok(hasher
        .finalize()
        .iter()
        .fold(prefix.to_owned(), |hex, byte| format!("{hex}{byte:02x}")))
}

/// Copies with permissions and file times, as a rename would have kept them.
pub fn copy(from: &OpenEntry, to: &OpenEntry) -> io::Result<()> {
    let kind = from.dir.symlink_metadata(&from.name)?;
    if kind.is_symlink() {
        link(&from.dir.read_link_contents(&from.name)?, to)
    } else if kind.is_dir() {
        to.dir.create_dir(&to.name)?;
        let source = from.open_dir()?;
        let target = to.open_dir()?;
        for name in names(&source)? {
            copy(
                &OpenEntry::within(&source, &name)?,
                &OpenEntry::within(&target, &name)?,
            )?;
        }
        to.dir.set_permissions(&to.name, kind.permissions())
    } else {
        let mut source = from.open_file()?;
        let mut target = to.create_file(false)?;
        let original = source.metadata()?;
        io::copy(&mut source, &mut target)?;
        target.set_modified(original.modified()?)?;
        target.set_permissions(original.permissions())?;
        target.sync_all()
    }
}

fn names(dir: &Dir) -> io::Result<Vec<OsString>> {
    let mut names = dir
        .entries()?
        .map(|entry| Ok(entry?.file_name()))
        .collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

#[cfg(not(windows))]
fn link(target: &Path, at: &OpenEntry) -> io::Result<()> {
    at.dir.symlink_contents(target, &at.name)
}

#[cfg(windows)]
fn link(_: &Path, _: &OpenEntry) -> io::Result<()> {
    Err(io::Error::other(
        "a link cannot be moved to another drive; put SKILLSIFT_HOME on this one",
    ))
}
