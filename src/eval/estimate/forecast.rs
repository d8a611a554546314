//! The work that one skill is likely to take, less what is cached. It comes from playing the real rule against
//! imagined skills.

use std::borrow::Cow;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::amount::{Amount, AmountRange};
use super::calibration::Footing;
use super::estimator::Estimator;
use crate::base::record::{CaseKind, Side};
use crate::eval::draft::growth::{self, WantedWork};
use crate::eval::draft::{CaseCounts, CaseDraft};
use crate::eval::review::ReviewKey;
use crate::eval::setup::RunSetup;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::trial_cache::TrialCache;
use crate::eval::verdict::{CaseSide, Evidence, Observation, SamplingPlan, TrialId};
use crate::eval::{review, scoring, tally};

/// Essential, strong, modest, useless, outgrown and harmful skills.
/// The mix takes about as many trials as published outcomes do.
const IMAGINED: [PassChances; 8] = [
    PassChances::new(0.0, 1.0),
    PassChances::new(0.1, 0.9),
    PassChances::new(0.3, 0.9),
    PassChances::new(0.5, 0.8),
    PassChances::new(0.5, 0.5),
    PassChances::new(0.95, 0.95),
    PassChances::new(1.0, 1.0),
    PassChances::new(0.9, 0.2),
];
/// The checks of a case that is yet to be drafted.
const DRAFTED_CHECKS: usize = 3;

/// How far the count of trials may be from the guess, beyond the luck of each skill, as the standard deviation of a
/// logarithm. A whole library may be easier than imagined.
const LIBRARY_SPREAD: f64 = 0.2;
/// The same for the luck, at the most. The rule has a least and a greatest count, which a log-normal curve has not.
const MOST_LUCK: f64 = 0.43;
/// The 90th percentile of the normal distribution.
const Z_90: f64 = 1.2816;

/// How far a trial's size may be from the guess, as the standard deviation of a logarithm.
fn size_spread(footing: Footing) -> f64 {
    match footing {
        Footing::Published => 0.75,
        Footing::Similar => 0.5,
        Footing::Same => 0.3,
    }
}

/// The chance that an imagined skill's trial passes a check, on each side.
#[derive(Clone, Copy)]
struct PassChances {
    without: f64,
    with: f64,
}

impl PassChances {
    const fn new(without: f64, with: f64) -> Self {
        Self { without, with }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Forecast {
    pub expected: Amount,
    /// The variance of `expected.trials`.
    variance: f64,
    /// The spread of its size, times its input tokens, so that those of several skills can be summed.
    weighted_spread: f64,
    /// The fewest trials that the rule can take, and the first guess at how many more it will.
    pub least_trials: f64,
    pub further_trials: f64,
    /// The work with `--rounds 1`.
    pub one_round: Amount,
    /// The seconds that it takes however many jobs there are, since later trials wait for earlier ones.
    pub shortest_seconds: f64,
    /// Trials that the cache already has.
    pub reusable: usize,
}

#[derive(Clone)]
enum CacheState {
    Whole(Observation),
    Unjudged,
    Absent,
}

/// One skill's trials, looked up and priced once each.
struct Player<'a> {
    estimator: &'a Estimator,
    /// Absent when no model is named, since a cache key needs one.
    setup: Option<&'a RunSetup>,
    /// A draft that any of them has cached serves all. The first pays for a new one.
    drafters: &'a [&'a RunSetup],
    plan: Cow<'a, SkillPlan>,
    cached: FxHashMap<TrialId, CacheState>,
    guesses: FxHashMap<CaseSide, Amount>,
}

