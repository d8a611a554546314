//! Reads many files on every core, in bounded memory, with the outcome of reading them in order.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::event::{EventOrigin, EventSink, LogEvent, ReadReport};
use super::file;
use crate::base::text::Diagnostic;

/// The size of the files whose events may wait in memory together. A larger file streams alone.
const BATCH_BYTES: u64 = 12 << 20;

type FileOutcome = Result<Option<ReadReport>, Diagnostic>;

pub fn read(mut files: &[PathBuf], sink: &mut EventSink, mut done: impl FnMut(&Path, FileOutcome)) {
    let keep = sink.keep;
    while !files.is_empty() {
        let (batch, rest) = files.split_at(batch_length(files));
        files = rest;
        if let [only] = batch {
            done(only, read_one(only, sink));
            continue;
        }
        let record = |path: &PathBuf| {
            let mut events = Vec::new();
            let receiver = &mut |origin: &EventOrigin, event| events.push((origin.clone(), event));
            let outcome = read_one(path, &mut EventSink { receiver, keep });
            (outcome, events)
        };
        let recorded: Vec<_> = batch.par_iter().with_max_len(1).map(record).collect();
        for (path, (outcome, events)) in batch.iter().zip(recorded) {
            for (origin, event) in events {
                sink.accept(&origin, event);
            }
            done(path, outcome);
        }
    }
}

/// How many of the first files are read together. It is at least one.
fn batch_length(files: &[PathBuf]) -> usize {
    let mut bytes = 0;
    for (at, path) in files.iter().enumerate() {
        bytes += path.metadata().map_or(0, |about| about.len());
        if bytes > BATCH_BYTES {
            return at.max(1);
        }
    }
    files.len()
}

fn read_one(path: &Path, sink: &mut EventSink) -> FileOutcome {
    let outcome = file::read(path, sink);
    sink.accept(&EventOrigin::default(), LogEvent::EndOfFile);
    outcome
}
