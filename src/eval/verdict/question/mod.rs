//! What each kind of comparison asks of its trials. The queue, the cache, the estimate and the record serve them all alike.

mod edit;
mod keep;
mod loads;
mod routing;
pub mod trim;

use super::{Assessment, Evidence, SamplingPlan};
use crate::base::record::{Comparison, Verdict};

pub use routing::{ROUTED_MUST_NOTS, ROUTED_REQUESTS, Rival};

pub trait Question {
    /// The best answer that `evidence` gives, and the trials that it lacks. It must be a pure
    /// function, since the estimate plays it on imagined trials.
    fn assess(&self, plan: &SamplingPlan, evidence: &Evidence) -> Assessment;

    /// Whether the agent's work is checked. If not, a trial ends at the first load.
    fn checks_work(&self) -> bool {
        true
    }

    /// Whether one try that keeps failing leaves no answer, so that the rest are not worth starting.
    fn needs_every_trial(&self) -> bool {
        false
    }

    /// Whether the judge is to pass over each criterion that the task gave no chance to break.
    fn counts_chances(&self) -> bool {
        false
    }

    /// Whether its verdicts say which skills a library should keep. Only such runs go into a profile.
    fn decides_removal(&self) -> bool {
        false
    }

    /// The verdict for `--fail-on` to wait for, if it has a bad one.
    fn failing_verdict(&self) -> Option<Verdict> {
        None
    }

    /// What to call the baseline and the profile.
    fn side_names(&self) -> [&'static str; 2] {
        ["Without", "With"]
    }
}

pub fn question(comparison: Comparison) -> &'static dyn Question {
    match comparison {
        Comparison::Keep => &keep::Keep,
        Comparison::Edit => &edit::Edit,
        Comparison::Loads => &loads::Loads,
        Comparison::Routing => &routing::Routing,
        Comparison::Trim => &trim::Trim,
    }
}
