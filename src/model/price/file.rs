//! A price list in LiteLLM's format, for `--price-file`.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use super::{Price, Rates, table};
use crate::model::{Provider, Spec};
use crate::text::{self, Limit, Problem};

#[derive(Debug)]
pub struct PriceFile(HashMap<String, Option<Price>>);

impl PriceFile {
    /// Entries that price no tokens, such as image models, are no error.
    pub fn read(path: &Path) -> Result<Self, Problem> {
        const SHAPE: &str = r#"write {"ID": {"input_cost_per_token": 4e-6, "output_cost_per_token": 2e-5}}"#;
        let source = text::read(path, Limit { what: "a price file", mebibytes: 32 })?;
        let entries: HashMap<String, Value> = serde_json::from_str(&source).map_err(|error| {
            Problem::new(path, format!("not a price list in LiteLLM's JSON: {error}"))
                .line(error.line().max(1))
                .fix(SHAPE)
        })?;
        let prices: HashMap<String, Option<Price>> = entries
            .iter()
            .map(|(name, entry)| {
                let entry = entry["alias_of"].as_str().and_then(|other| entries.get(other)).unwrap_or(entry);
                (text::nfc(name.trim()), price(entry))
            })
            .collect();
        if prices.values().all(Option::is_none) {
            return Err(Problem::new(path, "no entry has both prices as numbers").fix(SHAPE));
        }
        Ok(Self(prices))
    }

    /// `Some(None)` is an entry without a usable price, which another source must not quietly stand in for.
    pub fn find(&self, spec: &Spec) -> Option<Option<Price>> {
        // On OpenRouter the bare id would find the vendor's price, not its own.
        let bare = spec.provider != Provider::OpenRouter;
        [spec.id.as_str(), table::undated(&spec.id)].into_iter().find_map(|id| {
            let named = self.0.get(&format!("{}/{id}", spec.provider.name()));
            named.or_else(|| self.0.get(id).filter(|_| bare)).copied()
        })
    }
}

fn price(entry: &Value) -> Option<Price> {
    let rate = |name: &str, tier: &str| {
        let per_token = entry[format!("{name}{tier}")].as_f64().filter(|rate| *rate >= 0.0)?;
        Some(per_token * 1e6)
    };
    let (input, output) = ("input_cost_per_token", "output_cost_per_token");
    let (read, write) = ("cache_read_input_token_cost", "cache_creation_input_token_cost");
    let usual = Rates::new(rate(input, "")?, rate(output, "")?, rate(read, ""), rate(write, ""));
    let tiers = entry.as_object()?.keys().filter_map(|key| {
        let tier = key.strip_prefix(input)?;
        let thousands: u32 = tier.strip_prefix("_above_")?.strip_suffix("k_tokens")?.parse().ok()?;
        let raised = usual.raised_to(rate(input, tier)?, rate(output, tier).unwrap_or(usual.output));
        let cache_read = rate(read, tier).unwrap_or(raised.cache_read);
        let cache_write = rate(write, tier).unwrap_or(raised.cache_write);
        Some((u64::from(thousands) * 1000, Rates { cache_read, cache_write, ..raised }))
    });
    // Of several tiers, the dearest from the first threshold on never undercharges.
    let long = tiers.reduce(|a, b| (a.0.min(b.0), if a.0 > b.0 { a.1 } else { b.1 }));
    Some(Price { usual, long })
}
