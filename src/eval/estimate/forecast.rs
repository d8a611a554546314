//! The work that one skill is likely to take, less what is cached. It comes from playing the real rule against
//! imagined skills.

use std::borrow::Cow;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::amount::{Amount, AmountRange};
use super::estimator::Estimator;
use crate::base::record::{CaseKind, Side};
use crate::eval::draft::{self, CaseCounts};
use crate::eval::setup::RunSetup;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::verdict::{CaseSide, Evidence, Observation, SamplingPlan, TrialId};
use crate::eval::{review, scoring, tally};

/// The chance of passing a check without and with the skill, for essential, strong, modest, useless, outgrown and
/// harmful skills. The mix takes about as many trials as published outcomes do.
const IMAGINED: [(f64, f64); 8] = [
    (0.0, 1.0),
    (0.1, 0.9),
    (0.3, 0.9),
    (0.5, 0.8),
    (0.5, 0.5),
    (0.95, 0.95),
    (1.0, 1.0),
    (0.9, 0.2),
];
/// The checks of a case that is yet to be drafted.
const DRAFTED_CHECKS: usize = 3;

/// How far a trial's size may be from the guess, as the standard deviation of a logarithm: with nothing learnt, with
/// runs elsewhere or on the provider's other models, and with runs here on this one.
const SIZE_SPREAD: [f64; 3] = [0.75, 0.5, 0.3];
/// The same for the count of trials, beyond the luck of each skill: a whole library may be easier than imagined.
const LIBRARY_SPREAD: f64 = 0.2;
/// The same for the luck, at the most. The rule has a least and a greatest count, which a log-normal curve has not.
const MOST_LUCK: f64 = 0.43;
/// The 90th percentile of the normal distribution.
const Z_90: f64 = 1.2816;

#[derive(Clone, Copy, Default)]
pub struct Forecast {
    pub expected: Amount,
    /// The variance of `expected.trials`.
    variance: f64,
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
    plan: Cow<'a, SkillPlan>,
    cached: FxHashMap<TrialId, CacheState>,
    guesses: FxHashMap<CaseSide, Amount>,
}

impl Forecast {
    pub fn new(estimator: &Estimator, plan: &SkillPlan, setup: Option<&RunSetup>) -> Result<Self> {
        let (cached, guesses) = Default::default();
        let mut player = Player {
            estimator,
            setup,
            plan: Cow::Borrowed(plan),
            cached,
            guesses,
        };
        player.take_cached_drafts()?;
        let mut sampling = player.plan.record.sampling.clone();
        let plays = IMAGINED
            .iter()
            .zip(0..)
            .map(|(&chances, seed)| player.play(sampling.clone(), chances, seed));
        let (plays, waits): (Vec<Amount>, Vec<f64>) = plays.collect::<Result<_>>()?;
        let share = 1.0 / plays.len() as f64;
        let mean = plays.iter().copied().sum::<Amount>() * share;
        let least_trials = plays
            .iter()
            .map(|play| play.trials)
            .fold(mean.trials, f64::min);
        let further_trials = mean.trials - least_trials;
        let learnt = estimator.correction.filter(|_| further_trials > 0.0);
        let count = learnt.map_or(1.0, |learnt| {
            (least_trials + further_trials * learnt.further_trials) / mean.trials
        });
        let reusable = player
            .cached
            .values()
            .filter(|cached| !matches!(cached, CacheState::Absent))
            .count();
        sampling.rule.rounds = Some(1);
        Ok(Self {
            expected: estimator.corrected(mean * count),
            variance: plays
                .iter()
                .map(|play| (count * (play.trials - mean.trials)).powi(2) * share)
                .sum(),
            least_trials,
            further_trials,
            one_round: estimator.corrected(player.play(sampling, IMAGINED[0], 0)?.0),
            shortest_seconds: estimator
                .corrected(Amount {
                    seconds: waits.iter().sum::<f64>() * share,
                    ..mean
                })
                .seconds,
            reusable,
        })
    }

    /// The 10th percentile, the mean and the 90th percentile.
    pub fn range(&self, estimator: &Estimator) -> AmountRange {
        let luck = (self.variance / self.expected.trials.max(1.0).powi(2))
            .ln_1p()
            .sqrt()
            .min(MOST_LUCK);
        let count = if self.variance > 0.0 {
            luck.hypot(LIBRARY_SPREAD)
        } else {
            0.0
        };
        let size = SIZE_SPREAD[estimator
            .correction
            .map_or(0, |learnt| 1 + usize::from(learnt.is_like_for_like))];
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
            least_trials: a.least_trials + b.least_trials,
            further_trials: a.further_trials + b.further_trials,
            one_round: a.one_round + b.one_round,
            shortest_seconds: a.shortest_seconds.max(b.shortest_seconds),
            reusable: a.reusable + b.reusable,
        })
    }
}

