//! One skill's imported cases as they are gathered, and what was left behind.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use super::fairness::{self, UnscoredReason};
use super::vocabulary::SkillVocabulary;
use crate::base::record::CaseKind;
use crate::base::text::yaml::YamlNode;
use crate::base::text::{self, Diagnostic};
use crate::library::cases::{Case, CaseOwner, Check, ScriptedTool, Suite, program, tool};

const MUST_NOT_CHECKS: &str = "the checks of must-not cases";

pub fn left_out(what: &str, problem: Diagnostic) -> Diagnostic {
    Diagnostic {
        message: format!("this {what} is left out: {}", problem.message),
        ..problem
    }
}

/// One skill's import, as it grows.
pub struct SuiteImport<'a> {
    pub owner: CaseOwner<'a>,
    pub vocabulary: SkillVocabulary<'a>,
    pub suite: Suite,
    /// The should-trigger cases of formats whose suites repeat a guard, such as "no stack trace", in every case.
    pub may_have_guards: Vec<usize>,
    /// The skill's cases in our format.
    ours: &'a Suite,
    /// Which of its rulings have applied to an assertion.
    ruled: BTreeSet<usize>,
    /// Fields that have no counterpart here, and where the first of them is.
    dropped: BTreeSet<String>,
    first_dropped: Option<Diagnostic>,
}

impl<'a> SuiteImport<'a> {
    pub fn new(owner: CaseOwner<'a>, ours: &'a Suite) -> Self {
        let vocabulary = SkillVocabulary::new(bare(owner.id), owner.dir);
        Self {
            owner,
            vocabulary,
            suite: Suite::default(),
            may_have_guards: Vec::new(),
            ours,
            ruled: BTreeSet::new(),
            dropped: BTreeSet::new(),
            first_dropped: None,
        }
    }

    /// A new case, with the tools that the user scripts for the skill beside its own.
    pub fn case(&self, request: &str, tools: Vec<ScriptedTool>) -> Case {
        Case {
            request: request.to_owned(),
            tools: tool::merged(tools, &self.ours.tools),
            programs: program::merged(Vec::new(), &self.ours.programs),
            ..Case::default()
        }
    }

    /// Whether `assertion` is to be scored: as the user has ruled, or else unless there is a `reason` against it.
    /// One that is not goes to `case.unscored`.
    pub fn admits(
        &mut self,
        case: &mut Case,
        assertion: &str,
        reason: Option<UnscoredReason>,
    ) -> bool {
        let plain = |text: &str| text::one_line(text).to_lowercase();
        let rulings = self.ours.rulings.iter().enumerate();
        let fitting: Vec<_> = rulings
            .filter(|(_, ruling)| plain(assertion).contains(&plain(&ruling.words)))
            .collect();
        self.ruled.extend(fitting.iter().map(|(at, _)| at));
        // The longest ruling is the most particular one.
        let reason = match fitting.iter().max_by_key(|(_, ruling)| ruling.words.len()) {
            Some((_, ruling)) if ruling.scored => None,
            Some(_) => Some(UnscoredReason::Ruled),
            None => reason,
        };
        let Some(reason) = reason else {
            return true;
        };
        case.show_only(assertion, reason.reason());
        false
    }

    /// Adds a check that needs no judge, if `admits` allows.
    pub fn add_check(&mut self, case: &mut Case, check: Check, mut reason: Option<UnscoredReason>) {
        if reason.is_none() && fairness::seeks_the_name(&check, case, &self.vocabulary) {
            reason = Some(UnscoredReason::OwnName);
        }
        if self.admits(case, &check.to_string(), reason) {
            case.checks.push(check);
        }
    }

    /// A note that would otherwise come with each of many cases.
    pub fn note_once(&mut self, note: Diagnostic) {
        if self
            .suite
            .notes
            .iter()
            .all(|known| known.message != note.message)
        {
            self.suite.notes.push(note);
        }
    }

    pub fn add(&mut self, source: &Path, kind: CaseKind, case: Case) {
        if self.suite.sources.last().is_none_or(|last| last != source) {
            self.suite.sources.push(source.to_owned());
        }
        if kind == CaseKind::ShouldTrigger {
            self.suite.should_trigger.push(case);
            return;
        }
        if !case.checks.is_empty() {
            self.drop_field(Diagnostic::new(source, ""), MUST_NOT_CHECKS.to_owned());
        }
        self.suite.should_not_trigger.push(Case {
            checks: Vec::new(),
            unscored: Vec::new(),
            ..case
        });
    }

    pub fn is_named(&self, name: &str) -> bool {
        let name = bare(name.trim());
        name == bare(self.owner.id) || Some(name) == self.owner.alias
    }

    pub fn drop_key(&mut self, path: &Path, key: &YamlNode) {
        self.drop_field(
            key.problem(path, ""),
            format!("`{}`", text::clip(key.text().unwrap_or_default(), 40)),
        );
    }

    pub fn drop_field(&mut self, place: Diagnostic, what: String) {
        self.first_dropped.get_or_insert(place);
        self.dropped.insert(what);
    }

    /// A routing test with nothing but the suite's guards scores full marks on both sides, which would read as a
    /// skill that is not needed.
    fn set_guards_aside(&mut self) {
        let mut cases = std::mem::take(&mut self.suite.should_trigger);
        let mut uses = HashMap::<_, usize>::new();
        for check in self
            .may_have_guards
            .iter()
            .flat_map(|at| &cases[*at].checks)
        {
            *uses.entry(check.to_string()).or_default() += 1;
        }
        for at in std::mem::take(&mut self.may_have_guards) {
            let case = &mut cases[at];
            if case
                .checks
                .iter()
                .all(|check| check.passes_silence() && uses[&check.to_string()] > 1)
            {
                for check in std::mem::take(&mut case.checks) {
                    self.add_check(case, check, Some(UnscoredReason::Guard));
                }
            }
        }
        self.suite.should_trigger = cases;
    }

    pub fn finish(mut self) -> Suite {
        self.set_guards_aside();
        if let [source, ..] = &self.suite.sources[..]
            && self.dropped.contains(MUST_NOT_CHECKS)
            && self.suite.should_trigger.is_empty()
        {
            let problem = Diagnostic::new(
                source,
                "every case is marked as one on which the skill must not load",
            );
            self.suite
                .notes
                .push(problem.fix("check the marks: a load on any of them counts as a misfire"));
        }
        self.suite.needs.sort();
        self.suite.needs.dedup();
        self.suite
            .needs
            .retain(|name| self.ours.tools.iter().all(|tool| tool.name != *name));
        for (at, ruling) in self.ours.rulings.iter().enumerate() {
            if self.ruled.contains(&at) {
                continue;
            }
            let message = format!(
                "no imported assertion holds `{}`",
                text::clip(&ruling.words, 60)
            );
            let note = Diagnostic {
                message,
                ..ruling.place.clone()
            };
            self.suite
                .notes
                .push(note.fix("copy some of its words from `run --dry-run --json`"));
        }
        if let Some(place) = self.first_dropped {
            let fields = self.dropped.into_iter().collect::<Vec<_>>().join(", ");
            self.suite.notes.push(Diagnostic {
                message: format!("not carried over: {fields}"),
                ..place
            });
        }
        self.suite
    }
}

/// A skill's name without its plugin's.
pub fn bare(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}
