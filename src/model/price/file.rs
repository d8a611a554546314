//! A price list in LiteLLM's format, for `--price-file`.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::{MILLION, Price, Rates, Tier, table};
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::model::{ModelId, Provider};

const INPUT: &str = "input_cost_per_token";
const OUTPUT: &str = "output_cost_per_token";
const REASONING: &str = "output_cost_per_reasoning_token";
const READ: &str = "cache_read_input_token_cost";
const WRITE: &str = "cache_creation_input_token_cost";
const FILE_LIMIT: SizeLimit = SizeLimit {
    what: "a price file",
    mebibytes: 32,
};

#[derive(Debug)]
pub struct PriceFile(HashMap<String, Option<Price>>);

impl PriceFile {
    /// Entries that price no tokens, such as image models, are no error.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        const SHAPE: &str =
            r#"write {"ID": {"input_cost_per_token": 4e-6, "output_cost_per_token": 2e-5}}"#;
        let source = text::read(path, FILE_LIMIT)?;
        let entries: HashMap<String, Value> = serde_json::from_str(&source).map_err(|error| {
            Diagnostic::new(path, format!("not a price list in LiteLLM's JSON: {error}"))
                .line(error.line().max(1))
                .fix(SHAPE)
        })?;
        let mut prices = HashMap::new();
        for (name, entry) in &entries {
            let aliased = entry["alias_of"]
                .as_str()
                .and_then(|other| entries.get(other));
            prices.insert(text::nfc(name.trim()), price(aliased.unwrap_or(entry)));
        }
        if prices.values().all(Option::is_none) {
            return Err(Diagnostic::new(path, "no entry has both prices as numbers").fix(SHAPE));
        }
        Ok(Self(prices))
    }

    /// `Some(None)` is an entry without a usable price, which another source must not quietly stand in for.
    pub fn find(&self, model: &ModelId) -> Option<Option<Price>> {
        for id in [model.id.as_str(), table::undated(&model.id)] {
            if let Some(price) = self.0.get(&format!("{}/{id}", model.provider.name())) {
                return Some(*price);
            }
            // On OpenRouter the bare id would find the vendor's price, not its own.
            if model.provider != Provider::OpenRouter
                && let Some(price) = self.0.get(id)
            {
                return Some(*price);
            }
        }
        None
    }
}

fn price(entry: &Value) -> Option<Price> {
    let ranges = entry["tiered_pricing"].as_array().into_iter().flatten();
    let mut tiers: Vec<Tier> = ranges.filter_map(ranged_tier).collect();
    let usual = match tiers.iter().find(|tier| tier.above == 0) {
        Some(lowest) => lowest.rates,
        None => rates(entry)?,
    };
    tiers.retain(|tier| tier.above > 0);
    for key in entry.as_object()?.keys() {
        if let Some(suffix) = key.strip_prefix(INPUT)
            && let Some(tier) = suffixed_tier(entry, suffix, usual)
        {
            tiers.push(tier);
        }
    }
    let long = tiers.into_iter().reduce(merged);
    Some(Price { usual, long })
}

/// A price has one tier for long prompts. The higher tier's rates from the lower threshold on never undercharge.
fn merged(one: Tier, other: Tier) -> Tier {
    let higher = if one.above > other.above { one } else { other };
    Tier {
        above: one.above.min(other.above),
        rates: higher.rates,
    }
}

/// An item of `tiered_pricing`.
fn ranged_tier(item: &Value) -> Option<Tier> {
    Some(Tier {
        above: item["range"][0].as_f64()? as u64,
        rates: rates(item)?,
    })
}

fn rates(entry: &Value) -> Option<Rates> {
    // Thinking is not counted apart, so where it costs more, all output does.
    let output = rate(entry, OUTPUT)?.max(rate(entry, REASONING).unwrap_or(0.0));
    Some(Rates::new(
        rate(entry, INPUT)?,
        output,
        rate(entry, READ),
        rate(entry, WRITE),
    ))
}

/// The tier whose keys end in `suffix`, such as `_above_200k_tokens`.
fn suffixed_tier(entry: &Value, suffix: &str, usual: Rates) -> Option<Tier> {
    let thousands: u32 = suffix
        .strip_prefix("_above_")?
        .strip_suffix("k_tokens")?
        .parse()
        .ok()?;
    let rate = |name: &str| rate(entry, &format!("{name}{suffix}"));
    let raised = usual.raised_to(rate(INPUT)?, rate(OUTPUT).unwrap_or(usual.output));
    let cache_read = rate(READ).unwrap_or(raised.cache_read);
    let cache_write = rate(WRITE).unwrap_or(raised.cache_write);
    Some(Tier {
        above: u64::from(thousands) * 1000,
        rates: Rates {
            cache_read,
            cache_write,
            ..raised
        },
    })
}

/// In dollars per million tokens.
fn rate(entry: &Value, key: &str) -> Option<f64> {
    entry[key]
        .as_f64()
        .filter(|rate| *rate >= 0.0)
        .map(|per_token| per_token * MILLION)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::base::record::Tokens;

    #[test]
    fn a_price_file_may_give_ranges_and_a_price_for_thinking() {
        let tier = |from: u64, to: u64, input: f64| {
            json!({
                "range": [from, to],
                "input_cost_per_token": input,
                "output_cost_per_token": 2e-6,
                "output_cost_per_reasoning_token": 5e-6,
            })
        };
        let tiers = [tier(0, 100_000, 1e-6), tier(100_000, 1_000_000, 3e-6)];
        let price = price(&json!({"tiered_pricing": tiers})).unwrap();
        for (input, expected) in [(100_000, 0.105), (200_000, 0.605)] {
            let tokens = Tokens {
                input,
                output: 1000,
                ..Tokens::default()
            };
            assert_eq!((price.cost(&tokens) * MILLION).round() / MILLION, expected);
        }
    }
}
