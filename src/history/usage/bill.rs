//! A library's monthly bill, and the totals of the calls that it is worked out from.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::Traffic;
use crate::base::text::shown;
use crate::history::logs::{CallTotal, History};
use crate::library::{AgentApp, Library, LoadedDoc, MonthlyCost, TextSize, Weight};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemKind {
    Skill,
    Plugin,
    Memory,
}

impl ItemKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Skill => "skill",
            Self::Plugin => "plugin",
            Self::Memory => "memory",
        }
    }
}

#[derive(Serialize)]
pub struct BillItem {
    pub name: String,
    pub kind: ItemKind,
    #[serde(flatten)]
    pub cost: MonthlyCost,
}

#[derive(Serialize)]
pub struct MonthlyBill {
    /// The days and calls that were read. The items are scaled from them to 30 days.
    pub days: i64,
    pub calls: u64,
    /// The dearest first. A plugin's skills are in the plugin's item, so the items can be summed.
    pub items: Vec<BillItem>,
    /// The calls of each model that has no price.
    pub unpriced: BTreeMap<String, u64>,
    /// Counted from 1970.
    #[serde(skip)]
    pub last_day: i64,
    /// How many of the days had a call.
    #[serde(skip)]
    pub active_days: usize,
}

impl MonthlyBill {
    pub fn of(traffic: &Traffic, library: &Library, memory: &[LoadedDoc]) -> Self {
        let mut items = Vec::new();
        let mut add = |name: &str, kind, cost: Option<MonthlyCost>| {
            if let Some(cost) = cost {
                let name = name.to_owned();
                items.push(BillItem { name, kind, cost });
            }
        };
        for skill in library.skills.iter().filter(|skill| skill.plugin.is_none()) {
            add(&skill.id, ItemKind::Skill, traffic.skill(skill));
        }
        for plugin in &library.plugins {
            let cost = traffic.plugin(plugin, library);
            add(&plugin.name, ItemKind::Plugin, cost);
        }
        for doc in memory {
            add(&shown(&doc.file), ItemKind::Memory, traffic.memory(doc));
        }
        items.sort_by_key(|item| Reverse(item.cost.tokens));
        if items.iter().all(|item| item.cost.cost_usd.is_some()) {
            let usd = |item: &BillItem| item.cost.cost_usd.unwrap_or_default();
            items.sort_by(|a, b| usd(b).total_cmp(&usd(a)));
        }
        Self {
            days: traffic.days,
            calls: traffic.calls,
            items,
            unpriced: traffic.unpriced.clone(),
            last_day: traffic.last_day,
            active_days: traffic.active_days,
        }
    }

    pub fn total(&self) -> MonthlyCost {
        self.items.iter().map(|item| item.cost).sum()
    }

    /// How much lower the total is once these skills have left. `None` if no logged call carried them.
    pub fn saving(
        &self,
        leaving: &[&str],
        traffic: &Traffic,
        library: &Library,
    ) -> Option<MonthlyCost> {
        let mut skills = leaving.iter().filter_map(|id| library.get(id));
        if !skills.any(|skill| traffic.skill(skill).is_some()) {
            return None;
        }
        let before = self.total();
        let after = self.total_without(leaving, traffic, library);
        let costs = before.cost_usd.zip(after.cost_usd);
        Some(MonthlyCost {
            tokens: before.tokens - after.tokens,
            cost_usd: costs.map(|(before, after)| (before - after).max(0.0)),
        })
    }

    /// The total once these skills have left, and the plugins that go off with them.
    pub fn total_without(
        &self,
        leaving: &[&str],
        traffic: &Traffic,
        library: &Library,
    ) -> MonthlyCost {
        let plugins = library.lists.plugins_that_leave_with(library, leaving);
        let stays = |item: &&BillItem| match item.kind {
            ItemKind::Skill => !leaving.contains(&item.name.as_str()),
            ItemKind::Plugin => !plugins.contains(&item.name.as_str()),
            ItemKind::Memory => true,
        };
        let staying = self.items.iter().filter(stays).map(|item| item.cost);
        let refill = traffic.lines(&refill(leaving, &plugins, library));
        let after: MonthlyCost = staying.chain(refill).sum();

        // The refill is priced for every project, though what left may have been in only one.
        let today = self.total();
        if after.tokens > today.tokens {
            today
        } else {
            after
        }
    }
}

/// In a list that is full, descriptions that had no room take the place of those that leave.
fn refill(leaving: &[&str], plugins: &[&str], library: &Library) -> Weight {
    let mut freed = Weight::default();
    for skill in &library.skills {
        if skill.plugin.is_none() && leaving.contains(&skill.id.as_str()) {
            freed += skill.weight();
        }
    }
    for plugin in &library.plugins {
        if plugins.contains(&plugin.name.as_str()) {
            freed += library.weight_of_plugin(plugin);
        }
    }

    let mut refill = Weight::default();
    for list in library.lists_without(leaving.iter().copied()) {
        let agent = match list.agent.as_str() {
            "codex" => AgentApp::Codex,
            _ => AgentApp::ClaudeCode,
        };
        let chars = freed.chars_for(agent).saturating_sub(list.saved());
        let size = TextSize {
            chars,
            bytes: chars,
        };
        refill += Weight::of(agent, None, size);
    }
    refill
}

/// All the calls that one agent made to one model, however long ago.
#[derive(Serialize)]
pub struct ModelCalls {
    agent: AgentApp,
    model: String,
    calls: u64,
    /// Neither read from the cache nor written to it.
    input_tokens: u64,
    cache_read_tokens: u64,
    cache_write_tokens: u64,
    output_tokens: u64,
}

impl ModelCalls {
    pub fn all(history: &History) -> Vec<Self> {
        let mut totals = BTreeMap::<_, CallTotal>::new();
        for (group, total) in &history.calls.groups {
            let key = (group.agent, &*group.model);
            totals.entry(key).or_default().add(*total);
        }
        let mut rows = Vec::new();
        for ((agent, model), total) in totals {
            rows.push(Self {
                agent,
                model: model.to_owned(),
                calls: total.calls,
                input_tokens: total.tokens.input,
                cache_read_tokens: total.tokens.cache_read,
                cache_write_tokens: total.tokens.cache_write,
                output_tokens: total.tokens.output,
            });
        }
        rows
    }
}
