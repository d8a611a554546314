//! Takes each repeated request to its proposal.

mod drafted;
mod earlier;
mod files;

use anyhow::{Result, ensure};

use super::lesson::{self, LessonKind};
use super::skeleton::SkeletonTarget;
use crate::base::config::Settings;
use crate::base::similar;
use crate::base::text::{self, secrets};
use crate::history::mine::{Candidate, CandidateKind, MatchedSkill, OfflineMiner};
use crate::library::LibraryWithArchive;
use crate::upkeep::change::Proposal;
pub use drafted::ModelDrafter;
pub use earlier::{CandidateStanding, EarlierProposals};

const LESSON_WORDINGS: usize = 9;
const REMINDER_CHARS: usize = 120;

/// A line of memory, or a guard rule.
struct OneLiner {
    kind: LessonKind,
    line: String,
}

pub fn kind_of(candidate: &Candidate) -> CandidateKind {
    match OneLiner::of(candidate).map(|lesson| lesson.kind) {
        None => CandidateKind::Skill,
        Some(LessonKind::Guard) => CandidateKind::Rule,
        Some(_) => CandidateKind::Memory,
    }
}

/// The skill that the person has for the candidate, if it is one that takes a skill.
pub fn matched_skill<'a>(candidate: &Candidate<'a>) -> Option<MatchedSkill<'a>> {
    match kind_of(candidate) {
        CandidateKind::Skill => candidate.skill,
        CandidateKind::Memory | CandidateKind::Rule => None,
    }
}

/// No draft can make a skill load that the person has put out of the model's reach.
pub fn takes_a_proposal(candidate: &Candidate) -> bool {
    matches!(
        matched_skill(candidate),
        None | Some(MatchedSkill::Missed(_))
    )
}

impl OneLiner {
    /// What a candidate comes to, unless it takes a skill.
    fn of(candidate: &Candidate) -> Option<Self> {
        let Some(description) = &candidate.description else {
            return Self::stated(candidate).or_else(|| Self::reminder(candidate));
        };
        if description.kind == CandidateKind::Skill {
            return None;
        }
        let line = description.summary.clone();
        // A rule that is wider than its sentence blocks honest work, so the model's word is not enough.
        let kind = if description.kind == CandidateKind::Rule && lesson::is_plain_ban(&line) {
            LessonKind::Guard
        } else {
            LessonKind::Memory
        };
        Some(Self { kind, line })
    }

    fn stated(candidate: &Candidate) -> Option<Self> {
        let wordings = candidate.wordings(LESSON_WORDINGS);
        let (kind, line) = lesson::stated(&wordings)?;
        let line = line.clone();
        Some(Self { kind, line })
    }

    fn reminder(candidate: &Candidate) -> Option<Self> {
        if candidate.skill.is_some() || !(candidate.is_reminder || candidate.forbids()) {
            return None;
        }
        let typical = text::one_line(candidate.wordings(1).first()?);
        let request = match typical.split_once(", ") {
            // The "yes" that it opens with answered something else.
            Some((opening, rest)) if similar::is_chatter(opening) => rest,
            _ => &typical,
        };
        let request = text::clip(request, REMINDER_CHARS);
        let advice = if candidate.forbids() {
            "hold to it unasked"
        } else {
            "consider it before you finish"
        };
        Some(Self {
            kind: LessonKind::Memory,
            line: format!("\"{request}\" is often asked for, so {advice}."),
        })
    }

    fn propose(&self, candidate: &Candidate, settings: &Settings) -> Result<Proposal> {
        ensure!(
            !secrets::has_mark(&self.line),
            "part of this line had to be masked: {}\n fix: put it in your own words, with `skillsift add`",
            self.line
        );
        let proposal = lesson::one_line(self.kind, &self.line, settings)?;
        let own_note = proposal.note.as_deref().unwrap_or_default();
        let note = format!("{} {own_note}", files::evidence(candidate));
        Ok(proposal.with_note(note.trim_end()))
    }
}

/// Where candidates' proposals go.
#[derive(Clone, Copy)]
pub struct MiningPlaces<'a> {
    pub settings: &'a Settings,
    pub library: &'a LibraryWithArchive,
    pub target: &'a SkeletonTarget,
}

/// A proposal with no model's help. What only a person knows is marked TODO.
pub fn outline(
    candidate: &Candidate,
    miner: &OfflineMiner,
    places: MiningPlaces,
) -> Result<Proposal> {
    let proposal = if let Some(lesson) = OneLiner::of(candidate) {
        lesson.propose(candidate, places.settings)?
    } else if let Some(MatchedSkill::Missed(skill)) = candidate.skill {
        files::missed_cases(candidate, skill, miner.must_not(candidate), places.target)?
    } else {
        let near_miss = miner.must_not(candidate);
        files::new_skill(candidate, places.library, near_miss, places.target)?
    };
    Ok(proposal.with_key(earlier::key(candidate)))
}
