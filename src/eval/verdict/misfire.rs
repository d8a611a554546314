//! Does the skill load on requests that it must leave alone, and more than its old version did?

use std::ops::Range;

use super::SamplingPlan;
use super::evidence::{CaseSide, EvidenceReader, Waiting};
use crate::base::record::Side;

/// A skill's tries in all, unless it has more cases. Loading depends on the request more than on chance.
const USUAL_TRIES: usize = 5;
const MOST_TRIES: usize = 15;
/// Further tries of a case that misfired, and the most cases that get them.
const EXTRA_TRIES: usize = 10;
const EXTRA_CASES: usize = 3;
/// Misfires beyond those allowed that make a verdict firm.
const FIRM: usize = 3;
/// How seldom two versions that misfire alike may differ so much by chance.
const BEYOND_CHANCE: f64 = 0.025;

/// One side's must-not trials.
#[derive(Clone, Copy, Default)]
pub struct MisfireCount {
    pub finished: usize,
    pub misfires: usize,
    pub failed: usize,
    /// Cut before the skill could load.
    cut: usize,
}

#[derive(Default)]
pub struct Misfires {
    pub profile: MisfireCount,
    /// Of the skill's old version.
    baseline: MisfireCount,
    pub is_waiting: bool,
    allowed: usize,
    has_old_version: bool,
}

impl Misfires {
    pub fn untried(plan: &SamplingPlan) -> Self {
        Self {
            allowed: plan.rule.max_misfires,
            has_old_version: plan.offered_before,
            ..Self::default()
        }
    }

    pub fn run(&mut self, plan: &SamplingPlan, reader: &mut EvidenceReader) {
        self.is_waiting = self.take_tries(plan, reader).is_err();
    }

    /// Whether it misfires more than is allowed and, beyond chance, more than its old version.
    pub fn are_too_many(&self) -> bool {
        self.profile.misfires > self.allowed
            && (!self.has_old_version || exceeds(self.profile, self.baseline))
    }

    pub fn have_stopped(&self) -> bool {
        self.profile.misfires <= self.allowed
            && self.baseline.misfires > self.allowed
            && exceeds(self.baseline, self.profile)
    }

    /// Whether they point against the skill, and are too few to be sure of.
    pub fn are_few(&self) -> bool {
        let MisfireCount { misfires, .. } = self.profile;
        if self.has_old_version {
            misfires >= self.baseline.misfires.max(self.allowed) + FIRM && !self.are_too_many()
        } else {
            misfires > self.allowed && misfires < self.allowed + FIRM
        }
    }

    /// Whether there would be too many if errored and cut trials had gone against the skill.
    pub fn may_be_hidden(&self) -> bool {
        let (
            MisfireCount {
                finished,
                misfires,
                failed,
                cut,
            },
            old,
        ) = (self.profile, self.baseline);
        let profile = MisfireCount {
            finished: finished + failed,
            misfires: misfires + failed + cut,
            ..self.profile
        };
        let baseline = MisfireCount {
            finished: old.finished + old.failed,
            ..old
        };
        failed + cut + old.failed > 0
            && Self {
                profile,
                baseline,
                ..*self
            }
            .are_too_many()
    }

    fn take_tries(
        &mut self,
        plan: &SamplingPlan,
        reader: &mut EvidenceReader,
    ) -> Result<(), Waiting> {
        let mut suspects = Vec::new();
        reader.batch(|reader| {
            for (case, tries) in shares(plan) {
                if self.try_case(case, 0..tries, reader) {
                    suspects.push((case, tries));
                }
            }
        })?;
        if self.profile.misfires.max(self.baseline.misfires) <= self.allowed {
            return Ok(());
        }
        for (case, tries) in suspects.into_iter().take(EXTRA_CASES) {
            reader.batch(|reader| _ = self.try_case(case, tries..tries + EXTRA_TRIES, reader))?;
            if self.are_too_many() && !self.are_few() || self.have_stopped() {
                break;
            }
        }
        Ok(())
    }

    /// Says whether the two sides misfired a different number of times.
    fn try_case(&mut self, case: usize, tries: Range<usize>, reader: &mut EvidenceReader) -> bool {
        let new = self.profile.add(
            CaseSide::must_not(Side::Profile, case),
            tries.clone(),
            reader,
        );
        let old_tries = if self.has_old_version { tries } else { 0..0 };
        new != self
            .baseline
            .add(CaseSide::must_not(Side::Baseline, case), old_tries, reader)
    }
}

impl MisfireCount {
    /// Gives how many of these tries misfired.
    fn add(&mut self, cell: CaseSide, tries: Range<usize>, reader: &mut EvidenceReader) -> usize {
        let before = self.misfires;
        for settled in tries.filter_map(|try_number| reader.read(cell, try_number)) {
            self.failed += usize::from(settled.is_none());
            let Some(seen) = settled else { continue };
            self.finished += 1;
            self.misfires += usize::from(seen.loaded);
            self.cut += usize::from(seen.cut && !seen.loaded);
        }
        self.misfires - before
    }
}

/// Fisher's exact test, one-sided.
fn exceeds(more: MisfireCount, less: MisfireCount) -> bool {
    let log_factorial = |n: usize| libm::lgamma(n as f64 + 1.0);
    let log_ways =
        |of: usize, take: usize| log_factorial(of) - log_factorial(take) - log_factorial(of - take);
    let misfires = more.misfires + less.misfires;
    let all = log_ways(more.finished + less.finished, misfires);
    let chance_of =
        |own| (log_ways(more.finished, own) + log_ways(less.finished, misfires - own) - all).exp();
    (more.misfires..=misfires.min(more.finished))
        .map(chance_of)
        .sum::<f64>()
        <= BEYOND_CHANCE
}

/// Each case that is tried, with its share of the skill's tries.
fn shares(plan: &SamplingPlan) -> impl Iterator<Item = (usize, usize)> {
    let total = match plan.rule.misfire_tries {
        _ if !plan.offered => 0,
        None => plan.must_not.clamp(USUAL_TRIES, MOST_TRIES),
        Some(0) => 0,
        Some(each) => (plan.must_not * each)
            .min(MOST_TRIES.max(each))
            .max(plan.must_not),
    };
    let cases = plan.must_not.min(total);
    (0..cases).map(move |case| (case, (total - case).div_ceil(cases)))
}
