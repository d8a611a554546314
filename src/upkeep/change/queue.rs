//! The queue: what waits for a person, as seen from one workspace.

use std::collections::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;

use super::content::FileBytes;
use super::step::ProposalStep;
use super::store::{ChangeStore, ProposalStatus, QueuedProposal};
use super::{Proposal, journal};
use crate::base::config::Settings;
use crate::base::paths::{resolve, resolve_parent};
use crate::base::state;
use crate::library::{SwitchedOff, agent_homes};

/// Opening it writes nothing. Each method that writes takes the lock for itself, unless it is held.
pub struct ProposalQueue {
    pub(super) store: ChangeStore,
    pub(super) workspace: PathBuf,
    /// The workspace has a settings file. A folder without one may be just a part of the one above.
    is_marked: bool,
    /// The folders that hold the user's own skills.
    pub(super) own_roots: Vec<PathBuf>,
    held: Option<File>,
}

impl ProposalQueue {
    pub fn open(settings: &Settings) -> Result<Self> {
        let own_roots = agent_homes(settings)
            .iter()
            .filter_map(|home| resolve(&home.join("skills")).ok())
            .collect();
        Ok(Self {
            store: ChangeStore(resolve(&settings.private)?),
            workspace: resolve(&settings.workspace)?,
            own_roots,
            is_marked: settings.has_workspace_file(),
            held: None,
        })
    }

    /// Keeps the lock until it is dropped, so that no other command changes a file between this one's
    /// reading it and writing it. Another `ProposalQueue` in this process must not write meanwhile.
    pub fn hold(self) -> Result<Self> {
        Ok(Self {
            held: self.lock()?,
            ..self
        })
    }

    fn lock_file(&self) -> PathBuf {
        self.store.0.join("queue.lock")
    }

    pub(super) fn lock(&self) -> Result<Option<File>> {
        if self.held.is_some() {
            return Ok(None);
        }
        state::private_dir(self.store.proposals())?;
        state::private_dir(self.store.archive().dir)?;
        let lock = state::lock(&self.lock_file())?;
        // The process that held the lock may have been killed while this one waited.
        journal::recover(&self.store)?;
        Ok(Some(lock))
    }

    pub fn get(&self, id: &str) -> Result<QueuedProposal> {
        self.store.load(id)
    }

    /// Every proposal ever made, in any workspace, oldest first.
    pub fn history(&self) -> Result<Vec<QueuedProposal>> {
        self.store.all()
    }

    /// Whether it belongs to this workspace, or to none: the user's own skills are everywhere's.
    pub fn is_here(&self, entry: &QueuedProposal) -> bool {
        let paths = entry.proposal.paths();
        let touches = |dir: &Path| paths.iter().any(|path| path.starts_with(dir));
        let is_part = !self.is_marked && self.workspace.starts_with(&entry.workspace);
        is_part || touches(&self.workspace) || !touches(&entry.workspace)
    }

    /// Whether a proposal with this key was rejected, or still waits and can be approved.
    pub fn knows(&self, key: &str) -> Result<bool> {
        let known = |entry: &QueuedProposal| {
            entry.proposal.key.as_deref() == Some(key) && self.stands(entry)
        };
        Ok(self.history()?.iter().any(known))
    }

    /// Whether it still answers for its change, so that the same one is not queued again.
    fn stands(&self, entry: &QueuedProposal) -> bool {
        match entry.status {
            ProposalStatus::Rejected => self.is_here(entry),
            ProposalStatus::Pending => self.is_here(entry) && self.obstacle(entry).is_none(),
            _ => false,
        }
    }

    /// Whether a newer proposal may take its place.
    fn is_replaceable(&self, entry: &QueuedProposal) -> bool {
        entry.status == ProposalStatus::Pending && self.is_here(entry) && !entry.was_edited()
    }

    /// Marks as replaced the pending proposals of this workspace that `is_outdated` picks, unless they were edited.
    pub fn replace(&self, is_outdated: impl Fn(&QueuedProposal) -> bool) -> Result<()> {
        let _lock = self.lock()?;
        for mut old in self.history()? {
            if self.is_replaceable(&old) && is_outdated(&old) {
                self.store.settle(&mut old, ProposalStatus::Replaced)?;
            }
        }
        Ok(())
    }

