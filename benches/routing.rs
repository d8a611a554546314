//! How often the real routing rule finds five thieves among 90 skills, and how many calls it takes.

mod rule;

use rule::{base, verdict};
use verdict::ROUTED_REQUESTS;
use verdict::simulation::percent;
use verdict::simulation::thieves::{Theft, ThiefHunt};

const LIBRARIES: usize = 1000;

fn main() {
    println!(
        "| a thief takes | requests a skill | four or five found | an innocent pair named | calls a skill |"
    );
    println!("|---|--:|--:|--:|--:|");
    for requests in [ROUTED_REQUESTS, 2] {
        for (theft, name) in [
            (Theft::OfRequests, "half of the requests"),
            (Theft::OfTries, "half of the tries"),
        ] {
            let hunt = ThiefHunt::play(theft, requests, LIBRARIES);
            println!(
                "| {name} | {requests} | {:.1}% | {:.1}% | {:.1} |",
                percent(hunt.four_found, LIBRARIES),
                percent(hunt.wrongly_accused, LIBRARIES),
                hunt.calls_a_skill
            );
        }
    }
}
