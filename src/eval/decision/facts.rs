//! What is true of each skill today, beside what its run measured.

use std::collections::{BTreeSet, HashMap};

use rayon::prelude::*;

use crate::base::record::{Hold, Reason, RunSummary, SkillVerdict, Verdict};
use crate::base::text::find_word;
use crate::eval::case_keys::written_cases_hash;
use crate::eval::results::LatestVerdict;
use crate::library::cases::{CaseIndex, CaseOwner, Suite};
use crate::library::{Library, LibraryWithArchive, Pointers, Skill};

/// A skill's verdict, and the facts that bear on acting on it.
#[derive(Clone, Default)]
pub struct Standing {
    pub row: SkillVerdict,
    pub facts: SkillFacts,
}

/// Those that a row does not store.
#[derive(Clone, Default)]
pub struct SkillFacts {
    /// No run has a row for it.
    pub is_untried: bool,
    /// Its verdict has only just been reached, perhaps on drafts that are not yet queued.
    pub is_fresh: bool,
    pub is_weightless: bool,
    /// Why its verdict no longer speaks for it.
    pub outdated: Option<Hold>,
    /// The ids of the skills that it cannot work without.
    pub needs: Vec<String>,
    /// An agent, a hook, a memory doc or an unreadable skill cannot work without it.
    pub is_needed_by_setup: bool,
    /// Its plugin does work beside its skills.
    pub is_plugin_busy: bool,
    /// The skills that took its requests, in a run whose baseline had other skills. A `remove`
    /// then says only that it is not needed beside them.
    pub stand_ins: Vec<String>,
    /// Whether it has been idle long enough to go. Only `tidy` asks.
    pub is_idle: Option<bool>,
}

impl Standing {
    pub fn of(row: SkillVerdict) -> Self {
        let facts = SkillFacts {
            is_weightless: row.chars_per_turn == 0,
            ..SkillFacts::default()
        };
        Self { row, facts }
    }

    /// `newest` is the run that says which effort and endpoint are in use.
    pub fn latest(latest: LatestVerdict, newest: &RunSummary) -> Self {
        let LatestVerdict { run, row } = latest;
        let mut standing = Self::of(row.clone());
        if !run.summary.has_effort_and_endpoint_of(newest) {
            standing.facts.outdated = Some(Hold::OtherSetup);
        }
        let is_relative = !run.summary.is_against_no_skills()
            && row.verdict == Verdict::Remove
            && row.reason != Reason::Misfires;
        if is_relative {
            standing.facts.stand_ins = row.taken_by.keys().cloned().collect();
        }
        standing
    }

    fn untried(id: &str) -> Self {
        let mut standing = Self::default();
        standing.row.skill = id.to_owned();
        standing.facts.is_untried = true;
        standing
    }
}

pub struct FactFinder<'a> {
    pub library: &'a Library,
    /// The installed skills and the archived ones.
    pub skills: Vec<Skill>,
    /// With the waiting drafts, as a run would read them.
    pub cases: &'a CaseIndex,
    pub pinned: Vec<String>,
    /// The plugins that do work beside their skills.
    pub busy_plugins: Vec<String>,
}

impl<'a> FactFinder<'a> {
    pub fn new(
        library: &'a LibraryWithArchive,
        cases: &'a CaseIndex,
        pinned: Vec<String>,
        busy_plugins: Vec<String>,
    ) -> Self {
        Self {
            library,
            skills: library.all_skills().cloned().collect(),
            cases,
            pinned,
            busy_plugins,
        }
    }

