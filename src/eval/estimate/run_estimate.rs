//! A whole plan's estimate in trials, time and dollars, as `--dry-run` gives it.

use anyhow::Result;
use serde::Serialize;

use super::amount::{Amount, CostEstimate, CostFigure};
use super::estimator::Estimator;
use super::forecast::Forecast;
use crate::base::record::Reason;
use crate::eval::agent::AgentKind;
use crate::eval::model_settings::ModelSettings;
use crate::eval::needs::ToolNeed;
use crate::eval::plan::RunPlan;
use crate::eval::setup::RunSetup;
use crate::library::cases::Suite;
use crate::model::Price;

#[derive(Clone, Serialize)]
pub struct RunEstimate {
    pub model: Option<String>,
    pub agent: String,
    pub estimate: CostEstimate,
    /// The expected cost with `--rounds 1`.
    pub one_round: CostFigure,
    /// A routing run has none.
    #[serde(skip)]
    pub has_rounds: bool,
    pub expected_trials: usize,
    pub reusable_trials: usize,
    /// Whether earlier runs corrected it.
    pub learned: bool,
    /// A subscription pays, so the dollars are only what the same work would cost on a key.
    pub subscription: bool,
    pub skills: Vec<SkillEstimate>,
    /// The part of a budget that cannot be spent, in dollars: what must be left for a call to be sent.
    #[serde(skip)]
    pub reserve: f64,
    /// What a person should know about the prices and the budget.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// For each skill that the plan tries, in its order.
    #[serde(skip)]
    pub forecasts: Vec<Forecast>,
}

#[derive(Clone, Serialize)]
pub struct SkillEstimate {
    pub skill: String,
    pub should_trigger: usize,
    pub should_not_trigger: usize,
    pub checks: usize,
    /// Assertions that are shown and not scored.
    pub unscored: Vec<String>,
    /// What could not be carried over from other formats.
    pub notes: Vec<String>,
    pub needs: Vec<ToolNeed>,
    pub estimate: CostEstimate,
    pub one_round: CostFigure,
    /// Why it gets no trials, if it does not.
    pub reason: Option<Reason>,
}

#[derive(Default)]
struct Figures {
    estimate: CostEstimate,
    one_round: CostFigure,
}

impl RunEstimate {
    /// `setup` is absent when no model is named. `drafters` are the setups of all the run's models, in order.
    pub fn new(
        estimator: &Estimator,
        plan: &RunPlan,
        settings: &ModelSettings,
        setup: Option<&RunSetup>,
        drafters: &[&RunSetup],
        jobs: usize,
    ) -> Result<Self> {
        let forecasts = plan
            .skills
            .iter()
            .map(|skill| Forecast::new(estimator, skill, setup, drafters));
        let forecasts = forecasts.collect::<Result<Vec<_>>>()?;
        let judge_is_called = plan.asks_a_judge() || setup.is_some_and(|setup| setup.reviews);
        let is_priced =
            estimator.price.is_some() && (!judge_is_called || estimator.judge_price.is_some());
        let figures = |forecast: &Forecast| {
            let at_once = forecast.at_once(jobs);
            Figures {
                estimate: forecast.range().figures(is_priced, at_once),
                one_round: forecast.one_round.figure(is_priced, at_once),
            }
        };
        let line = |skill: &str,
                    suite: &Suite,
                    Figures {
                        estimate,
                        one_round,
                    },
                    reason| SkillEstimate {
            skill: skill.to_owned(),
            should_trigger: suite.should_trigger.len(),
            should_not_trigger: suite.should_not_trigger.len(),
            checks: suite
                .should_trigger
                .iter()
                .map(|case| case.checks.len())
                .sum(),
            unscored: suite
                .should_trigger
                .iter()
                .flat_map(|case| case.unscored.clone())
                .collect(),
            notes: suite.notes.iter().map(ToString::to_string).collect(),
            needs: plan.needs.get(skill).cloned().unwrap_or_default(),
            estimate,
            one_round,
            reason,
        };
        let tried = plan.skills.iter().zip(&forecasts);
        let tried =
            tried.map(|(skill, forecast)| line(&skill.id, &skill.suite, figures(forecast), None));
        let settled = plan.settled.iter().map(|it| {
            line(
                &it.row.skill,
                &it.suite,
                Figures::default(),
                Some(it.row.reason),
            )
        });
        let mut skills: Vec<_> = tried.chain(settled).collect();
        skills.sort_by(|a, b| a.skill.cmp(&b.skill));

        let total = Forecast::total(&forecasts);
        let Figures {
            estimate,
            one_round,
        } = figures(&total);
        let request_bytes = estimator.largest_request(plan);
        let reservation = |agent: &AgentKind, price: Option<Price>| {
            price.map_or(0.0, |price| {
                agent.reservation(price, request_bytes, estimator.max_tokens)
            })
        };
        let mut reserve = reservation(&settings.agent, estimator.price);
        if let Some(setup) = setup
            && judge_is_called
        {
            reserve = reserve.max(reservation(&setup.judge.agent, estimator.judge_price));
        }
        // A judge that the CLI cannot reach is paid for on a key.
        let pays_a_judge = judge_is_called
            && setup.is_some_and(|setup| matches!(setup.judge.agent, AgentKind::Builtin));
        let subscription = settings.is_on_subscription() && !pays_a_judge;
        Ok(Self {
            model: settings.model.as_ref().map(ToString::to_string),
            agent: settings.agent.to_string(),
            estimate,
            one_round,
            has_rounds: plan.skills.iter().all(|skill| !skill.is_for_routing()),
            expected_trials: estimate.expected.trials,
            reusable_trials: total.reusable,
            learned: estimator.correction.is_some(),
            subscription,
            reserve,
            notes: notes(settings, setup, judge_is_called, subscription),
            skills,
            forecasts,
        })
    }

    pub fn is_cached(&self) -> bool {
        self.estimate.high.spent.calls == 0
    }

    /// How many skills, in the plan's order, are expected to be finished within these limits.
    pub(super) fn covers(&self, budget: Option<f64>, max_trials: Option<usize>) -> usize {
        let most_usd = budget.map_or(f64::INFINITY, |usd| (usd - self.reserve).max(0.0));
        let most_trials = max_trials.map_or(f64::INFINITY, |trials| trials as f64);
        let mut total = Amount::default();
        for (covered, forecast) in self.forecasts.iter().enumerate() {
            total += forecast.expected;
            if total.usd > most_usd || total.trials > most_trials {
                return covered;
            }
        }
        self.forecasts.len()
    }
}

fn notes(
    settings: &ModelSettings,
    setup: Option<&RunSetup>,
    judge_is_called: bool,
    subscription: bool,
) -> Vec<String> {
    let Some(RunSetup { worker, judge, .. }) = setup else {
        return vec!["Name a --model to see its price and what is already cached.".to_owned()];
    };
    let mut notes = Vec::new();
    if worker.price().is_none() && !subscription {
        notes.push(worker.model.unknown_price());
    }
    if judge_is_called && judge.price().is_none() && judge.model != worker.model {
        notes.push(format!(
            "The price of the judge, {}, is unknown; give it with --price-file.",
            judge.model
        ));
    }
    notes.extend(settings.budget_caveat().map(str::to_owned));
    notes
}
