//! A folder's files held in memory, so that what is copied is what was hashed.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

use super::folder::{FolderListing, slashed};
use super::{Diagnostic, SizeLimit, digest, read_bytes, secrets};

/// A larger file is data, and no place for settings or keys.
const SEARCHED_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub struct HeldFile {
    pub place: PathBuf,
    pub bytes: Vec<u8>,
    is_executable: bool,
}

impl HeldFile {
    pub fn holds(&self, text: &str) -> bool {
        memchr::memmem::find(&self.bytes, text.as_bytes()).is_some()
    }
}

#[derive(Debug, Default)]
pub struct FileSet(pub Vec<HeldFile>);

impl FileSet {
    /// A trial can read these files and repeat what they hold, so their secrets are learned here.
    pub fn read(listing: &FolderListing) -> Result<Self, Diagnostic> {
        let mut files = Vec::new();
        for (place, source) in &listing.files {
            let is_executable = listing.executables.binary_search(place).is_ok();
            let bytes = read_bytes(source, SizeLimit::FOLDER)?;
            if bytes.len() <= SEARCHED_BYTES {
                secrets::learn_from_file(&String::from_utf8_lossy(&bytes));
            }
            files.push(HeldFile {
                place: place.clone(),
                bytes,
                is_executable,
            });
        }
        Ok(Self(files))
    }

    /// A hash of the names and contents.
    pub fn digest(&self) -> String {
        let line = |file: &HeldFile| format!("{}\0{}\0", slashed(&file.place), digest(&file.bytes));
        digest(self.0.iter().map(line).collect::<String>())
    }

    pub fn write_to(&self, dir: &Path) -> io::Result<()> {
        for file in &self.0 {
            write_inside(dir, &file.place, &file.bytes, file.is_executable)?;
        }
        Ok(())
    }
}

/// Writes a file below `dir`, making its folders. No link that lies there can lead it outside.
pub fn write_inside(dir: &Path, place: &Path, bytes: &[u8], is_executable: bool) -> io::Result<()> {
    let dir = Dir::open_ambient_dir(dir, cap_std::ambient_authority())?;
    dir.create_dir_all(place.parent().unwrap_or(Path::new("")))?;
    let mut file = dir.create(place)?.into_std();
    if is_executable {
        #[cfg(unix)]
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    }
    file.write_all(bytes)
}
