//! What a person can do with a queued proposal: approve, reject, revise or undo it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};

use super::action::{FileAction, PathConflict};
use super::content::FileBytes;
use super::proposal::limit_for;
use super::step::ProposalStep;
use super::store::{ProposalStatus, QueuedProposal};
use super::{Pins, ProposalQueue, journal};
use crate::base::state;
use crate::library::{Archive, ArchiveLabel, Skill};

impl ProposalQueue {
    /// The proposal, if it still waits.
    pub fn waiting(&self, id: &str) -> Result<QueuedProposal> {
        let entry = self.get(id)?;
        ensure!(
            entry.status == ProposalStatus::Pending,
            "proposal {id} is not pending: it was {}",
            entry.status
        );
        Ok(entry)
    }

    /// `ids` without repeats, if all of them wait, so that a slip in the last changes nothing.
    pub fn all_waiting(&self, ids: &[String]) -> Result<Vec<String>> {
        let mut seen = BTreeSet::new();
        let mut distinct = Vec::new();
        for typed in ids {
            let id = self.waiting(typed)?.id;
            if seen.insert(id) {
                distinct.push(id.to_string());
            }
        }
        Ok(distinct)
    }

    /// Why a pending proposal cannot be applied as the files are now.
    pub fn obstacle(&self, entry: &QueuedProposal) -> Option<anyhow::Error> {
        self.forward(entry)
            .and_then(|actions| actions.iter().try_for_each(FileAction::check))
            .err()
    }

    pub fn approve(&self, id: &str) -> Result<QueuedProposal> {
        let _lock = self.lock()?;
        let mut entry = self.waiting(id)?;
        let actions = self.forward(&entry)?;
        journal::commit(&self.store, &mut entry, ProposalStatus::Applied, actions).map_err(
            |error| {
                let fix = if error.is::<PathConflict>() {
                    "\n fix: run the command that proposed it again"
                } else {
                    ""
                };
                anyhow!("proposal {id} was not applied: {error:#}{fix}")
            },
        )?;
        // If this fails the others are merely out of date, which approving them will say.
        let _ = self.carry_appends(&entry);
        Ok(entry)
    }

    pub fn reject(&self, id: &str) -> Result<QueuedProposal> {
        let _lock = self.lock()?;
        let mut entry = self.waiting(id)?;
        self.store.settle(&mut entry, ProposalStatus::Rejected)?;
        Ok(entry)
    }

    /// Takes back an approval, archiving what it created, or a rejection.
    pub fn undo(&self, id: &str) -> Result<QueuedProposal> {
        let _lock = self.lock()?;
        let mut entry = self.get(id)?;
        match entry.status {
            ProposalStatus::Applied => {}
            ProposalStatus::Rejected => {
                self.store.settle(&mut entry, ProposalStatus::Pending)?;
                return Ok(entry);
            }
            status => bail!("proposal {id} is {status}, so there is nothing to undo"),
        }
        let history = self.history()?;
        let mut later: Vec<_> = history
            .iter()
            .filter(|other| {
                other.status == ProposalStatus::Applied && other.settled > entry.settled
            })
            .collect();
        later.sort_by_key(|other| Reverse(other.settled));
        // A later switch builds on this one, and undoing it afterwards would bring this one back.
        if entry.proposal.is_a_switch()
            && let Some(other) = later.iter().find(|other| other.proposal.is_a_switch())
        {
            bail!(
                "proposal {id} was not undone: plugins have been switched again since\n fix: {}",
                undo_first(other)
            );
        }
        let actions = self.backward(&entry)?;
        if let Err(error) =
            journal::commit(&self.store, &mut entry, ProposalStatus::Undone, actions)
        {
            let Some(conflict) = error.downcast_ref::<PathConflict>() else {
                bail!("proposal {id} was not undone: {error:#}");
            };
            let fix = match later.iter().find(|other| self.has_caused(other, conflict)) {
                Some(other) => undo_first(other),
                None => format!(
                    "put it back as `skillsift pending {id}` shows it, or change it by hand"
                ),
            };
            bail!("proposal {id} was not undone: {error:#}\n fix: {fix}");
        }
        let _ = self.carry_appends(&entry);
        // A folder that an earlier, undone proposal made may have been kept for this one's sake.
        let undone = history
            .iter()
            .filter(|other| other.status == ProposalStatus::Undone || other.id == entry.id);
        let made = undone
            .flat_map(|other| &other.folders)
            .filter(|folder| entry.proposal.touches(folder));
        journal::remove_if_empty(made.collect::<BTreeSet<_>>().into_iter());
        Ok(entry)
    }

    fn has_caused(&self, other: &QueuedProposal, conflict: &PathConflict) -> bool {
        let name = conflict.path.file_name().unwrap_or_default();
        let is_archived = conflict.path.starts_with(self.store.archive().dir);
        let has_namesake = other
            .proposal
            .paths()
            .iter()
            .any(|path| path.ends_with(name));
        other.proposal.touches(&conflict.path) || is_archived && has_namesake
    }

    /// Replaces what `seen` would write with `texts`, which are in the order of `QueuedProposal::texts`.
    pub fn revise(&self, seen: &QueuedProposal, texts: &[String]) -> Result<QueuedProposal> {
        let _lock = self.lock()?;
        let mut entry = self.waiting(&seen.id.to_string())?;
        ensure!(
            entry == *seen,
            "proposal {} changed while you were editing it",
            seen.id
        );
        let mut texts = texts.iter();
        for step in &mut entry.proposal.steps {
            if let ProposalStep::Write {
                path,
                after,
                append,
                ..
            } = step
                && let Ok(old) = after.text(path)
                && let Some(new) = texts.next().filter(|new| **new != old)
            {
                *after = FileBytes::like(Some(after), path, new)?;
                *append = None;
                entry.before_edits.push(old);
                limit_for(path).check(path, after.bytes().len() as u64)?;
            }
        }
        self.store.save(&entry)?;
        Ok(entry)
    }

