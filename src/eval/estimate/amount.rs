//! Amounts of paid work, and ranges of them.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};

use serde::{Deserialize, Serialize};

use crate::base::record::Spent;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Amount {
    pub trials: f64,
    /// As if one thing were done at a time.
    pub seconds: f64,
    pub calls: f64,
    pub input_tokens: f64,
    pub output_tokens: f64,
    /// Zero where the price is unknown.
    pub usd: f64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct AmountRange {
    pub low: Amount,
    pub expected: Amount,
    pub high: Amount,
}

/// An [`Amount`] as it is shown.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct CostFigure {
    #[serde(flatten)]
    pub spent: Spent,
    pub trials: usize,
    /// On the clock.
    pub seconds: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct CostEstimate {
    pub low: CostFigure,
    pub expected: CostFigure,
    pub high: CostFigure,
}

impl Amount {
    pub fn of(spent: Spent) -> Self {
        Self {
            calls: spent.calls as f64,
            input_tokens: spent.input_tokens as f64,
            output_tokens: spent.output_tokens as f64,
            usd: spent.cost_usd.unwrap_or(0.0),
            ..Self::default()
        }
    }

    pub fn each(self, other: Self, combine: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            trials: combine(self.trials, other.trials),
            seconds: combine(self.seconds, other.seconds),
            calls: combine(self.calls, other.calls),
            input_tokens: combine(self.input_tokens, other.input_tokens),
            output_tokens: combine(self.output_tokens, other.output_tokens),
            usd: combine(self.usd, other.usd),
        }
    }

    /// With `at_once` things done side by side. Any work at all is at least one call.
    pub fn figure(self, is_priced: bool, at_once: f64) -> CostFigure {
        let spent = Spent {
            calls: self.calls.round().max(self.calls.min(1.0).ceil()) as u64,
            input_tokens: self.input_tokens.round() as u64,
            output_tokens: self.output_tokens.round() as u64,
            cost_usd: if is_priced || self.calls == 0.0 {
                Some(self.usd)
            } else {
                None
            },
        };
        CostFigure {
            spent,
            trials: self.trials.round() as usize,
            seconds: (self.seconds / at_once).ceil() as u64,
        }
    }
}

impl CostFigure {
    /// With other work that is done at the same time.
    pub(super) fn beside(self, other: Self) -> Self {
        Self {
            spent: [self.spent, other.spent].into_iter().sum(),
            trials: self.trials + other.trials,
            seconds: self.seconds.max(other.seconds),
        }
    }
}

impl CostEstimate {
    pub(super) fn beside(self, other: Self) -> Self {
        Self {
            low: self.low.beside(other.low),
            expected: self.expected.beside(other.expected),
            high: self.high.beside(other.high),
        }
    }
}

impl AmountRange {
    pub fn figures(self, is_priced: bool, at_once: f64) -> CostEstimate {
        let [low, expected, high] =
            [self.low, self.expected, self.high].map(|it| it.figure(is_priced, at_once));
        CostEstimate {
            low,
            expected,
            high,
        }
    }
}

impl Add for Amount {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.each(other, f64::add)
    }
}

impl AddAssign for Amount {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<f64> for Amount {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.each(self, |value, _| value * factor)
    }
}

impl Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl Sum for AmountRange {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            low: a.low + b.low,
            expected: a.expected + b.expected,
            high: a.high + b.high,
        })
    }
}
