//! What a run's money can buy, in words.

use super::figures::{self, grouped};
use crate::base::text::{count, some_of};
use crate::eval::estimate::{MostSaved, Prospect, RunEstimate};
use crate::model::dollars;

/// A paragraph each.
pub fn notes(run: &RunEstimate, prospect: &Prospect) -> Vec<String> {
    let mut notes = Vec::from_iter(coverage(run, prospect));
    if let Some(budget) = prospect.budget
        && prospect.finishes.len() < run.forecasts.len()
        && run.reserve > budget / 10.0
    {
        notes.push(format!(
            "A call is sent only while {}, its worst case, is left. A lower --max-tokens lowers that.",
            dollars(run.reserve)
        ));
    }
    if let Some(most) = &prospect.most_saved
        && !prospect.finishes.is_empty()
    {
        notes.push(saving(most));
    }
    notes
}

/// `None` where nothing limits the run.
fn coverage(run: &RunEstimate, prospect: &Prospect) -> Option<String> {
    let is_priced = run.estimate.high.spent.cost_usd.is_some();
    let budget = if is_priced { prospect.budget } else { None };
    let limit = match (budget.map(dollars), prospect.max_trials) {
        (Some(budget), Some(most)) => format!("A budget of {budget} and --max-trials {most}"),
        (Some(budget), None) => format!("A budget of {budget}"),
        (None, Some(most)) => format!("--max-trials {most}"),
        (None, None) => return None,
    };
    let covered = prospect.finishes.len();
    let all = run.forecasts.len();
    let start = format!("{limit} should cover {covered} of {}", count(all, "skill"));
    Some(if covered == all {
        format!("{start}.")
    } else if covered == 0 {
        format!("{start}, so the run may end with no verdict that you can act on.")
    } else {
        format!(
            "{start}, those with the most at stake: {}. The rest wait for more.",
            some_of(&prospect.finishes)
        )
    })
}

fn saving(most: &MostSaved) -> String {
    if most.skills == 0 && most.archived > 0 {
        return format!(
            "No verdict here could save anything, though {} could earn a place again.",
            count(most.archived, "archived skill")
        );
    }
    if most.skills == 0 {
        return "No verdict here could make your agent's requests smaller: each of these skills is pinned, \
                needed, unlisted, or part of a plugin that would stay on. The run can only show which do harm."
            .to_owned();
    }
    let monthly = match most.monthly {
        Some(cost) => {
            let days = count(most.days as usize, "day");
            format!(", and {}, going by {days} of logs.", figures::monthly(cost))
        }
        None => ". No log says what that comes to in a month.".to_owned(),
    };
    format!(
        "At most, removing {} would save {} characters a turn{monthly} A description alone seldom repays its \
         test: the gain is in skills that load, and then do harm or add cost.",
        count(most.skills, "skill"),
        grouped(most.chars_per_turn)
    )
}
