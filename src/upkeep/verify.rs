//! Every check that costs no money, in one process: errors only.

use anyhow::Result;
use rayon::prelude::*;

use crate::base::config::Settings;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::hooks::guard;
use crate::library::cases::{self, CaseIndex, Suite};
use crate::library::{Archive, Library, Profile, Skill};
use crate::upkeep::lint::{Inventory, LintFinding, LintScope, RuleLevels, Severity, SizeCaps};
use crate::upkeep::refs;

/// The errors in the workspace, each as text for an agent to act on.
pub fn failures(settings: &Settings) -> Result<Vec<String>> {
    let inventory = Inventory::around(Library::find(settings, &[], None)?, settings);
    let cases = CaseIndex::of(&settings.dir(&settings.values.evals, None)?);
    let mut failures = Vec::new();
    for error in errors(&inventory, &cases, settings)? {
        let LintFinding {
            message, rule, fix, ..
        } = &error;
        failures.push(format!(
            "{}: {message} [{rule}]\n  fix: {fix}",
            error.place()
        ));
    }
    Ok(failures)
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
    let scope_findings = || -> Result<_> {
        let levels = RuleLevels::load(settings, &[])?;
        let scope = LintScope {
            inventory,
            cases,
            caps: SizeCaps::load(settings)?,
            settings,
        };
        Ok(scope.findings(&levels, Severity::Error))
    };
    let problem = match scope_findings() {
        Ok(findings) => return Ok(findings),
        Err(error) => error.downcast()?,
    };
    let why = "Lint cannot run without its settings.";
    Ok(vec![LintFinding::error(
        "invalid-setting",
        why,
        "correct it",
        problem,
    )])
}

fn case_files(inventory: &Inventory, cases: &CaseIndex, settings: &Settings) -> Vec<Diagnostic> {
    let of_skill = |skill: &Skill| match cases.load(skill.case_owner()) {
        Ok(suite) => unknown_requirement(&suite, inventory, settings),
        Err(problem) => Some(problem),
    };
    let mut problems: Vec<_> = inventory
        .library
        .skills
        .par_iter()
        .filter_map(of_skill)
        .collect();
    for (file, source) in inventory.orphans(cases) {
        if let Err(problem) = cases::parse(file, &source) {
            problems.push(problem);
        }
    }
    for file in cases.of_memory_docs() {
        let suite =
            text::read(file, SizeLimit::CASES).and_then(|source| cases::parse(file, &source));
        match suite {
            Ok(suite) => problems.extend(unknown_requirement(&suite, inventory, settings)),
            Err(problem) => problems.push(problem),
        }
    }
    problems.retain(|problem| !inventory.is_read_only(&problem.path));
    problems
}

fn unknown_requirement(
    suite: &Suite,
    inventory: &Inventory,
    settings: &Settings,
) -> Option<Diagnostic> {
    let name = suite
        .requires
        .iter()
        .find(|name| !is_known(name, inventory, settings))?;
    let hint = near_skill(name, inventory);
    let message = format!("`requires` names `{name}`, which is no skill{hint}");
    Some(Diagnostic::new(suite.sources.first()?, message).fix("correct the name, or add the skill"))
}

fn profiles(inventory: &Inventory, settings: &Settings) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    for file in Profile::files(&settings.workspace) {
        let profile = match Profile::read(&file) {
            Ok(profile) => profile,
            Err(problem) => {
                // `profiles/` is a common name. Outside a workspace of ours, a file there may be anyone's.
                if settings.has_workspace_file() || mentions_skills(&file) {
                    problems.push(problem);
                }
                continue;
            }
        };
        for doc in &profile.memory {
            if !settings.workspace.join(&doc.name).is_file() {
                problems.push(doc.missing());
            }
        }
        for name in profile.unknown_names(&inventory.library.skills) {
            if is_known(name, inventory, settings) {
                continue;
            }
            let hint = near_skill(name, inventory);
            let problem = Diagnostic::new(&file, format!("no skill is named `{name}`{hint}"))
                .line(line_naming(&profile, name));
            problems.push(problem.fix("correct the name, or remove it"));
        }
    }
    problems
}

fn line_naming(profile: &Profile, name: &str) -> usize {
    let lists = profile.fields.entries().iter();
    let mut items = lists.flat_map(|(_, list)| list.items());
    items
        .find(|item| item.text() == Some(name))
        .map_or(1, |item| item.line)
}

fn near_skill(name: &str, inventory: &Inventory) -> String {
    let skills = inventory.library.skills.iter();
    text::did_you_mean(name, skills.map(|skill| skill.id.as_str()))
}

/// Only the key's start is looked for, since a misspelt `skills:` is one way to be unreadable.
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
