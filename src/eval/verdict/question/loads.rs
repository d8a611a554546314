//! How often does a skill load? Each request is tried `rounds` times with the skill on offer, and no work is checked.

use super::super::evidence::EvidenceReader;
use super::super::{Assessment, CaseSide, Evidence, Ruling, SamplingPlan, Scores};
use super::Question;
use crate::base::record::{Reason, Side};

pub struct Loads;

impl Question for Loads {
    fn assess(&self, plan: &SamplingPlan, evidence: &Evidence) -> Assessment {
        let mut reader = EvidenceReader::new(evidence);
        let mut settled = Vec::new();
        for &case in &plan.unchecked {
            let cell = CaseSide::should(Side::Profile, case);
            for try_number in 0..plan.rule.rounds.unwrap_or(1) {
                settled.extend(reader.read(cell, try_number));
            }
        }
        let finished = || settled.iter().flatten();
        let scores = Scores {
            triggers: finished().filter(|seen| seen.loaded).count(),
            trigger_trials: finished().count(),
            ..Scores::default()
        };
        let has_failed = scores.trigger_trials < settled.len();
        let reason = if has_failed {
            Reason::Errors
        } else {
            Reason::NoChecks
        };
        Assessment {
            wanted: if has_failed {
                Vec::new()
            } else {
                reader.missing
            },
            cases_wanted: 0,
            scores,
            ruling: Ruling::unmeasured(reason, None),
        }
    }

    fn checks_work(&self) -> bool {
        false
    }

    /// Leaving out a request would favour one description over another.
    fn needs_every_trial(&self) -> bool {
        true
    }
}
