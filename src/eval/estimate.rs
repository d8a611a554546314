//! What a run will cost, less what is cached. The counts of trials come from playing the real rule
//! against imagined skills.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::plan::Plan;
use super::shelf::{self, Shelf};
use super::subject::Subject;
use super::work::{Prices, Range, Volume, Work};
use crate::checks::{self, judge};
use crate::record::{Kind, Side, Spent};
use crate::results::Scale;
use crate::verdict::{Cell, Design, Evidence, Seen, Slot};

/// The chance of passing without and with the skill: the clear cases, which end soonest…
const CLEAR: [(f64, f64); 4] = [(0.0, 1.0), (1.0, 1.0), (1.0, 0.0), (0.0, 0.0)];
/// …and a mix of essential, outgrown, useless and modest skills.
const USUAL: [(f64, f64); 6] = [(0.05, 0.95), (0.3, 0.9), (0.95, 0.95), (1.0, 1.0), (0.5, 0.5), (0.5, 0.8)];

pub struct Forecast {
    pub range: Range,
    /// The expected work with `--rounds 1`.
    pub one_round: Work,
    /// Trials that the cache already has.
    pub reusable: usize,
}

pub struct Forecaster<'a> {
    /// Absent when no model is named, since a cache key needs one.
    pub shelf: Option<&'a Shelf>,
    /// The agent's own prompt.
    pub prompt_bytes: usize,
    pub max_turns: u32,
    pub max_tokens: u32,
    /// What earlier runs taught.
    pub scale: Option<Scale>,
}

#[derive(Clone)]
enum Cached {
    Whole(Seen),
    Unjudged,
    Absent,
}

/// One subject's slots, looked up and priced once each.
struct Ledger<'a> {
    forecaster: &'a Forecaster<'a>,
    subject: &'a Subject,
    cached: FxHashMap<Slot, Cached>,
    cells: FxHashMap<Cell, Range>,
}

impl Forecaster<'_> {
    pub fn forecast(&self, subject: &Subject) -> Result<Forecast> {
        let mut ledger =
            Ledger { forecaster: self, subject, cached: FxHashMap::default(), cells: FxHashMap::default() };
        let design = &subject.design;
        let mut plays = |skills: &[(f64, f64)]| {
            skills.iter().map(|&chances| ledger.play(design, chances)).collect::<Result<Vec<_>>>()
        };
        let (clear, usual) = (plays(&CLEAR)?, plays(&USUAL)?);
        let least = clear
            .iter()
            .chain(&usual)
            .map(|range| range.low)
            .min_by(|a, b| a.calls().total_cmp(&b.calls()))
            .unwrap_or_default();
        let expected =
            usual.iter().fold(Work::default(), |sum, range| sum + range.expected).times(1.0 / USUAL.len() as f64);
        let reusable = ledger.cached.values().filter(|cached| !matches!(cached, Cached::Absent)).count();
        let mut high = Work::default();
        if expected.calls() > 0.0 {
            for slot in design.most() {
                high = high + ledger.cost(slot)?.high;
            }
        }
        let once = Design { rule: crate::verdict::Rule { rounds: Some(1), ..design.rule }, ..design.clone() };
        Ok(Forecast {
            range: Range { low: least, expected, high },
            one_round: ledger.play(&once, CLEAR[0])?.expected,
            reusable,
        })
    }

    /// The first guess at one trial's calls and tokens, before anything learnt is applied.
    pub fn first_guess(&self, subject: &Subject, cell: Cell) -> Spent {
        let Volume { calls, input, output } = self.agent_volumes(subject, cell)[1];
        Spent { calls: calls as u64, input_tokens: input as u64, output_tokens: output as u64, cost_usd: None }
    }

    /// About the size of the largest first request of a trial.
    pub fn largest_request(&self, plan: &Plan) -> usize {
        let sizes = plan.subjects.iter().flat_map(|subject| {
            (0..subject.suite.should_trigger.len())
                .map(|case| self.request_bytes(subject, Cell::should(Side::Profile, case)))
        });
        sizes.max().unwrap_or(self.prompt_bytes)
    }

    /// The dearest call's worst case, which a budget must still have left for any call to be sent.
    pub fn reserve(&self, plan: &Plan, prices: Prices) -> f64 {
        let bytes = self.largest_request(plan);
        let judge = prices.judge.filter(|_| plan.asks_a_judge());
        prices.agent.iter().chain(&judge).map(|price| price.worst_case(bytes, self.max_tokens)).fold(0.0, f64::max)
    }

    fn request_bytes(&self, subject: &Subject, cell: Cell) -> usize {
        let lineup = subject.lineup(cell.side);
        let skills = lineup.skills.iter().map(|bundle| &bundle.skill);
        let skills = skills.map(|skill| {
            skill.id.len()
                + skill.description.len()
                + if lineup.preload.contains(&skill.id) { skill.source.len() } else { 0 }
        });
        self.prompt_bytes + skills.sum::<usize>() + subject.case(cell).request.len()
    }

    /// Low is one call with a one-word answer and the shared prompt cached. High is a long, thinking
    /// answer with extra tool calls, in a script that takes many tokens.
    fn agent_volumes(&self, subject: &Subject, cell: Cell) -> [Volume; 3] {
        let (case, lineup) = (subject.case(cell), subject.lineup(cell.side));
        let is_offered = |skill: &&crate::library::Skill| skill.id == subject.id && !lineup.preload.contains(&skill.id);
        let body = lineup
            .skills
            .iter()
            .map(|bundle| &bundle.skill)
            .find(is_offered)
            .filter(|_| !case.checks.is_empty())
            .map_or(0, |skill| skill.source.len());
        let has_files = checks::needs_tools(case) || case.has_files();
        let calls = 1 + usize::from(body > 0) + 2 * usize::from(has_files) + case.replies.len();
        let later = body + case.files.values().map(String::len).sum::<usize>();
        let volume = |calls: usize, bytes_per_token: f64, output: u32| {
            let (calls, output) = (calls.min(self.max_turns as usize) as f64, f64::from(output.min(self.max_tokens)));
            let prompts =
                (calls * self.request_bytes(subject, cell) as f64 + (calls - 1.0) * later as f64) / bytes_per_token;
            Volume { calls, input: prompts + output * calls * (calls - 1.0) / 2.0, output: output * calls }
        };
        let low = Volume { calls: 1.0, input: (case.request.len() / 8) as f64, output: 1.0 };
        [low, volume(calls, 4.0, 350), volume(calls + if has_files { 4 } else { 1 }, 2.5, 1500)]
    }

    fn cell(&self, subject: &Subject, cell: Cell) -> Range {
        let [low, mut expected, mut high] = self.agent_volumes(subject, cell);
        if let Some(scale) = self.scale {
            expected = expected
                .each(Volume { calls: scale.calls, input: scale.input, output: scale.output }, |a, b| a * b)
                .each(low, f64::max);
            high = high.each(expected, |high, expected| high.max(2.0 * expected));
        }
        let case = subject.case(cell);
        let criteria = judge::criteria(case);
        let asked = (case.request.len() + criteria.iter().map(|criterion| criterion.len()).sum::<usize>()) as f64;
        let (prompt, each) = (asked + judge::SYSTEM.len() as f64, criteria.len() as f64);
        let work = |agent, input: f64, output: f64| {
            let judge = Volume { calls: 1.0, input, output: output.min(self.max_tokens.into()) };
            Work { trials: 1.0, agent, judge: if criteria.is_empty() { Volume::default() } else { judge } }
        };
        Range {
            low: work(low, asked / 8.0, 1.0),
            expected: work(expected, prompt / 4.0 + expected.output, 150.0 + 50.0 * each),
            high: work(high, prompt / 2.5 + high.output, 1000.0 + 150.0 * each),
        }
    }
}

