//! Makes a run's plan from a library and its cases, and warns of what could spoil a verdict.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use rayon::prelude::*;

use super::draft::{CaseDrafter, FIRST_CASES};
use super::needs::{self, ToolNeed};
use super::plan::{RunPlan, SettledSkill};
use super::programs;
use super::side_contents::Sides;
use super::skill_plan::{SkillPlan, SkillTerms};
use super::spec::RunSpec;
use super::verdict::{self, Decision, Facts, Measurements, Ruling};
use crate::base::record::{Comparison, Reason, Verdict};
use crate::base::text::{self, Diagnostic};
use crate::library::cases::Suite;
use crate::library::{Skill, SkillBundle, misreadings};

pub fn plan(spec: &RunSpec) -> Result<RunPlan> {
    let chosen = spec.chosen()?;
    let mut planner = Planner {
        spec,
        skills: Vec::new(),
        settled: Vec::new(),
        needs: HashMap::new(),
        warnings: spec.sources.warnings.clone(),
    };
    for broken in chosen.broken {
        let facts = Facts {
            skill: broken.id.clone(),
            ..Facts::default()
        };
        planner.settle(facts, invalid(&broken.problem), Suite::default());
    }
    planner.add_all(&chosen.skills);
    planner.warn_of(&spec.sources.snapshot.problems);
    planner.warn_of_unknown_names();
    planner.warnings.extend(spec.uneven_memory());
    // Among skills that have cases, a stray file is more likely another library's.
    if planner
        .settled
        .iter()
        .any(|settled| settled.row.reason == Reason::NoCases)
    {
        planner.warn_of_misnamed_cases();
    }
    Ok(RunPlan {
        skills: planner.skills,
        settled: planner.settled,
        needs: planner.needs,
        warnings: planner.warnings,
        may_have_no_trials: spec.sources.is_against_commit(),
    })
}

/// Gathers the parts of a `RunPlan`.
struct Planner<'a> {
    spec: &'a RunSpec,
    skills: Vec<Rc<SkillPlan>>,
    settled: Vec<SettledSkill>,
    needs: HashMap<String, Vec<ToolNeed>>,
    warnings: Vec<String>,
}

