//! How long each skill has been idle, and what follows from that.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::schedule::LastReview;
use crate::base::config::Settings;
use crate::base::record::{Hold, ListChange, Verdict};
use crate::base::text::shown;
use crate::eval::decision::{FactFinder, HoldPolicy, Standing, decide};
use crate::eval::results::VerdictIndex;
use crate::history::logs::{DAY_SECONDS, LogAgent};
use crate::history::usage::UsageReport;
use crate::library::cases::CaseIndex;
use crate::library::{self, LibraryWithArchive, Skill};
use crate::upkeep::change::{Pins, ProposalQueue};
use crate::upkeep::lint::{self, SizeCaps};

#[derive(Clone, Copy, Serialize)]
pub struct AgeLimits {
    pub stale_days: u32,
    pub archive_days: u32,
}

impl AgeLimits {
    pub fn load(settings: &Settings, stale: Option<u32>, archive: Option<u32>) -> Result<Self> {
        let archive_days = settings.values.archive_days.get(archive)?.unwrap_or(90);
        let stale_days = settings
            .values
            .stale_days
            .get(stale)?
            .unwrap_or(archive_days.min(30));
        ensure!(
            (1..=archive_days).contains(&stale_days),
            "stale-days ({stale_days}) must be 1 or more, and no more than archive-days ({archive_days})"
        );
        Ok(Self {
            stale_days,
            archive_days,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SkillState {
    Archive,
    Stale,
    Active,
    /// No agent that has it left a log or a record.
    Unknown,
    Pinned,
}

#[derive(Serialize)]
pub struct TidyRow {
    pub skill: String,
    pub state: SkillState,
    /// Why it stays, if it has been idle long enough to go.
    pub held: Option<Hold>,
    pub idle_days: Option<i64>,
    pub last_used: Option<Timestamp>,
    pub chars_per_turn: usize,
    /// Its latest verdict if that is keep or remove, with that run's model.
    pub verdict: Option<Verdict>,
    pub firm: Option<bool>,
    pub confidence: Option<f64>,
    pub model: Option<String>,
    /// The skills that a `remove` verdict counts on.
    pub stand_ins: Vec<String>,
    /// The verdict is about an earlier version of the skill.
    pub edited: bool,
    /// The verdict as a run's table shows it.
    #[serde(skip)]
    marked: Option<String>,
}

#[derive(Serialize)]
pub struct MemoryUse {
    pub path: String,
    pub chars: usize,
    pub cap: usize,
}

#[derive(Serialize)]
pub struct TidyReview {
    #[serde(flatten)]
    pub limits: AgeLimits,
    pub last_review: Option<Timestamp>,
    pub logs_since: Option<Timestamp>,
    /// From when each agent's logs are whole.
    #[serde(skip)]
    pub reach: BTreeMap<LogAgent, Timestamp>,
    /// In the library's order.
    pub skills: Vec<TidyRow>,
    pub new: Vec<String>,
    /// The longest idle first.
    pub never_used: Vec<String>,
    pub archived: Vec<String>,
    /// The share of skills with no `related_skills`.
    pub unlinked_rate: Option<f64>,
    pub memory: Vec<MemoryUse>,
    /// What the agents' skill lists would be without the skills that are due for the archive.
    pub lists: Vec<ListChange>,
    /// The first of `never_used` whose description could be tuned.
    #[serde(skip)]
    pub to_tune: Option<String>,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

pub struct TidyInputs<'a> {
    pub library: &'a LibraryWithArchive,
    pub pins: &'a Pins,
    pub cases: &'a CaseIndex,
    pub queue: &'a ProposalQueue,
    pub usage: &'a UsageReport,
    pub results: &'a Path,
    pub last: Option<&'a LastReview>,
}

impl TidyReview {
    pub fn of(inputs: &TidyInputs, limits: AgeLimits, settings: &Settings) -> Result<Self> {
        let TidyInputs {
            library,
            pins,
            usage,
            last,
            ..
        } = inputs;
        let skills = &library.skills;
        let (docs, problems) = library::memory_docs(settings, library.scope);
        let mut warnings: Vec<_> = problems.iter().map(ToString::to_string).collect();
        let verdicts =
            VerdictIndex::read(inputs.results, |fault| warnings.push(format!("{fault:#}")));
        if let Some(days) = usage
            .last_activity
            .map(days_since)
            .filter(|days| *days >= limits.stale_days.into())
        {
            warnings.push(format!(
                "the logs end {days} days ago; if you have newer ones, name them with --logs"
            ));
        }
        let known = |name: &String| library.get(name).is_some() || library.is_archived(name);
        warnings.extend(
            pins.names()
                .filter(|name| !known(name))
                .map(|name| format!("the pin `{name}` names no skill here")),
        );

        let returned = inputs.queue.returns()?;
        let rows = skills
            .iter()
            .map(|skill| row(skill, inputs, returned(&skill.dir), &verdicts, limits));
        let mut rows = rows.collect::<Result<Vec<_>>>()?;
        spare_the_held(&mut rows, inputs, &verdicts)?;
        let mut never_used: Vec<_> = rows
            .iter()
            .filter(|row| row.last_used.is_none() && row.idle_days.is_some())
            .collect();
        never_used.sort_by_key(|row| std::cmp::Reverse(row.idle_days));
        let is_tunable = |skill: &&Skill| skill.plugin.is_none() && skill.chars_per_turn() > 0;
        let to_tune = never_used
            .iter()
            .filter_map(|row| library.get(&row.skill))
            .find(is_tunable);
        if never_used.len() == rows.len() && rows.iter().any(|row| row.state == SkillState::Archive)
        {
            warnings.push(
                "the logs show none of these skills in use; check that they are the right logs"
                    .to_owned(),
            );
        }
        let new = skills
            .iter()
            .filter(|skill| last.is_some_and(|last| !last.skills.contains(&skill.id)));
        let unlinked = skills
            .iter()
            .filter(|skill| lint::related_skills(skill).is_empty())
            .count();
        let caps = SizeCaps::load(settings)?;
        let memory = docs.iter().map(|doc| MemoryUse {
            path: shown(&doc.file),
            chars: doc.chars_per_turn(),
            cap: caps.memory_of(&doc.file),
        });
        Ok(Self {
            limits,
            last_review: last.map(|last| last.time),
            logs_since: usage.since,
            reach: usage.reach.by_agent.clone(),
            new: new.map(|skill| skill.id.clone()).collect(),
            never_used: never_used.iter().map(|row| row.skill.clone()).collect(),
            to_tune: to_tune.map(|skill| skill.id.clone()),
            lists: library.lists_without(
                rows.iter()
                    .filter(|row| row.state == SkillState::Archive)
                    .map(|row| row.skill.as_str()),
            ),
            skills: rows,
            archived: library
                .archived
                .iter()
                .map(|skill| skill.id.clone())
                .collect(),
            unlinked_rate: (!skills.is_empty()).then(|| unlinked as f64 / skills.len() as f64),
            memory: memory.collect(),
            warnings,
        })
    }
}

fn row(
    skill: &Skill,
    inputs: &TidyInputs,
    returned: Option<Timestamp>,
    verdicts: &VerdictIndex,
    limits: AgeLimits,
) -> Result<TidyRow> {
    let hermes = inputs.pins.hermes(skill)?;
    let last_used = inputs
        .usage
        .get(&skill.id)
        .map(|used| used.last_used)
        .max(hermes.last_used);
    let recorded_since = hermes.created.into_iter().chain(hermes.last_used).min();
    let reach = inputs.usage.reach.since(skill, recorded_since);
    // A skill that was never used is idle only for as long as it has been as it is.
    let last_sign = last_used.or_else(|| changed_at(skill).max(hermes.created));
    // Silence proves nothing from before the records begin.
    let idle_since = reach.zip(last_sign).map(|(reach, sign)| reach.max(sign));
    // Without its return, a restored skill would be proposed for the archive again at once.
    let fresh_starts = hermes.last_patched.into_iter().chain(returned);
    let idle_days = idle_since.map(|since| days_since(fresh_starts.fold(since, Ord::max)));
    let state = match idle_days {
        _ if inputs.pins.holds(skill)? => SkillState::Pinned,
        None => SkillState::Unknown,
        Some(days) if days >= limits.archive_days.into() && inputs.library.can_archive(skill) => {
            SkillState::Archive
        }
        Some(days) if days >= limits.stale_days.into() => SkillState::Stale,
        Some(_) => SkillState::Active,
    };
    let last = verdicts
        .get(&skill.id)
        .filter(|latest| latest.row.verdict != Verdict::Unmeasured);
    let last = last.map(|latest| (latest.row, &latest.run.summary));
    Ok(TidyRow {
        skill: skill.id.clone(),
        state,
        held: None,
        marked: last.map(|(row, _)| row.marked()),
        idle_days,
        last_used,
        chars_per_turn: skill.chars_per_turn(),
        verdict: last.map(|(row, _)| row.verdict),
        firm: last.map(|(row, _)| row.firm),
        confidence: last.and_then(|(row, _)| row.confidence),
        model: last.map(|(_, summary)| summary.model.clone()),
        stand_ins: verdicts
            .get(&skill.id)
            .map(|latest| {
                Standing::latest(latest, &latest.run.summary)
                    .facts
                    .stand_ins
            })
            .unwrap_or_default(),
        edited: last.is_some_and(|(row, _)| skill.was_edited_since(row)),
    })
}

/// An idle skill goes only if the decision that a profile goes by lets it. Otherwise it is merely stale.
fn spare_the_held(
    rows: &mut [TidyRow],
    inputs: &TidyInputs,
    verdicts: &VerdictIndex,
) -> Result<()> {
    let mut due: HashMap<_, _> = rows
        .iter_mut()
        .filter(|row| row.state == SkillState::Archive)
        .map(|row| (row.skill.clone(), row))
        .collect();
    if due.is_empty() {
        return Ok(());
    }
    let library = inputs.library;
    let mut judged = Vec::new();
    for skill in &library.skills {
        if let Some((latest, newest)) = verdicts.get(&skill.id).zip(verdicts.current()) {
            judged.push(Standing::latest(latest, &newest.summary));
        }
    }
    let finder = FactFinder::new(library, inputs.cases, inputs.pins.ids(&library.skills)?);
    let mut standings = finder.whole_library(judged);
    for Standing { row, facts } in &mut standings {
        facts.is_idle = Some(due.contains_key(&row.skill));
    }
    decide(&mut standings, &library.plugins, HoldPolicy::default());
    for Standing { row, .. } in standings {
        if let Some(idle) = due.get_mut(&row.skill)
            && row.held.is_some()
        {
            idle.state = SkillState::Stale;
            idle.held = row.held;
        }
    }
    Ok(())
}

fn changed_at(skill: &Skill) -> Option<Timestamp> {
    skill.file.metadata().ok()?.modified().ok()?.try_into().ok()
}

fn days_since(time: Timestamp) -> i64 {
    (Timestamp::now().as_second() - time.as_second()).max(0) / DAY_SECONDS
}

impl SkillState {
    pub fn name(self) -> &'static str {
        match self {
            Self::Archive => "archive",
            Self::Stale => "stale",
            Self::Active => "active",
            Self::Unknown => "unknown",
            Self::Pinned => "pinned",
        }
    }
}

impl TidyRow {
    /// What keeps a `remove` from being read as "nothing is lost without it".
    pub fn caveat(&self) -> Option<String> {
        let skill = &self.skill;
        let others = self.stand_ins.join("`, `");
        (!others.is_empty()).then(|| {
            format!("`{skill}` got `remove` while `{others}` took its requests: keep one of them.")
        })
    }

    /// Such as "remove?".
    pub fn verdict_text(&self) -> Option<String> {
        let edited = if self.edited { ", edited since" } else { "" };
        Some(format!("{}{edited}", self.marked.as_ref()?))
    }
}
