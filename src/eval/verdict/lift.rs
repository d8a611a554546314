//! What a sample of cases says of the true lift.
//!
//! Cases differ in lift, and tries of one case differ in score. A few trials cannot measure either
//! spread, so lift is worked out under three sizes of each. The nine answers are normal, and are
//! weighed by how well they explain the sample. The constants were fitted to published outcomes,
//! and `benches/verdicts.rs` measures any change to them.

use std::f64::consts::SQRT_2;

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

#[derive(Clone, Copy, Debug)]
pub struct Lift {
    pub sample: Sample,
    pub mean: f64,
    pub deviation: f64,
    /// How far endless tries of the skill's cases could still move `mean`, as a standard deviation.
    pub movable: f64,
    parts: [NormalPart; 9],
}

#[derive(Clone, Copy, Debug, Default)]
struct NormalPart {
    share: f64,
    mean: f64,
    variance: f64,
    /// The variance that endless tries would leave.
    lasting: f64,
}

impl Lift {
    /// `available` is how many cases there are to try, those in the sample included.
    pub fn of(sample: Sample, available: usize, reach: Reach) -> Self {
        let cases = sample.cases as f64;
        let level = (cases * (sample.without + sample.with) / 2.0 + USUAL_SCORE) / (cases + 1.0);
        let scale =
            room(level).powf(NARROWING_BY_ROOM) * sample.coarseness.powf(NARROWING_BY_CHECKS);
        let (prior, untried) = match reach {
            Reach::TheirKind => (prior_mean(&sample, level), 1.0),
            Reach::TheseCases => (0.0, 1.0 - cases / available as f64),
        };
        let (surprise, prior_variance) = (sample.lift() - prior, PRIOR_SPREAD * PRIOR_SPREAD);
        let (mut parts, mut best) = ([NormalPart::default(); 9], f64::NEG_INFINITY);
        for (row, (try_spread, try_odds)) in TRY_SPREADS.into_iter().enumerate() {
            let noise = (try_spread * scale).powi(2);
            let tries_fit =
                try_odds.ln() - (sample.repeats * noise.ln() + sample.within / noise) / 2.0;
            for (column, (case_spread, case_odds)) in CASE_SPREADS.into_iter().enumerate() {
                let spread = (case_spread * scale).powi(2);
                let of_a_case = spread + noise * sample.noise_left;
                let error = (spread * untried + noise * sample.noise_left) / cases;
                let total = prior_variance + error;
                let misfit = (cases - 1.0) * of_a_case.ln()
                    + sample.between / of_a_case
                    + total.ln()
                    + surprise * surprise / total;
                // It stays a logarithm until the largest is known, since a long run's would underflow.
                let share = tries_fit + case_odds.ln() - misfit / 2.0;
                best = best.max(share);
                parts[3 * row + column] = NormalPart {
                    share,
                    mean: prior + surprise * prior_variance / total,
                    variance: prior_variance * error / total,
                    lasting: 1.0 / (available as f64 / spread + 1.0 / prior_variance),
                };
            }
        }
        let (mut shares, mut mean, mut square, mut lasting) = (0.0, 0.0, 0.0, 0.0);
        for part in &mut parts {
            part.share = (part.share - best).exp();
            shares += part.share;
        }
        for part in &mut parts {
            part.share /= shares;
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

    /// About 90%. It is widened to hold the plain difference, beside which it is shown.
    pub fn interval(&self) -> (f64, f64) {
        let (plain, half) = (self.sample.lift(), Z_90 * self.deviation);
        (
            (self.mean - half).clamp(-1.0, plain),
            (self.mean + half).clamp(plain, 1.0),
        )
    }

    /// The chance that the true lift is above `least`.
    pub fn chance_above(&self, least: f64) -> f64 {
        let above = |part: &NormalPart| {
            part.share * libm::erfc((least - part.mean) / part.variance.sqrt() / SQRT_2)
        };
        self.parts.iter().map(above).sum::<f64>() / 2.0
    }
}

/// How freely a score at this level can vary: 1 in the middle, and 0 at either end.
fn room(level: f64) -> f64 {
    4.0 * level * (1.0 - level)
}

/// Published skills that help tend to end near the top score, and seldom make any case worse. A gain
/// among middling scores, or from cases that disagree, is more often chance.
fn prior_mean(sample: &Sample, level: f64) -> f64 {
    let agreement = if sample.swing > 1e-9 {
        (sample.lift() / sample.swing).max(0.0)
    } else {
        0.0
    };
    0.22 - 0.35 * room(level.max(0.5)) + 0.16 * agreement * agreement
}
