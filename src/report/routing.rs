//! What a routing run found, for the terminal: the pairs that compete, and what else went wrong.

use super::commands::{CommandLine, PlaceFlags, model_flags};
use crate::base::record::{CompetingPair, Reason, RunSummary, SkillVerdict};
use crate::base::text::{self, count, some_of};
use crate::eval::verdict::ROUTED_REQUESTS;

const REQUEST_CHARS: usize = 200;

/// A paragraph each.
pub fn paragraphs(summary: &RunSummary, places: &PlaceFlags) -> Vec<String> {
    let mut paragraphs = vec![headline(summary)];
    for pair in &summary.pairs {
        paragraphs.push(pair_with_next_step(pair, summary, places));
    }
    let remarks = remarks(summary);
    if !remarks.is_empty() {
        paragraphs.push(remarks.join("\n"));
    }
    paragraphs.push(totals(summary));
    paragraphs
}

fn headline(summary: &RunSummary) -> String {
    let requests = sum(summary, |row| row.trigger_trials);
    if requests == 0 {
        return "No should-trigger request was tried, so nothing is known of who competes."
            .to_owned();
    }
    let tried = sum(summary, |row| usize::from(row.trigger_trials > 0));
    let loads = format!(
        "The right skill loaded on {} of {}, for {}.",
        sum(summary, |row| row.triggers),
        count(requests, "request"),
        count(tried, "skill")
    );
    match summary.pairs.len() {
        0 => format!("{loads} No pair was seen to compete."),
        1 => format!("{loads} One pair competes."),
        pairs => format!("{loads} {pairs} pairs compete, and the worst is first."),
    }
}

fn pair_with_next_step(pair: &CompetingPair, summary: &RunSummary, places: &PlaceFlags) -> String {
    let next_step = match &pair.tune {
        Some(skill) => {
            let words = places.words().concat();
            CommandLine::new(&[&["tune", skill], &model_flags(summary), &words]).for_terminal()
        }
        None => "    Tuning can mend neither, since each is a plugin's or is listed by name only."
            .to_owned(),
    };
    format!(
        "{} took {} of {} meant for {}, such as:\n    \"{}\"\n{next_step}",
        pair.rival,
        pair.taken,
        count(pair.requests, "request"),
        pair.skill,
        text::clip(&text::one_line(&pair.request), REQUEST_CHARS),
    )
}

fn remarks(summary: &RunSummary) -> Vec<String> {
    let has_rival = |row: &SkillVerdict| summary.pairs.iter().any(|pair| pair.skill == row.skill);
    let mut remarks = Vec::new();
    let mut remark = |label: &str, applies: &dyn Fn(&SkillVerdict) -> bool, advice: &str| {
        let rows = summary.skills.iter().filter(|row| applies(row));
        let names: Vec<_> = rows.map(|row| row.skill.as_str()).collect();
        if !names.is_empty() {
            remarks.push(format!("- {label} ({}): {advice}", some_of(&names)));
        }
    };
    remark(
        "name only",
        &|row| row.name_only,
        "The agent's list is full, so the model never saw the description. Remove skills or shorten descriptions to make room.",
    );
    remark(
        "seldom loads",
        &|row| 2 * row.triggers < row.trigger_trials && !row.name_only && !has_rival(row),
        "It loaded on under half of its requests, with no rival to blame. Try `skillsift tune`.",
    );
    remark(
        "misfires",
        &|row| row.misfires > 1,
        "It loaded more than once on its must-not requests. Try `skillsift tune`.",
    );
    remark(
        "few requests",
        &|row| row.reason == Reason::Routed && row.cases_tried < ROUTED_REQUESTS,
        "A rival could go unseen. Add --draft to have the model write more.",
    );
    remark(
        "no requests",
        &|row| row.reason == Reason::NoCases,
        "Add --draft to have the model write them.",
    );
    remark(
        "unfinished",
        &|row| matches!(row.reason, Reason::Errors | Reason::Budget),
        "Some requests were not tried. The same command tries them.",
    );
    remark(
        "not tried",
        &|row| row.reason == Reason::CannotRun,
        "A skill that is manual-only, has `paths:` or is switched off is not in the agent's list. One that requires a missing skill is not tried either.",
    );
    remark(
        "invalid",
        &|row| row.reason == Reason::Invalid,
        "The skill or its cases cannot be read. `skillsift verify` says why.",
    );
    remarks
}

fn totals(summary: &RunSummary) -> String {
    let spent = &summary.spent;
    let mut totals = format!(
        "{} {} for {}.",
        spent.paid(summary.subscription),
        count(spent.calls as usize, "call"),
        count(sum(summary, |row| row.trials), "trial")
    );
    let cut = sum(summary, |row| row.cut);
    if cut > 0 {
        totals +=
            &format!(" In {cut} of them no skill had loaded by the limit on turns or tokens.");
    }
    let errors = summary
        .skills
        .iter()
        .filter(|row| row.reason == Reason::Errors);
    if let Some(error) = errors.filter_map(|row| row.detail.as_ref()).next_back() {
        totals += &format!(" The last error was: {error}");
    }
    totals
}

fn sum(summary: &RunSummary, part: fn(&SkillVerdict) -> usize) -> usize {
    summary.skills.iter().map(part).sum()
}
