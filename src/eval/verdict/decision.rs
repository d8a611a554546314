//! The third part of a verdict: what the rule concluded, once the review has had its say.

use super::{Measurements, Rival};
use crate::base::record::{Doubt, Reason, Review, ReviewCause, Verdict};

/// A rule's answer. It becomes a `Decision` after the review.
#[derive(Clone, Debug, Default)]
pub struct Ruling {
    pub verdict: Verdict,
    pub reason: Reason,
    pub confidence: Option<f64>,
    pub doubts: Vec<Doubt>,
    pub detail: Option<String>,
    /// Once it is loaded it improves the score or cuts the cost, whatever else is wrong with it.
    pub helps: bool,
    /// Between versions: the trials rule out a loss.
    pub no_loss: bool,
    /// In a routing run: the skills that take its requests.
    pub rivals: Vec<Rival>,
}

impl Ruling {
    pub fn unmeasured(reason: Reason, detail: Option<String>) -> Self {
        Self {
            reason,
            detail,
            ..Self::default()
        }
    }

    /// Whether more tries of these cases would leave it as it is.
    pub fn is_firm(&self) -> bool {
        self.verdict != Verdict::Unmeasured && self.doubts.is_empty()
    }

    /// Whether the judge is to read the failing trials before it stands.
    pub fn needs_review(&self) -> bool {
        let rests_on_failures = matches!(
            self.reason,
            Reason::Harmful | Reason::NoGain | Reason::NeverPasses | Reason::UnderTriggers
        );
        let is_against_the_skill = matches!(
            self.verdict,
            Verdict::Remove | Verdict::Unmeasured | Verdict::Worse
        );
        rests_on_failures && is_against_the_skill
    }

    fn with_doubt(mut self, doubt: Doubt) -> Self {
        if !self.doubts.contains(&doubt) {
            self.doubts.push(doubt);
        }
        self
    }
}

pub enum ReviewOutcome {
    NotAsked,
    /// It was unreadable, failed, or could not be afforded.
    Missing,
    Given(Review),
}

pub struct Decision {
    pub ruling: Ruling,
    pub review: Option<Review>,
}

impl Decision {
    /// A review can spare a skill, and never keeps one.
    pub fn new(mut ruling: Ruling, measurements: &Measurements, review: ReviewOutcome) -> Self {
        if ruling.detail.is_none() && !ruling.is_firm() {
            ruling.detail.clone_from(&measurements.last_error);
        }
        let review = match review {
            ReviewOutcome::NotAsked => return Self::unreviewed(ruling),
            ReviewOutcome::Missing => {
                return Self::unreviewed(ruling.with_doubt(Doubt::Unreviewed));
            }
            ReviewOutcome::Given(review) => review,
        };
        let ruling = match review.cause {
            ReviewCause::Waiting | ReviewCause::Lacking => Ruling {
                helps: ruling.helps,
                ..Ruling::unmeasured(Reason::CannotRun, Some(review.why.clone()))
            },
            ReviewCause::Checks => ruling.with_doubt(Doubt::Checks),
            ReviewCause::Skill => ruling,
        };
        Self {
            ruling,
            review: Some(review),
        }
    }

    pub fn unreviewed(ruling: Ruling) -> Self {
        Self {
            ruling,
            review: None,
        }
    }
}
