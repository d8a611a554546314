//! A description that triggers better, or as well in fewer characters.
//!
//! Descriptions are written and chosen on one set of requests. The choice is then measured on a second set, which
//! the rewriting never sees, and only that measurement can lead to a proposal.

mod choice;
mod header;
mod requests;
mod rewrite;
mod rivals;
mod score;
mod trials;

use std::rc::Rc;

use anyhow::Result;
use serde::Serialize;

pub use header::described;
pub use rivals::{RivalFinder, TuneRival};
pub use score::TriggerScore;

use crate::base::record::{Side, Trial, TrialError};
use crate::base::text;
use crate::eval::ask::Prompt;
use crate::eval::estimate::{AmountRange, Estimator};
use crate::eval::verdict::CaseSide;
use crate::eval::{OpenSession, RepoAccess};
use crate::library::cases::{Case, Suite};
use crate::library::{SKILL_FILE, Skill, SkillBundle, SkillRoot};
use crate::upkeep::change::Proposal;
use choice::Finalists;
use requests::{RIVAL_REQUESTS, RequestPool, RequestSets, TuneRequest};
use trials::LoadTrials;

/// Enough to look around before loading. What the agent does after that is not measured.
pub const MAX_TURNS: u32 = 3;
const ROUNDS: usize = 2;

pub struct Tuning<'a> {
    pub bundle: Rc<SkillBundle>,
    pub suite: &'a Suite,
    /// The skills that the suite requires.
    pub required: Vec<Rc<SkillBundle>>,
    /// They are listed in every trial, and must keep their own requests.
    pub rivals: Vec<TuneRival>,
    pub repos: RepoAccess,
    /// The most characters that a description may have.
    pub cap: usize,
    pub held_out: usize,
    /// Of each request, with each description.
    pub tries: usize,
}

#[derive(Serialize)]
pub struct TriedDescription {
    pub description: String,
    pub chars: usize,
    pub tuning: TriggerScore,
    /// Measured only for today's description and the finalists.
    pub held_out: Option<TriggerScore>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TuneFinding {
    Better,
    Shorter,
    /// A description gained on the requests it was tuned on, and not clearly on the others.
    NotConfirmed,
    NoGain,
}

#[derive(Serialize)]
pub struct TuneResult {
    pub finding: TuneFinding,
    /// The ids of the skills that it was tried beside.
    pub rivals: Vec<String>,
    /// Today's is first.
    pub descriptions: Vec<TriedDescription>,
    /// The index of the one to propose.
    pub chosen: Option<usize>,
    /// The index of a shorter one that triggers as well as today's, to offer beside a better one.
    pub shorter: Option<usize>,
    pub tuning_requests: Vec<TuneRequest>,
    pub held_out_requests: Vec<TuneRequest>,
}

impl Tuning<'_> {
    /// Fails if no description could be written into this SKILL.md, which is best known before paying for one.
    pub fn check(&self) -> Result<()> {
        header::described(&self.bundle, "A description.")
            .map(drop)
            .map_err(Into::into)
    }

    /// The prompts, as far as they are known beforehand.
    pub fn questions(&self) -> Vec<Prompt> {
        let rewrite = rewrite::question(self, &[], &[]);
        let pools = [self.pool()].into_iter().chain(self.rival_pools());
        let requests = pools.filter_map(|pool| pool.question());
        requests.chain([rewrite]).collect()
    }

    pub fn estimate(&self, estimator: &Estimator) -> Result<AmountRange> {
        let prompts: Vec<_> = self
            .questions()
            .iter()
            .map(|prompt| estimator.prompt(prompt))
            .collect();
        let plan = trials::plan(self, Rc::clone(&self.bundle), vec![Case::default()])?;
        let guess = estimator.trial(&plan, CaseSide::should(Side::Profile, 0));
        let trial = estimator.corrected(&plan, guess);
        let own = self.pool().sizes();
        let of_rivals = self.rivals.len() * RIVAL_REQUESTS / 2;
        let tuning = own.tuning + of_rivals;
        let held_out = own.held_out + of_rivals;
        let trials =
            |new: usize, held: usize| (self.tries * ((1 + new) * tuning + held * held_out)) as f64;
        let later_rewrites = prompts[prompts.len() - 1].high * (ROUNDS - 1) as f64;
        let measuring = AmountRange {
            low: estimator.shortest_trial() * trials(1, 0),
            expected: trial * trials(rewrite::DESCRIPTIONS, 2),
            high: trial * 2.0 * trials(rewrite::DESCRIPTIONS * ROUNDS, 3) + later_rewrites,
        };
        Ok(prompts.into_iter().chain([measuring]).sum())
    }