impl Planner<'_> {
    fn add_all(&mut self, skills: &[&Skill]) {
        let spec = self.spec;
        let index = &spec.sources.index;
        let suites: Vec<_> = skills
            .par_iter()
            .map(|skill| index.load(skill.case_owner()))
            .collect();
        let mut in_baseline = Vec::new();
        for (skill, suite) in skills.iter().zip(suites) {
            if spec.is_on_both_sides(skill) {
                in_baseline.push(skill.id.clone());
            } else if spec.is_spared(skill) {
                self.settle(spec.facts(skill), unchanged(), Suite::default());
            } else if let Err(problem) = suite.and_then(|suite| self.add(skill, suite)) {
                self.warnings.push(problem.to_string());
                self.settle(spec.facts(skill), invalid(&problem), Suite::default());
            }
        }
        if !in_baseline.is_empty() {
            self.warnings.push(format!(
                "left out, since the baseline {} has them too: {}\n fix: use a baseline without the skill under test, such as all-but-this",
                spec.options.baseline.name,
                text::clip(&in_baseline.join(", "), 400)
            ));
        }
    }

    /// Plans the skill's trials, or settles it if it needs none.
    fn add(&mut self, skill: &Skill, mut suite: Suite) -> Result<(), Diagnostic> {
        let spec = self.spec;
        let facts = spec.facts(skill);
        if suite.is_empty() && facts.deleted {
            suite = spec.sources.old_cases(skill)?;
        }
        if spec.sources.is_routing() {
            return self.add_for_routing(skill, suite);
        }
        self.warn_of(&suite.notes);
        self.needs
            .insert(skill.id.clone(), needs::of(skill, &suite));
        let drafter = self.drafter_for(skill)?;
        if let Some(ruling) = self.why_untestable(&suite, drafter.is_some()) {
            self.settle(facts, ruling, suite);
            return Ok(());
        }
        let sides = spec.sides(skill, &suite.requires)?;
        if sides.baseline.hash == sides.profile.hash {
            if spec.sources.comparison() == Comparison::Edit {
                self.settle(facts, unchanged(), suite);
            }
            return Ok(());
        }
        if suite.should_trigger.len() < 2 && drafter.is_none() {
            self.warnings.push(format!(
                "`{}` has fewer than two should-trigger cases, so its verdict cannot be firm",
                skill.id
            ));
        }
        self.warn_of_trials(skill, &suite, &sides);
        let unmet_needs = needs::declared_and_unmet(&self.needs[&skill.id]);
        self.plan_trials(skill, suite, sides, unmet_needs, drafter)
    }

    /// No work is done, so nothing that the skill needs for its work matters.
    fn add_for_routing(&mut self, skill: &Skill, mut suite: Suite) -> Result<(), Diagnostic> {
        let spec = self.spec;
        if skill.switched_off || !skill.is_listed() {
            let detail = Some("a place in the agent's list".to_owned());
            let ruling = Ruling::unmeasured(Reason::CannotRun, detail);
            self.settle(spec.facts(skill), ruling, suite);
            return Ok(());
        }
        for request in spec.sources.logged_requests(&skill.id) {
            suite.add_request(request);
        }
        let drafter = self.drafter_for(skill)?;
        let drafter = drafter.map(|drafter| drafter.for_requests_only(suite.clone()));
        if let Some(ruling) = self.why_untestable(&suite, drafter.is_some()) {
            self.settle(spec.facts(skill), ruling, suite);
            return Ok(());
        }
        let sides = spec.sides(skill, &suite.requires)?;
        self.plan_trials(skill, suite, sides, Vec::new(), drafter)
    }

    fn plan_trials(
        &mut self,
        skill: &Skill,
        suite: Suite,
        sides: Sides,
        unmet_needs: Vec<String>,
        drafter: Option<CaseDrafter>,
    ) -> Result<(), Diagnostic> {
        let spec = self.spec;
        let facts = spec.facts(skill);
        let terms = SkillTerms {
            comparison: spec.sources.comparison_of(&skill.id),
            rule: spec.options.rule,
            sides,
            repos: spec.options.repos.clone(),
            unmet_needs,
            archived: facts.archived,
            pinned: facts.pinned,
            unread_drafts: spec.sources.waiting_draft(&skill.id).is_some(),
        };
        let plan = SkillPlan::new(skill, suite, terms, drafter)?;
        self.warn_of(&plan.repo_warnings(skill));
        self.skills.push(Rc::new(plan));
        Ok(())
    }

    fn why_untestable(&self, suite: &Suite, can_draft: bool) -> Option<Ruling> {
        let library = &self.spec.sources.snapshot.library;
        let missing = suite
            .requires
            .iter()
            .find(|name| library.get(name).is_none());
        if suite.is_empty() && (!can_draft || missing.is_some()) {
            return Some(Ruling::unmeasured(Reason::NoCases, None));
        }
        let detail = format!("the skill `{}`", missing?);
        Some(Ruling::unmeasured(Reason::CannotRun, Some(detail)))
    }

    fn settle(&mut self, facts: Facts, ruling: Ruling, suite: Suite) {
        let row = verdict::row(facts, Measurements::default(), Decision::unreviewed(ruling));
        self.settled.push(SettledSkill { row, suite });
    }

    /// Warns where a trial would not be what the skill meets in real use.
    fn warn_of_trials(&mut self, skill: &Skill, suite: &Suite, sides: &Sides) {
        if let Some(bundle) = sides.profile.get(&skill.id)
            && !skill.is_memory_doc()
        {
            self.warn_of(&misreadings::of(skill));
            self.warn_of(&staging_problems(bundle, suite));
        }
        let policy = self.spec.options.trials.policy;
        self.warnings
            .extend(needs::warning(&skill.id, &self.needs[&skill.id]));
        self.warnings
            .extend(programs::warning(skill, suite, policy));
    }

    fn warn_of(&mut self, problems: &[Diagnostic]) {
        self.warnings
            .extend(problems.iter().map(ToString::to_string));
    }

    fn warn_of_unknown_names(&mut self) {
        let spec = self.spec;
        for profile in [&spec.options.baseline, &spec.options.profile] {
            let skills = &spec.sources.snapshot.library.skills;
            self.warnings.extend(profile.mistyped_drops(skills));
            for name in profile.unknown_names(skills) {
                self.warnings.push(format!(
                    "the profile {} names `{name}`, which is not in the library",
                    profile.name
                ));
            }
        }
    }

    fn warn_of_misnamed_cases(&mut self) {
        let spec = self.spec;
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
    fn drafter_for(&mut self, skill: &Skill) -> Result<Option<CaseDrafter>, Diagnostic> {
        let spec = self.spec;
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
}

fn invalid(problem: &Diagnostic) -> Ruling {
    Ruling::unmeasured(Reason::Invalid, Some(problem.to_string()))
}

fn unchanged() -> Ruling {
    Ruling {
        verdict: Verdict::Same,
        reason: Reason::Unchanged,
        ..Ruling::default()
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
