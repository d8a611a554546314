//! A change that has not happened yet: its steps, each with the state that it starts from.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::content::FileBytes;
use super::open_entry::confine;
use super::step::{Append, ProposalStep};
use super::tree;
use crate::base::paths::resolve_parent;
use crate::base::text::{self, Diagnostic, SizeLimit, shown};
use crate::library::{LibraryWithArchive, Skill};

/// Building one reads files and writes none. Each method takes a `root` that the step may not
/// leave, by `..` or by a link, so the path below it can come from a model or a script.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub title: String,
    pub note: Option<String>,
    pub key: Option<String>,
    /// Set if it adds drafted cases to a case file, and does nothing else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drafted_from: Option<DraftSource>,
    pub(super) steps: Vec<ProposalStep>,
}

impl Proposal {
    pub fn new(title: impl AsRef<str>) -> Self {
        Self {
            title: text::one_line(title.as_ref()),
            note: None,
            key: None,
            drafted_from: None,
            steps: Vec::new(),
        }
    }

    /// Names what is proposed, so that it is not queued again while it waits or once it is rejected.
    pub fn with_key(self, key: impl Into<String>) -> Self {
        Self {
            key: Some(key.into()),
            ..self
        }
    }

    /// The reasons, for the person who decides.
    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self {
            note: Some(note.into()),
            ..self
        }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    pub fn paths(&self) -> Vec<&Path> {
        self.steps.iter().map(ProposalStep::path).collect()
    }

    /// The file that it writes, if that is its only step and the file is text.
    pub fn only_edit(&self) -> Option<TextEdit<'_>> {
        let [
            ProposalStep::Write {
                path,
                before,
                after,
                ..
            },
        ] = &self.steps[..]
        else {
            return None;
        };
        let before = match before {
            Some(bytes) => bytes.text(path).ok()?,
            None => String::new(),
        };
        Some(TextEdit {
            path,
            before,
            after: after.text(path).ok()?,
        })
    }

    /// Whether a path of this one is `path`, holds it or lies in it.
    pub(super) fn touches(&self, path: &Path) -> bool {
        self.paths()
            .iter()
            .any(|own| own.starts_with(path) || path.starts_with(own))
    }

    /// Whether `path` moves already, alone or inside a folder.
    fn covers(&self, path: &Path) -> bool {
        self.paths().iter().any(|own| path.starts_with(own))
    }

    /// Adds a file that must not exist yet.
    pub fn create(
        &mut self,
        root: &Path,
        file: impl AsRef<Path>,
        content: impl AsRef<[u8]>,
    ) -> Result<()> {
        let path = vacant(confine(root, file.as_ref())?)?;
        self.push(ProposalStep::Write {
            path,
            before: None,
            after: FileBytes(content.as_ref().into()),
            append: None,
            executable: false,
        })
    }

    /// Adds a copy of `source`, which can be run if that can.
    pub fn copy(&mut self, source: &Path, root: &Path, file: &Path) -> Result<()> {
        let path = vacant(confine(root, file)?)?;
        let after = FileBytes(text::read_bytes(source, limit_for(source))?);
        let executable = cfg!(unix) && which::which(source).is_ok();
        self.push(ProposalStep::Write {
            path,
            before: None,
            after,
            append: None,
            executable,
        })
    }

    /// Creates or replaces a file, keeping its encoding and line ends. The same text adds no step.
    pub fn write(
        &mut self,
        root: &Path,
        file: impl AsRef<Path>,
        text: impl AsRef<str>,
    ) -> Result<()> {
        let path = confine(root, file.as_ref())?;
        let text = text.as_ref();
        let before = read(&path)?;
        if before
            .as_ref()
            .is_some_and(|old| old.text(&path).is_ok_and(|old| old == text))
        {
            return Ok(());
        }
        let after = FileBytes::like(before.as_ref(), &path, text)?;
        self.push(ProposalStep::Write {
            path,
            before,
            after,
            append: None,
            executable: false,
        })
    }

    /// Adds lines to the end of a file, or creates it. It may not grow past `cap` characters.
    pub fn append(
        &mut self,
        root: &Path,
        file: impl AsRef<Path>,
        lines: impl AsRef<str>,
        cap: Option<usize>,
    ) -> Result<()> {
        let path = confine(root, file.as_ref())?;
        let before = read(&path)?;
        let append = Append {
            lines: lines.as_ref().to_owned(),
            cap,
        };
        self.push(append.step(path, before)?)
    }

    /// Moves each of the skill's folders to the archive. A link goes as a link, and its target stays.
    pub fn archive(&mut self, library: &LibraryWithArchive, skill: &Skill) -> Result<()> {
        for dir in library.folders_of(skill) {
            let path = resolve_parent(dir)?;
            if !self.covers(&path) {
                self.push(ProposalStep::Archive {
                    hash: hash_of(&path)?,
                    path,
                    skill: skill.id.clone(),
                })?;
            }
        }
        Ok(())
    }

    /// Brings the skill `id` back to every place that it last left.
    pub fn restore(&mut self, library: &LibraryWithArchive, id: &str) -> Result<()> {
        for archived in library.last_archived(id) {
            let path = vacant(resolve_parent(&archived.from)?)?;
            if !self.covers(&path) {
                self.push(ProposalStep::Restore {
                    path,
                    hash: hash_of(&archived.stored)?,
                    slot: archived.slot.clone(),
                })?;
            }
        }
        Ok(())
    }

    fn push(&mut self, step: ProposalStep) -> Result<()> {
        if let ProposalStep::Write { path, after, .. } = &step {
            limit_for(path).check(path, after.bytes().len() as u64)?;
        }
        let path = step.path();
        ensure!(
            path.to_str().is_some(),
            Diagnostic::new(path, "the name is not UTF-8").fix("rename it")
        );
        ensure!(
            !self.touches(path),
            "one proposal cannot change {} twice",
            shown(path)
        );
        self.steps.push(step);
        Ok(())
    }
}

/// What a model was shown when it drafted cases.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DraftSource {
    Skill,
    /// Requests from the logs too, which must stay out of the workspace until a person approves.
    Logs,
}

pub struct TextEdit<'a> {
    pub path: &'a Path,
    /// Empty for a new file.
    pub before: String,
    pub after: String,
}

pub(super) fn limit_for(path: &Path) -> SizeLimit {
    match path.extension().and_then(|ending| ending.to_str()) {
        Some("md") => SizeLimit::MARKDOWN,
        _ => SizeLimit {
            what: "a proposed file",
            ..SizeLimit::CASES
        },
    }
}

fn read(path: &Path) -> Result<Option<FileBytes>> {
    if !path
        .try_exists()
        .map_err(|error| Diagnostic::io(path, &error))?
    {
        return Ok(None);
    }
    let bytes = text::read_bytes(path, limit_for(path))?;
    // Undo needs a copy of the file, and no copy may hold a key.
    let plain = String::from_utf8_lossy(&bytes);
    ensure!(
        text::secrets::scrub(&plain) == plain,
        Diagnostic::new(path, "the file holds your API key").fix("move the key to the environment")
    );
    Ok(Some(FileBytes(bytes)))
}

fn vacant(path: PathBuf) -> Result<PathBuf> {
    ensure!(
        tree::hash_at(&path)?.is_none(),
        Diagnostic::new(&path, "something is already there")
            .fix("move it away, or choose another name")
    );
    Ok(path)
}

fn hash_of(path: &Path) -> Result<String> {
    tree::hash_at(path)?.with_context(|| format!("{} does not exist", shown(path)))
}
