//! Copies of folders as a pending proposal would leave them, so that it can be measured first.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::open_entry::OpenEntry;
use super::step::ProposalStep;
use super::{ProposalQueue, QueuedProposal};
use crate::base::paths::{resolve, resolve_parent};
use crate::base::text::folder::FolderListing;
use crate::base::text::shown;
use crate::eval::{PendingChange, ProposedFile};
use crate::library::{Library, SKILL_FILE};

pub struct ProposalPreview {
    entry: QueuedProposal,
    /// Where the files of each skill that it restores are now, by the place that it goes to.
    restored: BTreeMap<PathBuf, PathBuf>,
}

impl ProposalQueue {
    /// Fails unless the proposal is pending and could be approved now.
    pub fn preview(&self, id: &str) -> Result<ProposalPreview> {
        let entry = self.waiting(id)?;
        if let Some(obstacle) = self.obstacle(&entry) {
            bail!(
                "proposal {id} is out of date: {obstacle:#}\n fix: run the command that proposed it again"
            );
        }
        let mut restored = BTreeMap::new();
        for step in &entry.proposal.steps {
            if let ProposalStep::Restore { path, slot, .. } = step {
                let skills = self.store.archive().skills()?;
                if let Some(archived) = skills.into_iter().find(|archived| archived.slot == *slot) {
                    restored.insert(path.clone(), archived.folder);
                }
            }
        }
        Ok(ProposalPreview { entry, restored })
    }
}

impl PendingChange for ProposalPreview {
    fn paths(&self) -> Vec<&Path> {
        self.entry.proposal.paths()
    }

    fn written(&self) -> Vec<ProposedFile> {
        let mut files = Vec::new();
        for step in &self.entry.proposal.steps {
            if let ProposalStep::Write { after, .. } = step {
                files.push(ProposedFile {
                    path: step.path().to_owned(),
                    bytes: after.bytes().to_vec(),
                });
            }
        }
        files
    }

    /// The copy holds no links. Those that a trial would not follow are left out.
    fn copy(&self, folder: &Path, scratch: &Path) -> Result<()> {
        std::fs::create_dir_all(scratch)?;
        let steps = &self.entry.proposal.steps;
        let gone = |path: &Path| {
            steps.iter().any(|step| {
                matches!(step, ProposalStep::Archive { .. }) && path.starts_with(step.path())
            })
        };
        // A skill may be a link to anywhere, and the size limit is each skill's own.
        let skills = Library::under([folder.to_owned()]).skills;
        let mut parts = vec![PathBuf::new()];
        for skill in &skills {
            if let Ok(part) = skill.dir.strip_prefix(folder) {
                parts.push(part.to_owned());
            }
        }
        parts.dedup();
        for part in &parts {
            let source: PathBuf = folder.join(part).components().collect();
            let real = resolve(&source)?;
            let target = scratch.join(part);
            if gone(&resolve_parent(&source)?) {
                continue;
            }
            if real.is_dir() {
                let skip =
                    |place: &Path| parts.contains(&part.join(place)) || gone(&real.join(place));
                let mut listing = FolderListing::of(&real, folder, &skip)?;
                // SKILL.md is read wherever a link takes it.
                let linked = listing
                    .stray_links
                    .iter()
                    .find(|link| **link == real.join(SKILL_FILE) && link.is_file());
                if let Some(link) = linked {
                    listing.files.push((SKILL_FILE.into(), link.clone()));
                }
                listing
                    .copy_to(&target)
                    .with_context(|| format!("cannot copy {}", shown(&source)))?;
            }
            self.overlay(&real, &target)
                .context("cannot write the copy that the proposal is tried on")?;
        }
        Ok(())
    }
}

impl ProposalPreview {
    /// Adds to `copy` what the proposal puts under `real`.
    fn overlay(&self, real: &Path, copy: &Path) -> Result<()> {
        for step in &self.entry.proposal.steps {
            let Ok(inside) = step.path().strip_prefix(real) else {
                continue;
            };
            let target = copy.join(inside);
            std::fs::create_dir_all(target.parent().unwrap_or(copy))?;
            match step {
                ProposalStep::Write {
                    after, executable, ..
                } => {
                    if *executable {
                        OpenEntry::open(&resolve(&target)?)?.create_file(true)?;
                    }
                    std::fs::write(&target, after.bytes())?;
                }
                ProposalStep::Restore { path, .. } => {
                    let dir = self
                        .restored
                        .get(path)
                        .context("the skill has left the archive")?;
                    FolderListing::of(dir, dir, &|_| false)?.copy_to(&target)?;
                }
                ProposalStep::Archive { .. } => {}
            }
        }
        Ok(())
    }
}
