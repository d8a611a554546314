//! What a person can do with a queued proposal: approve, reject, revise or undo it.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, anyhow, ensure};

use super::action::{Action, Conflict};
use super::content::Content;
use super::proposal::{Step, limit_for};
use super::store::{Entry, Status};
use super::{Pins, Queue, archive, journal};
use crate::library::{Root, Skill};
use crate::text;

impl Queue {
    /// The proposal, if it still waits.
    pub fn waiting(&self, id: &str) -> Result<Entry> {
        let entry = self.get(id)?;
        ensure!(entry.status == Status::Pending, "proposal {id} is not pending: it was {}", entry.status);
        Ok(entry)
    }

    /// `ids` without repeats, if all of them wait, so that a slip in the last changes nothing.
    pub fn all_waiting(&self, ids: &[String]) -> Result<Vec<String>> {
        let mut seen = BTreeSet::new();
        let ids = ids.iter().map(|id| Ok(self.waiting(id)?.id)).collect::<Result<Vec<_>>>()?;
        Ok(ids.into_iter().filter(|id| seen.insert(*id)).map(|id| id.to_string()).collect())
    }

    /// Why a pending proposal cannot be applied as the files are now.
    pub fn obstacle(&self, entry: &Entry) -> Option<anyhow::Error> {
        self.forward(entry).and_then(|actions| actions.iter().try_for_each(Action::check)).err()
    }

    pub fn approve(&self, id: &str) -> Result<Entry> {
        let _lock = self.lock()?;
        let mut entry = self.waiting(id)?;
        let actions = self.forward(&entry)?;
        journal::commit(&self.store, &mut entry, Status::Applied, actions).map_err(|error| {
            let fix = if error.is::<Conflict>() { "\n fix: run the command that proposed it again" } else { "" };
            anyhow!("proposal {id} was not applied: {error:#}{fix}")
        })?;
        // If this fails the others are merely out of date, which approving them will say.
        let _ = self.carry_appends(&entry);
        Ok(entry)
    }

    pub fn reject(&self, id: &str) -> Result<Entry> {
        let _lock = self.lock()?;
        let mut entry = self.waiting(id)?;
        self.store.settle(&mut entry, Status::Rejected)?;
        Ok(entry)
    }

    /// Takes back an approval, archiving what it created, or a rejection.
    pub fn undo(&self, id: &str) -> Result<Entry> {
        let _lock = self.lock()?;
        let mut entry = self.get(id)?;
        match entry.status {
            Status::Applied => {}
            Status::Rejected => return self.store.settle(&mut entry, Status::Pending).map(|()| entry),
            status => anyhow::bail!("proposal {id} is {status}, so there is nothing to undo"),
        }
        let (history, actions) = (self.history()?, self.backward(&entry)?);
        let applied = entry.settled;
        journal::commit(&self.store, &mut entry, Status::Undone, actions).map_err(|error| {
            let fix = error.downcast_ref::<Conflict>().map(|conflict| {
                let later = history.iter().filter(|other| other.status == Status::Applied && other.settled > applied);
                let name = Path::new(conflict.path.file_name().unwrap_or_default());
                let archived = conflict.path.starts_with(self.store.archive());
                let blames = |other: &&Entry| {
                    other.proposal.touches(&conflict.path)
                        || (archived && other.proposal.paths().iter().any(|path| path.ends_with(name)))
                };
                match later.filter(blames).max_by_key(|other| other.settled) {
                    Some(other) => format!("\n fix: first undo proposal {} ({})", other.id, other.proposal.title),
                    None => format!("\n fix: put it back as `skillsift pending {id}` shows it, or change it by hand"),
                }
            });
            anyhow!("proposal {id} was not undone: {error:#}{}", fix.unwrap_or_default())
        })?;
        let _ = self.carry_appends(&entry);
        // A folder that an earlier, undone proposal made may have been kept for this one's sake.
        let undone = history.iter().filter(|other| other.status == Status::Undone || other.id == entry.id);
        let made = undone.flat_map(|other| &other.folders).filter(|folder| entry.proposal.touches(folder));
        journal::remove_if_empty(made.collect::<BTreeSet<_>>().into_iter());
        Ok(entry)
    }

    /// Replaces what `seen` would write with `texts`, which are in the order of `Entry::texts`.
    pub fn revise(&self, seen: &Entry, texts: &[String]) -> Result<Entry> {
        let _lock = self.lock()?;
        let mut entry = self.waiting(&seen.id.to_string())?;
        ensure!(entry == *seen, "proposal {} changed while you were editing it", seen.id);
        let mut texts = texts.iter();
        for step in &mut entry.proposal.steps {
            if let Step::Write { path, after, append, .. } = step
                && let Ok(old) = after.text(path)
                && let Some(new) = texts.next().filter(|new| **new != old)
            {
                (*after, *append) = (Content::like(Some(after), path, new)?, None);
                limit_for(path).check(path, after.bytes().len() as u64)?;
            }
        }
        self.store.save(&entry)?;
        Ok(entry)
    }

