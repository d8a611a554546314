//! Takes each repeated request to its proposal, by way of a model if there is one.

mod earlier;
mod files;

use anyhow::Result;
use serde::Serialize;

use super::lesson::{self, LessonKind};
use super::skeleton::SkeletonTarget;
use crate::base::config::Settings;
use crate::base::{similar, text};
use crate::eval::ask::{Asker, Prompt};
use crate::history::mine::{self, Candidate, CandidateDraft, Miner};
use crate::library::Library;
use crate::upkeep::change::Proposal;
pub use earlier::{CandidateStanding, EarlierProposals};

const LESSON_WORDINGS: usize = 9;
const REMINDER_CHARS: usize = 120;
/// The rest of a long list keep their own names, so that the one prompt stays small.
const MERGED: usize = 60;

/// Where what a candidate asks for is best written down.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CandidateKind {
    Skill,
    Memory,
    Rule,
}

impl CandidateKind {
    pub fn of(candidate: &Candidate) -> Self {
        match lesson_of(candidate) {
            None => Self::Skill,
            Some((LessonKind::Guard, _)) => Self::Rule,
            Some(_) => Self::Memory,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Memory => "memory",
            Self::Rule => "rule",
        }
    }
}

/// The line of memory or the rule that a candidate comes to, unless it takes a skill.
fn lesson_of(candidate: &Candidate) -> Option<(LessonKind, String)> {
    let wordings = candidate.wordings(LESSON_WORDINGS);
    if let Some((kind, line)) = lesson::stated(&wordings) {
        return Some((kind, line.clone()));
    }
    let typical = text::one_line(wordings.first()?);
    // The "yes" that it opens with answered something else.
    let typical = typical
        .split_once(", ")
        .filter(|(opening, _)| similar::is_chatter(opening))
        .map_or(&*typical, |(_, rest)| rest);
    let typical = text::clip(typical, REMINDER_CHARS);
    let advice = if candidate.forbids() {
        "hold to it unasked"
    } else {
        "consider it before you finish"
    };
    let line = format!("\"{typical}\" is often asked for, so {advice}.");
    (candidate.skill.is_none() && (candidate.is_reminder || candidate.forbids()))
        .then_some((LessonKind::Memory, line))
}

pub struct CandidateProposer<'a> {
    pub miner: Miner<'a>,
    pub settings: &'a Settings,
    pub earlier: &'a EarlierProposals,
    /// Whether proposals are wanted, or only the list.
    pub drafting: bool,
    /// With a model, what it wrote for each candidate, as far as it got.
    pub drafts: Option<Vec<Option<CandidateDraft>>>,
}

impl CandidateProposer<'_> {
    /// Keeps the first `limit` candidates, the settled ones only with `all`. Says how many were left out as settled.
    pub fn shortlist(&mut self, all: bool, limit: usize) -> usize {
        let is_left_out = |candidate: &mut Candidate| {
            !all && self.earlier.standing(candidate) == CandidateStanding::Settled
        };
        let settled = self.miner.candidates.extract_if(.., is_left_out).count();
        self.miner.candidates.truncate(limit);
        settled
    }

    /// What will be asked, unless the model joins or drops some candidates first.
    pub fn prompts(&self) -> Vec<Prompt> {
        let drafted = self
            .miner
            .candidates
            .iter()
            .filter(|candidate| self.needs_draft(candidate));
        let drafts = drafted.map(|candidate| mine::draft_prompt(&self.miner.excerpt(candidate)));
        self.merge_prompt()
            .map(|(prompt, _)| prompt)
            .into_iter()
            .chain(drafts)
            .collect()
    }

    /// Says how many candidates the model dropped as junk.
    pub async fn consult(&mut self, asker: &Asker) -> Result<usize> {
        let Some((prompt, shown)) = self.merge_prompt() else {
            return Ok(0);
        };
        let regrouping = asker
            .ask(&prompt, |reply| mine::read_merge(reply, &shown))
            .await?;
        let dropped = regrouping.junk.len();
        self.miner.regroup(regrouping);
        for candidate in &self.miner.candidates {
            let mut draft = None;
            if self.needs_draft(candidate) {
                let excerpt = self.miner.excerpt(candidate);
                let read = |reply: &str| mine::read_draft(reply, excerpt.requests.len());
                draft = Some(asker.ask(&mine::draft_prompt(&excerpt), read).await?);
            }
            self.drafts.get_or_insert_default().push(draft);
        }
        Ok(dropped)
    }

    /// The proposals, and why some candidates have none.
    /// A candidate that the model did not reach gets none, so that the same command can finish it.
    pub fn proposals(
        &mut self,
        library: &Library,
        target: &SkeletonTarget,
    ) -> (Vec<Proposal>, Vec<anyhow::Error>) {
        let with_model = self.drafts.is_some();
        let mut drafts = self.drafts.take().into_iter().flatten();
        let mut proposals = Vec::new();
        let mut errors = Vec::new();
        for (candidate, draft) in self
            .miner
            .candidates
            .iter()
            .map(|candidate| (candidate, drafts.next().flatten()))
        {
            if !self.is_wanted(candidate) {
                continue;
            }
            let must_not = || self.miner.must_not(candidate);
            let proposal = match (lesson_of(candidate), candidate.skill) {
                (Some((kind, line)), _) => {
                    lesson::one_line(kind, &line, self.settings).map(|proposal| {
                        let note = format!(
                            "{} {}",
                            files::evidence(candidate),
                            proposal.note.as_deref().unwrap_or_default()
                        );
                        proposal.with_note(note.trim_end())
                    })
                }
                (None, Some(skill)) => files::missed_cases(candidate, skill, must_not(), target),
                (None, None) if with_model && draft.is_none() => continue,
                (None, None) => files::new_skill(candidate, library, must_not(), draft, target),
            };
            match proposal {
                Ok(proposal) => proposals.push(proposal.with_key(earlier::key(candidate))),
                Err(error) => errors.push(error),
            }
        }
        (proposals, errors)
    }

    fn is_wanted(&self, candidate: &Candidate) -> bool {
        self.drafting && self.earlier.standing(candidate) == CandidateStanding::New
    }

    fn needs_draft(&self, candidate: &Candidate) -> bool {
        self.is_wanted(candidate) && candidate.skill.is_none() && lesson_of(candidate).is_none()
    }

    /// With the positions of the candidates that it shows. `None` if a model has nothing to add.
    fn merge_prompt(&self) -> Option<(Prompt, Vec<usize>)> {
        let candidates = &self.miner.candidates;
        let shown: Vec<_> = (0..candidates.len())
            .filter(|&at| candidates[at].skill.is_none())
            .take(MERGED)
            .collect();
        let excerpts: Vec<_> = shown
            .iter()
            .map(|&at| self.miner.excerpt(&candidates[at]))
            .collect();
        let is_needed = !self.drafting
            || candidates
                .iter()
                .any(|candidate| self.needs_draft(candidate));
        (is_needed && !shown.is_empty()).then(|| (mine::merge_prompt(&excerpts), shown))
    }
}
