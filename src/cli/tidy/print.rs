//! The review as text.

use std::cmp::Reverse;

use crate::base::text::some_of;
use crate::cli::out;
use crate::report::grid::Grid;
use crate::upkeep::propose::tidy::{TidyReview, TidyRow};

pub fn review(review: &TidyReview) {
    let day = |time: jiff::Timestamp| time.strftime("%Y-%m-%d").to_string();
    let mut rows: Vec<&TidyRow> = review.skills.iter().collect();
    rows.sort_by_key(|row| (row.state, Reverse(row.idle_days)));
    let mut grid = Grid::new(&[
        "SKILL",
        "STATE",
        ">IDLE DAYS",
        "LAST USED",
        ">CHARS/TURN",
        "VERDICT",
    ]);
    for row in &rows {
        let dash = || "-".to_owned();
        let idle = row.idle_days.map_or_else(dash, |days| days.to_string());
        let used = row
            .last_used
            .map(day)
            .or_else(|| row.idle_days.map(|_| "never".to_owned()))
            .unwrap_or_else(dash);
        let verdict = row.verdict_text().unwrap_or_else(dash);
        grid.row([
            &row.skill,
            row.state.name(),
            &idle,
            &used,
            &row.chars_per_turn.to_string(),
            &verdict,
        ]);
    }
    if !rows.is_empty() {
        out::print(format!("{grid}\n"));
    }
    rows.iter()
        .filter_map(|row| row.caveat())
        .for_each(out::say);
    let held: Vec<_> = rows
        .iter()
        .filter_map(|row| Some(format!("{} ({})", row.skill, row.held?)))
        .collect();
    if !held.is_empty() {
        out::say(format!(
            "Idle long enough for the archive, but held: {}.",
            held.join(", ")
        ));
    }
    if !review.lists.is_empty() {
        out::say("If all that is due goes to the archive:");
        for list in review.lists.iter() {
            out::say(format!("  {list}"));
        }
    }
    let stale = review.limits.stale_days;
    let archive = review.limits.archive_days;
    out::say(format!(
        "A skill is stale after {stale} idle days, and proposed for the archive after {archive}."
    ));
    for (agent, since) in &review.reach {
        out::say(format!(
            "The {} logs reach back to {}, and prove nothing about the time before.",
            agent.name(),
            day(*since)
        ));
    }
    if review.reach.is_empty() {
        out::say("No session logs were found, so they prove nothing. --logs PATH names some.");
    }
    out::say(match review.last_review {
        Some(time) if review.new.is_empty() => format!("No skill is new since {}.", day(time)),
        Some(time) => format!("New since {}: {}.", day(time), some_of(&review.new)),
        None => "This is the first review; the next will say what is new.".to_owned(),
    });
    if !review.never_used.is_empty() {
        let advice = review
            .to_tune
            .as_ref()
            .and_then(|skill| shlex::try_quote(skill).ok());
        let advice = advice.map(|skill| {
            format!(" The usual cause is the description: before you archive it, try `skillsift tune {skill}`.")
        });
        out::say(format!(
            "Never used: {}.{}",
            some_of(&review.never_used),
            advice.unwrap_or_default()
        ));
    }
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
    if !review.memory.is_empty() {
        let mut grid = Grid::new(&["MEMORY DOC", ">CHARS", ">CAP", ">FULL"]);
        for doc in &review.memory {
            let full = format!("{}%", 100 * doc.chars / doc.cap.max(1));
            grid.row([
                &doc.path,
                &doc.chars.to_string(),
                &doc.cap.to_string(),
                &full,
            ]);
        }
        out::print(format!("\n{grid}"));
    }
    out::print("");
}
