//! The review as text.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::base::text::some_of;
use crate::cli::out;
use crate::cli::proposing::SubmittedProposals;
use crate::library::AgentApp;
use crate::report::grid::Grid;
use crate::upkeep::propose::tidy::{TidyReview, TidyRow};

pub fn review(review: &TidyReview) {
    let mut rows: Vec<&TidyRow> = review.skills.iter().collect();
    rows.sort_by_key(|row| (row.state, Reverse(row.idle_days)));
    table(&rows);
    caveats(&rows);
    if !review.lists.is_empty() {
        out::say("If all that is due goes to the archive:");
        for list in &review.lists {
            out::say(format!("  {list}"));
        }
    }
    let stale = review.limits.stale_days;
    let archive = review.limits.archive_days;
    out::say(format!(
        "A skill is stale after {stale} idle days, and proposed for the archive after {archive}."
    ));
    reach(&review.reach);
    out::say(match review.last_review {
        Some(time) if review.new.is_empty() => format!("No skill is new since {}.", day(time)),
        Some(time) => format!("New since {}: {}.", day(time), some_of(&review.new)),
        None => "This is the first review; the next will say what is new.".to_owned(),
    });
    never_used(review);
    if let Some(rate) = review.unlinked_rate {
        out::say(format!(
            "{:.0}% of the skills have no `related_skills` link.",
            100.0 * rate
        ));
    }
    if !review.archived.is_empty() {
        out::say(format!(
            "In the archive, for `skillsift tidy restore`: {}.",
            review.archived.join(", ")
        ));
    }
    memory(review);
    out::print("");
}

/// How far back each agent's logs go.
pub fn reach(by_agent: &BTreeMap<AgentApp, Timestamp>) {
    for (agent, since) in by_agent {
        out::say(format!(
            "The {} logs reach back to {}, and prove nothing about the time before.",
            agent.name(),
            day(*since)
        ));
    }
    if by_agent.is_empty() {
        out::say("No session logs were found, so they prove nothing. --logs PATH names some.");
    }
}

pub fn outcome(queued: &SubmittedProposals, is_dry_run: bool) {
    if is_dry_run {
        out::print("A dry run: nothing was queued.");
    } else {
        queued.print();
    }
}

fn table(rows: &[&TidyRow]) {
    if rows.is_empty() {
        return;
    }
    let mut grid = Grid::new(&[
        "SKILL",
        "STATE",
        ">IDLE DAYS",
        "LAST USED",
        ">CHARS/TURN",
        "VERDICT",
    ]);
    let dash = || "-".to_owned();
    for row in rows {
        let last_used = match row.last_used {
            Some(time) => day(time),
            None if row.idle_days.is_some() => "never".to_owned(),
            None => dash(),
        };
        grid.row([
            row.skill.clone(),
            row.state.name().to_owned(),
            row.idle_days.map_or_else(dash, |days| days.to_string()),
            last_used,
            row.chars_per_turn.to_string(),
            row.verdict_text().unwrap_or_else(dash),
        ]);
    }
    out::print(format!("{grid}\n"));
}

fn caveats(rows: &[&TidyRow]) {
    let mut held = Vec::new();
    for row in rows {
        if let Some(caveat) = row.caveat() {
            out::say(caveat);
        }
        if let Some(hold) = row.held {
            held.push(format!("{} ({hold})", row.skill));
        }
    }
    if !held.is_empty() {
        out::say(format!(
            "Idle long enough for the archive, but held: {}.",
            held.join(", ")
        ));
    }
}

fn never_used(review: &TidyReview) {
    if review.never_used.is_empty() {
        return;
    }
    let mut text = format!("Never used: {}.", some_of(&review.never_used));
    if let Some(skill) = &review.to_tune
        && let Ok(skill) = shlex::try_quote(skill)
    {
        text += &format!(
            " The usual cause is the description: before you archive it, try `skillsift tune {skill}`."
        );
    }
    out::say(text);
}

fn memory(review: &TidyReview) {
    if review.memory.is_empty() {
        return;
    }
    let mut grid = Grid::new(&["MEMORY DOC", ">CHARS", ">CAP", ">FULL"]);
    for doc in &review.memory {
        grid.row([
            doc.path.clone(),
            doc.chars.to_string(),
            doc.cap.to_string(),
            format!("{}%", 100 * doc.chars / doc.cap.max(1)),
        ]);
    }
    out::print(format!("\n{grid}"));
}

fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}
