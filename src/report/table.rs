//! A run's verdicts, and the change between two runs, for the terminal.

use super::advice::{Advice, SCOPE, ShortAdvice};
use super::commands::{CommandLine, PlaceFlags};
use super::figures::{self, grouped};
use super::grid::Grid;
use super::overview::RunOverview;
use super::row::VerdictRow;
use crate::base::record::{Reason, RunSummary, SkillVerdict};
use crate::base::text::count;
use crate::eval::compare::RunChanges;

#[derive(Clone, Copy, PartialEq)]
enum VerdictColumn {
    Baseline,
    Profile,
    Lift,
    LiftWithInterval,
    Confidence,
    Cost,
    Chars,
}

/// The figures, from most to fewest. The first that leaves room for the names is used.
const LAYOUTS: [&[VerdictColumn]; 4] = {
    use VerdictColumn::*;
    [
        &[Baseline, Profile, LiftWithInterval, Confidence, Cost, Chars],
        &[Baseline, Profile, LiftWithInterval, Confidence, Cost],
        &[LiftWithInterval, Confidence, Cost, Chars],
        &[Lift, Confidence, Cost, Chars],
    ]
};

impl VerdictColumn {
    fn heading(self, [baseline, profile]: [&str; 2]) -> String {
        let name = match self {
            Self::Baseline => baseline,
            Self::Profile => profile,
            Self::Lift => "lift",
            Self::LiftWithInterval => "lift (~90%)",
            Self::Confidence => "conf",
            Self::Cost => "cost",
            Self::Chars => "chars",
        };
        format!(">{}", name.to_uppercase())
    }

    fn cell(self, row: &VerdictRow) -> Option<String> {
        let of = row.of;
        match self {
            Self::Baseline => of.baseline_score.map(percent),
            Self::Profile => of.profile_score.map(percent),
            Self::Lift => of.lift.map(signed),
            Self::LiftWithInterval => Some(format!(
                "{} {}..{}",
                signed(of.lift?),
                points(of.lift_low?),
                points(of.lift_high?)
            )),
            Self::Confidence => of.confidence.map(figures::confidence),
            Self::Cost => row.use_cost()?.in_brief(),
            Self::Chars => Some(of.chars_per_turn.to_string()),
        }
    }
}

/// Grouped by action, heaviest first. Skills that an edit left as they were have no row.
pub fn verdicts(summary: &RunSummary) -> String {
    let overview = RunOverview::of(summary);
    let rows = overview.changed();
    let laid_out = |columns: &[VerdictColumn]| {
        let has_figures =
            |column: &&VerdictColumn| rows.iter().any(|row| column.cell(row).is_some());
        let columns: Vec<_> = columns.iter().filter(has_figures).collect();
        let headings = columns
            .iter()
            .map(|column| column.heading(overview.sides()))
            .collect::<Vec<_>>();
        let mut grid = Grid::new(&Vec::from_iter(
            ["SKILL", "=VERDICT", "=WHY"]
                .into_iter()
                .chain(headings.iter().map(String::as_str)),
        ));
        for group in rows.chunk_by(|a, b| a.group() == b.group()) {
            let skills = count(group.len(), "skill");
            let chars = group.iter().map(|row| row.of.weight()).sum::<usize>();
            grid.section(format!(
                "{}: {skills}, {} characters a turn",
                group[0].group(),
                grouped(chars)
            ));
            for row in group {
                let why = match row.of.reason {
                    Reason::Misfires => format!("misfires {}", row.misfires()),
                    reason => reason.to_string(),
                };
                let figures = columns
                    .iter()
                    .map(|column| column.cell(row).unwrap_or_else(dash));
                grid.row(
                    [row.of.skill.clone(), row.of.marked(), why]
                        .into_iter()
                        .chain(figures),
                );
            }
        }
        grid
    };
    if rows.is_empty() {
        return "No skill changed.".to_owned();
    }
    let roomy = LAYOUTS
        .into_iter()
        .map(laid_out)
        .find(Grid::has_room_for_most_names);
    roomy
        .unwrap_or_else(|| laid_out(LAYOUTS[LAYOUTS.len() - 1]))
        .to_string()
}

/// What goes under the table, a paragraph each.
pub fn notes(summary: &RunSummary, places: &PlaceFlags) -> Vec<String> {
    let overview = RunOverview::of(summary);
    let ShortAdvice {
        shown: advice,
        more,
    } = Advice::shortened(overview.advice());
    let point = |advice: &Advice| {
        let commands: String = advice
            .commands_in(places)
            .iter()
            .map(|command| format!("\n{}", command.for_terminal()))
            .collect();
        format!(
            "- {} ({}): {}{commands}",
            advice.label,
            advice.skills(),
            advice.text
        )
    };
    let advice = Vec::from_iter(advice.iter().map(point).chain(more)).join("\n");
    let paragraphs = [
        key(&overview),
        plugins(&overview),
        advice,
        totals(&overview),
    ];
    paragraphs
        .into_iter()
        .filter(|paragraph| !paragraph.is_empty())
        .collect()
}

