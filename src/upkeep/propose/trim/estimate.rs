//! What a trim is likely to cost, before it is known which passages will be tried.

use anyhow::Result;

use super::Trimming;
use super::cases::{judged, only_should_trigger};
use super::subject::TextPair;
use crate::base::record::{Comparison, Side};
use crate::eval::estimate::{Amount, AmountRange, Estimator};
use crate::eval::verdict::{CaseSide, DRAFTS_AT_ONCE, MOST_TRIM_TRIALS, VerdictRule};
use crate::library::cases::Case;

const LIKELY_TRIALS: f64 = 30.0;
/// Those of the confirmation, where nothing is lost and where the checks are erratic.
const LIKELY_CONFIRMING_TRIALS: f64 = 16.0;
const MANY_CONFIRMING_TRIALS: f64 = 60.0;
const LIKELY_DRAFTS: f64 = 2.0;
const MOST_DRAFTS: f64 = 3.0;
const BLOCKS_A_CRITERION: usize = 3;
const MOST_GUESSED_CRITERIA: usize = 60;
const CRITERIA_OF_A_CASE: usize = 2;
/// How much longer than the guess the trials are in a dear run.
const LONG_TRIALS: f64 = 1.5;

impl Trimming {
    /// The low figure is that of an outline which finds nothing to try.
    pub fn estimate(&self, estimator: &Estimator) -> Result<AmountRange> {
        let outline = estimator.prompt(&self.outline_question());
        let more = only_should_trigger(DRAFTS_AT_ONCE);
        let draft = estimator.prompt(&self.cases.drafter.prompt(more, &[]));

        let in_file = self.text.blocks.len().div_ceil(BLOCKS_A_CRITERION);
        let cut_earlier: usize = self
            .earlier
            .passages
            .iter()
            .map(|it| it.criteria.len())
            .sum();
        let criteria = in_file.min(MOST_GUESSED_CRITERIA) + cut_earlier;
        let trial = self.one_trial(estimator, criteria)?;
        let confirming = self.one_trial(estimator, CRITERIA_OF_A_CASE)?;
        let likely = trial * LIKELY_TRIALS + confirming * LIKELY_CONFIRMING_TRIALS;
        let most = trial * MOST_TRIM_TRIALS as f64 + confirming * MANY_CONFIRMING_TRIALS;
        Ok(AmountRange {
            low: outline.low,
            expected: outline.expected + draft.expected * LIKELY_DRAFTS + likely,
            high: outline.high + draft.high * MOST_DRAFTS + most * LONG_TRIALS,
        })
    }

    fn one_trial(&self, estimator: &Estimator, criteria: usize) -> Result<Amount> {
        let source = &self.subject.skill().source;
        let texts = TextPair {
            longer: source.clone(),
            shorter: source.clone(),
        };
        let yet_to_be_drafted = Case {
            drafted: true,
            ..Case::default()
        };
        let first = self.cases.drafter.suite.should_trigger.first();
        let case = Case {
            checks: vec![judged(""); criteria],
            ..first.cloned().unwrap_or(yet_to_be_drafted)
        };
        let suite = self.cases.suite_of(vec![case]);
        let rule = VerdictRule::default();
        let plan = self.subject.plan(Comparison::Trim, rule, &texts, suite)?;
        let guess = estimator.trial(&plan, CaseSide::should(Side::Profile, 0));
        Ok(estimator.corrected(&plan, guess))
    }
}
