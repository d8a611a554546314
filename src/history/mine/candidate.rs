//! A kind of request that keeps coming, with all that the logs say of it.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::asked::{AskedRequests, SharedAction};
use super::groups::{BEYOND_CHANCE, RequestGroup};
use super::matched::MatchedSkill;
use super::steps::{self, ObservedStep, TakenStep};
use super::subcommands::Subcommands;
use super::task::TaskPhrase;
use super::{cases, name};
use crate::base::similar;
use crate::history::logs::LoggedRequest;

/// Enough of a group to tell its keywords, and how the agent went about it.
const SAMPLED: usize = 12;
const STEPS_A_SAMPLE: usize = 15;
/// A request that is usually longer than this is no mere reminder.
const REMINDER_CHARS: usize = 120;
/// Nor is one that brings more steps than this, or two that are beyond chance.
const REMINDER_STEPS: usize = 2;

/// Where what a candidate asks for is best written down.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CandidateKind {
    Skill,
    Memory,
    Rule,
}

impl CandidateKind {
    pub fn word(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Memory => "memory",
            Self::Rule => "rule",
        }
    }
}

/// What a model says of a candidate.
pub struct NeedDescription {
    pub kind: CandidateKind,
    /// One sentence. For memory or a rule, it is the line to write down.
    pub summary: String,
}

/// One request, and what the agent did for it.
pub struct SampledTurn<'a> {
    pub request: &'a LoggedRequest,
    pub steps: Vec<TakenStep<'a>>,
}

pub struct Candidate<'a> {
    /// An ASCII slug, or the id of `skill`.
    pub name: String,
    /// The uncovered requests: the most typical first, or the latest if a model found them.
    pub requests: Vec<&'a LoggedRequest>,
    pub keywords: Vec<String>,
    pub task: TaskPhrase,
    pub steps: Vec<ObservedStep>,
    /// The first few of `requests`.
    pub samples: Vec<SampledTurn<'a>>,
    pub skill: Option<MatchedSkill<'a>>,
    /// Whether it is a short follow-up that never opens a session and brings no procedure.
    pub is_reminder: bool,
    /// Present if a model found it.
    pub description: Option<NeedDescription>,
    /// Those of `requests` that need no earlier turn, the best case first.
    pub(super) standing_alone: Vec<&'a LoggedRequest>,
    pub(super) group: RequestGroup,
}

impl<'a> Candidate<'a> {
    /// With only what the group's own requests show.
    pub(super) fn of(
        group: RequestGroup,
        asked: &AskedRequests<'a>,
        subcommands: &Subcommands,
    ) -> Self {
        let members = &group.members;
        let requests = asked.logged(members);
        let mut samples = Vec::new();
        let mut wordings = Vec::new();
        for &at in members.iter().take(SAMPLED) {
            let request = asked.all[at].logged;
            let steps = steps::taken(&asked.all[at], subcommands, STEPS_A_SAMPLE);
            samples.push(SampledTurn { request, steps });
            wordings.push(name::words(&request.text));
        }
        let shared = asked.shared_actions(members);
        let steps = steps::observed(members, &shared, asked, subcommands);
        let task = TaskPhrase::of(&requests, &steps);
        let standing_alone = asked.logged(&cases::standing_alone(members, asked));

        let is_follow_up = !members.iter().any(|&at| asked.all[at].opens_session)
            && 2 * standing_alone.len() <= members.len();
        let is_short = median_chars(members, asked) <= REMINDER_CHARS;
        let is_reminder = is_follow_up && is_short && !is_procedure(&steps, &shared);
        let prefix = if group.forbids { "never-" } else { "" };
        Self {
            name: format!("{prefix}{}", task.name(&steps)),
            requests,
            keywords: similar::keywords(&wordings),
            task,
            steps,
            samples,
            skill: None,
            is_reminder,
            description: None,
            standing_alone,
            group,
        }
    }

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

    /// Up to `count` different requests, masked.
    pub fn wordings(&self, count: usize) -> Vec<String> {
        cases::masked(self.requests.iter().copied(), count)
    }

    /// Up to `count` different requests that can be understood alone, masked. There may be none.
    pub fn cases(&self, count: usize) -> Vec<String> {
        cases::masked(self.standing_alone.iter().copied(), count)
    }
}

fn median_chars(group: &[usize], asked: &AskedRequests) -> usize {
    let mut lengths: Vec<usize> = group.iter().map(|&at| asked.all[at].chars).collect();
    lengths.sort_unstable();
    lengths[lengths.len() / 2]
}

fn is_procedure(steps: &[ObservedStep], shared: &[SharedAction]) -> bool {
    let telling = shared.iter().filter(|step| step.strength >= BEYOND_CHANCE);
    steps.len() > REMINDER_STEPS || telling.count() >= 2
}

/// Numbers each new name that an earlier candidate has already.
pub(super) fn with_distinct_names(candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut taken = HashSet::new();
    let mut named = Vec::new();
    for candidate in candidates {
        let name = match candidate.skill {
            Some(skill) => skill.id().to_owned(),
            None => name::first_free(&candidate.name, |name| taken.insert(name.to_owned())),
        };
        named.push(Candidate { name, ..candidate });
    }
    named
}
