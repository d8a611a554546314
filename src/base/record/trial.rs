//! One request put to one agent, and what came of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Spent;

/// A line of `trials.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub skill: String,
    pub kind: CaseKind,
    /// The case's index among the skill's cases of its kind.
    pub case: usize,
    pub request: String,
    pub side: Side,
    /// Counted from 0 for each case and side.
    #[serde(rename = "try")]
    pub try_number: usize,
    /// Taken from the cache, so not paid for by this run.
    pub reused: bool,
    pub outcome: TrialOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CaseKind {
    ShouldTrigger,
    ShouldNotTrigger,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Side {
    Baseline,
    Profile,
    /// The profile, with the skill's body given up front.
    Preloaded,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum TrialOutcome {
    Finished {
        answer: Box<Answer>,
        checks: Vec<CheckResult>,
    },
    /// Says nothing about the skill, so it is never scored.
    Failed { error: String },
}

/// Why a call or a trial gave no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TrialError {
    /// This one went wrong; the next may not.
    #[error("{0}")]
    Error(String),
    /// The same request would be refused again, or end the same way, so it is never repeated.
    #[error("{0}")]
    Refused(String),
    /// The server was busy or down, and nothing was paid. Starting again spends no attempt.
    #[error("{0}")]
    TurnedAway(String),
    #[error("the budget does not cover another call")]
    Budget,
    /// Going on is pointless: a refused key, an empty account, a usage limit.
    #[error("{0}")]
    Stop(String),
    /// The server stayed down for longer than `--patience`. The work stops, and can be resumed.
    #[error("{0}")]
    Unavailable(String),
}

impl TrialError {
    pub fn map_message(self, change: impl FnOnce(String) -> String) -> Self {
        match self {
            Self::Error(why) => Self::Error(change(why)),
            Self::Refused(why) => Self::Refused(change(why)),
            Self::TurnedAway(why) => Self::TurnedAway(change(why)),
            Self::Budget => Self::Budget,
            Self::Stop(why) => Self::Stop(change(why)),
            Self::Unavailable(why) => Self::Unavailable(change(why)),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Answer {
    /// The agent's last message.
    pub text: String,
    pub transcript: Vec<TranscriptStep>,
    /// The ids of the skills that the agent chose to load, in order. Preloaded ones are not here.
    pub loaded: Vec<String>,
    /// What changed in the work dir. The runner fills it in, not the agent.
    pub files: BTreeMap<String, FileContent>,
    pub cut: Option<LimitHit>,
    /// What the agent reached for and the trial did not have, such as "the tool `jq`".
    pub lacked: Vec<String>,
    pub spent: Spent,
    /// The main conversation's calls. Where the agent does not tell, all its calls stand in.
    pub turns: Option<u32>,
    /// How long the agent took.
    pub seconds: Option<f64>,
    /// The skill under test was listed without its description.
    pub name_only: bool,
}

impl Answer {
    /// Notes something that the trial did not have.
    pub fn lack(&mut self, what: String) {
        if !self.lacked.contains(&what) {
            self.lacked.push(what);
        }
    }

    /// What the agent said to the user besides `text`. Words that announce a load are left out, since only the side
    /// with the skill has them.
    pub fn earlier_messages(&self) -> Vec<&str> {
        let mut messages = Vec::new();
        for (at, step) in self.transcript.iter().enumerate() {
            let next = self.transcript.get(at + 1);
            if let TranscriptStep::Assistant { text } = step
                && *text != self.text
                && !matches!(next, Some(TranscriptStep::Load { .. }))
            {
                messages.push(text.as_str());
            }
        }
        messages
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum TranscriptStep {
    User {
        text: String,
    },
    Assistant {
        text: String,
    },
    /// A skill was loaded. It is kept apart from tools so that no check or judge sees it.
    Load {
        skill: String,
    },
    Tool {
        name: String,
        input: serde_json::Value,
        output: String,
        failed: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileContent {
    Text(String),
    /// Binary, or too large to keep: its size in bytes.
    Opaque(u64),
    Deleted,
}

/// The limit that ended an answer early. It is still scored.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LimitHit {
    MaxTurns,
    MaxTokens,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckResult {
    /// The check as a case file would write it, such as `contains: OPS-`.
    pub check: String,
    /// `None` if it is not scored. With a `reason`, this trial could not settle it, and it counts
    /// in no trial of its case. With none, it is an imported assertion that is only ever shown.
    pub passed: Option<bool>,
    /// The judge's reason, what a failed check found, or why the check is not scored.
    pub reason: Option<String>,
    /// Its share of the score against the other checks. Absent, it is 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
}

impl Trial {
    pub fn answer(&self) -> Option<&Answer> {
        if let TrialOutcome::Finished { answer, .. } = &self.outcome {
            Some(answer)
        } else {
            None
        }
    }

    /// Whether the skill under test was loaded.
    pub fn loaded(&self) -> bool {
        self.answer()
            .is_some_and(|answer| answer.loaded.contains(&self.skill))
    }

    /// Whether each scored check passed; none for a failed trial.
    pub fn passes(&self) -> Vec<bool> {
        match &self.outcome {
            TrialOutcome::Finished { checks, .. } => {
                checks.iter().filter_map(|check| check.passed).collect()
            }
            TrialOutcome::Failed { .. } => Vec::new(),
        }
    }
}
