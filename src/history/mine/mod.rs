//! Finds the requests that a person keeps making and no skill covers.

mod asked;
mod cases;
mod groups;
mod installed;
mod model;
mod name;
mod rank;
mod steps;
mod subcommands;
mod task;

use std::collections::HashSet;

use jiff::Timestamp;

use crate::base::similar::{self, Corpus};
use crate::history::logs::{History, LoggedRequest};
use crate::history::usage::RepeatThreshold;
use crate::library::{Library, Skill};

use asked::AskedRequests;
use groups::{BEYOND_CHANCE, RequestGroup};
use installed::{SkillTopic, described, loaded_for_most};
pub use model::{
    CandidateDraft, CandidateExcerpt, Regrouping, draft_prompt, merge_prompt, read_draft,
    read_merge,
};
pub use name::{first_free, name_for};
use rank::ServedRequests;
pub use steps::ObservedStep;
use subcommands::Subcommands;
pub use task::TaskPhrase;

/// How many should-trigger cases a new skill starts with.
pub const CASES: usize = 2;
/// Enough of a group to tell its keywords.
const SAMPLED: usize = 12;
/// A request that is usually longer than this is no mere reminder.
const REMINDER_CHARS: usize = 120;
/// Nor is one that brings more steps than this, or two that are beyond chance.
const REMINDER_STEPS: usize = 2;

pub struct Candidate<'a> {
    /// An ASCII slug, or the id of `skill`.
    pub name: String,
    /// The uncovered requests, the most typical first.
    pub requests: Vec<&'a LoggedRequest>,
    pub keywords: Vec<String>,
    pub task: TaskPhrase,
    pub steps: Vec<ObservedStep>,
    /// The installed skill that should have loaded for them.
    pub skill: Option<&'a Skill>,
    /// The skill or command that has done this work since it was last asked for.
    pub successor: Option<&'a str>,
    /// Whether it is a short follow-up that never opens a session and brings no procedure.
    pub is_reminder: bool,
    /// Those of `requests` that need no earlier turn, the best case first.
    standing_alone: Vec<&'a LoggedRequest>,
    worth: f64,
    group: RequestGroup,
}

pub struct Miner<'a> {
    asked: AskedRequests<'a>,
    served: ServedRequests<'a>,
    subcommands: Subcommands<'a>,
    corpus: Corpus,
    /// What is most worth writing down comes first.
    pub candidates: Vec<Candidate<'a>>,
}

impl<'a> Miner<'a> {
    pub fn of(history: &'a History, library: &'a Library, repeats: RepeatThreshold) -> Self {
        let asked = AskedRequests::of(history);
        // Covered requests are grouped too: they show which skill should have loaded for the rest.
        let corpus = Corpus::new(asked.all.iter().map(|request| &request.logged.text));
        let groups = groups::find(&asked, &corpus, repeats);
        let mut miner = Self {
            asked,
            served: ServedRequests::of(history),
            subcommands: Subcommands::of(history),
            corpus,
            candidates: Vec::new(),
        };
        let topics: Vec<_> = library.skills.iter().map(SkillTopic::of).collect();
        for group in groups {
            let covered = miner.asked.logged(&group.covered);
            let size = group.positions().count();
            let mut found = miner.candidate(group);
            let skill = loaded_for_most(&covered, size, library)
                .or_else(|| described(&found.keywords, &topics));
            // "Don't deploy yet" is no request that the deploy skill missed.
            if let Some(skill) = skill.filter(|_| !found.group.forbids) {
                if let Some(at) = miner
                    .candidates
                    .iter()
                    .position(|other| other.skill.is_some_and(|its| its.id == skill.id))
                {
                    let mut group = miner.candidates.swap_remove(at).group;
                    group.absorb(found.group);
                    found = miner.candidate(group);
                }
                (found.name, found.skill) = (skill.id.clone(), Some(skill));
            }
            miner.candidates.push(found);
        }
        miner.rank();
        miner
    }

