//! How long each skill has been idle, and what follows from that.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::holds::holds_on;
use super::schedule::LastReview;
use crate::base::config::Settings;
use crate::base::record::{Hold, ListChange, Verdict};
use crate::base::text::shown;
use crate::eval::decision::Standing;
use crate::eval::results::VerdictIndex;
use crate::history::logs::DAY_SECONDS;
use crate::history::usage::UsageReport;
use crate::library::cases::CaseIndex;
use crate::library::{self, AgentApp, LibraryWithArchive, Skill};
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

impl TidyRow {
    fn was_never_used(&self) -> bool {
        self.last_used.is_none() && self.idle_days.is_some()
    }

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
    pub reach: BTreeMap<AgentApp, Timestamp>,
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
    pub last: Option<&'a LastReview>,
}

impl TidyReview {
    pub fn of(
        inputs: &TidyInputs,
        verdicts: &VerdictIndex,
        limits: AgeLimits,
        settings: &Settings,
    ) -> Result<Self> {
        let library = inputs.library;
        let returned = inputs.queue.returns()?;
        let mut rows = Vec::new();
        for skill in &library.skills {
            rows.push(row(skill, inputs, returned(&skill.dir), verdicts, limits)?);
        }
        spare_the_held(&mut rows, inputs, verdicts)?;

        let mut never_used: Vec<_> = rows.iter().filter(|row| row.was_never_used()).collect();
        never_used.sort_by_key(|row| Reverse(row.idle_days));
        let to_tune = never_used
            .iter()
            .filter_map(|row| library.get(&row.skill))
            .find(|skill| skill.plugin.is_none() && skill.description_size().chars > 0);
        let mut new = Vec::new();
        if let Some(last) = inputs.last {
            let ids = library.skills.iter().map(|skill| &skill.id);
            new.extend(ids.filter(|id| !last.skills.contains(*id)).cloned());
        }

        let (docs, problems) = library::memory_docs(settings, library.scope);
        let caps = SizeCaps::load(settings)?;
        let memory = docs.iter().map(|doc| MemoryUse {
            path: shown(&doc.file),
            chars: doc.written_chars(),
            cap: caps.memory_of(&doc.file),
        });
        let mut warnings: Vec<_> = problems.iter().map(ToString::to_string).collect();
        warnings.extend(doubts(&rows, inputs, limits));
        Ok(Self {
            limits,
            last_review: inputs.last.map(|last| last.time),
            logs_since: inputs.usage.since,
            reach: inputs.usage.reach.by_agent.clone(),
            new,
            never_used: never_used.iter().map(|row| row.skill.clone()).collect(),
            to_tune: to_tune.map(|skill| skill.id.clone()),
            lists: library.lists_without(due(&rows)),
            skills: rows,
            archived: library.archived.iter().map(|it| it.id.clone()).collect(),
            unlinked_rate: unlinked_rate(&library.skills),
            memory: memory.collect(),
            warnings,
        })
    }
}

/// The ids of the skills that are due for the archive.
fn due(rows: &[TidyRow]) -> impl Iterator<Item = &str> {
    let due = rows.iter().filter(|row| row.state == SkillState::Archive);
    due.map(|row| row.skill.as_str())
}

/// Signs that the review was given the wrong logs or pins.
fn doubts(rows: &[TidyRow], inputs: &TidyInputs, limits: AgeLimits) -> Vec<String> {
    let mut doubts = Vec::from_iter(old_logs_warning(inputs.usage, limits));
    for name in inputs.pins.names() {
        if inputs.library.get(&name).is_none() && !inputs.library.is_archived(&name) {
            doubts.push(format!("the pin `{name}` names no skill here"));
        }
    }
    if rows.iter().all(TidyRow::was_never_used) && due(rows).next().is_some() {
        doubts.push(
            "the logs show none of these skills in use; check that they are the right logs"
                .to_owned(),
        );
    }
    doubts
}

pub fn old_logs_warning(usage: &UsageReport, limits: AgeLimits) -> Option<String> {
    let days = days_since(usage.last_activity?);
    (days >= limits.stale_days.into()).then(|| {
        format!("the logs end {days} days ago; if you have newer ones, name them with --logs")
    })
}

fn unlinked_rate(skills: &[Skill]) -> Option<f64> {
    if skills.is_empty() {
        return None;
    }
    let unlinked = skills
        .iter()
        .filter(|skill| lint::related_skills(skill).is_empty());
    Some(unlinked.count() as f64 / skills.len() as f64)
}

fn row(
    skill: &Skill,
    inputs: &TidyInputs,
    returned: Option<Timestamp>,
    verdicts: &VerdictIndex,
    limits: AgeLimits,
) -> Result<TidyRow> {
    let hermes = inputs.pins.hermes(skill)?;
    let last_used = inputs.usage.last_use(skill).max(hermes.last_used);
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
    let latest = verdicts.get(&skill.id);
    let standing = latest.map(|latest| Standing::latest(latest, &latest.run.summary));
    let measured = latest.filter(|latest| latest.row.verdict != Verdict::Unmeasured);
    Ok(TidyRow {
        skill: skill.id.clone(),
        state,
        held: None,
        marked: measured.map(|it| it.row.marked()),
        idle_days,
        last_used,
        chars_per_turn: skill.chars_per_turn(),
        verdict: measured.map(|it| it.row.verdict),
        firm: measured.map(|it| it.row.firm),
        confidence: measured.and_then(|it| it.row.confidence),
        model: measured.map(|it| it.run.summary.model.clone()),
        stand_ins: standing.map(|it| it.facts.stand_ins).unwrap_or_default(),
        edited: measured.is_some_and(|it| skill.was_edited_since(it.row)),
    })
}

/// An idle skill that is held is merely stale.
fn spare_the_held(
    rows: &mut [TidyRow],
    inputs: &TidyInputs,
    verdicts: &VerdictIndex,
) -> Result<()> {
    let holds = holds_on(&due(rows).collect(), inputs, verdicts)?;
    for row in rows {
        if let Some(&hold) = holds.get(&row.skill) {
            row.state = SkillState::Stale;
            row.held = Some(hold);
        }
    }
    Ok(())
}

pub fn changed_at(skill: &Skill) -> Option<Timestamp> {
    skill.file.metadata().ok()?.modified().ok()?.try_into().ok()
}

pub fn days_since(time: Timestamp) -> i64 {
    (Timestamp::now().as_second() - time.as_second()).max(0) / DAY_SECONDS
}
