//! What a run learns from the session logs: which skills are used, and what each costs.

use anyhow::Result;

use super::RunArgs;
use crate::base::config::Settings;
use crate::cli::monthly;
use crate::eval::verdict::question;
use crate::eval::{MonthlyCosts, RunSources};
use crate::history::logs::KeptText;
use crate::history::usage::UsageReport;

#[derive(Default)]
pub struct LoggedUse {
    /// With `--unused`, the skills that the logs never show in use.
    pub unused: Option<Vec<String>>,
    pub monthly: MonthlyCosts,
}

impl LoggedUse {
    pub fn read(args: &RunArgs, sources: &RunSources, settings: &Settings) -> Result<Self> {
        let library = &sources.snapshot.library;
        let mut logged = Self::default();
        let history = if args.unused {
            let history = args.logs.require(settings, KeptText::Counts)?;
            logged.unused = Some(UsageReport::of(&history, library).never_used);
            history
        } else if question(sources.comparison()).decides_removal() {
            args.logs.read(settings, KeptText::Counts)?
        } else {
            return Ok(logged);
        };
        if let Some(traffic) = monthly::traffic(&history, library, settings)? {
            logged.monthly.days = traffic.days;
            for skill in &library.skills {
                if let Some(cost) = traffic.skill(skill) {
                    logged.monthly.by_skill.insert(skill.id.clone(), cost);
                }
            }
        }
        Ok(logged)
    }
}
