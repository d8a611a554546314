//! Private state: folders only their owner can read, locks, and files that are whole or absent.

use std::fs::{DirBuilder, File};
use std::io::{BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::base::record::FORMAT;
use crate::base::text::{self, Diagnostic, SizeLimit, shown};

/// The `.gitignore` of a results folder that skillsift creates.
pub const IGNORE_RESULTS: &str = "# Runs quote your files. Delete this file to commit them.\n*\n";

/// Creates `dir` and its missing parents, readable by their owner only, and returns it.
pub fn private_dir(dir: PathBuf) -> Result<PathBuf> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(&dir)
        .with_context(|| format!("cannot create {}", shown(&dir)))?;
    Ok(dir)
}

/// Waits for an exclusive lock on `path`, which lasts until the file is dropped or the process dies.
pub fn lock(path: &Path) -> Result<File> {
    let file = File::options()
        .create(true)
        .write(true)
        .truncate(false)
        .open(path);
    file.and_then(|file| file.lock().map(|()| file))
        .with_context(|| format!("cannot lock {}", shown(path)))
}

/// Replaces `path` in one step, so that a crash leaves the old content or the new. Who may read it
/// is for its folder to say.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let dir = path
        .parent()
        .filter(|dir| !dir.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let replace = || -> std::io::Result<()> {
        let mut file = tempfile::Builder::new().make_in(dir, |path| File::create_new(path))?;
        file.write_all(bytes.as_ref())?;
        file.as_file().sync_data()?;
        file.persist(path)?;
        Ok(())
    };
    replace().with_context(|| format!("cannot write {}", shown(path)))
}

/// A struct or map with `"format"` put first.
#[derive(Serialize)]
pub struct Versioned<'a, T> {
    format: u32,
    #[serde(flatten)]
    value: &'a T,
}

pub fn versioned<T>(value: &T) -> Versioned<'_, T> {
    Versioned {
        format: FORMAT,
        value,
    }
}

/// Stores a struct with its format version, and without any key in use.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(&versioned(value))? + "\n";
    write(path, text::secrets::scrub(&json).as_bytes())
}

/// Reads what `write_json` stored; `None` if there is no such file.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    if std::fs::metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Ok(None);
    }
    let json = text::read(path, SizeLimit::STORED)?;
    check_format(path, json.as_bytes())?;
    let damaged = |error: serde_json::Error| {
        Diagnostic::new(path, format!("the file is damaged: {error}"))
            .line(error.line())
            .fix("restore it from a backup, or move it away")
    };
    Ok(Some(serde_json::from_str(&json).map_err(damaged)?))
}

/// The lines of a file of JSON objects, each with its line end. A later version's is refused.
pub fn json_lines(path: PathBuf, file: File) -> impl Iterator<Item = Result<Vec<u8>, Diagnostic>> {
    let mut reader = BufReader::new(file);
    let most = SizeLimit::STORED_LINE.bytes();
    let mut read = move || {
        let path = path.as_path();
        let mut line = Vec::new();
        reader
            .by_ref()
            .take(most + 1)
            .read_until(b'\n', &mut line)
            .map_err(|error| Diagnostic::io(path, &error))?;
        SizeLimit::STORED_LINE.check(path, line.len() as u64)?;
        check_format(path, &line)?;
        if line.is_empty() {
            Ok(None)
        } else {
            Ok(Some(line))
        }
    };
    std::iter::from_fn(move || read().transpose())
}

/// Refuses a JSON object that a later version of skillsift wrote.
fn check_format(path: &Path, json: &[u8]) -> Result<(), Diagnostic> {
    #[derive(Deserialize)]
    struct Header {
        format: u64,
    }
    match serde_json::from_slice(json) {
        Ok(Header { format }) if format > u64::from(FORMAT) => Err(Diagnostic::new(
            path,
            format!("the file has format {format}, and this skillsift reads up to format {FORMAT}"),
        )
        .fix("upgrade skillsift")),
        _ => Ok(()),
    }
}

/// The names of the JSON files in `dir`, without their ending.
pub fn json_names(dir: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for file in text::folder::children(dir)? {
        let file_name = file.file_name().and_then(|name| name.to_str());
        if let Some(name) = file_name.and_then(|name| name.strip_suffix(".json")) {
            names.push(name.to_owned());
        }
    }
    Ok(names)
}
