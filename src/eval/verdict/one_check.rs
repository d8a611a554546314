//! A narrow skill barely moves the mean, yet one check always fails without it and passes with it.

use super::case::TriedCase;
use super::evidence::{EvidenceReader, SettledTry, Waiting};
use super::pairs::PairedTrials;

/// Tries on each side that show a check to be fixed, or broken.
const TRIES: usize = 6;

/// Whether the skill reliably fixes some check, and breaks none as reliably.
pub fn is_fixed<'a>(
    trials: &mut PairedTrials<'a>,
    reader: &mut EvidenceReader<'a>,
) -> Result<bool, Waiting> {
    Ok(some_check_turns(trials, true, reader)? && !some_check_turns(trials, false, reader)?)
}

/// Whether some check reliably gives `passes` with the skill, and the opposite without it.
fn some_check_turns<'a>(
    trials: &mut PairedTrials<'a>,
    passes: bool,
    reader: &mut EvidenceReader<'a>,
) -> Result<bool, Waiting> {
    let turns = |case: &TriedCase| {
        case.counted_checks()
            .any(|check| reliably_turns(case, check, passes))
    };
    for place in 0..trials.cases.len() {
        while trials.rounds_are_open()
            && trials.cases[place].steps < TRIES
            && turns(&trials.cases[place])
        {
            reader.batch(|reader| trials.step(place, reader))?;
        }
        let scores = trials.scores[place];
        let scored_steps = scores.without.count.min(scores.with.count);
        if scored_steps >= TRIES && turns(&trials.cases[place]) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Each try beyond those needed on both sides excuses one that went otherwise.
fn reliably_turns(case: &TriedCase, check: usize, passes: bool) -> bool {
    let count = |tries: &[SettledTry], passed: bool| {
        let finished = tries.iter().flatten();
        finished
            .filter(|seen| seen.passes.get(check) == Some(&passed))
            .count()
    };
    let tries = count(&case.without, !passes).min(count(&case.with, passes));
    let exceptions = count(&case.without, passes) + count(&case.with, !passes);
    tries > 0 && (exceptions == 0 || tries >= TRIES + exceptions)
}
