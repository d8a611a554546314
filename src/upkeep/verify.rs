//! Every check that costs no money, in one process: errors only.

use anyhow::Result;
use rayon::prelude::*;

use crate::base::config::Settings;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::hooks::guard;
use crate::library::cases::{self, CaseIndex};
use crate::library::{Archive, Library, Profile, Skill};
use crate::upkeep::lint::{Inventory, LintFinding, LintScope, RuleLevels, Severity, SizeCaps};
use crate::upkeep::refs;

/// The errors in the workspace, each as text for an agent to act on.
pub fn failures(settings: &Settings) -> Result<Vec<String>> {
    let inventory = Inventory::around(Library::find(settings, &[], None)?, settings);
    let errors = errors(
        &inventory,
        &CaseIndex::of(&settings.dir(&settings.values.evals, None)?),
        settings,
    )?;
    Ok(errors
        .iter()
        .map(|error| {
            format!(
                "{}: {} [{}]\n  fix: {}",
                error.place(),
                error.message,
                error.rule,
                error.fix
            )
        })
        .collect())
}

/// Fails if there is nothing to check.
pub fn errors(
    inventory: &Inventory,
    cases: &CaseIndex,
    settings: &Settings,
) -> Result<Vec<LintFinding>> {
    let references =
        Some(settings.dir(&settings.values.refs, None)?).filter(|dir| refs::exists(dir));
    if references.is_none() && !settings.workspace.join(guard::RULES_DIR).exists() {
        inventory.require_any()?;
    }
    let mut errors = lint(inventory, cases, settings)?;
    let mut add = |rule, why, problems: Vec<Diagnostic>| {
        errors.extend(
            problems
                .into_iter()
                .map(|problem| LintFinding::error(rule, why, "correct the file", problem)),
        );
    };
    add(
        "invalid-cases",
        "A skill whose cases cannot be run gets no verdict.",
        case_files(inventory, cases, settings),
    );
    add(
        "invalid-profile",
        "A run or a switch with this profile would fail, or miss a skill.",
        profiles(inventory, settings),
    );
    add(
        "invalid-guard-rule",
        "The guard passes whatever a broken rule was to block.",
        guard::check_rules(settings),
    );
    let broken_build = |failure| {
        Diagnostic::new("skillsift", failure).fix("install skillsift again, and report this")
    };
    add(
        "guard-self-test",
        "This build's guard does not block what it should.",
        guard::self_test().into_iter().map(broken_build).collect(),
    );
    for finding in references.iter().flat_map(|dir| refs::check(dir)) {
        add(
            finding.rule,
            "`skillsift refs check` fails, so a search may miss or mislead.",
            vec![finding.problem],
        );
    }
    Ok(errors)
}

/// A typo in the `lint` setting is one more error, and must not switch off the rest.
fn lint(inventory: &Inventory, cases: &CaseIndex, settings: &Settings) -> Result<Vec<LintFinding>> {
    match RuleLevels::load(settings, &[]).and_then(|levels| Ok((levels, SizeCaps::load(settings)?)))
    {
        Ok((levels, caps)) => Ok(LintScope {
            inventory,
            cases,
            caps,
            settings,
        }
        .findings(&levels, Severity::Error)),
        Err(error) => Ok(vec![LintFinding::error(
            "invalid-setting",
            "Lint cannot run without its settings.",
            "correct it",
            error.downcast()?,
        )]),
    }
}

fn case_files(inventory: &Inventory, cases: &CaseIndex, settings: &Settings) -> Vec<Diagnostic> {
    let library = &inventory.library;
    let of_skill = |skill: &Skill| match cases.load(skill.case_owner()) {
        Err(problem) => Some(problem),
        Ok(suite) => {
            let name = suite
                .requires
                .iter()
                .find(|name| !is_known(name, inventory, settings))?;
            let hint =
                text::did_you_mean(name, library.skills.iter().map(|skill| skill.id.as_str()));
            Some(
                Diagnostic::new(
                    suite.sources.first()?,
                    format!("`requires` names `{name}`, which is no skill{hint}"),
                )
                .fix("correct the name, or add the skill"),
            )
        }
    };
    let mut problems: Vec<_> = library.skills.par_iter().filter_map(of_skill).collect();
    problems.extend(
        inventory
            .orphans(cases)
            .filter_map(|(file, source)| cases::parse(file, &source).err()),
    );
    problems.retain(|problem| !inventory.is_read_only(&problem.path));
    problems
}

fn profiles(inventory: &Inventory, settings: &Settings) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for file in Profile::files(&settings.workspace) {
        match Profile::read(&file) {
            Ok(profile) => {
                let skills = &inventory.library.skills;
                let unknown = profile
                    .unknown_names(skills)
                    .into_iter()
                    .filter(|name| !is_known(name, inventory, settings));
                problems.extend(unknown.map(|name| {
                    let mut written = profile
                        .fields
                        .entries()
                        .iter()
                        .flat_map(|(_, list)| list.items());
                    let line = written
                        .find(|item| item.text() == Some(name))
                        .map_or(1, |item| item.line);
                    let hint =
                        text::did_you_mean(name, skills.iter().map(|skill| skill.id.as_str()));
                    Diagnostic::new(&file, format!("no skill is named `{name}`{hint}"))
                        .line(line)
                        .fix("correct the name, or remove it")
                }));
            }
            // `profiles/` is a common name. Outside a workspace of ours, a file there may be anyone's.
            Err(_) if !settings.has_workspace_file() && !mentions_skills(&file) => {}
            Err(problem) => problems.push(problem),
        }
    }
    problems
}

fn mentions_skills(file: &std::path::Path) -> bool {
    text::read(file, SizeLimit::SETTINGS)
        .is_ok_and(|source| source.lines().any(|line| line.starts_with("skil")))
}

/// An archived skill can still be tested and restored, and a broken one has its own error.
fn is_known(name: &str, inventory: &Inventory, settings: &Settings) -> bool {
    inventory.is_partial
        || inventory.library.get(name).is_some()
        || inventory
            .library
            .broken
            .iter()
            .any(|broken| broken.id == name)
        || Archive::has(settings, name)
}
