//! Has a model write cases for a skill, in one batch or several.

mod growth;
mod prompt;
mod requests;
mod vet;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

pub use growth::{FIRST_CASES, wanted};
pub use prompt::{BODY_CHARS, REQUEST_CHARS, listed};
pub use requests::{VettedRequests, names_skill};

use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::eval::ask::{self, Prompt};
use crate::library::Skill;
use crate::library::cases::{self, CaseIndex, Suite};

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
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct DrafterReply {
    pub should_trigger: Vec<Value>,
    pub should_not_trigger: Vec<Value>,
    cannot_test: Option<String>,
}

/// What a usable reply says.
pub enum CaseDraft {
    Cases(Box<DraftedCases>),
    /// No case could show what the skill is for, and why.
    Untestable(String),
}

/// New cases that have passed the vetting.
pub struct DraftedCases {
    /// Just these, as they will read back from the file, so that approving them costs no new trial.
    pub suite: Suite,
    written: [Vec<Value>; 2],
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
    /// The should-trigger and the must-not drafts, as they are to be written.
    written: [Vec<Value>; 2],
}

impl CaseDrafter {
    pub fn new(skill: &Skill, index: &CaseIndex) -> Result<Self, Diagnostic> {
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
            source,
            rejected: index.rejected_requests(owner),
            path,
            written: Default::default(),
        })
    }

    /// How many cases the skill is short of `wanted`. Fails, before a draft is paid for, if its file could not
    /// take them.
    pub fn lacks(&self, wanted: CaseCounts) -> Result<CaseCounts, Diagnostic> {
        // A request without a check cannot give a verdict.
        let scored = self
            .suite
            .should_trigger
            .iter()
            .filter(|case| !case.checks.is_empty())
            .count();
        let should_trigger = wanted.should_trigger.saturating_sub(scored);
        let should_not_trigger = wanted
            .should_not_trigger
            .saturating_sub(self.suite.should_not_trigger.len());
        let samples =
            [should_trigger, should_not_trigger].map(|count| vec!["a request".into(); count]);
        self.read_back(samples)?;
        Ok(CaseCounts {
            should_trigger,
            should_not_trigger,
        })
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

    /// Asks for `more` cases. `real` are masked requests from the logs, on which the skill loaded.
    pub fn prompt(&self, more: CaseCounts, real: &[String]) -> Prompt {
        let CaseCounts {
            should_trigger,
            should_not_trigger,
        } = more;
        let mut user = prompt::material(&self.skill, &self.suite);
        user += &listed(
            "Its user really typed these. Prefer them, word for word, as should_trigger requests, adding the files \
             that they need; pass over any that cannot stand alone or does not need the skill",
            real,
        );
        user += &listed(
            "Its user rejected these requests, so write none like them",
            &self.rejected,
        );
        user += &format!(
            "\nWrite {should_trigger} should_trigger and {should_not_trigger} should_not_trigger."
        );
        Prompt {
            system: prompt::SYSTEM.to_owned(),
            user,
            reply_tokens: (400 * should_trigger + 40 * should_not_trigger) as u32,
            opening: match should_trigger {
                0 => r#"{"should_not_trigger": [""#,
                _ => r#"{"should_trigger": [{"request": ""#,
            },
        }
    }

    /// Reads the reply to `prompt(more, …)`. The error is a complaint to show the model.
    pub fn read(&self, reply: &str, more: CaseCounts) -> Result<CaseDraft, String> {
        let reply: DrafterReply = ask::json(reply)?;
        let why = reply
            .cannot_test
            .as_deref()
            .map(text::one_line)
            .unwrap_or_default();
        if !why.is_empty() && reply.should_trigger.is_empty() {
            return Ok(CaseDraft::Untestable(text::clip(&why, 300)));
        }
        let mut requests = VettedRequests::new(&self.skill, &self.suite);
        requests.rule_out(&self.rejected);
        let mut known = self.suite.should_trigger.clone();
        let should = first(
            &reply.should_trigger,
            more.should_trigger,
            "should_trigger",
            |written| {
                let (written, case) = vet::scored_case(written, &self.skill)?;
                vet::differs_in_kind(&case, &known)?;
                requests.admit(&written)?;
                known.push(case);
                Ok(written)
            },
        )?;
        let should_not = first(
            &reply.should_not_trigger,
            more.should_not_trigger,
            "should_not_trigger",
            |written| Ok(json!({"request": requests.admit(written)?, "drafted": true})),
        )?;
        self.read_back([should, should_not])
            .map(|batch| CaseDraft::Cases(batch.into()))
            .map_err(|problem| problem.message)
    }

    /// Counts `batch` among the skill's cases, and among those to be proposed.
    pub fn add(&mut self, batch: DraftedCases) {
        self.suite.absorb(batch.suite);
        self.written
            .iter_mut()
            .zip(batch.written)
            .for_each(|(all, new)| all.extend(new));
    }

    /// How many drafts have been added.
    pub fn drafted(&self) -> usize {
        self.written.iter().map(Vec::len).sum()
    }

    /// The case file with every draft. It is read again, so as not to take back an edit made meanwhile.
    pub fn extended_file(&self, model: &str) -> Result<String, Diagnostic> {
        self.extended(&source(&self.path)?, model)
    }

    /// The text of a case file with every draft added.
    pub fn extended(&self, source: &str, model: &str) -> Result<String, Diagnostic> {
        cases::extend(
            &self.path,
            source,
            &self.written[0],
            &self.written[1],
            &format!("Model-written, by {model}."),
        )
    }

    fn read_back(&self, written: [Vec<Value>; 2]) -> Result<DraftedCases, Diagnostic> {
        let [should, should_not] = &written;
        let mut file = cases::parse(
            &self.path,
            &cases::extend(&self.path, &self.source, should, should_not, "a model")?,
        )?;
        let suite = Suite {
            should_trigger: file
                .should_trigger
                .split_off(file.should_trigger.len() - should.len()),
            should_not_trigger: file
                .should_not_trigger
                .split_off(file.should_not_trigger.len() - should_not.len()),
            ..Suite::default()
        };
        Ok(DraftedCases { suite, written })
    }
}

fn source(path: &Path) -> Result<String, Diagnostic> {
    if path.exists() {
        text::read(path, SizeLimit::CASES)
    } else {
        Ok(String::new())
    }
}

/// Up to `wanted` items that pass, or the reason why there are too few. Half of a large batch will do, since asking
/// again costs all of it.
fn first(
    items: &[Value],
    wanted: usize,
    key: &str,
    mut vet: impl FnMut(&Value) -> Result<Value, String>,
) -> Result<Vec<Value>, String> {
    let mut complaint = None;
    let passed = items
        .iter()
        .filter_map(|item| vet(item).map_err(|why| complaint = Some(why)).ok());
    let passed: Vec<_> = passed.take(wanted).collect();
    let enough = passed.len() >= wanted.div_ceil(2).max(wanted.min(2));
    if enough {
        Ok(passed)
    } else {
        Err(complaint.unwrap_or(format!("`{key}` needs {wanted} items")))
    }
}
