//! The page of a whole library. It holds usage and quotes requests, so it is private by default.

use std::cmp::Reverse;
use std::collections::HashMap;

use anyhow::Result;
use askama::Template;

use super::cases::{self, CaseView};
use super::graph::Graph;
use super::pairs::PairView;
use super::setups::ModelTable;
use super::{MonthlyChange, SetupRuns, TestSpending, removals};
use crate::base::record::{RunSummary, SkillVerdict, Trial, Verdict};
use crate::base::text::{self, count, secrets};
use crate::eval::results::{RoutingRuns, StoredRun};
use crate::history::mine::{Candidate, MatchedSkill};
use crate::history::usage::{self, UsageReport};
use crate::library::{LibraryWithArchive, Skill};
use crate::report::figures::{self, UNKNOWN, grouped};
use crate::report::overview::RunOverview;
use crate::report::row::VerdictRow;
use crate::upkeep::change::QueuedProposal;
use crate::upkeep::lint::{CapUse, Inventory};
use crate::upkeep::propose::tidy::{SkillState, TidyReview};
use crate::upkeep::refs::Refs;

const STYLE: &str = include_str!("../../../templates/library.css");
const QUOTES: usize = 3;
const DIFF_LINES: usize = 400;

/// All that is known about a library.
pub struct LibrarySurvey<'a> {
    /// The workspace's name.
    pub name: String,
    pub library: &'a LibraryWithArchive,
    pub inventory: &'a Inventory,
    pub budgets: Vec<CapUse>,
    /// The run that names the model, if there is one.
    pub current: Option<&'a StoredRun>,
    /// Its models all have a say in `verdicts`.
    pub last_joint_run: Option<&'a StoredRun>,
    /// Each skill's latest, decided on as the library is today.
    pub verdicts: Vec<SkillVerdict>,
    /// How many of them are from earlier runs than `current`.
    pub older_verdicts: usize,
    /// The trials behind `verdicts`.
    pub trials: Vec<Trial>,
    pub setups: Vec<SetupRuns>,
    pub routing: RoutingRuns,
    pub spending: TestSpending,
    /// `None` unless the logs record calls that carried the library.
    pub monthly: Option<MonthlyChange>,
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
    models: ModelTable<'a>,
    pairs: Vec<PairView<'a>>,
    cases: HashMap<&'a str, Vec<CaseView<'a>>>,
    removable: Vec<Removable<'a>>,
    graph: Graph<'a>,
}

pub fn library_page(survey: &LibrarySurvey) -> Result<String> {
    let summary = survey.current.map(|run| {
        survey.library.with_lists(RunSummary {
            skills: survey.verdicts.clone(),
            models: survey.last_joint_run.unwrap_or(run).summary.models.clone(),
            ..run.summary.clone()
        })
    });
    let verdicts = summary.as_ref().map(RunOverview::of);
    let cases = match &verdicts {
        Some(overview) => cases::by_skill(&survey.trials, overview.sides()),
        None => HashMap::new(),
    };
    super::finish(&LibraryPage {
        survey,
        verdicts,
        models: ModelTable::of(&survey.setups, survey.library, &survey.verdicts),
        pairs: PairView::latest(&survey.routing, survey.library),
        cases,
        removable: Removable::all(&survey.review, &survey.verdicts),
        graph: Graph::of(survey.refs.as_ref(), &survey.inventory.library),
    })
}

struct Removable<'a> {
    name: &'a str,
    chars: usize,
    verdict: Option<VerdictRow<'a>>,
    has_a_remove_verdict: bool,
    reasons: Vec<String>,
}

impl<'a> Removable<'a> {
    /// The installed skills that were judged not to help or have gone idle, unless they are pinned.
    fn all(review: &'a TidyReview, verdicts: &'a [SkillVerdict]) -> Vec<Self> {
        let rows: HashMap<_, _> = verdicts
            .iter()
            .map(|of| (&of.skill, VerdictRow { of }))
            .collect();
        let mut all = Vec::new();
        for skill in &review.skills {
            if skill.state == SkillState::Pinned {
                continue;
            }
            let verdict = rows.get(&skill.skill).copied();
            let removal = verdict.filter(|row| row.of.verdict == Verdict::Remove);
            let mut reasons = Vec::new();
            match removal {
                Some(row) if skill.edited => {
                    reasons.push(format!("{}, but edited since", row.why()));
                }
                Some(row) => reasons.push(format!("{} · action: {}", row.why(), row.of.action)),
                None => {}
            }
            if let Some(days) = skill.idle_days
                && matches!(skill.state, SkillState::Archive | SkillState::Stale)
            {
                let days = count(days as usize, "day");
                reasons.push(match skill.last_used {
                    Some(_) => format!("Idle for {days}"),
                    None => format!("Never used in {days}"),
                });
            }
            if !reasons.is_empty() {
                all.push(Self {
                    name: &skill.skill,
                    chars: skill.chars_per_turn,
                    verdict,
                    has_a_remove_verdict: removal.is_some(),
                    reasons,
                });
            }
        }
        all.sort_by_key(|skill| Reverse((skill.has_a_remove_verdict, skill.chars)));
        all
    }
}

