//! The verdicts of a run on several models, side by side, for the terminal.

use super::commands::PlaceFlags;
use super::grid::Grid;
use super::overview::RunOverview;
use super::table;
use crate::base::record::{RunSummary, SkillVerdict, Spent, Verdict};
use crate::base::text::count;

/// What the models' verdicts on a skill come to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Needed,
    Goes,
    Held,
    InTheArchive,
}

impl Fate {
    fn of(rows: &[&SkillVerdict]) -> Self {
        if rows.iter().any(|row| row.verdict == Verdict::Keep) {
            Self::Needed
        } else if rows.iter().all(|row| row.is_told_to_go()) {
            Self::Goes
        } else if rows[0].archived {
            Self::InTheArchive
        } else {
            Self::Held
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::Needed => "keep, as a model needs it",
            Self::Goes => "leave out, as no model needs it",
            Self::Held => "held for now",
            Self::InTheArchive => "in the archive",
        }
    }
}

/// A row for each skill, and a column for each model. The summaries are of one plan, so their rows line up.
pub fn verdicts(summaries: &[&RunSummary]) -> Grid {
    let mut headings = vec!["SKILL"];
    headings.extend(summaries.iter().map(|summary| summary.model.as_str()));
    let mut grid = Grid::new(&headings);

    let rows_at = |at: usize| Vec::from_iter(summaries.iter().map(|summary| &summary.skills[at]));
    let mut skills = Vec::from_iter((0..summaries[0].skills.len()).map(rows_at));
    skills.sort_by_key(|rows| Fate::of(rows));
    for group in skills.chunk_by(|a, b| Fate::of(a) == Fate::of(b)) {
        let title = Fate::of(&group[0]).title();
        grid.section(format!("{title}: {}", count(group.len(), "skill")));
        for rows in group {
            let mut cells = vec![rows[0].skill.clone()];
            cells.extend(rows.iter().map(|row| cell(row)));
            grid.row(cells);
        }
    }
    grid
}

fn cell(row: &SkillVerdict) -> String {
    format!("{} {}", row.marked(), row.reason)
}

/// What goes under the table, a paragraph each.
pub fn notes(summaries: &[&RunSummary]) -> Vec<String> {
    let mut key =
        "A ? marks a verdict in doubt. Each model's page has its scores and next steps.".to_owned();
    if summaries[0].judged {
        key += &format!(" {} was the judge for all.", summaries[0].judge);
    }
    let bill = |spent: Spent, by_subscription| {
        let calls = count(spent.calls as usize, "call");
        format!("{} {calls}", spent.paid(by_subscription))
    };
    let mut totals = Vec::new();
    for summary in summaries {
        let own = bill(summary.spent, summary.subscription);
        totals.push(format!("{own} for {}.", summary.model));
    }
    if summaries.iter().all(|summary| !summary.subscription) {
        let spent = summaries.iter().map(|summary| summary.spent).sum();
        totals.push(format!("{} in all.", bill(spent, false)));
    }
    totals.extend(RunOverview::of(summaries[0]).saving());
    vec![key, totals.join("\n")]
}

/// One model may be alone in wanting a skill back from the archive.
pub fn next_command(summaries: &[&RunSummary], places: &PlaceFlags) -> Option<String> {
    let command = |summary: &&RunSummary| table::next_command(summary, places);
    summaries.iter().find_map(command)
}
