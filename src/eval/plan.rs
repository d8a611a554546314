//! Turns a library and its cases into what a run will try, before anything is spent.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::draft::{CaseDrafter, FIRST_CASES};
use super::edited_part;
use super::needs::{self, Need};
use super::programs;
use super::skill_plan::SkillPlan;
use super::spec::RunSpec;
use crate::base::record::{Reason, RunKind, SkillVerdict, Verdict};
use crate::base::text::{self, Diagnostic};
use crate::eval::checks::judge;
use crate::library::cases::{Case, Suite};
use crate::library::{Skill, SkillBundle, misreadings};

#[derive(Default)]
pub struct RunPlan {
    /// The heaviest first.
    pub skills: Vec<Rc<SkillPlan>>,
    /// The skills whose verdict needs no trial, with their cases where they have any.
    pub settled: Vec<(SkillVerdict, Suite)>,
    /// By skill.
    pub needs: HashMap<String, Vec<Need>>,
    pub warnings: Vec<String>,
    /// Against a commit, that a changed skill cannot be measured is a result too.
    needs_no_trial: bool,
}

impl RunPlan {
    pub fn new(spec: &RunSpec) -> Result<Self> {
        let (skills, broken) = spec.chosen()?;
        let mut plan = Self {
            needs_no_trial: spec.sources.is_against_commit(),
            warnings: spec.sources.warnings.clone(),
            ..Self::default()
        };
        for broken in broken {
            let row = SkillVerdict {
                skill: broken.id.clone(),
                detail: Some(broken.problem.to_string()),
                reason: Reason::Invalid,
                ..SkillVerdict::default()
            };
            plan.settle(row, Suite::default());
        }
        let mut in_baseline = Vec::new();
        let index = &spec.sources.index;
        let suites: Vec<_> = skills
            .par_iter()
            .map(|skill| index.load(skill.case_owner()))
            .collect();
        for (skill, suite) in skills.into_iter().zip(suites) {
            if spec.is_on_both_sides(skill) {
                in_baseline.push(skill.id.clone());
            } else if spec.is_spared(skill) {
                plan.settle(unchanged(spec, skill), Suite::default());
            } else if let Err(problem) = suite.and_then(|suite| plan.add(spec, skill, suite)) {
                plan.warnings.push(problem.to_string());
                let mut row = untried(spec, skill, Reason::Invalid);
                row.detail = Some(problem.to_string());
                plan.settle(row, Suite::default());
            }
        }
        if !in_baseline.is_empty() {
            plan.warnings.push(format!(
                "left out, since the baseline {} has them too: {}\n fix: use a baseline without the skill under test, such as all-but-this",
                spec.options.baseline.name,
                text::clip(&in_baseline.join(", "), 400)
            ));
        }
        plan.warn_of(&spec.sources.snapshot.problems);
        plan.warn_of_unknown_names(spec);
        // Among skills that have cases, a stray file is more likely another library's.
        if plan.has_settled(Reason::NoCases) {
            plan.warn_of_misnamed_cases(spec);
        }
        Ok(plan)
    }

    /// Every case that may be tried.
    pub fn cases(&self) -> impl Iterator<Item = &Case> {
        self.skills.iter().flat_map(|skill| {
            skill
                .suite
                .should_trigger
                .iter()
                .chain(&skill.suite.should_not_trigger)
        })
    }

    pub fn asks_a_judge(&self) -> bool {
        self.drafts() || self.cases().any(|case| !judge::criteria(case).is_empty())
    }

    pub fn drafts(&self) -> bool {
        self.skills.iter().any(|skill| skill.drafter.is_some())
    }

    /// Fails if no skill is left to say anything about.
    pub fn require_work(&self) -> Result<()> {
        let has = |reason| self.has_settled(reason);
        if !self.skills.is_empty()
            || self.needs_no_trial
            || has(Reason::Unchanged)
            || has(Reason::CannotRun)
        {
            return Ok(());
        }
        if let Some((row, _)) = self
            .settled
            .iter()
            .find(|(row, _)| row.reason == Reason::Invalid)
        {
            bail!(
                "no skill is left to measure; `{}` is invalid: {}",
                row.skill,
                row.detail.as_deref().unwrap_or_default()
            );
        }
        ensure!(
            has(Reason::NoCases),
            "no skill is left to measure: the two sides would have the same skills"
        );
        let names: Vec<_> = self
            .settled
            .iter()
            .map(|(row, _)| row.skill.as_str())
            .collect();
        bail!(
            "no skill has cases: {}\n fix: write evals/<skill>.yaml, or add --draft to have a model write them",
            text::clip(&names.join(", "), 400)
        )
    }

    fn settle(&mut self, row: SkillVerdict, suite: Suite) {
        self.settled.push((row, suite));
    }

    fn has_settled(&self, reason: Reason) -> bool {
        self.settled.iter().any(|(row, _)| row.reason == reason)
    }

    fn warn_of(&mut self, problems: &[Diagnostic]) {
        self.warnings
            .extend(problems.iter().map(ToString::to_string));
    }

    fn warn_of_unknown_names(&mut self, spec: &RunSpec) {
        for profile in [&spec.options.baseline, &spec.options.profile] {
            for name in profile.unknown_names(&spec.sources.snapshot.library.skills) {
                self.warnings.push(format!(
                    "the profile {} names `{name}`, which is not in the library",
                    profile.name
                ));
            }
        }
    }

