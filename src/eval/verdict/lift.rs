//! What a sample of cases says of the true lift.
//!
//! Cases differ in lift, and tries of one case differ in score. A few trials cannot measure either
//! spread, so lift is worked out under three sizes of each. The nine answers are normal, and are
//! weighed by how well they explain the sample. The constants were fitted to published outcomes,
//! and `benches/verdicts.rs` measures any change to them.

use std::f64::consts::SQRT_2;

use super::EPSILON;
use super::sample::Sample;

/// Standard deviations of lift between cases, and of score between tries, each with its prior odds.
/// They are for one check that passes half the time.
const CASE_SPREADS: [(f64, f64); 3] = [(0.13, 1.0), (0.25, 2.0), (0.47, 1.1)];
const TRY_SPREADS: [(f64, f64); 3] = [(0.125, 1.0), (0.31, 2.0), (0.5, 2.0)];
/// The powers by which both spreads narrow as scores near 0 or 1, and as checks are added.
const NARROWING_BY_ROOM: f64 = 0.35;
const NARROWING_BY_CHECKS: f64 = 0.25;
/// A usual score. It counts as one more case, so that two perfect cases do not rule out a hard one.
const USUAL_SCORE: f64 = 0.7;
/// The standard deviation of lift between skills.
const PRIOR_SPREAD: f64 = 0.34;
/// Standard deviations on each side of a 90% interval.
const Z_90: f64 = 1.645;

/// The requests that a lift speaks of.
#[derive(Clone, Copy)]
pub enum Reach {
    /// Any of the kind that a skill's cases are a sample of.
    TheirKind,
    /// Its cases only.
    TheseCases,
}

/// About 90%.
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

/// The variances of lift between cases and of score between tries, and the logarithm of their odds.
struct Spreads {
    of_cases: f64,
    of_tries: f64,
    log_odds: f64,
}

impl Spreads {
    /// The nine that a sample at this level of score may have.
    fn all(sample: &Sample, level: f64) -> [Self; 9] {
        let scale =
            room(level).powf(NARROWING_BY_ROOM) * sample.coarseness.powf(NARROWING_BY_CHECKS);
        std::array::from_fn(|index| {
            let (try_spread, try_odds) = TRY_SPREADS[index / 3];
            let (case_spread, case_odds) = CASE_SPREADS[index % 3];
            Self {
                of_cases: (case_spread * scale).powi(2),
                of_tries: (try_spread * scale).powi(2),
                log_odds: (try_odds * case_odds).ln(),
            }
        })
    }
}

/// The lift under one pair of spreads.
#[derive(Clone, Copy, Debug)]
struct NormalPart {
    /// How well the spreads explain the sample. It is a logarithm, since a long run's would underflow.
    log_fit: f64,
    /// Its weight among the nine.
    share: f64,
    mean: f64,
    variance: f64,
    /// The variance that endless tries would leave.
    lasting: f64,
}

impl NormalPart {
    fn new(sample: &Sample, spreads: &Spreads, belief: &Belief) -> Self {
        let cases = sample.cases as f64;
        let prior_variance = PRIOR_SPREAD * PRIOR_SPREAD;
        let surprise = sample.lift() - belief.prior;
        let noise = spreads.of_tries * sample.noise_left;
        let of_a_case = spreads.of_cases + noise;
        let error = (spreads.of_cases * belief.untried + noise) / cases;
        let total = prior_variance + error;

        let tries_misfit =
            sample.repeats * spreads.of_tries.ln() + sample.within / spreads.of_tries;
        let cases_misfit = (cases - 1.0) * of_a_case.ln() + sample.between / of_a_case;
        let lift_misfit = total.ln() + surprise * surprise / total;
        Self {
            log_fit: spreads.log_odds - (tries_misfit + cases_misfit + lift_misfit) / 2.0,
            share: 0.0,
            mean: belief.prior + surprise * prior_variance / total,
            variance: prior_variance * error / total,
            lasting: 1.0 / (belief.available / spreads.of_cases + 1.0 / prior_variance),
        }
    }
}

/// What all nine parts assume.
struct Belief {
    /// The lift to expect before any trial.
    prior: f64,
    /// The share of the requests in reach that have not been tried.
    untried: f64,
    /// How many cases there are to try.
    available: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Lift {
    pub sample: Sample,
    pub mean: f64,
    pub deviation: f64,
    /// How far endless tries of the skill's cases could still move `mean`, as a standard deviation.
    pub movable: f64,
    parts: [NormalPart; 9],
}

impl Lift {
    /// `available` is how many cases there are to try, those in the sample included.
    pub fn of(sample: Sample, available: usize, reach: Reach) -> Self {
        let cases = sample.cases as f64;
        let available = available as f64;
        let level = (cases * (sample.without + sample.with) / 2.0 + USUAL_SCORE) / (cases + 1.0);
        let belief = match reach {
            Reach::TheirKind => Belief {
                prior: prior_mean(&sample, level),
                untried: 1.0,
                available,
            },
            Reach::TheseCases => Belief {
                prior: 0.0,
                untried: 1.0 - cases / available,
                available,
            },
        };
        let mut parts =
            Spreads::all(&sample, level).map(|spreads| NormalPart::new(&sample, &spreads, &belief));
        share_out(&mut parts);

        let mut mean = 0.0;
        let mut square = 0.0;
        let mut lasting = 0.0;
        for part in &parts {
            mean += part.share * part.mean;
            square += part.share * (part.variance + part.mean * part.mean);
            lasting += part.share * part.lasting;
        }
        let variance = square - mean * mean;
        Self {
            sample,
            mean,
            deviation: variance.sqrt(),
            movable: (variance - lasting).max(0.0).sqrt(),
            parts,
        }
    }

    /// It is widened to hold the plain difference, beside which it is shown.
    pub fn interval(&self) -> Interval {
        let plain = self.sample.lift();
        let half = Z_90 * self.deviation;
        Interval {
            low: (self.mean - half).clamp(-1.0, plain),
            high: (self.mean + half).clamp(plain, 1.0),
        }
    }

    /// The chance that the true lift is above `least`.
    pub fn chance_above(&self, least: f64) -> f64 {
        let above = |part: &NormalPart| {
            part.share * libm::erfc((least - part.mean) / part.variance.sqrt() / SQRT_2)
        };
        self.parts.iter().map(above).sum::<f64>() / 2.0
    }
}

/// Gives each part its share, by how well it fits.
fn share_out(parts: &mut [NormalPart]) {
    let best = parts
        .iter()
        .map(|part| part.log_fit)
        .fold(f64::NEG_INFINITY, f64::max);
    let mut total = 0.0;
    for part in parts.iter_mut() {
        part.share = (part.log_fit - best).exp();
        total += part.share;
    }
    for part in parts {
        part.share /= total;
    }
}

/// How freely a score at this level can vary: 1 in the middle, and 0 at either end.
fn room(level: f64) -> f64 {
    4.0 * level * (1.0 - level)
}

/// Published skills that help tend to end near the top score, and seldom make any case worse. A gain
/// among middling scores, or from cases that disagree, is more often chance.
fn prior_mean(sample: &Sample, level: f64) -> f64 {
    let agreement = if sample.swing > EPSILON {
        (sample.lift() / sample.swing).max(0.0)
    } else {
        0.0
    };
    0.22 - 0.35 * room(level.max(0.5)) + 0.16 * agreement * agreement
}
