//! What a run is asked: which skills it tests, and what each side's trials are given.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, ensure};

use super::fixture::RepoAccess;
use super::library_snapshot::LibrarySnapshot;
use super::model_settings::ModelSettings;
use super::side_contents::SideContents;
use super::sources::RunSources;
use super::trial_options::TrialOptions;
use crate::base::record::{RunKind, Verdict};
use crate::base::text::Diagnostic;
use crate::eval::verdict::VerdictRule;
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
    pub model: ModelSettings,
    /// Where the run's folder goes.
    pub results: PathBuf,
}

pub struct RunOptions {
    pub fail_on: Vec<Verdict>,
    pub profile: Profile,
    pub baseline: Profile,
    pub rule: VerdictRule,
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

impl RunSpec {
    pub fn kind(&self) -> RunKind {
        self.sources.before.is_some().into()
    }

    /// A warning, if `--fail-on` waits for the bad verdict of the other kind of run.
    pub fn idle_gate(&self) -> Option<String> {
        let (given, absent) = match self.kind() {
            RunKind::KeepOrRemove => (Verdict::Remove, Verdict::Worse),
            RunKind::BeforeAndAfter => (Verdict::Worse, Verdict::Remove),
        };
        // Against a commit, a new skill gets keep or remove.
        let is_idle = self.options.fail_on.contains(&absent) && !self.sources.is_against_commit();
        (is_idle && !self.options.fail_on.contains(&given)).then(|| {
            format!("this run never says `{absent}`, so --fail-on {absent} cannot fail it; add --fail-on {given}")
        })
    }

    /// The skills to test, heaviest first, and the broken ones to report.
    pub fn chosen(&self) -> Result<(Vec<&Skill>, Vec<&BrokenSkill>)> {
        let library = &self.sources.snapshot.library;
        let broken: Vec<_> = library
            .broken
            .iter()
            .filter(|broken| {
                self.names.is_empty() && !self.sources.changed_only()
                    || self.names.contains(&broken.id)
            })
            .collect();
        let mut skills: Vec<&Skill> = library.skills.iter().chain(self.removed()).collect();
        let mut named = BTreeSet::new();
        for name in self
            .names
            .iter()
            .filter(|name| !broken.iter().any(|broken| broken.id == **name))
        {
            let skill = self
                .removed()
                .find(|skill| skill.id == *name)
                .map_or_else(|| library.require(name), Ok)?;
            ensure!(
                self.options.profile.includes(skill, Some(&skill.id)),
                "the profile {} does not have `{name}`, so it cannot measure it",
                self.options.profile.name
            );
            named.insert(&skill.id);
        }
        skills.retain(|skill| match self.names[..] {
            [] => {
                self.options.profile.includes(skill, Some(&skill.id))
                    && (!self.sources.changed_only() || self.is_changed(skill))
            }
            _ => named.contains(&skill.id),
        });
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
        let weight = |skill: &Skill| {
            if library.is_archived(&skill.id) {
                0
            } else {
                skill.chars_per_turn()
            }
        };
        skills.sort_by_cached_key(|skill| Reverse(weight(skill)));
        skills.truncate(self.options.limit.unwrap_or(usize::MAX));
        let is_narrowed = self.unused.is_some() || self.options.limit.is_some();
        Ok((skills, if is_narrowed { Vec::new() } else { broken }))
    }

    /// Such a skill would pass "without" itself, and be called not needed.
    pub fn is_on_both_sides(&self, skill: &Skill) -> bool {
        self.sources.before.is_none() && self.options.baseline.includes(skill, Some(&skill.id))
    }

    /// Against a commit only what has changed is paid for, whatever else is on its sides.
    pub fn is_spared(&self, skill: &Skill) -> bool {
        self.sources.is_against_commit()
            && !self.sources.is_new(&skill.id)
            && !self.is_changed(skill)
    }

    /// The skills that the change under test takes away.
    fn removed(&self) -> impl Iterator<Item = &Skill> {
        let old = self
            .sources
            .before
            .as_ref()
            .filter(|_| self.sources.changed_only())
            .into_iter()
            .flat_map(|before| &before.library.skills);
        let library = &self.sources.snapshot.library;
        old.filter(move |old| {
            !library.skills.iter().any(|new| new.id == old.id)
                && !library.broken.iter().any(|new| new.id == old.id)
        })
    }

    fn is_changed(&self, skill: &Skill) -> bool {
        let now = &self.sources.snapshot;
        self.sources
            .before
            .as_ref()
            .is_none_or(|before| before.version(&skill.id, now) != now.version(&skill.id, before))
    }

    /// In the order of `Side`.
    pub fn sides(
        &self,
        skill: &Skill,
        requires: &[String],
    ) -> Result<[SideContents; 3], Diagnostic> {
        let (old, old_profile) = self
            .sources
            .before
            .as_ref()
            .map_or((&self.sources.snapshot, &self.options.baseline), |before| {
                (before, &self.options.profile)
            });
        // A merge is several skills against one, so each side has all that the change touches.
        let is_merge = self.removed().next().is_some();
        let pick = |snapshot: &LibrarySnapshot,
                    profile: &Profile|
         -> Result<Vec<Rc<SkillBundle>>, Diagnostic> {
            let mut bundles = Vec::new();
            for other in &snapshot.library.skills {
                let is_needed = requires
                    .iter()
                    .any(|name| *name == other.id || other.name() == Some(name))
                    && other.id != skill.id;
                let is_here = other.id == skill.id || !snapshot.library.is_archived(&other.id);
                if is_needed
                    || is_here && profile.includes(other, Some(&skill.id))
                    || is_merge && self.is_changed(other)
                {
                    let twin = [old, &self.sources.snapshot]
                        .into_iter()
                        .find(|twin| !std::ptr::eq(*twin, snapshot));
                    match snapshot.bundle(other, twin) {
                        Ok(bundle) => bundles.push(bundle),
                        Err(problem) if is_needed || other.id == skill.id => return Err(problem),
                        Err(_) => {}
                    }
                }
            }
            Ok(bundles)
        };
        let (without, with) = (
            pick(old, old_profile)?,
            pick(&self.sources.snapshot, &self.options.profile)?,
        );
        let both: Vec<_> = without.iter().chain(&with).collect();
        let contents = |snapshot: &LibrarySnapshot,
                        profile: &Profile,
                        skills: &[Rc<SkillBundle>],
                        force: bool| {
            let is_preloaded = |other: &&Skill| {
                profile.preloads(other, Some(&skill.id))
                    || other.id == skill.id && (force || !other.is_listed())
            };
            let preload = skills
                .iter()
                .map(|bundle| &bundle.skill)
                .filter(is_preloaded)
                .map(|other| other.id.clone())
                .collect();
            SideContents::new(skills.to_vec(), preload, snapshot.agents_for(&both))
        };
        Ok([
            contents(old, old_profile, &without, false),
            contents(&self.sources.snapshot, &self.options.profile, &with, false),
            contents(&self.sources.snapshot, &self.options.profile, &with, true),
        ])
    }
}