    fn warn_of_misnamed_cases(&mut self, spec: &RunSpec) {
        let skills = &spec.sources.snapshot.library.skills;
        for file in spec
            .sources
            .index
            .orphans(skills.iter().map(Skill::case_owner))
        {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let hint = text::did_you_mean(&stem, skills.iter().map(|skill| skill.id.as_str()));
            if !hint.is_empty() {
                let problem =
                    Diagnostic::new(file, format!("these cases belong to no skill{hint}"))
                        .fix("name the file after the skill's folder");
                self.warnings.push(problem.to_string());
            }
        }
    }

    /// With `--draft`, for an installed skill whose case file can take more.
    fn drafter_for(
        &mut self,
        spec: &RunSpec,
        skill: &Skill,
    ) -> Result<Option<CaseDrafter>, Diagnostic> {
        let sources = &spec.sources;
        if !spec.options.draft || sources.is_archived(&skill.id) || sources.is_deleted(&skill.id) {
            return Ok(None);
        }
        let drafter = CaseDrafter::new(skill, &sources.index, spec.options.trials.policy)?;
        if let Err(problem) = drafter.lacks(FIRST_CASES) {
            self.warnings.push(problem.to_string());
            return Ok(None);
        }
        Ok(Some(drafter))
    }

    fn add(&mut self, spec: &RunSpec, skill: &Skill, mut suite: Suite) -> Result<(), Diagnostic> {
        if suite.is_empty() && spec.sources.is_deleted(&skill.id) {
            suite = spec.sources.old_cases(skill)?;
        }
        self.warn_of(&suite.notes);
        self.needs
            .insert(skill.id.clone(), needs::of(skill, &suite));
        let drafter = self.drafter_for(spec, skill)?;
        let library = &spec.sources.snapshot.library;
        let missing = suite
            .requires
            .iter()
            .find(|name| library.get(name).is_none());
        if suite.is_empty() && (drafter.is_none() || missing.is_some()) {
            self.settle(untried(spec, skill, Reason::NoCases), suite);
            return Ok(());
        }
        if let Some(name) = missing {
            let mut row = untried(spec, skill, Reason::CannotRun);
            row.detail = Some(format!("the skill `{name}`"));
            self.settle(row, suite);
            return Ok(());
        }
        let sides = spec.sides(skill, &suite.requires)?;
        let [baseline, profile, _] = &sides;
        if baseline.hash == profile.hash {
            if spec.sources.before.is_some() {
                self.settle(unchanged(spec, skill), suite);
            }
            return Ok(());
        }
        let edited = edited_part::between(baseline, profile, &skill.id);
        if suite.should_trigger.len() < 2 && drafter.is_none() {
            self.warnings.push(format!(
                "`{}` has fewer than two should-trigger cases, so its verdict cannot be firm",
                skill.id
            ));
        }
        if let Some(bundle) = profile.get(&skill.id) {
            self.warn_of(&misreadings::of(skill));
            self.warn_of(&staging_problems(bundle, &suite));
        }
        self.warnings
            .extend(needs::warning(&skill.id, &self.needs[&skill.id]));
        let policy = spec.options.trials.policy;
        self.warnings
            .extend(programs::warning(skill, &suite, policy));
        let mut plan = SkillPlan::new(skill, suite, sides, spec.options.rule, &spec.options.repos)?;
        for warning in plan.repo_warnings(&skill.dir) {
            self.warnings.push(warning.to_string());
        }
        plan.record.archived = spec.sources.is_archived(&skill.id);
        plan.record.sampling.edited = edited;
        plan.record.pinned = spec.sources.pinned.contains(&skill.id);
        plan.record.sampling.more_cases = drafter.is_some();
        plan.drafter = drafter;
        plan.record.sampling.unmet_needs = needs::declared_and_unmet(&self.needs[&skill.id]);
        plan.record.sampling.kind = if spec.sources.is_new(&skill.id) {
            RunKind::KeepOrRemove
        } else {
            spec.kind()
        };
        self.skills.push(Rc::new(plan));
        Ok(())
    }
}

fn untried(spec: &RunSpec, skill: &Skill, reason: Reason) -> SkillVerdict {
    SkillVerdict {
        skill: skill.id.clone(),
        chars_per_turn: skill.chars_per_turn(),
        pinned: spec.sources.pinned.contains(&skill.id),
        plugin: skill.plugin.clone(),
        archived: spec.sources.is_archived(&skill.id),
        deleted: spec.sources.is_deleted(&skill.id),
        reason,
        ..SkillVerdict::default()
    }
}

fn unchanged(spec: &RunSpec, skill: &Skill) -> SkillVerdict {
    SkillVerdict {
        verdict: Verdict::Same,
        firm: true,
        ..untried(spec, skill, Reason::Unchanged)
    }
}

/// Where what a trial gets of the skill's folder is less, or more, than it should be.
fn staging_problems(bundle: &SkillBundle, suite: &Suite) -> Vec<Diagnostic> {
    let links = bundle.files.stray_links.iter().map(|link| {
        Diagnostic::new(
            link,
            "this link leads out of the skills folder or nowhere, so trials lack it",
        )
        .fix("replace it with a copy")
    });
    let is_staged = |file: &&PathBuf| {
        file.canonicalize()
            .is_ok_and(|real| bundle.files.files.iter().any(|(_, source)| *source == real))
    };
    let cases = suite.sources.iter().filter(is_staged).map(|file| {
        Diagnostic::new(
            file,
            "these cases are among the skill's files, so a trial can read the answers",
        )
        .fix("move them to the skill's `evals` folder, or out of the skill")
    });
    links.chain(cases).collect()
}
