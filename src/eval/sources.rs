//! Where a run's skills and cases come from: the library, an older copy or commit of it, or a proposal.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use tempfile::TempDir;

use super::LibrarySnapshot;
use super::doc_versions::{DocChange, DocVersions, ProposedFile};
use super::library_snapshot::AgentRoot;
use super::old_commit::OldCommit;
use crate::base::config::Settings;
use crate::base::paths::resolve;
use crate::base::record::Comparison;
use crate::base::text::{Diagnostic, shown};
use crate::library::cases::{CaseIndex, Suite};
use crate::library::{BrokenSkill, DocFinder, Library, Profile, Skill, SkillRoot, is_memory_doc};

/// A change that has not been made, and can be tried on a copy.
pub trait PendingChange {
    /// The paths that it creates, edits or moves: absolute, with links resolved.
    fn paths(&self) -> Vec<&Path>;

    /// The files that it creates or edits.
    fn written(&self) -> Vec<ProposedFile>;

    /// Fills `scratch` with `folder`, which need not exist yet, as the change would leave it.
    fn copy(&self, folder: &Path, scratch: &Path) -> Result<()>;
}

pub struct RunSources {
    pub snapshot: LibrarySnapshot,
    /// The version to set each skill against, for better, same or worse.
    pub before: Option<LibrarySnapshot>,
    pub index: CaseIndex,
    /// The skills that are never archived.
    pub pinned: Vec<String>,
    pub warnings: Vec<String>,
    origin: Origin,
    doc_finder: DocFinder,
    /// The ids of the memory docs that get a verdict.
    tested_docs: Vec<String>,

    /// Holds a version of the library for the length of the run.
    _files: Option<TempDir>,
}

/// Where the two versions come from.
enum Origin {
    /// There is one, or the old one is a copy of all the skills.
    Library,
    /// The library is a skill's own folder, so the copy's other skills were left out and not deleted.
    ChosenSkills,
    /// The old one is a commit, with the cases that it had.
    Commit {
        files: Box<OldCommit>,
        cases: Option<Box<CaseIndex>>,
    },
    /// The new one is the library as a proposal would leave it.
    Proposal {
        written: Vec<ProposedFile>,
        /// The paths that it changes, and that are no skill's, agent's or case's.
        others: Vec<PathBuf>,
    },
    /// There is one, and only its loading is in question. Each skill has these requests beside its cases.
    Routing(HashMap<String, Vec<String>>),
}

impl RunSources {
    /// An archived skill can be tested, but is on no other skill's side.
    pub fn library(
        settings: &Settings,
        mut library: Library,
        archived: Vec<Skill>,
        evals: &Path,
    ) -> Self {
        let agents = LibrarySnapshot::agent_roots(settings, &library);
        library.skills.extend(archived);
        library.skills.sort_by(|a, b| a.id.cmp(&b.id));
        let snapshot = LibrarySnapshot::new(library, &agents);
        Self {
            snapshot,
            before: None,
            index: CaseIndex::of(evals),
            pinned: Vec::new(),
            warnings: Vec::new(),
            origin: Origin::Library,
            doc_finder: DocFinder::new(settings),
            tested_docs: Vec::new(),
            _files: None,
        }
    }

    /// `logged` has requests to send beside each skill's cases.
    pub fn routing(
        settings: &Settings,
        library: Library,
        logged: HashMap<String, Vec<String>>,
        evals: &Path,
    ) -> Self {
        Self {
            origin: Origin::Routing(logged),
            ..Self::library(settings, library, Vec::new(), evals)
        }
    }

    pub fn against_copy(
        settings: &Settings,
        library: Library,
        copy: &Path,
        evals: &Path,
    ) -> Result<Self> {
        let mut old = Library::under([std::path::absolute(copy)?]);
        if let Some(broken) = old
            .broken
            .iter()
            .find(|broken| library.get(&broken.id).is_some())
        {
            return Err(broken.problem.clone().into());
        }
        // A snapshot of one skill is often kept under another name.
        if let [before] = old.skills.as_mut_slice()
            && let [after] = library.skills.as_slice()
        {
            before.id.clone_from(&after.id);
        }
        let shares_a_skill = old
            .skills
            .iter()
            .any(|before| library.skills.iter().any(|after| after.id == before.id));
        ensure!(
            shares_a_skill,
            Diagnostic::new(copy, "none of the library's skills is here").fix(
                "give --baseline-skills a copy of the skills folder, with the same folder names"
            )
        );
        let agents = LibrarySnapshot::agent_roots(settings, &old);
        let is_chosen = library
            .roots
            .iter()
            .all(|root| library.skills.iter().any(|skill| skill.dir == root.dir));
        Ok(Self {
            before: Some(LibrarySnapshot::new(old, &agents)),
            origin: if is_chosen {
                Origin::ChosenSkills
            } else {
                Origin::Library
            },
            ..Self::library(settings, library, Vec::new(), evals)
        })
    }

