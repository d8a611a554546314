//! The few figures of two sides' scores that lift is worked out from.

/// The checks of one case often move together, so more than this many make a score no finer.
const MOST_CHECKS: usize = 6;

/// One case's scores on one side.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScoreSums {
    pub count: usize,
    sum: f64,
    squares: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct CaseScores {
    pub checks: usize,
    pub without: ScoreSums,
    pub with: ScoreSums,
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
    /// The share of a score that one check decides.
    pub coarseness: f64,
}

impl ScoreSums {
    pub fn add(&mut self, score: f64) {
        self.count += 1;
        self.sum += score;
        self.squares += score * score;
    }

    pub fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.sum / self.count as f64)
    }
}

impl CaseScores {
    pub fn untried(checks: usize) -> Self {
        Self {
            checks,
            without: ScoreSums::default(),
            with: ScoreSums::default(),
        }
    }
}

impl Sample {
    pub fn of(cases: &[CaseScores]) -> Option<Self> {
        let mut sample = Self::default();
        for &CaseScores {
            checks,
            without,
            with,
        } in cases
        {
            let (Some(before), Some(after)) = (without.mean(), with.mean()) else {
                continue;
            };
            sample.cases += 1;
            sample.steps += without.count.min(with.count);
            sample.without += before;
            sample.with += after;
            sample.swing += (after - before).abs();
            sample.between += (after - before) * (after - before);
            sample.within +=
                without.squares - without.sum * before + with.squares - with.sum * after;
            sample.repeats += (without.count + with.count - 2) as f64;
            sample.noise_left += 1.0 / without.count as f64 + 1.0 / with.count as f64;
            sample.coarseness += 1.0 / checks.clamp(1, MOST_CHECKS) as f64;
        }
        let count = sample.cases as f64;
        sample.without /= count;
        sample.with /= count;
        sample.swing /= count;
        sample.noise_left /= count;
        sample.coarseness /= count;
        sample.between -= count * sample.lift() * sample.lift();
        (sample.cases > 0).then_some(sample)
    }

    /// The plain difference between the two scores.
    pub fn lift(&self) -> f64 {
        self.with - self.without
    }
}
