//! Tells whether an installed skill should have loaded for a group of requests.

use std::collections::BTreeMap;

use crate::base::similar::TopicWords;
use crate::history::logs::LoggedRequest;
use crate::history::usage;
use crate::library::{Library, Skill};

/// The skill that loaded for a fair share of a group of `size`.
pub fn loaded_for_most<'a>(
    covered: &[&LoggedRequest],
    size: usize,
    library: &'a Library,
) -> Option<&'a Skill> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for name in covered.iter().flat_map(|request| &request.skills) {
        *counts.entry(name).or_default() += 1;
    }
    let known = counts
        .into_iter()
        .filter_map(|(name, count)| Some((count, usage::installed(library, name)?)));
    known
        .max_by_key(|(count, _)| *count)
        .filter(|(count, _)| 5 * count >= size)
        .map(|(_, skill)| skill)
}

/// What an installed skill says it is about.
pub struct SkillTopic<'a> {
    skill: &'a Skill,
    name: TopicWords,
    all: TopicWords,
}

impl<'a> SkillTopic<'a> {
    pub fn of(skill: &'a Skill) -> Self {
        let name = skill.id.rsplit(':').next().unwrap_or_default();
        Self {
            skill,
            name: TopicWords::of(name),
            all: TopicWords::of(&format!("{name} {}", skill.description)),
        }
    }
}

/// The skill whose description holds most of the keywords, or whose whole name is among them.
pub fn described<'a>(keywords: &[String], topics: &[SkillTopic<'a>]) -> Option<&'a Skill> {
    let wanted = TopicWords::of(&keywords.join(" "));
    let fits = topics.iter().filter_map(|topic| {
        let shared = wanted.shared(&topic.all);
        let named = topic.name.count() > 0 && wanted.shared(&topic.name) == topic.name.count();
        let most = 5 * shared >= 3 * wanted.count();
        (shared >= 2 && (most || named) || most && named).then_some((shared, named, topic.skill))
    });
    fits.max_by_key(|&(shared, named, _)| (shared, named))
        .map(|(.., skill)| skill)
}
