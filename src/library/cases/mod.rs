//! A skill's cases: the requests that should and should not load it, and what a good answer holds.

mod check;
mod drafts;
mod extend;
pub mod import;
mod native;
pub mod pitfalls;
mod program;
mod tool;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::{DOC_NAMES, Skill, is_memory_doc};
use crate::base::record::CaseKind;
use crate::base::text::folder::{FolderListing, children, stays_inside};
use crate::base::text::{self, Diagnostic, SizeLimit};

pub use check::{Check, CheckKind, CheckPattern};
pub use drafts::{QueuedDrafts, WaitingDraft};
pub use extend::extend;
pub use native::parse;
pub use program::{ScriptedProgram, is_program_name};
pub use tool::{ScriptedReply, ScriptedTool};

/// A cloned case file must not be able to make one trial cost anything it likes.
const MOST_TURNS: u32 = 500;

#[derive(Clone, Debug, Default)]
pub struct Suite {
    pub should_trigger: Vec<Case>,
    pub should_not_trigger: Vec<Case>,
    /// Other skills that both sides need.
    pub requires: Vec<String>,
    /// The tools that a file scripts for all its cases. Each case holds them too.
    pub tools: Vec<ScriptedTool>,
    /// Likewise, the programs.
    pub programs: Vec<ScriptedProgram>,
    /// Which imported assertions the user wants scored, or not.
    pub rulings: Vec<ScoringRuling>,
    /// Tools that imported cases count on, and that could not be scripted.
    pub needs: Vec<String>,
    /// The files that the cases came from.
    pub sources: Vec<PathBuf>,
    /// What could not be carried over, and other things worth a warning.
    pub notes: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default)]
pub struct Case {
    pub request: String,
    pub checks: Vec<Check>,
    /// Assertions that are shown and not scored, because any skill would win them.
    pub unscored: Vec<String>,
    /// Texts to write into the work dir, by path.
    pub files: BTreeMap<String, String>,
    /// Files to copy into the work dir first.
    pub fixture: FolderListing,
    pub setup: Option<String>,
    /// Sent in turn, one each time the agent stops.
    pub replies: Vec<String>,
    /// Sorted by name. Both sides get them.
    pub tools: Vec<ScriptedTool>,
    /// Sorted by name. Both sides find them on `PATH`.
    pub programs: Vec<ScriptedProgram>,
    /// What the user would say if asked.
    pub user: Option<String>,
    pub repo: Option<CaseRepo>,
    pub max_turns: Option<u32>,
    /// Whether a model wrote it. This changes nothing in a trial.
    pub drafted: bool,
}

/// An item of `scored` or `unscored`, which overrules how the assertions that hold its words are treated.
#[derive(Clone, Debug)]
pub struct ScoringRuling {
    pub words: String,
    pub scored: bool,
    pub place: Diagnostic,
}

/// A local repository to clone into the work dir. Whether it may be read is not yet checked.
#[derive(Clone, Debug)]
pub struct CaseRepo {
    /// A folder, with its links resolved.
    pub path: PathBuf,
    /// As written, and never starting with `-`. `None` is its `HEAD`.
    pub commit: Option<String>,
    pub place: Diagnostic,
}

impl CaseRepo {
    /// A problem at its entry in the case file.
    pub fn problem(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic {
            message: message.into(),
            ..self.place.clone()
        }
    }
}

/// The skill whose cases are wanted.
#[derive(Clone, Copy)]
pub struct CaseOwner<'a> {
    pub id: &'a str,
    /// Its frontmatter name.
    pub alias: Option<&'a str>,
    pub dir: &'a Path,
}

impl Skill {
    pub fn case_owner(&self) -> CaseOwner<'_> {
        CaseOwner {
            id: &self.id,
            alias: self.name(),
            dir: &self.dir,
        }
    }
}

/// The case files in an `evals` folder, by the name of their skill.
pub struct CaseIndex {
    dir: PathBuf,
    files: BTreeMap<String, Vec<PathBuf>>,
    /// Why the folder could not be listed, which must not pass for its having no cases.
    unlisted: Option<Diagnostic>,
    tests: import::TestFolders,
    drafts: QueuedDrafts,
}

