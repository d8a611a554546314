//! A run's verdicts, as `summary.json` and `run --json` give them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Action, Comparison, Hold, Spent, TrialUse, action};

/// The confidence from which a verdict is shown without `?` and acted on, unless a person names another.
pub const SURE: f64 = 0.9;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunSummary {
    /// The run's folder.
    pub run: String,
    pub model: String,
    /// All the models of a run on several. Each has its own folder, with the same `started`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub models: Vec<String>,
    pub agent: String,
    #[serde(default)]
    pub effort: Option<String>,
    /// A digest of the model's address, which may itself be private. Older runs have none.
    #[serde(default)]
    pub endpoint: Option<String>,
    pub judge: String,
    /// Whether any case asked the judge.
    #[serde(default)]
    pub judged: bool,
    pub baseline: String,
    pub profile: String,
    #[serde(default, rename = "versions")]
    pub comparison: Comparison,
    pub started: jiff::Timestamp,
    #[serde(deserialize_with = "action::stored_rows")]
    pub skills: Vec<SkillVerdict>,
    /// The agents' skill lists without the remove candidates, for each agent that lists one of them.
    #[serde(default)]
    pub lists: Vec<super::ListChange>,
    /// In a routing run, the skills that compete, worst first.
    #[serde(default)]
    pub pairs: Vec<super::CompetingPair>,
    pub spent: Spent,
    /// A subscription paid, so the dollars in `spent` are only what a key would have.
    #[serde(default)]
    pub subscription: bool,
    /// Why the run was cut short, if it was.
    pub stopped: Option<String>,
    pub warnings: Vec<String>,
}

/// A verdict as it is stored and shown: the facts, the measurements and the decision in one flat row.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SkillVerdict {
    pub skill: String,
    pub verdict: Verdict,
    pub reason: Reason,
    /// More tries of these cases would not change it.
    pub firm: bool,
    /// The chance that the finding on lift holds on other requests of this kind, where lift decided.
    pub confidence: Option<f64>,
    /// What `--min-confidence` asked for, in place of `SURE`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_confidence: Option<f64>,
    pub action: Action,
    /// `None` for a skill that a profile leaves out.
    pub held: Option<Hold>,
    /// It was stored without an action.
    #[serde(skip)]
    pub is_undecided: bool,
    pub baseline_score: Option<f64>,
    pub profile_score: Option<f64>,
    pub lift: Option<f64>,
    pub lift_low: Option<f64>,
    pub lift_high: Option<f64>,
    pub trigger_rate: Option<f64>,
    pub misfires: usize,
    pub misfire_trials: usize,
    pub chars_per_turn: usize,
    pub rounds: usize,
    pub trials: usize,
    pub errors: usize,
    /// `trigger_rate` as counts.
    pub triggers: usize,
    pub trigger_trials: usize,
    pub preloaded_score: Option<f64>,
    /// Trials that ran out of turns or tokens.
    pub cut: usize,
    /// Why the verdict is not firm.
    pub doubts: Vec<Doubt>,
    /// What was invalid, what the trials lacked, or the last error.
    pub detail: Option<String>,
    /// Other skills that loaded on this one's requests when it did not, and how often.
    pub taken_by: BTreeMap<String, usize>,
    /// It was tested from the archive, so it weighs nothing today.
    pub archived: bool,
    /// Changes whenever the skill's cases do.
    pub cases_hash: Option<String>,
    /// For cases that clone a repository: as `cases_hash`, but the same after a new commit there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_cases_hash: Option<String>,
    /// Changes whenever the skill's files do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill_hash: Option<String>,
    /// The distinct should-trigger cases that were tried.
    pub cases_tried: usize,
    /// How many of those a model wrote.
    pub drafted_cases: usize,
    /// It rests on cases that this run drafted, which no person has approved.
    pub unread_drafts: bool,
    pub baseline_use: Option<TrialUse>,
    pub profile_use: Option<TrialUse>,
    pub review: Option<Review>,
    /// Once it is loaded it improves the score or cuts the cost, whatever else is wrong with it.
    pub helps: bool,
    /// Between versions: the trials rule out a loss, on the whole and on each case.
    pub no_loss: bool,
    /// Between versions: the change under test deletes it.
    pub deleted: bool,
    /// The agent's list was full, so the model saw its name without its description.
    pub name_only: bool,
    pub pinned: bool,
    /// A skill or plugin that stays needs it.
    pub required: bool,
    /// The plugin that it came with.
    pub plugin: Option<String>,
}

