//! `verdicts.csv`.

use anyhow::Result;
use serde_json::Value;

use crate::base::record::RunSummary;

const COLUMNS: &[&str] = &[
    "skill",
    "verdict",
    "reason",
    "firm",
    "baseline_score",
    "profile_score",
    "lift",
    "lift_low",
    "lift_high",
    "trigger_rate",
    "misfires",
    "misfire_trials",
    "chars_per_turn",
    "rounds",
    "trials",
    "errors",
    "model",
    "confidence",
    "action",
    "cases_tried",
    "drafted_cases",
];
/// Each is two more columns, such as `baseline_tokens` and `profile_tokens`.
const USES: [&str; 4] = ["tokens", "turns", "seconds", "cost_usd"];
const SIDES: [&str; 2] = ["baseline", "profile"];

/// A row for each skill, with the summary's names as columns. Unknown values are empty.
pub fn verdicts(summary: &RunSummary) -> Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let mut headings: Vec<_> = COLUMNS.iter().map(|&name| name.to_owned()).collect();
    for name in USES {
        for side in SIDES {
            headings.push(format!("{side}_{name}"));
        }
    }
    table.write_record(headings)?;

    for row in &summary.skills {
        let mut row = serde_json::to_value(row)?;
        row["model"] = summary.model.as_str().into();
        let mut cells: Vec<_> = COLUMNS.iter().map(|name| cell(name, &row[name])).collect();
        for name in USES {
            for side in SIDES {
                cells.push(cell(name, &row[format!("{side}_use")][name]));
            }
        }
        table.write_record(cells)?;
    }
    Ok(table.into_inner()?)
}

fn cell(column: &str, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(words) => text(words),
        Value::Number(number) if number.is_f64() => {
            // A trial can cost far less than a tenth of a cent.
            let places = if column == "cost_usd" { 6 } else { 3 };
            format!("{:.places$}", number.as_f64().unwrap_or_default())
        }
        other => other.to_string(),
    }
}

/// A spreadsheet would run a cell that starts like a formula.
fn text(words: &str) -> String {
    let words = crate::base::text::terminal::safe(words);
    if words.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{words}")
    } else {
        words
    }
}
