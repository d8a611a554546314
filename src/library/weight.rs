//! What a text adds to each call of each agent, and what that comes to in a month.

use std::iter::Sum;
use std::ops::AddAssign;
use std::path::PathBuf;

use serde::Serialize;

use super::AgentApp;
use crate::base::text;

/// A rule of thumb, since each model has its own tokenizer.
const BYTES_PER_TOKEN: f64 = 4.0;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextSize {
    pub chars: usize,
    pub bytes: usize,
}

impl TextSize {
    pub fn of(text: &str) -> Self {
        Self {
            chars: text::chars(text),
            bytes: text.len(),
        }
    }

    pub fn tokens(self) -> f64 {
        self.bytes as f64 / BYTES_PER_TOKEN
    }
}

impl AddAssign for TextSize {
    fn add_assign(&mut self, other: Self) {
        self.chars += other.chars;
        self.bytes += other.bytes;
    }
}

/// What one agent is sent of a text.
#[derive(Clone, Debug)]
pub struct AgentShare {
    /// `Other` for a text that lies where no agent here looks. It counts for every agent.
    pub agent: AgentApp,
    /// Only sessions in this folder carry it. `None` for the user's own, which all sessions carry.
    pub project: Option<PathBuf>,
    pub size: TextSize,
}

/// What some texts add to every call, for each agent apart. Weights can be summed.
#[derive(Clone, Debug, Default)]
pub struct Weight(Vec<AgentShare>);

impl Weight {
    pub fn of(agent: AgentApp, project: Option<PathBuf>, size: TextSize) -> Self {
        Self(vec![AgentShare {
            agent,
            project,
            size,
        }])
    }

    pub fn shares(&self) -> &[AgentShare] {
        &self.0
    }

    pub fn chars_for(&self, agent: AgentApp) -> usize {
        self.0
            .iter()
            .filter(|share| share.agent.covers(agent))
            .map(|share| share.size.chars)
            .sum()
    }

    /// The figure to show where there is room for one: that of the agent which is sent most.
    pub fn chars(&self) -> usize {
        let each = self.0.iter().map(|share| self.chars_for(share.agent));
        each.max().unwrap_or_default()
    }
}

impl AddAssign for Weight {
    fn add_assign(&mut self, other: Self) {
        for share in other.0 {
            let mut known = self.0.iter_mut();
            match known.find(|it| it.agent == share.agent && it.project == share.project) {
                Some(known) => known.size += share.size,
                None => self.0.push(share),
            }
        }
    }
}

impl Sum for Weight {
    fn sum<I: Iterator<Item = Self>>(weights: I) -> Self {
        let mut total = Self::default();
        for weight in weights {
            total += weight;
        }
        total
    }
}

/// What a text costs in 30 days. `history::usage::Traffic` works it out from the logs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MonthlyCost {
    pub tokens: u64,
    /// At list prices. `None` where the price is unknown, which is not the same as free.
    pub cost_usd: Option<f64>,
}

impl Sum for MonthlyCost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        let mut tokens = 0;
        let mut cost_usd = Some(0.0);
        for cost in costs {
            tokens += cost.tokens;
            cost_usd = cost_usd.zip(cost.cost_usd).map(|(sum, usd)| sum + usd);
        }
        Self { tokens, cost_usd }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight(agent: AgentApp, text: &str) -> Weight {
        Weight::of(agent, None, TextSize::of(text))
    }

    #[test]
    fn one_agents_text_is_not_added_to_anothers() {
        let texts = [
            weight(AgentApp::ClaudeCode, "1234"),
            weight(AgentApp::Gemini, "123456"),
            weight(AgentApp::ClaudeCode, "1"),
        ];
        let total: Weight = texts.into_iter().sum();
        assert_eq!(total.chars_for(AgentApp::ClaudeCode), 5);
        assert_eq!(total.chars(), 6);
    }

    #[test]
    fn a_text_in_no_agents_folder_counts_for_each() {
        let mut total = weight(AgentApp::Other, "12");
        total += weight(AgentApp::Codex, "123");
        assert_eq!(total.chars_for(AgentApp::Codex), 5);
        assert_eq!(total.chars_for(AgentApp::Hermes), 2);
    }
}
