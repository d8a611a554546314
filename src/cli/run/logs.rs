//! What a run learns from the session logs: which skills are used, and what each costs.

use anyhow::Result;

use super::RunArgs;
use crate::base::config::Settings;
use crate::cli::monthly;
use crate::eval::verdict::question;
use crate::eval::{MonthlyCosts, RunSources};
use crate::history::logs::KeptText;
use crate::history::usage::{MonthlyBill, Traffic, UsageReport};
use crate::library::{Library, MonthlyCost, Skill};

#[derive(Default)]
pub struct LoggedUse {
    /// With `--unused`, the skills that the logs never show in use.
    pub unused: Option<Vec<String>>,
    pub busy_plugins: Vec<String>,
    traffic: Option<Traffic>,
}

impl LoggedUse {
    pub fn read(args: &RunArgs, sources: &RunSources, settings: &Settings) -> Result<Self> {
        let library = &sources.snapshot.library;
        let history = if args.unused {
            args.logs.require(settings, KeptText::Counts)?
        } else if question(sources.comparison()).decides_removal() {
            args.logs.read(settings, KeptText::Counts)?
        } else {
            return Ok(Self::default());
        };
        let usage = UsageReport::of(&history, library);
        Ok(Self {
            busy_plugins: usage.busy_plugins(library),
            unused: args.unused.then_some(usage.never_used),
            traffic: monthly::traffic(&history, library, settings)?,
        })
    }

    pub fn monthly_costs(&self, library: &Library) -> MonthlyCosts {
        let Some(traffic) = &self.traffic else {
            return MonthlyCosts::default();
        };
        let cost_of = |skill: &Skill| Some((skill.id.clone(), traffic.skill(skill)?));
        MonthlyCosts {
            days: traffic.days,
            by_skill: library.skills.iter().filter_map(cost_of).collect(),
        }
    }

    pub fn monthly_saving(&self, leaving: &[&str], library: &Library) -> Option<MonthlyCost> {
        let traffic = self.traffic.as_ref()?;
        MonthlyBill::of(traffic, library, &[]).saving(leaving, traffic, library)
    }
}
