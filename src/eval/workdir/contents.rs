//! Keeps the contents of a work dir's files for checks and the judge, as far as there is room.

use std::io;

use super::listing::WorkDirEntry;
use super::reader::{FileReading, MOST_BYTES, WorkDirReader};
use crate::base::record::FileContent;
use crate::base::text::document::{DocumentKind, FileFault};
use crate::eval::checks::TrialArtifacts;

/// Bytes kept of all changed files that no check reads, and of all unchanged ones.
const CHANGED_BYTES: u64 = 2 << 20;
const UNCHANGED_BYTES: u64 = 64 << 10;
/// How many documents and images are kept of those that no check reads.
const MOST_DOCUMENTS: usize = 20;
pub const MOST_IMAGES: usize = 4;

/// A file or folder whose name is kept.
pub struct KeptEntry<'a> {
    pub name: &'a str,
    pub entry: &'a WorkDirEntry,
    pub is_changed: bool,
    /// A text check reads it.
    pub is_read: bool,
}

/// `is_supplied` says whether a file is a copy of one of the case's own documents.
pub fn keep(
    entries: Vec<KeptEntry>,
    reader: &WorkDirReader,
    is_supplied: impl Fn(&WorkDirEntry) -> bool,
    artifacts: &mut TrialArtifacts,
) -> io::Result<()> {
    let mut for_checks = MOST_BYTES;
    let mut for_changed = CHANGED_BYTES;
    let mut for_others = UNCHANGED_BYTES;
    let mut documents = 0;
    for kept in entries {
        let KeptEntry {
            name,
            entry,
            is_changed,
            is_read,
        } = kept;
        let room = match (is_read, is_changed) {
            (true, _) => &mut for_checks,
            (false, true) => &mut for_changed,
            (false, false) => &mut for_others,
        };
        if is_changed {
            artifacts.images.remove(name);
        }
        let with_media = if DocumentKind::of(name).is_some() {
            if is_changed {
                documents += 1;
            }
            is_read || (is_changed && documents <= MOST_DOCUMENTS)
        } else {
            is_changed && artifacts.images.len() < MOST_IMAGES
        };
        let is_own_file = !name.ends_with('/') && !entry.is_generated;
        let may_fit = entry.bytes <= *room || with_media;
        let mut reading = FileReading::Opaque;
        if is_read || (is_own_file && may_fit) {
            reading = reader.read(name, &entry.place, *room, with_media)?;
        }
        // A case may give plain text as a stand-in for a document, and the agent may only have moved it. Without its
        // name, it is read as text.
        if matches!(reading, FileReading::Fault(FileFault::Broken(_))) && is_supplied(entry) {
            reading = reader.read("", &entry.place, *room, false)?;
        }
        let mut content = FileContent::Opaque(entry.bytes);
        match reading {
            FileReading::Text(text) if text.len() as u64 <= *room => {
                *room -= text.len() as u64;
                content = FileContent::Text(text);
            }
            FileReading::Document(document) if document.text.len() as u64 <= *room => {
                *room -= document.text.len() as u64;
                if document.lacks_results {
                    artifacts.uncomputed.insert(name.to_owned());
                }
                content = FileContent::Text(document.text);
            }
            FileReading::Image(image) => {
                artifacts.images.insert(name.to_owned(), image);
            }
            FileReading::Fault(fault) => {
                artifacts.faults.insert(name.to_owned(), fault);
            }
            FileReading::Opaque if entry.bytes <= *room => {}
            _ if is_read => {
                let why = format!(
                    "the files that checks read hold over {} MiB",
                    MOST_BYTES >> 20
                );
                artifacts
                    .faults
                    .insert(name.to_owned(), FileFault::Unread(why));
            }
            _ => {}
        }
        let files = if is_changed {
            &mut artifacts.answer.files
        } else {
            &mut artifacts.others
        };
        files.insert(name.to_owned(), content);
    }
    Ok(())
}
