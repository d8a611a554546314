//! Cases in other tools' formats, read where they lie.

mod assertion;
mod calls;
mod csv;
mod dialects;
mod entry;
mod fairness;
mod fields;
mod find;
mod grader;
mod inputs;
mod js_regex;
mod json;
mod label;
mod mocks;
mod places;
mod plugin;
mod shapes;
mod strays;
mod suite;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{Case, CaseOwner, Check, CheckKind, Suite};
use crate::base::record::CaseKind;
use crate::base::text::yaml::{self, YamlNode};
use crate::base::text::{self, Diagnostic, SizeLimit};
use dialects::Dialect;
use find::{CaseFile, CaseFileClaim};
pub use places::TestFolders;
use shapes::CaseEntries;
use suite::{SuiteImport, left_out};

/// The skill's cases in other formats. `evals` is the workspace's folder of cases.
/// `ours` are its cases in our format, whose tools and rulings apply to these too.
pub fn load(
    owner: CaseOwner,
    tests: &TestFolders,
    evals: &Path,
    ours: &Suite,
) -> Result<Suite, Diagnostic> {
    let mut import = SuiteImport::new(owner, ours);

    let folders = tests.around(owner.dir, evals);
    let mut found = find::cases(owner, &folders)?;
    found.lookalikes.extend(
        folders
            .iter()
            .flat_map(|dir| tests.strays(dir, suite::bare(owner.id))),
    );
    // What lies among the cases and is not read, to be noted unless it is some case's input.
    let mut strangers = Vec::new();
    let mut seen = HashSet::new();
    let our_inputs = inputs_of(ours);
    // Each file, with the graders of the suite that lists it.
    let mut pending: VecDeque<(CaseFile, Rc<[YamlNode]>)> = found
        .files
        .into_iter()
        .map(|file| (file, Rc::default()))
        .collect();
    while let Some((file, shared)) = pending.pop_front() {
        let is_our_input =
            file.claim == CaseFileClaim::Nearby && our_inputs.contains(&real(&file.path));
        if !seen.insert(real(&file.path)) || is_our_input {
            continue;
        }
        let list = match entries(&file.path) {
            Ok(list) => list,
            Err(problem) => {
                match file.claim {
                    CaseFileClaim::Named => return Err(problem),
                    CaseFileClaim::Nearby => strangers.push(problem),
                    CaseFileClaim::Shared => import.suite.notes.push(left_out("file", problem)),
                }
                continue;
            }
        };
        // The graders are tried on a spare case, so that a fault in one is shown in this file.
        let mut spare = Case::default();
        assertion::add_all(
            &mut import,
            &file.path,
            &list.graders,
            list.dialect,
            &mut spare,
        )?;
        let tasks = find::tasks(&file.path, &list.task_globs);
        if tasks.is_empty() && !list.task_globs.is_empty() {
            let problem = Diagnostic::new(&file.path, "its `tasks` match no file");
            strangers.push(problem.fix("list them as `tasks/*.yaml`"));
        }
        let own_graders: Rc<[_]> = list.graders.clone().into();
        for path in tasks.into_iter().rev() {
            let task = CaseFile {
                path,
                claim: file.claim,
            };
            pending.push_front((task, own_graders.clone()));
        }
        let graders = if shared.is_empty() {
            own_graders
        } else {
            shared
        };
        add_file(&mut import, &file, &list, &graders)?;
    }
    let case_folders = plugin::load(&mut import, &found.folders)?;
    seen.extend(ours.sources.iter().map(|file| real(file)));
    for path in &found.lookalikes {
        let is_in_a_case = case_folders.iter().any(|dir| path.starts_with(dir));
        if !is_in_a_case && seen.insert(real(path)) {
            let message = "it looks like cases, but is not in a place or format that is read";
            let fix =
                "if it holds cases, save them in the skill's `evals` folder as JSON, YAML or CSV";
            strangers.push(Diagnostic::new(path, message).fix(fix));
        }
    }
    let inputs = inputs_of(&import.suite);
    strangers.retain(|problem| {
        let path = real(&problem.path);
        !inputs.contains(&path) && !our_inputs.contains(&path)
    });
    for problem in strangers {
        let what = if problem.path.is_dir() {
            "folder"
        } else {
            "file"
        };
        import.suite.notes.push(left_out(what, problem));
    }
    Ok(import.finish())
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn inputs_of(suite: &Suite) -> HashSet<&PathBuf> {
    let cases = suite.should_trigger.iter().chain(&suite.should_not_trigger);
    cases
        .flat_map(|case| &case.fixture.files)
        .map(|(_, source)| source)
        .collect()
}

fn entries(path: &Path) -> Result<CaseEntries, Diagnostic> {
    let source = text::read(path, SizeLimit::CASES)?;
    let root = match find::ending(path).as_str() {
        "csv" | "tsv" => return csv::entries(path, &source),
        "json" => json::tree(path, &source)?,
        "jsonl" => json::lines(path, &source)?,
        _ => yaml::tree(path, &source)?,
    };
    shapes::entries(&root).ok_or_else(|| unknown_shape(path, &root))
}

fn unknown_shape(path: &Path, root: &YamlNode) -> Diagnostic {
    const KEYS_SHOWN: usize = 6;
    const FIX: &str = r#"write {"evals": [{"prompt": …, "assertions": […]}]} or [{"query": …, "should_trigger": true}], or move the file"#;
    let first = root.items().first().map_or(&[][..], YamlNode::entries);
    let keys: Vec<_> = first
        .iter()
        .filter_map(|(key, _)| key.text())
        .take(KEYS_SHOWN)
        .map(|key| format!("`{}`", text::clip(key, 30)))
        .collect();
    let mut message = "unknown shape for a case file".to_owned();
    if !keys.is_empty() {
        message += &format!(" (it has {})", keys.join(", "));
    }
    root.problem(path, message).fix(FIX)
}

fn add_file(
    import: &mut SuiteImport,
    file: &CaseFile,
    entries: &CaseEntries,
    shared: &[YamlNode],
) -> Result<(), Diagnostic> {
    let is_trigger_set = entries.cases.iter().any(entry::is_trigger_query)
        || find::stem(&file.path).contains("trigger")
            && !entries.cases.iter().any(entry::has_expectations);
    let plain = |case: &Case| {
        case.checks.is_empty() && case.fixture.files.is_empty() && case.files.is_empty()
    };
    // A trigger set often comes both whole and split into a training and a validation part.
    let known = |kind| -> HashSet<String> {
        import
            .suite
            .cases(kind)
            .iter()
            .filter(|case| plain(case))
            .map(|case| case.request.clone())
            .collect()
    };
    let wanted = known(CaseKind::ShouldTrigger);
    let unwanted = known(CaseKind::ShouldNotTrigger);
    let source = entry::CaseSource {
        path: &file.path,
        dialect: entries.dialect,
        is_trigger_set,
        shared,
    };
    for node in &entries.cases {
        let skill = entry::skill(node).or(entries.skill.as_deref());
        if file.claim == CaseFileClaim::Shared && !skill.is_some_and(|name| import.is_named(name)) {
            if skill.is_none() {
                let problem = Diagnostic::new(&file.path, "it does not say which skill it is for");
                import.note_once(left_out(
                    "case",
                    problem.fix("add `skill_name` to the file, or `skill` to the case"),
                ));
            }
            continue;
        }
        let Some((kind, case)) = entry::read(import, &source, node)? else {
            continue;
        };
        let known = match kind {
            CaseKind::ShouldTrigger => &wanted,
            CaseKind::ShouldNotTrigger => &unwanted,
        };
        if plain(&case) && known.contains(&case.request) {
            continue;
        }
        if entries.dialect == Dialect::Graders && kind == CaseKind::ShouldTrigger {
            let index = import.suite.should_trigger.len();
            import.may_have_guards.push(index);
        }
        import.add(&file.path, kind, case);
    }
    Ok(())
}

/// Whether a drafted `check` names the skill or its files, so that only the side with the skill could pass it.
pub fn is_unfair(check: &Check, case: &Case, owner: CaseOwner) -> bool {
    let own = vocabulary::SkillVocabulary::new(suite::bare(owner.id), owner.dir);
    match &check.test {
        CheckKind::Judge(assertion) => {
            // The judge would leave it unscored, and a draft is cheaper to ask for again than to try.
            let cites_the_skill = assertion.to_lowercase().contains("the skill")
                && !case.request.to_lowercase().contains("skill");
            cites_the_skill || fairness::unfair(assertion, case, &own).is_some()
        }
        _ => fairness::seeks_the_name(check, case, &own),
    }
}