/// Why the judge thinks that a skill's trials failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub cause: ReviewCause,
    pub why: String,
}

/// Declares an enum that is stored and shown by the same names.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum $name {
            $($(#[$attribute])* #[serde(rename = $text)] $variant,)*
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(match self { $(Self::$variant => $text,)* })
            }
        }
    };
}
pub(super) use named;

named! {
    /// The last three are for a skill set against another version of itself.
    Verdict {
        Keep = "keep",
        Remove = "remove",
        #[default]
        Unmeasured = "unmeasured",
        Better = "better",
        Same = "same",
        Worse = "worse",
    }
}

named! {
    Reason {
        Invalid = "invalid",
        #[default]
        NoCases = "no-cases",
        Misfires = "misfires",
        Errors = "errors",
        Budget = "budget",
        NoChecks = "no-checks",
        Improves = "improves",
        CannotRun = "cannot-run",
        /// Turn or token limits cut too many trials of the side that lost.
        Limits = "limits",
        Harmful = "harmful",
        UnderTriggers = "under-triggers",
        /// Version 0.1.0 masked this name where it was also the API key.
        #[serde(alias = "[secret]")]
        NotNeeded = "not-needed",
        NeverPasses = "never-passes",
        NoGain = "no-gain",
        StopsMisfiring = "stops-misfiring",
        Unchanged = "unchanged",
        /// It loses nothing, and clearly cuts a trial's cost by a third.
        Cheaper = "cheaper",
        /// No trial saw the part of the skill that was edited.
        NotSeen = "not-seen",
        /// The run asked only which skill loads.
        Routed = "routed",
    }
}

named! {
    Doubt {
        /// The rounds ran out before the evidence was clear.
        #[default]
        Cap = "cap",
        /// The budget, `--max-trials` or Ctrl-C ended the trials first.
        CutShort = "cut-short",
        OneCheck = "one-check",
        NoMustNot = "no-must-not",
        FewCases = "few-cases",
        FewMisfires = "few-misfires",
        /// It would flip if errored or cut trials were scored 0 or 1.
        Errors = "errors",
        /// The review found good work that the checks failed, or a check could not be made.
        Checks = "checks",
        /// The review was unreadable, failed, or could not be afforded.
        Unreviewed = "unreviewed",
        /// Its trials cost a third less, so more cases may show it to be `cheaper`.
        Cost = "cost",
    }
}

named! {
    ReviewCause {
        /// With the skill, the agent stopped for an answer.
        Waiting = "waiting",
        /// With the skill, the agent stopped for a tool, access or a file.
        Lacking = "lacking",
        /// The work was good, and the checks failed it.
        Checks = "checks",
        /// The work was no better.
        #[default]
        Skill = "skill",
    }
}

impl Reason {
    /// Whether it is worse to have the skill load than not, as opposed to merely needless.
    pub fn is_harm(self) -> bool {
        matches!(self, Self::Harmful | Self::Misfires)
    }
}

impl RunSummary {
    /// The model, or all those of a run on several.
    pub fn all_models(&self) -> String {
        if self.models.is_empty() {
            self.model.clone()
        } else {
            self.models.join(" and ")
        }
    }

