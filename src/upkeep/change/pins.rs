//! The skills that must never be archived, and the records that Hermes keeps on its own.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Proposal, ProposalQueue};
use crate::base::config::Settings;
use crate::base::paths::resolve_parent;
use crate::base::state;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::library::Skill;

const FILE: &str = ".skillsift/pins";
const HERMES_FILE: &str = ".usage.json";

pub struct Pins {
    workspace: PathBuf,
    /// A name a line; `#` starts a comment.
    source: String,
    hermes_files: RefCell<HashMap<PathBuf, Value>>,
    /// The other workspaces' pins, which count for the user's own skills.
    elsewhere: Vec<Pins>,
    own_roots: Vec<PathBuf>,
}

impl Pins {
    pub fn read(settings: &Settings) -> Result<Self> {
        Self::everywhere(&settings.workspace, &ProposalQueue::open(settings)?)
    }

    /// Notes that the workspace has pins, so that those written by hand count in others too.
    pub fn remember_workspace(settings: &Settings) -> Result<()> {
        if !is_there(&settings.workspace.join(FILE)) {
            return Ok(());
        }
        let queue = ProposalQueue::open(settings)?;
        let private = &settings.private;
        if PinningWorkspaces::read(private)?
            .workspaces
            .contains(&queue.workspace)
        {
            return Ok(());
        }
        let queue = queue.hold()?;
        let mut known = PinningWorkspaces::read(private)?;
        known.workspaces.insert(queue.workspace.clone());
        state::write_json(&private.join(PinningWorkspaces::FILE), &known)
    }

    pub(super) fn everywhere(workspace: &Path, queue: &ProposalQueue) -> Result<Self> {
        let mut others = PinningWorkspaces::read(&queue.store.0)?.workspaces;
        others.extend(queue.history()?.into_iter().map(|entry| entry.workspace));
        others.remove(workspace);
        let elsewhere = others.iter().map(|other| Self::of_workspace(other));
        Ok(Self {
            elsewhere: elsewhere.collect::<Result<_>>()?,
            own_roots: queue.own_roots.clone(),
            ..Self::of_workspace(workspace)?
        })
    }

    pub(super) fn of_workspace(workspace: &Path) -> Result<Self> {
        let file = workspace.join(FILE);
        let source = if is_there(&file) {
            text::read(&file, SizeLimit::SETTINGS)?
        } else {
            String::new()
        };
        Ok(Self {
            workspace: workspace.to_owned(),
            source,
            hermes_files: RefCell::default(),
            elsewhere: Vec::new(),
            own_roots: Vec::new(),
        })
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.source
            .lines()
            .map(name_on)
            .filter(|name| !name.is_empty())
    }

    /// Whether the workspace or Hermes pins it or, for one of the user's own, any workspace.
    pub fn holds(&self, skill: &Skill) -> Result<bool> {
        Ok(
            self.lists(skill)
                || self.other_workspace(skill).is_some()
                || self.hermes(skill)?.pinned,
        )
    }

    fn lists(&self, skill: &Skill) -> bool {
        self.names().any(|name| skill.is_called(&name))
    }

    /// Another workspace that pins it, if it is the user's own.
    fn other_workspace(&self, skill: &Skill) -> Option<&Path> {
        let pins = self.elsewhere.iter().find(|pins| pins.lists(skill))?;
        let dir = resolve_parent(&skill.dir).ok()?;
        let is_own =
            skill.plugin.is_some() || self.own_roots.iter().any(|root| dir.starts_with(root));
        is_own.then_some(&pins.workspace)
    }

