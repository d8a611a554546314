//! How a run reaches whoever waits for it, since `eval` never prints.

use anyhow::Result;

use super::outlook::RunStanding;

/// What the limits will cover, now that the first skills are finished.
pub struct RevisedPlan {
    pub standing: RunStanding,
    /// How many skills should be finished in the end.
    pub covered: usize,
    pub all: usize,
}

/// Hears of trials under way.
pub trait TrialListener {
    /// Whether the person who agreed wants to go on, now that the bill has passed the high figure.
    async fn consent_again(&mut self, standing: RunStanding) -> bool;
    fn progress(&mut self, standing: RunStanding);
    fn revised(&mut self, plan: RevisedPlan);
}

pub trait RunListener: TrialListener {
    /// Succeeds once a person has agreed to the estimate.
    fn consent(&mut self) -> Result<()>;
    fn warn(&mut self, warning: String);
}

/// Shows nothing, and agrees to no further spending.
pub struct Nobody;

impl TrialListener for Nobody {
    async fn consent_again(&mut self, _: RunStanding) -> bool {
        false
    }

    fn progress(&mut self, _: RunStanding) {}

    fn revised(&mut self, _: RevisedPlan) {}
}
