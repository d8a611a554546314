//! What a run is asked: which skills it tests, and what each side's trials are given.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::fixture::RepoAccess;
use super::library_snapshot::LibrarySnapshot;
use super::side_contents::{SideContents, Sides};
use super::sources::RunSources;
use super::trial_options::TrialOptions;
use crate::base::record::{Comparison, Verdict};
use crate::base::text::Diagnostic;
use crate::eval::verdict::{Facts, VerdictRule, question};
use crate::library::{BrokenSkill, Profile, Skill, SkillBundle};
use crate::model::ModelId;

pub struct RunSpec {
    pub sources: RunSources,
    /// No names means every skill that the profile has.
    pub names: Vec<String>,
    /// With `--unused`, the skills that the logs never show in use.
    pub unused: Option<Vec<String>>,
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
    /// Test only so many skills, the heaviest.
    pub limit: Option<usize>,
    pub repos: RepoAccess,
}

pub struct ChosenSkills<'a> {
    /// To test, the heaviest first.
    pub skills: Vec<&'a Skill>,
    /// To report.
    pub broken: Vec<&'a BrokenSkill>,
}

impl RunSpec {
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
        let mut broken = self.chosen_broken();
        let mut skills = if self.names.is_empty() {
            self.all_in_profile()
        } else {
            self.named()?
        };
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
        skills.sort_by_cached_key(|skill| {
            let is_archived = self.sources.is_archived(&skill.id);
            Reverse(if is_archived {
                0
            } else {
                skill.chars_per_turn()
            })
        });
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
                && (!self.sources.changed_only() || self.is_changed(skill))
        };
        self.testable().filter(is_wanted).collect()
    }

    /// In the library's order.
    fn named(&self) -> Result<Vec<&Skill>> {
        let library = &self.sources.snapshot.library;
        let mut ids = Vec::new();
        for name in &self.names {
            if library.broken.iter().any(|broken| broken.id == *name) {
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
            && self.options.baseline.includes(skill, Some(&skill.id))
    }

    /// Against a commit only what has changed is paid for, whatever else is on its sides.
    pub fn is_spared(&self, skill: &Skill) -> bool {
        self.sources.is_against_commit()
            && !self.sources.is_new(&skill.id)
            && !self.is_changed(skill)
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
        };
        let old = match before {
            Some(before) => SideSource {
                snapshot: before,
                twin: Some(now),
                profile: &self.options.profile,
            },
            None => SideSource {
                snapshot: now,
                twin: None,
                profile: &self.options.baseline,
            },
        };
        let without = self.bundles(&old, skill, requires)?;
        let with = self.bundles(&new, skill, requires)?;
        let both: Vec<_> = without.iter().chain(&with).collect();
        let contents = |source: &SideSource, bundles: &[Rc<SkillBundle>], forces_load: bool| {
            let mut preload = Vec::new();
            for bundle in bundles {
                let other = &bundle.skill;
                let is_forced = other.id == skill.id && (forces_load || !other.is_listed());
                if is_forced || source.profile.preloads(other, Some(&skill.id)) {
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
        Ok(bundles)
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
}