    /// Every step is cached, so that tuning which was cut short resumes.
    pub async fn run(
        &self,
        session: &OpenSession<'_>,
        on_trial: &dyn Fn(&Trial),
    ) -> Result<TuneResult, TrialError> {
        let RequestSets { tuning, held_out } = self.requests(session).await?;
        let skill = &self.bundle.skill;
        let trials = LoadTrials {
            tuning: self,
            session,
            on_trial,
        };
        let tried = |description: String, tuning| TriedDescription {
            chars: text::chars(&description),
            description,
            tuning,
            held_out: None,
        };

        let mut all = vec![tried(
            skill.description.clone(),
            trials.score(&skill.description, &tuning).await?,
        )];
        for round in 0..ROUNDS {
            if round > 0 && all.iter().any(|tried| tried.tuning.is_perfect()) {
                break;
            }
            let question = rewrite::question(self, &tuning, &all);
            let descriptions = match session
                .runner
                .ask(&question, |reply| rewrite::read(reply, self.cap, &all))
                .await
            {
                // A model that has run out of ideas does not undo the round before.
                Err(TrialError::Error(_) | TrialError::Refused(_)) if round > 0 => break,
                descriptions => descriptions?,
            };
            for description in descriptions {
                let score = trials.score(&description, &tuning).await?;
                all.push(tried(description, score));
            }
        }

        let finalists = Finalists::among(&all, self.cap);
        for at in finalists.to_measure() {
            if all[at].held_out.is_none() {
                all[at].held_out = Some(trials.score(&all[at].description, &held_out).await?);
            }
        }
        let choice = finalists.choose(&all);
        Ok(TuneResult {
            finding: choice.finding,
            rivals: self.rival_skills().map(|rival| rival.id.clone()).collect(),
            descriptions: all,
            chosen: choice.chosen,
            shorter: choice.shorter,
            tuning_requests: tuning,
            held_out_requests: held_out,
        })
    }

    /// The chosen description, then the shorter one if there are two. Approving either makes the other stale.
    pub fn propose(&self, tuned: &TuneResult, model: &str) -> Result<Vec<Proposal>> {
        let evidence = |tried: &TriedDescription| {
            let score = tried
                .held_out
                .as_ref()
                .map_or_else(String::new, TriggerScore::to_string);
            format!("{score}, at {} characters", tried.chars)
        };
        let propose = |at: usize| {
            let is_better = tuned.finding == TuneFinding::Better && tuned.chosen == Some(at);
            let verb = if is_better { "Sharpen" } else { "Shorten" };
            let new = &tuned.descriptions[at];
            let skill = header::described(&self.as_now()?, &new.description)?.skill;
            let mut proposal = Proposal::new(format!("{verb} the description of {}", skill.id)).with_note(format!(
                "Written by {model}, and measured on {} requests that the rewriting never saw.\nToday's {}.\nThis one {}.",
                tuned.held_out_requests.len(),
                evidence(&tuned.descriptions[0]),
                evidence(new),
            ));
            proposal.write(&skill.dir, SKILL_FILE, &skill.source)?;
            Ok(proposal)
        };
        tuned
            .chosen
            .into_iter()
            .chain(tuned.shorter)
            .map(propose)
            .collect()
    }

    /// Tuning takes minutes, and a proposal must not take back an edit made meanwhile.
    fn as_now(&self) -> Result<SkillBundle> {
        let old = &self.bundle.skill;
        let skill = Skill::read(
            &old.dir,
            &SkillRoot {
                dir: old.root.clone(),
                plugin: old.plugin.clone(),
            },
        )?;
        Ok(SkillBundle {
            skill,
            ..SkillBundle::clone(&self.bundle)
        })
    }

    /// The skill's own requests, and then some of each rival's.
    async fn requests(
        &self,
        session: &OpenSession<'_>,
    ) -> Result<RequestSets<Vec<TuneRequest>>, TrialError> {
        let mut sets = self.pool().fill(session).await?.split();
        for pool in self.rival_pools() {
            pool.fill(session).await?.deal_into(&mut sets);
        }
        Ok(sets)
    }

    fn rival_skills(&self) -> impl Iterator<Item = &Skill> {
        self.rivals.iter().map(|rival| &rival.bundle.skill)
    }

    fn rival_pools(&self) -> impl Iterator<Item = RequestPool<'_>> {
        let rivals = self.rivals.iter();
        rivals.map(|rival| RequestPool::of_rival(&rival.bundle.skill, &rival.suite))
    }

    fn pool(&self) -> RequestPool<'_> {
        RequestPool::new(&self.bundle.skill, self.suite, self.held_out)
    }
}
