//! Proposals from repeated requests: a new skill, or more cases for one that did not load.

use anyhow::Result;
use serde_json::json;

use crate::base::text::{self, SizeLimit, count};
use crate::history::logs::{ActionKind, other_projects};
use crate::history::mine::{CASES, Candidate, ObservedStep};
use crate::history::usage::sessions_of;
use crate::library::cases::{self, CaseIndex};
use crate::library::{LibraryWithArchive, Skill};
use crate::upkeep::change::Proposal;
use crate::upkeep::propose::skeleton::{Skeleton, SkeletonTarget, description, numbered};

const MISSED_CASES: usize = 3;
/// A description quotes short wordings, from among this many of the most typical.
const WORDINGS: usize = 8;

const UNWRITTEN: &str = "\
TODO: write what you would otherwise explain each time, and leave out what a
model does well without being told.

## Steps

1. TODO";

const OBSERVED: &str = "\
## Steps

These steps were observed in past sessions, and their values are left out.
TODO: drop what does not belong, and add what you would otherwise explain each time.";

pub fn new_skill(
    candidate: &Candidate,
    library: &LibraryWithArchive,
    near_miss: Option<String>,
    target: &SkeletonTarget,
) -> Result<Proposal> {
    let name = target.free_name(&candidate.name, library);
    let requests = candidate.cases(CASES);
    let lacking = match requests.len() {
        0 => " No request stands alone, without the turns before it, so it has no case yet.",
        1 => " Only one wording stands alone, so write a second case.",
        _ => "",
    };
    let mut proposal = Proposal::new(format!("New skill {name}")).with_note(format!(
        "{}{lacking} Fill in each TODO. Then measure it with `skillsift run {name}`.",
        evidence(candidate)
    ));
    let steps = numbered(
        candidate
            .steps
            .iter()
            .map(|step| instruction(step, candidate.requests.len())),
    );
    let body = if steps.is_empty() {
        UNWRITTEN.to_owned()
    } else {
        format!("{OBSERVED}\n\n{steps}")
    };
    let skeleton = Skeleton {
        description: when_to_use(candidate, &requests),
        body: format!("# {name}\n\n{body}"),
        name,
        requests,
        near_miss,
        ..Skeleton::default()
    };
    skeleton.add_to(&mut proposal, target)?;
    Ok(proposal)
}

fn when_to_use(candidate: &Candidate, cases: &[String]) -> String {
    let task = &candidate.task.text;
    // A description that quoted its own cases would pass them for that reason alone.
    let mut examples = candidate.wordings(WORDINGS);
    examples.retain(|example| {
        !cases.iter().any(|case| example.contains(case)) && !example.eq_ignore_ascii_case(task)
    });
    let (verb, object) = task.split_at(task.find(' ').unwrap_or(task.len()));
    let occasion = match candidate.task.starts_with_verb {
        true => format!("the user asks to {}{object}", verb.to_lowercase()),
        false => format!("the user brings up \"{task}\""),
    };
    description(&occasion, &examples)
}

fn instruction(ObservedStep { kind, what, seen }: &ObservedStep, requests: usize) -> String {
    let action = match kind {
        ActionKind::Command => format!("Run `{what}`"),
        ActionKind::Edit if what.ends_with('/') => format!("Write or edit a file in `{what}`"),
        ActionKind::Edit => format!("Edit `{what}`"),
        ActionKind::Subagent => format!("Hand work to the `{what}` subagent"),
        ActionKind::Tool => format!("Call the `{what}` tool"),
    };
    format!("{action} (seen for {seen} of {requests} requests).")
}

/// Adds the requests that `skill` missed to its cases. Empty if it has all that stand alone.
pub fn missed_cases(
    candidate: &Candidate,
    skill: &Skill,
    near_miss: Option<String>,
    target: &SkeletonTarget,
) -> Result<Proposal> {
    let id = &skill.id;
    let mut proposal = Proposal::new(format!("Cases for {id}, from requests that it missed"))
        .with_note(missed_note(candidate, skill));
    let file = CaseIndex::of(&target.evals).file_for(skill.case_owner());
    let old = if file.exists() {
        text::read(&file, SizeLimit::CASES)?
    } else {
        String::new()
    };
    let known = cases::parse(&file, &old)?;
    let mut requests = candidate.cases(MISSED_CASES);
    requests.retain(|request| {
        !known
            .should_trigger
            .iter()
            .any(|case| case.request == *request)
    });
    if requests.is_empty() {
        return Ok(proposal);
    }
    let new = if old.trim().is_empty() {
        Skeleton {
            requests,
            near_miss,
            ..Skeleton::default()
        }
        .cases()
    } else {
        let requests: Vec<_> = requests
            .iter()
            .map(|request| json!({ "request": request }))
            .collect();
        cases::extend(
            &file,
            &old,
            &requests,
            &[],
            "Real requests, for which the skill did not load.",
        )?
    };
    proposal.write(&target.evals, file.file_name().unwrap_or_default(), new)?;
    Ok(proposal)
}

pub fn missed_note(candidate: &Candidate, skill: &Skill) -> String {
    let evidence = evidence(candidate);
    let can_be_tuned = skill.plugin.is_none() && skill.is_listed();
    if !can_be_tuned {
        return evidence;
    }
    format!(
        "{evidence} Then look for a better description with `skillsift tune {}`.",
        skill.id
    )
}

pub fn evidence(candidate: &Candidate) -> String {
    let times = count(candidate.requests.len(), "time");
    let sessions = count(sessions_of(&candidate.requests), "session");
    let others = other_projects(candidate.requests.iter().copied());
    let source = if others.is_empty() {
        String::new()
    } else {
        format!(
            " It draws on sessions outside this project, in {}.",
            text::some_of(&others)
        )
    };
    format!(
        "Asked {times} in {sessions}, with no skill loaded.{source} Check that the requests hold nothing private."
    )
}
