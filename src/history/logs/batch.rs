//! Reads many files on every core, in bounded memory, with the outcome of reading them in order.

use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::event::{EventOrigin, EventSink, ReadReport};
use super::file;
use crate::base::text::Diagnostic;

/// The size of the files whose events may wait in memory together. A larger file streams alone.
const BATCH_BYTES: u64 = 12 << 20;

type FileOutcome = Result<Option<ReadReport>, Diagnostic>;

pub fn read(mut files: &[PathBuf], sink: &mut EventSink, mut done: impl FnMut(&Path, FileOutcome)) {
    let keep = sink.keep;
    while let [first, ..] = files {
        let mut bytes = 0;
        let fits = |path: &&PathBuf| {
            bytes += path.metadata().map_or(0, |about| about.len());
            bytes <= BATCH_BYTES
        };
        let (batch, rest) = files.split_at(files.iter().take_while(fits).count().max(1));
        files = rest;
        if batch.len() == 1 {
            done(first, file::read(first, sink));
            continue;
        }
        let record = |path: &PathBuf| {
            let mut events = Vec::new();
            let receiver = &mut |origin: &EventOrigin, event| events.push((origin.clone(), event));
            (file::read(path, &mut EventSink { receiver, keep }), events)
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
