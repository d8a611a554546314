//! Finds what is wrong in a reference library.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{RefFinding, RefName, Refs, queries};
use crate::base::text::{self, Diagnostic, shown};

/// A suggestion compares a name with every other, which would be quadratic in a library gone wrong.
const SUGGESTIONS: usize = 50;

/// Everything that is wrong under `dir`, an unreadable ontology included.
pub fn check(dir: &Path) -> Vec<RefFinding> {
    match Refs::load(dir) {
        Ok(refs) => refs.check().findings,
        Err(problem) => vec![RefFinding::unreadable(problem)],
    }
}

#[derive(Default)]
pub struct RefsCheck {
    /// How many of the searches in `queries.yaml` were run.
    pub queries: usize,
    /// In file order.
    pub findings: Vec<RefFinding>,
}

/// A "did you mean" for `name`, unless there are too many findings `earlier` than its own.
fn suggestion<'a>(name: &str, known: impl Iterator<Item = &'a str>, earlier: usize) -> String {
    if earlier < SUGGESTIONS {
        text::did_you_mean(name, known)
    } else {
        String::new()
    }
}

impl Refs {
    pub fn check(&self) -> RefsCheck {
        let RefsCheck {
            queries,
            mut findings,
        } = queries::run(self);
        findings.extend(self.faults.iter().cloned());
        self.check_entries(&mut findings);
        self.check_ontology(&mut findings);
        self.check_cycles(&mut findings);
        findings.sort_by(|a, b| {
            (&a.problem.path, a.problem.line).cmp(&(&b.problem.path, b.problem.line))
        });
        RefsCheck { queries, findings }
    }

    fn check_entries(&self, findings: &mut Vec<RefFinding>) {
        let known = self.ontology.concepts();
        for entry in &self.entries {
            if let Some(problem) = entry.sloppy.clone() {
                findings.push(RefFinding::unreadable(problem));
            } else if entry.concepts.is_empty() {
                let fix = "add `concepts: [name]` between two `---` lines at the top";
                findings.push(RefFinding::new(
                    "no-concepts",
                    &entry.path,
                    1,
                    format!("`{}` has no concepts", entry.id),
                    fix,
                ));
            }
            for RefName { name, line } in entry
                .concepts
                .iter()
                .filter(|concept| !known.contains(concept.name.as_str()))
            {
                let hint = suggestion(name, known.iter().copied(), findings.len());
                let message = format!("unknown concept `{name}`{hint}");
                let fix = format!("correct it, or add it to {}", shown(&self.ontology.path));
                findings.push(RefFinding::new(
                    "unknown-concept",
                    &entry.path,
                    *line,
                    message,
                    fix,
                ));
            }
        }
        for twins in self
            .entries
            .windows(2)
            .filter(|pair| pair[0].id == pair[1].id)
        {
            let message = format!(
                "duplicate id `{}`: {} has it too",
                twins[0].id,
                shown(&twins[0].path)
            );
            let problem = Diagnostic::new(&twins[1].path, message).fix("rename one of the files");
            findings.push(RefFinding {
                rule: "duplicate-id",
                problem,
            });
        }
    }

    fn check_ontology(&self, findings: &mut Vec<RefFinding>) {
        let ontology = &self.ontology;
        let path = &self.ontology.path;
        let broad: HashSet<&String> = ontology
            .levels
            .iter()
            .map(|(broad, _)| &broad.name)
            .collect();
        for narrow in ontology
            .levels
            .iter()
            .flat_map(|(_, narrower)| narrower)
            .filter(|n| broad.contains(&n.name))
        {
            let message = format!("`{}` is both a broad and a narrow concept", narrow.name);
            findings.push(RefFinding::new(
                "two-levels",
                path,
                narrow.line,
                message,
                "keep it on one of the two levels",
            ));
        }
        for [one, _] in ontology
            .opposes
            .iter()
            .filter(|[one, other]| one.name == other.name)
        {
            let message = format!("`{}` opposes itself", one.name);
            findings.push(RefFinding::new(
                "opposes-itself",
                path,
                one.line,
                message,
                "name two entries",
            ));
        }
        let named = ontology
            .opposes
            .iter()
            .chain(&ontology.supersedes)
            .flatten();
        for RefName { name, line } in named.filter(|id| self.entry(&id.name).is_none()) {
            findings.push(self.unknown_entry(path, name, *line, findings.len()));
        }
    }

    /// A depth-first walk with its own stack, since a chain may be as long as the library.
    fn check_cycles(&self, findings: &mut Vec<RefFinding>) {
        let mut older = HashMap::<&str, Vec<&RefName>>::new();
        for [new, old] in &self.ontology.supersedes {
            older.entry(&new.name).or_default().push(old);
        }
        for [start, _] in &self.ontology.supersedes {
            let mut trail = vec![start.name.as_str()];
            let mut depths = HashMap::from([(trail[0], 0)]);
            while let Some(&here) = trail.last() {
                // Each edge is taken once, over all the walks.
                let Some(old) = older.get_mut(here).and_then(Vec::pop) else {
                    depths.remove(here);
                    trail.pop();
                    continue;
                };
                if let Some(&depth) = depths.get(old.name.as_str()) {
                    let ring = text::clip(&trail[depth..].join(" -> "), 400);
                    let message = format!("a cycle of `supersedes`: {ring} -> {}", old.name);
                    let path = &self.ontology.path;
                    let fix = "drop one of these pairs";
                    findings.push(RefFinding::new(
                        "supersedes-cycle",
                        path,
                        old.line,
                        message,
                        fix,
                    ));
                } else {
                    depths.insert(&old.name, trail.len());
                    trail.push(&old.name);
                }
            }
        }
    }

    /// `earlier` is how many findings there are already.
    pub(super) fn unknown_entry(
        &self,
        path: &Path,
        id: &str,
        line: usize,
        earlier: usize,
    ) -> RefFinding {
        let ids = self.entries.iter().map(|entry| entry.id.as_str());
        let message = format!("unknown entry `{id}`{}", suggestion(id, ids, earlier));
        RefFinding::new(
            "unknown-entry",
            path,
            line,
            message,
            "name an entry by its file name, without `.md`",
        )
    }
}
