//! One write or move on disk, and how to take it back from any point half way.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::content::FileBytes;
use super::open_entry::OpenEntry;
use super::tree;
use crate::base::text::shown;

/// The actions of one change touch separate paths, so the disk alone tells how
/// far each one got.
#[derive(Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "kebab-case")]
pub enum FileAction {
    Write {
        path: PathBuf,
        before: Option<FileBytes>,
        after: FileBytes,
        executable: bool,
    },
    Move {
        from: PathBuf,
        to: PathBuf,
        hash: String,
    },
}

impl FileAction {
    pub fn target(&self) -> &Path {
        match self {
            Self::Write { path, .. } | Self::Move { to: path, .. } => path,
        }
    }

    pub fn failure(&self) -> String {
        match self {
            Self::Write { path, .. } => format!("cannot write {}", shown(path)),
            Self::Move { from, to, .. } => format!("cannot move {} to {}", shown(from), shown(to)),
        }
    }

    pub fn check(&self) -> Result<()> {
        match self {
            Self::Write { path, before, .. } => {
                expect(path, before.as_ref().map(FileBytes::hash).as_deref())
            }
            Self::Move { from, to, hash } => {
                expect(from, Some(hash))?;
                expect(to, None)
            }
        }
    }

    /// Does the slow part, which can also fill the disk, while nothing shows yet.
    pub fn stage(&self, temp: &TempNames) -> Result<()> {
        if let Self::Write {
            path,
            after,
            executable,
            ..
        } = self
        {
            let place = OpenEntry::open(path)?;
            temp.beside(&place, "new")?
                .stage(after.bytes(), &place, *executable)?;
        }
        Ok(())
    }

    pub fn perform(&self, temp: &TempNames) -> Result<()> {
        self.check()?;
        let to = OpenEntry::open(self.target())?;
        let staged = temp.beside(&to, "new")?;
        let Self::Move { from, hash, .. } = self else {
            return Ok(staged.replace(&to)?);
        };
        let source = OpenEntry::open(from)?;
        match source.move_to(&to) {
            // A read-only folder can be renamed only within its parent, so it is copied too.
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::CrossesDevices | ErrorKind::PermissionDenied
                ) =>
            {
                let aside = temp.beside(&source, "old")?;
                tree::copy(&source, &staged)?;
                source.move_to(&aside)?;
                if tree::hash(&staged)? != *hash || tree::hash(&aside)? != *hash {
                    bail!(PathConflict {
                        path: from.clone(),
                        what: "changed while it was copied"
                    });
                }
                Ok(staged.move_to(&to)?)
            }
            moved => Ok(moved?),
        }
    }

    /// Safe to repeat, and leaves alone whatever somebody else has written since.
    pub fn roll_back(&self, temp: &TempNames) -> Result<()> {
        let Some(to) = OpenEntry::find(self.target())? else {
            return Ok(());
        };
        let staged = temp.beside(&to, "new")?;
        staged.discard()?;
        let found = tree::hash_at(self.target())?;
        match self {
            Self::Write { after, .. } if found != Some(after.hash()) => {}
            Self::Write { before: None, .. } => to.discard()?,
            Self::Write {
                before: Some(before),
                ..
            } => {
                staged.stage(before.bytes(), &to, false)?;
                staged.replace(&to)?;
            }
            Self::Move { from, hash, .. } => {
                let Some(source) = OpenEntry::find(from)? else {
                    return Ok(());
                };
                let aside = temp.beside(&source, "old")?;
                if aside.metadata()?.is_some() {
                    aside.move_to(&source)?;
                }
                let at_source = tree::hash_at(from)?;
                let has_arrived = found.as_ref() == Some(hash);
                if !has_arrived {
                    return Ok(());
                }
                match at_source {
                    None => to.move_to(&source)?,
                    Some(original) if original == *hash => {
                        to.move_to(&staged)?;
                        staged.discard()?;
                    }
                    Some(_) => bail!("{} is in the way of moving it back", shown(from)),
                }
            }
        }
        Ok(())
    }

    /// Drops the original of a move that had to copy, once its copy is for good.
    pub fn finish(&self, temp: &TempNames) -> Result<()> {
        if let Self::Move { from, .. } = self
            && let Some(source) = OpenEntry::find(from)?
        {
            temp.beside(&source, "old")?.discard()?;
        }
        Ok(())
    }
}

/// A path that is not as the change expects.
#[derive(Debug, thiserror::Error)]
#[error("{} {what}", shown(.path))]
pub struct PathConflict {
    pub path: PathBuf,
    pub what: &'static str,
}

/// Fails unless what is at `path` has the hash `wanted`. `None` wants nothing to be there.
fn expect(path: &Path, wanted: Option<&str>) -> Result<()> {
    let found = tree::hash_at(path)?;
    if found.as_deref() == wanted {
        return Ok(());
    }
    let what = if found.is_none() {
        "is gone"
    } else if wanted.is_none() {
        "exists now"
    } else {
        "has changed"
    };
    bail!(PathConflict {
        path: path.to_owned(),
        what
    })
}

/// The names of an action's temporary files, which lie beside the real ones.
pub struct TempNames(pub String);

impl TempNames {
    fn beside(&self, place: &OpenEntry, suffix: &str) -> std::io::Result<OpenEntry> {
        OpenEntry::within(&place.dir, format!(".skillsift-{}.{suffix}", self.0))
    }
}
