//! What a routing run found, in words: the pairs that compete, and what else went wrong.

use super::commands::{CommandLine, PlaceFlags, model_flags};
use crate::base::record::{CompetingPair, Reason, RunSummary, SkillVerdict};
use crate::base::text::{self, count, some_of};
use crate::eval::verdict::ROUTED_REQUESTS;

const REQUEST_CHARS: usize = 200;

pub const NOT_TUNABLE: &str =
    "Tuning can mend neither, since each is a plugin's or is listed by name only.";

/// Something other than a rival that went wrong with these skills.
pub struct RoutingRemark<'a> {
    pub label: &'static str,
    pub skills: Vec<&'a str>,
    /// With code between backticks.
    pub advice: &'static str,
}

/// For the terminal, a paragraph each.
pub fn paragraphs(summary: &RunSummary, places: &PlaceFlags) -> Vec<String> {
    let mut paragraphs = vec![headline(summary)];
    for pair in &summary.pairs {
        paragraphs.push(pair_with_next_step(pair, summary, places));
    }
    let mut lines = Vec::new();
    for remark in remarks(summary) {
        let skills = some_of(&remark.skills);
        lines.push(format!("- {} ({skills}): {}", remark.label, remark.advice));
    }
    if !lines.is_empty() {
        paragraphs.push(lines.join("\n"));
    }
    paragraphs.push(totals(summary));
    paragraphs
}

fn headline(summary: &RunSummary) -> String {
    let finding = finding(summary);
    match loads(summary) {
        None => format!("{finding}, so nothing is known of who competes."),
        Some(loads) if summary.pairs.len() > 1 => {
            format!("{loads} {finding}, and the worst is first.")
        }
        Some(loads) => format!("{loads} {finding}."),
    }
}

pub fn finding(summary: &RunSummary) -> String {
    if loads(summary).is_none() {
        return "No should-trigger request was tried".to_owned();
    }
    match summary.pairs.len() {
        0 => "No pair was seen to compete".to_owned(),
        1 => "One pair competes".to_owned(),
        pairs => format!("{pairs} pairs compete"),
    }
}

/// `None` if no should-trigger request was tried.
pub fn loads(summary: &RunSummary) -> Option<String> {
    let requests = sum(summary, |row| row.trigger_trials);
    if requests == 0 {
        return None;
    }
    let tried = sum(summary, |row| usize::from(row.trigger_trials > 0));
    Some(format!(
        "The right skill loaded on {} of {}, for {}.",
        sum(summary, |row| row.triggers),
        count(requests, "request"),
        count(tried, "skill")
    ))
}

pub fn tune_command(
    pair: &CompetingPair,
    summary: &RunSummary,
    places: &PlaceFlags,
) -> Option<CommandLine> {
    let skill = pair.tune.as_deref()?;
    let words = places.words().concat();
    Some(CommandLine::new(&[
        &["tune", skill],
        &model_flags(summary),
        &words,
    ]))
}

fn pair_with_next_step(pair: &CompetingPair, summary: &RunSummary, places: &PlaceFlags) -> String {
    let next_step = match tune_command(pair, summary, places) {
        Some(command) => command.for_terminal(),
        None => format!("    {NOT_TUNABLE}"),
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

pub fn remarks(summary: &RunSummary) -> Vec<RoutingRemark<'_>> {
    let has_rival = |row: &SkillVerdict| summary.pairs.iter().any(|pair| pair.skill == row.skill);
    let mut remarks = Vec::new();
    let mut remark = |label, applies: &dyn Fn(&SkillVerdict) -> bool, advice| {
        let rows = summary.skills.iter().filter(|row| applies(row));
        let skills: Vec<_> = rows.map(|row| row.skill.as_str()).collect();
        if !skills.is_empty() {
            remarks.push(RoutingRemark {
                label,
                skills,
                advice,
            });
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