    /// The ids of those that are pinned.
    pub fn ids(&self, skills: &[Skill]) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        for skill in skills {
            if self.holds(skill)? {
                ids.push(skill.id.clone());
            }
        }
        Ok(ids)
    }

    /// The ids of those that are pinned, or that a damaged file may pin.
    pub fn among(&self, skills: &[Skill]) -> Vec<String> {
        skills
            .iter()
            .filter(|skill| self.holds(skill).unwrap_or(true))
            .map(|skill| skill.id.clone())
            .collect()
    }

    /// A damaged file is an error, although Hermes reads it as empty: it may have held a pin.
    pub fn hermes(&self, skill: &Skill) -> Result<HermesRecord> {
        let Some(file) = skill
            .dir
            .ancestors()
            .skip(1)
            .map(|dir| dir.join(HERMES_FILE))
            .find(|file| is_there(file))
        else {
            return Ok(HermesRecord::default());
        };
        let mut files = self.hermes_files.borrow_mut();
        if !files.contains_key(&file) {
            files.insert(file.clone(), read_hermes_file(&file)?);
        }
        let records = &files[&file];
        let by_name = skill.name().and_then(|name| records.get(name));
        Ok(HermesRecord::from_json(
            by_name.unwrap_or(&records[&skill.id]),
        ))
    }

    /// Empty if the workspace pins it already.
    pub fn pin(&self, skill: &Skill) -> Result<Proposal> {
        let mut proposal = Proposal::new(format!("Pin {}", skill.id));
        if !self.lists(skill) {
            proposal.append(&self.workspace, FILE, &skill.id, None)?;
        }
        Ok(proposal)
    }

    /// `skill` is the one that `name` means, unless it is no longer in the library.
    pub fn unpin(&self, name: &str, skill: Option<&Skill>) -> Result<Proposal> {
        let is_it = |pinned: &str| {
            pinned == text::nfc(name) || skill.is_some_and(|skill| skill.is_called(pinned))
        };
        let by_hermes = match skill {
            Some(skill) => self.hermes(skill)?.pinned,
            None => false,
        };
        if !self.names().any(|pinned| is_it(&pinned)) {
            if let Some(other) = skill.and_then(|skill| self.other_workspace(skill)) {
                anyhow::bail!(
                    Diagnostic::new(
                        other.join(FILE),
                        format!("`{name}` is pinned in another workspace")
                    )
                    .fix("unpin it there")
                );
            }
            anyhow::ensure!(
                !by_hermes,
                "`{name}` is pinned in Hermes's {HERMES_FILE}\n fix: unpin it in Hermes"
            );
            anyhow::bail!(
                "`{name}` is not pinned in {}",
                text::shown(&self.workspace.join(FILE))
            );
        }
        let rest: String = self
            .source
            .split_inclusive('\n')
            .filter(|line| !is_it(&name_on(line)))
            .collect();
        let remark = if by_hermes {
            " (Hermes still pins it)"
        } else {
            ""
        };
        let mut proposal = Proposal::new(format!("Unpin {name}{remark}"));
        proposal.write(&self.workspace, FILE, rest)?;
        Ok(proposal)
    }
}

/// The workspaces in which a pins file has been seen.
#[derive(Default, Serialize, Deserialize)]
struct PinningWorkspaces {
    workspaces: BTreeSet<PathBuf>,
}

impl PinningWorkspaces {
    /// In the private folder.
    const FILE: &str = "pinned-in.json";

    fn read(private: &Path) -> Result<Self> {
        Ok(state::read_json(&private.join(Self::FILE))?.unwrap_or_default())
    }
}

/// What Hermes's usage file says of one skill.
#[derive(Default)]
pub struct HermesRecord {
    pub pinned: bool,
    pub created: Option<Timestamp>,
    pub last_used: Option<Timestamp>,
    pub last_patched: Option<Timestamp>,
}

impl HermesRecord {
    fn from_json(record: &Value) -> Self {
        let time = |key: &str| -> Option<Timestamp> {
            let written = record[key].as_str()?;
            // A time with no zone is taken as UTC.
            written
                .parse()
                .or_else(|_| format!("{written}Z").parse())
                .ok()
        };
        Self {
            pinned: record["pinned"] == true,
            created: time("created_at"),
            last_used: time("last_used_at").max(time("last_viewed_at")),
            last_patched: time("last_patched_at"),
        }
    }
}

fn read_hermes_file(file: &Path) -> Result<Value, Diagnostic> {
    let json = text::read(file, SizeLimit::SETTINGS)?;
    if json.trim().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(&json).map_err(|error| {
        let message = format!("Hermes's usage file, which holds its pins, is damaged: {error}");
        Diagnostic::new(file, message)
            .line(error.line())
            .fix("repair it, or move it away")
    })
}

/// A link that leads nowhere counts, so that reading it fails: it may have led to pins.
fn is_there(file: &Path) -> bool {
    file.symlink_metadata().is_ok()
}

fn name_on(line: &str) -> String {
    let name = line.split(" #").next().unwrap_or_default().trim();
    if name.starts_with('#') {
        String::new()
    } else {
        text::nfc(name.trim_end_matches('/'))
    }
}
