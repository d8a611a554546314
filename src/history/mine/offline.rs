//! The free first look: candidates from the spelling of requests, and from what the agent did for them.

use std::collections::BTreeMap;

use super::asked::{AskedRequests, Chatter};
use super::candidate::{Candidate, with_distinct_names};
use super::cases;
use super::groups::{self, RequestGroup};
use super::matched::MatchedSkill;
use super::rank;
use super::subcommands::Subcommands;
use crate::base::similar::Corpus;
use crate::history::logs::History;
use crate::history::usage::RepeatThreshold;
use crate::library::LibraryWithArchive;

/// A skill should have loaded for all of a group if it did for one request in so many.
const LOADED_FOR_ONE_IN: usize = 5;

pub struct OfflineMiner<'a> {
    history: &'a History,
    asked: AskedRequests<'a>,
    corpus: Corpus,
}

/// A group, and the skill that the logs show loading for such requests.
struct MissedGroup<'a> {
    group: RequestGroup,
    skill: Option<MatchedSkill<'a>>,
}

struct RankedCandidate<'a> {
    worth: f64,
    candidate: Candidate<'a>,
}

impl<'a> OfflineMiner<'a> {
    pub fn of(history: &'a History) -> Self {
        let asked = AskedRequests::of(history, Chatter::WithoutPastes);
        // Covered requests are grouped too: they show which skill should have loaded for the rest.
        let corpus = Corpus::new(asked.all.iter().map(|request| &request.logged.text));
        Self {
            history,
            asked,
            corpus,
        }
    }

    /// What is most worth writing down comes first.
    pub fn candidates(
        &self,
        library: &'a LibraryWithArchive,
        repeats: RepeatThreshold,
    ) -> Vec<Candidate<'a>> {
        let asked = &self.asked;
        let subcommands = Subcommands::of(self.history);
        let mut ranked = Vec::new();
        for MissedGroup { group, skill } in self.groups(library, repeats) {
            let worth = rank::worth(&group.members, asked);
            let mut candidate = Candidate::of(group, asked, &subcommands);
            candidate.skill = skill.or_else(|| MatchedSkill::archived_as(library, &candidate.name));
            ranked.push(RankedCandidate { worth, candidate });
        }
        ranked.sort_by(|a, b| {
            let by_name = || a.candidate.name.cmp(&b.candidate.name);
            b.worth.total_cmp(&a.worth).then_with(by_name)
        });
        with_distinct_names(ranked.into_iter().map(|it| it.candidate).collect())
    }

    /// The groups that one skill missed are joined, since they come to one proposal.
    fn groups(
        &self,
        library: &'a LibraryWithArchive,
        repeats: RepeatThreshold,
    ) -> Vec<MissedGroup<'a>> {
        let mut missed: Vec<MissedGroup> = Vec::new();
        for group in groups::find(&self.asked, &self.corpus, repeats) {
            let skill = self.skill_that_loads_for(&group, library);
            let id = skill.map(MatchedSkill::id);
            let is_of_same_skill =
                |other: &&mut MissedGroup| id.is_some() && other.skill.map(MatchedSkill::id) == id;
            match missed.iter_mut().find(is_of_same_skill) {
                Some(other) => other.group.absorb(group),
                None => missed.push(MissedGroup { group, skill }),
            }
        }
        missed
    }

    fn skill_that_loads_for(
        &self,
        group: &RequestGroup,
        library: &'a LibraryWithArchive,
    ) -> Option<MatchedSkill<'a>> {
        // "Don't deploy yet" is no request that the deploy skill missed.
        if group.forbids {
            return None;
        }
        let mut loads: BTreeMap<&str, usize> = BTreeMap::new();
        for request in self.asked.logged(&group.covered) {
            for name in &request.skills {
                *loads.entry(name).or_default() += 1;
            }
        }
        let size = group.positions().count();
        loads.retain(|name, count| {
            LOADED_FOR_ONE_IN * *count >= size && MatchedSkill::named(library, name).is_some()
        });
        let (name, _) = loads.into_iter().max_by_key(|&(_, count)| count)?;
        MatchedSkill::named(library, name)
    }

    /// A logged request that a skill for the candidate should not handle, masked.
    pub fn must_not(&self, candidate: &Candidate) -> Option<String> {
        let skill = candidate.skill.map(MatchedSkill::id);
        let at = cases::must_not(
            &candidate.group,
            &candidate.task.text,
            skill,
            &self.asked,
            &self.corpus,
        )?;
        cases::masked([self.asked.all[at].logged], 1).pop()
    }
}
