//! Reads a work dir's files as text, documents or images, and never through a link that leaves it.

use std::io;
use std::path::Path;

use cap_std::fs::Dir;

use super::listing::unless_withheld;
use crate::base::text;
use crate::base::text::document::{DocumentKind, DocumentText, FileFault};
use crate::eval::checks::StoredImage;

/// The largest file that is read at all.
pub const MOST_BYTES: u64 = 32 << 20;
/// In Base64 this is just under the 5 MB that the strictest API takes.
const IMAGE_BYTES: u64 = 3_700_000;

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

    /// The size of what lies at `place`, and whether it is a folder.
    pub fn find(&self, place: &Path) -> Option<(u64, bool)> {
        self.0
            .metadata(place)
            .ok()
            .map(|found| (found.len(), found.is_dir()))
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
        let is_image = [".png", ".jpg", ".jpeg", ".gif", ".webp"]
            .iter()
            .any(|ending| lower.ends_with(ending));
        let allowed = match document {
            Some(_) if with_media => MOST_BYTES,
            None if !is_image => room,
            None if with_media => IMAGE_BYTES,
            _ => return Ok(FileReading::Opaque),
        };
        let Some(size) = self
            .0
            .metadata(place)
            .ok()
            .filter(|found| found.is_file())
            .map(|found| found.len())
        else {
            return Ok(FileReading::Opaque);
        };
        if size > allowed {
            let why = format!("it is over the limit of {} MiB", MOST_BYTES >> 20);
            return Ok(if size > MOST_BYTES {
                FileReading::Fault(FileFault::Unread(why))
            } else {
                FileReading::Opaque
            });
        }
        let Some(bytes) = unless_withheld(self.0.read(place))? else {
            return Ok(FileReading::Fault(FileFault::Unread(
                "it may not be read".to_owned(),
            )));
        };
        Ok(
            match (
                document,
                is_image.then(|| StoredImage::new(&bytes)).flatten(),
            ) {
                (Some(kind), _) => kind
                    .text(&bytes)
                    .map_or_else(FileReading::Fault, FileReading::Document),
                (_, Some(image)) => FileReading::Image(image),
                _ => text::decode_lossy(&bytes).map_or(FileReading::Opaque, FileReading::Text),
            },
        )
    }
}
