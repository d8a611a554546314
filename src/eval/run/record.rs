//! `run.json`: a run's settings, and all but the trials that its verdicts rest on.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::record::{Reason, Side, SkillVerdict, Trial};
use crate::eval::plan::RunPlan;
use crate::eval::setup::RunSetup;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::spec::RunSpec;
use crate::eval::tally::{SkillRecord, SkillTally};
use crate::eval::verdict::VerdictRule;

#[derive(Serialize, Deserialize)]
pub struct RunRecord {
    version: String,
    pub model: String,
    pub agent: String,
    pub judge: String,
    pub baseline: String,
    pub profile: String,
    rule: VerdictRule,
    max_turns: u32,
    max_tokens: u32,
    temperature: Option<f64>,
    effort: Option<String>,
    budget: Option<f64>,
    sandbox: bool,
    network: bool,
    hashes: Vec<SideHashes>,
    tried: Vec<SkillRecord>,
    /// The verdicts that needed no trial.
    settled: Vec<SkillVerdict>,
}

#[derive(Serialize, Deserialize)]
struct SideHashes {
    skill: String,
    cases: String,
    baseline: String,
    profile: String,
}

impl RunRecord {
    /// `skills` are those of the plan, with any cases that have been drafted.
    pub fn new(spec: &RunSpec, setup: &RunSetup, plan: &RunPlan, skills: &[Rc<SkillPlan>]) -> Self {
        let (tried, caseless): (Vec<_>, Vec<_>) =
            skills.iter().partition(|skill| !skill.suite.is_empty());
        let settled = plan
            .settled
            .iter()
            .map(|(row, _)| row.clone())
            .chain(caseless.into_iter().map(|it| undrafted(it)));
        let trials = &spec.options.trials;
        let calls = &spec.model.options;
        let hashes = tried.iter().map(|skill| SideHashes {
            skill: skill.id.clone(),
            cases: skill.record.cases_hash.clone(),
            baseline: skill.contents(Side::Baseline).hash.clone(),
            profile: skill.contents(Side::Profile).hash.clone(),
        });
        Self {
            version: env!("CARGO_PKG_VERSION").to_owned(),
            model: setup.worker.model.to_string(),
            agent: setup.worker.agent.to_string(),
            judge: setup.judge.model.to_string(),
            baseline: spec.baseline_name.clone(),
            profile: spec.options.profile.name.clone(),
            rule: spec.options.rule,
            max_turns: trials.max_turns,
            max_tokens: calls.max_tokens,
            temperature: calls.temperature,
            effort: calls.effort.clone(),
            budget: spec.model.wallet.budget(),
            sandbox: !trials.policy.no_sandbox,
            network: trials.policy.has_network(),
            hashes: hashes.collect(),
            tried: tried.iter().map(|skill| skill.record.clone()).collect(),
            settled: settled.collect(),
        }
    }

    /// A verdict for every skill, by name.
    pub fn verdicts(
        &self,
        trials: impl Iterator<Item = Result<Trial>>,
    ) -> Result<Vec<SkillVerdict>> {
        let tallies = self
            .tried
            .iter()
            .map(|record| (record.skill.as_str(), (record, SkillTally::default())));
        let mut tallies: BTreeMap<_, _> = tallies.collect();
        for trial in trials {
            let trial = trial?;
            if let Some((record, tally)) = tallies.get_mut(trial.skill.as_str()) {
                tally.add(record, &trial);
            }
        }
        let tried = tallies
            .into_values()
            .map(|(record, tally)| tally.verdict(record));
        let mut rows: Vec<_> = tried.chain(self.settled.iter().cloned()).collect();
        rows.sort_by(|a, b| a.skill.cmp(&b.skill));
        Ok(rows)
    }
}

/// The row of a skill whose first draft gave no cases, or was never reached.
fn undrafted(plan: &SkillPlan) -> SkillVerdict {
    let (reason, detail) = plan
        .undrafted
        .clone()
        .map_or((Reason::Budget, None), |(reason, why)| (reason, Some(why)));
    SkillVerdict {
        reason,
        detail,
        ..SkillTally::default().verdict(&plan.record)
    }
}