impl CaseIndex {
    pub fn of(dir: &Path) -> Self {
        Self::with_drafts(dir, QueuedDrafts::default())
    }

    /// The folder as it would be if the waiting drafts were approved.
    pub fn with_drafts(dir: &Path, drafts: QueuedDrafts) -> Self {
        let mut files = BTreeMap::<_, Vec<_>>::new();
        let listed = children(dir);
        let unlisted = listed.as_ref().err().cloned();
        let on_disk = listed.unwrap_or_default();
        for file in on_disk.into_iter().chain(drafts.new_files_in(dir)) {
            let ending = file.extension().unwrap_or_default();
            if ending.eq_ignore_ascii_case("yaml") || ending.eq_ignore_ascii_case("yml") {
                let skill = text::nfc(&file.file_stem().unwrap_or_default().to_string_lossy());
                files.entry(skill).or_default().push(file);
            }
        }
        Self {
            dir: dir.to_owned(),
            files,
            unlisted,
            tests: import::TestFolders::default(),
            drafts,
        }
    }

    pub fn waiting_draft(&self, owner: CaseOwner) -> Option<&WaitingDraft> {
        self.drafts.waiting_for(&self.file_for(owner))
    }

    /// What its case file lists under `requires`, whatever is wrong with the cases there.
    pub fn requires(&self, owner: CaseOwner) -> Vec<String> {
        let file = self.file_for(owner);
        let source = text::read(&file, SizeLimit::CASES).unwrap_or_default();
        let Ok(root) = text::yaml::tree(&file, &source) else {
            return Vec::new();
        };
        native::texts(&file, &root, "requires").unwrap_or_default()
    }

    /// The drafted requests that a person has turned down for this skill.
    pub fn rejected_requests(&self, owner: CaseOwner) -> Vec<String> {
        let rejected = self.drafts.rejected_for(&self.file_for(owner));
        rejected.cloned().unwrap_or_default()
    }

    fn read(&self, file: &Path) -> Result<Suite, Diagnostic> {
        let Some(draft) = self.drafts.waiting_for(file) else {
            return parse(file, &text::read(file, SizeLimit::CASES)?);
        };
        parse(file, &draft.text).map_err(|problem| {
            problem.fix(format!(
                "this is a draft; correct it with `skillsift pending {} --edit`, or reject it",
                draft.proposal
            ))
        })
    }

    /// The skill's file in our format: the one that exists, else where it would go.
    pub fn file_for(&self, owner: CaseOwner) -> PathBuf {
        match self.own_files(owner).first() {
            Some(file) => file.clone(),
            None => self.dir.join(format!("{}.yaml", file_stem(owner.id))),
        }
    }

    /// The files that are named for a memory doc.
    pub fn of_memory_docs(&self) -> impl Iterator<Item = &Path> {
        let named = self.files.iter().filter(|(stem, _)| is_stem_of_a_doc(stem));
        named.flat_map(|(_, files)| files).map(PathBuf::as_path)
    }

    pub fn has_file_for_doc(&self, id: &str) -> bool {
        self.files.contains_key(&file_stem(id))
    }