impl Forecast {
    pub fn new(
        estimator: &Estimator,
        plan: &SkillPlan,
        setup: Option<&RunSetup>,
        drafters: &[&RunSetup],
    ) -> Result<Self> {
        let mut player = Player {
            estimator,
            setup,
            drafters,
            plan: Cow::Borrowed(plan),
            cached: FxHashMap::default(),
            guesses: FxHashMap::default(),
        };
        player.take_cached_drafts()?;
        let mut sampling = player.plan.record.sampling.clone();
        let mut plays = Vec::new();
        let mut waited = 0.0;
        for (chances, seed) in IMAGINED.into_iter().zip(0..) {
            let played = player.play(sampling.clone(), chances, seed)?;
            plays.push(played.work);
            waited += played.seconds;
        }
        let share = 1.0 / plays.len() as f64;
        let mean = plays.iter().copied().sum::<Amount>() * share;
        let least_trials = plays
            .iter()
            .map(|play| play.trials)
            .fold(mean.trials, f64::min);
        let further_trials = mean.trials - least_trials;
        let count = match &estimator.correction {
            Some(learnt) if further_trials > 0.0 => {
                (least_trials + further_trials * learnt.further_trials) / mean.trials
            }
            _ => 1.0,
        };
        let reusable = player
            .cached
            .values()
            .filter(|cached| !matches!(cached, CacheState::Absent))
            .count();
        sampling.rule.rounds = Some(1);
        let one_round = player.play(sampling, IMAGINED[0], 0)?.work;
        let waiting = Amount {
            seconds: waited * share,
            ..mean
        };
        let plan = &*player.plan;
        let expected = estimator.corrected(plan, mean * count);
        Ok(Self {
            expected,
            weighted_spread: size_spread(estimator.footing(plan)) * expected.input_tokens,
            variance: plays
                .iter()
                .map(|play| (count * (play.trials - mean.trials)).powi(2) * share)
                .sum(),
            least_trials,
            further_trials,
            one_round: estimator.corrected(plan, one_round),
            shortest_seconds: estimator.corrected(plan, waiting).seconds,
            reusable,
        })
    }

    /// The 10th percentile, the mean and the 90th percentile.
    pub fn range(&self) -> AmountRange {
        let luck = (self.variance / self.expected.trials.max(1.0).powi(2))
            .ln_1p()
            .sqrt()
            .min(MOST_LUCK);
        let count = if self.variance > 0.0 {
            luck.hypot(LIBRARY_SPREAD)
        } else {
            0.0
        };
        let size = self.weighted_spread / self.expected.input_tokens.max(1.0);
        let at = |z: f64| {
            let factor = |spread: f64| (z * spread - spread * spread / 2.0).exp();
            let trials = (self.expected.trials * factor(count)).max(self.least_trials);
            Amount {
                trials,
                ..self.expected * factor(size.hypot(count))
            }
        };
        AmountRange {
            low: at(-Z_90),
            expected: self.expected,
            high: at(Z_90),
        }
    }

    /// How many things are under way at a time, on average.
    pub fn at_once(&self, jobs: usize) -> f64 {
        (self.expected.seconds / self.shortest_seconds)
            .min(jobs as f64)
            .max(1.0)
    }

    pub fn total(skills: &[Self]) -> Self {
        skills.iter().fold(Self::default(), |a, b| Self {
            expected: a.expected + b.expected,
            variance: a.variance + b.variance,
            weighted_spread: a.weighted_spread + b.weighted_spread,
            least_trials: a.least_trials + b.least_trials,
            further_trials: a.further_trials + b.further_trials,
            one_round: a.one_round + b.one_round,
            shortest_seconds: a.shortest_seconds.max(b.shortest_seconds),
            reusable: a.reusable + b.reusable,
        })
    }
}

/// What the rule asked of one imagined skill.
#[derive(Default)]
struct Played {
    work: Amount,
    /// With jobs to spare.
    seconds: f64,
}

