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
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folders = tests.around(owner.dir, evals);
    let mut found = find::cases(owner, &folders)?;
    found.lookalikes.extend(
        folders
            .iter()
            .flat_map(|dir| tests.strays(dir, suite::bare(owner.id))),
    );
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
        match (entries(&file.path), file.claim) {
            (Ok(list), claim) => {
                // A fault in one of these is to be shown in this file.
                assertion::add_all(
                    &mut import,
                    &file.path,
                    &list.graders,
                    list.dialect,
                    &mut Case::default(),
                )?;
                let tasks = find::tasks(&file.path, &list.task_globs);
                if tasks.is_empty() && !list.task_globs.is_empty() {
                    strangers.push(
                        Diagnostic::new(&file.path, "its `tasks` match no file")
                            .fix("list them as `tasks/*.yaml`"),
                    );
                }
                let graders: Rc<[_]> = list.graders.clone().into();
                for path in tasks.into_iter().rev() {
                    pending.push_front((CaseFile { path, claim }, graders.clone()))
                }
                add_file(
                    &mut import,
                    &file,
                    &list,
                    if shared.is_empty() { &graders } else { &shared },
                )?;
            }
            (Err(problem), CaseFileClaim::Named) => return Err(problem),
            (Err(problem), CaseFileClaim::Nearby) => strangers.push(problem),
            (Err(problem), CaseFileClaim::Shared) => {
                import.suite.notes.push(left_out("file", problem))
            }
        }
    }
    let case_folders = plugin::load(&mut import, &found.folders)?;
    seen.extend(ours.sources.iter().map(|file| real(file)));
    let unread = found
        .lookalikes
        .iter()
        .filter(|path| !case_folders.iter().any(|dir| path.starts_with(dir)));
    strangers.extend(unread.filter(|path| seen.insert(real(path))).map(|path| {
        Diagnostic::new(
            path,
            "it looks like cases, but is not in a place or format that is read",
        )
        .fix("if it holds cases, save them in the skill's `evals` folder as JSON, YAML or CSV")
    }));
    let inputs = inputs_of(&import.suite);
    strangers.retain(|problem| {
        [&inputs, &our_inputs]
            .iter()
            .all(|inputs| !inputs.contains(&real(&problem.path)))
    });
    let what = |problem: &Diagnostic| {
        if problem.path.is_dir() {
            "folder"
        } else {
            "file"
        }
    };
    import.suite.notes.extend(
        strangers
            .into_iter()
            .map(|problem| left_out(what(&problem), problem)),
    );
    Ok(import.finish())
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
    shapes::entries(&root).ok_or_else(|| {
        let keys = root.items().first().map_or(&[][..], YamlNode::entries).iter().filter_map(|(key, _)| key.text());
        let keys: Vec<_> = keys.take(6).map(|key| format!("`{}`", text::clip(key, 30))).collect();
        let found = if keys.is_empty() { String::new() } else { format!(" (it has {})", keys.join(", ")) };
        root.problem(path, format!("unknown shape for a case file{found}")).fix(
            r#"write {"evals": [{"prompt": …, "assertions": […]}]} or [{"query": …, "should_trigger": true}], or move the file"#,
        )
    })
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
        if let Some((kind, case)) = entry::read(import, &source, node)? {
            let known = if kind == CaseKind::ShouldTrigger {
                &wanted
            } else {
                &unwanted
            };
            if !(plain(&case) && known.contains(&case.request)) {
                if entries.dialect == Dialect::Graders && kind == CaseKind::ShouldTrigger {
                    import
                        .may_have_guards
                        .push(import.suite.should_trigger.len());
                }
                import.add(&file.path, kind, case);
            }
        }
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