impl Player<'_> {
    /// Follows a run with `--draft` as far as the cache goes, so that its drafts are not priced again.
    fn take_cached_drafts(&mut self) -> Result<()> {
        let (Some(setup), mut evidence) = (self.setup, Evidence::default()) else {
            return Ok(());
        };
        while self.plan.record.sampling.more_cases {
            let wanted = draft::wanted(&self.plan.record.sampling, &evidence);
            let known = evidence.len();
            for id in wanted.trials {
                if let CacheState::Whole(seen) = self.cached(id)? {
                    evidence.insert(id, Some(seen));
                }
            }
            match wanted
                .cases
                .map(|more| self.plan.cached_draft(&setup.cache, more))
                .transpose()?
                .flatten()
            {
                Some(draft) => self.plan = Cow::Owned(self.plan.with_draft(Ok(draft))?),
                None if evidence.len() == known => break,
                None => {}
            }
        }
        Ok(())
    }

    /// The work that the rule would ask for if what is not cached passed with these chances, and the seconds that it
    /// would take with jobs to spare.
    fn play(
        &mut self,
        mut sampling: SamplingPlan,
        (without, with): (f64, f64),
        seed: u64,
    ) -> Result<(Amount, f64)> {
        let mut luck = fastrand::Rng::with_seed(seed);
        let mut evidence = Evidence::default();
        let mut total = Amount::default();
        let mut waited = 0.0;
        loop {
            let wanted = draft::wanted(&sampling, &evidence);
            let mut longest = 0.0_f64;
            if let Some(more) = wanted.cases {
                let drafting = self
                    .plan
                    .draft_prompt(more)
                    .map(|prompt| self.estimator.prompt(&prompt).expected);
                total += drafting.unwrap_or_default();
                longest = drafting.unwrap_or_default().seconds;
                imagine_cases(&mut sampling, more);
            } else if wanted.trials.is_empty() {
                if let Some(setup) = self
                    .setup
                    .filter(|setup| setup.reviews && wanted.verdict.needs_review())
                    && (total.calls > 0.0
                        || !review::is_cached(&setup.cache, &self.plan, &wanted.verdict)?)
                {
                    total += self.estimator.review(review::prompt_bytes(&self.plan));
                }
                return Ok((total, waited));
            }
            for id in wanted.trials {
                let cost = match self.cached(id)? {
                    CacheState::Whole(seen) => {
                        evidence.insert(id, Some(seen));
                        continue;
                    }
                    CacheState::Unjudged => self.estimator.judging(&self.plan, id.cell),
                    CacheState::Absent => *self
                        .guesses
                        .entry(id.cell)
                        .or_insert_with(|| self.estimator.trial(&self.plan, id.cell)),
                };
                (total, longest) = (total + cost, longest.max(cost.seconds));
                let chance = if id.cell.side == Side::Baseline {
                    without
                } else {
                    with
                };
                let case = self.plan.suite.cases(id.cell.kind).get(id.cell.case);
                let passes = (0..case.map_or(DRAFTED_CHECKS, |case| case.checks.len()))
                    .map(|_| luck.f64() < chance);
                let loaded = id.cell.kind == CaseKind::ShouldTrigger;
                evidence.insert(
                    id,
                    Some(Observation {
                        passes: passes.collect(),
                        loaded,
                        ..Observation::default()
                    }),
                );
            }
            waited += longest;
        }
    }

    fn cached(&mut self, id: TrialId) -> Result<CacheState> {
        let plan = &*self.plan;
        let exists = id.cell.case < self.plan.suite.cases(id.cell.kind).len();
        let Some(RunSetup { cache, .. }) = self.setup.filter(|_| exists) else {
            return Ok(CacheState::Absent);
        };
        if let Some(known) = self.cached.get(&id) {
            return Ok(known.clone());
        }
        let mut found = CacheState::Absent;
        if let Some(hit) = cache.artifacts(plan, id)? {
            let scored = cache.marks(plan, id, &hit.value)?.and_then(|marks| {
                scoring::score(plan, id.cell, hit.value, &marks, cache.conditions.has_tools).ok()
            });
            found = scored.map_or(CacheState::Unjudged, |(answer, results)| {
                CacheState::Whole(tally::observe(&plan.id, &answer, &results))
            });
        }
        Ok(self.cached.entry(id).or_insert(found).clone())
    }
}

fn imagine_cases(sampling: &mut SamplingPlan, more: CaseCounts) {
    let next = sampling.scored.len() + sampling.unchecked.len();
    sampling
        .scored
        .extend((next..next + more.should_trigger).map(|case| (case, DRAFTED_CHECKS)));
    sampling.must_not += more.should_not_trigger;
}