    /// Files that belong to none of `owners`, which usually means a misspelt or renamed skill.
    pub fn orphans<'a>(&self, owners: impl IntoIterator<Item = CaseOwner<'a>>) -> Vec<&Path> {
        let owned: HashSet<&PathBuf> = owners
            .into_iter()
            .flat_map(|owner| self.own_files(owner))
            .collect();
        self.files
            .iter()
            .filter(|(stem, _)| !is_stem_of_a_doc(stem))
            .flat_map(|(_, files)| files)
            .filter(|file| !owned.contains(file))
            .map(PathBuf::as_path)
            .collect()
    }

    /// All of a skill's cases: ours, then those in other tools' formats. It may be empty.
    pub fn load(&self, owner: CaseOwner) -> Result<Suite, Diagnostic> {
        if is_memory_doc(owner.id) {
            return self.load_for_doc(owner);
        }
        let mut suite = Suite::default();
        let inside = Self::of(&owner.dir.join("evals"));
        if let Some(problem) = self.unlisted.as_ref().or(inside.unlisted.as_ref()) {
            return Err(problem.clone());
        }
        let mut seen = HashSet::new();
        let in_skill = inside
            .own_files(owner)
            .iter()
            .chain(inside.files.get("cases").into_iter().flatten());
        for file in self.own_files(owner).iter().chain(in_skill) {
            if seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())) {
                suite.absorb(self.read(file)?);
            }
        }
        suite.absorb(import::load(owner, &self.tests, &self.dir, &suite)?);
        Ok(suite)
    }

    /// A memory doc has no folder to keep cases in, and it cannot misfire.
    fn load_for_doc(&self, owner: CaseOwner) -> Result<Suite, Diagnostic> {
        if let Some(problem) = &self.unlisted {
            return Err(problem.clone());
        }
        let mut suite = Suite::default();
        for file in self.own_files(owner) {
            suite.absorb(self.read(file)?);
        }
        if !std::mem::take(&mut suite.should_not_trigger).is_empty() {
            let message = "a memory doc is always loaded, so its must-not cases are not tried";
            let note = Diagnostic::new(self.file_for(owner), message);
            suite.notes.push(note.fix("remove `should_not_trigger`"));
        }
        Ok(suite)
    }

    fn own_files(&self, owner: CaseOwner) -> &[PathBuf] {
        let dashed = file_stem(owner.id);
        [owner.id, &dashed]
            .into_iter()
            .chain(owner.alias)
            .find_map(|name| self.files.get(name))
            .map_or(&[], Vec::as_slice)
    }
}

/// What the case file is called, for a skill or memory doc with this id.
fn file_stem(id: &str) -> String {
    let dashed = id.replace(':', "-");
    if !is_memory_doc(id) {
        return dashed;
    }
    let folders = dashed.split(['/', '\\']).map(|part| match part {
        "~" => "home",
        part => part.trim_start_matches('.'),
    });
    Vec::from_iter(folders.filter(|part| !part.is_empty())).join("-")
}

fn is_stem_of_a_doc(stem: &str) -> bool {
    DOC_NAMES.contains(&stem.rsplit('-').next().unwrap_or(stem))
}

impl Case {
    /// Records an assertion that is shown and not scored.
    pub fn show_only(&mut self, assertion: &str, reason: &str) {
        self.unscored
            .push(format!("{} ({reason})", text::one_line(assertion)));
    }
}

impl Suite {
    pub fn is_empty(&self) -> bool {
        self.should_trigger.is_empty() && self.should_not_trigger.is_empty()
    }

    pub fn cases(&self, kind: CaseKind) -> &[Case] {
        match kind {
            CaseKind::ShouldTrigger => &self.should_trigger,
            CaseKind::ShouldNotTrigger => &self.should_not_trigger,
        }
    }

    /// Adds a should-trigger case with no checks, unless a case of either kind has this request.
    pub fn add_request(&mut self, request: &str) {
        let mut known = self.should_trigger.iter().chain(&self.should_not_trigger);
        if known.all(|case| case.request != request) {
            self.should_trigger.push(Case {
                request: request.to_owned(),
                ..Case::default()
            });
        }
    }

    pub fn absorb(&mut self, other: Self) {
        self.should_trigger.extend(other.should_trigger);
        self.should_not_trigger.extend(other.should_not_trigger);
        self.requires.extend(other.requires);
        self.tools.extend(other.tools);
        self.programs.extend(other.programs);
        self.rulings.extend(other.rulings);
        self.needs.extend(other.needs);
        self.sources.extend(other.sources);
        self.notes.extend(other.notes);
    }
}

/// Resolves a path that a case file gives, which must exist and stay under `base`, links included.
/// The error is the message, for the caller to place.
pub fn resolve_inside(base: &Path, written: &str) -> Result<PathBuf, String> {
    let leaves = || format!("`{written}` leaves the folder {}", text::shown(base));
    if !stays_inside(Path::new(written)) {
        return Err(leaves());
    }
    let real = base
        .join(written)
        .canonicalize()
        .map_err(|error| format!("`{written}` cannot be read: {error}"))?;
    if base.canonicalize().is_ok_and(|base| real.starts_with(base)) {
        Ok(real)
    } else {
        Err(leaves())
    }
}
