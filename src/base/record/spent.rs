//! Calls, tokens and dollars.

use serde::{Deserialize, Serialize};

/// One call's tokens, split by how they are priced.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    /// Neither read from the prompt cache nor written to it.
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    pub calls: u64,
    /// Cached ones included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// `None` where the price is unknown, which is not the same as free.
    pub cost_usd: Option<f64>,
}

/// What a trial took on one side, as a mean. The judge is not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialUse {
    pub tokens: f64,
    pub turns: f64,
    /// `None` where no trial was timed.
    pub seconds: Option<f64>,
    pub cost_usd: Option<f64>,
}

impl Spent {
    pub fn call(tokens: Tokens, cost_usd: Option<f64>) -> Self {
        Self {
            calls: 1,
            input_tokens: tokens.input + tokens.cache_read + tokens.cache_write,
            output_tokens: tokens.output,
            cost_usd,
        }
    }

    /// The start of a sentence that goes on with the calls.
    pub fn paid(&self, by_subscription: bool) -> String {
        match self.cost_usd {
            _ if by_subscription => "Your subscription covered".to_owned(),
            None => "Spent an unknown amount on".to_owned(),
            Some(_) => format!("Spent {} on", self.dollars()),
        }
    }

    /// "$0.0123", "$4.50" or "unknown".
    pub fn dollars(&self) -> String {
        match self.cost_usd {
            None => "unknown".to_owned(),
            Some(cost) if cost > 0.0 && cost < 0.0001 => "<$0.0001".to_owned(),
            Some(cost) if cost > 0.0 && cost < 0.1 => format!("${cost:.4}"),
            Some(cost) => format!("${cost:.2}"),
        }
    }
}

impl Default for Spent {
    fn default() -> Self {
        Self {
            calls: 0,
            input_tokens: 0,
            output_tokens: 0,
            cost_usd: Some(0.0),
        }
    }
}

impl std::ops::AddAssign for Spent {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.input_tokens += other.input_tokens;
        self.output_tokens += other.output_tokens;
        self.cost_usd = self.cost_usd.zip(other.cost_usd).map(|(a, b)| a + b);
    }
}

impl std::iter::Sum for Spent {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut total = Self::default();
        for part in parts {
            total += part;
        }
        total
    }
}
