//! Turns a library and its cases into what a run will try, before anything is spent.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use rayon::prelude::*;

use super::draft::{CaseDrafter, FIRST_CASES};
use super::needs::{self, Need};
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
        let library = &spec.sources.snapshot.library;
        let (skills, broken) = spec.chosen()?;
        let mut plan = Self {
            needs_no_trial: spec.sources.is_against_commit(),
            ..Self::default()
        };
        for broken in broken {
            let (skill, detail) = (broken.id.clone(), Some(broken.problem.to_string()));
            plan.settle(
                SkillVerdict {
                    skill,
                    detail,
                    reason: Reason::Invalid,
                    ..SkillVerdict::default()
                },
                Suite::default(),
            );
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
                let row = SkillVerdict {
                    verdict: Verdict::Same,
                    firm: true,
                    ..untried(spec, skill, Reason::Unchanged)
                };
                plan.settle(row, Suite::default());
            } else if let Err(problem) = suite.and_then(|suite| plan.add(spec, skill, suite)) {
                plan.warnings.push(problem.to_string());
                let detail = Some(problem.to_string());
                plan.settle(
                    SkillVerdict {
                        detail,
                        ..untried(spec, skill, Reason::Invalid)
                    },
                    Suite::default(),
                );
            }
        }
        if !in_baseline.is_empty() {
            plan.warnings.push(format!(
                "left out, since the baseline {} has them too: {}\n fix: use a baseline without the skill under test, such as all-but-this",
                spec.options.baseline.name,
                text::clip(&in_baseline.join(", "), 400)
            ));
        }
        plan.warnings.extend(
            spec.sources
                .snapshot
                .problems
                .iter()
                .map(ToString::to_string),
        );
        for profile in [&spec.options.baseline, &spec.options.profile] {
            let unknown = profile.unknown_names(&library.skills);
            plan.warnings.extend(unknown.iter().map(|name| {
                format!(
                    "the profile {} names `{name}`, which is not in the library",
                    profile.name
                )
            }));
        }
        // Among skills that have cases, a stray file is more likely another library's.
        if plan
            .settled
            .iter()
            .any(|(row, _)| row.reason == Reason::NoCases)
        {
            for file in spec
                .sources
                .index
                .orphans(library.skills.iter().map(Skill::case_owner))
            {
                let stem = file.file_stem().unwrap_or_default().to_string_lossy();
                let hint =
                    text::did_you_mean(&stem, library.skills.iter().map(|skill| skill.id.as_str()));
                if !hint.is_empty() {
                    plan.warnings.push(
                        Diagnostic::new(file, format!("these cases belong to no skill{hint}"))
                            .fix("name the file after the skill's folder")
                            .to_string(),
                    );
                }
            }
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
        let has = |reason| self.settled.iter().any(|(row, _)| row.reason == reason);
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

    fn add(&mut self, spec: &RunSpec, skill: &Skill, suite: Suite) -> Result<(), Diagnostic> {
        self.warnings
            .extend(suite.notes.iter().map(ToString::to_string));
        let row = |reason| untried(spec, skill, reason);
        self.needs
            .insert(skill.id.clone(), needs::of(skill, &suite));
        let missing = suite
            .requires
            .iter()
            .find(|name| spec.sources.snapshot.library.get(name).is_none());
        let archived = spec.sources.snapshot.library.is_archived(&skill.id);
        let drafter =
            (spec.options.draft && !archived).then(|| CaseDrafter::new(skill, &spec.sources.index));
        let drafter = drafter.transpose()?.filter(|drafter| {
            drafter
                .lacks(FIRST_CASES)
                .map_err(|problem| self.warnings.push(problem.to_string()))
                .is_ok()
        });
        if suite.is_empty() && drafter.is_none() || missing.is_some() {
            let detail = missing
                .filter(|_| !suite.is_empty())
                .map(|name| format!("the skill `{name}`"));
            self.settle(
                SkillVerdict {
                    detail: detail.clone(),
                    ..row(if detail.is_some() {
                        Reason::CannotRun
                    } else {
                        Reason::NoCases
                    })
                },
                suite,
            );
            return Ok(());
        }
        let sides = spec.sides(skill, &suite.requires)?;
        let [baseline, profile, _] = &sides;
        if baseline.hash == profile.hash {
            if spec.sources.before.is_some() {
                self.settle(
                    SkillVerdict {
                        verdict: Verdict::Same,
                        firm: true,
                        ..row(Reason::Unchanged)
                    },
                    suite,
                );
            }
            return Ok(());
        }
        if suite.should_trigger.len() < 2 && drafter.is_none() {
            self.warnings.push(format!(
                "`{}` has fewer than two should-trigger cases, so its verdict cannot be firm",
                skill.id
            ));
        }
        if let Some(bundle) = profile.get(&skill.id) {
            self.warnings
                .extend(misreadings::of(skill).iter().map(ToString::to_string));
            self.warnings.extend(
                staging_problems(bundle, &suite)
                    .iter()
                    .map(ToString::to_string),
            );
        }
        self.warnings
            .extend(needs::warning(&skill.id, &self.needs[&skill.id]));
        let mut plan = SkillPlan::new(skill, suite, sides, spec.options.rule, &spec.options.repos)?;
        self.warnings.extend(
            plan.exposed_history(&skill.dir)
                .map(|warning| warning.to_string()),
        );
        plan.record.archived = archived;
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
        archived: spec.sources.snapshot.library.is_archived(&skill.id),
        reason,
        ..SkillVerdict::default()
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
