//! What a run is asked: which skills it tests, and what each side's trials are given.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::borrowed;
use super::fixture::RepoAccess;
use super::library_snapshot::LibrarySnapshot;
use super::side_contents::{SideContents, Sides};
use super::sources::RunSources;
use super::stake::{self, MonthlyCosts};
use super::trial_options::TrialOptions;
use crate::base::record::{Comparison, Verdict};
use crate::base::text::Diagnostic;
use crate::eval::verdict::{Facts, VerdictRule, question};
use crate::library::{BrokenSkill, Pointers, Profile, Skill, SkillBundle, is_memory_doc};
use crate::model::ModelId;

pub struct RunSpec {
    pub sources: RunSources,
    /// Of skills and memory docs. No names means every skill that the profile has.
    pub names: Vec<String>,
    /// With `--unused`, the skills that the logs never show in use.
    pub unused: Option<Vec<String>>,
    pub monthly: MonthlyCosts,
    /// The plugins that stay on for the sake of their other parts.
    pub busy_plugins: Vec<String>,
    /// What the side without the change is called.
    pub baseline_name: String,
    pub options: RunOptions,
    /// Where the run's folder goes.
    pub results: PathBuf,
}

pub struct RunOptions {
    pub fail_on: Vec<Verdict>,
    pub profile: Profile,
    pub baseline: Profile,
    pub rule: VerdictRule,
    /// The confidence under which a verdict is marked `?` and held, if a person named one.
    pub min_confidence: Option<f64>,
    pub judge: Option<ModelId>,
    /// The most trials to start that are not in the cache.
    pub max_trials: Option<usize>,
    pub trials: TrialOptions,
    /// Have the model write the cases that a verdict lacks.
    pub draft: bool,
    /// Test only so many skills, those with the most at stake.
    pub limit: Option<usize>,
    pub repos: RepoAccess,
}

pub struct ChosenSkills<'a> {
    /// To test, those with the most at stake first.
    pub skills: Vec<&'a Skill>,
    /// To report.
    pub broken: Vec<&'a BrokenSkill>,
}

impl RunSpec {
    /// Reads the docs that are named, that the change under test edits, or that a profile gives.
    pub(super) fn read_memory_docs(&mut self) -> Result<()> {
        let profiles = [&self.options.baseline, &self.options.profile];
        self.sources.read_memory_docs(&self.names, profiles)
    }

    /// A warning, if `--fail-on` waits only for the bad verdict of another comparison.
    pub fn idle_gate(&self) -> Option<String> {
        let gates = &self.options.fail_on;
        let given = question(self.sources.comparison()).failing_verdict()?;
        // Against a commit, a new skill gets keep or remove.
        if gates.contains(&given) || self.sources.is_against_commit() {
            return None;
        }
        let absent = gates
            .iter()
            .find(|gate| matches!(gate, Verdict::Remove | Verdict::Worse))?;
        Some(format!(
            "this run never says `{absent}`, so --fail-on {absent} cannot fail it; add --fail-on {given}"
        ))
    }

    /// A warning, if one side has a doc that is not on trial, whose effect would pass for the skill's.
    pub fn uneven_memory(&self) -> Option<String> {
        if self.sources.comparison() != Comparison::Keep {
            return None;
        }
        let RunOptions {
            baseline, profile, ..
        } = &self.options;
        let without = BTreeSet::from_iter(self.sources.doc_ids(baseline));
        let with = BTreeSet::from_iter(self.sources.doc_ids(profile));
        let tested = self.sources.tested_docs();
        let mut uneven = without.symmetric_difference(&with);
        let id = uneven.find(|id| tested.iter().all(|doc| doc.id != **id))?;
        Some(format!(
            "only one side has {id}, so the lift is not the skill's alone\n fix: to see what a skill adds to it, list it under `memory` in both {} and {}",
            baseline.name, profile.name
        ))
    }

    pub fn facts(&self, skill: &Skill) -> Facts {
        Facts {
            skill: skill.id.clone(),
            chars_per_turn: skill.chars_per_turn(),
            plugin: skill.plugin.clone(),
            pinned: self.sources.pinned.contains(&skill.id),
            archived: self.sources.is_archived(&skill.id),
            deleted: self.sources.is_deleted(&skill.id),
            ..Facts::default()
        }
    }

