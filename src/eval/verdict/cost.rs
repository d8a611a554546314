//! Does a trial cost clearly less with the skill?

use std::f64::consts::FRAC_PI_2;

use super::evidence::{Observation, SettledTry};
use super::pairs::PairedTrials;

/// The share of a trial's cost that is left once a third is cut.
const CHEAPER: f64 = 2.0 / 3.0;

/// The chance that the skill cuts the cost of a request of this kind by a third, by Student's t on
/// the logarithm of each case's ratio. `None` if the trials themselves did not cost that much less.
pub fn chance_cheaper(trials: &PairedTrials) -> Option<f64> {
    let is_priced = trials
        .both_sides()
        .flatten()
        .all(|seen| seen.used.cost_usd > Some(0.0));
    let cost = |seen: &Observation| match seen.used.cost_usd {
        Some(dollars) if is_priced => dollars,
        _ => seen.used.tokens,
    };
    let costs = case_costs(trials, cost);
    // A prompt cache cuts the dollars of one side alone if only its prompt is long enough to be
    // cached. So the saving must also show in the tokens, or in the dear ones that the model wrote.
    let is_less_work = is_cut_by_a_third(&case_costs(trials, |seen| seen.used.tokens))
        || is_cut_by_a_third(&case_costs(trials, |seen| seen.output_tokens));
    if !is_cut_by_a_third(&costs) || !is_less_work {
        return None;
    }
    let log_ratios: Vec<f64> = costs
        .iter()
        .map(|case| (case.with / case.without).ln())
        .collect();
    Some(chance_mean_is_below(&log_ratios, CHEAPER.ln()))
}

/// The mean cost of a case's trials on each side.
struct CaseCost {
    without: f64,
    with: f64,
}

/// Of the cases whose cost is known on both sides.
fn case_costs(trials: &PairedTrials, cost: impl Fn(&Observation) -> f64) -> Vec<CaseCost> {
    let mut costs = Vec::new();
    for case in &trials.cases {
        if let Some(without) = mean_cost(&case.without, &cost)
            && let Some(with) = mean_cost(&case.with, &cost)
        {
            costs.push(CaseCost { without, with });
        }
    }
    costs
}

fn is_cut_by_a_third(costs: &[CaseCost]) -> bool {
    let without: f64 = costs.iter().map(|case| case.without).sum();
    let with: f64 = costs.iter().map(|case| case.with).sum();
    !costs.is_empty() && with <= CHEAPER * without
}

/// `None` where no trial's cost is known. An agent that does not report its tokens is not free.
fn mean_cost(tries: &[SettledTry], cost: impl Fn(&Observation) -> f64) -> Option<f64> {
    let costs = tries.iter().flatten().map(|seen| cost(seen));
    let known: Vec<f64> = costs.filter(|&cost| cost > 0.0).collect();
    if known.is_empty() {
        return None;
    }
    Some(mean(&known))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Of the population that `values` are a sample of.
fn chance_mean_is_below(values: &[f64], bar: f64) -> f64 {
    let freedom = values.len() - 1;
    // One value tells nothing of the spread.
    if freedom == 0 {
        return 0.5;
    }
    let centre = mean(values);
    let scatter: f64 = values.iter().map(|value| (value - centre).powi(2)).sum();
    // Written as the angle whose tangent is t / √freedom, the density of t is a power of the cosine.
    let angle = (bar - centre).atan2((scatter / values.len() as f64).sqrt());
    0.5 + cosine_integral(freedom - 1, angle) / (2.0 * cosine_integral(freedom - 1, FRAC_PI_2))
}

/// The integral of that power of the cosine, from 0 to `angle`.
fn cosine_integral(power: usize, angle: f64) -> f64 {
    match power {
        0 => angle,
        1 => angle.sin(),
        _ => {
            let edge = angle.cos().powi(power as i32 - 1) * angle.sin();
            let rest = (power - 1) as f64 * cosine_integral(power - 2, angle);
            (edge + rest) / power as f64
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_chance_agrees_with_the_table_of_students_t() {
        // Each sample has a mean of 0, and the bar is the table's 95% point times its standard error.
        let samples: [(&[f64], f64); 3] = [
            (&[-1.0, 1.0], 6.314),
            (&[-1.0, 0.0, 1.0], 2.920 / 3.0_f64.sqrt()),
            (&[-1.0, -1.0, -1.0, 1.0, 1.0, 1.0], 2.015 / 5.0_f64.sqrt()),
        ];
        for (values, bar) in samples {
            let chance = super::chance_mean_is_below(values, bar);
            assert!((chance - 0.95).abs() < 1e-3, "{values:?}: {chance}");
        }
    }
}
