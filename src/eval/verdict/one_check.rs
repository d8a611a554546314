//! A narrow skill barely moves the mean, yet one check always fails without it and passes with it.

use super::evidence::{EvidenceReader, SettledTry, Waiting};
use super::pairs::{PairedTrials, TriedCase};
use super::reading::Trend;

/// Tries on each side that show a check to be fixed, or broken.
const TRIES: usize = 6;

/// Whether some check reliably turns as `trend` says, and none as reliably the other way.
pub fn turns<'a>(
    trials: &mut PairedTrials<'a>,
    trend: Trend,
    reader: &mut EvidenceReader<'a>,
) -> Result<bool, Waiting> {
    let passes = trend == Trend::Gains;
    Ok(some_check_turns(trials, passes, reader)? && !some_check_turns(trials, !passes, reader)?)
}

fn some_check_turns<'a>(
    trials: &mut PairedTrials<'a>,
    passes: bool,
    reader: &mut EvidenceReader<'a>,
) -> Result<bool, Waiting> {
    for place in 0..trials.cases.len() {
        let turns_so_far = |trials: &PairedTrials| {
            (0..trials.scores[place].checks)
                .any(|check| reliably_turns(&trials.cases[place], check, passes))
        };
        while trials.cases[place].steps < TRIES && turns_so_far(trials) && trials.rounds_are_open()
        {
            reader.batch(|reader| trials.step(place, reader))?;
        }
        let scores = trials.scores[place];
        if turns_so_far(trials) && scores.without.count.min(scores.with.count) >= TRIES {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Each try beyond those needed on both sides excuses one that went otherwise.
fn reliably_turns(case: &TriedCase, check: usize, passes: bool) -> bool {
    let count = |tries: &[SettledTry], passed: bool| {
        tries
            .iter()
            .flatten()
            .filter(|seen| seen.passes.get(check) == Some(&passed))
            .count()
    };
    let tries = count(&case.without, !passes).min(count(&case.with, passes));
    let exceptions = count(&case.without, passes) + count(&case.with, !passes);
    case.weight(check) > 0.0 && tries > 0 && (exceptions == 0 || tries >= TRIES + exceptions)
}