    /// Gives a waiting proposal the title and steps of `grown`, which must hold all that it held.
    pub fn grow(&self, id: u64, grown: Proposal) -> Result<QueuedProposal> {
        let _lock = self.lock()?;
        let mut entry = self.waiting(&id.to_string())?;
        entry.proposal.title = grown.title;
        entry.proposal.steps = grown.steps;
        self.store.save(&entry)?;
        Ok(entry)
    }

    /// Queues the proposals that have steps. One that is already pending, or whose key was
    /// rejected, gives that earlier entry instead.
    pub fn submit(&self, mut proposals: Vec<Proposal>) -> Result<Vec<QueuedProposal>> {
        proposals.retain(|proposal| !proposal.is_empty());
        if proposals.is_empty() {
            return Ok(Vec::new());
        }
        let _lock = self.lock()?;
        let mut history = self.history()?;
        let mut entries: Vec<QueuedProposal> = Vec::new();
        for proposal in proposals {
            let same = |old: &QueuedProposal| {
                (proposal.key.is_some() && old.proposal.key == proposal.key)
                    || (old.status == ProposalStatus::Pending
                        && old.proposal.steps == proposal.steps)
            };
            if let Some(old) = history.iter().rfind(|old| same(old) && self.stands(old)) {
                if !entries.contains(old) {
                    entries.push(old.clone());
                }
                continue;
            }
            for old in &mut history {
                if same(old) && self.is_replaceable(old) {
                    self.store.settle(old, ProposalStatus::Replaced)?;
                }
            }
            let entry = QueuedProposal {
                id: history.last().map_or(1, |last| last.id + 1),
                status: ProposalStatus::Pending,
                created: Timestamp::now(),
                settled: None,
                workspace: self.workspace.clone(),
                proposal,
                folders: Vec::new(),
                before_edits: Vec::new(),
            };
            self.store.save(&entry)?;
            history.push(entry.clone());
            entries.push(entry);
        }
        Ok(entries)
    }

    /// Gives a function that tells when a skill's folder last came back from the archive.
    pub fn returns(&self) -> Result<impl Fn(&Path) -> Option<Timestamp> + use<>> {
        let mut times: HashMap<PathBuf, Option<Timestamp>> = HashMap::new();
        for entry in self.history()? {
            for step in entry.proposal.steps {
                let returned = match step {
                    ProposalStep::Restore { path, .. }
                        if entry.status == ProposalStatus::Applied =>
                    {
                        path
                    }
                    ProposalStep::Archive { path, .. }
                        if entry.status == ProposalStatus::Undone =>
                    {
                        path
                    }
                    _ => continue,
                };
                let time = times.entry(returned).or_default();
                *time = entry.settled.max(*time);
            }
        }
        Ok(move |dir: &Path| {
            let dir = resolve_parent(dir).ok()?;
            times.get(&dir).copied().flatten()
        })
    }

    /// The last time that skillsift switched each plugin off or on, by the plugin's key.
    pub fn plugin_switches(history: &[QueuedProposal]) -> HashMap<String, LastSwitch> {
        let plugins_in = |record: &FileBytes| {
            let off: SwitchedOff = serde_json::from_slice(record.bytes()).unwrap_or_default();
            off.plugins
        };
        let mut switches = HashMap::<_, LastSwitch>::new();
        for entry in history {
            if !matches!(
                entry.status,
                ProposalStatus::Applied | ProposalStatus::Undone
            ) {
                continue;
            }
            for step in &entry.proposal.steps {
                if let ProposalStep::Write {
                    path,
                    before,
                    after,
                    ..
                } = step
                    && path.ends_with(SwitchedOff::FILE)
                {
                    let before = before.as_ref().map(plugins_in).unwrap_or_default();
                    for key in before.symmetric_difference(&plugins_in(after)) {
                        let last = switches.entry(key.clone()).or_default();
                        if entry.settled >= last.time {
                            last.time = entry.settled;
                            last.proposal = entry.id;
                        }
                    }
                }
            }
        }
        switches
    }
}

#[derive(Default)]
pub struct LastSwitch {
    pub time: Option<Timestamp>,
    pub proposal: u64,
}

/// Rolls back a change that a killed process left half done, and names its proposal.
pub fn recover(settings: &Settings) -> Result<Option<u64>> {
    if !ChangeStore(settings.private.clone()).journal().exists() {
        return Ok(None);
    }
    let queue = ProposalQueue::open(settings)?;
    let _lock = state::lock(&queue.lock_file())?;
    journal::recover(&queue.store)
}
