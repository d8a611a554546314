//! What is at stake in each skill's verdict, which decides the order in which money is spent.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::spec::RunSpec;
use crate::library::{MonthlyCost, Skill};

/// What the logs say that skills cost. It is empty where there are no logs.
#[derive(Default)]
pub struct MonthlyCosts {
    /// How many days the logs span.
    pub days: i64,
    pub by_skill: HashMap<String, MonthlyCost>,
}

/// The fields sort it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Stake {
    could: PossibleMove,
    monthly_tokens: u64,
    chars_per_turn: usize,
}

/// What a verdict could do with a skill.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PossibleMove {
    Nothing,
    Restore,
    Remove,
}

impl Stake {
    /// A plugin saves nothing until all its skills are tested, so it ranks by the stake of each test.
    fn mean(stakes: &[Self]) -> Self {
        let could = stakes.iter().map(|stake| stake.could).max();
        let tokens: u64 = stakes.iter().map(|stake| stake.monthly_tokens).sum();
        let chars: usize = stakes.iter().map(|stake| stake.chars_per_turn).sum();
        Self {
            could: could.unwrap_or(PossibleMove::Nothing),
            monthly_tokens: tokens / stakes.len() as u64,
            chars_per_turn: chars / stakes.len(),
        }
    }
}

/// Puts the skills with the most at stake first, and those of one plugin together.
pub fn sort(spec: &RunSpec, skills: &mut [&Skill]) {
    let removable = removable(spec, skills);
    let removable: HashSet<_> = removable.iter().map(|skill| &skill.id).collect();
    let stake_in = |skill: &Skill| {
        let could = if removable.contains(&skill.id) {
            PossibleMove::Remove
        } else if spec.sources.is_archived(&skill.id) {
            PossibleMove::Restore
        } else {
            PossibleMove::Nothing
        };
        let monthly = spec.monthly.by_skill.get(&skill.id);
        Stake {
            could,
            monthly_tokens: monthly.map_or(0, |cost| cost.tokens),
            chars_per_turn: skill.chars_per_turn(),
        }
    };
    let mut plugins = HashMap::<String, Vec<Stake>>::new();
    for skill in skills.iter() {
        if let Some(plugin) = skill.plugin.clone() {
            plugins.entry(plugin).or_default().push(stake_in(skill));
        }
    }
    skills.sort_by_cached_key(|skill| {
        let own = stake_in(skill);
        let shared = match &skill.plugin {
            Some(plugin) => Stake::mean(&plugins[plugin]),
            None => own,
        };
        (Reverse(shared), skill.plugin.clone(), Reverse(own))
    });
}

/// Those that would go if all of `tested` got `remove`. A plugin stays on while one of its skills does.
pub fn removable<'a>(spec: &RunSpec, tested: &[&'a Skill]) -> Vec<&'a Skill> {
    let sources = &spec.sources;
    let library = &sources.snapshot.library;
    let is_installed = |skill: &Skill| !sources.is_archived(&skill.id);
    let mut leaving = tested.to_vec();
    leaving.retain(|skill| {
        is_installed(skill) && !sources.pinned.contains(&skill.id) && !library.setup.need(skill)
    });

    let ids: HashSet<_> = leaving.iter().map(|skill| skill.id.clone()).collect();
    let mut staying_plugins: HashSet<_> = spec.busy_plugins.iter().collect();
    for skill in &library.skills {
        if is_installed(skill) && !ids.contains(&skill.id) {
            staying_plugins.extend(skill.plugin.as_ref());
        }
    }
    leaving.retain(|skill| {
        let plugin = skill.plugin.as_ref();
        plugin.is_none_or(|plugin| !staying_plugins.contains(plugin))
    });
    leaving
}
