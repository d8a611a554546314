//! The page of a whole library. It holds usage and quotes requests, so it is private by default.

use std::collections::HashMap;

use anyhow::Result;
use askama::Template;

use super::cases::{self, CaseView};
use super::graph::Graph;
use crate::base::record::{RunSummary, SkillVerdict, Trial, Verdict};
use crate::base::text::{self, count, secrets};
use crate::eval::results::StoredRun;
use crate::history::mine::Candidate;
use crate::history::usage::{self, UsageReport};
use crate::library::Skill;
use crate::report::figures::{self, UNKNOWN, grouped};
use crate::report::overview::RunOverview;
use crate::report::row::VerdictRow;
use crate::upkeep::change::QueuedProposal;
use crate::upkeep::lint::{CapUse, Inventory};
use crate::upkeep::propose::tidy::{SkillState, TidyReview};
use crate::upkeep::refs::Refs;

const STYLE: &str = include_str!("../../../templates/library.css");
/// How many items a list shows before the rest is folded away.
const UNFOLDED: usize = 8;
const QUOTES: usize = 3;
const DIFF_LINES: usize = 400;

/// All that is known about a library.
pub struct LibrarySurvey<'a> {
    /// The workspace's name.
    pub name: String,
    pub inventory: &'a Inventory,
    pub budgets: Vec<CapUse>,
    /// The run that names the model, if there is one.
    pub current: Option<&'a StoredRun>,
    /// Each skill's latest, decided on as the library is today.
    pub verdicts: Vec<SkillVerdict>,
    /// How many of them are from earlier runs than `current`.
    pub older_verdicts: usize,
    /// The trials behind `verdicts`.
    pub trials: Vec<Trial>,
    /// `None` without logs.
    pub usage: Option<&'a UsageReport>,
    pub review: TidyReview,
    pub candidates: Vec<Candidate<'a>>,
    pub proposals: Vec<QueuedProposal>,
    pub refs: Option<Refs>,
    /// What could not be read.
    pub faults: Vec<String>,
}

#[derive(Template)]
#[template(path = "library.html", whitespace = "minimize")]
struct LibraryPage<'a> {
    survey: &'a LibrarySurvey<'a>,
    verdicts: Option<RunOverview<'a>>,
    cases: HashMap<&'a str, Vec<CaseView<'a>>>,
    removable: Vec<Removable<'a>>,
    graph: Graph<'a>,
}

struct Removable<'a> {
    name: &'a str,
    chars: usize,
    verdict: Option<VerdictRow<'a>>,
    reasons: Vec<String>,
}

pub fn library_page(survey: &LibrarySurvey) -> Result<String> {
    let summary = survey.current.map(|run| {
        survey.inventory.library.with_lists(RunSummary {
            skills: survey.verdicts.clone(),
            ..run.summary.clone()
        })
    });
    let verdicts = summary.as_ref().map(RunOverview::of);
    super::finish(&LibraryPage {
        survey,
        cases: verdicts
            .as_ref()
            .map(|overview| cases::by_skill(&survey.trials, overview.sides()))
            .unwrap_or_default(),
        removable: removable(&survey.review, verdicts.as_ref()),
        graph: Graph::of(survey.refs.as_ref(), &survey.inventory.library),
        verdicts,
    })
}

/// The installed skills that were judged not to help or have gone idle, unless they are pinned.
fn removable<'a>(review: &'a TidyReview, verdicts: Option<&RunOverview<'a>>) -> Vec<Removable<'a>> {
    let rows: HashMap<_, _> = verdicts
        .iter()
        .flat_map(|all| &all.rows)
        .map(|row| (&row.of.skill, *row))
        .collect();
    let mut removable = Vec::new();
    for skill in review
        .skills
        .iter()
        .filter(|skill| skill.state != SkillState::Pinned)
    {
        let verdict = rows.get(&skill.skill).copied();
        let judged = verdict
            .filter(|row| row.of.verdict == Verdict::Remove)
            .map(|row| match row.of.action {
                _ if skill.edited => format!("{}, but edited since", row.why()),
                action => format!("{} · action: {action}", row.why()),
            });
        let idle = skill
            .idle_days
            .filter(|_| matches!(skill.state, SkillState::Archive | SkillState::Stale))
            .map(|days| {
                format!(
                    "{} {}",
                    if skill.last_used.is_some() {
                        "Idle for"
                    } else {
                        "Never used in"
                    },
                    count(days as usize, "day")
                )
            });
        let reasons: Vec<_> = judged.into_iter().chain(idle).collect();
        if !reasons.is_empty() {
            removable.push(Removable {
                name: &skill.skill,
                chars: skill.chars_per_turn,
                verdict,
                reasons,
            });
        }
    }
    let judged = |skill: &Removable| {
        skill
            .verdict
            .is_some_and(|row| row.of.verdict == Verdict::Remove)
    };
    removable.sort_by_key(|skill| std::cmp::Reverse((judged(skill), skill.chars)));
    removable
}

