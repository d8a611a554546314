//! A run's verdicts, and the change between two runs, for the terminal.

use super::advice::{Advice, SCOPE, ShortAdvice};
use super::commands::{CommandLine, PlaceFlags};
use super::figures::{self, grouped};
use super::grid::Grid;
use super::overview::{RunOverview, counted};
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
    if rows.is_empty() {
        return "No skill changed.".to_owned();
    }
    let [wider @ .., narrowest] = LAYOUTS;
    for columns in wider {
        let grid = lay_out(&rows, columns, overview.sides());
        if grid.has_room_for_most_names() {
            return grid.to_string();
        }
    }
    lay_out(&rows, narrowest, overview.sides()).to_string()
}

/// A column with no figure in it is left out.
fn lay_out(rows: &[VerdictRow], columns: &[VerdictColumn], sides: [&str; 2]) -> Grid {
    let mut columns = columns.to_vec();
    columns.retain(|column| rows.iter().any(|row| column.cell(row).is_some()));
    let figures: Vec<_> = columns.iter().map(|column| column.heading(sides)).collect();
    let mut headings = vec!["SKILL", "=VERDICT", "=WHY"];
    headings.extend(figures.iter().map(String::as_str));

    let mut grid = Grid::new(&headings);
    for group in rows.chunk_by(|a, b| a.group() == b.group()) {
        let action = group[0].group();
        let subjects = counted(group.iter().map(|row| row.of));
        let chars = grouped(group.iter().map(|row| row.of.weight()).sum::<usize>());
        grid.section(format!("{action}: {subjects}, {chars} characters a turn"));
        for row in group {
            let why = match row.of.reason {
                Reason::Misfires => format!("misfires {}", row.misfires()),
                reason => reason.to_string(),
            };
            let mut cells = vec![row.of.skill.clone(), row.of.marked(), why];
            for column in &columns {
                cells.push(column.cell(row).unwrap_or_else(dash));
            }
            grid.row(cells);
        }
    }
    grid
}

/// What goes under the table, a paragraph each.
pub fn notes(summary: &RunSummary, places: &PlaceFlags) -> Vec<String> {
    let overview = RunOverview::of(summary);
    let mut paragraphs = vec![
        key(&overview),
        plugins(&overview),
        advice(&overview, places),
        totals(&overview),
    ];
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs
}

fn advice(overview: &RunOverview, places: &PlaceFlags) -> String {
    let ShortAdvice { shown, more } = Advice::shortened(overview.advice());
    let mut lines = Vec::new();
    for point in shown {
        let skills = point.skills();
        lines.push(format!("- {} ({skills}): {}", point.label, point.text));
        for command in point.commands_in(places) {
            lines.push(command.for_terminal());
        }
    }
    lines.extend(more);
    lines.join("\n")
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
    if plugins.is_empty() {
        return String::new();
    }
    let mut grid = Grid::new(&["PLUGIN", ">KEEP", ">REMOVE", ">UNMEASURED", ">CHARS"]);
    for plugin in &plugins {
        grid.row([
            plugin.name.to_owned(),
            plugin.keep.to_string(),
            plugin.remove.to_string(),
            plugin.unmeasured.to_string(),
            plugin.chars.to_string(),
        ]);
    }
    grid.to_string()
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
    let errors = sum(|row| row.errors);
    if errors > 0 {
        totals += &format!(" {} came up and went unscored.", count(errors, "error"));
    }
    let cut = sum(|row| row.cut);
    if cut > 0 {
        totals += &format!(" {} ran out of turns or tokens.", count(cut, "trial"));
    }
    let mut lines = vec![totals];
    lines.extend(overview.unchanged());
    lines.extend(overview.saving());
    lines.join("\n")
}

/// Changed verdicts first.
pub fn changes(comparison: &RunChanges) -> Grid {
    let mut grid = Grid::new(&[
        "SKILL", "=BEFORE", "=AFTER", "=WHY NOW", ">WITHOUT", ">LIFT", ">CHANGE",
    ]);
    let mut changes: Vec<_> = comparison.skills.iter().collect();
    changes.sort_by_key(|change| !change.changed);
    for change in changes {
        let before = change.before.map_or_else(dash, SkillVerdict::marked);
        let after = change.after.map_or_else(dash, SkillVerdict::marked);
        let both = |show: fn(&SkillVerdict) -> Option<String>| {
            let then = change.before.and_then(show).unwrap_or_else(dash);
            let now = change.after.and_then(show).unwrap_or_else(dash);
            format!("{then} > {now}")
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
