//! The plain types that are stored. They use nothing else of the crate, so that the benchmark of verdicts can compile them in.

mod action;
mod comparison;
mod pair;
mod saving;
mod spent;
mod summary;
mod trial;

pub use action::{Action, Hold};
pub use comparison::Comparison;
pub use pair::CompetingPair;
pub use saving::ListChange;
pub use spent::{Spent, Tokens, TrialUse};
pub use summary::{Doubt, Reason, Review, ReviewCause, RunSummary, SURE, SkillVerdict, Verdict};
pub use trial::{
    Answer, CaseKind, CheckResult, FileContent, LimitHit, Side, TranscriptStep, Trial, TrialError,
    TrialOutcome,
};

/// The version of every stored file and of all JSON output.
pub const FORMAT: u32 = 1;
