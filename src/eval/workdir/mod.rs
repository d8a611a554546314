//! What an agent left in a trial's work dir.

mod contents;
mod listing;
mod reader;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::Path;

use serde_json::Value;

use crate::base::record::{Answer, FileContent, TranscriptStep};
use crate::base::text::{self, document::DocumentKind};
use crate::eval::agent::TrialDirs;
use crate::eval::checks::{FileGlob, StoredImage, TrialArtifacts, judge};
use crate::library::cases::Case;
use contents::{KeptEntry, MOST_IMAGES};
use listing::{WorkDirEntry, WorkDirListing};
use reader::{FileReading, WorkDirReader};

/// Names kept of changed files, of unchanged ones, and of the matches of one `file_exists` or `file_absent`.
const MOST_NAMES: usize = 1_000;
/// Of the files that the request is about: how many, and the largest.
const MOST_GIVEN: usize = 20;
const GIVEN_BYTES: u64 = 256 << 10;
/// Of the files that are told apart by content: how many, and the largest.
const MOST_HASHED: usize = 200;
const HASHED_BYTES: u64 = 64 << 10;

/// The entries whose names are kept.
struct Selection<'a> {
    kept: Vec<KeptEntry<'a>>,
    /// Some of the agent's files or the case's were left out.
    is_partial: bool,
}

/// The work dir as the agent finds it.
#[derive(Default)]
pub struct WorkDirSnapshot {
    listing: WorkDirListing,
    /// Time stamps are too coarse for an edit just after a write, so the newest small files are told by content.
    hashes: HashMap<String, Option<String>>,
    given: BTreeMap<String, String>,
    images: BTreeMap<String, StoredImage>,
}

impl WorkDirSnapshot {
    pub fn take(work: &Path, case: &Case) -> io::Result<Self> {
        let mut snapshot = Self {
            listing: WorkDirListing::of(work, |_| false)?,
            ..Self::default()
        };
        let mut files = Vec::from_iter(
            snapshot
                .listing
                .entries
                .iter()
                .filter(|(name, _)| !name.ends_with('/')),
        );
        if files.is_empty() {
            return Ok(snapshot);
        }
        let reader = WorkDirReader::open(work)?;
        // A small fixture is all about the request. In a large one, the request or a criterion says which files are.
        let task = judge::criteria(case).join("\n") + "\n" + &case.request;
        let mut given = files.clone();
        given.retain(|(name, _)| {
            let own_name = name.rsplit('/').next().unwrap_or(name);
            files.len() <= MOST_GIVEN
                || case.files.contains_key(*name)
                || (own_name.len() > 2 && task.contains(own_name))
        });
        given.sort_by_key(|(name, _)| !task.contains(*name));
        // Only a judge is shown documents and images.
        let with_media = !judge::criteria(case).is_empty();
        for (name, entry) in given.into_iter().take(MOST_GIVEN) {
            match reader.read(name, &entry.place, GIVEN_BYTES, with_media)? {
                FileReading::Text(content) => {
                    snapshot.given.insert(name.clone(), content);
                }
                FileReading::Document(document) => {
                    snapshot.given.insert(name.clone(), document.text);
                }
                FileReading::Image(image) if snapshot.images.len() < MOST_IMAGES / 2 => {
                    snapshot.images.insert(name.clone(), image);
                }
                _ => {}
            }
        }
        files.retain(|(_, entry)| entry.bytes <= HASHED_BYTES);
        files.sort_by_key(|(_, entry)| Reverse(entry.modified));
        for (name, entry) in files.into_iter().take(MOST_HASHED) {
            snapshot.hashes.insert(name.clone(), hash(work, entry));
        }
        Ok(snapshot)
    }

