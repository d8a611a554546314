//! Shows candidates, as a table or as JSON.

use jiff::Timestamp;
use serde::Serialize;

use crate::base::record::Spent;
use crate::base::text::{self, count, secrets};
use crate::cli::common::SkillsFlag;
use crate::cli::out;
use crate::cli::proposing::SubmittedProposals;
use crate::history::logs::other_projects;
use crate::history::mine::{Candidate, CandidateKind, MatchedSkill, ObservedStep};
use crate::history::usage::{RepeatThreshold, sessions_of};
use crate::report::CommandLine;
use crate::report::grid::Grid;
use crate::upkeep::propose::mined::{self, CandidateStanding, EarlierProposals};

const LISTED: usize = 20;
/// With the other columns, this fits the screen, so that a row is one line.
const NAME_CHARS: usize = 40;
const EXAMPLE_COLUMNS: usize = 74;
const SUMMARY_CHARS: usize = 300;

#[derive(Serialize)]
pub struct MineJson<'a> {
    pub candidates: Vec<CandidateRow<'a>>,
    pub requests: usize,
    pub skipped: usize,
    pub settled: usize,
    pub proposals: SubmittedProposals,
    pub spent: Option<Spent>,
}

#[derive(Serialize)]
pub struct CandidateRow<'a> {
    name: &'a str,
    kind: CandidateKind,
    /// What the model says is wanted.
    summary: Option<&'a str>,
    count: usize,
    sessions: usize,
    last_asked: Timestamp,
    typed_chars: usize,
    tool_calls: usize,
    steps: Vec<String>,
    /// The installed skill that should have loaded.
    skill: Option<&'a str>,
    /// The skill for it that only the person can call.
    manual_skill: Option<&'a str>,
    archived_skill: Option<&'a str>,
    /// The proposal that was already waiting for it.
    pending: Option<String>,
    /// Where its requests were typed, if not in this project.
    other_projects: Vec<String>,
    examples: Vec<ExampleRequest<'a>>,
}

#[derive(Serialize)]
struct ExampleRequest<'a> {
    /// Masked.
    text: String,
    session: &'a str,
    time: Timestamp,
}

pub fn row<'a>(candidate: &'a Candidate, earlier: &EarlierProposals) -> CandidateRow<'a> {
    let requests = candidate.requests.iter();
    let mut skill = None;
    let mut manual_skill = None;
    let mut archived_skill = None;
    match mined::matched_skill(candidate) {
        Some(MatchedSkill::Missed(it)) => skill = Some(it.id.as_str()),
        Some(MatchedSkill::ManualOnly(it)) => manual_skill = Some(it.id.as_str()),
        Some(MatchedSkill::Archived(it)) => archived_skill = Some(it.id.as_str()),
        None => {}
    }
    CandidateRow {
        name: &candidate.name,
        kind: mined::kind_of(candidate),
        summary: summary(candidate),
        count: candidate.requests.len(),
        sessions: sessions_of(&candidate.requests),
        last_asked: candidate.last_asked(),
        typed_chars: candidate.typed_chars(),
        tool_calls: candidate.tool_calls(),
        steps: candidate.steps.iter().map(ObservedStep::label).collect(),
        skill,
        manual_skill,
        archived_skill,
        pending: match earlier.standing(candidate) {
            CandidateStanding::Pending(id) => Some(id.to_string()),
            _ => None,
        },
        other_projects: other_projects(requests.clone().copied()),
        examples: requests
            .map(|one| ExampleRequest {
                text: secrets::mask(&one.text),
                session: &one.session,
                time: one.time,
            })
            .collect(),
    }
}

pub fn print(
    candidates: &[Candidate],
    earlier: &EarlierProposals,
    repeats: RepeatThreshold,
    requests: usize,
    skills: &SkillsFlag,
) {
    if candidates.is_empty() {
        let requests = count(requests, "request");
        let sessions = count(repeats.sessions, "session");
        return out::say(format!(
            "No new candidate among {requests}. It takes {} of a kind, in {sessions}, with no skill loaded.",
            repeats.count
        ));
    }
    let mut grid = Grid::new(&["CANDIDATE", "KIND", ">TIMES", ">SESSIONS", "LAST ASKED"]);
    let mut details = Vec::new();
    let mut notes = Vec::new();
    for candidate in candidates.iter().take(LISTED) {
        let CandidateRow {
            name,
            kind,
            count,
            sessions,
            last_asked,
            pending,
            ..
        } = row(candidate, earlier);
        details.push(details_of(candidate));
        let day = last_asked.strftime("%Y-%m-%d").to_string();
        grid.row([
            &text::clip(name, NAME_CHARS),
            kind.word(),
            &count.to_string(),
            &sessions.to_string(),
            &day,
        ]);
        notes.extend(mined::matched_skill(candidate).map(|matched| note_on(matched, skills)));
        notes.extend(pending.map(|id| format!("{name} waits as proposal {id}.")));
    }
    let table = grid.to_string();
    let (heading, rows) = table.split_once('\n').unwrap_or_default();
    out::print(heading);
    for (row, details) in rows.lines().zip(details) {
        out::print(format!("{row}\n{details}"));
    }
    if candidates.len() > LISTED {
        out::print(format!(
            "and {} more; --json lists them all.",
            candidates.len() - LISTED
        ));
    }
    if !notes.is_empty() {
        out::say(format!("\n{}", notes.join("\n")));
    }
}

fn note_on(matched: MatchedSkill, skills: &SkillsFlag) -> String {
    let id = matched.id();
    match matched {
        MatchedSkill::Missed(_) => format!(
            "{id} is installed and should have loaded. Its requests make cases for it, not a new skill."
        ),
        MatchedSkill::ManualOnly(_) => {
            format!("You have /{id} for this. It loads only when you call it, so it gets no draft.")
        }
        MatchedSkill::Archived(_) => {
            let words = skills.words();
            let flags = Vec::from_iter(words.iter().map(String::as_str));
            let restore = CommandLine::new(&[&["tidy", "restore", id], &flags, &["--apply"]]);
            format!(
                "{id} is in the archive, so it gets no draft. To bring it back:\n{}",
                restore.for_terminal()
            )
        }
    }
}

fn summary<'a>(candidate: &'a Candidate) -> Option<&'a str> {
    Some(&candidate.description.as_ref()?.summary)
}

/// The lines under a candidate's row: the model's summary, and the start of one request.
fn details_of(candidate: &Candidate) -> String {
    let mut lines = String::new();
    let mut examples = candidate.wordings(1);
    if let Some(summary) = summary(candidate) {
        // A model's requests are in no order of typicality, and the latest may be a bare link.
        examples = [candidate.cases(1), examples].concat();
        let summary = text::clip(summary, SUMMARY_CHARS);
        for line in textwrap::wrap(&summary, EXAMPLE_COLUMNS) {
            lines += &format!("  {line}\n");
        }
    }
    let example = text::one_line(&examples[0]);
    let fitting = textwrap::wrap(&example, EXAMPLE_COLUMNS);
    let cut = if fitting.len() > 1 { "…" } else { "" };
    format!("{lines}  \"{}{cut}\"", fitting[0])
}
