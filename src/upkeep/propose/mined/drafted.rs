//! Proposals that a model writes whole: a skill from what the agent did, and then cases to measure it with.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::{MiningPlaces, OneLiner, earlier, files};
use crate::base::sandbox::SandboxPolicy;
use crate::base::text::{self, count, secrets};
use crate::eval::ask::{Asker, Prompt, ReplyCache};
use crate::eval::draft::{CaseCounts, CaseDraft, CaseDrafter, REQUEST_CHARS};
use crate::history::mine::{Candidate, MatchedSkill, ObservedStep, TakenStep};
use crate::library::cases::CaseIndex;
use crate::library::{SKILL_FILE, Skill, SkillRoot};
use crate::upkeep::change::{DraftSource, Proposal};
use crate::upkeep::propose::cases;
use crate::upkeep::propose::skeleton::Skeleton;
use crate::upkeep::propose::written::WrittenSkill;

const SYSTEM: &str = include_str!("skill.txt");
const SKILL_TOKENS: u32 = 350;
/// More than a first verdict needs, since `run --proposal` drafts no more.
const CASES: CaseCounts = CaseCounts {
    should_trigger: 4,
    should_not_trigger: 2,
};
const REAL_REQUESTS: usize = 8;

pub struct ModelDrafter<'a> {
    pub places: MiningPlaces<'a>,
    pub cache: &'a ReplyCache,
    /// Its name, for the files to say who wrote them.
    pub model: String,
}

impl ModelDrafter<'_> {
    /// About what the candidate's proposal is still to cost.
    pub fn unpaid_prompts(&self, candidate: &Candidate) -> Vec<Prompt> {
        if OneLiner::of(candidate).is_some() {
            return Vec::new();
        }
        let mut prompts = Vec::new();
        let skill = match candidate.skill {
            Some(MatchedSkill::Missed(installed)) => Ok(installed.clone()),
            _ => {
                let prompt = skill_prompt(candidate);
                if !self.cache.has(&prompt) {
                    prompts.push(prompt);
                }
                self.skill(candidate, stand_in(candidate))
            }
        };
        // One whose cases cannot be read fails before any are paid for.
        if let Ok(drafter) = skill.and_then(|skill| self.case_drafter(&skill)) {
            prompts.push(drafter.prompt(CASES, &real_requests(candidate)));
        }
        prompts
    }

    pub async fn propose(&self, candidate: &Candidate<'_>, asker: &Asker) -> Result<Proposal> {
        let proposal = if let Some(lesson) = OneLiner::of(candidate) {
            lesson.propose(candidate, self.places.settings)?
        } else if let Some(MatchedSkill::Missed(skill)) = candidate.skill {
            self.missed_cases(candidate, skill, asker).await?
        } else {
            self.new_skill(candidate, asker).await?
        };
        Ok(proposal.with_key(earlier::key(candidate)))
    }

    async fn new_skill(&self, candidate: &Candidate<'_>, asker: &Asker) -> Result<Proposal> {
        let prompt = skill_prompt(candidate);
        let written = self.cache.ask(asker, &prompt, WrittenSkill::read).await?;
        let skill = self.skill(candidate, written)?;
        let name = &skill.id;
        let target = self.places.target;
        let mut proposal = Proposal::new(format!("New skill {name}"));
        proposal.create(
            &target.skills,
            format!("{name}/{SKILL_FILE}"),
            &skill.source,
        )?;

        let mut drafter = self.case_drafter(&skill)?;
        let real = real_requests(candidate);
        let advice = match drafter.draft(asker, CASES, &real).await? {
            CaseDraft::Cases(batch) => {
                drafter.add(*batch);
                let file = drafter.extended("", &self.model)?;
                proposal.create(&target.evals, format!("{name}.yaml"), file)?;
                let shortfall = shortfall(&drafter)?;
                format!("Measure it first, with `skillsift run --proposal ID`.{shortfall}")
            }
            CaseDraft::Untestable(why) => format!("It has no cases, because: {why}"),
        };
        let evidence = files::evidence(candidate);
        let note = format!("{evidence} Written by {}. {advice}", self.model);
        Ok(proposal.with_note(note))
    }

    async fn missed_cases(
        &self,
        candidate: &Candidate<'_>,
        skill: &Skill,
        asker: &Asker,
    ) -> Result<Proposal> {
        let mut drafter = self.case_drafter(skill)?;
        let real = real_requests(candidate);
        match drafter.draft(asker, CASES, &real).await? {
            CaseDraft::Cases(batch) => drafter.add(*batch),
            CaseDraft::Untestable(why) => {
                bail!("{} cannot be tested here, says the model: {why}", skill.id)
            }
        }
        let proposal = cases::proposal(&drafter, &self.model, DraftSource::Logs)?;
        Ok(proposal.with_note(files::missed_note(candidate, skill) + &shortfall(&drafter)?))
    }

    /// The new skill as it would be once approved.
    fn skill(&self, candidate: &Candidate, written: WrittenSkill) -> Result<Skill> {
        let target = self.places.target;
        let name = target.free_name(&candidate.name, self.places.library);
        let steps = Skeleton::default().with_draft(written);
        let skeleton = Skeleton {
            body: format!("# {name}\n\n## Steps\n\n{}", steps.body),
            name,
            ..steps
        };
        let dir = target.skills.join(&skeleton.name);
        let root = SkillRoot::at(&target.skills);
        Ok(Skill::parse(&dir, &root, skeleton.skill()?)?)
    }

    fn case_drafter(&self, skill: &Skill) -> Result<CaseDrafter> {
        let index = CaseIndex::of(&self.places.target.evals);
        let drafter = CaseDrafter::new(skill, &index, SandboxPolicy::default())?;
        // Fails now if the file could take no more cases.
        drafter.lacks(CASES)?;
        Ok(drafter)
    }
}

