//! A library of reference entries as a graph: its vocabulary, its entries and their relations.

mod check;
mod entry;
mod links;
mod lookup;
mod ontology;
mod prefilter;
mod queries;
mod search;
mod words;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use rayon::prelude::*;

use crate::base::text::Diagnostic;

pub use check::{RefsCheck, check};
pub use entry::RefEntry;
pub use lookup::{LookupResult, RefLookup};
pub use ontology::Ontology;

pub struct Refs {
    pub dir: PathBuf,
    pub ontology: Ontology,
    /// Sorted by id.
    pub entries: Vec<RefEntry>,
    /// What could not be read or followed. The rest is still usable.
    pub faults: Vec<RefFinding>,
}

#[derive(Clone, Debug)]
pub struct RefFinding {
    pub rule: &'static str,
    pub problem: Diagnostic,
}

impl RefFinding {
    fn new(
        rule: &'static str,
        path: &Path,
        line: usize,
        message: String,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            rule,
            problem: Diagnostic::new(path, message).line(line).fix(fix),
        }
    }

    fn unreadable(problem: Diagnostic) -> Self {
        Self {
            rule: "unreadable",
            problem,
        }
    }
}

/// A concept or an entry's id, with the line on which it was written.
#[derive(Clone, Debug)]
pub struct RefName {
    pub name: String,
    pub line: usize,
}

/// The pairs of each relation, or their number.
#[derive(Default, serde::Serialize)]
pub struct Relations<T> {
    /// Entry, concept.
    pub covers: T,
    /// Narrow concept, broad concept.
    pub broader: T,
    pub opposes: T,
    /// New, old.
    pub supersedes: T,
    pub see_instead: T,
}

/// Whether `dir` is a reference library, and not some other folder called `refs`.
pub fn exists(dir: &Path) -> bool {
    yaml_file(dir, "ontology").is_some()
}

impl Refs {
    /// Fails only when the ontology cannot be read.
    pub fn load(dir: &Path) -> Result<Self, Diagnostic> {
        let file = yaml_file(dir, "ontology").ok_or_else(|| {
            Diagnostic::new(dir.join("ontology.yaml"), "no references found: there is no ontology")
                .fix("create it with a line such as `concepts: {testing: [flaky-tests]}`, or pass --refs DIR")
        })?;
        let (ontology, (files, problems)) =
            rayon::join(|| Ontology::read(file), || markdown_files(dir));
        let ontology = ontology?;
        let read: Vec<_> = files
            .par_iter()
            .filter_map(|file| RefEntry::read(file).transpose())
            .collect();
        let (mut entries, unreadable) = Diagnostic::sift(read);
        entries.sort_by(|a, b| (&a.id, &a.path).cmp(&(&b.id, &b.path)));
        let mut faults: Vec<_> = problems
            .into_iter()
            .chain(unreadable)
            .map(RefFinding::unreadable)
            .collect();
        faults.extend(links::follow(dir, &mut entries));
        Ok(Self {
            dir: dir.to_owned(),
            ontology,
            entries,
            faults,
        })
    }

    pub fn require_entries(&self) -> Result<()> {
        if self.entries.is_empty() && self.faults.is_empty() {
            bail!(
                Diagnostic::new(&self.dir, "no entries found")
                    .fix("add a Markdown file with `concepts: [name]` between two `---` lines")
            );
        }
        Ok(())
    }

    pub fn entry(&self, id: &str) -> Option<&RefEntry> {
        self.entries
            .binary_search_by(|entry| entry.id.as_str().cmp(id))
            .ok()
            .map(|at| &self.entries[at])
    }

    /// The distinct pairs of names that exist.
    pub fn relations(&self) -> Relations<BTreeSet<(&str, &str)>> {
        let concepts = self.ontology.concepts();
        let mut all = Relations::<BTreeSet<_>>::default();
        for entry in &self.entries {
            for concept in &entry.concepts {
                if let Some(&known) = concepts.get(concept.name.as_str()) {
                    all.covers.insert((entry.id.as_str(), known));
                }
            }
            for other in &entry.see_instead {
                all.see_instead.insert((entry.id.as_str(), other.as_str()));
            }
        }
        for (broad, narrower) in &self.ontology.levels {
            for narrow in narrower {
                all.broader
                    .insert((narrow.name.as_str(), broad.name.as_str()));
            }
        }
        let ids = |[a, b]: &[RefName; 2]| {
            Some((
                self.entry(&a.name)?.id.as_str(),
                self.entry(&b.name)?.id.as_str(),
            ))
        };
        all.opposes = self
            .ontology
            .opposes
            .iter()
            .filter_map(ids)
            .map(|(a, b)| (a.min(b), a.max(b)))
            .collect();
        all.supersedes = self.ontology.supersedes.iter().filter_map(ids).collect();
        all
    }

    /// The entries that replace each superseded one.
    pub fn successors(&self) -> HashMap<&str, Vec<&str>> {
        let mut successors = HashMap::<_, Vec<_>>::new();
        for [new, old] in &self.ontology.supersedes {
            successors
                .entry(old.name.as_str())
                .or_default()
                .push(new.name.as_str());
        }
        successors
    }
}

fn yaml_file(dir: &Path, stem: &str) -> Option<PathBuf> {
    ["yaml", "yml"]
        .iter()
        .map(|ending| dir.join(stem).with_extension(ending))
        .find(|file| file.exists())
}

fn markdown_files(dir: &Path) -> (Vec<PathBuf>, Vec<Diagnostic>) {
    let mut files = Vec::new();
    let mut problems = Vec::new();
    let visible = |item: &walkdir::DirEntry| {
        item.depth() == 0 || !item.file_name().to_string_lossy().starts_with('.')
    };
    for item in walkdir::WalkDir::new(dir)
        .follow_links(true)
        .into_iter()
        .filter_entry(visible)
    {
        match item {
            Ok(item) => {
                let ending = item.path().extension().unwrap_or_default();
                if ending.eq_ignore_ascii_case("md") && !item.file_type().is_dir() {
                    files.push(item.into_path());
                }
            }
            Err(error) => problems.push(
                Diagnostic::new(error.path().unwrap_or(dir), "cannot be read")
                    .fix("check that you may read it, and that it is not a broken or looping link"),
            ),
        }
    }
    (files, problems)
}