    /// `judged` with today's facts, then every other skill of the library.
    pub fn whole_library(&self, judged: Vec<Standing>) -> Vec<Standing> {
        let mut known: BTreeSet<String> = judged.iter().map(|it| it.row.skill.clone()).collect();
        let mut standings = judged;
        let readable = self.skills.iter().map(|skill| &skill.id);
        // A skill that cannot be read here may still load, so it keeps its plugin on.
        let broken = self.library.broken.iter().map(|broken| &broken.id);
        for id in readable.chain(broken.filter(|id| self.plugin_of(id).is_some())) {
            if known.insert(id.clone()) {
                standings.push(Standing::untried(id));
            }
        }
        let by_id: HashMap<_, _> = self.skills.iter().map(|it| (&it.id, it)).collect();
        let required = self.required_by_the_unreadable();
        standings.par_iter_mut().for_each(|standing| {
            if let Some(skill) = by_id.get(&standing.row.skill) {
                self.update(standing, skill);
                let is_needed = required.contains(&skill.id) || self.library.setup.need(skill);
                standing.facts.is_needed_by_setup = is_needed && !standing.row.archived;
            } else if standing.row.plugin.is_none() {
                standing.row.plugin = self.plugin_of(&standing.row.skill);
            }
        });
        standings
    }

    /// A skill that cannot be read here gets no verdict, and an agent may still load it.
    fn required_by_the_unreadable(&self) -> BTreeSet<&String> {
        let mut ids = BTreeSet::new();
        for broken in &self.library.broken {
            let owner = CaseOwner {
                id: &broken.id,
                alias: None,
                dir: &broken.dir,
            };
            for name in self.cases.requires(owner) {
                ids.extend(Skill::named(&self.skills, &name).map(|skill| &skill.id));
            }
        }
        ids
    }

    fn plugin_of(&self, id: &str) -> Option<String> {
        let (name, _) = id.split_once(':')?;
        let mut plugins = self.library.plugins.iter();
        plugins
            .any(|plugin| plugin.name == name)
            .then(|| name.to_owned())
    }

    fn update(&self, Standing { row, facts }: &mut Standing, skill: &Skill) {
        row.archived = self.library.is_archived(&skill.id);
        row.pinned = !row.archived && self.pinned.contains(&skill.id);
        row.plugin.clone_from(&skill.plugin);
        facts.is_weightless = skill.chars_per_turn() == 0;
        let plugin = skill.plugin.as_ref();
        facts.is_plugin_busy = plugin.is_some_and(|name| self.busy_plugins.contains(name));

        let suite = self.cases.load(skill.case_owner()).ok();
        facts.needs = self.needs_of(skill, suite.as_ref());
        if facts.is_fresh {
            return;
        }
        if skill.was_edited_since(row) {
            facts.outdated = Some(Hold::Edited);
        } else if row.verdict == Verdict::Remove && have_cases_changed(row, skill, suite.as_ref()) {
            facts.outdated = Some(Hold::CasesChanged);
        }
    }

    /// Those that its cases require, those whose files it uses, and those of its own plugin that its text calls for.
    fn needs_of(&self, skill: &Skill, suite: Option<&Suite>) -> Vec<String> {
        let names = match suite {
            Some(suite) => suite.requires.clone(),
            None => self.cases.requires(skill.case_owner()),
        };
        let mut needs: Vec<_> = names
            .iter()
            .filter_map(|name| Skill::named(&self.skills, name))
            .collect();
        if skill.memory.is_none() {
            let mut pointers = Pointers::default();
            pointers.add_skill(skill);
            let others = self.skills.iter().filter(|other| other.id != skill.id);
            needs.extend(others.filter(|other| pointers.need(other)));
        }
        if skill.plugin.is_some() {
            needs.extend(self.skills.iter().filter(|other| {
                other.plugin == skill.plugin && find_word(&skill.source, &other.id).is_some()
            }));
        }
        needs.iter().map(|other| other.id.clone()).collect()
    }
}

/// Cases that can no longer be read have changed. A run that kept no hash cannot tell.
fn have_cases_changed(row: &SkillVerdict, skill: &Skill, suite: Option<&Suite>) -> bool {
    let Some(then) = row.hash_of_written_cases() else {
        return false;
    };
    let now = suite.and_then(|suite| written_cases_hash(skill, suite).ok());
    now.as_ref() != Some(then)
}
