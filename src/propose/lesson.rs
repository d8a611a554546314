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

pub use model::{Written, question, read_reply};
pub use route::Kind;
pub use session::from_session;

use super::skeleton::Target;
use crate::change::Proposal;
use crate::config::Settings;
use crate::library::{Library, Skill};
use crate::text::{self, secrets};

#[derive(Default)]
pub struct Lesson {
    pub text: String,
    /// What it is about, if that is known apart from the text.
    pub subject: Option<String>,
    /// The real requests that it was learnt from, masked. Only work that was done has any.
    pub requests: Vec<String>,
}

/// Where a lesson may go, as far as a person has said.
pub struct Places<'a> {
    pub settings: &'a Settings,
    pub library: &'a Library,
    pub target: &'a Target,
    pub skill: Option<&'a Skill>,
    pub memory: Option<&'a Path>,
    pub name: Option<&'a str>,
}

impl Lesson {
    pub fn typed(text: &str) -> Result<Self> {
        let text = text::nfc(text.replace("\r\n", "\n").replace('\u{a0}', " ").trim());
        ensure!(!text.is_empty(), "the lesson is empty\n fix: skillsift add \"We use pnpm, not npm.\"");
        if let Some(found) = secrets::find(&text).first() {
            anyhow::bail!("the lesson holds {}\n fix: name the environment variable that holds it instead", found.kind);
        }
        Ok(Self { text, ..Self::default() })
    }

    /// Where it belongs, and why.
    pub fn route(&self) -> (Kind, &'static str) {
        if self.requests.is_empty() { route::route(&self.text) } else { (Kind::Skill, "it is work done in steps") }
    }

    /// Empty if the lesson is there already.
    pub fn propose(&self, kind: Kind, written: Option<Written>, places: &Places) -> Result<Proposal> {
        match (kind, places.skill) {
            (Kind::Memory, _) => memory::propose(&self.text, places.settings, places.memory),
            (Kind::Guard, _) => rule::propose(&self.text, places.settings, places.name),
            (Kind::Skill, Some(skill)) => skill::extend(self, skill),
            (Kind::Reference, Some(skill)) => skill::attach(self, skill, places.name),
            (Kind::Skill | Kind::Reference, None) => skill::create(self, kind, written, places),
        }
    }
}

/// The memory line or guard rule for a group of masked requests, the most typical first, if most
/// of them state a fact or a ban. `None` if they ask for work, which takes a skill.
pub fn repeated(requests: &[String], settings: &Settings) -> Option<Result<Proposal>> {
    let standing: Vec<_> = requests.iter().filter(|request| route::is_standing(request)).collect();
    let typical = standing.first().filter(|_| 2 * standing.len() > requests.len())?;
    Some(match route::route(typical).0 {
        Kind::Guard => rule::propose(typical, settings, None),
        _ => memory::propose(typical, settings, None),
    })
}