    pub fn against_ref(
        settings: &Settings,
        mut library: Library,
        name: &str,
        evals: &Path,
        subjects: &[String],
    ) -> Result<Self> {
        // A project may have a memory doc and no skills of its own.
        let has_doc_cases = CaseIndex::of(evals).of_memory_docs().next().is_some();
        let is_for_docs = subjects.iter().any(|name| is_memory_doc(name))
            || (subjects.is_empty() && library.fell_back && has_doc_cases);
        let old = OldCommit::check_out(settings, &library, name, evals, is_for_docs)?;
        let before = old.snapshot(settings, &library);
        let old_index = old
            .in_checkout(evals)
            .map(|dir| Box::new(CaseIndex::of(&dir)));
        // A skill that was broken already is not this change's doing.
        library.broken.retain(|broken| {
            let dir = broken.problem.path.parent();
            dir.is_some_and(|dir| old.has_changed_at(dir))
        });
        Ok(Self {
            before: Some(before),
            origin: Origin::Commit {
                files: Box::new(old),
                cases: old_index,
            },
            ..Self::library(settings, library, Vec::new(), evals)
        })
    }

    pub fn proposal(
        settings: &Settings,
        library: Library,
        preview: &impl PendingChange,
        id: &str,
        evals: &Path,
    ) -> Result<Self> {
        let mut copies = ProposedCopies::new(preview, &library)?;
        let agents = LibrarySnapshot::agent_roots(settings, &library);
        let mut new_agents = agents.clone();
        for AgentRoot { root, .. } in &mut new_agents {
            root.dir = copies.of(&root.dir)?;
        }
        let mut new_roots: Vec<SkillRoot> = library.roots.clone();
        for root in &mut new_roots {
            root.dir = copies.of(&root.dir)?;
        }
        let index = CaseIndex::of(&copies.of(evals)?);

        let mut proposed = Library::read(new_roots);
        // A plugin's skill that is switched off stays in its folder, and is in neither version.
        proposed
            .skills
            .retain(|skill| skill.plugin.is_none() || !library.is_archived(&skill.id));
        require_nothing_broken(&library, &proposed, id)?;

        let others = copies.left_out.iter().map(PathBuf::from).collect();
        let files = copies.folder;
        Ok(Self {
            snapshot: LibrarySnapshot::new(proposed, &new_agents),
            before: Some(LibrarySnapshot::new(library, &agents)),
            index,
            pinned: Vec::new(),
            warnings: Vec::new(),
            origin: Origin::Proposal {
                written: preview.written(),
                others,
            },
            doc_finder: DocFinder::new(settings),
            tested_docs: Vec::new(),
            _files: Some(files),
        })
    }

    /// Reads the docs among `names`, or with no names those that the change edits, and those that `profiles` give.
    pub(super) fn read_memory_docs(
        &mut self,
        names: &[String],
        profiles: [&Profile; 2],
    ) -> Result<()> {
        ensure!(
            !self.is_routing() || !names.iter().any(|name| is_memory_doc(name)),
            "a memory doc is always loaded, so --routing has nothing to measure\n fix: name only skills, or leave out --routing"
        );
        let change = match &self.origin {
            Origin::Commit { files, .. } => DocChange::Since(files),
            Origin::Proposal { written, .. } => DocChange::Proposed(written),
            _ if self.before.is_some() => DocChange::OfSkillsOnly,
            _ => DocChange::None,
        };
        let mut docs = DocVersions::new(&self.doc_finder, change);
        for name in names.iter().filter(|name| is_memory_doc(name)) {
            docs.test_named(name)?;
        }
        if names.is_empty() {
            docs.test_changed(&self.index)?;
        }
        for profile in profiles {
            docs.stock(profile)?;
        }
        if let Origin::Proposal { others, .. } = &self.origin {
            for path in others.iter().filter(|path| !docs.measures(path)) {
                self.warnings.push(format!(
                    "no trial is given {}, so that part of the proposal is untested",
                    shown(path)
                ));
            }
        }
        self.warnings.extend(docs.warnings);
        self.tested_docs = docs.tested;
        self.snapshot.memory = docs.now;
        if let Some(before) = &mut self.before {
            before.memory = docs.before;
        }
        Ok(())
    }

    /// The memory docs that get a verdict. One that the change deletes is as it was.
    pub fn tested_docs(&self) -> Vec<&Skill> {
        let mut ids = Vec::from_iter(&self.tested_docs);
        ids.sort();
        ids.dedup();
        let find = |id: &String| self.snapshot.skill(id).or_else(|| self.old(id));
        ids.into_iter().filter_map(find).collect()
    }

    /// The ids of the memory docs that `profile` gives.
    pub fn doc_ids(&self, profile: &Profile) -> Vec<String> {
        let entries = profile.memory.iter();
        entries.map(|it| self.doc_finder.id(&it.name)).collect()
    }

    /// What the run asks.
    pub fn comparison(&self) -> Comparison {
        match self.before {
            Some(_) => Comparison::Edit,
            None if self.is_routing() => Comparison::Routing,
            None => Comparison::Keep,
        }
    }

