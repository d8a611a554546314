//! Counts Claude Code's calls and tokens, which it reports in pieces and more than once.

use serde_json::Value;

use crate::base::record::Tokens;
use crate::eval::agent::external::meter::{CliUsage, larger, total};
use crate::eval::agent::external::{text_of, tokens};

#[derive(Default)]
pub struct ClaudeCalls {
    /// Each call's message id and tokens, in order.
    seen: Vec<(String, Tokens)>,
    /// The session's totals, which also cover calls that show in no event, such as a compaction.
    reported: Tokens,
    cost_usd: Option<f64>,
    /// The message whose end has not come yet.
    pub streaming: Option<String>,
    lost: u64,
    /// The compactions since the last totals.
    uncounted: u64,
}

impl ClaudeCalls {
    pub fn usage(&self) -> CliUsage {
        let each_call = Vec::from_iter(self.seen.iter().map(|(_, tokens)| *tokens));
        CliUsage {
            calls: each_call.len() as u64,
            lost: self.lost,
            uncounted: self.uncounted,
            tokens: larger(total(&each_call), self.reported),
            each_call,
            cost_usd: self.cost_usd,
            conversations: 1,
        }
    }

    /// The CLI has had the model sum the conversation up, in a call that shows in no event.
    pub fn compacted(&mut self) {
        self.uncounted += 1;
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
        let each_model: Vec<_> = models.iter().map(|model| tokens(model, keys)).collect();
        let tokens = total(&each_model);
        // After a crash the totals are zero.
        if tokens != Tokens::default() {
            self.reported = tokens;
            self.uncounted = 0;
            // For a model that it does not know, the CLI's figure is a guess.
            let is_known = models.iter().all(|model| model["costBasis"] != "unknown");
            self.cost_usd = if is_known {
                event["total_cost_usd"].as_f64()
            } else {
                None
            };
        }
    }

    fn break_off(&mut self) {
        if self.streaming.take().is_some() {
            self.lost += 1;
        }
    }

    /// Counts only grow, and a repeat may carry an early one.
    fn raise(&mut self, id: String, usage: &Value) {
        let keys = [
            "input_tokens",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
            "output_tokens",
        ];
        let counted = tokens(usage, keys);
        match self.seen.iter_mut().rfind(|(seen, _)| *seen == id) {
            Some((_, known)) => *known = larger(*known, counted),
            None => self.seen.push((id, counted)),
        }
    }
}
