//! Puts a lesson where it costs least and holds best: memory, a skill, a reference or a guard rule.

mod ban;
mod memory;
mod model;
mod route;
mod rule;
mod session;
mod skill;

use std::path::Path;

use anyhow::{Result, ensure};

pub use model::{DraftedSkill, prompt, read_reply};
pub use route::LessonKind;
pub use session::from_session;

use super::skeleton::SkeletonTarget;
use crate::base::config::Settings;
use crate::base::text::{self, secrets};
use crate::library::{LibraryWithArchive, Skill};
use crate::upkeep::change::Proposal;

#[derive(Default)]
pub struct Lesson {
    pub text: String,
    /// What it is about, if that is known apart from the text.
    pub topic: Option<String>,
    /// The real requests that it was learnt from, masked. Only work that was done has any.
    pub requests: Vec<String>,
}

/// Where a lesson may go, as far as a person has said.
pub struct LessonPlaces<'a> {
    pub settings: &'a Settings,
    pub library: &'a LibraryWithArchive,
    pub target: &'a SkeletonTarget,
    pub skill: Option<&'a Skill>,
    pub memory: Option<&'a Path>,
    pub name: Option<&'a str>,
}

impl Lesson {
    pub fn typed(text: &str) -> Result<Self> {
        let text = text::nfc(text.replace("\r\n", "\n").replace('\u{a0}', " ").trim());
        ensure!(
            !text.is_empty(),
            "the lesson is empty\n fix: skillsift add \"We use pnpm, not npm.\""
        );
        if let Some(found) = secrets::find(&text).first() {
            anyhow::bail!(
                "the lesson holds {}\n fix: name the environment variable that holds it instead",
                found.kind
            );
        }
        Ok(Self {
            text,
            ..Self::default()
        })
    }

    /// Where it belongs, and why.
    pub fn route(&self) -> (LessonKind, &'static str) {
        if self.requests.is_empty() {
            route::route(&self.text)
        } else {
            (LessonKind::Skill, "it is work done in steps")
        }
    }

    /// A typed lesson keeps its own words. Recorded steps are what a model can improve on.
    fn takes_written_steps(&self, kind: LessonKind) -> bool {
        kind != LessonKind::Reference && !self.requests.is_empty()
    }

    /// Empty if the lesson is there already.
    pub fn propose(
        &self,
        kind: LessonKind,
        written: Option<DraftedSkill>,
        places: &LessonPlaces,
    ) -> Result<Proposal> {
        match (kind, places.skill) {
            (LessonKind::Memory, _) => memory::propose(&self.text, places.settings, places.memory),
            (LessonKind::Guard, _) => rule::propose(&self.text, places.settings, places.name),
            (LessonKind::Skill, Some(skill)) => skill::extend(self, skill),
            (LessonKind::Reference, Some(skill)) => skill::attach(self, skill, places.name),
            (LessonKind::Skill | LessonKind::Reference, None) => {
                skill::create(self, kind, written, places)
            }
        }
    }
}

/// The fact or ban that most of a group of masked requests state, and where it belongs.
/// `None` if they ask for work.
pub fn stated(requests: &[String]) -> Option<(LessonKind, &String)> {
    let standing: Vec<_> = requests
        .iter()
        .filter(|request| route::is_standing(request))
        .collect();
    if 2 * standing.len() <= requests.len() {
        return None;
    }
    let typical = standing[0];
    Some((route::route(typical).0, typical))
}

/// Whether `line` bans something that a program can recognise, with no condition.
pub fn is_plain_ban(line: &str) -> bool {
    route::route(line).0 == LessonKind::Guard
}

/// A guard rule if that is the `kind`, or else a line of memory.
pub fn one_line(kind: LessonKind, line: &str, settings: &Settings) -> Result<Proposal> {
    if kind == LessonKind::Guard {
        rule::propose(line, settings, None)
    } else {
        memory::propose(line, settings, None)
    }
}
