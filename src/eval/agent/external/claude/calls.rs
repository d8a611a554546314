//! Counts Claude Code's calls and tokens, which it reports in pieces and more than once.

use std::collections::HashMap;

use serde_json::Value;

use crate::base::record::Tokens;
use crate::eval::agent::external::meter::{CliUsage, larger, sum};
use crate::eval::agent::external::{text_of, tokens};

#[derive(Default)]
pub struct ClaudeCalls {
    /// By message id.
    seen: HashMap<String, Tokens>,
    /// The session's totals, which also cover calls that show in no event, such as a compaction.
    reported: Tokens,
    cost_usd: Option<f64>,
    /// The message whose end has not come yet.
    pub streaming: Option<String>,
    lost: u64,
}

impl ClaudeCalls {
    pub fn usage(&self) -> CliUsage {
        let tokens = larger(
            self.seen.values().copied().fold(Tokens::default(), sum),
            self.reported,
        );
        CliUsage {
            calls: self.seen.len() as u64,
            lost: self.lost,
            tokens,
            cost_usd: self.cost_usd,
        }
    }

    /// Takes in a message, which each of its blocks repeats. True the first time.
    pub fn message(&mut self, message: &Value) -> bool {
        let known = self.seen.len();
        self.raise(text_of(&message["id"]), &message["usage"]);
        self.seen.len() > known
    }

    pub fn start(&mut self, message: &Value) {
        self.break_off();
        self.streaming = Some(text_of(&message["id"]));
    }

    pub fn end(&mut self, usage: &Value) {
        if let Some(id) = self.streaming.take() {
            self.raise(id, usage);
        }
    }

    /// Unlike a result's `usage`, its `modelUsage` covers subagents and earlier turns.
    pub fn result(&mut self, event: &Value) {
        self.break_off();
        let models: Vec<_> = event["modelUsage"]
            .as_object()
            .into_iter()
            .flat_map(|models| models.values())
            .collect();
        let keys = [
            "inputTokens",
            "cacheReadInputTokens",
            "cacheCreationInputTokens",
            "outputTokens",
        ];
        let tokens = models
            .iter()
            .map(|model| tokens(model, keys))
            .fold(Tokens::default(), sum);
        // After a crash the totals are zero.
        if tokens != Tokens::default() {
            self.reported = tokens;
            // For a model that it does not know, the CLI's figure is a guess.
            let is_known = models.iter().all(|model| model["costBasis"] != "unknown");
            self.cost_usd = event["total_cost_usd"].as_f64().filter(|_| is_known);
        }
    }

    fn break_off(&mut self) {
        self.lost += u64::from(self.streaming.take().is_some());
    }

    /// Counts only grow, and a repeat may carry an early one.
    fn raise(&mut self, id: String, usage: &Value) {
        let keys = [
            "input_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
            "output_tokens",
        ];
        let known = self.seen.entry(id).or_default();
        *known = larger(*known, tokens(usage, keys));
    }
}
