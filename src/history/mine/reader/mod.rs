//! Has a model read every uncovered request, and say which needs they show.
//!
//! The model only points at requests by their numbers. The counts and the steps come from the logs.

mod prompt;
mod reply;

use rustc_hash::FxHashSet;

use super::asked::{AskedRequests, Chatter};
use super::candidate::{Candidate, CandidateKind, NeedDescription, with_distinct_names};
use super::groups::RequestGroup;
use super::matched::MatchedSkill;
use super::subcommands::Subcommands;
use crate::base::record::TrialError;
use crate::base::similar;
use crate::eval::ask::{self, Asker, Prompt, ReplyCache};
use crate::history::logs::History;
use crate::history::usage::RepeatThreshold;
use crate::library::LibraryWithArchive;
use prompt::HistoryPart;
use reply::Need;

/// The most groups that the merge is shown, the largest first. The rest stay as they are.
const MOST_MERGED: usize = 1_000;

pub struct HistoryReader<'a> {
    asked: AskedRequests<'a>,
    subcommands: Subcommands<'a>,
    library: &'a LibraryWithArchive,
    repeats: RepeatThreshold,
    parts: Vec<HistoryPart>,
}

impl<'a> HistoryReader<'a> {
    pub fn of(
        history: &'a History,
        library: &'a LibraryWithArchive,
        repeats: RepeatThreshold,
    ) -> Self {
        let asked = AskedRequests::of(history, Chatter::AsTyped);
        let subcommands = Subcommands::of(history);
        let parts = prompt::parts(&asked, &subcommands, library, repeats);
        Self {
            asked,
            subcommands,
            library,
            repeats,
            parts,
        }
    }

    /// How many requests the model is shown.
    pub fn requests(&self) -> usize {
        self.parts.iter().map(|part| part.positions.len()).sum()
    }

    /// What is still to be paid for. A merge whose parts are not all read is guessed at.
    pub fn unpaid_prompts(&self, cache: &ReplyCache) -> Vec<Prompt> {
        let mut unpaid = Vec::new();
        let mut groups = Vec::new();
        for part in &self.parts {
            match cache.find(&part.prompt, |text| reply::of_part(text, &part.positions)) {
                Some(found) => groups.extend(found),
                None => unpaid.push(part.prompt.clone()),
            }
        }
        if self.parts.len() < 2 {
            return unpaid;
        }
        if !unpaid.is_empty() {
            unpaid.push(prompt::likely_merge(self.parts.len(), self.library));
        } else if !groups.is_empty() {
            let groups = largest_first(groups);
            let merge = self.merge_prompt(&groups);
            if !cache.has(&merge) {
                unpaid.push(merge);
            }
        }
        unpaid
    }

    /// The candidates, in the model's order. After a failure, the parts that were read are in the cache.
    pub async fn read(
        &self,
        asker: &Asker,
        cache: &ReplyCache,
    ) -> Result<Vec<Candidate<'a>>, TrialError> {
        let read_part = async |index: usize| {
            let part = &self.parts[index];
            let read = |text: &str| reply::of_part(text, &part.positions);
            cache.ask(asker, &part.prompt, read).await
        };
        let mut needs = Vec::new();
        for found in ask::several(self.parts.len(), read_part).await {
            needs.extend(found?);
        }
        if self.parts.len() > 1 && !needs.is_empty() {
            needs = self.merge(largest_first(needs), asker, cache).await?;
        }
        Ok(self.candidates(needs))
    }

    async fn merge(
        &self,
        groups: Vec<Need>,
        asker: &Asker,
        cache: &ReplyCache,
    ) -> Result<Vec<Need>, TrialError> {
        let (shown, rest) = groups.split_at(groups.len().min(MOST_MERGED));
        let read = |text: &str| reply::of_merge(text, shown);
        let mut needs = cache.ask(asker, &self.merge_prompt(&groups), read).await?;
        needs.extend_from_slice(rest);
        Ok(needs)
    }

    fn merge_prompt(&self, groups: &[Need]) -> Prompt {
        let shown = &groups[..groups.len().min(MOST_MERGED)];
        prompt::merge(shown, &self.asked, self.library, self.repeats)
    }

    fn candidates(&self, needs: Vec<Need>) -> Vec<Candidate<'a>> {
        let mut candidates = Vec::new();
        for need in self.repeated_enough(self.one_for_each_skill(needs)) {
            let skill = self.skill_of(&need);
            let group = RequestGroup::new(need.members, &self.asked);
            candidates.push(Candidate {
                // Its requests may share no word, so its name is what tells it from other candidates.
                keywords: similar::split(&need.name),
                name: need.name,
                skill,
                description: Some(NeedDescription {
                    kind: need.kind,
                    summary: need.summary,
                }),
                ..Candidate::of(group, &self.asked, &self.subcommands)
            });
        }
        with_distinct_names(candidates)
    }

    /// In the order given. A request counts for the smallest need that has it, which can least spare it.
    fn repeated_enough(&self, mut needs: Vec<Need>) -> Vec<Need> {
        for need in &mut needs {
            need.members.sort_unstable_by(|a, b| b.cmp(a));
            need.members.dedup();
        }
        let is_repeated = |need: &Need| self.repeats.met_by(&self.asked.logged(&need.members));
        let mut smallest_first: Vec<&mut Need> = needs.iter_mut().collect();
        smallest_first.sort_by_key(|need| need.members.len());
        let mut taken = FxHashSet::default();
        for need in smallest_first {
            need.members.retain(|at| !taken.contains(at));
            if is_repeated(need) {
                taken.extend(need.members.iter().copied());
            }
        }
        needs.retain(is_repeated);
        needs
    }

    /// Joins the needs that one skill should have served, since they come to one proposal.
    fn one_for_each_skill(&self, needs: Vec<Need>) -> Vec<Need> {
        let id_of = |need: &Need| self.skill_of(need).map(MatchedSkill::id);
        let mut joined: Vec<Need> = Vec::new();
        for need in needs {
            let id = id_of(&need);
            let is_for_same_skill = |other: &&mut Need| id.is_some() && id_of(other) == id;
            match joined.iter_mut().find(is_for_same_skill) {
                Some(other) => other.members.extend(need.members),
                None => joined.push(need),
            }
        }
        joined
    }

    fn skill_of(&self, need: &Need) -> Option<MatchedSkill<'a>> {
        if need.kind != CandidateKind::Skill {
            return None;
        }
        let named = need.skill.as_deref();
        named
            .and_then(|name| MatchedSkill::named(self.library, name))
            .or_else(|| MatchedSkill::archived_as(self.library, &need.name))
    }
}

fn largest_first(mut groups: Vec<Need>) -> Vec<Need> {
    groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
    groups
}