/// A sentence to end a note with, if the skill has fewer cases than were asked for.
fn shortfall(drafter: &CaseDrafter) -> Result<String> {
    let lacking = drafter.lacks(CASES)?;
    let mut parts = Vec::new();
    if lacking.should_trigger > 0 {
        parts.push(count(lacking.should_trigger, "should-trigger case"));
    }
    if lacking.should_not_trigger > 0 {
        parts.push(count(lacking.should_not_trigger, "should-not-trigger case"));
    }
    if parts.is_empty() {
        return Ok(String::new());
    }
    Ok(format!(
        " It is short of {}, since the model wrote too few that could be used.",
        parts.join(" and ")
    ))
}

fn skill_prompt(candidate: &Candidate) -> Prompt {
    let mut turns = Vec::new();
    for turn in &candidate.samples {
        let request = secrets::mask(&turn.request.text);
        let steps: Vec<String> = turn.steps.iter().map(TakenStep::label).collect();
        turns.push(json!({"request": text::clip_middle(&request, REQUEST_CHARS), "steps": steps}));
    }
    let usual = |step: &ObservedStep| json!({"step": step.label(), "times": step.seen});
    let usual_steps: Vec<Value> = candidate.steps.iter().map(usual).collect();
    let material = json!({
        "name": candidate.name,
        "need": candidate.description.as_ref().map(|need| &need.summary),
        "times_asked": candidate.requests.len(),
        "requests": turns,
        "usual_steps": usual_steps,
    });
    Prompt {
        system: SYSTEM.to_owned(),
        user: material.to_string(),
        reply_tokens: SKILL_TOKENS,
        opening: "{\"description\": \"Use when ",
    }
}

/// Stands for a skill that is not written yet, so that its cases can be priced.
fn stand_in(candidate: &Candidate) -> WrittenSkill {
    WrittenSkill {
        description: candidate.name.clone(),
        steps: candidate.steps.iter().map(ObservedStep::label).collect(),
        checks: Vec::new(),
    }
}

/// Those that are short enough to be shown whole, and in which nothing had to be hidden.
fn real_requests(candidate: &Candidate) -> Vec<String> {
    let mut requests = candidate.wordings(4 * REAL_REQUESTS);
    requests.retain(|request| text::chars(request) <= REQUEST_CHARS && !secrets::has_mark(request));
    requests.truncate(REAL_REQUESTS);
    requests
}
