//! A trim in words, for the terminal, its page and its proposal.

use super::commands::{PlaceFlags, Remedy};
use super::figures::{grouped, monthly, percent};
use super::grid::Grid;
use crate::base::record::{Action, RunSummary, SkillVerdict, Verdict};
use crate::base::text::{self, count};
use crate::eval::verdict::{PassageOutcome, question};
use crate::library::{MonthlyCost, Skill};
use crate::upkeep::propose::trim::{PassageLabel, PassageReport, TrimConfirmation, TrimResult};

/// A shorter body would hardly repay a trim.
const LONG_BODY_CHARS: usize = 3_000;
const OPENING_CHARS: usize = 26;

pub struct TrimStory<'a> {
    pub name: &'a str,
    pub model: &'a str,
    pub result: &'a TrimResult,
    pub chars_before: usize,
    pub chars_after: usize,
}

impl TrimStory<'_> {
    pub fn headline(&self) -> String {
        let before = grouped(self.chars_before);
        let after = grouped(self.chars_after);
        let Some(saved) = self.chars_before.checked_sub(self.chars_after) else {
            return format!("{before} characters before, {after} after");
        };
        if saved == 0 {
            return format!("All {before} characters stay");
        }
        let share = percent(Some(saved as f64 / self.chars_before as f64));
        format!("{} of {before} characters can go ({share})", grouped(saved))
    }

    /// Such as "Passages: 3 cut, 1 needed, 0 ignored, 2 untested, 4 own."
    pub fn counts(&self) -> String {
        let counts = PassageOutcome::ALL.map(|outcome| {
            let is_one = |it: &PassageReport| !it.was_cut && it.finding.outcome == outcome;
            format!("{} {}", self.result.count(is_one), outcome.name())
        });
        format!("Passages: {}.", counts.join(", "))
    }

    /// A row for each candidate. `None` if there was none.
    pub fn table(&self) -> Option<String> {
        let mut grid = Grid::new(&[
            "PASSAGE", "=LINES", "=OUTCOME", ">CHANCES", ">BROKEN", ">WITH IT",
        ]);
        let mut rows = 0;
        for report in &self.result.passages {
            let finding = report.finding;
            if finding.outcome == PassageOutcome::Own {
                continue;
            }
            let figure = |number: usize| match report.passage.label {
                PassageLabel::Filler if report.passage.criteria.is_empty() => "-".to_owned(),
                _ => number.to_string(),
            };
            rows += 1;
            grid.row([
                text::clip(&text::one_line(&report.text), OPENING_CHARS),
                lines_of(report),
                finding.outcome.name().to_owned(),
                figure(finding.chances),
                figure(finding.broken_without),
                figure(finding.broken_with),
            ]);
        }
        (rows > 0).then(|| grid.to_string())
    }

    /// What the outcomes rest on, and what to do about them.
    pub fn notes(&self) -> Vec<String> {
        let result = self.result;
        let mut notes = Vec::from_iter(result.confirmation.as_ref().map(confirmation));
        let cut_earlier = result.count(|it| it.was_cut);
        if cut_earlier > 0 {
            notes.push(format!(
                "Of {} cut earlier, this model needs {} back.",
                count(cut_earlier, "passage"),
                result.count(PassageReport::is_offered_back)
            ));
        }
        if let Some(lines) = self.lines_where(|it| it.finding.dearer_without) {
            notes.push(format!(
                "Trials took clearly more tokens without these lines, so they stay: {lines}."
            ));
        }
        if let Some(lines) = self.lines_where(|it| it.finding.outcome == PassageOutcome::Ignored) {
            notes.push(format!(
                "The model breaks what these lines ask even when it has them: {lines}. Reword them, or make them a hook."
            ));
        }
        notes
    }

    /// What kept the trials from showing more.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        if let Some(why) = &self.result.undrafted {
            warnings.push(format!("no more cases could be drafted: {why}"));
        }
        for stage in self.result.stages().filter(|stage| stage.failed > 0) {
            warnings.push(format!(
                "{} failed, which counts neither for a passage nor against it: {}",
                count(stage.failed, "trial"),
                stage.last_error.as_deref().unwrap_or_default()
            ));
        }
        let answers = self
            .result
            .tried
            .finished
            .iter()
            .filter_map(|it| it.answer());
        let stopped = answers.filter(|answer| answer.cut.is_some()).count();
        if stopped > 0 {
            warnings.push(format!(
                "{} ran out of turns or tokens, and gave no rule a chance; raise --max-turns or --max-tokens",
                count(stopped, "trial")
            ));
        }
        warnings
    }

    /// For the person who decides on the proposal.
    pub fn evidence(&self) -> String {
        let opening = format!("Measured on {}. {}.", self.model, self.headline());
        [vec![opening, self.counts()], self.notes()]
            .concat()
            .join("\n")
    }

    fn lines_where(&self, holds: impl Fn(&PassageReport) -> bool) -> Option<String> {
        let chosen = self.result.passages.iter();
        let lines = Vec::from_iter(chosen.filter(|it| !it.was_cut && holds(it)).map(lines_of));
        (!lines.is_empty()).then(|| lines.join(", "))
    }
}

