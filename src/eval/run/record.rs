//! `run.json`: a run's settings, and all but the trials that its verdicts rest on.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::session::OpenSession;
use crate::base::record::{Reason, Side, SkillVerdict, Trial};
use crate::eval::plan::RunPlan;
use crate::eval::review::Reviews;
use crate::eval::skill_plan::SkillPlan;
use crate::eval::spec::RunSpec;
use crate::eval::tally::{MeasuredSkill, SkillRecord, SkillTally};
use crate::eval::verdict::{self, Decision, Measurements, Ruling, VerdictRule};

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
    /// A failure, such as an outage or a refused key, ended the trials.
    #[serde(default)]
    pub has_failed: bool,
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
    pub fn new(
        spec: &RunSpec,
        plan: &RunPlan,
        skills: &[Rc<SkillPlan>],
        session: &OpenSession,
    ) -> Self {
        let mut tried = Vec::new();
        let mut settled = Vec::from_iter(plan.settled.iter().map(|skill| skill.row.clone()));
        for skill in skills {
            if skill.suite.is_empty() {
                settled.push(undrafted(skill));
            } else {
                tried.push(skill);
            }
        }
        let setup = session.setup;
        let trials = &spec.options.trials;
        let calls = &session.model.options;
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
            budget: session.model.wallet.budget(),
            sandbox: !trials.policy.no_sandbox,
            network: trials.policy.has_network(),
            hashes: hashes.collect(),
            tried: tried.iter().map(|skill| skill.record.clone()).collect(),
            settled,
            has_failed: false,
        }
    }

    /// What `trials` showed of each skill that was tried.
    pub fn measure(
        &self,
        trials: impl Iterator<Item = Result<Trial>>,
    ) -> Result<Vec<MeasuredSkill>> {
        let mut tallies = BTreeMap::new();
        for record in &self.tried {
            tallies.insert(record.skill.as_str(), (record, SkillTally::default()));
        }
        for trial in trials {
            let trial = trial?;
            if let Some((record, tally)) = tallies.get_mut(trial.skill.as_str()) {
                tally.add(record, &trial);
            }
        }
        let tallies = tallies.into_values();
        Ok(tallies
            .map(|(record, tally)| tally.finish(record))
            .collect())
    }

    /// A verdict for every skill, by name.
    pub fn verdicts(&self, measured: Vec<MeasuredSkill>, reviews: &Reviews) -> Vec<SkillVerdict> {
        let mut rows = Vec::new();
        for skill in measured {
            let review = reviews.of(&skill.facts.skill);
            let decision = Decision::new(skill.ruling, &skill.measurements, review);
            rows.push(verdict::row(skill.facts, skill.measurements, decision));
        }
        rows.extend_from_slice(&self.settled);
        // The rule sees only that trials are missing, and not why.
        for row in &mut rows {
            if self.has_failed && row.reason == Reason::Budget {
                row.reason = Reason::Errors;
            }
        }
        rows.sort_by(|a, b| a.skill.cmp(&b.skill));
        rows
    }
}

/// The row of a skill whose first draft gave no cases, or was never reached.
fn undrafted(plan: &SkillPlan) -> SkillVerdict {
    let never_reached = Ruling::unmeasured(Reason::Budget, None);
    let ruling = plan.undrafted.clone().unwrap_or(never_reached);
    verdict::row(
        plan.record.facts(),
        Measurements::default(),
        Decision::unreviewed(ruling),
    )
}
