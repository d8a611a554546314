//! Follows the session files that a program writes, for what its output leaves out.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::parse;

/// How much of each file has been read.
#[derive(Default)]
pub struct FileTail(HashMap<PathBuf, u64>);

impl FileTail {
    /// Hands over each record that is new in the wanted files under `dir`.
    pub fn read(
        &mut self,
        dir: &Path,
        wanted: impl Fn(&Path) -> bool,
        mut take: impl FnMut(&Path, &Value),
    ) {
        let files = walkdir::WalkDir::new(dir).into_iter().flatten();
        for file in files.filter(|entry| entry.file_type().is_file() && wanted(entry.path())) {
            // A file that cannot be read now is tried again.
            let _ = self.read_on(file.path(), &mut take);
        }
    }

    fn read_on(
        &mut self,
        path: &Path,
        take: &mut impl FnMut(&Path, &Value),
    ) -> std::io::Result<()> {
        let offset = self.0.entry(path.to_owned()).or_default();
        let mut file = BufReader::new(File::open(path)?);
        let mut line = Vec::new();
        file.seek(SeekFrom::Start(*offset))?;
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            *offset += line.len() as u64;
            take(path, &parse(&line));
            line.clear();
        }
        Ok(())
    }
}
