//! The page of one trim: the text with each passage marked, and the trials behind the marks.

use anyhow::Result;
use askama::Template;

use super::cases::TryView;
use crate::base::record::{Side, Trial};
use crate::base::text;
use crate::eval::verdict::PassageOutcome;
use crate::report::trim::{TrimStory, lines_of};
use crate::upkeep::propose::trim::{PassageReport, TrimResult};

const REQUEST_CHARS: usize = 110;

#[derive(Template)]
#[template(path = "trim.html")]
struct TrimPage<'a> {
    story: &'a TrimStory<'a>,
    stretches: Vec<Stretch<'a>>,
    sections: [TrialSection<'a>; 2],
}

/// Blocks in a row that belong to one passage, or to none.
struct Stretch<'a> {
    outcome: &'static str,
    lines: String,
    why: &'static str,
    blocks: Vec<ShownBlock<'a>>,
    criteria: Vec<CriterionView<'a>>,
}

struct ShownBlock<'a> {
    text: &'a str,
    stays: bool,
}

struct CriterionView<'a> {
    text: &'a str,
    /// The trials that gave it a chance.
    marks: Vec<ChanceMark<'a>>,
}

struct ChanceMark<'a> {
    /// The trial's, on this page.
    number: usize,
    side: &'static str,
    is_met: bool,
    reason: &'a str,
}

struct TrialSection<'a> {
    title: &'static str,
    trials: Vec<TrialView<'a>>,
}

struct TrialView<'a> {
    number: usize,
    side: &'static str,
    request: String,
    attempt: TryView<'a>,
}

pub fn trim_page(story: &TrimStory) -> Result<String> {
    let result = story.result;
    let finding = &result.tried.finished;
    let confirming = match &result.confirmation {
        Some(confirmation) => &confirmation.tried.finished[..],
        None => &[],
    };
    super::finish(&TrimPage {
        story,
        stretches: stretches(result),
        sections: [
            section("Trials of the passages", finding, 1),
            section("Trials of the result", confirming, 1 + finding.len()),
        ],
    })
}

fn stretches(result: &TrimResult) -> Vec<Stretch<'_>> {
    let stays = result.staying();
    let mut blocks = result.outlined.text.blocks.iter().zip(stays);
    let mut stretches = Vec::new();
    for owners in result.outlined.owners.chunk_by(|one, next| one == next) {
        let shown = blocks.by_ref().take(owners.len());
        let shown = Vec::from_iter(shown.map(|(block, stays)| ShownBlock {
            text: block.text.trim_end(),
            stays,
        }));
        let report = owners[0].map(|at| &result.passages[at]);
        let outcome = report.map_or(PassageOutcome::Own, |it| it.finding.outcome);
        stretches.push(Stretch {
            outcome: outcome.name(),
            lines: report.map(lines_of).unwrap_or_default(),
            why: report.map_or("", why),
            blocks: shown,
            criteria: owners[0].map_or_else(Vec::new, |at| criteria(result, at)),
        });
    }
    stretches
}

fn why(report: &PassageReport) -> &'static str {
    match report.finding.outcome {
        PassageOutcome::Own => "",
        PassageOutcome::Cut if report.passage.criteria.is_empty() => "It asks for nothing.",
        PassageOutcome::Cut => "The model does this without being told.",
        PassageOutcome::Needed if report.finding.dearer_without => {
            "Trials took clearly more tokens without it."
        }
        PassageOutcome::Needed => {
            "The model breaks this without the passage, and less often with it."
        }
        PassageOutcome::Ignored => {
            "The model breaks this either way. Reword it, or make it a hook."
        }
        PassageOutcome::Untested if report.was_cut => {
            "The trials did not show that it is needed, so it stays out."
        }
        PassageOutcome::Untested => "The trials did not show that it can go.",
    }
}

fn criteria(result: &TrimResult, passage: usize) -> Vec<CriterionView<'_>> {
    let earlier = result.passages[..passage].iter();
    let first: usize = earlier.map(|it| it.passage.criteria.len()).sum();
    let mut views = Vec::new();
    for (text, place) in result.passages[passage]
        .passage
        .criteria
        .iter()
        .zip(first..)
    {
        let trials = result.tried.finished.iter().zip(1..);
        let marks = trials.filter_map(|(trial, number)| mark(trial, number, place));
        views.push(CriterionView {
            text,
            marks: marks.collect(),
        });
    }
    views
}

fn mark(trial: &Trial, number: usize, criterion: usize) -> Option<ChanceMark<'_>> {
    if trial.answer()?.cut.is_some() {
        return None;
    }
    let check = TryView { trial }.checks().get(criterion)?;
    Some(ChanceMark {
        number,
        side: side_name(trial),
        is_met: check.passed?,
        reason: check.reason.as_deref().unwrap_or_default(),
    })
}

fn section<'a>(title: &'static str, trials: &'a [Trial], first: usize) -> TrialSection<'a> {
    let views = trials.iter().zip(first..).map(|(trial, number)| TrialView {
        number,
        side: side_name(trial),
        request: text::clip(&text::one_line(&trial.request), REQUEST_CHARS),
        attempt: TryView { trial },
    });
    TrialSection {
        title,
        trials: views.collect(),
    }
}

fn side_name(trial: &Trial) -> &'static str {
    match trial.side {
        Side::Baseline => "whole text",
        Side::Profile | Side::Preloaded => "trimmed text",
    }
}
