//! What tokens cost, in dollars per million.

mod file;
pub(super) mod table;

use std::str::FromStr;

use anyhow::bail;

pub use file::PriceFile;

use crate::base::record::{Spent, Tokens};

/// What the vendors that charge for a cache write add to the input price.
const WRITE_PREMIUM: f64 = 1.25;
/// The same for a write that is kept for an hour.
const HOUR_WRITE_PREMIUM: f64 = 2.0;
const MILLION: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Rates {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
}

impl Rates {
    /// A cache price that nobody stated is taken at its highest, so that the
    /// budget holds.
    fn new(input: f64, output: f64, cache_read: Option<f64>, cache_write: Option<f64>) -> Self {
        Self {
            input,
            output,
            cache_read: cache_read.unwrap_or(input),
            cache_write: cache_write.unwrap_or(input * WRITE_PREMIUM),
        }
    }

    /// The long-prompt rates: cache prices rise in step with the input's.
    fn raised_to(self, input: f64, output: f64) -> Self {
        let rise = if self.input > 0.0 {
            input / self.input
        } else {
            1.0
        };
        Self {
            input,
            output,
            cache_read: self.cache_read * rise,
            cache_write: self.cache_write * rise,
        }
    }
}

/// The rates for a whole call whose prompt is long.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Tier {
    /// They apply to a prompt of more tokens than this.
    above: u64,
    rates: Rates,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    usual: Rates,
    long: Option<Tier>,
}

impl Price {
    pub const FREE: Self = Self {
        usual: Rates {
            input: 0.0,
            output: 0.0,
            cache_read: 0.0,
            cache_write: 0.0,
        },
        long: None,
    };

    pub fn is_free(&self) -> bool {
        *self == Self::FREE
    }

    fn rates(&self, prompt_tokens: u64) -> Rates {
        match self.long {
            Some(tier) if prompt_tokens > tier.above => tier.rates,
            _ => self.usual,
        }
    }

    /// The cost of one call. For a sum of calls, see [`Self::cost_of_many`].
    pub fn cost(&self, tokens: &Tokens) -> f64 {
        self.cost_of_many(1, tokens)
    }

    /// The cost of `calls` like calls that use `tokens` between them.
    pub fn cost_of_many(&self, calls: u64, tokens: &Tokens) -> f64 {
        let rates = self.rates_of_many(calls, tokens);
        let input = tokens.input as f64 * rates.input;
        let cache_read = tokens.cache_read as f64 * rates.cache_read;
        let cache_write = tokens.cache_write as f64 * rates.cache_write;
        let output = tokens.output as f64 * rates.output;
        (input + cache_read + cache_write + output) / MILLION
    }

    /// What those calls cost on top, if `hour_writes` of the tokens that they cache are kept for an hour.
    pub fn hour_surcharge(&self, calls: u64, tokens: &Tokens, hour_writes: u64) -> f64 {
        let rates = self.rates_of_many(calls, tokens);
        let extra = rates.input * HOUR_WRITE_PREMIUM - rates.cache_write;
        hour_writes as f64 * extra.max(0.0) / MILLION
    }

    /// Those of their average prompt.
    fn rates_of_many(&self, calls: u64, tokens: &Tokens) -> Rates {
        let prompt_tokens = tokens.input + tokens.cache_read + tokens.cache_write;
        self.rates(prompt_tokens / calls.max(1))
    }

    /// The most that one call can cost. No tokenizer makes more than a token of
    /// each byte.
    pub fn worst_case(&self, request_bytes: usize, max_tokens: u32) -> f64 {
        let rates = self.rates(request_bytes as u64);
        let input = rates.input.max(rates.cache_write).max(rates.cache_read);
        (request_bytes as f64 * input + f64::from(max_tokens) * rates.output) / MILLION
    }
}

/// Reads `IN,OUT[,CACHE_READ[,CACHE_WRITE]]`.
impl FromStr for Price {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let number = |part: &str| part.trim().trim_start_matches('$').parse::<f64>().ok();
        let numbers: Option<Vec<f64>> = text
            .split(',')
            .map(|part| number(part).filter(|n| n.is_finite() && *n >= 0.0))
            .collect();
        match numbers.as_deref() {
            Some([input, output, cache @ ..]) if cache.len() <= 2 => Ok(Self {
                usual: Rates::new(
                    *input,
                    *output,
                    cache.first().copied(),
                    cache.get(1).copied(),
                ),
                long: None,
            }),
            _ => bail!(
                "`{text}` is not a price: write IN,OUT in dollars per million tokens, as in 4,20"
            ),
        }
    }
}

/// An amount for people to read.
pub fn dollars(usd: f64) -> String {
    Spent {
        cost_usd: Some(usd),
        ..Spent::default()
    }
    .dollars()
}
