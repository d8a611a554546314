//! A run as Markdown, for a pull request. Skills that an edit left as they were are only counted.

use super::advice::{Advice, SCOPE, ShortAdvice};
use super::figures::percent;
use super::overview::{ChangedVerdict, RunOverview};
use super::row::VerdictRow;
use crate::base::record::RunSummary;
use crate::base::text::{count, one_line};

const WARNINGS_SHOWN: usize = 3;

/// `earlier` is the last run on another model, if there is one.
pub fn run(summary: &RunSummary, earlier: Option<&RunSummary>) -> String {
    let overview = RunOverview::of(summary);
    let model = escaped(&summary.model);
    let mut blocks = vec![
        format!("## {} on {model}", overview.headline()),
        notices(summary),
        table(&overview),
        plugins(&overview),
    ];
    if let Some(saving) = overview.saving() {
        blocks.push(escaped(&saving));
    }

    let ShortAdvice { shown, more } = Advice::shortened(overview.advice());
    if !shown.is_empty() {
        let mut points: Vec<_> = shown.iter().map(point).collect();
        if let Some(more) = more {
            points.push(format!("- {more}"));
        }
        blocks.push("### Next steps".to_owned());
        blocks.push(points.join("\n"));
    }
    if let Some(earlier) = earlier {
        let since = overview.since(earlier);
        let changes: Vec<_> = since.changed.iter().map(change).collect();
        blocks.push(format!("### Since {}", escaped(&earlier.model)));
        blocks.push(since.tally());
        blocks.push(changes.join("\n"));
    }
    blocks.push(footer(&overview));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

fn footer(overview: &RunOverview) -> String {
    let mut sentences = Vec::new();
    sentences.extend(overview.unchanged());
    let dollars = escaped(&overview.summary.spent.dollars());
    sentences.push(format!("Cost: {dollars} ({}). {SCOPE}", overview.spent()));
    if overview.unsure() > 0 {
        sentences.push(format!(
            "A ? marks one that is not firm, or whose confidence is under {}.",
            overview.least_confidence()
        ));
    }
    sentences.join(" ")
}

fn notices(summary: &RunSummary) -> String {
    let mut lines = Vec::new();
    if let Some(why) = &summary.stopped {
        lines.push(format!("> - **Cut short:** {}", escaped(why)));
    }
    for warning in summary.warnings.iter().take(WARNINGS_SHOWN) {
        lines.push(format!("> - **Warning:** {}", escaped(warning)));
    }
    if summary.warnings.len() > WARNINGS_SHOWN {
        let rest = count(summary.warnings.len() - WARNINGS_SHOWN, "more warning");
        lines.push(format!("> - The run's page has {rest}."));
    }
    lines.join("\n")
}

const LEFT: &str = "---";
const RIGHT: &str = "--:";

struct MarkdownColumn {
    heading: &'static str,
    alignment: &'static str,
    cells: Vec<String>,
}

/// A column with nothing in it is left out.
fn table(overview: &RunOverview) -> String {
    let rows = overview.changed();
    if rows.is_empty() {
        return String::new();
    }
    let [baseline, profile] = overview.sides();
    let column = |heading, alignment, cell: fn(&VerdictRow) -> String| MarkdownColumn {
        heading,
        alignment,
        cells: rows.iter().map(cell).collect(),
    };
    let mut columns = vec![
        column("Skill", LEFT, |row| escaped(&row.of.skill)),
        column("Verdict", LEFT, |row| format!("**{}**", row.of.marked())),
        column("Why", LEFT, |row| row.of.reason.to_string()),
        column("Action", LEFT, |row| row.action().unwrap_or_default()),
        column(baseline, RIGHT, |row| percent(row.of.baseline_score)),
        column(profile, RIGHT, |row| percent(row.of.profile_score)),
        column("Lift (~90%)", RIGHT, lift_with_interval),
        column("Confidence", RIGHT, |row| {
            row.confidence().unwrap_or_default()
        }),
        column("Loaded", RIGHT, |row| row.loaded()),
        column("Misfires", RIGHT, |row| row.misfires()),
        column("Cost of use", LEFT, cost_of_use),
    ];
    columns.retain(|column| column.cells.iter().any(|cell| !cell.is_empty()));

    let mut lines = vec![
        table_line(columns.iter().map(|column| column.heading)),
        table_line(columns.iter().map(|column| column.alignment)),
    ];
    for at in 0..rows.len() {
        let cells = columns.iter().map(|column| column.cells[at].as_str());
        lines.push(table_line(cells));
    }
    lines.join("\n")
}

fn lift_with_interval(row: &VerdictRow) -> String {
    let interval = row.interval();
    if interval.is_empty() {
        row.lift()
    } else {
        format!("{} ({interval})", row.lift())
    }
}

fn cost_of_use(row: &VerdictRow) -> String {
    match row.use_cost() {
        Some(cost) => cost.to_string(),
        None => String::new(),
    }
}

fn table_line<'a>(cells: impl Iterator<Item = &'a str>) -> String {
    let cells: Vec<_> = cells.collect();
    format!("| {} |", cells.join(" | "))
}

fn plugins(overview: &RunOverview) -> String {
    let mut lines = Vec::new();
    for plugin in overview.plugins() {
        lines.push(format!("- Plugin **{}**: {plugin}", escaped(plugin.name)));
    }
    lines.join("\n")
}

fn point(advice: &Advice) -> String {
    let text = if advice.is_remark {
        escaped(&advice.text)
    } else {
        advice.text.clone()
    };
    let mut commands = Vec::new();
    for command in advice.commands() {
        commands.push(code(&command.to_string()));
    }
    let commands = commands.join(", ");
    let skills = escaped(&advice.skills());
    let line = format!("- **{}** ({skills}): {text} {commands}", advice.label);
    line.trim_end().to_owned()
}

fn change(skill: &ChangedVerdict) -> String {
    let cases = if skill.has_other_cases() {
        " (its cases changed too)"
    } else {
        ""
    };
    format!(
        "- **{}**: {} → {}{cases}",
        escaped(&skill.after.of.skill),
        skill.before.of.marked(),
        skill.after.of.marked()
    )
}

/// A code span, whose fence is longer than any run of backticks in `text`.
fn code(text: &str) -> String {
    match text.split(|c| c != '`').map(str::len).max().unwrap_or(0) {
        0 => format!("`{}`", one_line(text)),
        longest => format!("{0} {1} {0}", "`".repeat(longest + 1), one_line(text)),
    }
}

/// One line that renders as the same text, in a table cell too.
fn escaped(text: &str) -> String {
    let escape = |c| match c {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' | '@' => format!("\\{c}"),
        _ => c.to_string(),
    };
    one_line(text).chars().map(escape).collect()
}