    pub fn chosen(&self) -> Result<ChosenSkills<'_>> {
        let docs = self.sources.tested_docs();
        if docs.is_empty() && !self.sources.changed_only() {
            self.sources.snapshot.library.require_any()?;
        }
        let mut broken = self.chosen_broken();
        let mut skills = if self.names.is_empty() {
            self.all_in_profile()
        } else {
            self.named()?
        };
        skills.extend(docs);
        ensure!(
            !self.sources.changed_only() || !skills.is_empty() || !broken.is_empty(),
            "the proposal changes no skill of this library and profile, so there is nothing to measure\n fix: run this in the workspace where it was proposed; `skillsift pending ID` shows its files"
        );
        if let Some(unused) = &self.unused {
            skills.retain(|skill| unused.contains(&skill.id));
            ensure!(
                !skills.is_empty(),
                "the logs show every skill in use, so --unused leaves none to measure"
            );
        }
        stake::sort(self, &mut skills);
        skills.truncate(self.options.limit.unwrap_or(usize::MAX));
        if self.unused.is_some() || self.options.limit.is_some() {
            broken.clear();
        }
        Ok(ChosenSkills { skills, broken })
    }

    fn chosen_broken(&self) -> Vec<&BrokenSkill> {
        let wants_all = self.names.is_empty() && !self.sources.changed_only();
        let broken = self.sources.snapshot.library.broken.iter();
        broken
            .filter(|broken| wants_all || self.names.contains(&broken.id))
            .collect()
    }

    /// The library's skills, and those that the change under test deletes.
    fn testable(&self) -> impl Iterator<Item = &Skill> {
        self.sources
            .snapshot
            .library
            .skills
            .iter()
            .chain(self.sources.deleted())
    }

    fn all_in_profile(&self) -> Vec<&Skill> {
        let is_wanted = |skill: &&Skill| {
            self.options.profile.includes(skill, Some(&skill.id))
                && (!self.sources.changed_only() || self.is_affected(skill))
        };
        self.testable().filter(is_wanted).collect()
    }

    /// In the library's order.
    fn named(&self) -> Result<Vec<&Skill>> {
        let library = &self.sources.snapshot.library;
        let mut ids = Vec::new();
        for name in &self.names {
            if is_memory_doc(name) || library.broken.iter().any(|broken| broken.id == *name) {
                continue;
            }
            let skill = match self.sources.deleted().find(|skill| skill.id == *name) {
                Some(deleted) => deleted,
                None => library.require(name)?,
            };
            ensure!(
                self.options.profile.includes(skill, Some(&skill.id)),
                "the profile {} does not have `{name}`, so it cannot measure it",
                self.options.profile.name
            );
            ids.push(&skill.id);
        }
        Ok(self
            .testable()
            .filter(|skill| ids.contains(&&skill.id))
            .collect())
    }

    /// Such a skill would pass "without" itself, and be called not needed.
    pub fn is_on_both_sides(&self, skill: &Skill) -> bool {
        self.sources.comparison() == Comparison::Keep
            && !skill.is_memory_doc()
            && self.options.baseline.includes(skill, Some(&skill.id))
    }

    /// Against a commit only what has changed is paid for, whatever else is on its sides.
    pub fn is_spared(&self, skill: &Skill) -> bool {
        self.sources.is_against_commit()
            && !self.sources.is_new(&skill.id)
            && !self.is_affected(skill)
    }

    fn is_affected(&self, skill: &Skill) -> bool {
        self.is_changed(skill) || !self.edited_lenders(skill).is_empty()
    }

    /// The ids of the other skills in whose folders `skill` uses a file that has changed.
    fn edited_lenders(&self, skill: &Skill) -> Vec<String> {
        let now = &self.sources.snapshot;
        let Some(before) = &self.sources.before else {
            return Vec::new();
        };
        if skill.is_memory_doc() || self.sources.is_new(&skill.id) {
            return Vec::new();
        }
        let bundle_in =
            |snapshot: &LibrarySnapshot, id: &str| snapshot.bundle(snapshot.skill(id)?, None).ok();
        let Some(own) = bundle_in(now, &skill.id) else {
            return Vec::new();
        };
        let pointers = Pointers::in_bundle(&own);
        let mut lenders = Vec::new();
        for other in self.testable() {
            if other.id != skill.id
                && !pointers.places_in(other).is_empty()
                && let Some(old) = bundle_in(before, &other.id)
            {
                let new = bundle_in(now, &other.id);
                if !borrowed::edited(&pointers, &old, new.as_deref()).is_empty() {
                    lenders.push(other.id.clone());
                }
            }
        }
        lenders
    }

    fn is_changed(&self, skill: &Skill) -> bool {
        let now = &self.sources.snapshot;
        self.sources
            .before
            .as_ref()
            .is_none_or(|before| before.version(&skill.id, now) != now.version(&skill.id, before))
    }

    pub fn sides(&self, skill: &Skill, requires: &[String]) -> Result<Sides, Diagnostic> {
        let now = &self.sources.snapshot;
        let before = self.sources.before.as_ref();
        let new = SideSource {
            snapshot: now,
            twin: before,
            profile: &self.options.profile,
            has_the_doc_on_trial: true,
        };
        let old = match before {
            Some(before) => SideSource {
                snapshot: before,
                twin: Some(now),
                profile: &self.options.profile,
                has_the_doc_on_trial: true,
            },
            None => SideSource {
                snapshot: now,
                twin: None,
                profile: &self.options.baseline,
                has_the_doc_on_trial: false,
            },
        };
        let mut beside = self.edited_lenders(skill);
        beside.extend_from_slice(requires);
        let without = self.bundles(&old, skill, &beside)?;
        let with = self.bundles(&new, skill, &beside)?;
        let both: Vec<_> = without.iter().chain(&with).collect();
        let contents = |source: &SideSource, bundles: &[Rc<SkillBundle>], forces_load: bool| {
            let mut preload = Vec::new();
            for bundle in bundles {
                let other = &bundle.skill;
                let is_forced = other.id == skill.id && (forces_load || !other.is_listed());
                let is_preloaded = is_forced || source.profile.preloads(other, Some(&skill.id));
                if is_preloaded && !other.is_memory_doc() {
                    preload.push(other.id.clone());
                }
            }
            SideContents::new(bundles.to_vec(), preload, source.snapshot.agents_for(&both))
        };
        Ok(Sides {
            baseline: contents(&old, &without, false),
            profile: contents(&new, &with, false),
            preloaded: contents(&new, &with, true),
        })
    }

    /// The skills that one side has while `skill` is under test.
    fn bundles(
        &self,
        source: &SideSource,
        skill: &Skill,
        requires: &[String],
    ) -> Result<Vec<Rc<SkillBundle>>, Diagnostic> {
        let library = &source.snapshot.library;
        let is_merge = self.may_be_merged(skill);
        let mut bundles = Vec::new();
        for other in &library.skills {
            if other.switched_off && self.sources.is_routing() {
                continue;
            }
            let is_under_test = other.id == skill.id;
            let is_named = |name: &String| *name == other.id || other.name() == Some(name);
            let is_required = !is_under_test && requires.iter().any(is_named);
            let is_in_profile = source.profile.includes(other, Some(&skill.id))
                && (is_under_test || !library.is_archived(&other.id));
            if !(is_required || is_in_profile || is_merge && self.is_changed(other)) {
                continue;
            }
            match source.snapshot.bundle(other, source.twin) {
                Ok(bundle) => bundles.push(bundle),
                Err(problem) if is_required || is_under_test => return Err(problem),
                Err(_) => {}
            }
        }
        for doc in self.docs(source, skill) {
            bundles.push(source.snapshot.bundle(doc, None)?);
        }
        Ok(bundles)
    }

    /// The memory docs that one side has while `subject` is under test.
    fn docs<'a>(&self, source: &SideSource<'a>, subject: &Skill) -> Vec<&'a Skill> {
        let given = self.sources.doc_ids(source.profile);
        let mut docs = Vec::new();
        for doc in &source.snapshot.memory {
            let is_wanted = if doc.id == subject.id {
                source.has_the_doc_on_trial
            } else {
                given.contains(&doc.id) && !brings(doc, subject)
            };
            if is_wanted {
                docs.push(doc);
            }
        }
        docs
    }

    /// Another skill may have taken over a deleted one's work, so each side then has all that the change touches.
    fn may_be_merged(&self, skill: &Skill) -> bool {
        if self.sources.changed_only() {
            self.sources.deleted().next().is_some()
        } else {
            self.sources.is_deleted(&skill.id)
        }
    }
}

/// What one side is stocked from.
struct SideSource<'a> {
    snapshot: &'a LibrarySnapshot,
    /// The other version of the library, if there are two.
    twin: Option<&'a LibrarySnapshot>,
    profile: &'a Profile,
    has_the_doc_on_trial: bool,
}

/// Whether `doc` imports `subject` or is a link to it, and so would give it to the side without it.
fn brings(doc: &Skill, subject: &Skill) -> bool {
    match (&doc.memory, &subject.memory) {
        (Some(doc), Some(subject)) => doc.holds(&subject.own().real),
        _ => false,
    }
}