impl Ledger<'_> {
    /// The work that the rule would ask for, if what is not cached passed with these chances.
    fn play(&mut self, design: &Design, (without, with): (f64, f64)) -> Result<Range> {
        let mut luck = fastrand::Rng::with_seed(7);
        let (mut evidence, mut total) = (Evidence::default(), Range::default());
        loop {
            let wanted = design.assess(&evidence).wanted;
            if wanted.is_empty() {
                return Ok(total);
            }
            for slot in wanted {
                total = total + self.cost(slot)?;
                let seen = if let Cached::Whole(seen) = self.cached(slot)? {
                    seen
                } else {
                    let chance = if slot.cell.side == Side::Baseline { without } else { with };
                    let passes = self.subject.case(slot.cell).checks.iter().map(|_| luck.f64() < chance).collect();
                    Seen { passes, loaded: slot.cell.kind == Kind::ShouldTrigger, ..Seen::default() }
                };
                evidence.insert(slot, Some(seen));
            }
        }
    }

    fn cost(&mut self, slot: Slot) -> Result<Range> {
        let range = *self.cells.entry(slot.cell).or_insert_with(|| self.forecaster.cell(self.subject, slot.cell));
        let judge_only = |work: Work| Work { judge: work.judge, ..Work::default() };
        Ok(match self.cached(slot)? {
            Cached::Whole(_) => Range::default(),
            Cached::Unjudged => {
                Range { low: judge_only(range.low), expected: judge_only(range.expected), high: judge_only(range.high) }
            }
            Cached::Absent => range,
        })
    }

    fn cached(&mut self, slot: Slot) -> Result<Cached> {
        let Some(shelf) = self.forecaster.shelf else { return Ok(Cached::Absent) };
        if let Some(known) = self.cached.get(&slot) {
            return Ok(known.clone());
        }
        let mut found = Cached::Absent;
        if let Some(hit) = shelf.remains(self.subject, slot)? {
            let scored = shelf
                .marks(self.subject, slot, &hit.value.answer)?
                .and_then(|marks| shelf.score(self.subject, slot, hit.value, &marks).ok());
            found = scored.map_or(Cached::Unjudged, |(answer, results)| {
                Cached::Whole(shelf::seen(&self.subject.id, &answer, &results))
            });
        }
        Ok(self.cached.entry(slot).or_insert(found).clone())
    }
}