    /// Lines added to the end of a file do not conflict with other lines added there, so the
    /// appends that still wait move on to the file as applying or undoing `settled` left it.
    fn carry_appends(&self, settled: &Entry) -> Result<()> {
        for step in &settled.proposal.steps {
            let Step::Write { path: file, before, after, append: Some(_), .. } = step else { continue };
            let after = &Some(after.clone());
            let (was, now) = if settled.status == Status::Applied { (before, after) } else { (after, before) };
            for mut entry in self.history()?.into_iter().filter(|entry| entry.status == Status::Pending) {
                let carried = entry.proposal.steps.iter_mut().find_map(|step| match &*step {
                    Step::Write { path, before, append: Some(append), .. } if path == file && before == was => {
                        append.clone().step(file.clone(), now.clone()).ok().map(|moved| *step = moved)
                    }
                    _ => None,
                });
                if carried.is_some() {
                    self.store.save(&entry)?;
                }
            }
        }
        Ok(())
    }

    fn forward(&self, entry: &Entry) -> Result<Vec<Action>> {
        respect_pins(entry, &self.workspace)?;
        let mut actions = Vec::new();
        for (own, step) in entry.slots() {
            match step.clone() {
                Step::Write { path, before, after, executable, .. } => {
                    actions.push(Action::Write { path, before, after, executable })
                }
                Step::Archive { path, hash, skill } => {
                    actions.extend(archive::put(&self.store, &own, &path, &hash, Some(&skill))?);
                }
                Step::Restore { path, hash, slot } => {
                    actions.push(Action::Move { from: archive::stored(&self.store, &slot, &path), to: path, hash });
                }
            }
        }
        Ok(actions)
    }

    fn backward(&self, entry: &Entry) -> Result<Vec<Action>> {
        let mut actions = Vec::new();
        for (own, step) in entry.slots() {
            match step.clone() {
                Step::Write { path, before: Some(before), after, .. } => {
                    actions.push(Action::Write { path, before: Some(after), after: before, executable: false });
                }
                Step::Write { path, before: None, after, .. } => {
                    actions.extend(archive::put(&self.store, &own, &path, &after.hash(), None)?);
                }
                Step::Archive { path, hash, .. } => {
                    actions.push(Action::Move { from: archive::stored(&self.store, &own, &path), to: path, hash });
                }
                Step::Restore { path, hash, slot } => {
                    actions.push(Action::Move { to: archive::stored(&self.store, &slot, &path), from: path, hash });
                }
            }
        }
        Ok(actions)
    }
}

/// A skill may have been pinned while the proposal to archive it waited. The user's own skills can
/// be pinned in the workspace that proposed it, or in the one that it is approved from.
fn respect_pins(entry: &Entry, here: &Path) -> Result<()> {
    let archived = entry.proposal.steps.iter().filter_map(|step| match step {
        Step::Archive { path, .. } => Skill::read(path, &Root { dir: path.clone(), plugin: None }).ok(),
        _ => None,
    });
    let mut archived = archived.peekable();
    if archived.peek().is_some() {
        let (theirs, ours) = (Pins::read(&entry.workspace)?, Pins::read(here)?);
        for skill in archived {
            ensure!(
                !theirs.holds(&skill)?,
                "`{}` has been pinned since proposal {} was made\n fix: unpin it, or reject the proposal",
                skill.id,
                entry.id
            );
            ensure!(
                skill.dir.starts_with(&entry.workspace) || !ours.holds(&skill)?,
                "`{}` is pinned in this workspace\n fix: unpin it, or reject the proposal",
                skill.id
            );
        }
    }
    Ok(())
}

impl Entry {
    /// Each step with the slot in the archive that is set aside for it.
    fn slots(&self) -> impl Iterator<Item = (String, &Step)> {
        self.proposal.steps.iter().zip(1..).map(|(step, number)| (format!("{}-{number}", self.id), step))
    }

    /// Each text file that it writes, as it would be.
    pub fn texts(&self) -> Vec<(&Path, String)> {
        let written = self.proposal.steps.iter().filter_map(|step| match step {
            Step::Write { path, after, .. } => Some((path.as_path(), text::decode(path, after.bytes()).ok()?)),
            _ => None,
        });
        written.collect()
    }
}
