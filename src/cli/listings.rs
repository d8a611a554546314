//! Shows what the agents send on every turn, for `init` and `lint`.

use super::out;
use crate::base::text::{count, some_of};
use crate::library::AgentApp;
use crate::library::listing::Listing;
use crate::report::grid::Grid;
use crate::upkeep::lint::AgentTurn;

pub fn print_turns(turns: &[AgentTurn]) {
    if turns.is_empty() {
        return;
    }
    let mut grid = Grid::new(&[
        "CHARS ON EVERY TURN",
        ">SKILLS",
        ">COMMANDS",
        ">AGENTS",
        ">MEMORY",
        ">TOTAL",
    ]);
    for AgentTurn { agent, chars } in turns {
        let name = match agent {
            AgentApp::Other => "any agent",
            agent => agent.name(),
        };
        grid.row([
            name.to_owned(),
            chars.skills.to_string(),
            chars.commands.to_string(),
            chars.agents.to_string(),
            chars.memory.to_string(),
            chars.total.to_string(),
        ]);
    }
    out::print(format!("{grid}\n"));
}

/// How full each skill list is. An agent that has none of the user's skills is left out.
pub fn print(listings: &[Listing]) {
    for list in listings.iter().filter(|list| !list.lines.is_empty()) {
        let mut sentences = vec![format!(
            "The skill list that {} sends, built-in skills included, takes {} of {} characters.",
            list.agent, list.chars, list.budget
        )];
        if !list.crowded_out.is_empty() {
            let skills = named(&list.crowded_out);
            sentences.push(format!(
                "It is full, so it sends no description for {skills}."
            ));
        }
        if !list.left_out.is_empty() {
            let skills = named(&list.left_out);
            sentences.push(format!("It has no room at all for {skills}."));
        }
        out::say(sentences.join(" ") + "\n");
    }
}

fn named(ids: &[String]) -> String {
    format!("{}: {}", count(ids.len(), "skill"), some_of(ids))
}