pub fn lines_of(report: &PassageReport) -> String {
    let passage = &report.passage;
    if report.was_cut {
        "was cut".to_owned()
    } else if passage.from == passage.to {
        passage.from.to_string()
    } else {
        format!("{}-{}", passage.from, passage.to)
    }
}

fn confirmation(found: &TrimConfirmation) -> String {
    let scores = format!(
        "on {}, the text scored {} before the cuts and {} after",
        count(found.cases, "case"),
        percent(found.score_before),
        percent(found.score_after)
    );
    match found.verdict {
        _ if found.confirmed && found.no_loss => format!("Confirmed: {scores}."),
        _ if found.confirmed => format!(
            "No loss showed: {scores}. The trials cannot rule out a small one, so read the cuts."
        ),
        Verdict::Worse => format!(
            "Nothing is cut, because the answers got worse: {scores}. The cases need something that no criterion covered."
        ),
        Verdict::Unmeasured => format!(
            "Nothing is cut, because the cases could not confirm it ({}). Read their answers, and mend them.",
            found.reason
        ),
        _ => "Nothing is cut, because trials that failed or ran out of turns could hide a loss."
            .to_owned(),
    }
}

pub fn monthly_saving(saved: Option<MonthlyCost>) -> String {
    let Some(saved) = saved else {
        return "What that saves a month is unknown, since no logged call carried this text."
            .to_owned();
    };
    format!("At the pace of your logs, that saves {}.", monthly(saved))
}

/// Points a run's reader to `trim`, if it keeps a long text that they can change.
pub fn pointer<'a>(
    summary: &RunSummary,
    places: &PlaceFlags,
    find: impl Fn(&str) -> Option<&'a Skill>,
) -> Option<String> {
    let is_worth_it = |row: &&SkillVerdict| {
        let is_long = |skill: &Skill| text::chars(&skill.document.body) >= LONG_BODY_CHARS;
        let is_kept = row.verdict == Verdict::Keep && row.action == Action::Keep;
        is_kept && row.plugin.is_none() && !row.archived && find(&row.skill).is_some_and(is_long)
    };
    let rows = Vec::from_iter(summary.skills.iter().filter(is_worth_it));
    if rows.is_empty() || !question(summary.comparison).decides_removal() {
        return None;
    }
    let names = Vec::from_iter(rows.iter().map(|row| row.skill.as_str()));
    let mut pointer = format!(
        "Kept, and long: {}. To find the passages that this model can do without:",
        text::some_of(&names)
    );
    for command in Remedy::Trim.commands(summary, &rows, places) {
        pointer += &format!("\n{}", command.for_terminal());
    }
    Some(pointer)
}
