//! The few figures of two sides' scores that lift is worked out from.

use super::EPSILON;

/// One case's scores on one side.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScoreSums {
    pub count: usize,
    sum: f64,
    squares: f64,
}

impl ScoreSums {
    pub fn add(&mut self, score: f64) {
        self.count += 1;
        self.sum += score;
        self.squares += score * score;
    }

    pub fn mean(&self) -> Option<f64> {
        if self.count == 0 {
            return None;
        }
        Some(self.sum / self.count as f64)
    }

    /// Whether any lies between 0 and 1, where a square is smaller than its root.
    fn has_partial_score(&self) -> bool {
        self.squares < self.sum - EPSILON
    }

    /// The sum of squares about their own `mean`.
    fn scatter(&self, mean: f64) -> f64 {
        self.squares - self.sum * mean
    }
}

/// One case's scores on both sides.
#[derive(Clone, Copy, Debug)]
pub struct CaseScores {
    pub without: ScoreSums,
    pub with: ScoreSums,
    /// How much a score varies, where that of a case with one check varies by 1.
    pub coarseness: f64,
}

impl CaseScores {
    pub fn untried(coarseness: f64) -> Self {
        Self {
            without: ScoreSums::default(),
            with: ScoreSums::default(),
            coarseness,
        }
    }

    fn has_partial_score(&self) -> bool {
        self.without.has_partial_score() || self.with.has_partial_score()
    }
}

/// A score for each side.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScorePair {
    pub without: f64,
    pub with: f64,
}

impl ScorePair {
    pub const GAIN: Self = Self {
        without: 0.0,
        with: 1.0,
    };
    pub const LOSS: Self = Self {
        without: 1.0,
        with: 0.0,
    };
    pub const BOTH_PASS: Self = Self {
        without: 1.0,
        with: 1.0,
    };
}

/// The cases that have a score on both sides. Every case weighs the same.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sample {
    pub cases: usize,
    /// Steps that were scored on both sides.
    pub steps: usize,
    pub without: f64,
    pub with: f64,
    /// The mean size of a case's lift, whichever way it points.
    pub swing: f64,
    /// The sum of squares of the cases' lifts about their mean.
    pub between: f64,
    /// The sum of squares of scores about the mean of their case and side.
    pub within: f64,
    /// The degrees of freedom of `within`.
    pub repeats: f64,
    /// How much of one trial's variance is left in a case's lift.
    pub noise_left: f64,
    /// The mean of the cases' coarseness.
    pub coarseness: f64,
}

impl Sample {
    pub fn of(cases: &[CaseScores]) -> Option<Self> {
        let mut sample = Self::default();
        for case in cases {
            sample.add(case);
        }
        if sample.cases == 0 {
            return None;
        }
        let count = sample.cases as f64;
        sample.without /= count;
        sample.with /= count;
        sample.swing /= count;
        sample.noise_left /= count;
        sample.coarseness /= count;
        // Until some trial tells two checks of a case apart, every case has in effect one.
        if !cases.iter().any(CaseScores::has_partial_score) {
            sample.coarseness = 1.0;
        }
        sample.between -= count * sample.lift() * sample.lift();
        Some(sample)
    }

    /// The plain difference between the two scores.
    pub fn lift(&self) -> f64 {
        self.with - self.without
    }

    pub fn means(&self) -> ScorePair {
        ScorePair {
            without: self.without,
            with: self.with,
        }
    }

    /// Adds to the sums, which `of` then turns into means.
    fn add(&mut self, case: &CaseScores) {
        let Some(without) = case.without.mean() else {
            return;
        };
        let Some(with) = case.with.mean() else { return };
        let lift = with - without;
        self.cases += 1;
        self.steps += case.without.count.min(case.with.count);
        self.without += without;
        self.with += with;
        self.swing += lift.abs();
        self.between += lift * lift;
        self.within += case.without.scatter(without) + case.with.scatter(with);
        self.repeats += (case.without.count + case.with.count - 2) as f64;
        self.noise_left += 1.0 / case.without.count as f64 + 1.0 / case.with.count as f64;
        self.coarseness += case.coarseness;
    }
}
