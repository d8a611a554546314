//! Cases in other tools' formats, read where they lie.

mod assertion;
mod csv;
mod english;
mod entry;
mod evals;
mod find;
mod grader;
mod inputs;
mod js_regex;
mod json;
mod korean;
mod own;
mod plugin;
mod process;
mod triggers;

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use super::{Case, Owner, Suite};
use crate::record::Kind;
use crate::text::yaml::{self, Node};
use crate::text::{self, Limit, Problem};

/// In a JSON or CSV file. A value costs far more in memory than the two bytes that it can take there.
const MAX_VALUES: usize = 1_000_000;

/// The skill's cases in other formats. `evals` is the workspace's folder of case files.
pub fn load(owner: Owner, evals: &Path) -> Result<Suite, Problem> {
    let mut import = Import::new(owner);
    let mut strangers = Vec::new();
    for file in find::case_files(owner, evals)? {
        match (entries(&file.path), file.claim) {
            (Ok(list), _) => import.file(&file, &list)?,
            (Err(problem), find::Claim::Named) => return Err(problem),
            (Err(problem), find::Claim::Nearby) => strangers.push(problem),
            (Err(problem), find::Claim::Shared) => import.suite.notes.push(left_out("file", problem)),
        }
    }
    plugin::load(&mut import)?;
    let inputs: HashSet<_> = import.cases().flat_map(|case| &case.fixture.files).map(|(_, source)| source).collect();
    strangers.retain(|problem| !problem.path.canonicalize().is_ok_and(|real| inputs.contains(&real)));
    import.suite.notes.extend(strangers.into_iter().map(|problem| left_out("file", problem)));
    Ok(import.finish())
}

/// A file's cases, each a map in that format's own words.
struct Entries {
    /// The skill that the file says they are for.
    skill: Option<String>,
    cases: Vec<Node>,
}

fn entries(path: &Path) -> Result<Entries, Problem> {
    let source = text::read(path, Limit::CASES)?;
    let root = match find::ending(path).as_str() {
        "csv" | "tsv" => return csv::entries(path, &source),
        "json" => json::tree(path, &source)?,
        "jsonl" => json::lines(path, &source)?,
        _ => yaml::tree(path, &source)?,
    };
    triggers::entries(&root).or_else(|| evals::entries(&root)).ok_or_else(|| {
        let keys = root.items().first().map_or(&[][..], Node::entries).iter().filter_map(|(key, _)| key.text());
        let keys: Vec<_> = keys.take(6).map(|key| format!("`{}`", text::clip(key, 30))).collect();
        let found = if keys.is_empty() { String::new() } else { format!(" (it has {})", keys.join(", ")) };
        root.problem(path, format!("unknown shape for a case file{found}")).fix(
            r#"write {"evals": [{"prompt": …, "assertions": […]}]} or [{"query": …, "should_trigger": true}], or move the file"#,
        )
    })
}

fn too_many_values(path: &Path, line: usize) -> Problem {
    Problem::new(path, "over the limit of 1,000,000 values for a case file").line(line).fix("split it")
}

fn left_out(what: &str, problem: Problem) -> Problem {
    Problem { message: format!("this {what} is left out: {}", problem.message), ..problem }
}

/// One skill's import, as it grows.
struct Import<'a> {
    owner: Owner<'a>,
    own: own::Own<'a>,
    suite: Suite,
    /// Fields that have no counterpart here, and where the first of them is.
    dropped: BTreeSet<String>,
    first_dropped: Option<Problem>,
}

impl<'a> Import<'a> {
    fn new(owner: Owner<'a>) -> Self {
        let own = own::Own::new(bare(owner.id), owner.dir);
        Self { owner, own, suite: Suite::default(), dropped: BTreeSet::new(), first_dropped: None }
    }

    fn cases(&self) -> impl Iterator<Item = &Case> {
        self.suite.should_trigger.iter().chain(&self.suite.should_not_trigger)
    }

    fn file(&mut self, file: &find::CaseFile, entries: &Entries) -> Result<(), Problem> {
        let is_trigger_set = entries.cases.iter().any(entry::is_labelled)
            || find::stem(&file.path).contains("trigger") && !entries.cases.iter().any(entry::has_expectations);
        let plain = |case: &Case| case.checks.is_empty() && case.fixture.files.is_empty() && case.files.is_empty();
        // A trigger set often comes both whole and split into a training and a validation part.
        let known = |kind| -> HashSet<String> {
            self.suite.cases(kind).iter().filter(|case| plain(case)).map(|case| case.request.clone()).collect()
        };
        let (wanted, unwanted) = (known(Kind::ShouldTrigger), known(Kind::ShouldNotTrigger));
        for node in &entries.cases {
            let skill = entry::skill(node).or(entries.skill.as_deref());
            if file.claim == find::Claim::Shared && !skill.is_some_and(|name| self.is_named(name)) {
                continue;
            }
            if let Some((kind, case)) = entry::read(self, &file.path, node, is_trigger_set)? {
                let known = if kind == Kind::ShouldTrigger { &wanted } else { &unwanted };
                if !(plain(&case) && known.contains(&case.request)) {
                    self.add(&file.path, kind, case);
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, source: &Path, kind: Kind, case: Case) {
        if self.suite.sources.last().is_none_or(|last| last != source) {
            self.suite.sources.push(source.to_owned());
        }
        if kind == Kind::ShouldTrigger {
            return self.suite.should_trigger.push(case);
        }
        if !case.checks.is_empty() {
            self.drop_field(Problem::new(source, ""), "the checks of must-not cases".to_owned());
        }
        self.suite.should_not_trigger.push(Case { checks: Vec::new(), unscored: Vec::new(), ..case });
    }

    fn is_named(&self, name: &str) -> bool {
        let name = bare(name.trim());
        name == bare(self.owner.id) || Some(name) == self.owner.alias
    }

    fn drop_key(&mut self, path: &Path, key: &Node) {
        self.drop_field(key.problem(path, ""), format!("`{}`", text::clip(key.text().unwrap_or_default(), 40)));
    }

    fn drop_field(&mut self, place: Problem, what: String) {
        self.first_dropped.get_or_insert(place);
        self.dropped.insert(what);
    }

    fn finish(mut self) -> Suite {
        if let Some(place) = self.first_dropped {
            let fields = self.dropped.into_iter().collect::<Vec<_>>().join(", ");
            self.suite.notes.push(Problem { message: format!("not carried over: {fields}"), ..place });
        }
        self.suite
    }
}

/// A skill's name without its plugin's.
fn bare(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

impl Case {
    fn show_only(&mut self, assertion: &str, reason: &str) {
        self.unscored.push(format!("{} ({reason})", text::one_line(assertion)));
    }
}
