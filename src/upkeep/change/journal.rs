//! Makes a list of actions all or nothing, even if the process is killed.
//!
//! The journal is written before the first action. The change counts from the moment that the
//! proposal's own file shows the new status; a journal found before that moment is rolled back.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::action::{FileAction, TempNames};
use super::open_entry::OpenEntry;
use super::store::{ChangeStore, ProposalStatus, QueuedProposal};
use crate::base::state;
use crate::base::text::shown;

#[derive(Serialize, Deserialize)]
struct Journal {
    proposal: u64,
    goal: ProposalStatus,
    /// Keeps its temporary files apart from anybody else's.
    tag: String,
    /// To be made, parents first.
    folders: Vec<PathBuf>,
    actions: Vec<FileAction>,
}

/// Performs `actions` and gives `entry` the status `goal`, or does neither. Needs the lock.
pub fn commit(
    store: &ChangeStore,
    entry: &mut QueuedProposal,
    goal: ProposalStatus,
    actions: Vec<FileAction>,
) -> Result<()> {
    actions.iter().try_for_each(FileAction::check)?;
    let folders = missing_folders(&actions);
    let tag = format!("{:08x}", fastrand::u32(..));
    let journal = Journal {
        proposal: entry.id,
        goal,
        tag,
        folders,
        actions,
    };
    state::write_json(&store.journal(), &journal)?;
    if goal == ProposalStatus::Applied {
        entry.folders = journal
            .folders
            .iter()
            .filter(|dir| !dir.starts_with(store.archive().dir))
            .cloned()
            .collect();
    }
    let done = journal.perform().and_then(|()| store.settle(entry, goal));
    let closed = recover(store);
    match (done, closed) {
        (Ok(()), Ok(_)) => Ok(()),
        (Err(error), Ok(_)) | (Ok(()), Err(error)) => Err(error),
        (Err(error), Err(stuck)) => Err(stuck.context(format!("{error:#}"))),
    }
}

/// The folders that must be made before `actions` can be performed, parents first.
fn missing_folders(actions: &[FileAction]) -> Vec<PathBuf> {
    let mut missing = BTreeSet::new();
    for action in actions {
        let above = action.target().ancestors().skip(1);
        missing.extend(above.take_while(|dir| !dir.exists()).map(Path::to_owned));
    }
    missing.into_iter().collect()
}

/// Closes the journal, if one is open, and names the proposal if it was rolled back. Needs the lock.
pub fn recover(store: &ChangeStore) -> Result<Option<u64>> {
    let file = store.journal();
    let Some(journal) = state::read_json::<Journal>(&file)? else {
        return Ok(None);
    };
    let id = journal.proposal;
    let took_effect = store.load(&id.to_string())?.status == journal.goal;
    let closed = if took_effect {
        journal.each(FileAction::finish)
    } else {
        journal.roll_back()
    };
    closed.and_then(|()| Ok(std::fs::remove_file(&file)?)).with_context(|| {
        format!("proposal {id} is half done, as {} records; remove the cause and run `skillsift pending`", shown(&file))
    })?;
    Ok(if took_effect { None } else { Some(id) })
}

impl Journal {
    fn perform(&self) -> Result<()> {
        for folder in &self.folders {
            let place = OpenEntry::open(folder)?;
            place
                .dir
                .create_dir(&place.name)
                .with_context(|| format!("cannot create {}", shown(folder)))?;
        }
        self.each(FileAction::stage)?;
        self.each(FileAction::perform)
    }

    fn roll_back(&self) -> Result<()> {
        self.each(FileAction::roll_back)?;
        remove_if_empty(self.folders.iter());
        Ok(())
    }

    fn each(&self, act: fn(&FileAction, &TempNames) -> Result<()>) -> Result<()> {
        for (index, action) in self.actions.iter().enumerate() {
            let temp = TempNames(format!("{}-{index}", self.tag));
            act(action, &temp).with_context(|| action.failure())?;
        }
        Ok(())
    }
}

/// `folders` has parents first.
pub fn remove_if_empty<'a>(folders: impl DoubleEndedIterator<Item = &'a PathBuf>) {
    for place in folders
        .rev()
        .filter_map(|folder| OpenEntry::find(folder).ok()?)
    {
        // It fails when the folder is in use, and then the folder should stay.
        let _ = place.dir.remove_dir(&place.name);
    }
}
