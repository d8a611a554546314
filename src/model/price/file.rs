//! A price list in LiteLLM's format, for `--price-file`.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::{Price, Rates, table};
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::model::{ModelId, Provider};

const INPUT: &str = "input_cost_per_token";
const OUTPUT: &str = "output_cost_per_token";
const REASONING: &str = "output_cost_per_reasoning_token";
const READ: &str = "cache_read_input_token_cost";
const WRITE: &str = "cache_creation_input_token_cost";

#[derive(Debug)]
pub struct PriceFile(HashMap<String, Option<Price>>);

impl PriceFile {
    /// Entries that price no tokens, such as image models, are no error.
    pub fn read(path: &Path) -> Result<Self, Diagnostic> {
        const SHAPE: &str =
            r#"write {"ID": {"input_cost_per_token": 4e-6, "output_cost_per_token": 2e-5}}"#;
        let source = text::read(
            path,
            SizeLimit {
                what: "a price file",
                mebibytes: 32,
            },
        )?;
        let entries: HashMap<String, Value> = serde_json::from_str(&source).map_err(|error| {
            Diagnostic::new(path, format!("not a price list in LiteLLM's JSON: {error}"))
                .line(error.line().max(1))
                .fix(SHAPE)
        })?;
        let prices: HashMap<String, Option<Price>> = entries
            .iter()
            .map(|(name, entry)| {
                let entry = entry["alias_of"]
                    .as_str()
                    .and_then(|other| entries.get(other))
                    .unwrap_or(entry);
                (text::nfc(name.trim()), price(entry))
            })
            .collect();
        if prices.values().all(Option::is_none) {
            return Err(Diagnostic::new(path, "no entry has both prices as numbers").fix(SHAPE));
        }
        Ok(Self(prices))
    }

    /// `Some(None)` is an entry without a usable price, which another source must not quietly stand in for.
    pub fn find(&self, model: &ModelId) -> Option<Option<Price>> {
        // On OpenRouter the bare id would find the vendor's price, not its own.
        let bare = model.provider != Provider::OpenRouter;
        [model.id.as_str(), table::undated(&model.id)]
            .into_iter()
            .find_map(|id| {
                let named = self.0.get(&format!("{}/{id}", model.provider.name()));
                named.or_else(|| self.0.get(id).filter(|_| bare)).copied()
            })
    }
}

fn price(entry: &Value) -> Option<Price> {
    let ranges = entry["tiered_pricing"].as_array().into_iter().flatten();
    let mut tiers: Vec<_> = ranges
        .filter_map(|tier| Some((tier["range"][0].as_f64()? as u64, rates(tier)?)))
        .collect();
    let usual = tiers
        .iter()
        .find(|(above, _)| *above == 0)
        .map(|(_, rates)| *rates)
        .or_else(|| rates(entry))?;
    tiers.retain(|(above, _)| *above > 0);
    tiers.extend(
        entry
            .as_object()?
            .keys()
            .filter_map(|key| suffixed_tier(entry, key.strip_prefix(INPUT)?, usual)),
    );
    // Of several tiers, the dearest from the first threshold on never undercharges.
    let long = tiers
        .into_iter()
        .reduce(|a, b| (a.0.min(b.0), if a.0 > b.0 { a.1 } else { b.1 }));
    Some(Price { usual, long })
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
fn suffixed_tier(entry: &Value, suffix: &str, usual: Rates) -> Option<(u64, Rates)> {
    let thousands: u32 = suffix
        .strip_prefix("_above_")?
        .strip_suffix("k_tokens")?
        .parse()
        .ok()?;
    let rate = |name: &str| rate(entry, &format!("{name}{suffix}"));
    let raised = usual.raised_to(rate(INPUT)?, rate(OUTPUT).unwrap_or(usual.output));
    let cache_read = rate(READ).unwrap_or(raised.cache_read);
    let cache_write = rate(WRITE).unwrap_or(raised.cache_write);
    Some((
        u64::from(thousands) * 1000,
        Rates {
            cache_read,
            cache_write,
            ..raised
        },
    ))
}

/// In dollars per million tokens.
fn rate(entry: &Value, key: &str) -> Option<f64> {
    entry[key]
        .as_f64()
        .filter(|rate| *rate >= 0.0)
        .map(|per_token| per_token * 1e6)
}
