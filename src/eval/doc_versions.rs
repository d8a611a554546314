//! Which memory docs a run needs, and their text on each side of the change under test.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::old_commit::OldCommit;
use crate::base::paths::resolve;
use crate::base::text::{self, Diagnostic, shown};
use crate::library::cases::CaseIndex;
use crate::library::{DocFinder, Profile, SHARED_DOCS, Skill, doc_on_disk, is_memory_doc};

/// A file as a proposal would write it.
pub struct ProposedFile {
    /// With links resolved.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// What makes two versions of a doc.
#[derive(Clone, Copy)]
pub enum DocChange<'a> {
    /// The run asks keep or remove.
    None,
    /// The old skills are a copy, which holds no doc.
    OfSkillsOnly,
    Since(&'a OldCommit),
    Proposed(&'a [ProposedFile]),
}

/// One doc, in the versions that have it.
struct DocPair {
    before: Option<Skill>,
    now: Option<Skill>,
}

impl DocPair {
    fn either(&self) -> Option<&Skill> {
        self.now.as_ref().or(self.before.as_ref())
    }

    fn has_changed(&self) -> bool {
        let digest = |doc: &Option<Skill>| Some(doc.as_ref()?.memory.as_ref()?.digest());
        digest(&self.before) != digest(&self.now)
    }
}

/// Gathers a run's docs.
pub struct DocVersions<'a> {
    finder: &'a DocFinder,
    change: DocChange<'a>,
    pub before: Vec<Skill>,
    pub now: Vec<Skill>,
    /// The ids of those that get a verdict.
    pub tested: Vec<String>,
    pub warnings: Vec<String>,
}

impl<'a> DocVersions<'a> {
    pub fn new(finder: &'a DocFinder, change: DocChange<'a>) -> Self {
        Self {
            finder,
            change,
            before: Vec::new(),
            now: Vec::new(),
            tested: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Tests a doc that a person has named, which is the only way to test a private one.
    pub fn test_named(&mut self, name: &str) -> Result<()> {
        ensure!(
            !matches!(self.change, DocChange::OfSkillsOnly),
            "--baseline-skills gives no old version of {name}\n fix: use --baseline-ref or --proposal"
        );
        let pair = self.read(name)?;
        let Some(doc) = pair.either() else {
            bail!(self.finder.missing(name));
        };
        self.warnings.extend(privacy_warning(doc));
        self.test(pair);
        Ok(())
    }

    /// Tests the project's docs that the change edits. Against a commit a doc must have cases, since nobody chose
    /// it, and a gate that was set up for skills should neither pay nor fail for it.
    pub fn test_changed(&mut self, index: &CaseIndex) -> Result<()> {
        let is_against_commit = matches!(self.change, DocChange::Since(_));
        let mut without_cases = None;
        for name in self.candidates() {
            let has_cases = index.has_file_for_doc(&name);
            let pair = match self.read(&name) {
                Ok(pair) => pair,
                Err(problem) if has_cases => bail!(problem),
                Err(_) => continue,
            };
            if pair.either().is_none_or(is_private) {
                continue;
            }
            // Against a commit, one that is unchanged gets a row that says so.
            if has_cases && (pair.has_changed() || is_against_commit) {
                self.test(pair);
            } else if pair.has_changed() {
                without_cases.get_or_insert((name, pair));
            }
        }
        let Some((name, pair)) = without_cases else {
            return Ok(());
        };
        // One doc often imports another or links to it, and the cases of either measure the edit.
        let parts = pair.either().and_then(|doc| doc.memory.as_deref());
        if parts.is_some_and(|parts| parts.files.iter().any(|file| self.measures(&file.real))) {
            return Ok(());
        }
        if is_against_commit {
            self.warnings.push(format!(
                "{name} has changed and has no cases, so it is not measured\n fix: skillsift draft cases {name}"
            ));
        } else {
            self.test(pair);
        }
        Ok(())
    }

    /// The ids of the docs that the change may have edited.
    fn candidates(&self) -> BTreeSet<String> {
        let shared = SHARED_DOCS.into_iter().map(str::to_owned);
        match self.change {
            DocChange::None | DocChange::OfSkillsOnly => BTreeSet::new(),
            DocChange::Since(_) => shared.collect(),
            DocChange::Proposed(files) => {
                let written = files
                    .iter()
                    .map(|file| self.finder.id(&file.path.to_string_lossy()));
                written
                    .filter(|id| is_memory_doc(id))
                    .chain(shared)
                    .collect()
            }
        }
    }

    /// Reads the docs under the profile's `memory`.
    pub fn stock(&mut self, profile: &Profile) -> Result<()> {
        for entry in &profile.memory {
            let pair = self.read(&entry.name)?;
            let Some(doc) = pair.either() else {
                bail!(entry.missing());
            };
            // A profile may have come with a cloned project.
            ensure!(
                !is_private(doc),
                entry.problem("this memory doc is not the project's, and may be private")
            );
            self.add(pair);
        }
        Ok(())
    }

    /// Whether a change to the file at `real` is among those that get a verdict.
    pub fn measures(&self, real: &Path) -> bool {
        let docs = self.now.iter().filter(|doc| self.tested.contains(&doc.id));
        let mut files = docs.flat_map(|doc| &doc.memory).flat_map(|it| &it.files);
        files.any(|file| file.real == real && !file.stands_alone)
    }

    fn test(&mut self, pair: DocPair) {
        self.tested.extend(pair.either().map(|doc| doc.id.clone()));
        self.add(pair);
    }

    fn add(&mut self, pair: DocPair) {
        let Some(doc) = pair.either() else {
            return;
        };
        let mut known = self.now.iter().chain(&self.before);
        if known.any(|other| other.id == doc.id) {
            return;
        }
        for import in doc.memory.iter().flat_map(|parts| &parts.withheld) {
            self.warnings.push(format!(
                "{} imports {}, which is private or ignored by git, so no trial is given it",
                doc.id,
                shown(import)
            ));
        }
        self.before.extend(pair.before);
        self.now.extend(pair.now);
    }

    fn read(&self, name: &str) -> Result<DocPair, Diagnostic> {
        let on_disk = self.finder.read(name, &doc_on_disk)?;
        Ok(match self.change {
            DocChange::None | DocChange::OfSkillsOnly => DocPair {
                before: on_disk.clone(),
                now: on_disk,
            },
            DocChange::Since(commit) => DocPair {
                before: self.finder.read(name, &|file| commit.doc_text(file))?,
                now: on_disk,
            },
            DocChange::Proposed(files) => DocPair {
                before: on_disk,
                now: self.finder.read(name, &|file| proposed_text(files, file))?,
            },
        })
    }
}

fn proposed_text(files: &[ProposedFile], file: &Path) -> Result<Option<String>, Diagnostic> {
    let real = resolve(file).ok();
    match files.iter().find(|it| Some(&it.path) == real.as_ref()) {
        Some(proposed) => text::decode(file, &proposed.bytes).map(Some),
        None => doc_on_disk(file),
    }
}

fn is_private(doc: &Skill) -> bool {
    doc.memory.as_ref().is_some_and(|parts| parts.is_private)
}

pub fn privacy_warning(doc: &Skill) -> Option<String> {
    if !is_private(doc) {
        return None;
    }
    Some(format!(
        "{} is private, and its cases and their answers may quote it\n fix: read them before you approve the cases or share the run's page",
        doc.id
    ))
}
