//! The cache of what has been paid for. Each key has a file, to which entries are only appended, so
//! a kill can tear nothing but its last line. Expired entries are dropped by a run that has the cache to itself.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::base::state;
use crate::base::text::{Diagnostic, shown};

const LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// Enough of a file to hold its first entry's time, without that entry's value, which may be large.
const HEAD_BYTES: u64 = 512;

#[derive(Serialize, Deserialize)]
struct CacheEntry<T> {
    slot: String,
    time: Timestamp,
    value: T,
}

pub struct CacheHit<T> {
    pub value: T,
    /// An earlier run paid for it.
    pub reused: bool,
}

#[derive(Clone, Copy)]
struct EntryPosition {
    offset: u64,
    length: usize,
    reused: bool,
}

pub struct Cache {
    dir: PathBuf,
    fresh: bool,
    /// Shared by the runs under way, whose files must not be rewritten.
    lock: OnceCell<File>,
    /// Where each slot's entry lies, for the keys looked at so far.
    places: RefCell<HashMap<String, HashMap<String, EntryPosition>>>,
}

impl Cache {
    /// Touches nothing on disk. With `fresh`, only what this run puts in is found again.
    pub fn new(private: &Path, fresh: bool) -> Self {
        Self {
            dir: private.join("cache"),
            fresh,
            lock: OnceCell::new(),
            places: RefCell::default(),
        }
    }

    /// Creates the folder, so that failing to shows before anything is paid for, and drops what has expired.
    pub fn prepare(&self) -> Result<()> {
        let dir = state::private_dir(self.dir.clone())?;
        let path = self.dir.with_extension("lock");
        let lock = File::create(&path).map_err(|error| Diagnostic::io(&path, &error))?;
        if lock.try_lock().is_ok() {
            self.drop_all_expired(&dir)?;
            lock.unlock()?;
        }
        // Where files cannot be locked, nothing is ever rewritten either.
        if lock.lock_shared().is_ok() {
            self.lock.get_or_init(|| lock);
        }
        Ok(())
    }

    fn drop_all_expired(&self, dir: &Path) -> Result<()> {
        let oldest = Timestamp::now().checked_sub(LIFETIME)?;
        for entry in std::fs::read_dir(dir)?.flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            // A file that cannot be read or rewritten, such as a later version's, stays as it is.
            if let Some(key) = name.strip_suffix(".jsonl")
                && is_a_key(key)
                && drop_expired(&entry.path(), oldest).unwrap_or(false)
            {
                self.places.borrow_mut().remove(key);
            }
        }
        Ok(())
    }

    /// `key` is a hash of all that could change the value; `slot` tells its tries apart.
    pub fn get<T: DeserializeOwned>(&self, key: &str, slot: &str) -> Result<Option<CacheHit<T>>> {
        if !self.places.borrow().contains_key(key) {
            let places = self.index(key)?;
            self.places.borrow_mut().insert(key.to_owned(), places);
        }
        let Some(&place) = self.places.borrow()[key].get(slot) else {
            return Ok(None);
        };
        match self.read_entry(key, place) {
            Some(entry) if entry.slot == slot => Ok(Some(CacheHit {
                value: entry.value,
                reused: place.reused,
            })),
            _ => Ok(None),
        }
    }

    /// An entry that cannot be read is a miss.
    fn read_entry<T: DeserializeOwned>(
        &self,
        key: &str,
        place: EntryPosition,
    ) -> Option<CacheEntry<T>> {
        let mut file = File::open(self.path(key)).ok()?;
        file.seek(SeekFrom::Start(place.offset)).ok()?;
        let mut line = vec![0; place.length];
        file.read_exact(&mut line).ok()?;
        serde_json::from_slice(&line).ok()
    }

    pub fn put(&self, key: &str, slot: &str, value: &impl Serialize) -> Result<()> {
        let entry = CacheEntry {
            slot: slot.to_owned(),
            time: Timestamp::now(),
            value,
        };
        // The leading newline closes a line that a kill left torn.
        let line = format!("\n{}", super::json_line(&entry)?);
        let append = || {
            let mut file = File::options()
                .create(true)
                .append(true)
                .open(self.path(key))?;
            file.write_all(line.as_bytes())?;
            file.stream_position()
        };
        let end = append()
            .with_context(|| format!("cannot write to the cache in {}", shown(&self.dir)))?;
        let place = EntryPosition {
            offset: end.saturating_sub(line.len() as u64),
            length: line.len(),
            reused: false,
        };
        self.places
            .borrow_mut()
            .entry(key.to_owned())
            .or_default()
            .insert(slot.to_owned(), place);
        Ok(())
    }

    fn index(&self, key: &str) -> Result<HashMap<String, EntryPosition>> {
        let path = self.path(key);
        let file = match File::open(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(HashMap::new()),
            other => other.map_err(|error| Diagnostic::io(&path, &error))?,
        };
        let oldest = Timestamp::now().checked_sub(LIFETIME)?;
        let mut places = HashMap::new();
        let mut offset = 0;
        for line in state::json_lines(path, file) {
            let line = line?;
            if let Ok(entry) = serde_json::from_slice::<CacheEntry<IgnoredAny>>(&line)
                && entry.time >= oldest
                && !self.fresh
            {
                places.insert(
                    entry.slot,
                    EntryPosition {
                        offset,
                        length: line.len(),
                        reused: true,
                    },
                );
            }
            offset += line.len() as u64;
        }
        Ok(places)
    }

    fn path(&self, key: &str) -> PathBuf {
        self.dir.join(format!("{key}.jsonl"))
    }
}

fn is_a_key(name: &str) -> bool {
    name.len() == 64 && name.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// The time of the entry that `head` is the start of.
fn first_time(head: &str) -> Option<Timestamp> {
    let (_, rest) = head.split_once(r#""time":""#)?;
    rest.split('"').next()?.parse().ok()
}

/// Whether there was anything to drop. Entries are in the order of their times, so the first one tells.
fn drop_expired(path: &Path, oldest: Timestamp) -> Result<bool> {
    let mut head = Vec::new();
    File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head)?;
    if first_time(&String::from_utf8_lossy(&head)).is_none_or(|first| first >= oldest) {
        return Ok(false);
    }
    let mut kept = Vec::new();
    for line in state::json_lines(path.to_owned(), File::open(path)?) {
        let line = line?;
        let entry = serde_json::from_slice::<CacheEntry<IgnoredAny>>(&line);
        if entry.is_ok_and(|entry| entry.time >= oldest) {
            kept.extend(line);
        }
    }
    if kept.is_empty() {
        std::fs::remove_file(path)?
    } else {
        state::write(path, kept)?
    }
    Ok(true)
}
