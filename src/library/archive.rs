//! The archive: a numbered slot for each thing taken out of a library, and a label beside it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::config::Settings;
use crate::base::paths::{resolve, resolve_parent};
use crate::base::state;

#[derive(Serialize, Deserialize)]
pub struct ArchiveLabel {
    /// `None` for a file that an undone proposal had created.
    pub skill: Option<String>,
    pub from: PathBuf,
    pub time: Timestamp,
}

#[derive(Clone, Debug)]
pub struct ArchivedSkill {
    pub id: String,
    /// Where its files can be read: in the archive, or for a linked skill where the link led.
    pub folder: PathBuf,
    /// Where it was, and where it goes back to.
    pub from: PathBuf,
    pub time: Timestamp,
    /// The number of the proposal that archived it, a hyphen, and that of the step.
    pub slot: String,
    pub stored: PathBuf,
    /// For a skill that went along inside another, its place in that one, which the other fields describe.
    pub inside: PathBuf,
}

impl ArchivedSkill {
    /// The number of the proposal that archived it.
    pub(super) fn proposal(&self) -> Option<u64> {
        self.slot.split('-').next()?.parse().ok()
    }
}

pub struct Archive {
    pub dir: PathBuf,
}

impl Archive {
    pub fn open(settings: &Settings) -> Result<Self> {
        Ok(Self::under(&resolve(&settings.private)?))
    }

    pub fn under(private: &Path) -> Self {
        Self {
            dir: private.join("archive"),
        }
    }

    pub fn label_file(&self, slot: &str) -> PathBuf {
        self.dir.join(format!("{slot}.json"))
    }

    /// Where the thing from `path` lies while it is in `slot`.
    pub fn stored(&self, slot: &str, path: &Path) -> PathBuf {
        self.dir
            .join(slot)
            .join(path.file_name().unwrap_or_default())
    }

    /// From any library, newest first. A label whose slot is empty belongs to a skill that has been restored.
    pub fn skills(&self) -> Result<Vec<ArchivedSkill>> {
        let mut found = Vec::new();
        for slot in state::json_names(&self.dir)? {
            let label = state::read_json(&self.label_file(&slot))?;
            let Some(ArchiveLabel {
                skill: Some(id),
                from,
                time,
            }) = label
            else {
                continue;
            };
            let stored = self.stored(&slot, &from);
            let folder = match stored.read_link() {
                Ok(target) => resolve(&from.with_file_name(target))?,
                Err(_) if stored.exists() => stored.clone(),
                Err(_) => continue,
            };
            found.push(ArchivedSkill {
                id,
                folder,
                from,
                time,
                slot,
                stored,
                inside: PathBuf::new(),
            });
        }
        found.sort_by(|a, b| (b.time, &a.slot).cmp(&(a.time, &b.slot)));
        Ok(found)
    }

    /// Whether any library's skill of this id is in it. A check must not fail on what is in the private folder.
    pub fn has(settings: &Settings, id: &str) -> bool {
        Self::open(settings)
            .and_then(|archive| archive.skills())
            .is_ok_and(|all| all.iter().any(|gone| gone.id == id))
    }

    /// As `skills`, for those that lay under one of `roots`.
    pub fn skills_from<'a>(
        &self,
        roots: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Vec<ArchivedSkill>> {
        let roots: Vec<_> = roots
            .into_iter()
            .flat_map(|root| [resolve(root), resolve_parent(root)])
            .flatten()
            .collect();
        let mut skills = self.skills()?;
        skills.retain(|skill| roots.iter().any(|root| skill.from.starts_with(root)));
        Ok(skills)
    }
}