    /// `answer` with what changed since this snapshot, and with the temp folder's name taken out.
    pub fn artifacts(
        mut self,
        dirs: &TrialDirs,
        case: &Case,
        answer: Answer,
    ) -> io::Result<TrialArtifacts> {
        let named = Vec::from_iter(FileGlob::read_by(case));
        let sought = Vec::from_iter(FileGlob::sought_by(case));
        let mut now = WorkDirListing::of(&dirs.work, |folder| {
            sought.iter().any(|pattern| pattern.may_enter(folder))
                || named.iter().any(|pattern| pattern.spells(folder))
        })?;
        let sources = |patterns: &[FileGlob]| {
            patterns
                .iter()
                .map(|pattern| pattern.source.clone())
                .collect()
        };
        let mut artifacts = TrialArtifacts {
            answer,
            named: sources(&named),
            sought: sources(&sought),
            unlisted: now.generated.clone(),
            given: std::mem::take(&mut self.given),
            images: std::mem::take(&mut self.images),
            ..TrialArtifacts::default()
        };
        let deleted = self
            .listing
            .entries
            .keys()
            .filter(|name| !name.ends_with('/') && !now.entries.contains_key(*name));
        for name in deleted.take(MOST_NAMES) {
            artifacts
                .answer
                .files
                .insert(name.clone(), FileContent::Deleted);
        }
        if !now.entries.is_empty() {
            let reader = WorkDirReader::open(&dirs.work)?;
            // What a check names may lie behind a link.
            for FileGlob { source, .. } in named.iter().chain(&sought) {
                if let Some(found) = reader.find(source.as_ref()) {
                    let slash = if found.is_dir() { "/" } else { "" };
                    let entry = WorkDirEntry {
                        place: source.into(),
                        bytes: found.len(),
                        modified: None,
                        is_generated: true,
                    };
                    now.entries
                        .entry(format!("{source}{slash}"))
                        .or_insert(entry);
                }
            }
            let Selection { kept, is_partial } = self.select(&dirs.work, &now, &named, &sought);
            if is_partial {
                // The empty name stands for the work dir itself.
                artifacts.unlisted.push(String::new());
            }
            let is_supplied = |entry: &WorkDirEntry| self.held_document(hash(&dirs.work, entry));
            contents::keep(kept, &reader, is_supplied, &mut artifacts)?;
        }
        forget_root(&dirs.root().to_string_lossy(), &mut artifacts.answer);
        Ok(artifacts)
    }

    fn select<'a>(
        &self,
        work: &Path,
        now: &'a WorkDirListing,
        named: &[FileGlob],
        sought: &[FileGlob],
    ) -> Selection<'a> {
        // The shallowest come first, so that a deep tree of output cannot crowd out a report at the top.
        let mut entries = Vec::from_iter(&now.entries);
        entries.sort_by_cached_key(|(name, _)| name.matches('/').count());
        let mut kept = Vec::new();
        let mut changed = 0;
        let mut unchanged = 0;
        let mut matches = vec![0; sought.len()];
        let has_place = |count: &mut usize| {
            *count += 1;
            *count <= MOST_NAMES
        };
        for (name, entry) in entries {
            let is_changed = self.is_changed(work, name, entry);
            let is_read = named
                .iter()
                .any(|pattern| pattern.reads(name, &now.generated));
            let is_sought = sought
                .iter()
                .zip(&mut matches)
                .any(|(pattern, count)| pattern.matches(name) && has_place(count));
            let count = if is_changed {
                &mut changed
            } else {
                &mut unchanged
            };
            let is_listed = !entry.is_generated && has_place(count);
            if is_read || is_sought || is_listed {
                kept.push(KeptEntry {
                    name,
                    entry,
                    is_changed,
                    is_read,
                });
            }
        }
        let is_partial = changed > MOST_NAMES || unchanged > MOST_NAMES;
        Selection { kept, is_partial }
    }

    /// Whether a document had this hash before the agent started.
    fn held_document(&self, content: Option<String>) -> bool {
        content.is_some()
            && self
                .hashes
                .iter()
                .any(|(name, hash)| *hash == content && DocumentKind::of(name).is_some())
    }

    fn is_changed(&self, work: &Path, name: &str, now: &WorkDirEntry) -> bool {
        if now.is_generated || name.ends_with('/') {
            return false;
        }
        let Some(before) = self.listing.entries.get(name) else {
            return true;
        };
        if before.bytes != now.bytes {
            return true;
        }
        match self.hashes.get(name) {
            Some(hashed) => *hashed != hash(work, now),
            None => before.modified != now.modified,
        }
    }
}

fn hash(work: &Path, entry: &WorkDirEntry) -> Option<String> {
    let path = work.join(&entry.place);
    if !path.symlink_metadata().ok()?.is_file() {
        return None;
    }
    std::fs::read(path).ok().map(text::digest)
}

/// Leaves `/work/…` and `/config/…`, so that a stored answer is the same on any machine.
fn forget_root(root: &str, answer: &mut Answer) {
    fn forget(root: &str, words: &mut String) {
        if words.contains(root) {
            *words = words.replace(root, "");
        }
    }
    fn forget_inside(root: &str, value: &mut Value) {
        match value {
            Value::String(words) => forget(root, words),
            Value::Array(items) => {
                for item in items {
                    forget_inside(root, item);
                }
            }
            Value::Object(fields) => {
                for field in fields.values_mut() {
                    forget_inside(root, field);
                }
            }
            _ => {}
        }
    }
    forget(root, &mut answer.text);
    for step in &mut answer.transcript {
        match step {
            TranscriptStep::User { text } | TranscriptStep::Assistant { text } => {
                forget(root, text)
            }
            TranscriptStep::Tool { input, output, .. } => {
                forget(root, output);
                forget_inside(root, input);
            }
            TranscriptStep::Load { .. } => {}
        }
    }
}
