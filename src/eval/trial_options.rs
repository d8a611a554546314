//! The choices and limits that hold for all trials of a run.

use crate::base::sandbox::SandboxPolicy;
use crate::library::cases::Case;

/// A case that asks for more is expected to need at least these.
pub const DEFAULT_MAX_TURNS: u32 = 40;

#[derive(Clone, Copy)]
pub struct TrialOptions {
    pub jobs: usize,
    pub max_turns: u32,
    /// Whether a flag gave it, which beats a case's own.
    pub max_turns_given: bool,
    /// Reuse nothing from the cache.
    pub fresh: bool,
    pub keep_temp: bool,
    pub policy: SandboxPolicy,
    /// Only loads are measured, so the built-in agent gets no shell.
    pub loads_only: bool,
    /// Have the judge review a skill before it is removed.
    pub review: bool,
}

impl TrialOptions {
    /// The most calls that a trial of `case` may make.
    pub fn turns(&self, case: &Case) -> u32 {
        if self.max_turns_given {
            return self.max_turns;
        }
        case.max_turns.unwrap_or(self.max_turns)
    }
}
