//! What `run --routing` does differently: its flags, its requests and its output.

use std::collections::HashMap;

use anyhow::Result;

use crate::base::config::Settings;
use crate::base::record::RunSummary;
use crate::base::state;
use crate::base::text::count;
use crate::cli::common::ResultsFlag;
use crate::cli::out;
use crate::cli::usage::{LogsFlags, ProjectsFlag};
use crate::eval::{RunOptions, TrialOptions};
use crate::history::logs::KeptText;
use crate::library::{Library, Profile};
use crate::report::html::RUN_PAGE;
use crate::report::{self, PlaceFlags};
use crate::upkeep::propose::cases::real_requests;

/// One look around, and then the load. What the agent does after that is not measured.
const MAX_TURNS: u32 = 2;

/// The flags that speak of a verdict on lift.
const LIFT_FLAGS: [&str; 11] = [
    "baseline",
    "baseline_skills",
    "baseline_ref",
    "proposal",
    "fail_on",
    "rounds",
    "min_lift",
    "misfire_tries",
    "max_misfires",
    "judge",
    "min_confidence",
];

#[derive(clap::Args)]
#[command(mut_arg("all_projects", |arg| arg.requires("from_logs").help_heading("Routing")))]
pub struct RoutingFlags {
    /// Ask only which skill loads on each request, with the whole library on offer
    #[arg(id = "routing", long = "routing", help_heading = "Routing", conflicts_with_all = LIFT_FLAGS)]
    pub is_on: bool,
    /// Also send real requests from your logs, masked. The run is then stored outside the workspace
    #[arg(
        long,
        help_heading = "Routing",
        requires = "routing",
        conflicts_with = "results"
    )]
    from_logs: bool,
    #[command(flatten)]
    projects: ProjectsFlag,
}

impl RoutingFlags {
    /// Overrules the settings that are meant for runs on lift. `profile` is the flag's value.
    pub fn options(
        usual: RunOptions,
        profile: Option<&str>,
        settings: &Settings,
    ) -> Result<RunOptions> {
        let max_turns = if usual.trials.max_turns_given {
            usual.trials.max_turns
        } else {
            MAX_TURNS
        };
        Ok(RunOptions {
            fail_on: Vec::new(),
            profile: Profile::load(&settings.workspace, profile.unwrap_or("all"))?,
            baseline: Profile::load(&settings.workspace, "no-skills")?,
            judge: None,
            trials: TrialOptions {
                max_turns,
                max_turns_given: true,
                loads_only: true,
                review: false,
                ..usual.trials
            },
            ..usual
        })
    }

    /// Where the run goes. One that quotes the logs stays out of the workspace, as they do.
    pub fn results(&self, given: &ResultsFlag, settings: &Settings) -> Result<ResultsFlag> {
        let results = if self.from_logs {
            Some(state::private_dir(settings.private_workspace())?.join("routing"))
        } else {
            given.results.clone()
        };
        Ok(ResultsFlag { results })
    }

    /// By the skill that loaded on them. The logs are read only with `--from-logs`.
    pub fn logged_requests(
        &self,
        logs: &LogsFlags,
        library: &Library,
        settings: &Settings,
    ) -> Result<HashMap<String, Vec<String>>> {
        let mut requests = HashMap::new();
        if !self.from_logs {
            return Ok(requests);
        }
        let mut history = logs.require(settings, KeptText::Requests)?;
        self.projects.narrow(&mut history, settings);
        for skill in &library.skills {
            requests.insert(skill.id.clone(), real_requests(&history, library, skill));
        }
        let found = requests.values().map(Vec::len).sum();
        out::note(format!(
            "The model will see up to {} from your logs, masked.",
            count(found, "request")
        ));
        Ok(requests)
    }
}

pub fn print(summary: &RunSummary, places: &PlaceFlags) {
    for paragraph in report::routing::paragraphs(summary, places) {
        out::say(format!("{paragraph}\n"));
    }
    out::print(format!(
        "The pairs, and how often each skill loaded:\n  {}/{RUN_PAGE}",
        summary.run
    ));
}
