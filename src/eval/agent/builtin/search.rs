//! `Glob` and `Grep`. Like the file tools they go through a directory handle, and they follow no link.

use std::io;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde_json::Value;

use super::files::{ToolError, ToolPath, ToolReply, argument};
use super::tool_folders::ToolFolders;
use crate::base::text::{self, folder::slashed};

const SKIPPED: [&str; 2] = [".git", "node_modules"];
const MOST_LINES: usize = 250;
const LINE_CHARS: usize = 500;
const LARGEST_FILE: u64 = 8 << 20;

pub fn glob(folders: &ToolFolders, input: &Value) -> ToolReply {
    let top = ToolPath::at(folders, input["path"].as_str().unwrap_or_default())?;
    let files = files(&top, Some(argument(input, "pattern")?))?;
    Ok(listed(
        files.iter().map(|file| top.shown(file)).collect(),
        MOST_LINES,
    ))
}

pub fn grep(folders: &ToolFolders, input: &Value) -> ToolReply {
    let top = ToolPath::at(folders, input["path"].as_str().unwrap_or_default())?;
    let pattern = regex::RegexBuilder::new(argument(input, "pattern")?)
        .case_insensitive(input["-i"] == true)
        .build();
    let pattern = pattern.map_err(|error| error.to_string())?;
    let most = match input["head_limit"].as_u64() {
        None | Some(0) => MOST_LINES,
        Some(asked) => MOST_LINES.min(asked as usize),
    };
    let mut found = Vec::new();
    for file in files(&top, input["glob"].as_str())? {
        let Some(content) = searchable(&top, &file).map_err(|error| error.to_string())? else {
            continue;
        };
        let name = top.shown(&file);
        let mut hits = content
            .lines()
            .zip(1..)
            .filter(|(line, _)| pattern.is_match(line))
            .peekable();
        if hits.peek().is_none() {
            continue;
        }
        match input["output_mode"].as_str() {
            Some("content") => {
                // One line too many shows that there are more.
                for (line, number) in hits.take(most + 1) {
                    found.push(format!("{name}:{number}:{}", text::clip(line, LINE_CHARS)));
                }
            }
            Some("count") => found.push(format!("{name}:{}", hits.count())),
            _ => found.push(name),
        }
        if found.len() > most {
            break;
        }
    }
    Ok(listed(found, most))
}

/// The file's text, unless it is large, binary or closed.
fn searchable(top: &ToolPath, file: &Path) -> io::Result<Option<String>> {
    if top.dir.metadata(file)?.len() > LARGEST_FILE {
        return Ok(None);
    }
    match top.dir.read(file) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        bytes => Ok(text::decode_lossy(&bytes?)),
    }
}

/// The files at or below `top` that match `glob`, sorted.
fn files(top: &ToolPath, glob: Option<&str>) -> Result<Vec<PathBuf>, ToolError> {
    let glob = glob.map(|glob| matcher(top, glob)).transpose()?;
    if top.dir.is_file(&top.inside) {
        return Ok(vec![top.inside.clone()]);
    }
    let mut files = Vec::new();
    let mut pending = vec![top.inside.clone()];
    while let Some(folder) = pending.pop() {
        let entries = top
            .dir
            .read_dir(Path::new(".").join(&folder))
            .map_err(|error| error.to_string())?;
        for entry in entries.flatten() {
            let Ok(kind) = entry.file_type() else {
                continue;
            };
            let place = folder.join(entry.file_name());
            let below = place.strip_prefix(&top.inside).unwrap_or(&place);
            if kind.is_dir() && !SKIPPED.iter().any(|name| place.ends_with(name)) {
                pending.push(place);
            } else if kind.is_file() && glob.as_ref().is_none_or(|glob| glob.is_match(below)) {
                files.push(place);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Matches paths that start at `top`. A glob with no slash is for the name, at any depth.
fn matcher(top: &ToolPath, glob: &str) -> Result<GlobMatcher, String> {
    let pattern = if glob.contains('/') {
        relative_to(top, glob).trim_start_matches("./").to_owned()
    } else {
        format!("**/{glob}")
    };
    match GlobBuilder::new(&pattern).literal_separator(true).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(error.to_string()),
    }
}

/// A model may begin its glob with the whole path of `top`.
fn relative_to(top: &ToolPath, glob: &str) -> String {
    for spelling in top.spellings() {
        if spelling.is_absolute()
            && let Ok(below) = Path::new(glob).strip_prefix(&spelling)
        {
            return slashed(below);
        }
    }
    glob.to_owned()
}

fn listed(mut lines: Vec<String>, most: usize) -> String {
    if lines.len() > most {
        lines.truncate(most);
        lines.push("[cut: there are more]".to_owned());
    }
    if lines.is_empty() {
        "Nothing matches.".to_owned()
    } else {
        lines.join("\n")
    }
}