/// A figure that leads to its section.
struct Tile {
    section: &'static str,
    figure: String,
    meaning: &'static str,
}

impl Tile {
    /// What was not looked at is not zero.
    fn new(section: &'static str, is_known: bool, number: usize, meaning: &'static str) -> Self {
        let figure = if is_known {
            grouped(number)
        } else {
            UNKNOWN.to_owned()
        };
        Self {
            section,
            figure,
            meaning,
        }
    }
}

impl LibraryPage<'_> {
    fn headline(&self) -> String {
        let skills = count(self.survey.library.skills.len(), "skill");
        if self.models.rows.is_empty() {
            return format!("{skills} in {}", self.survey.name);
        }
        match self.models.going() {
            0 => format!("{skills}, and none can go on today's verdicts"),
            going => format!("{going} of {skills} can go"),
        }
    }

    fn subtitle(&self) -> String {
        let today = figures::day(jiff::Timestamp::now());
        if self.models.rows.is_empty() {
            return format!("as of {today}");
        }
        format!("in {}, as of {today}", self.survey.name)
    }

    fn held_removals(&self) -> Option<String> {
        let is_installed = |row: &&SkillVerdict| self.survey.library.get(&row.skill).is_some();
        removals::explain(self.survey.verdicts.iter().filter(is_installed))
    }

    /// No pair is known among skills that were never tried together.
    fn routing_reach(&self) -> Option<String> {
        let skills = &self.survey.library.skills;
        let was_tried = |skill: &&Skill| !self.survey.routing.latest_of(&skill.id).is_empty();
        match skills.iter().filter(was_tried).count() {
            0 => None,
            tried => Some(format!("{tried} of {}", count(skills.len(), "skill"))),
        }
    }

    fn tiles(&self) -> [Tile; 6] {
        let survey = self.survey;
        let is_measured = self.verdicts.is_some();
        let has_logs = survey.usage.is_some();
        let is_surely_kept = |row: &&SkillVerdict| row.verdict == Verdict::Keep && !row.is_unsure();
        let kept = survey.verdicts.iter().filter(is_surely_kept).count();
        let removable = self.removable.len();
        let missing = survey.candidates.len();
        let weight = survey.inventory.weight().total;
        [
            Tile::new("verdicts", is_measured, kept, "with a sure keep"),
            Tile::new(
                "remove",
                is_measured || has_logs || removable > 0,
                removable,
                "remove candidates, with the held and the idle",
            ),
            Tile::new("new", has_logs, missing, "asked for and missing"),
            Tile::new(
                "pending",
                true,
                survey.proposals.len(),
                "waiting for approval",
            ),
            Tile::new("usage", has_logs, self.never_used().len(), "never used"),
            Tile::new("weight", true, weight, "characters on every turn"),
        ]
    }

    fn caption(&self, overview: &RunOverview) -> String {
        let summary = overview.summary;
        let mut sentences = vec![format!(
            "{} on {}, as of {}.",
            overview.headline(),
            summary.all_models(),
            figures::day(summary.started)
        )];
        if self.survey.older_verdicts > 0 {
            let older = count(self.survey.older_verdicts, "verdict");
            sentences.push(format!("From earlier runs on that model: {older}."));
        }
        let mut elsewhere = 0;
        let mut unmeasured = 0;
        for skill in &self.survey.library.skills {
            if summary.skills.iter().any(|row| row.skill == skill.id) {
                continue;
            }
            if self.models.has_a_verdict_on(&skill.id) {
                elsewhere += 1;
            } else {
                unmeasured += 1;
            }
        }
        if elsewhere > 0 {
            let skills = count(elsewhere, "skill");
            sentences.push(format!(
                "Measured only with another setup, and shown under Skills by models: {skills}."
            ));
        }
        if unmeasured > 0 {
            let skills = count(unmeasured, "skill");
            sentences.push(format!("Not measured on any model: {skills}."));
        }
        sentences.join(" ")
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
        skills.sort_by_key(|skill| Reverse(skill.chars_per_turn()));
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

fn skill_state(candidate: &Candidate) -> Option<&'static str> {
    Some(match candidate.skill? {
        MatchedSkill::Missed(_) => "installed, but did not load",
        MatchedSkill::ManualOnly(_) => "installed, and loads only when you call it",
        MatchedSkill::Archived(_) => "in the archive",
    })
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

struct DiffLine {
    class: &'static str,
    text: String,
}

fn diff(entry: &QueuedProposal) -> Vec<DiffLine> {
    let mut lines = Vec::new();
    for line in secrets::mask(&entry.proposal.diff()).split_inclusive('\n') {
        let class = match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => "",
            [b'+', ..] => "added",
            [b'-', ..] => "dropped",
            _ => "",
        };
        let text = line.to_owned();
        lines.push(DiffLine { class, text });
    }
    if lines.len() > DIFF_LINES {
        lines.truncate(DIFF_LINES);
        lines.push(DiffLine {
            class: "",
            text: format!("[`skillsift pending {}` shows the rest.]", entry.id),
        });
    }
    lines
}