impl LibraryPage<'_> {
    /// Each headline figure, with its section and its meaning. What was not looked at is not zero.
    fn tiles(&self) -> [(&'static str, String, &'static str); 6] {
        let survey = self.survey;
        let known = |known: bool, n: usize| {
            if known {
                grouped(n)
            } else {
                UNKNOWN.to_owned()
            }
        };
        let measured = self.verdicts.is_some();
        let logged = survey.usage.is_some();
        let kept = self
            .verdicts
            .iter()
            .flat_map(|all| &all.rows)
            .filter(|row| row.of.verdict == Verdict::Keep)
            .count();
        let removable = self.removable.len();
        [
            ("verdicts", known(measured, kept), "measured and kept"),
            (
                "remove",
                known(measured || logged || removable > 0, removable),
                "to consider removing",
            ),
            (
                "new",
                known(logged, survey.candidates.len()),
                "asked for and missing",
            ),
            (
                "pending",
                grouped(survey.proposals.len()),
                "waiting for approval",
            ),
            (
                "usage",
                known(logged, self.never_used().len()),
                "never used",
            ),
            (
                "weight",
                grouped(survey.inventory.weight().total),
                "characters on every turn",
            ),
        ]
    }

    fn caption(&self, overview: &RunOverview) -> String {
        let summary = overview.summary;
        let mut caption = format!(
            "{} on {}, as of {}.",
            overview.headline(),
            summary.model,
            figures::day(summary.started)
        );
        let older = self.survey.older_verdicts;
        if older > 0 {
            caption += &format!(
                " From earlier runs on that model: {}.",
                count(older, "verdict")
            );
        }
        let skills = self.survey.inventory.library.skills.iter();
        let untried = skills
            .filter(|skill| summary.skills.iter().all(|row| row.skill != skill.id))
            .count();
        if untried > 0 {
            caption += &format!(" Not run on it yet: {}.", count(untried, "skill"));
        }
        caption
    }

    fn most_uses(&self) -> usize {
        self.survey
            .usage
            .and_then(|usage| usage.skills.first())
            .map_or(0, |row| row.uses)
    }

    fn never_used(&self) -> Vec<&Skill> {
        let ids = self.survey.usage.iter().flat_map(|usage| &usage.never_used);
        let mut skills: Vec<_> = ids
            .filter_map(|id| self.survey.inventory.library.get(id))
            .collect();
        skills.sort_by_key(|skill| std::cmp::Reverse(skill.chars_per_turn()));
        skills
    }

    fn never_used_chars(&self) -> usize {
        let library = &self.survey.inventory.library;
        let usage = self.survey.usage;
        usage.map_or(0, |usage| usage.never_used_weight(library).chars())
    }
}

fn sessions(candidate: &Candidate) -> String {
    count(usage::sessions_of(&candidate.requests), "session")
}

fn quotes(candidate: &Candidate) -> Vec<String> {
    let mut quotes: Vec<_> = candidate
        .wordings(QUOTES)
        .iter()
        .map(|case| text::clip(&text::one_line(case), 240))
        .collect();
    quotes.dedup();
    quotes
}

/// Each line of a proposal's diff, with its class.
fn diff(entry: &QueuedProposal) -> Vec<(&'static str, String)> {
    let diff = secrets::mask(&entry.proposal.diff());
    let class = |line: &str| match line.as_bytes() {
        [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => "",
        [b'+', ..] => "added",
        [b'-', ..] => "dropped",
        _ => "",
    };
    let mut lines: Vec<_> = diff
        .split_inclusive('\n')
        .map(|line| (class(line), line.to_owned()))
        .collect();
    if lines.len() > DIFF_LINES {
        lines.truncate(DIFF_LINES);
        lines.push((
            "",
            format!("[`skillsift pending {}` shows the rest.]", entry.id),
        ));
    }
    lines
}