    /// Whether both are parts of one run on several models.
    pub fn was_run_with(&self, other: &Self) -> bool {
        !self.models.is_empty() && self.started == other.started
    }

    /// Whether each verdict speaks of one skill alone.
    pub fn is_against_no_skills(&self) -> bool {
        self.baseline == "no-skills"
    }

    /// What two runs must share for the verdicts of one to replace the other's.
    pub fn setup(&self) -> [&str; 4] {
        [&self.model, &self.agent, &self.profile, &self.baseline]
    }

    /// An endpoint that was not recorded may have been any.
    pub fn has_effort_and_endpoint_of(&self, other: &Self) -> bool {
        let is_known = self.endpoint.is_some() && other.endpoint.is_some();
        self.effort == other.effort && (!is_known || self.endpoint == other.endpoint)
    }

    /// Whether trials that ended in errors could have changed some verdict.
    pub fn errors_left_a_question(&self) -> bool {
        self.skills.iter().any(SkillVerdict::errors_left_a_question)
    }

    /// Whether it says keep or remove of some skill. One that a refused key stopped does not.
    pub fn has_verdicts(&self) -> bool {
        self.skills
            .iter()
            .any(|row| matches!(row.verdict, Verdict::Keep | Verdict::Remove))
    }

    /// The characters of its skills' descriptions.
    pub fn weight(&self) -> usize {
        self.skills.iter().map(SkillVerdict::weight).sum()
    }

    /// The installed skills that a saved profile would leave out.
    pub fn removable(&self) -> impl Iterator<Item = &SkillVerdict> {
        self.skills.iter().filter(|row| row.is_told_to_go())
    }

    /// The characters of their descriptions, if any. `lists` says what an agent here would really save.
    pub fn saving(&self) -> Option<usize> {
        Some(self.removable().map(SkillVerdict::weight).sum()).filter(|chars| *chars > 0)
    }
}

impl SkillVerdict {
    /// The verdict, with `?` if it is unsure.
    pub fn marked(&self) -> String {
        format!(
            "{}{}",
            self.verdict,
            if self.is_unsure() { "?" } else { "" }
        )
    }

    /// Whether more tries or other requests may well give another verdict.
    pub fn is_unsure(&self) -> bool {
        self.verdict != Verdict::Unmeasured && (!self.firm || self.lacks_confidence())
    }

    /// The confidence under which it is marked `?`, and held.
    pub fn least_confidence(&self) -> f64 {
        self.min_confidence.unwrap_or(SURE)
    }

    pub fn lacks_confidence(&self) -> bool {
        self.is_less_sure_than(self.least_confidence())
    }

    pub fn is_told_to_go(&self) -> bool {
        matches!(self.action, Action::Archive | Action::Disable)
    }

    /// Whether it is in the library once a profile has been acted on.
    pub fn stays(&self) -> bool {
        self.held
            .is_some_and(|hold| !self.archived || hold.speaks_for_the_skill())
    }

    /// The hash to hold against the skill's cases as they are now.
    pub fn hash_of_written_cases(&self) -> Option<&String> {
        self.written_cases_hash
            .as_ref()
            .or(self.cases_hash.as_ref())
    }

    /// False where lift did not decide.
    pub fn is_less_sure_than(&self, least: f64) -> bool {
        self.confidence.is_some_and(|confidence| confidence < least)
    }

    /// What it gains once it is loaded, where it seldom is.
    pub fn preloaded_lift(&self) -> Option<f64> {
        if self.reason != Reason::UnderTriggers {
            return None;
        }
        Some(self.preloaded_score? - self.baseline_score?)
    }

    pub fn errors_left_a_question(&self) -> bool {
        self.reason == Reason::Errors || self.errors > 0 && self.doubts.contains(&Doubt::Errors)
    }

    /// The characters that it adds to every turn today.
    pub fn weight(&self) -> usize {
        if self.archived {
            0
        } else {
            self.chars_per_turn
        }
    }
}
