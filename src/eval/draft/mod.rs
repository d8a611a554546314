//! Has a model write cases for a skill, in one batch or several.

mod asking;
mod batch;
pub mod growth;
mod project;
mod prompt;
mod references;
mod rehearsal;
mod requests;
mod routing;
mod tempting;
mod vet;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use growth::FIRST_CASES;
pub use prompt::{BODY_CHARS, REQUEST_CHARS, listed};
pub use requests::{VettedRequests, names_skill};

use crate::base::sandbox::SandboxPolicy;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::library::Skill;
use crate::library::cases::{self, CaseIndex, Suite};

use project::DraftProject;

/// The most that is kept of a model's reason why a skill cannot be tested.
const REASON_CHARS: usize = 300;

/// A number of cases of each kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CaseCounts {
    pub should_trigger: usize,
    pub should_not_trigger: usize,
}

impl CaseCounts {
    pub fn total(self) -> usize {
        self.should_trigger + self.should_not_trigger
    }

    /// How many of these are still lacking once there are `have`.
    fn less(self, have: Self) -> Self {
        Self {
            should_trigger: self.should_trigger.saturating_sub(have.should_trigger),
            should_not_trigger: self
                .should_not_trigger
                .saturating_sub(have.should_not_trigger),
        }
    }
}

/// A reply as the model wrote it, with nothing vetted.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct DrafterReply {
    pub should_trigger: Vec<Value>,
    pub should_not_trigger: Vec<Value>,
    cannot_test: Option<String>,
}

impl DrafterReply {
    /// Why the skill cannot be tested, if the reply says so in place of giving cases.
    fn untestable(&self) -> Option<String> {
        let why = text::one_line(self.cannot_test.as_deref()?);
        if why.is_empty() || !self.should_trigger.is_empty() {
            return None;
        }
        Some(text::clip(&why, REASON_CHARS))
    }
}

/// What a usable reply says.
pub enum CaseDraft {
    Cases(Box<DraftedCases>),
    /// No case could show what the skill is for, and why.
    Untestable(String),
}

impl CaseDraft {
    /// A reply that holds just what was kept, for the cache.
    fn as_reply(&self) -> String {
        match self {
            Self::Cases(batch) => json!(batch.written).to_string(),
            Self::Untestable(why) => json!({"cannot_test": why}).to_string(),
        }
    }
}

/// New cases that have passed the vetting.
pub struct DraftedCases {
    /// Just these, as they will read back from the file, so that approving them costs no new trial.
    pub suite: Suite,
    /// Why each of the others that the model wrote was refused.
    pub refusals: Vec<String>,
    written: WrittenCases,
}

/// Drafts as they are to be written to the case file.
#[derive(Clone, Default, Serialize)]
struct WrittenCases {
    should_trigger: Vec<Value>,
    should_not_trigger: Vec<Value>,
}

impl WrittenCases {
    fn counts(&self) -> CaseCounts {
        CaseCounts {
            should_trigger: self.should_trigger.len(),
            should_not_trigger: self.should_not_trigger.len(),
        }
    }

    /// `source`, the text of the case file at `path`, with these below `comment`.
    fn added_to(&self, path: &Path, source: &str, comment: &str) -> Result<String, Diagnostic> {
        cases::extend(
            path,
            source,
            &self.should_trigger,
            &self.should_not_trigger,
            comment,
        )
    }
}

/// One skill's cases, and the drafts that have been added to them.
#[derive(Clone)]
pub struct CaseDrafter {
    pub skill: Skill,
    /// All its cases, the drafts included.
    pub suite: Suite,
    /// The case file that the drafts are for.
    pub path: PathBuf,
    source: String,
    /// Requests that a person has turned down, which are never drafted again.
    rejected: Vec<String>,
    /// The rules that its cases are to tempt an agent to break.
    tempted: Vec<String>,
    written: WrittenCases,
    /// That of the trials which the drafts are for.
    policy: SandboxPolicy,
    /// Whether its should-trigger cases are to have no checks.
    requests_only: bool,
    /// Read from the disk once, since an estimate asks for many prompts.
    material: Arc<OnceLock<String>>,
    /// Where a memory doc's cases are set.
    project: Option<Arc<DraftProject>>,
}

