//! Shows the skill lists that the agents send, for `init` and `lint`.

use super::out;
use crate::base::text::{count, some_of};
use crate::library::listing::Listing;
use crate::report::grid::Grid;

/// An agent that has none of the user's skills is left out.
pub fn print(listings: &[Listing]) {
    let in_use: Vec<_> = listings
        .iter()
        .filter(|list| !list.lines.is_empty())
        .collect();
    if in_use.is_empty() {
        return;
    }
    let mut grid = Grid::new(&[
        "SKILL LIST OF",
        ">SKILLS",
        ">NAME ONLY",
        ">CHARS",
        ">BUDGET",
    ]);
    for list in &in_use {
        let figures = [
            list.lines.len(),
            list.name_only.len(),
            list.chars,
            list.budget,
        ]
        .map(|n| n.to_string());
        grid.row([list.agent.to_owned()].into_iter().chain(figures));
    }
    out::print(format!("{grid}\n"));
    for Listing {
        agent,
        crowded_out,
        left_out,
        ..
    } in in_use
    {
        for (ids, fate) in [
            (crowded_out, "sends no description for"),
            (left_out, "leaves out"),
        ] {
            if !ids.is_empty() {
                out::say(format!(
                    "The list of {agent} is full, so it {fate} {}: {}.\n",
                    count(ids.len(), "skill"),
                    some_of(ids)
                ));
            }
        }
    }
}
