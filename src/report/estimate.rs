//! What a run will cost, for the terminal.

use super::grid::Grid;
use crate::base::record::Reason;
use crate::base::text::count;
use crate::eval::estimate::{
    CostEstimate, CostFigure, JointEstimate, Prospect, RunEstimate, SkillEstimate,
};

pub fn skills(run: &RunEstimate) -> Grid {
    let headings = [
        "SKILL",
        ">SHOULD",
        ">MUST-NOT",
        ">TRIALS",
        ">LOW",
        ">EXPECTED",
        ">HIGH",
    ];
    let mut grid = Grid::new(&headings[..if run.subscription { 4 } else { headings.len() }]);
    for line in run.skills.iter().filter(|line| line.reason.is_none()) {
        let CostEstimate {
            low,
            expected,
            high,
        } = line.estimate;
        let counts = [
            line.should_trigger,
            line.should_not_trigger,
            expected.trials,
        ]
        .map(|count| count.to_string());
        let mut cells = vec![line.skill.clone()];
        cells.extend(counts);
        if !run.subscription {
            cells.extend([low, expected, high].map(|figure| figure.spent.dollars()));
        }
        grid.row(cells);
    }
    grid
}

/// The skills that get no trials, a line for each reason.
pub fn left_out(run: &RunEstimate) -> Vec<String> {
    let reasons = [
        (
            Reason::NoCases,
            "No cases; --draft writes them, except for archived skills",
        ),
        (Reason::Invalid, "Invalid"),
        (Reason::CannotRun, "Cannot run"),
        (Reason::Unchanged, "Unchanged"),
    ];
    let mut lines = Vec::new();
    for (reason, label) in reasons {
        let has_it = |line: &&SkillEstimate| line.reason == Some(reason);
        let names: Vec<_> = run
            .skills
            .iter()
            .filter(has_it)
            .map(|line| line.skill.as_str())
            .collect();
        if !names.is_empty() {
            lines.push(format!("{label} ({}): {}", names.len(), names.join(", ")));
        }
    }
    lines
}

pub fn totals(run: &RunEstimate) -> Grid {
    let headings = [
        "ESTIMATE",
        ">TRIALS",
        ">TIME",
        ">CALLS",
        ">TOKENS IN",
        ">TOKENS OUT",
        ">COST",
    ];
    let shown = headings.len() - usize::from(run.subscription);
    let mut grid = Grid::new(&headings[..shown]);
    let CostEstimate {
        low,
        expected,
        high,
    } = run.estimate;
    let mut figures = vec![("low", low), ("expected", expected), ("high", high)];
    if run.has_rounds {
        figures.push(("with --rounds 1", run.one_round));
    }
    for (name, figure) in figures {
        let CostFigure {
            spent,
            trials,
            seconds,
        } = figure;
        let counts =
            [spent.calls, spent.input_tokens, spent.output_tokens].map(|count| count.to_string());
        let cells = [name.to_owned(), trials.to_string(), duration(seconds)]
            .into_iter()
            .chain(counts);
        grid.row(cells.chain([spent.dollars()]).take(shown));
    }
    grid
}

/// Trials, time and dollars in one line.
pub fn brief(run: &RunEstimate) -> String {
    let CostEstimate {
        low,
        expected,
        high,
    } = run.estimate;
    let [time, shortest, longest] = [expected, low, high].map(|figure| duration(figure.seconds));
    let work = format!(
        "about {} in {time} ({shortest} to {longest})",
        count(expected.trials, "trial")
    );
    if run.subscription {
        work + ", on your subscription"
    } else {
        format!("{work}, {}", cost(&run.estimate))
    }
}

/// A line for each model, if there are several.
pub fn by_model(estimate: &JointEstimate) -> Vec<String> {
    if estimate.each.len() == 1 {
        return Vec::new();
    }
    let line = |run: &RunEstimate| {
        let model = run.model.as_deref().unwrap_or_default();
        format!("- {model}: {}.", brief(run))
    };
    estimate.each.iter().map(line).collect()
}

/// For work that is counted in calls.
pub fn brief_in_calls(estimate: &CostEstimate) -> String {
    let expected = estimate.expected.spent;
    let most = estimate.high.spent.calls;
    let calls = count(expected.calls as usize, "call");
    let tokens = expected.input_tokens + expected.output_tokens;
    format!(
        "{calls} (up to {most}), about {tokens} tokens, {}",
        cost(estimate)
    )
}

pub fn notes(run: &RunEstimate, prospect: &Prospect) -> Vec<String> {
    let mut notes = super::prospect::notes(run, prospect);
    if run.reusable_trials > 0 {
        notes.push(format!(
            "The cache already has {}, which cost nothing.",
            count(run.reusable_trials, "trial")
        ));
    }
    if let unscored @ 1.. = run.skills.iter().map(|line| line.unscored.len()).sum() {
        notes.push(format!(
            "Shown and not scored: {} (--dry-run --json lists them, with the reason).",
            count(unscored, "imported assertion")
        ));
    }
    if run.learned {
        notes.push("The figures are corrected by your earlier runs.".to_owned());
    }
    match (prospect.budget, run.estimate.high.spent.cost_usd) {
        (None, _) if run.subscription => notes
            .push("Trials count against your plan's limits; --max-trials N caps them.".to_owned()),
        (None, cost) if cost != Some(0.0) => {
            notes.push("One run in ten passes high; only --budget is a cap.".to_owned())
        }
        _ => {}
    }
    notes.extend(run.notes.iter().cloned());
    notes
}

fn cost(
    CostEstimate {
        low,
        expected,
        high,
    }: &CostEstimate,
) -> String {
    match high.spent.cost_usd {
        None => "cost unknown".to_owned(),
        Some(0.0) => "free".to_owned(),
        Some(_) => format!(
            "{} ({} to {})",
            expected.spent.dollars(),
            low.spent.dollars(),
            high.spent.dollars()
        ),
    }
}

fn duration(seconds: u64) -> String {
    match seconds {
        ..90 => format!("{seconds} s"),
        90..5400 => format!("{} min", (seconds + 30) / 60),
        _ => format!("{:.1} h", seconds as f64 / 3600.0),
    }
}
