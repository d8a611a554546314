//! A run as Markdown, for a pull request. Skills that an edit left as they were are only counted.

use super::advice::{Advice, SCOPE, ShortAdvice};
use super::overview::RunOverview;
use super::row::VerdictRow;
use crate::base::record::RunSummary;
use crate::base::text::{count, one_line};

const WARNINGS_SHOWN: usize = 3;

/// `earlier` is the last run on another model, if there is one.
pub fn run(summary: &RunSummary, earlier: Option<&RunSummary>) -> String {
    let overview = RunOverview::of(summary);
    let mut blocks = vec![format!(
        "## {} on {}",
        overview.headline(),
        escaped(&summary.model)
    )];
    blocks.extend([notices(summary), table(&overview), plugins(&overview)]);
    blocks.extend(overview.saving().map(|saving| escaped(&saving)));

    let ShortAdvice {
        shown: advice,
        more,
    } = Advice::shortened(overview.advice());
    if !advice.is_empty() {
        let points = advice
            .iter()
            .map(point)
            .chain(more.map(|more| format!("- {more}")));
        blocks.extend(["### Next steps".to_owned(), lines(points)]);
    }
    if let Some(since) = earlier.map(|earlier| overview.since(earlier)) {
        blocks.extend([
            format!("### Since {}", escaped(&since.earlier.model)),
            since.tally(),
        ]);
        blocks.push(lines(
            since
                .changed
                .iter()
                .map(|(before, after)| change(before, after)),
        ));
    }
    let mut footer = Vec::from_iter(overview.unchanged());
    footer.push(format!(
        "Cost: {} ({}). {SCOPE}",
        escaped(&summary.spent.dollars()),
        overview.spent()
    ));
    if overview.rows.iter().any(|row| row.of.is_unsure()) {
        footer.push(format!(
            "A ? marks one that is not firm, or whose confidence is under {}.",
            overview.least_confidence()
        ));
    }
    blocks.push(footer.join(" "));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

fn notices(summary: &RunSummary) -> String {
    let stopped = summary
        .stopped
        .iter()
        .map(|why| format!("**Cut short:** {}", escaped(why)));
    let warnings = summary
        .warnings
        .iter()
        .take(WARNINGS_SHOWN)
        .map(|text| format!("**Warning:** {}", escaped(text)));
    let rest = match summary.warnings.len().saturating_sub(WARNINGS_SHOWN) {
        0 => None,
        rest => Some(format!(
            "The run's page has {}.",
            count(rest, "more warning")
        )),
    };
    lines(
        stopped
            .chain(warnings)
            .chain(rest)
            .map(|notice| format!("> - {notice}")),
    )
}

fn table(overview: &RunOverview) -> String {
    let rows = overview.changed();
    let [baseline, profile] = overview.sides();
    let cost = |row: &VerdictRow| {
        row.use_cost()
            .map(|cost| cost.to_string())
            .unwrap_or_default()
    };
    let lift = |row: &VerdictRow| format!("{} ({})", row.lift(), row.interval()).replace(" ()", "");
    type ColumnText<'a> = &'a dyn Fn(&VerdictRow) -> String;
    let mut columns: Vec<(&str, &str, ColumnText)> = vec![
        ("Skill", "---", &|row| escaped(&row.of.skill)),
        ("Verdict", "---", &|row| format!("**{}**", row.of.marked())),
        ("Why", "---", &|row| row.of.reason.to_string()),
        ("Action", "---", &|row| row.action().unwrap_or_default()),
        (baseline, "--:", &|row| row.scores()[0].clone()),
        (profile, "--:", &|row| row.scores()[1].clone()),
        ("Lift (~90%)", "--:", &lift),
        ("Confidence", "--:", &|row| {
            row.confidence().unwrap_or_default()
        }),
        ("Loaded", "--:", &|row| row.loaded()),
        ("Misfires", "--:", &|row| row.misfires()),
        ("Cost of use", "---", &cost),
    ];
    columns.retain(|(.., text)| rows.iter().any(|row| !text(row).is_empty()));
    if rows.is_empty() {
        return String::new();
    }
    let head = [
        cells(columns.iter().map(|column| column.0.to_owned())),
        cells(columns.iter().map(|column| column.1.to_owned())),
    ];
    lines(
        head.into_iter().chain(
            rows.iter()
                .map(|row| cells(columns.iter().map(|(.., text)| text(row)))),
        ),
    )
}

fn plugins(overview: &RunOverview) -> String {
    lines(
        overview
            .plugins()
            .iter()
            .map(|plugin| format!("- Plugin **{}**: {plugin}", escaped(plugin.name))),
    )
}

fn point(advice: &Advice) -> String {
    let text = if advice.is_remark {
        escaped(&advice.text)
    } else {
        advice.text.clone()
    };
    let commands = Vec::from_iter(
        advice
            .commands()
            .iter()
            .map(|command| code(&command.to_string())),
    )
    .join(", ");
    format!(
        "- **{}** ({}): {text} {commands}",
        advice.label,
        escaped(&advice.skills())
    )
    .trim_end()
    .to_owned()
}

fn change(before: &VerdictRow, after: &VerdictRow) -> String {
    let cases = if before.of.cases_hash == after.of.cases_hash {
        ""
    } else {
        " (its cases changed too)"
    };
    format!(
        "- **{}**: {} → {}{cases}",
        escaped(&after.of.skill),
        before.of.marked(),
        after.of.marked()
    )
}

fn lines(lines: impl Iterator<Item = String>) -> String {
    Vec::from_iter(lines).join("\n")
}

fn cells(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |", Vec::from_iter(cells).join(" | "))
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
