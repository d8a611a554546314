//! Did an edit break one case? The mean over all the cases hides that, so each is tested alone.
//!
//! The test is a bet, on each check, that it passes in the old version and fails in the new. The bet
//! starts at 1, and each step multiplies it. If the versions are alike, whatever their pass rate, no
//! step is expected to raise it. By Ville's inequality it then reaches `n` at most one time in `n`,
//! however often it is looked at, and whichever cases are tried again. The same holds of a mean of
//! such bets. Taking the mean allows for how many cases and checks there are, and counts checks that
//! go together as one.

use super::case::{TriedCase, sound};
use super::evidence::{EvidenceReader, Observation, Waiting};
use super::pairs::PairedTrials;

/// The chance, at the most, that an edit which changes nothing is said to break a case.
const FALSE_ALARMS: f64 = 0.01;
/// How often a broken check is taken to pass before the edit, and to fail after it.
const RELIABILITY: f64 = 0.9;
/// A check whose bet falls below this is given up. That takes two steps which fail on both sides.
const LOST_BET: f64 = 0.2;
/// The most steps of one case.
const MOST_CASE_STEPS: usize = 12;

/// A check that passed before the edit and fails after it, beyond chance.
#[derive(Clone, Copy, PartialEq)]
pub struct BrokenCheck {
    case: usize,
    record: CheckRecord,
}

impl BrokenCheck {
    pub fn find(trials: &PairedTrials) -> Option<Self> {
        let bets = trials.cases.iter().map(bet_on).sum::<f64>();
        if bets / (trials.cases.len().max(1) as f64) < 1.0 / FALSE_ALARMS {
            return None;
        }
        let checks = trials.cases.iter().flat_map(|case| {
            records(case).map(|record| Self {
                case: case.index,
                record,
            })
        });
        checks.max_by(|a, b| a.record.bet().total_cmp(&b.record.bet()))
    }
}

impl std::fmt::Display for BrokenCheck {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let CheckRecord {
            steps,
            passed_before,
            passed_after,
        } = self.record;
        write!(
            f,
            "A check of should-trigger case {} passed {passed_before} of {steps} tries before the change, and {passed_after} after it.",
            self.case + 1
        )
    }
}

/// How one check went, over the steps that no error or limit touched.
#[derive(Clone, Copy, Default, PartialEq)]
struct CheckRecord {
    steps: usize,
    passed_before: usize,
    passed_after: usize,
}

impl CheckRecord {
    fn of(case: &TriedCase, check: usize) -> Self {
        let passed = |seen: &Observation| usize::from(seen.passes.get(check) == Some(&true));
        let mut record = Self::default();
        for (before, after) in sound(&case.without).zip(sound(&case.with)) {
            record.steps += 1;
            record.passed_before += passed(before);
            record.passed_after += passed(after);
        }
        record
    }

    /// The likelihood of these tries if the check is broken, over that if each were a toss of a coin.
    fn bet(&self) -> f64 {
        let won = self.passed_before + self.steps - self.passed_after;
        let lost = 2 * self.steps - won;
        (2.0 * RELIABILITY).powi(won as i32) * (2.0 * (1.0 - RELIABILITY)).powi(lost as i32)
    }

    /// Whether it fails at least half the time after the edit, and may have passed before.
    fn is_suspect(&self) -> bool {
        self.steps > 0 && 2 * self.passed_after <= self.steps && self.bet() >= LOST_BET
    }
}

/// Gives one more step to each case that may be broken, and says whether there was any.
pub fn retry_suspects<'a>(
    trials: &mut PairedTrials<'a>,
    reader: &mut EvidenceReader<'a>,
) -> Result<bool, Waiting> {
    let is_worth_a_step = |&place: &usize| {
        let case = &trials.cases[place];
        case.steps < MOST_CASE_STEPS
            && !trials.is_lost(place)
            && records(case).any(|record| record.is_suspect())
    };
    let suspects: Vec<usize> = (0..trials.cases.len()).filter(is_worth_a_step).collect();
    reader.batch(|reader| {
        for &place in &suspects {
            trials.step(place, reader);
        }
    })?;
    Ok(!suspects.is_empty())
}

/// Whether every case was tried, and none may be broken.
pub fn is_ruled_out(trials: &PairedTrials) -> bool {
    let is_cleared = |case: &TriedCase| {
        let was_scored = records(case).any(|record| record.steps > 0);
        was_scored && !records(case).any(|record| record.is_suspect())
    };
    trials.tried_every_case() && trials.cases.iter().all(is_cleared)
}

fn records(case: &TriedCase) -> impl Iterator<Item = CheckRecord> {
    case.counted_checks()
        .map(|check| CheckRecord::of(case, check))
}

/// The mean of the bets on its checks.
fn bet_on(case: &TriedCase) -> f64 {
    let bets = records(case).map(|record| record.bet());
    bets.sum::<f64>() / case.counted_checks().count().max(1) as f64
}