impl Player<'_> {
    /// Follows a run with `--draft` as far as the cache goes, so that its drafts are not priced again.
    fn take_cached_drafts(&mut self) -> Result<()> {
        let mut evidence = Evidence::default();
        while self.plan.record.sampling.more_cases {
            let wanted = growth::wanted(&self.plan.record.sampling, &evidence);
            let known = evidence.len();
            for id in wanted.trials {
                if let CacheState::Whole(seen) = self.cached(id)? {
                    evidence.insert(id, Some(seen));
                }
            }
            if let Some(more) = wanted.cases
                && let Some(draft) = self.cached_draft(more)?
            {
                self.plan = Cow::Owned(growth::grown(&self.plan, Ok(draft))?);
            } else if evidence.len() == known {
                break;
            }
        }
        Ok(())
    }

    fn cached_draft(&self, more: CaseCounts) -> Result<Option<CaseDraft>> {
        for drafter in self.drafters {
            if let Some(draft) = growth::cached(&self.plan, &drafter.cache, more)? {
                return Ok(Some(draft));
            }
        }
        Ok(None)
    }

    fn pays_for_drafts(&self) -> bool {
        let is_first = |setup: &RunSetup| setup.worker.model == self.drafters[0].worker.model;
        self.setup.is_none_or(is_first)
    }

    /// Plays the rule to its end. What is not cached passes with these chances.
    fn play(
        &mut self,
        mut sampling: SamplingPlan,
        chances: PassChances,
        seed: u64,
    ) -> Result<Played> {
        let mut luck = fastrand::Rng::with_seed(seed);
        let mut evidence = Evidence::default();
        let mut played = Played::default();
        loop {
            let wanted = growth::wanted(&sampling, &evidence);
            let mut longest = 0.0_f64;
            if let Some(more) = wanted.cases {
                if self.pays_for_drafts()
                    && let Some(prompt) = growth::prompt(&self.plan, more)
                {
                    let drafting = self.estimator.prompt(&prompt).expected;
                    played.work += drafting;
                    longest = drafting.seconds;
                }
                imagine_cases(&mut sampling, more);
            } else if wanted.trials.is_empty() {
                if self.pays_for_review(&wanted, played.work)? {
                    played.work += self.estimator.review(review::prompt_bytes(&self.plan));
                }
                return Ok(played);
            }
            for id in wanted.trials {
                let cost = match self.cached(id)? {
                    CacheState::Whole(seen) => {
                        evidence.insert(id, Some(seen));
                        continue;
                    }
                    CacheState::Unjudged => self.estimator.judging(&self.plan, id.cell),
                    CacheState::Absent => self.guess(id.cell),
                };
                played.work += cost;
                longest = longest.max(cost.seconds);
                evidence.insert(id, Some(self.imagine(id.cell, chances, &mut luck)));
            }
            played.seconds += longest;
        }
    }

    fn guess(&mut self, cell: CaseSide) -> Amount {
        let guess = || self.estimator.trial(&self.plan, cell);
        *self.guesses.entry(cell).or_insert_with(guess)
    }

    fn imagine(
        &self,
        cell: CaseSide,
        chances: PassChances,
        luck: &mut fastrand::Rng,
    ) -> Observation {
        let chance = match cell.side {
            Side::Baseline => chances.without,
            Side::Profile | Side::Preloaded => chances.with,
        };
        let case = self.plan.suite.cases(cell.kind).get(cell.case);
        let checks = case.map_or(DRAFTED_CHECKS, |case| case.checks.len());
        Observation {
            passes: (0..checks).map(|_| luck.f64() < chance).collect(),
            loaded: cell.kind == CaseKind::ShouldTrigger,
            ..Observation::default()
        }
    }

    /// A cached review is of use only if no new work came before it.
    fn pays_for_review(&self, end: &WantedWork, new_work: Amount) -> Result<bool> {
        let Some(setup) = self.setup else {
            return Ok(false);
        };
        if !setup.reviews || !end.ruling.needs_review() {
            return Ok(false);
        }
        if new_work.calls > 0.0 {
            return Ok(true);
        }
        let key = ReviewKey::new(&setup.cache, &self.plan, end.ruling.reason, &end.scores);
        Ok(key.look_up(&setup.cache)?.is_none())
    }

    fn cached(&mut self, id: TrialId) -> Result<CacheState> {
        let Some(setup) = self.setup else {
            return Ok(CacheState::Absent);
        };
        let is_yet_to_be_drafted = id.cell.case >= self.plan.suite.cases(id.cell.kind).len();
        if is_yet_to_be_drafted {
            return Ok(CacheState::Absent);
        }
        if let Some(known) = self.cached.get(&id) {
            return Ok(known.clone());
        }
        let found = look_up(&setup.cache, &self.plan, id)?;
        self.cached.insert(id, found.clone());
        Ok(found)
    }
}

fn look_up(cache: &TrialCache, plan: &SkillPlan, id: TrialId) -> Result<CacheState> {
    let Some(hit) = cache.artifacts(plan, id)? else {
        return Ok(CacheState::Absent);
    };
    let Some(marks) = cache.marks(plan, id, &hit.value)? else {
        return Ok(CacheState::Unjudged);
    };
    let has_tools = cache.conditions.has_tools;
    Ok(
        match scoring::score(plan, id.cell, hit.value, &marks, has_tools) {
            Ok(scored) => {
                CacheState::Whole(tally::observe(&plan.record, &scored.answer, &scored.checks))
            }
            Err(_) => CacheState::Unjudged,
        },
    )
}

fn imagine_cases(sampling: &mut SamplingPlan, more: CaseCounts) {
    let next = sampling.scored.len() + sampling.unchecked.len();
    sampling
        .scored
        .extend((next..next + more.should_trigger).map(|case| (case, DRAFTED_CHECKS)));
    sampling.must_not += more.should_not_trigger;
}
