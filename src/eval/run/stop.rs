//! What can cut a session's trials short.

use std::fmt;

use crate::base::record::TrialError;
use crate::model::dollars;

pub enum EarlyStop {
    Interrupted,
    MaxTrials(usize),
    /// The bill passed the estimate, and the person did not want to go on.
    Declined,
    /// The dollars that are left would not cover the skill's next trial.
    Unaffordable {
        skill: String,
        left: f64,
        likely: f64,
    },
    RanOutMidTrial {
        skill: String,
    },
    /// An error after which no other trial could succeed.
    Failed(TrialError),
}

impl EarlyStop {
    /// Whether it is for the person to fix, as a refused key is.
    pub fn is_fault(&self) -> bool {
        matches!(self, Self::Failed(TrialError::Stop(_)))
    }

    /// Whether a limit was met that leaves room for the reviews of the finished skills.
    pub fn allows_reviews(&self) -> bool {
        matches!(
            self,
            Self::MaxTrials(_) | Self::Unaffordable { .. } | Self::RanOutMidTrial { .. }
        )
    }

    /// For work that has no result unless it is finished.
    pub fn into_error(self) -> TrialError {
        match self {
            Self::Failed(error) => error,
            Self::Unaffordable { .. } | Self::RanOutMidTrial { .. } => TrialError::Budget,
            Self::Interrupted | Self::MaxTrials(_) | Self::Declined => {
                TrialError::Error(self.to_string())
            }
        }
    }
}

impl fmt::Display for EarlyStop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interrupted => write!(f, "it was interrupted"),
            Self::MaxTrials(most) => write!(f, "--max-trials {most} was reached"),
            Self::Declined => write!(f, "the bill passed the estimate"),
            Self::Unaffordable {
                skill,
                left,
                likely,
            } => write!(
                f,
                "the budget ran out: the {} that is left would not cover a trial of `{skill}`, at about {}, \
                 and its last call's worst case",
                dollars(*left),
                dollars(*likely)
            ),
            Self::RanOutMidTrial { skill } => write!(
                f,
                "the budget ran out in the middle of a trial of `{skill}`"
            ),
            Self::Failed(error) => write!(f, "{error}"),
        }
    }
}
