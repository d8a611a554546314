//! `skillsift compare`.

use std::path::PathBuf;

use super::common::ResultsFlag;
use super::{Exit, out};
use crate::base::config::Settings;
use crate::base::text::count;
use crate::eval::compare::{RunChanges, compare};
use crate::eval::results::StoredRun;
use crate::report::table;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillsift compare results/*-claude-opus-5 results/*-claude-opus-5-5"
)]
pub struct CompareArgs {
    /// The earlier run's folder
    #[arg(value_name = "EARLIER_RUN")]
    before: PathBuf,
    /// The later run's folder
    #[arg(value_name = "LATER_RUN")]
    after: PathBuf,
    #[command(flatten)]
    results: ResultsFlag,
}

pub fn run(args: CompareArgs, settings: &Settings) -> anyhow::Result<Exit> {
    let results = args.results.dir(settings)?;
    let before = StoredRun::open(&results, &args.before)?.summary;
    let after = StoredRun::open(&results, &args.after)?.summary;
    let comparison = compare(&before, &after);
    for warning in &comparison.warnings {
        out::warn(warning);
    }
    if settings.json {
        out::json(&comparison)?;
    } else {
        out::say(format!(
            "From {} to {}, {}\n",
            before.model,
            after.model,
            tally(&comparison)
        ));
        out::print(table::changes(&comparison));
    }
    Ok(Exit::Done)
}

fn tally(comparison: &RunChanges) -> String {
    let skills = &comparison.skills;
    let compared = skills.iter().filter(|change| change.compared).count();
    let changed = skills.iter().filter(|change| change.changed).count();
    let tally = format!("{changed} of {} changed.", count(compared, "verdict"));
    match skills.len() - compared {
        0 => tally,
        others => format!(
            "{tally} That leaves out {} which the runs did not both measure.",
            count(others, "skill")
        ),
    }
}
