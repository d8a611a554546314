//! Reads a work dir's files as text, documents or images, and never through a link that leaves it.

use std::io;
use std::path::Path;

use cap_std::fs::{Dir, Metadata};

use super::listing::if_reachable;
use crate::base::text;
use crate::base::text::document::{DocumentKind, DocumentText, FileFault};
use crate::eval::checks::StoredImage;

/// The largest file that is read at all.
pub const MOST_BYTES: u64 = 32 << 20;
/// In Base64 this is just under the 5 MB that the strictest API takes.
const IMAGE_BYTES: u64 = 3_700_000;
const IMAGE_ENDINGS: [&str; 5] = [".png", ".jpg", ".jpeg", ".gif", ".webp"];

pub enum FileReading {
    Text(String),
    Document(DocumentText),
    Image(StoredImage),
    Fault(FileFault),
    /// Not text, not a regular file, or more than there was room for.
    Opaque,
}

pub struct WorkDirReader(Dir);

impl WorkDirReader {
    pub fn open(work: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(work, cap_std::ambient_authority()).map(Self)
    }

    /// What lies at `place`, if anything does.
    pub fn find(&self, place: &Path) -> Option<Metadata> {
        self.0.metadata(place).ok()
    }

    /// `room` is for plain text. Documents and images are read only `with_media`, and have limits of their own.
    pub fn read(
        &self,
        name: &str,
        place: &Path,
        room: u64,
        with_media: bool,
    ) -> io::Result<FileReading> {
        let document = DocumentKind::of(name);
        let lower = name.to_ascii_lowercase();
        let is_image = IMAGE_ENDINGS.iter().any(|ending| lower.ends_with(ending));
        let allowed = match document {
            Some(_) if with_media => MOST_BYTES,
            None if !is_image => room,
            None if with_media => IMAGE_BYTES,
            _ => return Ok(FileReading::Opaque),
        };
        let size = match self.find(place) {
            Some(found) if found.is_file() => found.len(),
            _ => return Ok(FileReading::Opaque),
        };
        if size > allowed {
            if size <= MOST_BYTES {
                return Ok(FileReading::Opaque);
            }
            let why = format!("it is over the limit of {} MiB", MOST_BYTES >> 20);
            return Ok(FileReading::Fault(FileFault::Unread(why)));
        }
        let Some(bytes) = if_reachable(self.0.read(place))? else {
            return Ok(FileReading::Fault(FileFault::Unread(
                "it may not be read".to_owned(),
            )));
        };
        let reading = if let Some(kind) = document {
            match kind.text(&bytes) {
                Ok(text) => FileReading::Document(text),
                Err(fault) => FileReading::Fault(fault),
            }
        } else if is_image && let Some(image) = StoredImage::new(&bytes) {
            FileReading::Image(image)
        } else if let Some(text) = text::decode_lossy(&bytes) {
            FileReading::Text(text)
        } else {
            FileReading::Opaque
        };
        Ok(reading)
    }
}
