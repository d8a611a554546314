//! What a text costs a month, at the pace and the prices of the calls in the logs.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;

use super::installed;
use crate::base::config::Settings;
use crate::base::record::Tokens;
use crate::history::logs::{CallGroup, CallTotal, History, PlaceFinder, SessionPlace, day_of};
use crate::library::{AgentApp, Library, LoadedDoc, MonthlyCost, Plugin, Skill, TextSize, Weight};
use crate::model::{CallOptions, ModelId, Provider};

pub const MONTH_DAYS: i64 = 30;
/// A cost is unknown if more than this share of its tokens went to models without a price.
const MOST_UNPRICED: f64 = 0.05;

/// The calls of the logs' last 30 days. Ask it for the monthly cost of a skill, a plugin or a memory
/// doc. Each answer is `None` if no logged call carried the text, since its cost is then unknown.
pub struct Traffic {
    /// How many days the calls span, which is at most 30.
    pub days: i64,
    /// How many of those days had a call.
    pub active_days: usize,
    /// How many calls there were.
    pub calls: u64,
    /// Counted from 1970.
    pub last_day: i64,
    /// The calls of each model that has no price.
    pub unpriced: BTreeMap<String, u64>,
    streams: Vec<Stream>,
    /// The calls that carried each skill's body, by its id.
    after_loads: HashMap<String, Charge>,
}

/// The calls of one agent in one folder.
struct Stream {
    agent: AgentApp,
    place: SessionPlace,
    all: Charge,
    with_skill_list: Charge,
}

/// Tokens and their cost. For a set of calls, it is what one token in each of them comes to.
#[derive(Clone, Copy, Default)]
struct Charge {
    tokens: f64,
    unpriced_tokens: f64,
    usd: f64,
}

impl Charge {
    fn of_one_token(usd: Option<f64>) -> Self {
        Self {
            tokens: 1.0,
            unpriced_tokens: if usd.is_some() { 0.0 } else { 1.0 },
            usd: usd.unwrap_or_default(),
        }
    }

    fn add(&mut self, other: Self, times: f64) {
        self.tokens += other.tokens * times;
        self.unpriced_tokens += other.unpriced_tokens * times;
        self.usd += other.usd * times;
    }
}

impl Traffic {
    /// `None` if the logs record no call.
    pub fn of(
        history: &History,
        library: &Library,
        prices: &CallOptions,
        settings: &Settings,
    ) -> Option<Self> {
        let groups = &history.calls.groups;
        // A call that a wrong clock puts in the future must not push the real ones out of the month.
        let tomorrow = day_of(Timestamp::now()) + 1;
        let days = groups.iter().map(|(group, _)| group.day);
        let last_day = days.clone().filter(|day| *day <= tomorrow).max()?;
        let first_day = days.min()?.max(last_day + 1 - MONTH_DAYS);
        let is_recent = |group: &CallGroup| (first_day..=last_day).contains(&group.day);
        let recent = groups.iter().filter(|(group, _)| is_recent(group));

        let token_prices = token_prices(recent.clone(), prices);
        let active_days: HashSet<_> = recent.clone().map(|(group, _)| group.day).collect();
        let mut traffic = Self {
            days: last_day + 1 - first_day,
            active_days: active_days.len(),
            calls: 0,
            last_day,
            unpriced: BTreeMap::new(),
            streams: Vec::new(),
            after_loads: HashMap::new(),
        };
        let mut finder = PlaceFinder::new(history, settings);
        let mut streams = BTreeMap::new();
        for (group, total) in recent {
            let price = token_prices[&(group.agent, &*group.model)];
            traffic.calls += total.calls;
            if price.is_none() {
                *traffic.unpriced.entry(group.model.to_string()).or_default() += total.calls;
            }
            let key = (group.agent, &*group.project);
            let stream = streams.entry(key).or_insert_with(|| Stream {
                agent: group.agent,
                place: finder.place(&group.project),
                all: Charge::default(),
                with_skill_list: Charge::default(),
            });
            let one_token = Charge::of_one_token(price);
            stream.all.add(one_token, total.calls as f64);
            if group.lists_skills {
                stream.with_skill_list.add(one_token, total.calls as f64);
            }
        }
        traffic.streams = streams.into_values().collect();

        let mut skills = HashMap::new();
        for (after, calls) in &history.calls.after_loads {
            let (group, _) = &groups[after.group];
            let skill = skills
                .entry(&after.skill)
                .or_insert_with(|| installed(library, &after.skill));
            if let Some(skill) = skill
                && is_recent(group)
            {
                let price = token_prices[&(group.agent, &*group.model)];
                let charge = traffic.after_loads.entry(skill.id.clone()).or_default();
                charge.add(Charge::of_one_token(price), *calls as f64);
            }
        }
        Some(traffic)
    }