/// The last lines of a run.
pub fn next_command(summary: &RunSummary, places: &PlaceFlags) -> Option<String> {
    let command = CommandLine::save_profile(summary, places)?.for_terminal();
    Some(format!(
        "To act on the verdicts, save them as a profile. That moves no skill yet.\n{command}"
    ))
}

fn key(overview: &RunOverview) -> String {
    let any = |holds: fn(&VerdictRow) -> bool| overview.rows.iter().any(holds);
    let model = &overview.summary.model;
    let mut sentences = Vec::new();
    if any(|row| row.of.confidence.is_some()) {
        sentences.push(
            "CONF is the confidence that the finding on lift holds on other requests of this kind."
                .to_owned(),
        );
    }
    if any(|row| row.of.is_unsure()) {
        let least = overview.least_confidence();
        sentences.push(format!(
            "A ? marks a verdict that is not firm, or under {least}."
        ));
    }
    if any(|row| VerdictColumn::Cost.cell(row).is_some()) {
        sentences.push(
            "COST is the change in a trial's dollars (or tokens), where it is over a fifth."
                .to_owned(),
        );
    }
    sentences.push(SCOPE.to_owned());
    if model.starts_with("local/") {
        sentences.push(format!(
            "{model} is a small model: its verdicts say nothing of a larger one."
        ));
    }
    sentences.join(" ")
}

fn plugins(overview: &RunOverview) -> String {
    let plugins = overview.plugins();
    let mut grid = Grid::new(&["PLUGIN", ">KEEP", ">REMOVE", ">UNMEASURED", ">CHARS"]);
    for plugin in &plugins {
        let figures = [plugin.keep, plugin.remove, plugin.unmeasured, plugin.chars]
            .map(|figure| figure.to_string());
        grid.row([plugin.name.to_owned()].into_iter().chain(figures));
    }
    if plugins.is_empty() {
        String::new()
    } else {
        grid.to_string()
    }
}

fn totals(overview: &RunOverview) -> String {
    let RunSummary { skills, spent, .. } = overview.summary;
    let sum = |part: fn(&SkillVerdict) -> usize| skills.iter().map(part).sum::<usize>();
    let paid = spent.paid(overview.summary.subscription);
    let mut totals = format!(
        "{paid} {} ({} tokens in, {} out) for {}.",
        count(spent.calls as usize, "call"),
        spent.input_tokens,
        spent.output_tokens,
        count(sum(|row| row.trials), "trial")
    );
    if let errors @ 1.. = sum(|row| row.errors) {
        totals += &format!(" {} came up and went unscored.", count(errors, "error"));
    }
    if let cut @ 1.. = sum(|row| row.cut) {
        totals += &format!(" {} ran out of turns or tokens.", count(cut, "trial"));
    }
    Vec::from_iter(
        [totals]
            .into_iter()
            .chain(overview.unchanged())
            .chain(overview.saving()),
    )
    .join("\n")
}

/// Changed verdicts first.
pub fn changes(comparison: &RunChanges) -> Grid {
    let mut grid = Grid::new(&[
        "SKILL", "=BEFORE", "=AFTER", "=WHY NOW", ">WITHOUT", ">LIFT", ">CHANGE",
    ]);
    let (changed, same): (Vec<_>, Vec<_>) =
        comparison.skills.iter().partition(|change| change.changed);
    for change in changed.into_iter().chain(same) {
        let [before, after] =
            [change.before, change.after].map(|row| row.map_or_else(dash, SkillVerdict::marked));
        let both = |show: fn(&SkillVerdict) -> Option<String>| {
            [change.before, change.after]
                .map(|row| row.and_then(show).unwrap_or_else(dash))
                .join(" > ")
        };
        let why = change.after.map_or_else(dash, |row| row.reason.to_string());
        let without = both(|row| row.baseline_score.map(percent));
        let lift = both(|row| row.lift.map(signed));
        let difference = change.lift_change.map_or_else(dash, signed);
        grid.row([
            change.skill.to_owned(),
            before,
            after,
            why,
            without,
            lift,
            difference,
        ]);
    }
    grid
}

fn dash() -> String {
    "-".to_owned()
}

fn points(rate: f64) -> i64 {
    (rate * 100.0).round() as i64
}

fn percent(rate: f64) -> String {
    format!("{}%", points(rate))
}

fn signed(rate: f64) -> String {
    format!("{:+}", points(rate))
}