    /// Lines added to the end of a file do not conflict with other lines added there, so the
    /// appends that still wait move on to the file as applying or undoing `settled` left it.
    fn carry_appends(&self, settled: &QueuedProposal) -> Result<()> {
        for step in &settled.proposal.steps {
            let ProposalStep::Write {
                path: file,
                before,
                after,
                append: Some(_),
                ..
            } = step
            else {
                continue;
            };
            let after = Some(after);
            let before = before.as_ref();
            let is_applied = settled.status == ProposalStatus::Applied;
            let was = if is_applied { before } else { after };
            let now = if is_applied { after } else { before };
            for mut entry in self.history()? {
                if entry.status != ProposalStatus::Pending {
                    continue;
                }
                for waiting in &mut entry.proposal.steps {
                    if let Some(carried) = waiting.carried(file, was, now) {
                        *waiting = carried;
                        self.store.save(&entry)?;
                        break;
                    }
                }
            }
        }
        Ok(())
    }

    /// What approving `entry` does on disk.
    fn forward(&self, entry: &QueuedProposal) -> Result<Vec<FileAction>> {
        respect_pins(entry, self)?;
        let archive = self.store.archive();
        let mut actions = Vec::new();
        for (own, step) in entry.slots() {
            match step.clone() {
                ProposalStep::Write {
                    path,
                    before,
                    after,
                    executable,
                    ..
                } => actions.push(FileAction::Write {
                    path,
                    before,
                    after,
                    executable,
                }),
                ProposalStep::Archive { path, hash, skill } => {
                    actions.extend(put_away(&archive, &own, &path, &hash, Some(&skill))?);
                }
                ProposalStep::Restore { path, hash, slot } => {
                    actions.push(FileAction::Move {
                        from: archive.stored(&slot, &path),
                        to: path,
                        hash,
                    });
                }
            }
        }
        Ok(actions)
    }

    /// What undoing `entry` does on disk.
    fn backward(&self, entry: &QueuedProposal) -> Result<Vec<FileAction>> {
        let archive = self.store.archive();
        let mut actions = Vec::new();
        for (own, step) in entry.slots() {
            if let Some(action) = entry.proposal.undo_by_key(step) {
                actions.push(action);
                continue;
            }
            match step.clone() {
                ProposalStep::Write {
                    path,
                    before: Some(before),
                    after,
                    ..
                } => {
                    actions.push(FileAction::Write {
                        path,
                        before: Some(after),
                        after: before,
                        executable: false,
                    });
                }
                ProposalStep::Write {
                    path,
                    before: None,
                    after,
                    ..
                } => {
                    actions.extend(put_away(&archive, &own, &path, &after.hash(), None)?);
                }
                ProposalStep::Archive { path, hash, .. } => {
                    actions.push(FileAction::Move {
                        from: archive.stored(&own, &path),
                        to: path,
                        hash,
                    });
                }
                ProposalStep::Restore { path, hash, slot } => {
                    actions.push(FileAction::Move {
                        to: archive.stored(&slot, &path),
                        from: path,
                        hash,
                    });
                }
            }
        }
        Ok(actions)
    }
}

fn undo_first(other: &QueuedProposal) -> String {
    format!(
        "first undo proposal {} ({})",
        other.id, other.proposal.title
    )
}

/// Labels `slot`, and moves the thing at `path` into it.
fn put_away(
    archive: &Archive,
    slot: &str,
    path: &Path,
    hash: &str,
    skill: Option<&str>,
) -> Result<[FileAction; 2]> {
    let label = ArchiveLabel {
        skill: skill.map(str::to_owned),
        from: path.to_owned(),
        time: jiff::Timestamp::now(),
    };
    let json = serde_json::to_string_pretty(&state::versioned(&label))? + "\n";
    let after = FileBytes(json.into());
    Ok([
        FileAction::Write {
            path: archive.label_file(slot),
            before: None,
            after,
            executable: false,
        },
        FileAction::Move {
            from: path.to_owned(),
            to: archive.stored(slot, path),
            hash: hash.to_owned(),
        },
    ])
}

/// A skill may have been pinned while the proposal to archive it waited: in the workspace that
/// proposed it, in the one that it is approved from or, if it is the user's own, in any.
fn respect_pins(entry: &QueuedProposal, queue: &ProposalQueue) -> Result<()> {
    let mut archived = Vec::new();
    for step in &entry.proposal.steps {
        if let ProposalStep::Archive { path, .. } = step {
            archived.extend(Skill::alone(path));
        }
    }
    if archived.is_empty() {
        return Ok(());
    }
    let theirs = Pins::everywhere(&entry.workspace, queue)?;
    let ours = Pins::of_workspace(&queue.workspace)?;
    for skill in archived {
        ensure!(
            skill.dir.starts_with(&entry.workspace) || !ours.holds(&skill)?,
            "`{}` is pinned in this workspace\n fix: unpin it, or reject the proposal",
            skill.id
        );
        ensure!(
            !theirs.holds(&skill)?,
            "`{}` has been pinned since proposal {} was made\n fix: unpin it, or reject the proposal",
            skill.id,
            entry.id
        );
    }
    Ok(())
}