    pub fn is_routing(&self) -> bool {
        matches!(self.origin, Origin::Routing(_))
    }

    pub fn logged_requests(&self, id: &str) -> &[String] {
        match &self.origin {
            Origin::Routing(logged) => logged.get(id).map_or(&[], Vec::as_slice),
            _ => &[],
        }
    }

    /// What it asks of one skill.
    pub fn comparison_of(&self, id: &str) -> Comparison {
        if self.is_new(id) {
            Comparison::Keep
        } else {
            self.comparison()
        }
    }

    /// The proposal in which some of the skill's cases wait.
    pub fn waiting_draft(&self, id: &str) -> Option<u64> {
        let skill = self.snapshot.skill(id)?;
        let draft = self.index.waiting_draft(skill.case_owner())?;
        Some(draft.proposal)
    }

    /// Whether the skills that are the same in both versions are beside the point.
    pub fn changed_only(&self) -> bool {
        matches!(self.origin, Origin::Proposal { .. })
    }

    pub fn is_against_commit(&self) -> bool {
        matches!(self.origin, Origin::Commit { .. })
    }

    /// Whether the commit has no version of the skill to set it against, so that it gets keep or remove.
    pub fn is_new(&self, id: &str) -> bool {
        self.is_against_commit() && self.old(id).is_none()
    }

    /// The skills that the change under test takes away, as they were.
    pub fn deleted(&self) -> impl Iterator<Item = &Skill> {
        self.old_skills()
            .iter()
            .filter(|old| self.is_deleted(&old.id))
    }

    pub fn is_deleted(&self, id: &str) -> bool {
        let library = &self.snapshot.library;
        !matches!(self.origin, Origin::ChosenSkills)
            && self.old(id).is_some()
            && self.snapshot.skill(id).is_none()
            && library.broken.iter().all(|broken| broken.id != id)
    }

    /// Whether it is tested from the archive. One that the change under test sent there is deleted.
    pub fn is_archived(&self, id: &str) -> bool {
        self.snapshot.library.is_archived(id) && !self.is_deleted(id)
    }

    /// The cases that a deleted skill had, for when they were deleted with it.
    pub fn old_cases(&self, skill: &Skill) -> Result<Suite, Diagnostic> {
        match &self.origin {
            Origin::Commit {
                cases: Some(index), ..
            } => index.load(skill.case_owner()),
            _ => Ok(Suite::default()),
        }
    }

    fn old(&self, id: &str) -> Option<&Skill> {
        self.before.as_ref()?.skill(id)
    }

    fn old_skills(&self) -> &[Skill] {
        self.before
            .as_ref()
            .map_or(&[], |before| &before.library.skills)
    }
}

/// Folders as a proposal would leave them.
struct ProposedCopies<'a, Change> {
    change: &'a Change,
    library: &'a Library,
    folder: TempDir,
    made: usize,
    /// The paths that the proposal changes, and that lie in no folder asked for so far.
    left_out: Vec<&'a Path>,
}

impl<'a, Change: PendingChange> ProposedCopies<'a, Change> {
    fn new(change: &'a Change, library: &'a Library) -> Result<Self> {
        Ok(Self {
            change,
            library,
            folder: tempfile::Builder::new().prefix("skillsift-").tempdir()?,
            made: 0,
            left_out: change.paths(),
        })
    }

    /// A copy of `dir` with the change made, or `dir` itself if the change leaves it alone.
    fn of(&mut self, dir: &Path) -> Result<PathBuf> {
        // A skill may be a link to anywhere.
        let mut places = vec![resolve(dir)?];
        for skill in &self.library.skills {
            if skill.dir.starts_with(dir) {
                places.extend(skill.dir.canonicalize());
            }
        }
        let is_here = |path: &Path| places.iter().any(|place| path.starts_with(place));
        self.left_out.retain(|path| !is_here(path));
        if dir.exists() && !self.change.paths().into_iter().any(is_here) {
            return Ok(dir.to_owned());
        }
        self.made += 1;
        let parent = self.folder.path().join(self.made.to_string());
        let copy = parent.join(dir.file_name().unwrap_or_default());
        self.change.copy(dir, &copy)?;
        Ok(copy)
    }
}

/// Fails if the proposal with this id would make a skill unreadable.
fn require_nothing_broken(library: &Library, proposed: &Library, id: &str) -> Result<()> {
    // A hidden twin's id is its path, which differs in the copy.
    let is_new = |broken: &&BrokenSkill| {
        broken.hidden_by.is_none() && library.broken.iter().all(|old| old.id != broken.id)
    };
    let Some(broken) = proposed.broken.iter().find(is_new) else {
        return Ok(());
    };
    let line = broken
        .problem
        .line
        .map_or_else(String::new, |line| format!(" (line {line})"));
    bail!(
        "proposal {id} would leave `{}` unreadable: {}{line}\n fix: correct it with `skillsift pending {id} --edit`, or reject it",
        broken.id,
        broken.problem.message
    )
}