    /// Its line in the list on every call, and its body on the calls that followed a load.
    pub fn skill(&self, skill: &Skill) -> Option<MonthlyCost> {
        let mut charge = self.in_the_list(&skill.weight());
        self.add_body(&mut charge, skill);
        self.monthly(charge)
    }

    /// Its skills, and the lines of its commands and agents.
    pub fn plugin(&self, plugin: &Plugin, library: &Library) -> Option<MonthlyCost> {
        let mut charge = self.in_the_list(&library.weight_of_plugin(plugin));
        for skill in library.listed_skills().filter(|skill| plugin.has(skill)) {
            self.add_body(&mut charge, skill);
        }
        self.monthly(charge)
    }

    pub fn memory(&self, doc: &LoadedDoc) -> Option<MonthlyCost> {
        self.monthly(self.carried(&doc.weight, |stream| stream.all))
    }

    /// So many bytes of a skill's body.
    pub fn part_of_body(&self, skill: &Skill, bytes: usize) -> Option<MonthlyCost> {
        let mut charge = Charge::default();
        charge.add(
            *self.after_loads.get(&skill.id)?,
            size_of_part(bytes).tokens(),
        );
        self.monthly(charge)
    }

    /// So many bytes of a memory doc, which agents load as these.
    pub fn part_of_memory(&self, docs: &[LoadedDoc], bytes: usize) -> Option<MonthlyCost> {
        let shares = docs.iter().flat_map(|doc| doc.weight.shares());
        let parts = shares.map(|it| Weight::of(it.agent, it.project.clone(), size_of_part(bytes)));
        self.monthly(self.carried(&parts.sum(), |stream| stream.all))
    }

    /// Lines of the skill list, such as the summed weights of skills that never load.
    pub fn lines(&self, weight: &Weight) -> Option<MonthlyCost> {
        self.monthly(self.in_the_list(weight))
    }

    fn in_the_list(&self, weight: &Weight) -> Charge {
        self.carried(weight, |stream| stream.with_skill_list)
    }

    fn carried(&self, weight: &Weight, calls_of: impl Fn(&Stream) -> Charge) -> Charge {
        let mut charge = Charge::default();
        for share in weight.shares() {
            for stream in &self.streams {
                if share.agent.covers(stream.agent) && stream.place.has(share.project.as_deref()) {
                    charge.add(calls_of(stream), share.size.tokens());
                }
            }
        }
        charge
    }

    fn add_body(&self, charge: &mut Charge, skill: &Skill) {
        if let Some(calls) = self.after_loads.get(&skill.id) {
            charge.add(*calls, TextSize::of(&skill.document.body).tokens());
        }
    }

    fn monthly(&self, charge: Charge) -> Option<MonthlyCost> {
        if charge.tokens == 0.0 {
            return None;
        }
        let scale = MONTH_DAYS as f64 / self.days as f64;
        let is_priced = charge.unpriced_tokens <= MOST_UNPRICED * charge.tokens;
        Some(MonthlyCost {
            tokens: (charge.tokens * scale).round() as u64,
            cost_usd: is_priced.then_some(charge.usd * scale),
        })
    }
}

/// Tokens are counted from bytes alone.
fn size_of_part(bytes: usize) -> TextSize {
    TextSize { chars: 0, bytes }
}

/// What a token of input cost with each model, at its logged mix of fresh, cached and written input.
fn token_prices<'a>(
    groups: impl Iterator<Item = &'a (CallGroup, CallTotal)>,
    prices: &CallOptions,
) -> HashMap<(AgentApp, &'a str), Option<f64>> {
    let mut totals = HashMap::<_, CallTotal>::new();
    for (group, total) in groups {
        let key = (group.agent, &*group.model);
        totals.entry(key).or_default().add(*total);
    }
    totals
        .into_iter()
        .map(|((agent, model), total)| ((agent, model), token_price(agent, model, total, prices)))
        .collect()
}

fn token_price(
    agent: AgentApp,
    model: &str,
    total: CallTotal,
    prices: &CallOptions,
) -> Option<f64> {
    let provider = match agent {
        AgentApp::ClaudeCode => Provider::Anthropic,
        AgentApp::Codex => Provider::OpenAi,
        AgentApp::Gemini => Provider::Gemini,
        AgentApp::Hermes | AgentApp::Other => return None,
    };
    let id = model.to_owned();
    let price = prices.price_of(&ModelId { provider, id })?;
    let input = Tokens {
        output: 0,
        ..total.tokens
    };
    let count = input.input + input.cache_read + input.cache_write;
    let usd = price.cost_of_many(total.calls, &input)
        + price.hour_surcharge(total.calls, &input, total.hour_writes);
    Some(usd / count as f64)
}
