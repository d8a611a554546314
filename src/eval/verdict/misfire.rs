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

impl MisfireCount {
    /// Gives how many of these tries misfired.
    fn add(&mut self, cell: CaseSide, tries: Range<usize>, reader: &mut EvidenceReader) -> usize {
        let before = self.misfires;
        for try_number in tries {
            match reader.read(cell, try_number) {
                Some(Some(seen)) => {
                    self.finished += 1;
                    self.misfires += usize::from(seen.loaded);
                    self.cut += usize::from(seen.cut && !seen.loaded);
                }
                Some(None) => self.failed += 1,
                None => {}
            }
        }
        self.misfires - before
    }
}

#[derive(Clone, Copy, Default)]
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
        let misfires = self.profile.misfires;
        if self.has_old_version {
            misfires >= self.baseline.misfires.max(self.allowed) + FIRM && !self.are_too_many()
        } else {
            misfires > self.allowed && misfires < self.allowed + FIRM
        }
    }

    /// Whether there would be too many if errored and cut trials had gone against the skill.
    pub fn may_be_hidden(&self) -> bool {
        let unknown = self.profile.failed + self.profile.cut;
        let mut at_worst = *self;
        at_worst.profile.finished += self.profile.failed;
        at_worst.profile.misfires += unknown;
        at_worst.baseline.finished += self.baseline.failed;
        unknown + self.baseline.failed > 0 && at_worst.are_too_many()
    }

    fn take_tries(
        &mut self,
        plan: &SamplingPlan,
        reader: &mut EvidenceReader,
    ) -> Result<(), Waiting> {
        let mut suspects = Vec::new();
        reader.batch(|reader| {
            for share in shares(plan) {
                if self.try_case(share.case, 0..share.tries, reader) {
                    suspects.push(share);
                }
            }
        })?;
        if self.profile.misfires.max(self.baseline.misfires) <= self.allowed {
            return Ok(());
        }
        for Share { case, tries } in suspects.into_iter().take(EXTRA_CASES) {
            reader.batch(|reader| {
                self.try_case(case, tries..tries + EXTRA_TRIES, reader);
            })?;
            let surely_misfires = self.are_too_many() && !self.are_few();
            if surely_misfires || self.have_stopped() {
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
        let old = if self.has_old_version {
            self.baseline
                .add(CaseSide::must_not(Side::Baseline, case), tries, reader)
        } else {
            0
        };
        new != old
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

/// A must-not case, and its part of the skill's tries.
struct Share {
    case: usize,
    tries: usize,
}

/// One for each case that is tried.
fn shares(plan: &SamplingPlan) -> impl Iterator<Item = Share> {
    let total = match plan.rule.misfire_tries {
        _ if !plan.offered => 0,
        None => plan.must_not.clamp(USUAL_TRIES, MOST_TRIES),
        Some(0) => 0,
        Some(each) => {
            let most = MOST_TRIES.max(each).max(plan.must_not);
            most.min(plan.must_not * each)
        }
    };
    let cases = plan.must_not.min(total);
    (0..cases).map(move |case| Share {
        case,
        tries: (total - case).div_ceil(cases),
    })
}
