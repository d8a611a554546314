//! The file tools. They go through directory handles, so no path or link leads out of the trial.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use serde_json::Value;

use super::tool_folders::{ToolFolders, ToolPlace};
use crate::base::record::TrialError;
use crate::base::text::{self, SizeLimit};

/// About 25,000 tokens.
const MOST_BYTES: usize = 100_000;
const LONGEST_LINE: usize = MOST_BYTES / 4;
const FILE_LIMIT: SizeLimit = SizeLimit {
    what: "this tool",
    mebibytes: 32,
};
/// The most that one edit may put into a file.
const MOST_REPLACED_BYTES: usize = 32 << 20;

pub type ToolReply = Result<String, ToolError>;

pub enum ToolError {
    /// For the model to read.
    Complaint(String),
    Trial(TrialError),
}

impl<T: Into<String>> From<T> for ToolError {
    fn from(complaint: T) -> Self {
        Self::Complaint(complaint.into())
    }
}

pub fn argument<'a>(input: &'a Value, name: &str) -> Result<&'a str, String> {
    input[name]
        .as_str()
        .ok_or_else(|| format!("`{name}` is required, as a string"))
}

pub fn read(folders: &ToolFolders, input: &Value) -> ToolReply {
    let content = ToolPath::of(folders, input)?.read()?;
    let number = |name| input[name].as_u64().map(|number| number as usize);
    let skipped = number("offset").unwrap_or(1).saturating_sub(1);
    let limit = number("limit").unwrap_or(usize::MAX);
    let lines = content.split_inclusive('\n').enumerate();
    let mut shown = String::new();
    for (index, line) in lines.skip(skipped).take(limit) {
        if shown.len() > MOST_BYTES {
            shown += &format!("\n[cut: read on from offset {}]", index + 1);
            break;
        }
        shown += &text::clip(line, LONGEST_LINE);
    }
    Ok(if shown.is_empty() {
        "(no lines)".to_owned()
    } else {
        shown
    })
}

pub fn write(folders: &ToolFolders, input: &Value) -> ToolReply {
    ToolPath::of(folders, input)?.write(argument(input, "content")?)
}

pub fn edit(folders: &ToolFolders, input: &Value) -> ToolReply {
    let place = ToolPath::of(folders, input)?;
    let old = argument(input, "old_string")?;
    let new = argument(input, "new_string")?;
    let content = place.read()?;
    if old.is_empty() && !content.is_empty() {
        return Err("`old_string` is empty".into());
    }
    let count = content.matches(old).count();
    if count == 0 {
        return Err("`old_string` is not in the file".into());
    }
    if count > 1 && input["replace_all"] != true {
        let complaint =
            format!("`old_string` occurs {count} times; give more of it, or set `replace_all`");
        return Err(complaint.into());
    }
    if count.saturating_mul(new.len()) > MOST_REPLACED_BYTES {
        return Err("the file would be too large".into());
    }
    place.write(&content.replace(old, new))
}

/// A path that a tool was given, inside one of the trial's folders.
pub struct ToolPath {
    root: PathBuf,
    pub dir: Dir,
    pub inside: PathBuf,
    root_name: PathBuf,
}

impl ToolPath {
    pub fn at(folders: &ToolFolders, given: &str) -> Result<Self, String> {
        let ToolPlace {
            root,
            inside,
            root_name,
        } = folders.find(given)?;
        let dir = Dir::open_ambient_dir(&root, cap_std::ambient_authority())
            .map_err(|error| error.to_string())?;
        Ok(Self {
            root,
            dir,
            inside,
            root_name,
        })
    }

    fn of(folders: &ToolFolders, input: &Value) -> Result<Self, String> {
        let file = Self::at(folders, argument(input, "file_path")?)?;
        // Opening a FIFO would stall every trial.
        if let Ok(found) = file.dir.metadata(&file.inside)
            && !found.is_file()
        {
            return Err("that is not a regular file; list a folder with Glob".to_owned());
        }
        Ok(file)
    }

    /// The ways in which a model may spell this path in full.
    pub fn spellings(&self) -> [PathBuf; 2] {
        [&self.root, &self.root_name].map(|root| root.join(&self.inside))
    }

    /// A file under the same root, as the model can give it back to a tool.
    pub fn shown(&self, inside: &Path) -> String {
        self.root_name.join(inside).display().to_string()
    }

    fn read(&self) -> ToolReply {
        let size = self
            .dir
            .metadata(&self.inside)
            .map_err(|error| error.to_string())?
            .len();
        FILE_LIMIT
            .check(&self.inside, size)
            .map_err(|problem| problem.message)?;
        let bytes = self
            .dir
            .read(&self.inside)
            .map_err(|error| error.to_string())?;
        text::decode_lossy(&bytes).ok_or_else(|| "that is not a text file".into())
    }

    fn write(&self, content: &str) -> ToolReply {
        let folder = self.inside.parent().unwrap_or(Path::new(""));
        self.dir
            .create_dir_all(folder)
            .and_then(|()| self.dir.write(&self.inside, content))
            .map_err(|error| match error.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded => ToolError::Trial(
                    TrialError::Error(format!("a file could not be written: {error}")),
                ),
                _ => error.to_string().into(),
            })?;
        Ok(format!("Wrote {}.", self.shown(&self.inside)))
    }
}