impl CaseDrafter {
    pub fn new(
        skill: &Skill,
        index: &CaseIndex,
        policy: SandboxPolicy,
    ) -> Result<Self, Diagnostic> {
        let owner = skill.case_owner();
        let suite = index.load(owner)?;
        let path = index.file_for(owner);
        let source = match index.waiting_draft(owner) {
            Some(draft) => draft.text.clone(),
            None => source(&path)?,
        };
        Ok(Self {
            skill: skill.clone(),
            suite,
            project: DraftProject::of(skill, &path).map(Arc::new),
            path,
            source,
            rejected: index.rejected_requests(owner),
            tempted: Vec::new(),
            written: WrittenCases::default(),
            policy,
            requests_only: false,
            material: Arc::default(),
        })
    }

    /// One that adds requests without checks to `suite`, which may have more than the case file does.
    pub fn for_requests_only(self, suite: Suite) -> Self {
        Self {
            suite,
            requests_only: true,
            ..self
        }
    }

    /// How many cases the skill is short of `wanted`. Fails, before a draft is paid for, if its file could not
    /// take them.
    pub fn lacks(&self, wanted: CaseCounts) -> Result<CaseCounts, Diagnostic> {
        // A request without a check cannot give a verdict.
        let cases = self.suite.should_trigger.iter();
        let scored = cases.filter(|case| !case.checks.is_empty());
        let mut lacking = wanted.less(CaseCounts {
            should_trigger: scored.count(),
            should_not_trigger: self.suite.should_not_trigger.len(),
        });
        if self.skill.is_memory_doc() {
            lacking.should_not_trigger = 0;
        }
        self.read_back(&WrittenCases {
            should_trigger: vec!["a request".into(); lacking.should_trigger],
            should_not_trigger: vec!["a request".into(); lacking.should_not_trigger],
        })?;
        Ok(lacking)
    }

    /// The same until the skill, its cases or the model change.
    pub fn key(&self, more: CaseCounts, model: &str) -> String {
        let CaseCounts {
            should_trigger,
            should_not_trigger,
        } = more;
        // Stored proposals hold keys that were made from this spelling.
        let more = format!(
            "Counts {{ should_trigger: {should_trigger}, should_not_trigger: {should_not_trigger} }}"
        );
        let all = format!("{}\0{}\0{more}\0{model}", self.skill.source, self.source);
        format!("cases:{}:{}", self.skill.id, &text::digest(all)[..16])
    }

    /// Counts `batch` among the skill's cases, and among those to be proposed.
    pub fn add(&mut self, batch: DraftedCases) {
        self.suite.absorb(batch.suite);
        let new = batch.written;
        self.written.should_trigger.extend(new.should_trigger);
        self.written
            .should_not_trigger
            .extend(new.should_not_trigger);
    }

    /// How many drafts have been added.
    pub fn drafted(&self) -> usize {
        self.written.counts().total()
    }

    /// The case file with every draft. It is read again, so as not to take back an edit made meanwhile.
    pub fn extended_file(&self, model: &str) -> Result<String, Diagnostic> {
        self.extended(&source(&self.path)?, model)
    }

    /// The text of a case file with every draft added.
    pub fn extended(&self, source: &str, model: &str) -> Result<String, Diagnostic> {
        let comment = format!("Model-written, by {model}.");
        self.written.added_to(&self.path, source, &comment)
    }

    fn material(&self) -> &str {
        self.material.get_or_init(|| {
            let mut material = prompt::material(&self.skill, self.policy);
            if let Some(project) = &self.project {
                material += &project.material();
            }
            material
        })
    }

    /// The cases that `written` will be once they are in the file, with its tools and programs.
    fn read_back(&self, written: &WrittenCases) -> Result<Suite, Diagnostic> {
        let extended = written.added_to(&self.path, &self.source, "a model")?;
        let mut file = cases::parse(&self.path, &extended)?;
        let first_should = file.should_trigger.len() - written.should_trigger.len();
        let first_should_not = file.should_not_trigger.len() - written.should_not_trigger.len();
        Ok(Suite {
            should_trigger: file.should_trigger.split_off(first_should),
            should_not_trigger: file.should_not_trigger.split_off(first_should_not),
            ..Suite::default()
        })
    }
}

fn source(path: &Path) -> Result<String, Diagnostic> {
    if path.exists() {
        text::read(path, SizeLimit::CASES)
    } else {
        Ok(String::new())
    }
}
