//! Finds and keeps trials and judge replies in the cache, under keys of all that could change them.

use std::collections::BTreeSet;

use anyhow::Result;

use super::agent::Prompt;
use super::provisions::Provisions;
use super::skill_plan::SkillPlan;
use super::trial_options::TrialOptions;
use crate::base::record::Side;
use crate::base::text;
use crate::eval::checks::{CheckMark, TrialArtifacts, judge, judge::JudgeTask};
use crate::eval::results::{Cache, CacheHit};
use crate::eval::verdict::{TrialId, question};

/// What every trial of a run shares.
pub struct TrialConditions {
    /// The agent, model, endpoint and sandbox, as text.
    pub trial: String,
    /// The same without the limits of a trial.
    pub worker: String,
    pub provisions: Provisions,
    pub options: TrialOptions,
    pub judge: String,
    pub has_tools: bool,
    pub judge_takes_images: bool,
}

pub struct TrialCache {
    pub cache: Cache,
    pub conditions: TrialConditions,
}

impl TrialCache {
    pub fn artifacts(
        &self,
        plan: &SkillPlan,
        id: TrialId,
    ) -> Result<Option<CacheHit<TrialArtifacts>>> {
        let key = self.key(plan, id);
        let hit = self
            .cache
            .get::<TrialArtifacts>(&key, &id.try_number.to_string())?;
        match hit {
            Some(hit)
                if hit.value.covers(plan.case(id.cell))
                    && !self.is_stale(plan, id, &hit.value)? =>
            {
                Ok(Some(hit))
            }
            _ => Ok(None),
        }
    }

    pub fn keep_artifacts(
        &self,
        plan: &SkillPlan,
        id: TrialId,
        artifacts: &TrialArtifacts,
    ) -> Result<()> {
        let key = self.key(plan, id);
        let provided = self.provided(plan, id, artifacts)?;
        if !provided.is_empty() {
            self.cache.put(&key, &provided_entry(id), &provided)?;
        }
        self.cache.put(&key, &id.try_number.to_string(), artifacts)
    }

    /// Whether the machine now has something that the trial's commands asked for and did not get.
    fn is_stale(&self, plan: &SkillPlan, id: TrialId, artifacts: &TrialArtifacts) -> Result<bool> {
        let now = self.provided(plan, id, artifacts)?;
        if now.is_empty() {
            return Ok(false);
        }
        let then = self.cache.get(&self.key(plan, id), &provided_entry(id))?;
        let then = then.map_or_else(BTreeSet::new, |hit| hit.value);
        Ok(!now.is_subset(&then))
    }

    fn provided(
        &self,
        plan: &SkillPlan,
        id: TrialId,
        artifacts: &TrialArtifacts,
    ) -> Result<BTreeSet<String>> {
        let tested = plan.contents(id.cell.side).get(&plan.id);
        let skill = tested.map_or("", |bundle| &bundle.skill.source);
        self.conditions
            .provisions
            .relevant_to(&artifacts.answer, skill)
    }

    /// The judge's marks for this answer. A case with no criteria needs none, so they are always there.
    pub fn marks(
        &self,
        plan: &SkillPlan,
        id: TrialId,
        artifacts: &TrialArtifacts,
    ) -> Result<Option<Vec<CheckMark>>> {
        if judge::criteria(plan.case(id.cell)).is_empty() {
            return Ok(Some(Vec::new()));
        }
        Ok(self
            .cache
            .get(&self.key(plan, id), &self.judge_entry(plan, id, artifacts))?
            .map(|hit| hit.value))
    }

    pub fn keep_marks(
        &self,
        plan: &SkillPlan,
        id: TrialId,
        artifacts: &TrialArtifacts,
        marks: &[CheckMark],
    ) -> Result<()> {
        self.cache.put(
            &self.key(plan, id),
            &self.judge_entry(plan, id, artifacts),
            &marks,
        )
    }

    /// The dollars that have proved too few for a trial of this case on this side.
    pub fn too_little(&self, plan: &SkillPlan, id: TrialId) -> Result<Option<f64>> {
        Ok(self
            .cache
            .get(&self.key(plan, id), "too little")?
            .map(|hit| hit.value))
    }

    pub fn keep_too_little(&self, plan: &SkillPlan, id: TrialId, usd: f64) -> Result<()> {
        self.cache.put(&self.key(plan, id), "too little", &usd)
    }

    /// The reply that the model under test has given to `prompt`.
    pub fn reply(&self, prompt: &Prompt) -> Result<Option<String>> {
        Ok(self
            .cache
            .get(&self.prompt_key(prompt), "reply")?
            .map(|hit| hit.value))
    }

    pub fn keep_reply(&self, prompt: &Prompt, reply: &str) -> Result<()> {
        self.cache.put(&self.prompt_key(prompt), "reply", &reply)
    }

    fn prompt_key(&self, prompt: &Prompt) -> String {
        text::digest(
            [
                "prompt",
                &self.conditions.worker,
                &prompt.system,
                &prompt.user,
            ]
            .join("\0"),
        )
    }

    /// The number that a model in this process samples with: the same for the same try, and no other.
    pub fn seed(plan: &SkillPlan, id: TrialId) -> u64 {
        let hash = text::digest(format!(
            "{} {} {}",
            plan.case_key(id.cell),
            id.cell.side as usize,
            id.try_number
        ));
        u64::from_str_radix(&hash[..15], 16).unwrap_or_default()
    }

    fn key(&self, plan: &SkillPlan, id: TrialId) -> String {
        let case = plan.case(id.cell);
        let conditions = &self.conditions;
        let mut ending = conditions.options.turns(case).to_string();
        if plan.is_for_routing() {
            ending += &format!(" or any load but {}", plan.suite.requires.join(" "));
        }
        let player = case.user.as_ref().map_or("", |_| &conditions.judge);
        let side = &plan.contents(id.cell.side).hash;
        text::digest(
            [
                &conditions.trial,
                &ending,
                player,
                side,
                plan.case_key(id.cell),
                &case.fixture.modes(),
            ]
            .join("\0"),
        )
    }

    pub fn judge_task<'a>(
        &self,
        plan: &'a SkillPlan,
        id: TrialId,
        artifacts: &'a TrialArtifacts,
    ) -> JudgeTask<'a> {
        let alias = plan
            .contents(Side::Profile)
            .get(&plan.id)
            .and_then(|bundle| bundle.skill.name());
        let names = [Some(plan.id.as_str()), plan.id.rsplit(':').next(), alias]
            .into_iter()
            .flatten()
            .collect();
        JudgeTask {
            case: plan.case(id.cell),
            artifacts,
            names,
            with_images: self.conditions.judge_takes_images,
            counts_chances: question(plan.record.sampling.comparison).counts_chances(),
        }
    }

    fn judge_entry(&self, plan: &SkillPlan, id: TrialId, artifacts: &TrialArtifacts) -> String {
        let asked = format!(
            "{}\0{}",
            self.conditions.judge,
            self.judge_task(plan, id, artifacts).identity()
        );
        format!("{} judged {}", id.try_number, text::digest(asked))
    }
}

fn provided_entry(id: TrialId) -> String {
    format!("{} was provided", id.try_number)
}
