//! `skillsift compare`.

use std::path::PathBuf;

use super::common::ResultsFlag;
use super::{Exit, out};
use crate::base::config::Settings;
use crate::eval::compare::compare;
use crate::eval::results::StoredRun;
use crate::report::table;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  skillsift compare results/*-claude-opus-5 results/*-claude-opus-5-5"
)]
pub struct CompareArgs {
    /// The earlier run's folder
    #[arg(value_name = "RUN")]
    before: PathBuf,
    /// The later run's folder
    #[arg(value_name = "RUN")]
    after: PathBuf,
    #[command(flatten)]
    results: ResultsFlag,
}

pub fn run(args: CompareArgs, settings: &Settings) -> anyhow::Result<Exit> {
    let results = args.results.dir(settings)?;
    let (before, after) = (
        StoredRun::open(&results, &args.before)?.summary,
        StoredRun::open(&results, &args.after)?.summary,
    );
    let comparison = compare(&before, &after);
    comparison.warnings.iter().for_each(out::warn);
    if settings.json {
        out::json(&comparison)?;
    } else {
        let changed = comparison
            .skills
            .iter()
            .filter(|change| change.changed)
            .count();
        out::say(format!(
            "From {} to {}, {changed} of {} verdicts changed.\n",
            before.model,
            after.model,
            comparison.skills.len()
        ));
        out::print(table::changes(&comparison));
    }
    Ok(Exit::Done)
}
