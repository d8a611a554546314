//! Finds the requests that a person keeps making and no skill covers: offline, or by having a model read them.

mod asked;
mod candidate;
mod cases;
mod groups;
mod matched;
mod name;
mod offline;
mod rank;
mod reader;
mod steps;
mod subcommands;
mod task;

pub use candidate::{Candidate, CandidateKind};
pub use matched::MatchedSkill;
pub use name::{first_free, name_for};
pub use offline::OfflineMiner;
pub use reader::HistoryReader;
pub use steps::{ObservedStep, TakenStep};

/// How many should-trigger cases a new skill starts with.
pub const CASES: usize = 2;