    fn candidate(&self, group: RequestGroup) -> Candidate<'a> {
        let asked = &self.asked;
        let members = &group.members;
        let requests = asked.logged(members);
        let sample: Vec<_> = requests
            .iter()
            .take(SAMPLED)
            .map(|request| name::words(&request.text))
            .collect();
        let keywords = similar::keywords(&sample);
        let shared = asked.shared_actions(members);
        let steps = steps::observed(members, &shared, asked, &self.subcommands);
        let task = TaskPhrase::of(&requests, &steps);
        let successor = self.served.successor(&group, &keywords, &shared, asked);
        let standing_alone = asked.logged(&cases::standing_alone(members, asked));
        let is_reminder = !members.iter().any(|&at| asked.all[at].opens_session)
            && 2 * standing_alone.len() <= members.len()
            && rank::median_chars(members, asked) <= REMINDER_CHARS
            && steps.len() <= REMINDER_STEPS
            && shared
                .iter()
                .filter(|step| step.strength >= BEYOND_CHANCE)
                .count()
                < 2;
        let name = if group.forbids {
            format!("never-{}", task.name(&steps))
        } else {
            task.name(&steps)
        };
        let worth = rank::worth(members, &shared, asked) * successor.map_or(1.0, |_| rank::DEMOTED);
        Candidate {
            name,
            requests,
            keywords,
            task,
            steps,
            skill: None,
            successor,
            is_reminder,
            standing_alone,
            worth,
            group,
        }
    }

    /// Does as a model said. The candidates that it did not mention stay as they are.
    pub fn regroup(&mut self, Regrouping { named, junk }: Regrouping) {
        let mut old: Vec<Option<Candidate>> = self.candidates.drain(..).map(Some).collect();
        for at in junk {
            old[at] = None;
        }
        for (name, positions) in named {
            let mut parts = positions
                .into_iter()
                .filter_map(|at| Some(old[at].take()?.group));
            if let Some(mut group) = parts.next() {
                for part in parts {
                    group.absorb(part);
                }
                self.candidates.push(Candidate {
                    name,
                    ..self.candidate(group)
                });
            }
        }
        self.candidates.extend(old.into_iter().flatten());
        self.rank();
    }

    /// A logged request that a skill for the candidate should not handle, masked.
    pub fn must_not(&self, candidate: &Candidate) -> Option<String> {
        let skill = candidate.skill.map(|skill| skill.id.as_str());
        let at = cases::must_not(
            &candidate.group,
            &candidate.task.text,
            skill,
            &self.asked,
            &self.corpus,
        )?;
        cases::masked([self.asked.all[at].logged], 1).pop()
    }

    pub fn excerpt(&self, candidate: &Candidate) -> CandidateExcerpt {
        let turns = candidate
            .group
            .members
            .iter()
            .map(|&at| &self.asked.all[at]);
        CandidateExcerpt::new(candidate.cases(CASES), turns, &candidate.steps)
    }

    fn rank(&mut self) {
        self.candidates.sort_by(|a, b| {
            b.worth
                .total_cmp(&a.worth)
                .then_with(|| a.name.cmp(&b.name))
        });
        let mut taken = HashSet::new();
        for candidate in self
            .candidates
            .iter_mut()
            .filter(|candidate| candidate.skill.is_none())
        {
            candidate.name =
                name::first_free(&candidate.name, |name| taken.insert(name.to_owned()));
        }
    }
}

impl Candidate<'_> {
    /// The characters of instruction typed, pasted material aside.
    pub fn typed_chars(&self) -> usize {
        self.requests
            .iter()
            .map(|request| similar::normalize(&request.text).chars().count())
            .sum()
    }

    pub fn tool_calls(&self) -> usize {
        self.requests
            .iter()
            .map(|request| request.tool_calls as usize)
            .sum()
    }

    pub fn last_asked(&self) -> Timestamp {
        self.requests
            .iter()
            .map(|request| request.time)
            .max()
            .unwrap_or_default()
    }

    /// Whether its requests forbid something.
    pub fn forbids(&self) -> bool {
        self.group.forbids
    }

    /// Up to `count` different requests, the most typical first, masked.
    pub fn wordings(&self, count: usize) -> Vec<String> {
        cases::masked(self.requests.iter().copied(), count)
    }

    /// Up to `count` different requests that can be understood alone, masked. There may be none.
    pub fn cases(&self, count: usize) -> Vec<String> {
        cases::masked(self.standing_alone.iter().copied(), count)
    }
}
