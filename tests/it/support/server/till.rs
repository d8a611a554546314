//! The server's own account of what was used, to hold skillsift's against.

use std::collections::HashSet;

use super::{Api, Say, Seen, Setup};

const BYTES_PER_TOKEN: usize = 4;
const THINKING_TOKENS: u64 = 12;

#[derive(Clone, Copy, Debug, Default)]
pub struct Bill {
    /// Every request, answered or not.
    pub calls: u64,
    /// Cached ones included.
    pub input_tokens: u64,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    pub usd: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Neither read from the cache nor written to it.
    pub fresh: u64,
    pub read: u64,
    pub written: u64,
    pub output: u64,
}

impl Usage {
    pub fn input(&self) -> u64 {
        self.fresh + self.read + self.written
    }
}

#[derive(Default)]
pub struct Till {
    pub bill: Bill,
    cached: HashSet<u64>,
}

impl Till {
    pub fn ring_up(&mut self, seen: &Seen, say: &Say, setup: &Setup) -> Usage {
        let tokens = |bytes: usize| bytes.div_ceil(BYTES_PER_TOKEN) as u64;
        let said = match say {
            Say::Text(text) | Say::Broken(text, _) => tokens(text.len()),
            Say::Calls(calls) => calls
                .iter()
                .map(|(name, input)| tokens(name.len() + input.to_string().len()))
                .sum(),
            Say::Cut(_) => seen.max_tokens,
            _ => 0,
        };
        let mut usage = Usage {
            fresh: tokens(seen.bytes),
            output: (said + THINKING_TOKENS).min(seen.max_tokens),
            ..Usage::default()
        };
        let prefix = tokens(seen.prefix_bytes).min(usage.fresh);
        let asked =
            seen.api != Api::Messages || seen.json["system"][0]["cache_control"].is_object();
        if setup.greedy {
            usage = Usage {
                written: seen.bytes as u64,
                output: seen.max_tokens,
                ..Usage::default()
            };
        } else if asked && prefix >= setup.cache_from {
            usage.fresh -= prefix;
            *(if self.cached.insert(seen.prefix) {
                &mut usage.written
            } else {
                &mut usage.read
            }) = prefix;
        }
        let bill = &mut self.bill;
        bill.input_tokens += usage.input();
        bill.cache_read_tokens += usage.read;
        bill.cache_write_tokens += usage.written;
        bill.output_tokens += usage.output;
        let priced = [
            (usage.fresh, 2.0),
            (usage.read, 0.1),
            (usage.written, 2.5),
            (usage.output, 10.0),
        ];
        bill.usd += priced
            .iter()
            .map(|(tokens, rate)| *tokens as f64 * rate / 1e6)
            .sum::<f64>();
        usage
    }
}
