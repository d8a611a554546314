//! The plain types that are stored: answers, trials, verdicts and what they cost.

mod spent;
mod summary;
mod trial;

pub use spent::{Spent, Tokens};
pub use summary::{Doubt, Reason, SkillVerdict, Summary, Verdict};
pub use trial::{Answer, CheckResult, Content, Cut, Failure, Kind, Outcome, Side, Step, Trial};

/// The version of every stored file and of all JSON output.
pub const FORMAT: u32 = 1;
